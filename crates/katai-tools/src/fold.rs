//! Fits an outline into a budget of bytes. What is left out is counted, and can be asked for by its line's number.

use katai_core::Region;

use crate::outline::{Line, LineKind};

/// The longest that a fold's own line can be.
const MARK_BYTES: usize = 36;

fn size(line: &Line) -> usize {
    line.indent + line.text.len() + 1
}

pub fn fits(lines: &[Line], budget: usize) -> bool {
    lines.iter().map(size).sum::<usize>() <= budget
}

struct Choice<'a> {
    lines: &'a [Line],
    kept: Vec<bool>,
    left: usize,
}

impl Choice<'_> {
    /// Keeps the lines from `start` on that are `wanted`, until they have used `share` bytes.
    fn keep(&mut self, start: usize, share: usize, wanted: impl Fn(&Line) -> bool) {
        let floor = self.left.saturating_sub(share);
        for (at, line) in self.lines.iter().enumerate().skip(start).filter(|(_, line)| wanted(line)) {
            let is_kept = |at: Option<usize>| at.and_then(|at| self.kept.get(at)).is_none_or(|&kept| kept);
            let splits_a_fold = !is_kept(at.checked_sub(1)) && !is_kept(Some(at + 1));
            let cost = size(line) + if splits_a_fold { MARK_BYTES } else { 0 };
            if !self.kept[at] {
                let Some(left) = self.left.checked_sub(cost).filter(|&left| left >= floor) else { break };
                (self.kept[at], self.left) = (true, left);
            }
        }
    }

    fn write(&self, start: usize) -> String {
        let mut text = String::new();
        let mut at = start;
        for run in self.kept[start..].chunk_by(PartialEq::eq) {
            if run[0] {
                text.extend(
                    self.lines[at..][..run.len()].iter().map(|it| format!("{:1$}{2}\n", "", it.indent, it.text)),
                );
            } else {
                text += &format!("… {} lines from {at}\n", run.len());
            }
            at += run.len();
        }
        text
    }
}

fn choose(lines: &[Line], budget: usize) -> Choice<'_> {
    Choice { lines, kept: vec![false; lines.len()], left: budget.saturating_sub(MARK_BYTES) }
}

/// An overview: what is in front, what is on screen, the fields, the chief headings, some of the menus, and as much
/// of the content from the viewport on as there is room for.
pub fn fold(lines: &[Line], budget: usize) -> String {
    let mut choice = choose(lines, budget);
    if fits(lines, budget) {
        choice.kept.fill(true);
    }
    let is_content = |line: &Line| line.region == Region::Main;
    let viewport = lines.iter().position(|line| is_content(line) && line.on_screen && !line.refs.is_empty());
    let viewport = viewport.map_or(0, |at| lines[..at].iter().rposition(|line| !line.on_screen).map_or(0, |at| at + 1));
    choice.keep(0, budget / 2, |line| matches!(line.region, Region::Dialog | Region::Popup));
    choice.keep(viewport, budget / 2, |line| is_content(line) && line.on_screen);
    choice.keep(0, budget / 10, |line| line.kind == LineKind::Field);
    choice.keep(0, budget / 6, |line| !is_content(line) && line.on_screen);
    choice.keep(0, budget / 6, |line| is_content(line) && matches!(line.kind, LineKind::Heading(1 | 2)));
    choice.keep(viewport, budget, is_content);
    choice.keep(0, budget, |_| true);
    choice.write(0)
}

/// Every line from `start` on, for as long as there is room. The first is there however long it is.
pub fn unfold(lines: &[Line], start: usize, budget: usize) -> String {
    let mut choice = choose(lines, budget.max(size(&lines[start]) + MARK_BYTES));
    choice.kept[..start].fill(true);
    choice.keep(start, usize::MAX, |_| true);
    choice.write(start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fold_keeps_to_its_budget_and_every_line_can_be_reached() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..60 {
            let line = |at| Line {
                indent: random.usize(..4),
                text: format!("<{at}>{}", "é".repeat(random.usize(..200))),
                refs: vec![katai_core::Ref(1); random.usize(..2)],
                region: random.choice([Region::Main, Region::Main, Region::Nav, Region::Dialog]).unwrap(),
                on_screen: random.u8(..) < 60,
                kind: random.choice([LineKind::Plain, LineKind::Field, LineKind::Heading(2)]).unwrap(),
            };
            let lines: Vec<Line> = (0..150).map(line).collect();
            let budget = random.usize(600..40_000);
            let folds = |view: &str| -> Vec<(usize, usize)> {
                assert!(view.len() <= budget, "{} bytes in a budget of {budget}", view.len());
                let marks = view.lines().filter_map(|line| line.strip_prefix("… ")?.split_once(" lines from "));
                marks.map(|(count, start)| (start.parse().unwrap(), count.parse().unwrap())).collect()
            };
            let mut seen = fold(&lines, budget);
            for (start, count) in folds(&seen.clone()) {
                let mut next = Some(start);
                while let Some(from) = next.filter(|&from| from < start + count) {
                    let view = unfold(&lines, from, budget);
                    next = folds(&view).first().map(|&(from, _)| from);
                    seen += &view;
                }
            }
            assert!((0..lines.len()).all(|at| seen.contains(&format!("<{at}>"))));
        }
    }
}
