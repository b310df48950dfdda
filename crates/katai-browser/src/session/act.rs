//! From a proposal to its effect: the checks, the gate, the input and the wait.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::page::ReloadParams;
use katai_core::diff::Diff;
use katai_core::policy::Challenge;
use katai_core::{Action, Element, InputKind, Notice, NoticeKind, Operation, Role, Snapshot, State};
use katai_page::text;

use super::review::Again;
use super::settle::{Expectation, Settled};
use super::{EXPIRED, Manoeuvre, Session};
use crate::error::{Error, Result};
use crate::gate::{self, Forecast, Gesture, Grant, Scene};
use crate::monitor::{self, Stopped};
use crate::outcome::{DialogKind, Effect, Obstacle, Outcome, Proposal, Unfit};
use crate::secrets::Secrets;
use crate::world::Look;

/// Why an action goes no further.
pub(super) enum Halt {
    Obstacle(Obstacle),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<Unfit> for Halt {
    fn from(unfit: Unfit) -> Self {
        Self::Obstacle(Obstacle::Unfit(unfit))
    }
}

/// An action that has passed its checks.
pub(super) struct Step<'a> {
    pub action: &'a Action,
    pub target: Option<Element>,
    /// With its secrets resolved.
    pub text: Option<String>,
    pub has_secret: bool,
    pub gesture: Option<Gesture>,
    pub declined_cookies: Option<String>,
}

impl Step<'_> {
    fn again(&self, now: &Snapshot) -> Again {
        let looks = |element: &Element| {
            (
                element.name.clone(),
                element.value.clone(),
                element.state & (State::CHECKED | State::SELECTED | State::DISABLED),
            )
        };
        match &self.target {
            _ if self.action.operation.types() => Again::Typed,
            Some(then) if now.element(then.id).map(looks) == Some(looks(then)) => Again::Same,
            _ => Again::Other,
        }
    }
}

impl Session {
    /// Checks the proposal against the page and the policy, carries it out, and waits for the page to settle.
    /// DONE and BLOCKED touch nothing, and answer with a fresh snapshot.
    pub async fn act(&mut self, proposal: Proposal) -> Result<Outcome> {
        let Proposal { snapshot, action, manoeuvre } = proposal;
        if !self.latest.as_ref().is_some_and(|latest| Arc::ptr_eq(latest, &snapshot)) {
            return Ok(Outcome::Stopped(Obstacle::Stale));
        }
        self.link.update(|state| state.is_asking = false);
        let result = self.carry_out(&snapshot, &action, manoeuvre).await;
        self.link.update(|state| {
            state.acting = false;
            state.gate.end();
            // One that opened just as the action ended has nobody left to answer it.
            if let Some(dialog) = state.dialog.take_if(|dialog| dialog.kind == DialogKind::Confirm) {
                self.link.monitor.answer(state, dialog, false);
            }
        });
        match result {
            Ok(effect) => Ok(Outcome::Acted(Box::new(effect))),
            Err(halt) => {
                self.latest = None;
                match halt {
                    Halt::Obstacle(obstacle) => Ok(Outcome::Stopped(obstacle)),
                    Halt::Error(error) => Err(error),
                }
            }
        }
    }

    async fn carry_out(
        &mut self,
        before: &Snapshot,
        action: &Action,
        manoeuvre: Option<Manoeuvre>,
    ) -> Result<Effect, Halt> {
        // A request may have been stopped since the last action. DONE must not go by as if it had been sent.
        self.link.update(|state| state.stopped.retain(|stopped| matches!(stopped, Stopped::Unapproved { .. })));
        if self.review_stopped(Again::Other).await? {
            return Err(Obstacle::Stale.into());
        }
        let tab = self.link.tab()?.target;
        if action.operation.ends_run() {
            let snapshot = self.read().await?;
            return Ok(self.effect(before, Settled { snapshot, pending: Vec::new() }, &tab, None));
        }
        let (mut step, grant) = self.check(before, action).await.map_err(stale_if_gone)?;
        step.gesture = manoeuvre.as_ref().and_then(|it| it.gesture(action.operation)).or(step.gesture);
        self.passing_notices.clear();
        let frame = step.target.as_ref().and_then(|target| self.frames.listed.get(self.frames.frame_of(target.id)));
        let origins =
            frame.map(|frame| &frame.url).into_iter().chain([&before.url]).map(|url| gate::origin(url)).collect();
        let frame = frame.map(|frame| frame.id.clone());
        self.link.update(|state| {
            (state.acting, state.wrote) = (true, false);
            let unawaited = state.downloads.iter().filter(|_| action.operation != Operation::Wait);
            state.earlier_downloads = unawaited.map(|(id, _)| id.clone()).collect();
            let scene = Scene { frame: frame.clone(), origins, url: before.url.clone() };
            state.gate.begin(step.gesture.take(), grant, scene);
        });
        match &self.prompt {
            Some(prompt) => self.act_on_prompt(prompt, action, step.text.as_deref())?,
            None => match self.perform(&mut step, manoeuvre).await {
                Err(Halt::Error(Error::DialogOpen)) => {}
                performed => performed.map_err(stale_if_gone)?,
            },
        }
        let expects_change = matches!(action.operation, Operation::Click | Operation::PressEnter | Operation::Wait);
        let expectation = Expectation { frame: frame.as_deref(), before: Some(before), expects_change };
        let mut has_reloaded = false;
        loop {
            match self.settle(expectation).await {
                Err(Error::DialogOpen) => self.review_confirm().await?,
                settled => {
                    let settled = settled?;
                    let page = &settled.snapshot;
                    let has_expired = page.notices.iter().any(|notice| notice.text.ends_with(EXPIRED));
                    // A site that has taken a form may still be too busy with it to show the next page.
                    let is_busy =
                        |state: &monitor::State| state.wrote && state.was_redirected && page.status >= Some(500);
                    if action.operation == Operation::Back && has_expired && page.can_go_back {
                        self.go_back().await?;
                    } else if !has_reloaded && is_busy(&self.link.state()) {
                        has_reloaded = true;
                        self.load(ReloadParams::default()).await?;
                    } else if !self.review_stopped(step.again(page)).await? {
                        return Ok(self.effect(before, settled, &tab, step.declined_cookies));
                    }
                }
            }
        }
    }

    async fn check<'a>(&mut self, before: &Snapshot, action: &'a Action) -> Result<(Step<'a>, Option<Grant>), Halt> {
        let operation = action.operation;
        let focused = || before.elements.iter().find(|element| element.is(State::FOCUSED));
        let target = match action.target {
            Some(id) => Some(before.element(id).ok_or(Obstacle::Stale)?),
            None if operation == Operation::PressEnter => Some(focused().ok_or(Unfit::NoTarget)?),
            None => None,
        };
        let gesture = (operation != Operation::Wait).then_some(Gesture::Passing);
        let mut step = Step { action, target: None, text: None, has_secret: false, gesture, declined_cookies: None };
        let Some(target) = target else {
            return match operation {
                Operation::ScrollUp | Operation::ScrollDown | Operation::Back | Operation::Wait => Ok((step, None)),
                _ => Err(Unfit::NoTarget.into()),
            };
        };
        let (now, target) = self.find_again(before, target).await?;
        check_fit(action, &target)?;
        let at = self.frames.listed.get(self.frames.frame_of(target.id)).map_or(&now.url, |frame| &frame.url).clone();
        if matches!(operation, Operation::Click | Operation::DoubleClick | Operation::PressEnter)
            && !target.href.is_empty()
        {
            let may_open = self.link.state().gate.may_open(&target.href);
            may_open.map_err(|refusal| Obstacle::Refused { url: target.href.clone(), refusal })?;
        }
        if let Some(text) = &action.text {
            let secret = Secrets::names(text).next().filter(|_| operation.types());
            step.has_secret = secret.is_some();
            step.text = Some(secret.map_or_else(|| Ok(text.clone()), |name| self.resolve_secrets(text, name, &at))?);
        }
        let forecast = gate::forecast(&now, action, &target, &self.mask(&at));
        let grant = match forecast {
            Forecast::Harmless => None,
            Forecast::Search(destination) => Some(Grant::new(&destination, false)),
            Forecast::Needs(approval) => {
                let may_open = self.link.state().gate.may_open(&approval.destination);
                may_open.map_err(|refusal| Obstacle::Refused { url: approval.destination.clone(), refusal })?;
                let is_guarded = self.options.guards_files && approval.risk == katai_core::policy::Risk::Upload;
                if is_guarded || !self.options.policy.trusts(&gate::origin(&approval.destination)) {
                    self.ask(approval.clone()).await?;
                    // What was approved must still be what would be sent.
                    let (later, target) = self.find_again(&now, &target).await?;
                    if !matches!(gate::forecast(&later, action, &target, &self.mask(&at)), Forecast::Needs(same) if same == approval)
                    {
                        return Err(Obstacle::Stale.into());
                    }
                }
                Some(Grant::new(&approval.destination, true))
            }
        };
        step.gesture = Some(Gesture::of(&now, operation, &target));
        step.target = Some(target);
        Ok((step, grant))
    }

    /// Reads the page again, and makes sure that the target is still the thing that was chosen.
    async fn find_again(&mut self, before: &Snapshot, chosen: &Element) -> Result<(Snapshot, Element), Halt> {
        let now = self.look(Look::Again).await?;
        let target = now.element(chosen.id).ok_or(Obstacle::Stale)?.clone();
        // A recycled row keeps its nodes. Where like-named controls go by their rows, the row is part of the target.
        let has_namesake = || before.elements.iter().any(|other| other.id != chosen.id && other.name == chosen.name);
        let same_row = now.row_of(&target) == before.row_of(chosen) || !has_namesake();
        let same_tick = target.is(State::CHECKED) == chosen.is(State::CHECKED);
        let same = (target.role, &target.name, &target.href) == (chosen.role, &chosen.name, &chosen.href);
        if same && same_row && same_tick { Ok((now, target)) } else { Err(Obstacle::Stale.into()) }
    }

    fn resolve_secrets(&self, text: &str, first: &str, at: &str) -> Result<String, Obstacle> {
        let at = gate::origin(at);
        let start = self.link.state().gate.start.clone().unwrap_or_default();
        if !self.options.policy.may_type_secret(&at, &start) {
            return Err(Obstacle::SecretOffSite { name: first.into(), host: at.host });
        }
        self.options.secrets.resolve(text).map_err(|name| Obstacle::SecretMissing { name })
    }

    fn effect(&mut self, before: &Snapshot, settled: Settled, tab: &str, declined_cookies: Option<String>) -> Effect {
        let Settled { mut snapshot, pending } = settled;
        let mut notices = Vec::new();
        let mut dialogs = self.link.update(|state| std::mem::take(&mut state.dialogs));
        for dialog in &mut dialogs {
            dialog.message = text::tidy(&self.mask(&dialog.message), text::VALUE_LIMIT);
            let kind =
                if dialog.kind == DialogKind::Alert { text::notice_kind(&dialog.message) } else { NoticeKind::Info };
            notices.extend((!dialog.message.is_empty()).then(|| Notice { kind, text: dialog.message.clone() }));
        }
        let mut downloads: Vec<_> = self.link.update(|state| {
            state.downloads.extract_if(.., |(_, download)| download.complete).map(|(_, download)| download).collect()
        });
        for download in &mut downloads {
            (download.url, download.name) =
                (self.mask(&download.url), text::tidy(&self.mask(&download.name), text::ROW_LIMIT));
            notices.push(Notice { kind: NoticeKind::Success, text: format!("Downloaded {}", download.name) });
        }
        snapshot.notices.extend(notices.iter().cloned());
        self.passing_notices.extend(notices);
        let mut failed = self.link.update(|state| std::mem::take(&mut state.traffic.failed));
        failed.retain(|write| write.is_authorized || self.link.state().gate.is_own(&gate::origin(&write.url)));
        for write in &mut failed {
            write.url = text::tidy(&self.mask(&write.url), text::ROW_LIMIT);
        }
        let switched_tab = self.link.state().tab().is_some_and(|now| now.target != tab);
        let diff = Diff::between(before, &snapshot);
        Effect {
            snapshot: self.publish(snapshot),
            diff,
            pending,
            failed,
            wrote: self.link.update(|state| std::mem::take(&mut state.wrote)),
            dialogs,
            downloads,
            switched_tab,
            declined_cookies,
        }
    }
}

/// Before any input, the browser refusing a command means that the document has been replaced.
fn stale_if_gone(halt: Halt) -> Halt {
    match halt {
        Halt::Error(Error::Protocol { .. }) => Obstacle::Stale.into(),
        other => other,
    }
}

fn check_fit(action: &Action, target: &Element) -> Result<(), Halt> {
    let operation = action.operation;
    let only_looks =
        matches!(operation, Operation::Hover | Operation::ScrollTo | Operation::ScrollUp | Operation::ScrollDown);
    Err(match operation {
        _ if only_looks => return Ok(()),
        _ if target.is(State::DISABLED) => Obstacle::Disabled.into(),
        _ if Challenge::of(target) == Some(Challenge::Captcha) => Obstacle::NeedsHuman(Challenge::Captcha).into(),
        Operation::TypeText | Operation::AppendText | Operation::Select if action.text.is_none() => {
            Unfit::NoText.into()
        }
        Operation::TypeText | Operation::AppendText if !target.is_typeable() => Unfit::NotEditable.into(),
        Operation::AppendText if target.input == InputKind::File => Unfit::NotEditable.into(),
        Operation::Select if target.role != Role::Select => {
            Unfit::NoSuchOption(action.text.clone().unwrap_or_default()).into()
        }
        _ => return Ok(()),
    })
}
