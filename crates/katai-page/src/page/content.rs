//! The shown tree, handed over whole. Every reading format is made from it by the host.

use js_sys::{Map, Reflect};
use katai_core::Ref;

use super::markup::{Attr, Tag};
use super::tree::{Flags, Node};
use super::{Page, context};
use crate::content::{ATTRIBUTES, Piece};

impl Page {
    /// Unless `detailed`, attributes and mere text-level markup are left out.
    pub(super) fn content(&mut self, detailed: bool) -> Vec<Piece> {
        let Some(tree) = self.capture(Map::new()) else { return Vec::new() };
        let regions = context::regions(&tree);
        let mut pieces = Vec::new();
        // The depth of each node's children.
        let mut depths = vec![0; tree.nodes.len()];
        let (mut index, mut copied) = (0, 0);
        while let Some(node) = tree.nodes.get(index) {
            let (depth, on_hover) = (depths[node.parent], node.is(Flags::ON_HOVER));
            let text = |depth, text: &str| Piece { depth, text: text.into(), on_hover, ..Piece::default() };
            let gap = &tree.text[copied.min(node.span.start)..node.span.start];
            if !gap.is_empty() && !gap.contains('\n') {
                push_text(&mut pieces, text(depth, " "));
            }
            copied = copied.max(node.span.start);
            let mut next = index + 1;
            depths[index] = depth;
            if node.tag == Tag::Text {
                push_text(&mut pieces, text(depth, &tree.text[node.span.clone()]));
                copied = node.span.end;
            } else {
                let id = self.refs.given.get(&node.dom).as_f64().map(|id| Ref(id as u32));
                let region = Some(regions[index]).filter(|&region| region != regions[node.parent]);
                let matters = !node.is(Flags::HIDDEN) && (detailed || !node.tag.is_inline() || region.is_some());
                if matters || id.is_some() {
                    let class = Some(node.class).filter(|&class| class != 0);
                    let attributes = if detailed { attributes(node) } else { Vec::new() };
                    let (tag, inline) = (tag(node), node.tag.is_inline());
                    pieces.push(Piece { tag, id, inline, class, region, attributes, ..text(depth, "") });
                    depths[index] += 1;
                }
                // The tree has its lines collapsed.
                if matters && detailed && node.tag == Tag::Pre {
                    pieces.push(text(depth + 1, &node.dom.text_content().unwrap_or_default()));
                    (next, copied) = (node.end, node.span.end);
                }
            }
            index = next;
        }
        pieces
    }

    /// Lists, as `id`, the element whose own text this is. Returns whether there is one.
    pub(super) fn locate(&mut self, text: &str, id: Ref) -> bool {
        let Some(tree) = self.capture(Map::new()) else { return false };
        let says = |&node: &usize| tree[node].tag == Tag::Text && tree.text_of(node).eq_ignore_ascii_case(text);
        let found = (0..tree.nodes.len()).find(says).map(|node| (id, tree[tree[node].parent].dom.clone()));
        found.map(|found| self.refs.listed.push(found)).is_some()
    }
}

fn push_text(pieces: &mut Vec<Piece>, piece: Piece) {
    let continues =
        |last: &&mut Piece| last.tag.is_empty() && (last.depth, last.on_hover) == (piece.depth, piece.on_hover);
    match pieces.last_mut().filter(continues) {
        Some(last) => last.text += &piece.text,
        None => pieces.push(piece),
    }
}

fn tag(node: &Node) -> String {
    let tag = match node.get(Attr::Role).as_deref() {
        Some("table" | "grid" | "treegrid") => "table",
        Some("row") => "tr",
        Some("cell" | "gridcell") => "td",
        Some("columnheader" | "rowheader") => "th",
        Some("list") if node.tag != Tag::List => "ul",
        Some("listitem") => "li",
        Some("heading") if !matches!(node.tag, Tag::Heading(_)) => "h2",
        _ => return node.dom.local_name(),
    };
    tag.into()
}

fn attributes(node: &Node) -> Vec<(String, String)> {
    if !node.dom.has_attributes() {
        return Vec::new();
    }
    let names = String::from(node.dom.get_attribute_names().join(" "));
    let read = |name: &str| match name {
        "src" if node.tag == Tag::Image => {
            Reflect::get(&node.dom, &name.into()).ok()?.as_string().filter(|address| !address.starts_with("data:"))
        }
        _ => ATTRIBUTES.contains(&name).then(|| node.dom.get_attribute(name))?,
    };
    names.split(' ').filter_map(|name| Some((name.to_owned(), read(name)?))).collect()
}
