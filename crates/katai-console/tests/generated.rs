//! What is committed must have been made from the sources beside it.

use std::path::Path;

use katai_page::sources::{CONSOLE, fingerprint};

#[test]
fn the_typescript_types_were_made_from_these_rust_types() {
    let committed = include_str!("../../../web/src/shared/generated/protocol.json");
    assert!(committed.trim() == katai_console::schema().trim(), "run `cargo xtask dist types`");
}

#[test]
fn the_built_console_was_made_from_these_sources() {
    let sources = fingerprint(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), &CONSOLE).unwrap();
    assert_eq!(include_str!("../src/generated/fingerprint"), sources, "run `cargo xtask dist console`");
}
