//! The kinds of thing that goals ask for, and how they are combined.

mod checklist;
mod commands;
mod documents;
mod forms;
mod literal;
mod navigation;
mod picking;
mod real;
mod records;
mod settings;
mod views;

use super::Sim;

type Skill = fn(&mut Sim);

/// Each skill, with how often it opens a goal and how often it follows another.
const SKILLS: [(Skill, u32, u32); 28] = [
    (navigation::place, 70, 50),
    (navigation::path, 55, 15),
    (navigation::home_or_back, 8, 6),
    (navigation::sequence, 18, 0),
    (navigation::impossible, 6, 0),
    (documents::search_only, 60, 10),
    (documents::search_and_open, 60, 10),
    (documents::scroll_to, 30, 0),
    (documents::write, 55, 0),
    (records::list, 14, 5),
    (records::open, 28, 5),
    (records::create, 55, 5),
    (records::edit, 75, 5),
    (commands::on_row, 35, 3),
    (commands::on_page, 55, 3),
    (commands::in_bulk, 25, 0),
    (views::filter, 45, 0),
    (views::search, 14, 0),
    (views::sort, 22, 0),
    (views::turn_page, 12, 0),
    (forms::standalone, 105, 6),
    (settings::change, 55, 5),
    (checklist::manage, 95, 0),
    (picking::card, 40, 3),
    (literal::instructions, 40, 0),
    (real::link, 55, 0),
    (real::heading, 15, 0),
    (real::form, 60, 0),
];

pub fn play(sim: &mut Sim) {
    let clutter = *sim.pick(&[0.15, 0.15, 0.3, 0.3, 0.6, 1.0, 1.5]);
    let searchable = sim.chance(0.7);
    sim.build_site(clutter, searchable);
    let first = sim.weighted(&SKILLS.map(|(_, opening, _)| opening));
    SKILLS[first].0(sim);
    for _ in 0..2 {
        if sim.ending.is_none() && sim.site.home.is_some() && sim.clauses.len() < 4 && sim.chance(0.14) {
            let next = sim.weighted(&SKILLS.map(|(.., following)| following));
            SKILLS[next].0(sim);
        }
    }
}

impl Sim<'_> {
    /// Whether to start the run on the page that a skill needs, rather than find the way there.
    fn starts_here(&mut self, probability: f32) -> bool {
        self.stage.now() == 0 && self.chance(probability)
    }

    /// Starts over on a site that is a single small page.
    fn strip_site(&mut self) {
        (self.stage, self.site) = Default::default();
        self.build_site(0.0, false);
    }

    /// Starts on the skill's own page, which is often all that the site has.
    fn starts_on_own_page(&mut self, probability: f32) -> bool {
        let starts = self.starts_here(probability);
        if starts && self.chance(0.35) {
            self.strip_site();
        }
        starts
    }
}
