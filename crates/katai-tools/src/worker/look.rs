//! The commands that only look.

use std::time::{Duration, Instant};

use base64::Engine;
use katai_browser::Log;
use katai_core::{Action, Operation};

use super::{Result, Worker};
use crate::command::Kind;
use crate::reply::{Reply, Setback};
use crate::view::{BUDGET, View};

const BYTES: std::ops::RangeInclusive<usize> = 1000..=1_000_000;
const FOUND_SHOWN: usize = 8;
const WAIT_SECONDS: u16 = 10;
const LONGEST_WAIT_SECONDS: u16 = 300;

impl Worker {
    pub(super) async fn snapshot(&mut self, from: Option<usize>, bytes: Option<usize>) -> Result<Reply> {
        let budget = bytes.unwrap_or(BUDGET);
        if !BYTES.contains(&budget) {
            return Err(Setback::Usage(format!("bytes must be from {} to {}", BYTES.start(), BYTES.end())));
        }
        let view = View::new(self.document(false).await?);
        let text = match from {
            Some(start) => {
                view.unfolded(start, budget).ok_or_else(|| Setback::Usage(format!("the page has no line {start}")))?
            }
            None => self.offer_of_tools().await + &view.whole(budget),
        };
        self.seen = Some(view);
        Ok(Reply::ok(&text))
    }

    pub(super) async fn find(&mut self, description: &str) -> Result<Reply> {
        let found = self.ranked(description, FOUND_SHOWN).await?;
        Ok(Reply::ok(if found.is_empty() {
            "No control fits. For the page's text, use read with a filter."
        } else {
            &found
        }))
    }

    pub(super) async fn read(&mut self, kind: Kind, filter: Option<String>, page: Option<usize>) -> Result<String> {
        let mut reading = self.document(true).await?.read(kind, true);
        filter.inspect(|wanted| reading.filter(wanted));
        let (pages, number) = (reading.pages(BUDGET), page.unwrap_or(1));
        let missing = || Setback::Usage(format!("there is no page {number}: this reading has {}", pages.len()));
        let page = pages.get(number.wrapping_sub(1)).ok_or_else(missing)?;
        Ok(if page.is_empty() { "There is no such text.".into() } else { self.setup.options.secrets.mask(page) })
    }

    pub(super) async fn screenshot(&mut self) -> Result<Reply> {
        let page = self.fresh_page().await?;
        let image = self.session().await?.screenshot().await?.ok_or(Setback::Unpictured)?;
        let text = format!("ok {}×{}", page.viewport.width, page.viewport.height);
        Ok(Reply { image: Some(base64::engine::general_purpose::STANDARD.encode(image)), ..Reply::ok(&text) })
    }

    pub(super) fn logs(&mut self) -> Result<Reply> {
        let Log { messages, exchanges, .. } = self.session.as_mut().ok_or(Setback::NoPage)?.take_log();
        let messages = messages.into_iter().map(|message| format!("{}: {}", message.level, message.text));
        let exchanges = exchanges.into_iter().map(|exchange| {
            let outcome = exchange.status.map(|status| status.to_string()).or(exchange.failure);
            format!("{} {} {}", exchange.method, exchange.url, outcome.as_deref().unwrap_or("pending"))
        });
        let text = newest(messages.collect()) + &newest(exchanges.collect());
        Ok(Reply::ok(if text.is_empty() { "Nothing new." } else { &text }))
    }

    pub(super) async fn wait(&mut self, text: Option<String>, gone: bool, seconds: Option<u16>) -> Result<String> {
        let seconds = seconds.unwrap_or(WAIT_SECONDS);
        if seconds > LONGEST_WAIT_SECONDS {
            return Err(Setback::Usage(format!("a wait is at most {LONGEST_WAIT_SECONDS} seconds")));
        }
        let deadline = Instant::now() + Duration::from_secs(seconds.into());
        loop {
            let is_met = match &text {
                Some(text) => self.session().await?.contains_text(text).await? != gone,
                None => {
                    let view = View::new(self.document(false).await?);
                    self.seen.as_ref().is_none_or(|seen| !view.since(seen, BUDGET).is_empty())
                }
            };
            if is_met || Instant::now() >= deadline || self.user.has_left() {
                // The text may have come since the page was last read.
                self.call.is_fresh &= text.is_none();
                return match text {
                    _ if is_met => Ok(String::new()),
                    Some(text) => Err(Setback::Late { text, gone, seconds }),
                    None => Ok(format!("nothing changed in {seconds} s")),
                };
            }
            self.call.notes.clear();
            self.perform(Action::new(Operation::Wait)).await?;
        }
    }
}

/// The last lines, up to half the budget.
fn newest(lines: Vec<String>) -> String {
    let mut room = BUDGET / 2;
    let kept = lines
        .iter()
        .rev()
        .take_while(|line| room.checked_sub(line.len() + 1).map(|left| room = left).is_some())
        .count();
    let skipped = lines.len() - kept;
    let note = (skipped > 0).then(|| format!("… {skipped} earlier"));
    note.iter().chain(&lines[skipped..]).map(|line| format!("{line}\n")).collect()
}
