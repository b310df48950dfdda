//! The store as MCP, the console and the side panel use it.

use katai_agent::library::{Errand, Later, Library, LibraryError, Offer, Played, Stage};
use katai_browser::{Recorded, Session};
use serde_json::{Map, Value};

use crate::demonstration::Demonstration;
use crate::format::Workflow;
use crate::replay::Run;
use crate::store::Store;

impl Library for Store {
    fn offers(&self) -> Vec<Offer> {
        let offer =
            |it: Workflow| Offer { description: it.summary(), schema: it.schema(), sends: it.sends(), name: it.name };
        self.list().into_iter().flatten().flatten().map(offer).collect()
    }

    fn prepare(&self, name: &str, arguments: &Map<String, Value>) -> Result<Errand, LibraryError> {
        Workflow::check_name(name)?;
        let (workflow, store) = (self.load(name)?, self.clone());
        let arguments = workflow.bind(arguments)?;
        let (start, secrets) = (workflow.start.fill_address(&arguments), workflow.secrets());
        let play = |session, Stage { engine, date_order, helper, events, stop }| {
            let run = Run { engine: Some(engine), date_order, helper, events, ..Run::new(workflow, arguments) };
            let played = run.workflow.clone();
            Box::pin(async move {
                let (session, outcome) = run.play_until(session, stop).await;
                let mut notes: Vec<_> = outcome.repairs.iter().map(|repair| format!("repaired {repair}")).collect();
                let unsaved = outcome.repaired.and_then(|repaired| store.save_repair(&played, &repaired).err());
                notes.extend(unsaved.map(|error| format!("the repair was not kept: {error}")));
                (session, Played { report: outcome.report, sent: outcome.sent, notes, read: outcome.read })
            }) as _
        };
        Ok(Errand { name: name.into(), start, secrets, play: Box::new(play) })
    }

    fn check_name(&self, name: &str) -> Result<(), LibraryError> {
        Workflow::check_name(name)?;
        if self.path(name)?.exists() && self.demonstrations(name)?.is_empty() {
            return Err(format!("the workflow “{name}” was not made by recording: choose another name").into());
        }
        Ok(())
    }

    fn record<'a>(
        &'a self,
        name: &'a str,
        start: Option<String>,
        session: &'a mut Session,
        is_kept: Later<'a, bool>,
        tell: &'a (dyn Fn(String) + Sync),
    ) -> Later<'a, Result<(), LibraryError>> {
        Box::pin(async move {
            let mut keeps = false;
            let show = |done: &Recorded| Demonstration::describe(done).into_iter().for_each(tell);
            let mut recording = session.record(async { keeps = is_kept.await }, show).await?;
            if !keeps {
                tell("the recording was discarded".into());
                return Ok(());
            }
            // Where the address led on to, such as a sign-in page, may differ the next time.
            recording.start = start.unwrap_or(recording.start);
            let taught = self.teach(name, Demonstration::of(&recording), false)?;
            taught.dropped.iter().for_each(|step| tell(format!("dropped, as it was not done every time: {step}")));
            if let Some(copy) = &taught.edited {
                tell(format!("the workflow had been edited or repaired: that version is in {}", copy.display()));
            }
            let parameters: Vec<_> = taught.workflow.parameters.keys().cloned().collect();
            let takes = if parameters.is_empty() { "no values".into() } else { parameters.join(", ") };
            let more = match taught.demonstrations {
                1 => ". Record it again with other values, to show what varies".into(),
                count => format!(", from {count} recordings"),
            };
            tell(format!("kept the workflow {name}, which takes {takes}{more}"));
            Ok(())
        })
    }
}
