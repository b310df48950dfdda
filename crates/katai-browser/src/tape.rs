//! What a person does in the tab, as it is heard from the page and the browser.

use std::sync::Arc;
use std::time::{Duration, Instant};

use katai_core::{Action, Element, InputKind, Operation, Ref, Region, Role, Snapshot, State};
use katai_page::text;
use katai_page::wire::Observation;
use serde::Deserialize;
use serde_json::Value;

use crate::frames::resolve_addresses;

/// The name of the isolated world, and of the function there that reports to Katai.
pub const TAPE: &str = "kataiTaped";
/// More is no demonstration, and each move holds a whole page.
const MOVE_LIMIT: usize = 2000;
/// A request this soon after a press is that press's work.
const WRITE_WINDOW: Duration = Duration::from_secs(2);
/// A page's own "Back" button moves through history this soon after it is let go.
const SCRIPTED_WINDOW: Duration = Duration::from_millis(100);

/// What a person did, from [`Session::record`](crate::Session::record). Secrets are in it only by name.
#[derive(Clone, Debug)]
pub struct Recording {
    pub start: String,
    pub moves: Vec<Recorded>,
    /// The last page that was seen.
    pub end: Arc<Snapshot>,
}

#[derive(Clone, Debug)]
pub struct Recorded {
    /// The page just before. Its refs mean nothing to the session.
    pub page: Arc<Snapshot>,
    pub given: Given,
    /// The page answered it with a request that may have changed something.
    pub wrote: bool,
}

#[derive(Clone, Debug)]
pub enum Given {
    Action(Action),
    /// Typed in the address bar.
    Address(String),
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Message {
    Press { seen: Seen, plain: bool },
    Reacted,
    Double,
    Released,
    Field { seen: Seen, secret: Option<String>, held: String },
    Text { text: String },
    Choose { seen: Seen, label: String },
    Enter { seen: Seen },
}

#[derive(Deserialize)]
struct Seen {
    observation: String,
    target: Ref,
    framed: bool,
}

struct Entry {
    page: Arc<Snapshot>,
    action: Action,
    address: Option<String>,
    wrote: bool,
    /// A press on plain text, to which the page has not reacted.
    is_idle: bool,
    /// What a field held before, for as long as the typing has only added to it.
    held: String,
    /// The kind of secret that the text is.
    secret: Option<String>,
    was_shown: bool,
}

impl Entry {
    fn element(&self) -> Option<&Element> {
        self.page.element(self.action.target?)
    }

    fn text(&self) -> &str {
        self.action.text.as_deref().unwrap_or_default()
    }
}

pub struct Tape {
    /// The tab where it began.
    tab: String,
    entries: Vec<Entry>,
    /// The page as the session last read it.
    pub page: Arc<Snapshot>,
    /// Counts whatever may have changed the page.
    pub turn: u64,
    touched: Instant,
    /// The text that the page reports belongs to the last field that was typed in.
    is_typing: bool,
    /// Where the tab is going, and whether through its history.
    going: Option<(String, bool)>,
    page_asked_to_go: bool,
    dialog: Option<Value>,
}

impl Tape {
    pub fn new(tab: String, page: Arc<Snapshot>) -> Self {
        let (entries, touched) = (Vec::new(), Instant::now());
        Self {
            tab,
            entries,
            page,
            turn: 0,
            touched,
            is_typing: false,
            going: None,
            page_asked_to_go: false,
            dialog: None,
        }
    }

    pub fn hear(&mut self, method: &str, params: &Value) {
        let text = |pointer| params.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let is_own_tab = [text("/frameId"), text("/frame/id")].contains(&&*self.tab);
        match method {
            "Runtime.bindingCalled" if text("/name") == TAPE => {
                serde_json::from_str(text("/payload")).into_iter().for_each(|message| self.take(message));
            }
            "Page.frameRequestedNavigation" if is_own_tab => self.page_asked_to_go = true,
            "Page.frameStartedNavigating" if is_own_tab => {
                let (kind, url) = (text("/navigationType"), text("/url"));
                let revisits = kind.starts_with("history");
                let is_persons =
                    if revisits { self.touched.elapsed() > SCRIPTED_WINDOW } else { kind == "differentDocument" };
                self.going = is_persons.then(|| (url.into(), revisits));
            }
            "Page.frameNavigated" | "Page.navigatedWithinDocument" => {
                self.turn += 1;
                if is_own_tab {
                    self.arrived();
                }
            }
            "Page.javascriptDialogOpening" => self.dialog = Some(params.clone()),
            "Page.javascriptDialogClosed" => self.answered(params["result"] == true, text("/userInput")),
            _ => {}
        }
    }

    /// The page has sent the site something that is not known to be a read.
    pub fn wrote(&mut self) {
        let is_recent = self.touched.elapsed() < WRITE_WINDOW;
        if let Some(last) = self.entries.last_mut().filter(|last| is_recent && !last.action.operation.types()) {
            (last.wrote, last.is_idle) = (true, false);
        }
    }

    /// Each secret that was typed, with its name. Two values of one kind get two names.
    pub fn secrets(&self) -> Vec<(String, &str)> {
        let mut named: Vec<(String, &str)> = Vec::new();
        for (kind, value) in self.entries.iter().filter_map(|entry| Some((entry.secret.as_ref()?, entry.text()))) {
            if !value.is_empty() && named.iter().all(|(_, known)| *known != value) {
                let earlier = named.iter().filter(|(name, _)| name.starts_with(kind)).count();
                named.push((if earlier == 0 { kind.clone() } else { format!("{kind}_{}", earlier + 1) }, value));
            }
        }
        named
    }

    pub fn moves(&self) -> Vec<Recorded> {
        self.entries.iter().filter(|entry| !entry.is_idle).map(|entry| self.recorded(entry)).collect()
    }

    /// The moves that have been completed since the last call.
    pub fn news(&mut self) -> Vec<Recorded> {
        let is_open = |entry: &Entry| entry.action.text.is_some();
        let complete = self.entries.len() - usize::from(self.entries.last().is_some_and(is_open));
        let is_new = |entry: &Entry| !entry.was_shown && !entry.is_idle;
        let news = self.entries[..complete].iter().filter(|it| is_new(it)).map(|it| self.recorded(it)).collect();
        self.entries[..complete].iter_mut().for_each(|entry| entry.was_shown |= !entry.is_idle);
        news
    }

    fn recorded(&self, entry: &Entry) -> Recorded {
        let mut action = entry.action.clone();
        if entry.secret.is_some() {
            let name = self.secrets().into_iter().find(|(_, value)| *value == entry.text());
            action.text = Some(name.map(|(name, _)| format!("{{{{{name}}}}}")).unwrap_or_default());
        } else if let Some(added) = entry.text().strip_prefix(&entry.held).filter(|_| !entry.held.is_empty()) {
            action = Action { operation: Operation::AppendText, ..action.with_text(added.trim_start()) };
        }
        let given = entry.address.clone().map_or(Given::Action(action), Given::Address);
        Recorded { page: entry.page.clone(), given, wrote: entry.wrote }
    }

    fn take(&mut self, message: Message) {
        self.touched = Instant::now();
        self.turn += u64::from(!matches!(message, Message::Text { .. }));
        match message {
            Message::Press { seen, plain } => {
                self.add(seen, Operation::Click).into_iter().for_each(|it| it.is_idle = plain)
            }
            Message::Reacted => self.entries.last_mut().into_iter().for_each(|last| last.is_idle = false),
            Message::Double => self.doubled(),
            Message::Released => {}
            Message::Field { seen, secret, held } => {
                // The page has put a new field in the place of the one that was being typed in.
                let goes_on = |last: &Entry| last.action.operation.types() && !held.is_empty() && last.text() == held;
                self.is_typing = self.entries.last().is_some_and(|last| goes_on(last) && last.secret == secret);
                if !self.is_typing
                    && let Some(entry) = self.add(seen, Operation::TypeText)
                {
                    let is_password = entry.element().is_some_and(|field| field.input == InputKind::Password);
                    entry.secret = secret.or_else(|| is_password.then(|| "password".into()));
                    (entry.held, entry.action.text) = (held.trim_end().into(), Some(held));
                    self.is_typing = true;
                }
            }
            Message::Text { text } => {
                let entry = self.entries.iter_mut().rfind(|entry| entry.action.operation.types());
                if let Some(entry) = entry.filter(|_| self.is_typing) {
                    if !text.starts_with(&entry.held) {
                        entry.held.clear();
                    }
                    entry.action.text = Some(text);
                }
            }
            Message::Choose { seen, label } => {
                let label = text::tidy(&label, text::NAME_LIMIT);
                self.add(seen, Operation::Select).into_iter().for_each(|it| it.action.text = Some(label.clone()));
            }
            Message::Enter { seen } => drop(self.add(seen, Operation::PressEnter)),
        }
    }

    fn add(&mut self, Seen { observation, target, framed }: Seen, operation: Operation) -> Option<&mut Entry> {
        let Observation { mut page, elements, base, .. } = Observation::from_json(&observation).ok()?;
        page.elements = elements.into_iter().map(Element::from).collect();
        let url = page.url.clone();
        resolve_addresses(&mut page, &base, &url);
        if framed {
            page.url.clone_from(&self.page.url);
        }
        self.push(Arc::new(page), Action::on(operation, target))
    }

    fn push(&mut self, page: Arc<Snapshot>, action: Action) -> Option<&mut Entry> {
        self.entries.pop_if(|last| last.is_idle && last.action.target != action.target);
        if self.entries.len() >= MOVE_LIMIT {
            return None;
        }
        let (address, held, secret) = (None, String::new(), None);
        self.entries.push(Entry {
            page,
            action,
            address,
            wrote: false,
            is_idle: false,
            held,
            secret,
            was_shown: false,
        });
        self.entries.last_mut()
    }

    /// Two presses on a button stay two, as it may count them.
    fn doubled(&mut self) {
        let [.., first, second] = &mut self.entries[..] else { return };
        let Some(element) = first.element().filter(|_| first.action.operation == Operation::Click) else { return };
        if matches!(element.role, Role::Text | Role::Heading | Role::Clickable) {
            first.action.operation = Operation::DoubleClick;
            first.is_idle &= second.is_idle;
        } else if element.role != Role::Link && !element.is(State::SUBMITS) {
            return;
        }
        first.wrote |= second.wrote;
        self.entries.pop();
    }

    fn arrived(&mut self) {
        let is_persons = !std::mem::take(&mut self.page_asked_to_go);
        let Some((url, revisits)) = self.going.take().filter(|_| is_persons) else { return };
        // Going forward takes back going back.
        let undoes = |last: &mut Entry| revisits && last.action.operation == Operation::Back && last.page.url == url;
        if self.entries.pop_if(undoes).is_none()
            && let Some(entry) = self.push(self.page.clone(), Action::new(Operation::Back))
        {
            entry.address = (!revisits).then_some(url);
        }
    }

    fn answered(&mut self, is_accepted: bool, answer: &str) {
        self.touched = Instant::now();
        let Some(dialog) = self.dialog.take() else { return };
        match dialog["type"].as_str() {
            Some("confirm" | "prompt") if !is_accepted => drop(self.entries.pop()),
            Some("confirm") => self.wrote(),
            Some("prompt") => {
                // As the session shows a prompt: a field and its button.
                let control =
                    |id, role, name| Element { id: Ref(id), role, name, region: Region::Dialog, ..Element::default() };
                let question = text::name(dialog["message"].as_str().unwrap_or_default());
                let field = Element { input: InputKind::Text, ..control(1, Role::Textbox, question) };
                let elements = vec![field, control(2, Role::Button, "OK".into())];
                let page = Arc::new(Snapshot { url: self.page.url.clone(), elements, ..Snapshot::default() });
                self.push(page.clone(), Action::on(Operation::TypeText, Ref(1)).with_text(answer));
                self.push(page, Action::on(Operation::Click, Ref(2)));
            }
            _ => {}
        }
    }
}
