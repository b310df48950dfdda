//! The process that keeps one named browser open, and closes it when told to or when idle.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use clap::Parser;
use katai::browser::Secrets;
use katai_http::{Key, Listener, Pages};
use katai_tools::{Caller, Command, Reply, Tools, Turn};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::place::{Address, Place};
use crate::args::{self, Cli};
use crate::commands::mcp;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::{signals, terminal};

const DEFAULT_IDLE_SECONDS: u32 = 900;

#[derive(Serialize, Deserialize)]
pub enum Call {
    /// With the values of the secrets that it names, from the caller's own environment.
    Run {
        command: Command,
        secrets: HashMap<String, String>,
        can_ask: bool,
    },
    Answer {
        ticket: String,
        yes: bool,
    },
    Close,
}

struct Keeper {
    tools: Tools,
    secrets: Secrets,
    given: Mutex<HashMap<String, String>>,
    called: Notify,
    closed: Notify,
}

pub async fn keep(settings: &Settings) -> Result<(), Failure> {
    let line: Vec<String> = serde_json::from_reader(std::io::stdin()).map_err(Failure::usage)?;
    let args::Command::Tab(args) = Cli::try_parse_from(line).map_err(Failure::usage)?.command else {
        return Err(Failure::usage("only `katai tab` starts a keeper"));
    };
    let secrets = Secrets::default();
    let tools = mcp::tools(args.options.setup(settings, secrets.clone(), true)?);
    let (given, called, closed) = Default::default();
    let keeper = Arc::new(Keeper { tools, secrets, given, called, closed });
    let interrupted = signals::watch().map_err(Failure::fault)?;
    let key = Key::random();
    let listener = Listener::bind("127.0.0.1", 0, Some(&key)).await?;
    let place = Place::new(&settings.home()?, &args.browser)?;
    let _lock = place.claim(&Address { url: listener.url(), key: key.reveal().into(), choices: args.choices() })?;
    terminal::print("ready")?;

    let routes = key.protect(Router::new().route("/", post(answer))).with_state(keeper.clone());
    let idle = Duration::from_secs(args.idle.map_or(DEFAULT_IDLE_SECONDS, u32::from).into());
    let watched = keeper.clone();
    let stop = async move {
        tokio::select! {
            () = watched.idle_for(idle) => {}
            () = watched.closed.notified() => {}
            _ = interrupted => {}
        }
        place.withdraw();
    };
    listener.serve(routes, Pages::None, stop).await;
    keeper.tools.close().await;
    Ok(())
}

impl Keeper {
    async fn idle_for(&self, idle: Duration) {
        while tokio::time::timeout(idle, self.called.notified()).await.is_ok() || self.tools.is_busy() {}
    }
}

async fn answer(State(keeper): State<Arc<Keeper>>, Json(call): Json<Call>) -> Json<Turn> {
    keeper.called.notify_one();
    let caller = |can_ask| Caller { can_ask, progress: &drop };
    let turn = match call {
        Call::Run { command, secrets, can_ask } => {
            if !secrets.is_empty() {
                let mut given = keeper.given.lock().unwrap_or_else(PoisonError::into_inner);
                given.extend(secrets);
                keeper.secrets.replace(given.iter());
            }
            keeper.tools.call(command, caller(can_ask)).await
        }
        Call::Answer { ticket, yes } => keeper.tools.answer(&ticket, yes, caller(true)).await,
        Call::Close => {
            keeper.closed.notify_one();
            Turn::Reply(Reply::ok(""))
        }
    };
    keeper.called.notify_one();
    Json(turn)
}
