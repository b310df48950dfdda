//! How a command that is under way reaches the user. No command can answer for them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use katai_browser::{Approval, Approver, Screen};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, watch};

use crate::reply::{Reply, printable};

/// An unanswered question is then declined, so that nothing goes long after it was asked for.
const QUESTION_LIFE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Approval(Approval),
    /// The user is to work the tab. The agent gives the reason, and the browser the site.
    Help {
        reason: String,
        site: String,
    },
}

/// A sentence, and then what would be sent, a line each.
impl std::fmt::Display for Need {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = match self {
            Self::Help { reason, site } => format!("Your agent has handed you a tab on {site}, and says: {reason}"),
            Self::Approval(approval) => {
                // A value's own lines must not pass for other fields.
                let field = |(name, value): &(String, String)| format!("\n{name}: {}", value.replace('\n', "\n    "));
                format!("Katai is about to {approval}{}", approval.fields.iter().map(field).collect::<String>())
            }
        };
        f.write_str(&printable(&text))
    }
}

/// A question on its way to the user. The first answer counts, whichever way it comes.
#[derive(Clone)]
pub(crate) struct Ask {
    pub need: Need,
    pub screen: Option<Screen>,
    verdict: watch::Sender<Option<bool>>,
}

impl Ask {
    pub fn answer(&self, yes: bool) {
        self.verdict.send_modify(|verdict| *verdict = verdict.or(Some(yes)));
    }

    pub fn is_answered(&self) -> bool {
        self.verdict.borrow().is_some()
    }

    pub fn is_open(&self) -> bool {
        !self.is_answered() && !self.verdict.is_closed()
    }

    /// Returns once the command has stopped waiting for it.
    pub async fn over(&self) {
        self.verdict.closed().await;
    }
}

/// What a command that is under way tells its caller.
pub(crate) enum Signal {
    Ask(Ask),
    Progress(String),
    Reply(Reply),
}

/// The line to the present command's caller. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct User {
    line: Arc<Mutex<Option<mpsc::UnboundedSender<Signal>>>>,
    questions: Arc<AtomicUsize>,
}

impl User {
    pub fn connect(&self, line: Option<mpsc::UnboundedSender<Signal>>) {
        *self.line.lock().unwrap_or_else(PoisonError::into_inner) = line;
    }

    fn line(&self) -> Option<mpsc::UnboundedSender<Signal>> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner).clone().filter(|line| !line.is_closed())
    }

    pub fn has_left(&self) -> bool {
        self.line().is_none()
    }

    /// Resolves once the present caller has left.
    pub fn left(&self) -> impl Future<Output = ()> + use<> {
        let line = self.line();
        async move {
            if let Some(line) = line {
                line.closed().await;
            }
        }
    }

    pub fn tell(&self, progress: String) {
        self.line().and_then(|line| line.send(Signal::Progress(progress)).ok());
    }

    pub async fn ask(&self, need: Need, screen: Option<Screen>) -> bool {
        let Some(line) = self.line() else { return false };
        self.questions.fetch_add(1, Ordering::Relaxed);
        let (verdict, mut answer) = watch::channel(None);
        line.send(Signal::Ask(Ask { need, screen, verdict })).ok();
        tokio::select! {
            biased;
            () = line.closed() => false,
            answer = answer.wait_for(Option::is_some) => answer.is_ok_and(|answer| *answer == Some(true)),
            () = tokio::time::sleep(QUESTION_LIFE) => false,
        }
    }

    pub fn questions_asked(&self) -> usize {
        self.questions.load(Ordering::Relaxed)
    }

    pub fn approver(&self) -> Approver {
        let user = self.clone();
        Arc::new(move |approval| {
            let user = user.clone();
            Box::pin(async move { user.ask(Need::Approval(approval), None).await })
        })
    }
}
