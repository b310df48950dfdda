//! Apps that are described in `sketches/`, played as working sites.

mod aim;
mod expert;
mod glimpse;
mod layout;
mod map;
mod parse;
mod play;
mod react;
mod records;
mod render;
mod route;
mod script;
mod site;
mod syntax;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use fastrand::Rng;
use katai_core::{Region, Snapshot};

use self::map::Map;
pub use self::play::Player;
use self::play::Run;
use self::site::Burial;
use self::syntax::{Sketch, Task, Verb, Wording};
use crate::corpus::Corpus;
use crate::episode::Episode;

const IMPOSSIBLE_SHARE: f32 = 0.045;
const SECOND_TASK_SHARE: f32 = 0.1;
const BURIED_SHARE: f32 = 0.35;
const ABSENT_SHARE: f32 = 0.2;
const RUNS_FOR_SCENERY: u64 = 8;
const CHECKS_A_WORDING: u64 = 8;

pub struct App {
    sketch: Sketch,
    map: Map,
    no_task: Task,
}

impl App {
    /// With `rng`, its menus may be laid out otherwise than they were written.
    pub fn load(path: &Path, rng: Option<&mut Rng>) -> Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))?;
        let mut sketch = parse::parse(&path.display().to_string(), &text).map_err(|lines| anyhow!(lines.join("\n")))?;
        if let Some(rng) = rng {
            layout::vary(&mut sketch, rng);
        }
        Ok(Self { map: Map::survey(&mut sketch), sketch, no_task: Task::default() })
    }

    /// The episode for a seed, unless its draw does not work out.
    pub fn episode(&self, corpus: &Corpus, seed: u64, player: Player) -> Option<Episode> {
        let mut rng = Rng::with_seed(seed);
        let draw = |rng: &mut Rng| {
            let task = rng.choice(&self.sketch.tasks)?;
            Some((task, rng.choice(&task.wordings)?))
        };
        let mut tasks = Vec::from_iter(draw(&mut rng).filter(|_| rng.f32() >= IMPOSSIBLE_SHARE));
        let second = draw(&mut rng).filter(|second| tasks.first().is_some_and(|first| can_follow(*first, *second)));
        tasks.extend(second.filter(|_| rng.f32() < SECOND_TASK_SHARE));
        let (buries, is_absent) = (rng.f32() < BURIED_SHARE, rng.f32() < ABSENT_SHARE);
        let play = |burial: &Option<Burial>| {
            let mut run = Run::begin(self, corpus, &tasks, rng.clone()).ok()?;
            burial.inspect(|burial| run.bury(*burial));
            run.play(player).ok()
        };
        // Not every list can be searched.
        let attempts: &[_] = match (buries, is_absent) {
            (true, true) => &[Some(Burial::Unfindable), Some(Burial::Unlisted), None],
            (true, false) => &[Some(Burial::Findable), None],
            (false, _) => &[None],
        };
        attempts.iter().find_map(play)
    }

    /// The pages that a few runs pass through, as scenery for the simulator.
    pub fn pages(&self, corpus: &Corpus) -> Vec<Snapshot> {
        let episodes = (0..RUNS_FOR_SCENERY).filter_map(|seed| self.episode(corpus, seed, Player::Faultless));
        let mut pages: Vec<Snapshot> = Vec::new();
        for turn in episodes.flat_map(|episode| episode.turns) {
            let is_open = turn.snapshot.elements.iter().all(|it| !matches!(it.region, Region::Dialog | Region::Popup));
            if is_open && pages.iter().all(|page| page.url != turn.snapshot.url) {
                pages.push(turn.snapshot);
            }
        }
        pages
    }

    /// What stops each task from being played, if that happens often.
    pub fn problems(&self, corpus: &Corpus) -> Vec<String> {
        let problem = |task: &Task, wording: &Wording| {
            let play =
                |seed| Run::begin(self, corpus, &[(task, wording)], Rng::with_seed(seed))?.play(Player::Faultless);
            let errors: Vec<String> = (0..CHECKS_A_WORDING).filter_map(|seed| play(seed).err()).collect();
            errors.into_iter().nth(2).map(|error| (task.line, error))
        };
        let wordings = self.sketch.tasks.iter().flat_map(|task| task.wordings.iter().map(move |it| (task, it)));
        let problems: BTreeMap<usize, String> = wordings.filter_map(|(task, wording)| problem(task, wording)).collect();
        problems.iter().map(|(line, error)| format!("{}:{line}: {error}", self.sketch.file)).collect()
    }
}

/// Each is about one record, and the second can be begun from anywhere.
fn can_follow(first: (&Task, &Wording), second: (&Task, &Wording)) -> bool {
    let is_simple = |wording: &Wording| wording.text.slots().iter().all(|slot| !slot.ends_with(['2', '3']));
    let travels = second.0.steps.first().is_some_and(|step| matches!(step.verb, Verb::At(_)));
    travels && !second.1.is_here && first.0.line != second.0.line && is_simple(first.1) && is_simple(second.1)
}
