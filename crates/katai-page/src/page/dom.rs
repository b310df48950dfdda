//! The DOM as this module uses it: cheap bindings for the hot calls, and the flat tree's parents.

use js_sys::{JsString, Object, Reflect};
use katai_core::Rect;
use wasm_bindgen::prelude::*;
use web_sys::{Document, Element, Node, NodeList, ShadowRoot, Window};

use crate::wire::Point;

// web-sys passes property and attribute names as Rust strings, decoded anew on every call.
#[wasm_bindgen]
extern "C" {
    pub type Style;
    #[wasm_bindgen(js_name = getComputedStyle)]
    pub fn style(element: &Element) -> Style;
    #[wasm_bindgen(method, getter)]
    pub fn cursor(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn display(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn visibility(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn opacity(this: &Style) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn position(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = overflowY)]
    pub fn overflow_y(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = pointerEvents)]
    pub fn pointer_events(this: &Style) -> String;
    #[wasm_bindgen(method, getter, js_name = backgroundImage)]
    pub fn background_image(this: &Style) -> String;

    /// Any element, with the properties that only some kinds have.
    pub type Any;
    #[wasm_bindgen(method, js_name = getAttribute)]
    pub fn attribute(this: &Any, name: &JsString) -> Option<String>;
    #[wasm_bindgen(method, js_name = checkVisibility)]
    fn check_visibility(this: &Any, options: &Object) -> bool;
    #[wasm_bindgen(method, getter)]
    fn labels(this: &Any) -> Option<NodeList>;
    #[wasm_bindgen(method, getter)]
    pub fn control(this: &Any) -> Option<Element>;
    #[wasm_bindgen(method, getter, js_name = innerText)]
    pub fn inner_text(this: &Any) -> Option<String>;
    #[wasm_bindgen(method, getter, js_name = isContentEditable)]
    pub fn is_content_editable(this: &Any) -> bool;
    #[wasm_bindgen(method, js_name = getAnimations)]
    fn animations(this: &Any, options: &Object) -> js_sys::Array;
    #[wasm_bindgen(method, getter, js_name = activeElement)]
    fn active_element(this: &Any) -> Option<Element>;
    #[wasm_bindgen(method, js_name = elementFromPoint)]
    fn element_from_point(this: &Any, x: f32, y: f32) -> Option<Element>;
    #[wasm_bindgen(method, js_name = getElementById)]
    fn element_by_id(this: &Any, id: &str) -> Option<Element>;

    type NavigationTiming;
    #[wasm_bindgen(js_namespace = performance, js_name = getEntriesByType)]
    fn timings(kind: &str) -> js_sys::Array;
    #[wasm_bindgen(method, getter, js_name = responseStatus)]
    fn response_status(this: &NavigationTiming) -> Option<u16>;
}

/// The HTTP status that the document came with.
pub fn status() -> Option<u16> {
    let timing = timings("navigation").iter().next()?;
    timing.unchecked_ref::<NavigationTiming>().response_status().filter(|&status| status > 0)
}

pub fn any(value: &JsValue) -> &Any {
    value.unchecked_ref()
}

fn switches(names: &[&str]) -> Object {
    let object = Object::new();
    for &name in names {
        Reflect::set(&object, &name.into(), &JsValue::TRUE).ok();
    }
    object
}

thread_local! {
    static RENDERED: Object = switches(&["visibilityProperty"]);
    static OPAQUE: Object = switches(&["visibilityProperty", "opacityProperty"]);
    /// Each closed shadow root that the host has found, by its element.
    static CLOSED_ROOTS: js_sys::WeakMap = js_sys::WeakMap::new();
    static ANY_CLOSED_ROOT: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

pub fn window() -> Window {
    js_sys::global().unchecked_into()
}

pub fn document() -> Document {
    window().document().expect_throw("a window has a document")
}

/// It has a box and is not `visibility: hidden`, though it may be transparent.
pub fn is_rendered(element: &Element) -> bool {
    RENDERED.with(|options| any(element).check_visibility(options))
}

pub fn is_visible(element: &Element) -> bool {
    OPAQUE.with(|options| any(element).check_visibility(options))
}

pub fn is_animated(element: &Element) -> bool {
    any(element).animations(&switches(&["subtree"])).length() > 0
}

pub fn floats(element: &Element) -> bool {
    matches!(&*style(element).position(), "absolute" | "fixed")
}

pub fn matches(element: &Element, selector: &str) -> bool {
    !selector.is_empty() && element.matches(selector).unwrap_or(false)
}

pub fn elements(list: NodeList) -> impl Iterator<Item = Element> {
    (0..list.length()).filter_map(move |index| list.item(index)).map(JsCast::unchecked_into)
}

pub fn child_nodes(parent: &Node) -> impl Iterator<Item = Node> + use<> {
    std::iter::successors(parent.first_child(), Node::next_sibling)
}

/// `scope` is an element, a document or a shadow root.
pub fn select(scope: &Node, selector: &str) -> impl Iterator<Item = Element> + use<> {
    scope.unchecked_ref::<Element>().query_selector_all(selector).into_iter().flat_map(elements)
}

pub fn labels(element: &Element) -> impl Iterator<Item = Element> + use<> {
    // Asking for a field's labels searches the whole document, which a table of tick boxes cannot afford.
    let may_have_one = element.has_attribute("id") || matches(element, "label *");
    may_have_one.then(|| any(element).labels()).flatten().into_iter().flat_map(elements)
}

/// Looks an id up in the document or shadow root that `near` is in.
pub fn by_id(near: &Element, id: &str) -> Option<Element> {
    any(&near.get_root_node()).element_by_id(id)
}

/// Remembers the shadow roots that `node` is in, since a closed one cannot be reached from outside.
pub fn note_roots_of(node: &Node) {
    let mut root = node.get_root_node();
    while let Some(shadow) = root.dyn_ref::<ShadowRoot>() {
        let host = shadow.host();
        if shadow.mode() == web_sys::ShadowRootMode::Closed {
            CLOSED_ROOTS.with(|roots| roots.set(&host, shadow));
            ANY_CLOSED_ROOT.set(true);
        }
        root = host.get_root_node();
    }
}

pub fn shadow_root(element: &Element) -> Option<ShadowRoot> {
    element.shadow_root().or_else(|| {
        let closed = ANY_CLOSED_ROOT.get().then(|| CLOSED_ROOTS.with(|roots| roots.get(element)))?;
        (!closed.is_undefined()).then(|| closed.unchecked_into())
    })
}

/// The element itself, then its parents in the flat tree.
pub fn lineage(element: &Element) -> impl Iterator<Item = Element> + use<> {
    std::iter::successors(Some(element.clone()), |element| {
        let host = || Some(element.parent_node()?.dyn_into::<ShadowRoot>().ok()?.host());
        element.assigned_slot().map(Into::into).or_else(|| element.parent_element()).or_else(host)
    })
}

pub fn contains(outer: &Element, inner: &Element) -> bool {
    outer.contains(Some(inner)) || lineage(inner).any(|element| element == *outer)
}

/// Asks the document, then each shadow root on the way down.
fn descend(ask: impl Fn(&Any) -> Option<Element>) -> Option<Element> {
    let mut found = ask(any(&document()))?;
    while let Some(inner) = shadow_root(&found).and_then(|root| ask(any(&root))).filter(|inner| *inner != found) {
        if found.contains(Some(&inner)) || !contains(&found, &inner) {
            break;
        }
        found = inner;
    }
    Some(found)
}

pub fn focused() -> Option<Element> {
    // A frame keeps its active element after the keyboard has left it.
    let is_top = window().top().is_ok_and(|top| top == Some(window()));
    descend(Any::active_element).filter(|_| is_top || document().has_focus().unwrap_or(false))
}

pub fn element_at(x: f32, y: f32) -> Option<Element> {
    descend(|scope| scope.element_from_point(x, y))
}

pub fn to_rect(rect: &web_sys::DomRect) -> Rect {
    Rect { x: rect.x() as f32, y: rect.y() as f32, w: rect.width() as f32, h: rect.height() as f32 }
}

pub fn rect(element: &Element) -> Rect {
    to_rect(&element.get_bounding_client_rect())
}

/// The box around a node's contents.
pub fn contents_rect(node: &Node) -> Rect {
    let range = document().create_range().ok().filter(|range| range.select_node_contents(node).is_ok());
    range.map(|range| to_rect(&range.get_bounding_client_rect())).unwrap_or_default()
}

pub fn viewport() -> Rect {
    let length = |value: Result<JsValue, JsValue>| value.ok().and_then(|value| value.as_f64()).unwrap_or(0.) as f32;
    Rect { x: 0., y: 0., w: length(window().inner_width()), h: length(window().inner_height()) }
}

pub fn intersection(a: Rect, b: Rect) -> Option<Rect> {
    let (x, y) = (a.x.max(b.x), a.y.max(b.y));
    let (w, h) = ((a.x + a.w).min(b.x + b.w) - x, (a.y + a.h).min(b.y + b.h) - y);
    (w > 0. && h > 0.).then_some(Rect { x, y, w, h })
}

pub fn holds(rect: Rect, point: Point) -> bool {
    (rect.x..rect.x + rect.w).contains(&point.x) && (rect.y..rect.y + rect.h).contains(&point.y)
}

pub fn area(rect: Rect) -> f32 {
    rect.w * rect.h
}

/// Too small to see or click: the usual way to hide something from all but screen readers.
pub fn is_speck(rect: Rect) -> bool {
    rect.w < 2. || rect.h < 2.
}
