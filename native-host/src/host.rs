//! The process that Chrome starts for the extension. It joins the worker's port to a run's controller.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use katai_agent::control::{Command, Controller, OpenError, Setup, Update};
use katai_browser::{Session, Tab};
use native_messaging::host::{MAX_FROM_BROWSER, spawn_reader};

use crate::debugger::Debugger;
use crate::port::Port;
use crate::wire::{Order, Signal};

#[derive(Debug, thiserror::Error)]
#[error(
    "Katai cannot work in this tab. The browser keeps extensions out of its own pages, its web store, and pages that \
     hold another extension's frame, such as a password manager's menu. Open or reload a website, and run the goal \
     there. The browser said: {0}"
)]
struct OffLimits(String);

/// Whether this is how Chrome starts a host: with the extension's origin as its first argument.
pub fn is_summoned() -> bool {
    std::env::args_os().nth(1).is_some_and(|first| first.as_encoded_bytes().starts_with(b"chrome-extension://"))
}

/// Serves the extension on stdin and stdout until Chrome closes them. `configure` applies the user's settings.
pub async fn serve(configure: impl FnOnce(&mut Setup) -> Result<(), OpenError>) {
    let port = Port::open(io::stdout());
    port.send(&Order::Hello { version: env!("CARGO_PKG_VERSION") });
    let (debugger, front) = (Debugger::new(port.clone()), Arc::new(AtomicI32::new(-1)));
    let mut setup = setup(debugger.clone(), front.clone());
    let mut setup = match configure(&mut setup) {
        Ok(()) => Some(setup),
        Err(error) => {
            port.send(&Order::Refusal { reason: error.to_string() });
            None
        }
    };
    let mut controller = None;
    let reject = |message: String| port.send(&Order::Update { update: Update::Rejected { message } });
    let mut messages = spawn_reader(MAX_FROM_BROWSER);
    while let Some(Ok(message)) = messages.recv().await {
        match serde_json::from_str(&message) {
            Ok(Signal::Hello { checkpoint }) => {
                controller = setup.take().map(|setup| start(setup, checkpoint, port.clone())).or(controller);
            }
            Ok(Signal::Command { tab, command }) => {
                let begins =
                    matches!(command, Command::Start { .. } | Command::RunWorkflow { .. } | Command::Record { .. });
                // A goal may wait for its secrets before it opens the tab, and other commands come meanwhile.
                let before = if begins { front.swap(tab, Ordering::SeqCst) } else { front.load(Ordering::SeqCst) };
                if let Some(Err(rejection)) = controller.as_ref().map(|controller| controller.send(command)) {
                    front.store(before, Ordering::SeqCst);
                    reject(rejection.to_string());
                }
            }
            Ok(Signal::Answer { id, result }) => debugger.answered(id, Ok(result)),
            Ok(Signal::Failure { id, message }) => debugger.answered(id, Err(message)),
            Ok(Signal::Event { tab, session, method, params }) => debugger.heard(tab, session, &method, params),
            Ok(Signal::Opened { tab, target, opener }) => debugger.opened(tab, &target, opener),
            Ok(Signal::Lost { tab }) => debugger.lost(tab),
            // The parser's own message could quote a secret.
            Err(error) => reject(format!("the host could not read a message, at its byte {}", error.column())),
        }
    }
}

fn setup(debugger: Debugger, front: Arc<AtomicI32>) -> Setup {
    let setup = Setup::new(move |options| {
        let (debugger, tab) = (debugger.clone(), front.load(Ordering::SeqCst));
        Box::pin(async move {
            let (transport, events) = debugger.attach(tab).await.map_err(OffLimits)?;
            Ok(Session::over(transport, events, Tab::Current, options).await?)
        })
    });
    Setup { ask_when_unsure: true, outline: true, ..setup }
}

fn start(mut setup: Setup, checkpoint: Option<String>, port: Port) -> Controller {
    setup.engine.checkpoint = checkpoint.unwrap_or(setup.engine.checkpoint);
    let controller = Controller::spawn(setup);
    let mut updates = controller.updates();
    tokio::spawn(async move {
        while let Some(update) = updates.next().await {
            port.send(&Order::Update { update });
        }
    });
    controller
}
