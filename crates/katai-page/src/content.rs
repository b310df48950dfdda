//! All that a document shows, on screen or not, as the page module hands it over for reading.

use katai_core::{Ref, Region};
use serde::{Deserialize, Serialize};

/// The attributes that a detailed reading keeps.
pub const ATTRIBUTES: [&str; 9] = ["class", "itemprop", "alt", "colspan", "rowspan", "start", "lang", "rel", "role"];

/// An element or a run of text, in document order. A large page has tens of thousands, hence the short names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Piece {
    #[serde(rename = "d")]
    pub depth: u32,
    /// Empty for text. ARIA's tables, lists and headings go by the tags that they stand for.
    #[serde(rename = "n", skip_serializing_if = "String::is_empty")]
    pub tag: String,
    #[serde(rename = "t", skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Set if a snapshot has ever listed it.
    #[serde(rename = "e", skip_serializing_if = "Option::is_none")]
    pub id: Option<Ref>,
    #[serde(rename = "i", skip_serializing_if = "std::ops::Not::not")]
    pub inline: bool,
    /// It shows only while something is hovered.
    #[serde(rename = "h", skip_serializing_if = "std::ops::Not::not")]
    pub on_hover: bool,
    /// Equal for elements with the same first class.
    #[serde(rename = "c", skip_serializing_if = "Option::is_none")]
    pub class: Option<u32>,
    /// Set where a region begins.
    #[serde(rename = "r", skip_serializing_if = "Option::is_none")]
    pub region: Option<Region>,
    /// Of [`ATTRIBUTES`], and an image's absolute `src`.
    #[serde(rename = "a", skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<(String, String)>,
}
