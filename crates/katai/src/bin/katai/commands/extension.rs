//! `katai extension`, and the mode in which Chrome starts this program as the extension's host.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use console::style;
use katai_host::{EXTENSION_ID, Installation};
use serde::Serialize;

use crate::args::ModelArgs;
use crate::failure::Failure;
use crate::settings::Settings;
use crate::terminal::{plain, print, print_json};

pub const EXAMPLES: &str = "\
Examples:
  katai extension install
  katai extension status --user-data-dir ~/work-browser --json";

const PASTE_PATH: &str = if cfg!(target_os = "macos") { "Cmd+Shift+G" } else { "Ctrl+L" };

#[derive(Args)]
pub struct ExtensionArgs {
    #[command(subcommand)]
    verb: Verb,
    /// Only for a browser that is started with this --user-data-dir
    #[arg(long, global = true, value_name = "DIR")]
    user_data_dir: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Verb {
    /// Write the extension's folder, and register its host with Chrome, Chromium, Edge and Brave
    Install {
        /// Also admit the copy that a web store serves under this id
        #[arg(long, value_name = "ID", value_parser = extension_id)]
        store_id: Option<String>,
    },
    /// Check the installation, and say how to fix it
    Status,
    /// Remove everything that `install` wrote
    Uninstall,
}

#[derive(Serialize)]
struct Summary<'a> {
    ok: bool,
    installed: bool,
    extension_dir: &'a Path,
    extension_id: &'static str,
    host: &'a Path,
    manifests: Vec<&'a Path>,
    problems: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

pub fn command(args: &ExtensionArgs) -> Result<ExitCode, Failure> {
    let result = carry_out(args);
    if let (Err(failure), true) = (&result, args.json) {
        print_json(&serde_json::json!({"ok": false, "reason": failure.to_string()}))?;
    }
    result
}

fn carry_out(args: &ExtensionArgs) -> Result<ExitCode, Failure> {
    let installation = match &args.user_data_dir {
        Some(folder) => Installation::for_profile(folder),
        None => Installation::for_user(&Settings::load()?.home()?),
    };
    let installation = installation.map_err(Failure::usage)?;
    let existed = installation.exists();
    let problems = match &args.verb {
        Verb::Install { store_id } => installation.install(store_id.as_deref()).map(|()| Vec::new()),
        Verb::Uninstall => installation.uninstall().map(|()| Vec::new()),
        Verb::Status if !existed => Ok(vec!["the extension is not installed".into()]),
        Verb::Status => Ok(installation.problems().iter().map(ToString::to_string).collect()),
    };
    let problems = problems.map_err(Failure::fault)?;
    let profile = args.user_data_dir.as_ref().map(|folder| format!(" --user-data-dir {folder:?}")).unwrap_or_default();
    let mut manifests: Vec<_> = installation.manifests().map(|(_, manifest)| manifest).collect();
    manifests.dedup();
    let summary = Summary {
        ok: problems.is_empty(),
        installed: installation.exists(),
        extension_dir: installation.folder(),
        extension_id: EXTENSION_ID,
        host: installation.host(),
        manifests,
        fix: (!problems.is_empty()).then(|| format!("katai extension install{profile}")),
        problems,
    };
    if args.json { print_json(&summary) } else { print(describe(&args.verb, &summary, &installation, existed)) }?;
    Ok(if summary.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(verb: &Verb, summary: &Summary, installation: &Installation, existed: bool) -> String {
    let (good, bad) = (style("✓").green(), style("✗").red());
    let folder = style(plain(&summary.extension_dir.to_string_lossy())).bold();
    let browsers = installation.manifests().map(|(browser, _)| browser).collect::<Vec<_>>().join(", ");
    let ready = format!("{good} The extension is in {folder}\n{good} Its host is registered with {browsers}");
    let load = format!(
        "  1. Open chrome://extensions and turn on Developer mode.\n  \
           2. Press \"Load unpacked\" and choose that folder ({PASTE_PATH} lets you paste its path).\n  \
           3. Press Katai's icon, under the toolbar's puzzle piece, or Alt+Shift+K."
    );
    match (verb, &summary.fix) {
        (_, Some(fix)) => {
            let problems: String =
                summary.problems.iter().map(|problem| format!("{bad} {}\n", plain(problem))).collect();
            format!("{problems}  Fix: {}", style(plain(fix)).bold())
        }
        (Verb::Install { .. }, _) if existed => format!(
            "{ready}\n\nIf the browser has it loaded, press its Reload button on chrome://extensions. If not:\n{load}"
        ),
        (Verb::Install { .. }, _) => format!("{ready}\n\nNow load it, once:\n{load}"),
        (Verb::Status, _) => ready,
        (Verb::Uninstall, _) if existed => {
            format!("{good} The extension and its host are removed. Remove Katai on chrome://extensions too.")
        }
        (Verb::Uninstall, _) => "The extension was not installed.".into(),
    }
}

/// Chrome starts the host with its own environment, in the folder of this program. So `.env` is read from Katai's data
/// folder instead. Secrets are always asked for, since a goal may begin on any site.
pub async fn host() -> Result<ExitCode, Failure> {
    katai_host::serve(|setup| {
        let home = Settings::load()?.home()?;
        if home.is_dir() {
            std::env::set_current_dir(home)?;
        }
        Ok(Settings::load()?.steer(setup, &ModelArgs::default())?)
    })
    .await;
    Ok(ExitCode::SUCCESS)
}

/// For `katai doctor`: the state of the user's own installation, or what is wrong with it.
pub fn check(settings: &Settings) -> Result<String, String> {
    let home = settings.home().map_err(|failure| failure.to_string())?;
    let installation = Installation::for_user(&home).map_err(|error| error.to_string())?;
    match installation.problems().first() {
        _ if !installation.exists() => Ok("not installed; `katai extension install` sets it up".into()),
        Some(problem) => Err(problem.to_string()),
        None => Ok(format!("in {}, with its host registered", installation.folder().display())),
    }
}

fn extension_id(given: &str) -> Result<String, &'static str> {
    let is_id = given.len() == EXTENSION_ID.len() && given.bytes().all(|letter| matches!(letter, b'a'..=b'p'));
    is_id.then(|| given.to_owned()).ok_or("expected 32 letters from a to p")
}
