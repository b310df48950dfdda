//! A way to a read-only verb's rows over plain HTTP. `katai site` learns it, and takes it in place of the steps.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::format::is_default;
use crate::template::Template;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub url: Template,
    #[serde(default, skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, String>,
    /// With one, the request is a POST.
    #[serde(default, skip_serializing_if = "is_default")]
    pub body: Option<Template>,
    pub reads: Reads,
    /// How a row's own page is read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pages: Option<HtmlRows>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reads {
    Html(HtmlRows),
    Json(JsonRows),
}

/// The shapes of the answers that the browser has confirmed. A page with none of them is left to the browser.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HtmlRows {
    #[serde(skip_serializing_if = "is_default")]
    pub rows: Option<String>,
    /// The line that says that there is nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub nothing: Option<String>,
    /// The heading of a page that is itself the answer.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: Option<String>,
    /// What the site's styles hide.
    #[serde(skip_serializing_if = "is_default")]
    pub unseen: Vec<String>,
    /// The page repeats the query in a field.
    #[serde(skip_serializing_if = "is_default")]
    pub echoes: bool,
}

/// Places in JSON are JSON Pointers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JsonRows {
    pub items: String,
    pub columns: IndexMap<String, Column>,
    /// The page shows no more than this many of the items.
    #[serde(default, skip_serializing_if = "is_default")]
    pub most: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Column {
    Text(Vec<Part>),
    Number { number: String, divisor: u32 },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    Words(String),
    Field {
        field: String,
    },
    /// A field, percent-encoded.
    Encoded {
        encoded: String,
    },
}
