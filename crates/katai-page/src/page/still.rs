//! Knowing that a page has stood still, so that its tree need not be walked and measured again.

use super::tree::{Flags, Tree};
use super::{dom, scroll};
use crate::wire::{Listens, Survey};

/// With the markup, all that a tree is made from. Fields' values and the focus are not in a tree.
#[derive(PartialEq)]
pub struct Conditions {
    renderings: u64,
    listeners: Vec<(u32, Listens)>,
    /// Scrolling moves boxes without a new layout.
    offsets: Vec<(i32, i32)>,
}

impl Conditions {
    /// `None` where they would not tell: changes inside a shadow root are not watched.
    pub fn of(tree: &Tree, survey: &Survey) -> Option<Self> {
        let renderings = survey.renderings.filter(|_| !tree.nodes.iter().any(|node| node.is(Flags::SHADOW_HOST)))?;
        let outermost = scroll::root().into_iter().chain(dom::document().body().map(Into::into));
        let panes = outermost.chain(tree.panes.iter().map(|&(pane, _)| tree[pane].dom.clone()));
        let offsets = panes.map(|pane| (pane.scroll_left(), pane.scroll_top())).collect();
        Some(Self { renderings, listeners: survey.listeners.clone(), offsets })
    }
}
