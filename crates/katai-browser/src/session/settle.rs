//! Waits for what an action started: loads, requests, timers, animations and changes to the page.

use std::time::{Duration, Instant};

use chromiumoxide::cdp::browser_protocol::page::StopLoadingParams;
use futures::future::join_all;
use katai_core::diff::Diff;
use katai_core::{Notice, Snapshot};
use katai_page::text;
use serde::Deserialize;
use serde_json::Value;

use super::Session;
use crate::error::{Error, Result};
use crate::monitor::{Stage, State};
use crate::outcome::{DialogKind, Pending};

/// For all that follows the document's arrival.
const SETTLE_LIMIT: Duration = Duration::from_secs(10);
/// For a navigation or a window that the page has announced to begin.
const START_GRACE: Duration = Duration::from_secs(1);
/// For images and frames, once the document is whole.
const LOAD_GRACE: Duration = Duration::from_secs(2);
/// For changes with no known cause. A page that ticks never stops changing.
const MUTATION_LIMIT: Duration = Duration::from_millis(250);
/// For long timers, while the page looks unfinished.
const LATE_LIMIT: Duration = Duration::from_millis(5500);
/// A wait at least this long could outlast a toast, so the page is read before it.
const TOAST_MS: u64 = 400;
const TICK_MS: u64 = 250;

#[derive(Clone, Copy, Default)]
pub(super) struct Expectation<'a> {
    /// The frame that was acted on.
    pub frame: Option<&'a str>,
    pub before: Option<&'a Snapshot>,
    /// If nothing has changed, the action's result is still to come.
    pub expects_change: bool,
}

pub(super) struct Settled {
    pub snapshot: Snapshot,
    pub pending: Vec<Pending>,
}

/// What `hook.js` saw during one frame.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Pulse {
    mutated: bool,
    animating: bool,
    /// Milliseconds until the last short timer, and the last long one.
    soon: Option<u64>,
    late: Option<u64>,
}

fn is_navigating(state: &State) -> bool {
    match state.stage() {
        Stage::Idle => state.opening.is_some_and(|since| since.elapsed() < START_GRACE),
        Stage::Requested(since) => since.elapsed() < START_GRACE,
        Stage::Fetching | Stage::Parsing => true,
        Stage::Parsed(since) => since.elapsed() < LOAD_GRACE,
    }
}

/// A load or a request may begin while a quiet page is being read.
fn has_stirred(state: &State) -> bool {
    is_navigating(state) || state.traffic.deadline().is_some()
}

fn is_downloading(state: &State) -> bool {
    state.downloads.iter().any(|(id, download)| !download.complete && !state.earlier_downloads.contains(id))
}

impl Session {
    /// A `prompt()` counts as settled. A `confirm()` that needs the user's answer is [`Error::DialogOpen`].
    pub(super) async fn settle(&mut self, expectation: Expectation<'_>) -> Result<Settled> {
        let result = self.wait_for_quiet(expectation).await;
        let is_prompting = self.link.state().dialog.as_ref().is_some_and(|dialog| dialog.kind == DialogKind::Prompt);
        match result {
            Err(Error::DialogOpen) if is_prompting => Ok(Settled { snapshot: self.read().await?, pending: Vec::new() }),
            result => result,
        }
    }

    async fn wait_for_quiet(&mut self, expectation: Expectation<'_>) -> Result<Settled> {
        let arrival_deadline = Instant::now() + self.options.timeout;
        let mut began = Instant::now();
        let mut last_cause = began;
        let mut glimpsed: Option<Vec<Notice>> = None;
        loop {
            if is_navigating(&self.link.state()) {
                if !self.wait_for_document(arrival_deadline).await? {
                    return self.give_up(vec![Pending::Load]).await;
                }
                (began, last_cause) = (Instant::now(), Instant::now());
            }
            let activity = self.link.state().traffic.activity;
            let deadline = (began + SETTLE_LIMIT).min(arrival_deadline + SETTLE_LIMIT);
            let Some(pulse) = self.pulse(expectation.frame).await? else {
                if Instant::now() < deadline {
                    continue;
                }
                return self.give_up(vec![Pending::Load]).await;
            };
            let (requests_end, downloading, stirred) = {
                let state = self.link.state();
                (
                    state.traffic.deadline(),
                    is_downloading(&state),
                    state.traffic.activity != activity || is_navigating(&state),
                )
            };
            if Instant::now() >= deadline {
                let timer = pulse.soon.map(|remaining_ms| Pending::Timer { remaining_ms });
                let motion = [(pulse.animating, Pending::Animation), (pulse.mutated, Pending::Mutations)];
                return self
                    .give_up(motion.into_iter().filter_map(|(is, kind)| is.then_some(kind)).chain(timer).collect())
                    .await;
            }
            if requests_end.is_some() || downloading {
                let is_over = |state: &State| {
                    state.traffic.deadline().is_none() && !is_downloading(state) || is_navigating(state)
                };
                let look_again = Instant::now() + Duration::from_millis(TICK_MS);
                self.link.until(look_again.min(requests_end.unwrap_or(look_again)), is_over).await?;
            } else if let Some(remaining) = pulse.soon {
                if remaining >= TOAST_MS && glimpsed.is_none() && !stirred {
                    glimpsed = Some(self.read().await?.notices);
                }
                self.hooks(expectation.frame, "tick", TICK_MS.min(remaining + 20).into()).await?;
            } else if pulse.mutated && !pulse.animating && !stirred && last_cause.elapsed() < MUTATION_LIMIT {
                continue;
            } else if !pulse.animating && !stirred {
                let mut snapshot = self.read().await?;
                let unchanged = |before| expectation.expects_change && Diff::between(before, &snapshot).is_empty();
                let is_blank = snapshot.elements.is_empty() && snapshot.text.is_empty();
                let awaits_timer = pulse.late.is_some()
                    && began.elapsed() < LATE_LIMIT
                    && (snapshot.busy || is_blank || expectation.before.is_some_and(unchanged));
                if awaits_timer {
                    self.hooks(expectation.frame, "tick", (4 * TICK_MS).into()).await?;
                } else if !has_stirred(&self.link.state()) {
                    let earlier = expectation.before.map_or(&[][..], |before| &before.notices);
                    if snapshot.notices.iter().all(|notice| earlier.contains(notice)) {
                        let came_and_went =
                            |notice: &Notice| !earlier.contains(notice) && !text::says_working(&notice.text);
                        let brief: Vec<Notice> = glimpsed.into_iter().flatten().filter(came_and_went).collect();
                        snapshot.notices.extend(brief.iter().cloned());
                        self.passing_notices.extend(brief);
                    }
                    return Ok(self.with_pending(snapshot, Vec::new()));
                }
            }
            last_cause = Instant::now();
        }
    }

    /// Returns false if the document had not arrived by the deadline. Its load has then been stopped.
    async fn wait_for_document(&mut self, deadline: Instant) -> Result<bool> {
        // The graces run out with no event to say so.
        const RECHECK: Duration = Duration::from_millis(100);
        let mut is_prepared = false;
        loop {
            let can_prepare =
                |state: &State| !is_prepared && matches!(state.stage(), Stage::Parsing | Stage::Parsed(_));
            let wakes = |state: &State| !is_navigating(state) || can_prepare(state);
            self.link.until(deadline.min(Instant::now() + RECHECK), wakes).await?;
            if !is_navigating(&self.link.state()) {
                return Ok(true);
            } else if Instant::now() >= deadline {
                let session = self.link.tab()?.session;
                self.link.browser(Some(&session), StopLoadingParams::default()).await?;
                return Ok(false);
            } else if can_prepare(&self.link.state()) {
                tokio::time::timeout_at(deadline.into(), self.install_early()).await.ok();
                is_prepared = true;
            }
        }
    }

    /// Puts the page module in while the document's own parts load. What fails here is tried again once they have.
    async fn install_early(&mut self) {
        // The first call may only find that the last document's module has gone.
        if let Ok(None) = self.hooks(None, "tick", 0.into()).await {
            self.hooks(None, "tick", 0.into()).await.ok();
        }
    }

    async fn pulse(&mut self, frame: Option<&str>) -> Result<Option<Pulse>> {
        let Some(answers) = self.hooks(frame, "pulse", Value::Null).await? else { return Ok(None) };
        let pulses = answers.iter().map(|answer| Pulse::deserialize(answer).unwrap_or_default());
        Ok(Some(pulses.fold(Pulse::default(), |all, one| Pulse {
            mutated: all.mutated || one.mutated,
            animating: all.animating || one.animating,
            soon: all.soon.max(one.soon),
            late: all.late.max(one.late),
        })))
    }

    /// Calls the hooks of the top frame and of `frame`. `None` if the top document is being replaced.
    async fn hooks(&mut self, frame: Option<&str>, method: &str, argument: Value) -> Result<Option<Vec<Value>>> {
        let tab = self.link.tab()?;
        let link = self.link.clone();
        let call = async {
            let top = self.frames.ensure(&tab.target, &tab.session).await?.hook(method, argument.clone());
            let inner = frame.filter(|&frame| frame != tab.target).and_then(|frame| self.frames.existing(frame));
            let mut answers =
                join_all([top].into_iter().chain(inner.map(|world| world.hook(method, argument)))).await.into_iter();
            let top = answers.next().transpose()?;
            Ok(top.into_iter().chain(answers.flatten()).collect())
        };
        let leaves =
            |state: &State| state.stage() == Stage::Fetching || state.tab().is_some_and(|now| now.target != tab.target);
        let answers = tokio::select! {
            answers = call => answers,
            left = link.until(Instant::now() + 2 * link.timeout, leaves) => return left.map(|_| None),
        };
        match answers {
            Err(Error::Protocol { .. }) => {
                self.frames.forget(&tab.target);
                Ok(None)
            }
            answers => answers.map(Some),
        }
    }

    async fn give_up(&mut self, pending: Vec<Pending>) -> Result<Settled> {
        let snapshot = self.read().await?;
        Ok(self.with_pending(snapshot, pending))
    }

    fn with_pending(&self, mut snapshot: Snapshot, mut pending: Vec<Pending>) -> Settled {
        let (requests, downloads): (Vec<String>, Vec<String>) = {
            let state = self.link.state();
            let unfinished = state.downloads.iter().filter(|(_, download)| !download.complete);
            (
                state.traffic.pending().map(Into::into).collect(),
                unfinished.map(|(_, download)| download.name.clone()).collect(),
            )
        };
        let tidy = |text: &String| text::tidy(&self.mask(text), text::ROW_LIMIT);
        pending.extend(requests.iter().map(|url| Pending::Request { url: tidy(url) }));
        pending.extend(downloads.iter().map(|name| Pending::Download { name: tidy(name) }));
        snapshot.busy |= !pending.is_empty();
        Settled { snapshot, pending }
    }
}
