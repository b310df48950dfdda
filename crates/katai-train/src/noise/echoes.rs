//! A real site is about the same things as the goal, so its help links, headings, rows and addresses share words with
//! the goal by chance. A model that has never seen that follows every match.

use fastrand::Rng;
use katai_core::glimpse::Glimpse;
use katai_core::{Element, Region, Role, Snapshot, State};

use super::{Dice, Extra};
use crate::corpus::Corpus;
use crate::episode::Episode;
use crate::wording::{capitalise, pick, slug};

pub struct Echoes {
    /// From the goal.
    words: Vec<String>,
    /// From another site, with nothing in common with the goal.
    fillers: Vec<String>,
}

impl Echoes {
    pub fn of(episode: &Episode, corpus: &Corpus, rng: &mut Rng) -> Option<Self> {
        let goal = episode.goal.to_lowercase();
        let right = episode.turns.iter().flat_map(|turn| &turn.right).filter(|action| action.operation.types());
        let typed: String = right.filter_map(|action| action.text.as_deref()).collect::<String>().to_lowercase();
        // What is yet to be typed is seldom on the site already.
        let words = long_words(&goal).filter(|word| !typed.contains(word) || rng.f32() < 0.2);
        let words: Vec<String> = words.map(str::to_owned).collect();
        let pages = corpus.draw_app(rng).map(|pages| rng.choose_multiple(pages, 2))?;
        let names = pages.into_iter().flat_map(|page| &page.elements).take(120).flat_map(|it| long_words(&it.name));
        let fillers: Vec<String> = names.map(str::to_lowercase).filter(|word| !goal.contains(word)).collect();
        (!words.is_empty() && !fillers.is_empty()).then_some(Self { words, fillers })
    }

    /// A few words, of which one is the goal's, or in a long phrase sometimes two.
    pub fn phrase(&self, rng: &mut Rng) -> String {
        let length = *pick(rng, &[1, 1, 2, 2, 3, 5, 8]);
        let mut parts: Vec<&str> = (0..length).map(|_| pick(rng, &self.fillers).as_str()).collect();
        for _ in 0..=usize::from(length > 2 && rng.bool()) {
            parts.insert(rng.usize(..=parts.len()), pick::<String>(rng, &self.words));
        }
        capitalise(&parts.join(" "))
    }

    pub(super) fn scatter(&self, episode: &mut Episode, rng: &mut Rng) {
        let (dice, most) = (Dice(rng.u64(..)), *pick(rng, &[2, 4, 7, 12]));
        let (in_rows, in_addresses) = (rng.bool(), rng.f32() < 0.3);
        for turn in &mut episode.turns {
            let page = &mut turn.snapshot;
            if in_rows {
                self.lengthen_rows(page, &dice);
            }
            if in_addresses {
                self.lengthen_addresses(page, &dice);
            }
            // Some belong to the site's frame, and the others to this page.
            let path = page.url.split(['?', '#']).next().unwrap_or_default().to_owned();
            let counts = [("", dice.of("frame").usize(..=most / 3)), (&*path, dice.of(&path).usize(..=most))];
            let places = counts.into_iter().flat_map(|(place, count)| (0..count).map(move |index| (place, index)));
            for (index, (place, nth)) in places.enumerate() {
                let link = self.add(page, index, &mut dice.of(&format!("{place} {nth}")));
                if !turn.glimpses.is_empty() && rng.f32() < 0.2 {
                    turn.glimpses.extend(link.map(|id| (id, Glimpse::default())));
                }
            }
        }
    }

    fn add(&self, page: &mut Snapshot, index: usize, rng: &mut Rng) -> Option<katai_core::Ref> {
        let name = self.phrase(rng);
        let (first, path) = (page.elements.first()?, slug(&name, "-"));
        let (id, state) = (Extra::Echo.id(first, index), first.state & State::COVERED);
        let mut element = Element { id, state, role: Role::Link, ..Element::default() };
        element.href = format!("https://site.test/more/{path}");
        element.state.set(State::OFF_SCREEN, rng.f32() < 0.3);
        match rng.u8(..12) {
            0..3 => element.state |= State::IN_PROSE,
            3 => element.href = format!("https://elsewhere.test/{path}"),
            4 => element.href = format!("{}#{path}", page.url.split('#').next()?),
            5 => (element.role, element.href) = (Role::Heading, String::new()),
            6 => (element.role, element.href) = (Role::Button, String::new()),
            7 => element.region = *pick(rng, &[Region::Aside, Region::Footer, Region::Nav]),
            8 | 9 => {
                element.row = Some(page.rows.len() as u32);
                page.rows.push(format!("{name} {}", self.phrase(rng)));
            }
            _ => {}
        }
        if rng.f32() < 0.3 {
            element.section = Some(page.sections.len() as u32);
            page.sections.push(self.phrase(rng));
        }
        element.name = name;
        // Within a list it would upset the count of the rows.
        let at = if element.row.is_none() && element.role != Role::Heading && rng.f32() < 0.3 {
            0
        } else {
            page.elements.len()
        };
        page.elements.insert(at, element);
        Some(id)
    }

    /// Records have descriptions.
    fn lengthen_rows(&self, page: &mut Snapshot, dice: &Dice) {
        for row in &mut page.rows {
            let mut rng = dice.of(row);
            if rng.f32() < 0.3 {
                row.extend([" ", &self.phrase(&mut rng)]);
            }
        }
    }

    fn lengthen_addresses(&self, page: &mut Snapshot, dice: &Dice) {
        for link in page.elements.iter_mut().filter(|it| it.destination().is_some() && it.href != page.url) {
            let mut rng = dice.of(&link.href);
            if !link.href.contains(['#', '?']) && rng.f32() < 0.3 {
                link.href.extend(["?for=", pick::<String>(&mut rng, &self.words)]);
            }
        }
    }
}

fn long_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 3)
}
