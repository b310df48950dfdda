//! Answers, and how a distribution becomes one.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Question;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Response {
    pub model: String,
    pub answers: IndexMap<String, Answer>,
    #[serde(default)]
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Usage {
    pub input_tokens: usize,
    pub output_tokens: usize,
    /// The most tokens of the state that any question had no room for.
    pub state_tokens_dropped: usize,
    /// Options that read the same as an earlier one after being cut to fit.
    pub indistinct_options: usize,
}

/// `confidence` is one minus the entropy of `probabilities`, as a share of the largest possible entropy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Answer {
    Choice { choice: String, confidence: f64, probabilities: IndexMap<String, f64> },
    Score { score: f64, confidence: f64, legend: IndexMap<String, Value>, probabilities: IndexMap<String, f64> },
    Noul { noul: f64 },
}

impl Answer {
    /// `probabilities` has one entry for each of the question's options, in order.
    pub fn new(question: &Question, probabilities: &[f64]) -> Self {
        Self::in_rounds(question, probabilities, probabilities)
    }

    /// The answer of a tournament, whose confidence is that of its last round.
    pub fn in_rounds(question: &Question, probabilities: &[f64], last_round: &[f64]) -> Self {
        let keyed = |keys: Vec<String>| keys.into_iter().zip(probabilities.iter().copied().map(round)).collect();
        let confidence = round(confidence(last_round));
        match question {
            Question::Choice { criteria, .. } => {
                let labels: Vec<String> = criteria.keys().cloned().collect();
                let choice = labels[likeliest(probabilities)].clone();
                Self::Choice { choice, confidence, probabilities: keyed(labels) }
            }
            Question::Score { criteria, .. } => {
                let levels: Vec<String> = (0..criteria.len()).map(|level| level.to_string()).collect();
                Self::Score {
                    score: round(probabilities.iter().enumerate().map(|(level, p)| level as f64 * p).sum()),
                    confidence,
                    legend: levels.iter().cloned().zip(criteria.iter().cloned()).collect(),
                    probabilities: keyed(levels),
                }
            }
            Question::Noul { .. } => Self::Noul { noul: round(probabilities[1]) },
        }
    }

    pub fn choice(&self) -> Option<&str> {
        match self {
            Self::Choice { choice, .. } => Some(choice),
            _ => None,
        }
    }
}

/// The index of the largest probability. A tie goes to the first.
pub fn likeliest(probabilities: &[f64]) -> usize {
    (0..probabilities.len()).fold(0, |best, i| if probabilities[i] > probabilities[best] { i } else { best })
}

fn confidence(probabilities: &[f64]) -> f64 {
    if probabilities.len() < 2 {
        return 1.0;
    }
    let entropy: f64 = probabilities.iter().filter(|&&p| p > 0.0).map(|p| -p * p.ln()).sum();
    (1.0 - entropy / (probabilities.len() as f64).ln()).clamp(0.0, 1.0)
}

fn round(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}
