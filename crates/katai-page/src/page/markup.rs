//! The tags, attributes and ARIA roles that matter, as small values.

use js_sys::JsString;
use katai_core::{Region, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tag {
    /// A text node.
    Text,
    A,
    Article,
    Body,
    Break,
    Button,
    /// `caption`, `legend` and `figcaption`.
    Caption,
    /// `code` and its kin, where words are not prose and nothing is a notice.
    Code,
    /// An element with a dash in its name.
    Custom,
    Details,
    Dialog,
    Div,
    Dt,
    Fieldset,
    Form,
    Frame,
    Heading(u8),
    Image,
    /// Text-level markup such as `b` and `em`.
    Inline,
    Input,
    Label,
    Landmark(Region),
    Li,
    /// `ul`, `ol`, `dl` and `menu`.
    List,
    Paragraph,
    Pre,
    Progress,
    Section,
    Select,
    Slot,
    Span,
    Summary,
    Svg,
    Table,
    /// `thead`, `tbody` and `tfoot`.
    TableSection,
    Td,
    TextArea,
    Th,
    Tr,
    /// Any other element.
    Block,
}

impl Tag {
    /// `None` for elements that show nothing.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "a" => Self::A,
            "span" | "i" | "font" => Self::Span,
            "div" => Self::Div,
            "code" | "kbd" | "samp" | "var" | "tt" => Self::Code,
            "b" | "em" | "strong" | "small" | "sub" | "sup" | "u" | "s" | "abbr" | "cite" | "mark" | "time" | "q"
            | "bdi" | "del" | "ins" | "dfn" | "output" | "nobr" | "picture" | "big" => Self::Inline,
            "script" | "style" | "template" | "noscript" | "head" | "link" | "meta" | "wbr" | "source" | "datalist"
            | "title" | "desc" | "defs" | "path" | "col" | "colgroup" => return None,
            "p" | "dd" | "blockquote" => Self::Paragraph,
            "li" => Self::Li,
            "td" => Self::Td,
            "th" => Self::Th,
            "tr" => Self::Tr,
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Self::Heading(name.as_bytes()[1] - b'0'),
            "article" => Self::Article,
            "aside" => Self::Landmark(Region::Aside),
            "body" | "html" => Self::Body,
            "br" | "hr" => Self::Break,
            "button" => Self::Button,
            "caption" | "legend" | "figcaption" => Self::Caption,
            "details" => Self::Details,
            "dialog" => Self::Dialog,
            "dt" => Self::Dt,
            "fieldset" => Self::Fieldset,
            "footer" => Self::Landmark(Region::Footer),
            "form" => Self::Form,
            "header" => Self::Landmark(Region::Header),
            "iframe" | "frame" => Self::Frame,
            "img" | "canvas" | "video" | "audio" | "object" | "embed" => Self::Image,
            "input" => Self::Input,
            "label" => Self::Label,
            "main" => Self::Landmark(Region::Main),
            "nav" => Self::Landmark(Region::Nav),
            "pre" => Self::Pre,
            "progress" => Self::Progress,
            "section" => Self::Section,
            "select" => Self::Select,
            "slot" => Self::Slot,
            "summary" => Self::Summary,
            "svg" => Self::Svg,
            "table" => Self::Table,
            "textarea" => Self::TextArea,
            "thead" | "tbody" | "tfoot" => Self::TableSection,
            "ul" | "ol" | "dl" | "menu" => Self::List,
            _ if name.contains('-') => Self::Custom,
            _ => Self::Block,
        })
    }

    /// Whether it stays in its line, unless a style says otherwise.
    pub fn is_inline(self) -> bool {
        use Tag::*;
        matches!(self, Text | A | Span | Inline | Code | Label | Image | Svg | Slot | Custom)
    }

    pub fn is_field(self) -> bool {
        matches!(self, Self::Input | Self::Select | Self::TextArea)
    }

    /// Whether it is the kind of box that pages make scroll or collapse.
    pub fn is_container(self) -> bool {
        use Tag::*;
        matches!(self, Div | List | Section | Article | Landmark(_) | Form | Fieldset | Dialog | Custom | TableSection)
    }
}

macro_rules! attributes {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Attr { $($variant),* }

        impl Attr {
            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }

        thread_local!(static NAMES: Vec<JsString> = vec![$($name.into()),*]);
    };
}

attributes! {
    Class "class" Href "href" Id "id" Title "title" Role "role" Type "type" Name "name" Value "value" Alt "alt"
    Src "src" Placeholder "placeholder" DataPlaceholder "data-placeholder" Autocomplete "autocomplete" Open "open"
    TabIndex "tabindex" Editable "contenteditable" Disabled "disabled" ReadOnly "readonly" Required "required"
    For "for" List "list" Inert "inert" Scope "scope" Form "form" Action "action" Method "method"
    FormAction "formaction" Popover "popover" PopoverTarget "popovertarget" Target "data-target"
    BsTarget "data-bs-target" DataAction "data-action" TestId "data-testid" Tooltip "data-tooltip" Tip "data-tip"
    DataTitle "data-title" OriginalTitle "data-original-title" BsTitle "data-bs-title" Label "aria-label"
    LabelledBy "aria-labelledby" Hidden "aria-hidden" Checked "aria-checked" Selected "aria-selected"
    Pressed "aria-pressed" Current "aria-current" Expanded "aria-expanded" HasPopup "aria-haspopup"
    Controls "aria-controls" AriaDisabled "aria-disabled" AriaReadOnly "aria-readonly" AriaRequired "aria-required"
    Invalid "aria-invalid" Sort "aria-sort" Live "aria-live" Busy "aria-busy" Modal "aria-modal" Level "aria-level"
    ValueNow "aria-valuenow" ValueText "aria-valuetext" AriaAutocomplete "aria-autocomplete"
    AriaPlaceholder "aria-placeholder" Multiline "aria-multiline"
}

impl Attr {
    pub fn bit(self) -> u64 {
        1 << self as u32
    }

    pub fn read(self, element: &web_sys::Element) -> Option<String> {
        NAMES.with(|names| super::dom::any(element).attribute(&names[self as usize]))
    }
}

/// An explicit `role`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aria {
    None,
    Control(Role),
    Landmark(Region),
    Heading,
    Row,
    Cell,
    ColumnHeader,
    /// Something whose label names the controls in it.
    Group,
    /// A menu, list box or tooltip, which is a pop-up when it floats. Many menus are built as tooltips.
    Menu,
    Alert,
    Status,
    Progress,
    Search,
}

impl Aria {
    pub fn named(role: &str) -> Self {
        match role.split_ascii_whitespace().next().unwrap_or_default() {
            "link" => Self::Control(Role::Link),
            "button" => Self::Control(Role::Button),
            "textbox" | "spinbutton" => Self::Control(Role::Textbox),
            "searchbox" => Self::Control(Role::Searchbox),
            "combobox" => Self::Control(Role::Combobox),
            "checkbox" | "menuitemcheckbox" => Self::Control(Role::Checkbox),
            "radio" | "menuitemradio" => Self::Control(Role::Radio),
            "switch" => Self::Control(Role::Switch),
            "slider" => Self::Control(Role::Slider),
            "tab" => Self::Control(Role::Tab),
            "menuitem" => Self::Control(Role::MenuItem),
            "option" => Self::Control(Role::Option),
            "treeitem" => Self::Control(Role::TreeItem),
            "main" => Self::Landmark(Region::Main),
            "banner" => Self::Landmark(Region::Header),
            "navigation" | "menubar" => Self::Landmark(Region::Nav),
            "complementary" => Self::Landmark(Region::Aside),
            "contentinfo" => Self::Landmark(Region::Footer),
            "dialog" | "alertdialog" => Self::Landmark(Region::Dialog),
            "heading" => Self::Heading,
            "row" | "listitem" | "article" => Self::Row,
            "gridcell" => Self::Cell,
            "columnheader" => Self::ColumnHeader,
            "group" | "radiogroup" | "tablist" | "tabpanel" | "toolbar" | "region" | "tree" | "grid" => Self::Group,
            "menu" | "listbox" | "tooltip" => Self::Menu,
            "alert" => Self::Alert,
            "status" => Self::Status,
            "progressbar" => Self::Progress,
            "search" => Self::Search,
            _ => Self::None,
        }
    }
}
