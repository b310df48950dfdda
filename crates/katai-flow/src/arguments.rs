//! The values of one run, checked against the workflow's parameters.

use indexmap::IndexMap;
use katai_browser::Secrets;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::format::{ParameterKind, Workflow};

const MAX_VALUE_CHARS: usize = 50_000;

/// A value for every parameter. [`Workflow::bind`] makes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Arguments(IndexMap<String, String>);

impl Arguments {
    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.into(), value.into());
    }

    #[cfg(test)]
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self(values.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl Workflow {
    /// Checks what a caller gave, and adds the defaults. A number or a boolean may be given as text, as in a shell or a
    /// CSV file, and null is no value.
    pub fn bind(&self, given: &Map<String, Value>) -> Result<Arguments> {
        if let Some(name) = given.keys().find(|name| !self.parameters.contains_key(*name)) {
            let known = self.parameters.keys().cloned().reduce(|all, next| format!("{all}, {next}"));
            return Err(Error::UnknownArgument { name: name.clone(), known: known.unwrap_or("none".into()) });
        }
        let (mut arguments, mut missing) = (Arguments::default(), Vec::new());
        for (name, parameter) in &self.parameters {
            let refuse = |takes| Error::BadArgument { name: name.clone(), takes };
            let text = match given.get(name) {
                None | Some(Value::Null) => parameter.default.clone(),
                Some(Value::String(text)) => Some(text.clone()),
                Some(Value::Array(_) | Value::Object(_)) => return Err(refuse("one value, not a list or an object")),
                Some(other) => Some(other.to_string()),
            };
            match text {
                Some(text) => arguments.set(name, &parameter.kind.admit(&text).map_err(refuse)?),
                None => missing.push(&**name),
            }
        }
        if !missing.is_empty() {
            return Err(Error::MissingArguments(missing.join(", ")));
        }
        self.check_use_of(&arguments)?;
        Ok(arguments)
    }

    fn check_use_of(&self, arguments: &Arguments) -> Result<()> {
        let refuse = |name: &str, takes| Err(Error::BadArgument { name: name.into(), takes });
        let opened =
            self.steps.iter().filter(|step| step.deed == crate::format::Deed::Open).flat_map(|step| &step.value);
        let mut in_addresses = opened.chain([&self.start]).flat_map(|address| address.parameters());
        if let Some(name) = in_addresses.find(|name| arguments.get(name).split(['/', '\\']).any(|part| part == "..")) {
            return refuse(name, "a part of an address, with no “..” in it");
        }
        for step in &self.steps {
            // An empty name would match every nameless control.
            let mut naming = step.target.iter().flat_map(|target| target.parameters());
            if let Some(name) = naming.find(|name| arguments.get(name).trim().is_empty()) {
                return refuse(name, "the name of something on the page, which cannot be empty");
            }
            // A value must not be able to have a secret typed where the workflow types none.
            let Some(value) = step.value.as_ref().filter(|_| step.deed.types()) else { continue };
            if !Secrets::names(&value.fill(arguments)).eq(Secrets::names(&value.to_string())) {
                let name = value.parameters().next().unwrap_or_default();
                return refuse(name, "no name in double braces, which would stand for a secret");
            }
        }
        Ok(())
    }
}

impl ParameterKind {
    /// The value as it is used. The error says what the parameter takes.
    pub(crate) fn admit(self, text: &str) -> Result<String, &'static str> {
        let trimmed = text.trim();
        match self {
            _ if text.chars().count() > MAX_VALUE_CHARS => Err("at most 50,000 characters"),
            Self::Boolean => truth(text).map(|truth| truth.to_string()).ok_or("true or false"),
            Self::Text => Ok(text.into()),
            // An optional field is left empty.
            _ if trimmed.is_empty() => Ok(String::new()),
            Self::Number if !trimmed.parse().is_ok_and(f64::is_finite) => {
                katai_agent::number::exact(trimmed).ok_or("a number that reads one way, such as 1234 or 12.5")
            }
            Self::Date if !katai_agent::DateOrder::default().can_read(trimmed) => Err("a date, such as 2031-04-23"),
            Self::Email if !trimmed.contains('@') => Err("an email address"),
            Self::Url if url::Url::parse(trimmed).is_err() => Err("a whole address, such as https://example.org"),
            _ => Ok(trimmed.into()),
        }
    }
}

pub(crate) fn truth(text: &str) -> Option<bool> {
    match &*text.trim().to_lowercase() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}
