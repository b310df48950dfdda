//! For a caller that makes up a workflow as it goes, from what each page shows.

use katai_agent::{Ending, Error as AgentError};
use katai_browser::Session;
use katai_core::{Element, Snapshot};

use super::player::Player;
use super::{Outcome, Run};
use crate::format::{Deed, Step};
use crate::sight::sight;
use crate::template::Template;

impl Step {
    /// A step on this element, with no more of its surroundings than tell it from its namesakes.
    pub fn at(deed: Deed, page: &Snapshot, element: &Element) -> Self {
        let mut sighting = sight(page, element);
        if !sighting.has_namesakes {
            (sighting.target.row, sighting.target.section) = (Template::default(), Template::default());
        }
        Self { target: Some(sighting.target), ..Self::new(deed) }
    }
}

impl Run {
    /// [`Run::play`], from the page that is open.
    pub async fn carry_on(self, mut session: Session) -> (Option<Session>, Outcome) {
        let failed = |error: AgentError| Outcome::error(&self.workflow, error);
        let page = match session.observe().await {
            Ok(page) => page,
            Err(error) => return (Some(session), failed(error.into())),
        };
        let mut player = match Player::new(&self, session, page) {
            Ok(player) => player,
            Err(error) => return (None, failed(error)),
        };
        let ending = player.play().await.err().unwrap_or(Ending::Done);
        let (session, outcome) = player.conclude(ending);
        (Some(session), outcome)
    }
}
