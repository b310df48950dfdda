//! Builds the extension into native-host, and zips it for a web store.

use anyhow::Result;
use katai_page::sources::EXTENSION;

use super::console::{write_bundle, write_types};
use crate::shell::{Run, target_dir, tool};

const TYPES: &str = "extension/src/generated/wire";
const GENERATED: &str = "native-host/generated";

pub fn types() -> Result<()> {
    write_types("host-schema", TYPES)
}

pub fn bundle() -> Result<()> {
    write_bundle("extension", &EXTENSION, GENERATED)?;
    let zip = target_dir().join(format!("katai-extension-{}.zip", env!("CARGO_PKG_VERSION")));
    tool("node")?.args(["extension/scripts/pack.mjs", GENERATED]).arg(zip).run()
}
