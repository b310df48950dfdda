//! Picks, from the whole page, the elements that the model gets to read.

use foldhash::{HashMap, HashSet};
use katai_core::{Element, InputKind, Operation, Region, Role, Snapshot, State};

use crate::beyond::Beyond;
use crate::decoy::is_decoy;
use crate::mask::Mask;
use crate::matcher::{Hit, Matcher};
use crate::memory::{LARGEST_ROW, Memory, heading, identity, is_search_field};
use crate::terms::ordinal;

const MENU_ENTRIES: usize = 12;
const OPTIONS_PER_DROPDOWN: usize = 3;
/// Only this many times the shortlist's length are compared with one another for repeats.
const POOL_FACTOR: usize = 8;

/// An element, or one option of a native dropdown, and how it relates to the goal.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub element: &'a Element,
    /// Its place among the page's elements.
    pub order: usize,
    pub option: Option<&'a str>,
    pub identity: u64,
    pub name: Hit,
    /// The element's hint, or for an option its dropdown's name.
    pub label: Hit,
    pub value: Hit,
    /// The goal's words in its address, less those that the page's own address has too.
    pub address: Mask,
    pub address_cues: Mask,
    pub conceals: Hit,
    pub beyond: Option<Beyond>,
    /// Its row, unless that only lays out the page.
    pub row_index: Option<u32>,
    pub row: Hit,
    pub section: Hit,
    /// Its row's place in a list, from 1, and the goal's words that count to it.
    pub position: usize,
    pub counted: Mask,
    pub leads_row: bool,
    /// How well it matches the goal, whatever kind of element it is.
    pub relevance: f32,
    priority: f32,
}

impl Candidate<'_> {
    pub fn text(&self) -> &str {
        match self.option {
            Some(option) => option,
            None if self.element.name.contains(char::is_alphanumeric) || self.element.hint.is_empty() => {
                &self.element.name
            }
            None => &self.element.hint,
        }
    }

    pub fn allows(&self, operation: Operation) -> bool {
        let element = self.element;
        if element.is(State::DISABLED) {
            return false;
        }
        if let Some(option) = self.option {
            return operation == Operation::Select && option != element.value;
        }
        let filled = element.is_typeable() && !element.value.is_empty();
        match operation {
            Operation::Click => element.role != Role::Heading,
            Operation::TypeText => element.is_typeable(),
            Operation::AppendText => filled && matches!(element.input, InputKind::Text | InputKind::Multiline),
            Operation::PressEnter => filled && (element.input != InputKind::Multiline || element.form.is_none()),
            Operation::Hover => element.is(State::HOVERABLE) || element.is(State::COLLAPSED) || self.name.shared.any(),
            Operation::DoubleClick => element.is(State::DOUBLE_CLICKABLE) || self.name.shared.any(),
            Operation::ScrollTo => !element.role.is_control(),
            _ => false,
        }
    }
}

/// Every element of the page, matched against the goal.
pub fn candidates<'a>(snapshot: &'a Snapshot, matcher: &mut Matcher, memory: &Memory) -> Vec<Candidate<'a>> {
    let rows: Vec<Hit> = snapshot.rows.iter().map(|text| matcher.hit(text)).collect();
    let mut row_sizes = vec![0; rows.len()];
    for row in snapshot.elements.iter().filter_map(|element| element.row) {
        row_sizes.get_mut(row as usize).into_iter().for_each(|size| *size += 1);
    }
    let sections: Vec<Hit> = snapshot.sections.iter().map(|text| matcher.hit(text)).collect();
    let pick = |hits: &[Hit], index: Option<u32>| {
        index.and_then(|index| hits.get(index as usize).copied()).unwrap_or_default()
    };
    let ordinals: Vec<(usize, usize)> = (0..matcher.goal.word_count())
        .filter_map(|word| Some((word, ordinal(&matcher.goal.word(word).to_lowercase())?)))
        .collect();

    let mut all = Vec::with_capacity(snapshot.elements.len());
    let mut seen_rows = HashSet::default();
    let mut rows_in_list = 0;
    let (page_name, glimpses) = (heading(snapshot), memory.glimpses.telling());
    let own_address = matcher.hit(address_tail(&snapshot.url));
    for (order, element) in snapshot.elements.iter().enumerate().filter(|(order, _)| !is_decoy(snapshot, *order)) {
        let row_index = element.row.filter(|&row| row_sizes.get(row as usize).is_some_and(|&size| size <= LARGEST_ROW));
        let leads_row = element.role.is_control() && row_index.is_some_and(|row| seen_rows.insert(row));
        let listed = row_index.is_some() && element.region == Region::Main && !element.is(State::COLUMN_HEADER);
        if listed {
            rows_in_list += usize::from(leads_row);
        } else if element.role == Role::Heading {
            rows_in_list = 0;
        }
        let position = if listed { rows_in_list } else { 0 };
        let address = matcher.hit(element.destination().map_or("", address_tail));
        let mut candidate = Candidate {
            element,
            order,
            option: None,
            identity: identity(snapshot, element),
            name: Hit::default(),
            label: matcher.hit(&element.hint),
            value: matcher.hit(&element.value),
            address: address.meant() - own_address.meant(),
            address_cues: address.cued - own_address.cued,
            conceals: matcher.hit(&element.conceals),
            beyond: glimpses.get(&*element.href).copied(),
            row_index,
            row: pick(&rows, row_index),
            section: pick(&sections, element.section),
            position,
            counted: ordinals.iter().filter(|(_, nth)| *nth == position).map(|(word, _)| Mask::of(*word)).collect(),
            leads_row,
            relevance: 0.0,
            priority: 0.0,
        };
        candidate.name = matcher.hit(candidate.text());
        // Text around it that only repeats its name, or the page's, is no further evidence.
        if element.is(State::COLUMN_HEADER) {
            candidate.row = Hit::default();
        }
        if snapshot.section_of(element) == page_name {
            candidate.section = Hit::default();
        }
        if !(candidate.label.meant() - candidate.name.meant()).any() {
            candidate.label = Hit { cued: candidate.label.cued, ..Hit::default() };
        }
        if !element.conceals.is_empty() {
            candidate.conceals.cued =
                element.conceals.split(" | ").take(MENU_ENTRIES).map(|name| matcher.hit(name).cued).collect();
        }
        if element.options.is_empty() {
            all.push(candidate);
        } else {
            all.extend(options(&candidate, matcher));
        }
    }

    let weights = Weights { content: matcher.content, spent: memory.progress.used() };
    for candidate in &mut all {
        candidate.relevance = weights.relevance(candidate);
        candidate.priority = candidate.relevance + prior(snapshot, memory, candidate);
    }
    all
}

/// The best `limit` candidates, in page order.
pub fn shortlist<'a>(all: &[Candidate<'a>], limit: usize) -> Vec<Candidate<'a>> {
    let mut pool: Vec<&Candidate> =
        all.iter().filter(|candidate| candidate.element.role.is_control() || candidate.name.meant().any()).collect();
    pool.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    pool.truncate(limit * POOL_FACTOR);

    // A hundred like-named buttons, or a hundred links that share one word, must not crowd out the menus.
    let mut links = HashSet::default();
    let mut alike: HashMap<(Role, Region, u128, u128), f32> = HashMap::default();
    let mut named: HashMap<&str, f32> = HashMap::default();
    let mut ranked: Vec<(f32, &Candidate)> = Vec::new();
    for candidate in pool {
        let element = candidate.element;
        if element.destination().is_some_and(|href| !links.insert((&element.name, href))) {
            continue;
        }
        let kin =
            alike.entry((element.role, element.region, candidate.name.meant().0, candidate.row.shared.0)).or_default();
        let namesakes = named.entry(candidate.text()).or_default();
        let crowding = if element.region == Region::Main && !element.is_typeable() { 0.12 } else { 0.03 };
        ranked.push((candidate.priority - crowding * *kin - 0.35 * *namesakes, candidate));
        *kin += 1.0;
        *namesakes += 1.0;
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut kept: Vec<Candidate> = ranked.into_iter().take(limit).map(|(_, candidate)| candidate.clone()).collect();
    kept.sort_by_key(|candidate| candidate.order);
    kept
}

/// The last path segments, query and fragment: where an address says what it leads to.
pub fn address_tail(url: &str) -> &str {
    let path = url.split_once("//").map_or(url, |(_, rest)| rest.find('/').map_or("", |slash| &rest[slash..]));
    let folders = &path[..path.find(['?', '#']).unwrap_or(path.len())];
    folders.trim_end_matches('/').rmatch_indices('/').nth(1).map_or(path, |(slash, _)| &path[slash..])
}

fn options<'a>(dropdown: &Candidate<'a>, matcher: &mut Matcher) -> Vec<Candidate<'a>> {
    let weights = Weights { content: matcher.content, spent: Mask::default() };
    let mut scored: Vec<(f32, &str, Hit)> = Vec::new();
    for option in &dropdown.element.options {
        let hit = matcher.hit(option);
        let is_current = *option == dropdown.element.value;
        scored.push((weights.strength(&hit) - 0.01 * f32::from(is_current), option, hit));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let matching = scored.iter().filter(|(strength, ..)| *strength > 0.0).count();
    scored.truncate(matching.clamp(if dropdown.name.meant().any() { 2 } else { 1 }, OPTIONS_PER_DROPDOWN));
    let option = |(_, text, name)| Candidate { option: Some(text), name, label: dropdown.name, ..dropdown.clone() };
    scored.into_iter().map(option).collect()
}

struct Weights {
    content: Mask,
    spent: Mask,
}

impl Weights {
    fn weigh(&self, words: Mask) -> f32 {
        let words = words & self.content;
        (words - self.spent).count() as f32 + 0.5 * (words & self.spent).count() as f32
    }

    fn strength(&self, hit: &Hit) -> f32 {
        let loose =
            0.4 * self.weigh(hit.close - hit.meant()).min(2.0) + 0.15 * self.weigh(hit.related - hit.meant()).min(2.0);
        let loose = loose + 0.4 * self.weigh(hit.cued).min(2.0);
        let words = self.weigh(hit.shared) + 0.8 * self.weigh(hit.synonym).min(2.0) + loose;
        words * (0.5 + 0.5 * hit.coverage) + 0.4 * f32::from(hit.phrase().any()) + 0.2 * f32::from(hit.whole.any())
    }

    fn relevance(&self, candidate: &Candidate) -> f32 {
        let named = candidate.name.meant();
        let beside = |hit: &Hit| self.weigh(hit.shared - named) + 0.5 * self.weigh(hit.synonym - named).min(1.0);
        let clues =
            beside(&candidate.label).max(0.6 * self.weigh(candidate.address - named)).max(beside(&candidate.conceals));
        2.0 * self.strength(&candidate.name)
            + clues.min(3.0)
            + 0.9 * beside(&candidate.row).min(5.0)
            + 0.5 * beside(&candidate.section).min(3.0)
            + 0.5 * self.weigh(candidate.value.shared).min(3.0)
            + f32::from(candidate.counted.any())
    }
}

/// What is worth listing whatever the goal says: the search box, the menus, the open form and anything just opened.
fn prior(snapshot: &Snapshot, memory: &Memory, candidate: &Candidate) -> f32 {
    let element = candidate.element;
    let last = memory.steps.last().filter(|step| !step.navigated);
    let in_last_form = element.form.is_some() && last.and_then(|step| step.target.as_ref()?.form) == element.form;
    let kind = match element.role {
        _ if is_search_field(snapshot, element) => 5.0,
        _ if element.is(State::SUBMITS) => 3.0,
        _ if element.is_typeable() => 2.5,
        Role::Button | Role::Tab | Role::Select | Role::Combobox => 1.5,
        Role::Heading | Role::Text => -0.5,
        _ if element.is(State::IN_PROSE) => -0.5,
        _ if element.is(State::COLLAPSED) => 1.2,
        _ => 0.5,
    };
    let place = match element.region {
        Region::Dialog | Region::Popup => 3.0,
        Region::Header | Region::Nav => 0.6,
        Region::Main | Region::Aside => 0.3,
        Region::Footer => -0.3,
    };
    kind + place
        + f32::from(in_last_form)
        + f32::from(candidate.beyond.is_some_and(|beyond| beyond.found().any()))
        + 2.0 * f32::from(element.is(State::FOCUSED) || element.is(State::INVALID))
        + 1.5 * f32::from(last.is_some() && memory.is_new(candidate.identity))
        - 0.4 * f32::from(element.is(State::OFF_SCREEN))
        - 1.5 * f32::from(element.is(State::COVERED) || element.is(State::DISABLED))
}
