//! What the host asks of the page module, and its answers. Both cross as JSON text.

use katai_core::laya::Format;
use katai_core::{Element, InputKind, Rect, Ref, Region, Role, Snapshot, State};
use serde::{Deserialize, Serialize};

/// What a password field's value reads as when it is not empty.
pub const PASSWORD_MASK: &str = "••••••••";

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answers an [`Observation`]. The call's nodes are those of `Survey::sent`, then any closed shadow roots.
    Observe(Survey),
    /// Answers an [`Aim`]. Each further attempt tries another way to bring the target under the pointer.
    Aim {
        target: Ref,
        attempt: u32,
    },
    /// Turns a point in a child frame into one in this frame. Answers an [`Aim`].
    AimThrough {
        frame: Ref,
        point: Point,
    },
    /// Answers a [`Focus`] if the keyboard now reaches the target or, unless `exactly`, a field that took over from it.
    Focus {
        target: Ref,
        exactly: bool,
    },
    /// Sets a field that takes no typed text, such as a date or a range. Answers whether it took the value.
    SetValue {
        target: Ref,
        value: String,
    },
    /// Answers whether a dropdown has the option.
    Select {
        target: Ref,
        label: String,
    },
    /// Answers a custom slider's `aria-valuenow`.
    SliderValue(Ref),
    /// Both answer whether the target was still there.
    ScrollTo(Ref),
    Centre(Ref),
    /// Scrolls the pane that holds the target, or else the page's main one. Answers whether anything moved.
    Scroll {
        down: bool,
        within: Option<Ref>,
    },
    /// Answers the last observation's option lines, as a Laya checkpoint of this format reads them.
    OptionLines(Format),
    /// Answers all the text that is shown, on screen or not.
    Text,
    /// Answers the shown tree, as [`Piece`](crate::content::Piece)s.
    Content {
        detailed: bool,
    },
    /// Lists, as `id`, the element that says `text`. Answers whether there is one.
    Locate {
        text: String,
        id: Ref,
    },
}

/// What the host knows that the page module cannot see.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The first ref that no node of the session has had.
    pub next_ref: u32,
    /// Every node with a pointer listener, by the browser's id for it.
    pub listeners: Vec<(u32, Listens)>,
    /// The ids of the listening nodes that come with this call. The others came earlier.
    pub sent: Vec<u32>,
    /// How often the browser has worked out style or layout, if the host has asked.
    pub renderings: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listens(u8);

bitflags::bitflags! {
    impl Listens: u8 {
        const CLICK = 1;
        const DOUBLE_CLICK = 1 << 1;
        const HOVER = 1 << 2;
    }
}

impl Listens {
    pub fn to(event: &str) -> Self {
        match event {
            "click" | "mousedown" | "mouseup" | "pointerdown" | "pointerup" => Self::CLICK,
            "dblclick" => Self::DOUBLE_CLICK,
            "mouseenter" | "mouseover" | "pointerenter" | "pointerover" => Self::HOVER,
            _ => Self::empty(),
        }
    }
}

/// One frame's part of a snapshot, in its own coordinates and with its links' addresses as written.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// Without its elements.
    pub page: Snapshot,
    pub elements: Vec<Packed>,
    /// What relative addresses start from.
    pub base: String,
    pub frames: Vec<FrameSlot>,
    /// Elements, each reported once, that may hold a closed shadow root.
    pub opaque: Vec<Ref>,
    /// A filled password field is drawn as plain text.
    pub reveals_password: bool,
    pub next_ref: u32,
}

impl Observation {
    pub fn from_json(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }
}

/// Where a child frame's elements belong.
#[derive(Debug, Serialize, Deserialize)]
pub struct FrameSlot {
    pub id: Ref,
    /// How many of this frame's elements come before it.
    pub position: usize,
    pub name: String,
    /// Its content box.
    pub rect: Rect,
    pub region: Region,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Aim {
    /// The pointer reaches the target here.
    At(Point),
    /// The target shows only while the pointer is here.
    HoverFirst(Point),
    /// It was scrolled; aim again once the frame is drawn.
    Moved,
    Covered(Cover),
    Gone,
}

/// What has the keyboard.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Focus {
    /// A native field with no text in it.
    Empty,
    Other,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Cover {
    pub description: String,
    /// For a cookie wall, the button that declines, and its name.
    pub decline: Option<(Ref, String)>,
}

/// An element as an array: a large page has thousands, and field names would be most of the text.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packed(Ref, Role, String, String, State, [i32; 4], Region, [Option<u32>; 3], Option<Box<Rare>>);

/// The fields that most elements leave empty: hint, value, input, options and conceals.
type Rare = (String, String, InputKind, Vec<String>, String);

impl From<Element> for Packed {
    fn from(element: Element) -> Self {
        let Element { id, role, name, hint, value, input, href, options, conceals, state, rect, region, .. } = element;
        let rare = (hint, value, input, options, conceals);
        let rare = (rare != Rare::default()).then(|| Box::new(rare));
        let rect = [rect.x, rect.y, rect.w, rect.h].map(|length| length.round() as i32);
        Self(id, role, name, href, state, rect, region, [element.row, element.section, element.form], rare)
    }
}

impl From<Packed> for Element {
    fn from(Packed(id, role, name, href, state, rect, region, [row, section, form], rare): Packed) -> Self {
        let (hint, value, input, options, conceals) = rare.map(|rare| *rare).unwrap_or_default();
        let [x, y, w, h] = rect.map(|length| length as f32);
        let rect = Rect { x, y, w, h };
        Self { id, role, name, hint, value, input, href, options, conceals, state, rect, region, row, section, form }
    }
}
