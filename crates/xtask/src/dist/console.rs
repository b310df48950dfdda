//! Builds the console's types from Rust, and its bundle into katai-console.

use std::fs::{self, File};

use anyhow::{Result, ensure};
use katai_page::sources::{CONSOLE, fingerprint};

use crate::setup::npm_ci;
use crate::shell::{Run, build, command, root, tool};

const TYPES: &str = "web/src/shared/generated/protocol";
const GENERATED: &str = "crates/katai-console/src/generated";
const FONT_LICENCE: &str = "node_modules/@fontsource-variable/geist/LICENSE";

pub fn types() -> Result<()> {
    write_types("console-schema", TYPES)
}

/// Writes the schema that `example` prints to `stem`.json, and its TypeScript to `stem`.ts.
pub fn write_types(example: &str, stem: &str) -> Result<()> {
    npm_ci(root())?;
    let (schema, types) = (root().join(format!("{stem}.json")), format!("{stem}.ts"));
    fs::write(&schema, command(build("--example", example)?).read()?)?;
    let status = tool("node")?.args(["web/scripts/types.mjs", &types]).stdin(File::open(schema)?).status()?;
    ensure!(status.success(), "could not write {types} ({status})");
    Ok(())
}

pub fn bundle() -> Result<()> {
    write_bundle("web", &CONSOLE, GENERATED)
}

/// Builds an npm workspace, whose output goes to `folder`, and notes what it was made from.
pub fn write_bundle(workspace: &str, inputs: &[&str], folder: &str) -> Result<()> {
    npm_ci(root())?;
    let (sources, folder) = (fingerprint(root(), inputs)?, root().join(folder));
    tool("npm")?.args(["run", "build", "--workspace", workspace]).run()?;
    // The bundler lists the licences of code alone.
    fs::copy(root().join(FONT_LICENCE), folder.join("font-licence.txt"))?;
    Ok(fs::write(folder.join("fingerprint"), sources)?)
}
