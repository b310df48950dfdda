//! The page's half of an action: where to point, and the few things that input events cannot do.

use katai_core::Rect;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, EventInit, HtmlElement, HtmlInputElement, ScrollLogicalPosition};

use super::hit::{self, Hit};
use super::{Refs, describe, dom, name, scroll};
use crate::text::{self, mentions};
use crate::wire::{Aim, Cover, Focus, Point};

/// Until this attempt, an obstacle that may pass is waited out.
const PATIENT_ATTEMPTS: u32 = 8;
const CONSENT_WORDS: &str = "cookie|cookies|consent";
const DECLINE_WORDS: &str = "reject|decline|refuse|deny|disagree|necessary only|only necessary|essential only|\
    only essential|without accepting|no thanks|ablehnen|refuser|rechazar|rifiuta";

pub fn aim(refs: &mut Refs, element: &Element, attempt: u32) -> Aim {
    let target = hit::surface(element);
    if !dom::is_rendered(&target) && dom::style(&target).display() != "contents" {
        return aim_at_hover_host(&target, attempt);
    }
    let mut cover = None;
    let mut inner = None;
    for point in points(&target) {
        match hit::test(&target, point) {
            Hit::Reached => return Aim::At(point),
            Hit::Inner => inner = inner.or(Some(point)),
            Hit::Behind(layer) => cover = cover.or(Some(layer)),
            Hit::Missed => {}
        }
    }
    if let Some(point) = inner {
        return Aim::At(point);
    }
    let walled = cover.as_ref().is_some_and(|layer| hit::is_wall(layer, dom::viewport()));
    let alignments = [ScrollLogicalPosition::Center, ScrollLogicalPosition::End, ScrollLogicalPosition::Start];
    match alignments.get(attempt as usize).filter(|_| !walled) {
        Some(&block) => {
            scroll::into_view(&target, block);
            Aim::Moved
        }
        // Something transparent that ignores the pointer until its row is hovered.
        None if cover.is_none() && !dom::is_visible(&target) => aim_at_hover_host(&target, attempt),
        // A virtualised list ignores the pointer for a moment after it is scrolled.
        None if cover.is_none() && attempt < PATIENT_ATTEMPTS => Aim::Moved,
        None => Aim::Covered(describe_cover(refs, cover.as_ref())),
    }
}

/// Points of an element that are in the viewport, best first.
fn points(target: &Element) -> Vec<Point> {
    let children = dom::child_nodes(target);
    let is_words = |node: &web_sys::Node| node.node_value().is_some_and(|data| text::has_words(&data));
    let own_text = children.take(8).find(is_words).map(|text| dom::contents_rect(&text));
    // The middle of a link that wraps can fall between its lines.
    let first_line = target.get_client_rects().get(0).map(|rect| dom::to_rect(&rect));
    let whole = hit::extent(target);
    let in_view = |rect: Rect| dom::intersection(rect, dom::viewport());
    let middles = own_text.into_iter().chain(first_line).chain([whole]).filter_map(in_view).map(hit::centre);
    let edges = in_view(whole).into_iter().flat_map(|rect| {
        let at = move |(x, y): (f32, f32)| Point { x: rect.x + rect.w * x, y: rect.y + rect.h * y };
        [(0.1, 0.5), (0.9, 0.5), (0.5, 0.15), (0.5, 0.85)].map(at)
    });
    middles.chain(edges).collect()
}

/// Finds the row or menu entry whose hovering should show a hidden target.
fn aim_at_hover_host(target: &Element, attempt: u32) -> Aim {
    let Some(hidden) = dom::lineage(target).take_while(|outer| !dom::is_visible(outer)).last() else {
        return Aim::Gone;
    };
    let has_box = |element: &Element| dom::is_rendered(element) && !dom::is_speck(dom::rect(element));
    let sibling =
        std::iter::successors(hidden.previous_element_sibling(), Element::previous_element_sibling).find(has_box);
    let hosts = sibling.into_iter().chain(dom::lineage(&hidden).skip(1).filter(has_box).take(2));
    let Some(host) = hosts.into_iter().find(|host| !dom::matches(host, ":hover")) else {
        // It may be fading in.
        return if attempt < PATIENT_ATTEMPTS { Aim::Moved } else { Aim::Gone };
    };
    let reaches = |point: &Point| matches!(hit::test(&host, *point), Hit::Reached | Hit::Inner);
    points(&host).into_iter().find(reaches).map_or_else(
        || {
            scroll::into_view(&host, ScrollLogicalPosition::Center);
            Aim::Moved
        },
        Aim::HoverFirst,
    )
}

pub fn content_box(frame: &Element) -> Rect {
    let rect = dom::rect(frame);
    let style = dom::window().get_computed_style(frame).ok().flatten();
    let padding = |side| {
        let value = style.as_ref().and_then(|style| style.get_property_value(side).ok()).unwrap_or_default();
        value.split(['.', 'p']).next().and_then(|pixels| pixels.parse::<i32>().ok()).unwrap_or(0)
    };
    let (left, top) = (padding("padding-left"), padding("padding-top"));
    Rect {
        x: rect.x + (frame.client_left() + left) as f32,
        y: rect.y + (frame.client_top() + top) as f32,
        w: (frame.client_width() - left - padding("padding-right")) as f32,
        h: (frame.client_height() - top - padding("padding-bottom")) as f32,
    }
}

pub fn aim_through(refs: &mut Refs, frame: &Element, inside: Point) -> Aim {
    let origin = content_box(frame);
    let scale = dom::rect(frame).w / frame.unchecked_ref::<HtmlElement>().offset_width().max(1) as f32;
    let point = Point { x: origin.x + inside.x * scale, y: origin.y + inside.y * scale };
    match hit::test(frame, point) {
        Hit::Reached | Hit::Inner => Aim::At(point),
        Hit::Behind(layer) => Aim::Covered(describe_cover(refs, Some(&layer))),
        Hit::Missed => Aim::Moved,
    }
}

fn describe_cover(refs: &mut Refs, layer: Option<&Element>) -> Cover {
    let Some(layer) = layer else {
        return Cover { description: "something unseen".into(), decline: None };
    };
    let words = |element: &Element| dom::any(element).inner_text().unwrap_or_default();
    // A bare backdrop's dialog is next to it.
    let neighbours = layer.next_element_sibling().into_iter().chain(layer.previous_element_sibling());
    let mut boxes = std::iter::once(layer.clone()).chain(neighbours.filter(dom::floats));
    let Some(panel) = boxes.find(|panel| dom::is_rendered(panel) && text::has_words(&words(panel))) else {
        return Cover { description: format!("an empty <{}>", layer.local_name()), decline: None };
    };
    let text = words(&panel);
    let buttons = dom::select(&panel, "button, a, [role=button]").filter(dom::is_visible);
    let decline = buttons
        .filter(|_| mentions(&text, CONSENT_WORDS))
        .map(|button| (text::name(&name::label_text(&button, &button)), button))
        .find(|(name, _)| name.len() <= 60 && mentions(name, DECLINE_WORDS) && !mentions(name, "pay|subscribe"))
        .map(|(name, button)| (refs.list(&button), name));
    Cover { description: format!("\"{}\"", text::tidy(&text, 80)), decline }
}

pub fn focus(element: &Element, exactly: bool) -> Option<Focus> {
    let takes_keys =
        |focused: &Element| dom::contains(element, focused) || !exactly && dom::matches(focused, ":read-write");
    let before = dom::focused();
    if !before.as_ref().is_some_and(takes_keys) {
        element.unchecked_ref::<HtmlElement>().focus().ok();
    }
    let focused = dom::focused().filter(takes_keys)?;
    // A number field has no value while its text is not a number.
    let is_native = dom::matches(&focused, "textarea, input:not([type=number])");
    let is_empty = is_native && focused.unchecked_ref::<HtmlInputElement>().value().is_empty();
    Some(if is_empty { Focus::Empty } else { Focus::Other })
}

fn announce_change(element: &Element) {
    let init = EventInit::new();
    init.set_bubbles(true);
    init.set_composed(true);
    for event in ["input", "change"].iter().filter_map(|kind| Event::new_with_event_init_dict(kind, &init).ok()) {
        element.dispatch_event(&event).ok();
    }
}

/// An isolated world's setter is the native one, so a framework that wraps `value` sees this as the user's edit.
pub fn set_value(element: &Element, value: &str) -> bool {
    let field: &HtmlInputElement = element.unchecked_ref();
    let before = field.value();
    field.set_value(value);
    let now = field.value();
    let taken = match &*field.type_() {
        "range" => js_sys::parse_float(&now) == js_sys::parse_float(value),
        "color" => now.eq_ignore_ascii_case(value),
        _ => now.is_empty() == value.is_empty(),
    };
    if taken {
        field.focus().ok();
        announce_change(element);
    } else {
        field.set_value(&before);
    }
    taken
}

pub fn select(element: &Element, label: &str) -> bool {
    let find = |same: fn(&str, &str) -> bool| {
        describe::options(element).find(|(option, text)| same(text, label.trim()) && !dom::matches(option, ":disabled"))
    };
    let Some((option, _)) = find(str::eq).or_else(|| find(str::eq_ignore_ascii_case)) else {
        return false;
    };
    element.unchecked_ref::<HtmlElement>().focus().ok();
    option.set_selected(true);
    announce_change(element);
    true
}
