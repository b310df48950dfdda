//! `--record-har` and `--replay-har`, for goals and workflows.

use std::path::PathBuf;

use clap::Args;
use katai::browser::{Browser, Har, HarError, Options};
use katai::{Report, Status};

use crate::failure::Failure;

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Replays")]
pub struct HarArgs {
    /// Write the run's traffic to this HAR file, without its secrets and cookies
    #[arg(long, value_name = "FILE")]
    record_har: Option<PathBuf>,
    /// Answer every request from this HAR file, with no network
    #[arg(long, value_name = "FILE", conflicts_with = "record_har")]
    replay_har: Option<PathBuf>,
}

impl HarArgs {
    pub fn open(&self, browser: &Browser) -> Result<Option<Har>, Failure> {
        if self.is_replay() && matches!(browser, Browser::Attach { .. }) {
            return Err(Failure::usage(
                "a replay starts a Chrome that has no network: leave out --cdp-url and BU_CDP_URL",
            ));
        }
        let har = self.record_har.as_deref().map(Har::record).or_else(|| self.replay_har.as_deref().map(Har::replay));
        har.transpose().map_err(Failure::usage)
    }

    pub fn is_replay(&self) -> bool {
        self.replay_har.is_some()
    }
}

/// Once the session has closed.
pub fn finish(options: &Options) -> Result<(), HarError> {
    options.har.as_ref().map_or(Ok(()), |har| har.finish(&options.secrets))
}

/// A recording that cannot be written, or one that lacked a request, fails the run.
pub fn conclude(options: &Options, report: &mut Report) {
    let Err(error) = finish(options) else { return };
    let own = if report.ok { " (the run itself ended as done)" } else { "" };
    (report.ok, report.status, report.reason) = (false, Status::Error, Some(format!("{error}{own}")));
}
