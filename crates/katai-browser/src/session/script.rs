//! Code that runs in the page's own world: a caller's script, or a tool that the page offers through WebMCP.

use chromiumoxide::cdp::js_protocol::runtime::{
    CallFunctionOnParams, EvaluateParams, ReleaseObjectGroupParams, TerminateExecutionParams, TimeDelta,
};
use katai_core::policy::{Approval, Risk};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;

use super::Session;
use super::act::Halt;
use crate::error::{Error, Result};
use crate::gate::{self, Grant};
use crate::link::field;

const OBJECT_GROUP: &str = "katai-script";
/// A script that never yields is ended after this, which leaves the page usable.
const SPIN_LIMIT_MS: f64 = 10_000.;
const SHOW: &str = "async function () {
    const show = (_, value) => value instanceof Element ? value.outerHTML
        : value instanceof NodeList || value instanceof HTMLCollection || value instanceof Set || value instanceof Map
        ? [...value] : typeof value === 'bigint' ? String(value) : value;
    const value = await this;
    return typeof value === 'string' ? value : JSON.stringify(value, show) ?? String(value);
}";
const LIST_TOOLS: &str = "document.modelContext?.getTools().then(tools => tools.map(tool => ({
    name: tool.name, description: tool.description ?? '', schema: tool.inputSchema ?? null,
    read_only: Boolean(tool.annotations?.readOnlyHint && !tool.annotations.consequentialHint),
})).sort((a, b) => a.name < b.name ? -1 : 1))";

/// A script's value as text, or what it threw. Secrets are masked in both.
pub type Answer = oneshot::Receiver<Result<String, String>>;

#[derive(Debug)]
pub struct Script {
    source: String,
    /// What the user is asked. Without it, the script may send no more than a harmless click may.
    question: Option<Approval>,
    answer: oneshot::Sender<Result<String, String>>,
}

/// A tool that the page offers. All of it is the page's own word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub read_only: bool,
}

impl Script {
    /// The value of its last expression is the answer. The user is shown all of it.
    pub fn new(source: &str) -> (Self, Answer) {
        let fields = vec![("script".into(), source.into())];
        let question = Approval { risk: Risk::Script, subject: "a script".into(), destination: String::new(), fields };
        Self::asking(source.into(), Some(question))
    }

    /// A call of the page's tool. One that says it only reads is not asked about, though what it sends still is.
    pub fn calling(tool: &PageTool, arguments: &Map<String, Value>) -> (Self, Answer) {
        let source = format!(
            "document.modelContext.getTools().then(tools =>
                document.modelContext.executeTool(tools.find(tool => tool.name === {}), JSON.parse({})))",
            json!(tool.name),
            json!(json!(arguments).to_string()),
        );
        let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let fields = arguments.iter().map(|(name, value)| (name.clone(), shown(value))).collect();
        let question = Approval { risk: Risk::Tool, subject: tool.name.clone(), destination: String::new(), fields };
        Self::asking(source, (!tool.read_only).then_some(question))
    }

    fn asking(source: String, question: Option<Approval>) -> (Self, Answer) {
        let (answer, receiver) = oneshot::channel();
        (Self { source, question, answer }, receiver)
    }
}

impl Session {
    /// What the page offers through `document.modelContext`.
    pub async fn page_tools(&self) -> Result<Vec<PageTool>> {
        let list = EvaluateParams {
            await_promise: Some(true),
            return_by_value: Some(true),
            silent: Some(true),
            ..EvaluateParams::new(LIST_TOOLS)
        };
        let answer = self.link.page(&self.link.tab()?.session, list).await?;
        Ok(serde_json::from_str(&self.mask(&answer["result"]["value"].to_string())).unwrap_or_default())
    }

    /// Ends whatever script has kept the page from answering. Fails if the page still does not answer.
    pub async fn interrupt(&self) -> Result<()> {
        let session = self.link.tab()?.session;
        self.link.monitor.post(Some(&session), TerminateExecutionParams::default());
        // If no script was running, the next one is ended instead, and it had better be this one.
        match self.link.page(&session, EvaluateParams::new("0")).await {
            Ok(_) | Err(Error::Protocol { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub(super) async fn run_script(&mut self, Script { source, question, answer }: Script) -> Result<(), Halt> {
        let at = self.frames.listed.first().map(|frame| frame.url.clone()).unwrap_or_default();
        if let Some(question) = question.filter(|_| !self.options.policy.trusts(&gate::origin(&at))) {
            self.ask(Approval { destination: self.mask(&at), ..question }).await?;
            self.link.update(|state| state.gate.grant = Some(Grant::new(&at, true)));
        }
        // This fails if the document that was asked about has been replaced meanwhile.
        self.arm(None, false).await?;
        let value = match self.evaluate(&source).await {
            // It has run, and may well be what replaced its document.
            Err(Error::Protocol { message, .. }) => Err(message),
            value => value?,
        };
        answer.send(value.map(|text| self.mask(&text)).map_err(|thrown| self.mask(&thrown))).ok();
        Ok(())
    }

    async fn evaluate(&self, source: &str) -> Result<Result<String, String>> {
        let session = self.link.tab()?.session;
        let run = EvaluateParams {
            object_group: Some(OBJECT_GROUP.into()),
            // As in the browser's console: `await` works, and a name can be declared again.
            repl_mode: Some(true),
            timeout: Some(TimeDelta::new(SPIN_LIMIT_MS)),
            ..EvaluateParams::new(source)
        };
        let mut answer = self.link.page(&session, run).await?;
        if let (Ok(object), None) = (field(&answer, "/result/objectId"), answer.get("exceptionDetails")) {
            let show = CallFunctionOnParams {
                object_id: Some(object.into()),
                await_promise: Some(true),
                ..CallFunctionOnParams::new(SHOW)
            };
            answer = self.link.page(&session, show).await?;
        }
        self.link.monitor.post(Some(&session), ReleaseObjectGroupParams::new(OBJECT_GROUP));
        Ok(match answer.get("exceptionDetails") {
            Some(details) => Err(crate::log::describe(&details["exception"])),
            None => Ok(crate::log::describe(&answer["result"])),
        })
    }
}
