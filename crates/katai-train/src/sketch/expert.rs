//! Knows, wherever a run has got to, which actions are right.

use katai_core::{Action, Operation, State};

use super::aim::{Aim, Leanings};
use super::map::is_search_box;
use super::react::Change;
use super::records::{NEW, Row};
use super::render::View;
use super::route::{Route, UNREACHABLE};
use super::script::{Order, Script};
use super::site::{Burial, Key, OFF, ON, Site};
use super::syntax::{Flag, Kind, Verb};

/// How seldom a dropdown may start with the value that the goal asks for.
const PRESET_ONE_IN: usize = 4;

/// A right action, before the page is drawn.
#[derive(Clone)]
pub struct Move {
    pub operation: Operation,
    pub key: Option<Key>,
    pub text: Option<String>,
    /// The order that it carries out.
    pub completes: Option<usize>,
}

impl Move {
    pub fn new(operation: Operation) -> Self {
        Self { operation, key: None, text: None, completes: None }
    }

    fn on(operation: Operation, key: Key) -> Self {
        Self { key: Some(key), ..Self::new(operation) }
    }

    fn with(operation: Operation, key: Key, text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..Self::on(operation, key) }
    }

    fn completing(self, order: usize) -> Self {
        Self { completes: Some(order), ..self }
    }

    /// `None` if its target is not there to be used.
    pub fn action(&self, view: &View) -> Option<Action> {
        let target = match self.key {
            Some(key) => Some(view.element(key).filter(|element| !element.is(State::COVERED))?.id),
            None => None,
        };
        Some(Action { operation: self.operation, target, text: self.text.clone() })
    }
}

pub struct Expert {
    pub script: Script,
    pub goal: String,
    pub changes: Vec<Change>,
    /// The fields that orders have filled, last one last.
    pub filled: Vec<Key>,
    /// How many pages ago the run left its course.
    pub detours: usize,
    /// The boxes and dropdowns that a wrong step changed, with their values before it.
    pub spoilt: Vec<(Key, String)>,
    /// The last thing done was to arrive where this order said.
    pub arrived: Option<usize>,
    followed: Option<Row>,
}

type Advice = Result<Vec<Move>, String>;

impl Expert {
    pub fn new(script: Script, goal: String) -> Self {
        Self {
            script,
            goal,
            changes: Vec::new(),
            filled: Vec::new(),
            detours: 0,
            spoilt: Vec::new(),
            arrived: None,
            followed: None,
        }
    }

    pub fn advise(&mut self, site: &mut Site) -> Advice {
        loop {
            let next = self.script.orders.iter().position(|order| !order.is_done);
            let verb = next.map(|index| self.script.orders[index].verb);
            if self.detours > 0 && !matches!(verb, Some(Verb::At(_) | Verb::From(_))) {
                return Ok(vec![Move::new(Operation::Back)]);
            }
            self.spoilt.retain(|(key, value)| site.visit.entries.get(key).is_some_and(|now| now != value));
            let repairs: Vec<Move> = self.spoilt.iter().filter_map(|(key, value)| fill(site, *key, value)).collect();
            let moves = match next.zip(verb) {
                Some((index, Verb::Set | Verb::Append)) => [self.fill_in(site, index)?, repairs].concat(),
                _ if !repairs.is_empty() => repairs,
                Some((index, Verb::At(page) | Verb::From(page))) => self.travel(site, index, page)?,
                Some((index, Verb::Back)) => vec![Move::new(Operation::Back).completing(index)],
                Some((index, _)) => self.use_control(site, index)?,
                None => vec![Move::new(Operation::Done)],
            };
            if !moves.is_empty() {
                return Ok(moves);
            }
        }
    }

    pub fn took(&mut self, taken: &Move) {
        self.detours = if taken.operation == Operation::Back { self.detours.saturating_sub(1) } else { 0 };
        let Some(index) = taken.completes else { return };
        self.arrived = None;
        self.followed = taken.key.and_then(|key| key.row);
        let order = &mut self.script.orders[index];
        order.is_done = true;
        if let Some(field) = taken.key.filter(|_| matches!(order.verb, Verb::Set | Verb::Append)) {
            let field = Key { option: None, ..field };
            self.filled.push(field);
            self.changes.extend(order.source.clone().map(|(variable, record)| Change { variable, record, field }));
        }
    }

    /// The record of this table that an order is about: the one named, or else one that the run has added.
    fn record(&self, site: &Site, table: usize, record: usize) -> usize {
        let is_named = self.script.named.contains(&Row { table, record });
        let added = site.records.listed[table].iter().copied().find(|added| *added == NEW + record);
        let only = self.script.named.iter().filter(|row| row.table == table).map(|row| row.record).min();
        if is_named { record } else { added.or(only).unwrap_or(record) }
    }

    pub fn route<'a>(&self, site: &'a Site<'a>, page: usize, record: usize) -> Route<'a> {
        let picks: Vec<usize> = (0..site.sketch.tables.len()).map(|table| self.record(site, table, record)).collect();
        let rows = picks.iter().enumerate().map(|(table, &record)| Row { table, record });
        let is_needed = |row: &Row| site.map.is_about[page][row.table] && site.wanted.contains(row);
        let needs: Vec<Row> = rows.filter(is_needed).take(3).collect();
        let searchable =
            needs.iter().rfind(|row| self.script.name_of(site.sketch, **row).is_some()).map(|row| row.table);
        Route::new(site, page, needs, picks, searchable)
    }

    fn travel(&mut self, site: &Site, index: usize, page: usize) -> Advice {
        let record = self.script.orders[index].record;
        let route = self.route(site, page, record);
        let here = route.distance(&site.visit);
        if here == 0 || page == site.map.home && self.needs_only_the_frame(site, index + 1) {
            (self.script.orders[index].is_done, self.arrived, self.detours) = (true, Some(index), 0);
            return Ok(Vec::new());
        }
        let behind =
            site.history.last().filter(|_| self.detours > 0).map_or(UNREACHABLE, |visit| route.distance(visit));
        let mut moves = Vec::from_iter((behind <= here && behind < UNREACHABLE).then(|| Move::new(Operation::Back)));
        for (exit, reach) in route.exits().filter(|_| here <= behind + 1) {
            let aim = Aim { reach, row: route.row(reach) };
            if self.is_missing(site, aim.row) {
                return Ok(vec![Move::new(Operation::Blocked)]);
            }
            if let Some(opener) = approach(site, aim) {
                moves.push(opener);
            } else if exit.is_search {
                let tables = (0..site.sketch.tables.len()).rev().filter(|&table| site.map.lists(exit.page, table));
                let rows = tables.map(|table| Row { table, record: self.record(site, table, record) });
                let name = rows.filter_map(|row| self.script.name_of(site.sketch, row)).next();
                moves.extend(name.into_iter().flat_map(|name| search(site, aim.key(), name)));
            } else {
                moves.push(press(site, aim.key()));
            }
        }
        // A search that has been typed is finished, and a menu that has been opened is used.
        let is_under_way = |it: &Move| it.operation == Operation::PressEnter;
        if moves.iter().any(is_under_way) {
            moves.retain(|it| it.operation != Operation::TypeText);
        }
        if moves.is_empty() {
            let (from, to) = (&site.sketch.blocks[site.visit.page].name, &site.sketch.blocks[page].name);
            return Err(format!("there is no way from page {from} to page {to} for the task's record"));
        }
        Ok(moves)
    }

    /// The order uses a control that every page has, such as the site's search box.
    fn needs_only_the_frame(&self, site: &Site, index: usize) -> bool {
        let order = self.script.orders.get(index).filter(|order| matches!(order.verb, Verb::Set | Verb::Click));
        let aim = order.and_then(|order| self.aim(site, order, &order.name));
        let root = aim.map(|aim| aim.reach.openers.first().copied().unwrap_or(aim.reach.control));
        root.is_some_and(|root| site.sketch.controls_of(site.map.blank).any(|control| control == root))
    }

    fn is_missing(&self, site: &Site, row: Option<Row>) -> bool {
        let was_sought = |row: Row| site.visit.filters.iter().any(|filter| site.records.mentions(row, filter));
        row.filter(|_| row == site.buried).is_some_and(|row| match site.burial {
            Burial::Findable => false,
            Burial::Unfindable => was_sought(row),
            Burial::Unlisted => true,
        })
    }

    fn aim<'a>(&self, site: &Site<'a>, order: &Order, name: &str) -> Option<Aim<'a>> {
        let tables = 0..site.sketch.tables.len();
        let records = tables.map(|table| (self.record(site, table, order.record), self.script.names(table))).collect();
        let last_edited = self.filled.last().copied().filter(|field| site.visit.entries.contains_key(field));
        site.aim(order, name, &Leanings { records, last_edited, followed: self.followed })
    }

    /// What must come before the control can be used: a search for its row, or a menu.
    fn prepare(&self, site: &Site, aim: Aim) -> Option<Advice> {
        let Some(row) = aim.row.filter(|row| !site.rows(row.table).contains(row)) else {
            return approach(site, aim).map(|opener| Ok(vec![opener]));
        };
        if self.is_missing(site, Some(row)) {
            return Some(Ok(vec![Move::new(Operation::Blocked)]));
        }
        let page = site.visit.page;
        let exit = site.map.exits[page].iter().find(|exit| exit.is_search && exit.page == page);
        let field = exit.map(|exit| Aim { reach: &site.map.reach[page][exit.reach], row: None });
        let sought = field.zip(self.script.name_of(site.sketch, row));
        let moves = sought
            .map(|(field, name)| approach(site, field).map_or_else(|| search(site, field.key(), name), |it| vec![it]));
        Some(moves.ok_or_else(|| "the record is not listed".to_owned()))
    }

    /// Any of the neighbouring fields that is on show, or else the way to the first that is not.
    fn fill_in(&mut self, site: &mut Site, first: usize) -> Advice {
        let count =
            self.script.orders[first..].iter().take_while(|it| matches!(it.verb, Verb::Set | Verb::Append)).count();
        let (mut moves, mut later) = (Vec::<Move>::new(), None);
        for index in first..first + count {
            let mut order = self.script.orders[index].clone();
            if order.is_done {
                continue;
            }
            let aim = self.aim(site, &order, &order.name).or_else(|| {
                // A radio button may be named as its group's value.
                let name = std::mem::replace(&mut order.value, ON.into());
                self.aim(site, &Order { near: None, ..order.clone() }, &name)
            });
            let Some(aim) = aim else {
                later = later.or(Some(Err(format!("page {} has no field {:?}", page_name(site), order.name))));
                continue;
            };
            self.unsettle(site, aim.key(), &order)?;
            let step = match order.verb {
                Verb::Append => Some(Move::with(Operation::AppendText, aim.key(), &order.value)),
                _ => fill(site, aim.key(), &order.value),
            };
            let Some(step) = step else {
                self.script.orders[index].is_done = true;
                continue;
            };
            if let Some(advice) = self.prepare(site, aim) {
                later = later.filter(Result::is_ok).or(Some(advice));
            } else if !moves.iter().any(|other| other.key == step.key) {
                let kind = site.sketch.controls[aim.reach.control].kind;
                let is_last_step =
                    !matches!(kind, Kind::Combo | Kind::Suggest) || step.key.is_some_and(|it| it.option.is_some());
                moves.push(if is_last_step { step.completing(index) } else { step });
            }
        }
        let is_option = |it: &Move| it.key.is_some_and(|key| key.option.is_some());
        if moves.iter().any(is_option) {
            moves.retain(is_option);
        }
        if moves.is_empty() { later.unwrap_or(Ok(moves)) } else { Ok(moves) }
    }

    /// Sees to it that the field can take the order's value, and that a box or dropdown does not have it from the start.
    fn unsettle(&self, site: &mut Site, key: Key, order: &Order) -> Result<(), String> {
        let kind = site.sketch.controls[key.control].kind;
        let is_offered = || site.options(key).iter().any(|option| option.eq_ignore_ascii_case(&order.value));
        if kind.is_typed() && !self.goal.contains(&order.value) {
            return Err(format!("{:?} is to be typed, and is not in the goal {:?}", order.value, self.goal));
        } else if kind.has_options() && !is_offered() {
            let Some((variable, record)) = &order.source else {
                return Err(format!("{:?} has no option {:?}", order.name, order.value));
            };
            let option = site.records.get(variable, *record).filter(|it| it.eq_ignore_ascii_case(&order.value));
            site.added_options.push((key.control, option.unwrap_or(&order.value).to_owned()));
        } else if matches!(kind, Kind::Select | Kind::Combo) && !self.goal.len().is_multiple_of(PRESET_ONE_IN) {
            let other = site.options(key).into_iter().find(|option| !option.eq_ignore_ascii_case(&order.value));
            if let Some(other) = other.filter(|_| site.value(key).eq_ignore_ascii_case(&order.value)) {
                site.presets.entry(key).or_insert(other);
            }
        } else if matches!(kind, Kind::Checkbox | Kind::Switch)
            && self.script.orders.iter().filter(|it| it.verb == Verb::Set).count() == 1
        {
            site.presets.entry(key).or_insert_with(|| if order.value == ON { OFF } else { ON }.into());
        }
        Ok(())
    }

    fn use_control(&mut self, site: &Site, index: usize) -> Advice {
        let order = self.script.orders[index].clone();
        if order.verb == Verb::Send && self.filled.last().is_some_and(|field| site.is_live_search(*field)) {
            self.script.orders[index].is_done = true;
            return Ok(Vec::new());
        }
        let aims: Vec<Aim> = match self.aim(site, &order, &order.name) {
            Some(aim) => vec![aim],
            None => order.name.split(" or ").filter_map(|name| self.aim(site, &order, name)).collect(),
        };
        let mut moves = Vec::new();
        for aim in &aims {
            if let Some(advice) = self.prepare(site, *aim) {
                moves.extend(advice?);
                continue;
            }
            let key = aim.key();
            let ways = match order.verb {
                Verb::Send => send(site, key),
                Verb::Scroll => scroll(site, key),
                Verb::Sort if site.visit.sorted == Some((key.control, order.value == "desc")) => Vec::new(),
                Verb::Sort => return Ok(vec![press(site, key)]),
                _ if site.visit.open.contains(&key) => Vec::new(),
                _ => {
                    let is_default = |field: &Key| site.sketch.default_button(field.control) == Some(key.control);
                    let field = site.visit.focus.filter(|field| self.filled.last() == Some(field)).filter(is_default);
                    field.and_then(|field| enter(site, field)).into_iter().chain([press(site, key)]).collect()
                }
            };
            self.script.orders[index].is_done |= ways.is_empty();
            moves.extend(ways.into_iter().map(|way| way.completing(index)));
        }
        if aims.is_empty() {
            return Err(format!("page {} has nothing called {:?} to {:?}", page_name(site), order.name, order.verb));
        }
        Ok(moves)
    }
}

fn page_name<'a>(site: &Site<'a>) -> &'a str {
    &site.sketch.blocks[site.visit.page].name
}

fn press(site: &Site, key: Key) -> Move {
    let is_double = site.sketch.controls[key.control].is(Flag::Double);
    Move::on(if is_double { Operation::DoubleClick } else { Operation::Click }, key)
}

fn approach(site: &Site, aim: Aim) -> Option<Move> {
    site.closed_openers(aim).first().map(|opener| press(site, *opener))
}

fn enter(site: &Site, field: Key) -> Option<Move> {
    let control = &site.sketch.controls[field.control];
    let takes_enter = control.kind.is_typed() && (control.kind != Kind::Area || control.form.is_none());
    takes_enter.then(|| Move::on(Operation::PressEnter, field))
}

fn send(site: &Site, field: Key) -> Vec<Move> {
    let control = &site.sketch.controls[field.control];
    let button = site.sketch.default_button(field.control).map(|button| press(site, Key::new(button, field.row)));
    let by_enter = enter(site, field).or_else(|| button.is_none().then(|| Move::on(Operation::PressEnter, field)));
    let is_same = is_search_box(site.sketch, field.control) || control.target == super::syntax::Target::None;
    by_enter.into_iter().chain(button.filter(|_| is_same)).collect()
}

fn search(site: &Site, field: Key, name: &str) -> Vec<Move> {
    if site.value(field) == name { send(site, field) } else { vec![Move::with(Operation::TypeText, field, name)] }
}

fn scroll(site: &Site, heading: Key) -> Vec<Move> {
    let links = site.sketch.controls_of(site.visit.page).map(|control| Key::new(control, None));
    let jumps = |link: &Key| {
        site.leads_to_blank(&site.sketch.controls[link.control])
            && site.anchor(*link, &site.name(*link)) == Some(heading)
    };
    links.filter(jumps).map(|link| press(site, link)).chain([Move::on(Operation::ScrollTo, heading)]).collect()
}

/// The next step towards a field having this value, or `None` once it has.
fn fill(site: &Site, key: Key, value: &str) -> Option<Move> {
    let kind = site.sketch.controls[key.control].kind;
    let is_offering = site.visit.offering == Some(key);
    if site.value(key).eq_ignore_ascii_case(value) && !(is_offering && kind == Kind::Suggest) {
        return None;
    }
    let options = if kind.has_options() { site.options(key) } else { Vec::new() };
    let option = options.iter().position(|option| option.eq_ignore_ascii_case(value));
    let is_ready = is_offering && (kind == Kind::Combo || site.value(key) == value);
    Some(match kind {
        _ if is_ready => Move::on(Operation::Click, Key { option, ..key }),
        Kind::Select => Move::with(Operation::Select, key, &options[option?]),
        _ if kind.is_typed() => Move::with(Operation::TypeText, key, value),
        _ => Move::on(Operation::Click, key),
    })
}
