//! Each stored workflow as an endpoint. One that sends first answers with a preview, and sends only when it is called
//! again with that preview's ticket.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use katai_agent::DateOrder;
use katai_browser::{Contexts, Options};
use katai_engine::Engine;
use katai_flow::{Arguments, Outcome, ParameterKind, Run, Sending, Store, Workflow};
use katai_http::{Key, Refusal};
use serde_json::{Map, Value, json};
use tokio::sync::Semaphore;

use crate::problem::USAGE;

pub const PATH: &str = "/v1/workflows";
pub const APPROVAL: &str = "katai-approval";
const AT_ONCE: usize = 4;
const TICKET_LIFE: Duration = Duration::from_secs(15 * 60);
/// Beyond this many, the oldest lapse early.
const OPEN_TICKETS: usize = 1000;

pub struct Workflows {
    store: Store,
    browser: Contexts,
    options: Options,
    engine: Engine,
    date_order: DateOrder,
    tabs: Arc<Semaphore>,
    tickets: Mutex<VecDeque<Ticket>>,
}

/// A preview that was shown. It serves once, so a client that repeats a request cannot send twice.
struct Ticket {
    key: Key,
    call: (String, Arguments),
    approval: String,
    issued: Instant,
}

impl Workflows {
    /// A workflow gets those of the secrets in `options` that it names.
    pub fn new(store: Store, browser: Contexts, options: Options, engine: Engine, date_order: DateOrder) -> Self {
        let (tabs, tickets) = (Arc::new(Semaphore::new(AT_ONCE)), Mutex::default());
        Self { store, browser, options, engine, date_order, tabs, tickets }
    }

    /// Lets the runs under way finish, and closes the browser.
    pub async fn close(&self) {
        tokio::time::timeout(katai_http::GRACE, self.tabs.acquire_many(AT_ONCE as u32)).await.ok();
        self.browser.close().await;
    }

    pub(crate) fn served(&self) -> Vec<Workflow> {
        self.store.list().into_iter().flatten().flatten().filter(|workflow| !uploads(workflow)).collect()
    }

    pub(crate) fn routes<S>(self: Arc<Self>) -> Router<S> {
        Router::new().route(PATH, get(list)).route(&format!("{PATH}/{{name}}"), post(call)).with_state(self)
    }

    fn redeem(&self, offered: &str, call: &(String, Arguments)) -> Option<String> {
        let mut tickets = self.tickets();
        let index = tickets.iter().position(|ticket| ticket.key.matches(offered) && ticket.call == *call)?;
        tickets.remove(index).filter(|ticket| ticket.issued.elapsed() < TICKET_LIFE).map(|ticket| ticket.approval)
    }

    async fn play(&self, run: Run) -> Outcome {
        let (played, call) = (run.workflow.clone(), (run.workflow.id(), run.arguments.clone()));
        let secrets = self.options.secrets.only(&run.workflow.secrets());
        let session = match self.browser.open(Options { secrets, ..self.options.clone() }).await {
            Ok(session) => session,
            Err(error) => return Outcome::error(&run.workflow, error),
        };
        let (session, mut outcome) = run.play(session).await;
        if let Some(session) = session {
            session.close().await;
        }
        if let Some(repaired) = &outcome.repaired {
            // Where the store is read-only, the next run makes the same repair.
            self.store.save_repair(&played, repaired).ok();
        }
        if let Some(preview) = &mut outcome.preview {
            let key = Key::random();
            let approval = std::mem::replace(&mut preview.approval, key.reveal().into());
            let mut tickets = self.tickets();
            tickets.push_front(Ticket { key, call, approval, issued: Instant::now() });
            tickets.truncate(OPEN_TICKETS);
        }
        outcome
    }

    fn tickets(&self) -> MutexGuard<'_, VecDeque<Ticket>> {
        self.tickets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Its caller would choose among the server's own files.
fn uploads(workflow: &Workflow) -> bool {
    workflow.parameters.values().any(|parameter| parameter.kind == ParameterKind::File)
}

async fn list(State(workflows): State<Arc<Workflows>>) -> Json<Value> {
    Json(json!({"tools": workflows.served().iter().map(Workflow::function).collect::<Vec<_>>()}))
}

async fn call(
    State(workflows): State<Arc<Workflows>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Outcome>, Refusal> {
    let workflow = Workflow::check_name(&name)
        .and_then(|()| workflows.store.load(&name))
        .map_err(|error| Refusal::new(StatusCode::NOT_FOUND, "not_found", error))?;
    if uploads(&workflow) {
        return Err(Refusal::new(StatusCode::NOT_FOUND, "not_found", "a workflow that takes a file is not served"));
    }
    let given: Map<String, Value> =
        serde_json::from_slice(if body.is_empty() { b"{}" } else { &body }).map_err(|error| {
            Refusal::new(StatusCode::BAD_REQUEST, USAGE, format!("the body is not a JSON object: {error}"))
        })?;
    let arguments = workflow.bind(&given).map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, USAGE, error))?;
    let busy = format!("{AT_ONCE} workflows are running already");
    let tab = workflows.tabs.clone().try_acquire_owned();
    let tab = tab.map_err(|_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, "rate_limit_error", busy))?;
    let sending = match headers.get(APPROVAL).map(|ticket| ticket.to_str().unwrap_or_default()) {
        None => Sending::DryRun,
        Some(ticket) => {
            let spent = "that approval has been used, has lapsed, or is for other values; nothing was sent now";
            let approval = workflows.redeem(ticket, &(workflow.id(), arguments.clone()));
            Sending::Approved(approval.ok_or_else(|| Refusal::new(StatusCode::CONFLICT, "approval_error", spent))?)
        }
    };
    let (engine, date_order) = (Some(workflows.engine.clone()), workflows.date_order);
    let run = Run { sending, engine, date_order, ..Run::new(workflow, arguments) };
    // On its own task, so that a client that hangs up does not cut a sending off.
    let played = tokio::spawn(async move { (workflows.play(run).await, tab).0 }).await;
    played.map(Json).map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "server_error", error))
}
