//! From bytes to a workflow that can be run, and back.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;
use url::Url;

use crate::arguments::{Arguments, truth};
use crate::error::{Error, Result};
use crate::format::{Deed, ParameterKind, Step, VERSION, Workflow};
use crate::template::{Template, is_parameter_name};

pub(crate) const MAX_BYTES: usize = 1 << 20;
pub(crate) const MAX_STEPS: usize = 500;

impl Workflow {
    /// JSON in UTF-8 or UTF-16, with or without a byte order mark.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let (text, _, false) = encoding_rs::UTF_8.decode(bytes) else { return Err(Error::Encoding) };
        // The version is read first, as a newer file may differ in any other way.
        let outline: Value = serde_json::from_str(&text).map_err(Error::Syntax)?;
        match outline["katai_workflow"].as_u64() {
            None | Some(0) => return Err(Error::NotAWorkflow),
            Some(VERSION) => {}
            Some(newer) => return Err(Error::Version(newer)),
        }
        let workflow: Self = serde_json::from_str(&text).map_err(|error| Error::Broken(error.to_string()))?;
        workflow.validate().map(|()| workflow)
    }

    pub fn read_from(reader: impl Read, path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Error::io(path))?;
        Self::parse(&bytes).map_err(|cause| Error::InFile { path: path.into(), cause: cause.into() })
    }

    pub fn read_file(path: &Path) -> Result<Self> {
        Self::read_from(File::open(path).map_err(Error::io(path))?, path)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    pub fn check_name(name: &str) -> Result<()> {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '_');
        let is_name = (1..=48).contains(&name.len()) && name.chars().all(is_allowed) && !name.starts_with('-');
        if is_name { Ok(()) } else { Err(Error::Name(name.into())) }
    }

    pub fn validate(&self) -> Result<()> {
        Self::check_name(&self.name)?;
        self.site.as_deref().map_or(Ok(()), check_site)?;
        self.flaw().map_or(Ok(()), |flaw| Err(Error::Broken(flaw)))
    }

    fn flaw(&self) -> Option<String> {
        if self.steps.len() > MAX_STEPS {
            return Some(format!("it has more than {MAX_STEPS} steps"));
        }
        for (name, parameter) in &self.parameters {
            if !is_parameter_name(name) {
                return Some(format!("“{name}” cannot name a parameter: use a letter, then letters, digits and _"));
            }
            if let Some(Err(takes)) = parameter.default.as_ref().map(|default| parameter.kind.admit(default)) {
                return Some(format!("the default of “{name}” must be {takes}"));
            }
        }
        let mut copy = self.clone();
        let values = self.steps.iter().flat_map(|step| &step.value).chain([&self.start]);
        let mut used = values.chain(copy.patterns_mut().map(|pattern| &*pattern)).flat_map(Template::parameters);
        if let Some(name) = used.find(|name| !self.parameters.contains_key(*name)) {
            return Some(format!("it uses ${{{name}}}, which is not among its parameters"));
        }
        let site = |filler| {
            let mut arguments = Arguments::default();
            self.start.parameters().for_each(|name| arguments.set(name, filler));
            let url = Url::parse(&self.start.fill(&arguments)).ok()?;
            matches!(url.scheme(), "http" | "https" | "file").then(|| url[..url::Position::BeforePath].to_owned())
        };
        if site("1").is_none() || site("1") != site("2") {
            return Some("its start must be a web address or a file: URL, with no parameter before the path".into());
        }
        let flaw = |(step, number): (&Step, usize)| Some(format!("step {number} ({}) {}", step.deed, self.lack(step)?));
        self.steps.iter().zip(1..).find_map(flaw)
    }

    fn lack(&self, step: &Step) -> Option<&'static str> {
        let is_boolean = |value: &Template| match value.parameters().next() {
            Some(name) => *value == Template::parameter(name) && self.parameters[name].kind == ParameterKind::Boolean,
            None => truth(&value.text()).is_some(),
        };
        match (step.deed, &step.target, &step.value) {
            (Deed::Open | Deed::Back, Some(_), _) => Some("takes no target"),
            (Deed::Open, _, None) => Some("needs a value"),
            (Deed::Open, ..) | (Deed::Back | Deed::Enter, _, None) => None,
            (_, None, _) if !matches!(step.deed, Deed::Back | Deed::Enter) => Some("needs a target"),
            (deed, _, value) if deed.fills() => value.is_none().then_some("needs a value"),
            (Deed::Check, _, Some(value)) => (!is_boolean(value)).then_some("takes true, false or a boolean parameter"),
            (_, _, value) => value.is_some().then_some("takes no value"),
        }
    }
}

/// A host with any port. It becomes a folder's name.
pub(crate) fn check_site(site: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.:[]_".contains(c);
    let is_site = (1..=255).contains(&site.len()) && site.chars().all(is_allowed) && !site.starts_with('.');
    if is_site { Ok(()) } else { Err(Error::Broken(format!("“{site}” is not a host's name"))) }
}

#[cfg(test)]
mod tests;
