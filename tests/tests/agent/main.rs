//! The agent in real Chromium, with scripted decisions in the model's place.

mod llm;
mod recording;
mod steps;
mod truth;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use katai::browser::{Options, Policy, Secrets, Session};
use katai::{Action, Agent, Choice, DecideError, Decider, Decision, Event, Operation, Report, Snapshot, Task};
use katai_tests::fixtures::{BROKEN, HANGING, contact_form, posts, site_with};
use katai_tests::{Site, shared_browser};

const PASSWORD: &str = "s3cret & <rare>";

/// A choice whose target is given by name.
#[derive(Clone, Copy)]
struct Pick {
    operation: Operation,
    target: Option<&'static str>,
    text: Option<&'static str>,
    probability: f32,
}

const DONE: Pick = Pick { operation: Operation::Done, target: None, text: None, probability: 1.0 };

fn click(target: &'static str) -> Pick {
    Pick { operation: Operation::Click, target: Some(target), ..DONE }
}

fn fill(target: &'static str, text: impl Into<Option<&'static str>>) -> Pick {
    Pick { operation: Operation::TypeText, target: Some(target), text: text.into(), ..DONE }
}

impl Pick {
    fn at(self, probability: f32) -> Self {
        Self { probability, ..self }
    }
}

/// Offers its first list of choices until one is carried out, then the next. The last list stays.
struct Script(VecDeque<Vec<Pick>>);

impl Script {
    fn of(steps: &[Pick]) -> Self {
        Self(steps.iter().map(|&pick| vec![pick]).collect())
    }

    fn weighing(steps: &[&[Pick]]) -> Self {
        Self(steps.iter().map(|picks| picks.to_vec()).collect())
    }
}

impl Decider for Script {
    fn decide(&mut self, page: &Snapshot) -> Result<Decision, DecideError> {
        let choice = |pick: &Pick| {
            let named = |name| page.elements.iter().find(|element| element.role.is_control() && element.name == name);
            let target = pick.target.map(|name| named(name).ok_or(format!("no control {name:?}"))).transpose()?;
            let action =
                Action { operation: pick.operation, target: target.map(|it| it.id), text: pick.text.map(Into::into) };
            Ok(Choice { action, probability: pick.probability })
        };
        self.0[0].iter().map(choice).collect::<Result<_, _>>().map(Decision::new)
    }

    fn record(&mut self, _: &Snapshot, _: &Action, _: &Snapshot) {
        if self.0.len() > 1 {
            self.0.pop_front();
        }
    }
}

fn task(goal: &str) -> Task {
    Task::new(goal).unwrap()
}

fn approving() -> Options {
    Options {
        policy: Policy { approve_all: true, ..Policy::default() },
        secrets: Secrets::new(|_| Some(PASSWORD.into())),
        ..Options::default()
    }
}

async fn begin(site: &Site, options: Options, task: Task, script: Script) -> Agent {
    let mut session = Session::open(&shared_browser().await, options).await.unwrap();
    let page = session.navigate(&site.url("/")).await.unwrap();
    Agent::new(session, page, script, task).unwrap()
}

async fn finish(mut agent: Agent) -> Report {
    let ending = agent.run().await;
    agent.finish(ending).await
}

async fn run(site: &Site, task: Task, script: Script) -> Report {
    finish(begin(site, approving(), task, script).await).await
}

fn notes_of(task: &Task) -> impl Fn() -> String + use<> {
    let notes = Arc::new(Mutex::new(Vec::new()));
    let heard = notes.clone();
    task.events.subscribe(move |event: &Event| {
        if let Event::Noted { message, .. } = event {
            heard.lock().unwrap().push(message.clone());
        }
    });
    move || notes.lock().unwrap().join("\n")
}

#[track_caller]
fn assert_ended(report: &Report, status: katai::Status, reason: &str) {
    assert_eq!((report.status, report.ok), (status, status == katai::Status::Done), "{report:?}");
    assert!(report.reason.as_deref().unwrap_or_default().contains(reason), "{report:?}");
}

fn targets(report: &Report) -> Vec<&str> {
    report.steps.iter().filter_map(|step| step.target.as_deref()?.split(" (").next()).collect()
}
