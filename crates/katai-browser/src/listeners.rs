//! Which of a document's nodes listen for the pointer, as the debugger reports it.

use std::collections::{BTreeMap, HashMap};

use katai_page::wire::Listens;
use serde_json::Value;

/// A report with more entries than this takes long enough to be asked for again only when nodes have been added.
const LONG_REPORT: usize = 500;

#[derive(Default)]
pub struct Listeners {
    /// By the browser's id for the node.
    nodes: BTreeMap<u32, Listens>,
    entries: usize,
}

impl Listeners {
    pub fn is_long(&self) -> bool {
        self.entries > LONG_REPORT
    }

    pub fn all(&self) -> Vec<(u32, Listens)> {
        self.nodes.iter().map(|(&node, &listens)| (node, listens)).collect()
    }

    /// Takes in an answer to `DOMDebugger.getEventListeners`. Returns the new nodes, grouped by their handler's code.
    pub fn update(&mut self, report: &Value) -> Vec<Vec<u32>> {
        let entries = report["listeners"].as_array().map_or(&[][..], Vec::as_slice);
        let earlier = std::mem::take(&mut self.nodes);
        let mut groups: HashMap<_, Vec<u32>> = HashMap::new();
        for entry in entries {
            let listens = Listens::to(entry["type"].as_str().unwrap_or_default());
            let Some(node) = entry["backendNodeId"].as_u64().filter(|_| !listens.is_empty()) else { continue };
            let node = node as u32;
            *self.nodes.entry(node).or_default() |= listens;
            if !earlier.contains_key(&node) {
                let handler =
                    (entry["scriptId"].as_str(), entry["lineNumber"].as_u64(), entry["columnNumber"].as_u64());
                groups.entry(handler).or_default().push(node);
            }
        }
        self.entries = entries.len();
        groups.into_values().collect()
    }
}
