//! How Laya's browser checkpoints read a page.
//!
//! They learnt from jev-ultrafast's requests, shortened. [`step`] writes such a request for a snapshot, and
//! [`shorten`] turns anybody's into the [`Format`] that a checkpoint knows. [`offers`] alone packs the option lines.

mod offer;
mod shorten;
mod step;
mod target;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use offer::{MAX_OFFERS, Offer, offers, option_lines};
pub use shorten::shorten;
pub use step::{OPERATION, PastAction, Rules, Step, lacks_rules, step, target_question};
pub use target::Target;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// jev-ultrafast's request as it is.
    Jev,
    V2,
    #[default]
    V3,
    V5,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Jev, Self::V2, Self::V3, Self::V5];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Jev => "jev",
            Self::V2 => "v2",
            Self::V3 => "v3",
            Self::V5 => "v5",
        }
    }

    pub fn page_text_chars(self) -> usize {
        match self {
            Self::Jev => 6000,
            Self::V2 => 1500,
            Self::V3 | Self::V5 => 1200,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a known format; the formats are jev, v2, v3 and v5")]
pub struct UnknownFormat(String);

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        Self::ALL.into_iter().find(|format| format.as_str() == name).ok_or_else(|| UnknownFormat(name.into()))
    }
}

/// The first `count` code points, as Python slices.
fn cut(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}
