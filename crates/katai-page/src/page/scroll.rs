//! Which box scrolls, and scrolling it.

use katai_core::{Rect, Region};
use web_sys::{Element, ScrollBehavior, ScrollIntoViewOptions, ScrollLogicalPosition, ScrollToOptions};

use super::dom;
use super::hit::{self, Hit};
use super::tree::Tree;
use crate::wire::Point;

/// How much of a pane's height one step scrolls.
const STEP: f64 = 0.8;

pub fn root() -> Option<Element> {
    dom::document().scrolling_element()
}

/// Whether a user could scroll this element.
fn scrolls(element: &Element) -> bool {
    if element.scroll_height() <= element.client_height() + 1 {
        return false;
    }
    let overflow = |element: &Element| dom::style(element).overflow_y();
    if Some(element) != root().as_ref() {
        return matches!(&*overflow(element), "auto" | "scroll");
    }
    let outermost = dom::document().document_element().into_iter().chain(dom::document().body().map(Into::into));
    let ruling = outermost.map(|element| overflow(&element)).find(|overflow| overflow != "visible");
    !matches!(ruling.as_deref(), Some("hidden" | "clip"))
}

pub fn has_room(element: &Element, down: bool) -> bool {
    let top = f64::from(element.scroll_top()).abs();
    if down { top + f64::from(element.client_height()) < f64::from(element.scroll_height()) - 2. } else { top > 0. }
}

/// Whether scrolling can move an element out from under something pinned.
pub fn can_move(element: &Element) -> bool {
    let mut lineage = dom::lineage(element);
    lineage.find_map(|outer| if scrolls(&outer) { Some(true) } else { hit::is_pinned(&outer).then_some(false) })
        == Some(true)
}

/// The boxes that SCROLL_UP and SCROLL_DOWN move, in the order that they are tried.
pub fn scrollers(tree: &Tree, regions: &[Region], screen: Rect) -> Vec<Element> {
    let mut ranked: Vec<(f32, Element)> = Vec::new();
    for &(id, rect) in &tree.panes {
        let Some(part) = dom::intersection(rect, screen).filter(|_| scrolls(&tree[id].dom)) else { continue };
        let is_in_front = matches!(regions[id], Region::Dialog | Region::Popup);
        if is_in_front || !matches!(hit::test(&tree[id].dom, hit::centre(part)), Hit::Behind(_)) {
            let share = dom::area(part) / dom::area(screen);
            let weight = if regions[id] == Region::Main { 1. } else { 0.1 };
            ranked.push((if is_in_front { 1. + share } else { share * weight }, tree[id].dom.clone()));
        }
    }
    // The document goes before a pane that takes less than this share of the screen.
    const DOCUMENT_RANK: f32 = 0.3;
    let body = dom::document().body().map(Element::from).filter(|body| Some(body) != root().as_ref());
    ranked.extend(root().into_iter().chain(body).filter(scrolls).map(|element| (DOCUMENT_RANK, element)));
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    // A sidebar's own scrolling does not make the page scrollable.
    let best = ranked.first().map_or(0., |first| first.0);
    ranked.into_iter().filter(|(rank, _)| *rank >= best.min(DOCUMENT_RANK) / 6.).map(|(_, element)| element).collect()
}

fn scroll_by(element: &Element, distance: f64) {
    let options = ScrollToOptions::new();
    options.set_top(distance);
    options.set_behavior(ScrollBehavior::Instant);
    element.scroll_by_with_scroll_to_options(&options);
}

/// Scrolls the first of `candidates` that has room, and returns whether there was one.
pub fn step(mut candidates: impl Iterator<Item = Element>, down: bool) -> bool {
    let Some(pane) = candidates.find(|pane| scrolls(pane) && has_room(pane, down)) else { return false };
    scroll_by(&pane, f64::from(pane.client_height()) * if down { STEP } else { -STEP });
    true
}

pub fn into_view(element: &Element, block: ScrollLogicalPosition) {
    let options = ScrollIntoViewOptions::new();
    options.set_behavior(ScrollBehavior::Instant);
    options.set_block(block);
    options.set_inline(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Puts an element near the top of the viewport, below any bar that is pinned there.
pub fn to_top(element: &Element) {
    const MARGIN: f32 = 12.;
    into_view(element, ScrollLogicalPosition::Start);
    let rect = hit::extent(element);
    let bar = match hit::test(element, Point { x: hit::centre(rect).x, y: rect.y.max(0.) + 2. }) {
        Hit::Behind(layer) if !hit::is_wall(&layer, dom::viewport()) => dom::rect(&layer),
        _ => Rect::default(),
    };
    let shortfall = bar.y + bar.h + MARGIN - rect.y;
    if let Some(pane) = dom::lineage(element).skip(1).find(scrolls).filter(|_| shortfall > 0.) {
        scroll_by(&pane, -f64::from(shortfall));
    }
}
