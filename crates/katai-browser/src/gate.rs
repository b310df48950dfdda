//! What waits for approval. Most is told before the click, from the snapshot. The rest is caught on its way to the
//! network, and is then failed at once, never held: Chrome lets a held request go when its debugger detaches.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use katai_core::policy::{self, Approval, Origin, Policy, Refusal, Risk};
use katai_core::{Action, Element, InputKind, Operation, Ref, Role, Snapshot, State};
use katai_page::text;
use katai_page::wire::PASSWORD_MASK;
use serde::Deserialize;
use url::Url;

use crate::secrets;

/// Shorter text turns up in requests by chance.
const SHORTEST_TRACKED: usize = 3;
const FIELD_LIMIT: usize = 30;
const QUERY_WORDS: &str = "search|find|filter|filters|look up|lookup|query|keyword|keywords|q";
/// What the two ends of a journey are called.
const JOURNEY_ENDS: [&str; 2] = ["from|origin|departure", "to|destination|arrival"];

pub fn origin(url: &str) -> Origin {
    Url::parse(url).map_or_else(
        |_| Origin::default(),
        |url| Origin { scheme: url.scheme().into(), host: url.host_str().unwrap_or_default().into(), port: url.port() },
    )
}

/// What an action would set off, as far as the snapshot tells.
pub enum Forecast {
    Harmless,
    /// It sends a search form to this address.
    Search(String),
    Needs(Approval),
}

/// `at` is the address of the target's own frame.
pub fn forecast(snapshot: &Snapshot, action: &Action, target: &Element, at: &str) -> Forecast {
    let approval = |risk, subject: &Element, destination: &str, fields| {
        Forecast::Needs(Approval { risk, subject: label(subject), destination: destination.into(), fields })
    };
    let members = || snapshot.elements.iter().filter(|other| other.form.is_some() && other.form == target.form);
    let form = snapshot.form_of(target);
    if action.operation.types() && target.input == InputKind::File {
        let file = vec![(label(target), action.text.clone().unwrap_or_default())];
        return approval(Risk::Upload, target, form.map_or(at, |form| &form.action), file);
    }
    let presses = match action.operation {
        Operation::Click | Operation::DoubleClick => true,
        Operation::PressEnter => target.input == InputKind::None,
        _ => return Forecast::Harmless,
    };
    let enters = action.operation == Operation::PressEnter
        && (target.role.is_toggle() || !matches!(target.input, InputKind::None | InputKind::Multiline));
    let Some(form) = form.filter(|_| enters || presses && target.is(State::SUBMITS)) else {
        if !presses || !policy::is_consequential(target) {
            return Forecast::Harmless;
        }
        let row = Some(snapshot.row_of(target)).filter(|row| !row.is_empty()).map(|row| ("in".into(), row.into()));
        let destination = if target.href.starts_with("http") { &target.href } else { at };
        return approval(Risk::Click, target, destination, row.into_iter().collect());
    };
    let button = if enters { members().find(|member| member.is(State::SUBMITS)).unwrap_or(target) } else { target };
    let destination = if button.href.is_empty() { &form.action } else { &button.href };
    if form.searches && (!policy::is_consequential(button) || button.name.eq_ignore_ascii_case("submit")) {
        return if in_search(snapshot, target) { Forecast::Search(destination.clone()) } else { Forecast::Harmless };
    }
    let fields = members().filter_map(|field| match field.role.is_toggle() {
        true => field.is(State::CHECKED).then(|| (label(field), "on".into())),
        false => (!field.value.is_empty()).then(|| (label(field), field.value.clone())),
    });
    approval(Risk::Submit, button, destination, fields.collect())
}

fn label(element: &Element) -> String {
    [&element.name, &element.hint]
        .into_iter()
        .find(|text| !text.is_empty())
        .cloned()
        .unwrap_or(element.role.as_str().into())
}

/// Whether text typed here only looks something up.
pub fn is_query(snapshot: &Snapshot, field: &Element) -> bool {
    let is_end = |field: &Element, end| field.role == Role::Combobox && says(field, end);
    let in_journey = JOURNEY_ENDS.iter().any(|end| is_end(field, end))
        && JOURNEY_ENDS.iter().all(|end| snapshot.elements.iter().any(|other| is_end(other, end)));
    let suggests = field.role == Role::Combobox && snapshot.form_of(field).is_some_and(|form| form.searches);
    says_search(field) || in_search(snapshot, field) || in_journey || suggests
}

/// Whether an element's form says that it searches. One that merely looks like browsing has no cause to post.
fn in_search(snapshot: &Snapshot, element: &Element) -> bool {
    let mut members = snapshot.elements.iter().filter(|other| other.form == element.form);
    snapshot.form_of(element).is_some_and(|form| {
        form.searches && (form.posts || text::mentions(&form.name, QUERY_WORDS) || members.any(says_search))
    })
}

fn says_search(element: &Element) -> bool {
    element.role == Role::Searchbox || says(element, QUERY_WORDS)
}

fn says(element: &Element, words: &str) -> bool {
    text::mentions(&element.name, words) || text::mentions(&element.hint, words)
}

/// A request as the browser reports it, before it has left.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Outgoing {
    pub frame_id: String,
    pub resource_type: String,
    pub request: Http,
    redirected_request_id: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Http {
    pub url: String,
    pub method: String,
    pub headers: HashMap<String, String>,
    #[serde(default)]
    post_data_entries: Vec<Part>,
}

#[derive(Clone, Debug, Deserialize)]
struct Part {
    /// Missing for a file.
    bytes: Option<String>,
}

impl Outgoing {
    pub fn is_document(&self) -> bool {
        self.resource_type == "Document"
    }

    fn known_body(&self) -> Vec<u8> {
        let parts = self.request.post_data_entries.iter();
        parts.filter_map(|part| STANDARD.decode(part.bytes.as_ref()?).ok()).flatten().collect()
    }

    /// The body in base64, when the request is a form's and can be made again from what is known of it.
    pub fn replayable_body(&self) -> Option<String> {
        let is_whole = self.request.post_data_entries.iter().all(|part| part.bytes.is_some());
        (self.is_document() && is_whole).then(|| STANDARD.encode(self.known_body()))
    }

    /// The address without its query, which often holds a token that changes.
    fn endpoint(&self) -> (String, String) {
        (self.request.method.clone(), self.request.url.split('?').next().unwrap_or_default().to_owned())
    }
}

pub enum Verdict {
    Pass,
    /// Send this approved request in its place.
    Replace(Box<Outgoing>),
    Refuse(Refusal),
    Stop,
    /// Fail it and ask nobody: it is another site's advert or tracker.
    Drop,
}

/// What the action under way may send.
#[derive(Debug)]
pub struct Grant {
    pub to: Origin,
    /// The user agreed to it, and so to the page's "are you sure?". Without that, the only write that passes is a POST.
    pub approved: bool,
    /// A form is posted once for each approval.
    pub posted: bool,
}

impl Grant {
    pub fn new(to: &str, approved: bool) -> Self {
        Self { to: origin(to), approved, posted: false }
    }
}

/// Where an action takes place.
#[derive(Debug)]
pub struct Scene {
    /// The target's frame.
    pub frame: Option<String>,
    /// That frame's and the page's.
    pub origins: Vec<Origin>,
}

#[derive(Debug, Default)]
pub struct Gate {
    pub policy: Policy,
    pub start: Option<Origin>,
    /// A person has the window.
    pub lifted: bool,
    /// The operation under way, until it settles or the page is replaced.
    pub operation: Option<Operation>,
    pub grant: Option<Grant>,
    /// That of the latest action.
    scene: Option<Scene>,
    /// The spellings of what has been typed into this page's fields and not yet sent with approval.
    typed: Vec<(Ref, String)>,
    /// The field that is being typed in, and the spellings of its new text.
    typing: Option<(Ref, Vec<String>)>,
    /// The spellings of what has been typed into password fields.
    passwords: Vec<String>,
    /// Requests that were stopped and then approved. Each passes once.
    permits: Vec<Outgoing>,
}

impl Gate {
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    /// The user has named a new address to start from.
    pub fn restart(&mut self, start: Origin) {
        let (policy, passwords) = (std::mem::take(&mut self.policy), std::mem::take(&mut self.passwords));
        *self = Self { start: Some(start), passwords, ..Self::new(policy) };
    }

    pub fn begin(&mut self, operation: Operation, grant: Option<Grant>, scene: Scene) {
        (self.operation, self.grant, self.scene) = (Some(operation), grant, Some(scene));
    }

    pub fn end(&mut self) {
        (self.operation, self.typing) = (None, None);
        if self.grant.take().is_some_and(|grant| grant.approved) {
            self.typed.clear();
        }
    }

    pub fn page_replaced(&mut self) {
        self.operation = None;
        self.typed.clear();
    }

    pub fn begin_typing(&mut self, field: Ref, text: &str) {
        self.typing = Some((field, secrets::spellings(text).into_iter().collect()));
    }

    pub fn note_typed(&mut self, field: Ref, text: &str, input: InputKind) {
        if text.len() >= SHORTEST_TRACKED {
            self.typed.extend(secrets::spellings(text).into_iter().map(|spelling| (field, spelling)));
            self.passwords.extend(secrets::spellings(text).into_iter().filter(|_| input == InputKind::Password));
        }
    }

    /// Masks, in an address or a request, what was typed into a password field as plain text.
    pub fn mask_passwords(&self, text: &str) -> String {
        self.passwords.iter().fold(text.to_owned(), |text, password| {
            text.replace(&format!("={password}"), &format!("={PASSWORD_MASK}"))
                .replace(&format!("\"{password}\""), &format!("\"{PASSWORD_MASK}\""))
                .replace(&format!("\n{password}\r"), PASSWORD_MASK)
        })
    }

    pub fn permit(&mut self, request: Outgoing) {
        self.permits.push(request);
    }

    pub fn may_open(&self, url: &str) -> Result<(), Refusal> {
        self.start.as_ref().map_or(Ok(()), |start| self.policy.may_open(&origin(url), start))
    }

    /// Whether a `confirm()` on this page is answered OK unasked.
    pub fn confirms(&self, url: &str) -> bool {
        self.policy.trusts(&origin(url)) || self.grant.as_ref().is_some_and(|grant| grant.approved)
    }

    /// Whether `to` may be the site's own. An API is often on a sibling host, so the last two labels decide.
    pub fn is_own(&self, to: &Origin) -> bool {
        let is_kin = |own: &Origin| own.host.rsplit('.').take(2).eq(to.host.rsplit('.').take(2));
        let scene = self.scene.iter().flat_map(|scene| &scene.origins);
        self.start.iter().chain(scene).any(|own| to.is_on_site(own) || is_kin(own))
    }

    /// Suggestions and checks of a field are fetched as it is typed in, so its own text may go meanwhile.
    fn is_being_typed(&self, (field, text): &(Ref, String)) -> bool {
        self.typing.as_ref().is_some_and(|(current, new)| current == field || new.iter().any(|new| new.contains(text)))
    }

    pub fn judge(&mut self, outgoing: &Outgoing, in_top_frame: bool) -> Verdict {
        let Http { url, method, .. } = &outgoing.request;
        if self.lifted {
            return Verdict::Pass;
        }
        if let Some(refusal) = self.may_open(url).err().filter(|_| outgoing.is_document()) {
            return Verdict::Refuse(refusal);
        }
        let replays = |permit: &Outgoing| {
            permit.replayable_body().is_some() && outgoing.is_document() && permit.request.url == *url
        };
        if let Some(index) = self.permits.iter().position(replays) {
            return Verdict::Replace(Box::new(self.permits.remove(index)));
        }
        let to = origin(url);
        if self.policy.trusts(&to) {
            return Verdict::Pass;
        }
        if let Some(index) = self.permits.iter().position(|permit| permit.endpoint() == outgoing.endpoint()) {
            self.permits.remove(index);
            return Verdict::Pass;
        }
        let reads = matches!(method.as_str(), "GET" | "HEAD" | "OPTIONS");
        let body = String::from_utf8_lossy(&outgoing.known_body()).into_owned();
        let carried = || self.typed.iter().filter(|(_, typed)| body.contains(typed) || url.contains(typed));
        let is_elsewhere = self.start.as_ref().is_some_and(|start| !to.is_on_site(start));
        let is_scripted = matches!(outgoing.resource_type.as_str(), "XHR" | "Fetch" | "Ping");
        let leaks = self.policy.strict
            && is_elsewhere
            && !(outgoing.is_document() && in_top_frame && reads)
            && (!reads || is_scripted && url.contains('?') || carried().next().is_some());
        let sends = match self.operation {
            _ if reads => false,
            _ if outgoing.is_document() && in_top_frame => self.scene.is_some(),
            Some(_) if outgoing.is_document() || method != "POST" => true,
            _ => carried().any(|typed| !self.is_being_typed(typed)),
        };
        let acted_in = self.scene.as_ref().and_then(|scene| scene.frame.as_ref());
        let in_other_frame = !in_top_frame && acted_in != Some(&outgoing.frame_id);
        let is_tracking = !self.is_own(&to) && (in_other_frame || is_scripted && method == "POST" && !leaks);
        match self.grant.as_mut().filter(|grant| grant.approved || reads || method == "POST") {
            _ if !sends && !leaks => Verdict::Pass,
            Some(grant) if outgoing.is_document() && to.is_on_site(&grant.to) => {
                let is_first = !std::mem::replace(&mut grant.posted, true);
                if is_first || outgoing.redirected_request_id.is_some() { Verdict::Pass } else { Verdict::Stop }
            }
            // A script's submission can take several requests, to the site's own API on another host.
            Some(grant) if !outgoing.is_document() && (to.is_on_site(&grant.to) || grant.approved && !leaks) => {
                Verdict::Pass
            }
            _ if is_tracking => Verdict::Drop,
            _ => Verdict::Stop,
        }
    }

    /// What a stopped request would have sent. `mask` hides secrets, and is applied before anything is cut.
    pub fn approval_for(&self, outgoing: &Outgoing, mask: impl Fn(&str) -> String) -> Approval {
        let mask = |text: &str| self.mask_passwords(&mask(text));
        let body = mask(&String::from_utf8_lossy(&outgoing.known_body()));
        let is_form = |(name, value): (&String, &String)| {
            name.eq_ignore_ascii_case("content-type") && value.contains("urlencoded")
        };
        let mut fields: Vec<(String, String)> = match outgoing.request.headers.iter().any(is_form) {
            true => url::form_urlencoded::parse(body.as_bytes()).into_owned().take(FIELD_LIMIT).collect(),
            false => (!body.is_empty()).then(|| ("body".to_owned(), body)).into_iter().collect(),
        };
        for (name, value) in &mut fields {
            // The browser may have filled in a password itself.
            let is_password = ["pass", "pwd"].iter().any(|word| name.to_lowercase().contains(word));
            *value = if is_password { PASSWORD_MASK.into() } else { text::tidy(value, text::VALUE_LIMIT) };
            *name = text::tidy(name, text::NAME_LIMIT);
        }
        let Http { url, method, .. } = &outgoing.request;
        Approval { risk: Risk::Request, subject: method.clone(), destination: mask(url), fields }
    }
}
