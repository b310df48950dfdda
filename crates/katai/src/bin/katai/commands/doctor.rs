//! `katai doctor`: tries each thing that a run needs, and prints the fix for what fails.

use std::fmt::Display;
use std::process::ExitCode;

use console::style;
use katai::browser::{self, Browser, Options, Session, Tab, find_chrome};
use katai::{Engine, checkpoints};

use crate::args::{ModelArgs, PolicyArgs, WindowArgs};
use crate::failure::Failure;
use crate::settings::Settings;
use crate::terminal::{plain, print};

const INSTALL_CHROME: &str = if cfg!(target_os = "macos") {
    "brew install --cask google-chrome"
} else if cfg!(windows) {
    "winget install Google.Chrome"
} else {
    "install your distribution's chromium package, as with `sudo apt-get install chromium`"
};
const ALLOW_SANDBOX: &str = "`sudo apt-get install chromium-sandbox`; for a container, see docs/install.md";
const FIX_SETTING: &str = "correct or remove that setting";

struct Ailment {
    problem: String,
    fix: &'static str,
}

type Finding = Result<String, Ailment>;

fn fix<E: Display>(fix: &'static str) -> impl FnOnce(E) -> Ailment {
    move |problem| Ailment { problem: problem.to_string(), fix }
}

pub async fn command() -> Result<ExitCode, Failure> {
    let findings = match Settings::load() {
        Ok(settings) => vec![
            ("Settings", check_settings(&settings)),
            ("Chrome", check_chrome(&settings).await),
            ("Model", check_model(&settings)),
            ("Data", check_data(&settings)),
            ("Extension", crate::commands::extension::check(&settings).map_err(fix("katai extension install"))),
        ],
        Err(failure) => vec![("Settings", Err(fix("correct the file, or move it away")(failure)))],
    };
    for (subject, finding) in &findings {
        match finding {
            Ok(detail) => print(format_args!("{} {subject:<9} {}", style("✓").green(), plain(detail)))?,
            Err(Ailment { problem, fix }) => {
                print(format_args!("{} {subject:<9} {}", style("✗").red(), plain(problem)))?;
                print(format_args!("  {:<9} {}", "Fix", style(fix).bold()))?;
            }
        }
    }
    Ok(if findings.iter().all(|(_, finding)| finding.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check_settings(settings: &Settings) -> Finding {
    let max_steps = settings.max_steps().map_err(fix(FIX_SETTING))?.map_or(katai::DEFAULT_MAX_STEPS, usize::from);
    settings.options(&PolicyArgs::default()).map_err(fix(FIX_SETTING))?;
    let llm = settings.llm().map_err(fix(FIX_SETTING))?;
    let llm = llm.map_or("no LLM".into(), |llm| format!("the LLM {} at {} (not contacted)", llm.model, llm.base_url));
    Ok(format!("at most {max_steps} steps, {llm}"))
}

async fn check_chrome(settings: &Settings) -> Finding {
    if let Some(url) = settings.cdp_url().map_err(fix(FIX_SETTING))? {
        let browser = Browser::Attach { url: url.clone(), tab: Tab::New };
        try_out(&browser).await.map_err(fix("start that browser with `katai chrome`, or unset BU_CDP_URL"))?;
        return Ok(format!("the browser at {url} works"));
    }
    let launch = settings.launch(&WindowArgs { headless: true, profile: None }).map_err(fix(FIX_SETTING))?;
    let executable = launch.executable.clone().map_or_else(find_chrome, Ok).map_err(fix(INSTALL_CHROME))?;
    try_out(&Browser::Launch(launch)).await.map_err(|error| match error {
        browser::Error::NoSandbox(_) => fix(ALLOW_SANDBOX)(error),
        _ => fix("set KATAI_CHROME to a current Chrome, Chromium or Edge")(error),
    })?;
    Ok(format!("{} starts, and Katai can read its pages", executable.display()))
}

async fn try_out(browser: &Browser) -> browser::Result<()> {
    let mut session = Session::open(browser, Options::default()).await?;
    let observed = session.observe().await;
    session.close().await;
    observed.map(drop)
}

fn check_model(settings: &Settings) -> Finding {
    const OTHER_MODEL: &str = "unset KATAI_CHECKPOINT to use the built-in model, or name one from `katai models`";
    let options = settings.engine(&ModelArgs::default()).map_err(fix(FIX_SETTING))?;
    if checkpoints(&options.hub).iter().any(|model| model.name == options.checkpoint && !model.cached) {
        return Err(fix("`katai verify` downloads it")(format!("{} is not downloaded yet", options.checkpoint)));
    }
    let engine = Engine::load(&options).map_err(fix(OTHER_MODEL))?;
    engine.verify().map_err(fix(OTHER_MODEL))?;
    let info = engine.info();
    Ok(format!("{} answers its sample on {} ({})", info.name, info.device, info.kernel))
}

fn check_data(settings: &Settings) -> Finding {
    let home = settings.home().map_err(fix(FIX_SETTING))?;
    let writable = std::fs::create_dir_all(&home).and_then(|()| tempfile::tempfile_in(&home));
    let named = writable.map_err(|error| format!("cannot write to {}: {error}", home.display()));
    named.map_err(fix("set KATAI_HOME to a folder that you can write to"))?;
    Ok(format!("profiles are kept in {}", home.display()))
}
