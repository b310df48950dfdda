//! The list that a caller is after, and its shape, by which it is found again in another page of the same site.

use std::collections::{HashMap, HashSet};

use katai_core::{Element, Region, Snapshot};
use katai_page::text;
use serde_json::Value;

use super::{link, rows};
use crate::document::{Document, Id};

/// How many levels a shape may name.
const SHAPE_LEVELS: usize = 5;
/// A line longer than this is prose, and no statement about the page.
const LONGEST_STATEMENT: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct List {
    /// The way to each row from the nearest element around it that has a class, such as `ul.results > li`.
    pub shape: String,
    pub rows: Vec<Value>,
}

/// What a caller can judge a row by.
pub struct Candidate<'a> {
    pub text: String,
    pub controls: Vec<&'a Element>,
}

/// A line of the page's own, such as its heading or "No results".
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub shape: String,
    pub text: String,
}

impl Document {
    pub fn page(&self) -> &Snapshot {
        &self.page
    }

    /// All that it shows, on one line.
    pub fn whole_text(&self) -> String {
        self.text_of(0)
    }

    /// The address of the site's next page of the list.
    pub fn next_page(&self) -> Option<String> {
        link::next_page(self)
    }

    /// The chief list, of those in which some row `fits`. The more of its rows fit, the likelier a list is. It may be
    /// of one row.
    pub fn list_where(&self, fits: impl Fn(&Candidate) -> bool) -> Option<List> {
        let places = rows::places(self);
        let weigh = |rows: Vec<Id>| {
            let is_alone = rows.len() == 1;
            if is_alone && !self.may_stand_alone(rows[0]) {
                return None;
            }
            let fitting = rows.iter().filter(|&&row| fits(&self.candidate(row))).count();
            let score = if fitting == 0 { 0 } else { rows::score(self, &places, &rows) * fitting / rows.len() };
            (score > 0).then_some((score, rows))
        };
        let groups = rows::groups(self, &places).into_iter().filter(|rows| !self.is_part_of_rows(rows));
        let lists: Vec<(usize, Vec<Id>)> = groups.filter_map(weigh).collect();
        // A lone element around a list is its wrapper, unless its tag says that it is a row.
        let wraps = |rows: &[Id]| {
            let holds = |(_, inner): &(usize, Vec<Id>)| {
                (inner.len() > 1 || is_row_tag(self[inner[0]].tag()))
                    && inner[0] != rows[0]
                    && self.within(rows[0]).contains(&inner[0])
            };
            rows.len() == 1 && self[rows[0]].tag() != "li" && lists.iter().any(holds)
        };
        let lists = lists.iter().filter(|(_, rows)| !wraps(rows));
        let (_, rows) = lists.max_by_key(|(score, rows)| (*score, std::cmp::Reverse(rows[0])))?;
        self.list(&places, rows)
    }

    /// The chief list of this shape.
    pub fn list_shaped(&self, shape: &str) -> Option<List> {
        let places = rows::places(self);
        let mut groups: HashMap<u64, Vec<Id>> = HashMap::new();
        for row in self.shaped(shape).filter(|&row| self[row].weight > 0) {
            groups.entry(places[row]).or_default().push(row);
        }
        let rank = |rows: &Vec<Id>| (rows::score(self, &places, rows), std::cmp::Reverse(rows[0]));
        self.list(&places, &groups.into_values().max_by_key(rank)?)
    }

    pub fn top_heading(&self) -> Option<Statement> {
        let headings = || self.within(0).filter(|&id| self[id].tag() == "h1" && self[id].weight > 0);
        let heading = headings().find(|&id| self[id].region == Region::Main).or_else(|| headings().next())?;
        Some(Statement { shape: self.shape(heading), text: text::name(&self.text_of(heading)) })
    }

    /// The first short line of the main content that has one of the `|`-separated phrases.
    pub fn statement(&self, phrases: &str) -> Option<Statement> {
        let is_line = |&id: &Id| {
            let node = &self[id];
            node.is_block()
                && matches!(node.region, Region::Main | Region::Dialog)
                && (1..=LONGEST_STATEMENT).contains(&node.weight)
                && self.children(id).any(|child| !self[child].is_block() && self[child].weight > 0)
        };
        let lines = self.within(0).filter(is_line).map(|id| (id, self.text_of(id)));
        let (id, text) = lines.into_iter().find(|(_, line)| text::mentions(line, phrases))?;
        Some(Statement { shape: self.shape(id), text })
    }

    /// What this parsed page has and the browser's does not show, for [`Document::parse`] to leave out: inside the
    /// elements of this shape, or with `around` anywhere but on the way to them.
    pub fn unseen_in(&self, shown: &Self, shape: &str, around: bool) -> Vec<String> {
        let classes = |document: &Self, id: Id| -> Vec<String> {
            let classes = document[id].attribute("class").unwrap_or_default().split_ascii_whitespace();
            [document[id].tag()].into_iter().chain(classes.filter(|it| !it.contains('.'))).map(Into::into).collect()
        };
        let is_shown = |&id: &Id| !shown[id].piece.on_hover && (!around || shown[id].region == Region::Main);
        let seen: HashSet<Vec<String>> = shown.within(0).filter(is_shown).map(|id| classes(shown, id)).collect();
        let anchors: Vec<Id> = self.shaped(shape).collect();
        let mut unseen: Vec<String> = Vec::new();
        let mut id = 1;
        while id < self.nodes.len() {
            let holds_anchor = anchors.iter().any(|anchor| self.within(id).contains(anchor));
            let counts = if around {
                self[id].region == Region::Main
            } else {
                anchors.iter().any(|&it| self.within(it).contains(&id))
            };
            let own = classes(self, id);
            let matches = |other: &Vec<String>| other[0] == own[0] && own[1..].iter().all(|it| other.contains(it));
            let is_unseen = counts && !holds_anchor && own.len() > 1 && !seen.iter().any(matches);
            unseen
                .extend(Some(own.join(".")).filter(|mark| is_unseen && self[id].weight > 0 && !unseen.contains(mark)));
            id = if is_unseen { self[id].end } else { id + 1 };
        }
        unseen
    }

    fn list(&self, places: &[u64], rows: &[Id]) -> Option<List> {
        let read = rows::read(self, places, rows, false);
        (!read.is_empty()).then(|| List { shape: self.shape(rows[0]), rows: read })
    }

    fn candidate(&self, row: Id) -> Candidate<'_> {
        let controls = self.within(row).filter_map(|id| self.element(id)).filter(|it| it.role.is_control());
        // A term's row goes on in its definitions.
        let after = std::iter::successors(Some(row), |&id| Some(self[id].end).filter(|&next| next < self.nodes.len()));
        let parts = after.take_while(|&id| id == row || self[row].tag() == "dt" && self[id].tag() == "dd");
        Candidate { text: parts.map(|id| self.text_of(id)).collect::<Vec<_>>().join(" "), controls: controls.collect() }
    }

    /// One block is a list only if it looks like the first of many: it leads somewhere, or is a row by its tag.
    fn may_stand_alone(&self, id: Id) -> bool {
        let has_link = || self.within(id).any(|inner| self.href(inner).is_some());
        is_row_tag(self[id].tag()) || matches!(self[id].tag(), "div" | "dt" | "section") && has_link()
    }

    /// Words in a line, a definition, a table's heading, or the same field of each of several rows.
    fn is_part_of_rows(&self, group: &[Id]) -> bool {
        let (first, parent) = (&self[group[0]], &self[self[group[0]].parent]);
        let is_in_line = first.piece.inline && self.href(group[0]).is_none() && !first.tag().contains('-');
        let is_field = group.len() > 1
            && group.windows(2).all(|pair| self[pair[0]].parent != self[pair[1]].parent)
            && !is_row_tag(first.tag())
            && parent.tag() != "td";
        let is_in_heading = self.ancestors(group[0]).any(|id| matches!(self[id].tag(), "thead" | "tfoot"));
        is_in_line || is_field || is_in_heading || first.tag() == "dd" || first.piece.inline && parent.tag() == "dd"
    }

    fn shaped(&self, shape: &str) -> impl Iterator<Item = Id> {
        let tag = shape.rsplit(' ').next().and_then(|last| last.split('.').next());
        self.within(0).filter(move |&id| id > 0 && Some(self[id].tag()) == tag && self.shape(id) == shape)
    }

    fn shape(&self, id: Id) -> String {
        let mut levels: Vec<String> = Vec::new();
        for at in [id].into_iter().chain(self.ancestors(id)).take(SHAPE_LEVELS).filter(|&at| at > 0) {
            let tag = self[at].tag();
            let class = self[at].attribute("class").and_then(|class| class.split_ascii_whitespace().next());
            // These are classed by their state, and often by who is signed in.
            let class = class.filter(|_| !is_row_tag(tag) && !matches!(tag, "body" | "html"));
            levels.insert(0, class.map_or_else(|| tag.into(), |class| format!("{tag}.{class}")));
            if class.is_some() && at != id {
                break;
            }
        }
        levels.join(" > ")
    }
}

fn is_row_tag(tag: &str) -> bool {
    matches!(tag, "li" | "tr" | "article")
}
