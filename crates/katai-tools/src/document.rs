//! A page as a tree, joined to its snapshot. The outline and every reading are made from it.

use std::collections::HashMap;
use std::sync::Arc;

use katai_browser::Session;
use katai_core::{Element, InputKind, Ref, Region, Role, Snapshot};
use katai_page::content::Piece;
use katai_page::text;

/// A node's place in document order. The root is 0, and its own parent.
pub(crate) type Id = usize;

pub struct Node {
    pub piece: Piece,
    pub parent: Id,
    /// The first node after its descendants.
    pub end: Id,
    pub region: Region,
    /// The bytes of text in it.
    pub weight: usize,
}

impl Node {
    pub fn tag(&self) -> &str {
        &self.piece.tag
    }

    pub fn is_text(&self) -> bool {
        self.piece.tag.is_empty()
    }

    pub fn is_block(&self) -> bool {
        !self.is_text() && !self.piece.inline
    }

    pub fn heading_level(&self) -> Option<usize> {
        self.tag().strip_prefix('h')?.parse().ok()
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.piece.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }
}

pub struct Document {
    pub(crate) page: Arc<Snapshot>,
    pub(crate) nodes: Vec<Node>,
    places: HashMap<Ref, usize>,
}

impl std::ops::Index<Id> for Document {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Document {
    /// `page` is the session's latest snapshot. Only a `detailed` one serves for readings.
    pub async fn of(session: &Session, page: Arc<Snapshot>, detailed: bool) -> katai_browser::Result<Self> {
        Ok(Self::new(page, session.content(detailed).await?))
    }

    pub(crate) fn new(page: Arc<Snapshot>, pieces: Vec<Piece>) -> Self {
        let root = Piece { tag: "root".into(), ..Piece::default() };
        let mut nodes = vec![Node { piece: root, parent: 0, end: 1, region: Region::Main, weight: 0 }];
        let mut open: Vec<Id> = Vec::new();
        for piece in pieces {
            while open.pop_if(|outer| nodes[*outer].piece.depth >= piece.depth).is_some() {}
            let (id, parent) = (nodes.len(), open.last().copied().unwrap_or(0));
            let region = piece.region.unwrap_or(nodes[parent].region);
            open.extend((!piece.tag.is_empty()).then_some(id));
            nodes.push(Node { parent, end: id + 1, region, weight: piece.text.trim().len(), piece });
        }
        for id in (1..nodes.len()).rev() {
            let Node { parent, end, weight, .. } = nodes[id];
            (nodes[parent].end, nodes[parent].weight) = (nodes[parent].end.max(end), nodes[parent].weight + weight);
        }
        let places = page.elements.iter().enumerate().map(|(place, element)| (element.id, place)).collect();
        Self { page, nodes, places }
    }

    pub(crate) fn has(&self, id: Ref) -> bool {
        self.places.contains_key(&id)
    }

    pub(crate) fn listed(&self, id: Ref) -> Option<&Element> {
        Some(&self.page.elements[*self.places.get(&id)?])
    }

    pub(crate) fn element(&self, id: Id) -> Option<&Element> {
        self.listed(self[id].piece.id?)
    }

    /// A link's address, unless it only runs a script.
    pub(crate) fn href(&self, id: Id) -> Option<&str> {
        self.element(id).filter(|element| is_link(element)).map(|link| &*link.href)
    }

    pub(crate) fn children(&self, id: Id) -> impl Iterator<Item = Id> {
        let inside = move |child: Id| (child < self[id].end).then_some(child);
        std::iter::successors(inside(id + 1), move |&child| inside(self[child].end))
    }

    /// The node and its descendants.
    pub(crate) fn within(&self, id: Id) -> std::ops::Range<Id> {
        id..self[id].end
    }

    /// Nearest first, without the node itself.
    pub(crate) fn ancestors(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| (id > 0).then(|| self[id].parent)).skip(1)
    }

    pub(crate) fn walk(&self, id: Id) -> Walk<'_> {
        Walk { document: self, next: id, end: self[id].end, open: Vec::new() }
    }

    /// What a node shows, with a line for each block, a tab between cells, and the fields' values in their places.
    pub(crate) fn lines_of(&self, id: Id) -> String {
        let mut lines = String::new();
        let mut walk = self.walk(id);
        while let Some(visit @ (Visit::Enter(id) | Visit::Leave(id))) = walk.next() {
            let (node, enters) = (&self[id], visit == Visit::Enter(id));
            let is_fresh = lines.is_empty() || lines.ends_with(['\n', '\t']);
            match node.tag() {
                _ if node.piece.on_hover => walk.skip_inside(id),
                "" if enters && is_fresh && self[node.parent].tag() != "pre" => lines += node.piece.text.trim_start(),
                "" if enters => lines += &node.piece.text,
                "td" | "th" if !enters => {
                    lines.truncate(lines.trim_end_matches(['\n', ' ']).len());
                    lines.push('\t');
                }
                "tr" if !enters => {
                    lines.truncate(lines.trim_end().len());
                    lines.push('\n');
                }
                _ if node.is_block() && !is_fresh => {
                    lines.truncate(lines.trim_end_matches(' ').len());
                    lines.push('\n');
                }
                _ => {}
            }
            if let Some(field) = self.element(id).filter(|it| enters && shows_value(it) && !node.piece.on_hover) {
                lines += &field.value;
                walk.skip_inside(id);
            }
        }
        lines.trim().into()
    }

    /// The same on one line.
    pub(crate) fn text_of(&self, id: Id) -> String {
        const LONGEST: usize = 2000;
        text::tidy(&self.lines_of(id), LONGEST)
    }
}

pub(crate) fn is_link(element: &Element) -> bool {
    element.destination().is_some() && !element.is(katai_core::State::SUBMITS)
}

/// A rich editor's text is its content, and is whole there.
fn shows_value(element: &Element) -> bool {
    element.role == Role::Select || element.input != InputKind::None && element.input != InputKind::Multiline
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Visit {
    Enter(Id),
    Leave(Id),
}

/// Visits a subtree without recursion, however deep a page nests.
pub(crate) struct Walk<'a> {
    document: &'a Document,
    next: Id,
    end: Id,
    open: Vec<Id>,
}

impl Walk<'_> {
    /// Passes over the descendants of the node that is being visited.
    pub fn skip_inside(&mut self, id: Id) {
        self.next = self.document[id].end;
    }
}

impl Iterator for Walk<'_> {
    type Item = Visit;

    fn next(&mut self) -> Option<Visit> {
        if let Some(left) = self.open.pop_if(|open| self.document[*open].end <= self.next) {
            return Some(Visit::Leave(left));
        }
        let id = Some(self.next).filter(|&id| id < self.end)?;
        self.open.push(id);
        self.next += 1;
        Some(Visit::Enter(id))
    }
}
