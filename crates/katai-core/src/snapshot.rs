//! What Katai knows about a page at one moment.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The whole page, frames merged, not only the part on screen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Snapshot {
    pub url: String,
    pub title: String,
    /// The HTTP status of the top document, where known.
    pub status: Option<u16>,
    /// The text on screen, one text node a line.
    pub text: String,
    /// Controls, headings and passages in document order.
    pub elements: Vec<Element>,
    /// The text of each table row, list item or card that [`Element::row`] points to.
    pub rows: Vec<String>,
    /// The heading, legend, caption or menu name that [`Element::section`] points to.
    pub sections: Vec<String>,
    pub forms: Vec<Form>,
    pub notices: Vec<Notice>,
    pub viewport: Viewport,
    /// The page shows a spinner or `aria-busy`, or work that the last action started is still pending.
    pub busy: bool,
    pub can_go_back: bool,
}

impl Snapshot {
    pub fn element(&self, id: Ref) -> Option<&Element> {
        self.elements.iter().find(|element| element.id == id)
    }

    pub fn row_of(&self, element: &Element) -> &str {
        lookup(&self.rows, element.row).map_or("", String::as_str)
    }

    pub fn section_of(&self, element: &Element) -> &str {
        lookup(&self.sections, element.section).map_or("", String::as_str)
    }

    pub fn form_of(&self, element: &Element) -> Option<&Form> {
        lookup(&self.forms, element.form)
    }
}

fn lookup<T>(table: &[T], index: Option<u32>) -> Option<&T> {
    table.get(index? as usize)
}

/// Names one node for as long as it lives. A session never gives the same ref to another node, in any document.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Ref(pub u32);

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.0)
    }
}

/// A control, or a heading or passage that can be scrolled to, hovered or double-clicked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Element {
    pub id: Ref,
    pub role: Role,
    /// The accessible name with whitespace collapsed. For an unlabelled field, the text beside it or its placeholder.
    pub name: String,
    /// Other clues to its purpose: title, placeholder, `name`, anchor id, and for a nameless control its icon or class.
    pub hint: String,
    /// A field's text or a dropdown's chosen label. A password's is a fixed mask when it is not empty.
    pub value: String,
    pub input: InputKind,
    /// A link's absolute address.
    pub href: String,
    /// The labels of a native dropdown's enabled options.
    pub options: Vec<String>,
    /// The names of the hidden controls that it would show: those of a closed menu, tab or disclosure.
    pub conceals: String,
    pub state: State,
    /// In CSS pixels, from the top left of the top viewport.
    pub rect: Rect,
    pub region: Region,
    pub row: Option<u32>,
    pub section: Option<u32>,
    pub form: Option<u32>,
}

impl Element {
    pub fn is(&self, state: State) -> bool {
        self.state.contains(state)
    }

    pub fn is_typeable(&self) -> bool {
        self.input != InputKind::None && !self.is(State::READ_ONLY) && !self.is(State::DISABLED)
    }

    pub fn is_field(&self) -> bool {
        self.is_typeable() || self.role.is_toggle() || !self.options.is_empty()
    }

    /// Where a link leads. One that only runs a script, as `#` and `javascript:` do, leads nowhere.
    pub fn destination(&self) -> Option<&str> {
        let is_scripted = self.href.starts_with("javascript:") || self.href.trim_end_matches('!').ends_with('#');
        (!self.href.is_empty() && !is_scripted).then_some(&self.href)
    }
}

/// ARIA roles, folded to those that change how an element is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Link,
    Button,
    Textbox,
    Searchbox,
    /// A field with suggestions, or a custom dropdown.
    Combobox,
    /// A native `<select>`.
    Select,
    Checkbox,
    Radio,
    Switch,
    Slider,
    Tab,
    MenuItem,
    Option,
    TreeItem,
    /// No role, but a listener or a pointer cursor says that it can be clicked.
    Clickable,
    /// A heading, or a definition list's term.
    Heading,
    /// The main text of a row that has controls, or text with a hover or double-click listener.
    #[default]
    Text,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Link => "link",
            Self::Button => "button",
            Self::Textbox => "textbox",
            Self::Searchbox => "searchbox",
            Self::Combobox => "combobox",
            Self::Select => "select",
            Self::Checkbox => "checkbox",
            Self::Radio => "radio",
            Self::Switch => "switch",
            Self::Slider => "slider",
            Self::Tab => "tab",
            Self::MenuItem => "menuitem",
            Self::Option => "option",
            Self::TreeItem => "treeitem",
            Self::Clickable => "clickable",
            Self::Heading => "heading",
            Self::Text => "text",
        }
    }

    pub fn is_control(self) -> bool {
        !matches!(self, Self::Heading | Self::Text)
    }

    pub fn is_toggle(self) -> bool {
        matches!(self, Self::Checkbox | Self::Radio | Self::Switch)
    }
}

/// What an editable element takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum InputKind {
    #[default]
    None,
    Text,
    /// A text area or rich editor.
    Multiline,
    Password,
    Email,
    Url,
    Tel,
    Number,
    Range,
    Date,
    Time,
    DateTime,
    Month,
    Color,
    File,
}

/// A set of yes-or-no facts about an element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct State(u32);

bitflags::bitflags! {
    impl State: u32 {
        const CHECKED = 1;
        /// A chosen tab or option, a pressed button, or the current entry of a menu.
        const SELECTED = 1 << 1;
        const EXPANDED = 1 << 2;
        const COLLAPSED = 1 << 3;
        const DISABLED = 1 << 4;
        const READ_ONLY = 1 << 5;
        const REQUIRED = 1 << 6;
        /// The page or the browser has marked its value as wrong.
        const INVALID = 1 << 7;
        const FOCUSED = 1 << 8;
        /// Outside the viewport or its scroll pane.
        const OFF_SCREEN = 1 << 9;
        /// Behind a modal dialog or an overlay that scrolling does not clear.
        const COVERED = 1 << 10;
        /// A style sheet shows it only while its row or menu is hovered. Acting on it hovers first.
        const NEEDS_HOVER = 1 << 11;
        /// It has a pop-up or a listener for the pointer entering.
        const HOVERABLE = 1 << 12;
        const DOUBLE_CLICKABLE = 1 << 13;
        /// It submits its form.
        const SUBMITS = 1 << 14;
        /// It is, or sits in, a table's column header.
        const COLUMN_HEADER = 1 << 15;
        const ASCENDING = 1 << 16;
        const DESCENDING = 1 << 17;
        /// An `h1`.
        const TOP_HEADING = 1 << 18;
        /// A link inside running text.
        const IN_PROSE = 1 << 19;
    }
}

/// The landmark that an element sits in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Region {
    #[default]
    Main,
    Header,
    Nav,
    Aside,
    Footer,
    Dialog,
    /// An open menu, list of suggestions or calendar.
    Popup,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Form {
    pub name: String,
    /// The absolute address that it is sent to.
    pub action: String,
    pub posts: bool,
    /// It only searches or filters.
    pub searches: bool,
}

/// A message that the page shows: an alert, a toast, a status line or a field's error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Notice {
    pub kind: NoticeKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum NoticeKind {
    Error,
    Success,
    Info,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Viewport {
    pub width: f32,
    pub height: f32,
    pub can_scroll_up: bool,
    pub can_scroll_down: bool,
}
