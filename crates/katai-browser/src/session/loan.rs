//! Lending the tab to the user. The gate is lifted meanwhile, and what they type is masked from then on.

use std::time::Instant;

use base64::Engine;
use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams};
use chromiumoxide::cdp::browser_protocol::page::{
    AddScriptToEvaluateOnNewDocumentParams, BringToFrontParams, CaptureScreenshotFormat, CaptureScreenshotParams,
};
use chromiumoxide::cdp::js_protocol::runtime::{AddBindingParams, EnableParams, EvaluateParams};
use katai_core::Snapshot;
use katai_page::wire::{PASSWORD_MASK, Point};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::chord::Chord;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::link::{Link, field};
use crate::monitor::{Monitor, OpenDialog, OwnTab, State};
use crate::outcome::DialogKind;
use crate::transport::Event;

/// The name of an isolated world, and of the function there that reports to Katai.
const LISTENER: &str = "kataiTyped";
const LISTEN: &str = "globalThis.listening ??= [addEventListener('input', (event) => {
    const field = event.composedPath()[0];
    if (event.isTrusted && field.matches?.(':read-write')) kataiTyped(field.value ?? field.innerText);
}, true)]";
/// Shorter text is everywhere by chance, so it is masked only as a field's whole value.
const SHORTEST_TELLING: usize = 4;

#[derive(Debug, Default)]
pub struct Loan {
    pub(super) is_open: bool,
    /// What each field has held, without the stages on the way there.
    typed: Vec<String>,
    dialog: Option<OpenDialog>,
}

impl Loan {
    pub(super) fn hear(&mut self, event: &Event) {
        match &*event.method {
            _ if !self.is_open => {}
            "Runtime.bindingCalled" if event.params["name"] == LISTENER => {
                let now = event.params["payload"].as_str().unwrap_or_default();
                let is_one_key_from =
                    |long: &str, short: &str| long.strip_prefix(short).is_some_and(|it| it.chars().count() <= 1);
                self.typed.pop_if(|last| last.len() > 1 && (is_one_key_from(now, last) || is_one_key_from(last, now)));
                self.typed.extend((!now.is_empty()).then(|| now.to_owned()));
            }
            "Page.javascriptDialogOpening" => {
                let session = event.session.clone().unwrap_or_default();
                self.dialog = OpenDialog::deserialize(&event.params).ok().map(|it| OpenDialog { session, ..it });
            }
            "Page.javascriptDialogClosed" => self.dialog = None,
            _ => {}
        }
    }

    /// Returns whether any field holds something that the user typed.
    pub(super) fn mask_fields(&self, snapshot: &mut Snapshot) -> bool {
        let filled =
            snapshot.elements.iter_mut().filter(|field| field.is_typeable() && self.typed.contains(&field.value));
        filled.map(|field| field.value = PASSWORD_MASK.into()).count() > 0
    }
}

impl Monitor {
    pub(super) fn watch_typing(&self, session: &str) {
        self.post(Some(session), EnableParams::default());
        let binding =
            AddBindingParams { execution_context_name: Some(LISTENER.into()), ..AddBindingParams::new(LISTENER) };
        self.post(Some(session), binding);
        let listen = AddScriptToEvaluateOnNewDocumentParams {
            world_name: Some(LISTENER.into()),
            run_immediately: Some(true),
            ..AddScriptToEvaluateOnNewDocumentParams::new(LISTEN)
        };
        self.post(Some(session), listen);
    }
}

impl Session {
    /// Gives the user the tab until [`Session::take_back`]. Where it has no window, they need the remote control.
    pub async fn lend(&mut self) -> Result<Option<Remote>> {
        self.dismiss_dialog();
        self.latest = None;
        self.link.update(|state| {
            (state.loan.is_open, state.gate.lifted) = (true, true);
            state.sessions().for_each(|session| self.link.monitor.watch_typing(session));
        });
        self.link.page(&self.link.tab()?.session, BringToFrontParams::default()).await?;
        Ok(self.headless.then(|| Remote(self.link.clone())))
    }

    /// Observe afterwards.
    pub fn take_back(&mut self) {
        self.link.update(|state| {
            (state.loan.is_open, state.gate.lifted) = (false, false);
            state.loan.dialog.take().into_iter().for_each(|dialog| self.link.monitor.answer(state, dialog, false));
            state.dialogs.clear();
            let telling = state.loan.typed.iter().filter(|text| text.trim().chars().count() >= SHORTEST_TELLING);
            telling.for_each(|text| self.options.secrets.conceal(text, PASSWORD_MASK));
        });
    }
}

/// The user's eyes and hands in a tab that has no window. It is dead once the tab has been taken back.
#[derive(Clone)]
pub struct Remote(Link);

pub enum Sight {
    Jpeg(Vec<u8>),
    Dialog(Asked),
}

/// A dialog of the page's that waits for the user.
#[derive(Serialize)]
pub struct Asked {
    pub kind: DialogKind,
    pub message: String,
}

/// Places are shares of the viewport's width and height.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Touch {
    Click {
        x: f32,
        y: f32,
    },
    Scroll {
        x: f32,
        y: f32,
        by: f64,
    },
    Key {
        key: String,
    },
    Text {
        text: String,
    },
    /// Without a text, the dialog is dismissed.
    Answer {
        text: Option<String>,
    },
}

impl Remote {
    /// The newest tab, since signing in often takes a pop-up.
    fn tab(&self) -> Result<OwnTab> {
        let state = self.0.state();
        state.tabs.last().filter(|_| state.loan.is_open).cloned().ok_or(Error::TabClosed)
    }

    pub async fn look(&self) -> Result<Sight> {
        let capture = CaptureScreenshotParams { format: Some(CaptureScreenshotFormat::Jpeg), ..Default::default() };
        let has_dialog = |state: &State| state.loan.dialog.is_some();
        let capture = self.0.page(&self.tab()?.session, capture);
        tokio::select! {
            biased;
            _ = self.0.until(Instant::now() + self.0.timeout, has_dialog) => {
                let OpenDialog { kind, message, .. } = self.0.state().loan.dialog.clone().ok_or(Error::TabClosed)?;
                Ok(Sight::Dialog(Asked { kind, message }))
            }
            image = capture => {
                Ok(Sight::Jpeg(base64::engine::general_purpose::STANDARD.decode(field(&image?, "/data")?).unwrap_or_default()))
            }
        }
    }

    pub async fn touch(&self, touch: Touch) -> Result<()> {
        let input = Input { link: &self.0, session: self.tab()?.session };
        match touch {
            Touch::Click { x, y } => input.click(self.point(&input.session, x, y).await?, 1).await,
            Touch::Scroll { x, y, by } => {
                let Point { x, y } = self.point(&input.session, x, y).await?;
                let wheel = DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, x, y);
                let wheel = DispatchMouseEventParams { delta_x: Some(0.), delta_y: Some(by), ..wheel };
                self.0.page(&input.session, wheel).await.map(drop)
            }
            Touch::Key { key } => match key.parse::<Chord>() {
                Ok(chord) => input.stroke(&chord.key, chord.modifiers, chord.command()).await,
                Err(_) => Ok(()),
            },
            Touch::Text { text } => self.0.page(&input.session, InsertTextParams::new(text)).await.map(drop),
            Touch::Answer { text } => {
                self.0.update(|state| {
                    let Some(dialog) = state.loan.dialog.take() else { return };
                    let (accept, answer) = (text.is_some(), text.unwrap_or_default());
                    state.loan.typed.extend((!answer.is_empty()).then(|| answer.clone()));
                    self.0.monitor.answer(state, OpenDialog { answer, ..dialog }, accept);
                });
                Ok(())
            }
        }
    }

    async fn point(&self, session: &str, x: f32, y: f32) -> Result<Point> {
        let size = EvaluateParams { return_by_value: Some(true), ..EvaluateParams::new("[innerWidth, innerHeight]") };
        let size = self.0.page(session, size).await?;
        let length = |index: usize| size["result"]["value"][index].as_f64().unwrap_or_default() as f32;
        Ok(Point { x: x * length(0), y: y * length(1) })
    }
}
