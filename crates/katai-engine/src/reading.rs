//! What a model was given for a decision, put back into words for a person to inspect.

use std::collections::HashMap;

use katai_brief::{Brief, Fact, Lexicon};
use katai_core::Ref;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Reading {
    /// The built-in model reads one sequence, a row a token.
    Brief { rows: Vec<BriefRow> },
    /// A Laya checkpoint is asked for the operation, and then for its target.
    Questions { contests: Vec<Contest> },
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BriefRow {
    /// As the vocabulary spells them, with `?` for a word that it lacks.
    pub words: String,
    pub context: String,
    /// The first names the kind of row.
    pub facts: Vec<String>,
    /// The element that the row offers actions on.
    #[serde(rename = "ref")]
    pub target: Option<Ref>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Contest {
    pub question: String,
    /// Several when the options were too many for one sequence.
    pub heats: Vec<Heat>,
    /// Among the heats' winners.
    pub last: Option<Heat>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Heat {
    /// The sequence's tokens, decoded.
    pub input: String,
    pub tokens: usize,
    /// Each option with its probability within the heat, the winner first.
    pub options: Vec<(String, f64)>,
}

impl Reading {
    pub(crate) fn of_brief(brief: &Brief, lexicon: &Lexicon) -> Self {
        let mut spellings: HashMap<u16, &str> =
            brief.rows.iter().flat_map(|row| row.words.iter().chain(&row.context)).map(|&id| (id, "?")).collect();
        for (word, id) in lexicon.words().filter(|&(_, id)| id != Lexicon::UNKNOWN) {
            spellings.entry(id).and_modify(|spelling| *spelling = word);
        }
        let spell = |ids: &[u16]| ids.iter().map(|id| spellings[id]).collect::<Vec<_>>().join(" ");
        let state = |fact: &Fact| fact.level.map_or_else(|| fact.name.into(), |level| format!("{}={level}", fact.name));
        let rows = brief.rows.iter().enumerate().map(|(index, row)| BriefRow {
            words: spell(&row.words),
            context: spell(&row.context),
            facts: row.facts.iter().map(state).collect(),
            target: brief.offers.iter().find(|offer| offer.row == index).and_then(|offer| offer.action.target),
        });
        Self::Brief { rows: rows.collect() }
    }
}
