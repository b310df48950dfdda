//! What the host and the extension's worker say to each other. The worker's types are generated from these.

use katai_agent::control::{Command, Update};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type TabId = i32;

/// One native message to the worker. Orders that are too large for one go as pieces of their JSON text.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Frame")]
pub enum Frame<Orders> {
    Whole { orders: Orders },
    Piece { text: String, last: bool },
}

/// From the host.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Order {
    /// The first order. It must keep this form, so that any version can tell that it has met another.
    Hello {
        version: &'static str,
    },
    /// The host cannot start.
    Refusal {
        reason: String,
    },
    Call {
        id: u32,
        call: Call,
    },
    Update {
        #[schemars(with = "Value", extend("tsType" = "import('katai-web/shared').Update"))]
        update: Update,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Call {
    /// Begins a run's hold on a tab, and answers with its DevTools target.
    Attach {
        tab: TabId,
    },
    /// A DevTools command to a tab, or to the session of a frame in it.
    Send {
        tab: TabId,
        session: Option<String>,
        method: String,
        params: Value,
    },
    /// The gate now guards this new tab.
    Admit {
        tab: TabId,
    },
    Activate {
        tab: TabId,
    },
    Close {
        tab: TabId,
    },
    /// Ends the run's hold on all its tabs.
    Release,
}

/// From the worker.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Signal {
    /// The first signal, with the checkpoint that was last chosen in the side panel.
    Hello {
        checkpoint: Option<String>,
    },
    /// `tab` is the one in front, where a new goal begins.
    Command {
        tab: TabId,
        #[schemars(with = "Value", extend("tsType" = "import('katai-web/shared').Command"))]
        command: Command,
    },
    Answer {
        id: u32,
        result: Value,
    },
    Failure {
        id: u32,
        message: String,
    },
    Event {
        tab: TabId,
        session: Option<String>,
        method: String,
        params: Value,
    },
    /// One of the run's tabs opened this one, and the debugger is attached to it.
    Opened {
        tab: TabId,
        target: String,
        opener: TabId,
    },
    /// The debugger has been detached from one of the run's tabs.
    Lost {
        tab: TabId,
    },
}

/// The JSON Schema of both directions.
pub fn schema() -> Value {
    let generator = schemars::generate::SchemaSettings::draft07().for_serialize().into_generator();
    generator.into_root_schema_for::<(Frame<Vec<Order>>, Signal)>().to_value()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_workers_types_are_made_from_these() {
        let built: serde_json::Value = include_str!("../../extension/src/generated/wire.json").parse().unwrap();
        assert!(built == super::schema(), "the extension's types are stale: run `cargo xtask dist`");
    }
}
