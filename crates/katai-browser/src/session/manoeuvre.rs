//! What a caller can ask for and a model cannot choose. Each is checked, gated and waited for as the action that it
//! is most like, and only its input differs.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::page::{NavigateToHistoryEntryParams, ReloadParams};
use katai_core::{Action, Element, InputKind, Operation, Ref, Snapshot, State};
use katai_page::wire::{Point, Request};

use super::Session;
use super::act::{Halt, Step};
use super::perform::sent;
use super::script::Script;
use crate::chord::Chord;
use crate::gate::Gesture;
use crate::outcome::{Obstacle, Proposal, Unfit};

/// How many moves carry a dragged thing to its place. Libraries begin a drag on one move and follow it on the next.
const DRAG_MOVES: u8 = 4;
/// Past the distance that tells a drag from a click.
const DRAG_START_PX: f32 = 12.;

#[derive(Debug)]
pub enum Manoeuvre {
    /// In the given element, or else wherever the focus is.
    Press(Chord, Option<Ref>),
    Focus(Ref),
    Drag {
        from: Spot,
        to: Spot,
    },
    Forward,
    Reload,
    Run(Script),
}

/// What is dragged, and where it lands, often has no role and so no ref.
#[derive(Clone, Debug)]
pub enum Spot {
    Element(Ref),
    Text(String),
}

impl Proposal {
    /// `snapshot` must be the session's latest, as for [`Proposal::new`].
    pub fn of_manoeuvre(snapshot: Arc<Snapshot>, manoeuvre: Manoeuvre) -> Self {
        let action = manoeuvre.likeness(&snapshot);
        Self { manoeuvre: Some(manoeuvre), ..Self::new(snapshot, action) }
    }
}

impl Manoeuvre {
    fn likeness(&self, page: &Snapshot) -> Action {
        let (operation, target) = match self {
            Self::Press(chord, target) => {
                let focused = || page.elements.iter().find(|it| it.is(State::FOCUSED)).map(|it| it.id);
                let target = target.or_else(focused);
                let takes_text = |it: &Element| it.is_typeable() && it.input != InputKind::File;
                match (&*chord.key, target.and_then(|id| page.element(id)).filter(|it| takes_text(it))) {
                    ("Enter", _) => (Operation::PressEnter, target),
                    (key, Some(field)) if chord.types() => {
                        return Action::on(Operation::TypeText, field.id).with_text(key);
                    }
                    (" ", _) => (Operation::Click, target),
                    _ => (Operation::Hover, target),
                }
            }
            Self::Focus(id) => (Operation::Hover, Some(*id)),
            // A drag that ends where it began is a click.
            Self::Drag { from: Spot::Element(id), .. } => (Operation::Click, Some(*id)),
            _ => (Operation::Wait, None),
        };
        target.map_or(Action::new(Operation::Wait), |target| Action::on(operation, target))
    }

    /// How the gate should take it, where its likeness would make it seem milder than it may be.
    pub(super) fn gesture(&self, likeness: Operation) -> Option<Gesture> {
        match self {
            Self::Press(..) if !matches!(likeness, Operation::Hover | Operation::Wait) => None,
            Self::Press(..) | Self::Drag { .. } | Self::Run(_) => Some(Gesture::Commanding),
            Self::Focus(_) | Self::Forward | Self::Reload => Some(Gesture::Passing),
        }
    }
}

impl Session {
    pub(super) async fn perform_manoeuvre(&mut self, step: &mut Step<'_>, manoeuvre: Manoeuvre) -> Result<(), Halt> {
        match manoeuvre {
            Manoeuvre::Press(chord, _) => self.press(step, &chord).await,
            Manoeuvre::Focus(id) => {
                self.arm(Some(id), false).await?;
                self.focus(id, false).await.map(drop)
            }
            Manoeuvre::Drag { from, to } => self.drag(step, &from, &to).await,
            Manoeuvre::Forward => {
                let history = self.history().await?;
                let entry = history.entries.get(history.current_index + 1).ok_or(Unfit::NoFuture)?;
                self.load(NavigateToHistoryEntryParams::new(entry.id)).await
            }
            Manoeuvre::Reload => self.load(ReloadParams::default()).await,
            Manoeuvre::Run(script) => self.run_script(script).await,
        }
    }

    pub(super) async fn load(&self, command: impl chromiumoxide::Command) -> Result<(), Halt> {
        self.arm(None, false).await?;
        self.link.update(|state| state.expect_navigation());
        sent(self.link.browser(Some(&self.link.tab()?.session), command).await.map(drop))
    }

    async fn press(&mut self, step: &Step<'_>, chord: &Chord) -> Result<(), Halt> {
        if chord.pastes() {
            return Err(Unfit::Paste.into());
        }
        if let Some(target) = &step.target {
            self.focus(target.id, true).await?;
            let text = format!("{}{}", target.value, chord.key);
            self.link.update(|state| state.gate.begin_typing(target.id, &text, false));
        }
        self.arm(step.target.as_ref().map(|target| target.id), false).await?;
        sent(self.input()?.stroke(&chord.key, chord.modifiers, chord.command()).await)
    }

    async fn drag(&mut self, step: &mut Step<'_>, from: &Spot, to: &Spot) -> Result<(), Halt> {
        let (from, to) = (self.locate(from).await?, self.locate(to).await?);
        // Looking at the far end first finds a cover before anything is held, and brings both ends near the view.
        self.point_at(step, to).await?;
        let start = self.point_at(step, from).await?;
        self.input()?.hover(start).await?;
        sent(self.input()?.mouse(start, true, 1).await.map(drop))?;
        let end = self.point_at(step, to).await;
        let landing = *end.as_ref().unwrap_or(&start);
        let nudged = Point { y: start.y + DRAG_START_PX, ..start };
        let between = (1..=DRAG_MOVES).map(|step| f32::from(step) / f32::from(DRAG_MOVES)).map(|share| Point {
            x: start.x + (landing.x - start.x) * share,
            y: start.y + (landing.y - start.y) * share,
        });
        for point in [nudged].into_iter().chain(between).chain([landing]) {
            sent(self.input()?.mouse(point, true, 0).await.map(drop))?;
        }
        sent(self.input()?.mouse(landing, false, 1).await.map(drop))?;
        end.map(drop)
    }

    /// The frame that holds a spot, and its ref there.
    async fn locate(&mut self, spot: &Spot) -> Result<(usize, Ref), Halt> {
        let text = match spot {
            Spot::Element(id) => return Ok((self.frames.frame_of(*id), *id)),
            Spot::Text(text) => text,
        };
        let [id] = self.frames.reserve_refs();
        for frame in 0..self.frames.listed.len() {
            if self.frames.world(frame)?.ask(Request::Locate { text: text.clone(), id }).await? {
                return Ok((frame, id));
            }
        }
        Err(Unfit::NoSuchText(text.clone()).into())
    }

    async fn point_at(&mut self, step: &mut Step<'_>, (frame, id): (usize, Ref)) -> Result<Point, Halt> {
        if step.target.as_ref().is_some_and(|target| target.id == id) {
            return self.reach(step, id).await;
        }
        self.aim(frame, id, false)
            .await?
            .map_err(|(_, cover)| Obstacle::Covered { by: self.mask(&cover.description) }.into())
    }
}
