//! The commands that act on the page. Each answers with the words that follow "ok".

use katai_browser::{Chord, Diff, Effect, Manoeuvre, Obstacle, Outcome, PASSWORD_MASK, Proposal, Spot};
use katai_core::{Action, Element, InputKind, Operation, Ref, Role, Snapshot, State};

use super::target::{as_ref, is_field, is_pressable, named, plain};
use super::{Result, Worker};
use crate::command::{Deed, Field};
use crate::control::{self, mention};
use crate::reply::Setback;

const OPTIONS_BYTES: usize = 1500;

impl Worker {
    async fn propose(&mut self, proposal: Proposal) -> Result<()> {
        self.page = None;
        let effect = match self.session().await?.act(proposal).await? {
            Outcome::Acted(effect) => *effect,
            Outcome::Stopped(obstacle) => return Err(obstacle.into()),
        };
        let Effect { snapshot, pending, failed, downloads, switched_tab, declined_cookies, .. } = effect;
        let notes = &mut self.call.notes;
        notes.extend(declined_cookies.map(|button| format!("declined cookies with \"{button}\"")));
        notes.extend(switched_tab.then(|| "now in another tab".into()));
        notes.extend(
            downloads.iter().filter_map(|download| Some(format!("saved {}", download.path.as_ref()?.display()))),
        );
        notes.extend(failed.iter().map(|write| format!("error: {write}")));
        notes.extend(pending.iter().take(3).map(|pending| format!("still waiting on {pending}")));
        self.arrive(snapshot);
        Ok(())
    }

    /// A step whose request was stopped and then approved is taken again, if it would send the same.
    async fn take(&mut self, propose: impl Fn(std::sync::Arc<Snapshot>) -> Proposal) -> Result<()> {
        let before = self.known_page().await?;
        match self.propose(propose(before.clone())).await {
            Err(Setback::Obstacle(obstacle)) if matches!(*obstacle, Obstacle::Repeat(_)) => {
                let now = self.fresh_page().await?;
                let Diff { changed, removed, .. } = Diff::between(&before, &now);
                let differs =
                    changed.iter().chain(&removed).any(|&id| before.element(id).is_some_and(Element::is_typeable));
                if differs { Err(obstacle.into()) } else { self.propose(propose(now)).await }
            }
            result => result,
        }
    }

    pub(super) async fn perform(&mut self, action: Action) -> Result<()> {
        self.take(|page| Proposal::new(page, action.clone())).await
    }

    /// For one that can be taken only once.
    pub(super) async fn manoeuvre(&mut self, manoeuvre: Manoeuvre) -> Result<()> {
        let page = self.known_page().await?;
        self.propose(Proposal::of_manoeuvre(page, manoeuvre)).await
    }

    pub(super) async fn click(&mut self, target: &str, double: bool) -> Result<String> {
        let element = self.target(target, is_pressable).await?;
        self.perform(Action::on(if double { Operation::DoubleClick } else { Operation::Click }, element.id)).await?;
        Ok(format!("clicked {}", mention(&element)))
    }

    pub(super) async fn type_text(&mut self, target: &str, text: &str, append: bool, submit: bool) -> Result<String> {
        let field = self.target(target, Element::is_typeable).await?;
        self.write(&field, text, if append { Operation::AppendText } else { Operation::TypeText }).await?;
        if submit {
            // A search box may hand over to another as it is typed in.
            let stays = self.known_page().await?.element(field.id).is_some_and(|it| it.is(State::FOCUSED));
            self.perform(Action { target: stays.then_some(field.id), ..Action::new(Operation::PressEnter) }).await?;
        }
        Ok(format!("typed in {}", mention(&field)))
    }

    async fn write(&mut self, field: &Element, text: &str, operation: Operation) -> Result<()> {
        self.clear_secrets(text).await?;
        self.perform(Action::on(operation, field.id).with_text(text)).await?;
        self.expect(field.id, |now| now.value == text || now.value == PASSWORD_MASK).await.map(drop)
    }

    /// Whether a field has become what was asked for. One that has gone is taken to have.
    async fn expect(&mut self, id: Ref, holds: impl Fn(&Element) -> bool) -> Result<bool> {
        let holds = self.known_page().await?.element(id).is_none_or(holds);
        self.call.set.extend(holds.then_some(id));
        Ok(holds)
    }

    pub(super) async fn fill(&mut self, fields: &[Field], submit: Option<String>) -> Result<String> {
        for (filled, field) in fields.iter().enumerate() {
            let result = if self.user.has_left() { Err(Setback::Cancelled) } else { self.fill_in(field).await };
            if let Err(setback) = result {
                self.call.notes.push(format!(
                    "stopped at \"{}\", with {filled} of {} filled",
                    field.target,
                    fields.len()
                ));
                return Err(setback);
            }
        }
        let clicked = match submit {
            Some(button) => format!(", {}", self.click(&button, false).await?),
            None => String::new(),
        };
        Ok(format!("filled {}{clicked}", fields.len()))
    }

    async fn fill_in(&mut self, Field { target, value }: &Field) -> Result<()> {
        // A group of radio buttons goes by its question, and its value is one's label.
        let page = self.fresh_page().await?;
        let answers = |it: &&Element| {
            it.role == Role::Radio && plain(page.section_of(it)) == plain(target) && plain(&it.name) == plain(value)
        };
        if let Some(radio) = page.elements.iter().find(answers) {
            return self.tick(radio, true).await;
        }
        let field = self.target(target, is_field).await?;
        match field.role {
            _ if field.role.is_toggle() => match &*value.to_lowercase() {
                "true" | "on" | "yes" | "1" | "checked" => self.tick(&field, true).await,
                "false" | "off" | "no" | "0" | "unchecked" => self.tick(&field, false).await,
                _ => Err(Setback::Usage(format!("{} takes true or false, not \"{value}\"", mention(&field)))),
            },
            Role::Select | Role::Combobox => self.choose(&field, value, field.is_typeable()).await,
            _ => self.write(&field, value, Operation::TypeText).await,
        }
    }

    async fn tick(&mut self, toggle: &Element, wanted: bool) -> Result<()> {
        if !toggle.role.is_toggle() {
            return Err(Setback::Usage(format!("{} cannot be checked: click it", mention(toggle))));
        }
        if self.fresh_page().await?.element(toggle.id).is_none_or(|now| now.is(State::CHECKED) != wanted) {
            self.perform(Action::on(Operation::Click, toggle.id)).await?;
        }
        let holds = self.expect(toggle.id, |now| now.is(State::CHECKED) == wanted).await?;
        if holds { Ok(()) } else { Err(Setback::Unticked { target: mention(toggle), wanted }) }
    }

    pub(super) async fn select(&mut self, target: &str, option: &str) -> Result<String> {
        let dropdown = self.target(target, |it| matches!(it.role, Role::Select | Role::Combobox)).await?;
        self.choose(&dropdown, option, false).await?;
        Ok(format!("chose in {}", mention(&dropdown)))
    }

    /// With `or_type`, a field that suggests no such option keeps the text.
    async fn choose(&mut self, dropdown: &Element, option: &str, or_type: bool) -> Result<()> {
        let missing = |options| Setback::NoOption { option: option.into(), options };
        if dropdown.role == Role::Select {
            let labels = || dropdown.options.iter().map(String::as_str);
            let label = labels().find(|label| plain(label) == plain(option)).unwrap_or(option);
            let chosen = self.perform(Action::on(Operation::Select, dropdown.id).with_text(label)).await;
            if matches!(&chosen, Err(Setback::Obstacle(obstacle)) if matches!(**obstacle, Obstacle::Unfit(_))) {
                return Err(missing(control::list(labels(), OPTIONS_BYTES)));
            }
            chosen?;
        } else {
            let before = self.known_page().await?;
            if dropdown.is_typeable() {
                self.write(dropdown, option, Operation::TypeText).await?;
            } else if !dropdown.is(State::EXPANDED) {
                self.perform(Action::on(Operation::Click, dropdown.id)).await?;
            }
            // Only what the dropdown has brought up, so that a like-named link elsewhere is never clicked.
            let mut offered = Snapshot::clone(&*self.known_page().await?);
            offered.elements.retain(|it| it.role == Role::Option || before.element(it.id).is_none());
            match named(&offered, option, is_pressable)? {
                Some(entry) => self.perform(Action::on(Operation::Click, entry.id)).await?,
                None if or_type => {}
                None => return Err(missing(String::new())),
            }
        }
        self.expect(dropdown.id, |now| plain(&now.value) == plain(option)).await.map(drop)
    }

    pub(super) async fn press(&mut self, key: &str, target: Option<String>) -> Result<String> {
        let chord: Chord = key.parse().map_err(|unknown| Setback::Usage(format!("{unknown}")))?;
        let target = match target {
            Some(target) => Some(self.target(&target, is_field).await?.id),
            None => self.fresh_page().await.map(|_| None)?,
        };
        self.take(|page| Proposal::of_manoeuvre(page, Manoeuvre::Press(chord.clone(), target))).await?;
        Ok(format!("pressed {key}"))
    }

    pub(super) async fn act(&mut self, deed: Deed, target: &str, value: Option<String>) -> Result<String> {
        let needed = |what: &str| value.clone().ok_or_else(|| Setback::Usage(format!("give {what} as the value")));
        let suits = match deed {
            Deed::Drag => return self.drag(target, &needed("where to drop it")?).await,
            Deed::Scroll => return self.scroll(target, value.as_deref()).await,
            Deed::Hover => is_pressable,
            Deed::Upload => |element: &Element| element.input == InputKind::File,
            Deed::Check | Deed::Uncheck | Deed::Focus | Deed::Clear => is_field,
        };
        let element = self.target(target, suits).await?;
        let (result, done) = match deed {
            Deed::Check => (self.tick(&element, true).await, "checked"),
            Deed::Uncheck => (self.tick(&element, false).await, "unchecked"),
            Deed::Focus => (self.manoeuvre(Manoeuvre::Focus(element.id)).await, "focused"),
            Deed::Clear => (self.write(&element, "", Operation::TypeText).await, "cleared"),
            Deed::Upload if element.input != InputKind::File => {
                return Err(Setback::Usage(format!(
                    "{} takes no file: name a control of the kind file",
                    mention(&element)
                )));
            }
            Deed::Upload => (self.write(&element, &needed("the file's path")?, Operation::TypeText).await, "set"),
            _ => (self.perform(Action::on(Operation::Hover, element.id)).await, "hovered over"),
        };
        result.map(|()| format!("{done} {}", mention(&element)))
    }

    async fn scroll(&mut self, target: &str, way: Option<&str>) -> Result<String> {
        let operation = |way: &str| match way {
            "up" => Some(Operation::ScrollUp),
            "down" => Some(Operation::ScrollDown),
            _ => None,
        };
        let action = match (operation(target), way) {
            (Some(operation), _) => Action::new(operation),
            (None, way) => {
                let unknown = || Setback::Usage("scroll takes up or down as its value".into());
                let operation = way.map_or(Some(Operation::ScrollTo), operation).ok_or_else(unknown)?;
                Action::on(operation, self.target(target, |_| true).await?.id)
            }
        };
        self.perform(action).await?;
        Ok(if self.known_page().await?.viewport.can_scroll_down { "scrolled" } else { "scrolled, and at the end" }
            .into())
    }

    async fn drag(&mut self, from: &str, to: &str) -> Result<String> {
        let (start, end) = (self.spot(from).await?, self.spot(to).await?);
        self.manoeuvre(Manoeuvre::Drag { from: start, to: end }).await?;
        Ok(format!("dragged {from} to {to}"))
    }

    async fn spot(&mut self, target: &str) -> Result<Spot> {
        if as_ref(target).is_some() {
            return Ok(Spot::Element(self.target(target, |_| true).await?.id));
        }
        let page = self.fresh_page().await?;
        Ok(named(&page, target, |_| true)?
            .map_or_else(|| Spot::Text(target.into()), |element| Spot::Element(element.id)))
    }
}
