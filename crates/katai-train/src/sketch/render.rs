//! What Katai's observer would see of a running sketch.

use katai_core::{Element, Form, InputKind, Ref, Region, Role, Snapshot, State};

use super::records::Row;
use super::site::{CLOSE, HEADING, Key, ON, Site};
use super::syntax::{BlockKind, Control, Flag, FormId, Kind, Line, Place, Target};
use crate::wording::slug;

const ORIGIN: &str = "https://site.test";
const LONGEST_ROW: usize = 160;
const MASK: &str = "••••••••";

pub struct View {
    pub snapshot: Snapshot,
    /// What each of the snapshot's elements is.
    pub keys: Vec<Key>,
}

impl View {
    pub fn key(&self, id: Ref) -> Option<Key> {
        self.snapshot.elements.iter().position(|element| element.id == id).map(|index| self.keys[index])
    }

    pub fn element(&self, key: Key) -> Option<&Element> {
        self.keys.iter().position(|other| *other == key).map(|index| &self.snapshot.elements[index])
    }
}

/// Where a line is drawn.
#[derive(Clone, Copy)]
struct Setting {
    region: Option<Region>,
    row: Option<Row>,
    is_covered: bool,
}

struct Painter<'a> {
    site: &'a Site<'a>,
    view: View,
    forms: Vec<FormId>,
    heading: String,
    /// How far down the page each element and each text is, for those that scroll.
    depth: usize,
    depths: Vec<Option<usize>>,
    texts: Vec<(usize, String)>,
    /// The openers whose overlay is being drawn, so that none holds itself.
    drawn: Vec<Key>,
}

impl Site<'_> {
    pub fn render(&self) -> View {
        let visit = &self.visit;
        let app = self.text(&self.sketch.name, Key::new(HEADING, None));
        let own = self.text(&self.sketch.blocks[visit.page].title, Key::new(HEADING, None));
        let own = if own.is_empty() { visit.title.clone() } else { own };
        let fragment = if visit.fragment.is_empty() { String::new() } else { format!("#{}", visit.fragment) };
        let snapshot = Snapshot {
            url: self.address(visit.page, &visit.records, &visit.title) + &visit.query + &fragment,
            title: if self.style.titles_pages && !own.is_empty() { format!("{own} - {app}") } else { app.clone() },
            status: Some(200),
            notices: visit.notice.iter().cloned().collect(),
            can_go_back: !self.history.is_empty(),
            rows: Vec::from_iter(self.style.is_one_table.then_some(app)),
            ..Snapshot::default()
        };
        let mut painter = Painter {
            site: self,
            view: View { snapshot, keys: Vec::new() },
            forms: Vec::new(),
            heading: String::new(),
            depth: 0,
            depths: Vec::new(),
            texts: Vec::new(),
            drawn: Vec::new(),
        };
        painter.page();
        painter.finish()
    }

    fn address(&self, page: usize, records: &[usize], title: &str) -> String {
        let tables = (0..records.len()).filter(|&table| self.map.is_about[page][table]);
        let ids: String = tables.map(|table| format!("/{}", 700 + 13 * records[table])).collect();
        let name = if page == self.map.blank { slug(title, "-") } else { self.sketch.blocks[page].name.clone() };
        match self.style.names_pages_in_address {
            _ if page == self.map.home && ids.is_empty() => format!("{ORIGIN}/"),
            true => format!("{ORIGIN}/{name}{ids}"),
            false => format!(
                "{ORIGIN}/v{}{ids}",
                name.bytes().fold(page, |sum, byte| (sum * 31 + usize::from(byte)) % 99_991)
            ),
        }
    }

    /// The heading on this page that a link without a target jumps to.
    pub fn anchor(&self, link: Key, name: &str) -> Option<Key> {
        let headings =
            self.sketch.controls_of(self.visit.page).filter(|&it| self.sketch.controls[it].kind == Kind::Heading);
        let mut headings = headings.filter(|_| link.row.is_none()).map(|heading| Key::new(heading, None));
        headings.find(|heading| self.name(*heading).eq_ignore_ascii_case(name))
    }

    /// A link that has nowhere to go and nothing to say leads to a blank page.
    pub fn leads_to_blank(&self, control: &Control) -> bool {
        let is_idle = control.target == Target::None && control.message.is_none() && control.renamed.is_none();
        control.kind == Kind::Link && is_idle && !control.is(Flag::Deletes) && !control.is(Flag::On)
    }

    fn href(&self, key: Key, name: &str) -> String {
        let (control, visit) = (&self.sketch.controls[key.control], &self.visit);
        let here = || self.address(visit.page, &visit.records, &visit.title);
        if let Some(page) = self.sketch.page_opened_by(key.control) {
            let after = |(table, &before)| self.record_after(table, (visit.page, page), key, before);
            let address = self.address(page, &visit.records.iter().enumerate().map(after).collect::<Vec<_>>(), "");
            // Links that share a sketched page lead to different places on a real site.
            let is_plain = control.message.is_none() && !control.is(Flag::Deletes);
            return if is_plain { address } else { format!("{address}?do={}", self.id(key).0 & 0x3f_ffff) };
        }
        let row = key.row.map_or(String::new(), |row| format!("/{}", row.record + 700));
        match control.target {
            Target::Reload => format!("{}{row}?view={}", here(), slug(name, "+")),
            _ if control.kind == Kind::Column => format!("{}?order={}", here(), slug(name, "_")),
            _ if !self.leads_to_blank(control) => String::new(),
            _ if self.anchor(key, name).is_some() => format!("{}{}#{}", here(), visit.query, slug(name, "-")),
            _ => self.address(self.map.blank, &[], if name.is_empty() { "" } else { name }) + &row,
        }
    }
}

impl Painter<'_> {
    fn page(&mut self) {
        let site = self.site;
        let dialog = site.dialog_opener();
        let setting = Setting { region: None, row: None, is_covered: dialog.is_some() };
        self.block(site.visit.page, setting);
        if site.visit.page == site.map.blank {
            let state = if site.style.has_top_heading { State::TOP_HEADING } else { State::empty() };
            let heading = Element { role: Role::Heading, name: site.visit.title.clone(), state, ..Element::default() };
            self.push(Key::new(HEADING, None), heading, setting);
        }
        self.texts.extend(site.visit.posted.iter().map(|text| (0, text.clone())));
        if let Some((opener, block)) = dialog.and_then(|it| Some((it, site.sketch.overlay_opened_by(it.control)?))) {
            let setting = Setting { region: Some(Region::Dialog), row: opener.row, is_covered: false };
            self.heading.clear();
            self.block(block, setting);
            let close = site.way_out(opener);
            if close.control == CLOSE {
                let button =
                    Element { role: Role::Button, name: "Close".into(), region: Region::Dialog, ..Element::default() };
                self.push(close, button, setting);
            }
        }
    }

    fn block(&mut self, block: usize, setting: Setting) {
        for line in &self.site.sketch.blocks[block].lines {
            match line.place {
                Place::Each(table) => {
                    let rows = self.site.rows(table);
                    rows.into_iter().for_each(|row| self.line(line, Setting { row: Some(row), ..setting }));
                }
                _ => self.line(line, setting),
            }
        }
    }

    fn line(&mut self, line: &Line, setting: Setting) {
        let site = self.site;
        let own_region = match line.place {
            _ if !site.style.has_landmarks => None,
            Place::Header => Some(Region::Header),
            Place::Nav => Some(Region::Nav),
            Place::Aside => Some(Region::Aside),
            Place::Footer => Some(Region::Footer),
            _ => None,
        };
        let setting = Setting { region: setting.region.or(own_region), ..setting };
        let keys = || line.controls.clone().map(|control| Key::new(control, setting.row));
        let names: Vec<String> = keys().map(|key| site.name(key)).collect();
        let is_row = matches!(line.place, Place::Row | Place::Each(_));
        let rows = &mut self.view.snapshot.rows;
        rows.extend(is_row.then(|| names.join(" ").trim().chars().take(LONGEST_ROW).collect::<String>()));
        let row = if is_row { Some(rows.len() as u32 - 1) } else { site.style.is_one_table.then_some(0) };
        let section =
            line.section.as_ref().map(|section| site.text(section, Key::new(line.controls.start, setting.row)));
        let main_text = keys().zip(&names).filter(|(key, _)| site.sketch.controls[key.control].kind == Kind::Text);
        let main_text = main_text.max_by_key(|(_, name)| name.len()).map(|(key, _)| key).filter(|_| is_row);

        for (key, name) in keys().zip(names) {
            let control = &site.sketch.controls[key.control];
            let takes_a_line = control.kind.is_heading() || (control.kind.holds_a_value() && !is_row);
            self.depth += usize::from(setting.region.is_none() && takes_a_line);
            self.texts.push((if setting.region.is_none() { self.depth } else { 0 }, name.clone()));
            if control.kind == Kind::Text && Some(key) != main_text && !control.is(Flag::Double) {
                continue;
            }
            let mut element = Element { row, region: setting.region.unwrap_or_default(), ..self.element(key, name) };
            let inherited = if setting.region.is_none() { self.heading.clone() } else { String::new() };
            element.section = self.section(section.clone().unwrap_or(inherited));
            if control.kind.is_heading() {
                self.heading.clone_from(&element.name);
            }
            self.push(key, element, setting);
            // The text under a heading takes room.
            self.depth += if control.kind == Kind::Heading && control.form.is_none() { 4 } else { 0 };
            self.choices(key, setting);
        }
        self.depth += usize::from(setting.region.is_none());
        keys().for_each(|key| self.overlay(key, setting));
    }

    fn overlay(&mut self, opener: Key, setting: Setting) {
        let Some(block) = self.site.sketch.overlay_opened_by(opener.control) else { return };
        let region = match self.site.sketch.blocks[block].kind {
            _ if !self.site.visit.open.contains(&opener) || self.drawn.contains(&opener) => return,
            BlockKind::Dialog => return,
            BlockKind::Popup if self.site.style.marks_openers => Some(Region::Popup),
            _ => setting.region,
        };
        self.drawn.push(opener);
        self.block(block, Setting { region, ..setting });
    }

    fn choices(&mut self, field: Key, setting: Setting) {
        let site = self.site;
        if site.visit.offering != Some(field) {
            return;
        }
        let value = site.value(field).to_lowercase();
        let suggests = site.sketch.controls[field.control].kind == Kind::Suggest;
        for (index, name) in site.options(field).into_iter().enumerate() {
            if !suggests || value.split(' ').any(|word| name.to_lowercase().contains(word)) {
                let option = Element { role: Role::Option, name, region: Region::Popup, ..Element::default() };
                self.push(
                    Key { option: Some(index), ..field },
                    option,
                    Setting { region: Some(Region::Popup), ..setting },
                );
            }
        }
    }

    fn element(&mut self, key: Key, name: String) -> Element {
        let (site, style) = (self.site, &self.site.style);
        let control = &site.sketch.controls[key.control];
        let (mut role, input) = nature(control.kind);
        let is_plain = control.target != Target::None && key.control.is_multiple_of(2) && style.swaps_links_and_buttons;
        role = match role {
            Role::Button if is_plain && control.kind != Kind::Submit => Role::Link,
            Role::MenuItem | Role::Tab if style.swaps_links_and_buttons => Role::Link,
            Role::Searchbox if !style.marks_columns || !style.marks_search => Role::Textbox,
            role => role,
        };
        let mut element = Element { role, input, state: self.state(key), ..Element::default() };
        element.hint = control.hint.as_ref().map(|hint| site.text(hint, key)).unwrap_or_default();
        if role == Role::Link {
            element.href = site.href(key, if name.is_empty() { &element.hint } else { &name });
        }
        if control.kind.holds_a_value() && !control.kind.is_toggle() {
            element.value = site.value(key);
        }
        if input == InputKind::Password && !element.value.is_empty() {
            element.value = MASK.into();
        }
        if role == Role::Select {
            element.options = site.options(key);
        }
        element.conceals = self.conceals(key);
        element.form = control.form.map(|form| self.form(form));
        // The observer names a control by its placeholder or tooltip, though not by its class or field name.
        let is_prose = element.hint.starts_with(char::is_uppercase);
        element.name = if name.is_empty() && is_prose { std::mem::take(&mut element.hint) } else { name };
        if style.names_shortcuts && role == Role::Link && key.row.is_none() && !key.control.is_multiple_of(3) {
            element.name += &format!(" [{}]", char::from(b'a' + (key.control % 26) as u8));
        }
        element
    }

    fn state(&self, key: Key) -> State {
        let (site, style, visit) = (self.site, &self.site.style, &self.site.visit);
        let control = &site.sketch.controls[key.control];
        let is_open = visit.open.contains(&key) || visit.offering == Some(key);

        let discloses = control.kind == Kind::Combo
            || self.discloses(key) && style.marks_openers && control.kind != Kind::Tab && !control.kind.holds_a_value();
        let is_here = site.sketch.page_opened_by(key.control) == Some(visit.page) && key.row.is_none();
        let is_picked = visit.clicked.contains(&key) && control.renamed.is_none();
        let is_current = is_here && control.line.place != Place::Main || is_picked;
        let is_default =
            control.is(Flag::On) && !visit.clicked.iter().any(|it| control.line.controls.contains(&it.control));
        let order =
            visit.sorted.filter(|(column, _)| *column == key.control && style.marks_order).map(|(_, down)| down);
        let is_selected = match control.kind {
            Kind::Tab => is_open || is_here || is_picked || is_default,
            kind => !kind.holds_a_value() && style.marks_current && (is_current || is_default),
        };
        let facts = [
            (State::CHECKED, control.kind.is_toggle() && site.value(key) == ON),
            (State::SELECTED, is_selected),
            (State::EXPANDED, discloses && is_open),
            (State::COLLAPSED, discloses && !is_open),
            (State::REQUIRED, control.is(Flag::Required)),
            (State::FOCUSED, visit.focus == Some(key)),
            (State::NEEDS_HOVER, control.is(Flag::Hover)),
            (State::DOUBLE_CLICKABLE, control.is(Flag::Double)),
            (State::SUBMITS, control.kind == Kind::Submit),
            (State::COLUMN_HEADER, control.kind == Kind::Column && style.marks_columns),
            (State::ASCENDING, order == Some(false)),
            (State::DESCENDING, order == Some(true)),
            (State::TOP_HEADING, control.kind == Kind::TopHeading && style.has_top_heading),
        ];
        facts.into_iter().filter(|(_, holds)| *holds).map(|(state, _)| state).collect()
    }

    fn discloses(&self, opener: Key) -> bool {
        let kind = self.site.overlay_kind(opener.control);
        kind.is_some_and(|kind| kind != BlockKind::Dialog || self.site.style.holds_hidden_dialogs)
    }

    fn conceals(&self, opener: Key) -> String {
        let site = self.site;
        let is_held = site.style.holds_hidden_menus && self.discloses(opener);
        let block =
            site.sketch.overlay_opened_by(opener.control).filter(|_| is_held && !site.visit.open.contains(&opener));
        let controls = block.into_iter().flat_map(|block| site.sketch.controls_of(block));
        let controls = controls.filter(|&it| site.sketch.controls[it].kind != Kind::Text).take(16);
        controls.map(|control| site.name(Key::new(control, opener.row))).collect::<Vec<_>>().join(" | ")
    }

    fn form(&mut self, form: FormId) -> u32 {
        let index = self.forms.iter().position(|other| *other == form).unwrap_or_else(|| {
            let searches = form.searches && self.site.style.marks_search;
            self.view.snapshot.forms.push(Form { searches, posts: !searches, ..Form::default() });
            self.forms.push(form);
            self.forms.len() - 1
        });
        index as u32
    }

    fn section(&mut self, name: String) -> Option<u32> {
        let sections = &mut self.view.snapshot.sections;
        if name.is_empty() {
            return None;
        }
        if sections.last() != Some(&name) {
            sections.push(name);
        }
        Some(sections.len() as u32 - 1)
    }

    fn push(&mut self, key: Key, mut element: Element, setting: Setting) {
        element.id = self.site.id(key);
        element.state.set(State::COVERED, setting.is_covered);
        self.depths.push(matches!(setting.region, None | Some(Region::Footer)).then_some(self.depth));
        self.view.snapshot.elements.push(element);
        self.view.keys.push(key);
    }

    fn finish(mut self) -> View {
        let fold = self.site.style.fold;
        let anchor = self.view.keys.iter().position(|key| Some(*key) == self.site.visit.scrolled_to);
        let top = anchor.and_then(|index| self.depths[index]).unwrap_or(0).min((self.depth + 1).saturating_sub(fold));
        let window = top..top + fold;
        let snapshot = &mut self.view.snapshot;
        for (element, depth) in snapshot.elements.iter_mut().zip(&self.depths) {
            let is_fixed = matches!(element.region, Region::Dialog | Region::Popup);
            let is_off = depth.map_or(top > 0 && !is_fixed, |depth| !window.contains(&depth));
            element.state.set(State::OFF_SCREEN, is_off);
        }
        let shown = self.texts.iter().filter(|(depth, text)| window.contains(depth) && !text.is_empty());
        snapshot.text = shown.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n");
        (snapshot.viewport.can_scroll_up, snapshot.viewport.can_scroll_down) = (top > 0, window.end <= self.depth);
        self.view
    }
}

fn nature(kind: Kind) -> (Role, InputKind) {
    let role = match kind {
        Kind::Link | Kind::Column => Role::Link,
        Kind::Button | Kind::Submit => Role::Button,
        Kind::Clickable => Role::Clickable,
        Kind::MenuItem => Role::MenuItem,
        Kind::Tab => Role::Tab,
        Kind::Field | Kind::Area | Kind::Password | Kind::Number | Kind::Date => Role::Textbox,
        Kind::Search => Role::Searchbox,
        Kind::Select => Role::Select,
        Kind::Combo | Kind::Suggest => Role::Combobox,
        Kind::Checkbox => Role::Checkbox,
        Kind::Radio => Role::Radio,
        Kind::Switch => Role::Switch,
        Kind::TopHeading | Kind::Heading => Role::Heading,
        Kind::Text => Role::Text,
    };
    let input = match kind {
        Kind::Area => InputKind::Multiline,
        Kind::Password => InputKind::Password,
        Kind::Number => InputKind::Number,
        Kind::Date => InputKind::Date,
        _ if kind.is_typed() => InputKind::Text,
        _ => InputKind::None,
    };
    (role, input)
}
