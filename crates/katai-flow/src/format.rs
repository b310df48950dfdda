//! What a workflow's file holds. It has no secret, cookie or script, and no step has a selector.

use std::fmt;

use indexmap::IndexMap;
use katai_browser::Secrets;
use katai_core::{Operation, Region, Role};
use katai_tools::Kind;
use serde::{Deserialize, Serialize};

use crate::route::Route;
use crate::template::Template;

pub const VERSION: u64 = 1;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    #[serde(rename = "katai_workflow")]
    pub version: u64,
    pub name: String,
    /// The host, with any port, that this is a verb of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub site: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// The address to open first.
    pub start: Template,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: IndexMap<String, Parameter>,
    pub steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Check,
    /// What to read back from the last page, once the check has passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read: Option<Kind>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub route: Option<Route>,
}

impl Workflow {
    /// With no steps yet.
    pub fn new(name: &str, start: Template) -> Self {
        Self {
            version: VERSION,
            name: name.into(),
            site: None,
            description: String::new(),
            start,
            parameters: IndexMap::new(),
            steps: Vec::new(),
            check: Check::default(),
            read: None,
            route: None,
        }
    }

    /// What a store knows it by: `add-book`, or for a verb `example.org/search`.
    pub fn id(&self) -> String {
        self.site.as_ref().map_or_else(|| self.name.clone(), |site| format!("{site}/{}", self.name))
    }

    pub fn sends(&self) -> bool {
        self.steps.iter().any(|step| step.sends)
    }

    /// The secrets that it types, each once, as a goal would name them: `{{password}} {{code}}`.
    pub fn secrets(&self) -> String {
        let values: Vec<_> = self.steps.iter().flat_map(|step| &step.value).map(Template::to_string).collect();
        let names: indexmap::IndexSet<_> = values.iter().flat_map(|value| Secrets::names(value)).collect();
        names.iter().map(|name| format!("{{{{{name}}}}}")).collect::<Vec<_>>().join(" ")
    }

    /// Everything that is compared with a page.
    pub(crate) fn patterns_mut(&mut self) -> impl Iterator<Item = &mut Template> {
        let Check { url, shows, gone, confirms } = &mut self.check;
        let steps = self.steps.iter_mut().flat_map(|step| {
            let target = step
                .target
                .iter_mut()
                .flat_map(|Target { name, hint, row, section, link, form, .. }| [name, hint, row, section, link, form]);
            target.chain([&mut step.on])
        });
        steps.chain([url, confirms]).chain(shows).chain(gone)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    pub kind: ParameterKind,
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// Without one, every run must give a value.
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub example: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterKind {
    #[default]
    Text,
    Number,
    Boolean,
    Email,
    Url,
    Date,
    Time,
    /// The label of something that the page offers: an option, a link or a row.
    Choice,
    /// The path of a file to upload.
    File,
}

impl fmt::Display for ParameterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub deed: Deed,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<Target>,
    /// The text to type, the option to choose or the address to open. For `check`, whether to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Template>,
    /// It submits, saves, pays or deletes. It is taken at most once, and its target is never guessed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sends: bool,
    /// The page that it was taught on. On any other, a missing target is not looked for by its place or by the model.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on: Template,
}

impl Step {
    pub fn new(deed: Deed) -> Self {
        Self { deed, target: None, value: None, sends: false, on: Template::default() }
    }

    /// One line, with each template as `write` gives it.
    pub(crate) fn describe(&self, write: impl Fn(&Template) -> String) -> String {
        let value = self.value.as_ref().map(|value| format!(" “{}”", write(value))).unwrap_or_default();
        let Some(target) = &self.target else { return format!("{}{value}", self.deed) };
        let link = if value.is_empty() && self.deed != Deed::Enter { "" } else { " in" };
        format!("{}{value}{link} {}", self.deed, target.describe(write))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(Template::to_string))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    /// Go to an address on the starting site.
    Open,
    Click,
    DoubleClick,
    Hover,
    /// Replace a field's text.
    Type,
    Append,
    Select,
    /// These two click only if the box is not yet as it should be.
    Check,
    Uncheck,
    /// With no target, in the field that was last typed in.
    Enter,
    ScrollTo,
    Back,
}

impl Deed {
    pub(crate) fn operation(self) -> Option<Operation> {
        Some(match self {
            Self::Open => return None,
            Self::Click | Self::Check | Self::Uncheck => Operation::Click,
            Self::DoubleClick => Operation::DoubleClick,
            Self::Hover => Operation::Hover,
            Self::Type => Operation::TypeText,
            Self::Append => Operation::AppendText,
            Self::Select => Operation::Select,
            Self::Enter => Operation::PressEnter,
            Self::ScrollTo => Operation::ScrollTo,
            Self::Back => Operation::Back,
        })
    }

    pub(crate) fn types(self) -> bool {
        matches!(self, Self::Type | Self::Append)
    }

    pub(crate) fn fills(self) -> bool {
        self.types() || self == Self::Select
    }

    pub(crate) fn ticks(self) -> bool {
        matches!(self, Self::Check | Self::Uncheck)
    }

    pub(crate) fn edits(self) -> bool {
        self.fills() || self.ticks()
    }
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a step finds its element. The role, name, row and section say which it is; the rest finds it again when the
/// page's wording has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    pub role: Role,
    #[serde(skip_serializing_if = "is_default")]
    pub name: Template,
    /// What its table row, list item or card is called.
    #[serde(skip_serializing_if = "is_default")]
    pub row: Template,
    /// The heading or legend above it.
    #[serde(skip_serializing_if = "is_default")]
    pub section: Template,
    #[serde(skip_serializing_if = "is_default")]
    pub region: Region,
    /// Its placeholder, tooltip or field name.
    #[serde(skip_serializing_if = "is_default")]
    pub hint: Template,
    /// Where it leads, without the host.
    #[serde(skip_serializing_if = "is_default")]
    pub link: Template,
    /// The path that its form is sent to.
    #[serde(skip_serializing_if = "is_default")]
    pub form: Template,
    /// Its row, its form or the page had no other of its kind.
    #[serde(skip_serializing_if = "is_default")]
    pub only: bool,
    /// Where nothing else tells them apart: it is the first number's, of as many as the second.
    #[serde(skip_serializing_if = "is_default")]
    pub place: Option<(usize, usize)>,
}

impl Target {
    pub fn new(role: Role, name: Template) -> Self {
        Self { role, name, ..Self::default() }
    }

    /// The parameters that say which element it is.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &str> {
        [&self.name, &self.row, &self.section].into_iter().flat_map(Template::parameters)
    }

    pub(crate) fn describe(&self, write: impl Fn(&Template) -> String) -> String {
        let name = if self.name.is_empty() { &self.hint } else { &self.name };
        let parts = [(" ", name), (" in the row ", &self.row), (" under ", &self.section)];
        let said = parts.into_iter().filter(|(_, text)| !text.is_empty());
        said.fold(format!("the {}", self.role.as_str()), |all, (link, text)| format!("{all}{link}“{}”", write(text)))
    }
}

/// What must hold on the last page. An error page, a complaint or a failed request fails the run whatever this says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// The address, without the host.
    #[serde(skip_serializing_if = "is_default")]
    pub url: Template,
    #[serde(skip_serializing_if = "is_default")]
    pub shows: Vec<Template>,
    /// Nothing on the page has one of these names.
    #[serde(skip_serializing_if = "is_default")]
    pub gone: Vec<Template>,
    /// The page says this, or has answered with another message of success.
    #[serde(skip_serializing_if = "is_default")]
    pub confirms: Template,
}
