//! Plays a task on a running sketch, with mistakes for the expert to recover from.

use std::collections::HashMap;

use fastrand::Rng;
use katai_core::{Action, Element, Operation, Ref, Role, State};
use katai_engine::Engine;

use super::App;
use super::expert::{Expert, Move};
use super::glimpse::echoes;
use super::records::{Records, Row};
use super::render::View;
use super::route::UNREACHABLE;
use super::script::{Prompter, Script};
use super::site::{Burial, Site, Style, Visit};
use super::syntax::{Kind, Task, Verb, Wording};
use crate::corpus::Corpus;
use crate::episode::{Episode, Turn, is_same};
use crate::wording::{Author, compose, pick};

const LONGEST_RUN: usize = 30;
/// A pupil may go a long way wrong, and so sees what a run that has gone astray looks like.
const MOST_MISTAKES: [usize; 4] = [1, 3, 4, 7];
const SLIP_SHARE: f32 = 0.05;
/// How often a pupil looks further, as the product does, though it would rather give up.
const PERSISTENCE: f32 = 0.5;

/// Who takes the steps.
#[derive(Clone, Copy)]
pub enum Player<'a> {
    Faultless,
    /// The expert, with random slips.
    Careless,
    /// A trained model, put right after its first few mistakes.
    Pupil(&'a Engine),
}

pub struct Run<'a> {
    site: Site<'a>,
    expert: Expert,
    is_impossible: bool,
    rng: Rng,
}

impl<'a> Run<'a> {
    /// With no task, the goal is one that the app cannot do.
    pub fn begin(
        app: &'a App,
        corpus: &'a Corpus,
        tasks: &[(&'a Task, &Wording)],
        mut rng: Rng,
    ) -> Result<Self, String> {
        let sketch = &app.sketch;
        let mut records = Records::draw(sketch, corpus, &mut rng);
        let (author, mut script) = (Author::draw(&mut rng), Script::default());
        for (shift, (task, wording)) in tasks.iter().enumerate() {
            script.add(
                &mut Prompter { sketch, corpus, records: &mut records, author, task, shift },
                wording,
                &mut rng,
            )?;
        }
        if tasks.is_empty() {
            let wording = Wording {
                text: rng.choice(&sketch.impossible).ok_or("no goal is impossible")?.clone(),
                is_here: false,
            };
            let task = &app.no_task;
            script.add(
                &mut Prompter { sketch, corpus, records: &mut records, author, task, shift: 0 },
                &wording,
                &mut rng,
            )?;
        }
        let typed: Vec<&str> =
            script.orders.iter().flat_map(|it| [&*it.value, &*it.name]).filter(|it| !it.is_empty()).collect();
        let goal = compose(corpus, &mut rng, &script.clauses, &typed);
        let site = Site {
            sketch,
            map: &app.map,
            records,
            style: Style::draw(&mut rng),
            visit: Visit::default(),
            history: Vec::new(),
            document: 0,
            wanted: script.named.clone(),
            buried: None,
            burial: Burial::Findable,
            presets: HashMap::new(),
            added_options: Vec::new(),
        };
        let mut run = Self { site, expert: Expert::new(script, goal), is_impossible: tasks.is_empty(), rng };
        run.stock()?;
        run.start(tasks.first().is_some_and(|(_, wording)| wording.is_here));
        Ok(run)
    }

    /// Hides the goal's record.
    pub fn bury(&mut self, burial: Burial) {
        let (site, script) = (&mut self.site, &self.expert.script);
        let is_named =
            |row: &&Row| script.name_of(site.sketch, **row).is_some_and(|name| self.expert.goal.contains(name));
        let is_alone = |row: &&Row| site.wanted.iter().all(|other| other == *row || other.table != row.table);
        let is_elsewhere = |row: &&Row| !site.is_about(row.table) || site.visit.records[row.table] != row.record;
        site.buried = site.wanted.iter().filter(is_named).filter(is_alone).rfind(is_elsewhere).copied();
        site.burial = burial;
    }

    fn stock(&mut self) -> Result<(), String> {
        for (table, listed) in self.site.records.listed.iter_mut().enumerate() {
            if self.site.wanted.iter().any(|row| row.table == table && !listed.contains(&row.record)) {
                return Err(format!("table {} has too few names", self.site.sketch.tables[table].name));
            }
            // A record that the goal does not name can only be meant as the first.
            if !self.expert.script.names(table) {
                listed.sort_unstable();
            }
        }
        Ok(())
    }

    fn start(&mut self, is_here: bool) {
        let (site, rng) = (&mut self.site, &mut self.rng);
        let tables = 0..site.sketch.tables.len();
        let first = self.expert.script.orders.first().map(|order| order.verb);
        let home = site.map.home;
        let (page, is_there) = match first {
            Some(Verb::From(page)) => (page, true),
            Some(Verb::At(page)) => (page, is_here),
            _ => (home, first.is_some()),
        };
        if is_there {
            let on_show = tables.clone().filter(|&table| site.map.is_about[page][table]);
            site.wanted.extend(on_show.map(|table| Row { table, record: 0 }).collect::<Vec<_>>());
            return site.arrive(page, tables.map(|_| 0).collect());
        }
        let route = self.expert.route(site, page, 0);
        let mut starts: Vec<usize> = site.sketch.pages().filter(|&page| page != site.map.blank).collect();
        rng.shuffle(&mut starts);
        starts.splice(..0, (rng.f32() < 0.5).then_some(home));
        let visit = |page| {
            let record = |table| if rng.f32() < 0.3 && page != home { 0 } else { site.stranger(table) };
            Visit { page, records: tables.clone().map(record).collect(), ..Visit::default() }
        };
        let found = starts.into_iter().map(visit).find(|visit| route.distance(visit) < UNREACHABLE);
        let (page, records) = found.map_or((page, tables.map(|_| 0).collect()), |visit| (visit.page, visit.records));
        site.arrive(page, records);
    }

    pub fn play(mut self, player: Player) -> Result<Episode, String> {
        let mut pupil = if let Player::Pupil(engine) = player { Some(engine.begin(&self.expert.goal)) } else { None };
        let (mut turns, mut mistakes) = (Vec::<Turn>::new(), 0);
        let most_mistakes = *pick(&mut self.rng, &MOST_MISTAKES);
        while turns.len() < LONGEST_RUN {
            let advice = if self.is_impossible {
                vec![Move::new(Operation::Blocked)]
            } else {
                self.expert.advise(&mut self.site)?
            };
            let view = self.site.render();
            let moves = self.possible(advice, &view)?;
            let right: Vec<Action> = moves.iter().map(|(_, action)| action.clone()).collect();
            let glimpses = self.site.glimpses(&view, &self.expert.goal, &right, &mut self.rng);
            let attempt = match (&mut pupil, player) {
                (Some(pupil), _) => {
                    turns.last().inspect(|turn| pupil.record(&turn.snapshot, &turn.taken, &view.snapshot));
                    let decision = pupil.decide(&view.snapshot).map_err(|error| error.to_string())?;
                    let persists = self.is_impossible && self.rng.f32() < PERSISTENCE;
                    let mut actions = decision.choices.into_iter().map(|choice| choice.action);
                    actions.find(|action| !persists || action.operation != Operation::Blocked)
                }
                (_, Player::Careless) if self.rng.f32() < if self.is_impossible { PERSISTENCE } else { SLIP_SHARE } => {
                    self.slip(&view)
                }
                _ => None,
            };
            let is_right = |action: &Action| right.iter().any(|other| is_same(&view.snapshot, action, other));
            let error = attempt.clone().filter(|action| !is_right(action));
            let wrong = error.clone().filter(|action| mistakes < most_mistakes && self.can_undo(&view, action, &right));
            let taken = if let Some(action) = wrong {
                mistakes += 1;
                self.stray(&view, &action);
                action
            } else {
                let attempted =
                    attempt.and_then(|action| moves.iter().find(|(_, other)| is_same(&view.snapshot, &action, other)));
                let usual = if self.rng.f32() < 0.6 { &moves[0] } else { pick(&mut self.rng, &moves) };
                let (step, action) = attempted.unwrap_or(usual);
                self.expert.took(step);
                self.site.react(&view, action, Some(&mut self.expert.changes));
                action.clone()
            };
            let (is_over, valueless) = (taken.operation.ends_run(), self.valueless(&view, &right));
            turns.push(Turn { snapshot: view.snapshot, right, taken, valueless, error, glimpses });
            if is_over {
                return Ok(Episode { goal: self.expert.goal, turns });
            }
        }
        Err("the task does not end".into())
    }

    /// The advice as actions. Where a dialog is in the way of all of it, the way out of the dialog.
    fn possible(&self, advice: Vec<Move>, view: &View) -> Result<Vec<(Move, Action)>, String> {
        let click = |key| Move { key: Some(key), ..Move::new(Operation::Click) };
        let usable = |step: Move| step.action(view).map(|action| (step, action));
        let mut moves: Vec<_> = advice.into_iter().filter_map(usable).collect();
        if moves.is_empty() {
            moves.extend(self.site.dialog_opener().map(|opener| click(self.site.way_out(opener))).and_then(usable));
        }
        let page = &self.site.sketch.blocks[self.site.visit.page].name;
        let order = self.expert.script.orders.iter().find(|order| !order.is_done).map(|order| &order.name);
        if moves.is_empty() { Err(format!("page {page} does not show {order:?}")) } else { Ok(moves) }
    }

    /// A tempting action: mostly one whose name shares a word with the goal.
    fn slip(&mut self, view: &View) -> Option<Action> {
        let echoes = |element: &&&Element| echoes(element, &self.expert.goal);
        let controls: Vec<&Element> = view.snapshot.elements.iter().filter(|it| it.role.is_control()).collect();
        let close: Vec<&Element> = controls.iter().filter(echoes).copied().collect();
        let pool = if close.is_empty() || self.rng.f32() < 0.4 { controls } else { close };
        let element = self.rng.choice(pool)?;
        let values = self.expert.script.orders.iter().map(|order| &order.value);
        let values: Vec<&String> = values.filter(|it| it.len() > 3 && self.expert.goal.contains(*it)).collect();
        Some(match element.role {
            Role::Select => Action::on(Operation::Select, element.id).with_text(self.rng.choice(&element.options)?),
            _ if element.is_typeable() => {
                Action::on(Operation::TypeText, element.id).with_text(self.rng.choice(values)?)
            }
            _ => Action::on(Operation::Click, element.id),
        })
    }

    /// Whether the expert would know what is right after this wrong action.
    fn can_undo(&self, view: &View, action: &Action, right: &[Action]) -> bool {
        let is_finished = right.iter().any(|action| action.operation == Operation::Done);
        let key = action.target.and_then(|id| view.key(id));
        let Some((key, control)) = key.and_then(|key| Some((key, self.site.sketch.controls.get(key.control)?))) else {
            return false;
        };
        let is_later_step =
            self.expert.script.orders.iter().filter(|order| !order.is_done && order.verb != Verb::Set).any(|order| {
                order.name.eq_ignore_ascii_case(&self.site.name(key))
                    && key.row.is_none_or(|row| self.site.wanted.contains(&row))
            });
        let is_radio = control.kind == Kind::Radio;
        let is_lasting =
            is_radio || control.renamed.is_some() || control.message.is_some() && control.kind != Kind::Submit;
        let is_blind = action.operation.types() && action.text.is_none();
        let is_in_view = view.element(key).is_some_and(|element| !element.is(State::COVERED));
        let is_in_dialog = self.site.dialog_opener().is_some() && !control.kind.holds_a_value();
        is_in_view
            && !(is_finished
                || is_lasting
                || is_blind
                || is_later_step
                || is_in_dialog
                || self.expert.filled.contains(&key))
    }

    fn stray(&mut self, view: &View, action: &Action) {
        let (site, expert) = (&mut self.site, &mut self.expert);
        let (depth, page, records) = (site.history.len(), site.visit.page, site.visit.records.clone());
        let key = action.target.and_then(|id| view.key(id)).map(|key| super::site::Key { option: None, ..key });
        let is_chosen = |key: &super::site::Key| {
            let kind = site.sketch.controls[key.control].kind;
            kind.is_toggle() || matches!(kind, Kind::Select | Kind::Combo)
        };
        let before = key.filter(is_chosen).map(|key| (key, site.value(key)));
        site.react(view, action, None);
        if site.history.len() == depth {
            let is_ordered = |(key, _): &(super::site::Key, String)| {
                key.row.is_none()
                    && expert.script.orders.iter().any(|it| it.name.eq_ignore_ascii_case(&site.name(*key)))
            };
            let is_new = |(key, _): &(super::site::Key, String)| expert.spoilt.iter().all(|(other, _)| other != key);
            let spoilt = before.filter(|it| !is_ordered(it) && is_new(it));
            return expert.spoilt.extend(spoilt);
        }
        expert.detours += 1;
        if let Some(order) = expert.arrived.take_if(|_| site.visit.page != page || site.visit.records != records) {
            expert.script.orders[order].is_done = false;
        }
    }

    /// A few of the fields that no order fills, on a page where something is to be typed.
    fn valueless(&mut self, view: &View, right: &[Action]) -> Vec<Ref> {
        let is_typing = right.iter().any(|action| action.operation.types());
        let is_ordered = |element: &Element| {
            let texts = [element.name.to_lowercase(), element.hint.to_lowercase()];
            let mut orders =
                self.expert.script.orders.iter().filter(|order| matches!(order.verb, Verb::Set | Verb::Append));
            orders.any(|order| texts.iter().any(|text| text.starts_with(&order.name.to_lowercase())))
        };
        let fields = view.snapshot.elements.iter().zip(&view.keys).filter(|(element, key)| {
            is_typing
                && element.is_typeable()
                && !self.site.sketch.controls[key.control].searches()
                && !is_ordered(element)
        });
        self.rng.choose_multiple(fields.map(|(element, _)| element.id), 2)
    }
}
