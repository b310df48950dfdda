//! One viewer: its commands and input in, the run's updates and the tab's frames out.

use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket};
use axum::extract::{State, WebSocketUpgrade};
use axum::response::Response;
use katai_agent::control::Update;

use crate::Console;
use crate::protocol::{FromViewer, ToViewer, View};

const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// With more on their way, an update would queue behind pictures that are already old.
const UNDRAWN_FRAMES: u8 = 2;

pub async fn accept(State(console): State<Arc<Console>>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    // However the socket ends, the viewer has gone and the run carries on.
    upgrade.on_upgrade(async move |socket| _ = attend(&console, socket).await)
}

async fn attend(console: &Console, mut socket: WebSocket) -> Result<(), axum::Error> {
    let (mut updates, mut pictures) = (console.controller.updates(), console.live.join());
    let (mut known, mut undrawn) = (View::default(), 0_u8);
    socket.send(ToViewer::Hello { example_url: &console.example_url }.into()).await?;
    loop {
        tokio::select! {
            biased;
            message = socket.recv() => match message.transpose()? {
                None => return Ok(()),
                Some(Message::Text(text)) => {
                    if let Err(rejection) = obey(console, &text, &mut undrawn) {
                        socket.send(ToViewer::Run(rejection).into()).await?;
                    }
                }
                Some(_) => {}
            },
            Some(update) = updates.next() => socket.send(ToViewer::Run(update).into()).await?,
            Ok(()) = pictures.changed(), if undrawn < UNDRAWN_FRAMES => {
                let picture = pictures.borrow_and_update().clone();
                let size = picture.frame.as_ref().map(|frame| (frame.width, frame.height));
                let view = View { size, dialog: picture.dialog };
                if view != known {
                    known = view;
                    socket.send(ToViewer::View(&known).into()).await?;
                }
                if let Some(frame) = picture.frame {
                    undrawn += 1;
                    socket.send(Message::Binary(frame.jpeg().into())).await?;
                }
            }
        }
    }
}

fn obey(console: &Console, text: &str, undrawn: &mut u8) -> Result<(), Update> {
    let unreadable = |error| Update::Rejected { message: format!("the message could not be read: {error}") };
    match serde_json::from_str(text).map_err(unreadable)? {
        FromViewer::Command(command) => console.controller.send(command)?,
        FromViewer::Input(input) => console.live.give(input),
        FromViewer::Drawn => *undrawn = undrawn.saturating_sub(1),
    }
    Ok(())
}

impl From<ToViewer<'_>> for Message {
    fn from(message: ToViewer) -> Self {
        Self::text(serde_json::to_string(&message).expect("messages have only string keys"))
    }
}
