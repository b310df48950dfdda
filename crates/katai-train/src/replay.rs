//! Runs that were recorded on real apps, as a test of single steps.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use katai_core::{Action, Decision, Operation};
use katai_engine::Engine;

use crate::episode::{Episode, Turn, is_same};

pub fn load(paths: &[PathBuf]) -> Result<Vec<Episode>> {
    let read = |path: &PathBuf| -> Result<Vec<Episode>> {
        std::fs::read_to_string(path)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    };
    let files = paths.iter().map(|path| read(path).with_context(|| format!("reading {}", path.display())));
    Ok(files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Prints the episodes that the model would have got wrong, and then how often each cause came first.
pub fn review(engine: &Engine, episodes: Vec<Episode>) -> Result<()> {
    let mut first_causes: BTreeMap<&str, usize> = BTreeMap::new();
    for mut episode in episodes {
        let mut pupil = engine.begin(&episode.goal);
        let mut first_cause = None;
        for index in 0..episode.turns.len() {
            let (past, [turn, ..]) = episode.turns.split_at_mut(index) else { break };
            past.last().inspect(|last| pupil.record(&last.snapshot, &last.taken, &turn.snapshot));
            let decision = pupil.decide(&turn.snapshot)?;
            let cause = cause(turn, &decision);
            turn.error = cause.and(decision.choices.first()).map(|choice| choice.action.clone());
            first_cause = first_cause.or(cause);
        }
        *first_causes.entry(first_cause.unwrap_or("no mistake")).or_default() += 1;
        first_cause.inspect(|cause| println!("[{cause}] {episode}"));
    }
    first_causes.iter().for_each(|(cause, count)| println!("{count:4} {cause}"));
    Ok(())
}

fn cause(turn: &Turn, decision: &Decision) -> Option<&'static str> {
    let best = &decision.choices.first()?.action;
    let is_right = |action: &Action| turn.right.iter().any(|right| is_same(&turn.snapshot, action, right));
    let has_right_field = |right: &Action| right.operation == best.operation && right.target == best.target;
    let is_offered = |right: &Action| decision.choices.iter().any(|choice| choice.action.target == right.target);
    Some(match () {
        _ if is_right(best) => return None,
        _ if turn.right.is_empty() => "not observed",
        _ if !turn.right.iter().any(is_offered) => "not shortlisted",
        _ if turn.right.iter().any(has_right_field) => "wrong text",
        _ if best.operation.ends_run() => "stopped early",
        _ if turn.taken.operation == Operation::Done => "never stopped",
        _ => "wrong choice",
    })
}
