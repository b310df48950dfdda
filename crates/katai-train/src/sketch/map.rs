//! How a sketch's pages hang together: what each can show, where it leads, and whose record it is about.

use super::syntax::{Block, BlockKind, Flag, Kind, Line, Sketch};
use crate::pattern::Pattern;

const DEEPEST_MENU: usize = 4;

/// A control of a page, and the controls that must be opened to see it.
pub struct Reach {
    pub control: usize,
    pub openers: Vec<usize>,
    /// The table whose rows it, or an opener, is in.
    pub table: Option<usize>,
}

/// A way from one page to another that changes nothing.
pub struct Exit {
    /// Its place in the page's [`Map::reach`].
    pub reach: usize,
    pub page: usize,
    pub is_search: bool,
}

pub struct Map {
    pub home: usize,
    /// The page behind a link that has none of its own.
    pub blank: usize,
    pub reach: Vec<Vec<Reach>>,
    pub exits: Vec<Vec<Exit>>,
    /// For each page and table, whether the page shows one of its records.
    pub is_about: Vec<Vec<bool>>,
}

impl Map {
    /// Adds the blank page to the sketch.
    pub fn survey(sketch: &mut Sketch) -> Self {
        let home = sketch.pages().next().unwrap_or_default();
        let uses = |line: &Line| {
            sketch.pages().filter(|&page| sketch.controls_of(page).any(|it| it == line.controls.start)).count()
        };
        let lines = sketch.blocks[home].lines.iter().filter(|line| uses(line) > 1).cloned().collect();
        sketch.blocks.push(Block { name: "page".into(), kind: BlockKind::Page, title: Pattern::default(), lines });

        let blocks = 0..sketch.blocks.len();
        let reach: Vec<Vec<Reach>> = blocks.clone().map(|block| reach(sketch, block, &[], None)).collect();
        let exits = blocks.clone().map(|page| exits(sketch, page, &reach[page])).collect();
        let mut map = Self { home, blank: blocks.end - 1, reach, exits, is_about: Vec::new() };
        let tables = 0..sketch.tables.len();
        let all = map.reachable(sketch, None);
        let without: Vec<Vec<bool>> = tables.clone().map(|table| map.reachable(sketch, Some(table))).collect();
        let is_about = |page: usize, table: usize| {
            let headings = sketch.controls_of(page).map(|it| &sketch.controls[it]);
            let headings = headings.filter(|it| it.kind == Kind::TopHeading).map(|it| &it.name);
            let mut titles = headings.chain([&sketch.blocks[page].title]);
            let by_row = all[page] && !without[table][page];
            by_row || titles.any(|title| slot_of(sketch, title, table).is_some())
        };
        map.is_about = blocks.map(|page| tables.clone().map(|table| is_about(page, table)).collect()).collect();
        map
    }

    pub fn lists(&self, page: usize, table: usize) -> bool {
        self.reach[page].iter().any(|reach| reach.table == Some(table))
    }

    /// The pages that can be reached from home without choosing a record of this table.
    fn reachable(&self, sketch: &Sketch, avoiding: Option<usize>) -> Vec<bool> {
        let mut seen = vec![false; self.exits.len()];
        let mut pending = vec![self.home];
        while let Some(page) = pending.pop() {
            if std::mem::replace(&mut seen[page], true) {
                continue;
            }
            let chooses = |reach: &Reach, table| {
                reach.table == Some(table) || slot_of(sketch, &sketch.controls[reach.control].name, table).is_some()
            };
            let is_open = |exit: &&Exit| avoiding.is_none_or(|table| !chooses(&self.reach[page][exit.reach], table));
            pending.extend(self.exits[page].iter().filter(is_open).map(|exit| exit.page));
        }
        seen
    }
}

/// The first slot of the pattern that is a variable of this table.
pub fn slot_of<'p>(sketch: &Sketch, pattern: &'p Pattern, table: usize) -> Option<&'p str> {
    pattern.slots().into_iter().find(|slot| {
        let variable = sketch.variable(slot).or_else(|| sketch.variable(slot.trim_end_matches(['2', '3'])));
        variable.is_some_and(|variable| variable.table == Some(table))
    })
}

fn reach(sketch: &Sketch, block: usize, openers: &[usize], table: Option<usize>) -> Vec<Reach> {
    let mut found = Vec::new();
    for control in sketch.controls_of(block) {
        let table = sketch.controls[control].table().or(table);
        found.push(Reach { control, openers: openers.to_vec(), table });
        let is_new = |overlay: &usize| openers.iter().all(|&opener| sketch.overlay_opened_by(opener) != Some(*overlay));
        if let Some(overlay) = sketch.overlay_opened_by(control).filter(is_new).filter(|_| openers.len() < DEEPEST_MENU)
        {
            found.extend(reach(sketch, overlay, &[openers, &[control]].concat(), table));
        }
    }
    found
}

fn exits(sketch: &Sketch, page: usize, reach: &[Reach]) -> Vec<Exit> {
    let is_harmless = |index: usize| {
        let control = &sketch.controls[index];
        let asks = control.form.is_some_and(|form| {
            !form.searches && sketch.form_controls(form).any(|field| sketch.controls[field].kind.holds_a_value())
        });
        let commits = control.message.is_some() || control.is(Flag::Deletes) || control.kind == Kind::Submit && asks;
        !(commits || control.kind.holds_a_value() || control.kind == Kind::Submit && control.searches())
    };
    let exit = |(index, reach): (usize, &Reach)| {
        if is_search_box(sketch, reach.control) {
            let results = sketch.default_button(reach.control).and_then(|button| sketch.page_opened_by(button));
            let page = sketch.page_opened_by(reach.control).or(results).unwrap_or(page);
            return Some(Exit { reach: index, page, is_search: true });
        }
        let page = sketch.page_opened_by(reach.control).filter(|_| is_harmless(reach.control))?;
        Some(Exit { reach: index, page, is_search: false })
    };
    reach
        .iter()
        .enumerate()
        .filter(|(_, reach)| reach.openers.iter().all(|&it| is_harmless(it)))
        .filter_map(exit)
        .collect()
}

pub fn is_search_box(sketch: &Sketch, index: usize) -> bool {
    let control = &sketch.controls[index];
    let is_alone = |form| sketch.form_controls(form).all(|it| it == index || !sketch.controls[it].kind.is_typed());
    control.searches()
        && (control.kind == Kind::Search || control.kind == Kind::Field && control.form.is_some_and(is_alone))
}
