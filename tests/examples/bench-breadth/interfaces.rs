//! Each interface's way to each feature. Every time includes opening the page.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use katai::browser::{Browser, Options, Session, Tab};
use katai::flow::{Run, Store};
use katai::{Agent, Engine, EngineOptions, Task};
use katai_tests::command::binary;
use katai_tests::console::{Console, Viewer};
use serde_json::{Map, Value, json};

use crate::course::{Course, Turn};

/// A process that answers in lines, and ends when this is dropped.
struct Server(Child, Lines<BufReader<ChildStdout>>);

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    fn mcp(command: &mut Command) -> Self {
        let mut server = Self::start(command);
        let client = json!({"name": "bench", "version": "0"});
        server.ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        server.tell(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn tell(&mut self, message: Value) {
        self.0.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = fastrand::u32(..);
        self.tell(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        self.1.by_ref().map(|line| line.unwrap().parse::<Value>().unwrap()).find(|answer| answer["id"] == id).unwrap()
    }

    fn call(&mut self, tool: &str, arguments: Value) {
        let answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(answer["result"].is_object() && answer["result"]["isError"] != true, "{tool}: {answer}");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        katai_tests::command::signal(self.0.id(), libc::SIGTERM);
        self.0.wait().ok();
    }
}

fn katai(course: &Course, args: &[&str]) -> Command {
    let mut katai = Command::new(binary());
    katai.args(args).current_dir(&course.home).env("BU_CDP_URL", course.desk.chrome.http_url());
    katai
}

pub async fn peers(course: &Course, playwright: &str) {
    course.time("Loading alone: Chromium", async |turn| course.desk.visit(&turn.url).await).await;
    let mut node = Command::new("node");
    node.args([playwright, "--codegen", "none", "--cdp-endpoint", &course.desk.chrome.http_url()]);
    let mut peer = Server::mcp(node.current_dir(&course.home));
    peer.call("browser_tabs", json!({"action": "new"}));
    course.time("Snapshot: Playwright MCP", async |turn| peer.call("browser_navigate", json!({"url": turn.url}))).await;
    let search = async |turn: &Turn| {
        peer.call("browser_navigate", json!({"url": turn.url}));
        peer.call("browser_type", json!({"target": "[name=q]", "text": turn.query, "submit": true}));
    };
    course.time_search("Goal or workflow: Playwright MCP, told the steps", search).await;
    peer.call("browser_tabs", json!({"action": "close"}));
    let in_new_tab = async |turn: &Turn| {
        peer.call("browser_tabs", json!({"action": "new"}));
        peer.call("browser_navigate", json!({"url": turn.url}));
        peer.call("browser_tabs", json!({"action": "close"}));
    };
    course.time("Snapshot: Playwright MCP, in a new tab", in_new_tab).await;
}

pub async fn library(course: &Course) {
    let engine = Engine::load(&EngineOptions::default()).unwrap();
    let browser = Browser::Attach { url: course.desk.chrome.socket_url().into(), tab: Tab::Current };
    let open = async |turn: &Turn| {
        let mut session = Session::open(&browser, Options::default()).await.unwrap();
        let page = session.navigate(&turn.url).await.unwrap();
        (session, page)
    };
    course.time("Snapshot: library", async |turn| open(turn).await.0.close().await).await;
    let goal = async |turn: &Turn| {
        let ((session, page), task) = (open(turn).await, Task::new(&turn.goal()).unwrap());
        let mut agent = Agent::new(session, page, engine.begin(task.goal()), task).unwrap();
        let ending = agent.run().await;
        assert!(agent.finish(ending).await.ok);
    };
    course.time_search("Goal: library", goal).await;
    let workflow = async |turn: &Turn| {
        let workflow = Store::in_home(&course.home).load(turn.size).unwrap();
        let arguments = workflow.bind(&Map::from_iter([("query".into(), json!(turn.query))])).unwrap();
        let session = Session::open(&browser, Options::default()).await.unwrap();
        let (session, outcome) = Run::new(workflow, arguments).play(session).await;
        assert!(outcome.report.ok);
        session.unwrap().close().await;
    };
    course.time_search("Workflow: library", workflow).await;
    let decide = async |turn: &Turn| drop(engine.answer(&serde_json::from_value(turn.request()).unwrap()).unwrap());
    course.time("Decision: library", decide).await;
}

pub async fn command_line(course: &Course) {
    let run = |args: &[&str]| {
        let output = katai(course, args).output().unwrap();
        assert!(
            output.status.success(),
            "{args:?}: {}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    };
    let file = |name: String, text: String| std::fs::write(course.home.join(&name), text).map(|()| name).unwrap();
    course.time("Snapshot: command line", async |turn| run(&["fetch", &turn.url, "--snapshot"])).await;
    course.time("Markdown: command line", async |turn| run(&["fetch", &turn.url, "--markdown"])).await;
    course.time_search("Goal: command line", async |turn| run(&["run", &turn.url, &turn.goal()])).await;
    let workflow = async |turn: &Turn| run(&["flow", "run", turn.size, &format!("query={}", turn.query)]);
    course.time_search("Workflow: command line", workflow).await;
    let batch = async |turn: &Turn| {
        run(&["batch", &file(format!("{}.csv", turn.query), format!("query\n{}", turn.query)), "--flow", turn.size]);
    };
    course.time_search("Batch of one row: command line", batch).await;
    course
        .time_search("Site search: command line", async |turn| run(&["site", &turn.url, "search", &turn.query]))
        .await;
    let decide = async |turn: &Turn| run(&["decide", &file("request.json".into(), turn.request().to_string())]);
    course.time("Decision: command line", decide).await;
}

pub async fn server(course: &Course) {
    const KEY: &str = "a-key-for-this-benchmark";
    let mut server = Server::start(katai(course, &["server", "--workflows", "--port", "0"]).env("KATAI_API_KEY", KEY));
    let base = server.1.next().unwrap().unwrap();
    let client = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let post = |path: &str, body: Value| -> Value {
        let request = client.post(format!("{base}/v1/{path}")).header("authorization", format!("Bearer {KEY}"));
        request.send_json(body).unwrap().body_mut().read_json().unwrap()
    };
    let workflow = async |turn: &Turn| {
        assert_eq!(post(&format!("workflows/{}", turn.size), json!({"query": turn.query}))["ok"], true);
    };
    course.time_search("Workflow: server", workflow).await;
    course.time("Decision: server", async |turn| drop(post("systemone", turn.request()))).await;
}

pub async fn mcp(course: &Course) {
    let mut mcp = Server::mcp(&mut katai(course, &["mcp"]));
    course.time("Snapshot: MCP", async |turn| mcp.call("navigate", json!({"url": turn.url}))).await;
    let markdown = async |turn: &Turn| {
        mcp.call("navigate", json!({"url": turn.url}));
        mcp.call("read", json!({"kind": "markdown"}));
    };
    course.time("Markdown: MCP", markdown).await;
    course.time_search("Goal: MCP", async |turn| mcp.call("do", json!({"url": turn.url, "goal": turn.goal()}))).await;
    let workflow = async |turn: &Turn| mcp.call(&format!("flow_{}", turn.size), json!({"query": turn.query}));
    course.time_search("Workflow: MCP", workflow).await;
}

pub async fn extension(course: &Course) {
    let (desk, panel) = (&course.desk, &course.desk.panel);
    let goal = async |turn: &Turn| {
        desk.visit(&turn.url).await;
        panel.run(&turn.goal()).await;
        panel.ends("The goal was met").await;
    };
    course.time_search("Goal: extension", goal).await;
    let workflow = async |turn: &Turn| {
        panel.set_goal("").await;
        panel.press(turn.size).await;
        panel.fill("[name=query]", &turn.query).await;
        panel.press("Run workflow").await;
        panel.ends("finished").await;
    };
    course.time_search("Workflow: extension", workflow).await;
}

pub async fn console(course: &Course) {
    let console = Console::start(Console::command().env("KATAI_HOME", &course.home));
    let viewer = Viewer::open_in(course.desk.chrome.socket_url(), &console.url).await;
    let ends = async || {
        viewer.until("!$('[data-status]')").await;
        viewer.sees("[data-status=done]", "").await;
    };
    let goal = async |turn: &Turn| {
        viewer.begin(&turn.goal(), &turn.url, "Run").await;
        ends().await;
    };
    course.time_search("Goal: console", goal).await;
    let workflow = async |turn: &Turn| {
        viewer.click("[aria-label=Workflows] button", turn.size).await;
        viewer.fill("[name=query]", &turn.query).await;
        viewer.press("Run workflow").await;
        ends().await;
    };
    course.time_search("Workflow: console", workflow).await;
    viewer.close().await;
    console.stop();
}
