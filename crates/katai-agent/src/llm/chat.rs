//! One question to `/chat/completions`, answered with a JSON object.

use std::time::Instant;

use katai_engine::{complaint, with_retries};
use serde::Serialize;
use serde_json::{Value, json};

use super::Llm;

const MAX_REPLY_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum LlmError {
    #[error("the LLM's server could not be reached: {0}")]
    Unreachable(String),
    #[error("the LLM did not answer in time")]
    TimedOut,
    #[error("the LLM's server answered {status}: {message}")]
    Refused { status: u16, message: String },
    #[error("the LLM's reply was malformed: {0}")]
    Malformed(String),
    #[error("the LLM asked for a secret to be typed")]
    NamedASecret,
}

impl Llm {
    /// The value of `key` in the object that the LLM answers with.
    pub(super) async fn ask(&self, instructions: &str, question: Value, key: &str) -> Result<Value, LlmError> {
        let mut request = json!({
            "model": self.model,
            "messages": [
                { "role": "system", "content": instructions },
                { "role": "user", "content": question.to_string() },
            ],
            "temperature": 0,
            "max_tokens": 512,
            "response_format": { "type": "json_object" },
        });
        let fields = request.as_object_mut().expect("made as an object");
        fields.extend(self.extra.clone());
        // A null in `extra` drops a field that the server does not know.
        fields.retain(|_, value| !value.is_null());

        let deadline = Instant::now() + self.timeout;
        loop {
            let (status, body) = self.post(request.clone(), deadline).await?;
            let reply: Option<Value> = serde_json::from_str(&body).ok();
            let at = |pointer| reply.as_ref().and_then(|reply| reply.pointer(pointer));
            let is_cut = at("/choices/0/finish_reason").is_some_and(|reason| reason == "length");
            match status {
                // A reasoning model spends the limit on its thoughts, and what it drafts there is no answer.
                200..300 if is_cut && drop_refused(&mut request, "max_tokens") => {}
                200..300 if is_cut => return Err(LlmError::Malformed("it was cut off".into())),
                // OpenRouter has sent its status by the time that a provider fails.
                200..300 if at("/error/message").is_none() => return answer_in(reply, key),
                400 | 422 if drop_refused(&mut request, &body) => {}
                _ => return Err(LlmError::Refused { status, message: complaint(&body, self.api_key.as_deref()) }),
            }
        }
    }

    async fn post(&self, body: Value, deadline: Instant) -> Result<(u16, String), LlmError> {
        let (http, url, key) = (self.http.clone(), endpoint(&self.base_url), self.api_key.clone());
        let send = move || {
            let mut response = with_retries(deadline, || {
                let left = deadline.saturating_duration_since(Instant::now());
                let mut request = http.post(&url).config().timeout_global(Some(left)).build();
                if let Some(key) = &key {
                    request = request.header("Authorization", format!("Bearer {key}"));
                }
                request.send_json(&body)
            })?;
            let text = response.body_mut().with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true).read_to_string()?;
            Ok((response.status().as_u16(), text))
        };
        tokio::task::spawn_blocking(send).await.expect("sending does not panic").map_err(|error| match error {
            ureq::Error::Timeout(_) => LlmError::TimedOut,
            ureq::Error::BodyExceedsLimit(_) => LlmError::Malformed("it is larger than 1 MB".into()),
            error => LlmError::Unreachable(error.to_string()),
        })
    }
}

/// People paste the whole endpoint, and Azure's has a query.
fn endpoint(base: &str) -> String {
    const PATH: &str = "/chat/completions";
    let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    format!("{}{PATH}{query}", base.trim_end_matches('/').trim_end_matches(PATH))
}

/// Takes out an optional field that the complaint names. Reasoning models refuse the first two, and LM Studio the last.
fn drop_refused(request: &mut Value, complaint: &str) -> bool {
    let fields = request.as_object_mut().expect("made as an object");
    let mut optional = ["max_tokens", "temperature", "response_format"].into_iter();
    optional.any(|name| complaint.contains(name) && fields.shift_remove(name).is_some())
}

/// Models wrap their JSON in code fences, or think aloud before it.
fn answer_in(reply: Option<Value>, key: &str) -> Result<Value, LlmError> {
    let malformed = |why: &str| LlmError::Malformed(why.to_owned());
    let content = &reply.ok_or_else(|| malformed("it is not JSON"))?["choices"][0]["message"]["content"];
    // Mistral's reasoning models answer in parts, the text last.
    let content = content.as_array().and_then(|parts| parts.last()).map_or(content, |part| &part["text"]);
    let content = content.as_str().ok_or_else(|| malformed("it has no message"))?;
    let content = content.rsplit("</think>").next().unwrap_or_default();
    let object = content.find('{').and_then(|at| serde_json::Deserializer::from_str(&content[at..]).into_iter().next());
    let object: Value = object.and_then(Result::ok).ok_or_else(|| malformed("its message holds no JSON object"))?;
    object.get(key).cloned().ok_or_else(|| malformed(&format!("its answer has no \"{key}\"")))
}
