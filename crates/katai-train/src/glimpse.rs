//! What reading ahead would make of a page that is at hand as a snapshot.

use fastrand::Rng;
use katai_core::glimpse::{Glimpse, LineKind};
use katai_core::{Role, Snapshot};

use crate::corpus::Corpus;
use crate::episode::Episode;
use crate::noise::Echoes;
use crate::wording::pick;

pub fn of(page: &Snapshot) -> Glimpse {
    let mut glimpse = Glimpse { lines: vec![(LineKind::Heading, page.title.clone())], fields: 0 };
    for element in &page.elements {
        let takes_a_value = element.is_typeable() || element.role == Role::Select;
        let kind = match element.role {
            role if takes_a_value || role.is_toggle() => LineKind::Field,
            Role::Heading => LineKind::Heading,
            Role::Text => LineKind::Text,
            _ => LineKind::Control,
        };
        let name = if element.name.is_empty() { &element.hint } else { &element.name };
        glimpse.lines.extend([name].into_iter().chain(&element.options).map(|text| (kind, text.clone())));
        glimpse.lines.extend(element.conceals.split(" | ").map(|entry| (LineKind::Control, entry.to_owned())));
        glimpse.fields += usize::from(takes_a_value && page.form_of(element).is_some_and(|form| form.posts));
    }
    glimpse.lines.extend(page.text.lines().map(|line| (LineKind::Text, line.to_owned())));
    glimpse.lines.retain(|(_, text)| !text.is_empty());
    glimpse.lines.truncate(Glimpse::MOST_LINES);
    glimpse
}

/// Puts another site's content on the pages that a sketch leaves blank, or any content would mark the right link.
/// Real pages are long, so some also mention the goal's words by chance.
pub fn furnish(episode: &mut Episode, corpus: &Corpus, rng: &mut Rng) {
    let echoes = Echoes::of(episode, corpus, rng);
    for (_, glimpse) in episode.turns.iter_mut().flat_map(|turn| &mut turn.glimpses) {
        if glimpse.lines.is_empty() {
            *glimpse = corpus.draw_app(rng).and_then(|pages| rng.choice(pages)).map(of).unwrap_or_default();
        }
        for _ in 0..*pick(rng, &[0, 0, 0, 1, 1, 2, 4]) {
            let kind = *pick(rng, &[LineKind::Text, LineKind::Text, LineKind::Control, LineKind::Heading]);
            glimpse.lines.extend(echoes.as_ref().map(|echoes| (kind, echoes.phrase(rng))));
        }
    }
}
