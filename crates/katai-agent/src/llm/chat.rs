//! One question to `/chat/completions`, answered with a JSON object.

use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use super::Llm;

const TRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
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

struct Reply {
    status: u16,
    retry_after: Option<Duration>,
    body: String,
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
        let mut tries = 0;
        loop {
            let reply = self.post(request.clone(), deadline).await?;
            let pause = reply.retry_after.unwrap_or(FIRST_PAUSE * 2u32.pow(tries));
            tries += 1;
            let in_time = pause < deadline.saturating_duration_since(Instant::now());
            match reply.status {
                200..300 => return answer_in(&reply.body, key),
                408 | 429 | 500.. if tries < TRIES && in_time => tokio::time::sleep(pause).await,
                400 if drop_refused(&mut request, &reply.body) => tries -= 1,
                status => return Err(LlmError::Refused { status, message: self.complaint_in(&reply.body) }),
            }
        }
    }

    async fn post(&self, body: Value, deadline: Instant) -> Result<Reply, LlmError> {
        let left = deadline.saturating_duration_since(Instant::now());
        let request = self.http.post(format!("{}/chat/completions", self.base_url));
        let mut request = request.config().timeout_global(Some(left)).build();
        if let Some(key) = &self.api_key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let send = move || {
            let mut response = request.send_json(body)?;
            let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            Ok(Reply {
                status: response.status().as_u16(),
                retry_after: seconds.map(Duration::from_secs),
                body: response.body_mut().with_config().limit(MAX_REPLY_BYTES).lossy_utf8(true).read_to_string()?,
            })
        };
        tokio::task::spawn_blocking(send).await.expect("sending does not panic").map_err(|error| match error {
            ureq::Error::Timeout(_) => LlmError::TimedOut,
            ureq::Error::BodyExceedsLimit(_) => LlmError::Malformed("it is larger than 1 MB".into()),
            error => LlmError::Unreachable(error.to_string()),
        })
    }

    /// Some servers quote the key that they refuse.
    fn complaint_in(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let message = json["error"]["message"].as_str().or(json["error"].as_str()).unwrap_or(body).trim();
        let message = self.api_key.as_ref().map_or_else(|| message.to_owned(), |key| message.replace(key, "<key>"));
        message.chars().take(200).collect()
    }
}

/// Takes out an optional field that the complaint names. Reasoning models refuse the first two, and LM Studio the last.
fn drop_refused(request: &mut Value, complaint: &str) -> bool {
    let fields = request.as_object_mut().expect("made as an object");
    let mut optional = ["max_tokens", "temperature", "response_format"].into_iter();
    optional.any(|name| complaint.contains(name) && fields.shift_remove(name).is_some())
}

/// Models wrap their JSON in code fences, or think aloud before it.
fn answer_in(body: &str, key: &str) -> Result<Value, LlmError> {
    let malformed = |why: &str| LlmError::Malformed(why.to_owned());
    let body: Value = serde_json::from_str(body).map_err(|_| malformed("it is not JSON"))?;
    let content = body["choices"][0]["message"]["content"].as_str().ok_or_else(|| malformed("it has no message"))?;
    let content = content.rsplit("</think>").next().unwrap_or_default();
    let object = content.find('{').and_then(|at| serde_json::Deserializer::from_str(&content[at..]).into_iter().next());
    let object: Value = object.and_then(Result::ok).ok_or_else(|| malformed("its message holds no JSON object"))?;
    object.get(key).cloned().ok_or_else(|| malformed(&format!("its answer has no \"{key}\"")))
}
