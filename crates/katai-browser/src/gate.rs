//! What waits for approval. Most is told before the click, from the snapshot. The rest is caught on its way to the
//! network, and is then failed at once, never held: Chrome lets a held request go when its debugger detaches.

mod forecast;
mod purpose;
mod repeat;
mod request;
mod writes;

use std::collections::HashSet;

use katai_core::policy::{Approval, Origin, Policy, Refusal, Risk};
use katai_core::{InputKind, Ref};
use katai_page::text;
use katai_page::wire::PASSWORD_MASK;
use url::Url;

pub use self::forecast::{Forecast, Gesture, forecast};
use self::purpose::{Message, Purpose};
pub use self::repeat::only_reads;
use self::request::Http;
pub use self::request::Outgoing;
use crate::secrets;

/// Shorter text turns up in requests by chance.
const SHORTEST_TRACKED: usize = 3;
const FIELD_LIMIT: usize = 30;
const ROUTINE_LIMIT: usize = 1000;

pub fn origin(url: &str) -> Origin {
    Url::parse(url).map_or_else(
        |_| Origin::default(),
        |url| Origin { scheme: url.scheme().into(), host: url.host_str().unwrap_or_default().into(), port: url.port() },
    )
}

pub enum Verdict {
    Pass,
    /// Send this approved request in its place.
    Replace(Box<Outgoing>),
    Refuse(Refusal),
    Stop,
    /// Fail it and ask nobody: it is an advert's or a tracker's, or nothing that the action was for.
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
    /// The page's address.
    pub url: String,
}

/// One spelling of a text that has been typed into this page and not yet sent with approval.
#[derive(Debug)]
struct Typed {
    field: Ref,
    spelling: String,
    awaits_submit: bool,
}

#[derive(Debug, Default)]
pub struct Gate {
    pub policy: Policy,
    pub start: Option<Origin>,
    /// A person has the window.
    pub lifted: bool,
    /// An action is under way, until it settles or the page is replaced.
    under_way: bool,
    /// What was last done to this document.
    gesture: Gesture,
    pub grant: Option<Grant>,
    /// That of the latest action.
    scene: Option<Scene>,
    typed: Vec<Typed>,
    /// The field that is being typed in, and the spellings of its new text.
    typing: Option<(Ref, Vec<String>)>,
    /// The spellings of what has been typed into password fields.
    passwords: Vec<String>,
    /// Requests that were stopped and then approved. Each passes once.
    permits: Vec<Outgoing>,
    /// The signatures of what this document has sent by itself, and may send again during an action.
    routine: HashSet<u64>,
    /// An approved action has ended in this document, so a write that comes by itself may be that action's, late.
    was_approved: bool,
    /// How many requests that may change something have been let go with approval or trust.
    pub approved_writes: usize,
    /// The frame and the address of a move through history that has begun.
    pub revisit: Option<(String, String)>,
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

    /// With no gesture of its own, as when waiting, an action carries on the last one.
    pub fn begin(&mut self, gesture: Option<Gesture>, grant: Option<Grant>, scene: Scene) {
        (self.under_way, self.grant, self.scene) = (true, grant, Some(scene));
        if let Some(gesture) = gesture {
            self.gesture = gesture;
        }
    }

    pub fn end(&mut self) {
        (self.under_way, self.typing) = (false, None);
        if self.grant.take().is_some_and(|grant| grant.approved) {
            self.typed.clear();
            (self.gesture, self.was_approved) = (Gesture::None, true);
        }
    }

    pub fn page_replaced(&mut self) {
        (self.under_way, self.gesture, self.was_approved) = (false, Gesture::None, false);
        self.typed.clear();
        self.routine.clear();
    }

    /// A press that leads to another of the page's routes was a link in all but markup.
    pub fn routed(&mut self, url: &str) {
        let route = |url: &str| match url.split_once('#') {
            Some((address, fragment)) if !fragment.contains('/') => address.to_owned(),
            _ => url.to_owned(),
        };
        let has_moved = self.scene.as_ref().is_some_and(|scene| route(&scene.url) != route(url));
        if has_moved && matches!(self.gesture, Gesture::Commanding | Gesture::Choosing | Gesture::Following(_)) {
            self.gesture = Gesture::Viewing;
        }
    }

    pub fn begin_typing(&mut self, field: Ref, text: &str, is_secret: bool) {
        let Gesture::Typing(kind) = self.gesture else { return };
        self.typing = Some((field, secrets::spellings(text).into_iter().collect()));
        if is_secret || !kind.is_query {
            self.note_typed(field, text, kind.input, kind.awaits_submit);
        }
    }

    pub fn note_typed(&mut self, field: Ref, text: &str, input: InputKind, awaits_submit: bool) {
        for spelling in secrets::spellings(text).into_iter().filter(|_| text.len() >= SHORTEST_TRACKED) {
            self.passwords.extend((input == InputKind::Password).then(|| spelling.clone()));
            self.typed.push(Typed { field, spelling, awaits_submit });
        }
    }

    /// Masks, in an address or a request, what was typed into a password field as plain text.
    pub fn mask_passwords(&self, text: &str) -> String {
        self.passwords.iter().fold(text.to_owned(), |text, password| {
            text.replace(&format!("={password}"), &format!("={PASSWORD_MASK}"))
                .replace(&format!("\"{password}\""), &format!("\"{PASSWORD_MASK}\""))
                .replace(&format!("\n{password}\r"), &format!("\n{PASSWORD_MASK}\r"))
        })
    }

    pub fn permit(&mut self, request: Outgoing) {
        self.permits.push(request);
        self.approved_writes += 1;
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

    pub fn judge(&mut self, outgoing: &Outgoing, in_top_frame: bool) -> Verdict {
        let verdict = self.verdict(outgoing, in_top_frame);
        let is_approved = self.under_way && self.confirms(&outgoing.request.url);
        self.approved_writes += usize::from(matches!(verdict, Verdict::Pass) && is_approved && outgoing.may_write());
        verdict
    }

    fn verdict(&mut self, outgoing: &Outgoing, in_top_frame: bool) -> Verdict {
        let Http { url, method, .. } = &outgoing.request;
        if self.lifted {
            return Verdict::Pass;
        }
        if outgoing.is_document() {
            if let Err(refusal) = self.may_open(url) {
                return Verdict::Refuse(refusal);
            }
            // Going back to a form's answer looks like posting it again, but Chrome takes that only from its cache.
            if self.revisit.take_if(|(frame, to)| *frame == outgoing.frame_id && to.starts_with(url)).is_some() {
                return Verdict::Pass;
            }
            let replays =
                |permit: &Outgoing| permit.is_document() && permit.whole_body().is_some() && permit.request.url == *url;
            if let Some(index) = self.permits.iter().position(replays) {
                return Verdict::Replace(Box::new(self.permits.remove(index)));
            }
        }
        let to = origin(url);
        if self.policy.trusts(&to) {
            return Verdict::Pass;
        }
        let reads = outgoing.has_safe_method();
        let body = String::from_utf8_lossy(&outgoing.known_body()).into_owned();
        let is_carried = |typed: &&Typed| body.contains(&typed.spelling) || url.contains(&typed.spelling);
        let carried: Vec<&Typed> = self.typed.iter().filter(is_carried).collect();
        let is_elsewhere = self.start.as_ref().is_some_and(|start| !to.is_on_site(start));
        let leaks = self.policy.strict
            && is_elsewhere
            && !(outgoing.is_document() && in_top_frame && reads)
            && (!reads || outgoing.is_scripted() && url.contains('?') || !carried.is_empty());
        // An advert or a tracker is not sent the user's credentials.
        let is_own = self.is_own(&to) || outgoing.header("authorization").is_some();
        let unapproved = match outgoing.is_document() {
            _ if reads => Verdict::Pass,
            true if self.under_way || in_top_frame && self.scene.is_some() => Verdict::Stop,
            true if carried.is_empty() => Verdict::Pass,
            true => Verdict::Stop,
            false => self.judge_script(outgoing, &carried, is_own),
        };
        if matches!(unapproved, Verdict::Pass) && !leaks {
            let is_late = || self.was_approved && Message::of(outgoing).purpose() == Purpose::Writes;
            if !reads && !self.under_way && self.routine.len() < ROUTINE_LIMIT && !is_late() {
                self.routine.insert(outgoing.signature());
            }
            return Verdict::Pass;
        }
        let is_same = |permit: &Outgoing| {
            permit.endpoint() == outgoing.endpoint()
                && Message::of(permit).operations() == Message::of(outgoing).operations()
        };
        if let Some(index) = self.permits.iter().position(is_same) {
            self.permits.remove(index);
            return Verdict::Pass;
        }
        let acted_in = self.scene.as_ref().and_then(|scene| scene.frame.as_ref());
        let in_other_frame = !in_top_frame && acted_in != Some(&outgoing.frame_id);
        let is_tracking = !is_own && (in_other_frame || outgoing.is_scripted() && method == "POST" && !leaks);
        match self.grant.as_mut().filter(|grant| grant.approved || reads || method == "POST") {
            Some(grant) if outgoing.is_document() && to.is_on_site(&grant.to) => {
                let is_first = !std::mem::replace(&mut grant.posted, true);
                if is_first || outgoing.redirected_request_id.is_some() { Verdict::Pass } else { Verdict::Stop }
            }
            // A script's submission can take several requests, to the site's own API on another host.
            Some(grant) if !outgoing.is_document() && (to.is_on_site(&grant.to) || grant.approved && !leaks) => {
                Verdict::Pass
            }
            _ if is_tracking || matches!(unapproved, Verdict::Drop) => Verdict::Drop,
            _ => Verdict::Stop,
        }
    }

    /// What becomes of a script's POST, PUT, PATCH or DELETE that nobody has approved.
    fn judge_script(&self, outgoing: &Outgoing, carried: &[&Typed], is_own: bool) -> Verdict {
        let message = Message::of(outgoing);
        let purpose = message.purpose();
        if !carried.is_empty() {
            return self.judge_typed(purpose, carried);
        }
        let writes = purpose == Purpose::Writes;
        let is_incidental = !self.under_way || !is_own || outgoing.resource_type == "Ping";
        if purpose == Purpose::Reads || !writes && is_incidental || self.routine.contains(&outgoing.signature()) {
            return Verdict::Pass;
        }
        match &self.gesture {
            Gesture::None => Verdict::Pass,
            Gesture::Passing if writes => Verdict::Drop,
            Gesture::Passing | Gesture::Viewing if !writes => Verdict::Pass,
            // A link that a script takes over may load its page by POST, or may be a button in disguise.
            Gesture::Following(link) if !writes && !message.has_token() && *link != outgoing.request.url => {
                Verdict::Pass
            }
            // The text may be in it all the same, encoded.
            Gesture::Typing(_) => self.judge_typed(purpose, &[]),
            _ => Verdict::Stop,
        }
    }

    /// Typed text leaves with its form. Before that it goes only for suggestions and checks, while it is typed.
    fn judge_typed(&self, purpose: Purpose, carried: &[&Typed]) -> Verdict {
        let can_wait = match self.gesture {
            Gesture::Typing(field) => {
                let is_prose = matches!(field.input, InputKind::Multiline | InputKind::Password) && !field.is_query;
                let looks_up = match purpose {
                    Purpose::Reads | Purpose::Checks => !is_prose,
                    Purpose::Unknown => field.suggests || field.is_query,
                    Purpose::Writes => false,
                };
                if looks_up && carried.iter().all(|typed| self.is_being_typed(typed)) {
                    return Verdict::Pass;
                }
                !carried.is_empty() || field.awaits_submit || field.is_query
            }
            Gesture::Commanding | Gesture::Viewing | Gesture::Following(_) => !self.under_way,
            Gesture::None | Gesture::Passing | Gesture::Choosing => true,
        };
        if can_wait && carried.iter().all(|typed| typed.awaits_submit) { Verdict::Drop } else { Verdict::Stop }
    }

    fn is_being_typed(&self, Typed { field, spelling, .. }: &Typed) -> bool {
        let is_new = |new: &String| new.contains(spelling);
        self.typing.as_ref().is_some_and(|(current, new)| current == field || new.iter().any(is_new))
    }

    /// What a stopped request would have sent. `mask` hides secrets, and is applied before anything is cut.
    pub fn approval_for(&self, outgoing: &Outgoing, mask: impl Fn(&str) -> String) -> Approval {
        let mask = |text: &str| self.mask_passwords(&mask(text));
        let body = mask(&String::from_utf8_lossy(&outgoing.known_body()));
        let whole = || (!body.is_empty()).then(|| ("body".to_owned(), body.clone())).into_iter().collect();
        let mut fields = outgoing.form_fields(&body).unwrap_or_else(whole);
        fields.truncate(FIELD_LIMIT);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_approved_write_that_comes_late_does_not_excuse_the_next_one_like_it() {
        let url = "https://shop.test/";
        let scene = || Scene { frame: None, origins: vec![origin(url)], url: url.into() };
        let removal = |item: u8| Outgoing::post(&format!("{url}items/{item}/delete"), "", "");
        let mut gate = Gate::default();
        gate.begin(Some(Gesture::Commanding), Some(Grant::new(url, true)), scene());
        gate.end();
        assert!(matches!(gate.judge(&removal(4), true), Verdict::Pass));
        gate.begin(Some(Gesture::Commanding), None, scene());
        assert!(matches!(gate.judge(&removal(5), true), Verdict::Stop));
    }
}
