//! What a page's style sheets show, or make look clickable, only under the pointer.

use wasm_bindgen::JsCast;
use web_sys::{CssRuleList, CssStyleRule, CssStyleSheet, Node};

use super::dom::Style;

/// Matches anything, and is valid wherever `:hover` is.
const ANYTHING: &str = ":is(*)";

/// Selector lists, with the hover condition taken out.
#[derive(Clone, Default)]
pub struct HoverRules {
    pub display: String,
    pub visibility: String,
    pub opacity: String,
    pub pointer: String,
}

/// Each sheet's rules, read again only when their number changes.
#[derive(Default)]
pub struct Sheets(Vec<(CssStyleSheet, u32, HoverRules)>);

impl Sheets {
    /// The rules of a document or shadow root. Those of another origin's sheets cannot be read.
    pub fn rules_of(&mut self, scope: &Node) -> HoverRules {
        let scope = scope.unchecked_ref::<web_sys::ShadowRoot>();
        let linked = scope.style_sheets();
        let linked = (0..linked.length()).filter_map(|index| linked.item(index)).map(JsCast::unchecked_into);
        let adopted = scope.adopted_style_sheets().to_vec().into_iter().map(JsCast::unchecked_into);
        let mut all = HoverRules::default();
        for sheet in linked.chain(adopted) {
            self.add(sheet, &mut all);
        }
        all
    }

    fn add(&mut self, sheet: CssStyleSheet, all: &mut HoverRules) {
        // Pages built from components have a sheet for each one, and searching a long list would cost more than it saves.
        const REMEMBERED: usize = 100;
        let Ok(list) = sheet.css_rules() else { return };
        if let Some((.., rules)) = self.0.iter().find(|(known, count, _)| *known == sheet && *count == list.length()) {
            return all.extend(rules);
        }
        let mut rules = HoverRules::default();
        rules.read(&list, "");
        all.extend(&rules);
        self.0.retain(|(known, ..)| *known != sheet);
        if self.0.len() < REMEMBERED {
            self.0.push((sheet, list.length(), rules));
        }
    }
}

impl HoverRules {
    fn extend(&mut self, other: &Self) {
        append(&mut self.display, &other.display);
        append(&mut self.visibility, &other.visibility);
        append(&mut self.opacity, &other.opacity);
        append(&mut self.pointer, &other.pointer);
    }

    /// `outer` is the selector that these rules are nested in, if any.
    fn read(&mut self, list: &CssRuleList, outer: &str) {
        for rule in (0..list.length()).filter_map(|index| list.item(index)) {
            let mut selector = outer.to_owned();
            if let Some(rule) = rule.dyn_ref::<CssStyleRule>() {
                selector = rule.selector_text();
                if !outer.is_empty() {
                    selector = selector.replace('&', &format!(":is({outer})"));
                }
            } else if let Some(media) = rule.dyn_ref::<web_sys::CssMediaRule>() {
                let condition = media.condition_text();
                let applies = super::dom::window().match_media(&condition).ok().flatten().is_some_and(|m| m.matches());
                if !applies {
                    continue;
                }
            } else if let Some(import) = rule.dyn_ref::<web_sys::CssImportRule>() {
                if let Some(imported) = import.style_sheet().and_then(|sheet| sheet.css_rules().ok()) {
                    self.read(&imported, "");
                }
                continue;
            }
            if selector.contains(":hover") {
                let style = rule.unchecked_ref::<CssStyleRule>().style();
                if !style.is_undefined() {
                    self.note(&selector, style.unchecked_ref());
                }
            }
            let nested = rule.unchecked_ref::<web_sys::CssGroupingRule>().css_rules();
            if !nested.is_undefined() && nested.length() > 0 {
                self.read(&nested, &selector);
            }
        }
    }

    fn note(&mut self, selectors: &str, style: &Style) {
        let (display, visibility, opacity) = (style.display(), style.visibility(), style.opacity());
        for selector in split_list(selectors).filter(|selector| !selector.contains("::")) {
            // A rule can show something on hover, or hide it otherwise.
            let hides = selector.contains(":not(:hover)");
            let plain = selector.replace(":not(:hover)", ANYTHING).replace("\\:hover", "\\3a hover");
            if !hides && !plain.contains(":hover") {
                continue;
            }
            let plain = plain.replace(":hover", ANYTHING);
            for (list, value, hidden) in [
                (&mut self.display, &display, "none"),
                (&mut self.visibility, &visibility, "hidden"),
                (&mut self.opacity, &opacity, "0"),
            ] {
                if !value.is_empty() && (value == hidden) == hides {
                    append(list, &plain);
                }
            }
            if !hides && style.cursor() == "pointer" {
                append(&mut self.pointer, &plain);
            }
        }
    }
}

fn append(list: &mut String, selectors: &str) {
    if !list.is_empty() && !selectors.is_empty() {
        list.push(',');
    }
    list.push_str(selectors);
}

/// Splits at the commas that are outside all brackets.
fn split_list(selectors: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    selectors.split(move |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    })
}
