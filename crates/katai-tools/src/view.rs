//! A page as it is shown to a caller: whole, or as what has changed since they last saw it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use katai_core::{Notice, NoticeKind, Ref, Region, Snapshot, State};
use katai_page::text;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::document::Document;
use crate::fold::{fits, fold, unfold};
use crate::outline::{Line, LineKind, outline};

/// The size of a snapshot, and of one page of a reading.
pub const BUDGET: usize = 12_000;
/// For the heading and the notices.
const HEAD_BYTES: usize = 2000;
const NOTICES_SHOWN: usize = 5;
/// What has gone matters less than what has come.
const REMOVED_SHOWN: usize = 4;
const REMOVED_CHARS: usize = 80;
/// After this, the comparison of two long pages settles for a longer answer.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

pub struct View {
    document: Document,
    lines: Vec<Line>,
}

impl View {
    pub fn new(document: Document) -> Self {
        Self { lines: outline(&document), document }
    }

    /// The page, folded to `budget` bytes.
    pub fn whole(&self, budget: usize) -> String {
        self.with_head(&self.lines, budget)
    }

    /// `None` past the last line.
    pub(crate) fn unfolded(&self, start: usize, budget: usize) -> Option<String> {
        (start < self.lines.len()).then(|| unfold(&self.lines, start, budget))
    }

    pub(crate) fn is_same_page(&self, other: &Self) -> bool {
        let (page, earlier) = (&self.document.page, &other.document.page);
        page.elements.iter().any(|element| other.document.has(element.id))
            || page.url == earlier.url && (page.elements.is_empty() || earlier.elements.is_empty())
    }

    /// Takes it as seen that these fields are as they are in `now`, since the caller has set them itself.
    pub(crate) fn knowing(self, fields: &[Ref], now: &Self) -> Self {
        if fields.is_empty() {
            return self;
        }
        let mut document = self.document;
        for element in Arc::make_mut(&mut document.page).elements.iter_mut().filter(|it| fields.contains(&it.id)) {
            let Some(later) = now.document.listed(element.id) else { continue };
            element.value.clone_from(&later.value);
            element.state.set(State::CHECKED, later.is(State::CHECKED));
        }
        Self::new(document)
    }

    /// The changes, or the page itself where that is no longer. Empty if nothing has changed.
    pub(crate) fn since(&self, earlier: &Self, budget: usize) -> String {
        if !self.is_same_page(earlier) {
            return self.with_head(&self.without_repeats(earlier), budget);
        }
        let changes = self.head(Some(&earlier.document.page)) + &changes(&earlier.lines, &self.lines);
        let whole = self.whole(budget);
        if changes.len() < whole.len() { changes } else { whole }
    }

    fn with_head(&self, lines: &[Line], budget: usize) -> String {
        let mut head = self.head(None);
        head.truncate(head.floor_char_boundary(budget / 2));
        fold(lines, budget - head.len()).lines().fold(head, |view, line| view + line + "\n")
    }

    /// The title, the address and the notices, as far as they are news.
    fn head(&self, earlier: Option<&Snapshot>) -> String {
        let page = &self.document.page;
        let mut head = String::new();
        if earlier.is_none_or(|earlier| (&earlier.url, &earlier.title) != (&page.url, &page.title)) {
            head = format!("{} <{}>", page.title, text::tidy(&page.url, text::VALUE_LIMIT)).trim_start().into();
            head.extend(page.status.filter(|&status| status >= 400).map(|status| format!(" HTTP {status}")));
            head.push('\n');
        }
        let is_covered = |page: &Snapshot| page.elements.iter().any(|element| element.is(State::COVERED));
        if is_covered(page) && !earlier.is_some_and(is_covered) {
            head += "! a dialog covers the page\n";
        }
        let is_news = |notice: &&Notice| {
            let is_in_place = || self.lines.iter().any(|line| line.text.contains(notice.text.trim_end_matches('…')));
            earlier.is_none_or(|earlier| !earlier.notices.contains(notice))
                && (notice.kind == NoticeKind::Error || !is_in_place())
        };
        for notice in page.notices.iter().filter(is_news).take(NOTICES_SHOWN) {
            let line = format!("! {}{}\n", if notice.kind == NoticeKind::Error { "error: " } else { "" }, notice.text);
            head.extend((head.len() + line.len() <= HEAD_BYTES).then(|| crate::control::disarm(&line)));
        }
        head
    }

    /// A site's menus are on each of its pages. Those that read as they did on the last are named and not repeated.
    fn without_repeats(&self, earlier: &Self) -> Vec<Line> {
        let known: HashSet<String> = menus(&earlier.lines).map(|menu| wording(&earlier.lines[menu])).collect();
        let mut lines = self.lines.clone();
        let repeats = menus(&self.lines).filter(|menu| known.contains(&wording(&self.lines[menu.clone()])));
        for menu in repeats.collect::<Vec<_>>().into_iter().rev() {
            lines[menu.start].text += " as before: use names";
            lines.drain(menu.start + 1..menu.end);
        }
        // A fold's numbers must be those of the whole outline.
        if fits(&lines, BUDGET - HEAD_BYTES) { lines } else { self.lines.clone() }
    }
}

/// The outermost headers, menus, sidebars and footers.
fn menus(lines: &[Line]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let is_menu = |line: &Line| {
            line.kind == LineKind::Label
                && matches!(line.region, Region::Header | Region::Nav | Region::Aside | Region::Footer)
        };
        let start = next + lines[next..].iter().position(is_menu)?;
        next = start + 1 + lines[start + 1..].iter().take_while(|line| line.indent > lines[start].indent).count();
        Some(start..next)
    })
}

/// The lines without their refs, which are new in each document.
fn wording(lines: &[Line]) -> String {
    let parts = lines.iter().flat_map(|line| line.text.split("[e").enumerate());
    parts.map(|(at, part)| if at > 0 { part.trim_start_matches(|c: char| c.is_ascii_digit()) } else { part }).collect()
}

fn changes(before: &[Line], after: &[Line]) -> String {
    let [old, new] = [before, after].map(|lines| lines.iter().map(|line| &*line.text).collect::<Vec<_>>());
    let mut text = String::new();
    let mut removed_count = 0;
    for change in capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(Instant::now() + DIFF_PATIENCE)) {
        let (DiffTag::Delete | DiffTag::Insert | DiffTag::Replace, old, new) = change.as_tag_tuple() else { continue };
        let (old, new) = (&before[old], &after[new]);
        let [old_refs, new_refs] =
            [old, new].map(|lines| lines.iter().flat_map(|line| &line.refs).copied().collect::<HashSet<Ref>>());
        // One line that has taken another's place is that line, changed.
        let is_swap = old.len() == 1 && new.len() == 1 && old[0].refs.is_empty() == new[0].refs.is_empty();
        let lives_on = |line: &Line, refs: &HashSet<Ref>| is_swap || line.refs.iter().any(|id| refs.contains(id));
        for line in old.iter().filter(|line| !lives_on(line, &new_refs)) {
            removed_count += 1;
            text.extend(
                (removed_count <= REMOVED_SHOWN).then(|| format!("- {}\n", text::tidy(&line.text, REMOVED_CHARS))),
            );
        }
        for line in new {
            text.extend([if lives_on(line, &old_refs) { "~ " } else { "+ " }, &line.text, "\n"]);
        }
    }
    text.extend((removed_count > REMOVED_SHOWN).then(|| format!("- {} more lines\n", removed_count - REMOVED_SHOWN)));
    text
}
