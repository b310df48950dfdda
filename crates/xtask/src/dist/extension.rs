//! Builds the extension into native-host, and zips it for a web store.

use std::fs;

use anyhow::Result;
use katai_page::sources::{EXTENSION, fingerprint};

use super::console::write_types;
use crate::setup::npm_ci;
use crate::shell::{Run, root, target_dir, tool};

const TYPES: &str = "extension/src/generated/wire";
const GENERATED: &str = "native-host/generated";
const FONT_LICENCE: &str = "node_modules/@fontsource-variable/geist/LICENSE";

pub fn types() -> Result<()> {
    write_types("host-schema", TYPES)
}

pub fn bundle() -> Result<()> {
    npm_ci(root())?;
    let sources = fingerprint(root(), &EXTENSION)?;
    tool("npm")?.args(["run", "build", "--workspace", "extension"]).run()?;
    // The bundler lists the licences of code alone.
    fs::copy(root().join(FONT_LICENCE), root().join(GENERATED).join("font-licence.txt"))?;
    fs::write(root().join(GENERATED).join("fingerprint"), sources)?;
    let zip = target_dir().join(format!("katai-extension-{}.zip", env!("CARGO_PKG_VERSION")));
    tool("node")?.args(["extension/scripts/pack.mjs", GENERATED]).arg(zip).run()
}
