//! Carries out a plain-language goal in Chrome with a small local model.
//!
//! ```no_run
//! use katai::{Agent, Engine, EngineOptions, Task};
//!
//! # async fn shop() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = Engine::load(&EngineOptions::default())?;
//! let task = Task::new("Search for 'linen apron' and open it")?;
//! let mut agent = Agent::launch("examples/site", engine.begin(task.goal()), task).await?;
//! let ending = agent.run().await;
//! println!("{}", agent.finish(ending).await.status);
//! # Ok(())
//! # }
//! ```
//!
//! [`Agent::predict`] and [`Agent::act`] take a run one step at a time. To attach to a browser, give secrets or
//! approve what is sent, open a [`browser::Session`] and pass it to [`Agent::new`]. [`Engine::answer`] needs no browser.

pub use katai_agent::{
    Agent, Candidate, Change, DEFAULT_MAX_STEPS, DateOrder, DecideError, Decider, Doubt, Ending, Error as AgentError,
    Event, Events, Expect, Helper, Listener, Llm, LlmError, Loop, Misfit, Note, Prediction, Recorder, Report, Status,
    Step, Task, address,
};
pub use katai_browser as browser;
pub use katai_core::{Action, Choice, Decision, Element, Operation, Snapshot, snapshot, systemone};
pub use katai_engine::{
    Device, Engine, EngineOptions, Episode, Error as EngineError, Hub, Kernel, Listing, ModelInfo, Precision, Remote,
    checkpoints,
};
pub use katai_flow as flow;
