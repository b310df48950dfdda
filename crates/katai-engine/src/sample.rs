//! Requests with known answers, for checking that a model works on this machine. The packaged ones are model-written.

use indexmap::IndexMap;
use katai_core::systemone::{Request, RequestError, Response};
use serde::Serialize;
use serde_json::Value;

use crate::{Error, Result};

#[derive(Clone)]
pub struct Sample {
    pub request: Request,
    pub expected: IndexMap<String, String>,
}

/// A sample that the model got right.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verification {
    /// The choice that each checked question had to get.
    pub expected: IndexMap<String, String>,
    pub response: Response,
}

impl Sample {
    pub fn browser() -> Self {
        Self::packaged(include_str!("../samples/browser-step.json"))
    }

    pub fn general() -> Self {
        Self::packaged(include_str!("../samples/support-ticket.json"))
    }

    fn packaged(json: &str) -> Self {
        serde_json::from_str(json).ok().and_then(|json| Self::from_json(json).ok()).expect("a packaged sample is valid")
    }

    /// A request with one more key, `expected`, from the names of questions to their right choices.
    pub fn from_json(json: Value) -> Result<Self, RequestError> {
        let known = json["expected"].clone();
        let request = Request::try_from(json)?;
        let expected = request.questions.keys().filter_map(|name| Some((name.clone(), known[name].as_str()?.into())));
        Ok(Self { expected: expected.collect(), request })
    }

    pub fn check(self, response: Response) -> Result<Verification> {
        for (question, expected) in &self.expected {
            let actual = response.answers[question].choice().unwrap_or_default();
            if actual != expected {
                return Err(Error::Mismatch {
                    question: question.clone(),
                    expected: expected.clone(),
                    actual: actual.into(),
                });
            }
        }
        Ok(Verification { expected: self.expected, response })
    }
}
