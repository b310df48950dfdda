//! What Katai can do to a page, and a model's opinion of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::snapshot::Ref;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Operation {
    Click,
    TypeText,
    AppendText,
    Select,
    PressEnter,
    Hover,
    DoubleClick,
    ScrollTo,
    ScrollUp,
    ScrollDown,
    Back,
    Wait,
    Done,
    Blocked,
}

impl Operation {
    pub const ALL: [Self; 14] = [
        Self::Click,
        Self::TypeText,
        Self::AppendText,
        Self::Select,
        Self::PressEnter,
        Self::Hover,
        Self::DoubleClick,
        Self::ScrollTo,
        Self::ScrollUp,
        Self::ScrollDown,
        Self::Back,
        Self::Wait,
        Self::Done,
        Self::Blocked,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Click => "CLICK",
            Self::TypeText => "TYPE_TEXT",
            Self::AppendText => "APPEND_TEXT",
            Self::Select => "SELECT",
            Self::PressEnter => "PRESS_ENTER",
            Self::Hover => "HOVER",
            Self::DoubleClick => "DOUBLE_CLICK",
            Self::ScrollTo => "SCROLL_TO",
            Self::ScrollUp => "SCROLL_UP",
            Self::ScrollDown => "SCROLL_DOWN",
            Self::Back => "BACK",
            Self::Wait => "WAIT",
            Self::Done => "DONE",
            Self::Blocked => "BLOCKED",
        }
    }

    pub fn types(self) -> bool {
        matches!(self, Self::TypeText | Self::AppendText)
    }

    pub fn ends_run(self) -> bool {
        matches!(self, Self::Done | Self::Blocked)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One whole step: an operation with its target.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Action {
    pub operation: Operation,
    /// For PRESS_ENTER, the field to press it in; without one, whatever has the focus.
    pub target: Option<Ref>,
    /// What to type, with `{{secret}}` names unresolved, or for SELECT the option's label.
    pub text: Option<String>,
}

impl Action {
    pub fn new(operation: Operation) -> Self {
        Self { operation, target: None, text: None }
    }

    pub fn on(operation: Operation, target: Ref) -> Self {
        Self { operation, target: Some(target), text: None }
    }

    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Choice {
    /// A typing action has no text when the goal gives no value for its field.
    pub action: Action,
    pub probability: f32,
}

/// A distribution over whole actions, likeliest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Decision {
    pub choices: Vec<Choice>,
}

impl Decision {
    pub fn new(mut choices: Vec<Choice>) -> Self {
        choices.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        Self { choices }
    }

    pub fn operation_probability(&self, operation: Operation) -> f32 {
        self.choices.iter().filter(|choice| choice.action.operation == operation).map(|choice| choice.probability).sum()
    }
}
