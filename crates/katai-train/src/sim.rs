//! A simulator of web sites. Each skill adds a clause to the goal, builds the pages that it needs and plays the expert on them.

mod acting;
mod borrowing;
mod fields;
mod form;
mod listing;
mod mistakes;
mod site;
mod skills;
mod stage;
mod words;

use fastrand::Rng;
use katai_core::{Action, Operation, Snapshot};

use self::site::Site;
use self::stage::Stage;
use crate::corpus::Corpus;
use crate::episode::Episode;
use crate::wording::{Author, compose};

pub struct Sim<'a> {
    corpus: &'a Corpus,
    rng: Rng,
    stage: Stage,
    site: Site,
    /// The pages of the app whose menus and content furnish the site.
    scenery: Option<&'a [Snapshot]>,
    clauses: Vec<String>,
    author: Author,
    /// How the run ends, once that is known to be something other than DONE.
    ending: Option<Action>,
    /// The link just followed, whose address the next page takes.
    arriving_by: Option<stage::Id>,
    spoilt: bool,
}

/// The episode for a seed, unless its wording could not be drawn.
pub fn episode(corpus: &Corpus, seed: u64) -> Option<Episode> {
    let mut rng = Rng::with_seed(seed);
    let mut sim = Sim {
        corpus,
        author: Author::draw(&mut rng),
        rng,
        stage: Stage::default(),
        site: Site::default(),
        scenery: None,
        clauses: Vec::new(),
        ending: None,
        arriving_by: None,
        spoilt: false,
    };
    skills::play(&mut sim);
    let ending = sim.ending.take().unwrap_or(Action::new(Operation::Done));
    sim.stray(std::slice::from_ref(&ending), 0.1);
    sim.take(ending);
    sim.echo_goal();
    let goal = compose(corpus, &mut sim.rng, &sim.clauses, &sim.stage.typed_texts().collect::<Vec<_>>());
    (!sim.spoilt).then(|| Episode { goal, turns: sim.stage.render() })
}

impl Sim<'_> {
    fn say(&mut self, clause: String) {
        self.clauses.push(clause);
    }

    fn say_phrase(&mut self, key: &str, slots: words::Slots) {
        let clause = self.phrase(key, slots);
        self.say(clause);
    }
}
