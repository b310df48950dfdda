//! Builds a form out of assorted widgets, fills it in and sends it.

use katai_core::{Action, InputKind, NoticeKind, Operation, Region, Role, State};

use super::Sim;
use super::acting::{click, enter, select, typing};
use super::stage::{Id, Item};
use crate::corpus::Kind;
use crate::wording::slug;

const MASK: &str = "••••••••";

#[derive(Clone, Default)]
pub struct Field {
    pub label: String,
    pub kind: Kind,
    pub section: String,
    pub options: Vec<String>,
    pub value: String,
    pub checked: bool,
    pub required: bool,
    pub want: Option<Want>,
}

#[derive(Clone, PartialEq)]
pub enum Want {
    Value(String),
    Appended(String),
    Checked(bool),
    /// Any of the options will do.
    Anything,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub fields: Vec<Field>,
    /// The label of the button that sends it. Without one, changes apply at once or with Enter.
    pub submit: Option<String>,
    pub searches: bool,
    /// The goal says not to send it.
    pub held: bool,
    /// It appears on a page that was already there, in this region.
    pub appears_in: Option<Region>,
}

/// A field on the page.
struct Widget {
    field: Field,
    id: Id,
    /// Its radio buttons, where the choice has them.
    radios: Vec<Id>,
    /// It is inside a closed section, which `id` opens.
    folded: bool,
}

impl Sim<'_> {
    /// Fills in the form and sends it. Returns all that it put on the page.
    pub fn complete_form(&mut self, plan: &Plan) -> Vec<Id> {
        let first = self.stage.next_id();
        let form = if self.chance(0.85) { self.stage.new_form(plan.searches) } else { None };
        let widgets: Vec<Widget> = plan.fields.iter().map(|field| self.add_widget(field, plan, form, true)).collect();
        let submits = self.add_buttons(plan, form);
        let is_valueless =
            |widget: &&Widget| widget.field.want.is_none() && self.stage.item(widget.id).element.is_typeable();
        self.stage.valueless = widgets.iter().filter(is_valueless).map(|widget| widget.id).collect();

        let mut pending: Vec<&Widget> = widgets.iter().filter(|widget| widget.field.needs_change()).collect();
        let mut last_typed = None;
        while !pending.is_empty() {
            let moves: Vec<Vec<Action>> = pending.iter().map(|widget| self.first_moves(widget)).collect();
            if self.slip(&widgets, &pending, &submits, moves.concat()) {
                continue;
            }
            let next = if self.chance(0.7) { 0 } else { self.rng.usize(..pending.len()) };
            self.stage.step(moves.concat(), moves[next][0].clone());
            let widget = pending.remove(next);
            self.finish_widget(widget, plan, form, &moves[next][0]);
            last_typed = Some(widget).filter(|_| moves[next][0].operation.types()).or(last_typed);
        }
        if !plan.held {
            let takes_enter = |widget: &&Widget| {
                submits.is_empty()
                    || (widget.field.kind != Kind::Long && (plan.searches || widgets.len() == 1) && form.is_some())
            };
            let ways: Vec<Action> = submits
                .iter()
                .copied()
                .map(click)
                .chain(last_typed.filter(takes_enter).map(|widget| enter(widget.id)))
                .collect();
            self.send(&widgets, ways);
        }
        (first.0..self.stage.next_id().0).map(katai_core::Ref).collect()
    }

    /// Shows a form that the goal has nothing to do with.
    pub fn show_form(&mut self, plan: &Plan) {
        let form = self.stage.new_form(plan.searches);
        plan.fields.iter().for_each(|field| _ = self.add_widget(field, plan, form, false));
        self.add_buttons(plan, form);
    }

    fn put(&mut self, plan: &Plan, item: Item) -> Id {
        match plan.appears_in {
            Some(region) => self.stage.reveal(item.region(region)),
            None => self.stage.add(item),
        }
    }

    fn add_widget(&mut self, field: &Field, plan: &Plan, form: Option<u32>, may_fold: bool) -> Widget {
        let mut widget = Widget { field: field.clone(), id: Id::default(), radios: Vec::new(), folded: false };
        if may_fold && !field.required && plan.fields.len() > 2 && self.chance(0.03) {
            let name = self.label("show_more_fields");
            let opener = Item::new(Role::Button, name)
                .state(State::COLLAPSED)
                .edit(|element| element.conceals = field.label.clone());
            return Widget { id: self.put(plan, opener.form(form)), folded: true, ..widget };
        }
        let name = format!("{}{}", field.label, if field.label.is_empty() { "" } else { self.site.label_ending });
        let hint = match self.weighted(&[2, 2, 1]) {
            0 => slug(&field.label, "_"),
            1 => String::new(),
            _ => format!("Enter your {}", field.label.to_lowercase()),
        };
        let row = if self.site.forms_in_rows {
            self.stage.new_row(format!("{name} {}", self.rng.choice(["", "", "optional"]).unwrap_or_default()))
        } else {
            None
        };
        let marked = field.required && self.chance(0.6);
        let base = |role| {
            Item::new(role, &name)
                .hint(&hint)
                .form(form)
                .row(&row)
                .section(&field.section)
                .when(marked, State::REQUIRED)
        };
        let item = match field.kind {
            Kind::Flag => base(*self.pick(&[Role::Checkbox, Role::Checkbox, Role::Checkbox, Role::Switch]))
                .when(field.checked, State::CHECKED),
            Kind::Choice => match self.weighted(&[12, 3, 4]) {
                0 => {
                    let mut options = field.options.clone();
                    if field.value.is_empty() {
                        options.insert(
                            0,
                            self.pick(&["---------", "Select…", "Choose one", "", "-- Please select --", "None"])
                                .to_string(),
                        );
                    }
                    let value = if field.value.is_empty() { options[0].clone() } else { field.value.clone() };
                    base(Role::Select).edit(|element| (element.options, element.value) = (options, value))
                }
                1 => {
                    let radio = |option: &String| {
                        Item::new(Role::Radio, option)
                            .form(form)
                            .section(&field.label)
                            .when(*option == field.value, State::CHECKED)
                    };
                    widget.radios = field.options.iter().map(|option| self.put(plan, radio(option))).collect();
                    return Widget { id: widget.radios[0], ..widget };
                }
                _ => {
                    let conceals = if self.chance(0.5) { field.options.join(" | ") } else { String::new() };
                    let dropdown =
                        base(*self.pick(&[Role::Combobox, Role::Combobox, Role::Button])).state(State::COLLAPSED);
                    let shows_value = self.chance(0.3);
                    dropdown.edit(|element| {
                        element.conceals = conceals;
                        if shows_value {
                            element.name = format!("{name} {}", field.value)
                        } else {
                            element.value = field.value.clone()
                        }
                    })
                }
            },
            kind => {
                let input = self.input_for(kind, field);
                base(Role::Textbox).edit(|element| (element.input, element.value) = (input, field.value.clone()))
            }
        };
        widget.id = self.put(plan, item);
        if self.chance(if field.kind == Kind::Long { 0.4 } else { 0.06 }) {
            for _ in 0..self.rng.usize(1..if field.kind == Kind::Long { 16 } else { 5 }) {
                let name = match field.kind {
                    Kind::Long => self.label("editor_tools"),
                    _ => format!(
                        "{} {}",
                        self.pick(&["Add another", "Change selected", "View", "About", "Clear", "Forgot"]),
                        field.label.to_lowercase()
                    ),
                };
                let helper = self.link_or_button(&name).form(form).row(&row).filler();
                self.put(plan, helper);
            }
        }
        widget
    }

    fn input_for(&mut self, kind: Kind, field: &Field) -> InputKind {
        match kind {
            Kind::Long => InputKind::Multiline,
            Kind::Password => InputKind::Password,
            Kind::Date if matches!(&field.want, Some(Want::Value(text)) if text.contains(" at ")) => {
                InputKind::DateTime
            }
            _ if self.chance(0.3) => InputKind::Text,
            Kind::Email => InputKind::Email,
            Kind::Url => InputKind::Url,
            Kind::Tel => InputKind::Tel,
            Kind::Number => InputKind::Number,
            Kind::Date => InputKind::Date,
            Kind::Time => InputKind::Time,
            _ => InputKind::Text,
        }
    }

    fn add_buttons(&mut self, plan: &Plan, form: Option<u32>) -> Vec<Id> {
        let Some(submit) = &plan.submit else { return Vec::new() };
        let native = form.is_some() && self.chance(0.85);
        let button = |name: &str| Item::new(Role::Button, name).form(form).when(native, State::SUBMITS);
        let mut others: Vec<Item> = Vec::new();
        for (key, likelihood) in
            [("save_other", 0.25), ("save_other", 0.15), ("cancel", 0.4), ("reset", 0.1), ("item_remove", 0.1)]
        {
            if self.chance(likelihood) && !(plan.searches && key == "save_other") {
                let name = self.label(key);
                others.push(
                    if key == "save_other" { button(&name) } else { self.link_or_button(&name).form(form) }.filler(),
                );
            }
        }
        let position = if self.chance(0.75) { 0 } else { self.rng.usize(..=others.len()) };
        others.insert(position, button(submit));
        let ids: Vec<Id> = others.into_iter().map(|item| self.put(plan, item)).collect();
        vec![ids[position]]
    }

    fn first_moves(&self, widget: &Widget) -> Vec<Action> {
        let (id, field) = (widget.id, &widget.field);
        let element = &self.stage.item(id).element;
        let wanted = field.options.iter().enumerate().filter(|(_, option)| match &field.want {
            Some(Want::Value(value)) => value == *option,
            _ => true,
        });
        match &field.want {
            _ if widget.folded => vec![click(id)],
            _ if !widget.radios.is_empty() => wanted.map(|(index, _)| click(widget.radios[index])).collect(),
            _ if element.role == Role::Select => wanted.map(|(_, option)| select(id, option)).collect(),
            Some(Want::Value(text)) if element.is_typeable() => vec![typing(id, text)],
            Some(Want::Appended(text)) => vec![Action::on(Operation::AppendText, id).with_text(text)],
            _ => vec![click(id)],
        }
    }

    fn finish_widget(&mut self, widget: &Widget, plan: &Plan, form: Option<u32>, taken: &Action) {
        let (id, field) = (taken.target.unwrap_or(widget.id), &widget.field);
        let text = taken.text.as_deref().unwrap_or_default();
        self.stage.set(id, State::INVALID, false);
        if widget.folded {
            self.expand(id);
            let plan = Plan { appears_in: Some(self.stage.item(id).element.region), ..plan.clone() };
            let inner = self.add_widget(field, &plan, form, false);
            let moves = self.first_moves(&inner);
            let taken = self.take_any(moves);
            return self.finish_widget(&inner, &plan, form, &taken);
        }
        match (self.stage.item(id).element.input, field.kind) {
            (_, Kind::Flag) => self.flip(id),
            (_, Kind::Choice) if !widget.radios.is_empty() => {
                widget.radios.iter().for_each(|&radio| self.stage.set(radio, State::CHECKED, radio == id))
            }
            (_, Kind::Choice) if taken.operation == Operation::Click => {
                let wanted = if let Some(Want::Value(value)) = &field.want { value } else { &field.options[0] };
                self.pick_from_popup(id, wanted, field.options.clone());
            }
            (InputKind::Password, _) => self.stage.set_value(id, MASK),
            (InputKind::Date | InputKind::DateTime, _) if !text.contains('-') => {
                let year = text.split([' ', '/']).find(|part| part.len() == 4).unwrap_or("2030");
                self.stage.set_value(id, &format!("{year}-{:02}-{:02}", self.rng.u8(1..13), self.rng.u8(1..29)));
            }
            _ if taken.operation == Operation::AppendText => {
                self.stage.set_value(id, &format!("{}\n{text}", field.value))
            }
            (input, kind) => {
                self.stage.set_value(id, text);
                if (input, kind) == (InputKind::Text, Kind::Text) && self.chance(if plan.searches { 0.4 } else { 0.04 })
                {
                    let count = self.rng.usize(..5);
                    let mut suggestions = self.distinct(count, &[text.to_owned()], |sim| sim.look_alike(text));
                    suggestions.insert(self.rng.usize(..=suggestions.len()), text.to_owned());
                    self.pick_from_popup(id, text, suggestions);
                }
            }
        }
    }

    pub fn pick_from_popup(&mut self, owner: Id, wanted: &str, options: Vec<String>) {
        let before = self.stage.item(owner).clone();
        self.expand(owner);
        let role = *self.pick(&[Role::Option, Role::Option, Role::Option, Role::MenuItem, Role::Clickable]);
        let region = if self.chance(0.85) { Region::Popup } else { before.element.region };
        let option = |name: &String| {
            Item::new(role, name)
                .region(region)
                .when(*name == before.element.value && !before.element.is_typeable(), State::SELECTED)
        };
        let ids: Vec<Id> = options.iter().map(|name| self.stage.reveal_after(owner, option(name))).collect();
        self.take(click(ids[options.iter().position(|name| name == wanted).unwrap_or_default()]));
        self.stage.hide(ids);
        self.stage.change(owner, |item| *item = before.edit(|element| element.value = wanted.to_owned()));
    }

    /// Now and then makes a mistake, and undoes it where it can be undone: sends too early, or ticks the wrong box.
    fn slip(&mut self, widgets: &[Widget], pending: &[&Widget], submits: &[Id], right: Vec<Action>) -> bool {
        let missing = pending.iter().find(|widget| widget.field.required && widget.field.value.is_empty());
        if let (Some(missing), Some(&submit)) = (missing, submits.first())
            && self.chance(0.025)
        {
            self.stage.step(right, click(submit));
            self.reject(missing);
            return true;
        }
        let idle = widgets
            .iter()
            .find(|widget| widget.field.kind == Kind::Flag && widget.field.want.is_none() && !widget.folded);
        if let Some(idle) = idle.filter(|_| self.chance(0.01)) {
            self.stage.step(right.clone(), click(idle.id));
            self.flip(idle.id);
            self.stage.step([right, vec![click(idle.id)]].concat(), click(idle.id));
            self.flip(idle.id);
            return true;
        }
        false
    }

    fn reject(&mut self, widget: &Widget) {
        let text = self.label_with("required_error", &[("field?", &widget.field.label)]);
        self.notify(NoticeKind::Error, text);
        if self.chance(0.8) {
            self.stage.set(widget.id, State::INVALID, true);
        }
    }

    /// Sends the form. If it is refused for a value that the goal does not give, the run ends by pointing at that field.
    fn send(&mut self, widgets: &[Widget], ways: Vec<Action>) {
        if ways.is_empty() {
            return;
        }
        self.take_any(ways);
        self.stage.view.notices.clear();
        let lacking = widgets
            .iter()
            .find(|widget| widget.field.required && widget.field.want.is_none() && widget.field.value.is_empty());
        if let Some(widget) = lacking.filter(|widget| self.stage.item(widget.id).element.is_typeable()) {
            self.reject(widget);
            self.ending = Some(Action::on(Operation::TypeText, widget.id));
        }
    }
}

impl Field {
    pub fn final_value(&self) -> &str {
        if let Some(Want::Value(value)) = &self.want { value } else { &self.value }
    }

    fn needs_change(&self) -> bool {
        match &self.want {
            Some(Want::Value(value)) => *value != self.value,
            Some(Want::Checked(checked)) => *checked != self.checked,
            want => want.is_some(),
        }
    }
}
