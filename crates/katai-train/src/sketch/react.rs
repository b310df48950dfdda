//! What a running sketch does when it is used.

use katai_core::{Action, Notice, Operation, State};

use super::records::{NEW, Row};
use super::render::View;
use super::site::{CLOSE, Key, OFF, ON, Site, Visit};
use super::syntax::{BlockKind, Flag, Kind, Target};
use crate::wording::slug;

/// A value that was entered for a variable, and takes effect when its form is sent.
pub struct Change {
    pub variable: String,
    pub record: usize,
    pub field: Key,
}

impl Site<'_> {
    /// `changes` is `None` for a wrong step, which moves about the site and leaves its records alone.
    pub fn react(&mut self, view: &View, action: &Action, changes: Option<&mut Vec<Change>>) {
        if action.operation == Operation::Back {
            self.visit = self.history.pop().unwrap_or_else(|| self.visit.clone());
            self.reload();
            return;
        }
        let Some(key) = action.target.and_then(|id| view.key(id)) else { return };
        if action.operation == Operation::ScrollTo || view.element(key).is_some_and(|it| it.is(State::OFF_SCREEN)) {
            self.visit.scrolled_to = Some(key);
        }
        if action.operation == Operation::ScrollTo || action.operation == Operation::Hover {
            return;
        }
        if key.control >= self.sketch.controls.len() {
            return self.close(|kind| kind == BlockKind::Dialog && key.control == CLOSE);
        }
        let was_offering = self.visit.offering.take();
        let (field, text) = (Key { option: None, ..key }, action.text.clone().unwrap_or_default());
        let kind = self.sketch.controls[key.control].kind;
        self.visit.focus = Some(field);
        match (action.operation, key.option) {
            (_, Some(option)) => self.choose(field, self.options(field).swap_remove(option), changes),
            (Operation::Select, _) => self.choose(key, text, changes),
            (Operation::TypeText | Operation::AppendText, _) => {
                let kept =
                    if action.operation == Operation::AppendText { self.value(key) + " " } else { String::new() };
                self.visit.entries.insert(key, kept + &text);
                self.visit.offering = (kind == Kind::Suggest).then_some(key);
                if self.is_live_search(key) {
                    self.search_in_place(key);
                }
            }
            (Operation::PressEnter, _) if self.is_live_search(key) => {}
            (Operation::PressEnter, _) => self.send(key, changes),
            _ if kind == Kind::Combo => self.visit.offering = Some(key).filter(|_| was_offering.is_none()),
            _ if kind.is_toggle() => self.toggle(key, changes),
            _ if kind.holds_a_value() || kind.is_heading() => {}
            _ => self.press(key, changes),
        }
    }

    /// Results come while the field keeps its text and the focus.
    fn search_in_place(&mut self, field: Key) {
        let (document, text) = (self.document, self.value(field));
        self.send(field, None);
        (self.document, self.visit.focus) = (document, Some(field));
        self.visit.entries.insert(field, text);
    }

    fn toggle(&mut self, key: Key, changes: Option<&mut Vec<Change>>) {
        let control = &self.sketch.controls[key.control];
        let value = if control.kind == Kind::Radio || self.value(key) == OFF { ON } else { OFF };
        if control.kind == Kind::Radio {
            let group = control.line.controls.clone().filter(|&other| self.sketch.controls[other].kind == Kind::Radio);
            self.visit.entries.extend(group.map(|other| (Key::new(other, key.row), OFF.to_owned())));
        }
        self.choose(key, value.into(), changes);
    }

    fn choose(&mut self, key: Key, value: String, changes: Option<&mut Vec<Change>>) {
        let control = &self.sketch.controls[key.control];
        self.visit.entries.insert(key, value);
        let applies_itself = control.searches() && self.sketch.default_button(key.control).is_none();
        if applies_itself || control.target != Target::None || control.message.is_some() {
            self.press(key, changes);
        }
    }

    fn send(&mut self, field: Key, changes: Option<&mut Vec<Change>>) {
        let control = &self.sketch.controls[field.control];
        let button = self.sketch.default_button(field.control).filter(|_| control.target == Target::None);
        let is_list = button.is_none() && !control.searches() && control.value.is_none();
        let entry = self.value(field);
        self.press(Key::new(button.unwrap_or(field.control), field.row), changes);
        if is_list {
            self.visit.entries.remove(&field);
            self.visit.posted.push(entry);
        }
    }

    fn press(&mut self, key: Key, changes: Option<&mut Vec<Change>>) {
        let control = &self.sketch.controls[key.control];
        let (name, before) = (self.name(key), self.visit.clone());
        let name = control.hint.as_ref().filter(|_| name.is_empty()).map_or(name, |hint| self.text(hint, key));
        let message = control.message.as_ref().map(|message| self.text(message, key));
        let searches = control.searches() && (control.kind == Kind::Submit || control.kind.holds_a_value());
        let is_way_out = self.dialog_opener().is_some_and(|opener| self.way_out(opener) == key);
        let commits = !searches && (control.kind == Kind::Submit || control.kind.is_typed() || message.is_some());
        let overlay = self.overlay_kind(key.control);

        let mut added = Vec::new();
        if let Some(changes) = changes {
            if control.is(Flag::Deletes) {
                self.delete(key);
            } else if (commits || self.owner(key) == Some(BlockKind::Dialog)) && overlay.is_none() && !is_way_out {
                added = self.save(changes);
            }
        }
        self.tidy(key);
        match self.sketch.page_opened_by(key.control) {
            _ if overlay.is_some() => self.open(key),
            _ if is_way_out => {}
            Some(page) => {
                let after = |(table, &record)| self.record_after(table, (before.page, page), key, record);
                self.arrive(page, before.records.iter().enumerate().map(after).collect());
                self.leave(before.clone());
            }
            None if control.kind == Kind::Column => self.sort(key, &name, before.clone()),
            None if searches => self.leave(before.clone()),
            None if control.target == Target::Reload && !commits => self.filter(key, &name, before.clone()),
            None if self.leads_to_blank(control) => self.follow(key, name, before.clone()),
            None if control.kind == Kind::Submit => self.reload(),
            None if control.renamed.is_some() || control.kind == Kind::Tab => self.pick(key),
            None => {}
        }
        if searches {
            self.search(key, &before);
        }
        if control.is(Flag::Clears) || !added.is_empty() {
            let is_cleared = |field: &Key, _: &mut String| self.sketch.controls[field.control].form == control.form;
            let mut cleared: Vec<String> = self.visit.entries.extract_if(is_cleared).map(|(_, text)| text).collect();
            cleared.sort();
            self.visit.posted.extend(cleared);
        }
        added.into_iter().for_each(|row| self.visit.records[row.table] = row.record);
        if let Some((kind, text)) = self.style.notices.zip(message) {
            self.visit.notice = Some(Notice { kind, text });
        }
    }

    /// The opener of the overlay that holds this control.
    fn holder(&self, key: Key) -> Option<Key> {
        let holds = |opener: &Key| {
            let block = self.sketch.overlay_opened_by(opener.control);
            block.is_some_and(|block| self.sketch.controls_of(block).any(|control| control == key.control))
        };
        self.visit.open.iter().copied().rfind(holds)
    }

    fn owner(&self, key: Key) -> Option<BlockKind> {
        self.overlay_kind(self.holder(key)?.control)
    }

    fn close(&mut self, closes: impl Fn(BlockKind) -> bool) {
        let open = std::mem::take(&mut self.visit.open);
        self.visit.open = open.into_iter().filter(|it| !self.overlay_kind(it.control).is_some_and(&closes)).collect();
    }

    /// Closes what a click on this control dismisses.
    fn tidy(&mut self, key: Key) {
        let control = &self.sketch.controls[key.control];
        let (holder, owner, opens) = (self.holder(key), self.owner(key), self.overlay_kind(key.control));
        let stays = control.is(Flag::Stay) || (control.kind.holds_a_value() && !control.kind.is_typed());
        if stays
            || opens.is_some_and(|kind| kind != BlockKind::Dialog)
                && (owner.is_some() || self.visit.open.contains(&key))
        {
            return;
        }
        let ends_dialog = owner == Some(BlockKind::Dialog) || control.kind == Kind::Submit;
        self.close(|kind| kind == BlockKind::Popup || kind == BlockKind::Dialog && ends_dialog);
        if control.target == Target::Close {
            self.visit.open.retain(|opener| Some(*opener) != holder);
        }
    }

    fn open(&mut self, key: Key) {
        let control = &self.sketch.controls[key.control];
        let was_open = self.visit.open.contains(&key);
        let replaces = |other: &Key| {
            let is_sibling = control.kind == Kind::Tab && control.line.controls.contains(&other.control);
            is_sibling || self.sketch.controls[other.control].target == control.target
        };
        self.visit.open.retain(|other| !replaces(other));
        if !was_open || control.kind == Kind::Tab || control.kind.has_options() {
            self.visit.open.push(key);
        }
        if control.kind == Kind::Tab || control.renamed.is_some() {
            self.pick(key);
        }
    }

    fn pick(&mut self, key: Key) {
        let control = &self.sketch.controls[key.control];
        let flips_back = control.renamed.is_some() && self.visit.clicked.contains(&key);
        self.visit.clicked.retain(|other| {
            *other != key && (control.renamed.is_some() || !control.line.controls.contains(&other.control))
        });
        self.visit.clicked.extend((!flips_back).then_some(key));
    }

    fn reload(&mut self) {
        if !self.style.is_single_page {
            self.document += 1;
            (self.visit.focus, self.visit.scrolled_to, self.visit.notice) = (None, None, None);
        }
    }

    fn leave(&mut self, from: Visit) {
        self.history.push(from);
        self.reload();
    }

    fn follow(&mut self, link: Key, name: String, from: Visit) {
        if let Some(heading) = self.anchor(link, &name) {
            (self.visit.scrolled_to, self.visit.fragment) = (Some(heading), slug(&name, "-"));
            return;
        }
        self.arrive(self.map.blank, from.records.clone());
        self.visit.title = name;
        self.leave(from);
    }

    fn add_to_query(&mut self, name: &str, value: &str) {
        let mark = if self.visit.query.is_empty() { '?' } else { '&' };
        let value = if self.style.keeps_query { slug(value, "+") } else { (100 + value.len()).to_string() };
        self.visit.query += &format!("{mark}{name}={value}");
    }

    fn sort(&mut self, column: Key, name: &str, from: Visit) {
        let last = self.visit.sorted.filter(|(sorted, _)| *sorted == column.control);
        let descending = last.map_or(self.style.sorts_down_first, |(_, descending)| !descending);
        self.visit.sorted = Some((column.control, descending));
        self.visit.query.clear();
        self.add_to_query("order", &format!("{name} {}", if descending { "desc" } else { "asc" }));
        self.leave(from);
    }

    fn filter(&mut self, link: Key, name: &str, from: Visit) {
        self.pick(link);
        self.add_to_query("view", name);
        self.visit.filters.push(name.to_owned());
        self.leave(from);
    }

    fn search(&mut self, key: Key, from: &Visit) {
        let form = self.sketch.controls[key.control].form;
        let is_own = |field: &Key| *field == key || form.is_some() && self.sketch.controls[field.control].form == form;
        let mut entries: Vec<(&Key, &String)> = from.entries.iter().filter(|(field, _)| is_own(field)).collect();
        entries.sort_by_key(|(field, _)| field.control);
        self.visit.query.clear();
        self.visit.filters.clear();
        for (field, text) in entries {
            self.add_to_query("q", text);
            self.visit.filters.push(text.clone());
            if self.style.keeps_query || from.page == self.visit.page {
                self.visit.entries.insert(*field, text.clone());
            }
        }
    }

    /// The record that a control in this row, or on this page, acts on.
    fn subject(&self, table: usize, key: Key) -> Option<usize> {
        let in_row = key.row.filter(|row| row.table == table).map(|row| row.record);
        in_row.or_else(|| self.is_about(table).then(|| self.visit.records[table]))
    }

    fn delete(&mut self, key: Key) {
        let ticked = self.history.last().into_iter().chain([&self.visit]).flat_map(|visit| &visit.entries);
        let mut doomed: Vec<Row> = ticked.filter(|(_, value)| *value == ON).filter_map(|(it, _)| it.row).collect();
        let on_show = (0..self.sketch.tables.len())
            .rev()
            .find_map(|table| Some(Row { table, record: self.subject(table, key)? }));
        if doomed.is_empty() {
            doomed.extend(key.row.or(on_show));
        }
        doomed.into_iter().for_each(|row| self.records.listed[row.table].retain(|record| *record != row.record));
    }

    /// Applies the changes, and tells which records they added.
    fn save(&mut self, changes: &mut Vec<Change>) -> Vec<Row> {
        let mut added = Vec::new();
        for Change { variable, record, field } in changes.drain(..).filter(|change| change.record >= NEW) {
            let value = self.records.get(&variable, record).unwrap_or_default().to_owned();
            let Some(table) = self.records.table_of(&variable) else {
                self.records.set(&variable, 0, value);
                continue;
            };
            let is_blank_name =
                variable == self.sketch.tables[table].key && self.sketch.controls[field.control].value.is_none();
            let is_adding =
                added.contains(&Row { table, record }) || is_blank_name && field.row.is_none() && !self.is_about(table);
            match self.subject(table, field).filter(|_| !is_adding) {
                Some(subject) => self.records.set(&variable, subject, value),
                None if is_blank_name && !self.records.listed[table].contains(&record) => {
                    let listed = &mut self.records.listed[table];
                    listed.insert(value.len() % (listed.len() + 1), record);
                    added.push(Row { table, record });
                }
                None => {}
            }
        }
        self.wanted.extend(&added);
        added
    }
}
