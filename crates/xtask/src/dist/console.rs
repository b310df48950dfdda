//! Builds the console's types from Rust, and its bundle into katai-console.

use std::fs::{self, File};

use anyhow::{Result, ensure};
use katai_page::sources::{CONSOLE, fingerprint};

use crate::setup::npm_ci;
use crate::shell::{Run, build, command, root, tool};

const SCHEMA: &str = "web/src/shared/generated/protocol.json";
const TYPES: &str = "web/src/shared/generated/protocol.ts";
const FINGERPRINT: &str = "crates/katai-console/src/generated/fingerprint";

pub fn types() -> Result<()> {
    npm_ci(root())?;
    fs::write(root().join(SCHEMA), command(build("--example", "console-schema")?).read()?)?;
    let status =
        tool("node")?.args(["web/scripts/types.mjs", TYPES]).stdin(File::open(root().join(SCHEMA))?).status()?;
    ensure!(status.success(), "could not write {TYPES} ({status})");
    Ok(())
}

pub fn bundle() -> Result<()> {
    npm_ci(root())?;
    let sources = fingerprint(root(), &CONSOLE)?;
    tool("npm")?.args(["run", "build", "--workspace", "web"]).run()?;
    Ok(fs::write(root().join(FINGERPRINT), sources)?)
}
