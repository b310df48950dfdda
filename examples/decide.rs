//! Asks the model for one step, with no browser: `cargo run --release --example decide`.

use anyhow::Result;
use katai::systemone::{Answer, Request};
use katai::{Engine, EngineOptions};

fn main() -> Result<()> {
    let engine = Engine::load(&EngineOptions::default())?;
    let request = Request::parse(include_bytes!("request.json"))?;
    for (question, answer) in engine.answer(&request)?.answers {
        if let Answer::Choice { choice, probabilities, .. } = answer {
            println!("{question}: {choice} ({:.0}%)", probabilities[&choice] * 100.0);
        }
    }
    Ok(())
}
