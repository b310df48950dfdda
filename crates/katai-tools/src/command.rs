//! The table of commands. Each is declared once, here: its MCP schema and its `katai tab` command line both derive
//! from the declaration, and its comments are what an agent and `--help` read. Every word is paid for in each
//! conversation, so they are short.

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Subcommand, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Subcommand, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
pub enum Command {
    /// Carry out a goal of one or several steps (search, log in, fill and send a form) with a fast local model. Try
    /// this first. If it cannot finish, it says why and shows where it stands, so that you can carry on
    Do {
        /// In plain words, with the values to type in quotes
        goal: String,
        /// Open this first
        #[arg(long)]
        url: Option<String>,
        /// Text that the page shows once the goal is met
        #[arg(long)]
        expect: Option<String>,
        /// Answer with this reading of the last page, instead of its snapshot
        #[arg(long)]
        read: Option<Kind>,
    },
    /// Open an address, and show its snapshot
    Navigate {
        /// An address, or back, forward or reload
        url: String,
    },
    /// Show the page's text and controls. Other tools already say what changed, so this is seldom needed
    #[schemars(extend("readOnly" = true))]
    Snapshot {
        /// Unfold from this line on
        #[arg(long)]
        from: Option<usize>,
        /// Size limit (12000)
        #[arg(long)]
        bytes: Option<usize>,
    },
    /// List the controls that best fit a description, from the whole page
    #[schemars(extend("readOnly" = true))]
    Find { description: String },
    /// Click
    Click {
        /// A ref (e12), a name (Sign in), or a name and words of its row (Remove @ Teapot)
        target: String,
        #[arg(long)]
        #[serde(default)]
        double: bool,
    },
    /// Replace a field's text
    Type {
        /// A ref or a name
        target: String,
        /// {{name}} types the user's secret of that name
        #[arg(allow_hyphen_values = true)]
        #[serde(deserialize_with = "scalar")]
        text: String,
        /// Add to the text instead
        #[arg(long)]
        #[serde(default)]
        append: bool,
        /// Then press Enter
        #[arg(long)]
        #[serde(default)]
        submit: bool,
    },
    /// Fill a whole form: text fields, dropdowns, checkboxes and radio buttons
    Fill {
        /// Each target is a ref or a name. A value is text, an option's label, or true or false
        #[arg(required = true, value_name = "TARGET=VALUE")]
        fields: Vec<Field>,
        /// Then click this
        #[arg(long, value_name = "TARGET")]
        submit: Option<String>,
    },
    /// Press a key
    Press {
        /// Such as Enter, Escape, ArrowDown or Control+k
        key: String,
        /// Focus this first
        target: Option<String>,
    },
    /// Choose an option of a native or custom dropdown
    Select {
        /// A ref or a name
        target: String,
        /// Its label
        #[serde(deserialize_with = "scalar")]
        option: String,
    },
    /// Hover, check, uncheck, focus, clear, scroll, upload or drag
    Act {
        action: Deed,
        /// A ref or a name. For scroll also up or down. For drag also any text on the page
        target: String,
        /// upload: a file's path. drag: where to drop it. scroll: up or down, to move the target's own pane
        value: Option<String>,
    },
    /// Wait for a text, for the page to change, or for the user's answer to an open question
    Wait {
        text: Option<String>,
        /// Until the text has gone
        #[arg(long)]
        #[serde(default)]
        gone: bool,
        /// At most (10)
        #[arg(long)]
        seconds: Option<u16>,
        /// Withdraw the open question. Nothing is sent
        #[arg(long)]
        #[serde(default)]
        withdraw: bool,
    },
    /// Read the page: its main content as markdown, all its text, or as JSON its links, forms, tables or repeated rows
    /// (search results, product cards)
    #[schemars(extend("readOnly" = true))]
    Read {
        kind: Kind,
        /// Only the lines or rows with this text
        #[arg(long)]
        filter: Option<String>,
        /// Of a long reading (1)
        #[arg(long)]
        page: Option<usize>,
    },
    /// Take a picture of the viewport
    #[schemars(extend("readOnly" = true))]
    Screenshot {
        /// Where to save the JPEG
        #[arg(default_value = "screenshot.jpg")]
        #[serde(skip)]
        file: PathBuf,
    },
    /// Run JavaScript in the page, once the user approves it, and answer with the last expression's value
    Evaluate { script: String },
    /// List the tabs, or open, select or close one
    Tabs {
        action: Option<TabAction>,
        /// new: an address. select, close: a tab, such as t2
        target: Option<String>,
    },
    /// Show the console's messages and the requests since the last call
    #[schemars(extend("readOnly" = true))]
    Logs {},
    /// Give the tab to the user, for a login, captcha or code. What they type stays masked
    Handoff {
        /// What they should do
        reason: String,
    },
    /// List the tools that the page itself offers, or call one
    Webmcp {
        tool: Option<String>,
        /// A JSON object
        #[arg(value_parser = object)]
        input: Option<Map<String, Value>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Markdown,
    Text,
    Links,
    Forms,
    Tables,
    Rows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Deed {
    Hover,
    Check,
    Uncheck,
    Focus,
    Clear,
    Scroll,
    Upload,
    Drag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TabAction {
    List,
    New,
    Select,
    Close,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Field {
    pub target: String,
    #[serde(deserialize_with = "scalar")]
    pub value: String,
}

impl FromStr for Field {
    type Err = &'static str;

    fn from_str(given: &str) -> Result<Self, Self::Err> {
        let (target, value) = given.split_once('=').ok_or("expected TARGET=VALUE, such as Email=ada@example.org")?;
        Ok(Self { target: target.into(), value: value.into() })
    }
}

/// Models write `2` and `true` where the schema asks for a string.
fn scalar<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text),
        value @ (Value::Number(_) | Value::Bool(_)) => Ok(value.to_string()),
        _ => Err(serde::de::Error::custom("expected a text, a number, true or false")),
    }
}

fn object(given: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(given)
}

impl Command {
    /// Whether it has any use in a browser that has not been started yet.
    pub fn opens_a_page(&self) -> bool {
        matches!(
            self,
            Self::Navigate { .. } | Self::Do { url: Some(_), .. } | Self::Tabs { action: Some(TabAction::New), .. }
        )
    }

    /// Makes the files that it names absolute, for a browser that runs in another folder.
    pub fn anchor_files(&mut self) {
        let url = match self {
            Self::Navigate { url } if !["back", "forward", "reload"].contains(&&**url) => url,
            Self::Do { url: Some(url), .. } | Self::Tabs { action: Some(TabAction::New), target: Some(url) } => url,
            Self::Act { action: Deed::Upload, value: Some(path), .. } => {
                return std::path::absolute(&path).into_iter().for_each(|whole| *path = whole.display().to_string());
            }
            _ => return,
        };
        katai_agent::address(url).into_iter().for_each(|whole| *url = whole);
    }
}
