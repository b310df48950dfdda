//! Usage: katai-bindgen MODULE.wasm OUT_FOLDER

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [_, module, out] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: katai-bindgen MODULE.wasm OUT_FOLDER");
    };
    Bindgen::new()
        .input_path(module)
        .no_modules(true)?
        .typescript(false)
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(out)
}
