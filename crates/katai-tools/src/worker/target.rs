//! From a ref or a name to one element. A name that fits several is never guessed at.

use katai_core::{Element, InputKind, Ref, Role, Snapshot, State};
use katai_page::text;

use super::{Result, Worker};
use crate::control;
use crate::reply::Setback;

const CANDIDATES_SHOWN: usize = 8;
const NEAREST_SHOWN: usize = 4;

/// Which of a name's bearers an action is likeliest to mean.
pub type Suits = fn(&Element) -> bool;

pub fn is_field(element: &Element) -> bool {
    element.input != InputKind::None
        || element.role.is_toggle()
        || matches!(element.role, Role::Select | Role::Combobox)
}

pub fn is_pressable(element: &Element) -> bool {
    element.role.is_control() && element.input == InputKind::None
}

pub fn as_ref(target: &str) -> Option<Ref> {
    target.trim().trim_matches(['[', ']', '@']).strip_prefix('e')?.parse().ok().map(Ref)
}

pub fn plain(name: &str) -> String {
    text::tidy(name, usize::MAX).trim_matches([' ', ':', '*', '"']).to_lowercase()
}

/// The elements that go by this name, or failing that whose name begins with it, as "Basket" does "Basket (2)".
fn bearers<'a>(page: &'a Snapshot, name: &str, place: &str, suits: Suits) -> Vec<&'a Element> {
    let (name, place) = (plain(name), plain(place));
    let is_placed = |it: &&Element| {
        place.is_empty() || [page.row_of(it), page.section_of(it)].iter().any(|it| plain(it).contains(&place))
    };
    let begins =
        |it: &Element| plain(&it.name).strip_prefix(&name).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    let tests: [&dyn Fn(&Element) -> bool; 5] = [
        &|it| suits(it) && plain(&it.name) == name,
        &|it| it.role.is_control() && plain(&it.name) == name,
        &|it| suits(it) && plain(&it.hint) == name,
        &|it| suits(it) && begins(it),
        &|it| plain(&it.name) == name,
    ];
    let found =
        tests.map(|test| move || page.elements.iter().filter(|it| test(it)).filter(is_placed).collect::<Vec<_>>());
    let mut found =
        found.iter().map(|find| find()).find(|found| !found.is_empty() && !name.is_empty()).unwrap_or_default();
    if found.iter().any(|it| !it.is(State::COVERED)) {
        found.retain(|it| !it.is(State::COVERED));
    }
    found.dedup_by(|later, earlier| crate::document::is_link(later) && later.href == earlier.href);
    found
}

/// `Ok(None)` when nothing has the name.
pub fn named<'a>(page: &'a Snapshot, target: &str, suits: Suits) -> Result<Option<&'a Element>> {
    let mut found = bearers(page, target, "", suits);
    if let Some((name, place)) = target.split_once(" @ ").filter(|_| found.is_empty()) {
        found = bearers(page, name, place, suits);
    }
    if found.len() > 1 {
        let candidates = lines(page, found.into_iter().take(CANDIDATES_SHOWN));
        return Err(Setback::Ambiguous { target: target.into(), candidates });
    }
    Ok(found.pop())
}

fn lines<'a>(page: &Snapshot, elements: impl Iterator<Item = &'a Element>) -> String {
    elements.map(|element| control::describe_in(page, element)).collect::<Vec<_>>().join("\n")
}

impl Worker {
    pub(super) async fn target(&mut self, target: &str, suits: Suits) -> Result<Element> {
        if let Some(id) = as_ref(target) {
            if let Some(element) = self.known_page().await?.element(id) {
                return Ok(element.clone());
            }
            return self.fresh_page().await?.element(id).cloned().ok_or_else(|| Setback::Gone(id.to_string()));
        }
        let page = self.fresh_page().await?;
        match named(&page, target, suits)? {
            Some(element) => Ok(element.clone()),
            None => {
                let nearest = self.ranked(target, NEAREST_SHOWN).await.unwrap_or_default();
                Err(Setback::Unnamed { target: target.into(), nearest })
            }
        }
    }

    /// The controls that best fit a description, a line each.
    pub(super) async fn ranked(&mut self, description: &str, limit: usize) -> Result<String> {
        let page = self.fresh_page().await?;
        let best = self.engine().await?.find(description, &page)?;
        Ok(lines(&page, best.into_iter().take(limit).filter_map(|id| page.element(id))))
    }
}
