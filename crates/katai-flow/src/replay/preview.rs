//! What a run would send, and the approval that is bound to it.

use katai_browser::Approval;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Run;

const APPROVAL_BYTES: usize = 10;

/// A run's first step that sends, as the page showed it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Preview {
    /// Counted from 1.
    pub step: usize,
    pub sends: Approval,
    /// The steps that follow, if another of them sends. Their pages cannot be seen without sending the first.
    pub then: Vec<String>,
    /// Stands for this workflow, these values and exactly this first sending.
    pub approval: String,
}

impl Preview {
    pub(super) fn new(run: &Run, index: usize, sends: Approval) -> Self {
        let later = &run.workflow.steps[index + 1..];
        let count = later.iter().rposition(|step| step.sends).map_or(0, |last| last + 1);
        let describe = |step: &crate::Step| {
            step.describe(|text| text.fill(&run.arguments)) + if step.sends { ", which sends" } else { "" }
        };
        // The order of a form's fields is nothing that was approved.
        let mut fields = sends.fields.clone();
        fields.sort();
        let bound = json!([run.workflow, run.arguments, run.start, index, Approval { fields, ..sends.clone() }]);
        let approval =
            Sha256::digest(bound.to_string())[..APPROVAL_BYTES].iter().map(|it| format!("{it:02x}")).collect();
        Self { step: index + 1, sends, then: later[..count].iter().map(describe).collect(), approval }
    }
}
