//! A client for any System One server.

use std::time::{Duration, Instant};

use katai_core::systemone::{Answer, MAX_REQUEST_BYTES, Question, Request, Response};
use url::Url;

use crate::{Error, Result, complaint, http_config_for, with_retries};

const PATH: &str = "/v1/systemone";
/// The protocol needs a name. Every server knows this one.
const MODEL: &str = "jev-latest";
/// Long enough for a large checkpoint on a busy CPU.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A System One server, to decide in place of a local model.
#[derive(Clone)]
pub struct Remote {
    agent: ureq::Agent,
    url: String,
    key: Option<String>,
}

impl Remote {
    /// `base` may end in `/v1` or `/v1/systemone`, or neither.
    pub fn new(base: &str, key: Option<String>) -> Result<Self> {
        let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none() && url.query().is_none();
        let url = Url::parse(base).ok().filter(|url| ["http", "https"].contains(&url.scheme()) && is_plain(url));
        let url = url.ok_or(Error::RemoteAddress)?;
        let base = url.as_str().trim_end_matches('/').trim_end_matches(PATH).trim_end_matches("/v1");
        // A redirect would send the page, and perhaps the key, to a host that the user never named.
        let agent = http_config_for(base).timeout_global(Some(TIMEOUT)).max_redirects(0).build().new_agent();
        Ok(Self { agent, url: format!("{base}{PATH}"), key })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The probability of each option of a request's one question, a choice.
    pub(crate) fn choose(&self, request: Request) -> Result<Vec<f64>> {
        let request = Request { model: Some(MODEL.into()), ..request };
        let response = self.post(&request).map_err(|cause| self.failed(cause))?;
        let (name, question) = request.questions.first().expect("a request has a question");
        let probabilities = match (question, response.answers.get(name)) {
            (Question::Choice { criteria, .. }, Some(Answer::Choice { probabilities, .. })) => {
                criteria.keys().map(|key| probabilities.get(key).copied().filter(|p| (0.0..=1.0).contains(p))).collect()
            }
            _ => None,
        };
        probabilities.ok_or_else(|| self.failed(format!("its answer lacks a probability for each option of {name:?}")))
    }

    fn post(&self, request: &Request) -> Result<Response, Box<dyn std::error::Error>> {
        let body = serde_json::to_vec(request)?;
        let mut response = with_retries(Instant::now() + TIMEOUT, || {
            let mut post = self.agent.post(&self.url).content_type("application/json");
            if let Some(key) = &self.key {
                post = post.header("authorization", format!("Bearer {key}"));
            }
            post.send(&body)
        })?;
        let text = response.body_mut().with_config().limit(MAX_REQUEST_BYTES as u64).read_to_string()?;
        match response.status().as_u16() {
            200 => Ok(serde_json::from_str(&text).map_err(|error| format!("it is not System One: {error}"))?),
            status => Err(format!("it answered {status}: {}", complaint(&text, self.key.as_deref())).into()),
        }
    }

    fn failed(&self, cause: impl ToString) -> Error {
        Error::Remote { url: self.url.clone(), cause: cause.to_string() }
    }
}
