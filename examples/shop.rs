//! Shops on the example site, one step at a time: `cargo run --release --example shop`.

use anyhow::{Result, ensure};
use katai::{Agent, Engine, EngineOptions, Task};

#[tokio::main]
async fn main() -> Result<()> {
    let engine = Engine::load(&EngineOptions::default())?;
    let mut task = Task::new("Search for 'linen apron', open it and add it to the basket")?;
    task.expect.texts.push("Added to your basket".into());
    let mut agent = Agent::launch("examples/site", engine.begin(task.goal()), task).await?;

    // `agent.run()` is this loop without the printing.
    let ending = loop {
        let prediction = match agent.predict().await {
            Ok(prediction) => prediction,
            Err(ending) => break ending,
        };
        println!("{:>4.0}%  {}", prediction.step().confidence * 100.0, prediction.step());
        if let Err(ending) = agent.act(prediction).await {
            break ending;
        }
    };

    let report = agent.finish(ending).await;
    ensure!(report.ok, "{}: {}", report.status, report.reason.unwrap_or_default());
    println!("Done in {} ms, on “{}”", report.elapsed_ms, report.title);
    Ok(())
}
