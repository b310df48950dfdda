//! Reads the pages behind links without leaving the page.

use futures::future::join_all;
use katai_core::glimpse::{Glimpse, may_glimpse};
use katai_core::{Element, Snapshot};

use super::Session;

impl Session {
    /// What is behind each link. There is nothing for one that may do more than show a page, or whose page is slow,
    /// elsewhere or not HTML.
    pub async fn glimpse(&self, page: &Snapshot, links: &[&Element]) -> Vec<Glimpse> {
        let world = self.frames.world(0).ok().filter(|_| self.link.state().dialog.is_none());
        let read = async |link: &&Element| world.filter(|_| may_glimpse(page, link))?.glimpse(&link.href).await.ok();
        join_all(links.iter().map(read)).await.into_iter().map(Option::unwrap_or_default).collect()
    }
}
