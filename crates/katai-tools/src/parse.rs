//! A page that came over plain HTTP, as the same tree that a browser hands over. Every reading then applies to it.

use std::collections::HashMap;
use std::sync::Arc;

use htmd::HtmlToMarkdown;
use htmd::node::Node;
use katai_core::{Element, InputKind, Ref, Region, Role, Snapshot, State};
use katai_page::clues::Clues;
use katai_page::content::{ATTRIBUTES, Piece};
use katai_page::text;
use url::Url;

use crate::document::Document;

/// As in the page module.
const DEEPEST: u32 = 300;
const UNSHOWN_TAGS: &str =
    "script style template noscript head link meta wbr source datalist title desc defs path col colgroup";
const INLINE_TAGS: &str = "a span i font code kbd samp var tt b em strong small sub sup u s abbr cite mark time q bdi \
    del ins dfn output nobr picture big label img canvas video audio object embed svg slot";
const LEAF_TAGS: &str = "input select textarea img canvas video audio object embed iframe";

fn is_in(list: &str, tag: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == tag)
}

impl Document {
    /// No style sheet is read and no script is run. What they would hide is named in `unseen`, as `tag.class.class`.
    pub fn parse(html: &str, url: &Url, unseen: &[String]) -> Self {
        let tree = HtmlToMarkdown::new().html_to_tree(html).expect("a string can be read");
        let mut reader = Reader {
            page: Snapshot { url: url.to_string(), ..Snapshot::default() },
            base: url.clone(),
            unseen: unseen.iter().map(|mark| mark.split('.').collect()).collect(),
            pieces: Vec::new(),
            classes: HashMap::new(),
            line: String::new(),
        };
        reader.children(&tree.root(), Within::default());
        Self::new(Arc::new(reader.page), reader.pieces)
    }
}

struct Reader<'a> {
    page: Snapshot,
    base: Url,
    unseen: Vec<Vec<&'a str>>,
    pieces: Vec<Piece>,
    /// What each `class` attribute says, and a number for its first class.
    classes: HashMap<String, (Clues, u32)>,
    /// The text since the last edge of a block, which decides whether a space counts.
    line: String,
}

#[derive(Clone, Copy, Default)]
struct Within {
    depth: u32,
    region: Region,
    /// In the page's main part or an article, whose own header and footer are part of it.
    content: bool,
}

impl Reader<'_> {
    fn children(&mut self, parent: &Node, within: Within) {
        let is_shut = parent.tag_name() == Some("details") && parent.attr("open").is_none();
        for child in parent.children().iter().filter(|child| !is_shut || child.tag_name() == Some("summary")) {
            match (child.tag_name(), child.text()) {
                (Some("head"), _) => self.head(&child),
                (Some(tag), _) if within.depth < DEEPEST => self.element(&child, tag, within),
                (None, Some(words)) => self.text(&words, within.depth),
                _ => {}
            }
        }
    }

    fn head(&mut self, head: &Node) {
        for child in head.children().iter() {
            match (child.tag_name(), child.attr("href")) {
                (Some("title"), _) => self.page.title = text::tidy(&own_text(&child), text::VALUE_LIMIT),
                (Some("base"), Some(href)) => self.base = self.base.join(&href).unwrap_or(self.base.clone()),
                _ => {}
            }
        }
    }

    fn text(&mut self, words: &str, depth: u32) {
        let start = self.line.len();
        text::push_collapsed(&mut self.line, words);
        match (&self.line[start..], self.pieces.last_mut()) {
            ("", _) => {}
            (words, Some(last)) if last.tag.is_empty() && last.depth == depth => last.text += words,
            (words, _) => self.pieces.push(Piece { depth, text: words.into(), ..Piece::default() }),
        }
    }

    fn element(&mut self, node: &Node, tag: &str, outer: Within) {
        let attributes = node.attrs();
        let attribute = |name: &str| attributes.get(name).unwrap_or_default();
        let class = attribute("class");
        let is_unseen = |mark: &Vec<&str>| mark[0] == tag && mark[1..].iter().all(|wanted| is_in(class, wanted));
        let style = attribute("style").replace(' ', "");
        if is_in(UNSHOWN_TAGS, tag)
            || attributes.get("hidden").is_some()
            || tag == "input" && attribute("type").eq_ignore_ascii_case("hidden")
            || tag == "dialog" && attributes.get("open").is_none()
            || tag != "body" && (style.contains("display:none") || style.contains("visibility:hidden"))
            || self.unseen.iter().any(is_unseen)
        {
            return;
        }
        let (clues, class) = self.class(if matches!(tag, "html" | "body") { "" } else { class });
        let inline = is_in(INLINE_TAGS, tag) || tag.contains('-');
        let role = attribute("role");
        let clues = if inline {
            Clues::empty()
        } else if tag == "div" {
            clues | Clues::of(attribute("id"))
        } else {
            clues
        };
        let region = match region(node, tag, role, clues) {
            Some(Region::Header | Region::Footer) if outer.content || outer.region != Region::Main => outer.region,
            own => own.unwrap_or(outer.region),
        };
        let is_content = matches!(tag, "main" | "article" | "section") || role == "main";
        let within = Within { depth: outer.depth + 1, region, content: outer.content || is_content };

        let element = self.control(node, tag).map(|element| Element { region, ..element });
        let place = self.page.elements.len();
        let id = element.as_ref().map(|element| element.id);
        self.page.elements.extend(element);
        let kept = attributes.iter().filter(|(name, _)| ATTRIBUTES.contains(name));
        let mut kept: Vec<(String, String)> = kept.map(|(name, value)| (name.into(), value.into())).collect();
        let image = self.base.join(attribute("src")).ok().filter(|src| tag == "img" && src.scheme() != "data");
        kept.extend(image.map(|src| ("src".into(), src.into())));
        let first = self.pieces.len();
        self.pieces.push(Piece {
            depth: outer.depth,
            tag: by_role(tag, role).into(),
            id,
            inline,
            class: Some(class).filter(|&class| class != 0),
            region: Some(region).filter(|&region| region != outer.region),
            attributes: kept,
            ..Piece::default()
        });
        self.edge(inline);
        if !is_in(LEAF_TAGS, tag) {
            self.children(node, within);
        }
        self.edge(inline);
        if let Some(element) = self.page.elements.get_mut(place).filter(|it| id.is_some() && it.name.is_empty()) {
            element.name = text::name(&self.pieces[first..].iter().map(|piece| &*piece.text).collect::<String>());
        }
    }

    fn edge(&mut self, inline: bool) {
        if !inline {
            self.line.clear();
        }
    }

    fn class(&mut self, class: &str) -> (Clues, u32) {
        let Some(first) = class.split_ascii_whitespace().next() else { return (Clues::empty(), 0) };
        if let Some(&known) = self.classes.get(class) {
            return known;
        }
        let number = if first == class { self.classes.len() as u32 + 1 } else { self.class(first).1 };
        *self.classes.entry(class.into()).or_insert((Clues::of(class), number))
    }

    fn control(&self, node: &Node, tag: &str) -> Option<Element> {
        let attributes = node.attrs();
        let attribute = |name: &str| attributes.get(name).unwrap_or_default();
        let (role, input) = match (tag, &*attribute("type").to_ascii_lowercase()) {
            _ if attribute("role") == "button" => (Role::Button, InputKind::None),
            ("button" | "summary", _) | ("input", "submit" | "button" | "reset" | "image") => {
                (Role::Button, InputKind::None)
            }
            ("a", _) if attributes.get("href").is_some() => (Role::Link, InputKind::None),
            ("input", "checkbox") => (Role::Checkbox, InputKind::None),
            ("input", "radio") => (Role::Radio, InputKind::None),
            ("input", "password") => (Role::Textbox, InputKind::Password),
            ("input", "number") => (Role::Textbox, InputKind::Number),
            ("input", _) => (Role::Textbox, InputKind::Text),
            ("select", _) => (Role::Select, InputKind::None),
            _ => return None,
        };
        let label =
            attributes.get("aria-label").or(attributes.get("value").filter(|_| tag == "input" && role == Role::Button));
        let href = attributes.get("href").and_then(|href| self.base.join(href).ok());
        let is_disabled = attributes.get("disabled").is_some() || attribute("aria-disabled") == "true";
        Some(Element {
            id: Ref(self.page.elements.len() as u32 + 1),
            role,
            input,
            name: text::name(label.unwrap_or_default()),
            hint: text::tidy(attribute("title"), text::NAME_LIMIT),
            href: href.map(String::from).unwrap_or_default(),
            value: match (role, input) {
                (Role::Select, _) => chosen(node).unwrap_or_default(),
                (_, InputKind::Text | InputKind::Number) => text::value(attribute("value")),
                _ => String::new(),
            },
            state: if is_disabled { State::DISABLED } else { State::empty() },
            ..Element::default()
        })
    }
}

fn own_text(node: &Node) -> String {
    node.children().iter().filter_map(|child| Some(child.text()?.to_string())).collect()
}

/// The label of a dropdown's choice.
fn chosen(select: &Node) -> Option<String> {
    let is_option = |node: &Node| node.tag_name() == Some("option");
    let marked = select.find(|node| is_option(node) && node.attr("selected").is_some());
    Some(text::tidy(&own_text(&marked.or_else(|| select.find(is_option))?), text::NAME_LIMIT))
}

fn by_role<'a>(tag: &'a str, role: &str) -> &'a str {
    match role {
        "table" | "grid" | "treegrid" => "table",
        "row" => "tr",
        "cell" | "gridcell" => "td",
        "columnheader" | "rowheader" => "th",
        "list" if !matches!(tag, "ul" | "ol" | "dl" | "menu") => "ul",
        "listitem" => "li",
        "heading" if !matches!(tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6") => "h2",
        _ => tag,
    }
}

/// The region that begins at this element, as far as markup tells.
fn region(node: &Node, tag: &str, role: &str, clues: Clues) -> Option<Region> {
    let declared = match (role, tag) {
        ("main", _) | ("", "main") => Some(Region::Main),
        ("banner", _) | ("", "header") => Some(Region::Header),
        ("navigation" | "menubar", _) | ("", "nav") => Some(Region::Nav),
        ("complementary", _) | ("", "aside") => Some(Region::Aside),
        ("contentinfo", _) | ("", "footer") => Some(Region::Footer),
        _ => None,
    };
    // A layout's wrapper is often named after the sidebar that it makes room for.
    let is_content = |inner: &Node| matches!(inner.tag_name(), Some("main" | "article" | "h1"));
    let clued = [
        (Clues::ASIDE, Region::Aside),
        (Clues::FOOTER, Region::Footer),
        (Clues::HEADER, Region::Header),
        (Clues::NAV | Clues::MENU, Region::Nav),
    ];
    let clued = || clued.into_iter().find(|(telling, _)| clues.intersects(*telling)).map(|(_, region)| region);
    declared.or_else(|| clued().filter(|_| node.find(is_content).is_none()))
}
