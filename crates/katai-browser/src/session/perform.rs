//! Each operation's input. Aiming is retried; input never is.

use chromiumoxide::cdp::browser_protocol::dom::SetFileInputFilesParams;
use chromiumoxide::cdp::browser_protocol::page::NavigateToHistoryEntryParams;
use chromiumoxide::cdp::browser_protocol::target::{ActivateTargetParams, CloseTargetParams};
use futures::TryFutureExt;
use katai_core::{Element, InputKind, Operation, Ref, Snapshot, State};
use katai_page::wire::{Aim, Cover, Focus, Point, Request};
use serde_json::Value;

use super::act::{Halt, Step};
use super::settle::Expectation;
use super::{Manoeuvre, Session};
use crate::error::{Error, Result};
use crate::gate::Grant;
use crate::input::Input;
use crate::monitor::Stage;
use crate::outcome::{Obstacle, Unfit};
use crate::world::World;

const AIM_ATTEMPTS: u32 = 12;
/// After these, each attempt first gives the page a moment to change.
const QUICK_AIM_ATTEMPTS: u32 = 3;
const AIM_PAUSE_MS: u64 = 100;
/// How long WAIT gives a page that has nothing known under way to change by itself.
const IDLE_WAIT_MS: u64 = 1500;
const SLIDER_STEP_LIMIT: usize = 1000;

impl Session {
    pub(super) async fn perform(&mut self, step: &mut Step<'_>, manoeuvre: Option<Manoeuvre>) -> Result<(), Halt> {
        if let Some(manoeuvre) = manoeuvre {
            return self.perform_manoeuvre(step, manoeuvre).await;
        }
        let operation = step.action.operation;
        let Some(target) = step.target.clone() else { return self.perform_on_page(operation, None).await };
        let id = target.id;
        match operation {
            Operation::Click | Operation::DoubleClick | Operation::Hover => {
                if operation == Operation::Click {
                    self.leave_draft(&target).await?;
                }
                let point = self.reach(step, id).await?;
                let input = self.input()?;
                sent(match operation {
                    Operation::Hover => input.hover(point).await,
                    _ => input.click(point, if operation == Operation::Click { 1 } else { 2 }).await,
                })
            }
            Operation::TypeText | Operation::AppendText => self.fill(step, &target).await,
            Operation::Select => {
                self.reach(step, id).await?;
                let label = step.text.clone().unwrap_or_default();
                let chosen = self.world_of(id)?.ask(Request::Select { target: id, label: label.clone() }).await;
                if let Ok(false) = chosen { Err(Unfit::NoSuchOption(label).into()) } else { sent(chosen.map(drop)) }
            }
            Operation::PressEnter => {
                if !target.is(State::FOCUSED) {
                    self.reach(step, id).await?;
                }
                futures::try_join!(self.focus(id, true), self.arm(Some(id), false).err_into())?;
                sent(self.input()?.press("Enter").await)
            }
            Operation::ScrollTo => {
                self.arm(Some(id), false).await?;
                let found: bool = self.world_of(id)?.ask(Request::ScrollTo(id)).await?;
                if found { Ok(()) } else { Err(Obstacle::Stale.into()) }
            }
            _ => self.perform_on_page(operation, Some(id)).await,
        }
    }

    /// An editor saves a draft as it loses the focus. Sent with the click, that would race the form on the server.
    async fn leave_draft(&mut self, button: &Element) -> Result<(), Halt> {
        let is_editing = |page: &Snapshot| {
            let fields = || page.elements.iter().filter(|field| field.form == button.form && field.is_typeable());
            fields().any(|field| field.is(State::FOCUSED)) && fields().any(|field| field.input == InputKind::Multiline)
        };
        if button.is(State::SUBMITS) && self.latest.as_deref().is_some_and(is_editing) {
            self.arm(Some(button.id), false).await?;
            self.focus(button.id, true).await.ok();
            self.settle(Expectation::default()).await?;
        }
        Ok(())
    }

    async fn perform_on_page(&mut self, operation: Operation, within: Option<Ref>) -> Result<(), Halt> {
        match operation {
            Operation::Back => self.go_back().await,
            Operation::Wait => {
                let is_waiting = self.link.update(|state| {
                    state.traffic.wait_longer();
                    state.traffic.deadline().is_some() || state.stage() != Stage::Idle
                });
                if is_waiting {
                    Ok(())
                } else {
                    sent(self.frames.world(0)?.hook("change", IDLE_WAIT_MS.into()).await.map(drop))
                }
            }
            _ => {
                self.arm(within, false).await?;
                let down = operation == Operation::ScrollDown;
                let own = within.map(|id| self.frames.frame_of(id));
                for frame in own.into_iter().chain(0..self.frames.listed.len()) {
                    let Ok(world) = self.frames.world(frame) else { continue };
                    if world.ask(Request::Scroll { down, within }).await? {
                        break;
                    }
                }
                Ok(())
            }
        }
    }

    /// Goes back in the tab's history, or from a tab that has none to the tab that opened it.
    pub(super) async fn go_back(&mut self) -> Result<(), Halt> {
        let tab = self.link.tab()?;
        let history = self.history().await?;
        if let Some(entry) = self.previous(&history) {
            self.arm(None, false).await?;
            self.link.update(|state| state.expect_navigation());
            return sent(
                self.link.browser(Some(&tab.session), NavigateToHistoryEntryParams::new(entry)).await.map(drop),
            );
        }
        if !self.has_earlier_tab() {
            return Err(Unfit::NoHistory.into());
        }
        self.link.update(|state| state.tabs.retain(|open| open.target != tab.target));
        self.link.monitor.post(None, CloseTargetParams::new(tab.target));
        let earlier = self.link.tab()?.target;
        sent(self.link.browser(None, ActivateTargetParams::new(earlier)).await.map(drop))
    }

    async fn fill(&mut self, step: &mut Step<'_>, target: &Element) -> Result<(), Halt> {
        let (id, text) = (target.id, step.text.clone().unwrap_or_default());
        let bad_value = Unfit::BadValue(step.action.text.clone().unwrap_or_default());
        self.link.update(|state| state.gate.begin_typing(id, &text, step.has_secret));
        if target.input == InputKind::File {
            return self.upload(id, &text).await;
        }
        let point = self.reach(step, id).await?;
        if matches!(target.input, InputKind::Range) && self.slider_value(id).await?.is_some() {
            return self.slide(id, text.trim().parse().map_err(|_| bad_value)?).await;
        }
        let is_picked = matches!(
            target.input,
            InputKind::Range
                | InputKind::Date
                | InputKind::Time
                | InputKind::DateTime
                | InputKind::Month
                | InputKind::Color
        );
        if is_picked {
            let taken = self.world_of(id)?.ask(Request::SetValue { target: id, value: text.trim().into() }).await;
            return if let Ok(false) = taken { Err(bad_value.into()) } else { sent(taken.map(drop)) };
        }
        let input = self.input()?;
        if !target.is(State::FOCUSED) {
            input.click(point, 1).await?;
            // A field may place its caret, or hand over to another, a moment after it gets the focus.
            self.world_of(id)?.hook("pulse", Value::Null).await?;
        }
        let is_empty = self.focus(id, step.has_secret).await? == Focus::Empty;
        let appends = step.action.operation == Operation::AppendText;
        let gap = match target.input {
            _ if !appends || target.value.is_empty() || target.value.ends_with('\n') => "",
            InputKind::Multiline => "\n",
            _ if target.value.ends_with(' ') => "",
            _ => " ",
        };
        let typing = async {
            if !is_empty {
                if appends { input.move_to_end().await } else { input.select_all().await }?;
            }
            if text.is_empty() && !appends {
                input.press("Backspace").await
            } else {
                input.type_text(&format!("{gap}{text}")).await
            }
        };
        sent(typing.await)
    }

    async fn upload(&mut self, id: Ref, path: &str) -> Result<(), Halt> {
        let file = std::path::absolute(path).ok().filter(|file| file.is_file());
        let file = file.ok_or_else(|| Unfit::NoSuchFile(self.mask(path)))?.to_string_lossy().into_owned();
        self.arm(Some(id), false).await?;
        let world = self.world_of(id)?;
        let set = SetFileInputFilesParams {
            object_id: Some(world.node(id).await?.into()),
            ..SetFileInputFilesParams::new(vec![file])
        };
        sent(self.link.page(&world.session, set).await.map(drop))
    }

    async fn slider_value(&self, id: Ref) -> Result<Option<f64>> {
        let value: Option<String> = self.world_of(id)?.ask(Request::SliderValue(id)).await?;
        Ok(value.and_then(|value| value.parse().ok()))
    }

    /// Moves a custom slider with the arrow keys, until it reaches the value or gets no nearer.
    async fn slide(&self, id: Ref, wanted: f64) -> Result<(), Halt> {
        self.focus(id, true).await?;
        let mut distance = f64::INFINITY;
        for _ in 0..SLIDER_STEP_LIMIT {
            let Some(now) =
                self.slider_value(id).await?.filter(|&now| now != wanted && (now - wanted).abs() < distance)
            else {
                break;
            };
            distance = (now - wanted).abs();
            self.input()?.press(if now < wanted { "ArrowRight" } else { "ArrowLeft" }).await?;
        }
        Ok(())
    }

    pub(super) fn input(&self) -> Result<Input<'_>> {
        Ok(Input { link: &self.link, session: self.link.tab()?.session })
    }

    fn world_of(&self, element: Ref) -> Result<&World> {
        self.frames.world(self.frames.frame_of(element))
    }

    pub(super) async fn focus(&self, target: Ref, exactly: bool) -> Result<Focus, Halt> {
        let focus: Option<Focus> = self.world_of(target)?.ask(Request::Focus { target, exactly }).await?;
        Ok(focus.ok_or(Unfit::NotEditable)?)
    }

    /// From here on, the page's timers and requests are the action's.
    pub(super) async fn arm(&self, target: Option<Ref>, is_hover: bool) -> Result<()> {
        self.link.update(|state| state.traffic.arm());
        let own = target.map(|target| self.frames.frame_of(target)).filter(|&frame| frame > 0);
        for frame in own.into_iter().chain([0]) {
            self.frames.world(frame)?.hook("arm", is_hover.into()).await?;
        }
        Ok(())
    }

    /// Brings the target under the pointer's reach, declining a cookie wall that is in the way. The action is then armed.
    pub(super) async fn reach(&mut self, step: &mut Step<'_>, target: Ref) -> Result<Point, Halt> {
        let covered = |cover: Cover, session: &Self| Obstacle::Covered { by: session.mask(&cover.description) }.into();
        let frame = self.frames.frame_of(target);
        let is_hover = step.action.operation == Operation::Hover;
        let (holder, button, name) = match self.aim(frame, target, is_hover).await? {
            Ok(point) => return Ok(point),
            Err((holder, Cover { decline: Some((button, name)), .. })) => (holder, button, name),
            Err((_, cover)) => return Err(covered(cover, self)),
        };
        let point = self.aim(holder, button, false).await?.map_err(|(_, cover)| covered(cover, self))?;
        // Declining may post the wall's own form, and must not use up what the step was granted.
        let form = self.latest.as_deref().and_then(|page| page.form_of(page.element(button)?));
        let declining = Grant::new(form.map_or(&self.frames.listed[holder].url, |form| &form.action), false);
        let granted = self.link.update(|state| state.gate.grant.replace(declining));
        sent(self.input()?.click(point, 1).await)?;
        step.declined_cookies = Some(name);
        let now = self.settle(Expectation::default()).await?.snapshot;
        self.link.update(|state| state.gate.grant = granted);
        now.element(target)
            .filter(|now| step.target.as_ref().is_some_and(|then| then.name == now.name))
            .ok_or(Obstacle::Stale)?;
        self.aim(self.frames.frame_of(target), target, is_hover).await?.map_err(|(_, cover)| covered(cover, self))
    }

    /// A point in the top viewport where the pointer reaches the target, or what covers it and in which frame.
    pub(super) async fn aim(
        &self,
        frame: usize,
        target: Ref,
        is_hover: bool,
    ) -> Result<Result<Point, (usize, Cover)>, Halt> {
        let world = self.frames.world(frame)?;
        for attempt in 0..AIM_ATTEMPTS {
            // Any attempt may be the last, and arming beside it saves a round trip.
            let (aim, ()) =
                futures::try_join!(world.ask(Request::Aim { target, attempt }), self.arm(Some(target), is_hover))?;
            let hovers_first = matches!(aim, Aim::HoverFirst(_));
            match self.through_frames(frame, aim).await? {
                (_, Aim::At(point)) if hovers_first => self.input()?.hover(point).await?,
                (_, Aim::At(point) | Aim::HoverFirst(point)) => return Ok(Ok(point)),
                (_, Aim::Gone) => break,
                (holder, Aim::Covered(cover)) if holder == frame || attempt > 0 => return Ok(Err((holder, cover))),
                (holder, _) if holder != frame => drop(world.ask::<bool>(Request::Centre(target)).await?),
                _ => {}
            }
            if attempt >= QUICK_AIM_ATTEMPTS {
                world.hook("change", AIM_PAUSE_MS.into()).await?;
            }
            // The browser routes input to a frame by what was last drawn.
            for _ in 0..if frame == 0 { 1 } else { 3 } {
                self.frames.world(0)?.hook("pulse", Value::Null).await?;
            }
        }
        Err(Obstacle::Stale.into())
    }

    /// Carries a point out through each enclosing frame. Returns the frame that had the last word.
    async fn through_frames(&self, mut frame: usize, mut aim: Aim) -> Result<(usize, Aim)> {
        while let Aim::At(point) | Aim::HoverFirst(point) = aim {
            let Some((parent, element)) = self.frames.listed[frame].parent else { return Ok((frame, Aim::At(point))) };
            (frame, aim) =
                (parent, self.frames.world(parent)?.ask(Request::AimThrough { frame: element, point }).await?);
        }
        Ok((frame, aim))
    }
}

/// Input that replaces its document or closes its tab may go unacknowledged. It has been sent all the same.
pub(super) fn sent(result: Result<()>) -> Result<(), Halt> {
    match result {
        Err(Error::Protocol { .. }) => Ok(()),
        other => Ok(other?),
    }
}
