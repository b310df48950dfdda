//! The shortest ways to a page, for the records that it must show.

use super::map::{Exit, Reach};
use super::records::Row;
use super::site::{Burial, Key, Site, Visit};

pub const UNREACHABLE: usize = 1000;
/// Typing and sending, less a little so that a search ties with the link to the same list.
const SEARCH_STEPS: usize = 1;

/// A page, which of the needed records are on show, and whether it lists the results of a search.
#[derive(Clone, Copy)]
struct Position {
    page: usize,
    held: usize,
    has_searched: bool,
}

pub struct Route<'a> {
    site: &'a Site<'a>,
    needs: Vec<Row>,
    /// For each table, the record to take from a list.
    picks: Vec<usize>,
    /// The table of the record whose name the goal gives.
    searchable: Option<usize>,
    distances: Vec<usize>,
}

impl<'a> Route<'a> {
    pub fn new(site: &'a Site<'a>, page: usize, needs: Vec<Row>, picks: Vec<usize>, searchable: Option<usize>) -> Self {
        let states = 2 << needs.len();
        let distances = vec![UNREACHABLE; site.map.exits.len() * states];
        let mut route = Self { site, needs, picks, searchable, distances };
        route.distances[(page + 1) * states - 2..][..2].fill(0);
        let position =
            |index: usize| Position { page: index / states, held: index % states / 2, has_searched: index % 2 == 1 };
        let pages: Vec<usize> = site.sketch.pages().collect();
        let moves = |from: usize| {
            let exits = site.map.exits[position(from).page].iter();
            let route = &route;
            exits.filter_map(move |exit| {
                Some((from, route.index(route.follow(position(from), exit)?), route.cost(position(from).page, exit)))
            })
        };
        let moves: Vec<_> = pages.iter().flat_map(|page| page * states..(page + 1) * states).flat_map(moves).collect();
        while moves.iter().fold(false, |has_changed, &(from, to, cost)| {
            let is_shorter = route.distances[to] + cost < route.distances[from];
            route.distances[from] = route.distances[from].min(route.distances[to] + cost);
            has_changed || is_shorter
        }) {}
        route
    }

    pub fn distance(&self, visit: &Visit) -> usize {
        self.distances[self.index(self.position(visit))]
    }

    /// The exits of this page that lead on, by a way that is at most a step longer than the shortest.
    pub fn exits(&self) -> impl Iterator<Item = (&'a Exit, &'a Reach)> {
        let from = self.position(&self.site.visit);
        let here = self.distances[self.index(from)];
        let leads_on = move |exit: &&Exit| {
            let rest = self.follow(from, exit).map_or(UNREACHABLE, |to| self.distances[self.index(to)]);
            rest < here && rest + self.cost(from.page, exit) <= here + 1
        };
        let map = self.site.map;
        map.exits[from.page].iter().filter(leads_on).map(move |exit| (exit, &map.reach[from.page][exit.reach]))
    }

    pub fn row(&self, reach: &Reach) -> Option<Row> {
        reach.table.map(|table| Row { table, record: self.picks[table] })
    }

    fn position(&self, visit: &Visit) -> Position {
        let is_held = |row: &Row| visit.records[row.table] == row.record;
        let held = self.needs.iter().enumerate().map(|(bit, row)| usize::from(is_held(row)) << bit).sum();
        let finds = |row: Row| visit.filters.iter().any(|filter| self.site.records.mentions(row, filter));
        Position { page: visit.page, held, has_searched: self.site.buried.is_some_and(finds) }
    }

    fn index(&self, Position { page, held, has_searched }: Position) -> usize {
        (page << self.needs.len() | held) << 1 | usize::from(has_searched)
    }

    fn cost(&self, page: usize, exit: &Exit) -> usize {
        self.site.map.reach[page][exit.reach].openers.len() + if exit.is_search { SEARCH_STEPS } else { 1 }
    }

    fn follow(&self, from: Position, exit: &Exit) -> Option<Position> {
        let reach = &self.site.map.reach[from.page][exit.reach];
        let key = Key::new(reach.control, self.row(reach));
        let is_hidden = key.row.is_some()
            && key.row == self.site.buried
            && self.site.burial != Burial::Unlisted
            && !from.has_searched;
        if is_hidden || exit.is_search && self.searchable.is_none_or(|table| !self.site.map.lists(exit.page, table)) {
            return None;
        }
        let holds = |(bit, need): (usize, &Row)| {
            let before = if from.held >> bit & 1 == 1 { need.record } else { usize::MAX };
            usize::from(self.site.record_after(need.table, (from.page, exit.page), key, before) == need.record) << bit
        };
        Some(Position {
            page: exit.page,
            held: self.needs.iter().enumerate().map(holds).sum(),
            has_searched: exit.is_search,
        })
    }
}
