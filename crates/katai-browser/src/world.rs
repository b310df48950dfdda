//! One document's copy of the page module, in an isolated world, and its hook in the page's own.

use std::collections::HashMap;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams, ResolveNodeParams};
use chromiumoxide::cdp::browser_protocol::dom_debugger::GetEventListenersParams;
use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::browser_protocol::performance;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId,
};
use futures::future::{OptionFuture, join_all};
use katai_core::Ref;
use katai_core::glimpse::Glimpse;
use katai_page::wire::{Observation, Request, Survey};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::delta::{Baseline, SHORTEN};
use crate::error::{Error, Result};
use crate::gate::Outgoing;
use crate::link::{Link, Reply, field};
use crate::listeners::Listeners;
use crate::module::{Build, Modules, WORLD};

pub const HOOK: &str = include_str!("hook.js");

/// How many newly listening nodes one observation fetches. The rest are known only by their markup and cursor.
const NEW_LISTENER_LIMIT: usize = 5000;
const LARGE_GROUP: usize = 40;
const GROUP_SAMPLE: usize = 10;
/// How many closed shadow roots deep one observation looks.
const CLOSED_DEPTH_LIMIT: usize = 4;
/// Below this many elements, walking a page again is quicker than asking the browser whether it has stood still.
const LARGE_PAGE: usize = 400;
const GLIMPSE_MILLISECONDS: u32 = 1000;
const GLIMPSE_CHARACTERS: u32 = 300_000;

/// What a reading of the page is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    /// To list all that is there.
    Afresh,
    /// To check on an element that is already listed. New listeners and the tab's history are not asked for.
    Again,
}

pub struct World {
    link: Link,
    pub session: String,
    context: ExecutionContextId,
    /// Remote object ids.
    module: String,
    hook: String,
    document: String,
    listeners: Listeners,
    frames: HashMap<Ref, String>,
    is_small: bool,
    observed: Baseline,
}

const OBJECT: &str = "/result/objectId";

impl World {
    pub async fn install(link: &Link, session: &str, frame: &str, modules: &mut Modules) -> Result<Self> {
        let create = CreateIsolatedWorldParams {
            world_name: Some(WORLD.into()),
            ..CreateIsolatedWorldParams::new(frame.to_owned())
        };
        let is_outermost = link.state().is_outermost(frame, session);
        let created = link.page(session, create);
        let outermost = is_outermost.then(|| link.page(session, EvaluateParams::new("document")));
        link.monitor.post(Some(session), performance::EnableParams::default());
        let context = ExecutionContextId::new(created.await?["executionContextId"].as_i64().unwrap_or_default());

        let module = async {
            match field(&thrown(modules.start(link, session, context, Build::Wasm).await?)?, OBJECT) {
                Ok(module) => Ok(module),
                Err(_) => field(&thrown(modules.start(link, session, context, Build::Twin).await?)?, OBJECT),
            }
        };
        let hook = async {
            let document = match OptionFuture::from(outermost).await.and_then(|it| field(&it.ok()?, OBJECT).ok()) {
                Some(document) => document,
                None => own_document(link, session, context).await?,
            };
            let install = format!("function () {{ {HOOK}; return globalThis[Symbol.for('katai')]; }}");
            let hook = link.page(session, call_on(&document, &install, vec![], false)).await?;
            // A frame that may not run scripts has no timers to follow.
            Ok((field(&hook, OBJECT).unwrap_or_default(), document))
        };
        let (module, (hook, document)) = futures::try_join!(module, hook)?;
        let (link, session) = (link.clone(), session.to_owned());
        Ok(Self {
            link,
            session,
            context,
            module,
            hook,
            document,
            listeners: Listeners::default(),
            frames: HashMap::new(),
            is_small: false,
            observed: Baseline::default(),
        })
    }

    /// Calls one of `hook.js`'s methods. If the page has broken the hook, the answer is null.
    pub fn hook(&self, method: &str, argument: Value) -> Reply {
        if self.hook.is_empty() {
            return Box::pin(async { Ok(Value::Null) });
        }
        let function = format!("function (argument) {{ return this.{method}(argument); }}");
        let call = CallFunctionOnParams {
            await_promise: Some(true),
            ..call_on(&self.hook, &function, vec![value(argument)], true)
        };
        let reply = self.link.page(&self.session, call);
        Box::pin(async { Ok(reply.await?["result"]["value"].take()) })
    }

    pub async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        serde_json::from_str(&self.call(&request, None, Vec::new()).await?)
            .map_err(|error| Error::PageModule(error.to_string()))
    }

    /// With the number of a [`Baseline`], the answer is shortened against it.
    async fn call(&self, request: &Request, baseline: Option<u32>, nodes: Vec<String>) -> Result<String> {
        let objects =
            nodes.into_iter().map(|id| CallArgument { object_id: Some(id.into()), ..CallArgument::default() });
        let arguments = [json!(request).to_string().into(), json!(baseline)].map(value).into_iter().chain(objects);
        // The browser passes a long string on twice as fast if it is all ASCII.
        let function = format!(
            r"function (request, baseline, ...nodes) {{
                const escape = (unit) => '\\u' + unit.charCodeAt(0).toString(16).padStart(4, '0');
                const text = this.call(request, nodes).replace(/[^\0-\x7f]/g, escape);
                return typeof baseline === 'number' ? ({SHORTEN}).call(this, text, baseline) : text;
            }}"
        );
        let call = call_on(&self.module, &function, arguments.collect(), true);
        let mut answer = thrown(self.link.page(&self.session, call).await?)?;
        match answer["result"]["value"].take() {
            Value::String(json) => Ok(json),
            other => Err(Error::PageModule(format!("it answered {other}"))),
        }
    }

    /// Makes a script's request again, with its body given in base64. Its outcome shows in the tab's traffic.
    pub async fn send(&self, outgoing: &Outgoing, body: String) -> Result<()> {
        let function = "function (url, init, body) {
            if (body) init.body = Uint8Array.from(atob(body), (byte) => byte.charCodeAt(0));
            fetch(url, init).catch(() => {});
        }";
        let request = &outgoing.request;
        let credentials = if outgoing.header("cookie").is_some() { "include" } else { "same-origin" };
        let init = json!({"method": request.method, "headers": request.headers, "credentials": credentials});
        let arguments = [json!(request.url), init, body.into()].map(value).into();
        thrown(self.link.page(&self.session, call_on(&self.module, function, arguments, true)).await?).map(drop)
    }

    /// Fetches a page of the same origin as the browser's own prefetching would. None of its scripts or images load.
    pub async fn glimpse(&self, url: &str) -> Result<Glimpse> {
        let function = "async function (url, milliseconds, characters) {
            const headers = { accept: 'text/html', purpose: 'prefetch', 'x-sec-purpose': 'prefetch' };
            const response = await fetch(url, { mode: 'same-origin', headers, signal: AbortSignal.timeout(milliseconds) });
            if (!response.ok || !response.headers.get('content-type')?.includes('html')) return response.body?.cancel();
            return this.glimpse(new DOMParser().parseFromString((await response.text()).slice(0, characters), 'text/html'));
        }";
        let arguments = [json!(url), json!(GLIMPSE_MILLISECONDS), json!(GLIMPSE_CHARACTERS)].map(value).into();
        let call =
            CallFunctionOnParams { await_promise: Some(true), ..call_on(&self.module, function, arguments, true) };
        let answer = field(&thrown(self.link.page(&self.session, call).await?)?, "/result/value")?;
        serde_json::from_str(&answer).map_err(|error| Error::PageModule(error.to_string()))
    }

    /// The remote object of a listed element.
    pub async fn node(&self, id: Ref) -> Result<String> {
        field(&self.link.page(&self.session, self.find_node(id)).await?, OBJECT)
    }

    pub fn find_node(&self, id: Ref) -> CallFunctionOnParams {
        call_on(&self.module, "function (id) { return this.node(id); }", vec![value(id.0.into())], false)
    }

    async fn describe(&self, id: Ref) -> Result<Value> {
        describe(&self.link, &self.session, self.node(id).await?).await
    }

    /// The browser's id for the frame in an `<iframe>`.
    pub async fn frame_in(&mut self, element: Ref) -> Result<String> {
        if !self.frames.contains_key(&element) {
            let frame = field(&self.describe(element).await?, "/node/frameId")?;
            self.frames.insert(element, frame);
        }
        Ok(self.frames[&element].clone())
    }

    /// The isolated world's objects for these nodes, where they are still there.
    async fn fetch(&self, nodes: impl Iterator<Item = i64>) -> Vec<Option<String>> {
        let replies = nodes.map(|node| self.link.page(&self.session, resolve(node, Some(self.context))));
        join_all(replies).await.into_iter().map(|reply| field(&reply.ok()?, "/object/objectId").ok()).collect()
    }

    /// Brings the list of listening nodes up to date, and returns those that the module has yet to be given.
    async fn new_listeners(&mut self) -> Result<Vec<u32>> {
        let nodes_changed = self.hook("expose", Value::Null);
        if self.listeners.is_long() && nodes_changed.await? == false {
            return Ok(Vec::new());
        }
        let ask = GetEventListenersParams {
            depth: Some(-1),
            pierce: Some(true),
            ..GetEventListenersParams::new(self.document.clone())
        };
        let groups = self.listeners.update(&self.link.page(&self.session, ask).await?);
        let mut wanted = Vec::new();
        for group in groups {
            if !self.are_all_controls(&group).await {
                wanted.extend(group);
            }
        }
        wanted.sort_unstable();
        wanted.dedup();
        wanted.truncate(NEW_LISTENER_LIMIT);
        Ok(wanted)
    }

    /// Whether a large group of nodes with one handler are links and buttons, going by a sample. Those are listed
    /// anyway, and fetching each would take a round trip.
    async fn are_all_controls(&self, group: &[u32]) -> bool {
        if group.len() < LARGE_GROUP {
            return false;
        }
        let sample = group.iter().step_by(group.len() / GROUP_SAMPLE).map(|&node| {
            let backend_node_id = Some(BackendNodeId::new(node));
            self.link.page(&self.session, DescribeNodeParams { backend_node_id, depth: Some(0), ..Default::default() })
        });
        join_all(sample).await.iter().flatten().all(|answer| {
            let has_href = answer["node"]["attributes"]
                .as_array()
                .is_some_and(|all| all.iter().step_by(2).any(|name| name == "href"));
            has_href || matches!(answer["node"]["localName"].as_str(), Some("button" | "input" | "summary"))
        })
    }

    /// How often the browser has worked out style or layout, once both are up to date. While that stays the same,
    /// nothing has been shown, hidden or moved but by scrolling.
    fn renderings(&self) -> impl Future<Output = Option<u64>> + use<> {
        let update = "void document.documentElement?.offsetWidth";
        let update = EvaluateParams { context_id: Some(self.context), ..EvaluateParams::new(update) };
        let (updated, link, session) = (self.link.page(&self.session, update), self.link.clone(), self.session.clone());
        async move {
            // The request for metrics interrupts the page, so it would overtake the update if both were sent at once.
            updated.await.ok()?;
            let answer = link.page(&session, performance::GetMetricsParams::default()).await.ok()?;
            let count = |name| answer["metrics"].as_array()?.iter().find(|it| it["name"] == name)?["value"].as_f64();
            Some((count("RecalcStyleCount")? + count("LayoutCount")?) as u64)
        }
    }

    pub async fn observe(&mut self, mut next_ref: u32, look: Look) -> Result<Observation> {
        let renderings = OptionFuture::from((!self.is_small).then(|| self.renderings()));
        let new = OptionFuture::from((look == Look::Afresh).then(|| self.new_listeners()));
        let (renderings, new) = futures::join!(renderings, new);
        let (renderings, new) = (renderings.flatten(), new.transpose()?.unwrap_or_default());
        let objects = self.fetch(new.iter().map(|&node| node.into())).await;
        let (mut sent, mut nodes): (Vec<_>, Vec<_>) =
            new.into_iter().zip(objects).filter_map(|(node, object)| Some((node, object?))).unzip();

        let mut depth = 0;
        loop {
            let listeners = self.listeners.all();
            let survey = Survey { next_ref, listeners, sent: std::mem::take(&mut sent), renderings };
            let answer = self.call(&Request::Observe(survey), Some(self.observed.number), nodes).await?;
            let unfit = || Error::PageModule("its observation does not follow from the last".into());
            let json = self.observed.advance(&answer).ok_or_else(unfit)?;
            let observation = Observation::from_json(json).map_err(|error| Error::PageModule(error.to_string()))?;
            nodes = self.closed_roots(&observation.opaque).await;
            (next_ref, depth) = (observation.next_ref, depth + 1);
            if nodes.is_empty() || depth > CLOSED_DEPTH_LIMIT {
                self.is_small = observation.elements.len() < LARGE_PAGE;
                return Ok(observation);
            }
        }
    }

    async fn closed_roots(&self, suspects: &[Ref]) -> Vec<String> {
        let described = join_all(suspects.iter().map(|&suspect| self.describe(suspect))).await;
        let roots = described.iter().flatten().map(|answer| &answer["node"]["shadowRoots"][0]);
        let closed =
            roots.filter(|root| root["shadowRootType"] == "closed").filter_map(|root| root["backendNodeId"].as_i64());
        self.fetch(closed.collect::<Vec<_>>().into_iter()).await.into_iter().flatten().collect()
    }
}

/// The page's own wrapper of an isolated world's document, which is what a node resolves to without a context.
async fn own_document(link: &Link, session: &str, context: ExecutionContextId) -> Result<String> {
    let isolated = link.page(session, EvaluateParams { context_id: Some(context), ..EvaluateParams::new("document") });
    let described = describe(link, session, field(&isolated.await?, OBJECT)?).await?;
    let node = described["node"]["backendNodeId"].as_i64().unwrap_or_default();
    field(&link.page(session, resolve(node, None)).await?, "/object/objectId")
}

fn describe(link: &Link, session: &str, object: String) -> Reply {
    link.page(session, DescribeNodeParams { object_id: Some(object.into()), depth: Some(0), ..Default::default() })
}

fn resolve(node: i64, execution_context_id: Option<ExecutionContextId>) -> ResolveNodeParams {
    ResolveNodeParams { backend_node_id: Some(BackendNodeId::new(node)), execution_context_id, ..Default::default() }
}

fn value(value: Value) -> CallArgument {
    CallArgument { value: Some(value), ..CallArgument::default() }
}

fn call_on(object: &str, function: &str, arguments: Vec<CallArgument>, by_value: bool) -> CallFunctionOnParams {
    CallFunctionOnParams {
        object_id: Some(object.to_owned().into()),
        arguments: Some(arguments),
        return_by_value: Some(by_value),
        silent: Some(true),
        ..CallFunctionOnParams::new(function)
    }
}

/// Turns an exception in the page module into an error.
fn thrown(answer: Value) -> Result<Value> {
    match answer.get("exceptionDetails") {
        Some(details) => {
            Err(Error::PageModule(field(details, "/exception/description").unwrap_or_else(|_| details.to_string())))
        }
        None => Ok(answer),
    }
}
