//! The untidiness of real pages, laid over a whole episode.

mod clutter;
mod echoes;
mod habits;

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use katai_core::{Element, Ref};

pub use self::echoes::Echoes;
use crate::corpus::Corpus;
use crate::episode::Episode;

const SMALL_PAGE: usize = 20;
const REFS_A_DOCUMENT: u32 = 0x3f_ffff;
/// Far above any control of a sketch, and below the next document's refs.
const EXTRA_REFS: u32 = 0x3e_0000;
const REFS_A_KIND: u32 = 0x1000;

/// The same roll for one text on every page of an episode.
struct Dice(u64);

impl Dice {
    fn of(&self, text: &str) -> Rng {
        let mut hasher = DefaultHasher::new();
        (self.0, text).hash(&mut hasher);
        Rng::with_seed(hasher.finish())
    }
}

/// The kinds of element that are added to a page.
#[derive(Clone, Copy)]
enum Extra {
    Clutter,
    Field,
    SideForm,
    Echo,
    Label,
    Box,
}

impl Extra {
    /// It stays the same for as long as `neighbour`'s document does.
    fn id(self, neighbour: &Element, index: usize) -> Ref {
        Ref(neighbour.id.0 & !REFS_A_DOCUMENT | (EXTRA_REFS + self as u32 * REFS_A_KIND + index as u32 % REFS_A_KIND))
    }
}

/// For a sketch's pages, which are tidier and barer than real ones.
pub fn roughen(episode: &mut Episode, corpus: &Corpus, rng: &mut Rng) {
    // A small page often spells out what to do on it.
    if is_small(episode) && rng.f32() < 0.35 {
        episode.turns.iter_mut().for_each(|turn| turn.snapshot.text.extend(["\n", &episode.goal]));
        return habits::adopt(episode, rng);
    }
    let additions: [(clutter::Addition, f32); 3] =
        [(clutter::lengthen_forms, 0.45), (clutter::side_form, 0.25), (clutter::stretch, 0.25)];
    for (add, share) in additions {
        if let Some(other_site) = corpus.draw_app(rng).filter(|_| rng.f32() < share) {
            add(episode, other_site, rng);
        }
    }
    habits::adopt(episode, rng);
    echo(episode, corpus, 0.6, rng);
}

/// For the simulator's pages, which have clutter of their own.
pub fn thicken(episode: &mut Episode, corpus: &Corpus, rng: &mut Rng) {
    if !is_small(episode) {
        echo(episode, corpus, 0.3, rng);
    }
}

fn echo(episode: &mut Episode, corpus: &Corpus, share: f32, rng: &mut Rng) {
    if let Some(echoes) = (rng.f32() < share).then(|| Echoes::of(episode, corpus, rng)).flatten() {
        echoes.scatter(episode, rng);
    }
}

fn is_small(episode: &Episode) -> bool {
    episode.turns.iter().all(|turn| turn.snapshot.elements.len() < SMALL_PAGE)
}
