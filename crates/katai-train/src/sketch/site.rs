//! A sketch as a running site: where the visitor is, and what they have opened and entered there.

use std::collections::HashMap;

use fastrand::Rng;
use katai_core::{Notice, NoticeKind, Ref};

use super::map::{Map, is_search_box, slot_of};
use super::records::{Records, Row};
use super::syntax::{BlockKind, Flag, Kind, Sketch, Target};
use crate::pattern::Pattern;
use crate::wording::pick;

/// The controls that the site adds itself: a dialog's close button, and a blank page's heading.
pub const CLOSE: usize = 4095;
pub const HEADING: usize = 4094;
pub const ON: &str = "on";
pub const OFF: &str = "off";
const WAYS_OUT: [&str; 8] = ["cancel", "close", "no", "×", "dismiss", "keep", "not", "back"];

/// One element: a control, in one row, or one of its options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub control: usize,
    pub row: Option<Row>,
    pub option: Option<usize>,
}

impl Key {
    pub fn new(control: usize, row: Option<Row>) -> Self {
        Self { control, row, option: None }
    }
}

/// How this site words and marks things. Real sites differ in all of it.
pub struct Style {
    pub has_landmarks: bool,
    pub has_top_heading: bool,
    pub titles_pages: bool,
    pub names_pages_in_address: bool,
    pub marks_current: bool,
    pub marks_order: bool,
    pub marks_columns: bool,
    pub marks_openers: bool,
    pub marks_search: bool,
    pub holds_hidden_menus: bool,
    pub is_single_page: bool,
    pub is_one_table: bool,
    pub swaps_links_and_buttons: bool,
    pub holds_hidden_dialogs: bool,
    pub keeps_query: bool,
    pub searches_as_typed: bool,
    pub names_shortcuts: bool,
    pub sorts_down_first: bool,
    pub notices: Option<NoticeKind>,
    /// How many lines of content fit on screen.
    pub fold: usize,
}

impl Style {
    pub fn draw(rng: &mut Rng) -> Self {
        let fold = *pick(rng, &[10, 16, 24, 40]);
        let notices = *pick(rng, &[Some(NoticeKind::Success), Some(NoticeKind::Success), Some(NoticeKind::Info), None]);
        let mut chance = |probability| rng.f32() < probability;
        let marks_order = chance(0.4);
        Self {
            has_landmarks: chance(0.8),
            has_top_heading: chance(0.62),
            titles_pages: chance(0.62),
            names_pages_in_address: chance(0.8),
            marks_current: chance(0.45),
            marks_order,
            marks_columns: chance(0.85),
            marks_openers: chance(0.7),
            marks_search: chance(0.85),
            holds_hidden_menus: chance(0.65),
            is_single_page: chance(0.3),
            is_one_table: chance(0.04),
            swaps_links_and_buttons: chance(0.15),
            holds_hidden_dialogs: chance(0.3),
            keeps_query: chance(0.8),
            searches_as_typed: chance(0.18),
            names_shortcuts: chance(0.06),
            sorts_down_first: marks_order && chance(0.25),
            notices,
            fold,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Burial {
    /// A search shows it.
    Findable,
    /// A search shows that it does not exist.
    Unfindable,
    /// Its list, which cannot be searched, shows that it does not exist.
    Unlisted,
}

#[derive(Clone, Default)]
pub struct Visit {
    pub page: usize,
    /// A blank page's name.
    pub title: String,
    /// For each table, the record on show.
    pub records: Vec<usize>,
    /// The controls whose popup, dialog or panel is open, oldest first.
    pub open: Vec<Key>,
    pub entries: HashMap<Key, String>,
    pub clicked: Vec<Key>,
    /// What the lists were searched or filtered for.
    pub filters: Vec<String>,
    pub query: String,
    pub fragment: String,
    pub sorted: Option<(usize, bool)>,
    pub offering: Option<Key>,
    /// Text that was added to the page, such as a tag or a comment.
    pub posted: Vec<String>,
    pub notice: Option<Notice>,
    pub focus: Option<Key>,
    pub scrolled_to: Option<Key>,
}

pub struct Site<'a> {
    pub sketch: &'a Sketch,
    pub map: &'a Map,
    pub records: Records<'a>,
    pub style: Style,
    pub visit: Visit,
    pub history: Vec<Visit>,
    pub document: u32,
    /// The records that the goal is about. No filter hides them.
    pub wanted: Vec<Row>,
    /// A record that the lists do not show at first.
    pub buried: Option<Row>,
    pub burial: Burial,
    /// Values and options that fields start with, so that the task has something to do.
    pub presets: HashMap<Key, String>,
    pub added_options: Vec<(usize, String)>,
}

impl Site<'_> {
    pub fn id(&self, key: Key) -> Ref {
        let row = key.row.map_or(31, |row| row.record);
        let option = key.option.map_or(0, |option| option + 1);
        Ref(self.document << 22 | (key.control << 10 | row << 5 | option) as u32)
    }

    pub fn is_about(&self, table: usize) -> bool {
        self.map.is_about[self.visit.page][table]
    }

    pub fn text(&self, pattern: &Pattern, key: Key) -> String {
        let on_show = |table| if self.is_about(table) { self.visit.records[table] } else { 0 };
        self.records.text(pattern, key.control, key.row, on_show)
    }

    pub fn name(&self, key: Key) -> String {
        let control = &self.sketch.controls[key.control];
        self.text(control.renamed.as_ref().filter(|_| self.visit.clicked.contains(&key)).unwrap_or(&control.name), key)
    }

    pub fn options(&self, key: Key) -> Vec<String> {
        let control = &self.sketch.controls[key.control];
        let variable = control.value.as_ref().and_then(|value| value.slots().first().copied());
        let mut options = match (&control.options, variable) {
            (Some(options), _) => self.records.alternatives(options, key.control),
            (None, Some(slot)) => self.records.range(self.records.resolve(slot, &[]).0, key.control),
            (None, None) => Vec::new(),
        };
        options.truncate(24);
        let added = self.added_options.iter().filter(|(owner, _)| *owner == key.control).map(|(_, it)| it.clone());
        for option in control.value.iter().map(|value| self.text(value, key)).chain(added) {
            if !options.iter().any(|other| other.eq_ignore_ascii_case(&option)) {
                options.push(option);
            }
        }
        options
    }

    pub fn value(&self, key: Key) -> String {
        let control = &self.sketch.controls[key.control];
        match (self.visit.entries.get(&key).or(self.presets.get(&key)), &control.value) {
            (Some(entry), _) => entry.clone(),
            _ if control.kind.is_toggle() => if control.is(Flag::On) { ON } else { OFF }.into(),
            (None, Some(value)) => self.text(value, key),
            (None, None) if matches!(control.kind, Kind::Select | Kind::Combo) => {
                self.options(key).into_iter().next().unwrap_or_default()
            }
            (None, None) => String::new(),
        }
    }

    /// The rows that a list of this table has now.
    pub fn rows(&self, table: usize) -> Vec<Row> {
        let visit = &self.visit;
        let is_found = |row: Row| visit.filters.iter().any(|filter| self.records.mentions(row, filter));
        let is_shown = |row: &Row| match *row {
            _ if self.buried == Some(*row) => is_found(*row) && self.burial == Burial::Findable,
            _ if visit.filters.is_empty() => true,
            _ => self.wanted.contains(row) || is_found(*row) || (row.record + visit.query.len()).is_multiple_of(4),
        };
        let mut rows: Vec<Row> = self.records.listed[table].iter().map(|&record| Row { table, record }).collect();
        rows.retain(is_shown);
        if visit.sorted.is_some_and(|(_, descending)| descending) {
            rows.reverse();
        }
        rows
    }

    pub fn is_live_search(&self, field: Key) -> bool {
        self.style.searches_as_typed && is_search_box(self.sketch, field.control)
    }

    pub fn overlay_kind(&self, opener: usize) -> Option<BlockKind> {
        self.sketch.overlay_opened_by(opener).map(|block| self.sketch.blocks[block].kind)
    }

    pub fn dialog_opener(&self) -> Option<Key> {
        self.visit.open.iter().copied().rfind(|opener| self.overlay_kind(opener.control) == Some(BlockKind::Dialog))
    }

    /// The button that closes this opener's dialog and does nothing else.
    pub fn way_out(&self, opener: Key) -> Key {
        let is_way_out = |key: &Key| {
            let control = &self.sketch.controls[key.control];
            let name = self.name(*key).to_lowercase();
            let is_button = matches!(control.kind, Kind::Button | Kind::Link) && control.message.is_none();
            let stays = matches!(control.target, Target::None | Target::Close) && !control.is(Flag::Deletes);
            is_button && stays && WAYS_OUT.contains(&name.split([' ', ',']).next().unwrap_or_default())
        };
        let controls =
            self.sketch.overlay_opened_by(opener.control).into_iter().flat_map(|it| self.sketch.controls_of(it));
        controls.map(|control| Key::new(control, opener.row)).find(is_way_out).unwrap_or(Key::new(CLOSE, opener.row))
    }

    /// The record of this table that is on show after following a control from one page to another.
    pub fn record_after(&self, table: usize, (from, to): (usize, usize), key: Key, before: usize) -> usize {
        let was_about = self.map.is_about[from][table];
        let slot = slot_of(self.sketch, &self.sketch.controls[key.control].name, table);
        match (key.row.filter(|row| row.table == table), slot.map(|slot| self.records.resolve(slot, &[]).1)) {
            (Some(row), _) => row.record,
            (None, Some(Some(record))) => record,
            (None, Some(None)) if !was_about => 0,
            _ if !was_about && self.map.is_about[to][table] => self.stranger(table),
            _ => before,
        }
    }

    /// A record that the goal is not about.
    pub fn stranger(&self, table: usize) -> usize {
        let is_unwanted = |record: &usize| !self.wanted.contains(&Row { table, record: *record });
        self.records.listed[table].iter().copied().find(is_unwanted).unwrap_or(2)
    }

    pub fn arrive(&mut self, page: usize, records: Vec<usize>) {
        let opens = |reach: &&super::map::Reach| {
            let is_panel = self.overlay_kind(reach.control) == Some(BlockKind::Panel);
            is_panel && self.sketch.controls[reach.control].is(Flag::Open) && reach.table.is_none()
        };
        let on_page = self.map.reach[page].iter().filter(|reach| reach.openers.is_empty());
        let open = on_page.filter(opens).map(|reach| Key::new(reach.control, None)).collect();
        self.visit = Visit { page, records, open, ..Visit::default() };
    }
}
