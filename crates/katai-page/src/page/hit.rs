//! Whether the pointer would reach an element, and what is in the way if not.

use katai_core::Rect;
use web_sys::Element;

use super::dom;
use crate::wire::Point;

pub const INTERACTIVE: &str = "a[href], button, input, select, textarea, [role=button], [role=option], [role=menuitem]";

pub enum Hit {
    Reached,
    /// The pointer lands on a control inside it.
    Inner,
    /// The pointer lands in this layer, which lies over it.
    Behind(Element),
    /// It is clipped there, or takes no pointer events.
    Missed,
}

/// The element whose box stands for a control: its label or wrapper when it is itself hidden behind styling.
pub fn surface(element: &Element) -> Element {
    let is_usable = |element: &Element| {
        let rect = dom::rect(element);
        dom::is_rendered(element) && !dom::is_speck(rect) && rect.x + rect.w > -500.
    };
    if element.local_name() != "input" || is_usable(element) && dom::style(element).pointer_events() != "none" {
        return element.clone();
    }
    let label = dom::labels(element).filter(|_| dom::matches(element, "[type=checkbox], [type=radio], [type=file]"));
    label.chain(dom::lineage(element).skip(1).take(3)).find(is_usable).unwrap_or_else(|| element.clone())
}

/// An element's box, or where it has none of its own, the box around its content.
pub fn extent(element: &Element) -> Rect {
    let rect = dom::rect(element);
    let is_empty = rect.w == 0. || rect.h == 0.;
    if is_empty && dom::style(element).overflow_y() == "visible" { dom::contents_rect(element) } else { rect }
}

pub fn centre(rect: Rect) -> Point {
    Point { x: rect.x + rect.w / 2., y: rect.y + rect.h / 2. }
}

pub fn test(target: &Element, point: Point) -> Hit {
    let Some(hit) = dom::element_at(point.x, point.y) else { return Hit::Missed };
    if hit == *target {
        return Hit::Reached;
    }
    let below_target = || dom::lineage(&hit).take_while(|outer| outer != target);
    if dom::contains(target, &hit) {
        let is_label = target.local_name() == "label";
        let is_other = |inner: Element| dom::matches(&inner, if is_label { "a[href]" } else { INTERACTIVE });
        return if below_target().any(is_other) { Hit::Inner } else { Hit::Reached };
    }
    if below_target().take(4).any(|outer| dom::any(&outer).control().as_ref() == Some(target)) {
        return Hit::Reached;
    }
    let apart: Vec<Element> = dom::lineage(&hit).take_while(|outer| !dom::contains(outer, target)).collect();
    let is_near = || dom::lineage(target).take(4).any(|outer| dom::contains(&outer, &hit) && is_small(&outer, target));
    if apart.is_empty() {
        // Slotted text hits its shadow host, and a control that ignores the pointer leaves it to its wrapper.
        return if is_near() { Hit::Reached } else { Hit::Missed };
    }
    // A placeholder, an icon or a styled tick lies over its own control.
    let is_trim =
        |element: &Element| is_small(element, target) && !dom::matches(element, INTERACTIVE) && !is_pinned(element);
    if is_near() && apart.iter().all(is_trim) {
        return Hit::Reached;
    }
    let is_layer = |element: &&Element| matches!(&*dom::style(element).position(), "fixed" | "sticky" | "absolute");
    apart.iter().rfind(is_layer).map_or(Hit::Missed, |layer| Hit::Behind(layer.clone()))
}

/// Whether a wrapper is about the size of one control.
fn is_small(wrapper: &Element, target: &Element) -> bool {
    dom::rect(wrapper).h <= (dom::rect(target).h * 2.).max(72.)
}

pub fn is_pinned(element: &Element) -> bool {
    matches!(&*dom::style(element).position(), "fixed" | "sticky")
}

/// Whether a layer shuts off the whole page.
pub fn is_wall(layer: &Element, screen: Rect) -> bool {
    let share = dom::intersection(dom::rect(layer), screen).map_or(0., dom::area) / dom::area(screen);
    share > 0.9 || dom::matches(layer, ":modal, [aria-modal=true]")
}
