//! What a sketch says. `sketches/README.md` describes the format.

use crate::pattern::Pattern;

#[derive(Default)]
pub struct Sketch {
    pub file: String,
    pub name: Pattern,
    pub variables: Vec<Variable>,
    pub tables: Vec<Table>,
    pub blocks: Vec<Block>,
    pub controls: Vec<Control>,
    pub tasks: Vec<Task>,
    pub impossible: Vec<Pattern>,
}

pub struct Variable {
    pub name: String,
    pub values: Pattern,
    pub table: Option<usize>,
}

pub struct Table {
    pub name: String,
    /// The variable that names its records.
    pub key: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockKind {
    Page,
    Part,
    Popup,
    Dialog,
    Panel,
}

pub struct Block {
    pub name: String,
    pub kind: BlockKind,
    pub title: Pattern,
    /// With those of the parts that it uses.
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Main,
    Header,
    Nav,
    Aside,
    Footer,
    Row,
    Each(usize),
    Form,
    Find,
}

#[derive(Clone)]
pub struct Line {
    pub place: Place,
    pub section: Option<Pattern>,
    pub controls: std::ops::Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Link,
    Button,
    Submit,
    Clickable,
    MenuItem,
    Tab,
    Column,
    Field,
    Area,
    Password,
    Number,
    Date,
    Search,
    Select,
    Combo,
    Suggest,
    Checkbox,
    Radio,
    Switch,
    TopHeading,
    Heading,
    Text,
}

impl Kind {
    pub fn is_typed(self) -> bool {
        use Kind::{Area, Date, Field, Number, Password, Search, Suggest};
        matches!(self, Field | Area | Password | Number | Date | Search | Suggest)
    }

    pub fn has_options(self) -> bool {
        matches!(self, Self::Select | Self::Combo | Self::Suggest)
    }

    pub fn is_toggle(self) -> bool {
        matches!(self, Self::Checkbox | Self::Radio | Self::Switch)
    }

    pub fn holds_a_value(self) -> bool {
        self.is_typed() || self.has_options() || self.is_toggle()
    }

    pub fn is_heading(self) -> bool {
        matches!(self, Self::TopHeading | Self::Heading)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    None,
    Reload,
    Close,
    Block(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    On,
    Open,
    Required,
    Hover,
    Double,
    Deletes,
    Clears,
    Stay,
}

/// A form is known by its first control.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FormId {
    pub first: usize,
    pub searches: bool,
}

#[derive(Clone)]
pub struct Control {
    pub kind: Kind,
    pub name: Pattern,
    pub hint: Option<Pattern>,
    pub value: Option<Pattern>,
    pub options: Option<Pattern>,
    pub renamed: Option<Pattern>,
    pub message: Option<Pattern>,
    pub target: Target,
    pub flags: Vec<Flag>,
    pub form: Option<FormId>,
    pub line: Line,
}

impl Control {
    pub fn is(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub fn searches(&self) -> bool {
        self.form.map_or(self.kind == Kind::Search, |form| form.searches)
    }

    /// The table whose rows it is repeated in.
    pub fn table(&self) -> Option<usize> {
        if let Place::Each(table) = self.line.place { Some(table) } else { None }
    }
}

#[derive(Default)]
pub struct Task {
    pub line: usize,
    pub wordings: Vec<Wording>,
    pub variables: Vec<Variable>,
    pub steps: Vec<Step>,
}

pub struct Wording {
    pub text: Pattern,
    /// It is said on the task's first page.
    pub is_here: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    At(usize),
    From(usize),
    Set,
    Append,
    /// Sends what was typed in the field.
    Send,
    Click,
    Sort,
    Scroll,
    Back,
}

#[derive(Clone)]
pub struct Step {
    pub verb: Verb,
    pub name: Pattern,
    pub record: usize,
    pub near: Option<Pattern>,
    pub value: Pattern,
    pub condition: Option<String>,
}

impl Sketch {
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    pub fn pages(&self) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(|&block| self.blocks[block].kind == BlockKind::Page)
    }

    pub fn controls_of(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].lines.iter().flat_map(|line| line.controls.clone())
    }

    pub fn page_opened_by(&self, control: usize) -> Option<usize> {
        self.opened_by(control).filter(|&block| self.blocks[block].kind == BlockKind::Page)
    }

    pub fn overlay_opened_by(&self, control: usize) -> Option<usize> {
        self.opened_by(control).filter(|&block| self.blocks[block].kind != BlockKind::Page)
    }

    fn opened_by(&self, control: usize) -> Option<usize> {
        if let Target::Block(block) = self.controls[control].target { Some(block) } else { None }
    }

    pub fn form_controls(&self, form: FormId) -> impl Iterator<Item = usize> {
        (form.first..self.controls.len()).filter(move |&control| self.controls[control].form == Some(form))
    }

    /// The button that Enter in this field presses.
    pub fn default_button(&self, field: usize) -> Option<usize> {
        self.form_controls(self.controls[field].form?).find(|&control| self.controls[control].kind == Kind::Submit)
    }
}
