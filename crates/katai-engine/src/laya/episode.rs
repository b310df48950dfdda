//! A Laya checkpoint or a System One server at the wheel: the operation first, then only that operation's target.

use std::sync::{Arc, LazyLock};

use katai_core::laya::{self, Format, OPERATION, PastAction, Rules, Step, target_question};
use katai_core::systemone::{Request, likeliest};
use katai_core::{Action, Choice, Decision, Snapshot};

use super::{Cancel, Laya};
use crate::{Reading, Remote, Result};

/// Who answers an episode's questions.
pub enum Judge {
    Local(Arc<Laya>),
    Remote(Remote),
}

impl Judge {
    /// A server is sent none, and puts in its own checkpoint's.
    fn rules(&self) -> Result<&Rules> {
        static NONE: LazyLock<Rules> = LazyLock::new(Rules::default);
        match self {
            Self::Local(laya) => laya.published().map(|(_, rules)| rules),
            Self::Remote(_) => Ok(&NONE),
        }
    }

    fn knows_enter(&self) -> bool {
        match self {
            Self::Local(laya) => laya.format == Format::V5 || laya.source.alias().is_some_and(|alias| alias.enter),
            Self::Remote(_) => true,
        }
    }

    fn choose(&self, request: Request) -> Result<Vec<f64>> {
        match self {
            Self::Local(laya) => Ok(laya.ask(request, &Cancel::default())?.0.remove(0).probabilities),
            Self::Remote(remote) => remote.choose(request),
        }
    }
}

pub struct LayaEpisode {
    judge: Judge,
    goal: String,
    history: Vec<PastAction>,
    /// The last decision's questions, with their answers.
    asked: Vec<(Request, Vec<f64>)>,
}

impl LayaEpisode {
    pub fn new(judge: Judge, goal: &str) -> Self {
        Self { judge, goal: goal.into(), history: Vec::new(), asked: Vec::new() }
    }

    /// Typing actions come without their text.
    pub fn decide(&mut self, snapshot: &Snapshot) -> Result<Decision> {
        let (rules, enter) = (self.judge.rules()?, self.judge.knows_enter());
        let Step { request, actions } = laya::step(&self.goal, snapshot, &self.history, rules, enter);
        self.asked.clear();
        let mut ask = |name: &str| {
            let only = Request::new(request.state.clone(), [(name.into(), request.questions[name].clone())]);
            let answer = self.judge.choose(only.clone());
            answer.inspect(|probabilities| self.asked.push((only, probabilities.clone())))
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

    pub fn reading(&self) -> Result<Reading> {
        // A server does not say how it packed the questions.
        let Judge::Local(laya) = &self.judge else { return Ok(Reading::Questions { contests: Vec::new() }) };
        let contests = self.asked.iter().map(|(request, answer)| laya.recount(request.clone(), answer));
        Ok(Reading::Questions { contests: contests.collect::<Result<_>>()? })
    }

    pub fn record(&mut self, before: &Snapshot, action: &Action, after: &Snapshot) {
        let unread = Rules::default();
        let rules = self.judge.rules().unwrap_or(&unread);
        self.history.push(PastAction::new(before, action, after, rules));
    }
}
