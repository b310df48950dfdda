//! The page module's script. It is large, so a session is sent it once and hands it on to each of its documents.

use std::collections::HashSet;

use chromiumoxide::cdp::browser_protocol::page::AddScriptToEvaluateOnNewDocumentParams;
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, ExecutionContextId};
use serde_json::Value;

use crate::error::Result;
use crate::link::Link;

/// The name of the isolated world that the module runs in.
pub const WORLD: &str = "katai";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Build {
    Wasm,
    Twin,
}

impl Build {
    /// Evaluates to a new `Page`, or to null for WASM that the page's CSP forbids.
    fn script(self) -> &'static str {
        match self {
            Self::Wasm => include_str!("generated/page.wasm.js"),
            Self::Twin => include_str!("generated/page.twin.js"),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Wasm => "kataiWasm",
            Self::Twin => "kataiTwin",
        }
    }

    /// Defines a global function that runs the script.
    pub fn definition(self) -> String {
        format!("globalThis.{} = () => (\n{});", self.name(), self.script().trim_end().trim_end_matches(';'))
    }
}

/// Runs a script in an isolated world of each document that a session has, and of each that it comes to have.
pub fn in_every_document(world: &str, script: String) -> AddScriptToEvaluateOnNewDocumentParams {
    AddScriptToEvaluateOnNewDocumentParams {
        world_name: Some(world.into()),
        run_immediately: Some(true),
        ..AddScriptToEvaluateOnNewDocumentParams::new(script)
    }
}

/// The builds that each session has been sent.
#[derive(Default)]
pub struct Modules(HashSet<(String, Build)>);

impl Modules {
    pub fn send(&mut self, link: &Link, session: &str, build: Build) {
        if self.0.insert((session.into(), build)) {
            link.monitor.post(Some(session), in_every_document(WORLD, build.definition()));
        }
    }

    /// Runs a build in a context of [`WORLD`], and returns the browser's answer.
    pub async fn start(
        &mut self,
        link: &Link,
        session: &str,
        context: ExecutionContextId,
        build: Build,
    ) -> Result<Value> {
        self.send(link, session, build);
        let evaluate = |script: &str| {
            let silent = EvaluateParams { silent: Some(true), ..EvaluateParams::new(script) };
            link.page(session, EvaluateParams { context_id: Some(context), ..silent })
        };
        let answer = evaluate(&format!("{}()", build.name())).await?;
        // The browser does not hand it on to every kind of document.
        if answer.get("exceptionDetails").is_some() { evaluate(build.script()).await } else { Ok(answer) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_module_is_made_from_these_sources() {
        let stamp =
            katai_page::sources::stamp(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
        for script in [Build::Wasm, Build::Twin].map(Build::script) {
            assert_eq!(script.lines().next(), Some(&*stamp), "the page module is stale: run `cargo xtask dist`");
        }
    }
}
