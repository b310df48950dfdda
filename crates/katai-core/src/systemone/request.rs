//! A request, its limits, and what the model reads of each question.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::python;

pub const MAX_REQUEST_BYTES: usize = 2 << 20;
pub const MAX_QUESTIONS: usize = 64;
pub const MAX_OPTIONS: usize = 255;
pub const MAX_TOTAL_OPTIONS: usize = 1024;
pub const MAX_LEVELS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RequestError {
    #[error("the request is larger than the limit of {MAX_REQUEST_BYTES} bytes")]
    TooLarge,
    #[error("the request is not valid JSON: {0}")]
    Json(String),
    #[error("the request {0}")]
    Shape(String),
    #[error("question {name:?} {problem}")]
    Question { name: String, problem: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(!try_from))]
#[serde(try_from = "Value")]
pub struct Request {
    /// Clients must send a name; whichever model is loaded answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// A string, an object or an array.
    #[cfg_attr(feature = "schema", schemars(extend("type" = ["string", "object", "array"])))]
    pub state: Value,
    #[cfg_attr(feature = "schema", schemars(extend("minProperties" = 1, "maxProperties" = MAX_QUESTIONS)))]
    pub questions: IndexMap<String, Question>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Question {
    /// Which of these labels? Each maps to its description, or to null.
    Choice {
        #[cfg_attr(feature = "schema", schemars(default))]
        instructions: Value,
        #[cfg_attr(feature = "schema", schemars(extend("minProperties" = 1, "maxProperties" = MAX_OPTIONS)))]
        criteria: IndexMap<String, Value>,
    },
    /// Which level, counting from 0?
    Score {
        #[cfg_attr(feature = "schema", schemars(default))]
        instructions: Value,
        #[cfg_attr(feature = "schema", schemars(length(min = 1, max = MAX_LEVELS)))]
        criteria: Vec<Value>,
    },
    /// Yes or no?
    Noul {
        #[cfg_attr(feature = "schema", schemars(default))]
        instructions: Value,
        #[cfg_attr(feature = "schema", schemars(default))]
        criteria: NoulCriteria,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(default, deny_unknown_fields))]
pub struct NoulCriteria {
    #[serde(rename = "false")]
    pub no: Value,
    #[serde(rename = "true")]
    pub yes: Value,
}

impl Request {
    pub fn new(state: Value, questions: impl IntoIterator<Item = (String, Question)>) -> Self {
        Self { model: None, state, questions: questions.into_iter().collect() }
    }

    /// Reads and validates a request. A UTF-8 byte order mark is allowed.
    pub fn parse(bytes: &[u8]) -> Result<Self, RequestError> {
        if bytes.len() > MAX_REQUEST_BYTES {
            return Err(RequestError::TooLarge);
        }
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(RequestError::Json("it is UTF-16; save it as UTF-8".into()));
        }
        let json = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        serde_json::from_slice::<Value>(json).map_err(|error| RequestError::Json(error.to_string()))?.try_into()
    }

    pub fn validate(&self) -> Result<(), RequestError> {
        if !matches!(self.state, Value::String(_) | Value::Object(_) | Value::Array(_)) {
            return Err(shape("needs a `state`: a string, an object or an array"));
        }
        if !(1..=MAX_QUESTIONS).contains(&self.questions.len()) {
            return Err(shape(format!("has {} questions; it needs 1 to {MAX_QUESTIONS}", self.questions.len())));
        }
        for (name, question) in &self.questions {
            question.validate().map_err(|problem| RequestError::Question { name: name.clone(), problem })?;
        }
        match self.questions.values().map(Question::option_count).sum() {
            0..=MAX_TOTAL_OPTIONS => Ok(()),
            total => Err(shape(format!("has {total} options in all; the limit is {MAX_TOTAL_OPTIONS}"))),
        }
    }
}

fn shape(problem: impl Into<String>) -> RequestError {
    RequestError::Shape(problem.into())
}

impl TryFrom<Value> for Request {
    type Error = RequestError;

    fn try_from(value: Value) -> Result<Self, RequestError> {
        let Value::Object(mut fields) = value else {
            return Err(shape("must be a JSON object with `state` and `questions`"));
        };
        let Some(Value::Object(questions)) = fields.remove("questions") else {
            return Err(shape("needs `questions`: an object from each name to its question"));
        };
        let questions = questions.into_iter().map(|(name, question)| match Question::from_json(question) {
            Ok(question) => Ok((name, question)),
            Err(problem) => Err(RequestError::Question { name, problem }),
        });
        let request = Self {
            model: fields.get("model").and_then(Value::as_str).map(String::from),
            state: fields.remove("state").unwrap_or_default(),
            questions: questions.collect::<Result<_, _>>()?,
        };
        request.validate().map(|()| request)
    }
}

impl Question {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Choice { .. } => "choice",
            Self::Score { .. } => "score",
            Self::Noul { .. } => "noul",
        }
    }

    pub fn instructions(&self) -> &Value {
        let (Self::Choice { instructions, .. } | Self::Score { instructions, .. } | Self::Noul { instructions, .. }) =
            self;
        instructions
    }

    pub fn option_count(&self) -> usize {
        match self {
            Self::Choice { criteria, .. } => criteria.len(),
            Self::Score { criteria, .. } => criteria.len(),
            Self::Noul { .. } => 2,
        }
    }

    /// Each option as a Laya checkpoint reads it.
    pub fn option_texts(&self) -> Vec<String> {
        match self {
            Self::Choice { criteria, .. } => criteria
                .iter()
                .map(|(key, value)| described(value).map_or_else(|| key.clone(), |text| format!("{key}: {text}")))
                .collect(),
            Self::Score { criteria, .. } => {
                criteria.iter().enumerate().map(|(i, level)| format!("level {i}: {}", python::text(level))).collect()
            }
            Self::Noul { criteria, .. } => vec![
                format!("false: {}", described(&criteria.no).as_deref().unwrap_or("no, the statement does not hold")),
                format!("true: {}", described(&criteria.yes).as_deref().unwrap_or("yes, the statement holds")),
            ],
        }
    }

    fn validate(&self) -> Result<(), String> {
        let count = self.option_count();
        match self {
            Self::Choice { .. } if !(1..=MAX_OPTIONS).contains(&count) => {
                Err(format!("has {count} options; it needs 1 to {MAX_OPTIONS}"))
            }
            Self::Score { .. } if !(1..=MAX_LEVELS).contains(&count) => {
                Err(format!("has {count} levels; it needs 1 to {MAX_LEVELS}"))
            }
            Self::Noul { instructions, criteria }
                if [instructions, &criteria.no, &criteria.yes].into_iter().all(|part| described(part).is_none()) =>
            {
                Err("needs `instructions` or a described criterion".into())
            }
            _ => Ok(()),
        }
    }

    fn from_json(value: Value) -> Result<Self, String> {
        let Value::Object(mut fields) = value else {
            return Err("must be an object with a `type`".into());
        };
        // Ignoring these would silently change what the model reads.
        if let Some(extension) = ["labels", "option_order"].into_iter().find(|&key| fields.contains_key(key)) {
            return Err(format!("uses `{extension}`, which is not supported"));
        }
        let instructions = fields.remove("instructions").filter(|value| !value.is_null()).unwrap_or_else(|| "".into());
        let criteria = fields.remove("criteria").unwrap_or_default();
        match (fields.get("type").and_then(Value::as_str), criteria) {
            (Some("choice"), Value::Object(criteria)) => {
                Ok(Self::Choice { instructions, criteria: criteria.into_iter().collect() })
            }
            (Some("choice"), Value::Array(labels)) => {
                let criteria = labels.iter().map(|label| (python::text(label), Value::Null)).collect();
                Ok(Self::Choice { instructions, criteria })
            }
            (Some("choice"), _) => Err("needs `criteria`: an object from each label to its description".into()),
            (Some("score"), Value::Array(criteria)) => Ok(Self::Score { instructions, criteria }),
            (Some("score"), _) => Err("needs `criteria`: an array of levels, lowest first".into()),
            (Some("noul"), Value::Null) => Ok(Self::Noul { instructions, criteria: NoulCriteria::default() }),
            (Some("noul"), Value::Object(mut sides)) if sides.keys().all(|key| key == "true" || key == "false") => {
                let [no, yes] = ["false", "true"].map(|key| sides.remove(key).unwrap_or_default());
                Ok(Self::Noul { instructions, criteria: NoulCriteria { no, yes } })
            }
            (Some("noul"), _) => Err("takes as `criteria` only an object with `true` and `false`".into()),
            (Some(other), _) => Err(format!("has type {other:?}; the types are choice, score and noul")),
            (None, _) => Err("needs a `type`: choice, score or noul".into()),
        }
    }
}

fn described(value: &Value) -> Option<String> {
    (!value.is_null() && value != "").then(|| python::text(value))
}
