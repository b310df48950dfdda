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
use katai_core::{Action, Operation};

use self::site::Site;
use self::stage::Stage;
use self::words::capitalise;
use crate::corpus::Corpus;
use crate::episode::Episode;

const JOINERS: [&str; 12] =
    [" and ", " and ", " and ", " and ", ", then ", ", then ", " and then ", ", and ", ", ", ". ", ". Then ", "; "];
/// A clause that starts like this is a statement or a question, and takes no "please" before it.
const NOT_ORDERS: [&str; 16] = [
    "I", "I'd", "I'm", "I've", "we", "there", "there's", "the", "my", "what", "what's", "which", "where", "how", "is",
    "did",
];

pub struct Sim<'a> {
    corpus: &'a Corpus,
    rng: Rng,
    stage: Stage,
    site: Site,
    clauses: Vec<String>,
    /// How often this goal's author quotes, and with which marks.
    quoting: f32,
    marks: (char, char),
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
        quoting: rng.choice([0.0, 0.0, 0.0, 0.4, 0.7, 1.0])?,
        marks: rng.choice([('"', '"'), ('\'', '\'')])?,
        rng,
        stage: Stage::default(),
        site: Site::default(),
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
    let goal = sim.compose();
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

    fn compose(&mut self) -> String {
        let clauses = std::mem::take(&mut self.clauses);
        let mut goal = String::new();
        for (index, clause) in clauses.iter().enumerate() {
            let joiner = match index {
                0 => "",
                _ if index + 1 < clauses.len() && self.chance(0.6) => ", ",
                _ => *self.pick(&JOINERS),
            };
            goal += joiner;
            goal += &if joiner == ". " { self.start_sentence(clause) } else { clause.clone() };
        }
        let first_word = goal.split(' ').next().unwrap_or_default();
        if self.chance(0.1) && first_word.starts_with(char::is_lowercase) && !NOT_ORDERS.contains(&first_word) {
            goal = format!("{} {goal}", self.phrase("opener", &[]));
        }
        match self.weighted(&[93, 3, 2, 2]) {
            1 => goal = format!("{goal}{} {}", self.pick(&[",", ""]), self.phrase("closer", &[])),
            2 => goal = format!("{goal} {}", self.phrase("reason", &[])),
            3 => goal = format!("{}{} {goal}", self.phrase("preamble", &[]), self.pick(&[",", "."])),
            _ => {}
        }
        if self.chance(0.7) {
            goal = self.start_sentence(&goal);
        }
        if self.chance(0.3) { goal + "." } else { goal }
    }

    /// With a capital, unless that would change a value that the clause starts with.
    fn start_sentence(&self, clause: &str) -> String {
        if self.stage.typed_texts().any(|text| clause.starts_with(text)) {
            clause.to_owned()
        } else {
            capitalise(clause)
        }
    }
}
