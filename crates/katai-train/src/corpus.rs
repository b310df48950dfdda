//! The simulator's wording, from the files in `data/`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use katai_core::Snapshot;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::pattern::Pattern;

#[derive(Deserialize)]
pub struct Corpus {
    #[serde(skip)]
    pub real_apps: Vec<Vec<Snapshot>>,
    #[serde(skip)]
    pub sketched_apps: Vec<Vec<Snapshot>>,
    #[serde(skip)]
    pub phrases: HashMap<String, Pattern>,
    #[serde(skip)]
    pub labels: HashMap<String, Pattern>,
    #[serde(skip)]
    pub values: HashMap<String, Pattern>,
    #[serde(rename = "place")]
    pub places: Vec<Place>,
    #[serde(rename = "command")]
    pub commands: Vec<Command>,
    #[serde(rename = "record")]
    pub records: Vec<Record>,
    #[serde(rename = "form")]
    pub forms: Vec<FormKind>,
    #[serde(rename = "toggle")]
    pub toggles: Vec<Toggle>,
    #[serde(rename = "choice")]
    pub choices: Vec<Preference>,
}

macro_rules! data {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../data/", $name, ".toml")), "\n"),+) };
}

impl Corpus {
    pub fn load(real_apps: Vec<Vec<Snapshot>>) -> Result<Self> {
        Ok(Self {
            real_apps,
            phrases: parse("phrases", data!("phrases"))?,
            labels: parse("labels", data!("labels"))?,
            values: parse("values", data!("values"))?,
            ..parse("the lists", data!("places", "commands", "records", "forms", "settings"))?
        })
    }

    /// One app's pages. The few real apps count for as much as the many sketched ones.
    pub fn draw_app(&self, rng: &mut fastrand::Rng) -> Option<&[Snapshot]> {
        let is_real = self.sketched_apps.is_empty() || !self.real_apps.is_empty() && rng.bool();
        rng.choice(if is_real { &self.real_apps } else { &self.sketched_apps }).map(Vec::as_slice)
    }
}

fn parse<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    toml::from_str(text).with_context(|| format!("reading {name} in data/"))
}

#[derive(Deserialize)]
pub struct Place {
    pub kind: String,
    pub labels: Pattern,
    pub parents: Pattern,
    pub mentions: Pattern,
    pub requests: Pattern,
}

#[derive(Deserialize)]
pub struct Command {
    pub labels: Pattern,
    pub icons: Pattern,
    pub orders: Pattern,
    pub bulk: Pattern,
    pub opposite: Pattern,
    pub done: Pattern,
    pub confirms: bool,
    pub shows: bool,
    pub common: bool,
}

#[derive(Deserialize)]
pub struct Record {
    pub noun: Pattern,
    pub nouns: Pattern,
    pub name_labels: Pattern,
    pub names: Pattern,
    pub fields: Vec<FieldKind>,
}

#[derive(Deserialize)]
pub struct FormKind {
    pub links: Pattern,
    pub titles: Pattern,
    pub intents: Pattern,
    pub leads: Pattern,
    pub submits: Pattern,
    pub done: Pattern,
    pub searches: bool,
    pub common: bool,
    pub fields: Vec<FieldKind>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct FieldKind {
    pub kind: Kind,
    pub labels: Pattern,
    pub values: Pattern,
    pub says: Pattern,
    pub on: Pattern,
    pub off: Pattern,
    pub required: bool,
    pub repeat: Option<Pattern>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Text,
    Long,
    Email,
    Password,
    Url,
    Tel,
    Number,
    Date,
    Time,
    Choice,
    Flag,
}

#[derive(Deserialize)]
pub struct Toggle {
    /// Kept as written, since equal patterns are what makes a group.
    pub group: String,
    pub labels: Pattern,
    pub on: Pattern,
    pub off: Pattern,
}

#[derive(Deserialize)]
pub struct Preference {
    pub group: String,
    pub labels: Pattern,
    pub values: Pattern,
    pub orders: Pattern,
}
