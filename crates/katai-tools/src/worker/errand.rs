//! A stored workflow, in the caller's session.

use katai_agent::library::{Errand, Played, Stage};
use katai_agent::{Event, Events};
use katai_browser::Error;
use katai_core::policy::Origin;

use super::goal::{tell, verdict};
use super::{Result, Worker};
use crate::reply::{Reply, Setback};
use crate::view::BUDGET;

impl Worker {
    pub(super) async fn play(&mut self, errand: Errand) -> Result<Reply> {
        let site = self.admit(&errand.start)?;
        self.clear_secrets_on(&site, &errand.secrets).await?;
        let (events, user) = (Events::default(), self.user.clone());
        events.subscribe(move |event: &Event| {
            if let Event::Acted { step, .. } = event {
                user.tell(tell(step));
            }
        });
        let left = self.user.left();
        let stop = Box::pin(async {
            left.await;
            "the caller"
        });
        let stage =
            Stage { engine: self.engine().await?, date_order: self.setup.date_order, helper: None, events, stop };
        self.restarted().await?;
        self.page = None;
        let session = self.session.take().expect("it has just been started");
        let (session, Played { report, sent, notes, read }) = (errand.play)(session, stage).await;
        (self.session, self.call.notes) = (session, notes);
        let page = match read {
            Some(read) => Ok(within_budget(read.as_str().map_or_else(|| read.to_string(), Into::into))),
            None => self.news().await,
        };
        let page = page.unwrap_or_else(|setback| Reply::from(setback).text);
        let notes: String = self.call.notes.drain(..).map(|note| format!("! {note}\n")).collect();
        let advice = if sent { "It may have sent, so do not call it again: judge by the page." } else { "" };
        Ok(Reply::new(report.status.into(), &format!("{}\n{notes}{page}", verdict(&report, advice))))
    }

    /// A workflow starts only where `navigate` could go.
    fn admit(&self, start: &str) -> Result<Origin> {
        let site = katai_browser::origin(start);
        let nowhere = Origin { scheme: "about".into(), ..Origin::default() };
        match self.setup.options.policy.may_open(&site, &nowhere) {
            _ if matches!(site.scheme.as_str(), "file" | "data") => {
                self.setup.allow_files.then_some(site).ok_or(Setback::File)
            }
            Ok(()) => Ok(site),
            Err(refusal) => Err(Error::Navigation { url: start.into(), reason: refusal.to_string() }.into()),
        }
    }
}

fn within_budget(mut reading: String) -> String {
    if reading.len() > BUDGET {
        reading.truncate(reading.floor_char_boundary(BUDGET));
        reading += "…\nIt is cut here. Call read for all of it.";
    }
    reading
}
