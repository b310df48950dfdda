//! The local page where the user answers one question, or works a tab that has no window. It has its own port and
//! its own key, which is only ever in the link that the user is given, and it ends with the question.

use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::header;
use axum::response::{Html, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use katai_browser::{Picture, Screen};
use katai_http::{Key, Listener, Pages};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::user::{Ask, Need};

const POLICY: &str = "default-src 'self'; img-src blob:; style-src 'unsafe-inline'; frame-ancestors 'none'";

/// Returns the link.
pub async fn open(ask: Ask) -> Result<String, katai_http::Error> {
    let key = Key::random();
    let listener = Listener::bind("127.0.0.1", 0, Some(&key)).await?;
    let link = format!("{}/#{}", listener.url(), key.reveal());
    let private = Router::new()
        .route("/question", get(question))
        .route("/answer", post(async |State(ask): State<Ask>, Json(yes)| ask.answer(yes)))
        .route("/tab", get(tab));
    let routes = key
        .protect_with_query(private)
        .route("/", get(([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(include_str!("page.html")))))
        .route("/page.js", get(([(header::CONTENT_TYPE, "text/javascript")], include_str!("page.js"))))
        .with_state(ask.clone());
    tokio::spawn(listener.serve(routes, Pages::Own, async move { ask.over().await }));
    Ok(link)
}

async fn question(State(ask): State<Ask>) -> Json<Value> {
    let (headline, fields) = match &ask.need {
        Need::Approval(approval) => (format!("Katai is about to {approval}"), &approval.fields[..]),
        help @ Need::Help { .. } => (help.to_string(), &[][..]),
    };
    let helps = matches!(ask.need, Need::Help { .. });
    Json(json!({"headline": headline, "fields": fields, "helps": helps, "screen": ask.screen.is_some()}))
}

async fn tab(State(ask): State<Ask>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(async move |mut socket| {
        let Some(screen) = &ask.screen else { return };
        let (show, pictures) = watch::channel(Picture::default());
        tokio::select! {
            () = screen.watch(|picture| drop(show.send_replace(picture.clone()))) => {}
            _ = relay(&mut socket, screen, pictures) => {}
            () = ask.over() => {}
        }
    })
}

/// Sends the newest picture, as its width and dialog and then its JPEG, and passes the user's input on.
async fn relay(socket: &mut WebSocket, screen: &Screen, mut pictures: watch::Receiver<Picture>) -> Option<()> {
    loop {
        tokio::select! {
            message = socket.recv() => screen.give(serde_json::from_slice(&message?.ok()?.into_data()).ok()?),
            changed = pictures.changed() => {
                let Picture { frame, dialog } = changed.ok().map(|()| pictures.borrow_and_update().clone())?;
                let about = json!({"width": frame.as_ref().map(|frame| frame.width), "dialog": dialog});
                socket.send(Message::text(about.to_string())).await.ok()?;
                if let Some(frame) = frame {
                    socket.send(Message::binary(frame.jpeg())).await.ok()?;
                }
            }
        }
    }
}
