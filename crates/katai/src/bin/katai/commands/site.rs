//! `katai site`: a site's verbs, always answered in JSON.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Instant;

use clap::Args;
use katai::browser::Options;
use katai::{AgentError, Status};
use katai_site::{Answer, Setup, Showing, Site, Verb};

use crate::args::{PolicyArgs, WindowArgs};
use crate::failure::{BAD_INPUT, Failure};
use crate::settings::Settings;
use crate::{detach, prompt, signals, terminal};

pub const EXAMPLES: &str = "\
Verbs:
  (none)                          list what can be done there
  search QUERY                    numbered rows
  open ROW | next                 a row's own page | more rows
  cart | orders                   numbered rows
  cart add ROW|URL [FIELD=VALUE]  add an item, and check the cart
  forms | submit N FIELD=VALUE    the page's forms | fill one in and send it
  login [USER] | login code       the password or code is read from stdin
  login status | logout

Examples:
  katai shop.example
  katai shop.example search linen apron
  katai shop.example cart add 1 --yes
  pass show shop | katai shop.example login ada --yes

Exit status:
  0 done   1 blocked or unconfirmed   2 bad usage or input
  3 needs_approval or needs_human   4 error";

#[derive(Args)]
pub struct SiteArgs {
    #[arg(value_name = "DOMAIN|URL")]
    site: String,
    #[arg(value_name = "VERB")]
    words: Vec<String>,
    /// Show this many rows at a time
    #[arg(long, value_name = "N", default_value = "10")]
    limit: NonZeroUsize,
    /// List a search's filters
    #[arg(long)]
    filters: bool,
    /// Apply one, by its setting or its label (repeatable)
    #[arg(long, value_name = "FILTER")]
    filter: Vec<String>,
    /// Use the browser even where plain HTTP would do, and learn the route anew
    #[arg(long)]
    browser: bool,
    /// The answer is always JSON, and no window is ever shown
    #[arg(long, alias = "headless", hide = true, overrides_with = "json")]
    json: bool,
    /// Keep the site's browser for a login
    #[arg(long, hide = true)]
    hold: bool,
    #[command(flatten)]
    policy: PolicyArgs,
}

/// The command line, with `katai example.org ...` spelt out. No subcommand has a dot or a colon in its name.
pub fn spelt_out(mut line: Vec<OsString>) -> Vec<OsString> {
    let names_a_site = |word: &str| !word.starts_with('-') && (word.contains(['.', ':']) || word == "localhost");
    if line.get(1).and_then(|word| word.to_str()).is_some_and(names_a_site) {
        line.insert(1, "site".into());
    }
    line
}

pub async fn command(args: Box<SiteArgs>) -> Result<ExitCode, Failure> {
    let started = Instant::now();
    let (mut answer, mut is_bad_input) = (Answer::default(), false);
    if let Err((status, failure)) = carry_out(&args, &mut answer).await {
        is_bad_input = matches!(failure, Failure::Usage(_));
        answer.fail(status, failure);
    }
    answer.ms = started.elapsed().as_millis() as u64;
    terminal::print_json(&answer)?;
    Ok(if is_bad_input { BAD_INPUT } else { answer.status.exit_code() }.into())
}

async fn carry_out(args: &SiteArgs, answer: &mut Answer) -> Result<(), (Status, Failure)> {
    let (verb, mut site) = prepare(args).map_err(|failure| (Status::Error, failure))?;
    let interrupted = signals::watch().map_err(|error| (Status::Error, Failure::fault(error)))?;
    let SiteArgs { limit, filters: lists_filters, browser: in_browser, .. } = *args;
    let showing = Showing { limit, lists_filters, filters: args.filter.clone(), in_browser };
    let work = async { if args.hold { site.hold().await } else { site.run(&verb, &showing).await } };
    let result = tokio::select! {
        result = work => result.map_err(|error| (error.status(), error.into())),
        signal = interrupted => Err((Status::Error, AgentError::Interrupted(signal).into())),
    };
    *answer = site.close().await;
    result
}

fn prepare(args: &SiteArgs) -> Result<(Verb, Site), Failure> {
    let (settings, verb) = (Settings::load()?, Verb::parse(&args.words)?);
    if (args.filters || !args.filter.is_empty()) && !matches!(verb, Verb::Search(_)) {
        return Err(Failure::usage("only a search has filters"));
    }
    let mut holder = detach::katai().map_err(Failure::fault)?;
    holder.args(["site", "--hold", "--", &args.site]);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("KATAI_SECRET_")) {
        holder.env_remove(name);
    }
    let options = Options { approver: prompt::approver(), ..settings.options(&args.policy)? };
    let launch = settings.launch(&WindowArgs { headless: true, ..WindowArgs::default() })?;
    let setup = Setup { home: settings.home()?, launch, options, date_order: settings.date_order(), holder };
    let mut site = Site::new(&args.site, setup)?;
    site.give_secrets(prompt::secrets(&site.secrets_of(&verb)?, &settings)?);
    Ok((verb, site))
}

impl From<katai_site::Error> for Failure {
    fn from(error: katai_site::Error) -> Self {
        if error.is_bad_input() { Self::usage(error) } else { Self::fault(error) }
    }
}
