//! The tab as a live picture, and a person's own mouse and keyboard in it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
};
use chromiumoxide::cdp::browser_protocol::page::{
    ScreencastFrameAckParams, StartScreencastFormat, StartScreencastParams, StopScreencastParams,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::Session;
use crate::chord::Chord;
use crate::input::mouse_event;
use crate::monitor::{Monitor, OpenDialog, State};
use crate::outcome::DialogKind;
use crate::transport::{Event, Transport};

/// Chrome drops frames once this many are unacknowledged, and the one that it drops may be the last.
const FRAMES_IN_FLIGHT: u32 = 2;
const STILL_AFTER: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct Frame {
    /// The viewport, in CSS pixels.
    pub width: f64,
    pub height: f64,
    base64: String,
}

impl Frame {
    pub fn jpeg(&self) -> Vec<u8> {
        base64::engine::general_purpose::STANDARD.decode(&self.base64).unwrap_or_default()
    }
}

/// A dialog of the page's that waits for the person. No frame shows it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct PageDialog {
    pub kind: DialogKind,
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Picture {
    pub frame: Option<Arc<Frame>>,
    pub dialog: Option<PageDialog>,
}

impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.frame.as_ref().map(Arc::as_ptr) == other.frame.as_ref().map(Arc::as_ptr) && self.dialog == other.dialog
    }
}

/// Places are in CSS pixels. `modifiers` has the protocol's bits: 1 Alt, 2 Control, 4 Meta and 8 Shift.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PersonInput {
    /// The main button is `down` or not. With no `clicks`, the pointer only moves.
    Mouse {
        x: f64,
        y: f64,
        down: bool,
        clicks: u8,
        modifiers: u8,
    },
    Wheel {
        x: f64,
        y: f64,
        dx: f64,
        dy: f64,
    },
    /// As in a `KeyboardEvent`, with the text that the key types.
    Key {
        down: bool,
        key: String,
        code: String,
        key_code: u16,
        modifiers: u8,
        text: Option<String>,
    },
    Text {
        text: String,
    },
    Answer {
        accept: bool,
        text: String,
    },
}

/// What the monitor has seen for a [`Screen`].
#[derive(Debug, Default)]
pub struct Cast {
    frame: Option<Arc<Frame>>,
    frames: u32,
    pub(super) dialog: Option<OpenDialog>,
}

impl Monitor {
    pub(crate) fn hear_for_screen(&self, state: &mut State, Event { method, session, params }: &Event) {
        match method.as_str() {
            "Page.screencastFrame" => {
                self.post(session.as_deref(), ScreencastFrameAckParams::new(params["sessionId"].as_i64().unwrap_or(0)));
                let length = |name| params["metadata"][name].as_f64().unwrap_or_default();
                let (width, height) = (length("deviceWidth"), length("deviceHeight"));
                let base64 = params["data"].as_str().unwrap_or_default().into();
                state.cast.frame = Some(Arc::new(Frame { width, height, base64 }));
                state.cast.frames = state.cast.frames.saturating_add(1);
            }
            "Page.javascriptDialogOpening" if state.gate.lifted => {
                let session = session.clone().unwrap_or_default();
                state.cast.dialog = OpenDialog::deserialize(params).ok().map(|it| OpenDialog { session, ..it });
            }
            "Page.javascriptDialogClosed" => state.cast.dialog = None,
            _ => {}
        }
    }
}

impl Session {
    /// With a screen, a person can be handed the tab even where it has no window.
    pub fn screen(&mut self) -> Screen {
        self.headless = false;
        Screen::of(&self.link.monitor)
    }
}

/// It goes dark with its session.
#[derive(Clone)]
pub struct Screen {
    /// A connection that outlived its session would hold up every tab that the browser opened.
    transport: Weak<dyn Transport>,
    state: watch::Sender<State>,
}

/// Chrome sends a tab's frames for as long as this lives.
struct Casting<'a> {
    monitor: &'a Monitor,
    session: &'a str,
}

impl<'a> Casting<'a> {
    fn start(monitor: &'a Monitor, session: &'a str) -> Self {
        monitor.state.send_modify(|state| state.cast.frames = 0);
        let (format, quality) = (Some(StartScreencastFormat::Jpeg), Some(75));
        let cast = StartScreencastParams { format, quality, max_width: Some(1920), ..Default::default() };
        monitor.post(Some(session), cast);
        Self { monitor, session }
    }
}

impl Drop for Casting<'_> {
    fn drop(&mut self) {
        self.monitor.post(Some(self.session), StopScreencastParams::default());
    }
}

impl Screen {
    pub(super) fn of(monitor: &Monitor) -> Self {
        Self { transport: Arc::downgrade(&monitor.transport), state: monitor.state.clone() }
    }

    /// Calls `show` with each new picture, from tab to tab, until the last tab or the browser has gone.
    pub async fn watch(&self, mut show: impl FnMut(&Picture)) {
        let Some(monitor) = self.monitor() else { return };
        let (mut changes, mut shown) = (self.state.subscribe(), Picture::default());
        loop {
            let Some(session) = shown_tab(&changes.borrow()).map(str::to_owned) else { return };
            let _casting = Casting::start(&monitor, &session);
            loop {
                let is_still = tokio::time::timeout(STILL_AFTER, changes.changed()).await.is_err();
                let state = changes.borrow_and_update();
                let dialog =
                    state.cast.dialog.as_ref().map(|it| PageDialog { kind: it.kind, message: it.message.clone() });
                let picture = Picture { frame: state.cast.frame.clone(), dialog };
                // Starting again brings a frame of the page as it has come to rest.
                let must_restart =
                    shown_tab(&state) != Some(&session) || is_still && state.cast.frames > FRAMES_IN_FLIGHT;
                drop(state);
                if picture != shown {
                    show(&picture);
                    shown = picture;
                }
                if must_restart {
                    break;
                }
            }
        }
    }

    /// Input goes to the page only while it is handed over, and is otherwise dropped. The wheel, which only looks,
    /// also turns between actions.
    pub fn give(&self, input: PersonInput) {
        let Some(monitor) = self.monitor() else { return };
        self.state.send_modify(|state| {
            let only_looks = matches!(input, PersonInput::Wheel { .. }) && !state.acting;
            if let Some(session) = shown_tab(state).filter(|_| state.gate.lifted || only_looks).map(str::to_owned) {
                monitor.relay(state, Some(&session), input);
            }
        });
    }

    fn monitor(&self) -> Option<Monitor> {
        Some(Monitor { transport: self.transport.upgrade()?, state: self.state.clone() })
    }
}

impl Monitor {
    fn relay(&self, state: &mut State, session: Option<&str>, input: PersonInput) {
        match input {
            PersonInput::Mouse { x, y, down, clicks, modifiers } => {
                let event = mouse_event(x, y, down, clicks);
                self.post(session, DispatchMouseEventParams { modifiers: Some(modifiers.into()), ..event });
            }
            PersonInput::Wheel { x, y, dx, dy } => {
                let wheel = DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, x, y);
                self.post(session, DispatchMouseEventParams { delta_x: Some(dx), delta_y: Some(dy), ..wheel });
            }
            PersonInput::Key { down, key, code, key_code, modifiers, text } => {
                let kind = match (down, &text) {
                    (false, _) => DispatchKeyEventType::KeyUp,
                    (true, Some(_)) => DispatchKeyEventType::KeyDown,
                    (true, None) => DispatchKeyEventType::RawKeyDown,
                };
                let chord = Chord { key, modifiers: modifiers.into() };
                let event = DispatchKeyEventParams {
                    commands: chord.command().filter(|_| down).map(|command| vec![command.into()]),
                    key: Some(chord.key),
                    modifiers: Some(chord.modifiers),
                    code: Some(code),
                    windows_virtual_key_code: Some(key_code.into()),
                    text,
                    ..DispatchKeyEventParams::new(kind)
                };
                self.post(session, event);
            }
            PersonInput::Text { text } => self.post(session, InsertTextParams::new(text)),
            PersonInput::Answer { accept, text } => {
                if let Some(dialog) = state.cast.dialog.take() {
                    self.answer(state, OpenDialog { answer: text, ..dialog }, accept);
                    // It was the person's, and is no effect of the next step.
                    state.dialogs.pop();
                }
            }
        }
    }
}

/// While the person has the page, it is the newest tab, since signing in often takes a pop-up.
fn shown_tab(state: &State) -> Option<&str> {
    let tab = if state.gate.lifted { state.tabs.last() } else { state.tab() };
    tab.filter(|_| !state.disconnected).map(|tab| tab.session.as_str())
}
