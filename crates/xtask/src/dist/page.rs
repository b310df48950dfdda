//! Builds the page module as WASM and as its JavaScript twin, into katai-browser.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::Engine;

use crate::shell::{Run, cargo, command, root, target_dir, tool};

const GENERATED: &str = "crates/katai-browser/src/generated";
const TARGET: &str = "wasm32-unknown-unknown";
/// Names a folder with a `cargo` that can build for wasm32, binaryen's tools and esbuild.
const TOOLS_VARIABLE: &str = "KATAI_WASM_TOOLS";
const PACKAGES: [&str; 4] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0", "binaryen=121", "esbuild=0.28.0"];
const FEATURES: [&str; 5] = [
    "--enable-bulk-memory",
    "--enable-sign-ext",
    "--enable-nontrapping-float-to-int",
    "--enable-mutable-globals",
    "--enable-multivalue",
];

pub fn run() -> Result<()> {
    let tools = tools()?;
    let work = target_dir().join("dist");
    let stamp = katai_page::sources::stamp(root())?;
    // Most of the crate builds only for wasm32, where the workspace's lint task does not see it.
    wasm_cargo(&tools, "clippy")?.args(["--no-deps", "--", "--deny", "warnings"]).run()?;
    wasm_cargo(&tools, "rustc")?.args(["--crate-type", "cdylib"]).run()?;

    let mut bindgen = cargo();
    bindgen.args(["run", "--quiet", "--locked", "--manifest-path", "crates/xtask/bindgen/Cargo.toml", "--target-dir"]);
    bindgen.arg(work.join("bindgen")).arg(work.join(TARGET).join("page/katai_page.wasm")).arg(&work).run()?;
    let glue = fs::read_to_string(work.join("katai_page.js"))?;

    let (module, twin) = (work.join("katai_page_bg.wasm"), work.join("twin.js"));
    command(tools.join("wasm-opt")).args(FEATURES).arg("-Os").arg(&module).arg("-o").arg(&module).run()?;
    command(tools.join("wasm2js")).args(FEATURES).arg("-O").arg(&module).arg("-o").arg(&twin).run()?;

    let bytes = base64::engine::general_purpose::STANDARD.encode(fs::read(&module)?);
    let compile = format!(
        "const text = \"{bytes}\";\nlet code;\n\
         try {{ code = new WebAssembly.Module(Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), c => c.charCodeAt(0))); }}\n\
         catch {{ return null; }}"
    );
    fs::create_dir_all(root().join(GENERATED))?;
    for (name, prelude) in [("page.wasm.js", compile), ("page.twin.js", twin_prelude(&fs::read_to_string(twin)?)?)] {
        let start = "wasm_bindgen.initSync({ module: code });\nreturn new wasm_bindgen.Page();";
        fs::write(work.join(name), format!("(() => {{\n{prelude}\n{glue}\n{start}\n}})()"))?;
        let minified =
            command(tools.join("esbuild")).arg(work.join(name)).args(["--minify", "--log-level=error"]).read()?;
        fs::write(root().join(GENERATED).join(name), format!("{stamp}\n{minified}"))?;
    }
    Ok(())
}

fn wasm_cargo(tools: &Path, verb: &str) -> Result<std::process::Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut cargo = command(tools.join("cargo"));
    cargo.env("PATH", env::join_paths([tools.to_owned()].into_iter().chain(env::split_paths(&path)))?);
    // wasm2js cannot translate reference types.
    cargo.env("RUSTFLAGS", "-Ctarget-feature=-reference-types").env_remove("RUSTC");
    cargo.args([verb, "--package", "katai-page", "--profile", "page", "--target", TARGET, "--target-dir"]);
    cargo.arg(target_dir().join("dist"));
    Ok(cargo)
}

fn tools() -> Result<PathBuf> {
    if let Some(folder) = env::var_os(TOOLS_VARIABLE) {
        return Ok(folder.into());
    }
    let prefix = target_dir().join("wasm-tools");
    if !prefix.join("bin/esbuild").exists() {
        let mut micromamba = tool("micromamba").with_context(|| format!("{TOOLS_VARIABLE} is not set"))?;
        micromamba
            .args(["create", "--yes", "--channel", "conda-forge", "--prefix"])
            .arg(&prefix)
            .args(PACKAGES)
            .run()?;
    }
    Ok(prefix.join("bin"))
}

/// Makes wasm2js's output stand in for `WebAssembly`, so that the same glue runs it.
fn twin_prelude(translated: &str) -> Result<String> {
    const GROWTH: &str = "buffer = newBuffer;";
    let (code, _) = translated.split_once("var retasmFunc").context("wasm2js's output has no `retasmFunc`")?;
    // The glue notices that memory has grown by the old buffer being detached. Left whole, it would be read for ever.
    ensure!(code.matches(GROWTH).count() == 1, "wasm2js's output does not grow its memory as expected");
    let code = code.replace(GROWTH, "buffer.transfer(0); buffer = newBuffer;");
    let code = code.lines().filter(|line| !line.starts_with("import ")).collect::<Vec<_>>().join("\n");
    Ok(format!(
        "{code}\nconst code = 0;\n\
         const WebAssembly = {{ Module: class {{}}, Instance: class {{ constructor(_, imports) {{ this.exports = asmFunc(imports); }} }} }};"
    ))
}
