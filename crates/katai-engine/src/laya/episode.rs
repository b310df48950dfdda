//! A Laya checkpoint at the wheel: the operation first, then only that operation's target.

use std::sync::Arc;

use katai_core::laya::{self, Format, OPERATION, PastAction, Rules, Step, target_question};
use katai_core::systemone::{Request, likeliest};
use katai_core::{Action, Choice, Decision, Snapshot};

use super::Laya;
use crate::Result;

pub struct LayaEpisode {
    laya: Arc<Laya>,
    goal: String,
    history: Vec<PastAction>,
}

impl LayaEpisode {
    pub fn new(laya: Arc<Laya>, goal: &str) -> Self {
        Self { laya, goal: goal.into(), history: Vec::new() }
    }

    /// Typing actions come without their text.
    pub fn decide(&self, snapshot: &Snapshot) -> Result<Decision> {
        let (_, rules) = self.laya.published()?;
        let enter = self.laya.format == Format::V5 || self.laya.source.alias().is_some_and(|alias| alias.enter);
        let Step { request, actions } = laya::step(&self.goal, snapshot, &self.history, rules, enter);
        let ask = |name: &str| {
            let only = Request::new(request.state.clone(), [(name.into(), request.questions[name].clone())]);
            self.laya.ask(only).map(|(mut outcomes, _)| outcomes.remove(0).probabilities)
        };

        let operations = ask(OPERATION)?;
        let chosen = likeliest(&operations);
        let (mut first, mut others) = (Vec::new(), Vec::new());
        for (index, (operation, actions)) in actions.into_iter().enumerate() {
            let shares = match actions.len() {
                2.. if index == chosen => ask(&target_question(operation))?,
                count => vec![1.0 / count as f64; count],
            };
            let choice = |(action, share)| Choice { action, probability: (operations[index] * share) as f32 };
            if index == chosen { &mut first } else { &mut others }.extend(actions.into_iter().zip(shares).map(choice));
        }
        // Ranked together, DONE and WAIT would beat a likelier operation whose probability its targets share.
        Ok(Decision { choices: [Decision::new(first).choices, Decision::new(others).choices].concat() })
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        let unread = Rules::default();
        let rules = self.laya.published.get().map_or(&unread, |(_, rules)| rules);
        self.history.push(PastAction::new(before, action, after, rules));
    }
}
