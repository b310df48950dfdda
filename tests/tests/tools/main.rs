//! The tools that MCP and `katai tab` share, in real Chromium.

mod acting;
mod asking;
#[cfg(unix)]
mod commands;
mod reading;

use std::sync::{Arc, Mutex};

use katai_browser::Options;
use katai_tests::{Site, shared_browser};
use katai_tools::{Caller, Command, Question, Reply, Setup, Standing, Tools, Turn};
use serde_json::{Value, json};

/// Calls tools as an agent would, on a site of its own.
struct Agent {
    tools: Tools,
    site: Site,
    /// Its host can put questions to the user.
    can_ask: bool,
    /// The links that the user has been given.
    links: Arc<Mutex<Vec<String>>>,
}

impl Agent {
    async fn new(options: Options) -> Self {
        Self::with(Setup { browser: shared_browser().await, options, ..Setup::default() }).await
    }

    async fn with(setup: Setup) -> Self {
        let links = Arc::<Mutex<Vec<String>>>::default();
        let given = links.clone();
        let announce = move |_: &_, link: &str| {
            given.lock().unwrap().push(link.into());
            false
        };
        Self { tools: Tools::new(setup, Arc::new(announce)), site: Site::start().await, can_ask: true, links }
    }

    /// Serves `html` and opens it. Returns its snapshot.
    async fn open(&self, html: &str) -> String {
        self.ok("navigate", json!({"url": self.site.page("/", html)})).await
    }

    fn caller(&self) -> Caller<'static> {
        Caller { can_ask: self.can_ask, progress: &drop }
    }

    async fn turn(&self, name: &str, arguments: Value) -> Turn {
        match Command::from_call(name, arguments.as_object().unwrap().clone()).expect("there is such a tool") {
            Ok(command) => self.tools.call(command, self.caller()).await,
            Err(setback) => Turn::Reply(setback.into()),
        }
    }

    async fn ends(&self, status: Standing, name: &str, arguments: Value) -> String {
        println!("{name} {arguments}");
        ended(self.turn(name, arguments).await, status)
    }

    async fn ok(&self, name: &str, arguments: Value) -> String {
        self.ends(Standing::Ok, name, arguments).await
    }

    async fn click(&self, target: &str) -> String {
        self.ok("click", json!({"target": target})).await
    }

    async fn asks(&self, name: &str, arguments: Value) -> Question {
        match self.turn(name, arguments).await {
            Turn::Question(question) => question,
            Turn::Reply(reply) => panic!("{name} asked nothing: {}", reply.text),
        }
    }

    async fn answer(&self, question: &Question, yes: bool, status: Standing) -> String {
        ended(self.tools.answer(&question.ticket, yes, self.caller()).await, status)
    }

    fn last_link(&self) -> String {
        self.links.lock().unwrap().last().expect("the user has been given a link").clone()
    }
}

#[track_caller]
fn ended(turn: Turn, wanted: Standing) -> String {
    let Turn::Reply(Reply { status, text, .. }) = turn else { panic!("not a reply: {turn:?}") };
    assert_eq!(status, wanted, "{text}");
    text
}

/// Refs depend on what came before, so they are compared as `e`.
fn unnumbered(text: &str) -> String {
    let is_ref = |word: &str| {
        word.strip_prefix('e').is_some_and(|rest| rest.trim_end_matches([' ', '"']).parse::<u32>().is_ok())
    };
    let words = text.split_inclusive([' ', '[', '"']);
    words.map(|word| if is_ref(word) { word.replace(|c: char| c.is_ascii_digit(), "") } else { word.into() }).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(unnumbered(text).contains(part), "no {part:?} in:\n{text}");
    }
}
