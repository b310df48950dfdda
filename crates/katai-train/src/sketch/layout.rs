//! Other ways to lay out a sketch's menus. The expert finds its routes afresh, so the tasks still hold.

use std::ops::Range;

use fastrand::Rng;

use super::syntax::{Block, BlockKind, Control, Kind, Line, Place, Sketch, Target, Verb};
use crate::pattern::Pattern;
use crate::wording::pick;

const SHORTCUT_SHARE: f32 = 0.45;
const FOLDED_SHARE: f32 = 0.3;
const CREATING: [&str; 4] = ["new", "add", "create", "+"];
/// A name and a hint.
const OPENERS: [(&str, &str); 7] = [
    ("More", ""),
    ("Menu", ""),
    ("Main menu", ""),
    ("Tools", ""),
    ("Toggle navigation", ""),
    ("{username}", ""),
    ("", "bars hamburger"),
];

pub fn vary(sketch: &mut Sketch, rng: &mut Rng) {
    let Some(menu) = rng.choice(sitewide_menus(sketch)) else { return };
    if rng.f32() < SHORTCUT_SHARE {
        add_shortcuts(sketch, &menu);
    }
    if rng.f32() < FOLDED_SHARE {
        fold(sketch, &menu, rng);
    }
}

/// The lines of nothing but links and buttons that most pages have.
fn sitewide_menus(sketch: &Sketch) -> Vec<Line> {
    let is_menu = |line: &&Line| {
        let is_entry = |it: &Control| matches!(it.kind, Kind::Link | Kind::Button) && it.form.is_none();
        let has_it = |page: &usize| sketch.controls_of(*page).any(|control| control == line.controls.start);
        matches!(line.place, Place::Nav | Place::Header | Place::Aside)
            && line.controls.len() > 1
            && sketch.controls[line.controls.clone()].iter().all(is_entry)
            && 2 * sketch.pages().filter(has_it).count() > sketch.pages().count()
    };
    sketch.pages().take(1).flat_map(|home| &sketch.blocks[home].lines).filter(is_menu).cloned().collect()
}

/// Links that add a record also stand beside the menu, where they tempt a run that should edit one.
fn add_shortcuts(sketch: &mut Sketch, menu: &Line) {
    let first = sketch.controls.len();
    let steps = || sketch.tasks.iter().flat_map(|task| &task.steps);
    let is_shortcut = |(index, control): &(usize, &Control)| {
        let name = wording(&control.name);
        // A task that names the link expects it on one page, and would count the shortcut as a mistake.
        let is_named = steps().any(|step| step.verb == Verb::Click && wording(&step.name).contains(&name));
        let page = sketch.page_opened_by(*index).filter(|&page| sketch.blocks[page].title.slots().is_empty());
        page.is_some()
            && control.line.place == Place::Main
            && control.message.is_none()
            && control.name.slots().is_empty()
            && name.split_once(' ').is_some_and(|(verb, _)| CREATING.contains(&verb))
            && !is_named
    };
    let found = sketch.controls.iter().enumerate().filter(is_shortcut).take(3);
    let shortcuts: Vec<Control> = found.map(|(_, control)| control.clone()).collect();
    let line = Line { controls: first..first + shortcuts.len(), section: None, ..menu.clone() };
    if !shortcuts.is_empty() {
        let copy = |control| Control { kind: Kind::Link, form: None, line: line.clone(), ..control };
        sketch.controls.extend(shortcuts.into_iter().map(copy));
        replace(sketch, menu, &[menu.clone(), line]);
    }
}

/// The menu's last entries, or all of them, go behind a button.
fn fold(sketch: &mut Sketch, menu: &Line, rng: &mut Rng) {
    let part = |controls: Range<usize>| Line { controls, ..menu.clone() };
    let cut = menu.controls.start + if rng.bool() { 0 } else { rng.usize(..menu.controls.len()) };
    let line = part(sketch.controls.len()..sketch.controls.len() + 1);
    let (name, hint) = *pick(rng, &OPENERS);
    sketch.controls.push(Control {
        kind: *pick(rng, &[Kind::Button, Kind::Link]),
        name: name.into(),
        hint: Some(hint.into()),
        value: None,
        options: None,
        renamed: None,
        message: None,
        target: Target::Block(sketch.blocks.len()),
        flags: Vec::new(),
        form: None,
        line: line.clone(),
    });
    let shown = [part(menu.controls.start..cut), line];
    replace(sketch, menu, &shown[usize::from(cut == menu.controls.start)..]);
    let lines = vec![part(cut..menu.controls.end)];
    sketch.blocks.push(Block { name: "folded".into(), kind: BlockKind::Popup, title: Pattern::default(), lines });
}

fn replace(sketch: &mut Sketch, old: &Line, new: &[Line]) {
    for block in &mut sketch.blocks {
        if let Some(at) = block.lines.iter().position(|line| line.controls == old.controls) {
            block.lines.splice(at..=at, new.iter().cloned());
        }
    }
}

fn wording(pattern: &Pattern) -> String {
    pattern.plainest().expand(&mut Rng::with_seed(0), &mut |_, _| None).unwrap_or_default().to_lowercase()
}
