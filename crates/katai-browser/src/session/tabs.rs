//! The session's tabs, and addresses that a caller other than the user chooses.

use std::sync::Arc;
use std::time::Instant;

use chromiumoxide::cdp::browser_protocol::target::{
    ActivateTargetParams, CloseTargetParams, CreateTargetParams, GetTargetsParams,
};
use katai_core::Snapshot;
use katai_core::policy::Origin;
use katai_page::text;

use super::Session;
use crate::error::{Error, Result};
use crate::gate;
use crate::link::field;
use crate::monitor::Stage;

#[derive(Clone, Debug, PartialEq)]
pub struct TabInfo {
    pub id: String,
    pub url: String,
    pub title: String,
    pub current: bool,
}

impl Session {
    /// [`Session::navigate`] for an address that the user did not give, which must be one that a page could lead
    /// to. With allowed domains, there is no starting site besides them.
    pub async fn visit(&mut self, url: &str) -> Result<Arc<Snapshot>> {
        let nowhere = Origin { scheme: "about".into(), ..Origin::default() };
        let may_open = self.options.policy.may_open(&gate::origin(url), &nowhere);
        may_open.map_err(|refusal| Error::Navigation { url: self.mask(url), reason: refusal.to_string() })?;
        self.navigate(url).await
    }

    /// The site where secrets may be typed, besides the hosts that the policy names.
    pub fn starting_site(&self) -> Origin {
        self.link.state().gate.start.clone().unwrap_or_default()
    }

    /// The tab that the session began in, and those opened from it. Never the user's others.
    pub async fn tabs(&self) -> Result<Vec<TabInfo>> {
        let targets = self.link.browser(None, GetTargetsParams::default()).await?;
        let (own, current) = (self.link.state().tabs.clone(), self.link.tab()?.target);
        let describe = |id: String| {
            let info = targets["targetInfos"].as_array()?.iter().find(|info| info["targetId"] == *id)?;
            let shown = |key: &str| text::tidy(&self.mask(info[key].as_str().unwrap_or_default()), text::VALUE_LIMIT);
            Some(TabInfo { url: shown("url"), title: shown("title"), current: id == current, id })
        };
        Ok(own.into_iter().filter_map(|tab| describe(tab.target)).collect())
    }

    /// Opens an empty tab and moves to it.
    pub async fn open_tab(&mut self) -> Result<()> {
        self.leave_tab();
        self.link.update(|state| state.wants_tab = true);
        let opened = async {
            let id = field(&self.link.browser(None, CreateTargetParams::new("about:blank")).await?, "/targetId")?;
            let deadline = Instant::now() + self.options.timeout;
            self.link.until(deadline, |state| state.tabs.iter().any(|tab| tab.target == id)).await.map(|_| id)
        };
        let opened = opened.await;
        self.link.update(|state| state.wants_tab = false);
        let id = opened?;
        self.link.update(|state| {
            state.tabs.iter_mut().filter(|tab| tab.target == id).for_each(|tab| tab.stage = Stage::Idle);
        });
        self.select_tab(&id).await
    }

    /// Observe afterwards.
    pub async fn select_tab(&mut self, id: &str) -> Result<()> {
        self.leave_tab();
        self.link.update(|state| {
            let mut tab =
                state.tabs.remove(state.tabs.iter().position(|tab| tab.target == id).ok_or(Error::TabClosed)?);
            tab.followed = true;
            state.tabs.push(tab);
            Ok(())
        })?;
        self.link.browser(None, ActivateTargetParams::new(id.to_owned())).await.map(drop)
    }

    /// Closes one of several tabs. Observe afterwards.
    pub async fn close_tab(&mut self, id: &str) -> Result<()> {
        let other = self.link.state().tabs.iter().map(|tab| &tab.target).rfind(|other| *other != id).cloned();
        if self.link.tab()?.target == id {
            self.select_tab(&other.ok_or(Error::NoTab)?).await?;
        }
        self.link.update(|state| state.tabs.retain(|tab| tab.target != id));
        self.link.browser(None, CloseTargetParams::new(id.to_owned())).await.map(drop)
    }

    fn leave_tab(&mut self) {
        self.dismiss_dialog();
        self.latest = None;
        self.passing_notices.clear();
    }
}
