//! Reads ahead through a running sketch's links, roughly where a model in doubt would.

use fastrand::Rng;
use katai_brief::LEADS;
use katai_core::glimpse::{Glimpse, LineKind, may_glimpse};
use katai_core::{Action, Element, Ref};

use super::render::View;
use super::site::{Key, Site};
use super::syntax::Target;
use crate::glimpse;

const DOUBT_SHARE: f32 = 0.55;
/// How often a blank page shares the content of another of the site's pages, as related pages do.
const KINDRED_SHARE: f32 = 0.25;

impl Site<'_> {
    pub fn glimpses(&mut self, view: &View, goal: &str, right: &[Action], rng: &mut Rng) -> Vec<(Ref, Glimpse)> {
        if self.style.is_single_page || rng.f32() >= DOUBT_SHARE {
            return Vec::new();
        }
        let page = &view.snapshot;
        let mut links: Vec<_> = page.elements.iter().zip(&view.keys).filter(|(it, _)| may_glimpse(page, it)).collect();
        links.sort_by_cached_key(|(link, _)| {
            let is_right = right.iter().any(|action| action.target == Some(link.id));
            rng.u8(..if is_right {
                30
            } else if echoes(link, goal) {
                20
            } else {
                100
            })
        });
        links.truncate(rng.usize(2..=LEADS));
        links.into_iter().map(|(link, key)| (link.id, self.behind(*key, view, rng))).collect()
    }

    fn behind(&mut self, link: Key, view: &View, rng: &mut Rng) -> Glimpse {
        let any_page = |rng: &mut Rng| rng.choice(self.sketch.pages().collect::<Vec<_>>());
        let page = match self.sketch.page_opened_by(link.control) {
            Some(page) => page,
            None if self.sketch.controls[link.control].target == Target::Reload => return glimpse::of(&view.snapshot),
            None => match any_page(rng).filter(|_| rng.f32() < KINDRED_SHARE) {
                Some(page) => return self.mention_of(page, link, rng),
                None => return Glimpse::default(),
            },
        };
        self.glimpse_of(page, link)
    }

    /// Some of a page's lines, and not its headings.
    fn mention_of(&mut self, page: usize, link: Key, rng: &mut Rng) -> Glimpse {
        let mut glimpse = self.glimpse_of(page, link);
        glimpse.lines.retain(|(kind, _)| *kind != LineKind::Heading && rng.f32() < 0.4);
        glimpse
    }

    fn glimpse_of(&mut self, page: usize, link: Key) -> Glimpse {
        let here = self.visit.clone();
        let after = |(table, &record)| self.record_after(table, (here.page, page), link, record);
        self.arrive(page, here.records.iter().enumerate().map(after).collect());
        let glimpse = glimpse::of(&self.render().snapshot);
        self.visit = here;
        glimpse
    }
}

/// Its name shares a word with the goal.
pub fn echoes(element: &Element, goal: &str) -> bool {
    let goal = goal.to_lowercase();
    element.name.to_lowercase().split(' ').any(|word| word.len() > 3 && goal.contains(word))
}
