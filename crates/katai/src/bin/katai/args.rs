//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, Subcommand};
use katai::browser::Policy;
use katai::{Device, Kernel, Precision};

use crate::commands::{batch, extension, fetch, flow, mcp, server, setup, site, tab, teach, web};

const EXAMPLES: &str = "\
Examples:
  katai run wikipedia.org \"Search for 'Alan Turing' and open the article\"
  katai wikipedia.org search hypertext
  katai console
  katai doctor";

const RUN_EXAMPLES: &str = "\
Examples:
  katai run wikipedia.org \"Search for 'Alan Turing' and open the article\"
  katai run shop.example \"Sign in as ada with password {{password}}\" --profile shop
  katai run - \"Open the latest invoice\" --cdp-url http://127.0.0.1:9222 --json
  katai run form.html \"Send the message 'Hello'\" --yes --expect-text Thanks --record run/

Exit status:
  0 done   1 blocked, unconfirmed or max_steps   2 bad usage or input
  3 needs_approval or needs_human   4 error";

const DECIDE_EXAMPLES: &str = "\
Examples:
  katai decide examples/request.json   # from Katai's repository or archive
  katai decide - --checkpoint v19s --repeat 5 < request.json";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  eval \"$(katai completions bash)\"                                # in ~/.bashrc
  eval \"$(katai completions zsh)\"                                 # in ~/.zshrc, after compinit
  katai completions fish | source                                 # in ~/.config/fish/config.fish
  katai completions powershell | Out-String | Invoke-Expression   # in $PROFILE";

const CONSOLE_EXAMPLES: &str = "\
Examples:
  katai console
  katai console --headless --profile shop --port 0";

const MODELS_EXAMPLES: &str = "\
Examples:
  katai models
  katai verify --checkpoint v19s   # downloads that one";

const DOCTOR_EXAMPLES: &str = "\
Examples:
  katai doctor
  KATAI_CHROME=/usr/bin/chromium katai doctor";

const VERIFY_EXAMPLES: &str = "\
Examples:
  katai verify
  katai verify --checkpoint v19s --device cuda";

const CHROME_EXAMPLES: &str = "\
Examples:
  katai chrome --profile work   # stays open; then, in another terminal:
  katai run - \"Open the latest invoice\" --cdp-url http://127.0.0.1:9222";

/// Carries out a plain-language goal in Chrome, with a small model that runs on this machine.
#[derive(Parser)]
#[command(name = "katai", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Carry out a goal on a site
    #[command(after_help = RUN_EXAMPLES)]
    Run(Box<RunArgs>),
    /// Run goals, or one workflow, for each row of a CSV or JSON Lines file
    #[command(after_help = batch::EXAMPLES)]
    Batch(Box<batch::BatchArgs>),
    /// Answer one SystemOne request, with no browser
    #[command(after_help = DECIDE_EXAMPLES)]
    Decide(DecideArgs),
    /// Check that a model gives the known answers to a sample
    #[command(after_help = VERIFY_EXAMPLES)]
    Verify(ModelArgs),
    /// Watch and steer runs in a web page, and see why each step was chosen
    #[command(after_help = CONSOLE_EXAMPLES)]
    Console(Box<web::ConsoleArgs>),
    /// Set up the Chrome extension, which works in your own tabs
    #[command(after_help = extension::EXAMPLES)]
    Extension(extension::ExtensionArgs),
    /// Be the browser of an LLM agent, as an MCP server
    #[command(after_help = mcp::EXAMPLES)]
    Mcp(Box<mcp::McpArgs>),
    /// Add that server to an MCP host's settings
    #[command(after_help = setup::EXAMPLES)]
    Setup(setup::SetupArgs),
    /// Drive a browser that stays open, one step a call
    #[command(after_help = tab::EXAMPLES)]
    Tab(Box<tab::TabArgs>),
    /// Read one page as Markdown, JSON, a snapshot or a picture
    #[command(after_help = fetch::EXAMPLES)]
    Fetch(Box<fetch::FetchArgs>),
    /// Show a task in the browser, and keep it as a workflow
    #[command(after_help = teach::EXAMPLES)]
    Teach(Box<teach::TeachArgs>),
    /// List, run and share workflows, which repeat a task without a model
    #[command(after_help = flow::EXAMPLES)]
    Flow(flow::FlowArgs),
    /// Use a site through a few verbs that answer in JSON. `katai example.org search x` is short for this
    #[command(after_help = site::EXAMPLES)]
    Site(Box<site::SiteArgs>),
    /// Answer SystemOne requests over HTTP
    #[command(after_help = server::EXAMPLES)]
    Server(server::ServerArgs),
    /// List the models
    #[command(after_help = MODELS_EXAMPLES)]
    Models,
    /// Start a Chrome to attach to with --cdp-url
    #[command(after_help = CHROME_EXAMPLES)]
    Chrome(ChromeArgs),
    /// Check this machine, and say how to fix what is wrong
    #[command(after_help = DOCTOR_EXAMPLES)]
    Doctor,
    /// Print a shell's completions
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Debug, Default, PartialEq)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// `builtin` (the default), a name from `katai models`, a Hub id or URL, or a folder
    #[arg(long, value_name = "NAME")]
    pub checkpoint: Option<String>,
    /// auto, cpu, cuda, metal, mps or wgpu
    #[arg(long, default_value_t)]
    pub device: Device,
}

#[derive(Args)]
pub struct RunArgs {
    /// Where to start: a URL, a file, or `-` for the current tab of --cdp-url
    #[arg(value_name = "URL|FILE|-")]
    pub start: String,
    /// What to do. Quote the values to type; {{password}} is read from KATAI_SECRET_PASSWORD, stdin or a prompt
    pub goal: String,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Stop after this many steps [default: 60]
    #[arg(long, value_name = "N")]
    pub max_steps: Option<NonZeroUsize>,
    /// Succeed only if the last page shows this text (repeatable)
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    pub expect_text: Vec<String>,
    /// Succeed only if the last address contains this; * stands for anything
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    pub expect_url: Option<String>,
    /// Once the goal is met, print this reading of the page where it ended
    #[arg(long, value_name = "KIND")]
    pub read: Option<katai_tools::Kind>,
    /// Write a journal, screenshots and report.html to this folder
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
    /// Once the goal is met, keep the run as a workflow whose parameters are the goal's values
    #[arg(long, value_name = "NAME")]
    pub save_as: Option<String>,
    #[command(flatten)]
    pub session: SessionArgs,
    #[command(flatten)]
    pub decider: DeciderArgs,
    #[command(flatten)]
    pub har: crate::har::HarArgs,
}

#[derive(Args, Debug, Default, PartialEq)]
pub struct SessionArgs {
    #[command(flatten)]
    pub policy: PolicyArgs,
    /// Show no window (the default where there is no display)
    #[arg(long, help_heading = "Browser")]
    pub headless: bool,
    #[command(flatten)]
    pub browser: BrowserArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Args)]
pub struct DeciderArgs {
    /// Let this SystemOne server choose the steps. It is sent page text, and KATAI_API_KEY if that is set
    #[arg(long, value_name = "URL", conflicts_with_all = ["checkpoint", "device"], help_heading = "Model")]
    pub decider: Option<String>,
}

#[derive(Args, Debug, Default, PartialEq)]
#[command(next_help_heading = "Safety")]
pub struct PolicyArgs {
    /// Approve whatever sends, pays, deletes or uploads
    #[arg(long, short)]
    pub yes: bool,
    /// Approve it only on this host and its subdomains (repeatable)
    #[arg(long, value_name = "HOST", value_parser = host)]
    pub trust: Vec<String>,
    /// Load pages only from the starting site and this host, where secrets may be typed too (repeatable)
    #[arg(long, value_name = "HOST", value_parser = host)]
    pub allow_domain: Vec<String>,
    /// Also ask before a script sends anything to another site
    #[arg(long)]
    pub strict: bool,
}

impl From<&PolicyArgs> for Policy {
    fn from(args: &PolicyArgs) -> Self {
        Self {
            approve_all: args.yes,
            strict: args.strict,
            trusted_hosts: args.trust.clone(),
            allowed_domains: args.allow_domain.clone(),
        }
    }
}

#[derive(Args, Debug, Default, PartialEq)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArgs {
    /// Keep logins between runs, under this name
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Use a running browser instead of starting one, by its http, https, ws or wss address
    #[arg(long, value_name = "URL", conflicts_with = "profile")]
    pub cdp_url: Option<String>,
}

#[derive(Args, Debug, Default, PartialEq)]
#[command(next_help_heading = "Browser")]
pub struct WindowArgs {
    /// Show no window (the default where there is no display)
    #[arg(long)]
    pub headless: bool,
    /// Keep logins between runs, under this name
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}

#[derive(Args)]
pub struct DecideArgs {
    /// A JSON file, or `-` for stdin
    #[arg(value_name = "REQUEST|-")]
    pub request: PathBuf,
    /// Answer this many times, and report the median latency
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZeroUsize,
    #[command(flatten)]
    pub model: ModelArgs,
    /// The most options in one sequence [default: the checkpoint's own]
    #[arg(long, value_name = "N", help_heading = "Model")]
    pub max_options: Option<NonZeroUsize>,
    /// auto or f32
    #[arg(long, default_value_t, help_heading = "Model")]
    pub precision: Precision,
    /// Run on these CPU kernels, such as avx2-i16, instead of the fastest
    #[arg(long, value_name = "NAME", conflicts_with = "precision", help_heading = "Model")]
    pub kernel: Option<Kernel>,
}

#[derive(Args)]
pub struct ChromeArgs {
    /// The debugging port, on loopback; 0 takes any free one
    #[arg(long, default_value_t = 9222)]
    pub port: u16,
    #[command(flatten)]
    pub window: WindowArgs,
}

/// People paste whole addresses here, and write international names as they read.
fn host(given: &str) -> Result<String, &'static str> {
    let given = given.trim().trim_start_matches("*.");
    let url = url::Url::parse(&if given.contains("://") { given.to_owned() } else { format!("http://{given}") });
    let host = url.ok().and_then(|url| url.host_str().map(str::to_owned));
    host.filter(|host| !host.contains([',', '*'])).ok_or("expected one host name, such as example.org")
}
