//! Attaches to the tab in front of the browser at the address given, and approves everything.
//! Each line of stdin is an action as JSON, or `null` to only look. Each gets a line with the page as it then is,
//! and the obstacle if the action was stopped.

use std::io::{self, Write};

use katai_browser::{Browser, Options, Outcome, Policy, Proposal, Secrets, Session, Tab};
use katai_core::Action;
use serde_json::json;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("usage: puppet DEBUGGING_ADDRESS")?;
    let policy = Policy { approve_all: true, ..Policy::default() };
    let secrets = Secrets::new(|name| std::env::var(format!("KATAI_SECRET_{}", name.to_uppercase())).ok());
    let options = Options { policy, secrets, ..Options::default() };
    let mut session = Session::open(&Browser::Attach { url, tab: Tab::Current }, options).await?;
    let mut snapshot = session.observe().await?;
    for line in io::stdin().lines() {
        let outcome = match serde_json::from_str::<Option<Action>>(&line?)? {
            Some(action) => Some(session.act(Proposal::new(snapshot, action)).await?),
            None => None,
        };
        let obstacle;
        (snapshot, obstacle) = match outcome {
            Some(Outcome::Acted(effect)) => (effect.snapshot, None),
            Some(Outcome::Stopped(stopped)) => (session.observe().await?, Some(stopped)),
            None => (session.observe().await?, None),
        };
        writeln!(io::stdout(), "{}", json!({ "snapshot": *snapshot, "obstacle": obstacle }))?;
    }
    session.close().await;
    Ok(())
}
