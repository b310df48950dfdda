//! Where Chrome is installed. `xtask` compiles this file too, so it uses nothing else of the crate.

use std::env;
use std::path::PathBuf;

/// In order of preference. Chromium precedes Edge, and any stable browser precedes an unstable one.
const COMMANDS: [&str; 10] = [
    "google-chrome-stable",
    "google-chrome",
    "chrome",
    "chromium",
    "chromium-browser",
    "microsoft-edge-stable",
    "microsoft-edge",
    "google-chrome-beta",
    "google-chrome-unstable",
    "/opt/google/chrome/chrome",
];
const MAC_APPS: [&str; 6] =
    ["Google Chrome", "Chromium", "Microsoft Edge", "Google Chrome Beta", "Google Chrome Dev", "Google Chrome Canary"];
const WINDOWS_PROGRAMS: [&str; 3] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Chromium\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
];

/// The executable of the installed Chrome, Chromium or Edge.
pub fn browser() -> Option<PathBuf> {
    applications().into_iter().chain(COMMANDS.map(PathBuf::from)).find_map(|place| which::which(place).ok())
}

/// On macOS and Windows a browser is not on `PATH`, and is installed for everyone or for one user.
fn applications() -> Vec<PathBuf> {
    let (folders, programs): (Vec<PathBuf>, Vec<String>) = match env::consts::OS {
        "macos" => (
            [PathBuf::from("/")].into_iter().chain(env::home_dir()).collect(),
            MAC_APPS.map(|app| format!("Applications/{app}.app/Contents/MacOS/{app}")).into(),
        ),
        "windows" => (
            ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"]
                .iter()
                .filter_map(env::var_os)
                .map(Into::into)
                .collect(),
            WINDOWS_PROGRAMS.map(String::from).into(),
        ),
        _ => return Vec::new(),
    };
    programs.iter().flat_map(|program| folders.iter().map(move |folder| folder.join(program))).collect()
}
