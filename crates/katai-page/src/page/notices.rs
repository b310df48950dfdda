//! The messages that a page shows, and whether it says that it is working.

use katai_core::{Notice, NoticeKind, Rect, Role, State};
use wasm_bindgen::JsCast;

use super::classify::Roles;
use super::dom;
use super::markup::{Aria, Attr, Tag};
use super::observe::Item;
use super::tree::{Flags, Id, Tree};
use crate::clues::Clues;
use crate::text::{self, VALUE_LIMIT};

const NOTICE_LIMIT: usize = 8;
/// A longer text is content, whatever its class.
const LONGEST: usize = 500;

pub fn notices(tree: &Tree, roles: &Roles, items: &[Item], screen: Rect) -> Vec<Notice> {
    let mut notices: Vec<Notice> = refusal(tree, items).into_iter().collect();
    let mut id = 0;
    while id < tree.nodes.len() && notices.len() < NOTICE_LIMIT {
        let node = &tree[id];
        let skipped = node.is(Flags::IN_CODE | Flags::ON_HOVER)
            || node.clues.contains(Clues::REMARK)
            || is_declared_control(roles, id);
        let notice = if skipped { None } else { notice_at(tree, roles, id, screen) };
        id = if skipped || notice.is_some() { node.end } else { id + 1 };
        notices.extend(notice.filter(|notice| notices.iter().all(|known| known.text != notice.text)));
    }
    notices
}

fn is_declared_control(roles: &Roles, id: Id) -> bool {
    roles.is_control(id) && roles.of(id) != Some(Role::Clickable)
}

/// The browser focuses the first field that stopped a submission, and shows its message outside the page.
fn refusal(tree: &Tree, items: &[Item]) -> Option<Notice> {
    let item = items.iter().find(|item| item.element.is(State::FOCUSED | State::INVALID))?;
    let field = Some(&tree[item.node].dom).filter(|field| dom::matches(field, ":user-invalid"))?;
    let message = field.unchecked_ref::<web_sys::HtmlInputElement>().validation_message().ok()?;
    Some(Notice {
        kind: NoticeKind::Error,
        text: text::tidy(&format!("{}: {message}", item.element.name), VALUE_LIMIT),
    })
}

fn notice_at(tree: &Tree, roles: &Roles, id: Id, screen: Rect) -> Option<Notice> {
    let node = &tree[id];
    let live = matches!(node.aria, Aria::Alert | Aria::Status) || node.has(Attr::Live) && !node.says(Attr::Live, "off");
    let strong = live || node.clues.intersects(Clues::ERROR | Clues::SUCCESS | Clues::TOAST);
    if !strong && !node.clues.contains(Clues::MESSAGE) {
        return None;
    }
    let words = tree.text_of(id);
    let inside = || tree.nodes[id..node.end].iter();
    if words.len() > LONGEST || !words.contains(char::is_alphabetic) || matches!(node.tag, Tag::Tr | Tag::Td | Tag::Th)
    {
        return None;
    }
    // A toast can often be clicked away, but so can the entries of an inbox be clicked.
    let is_on_control = |text: Id| {
        if strong {
            tree.lineage(text).any(|outer| is_declared_control(roles, outer))
        } else {
            roles.is_claimed(tree, text)
        }
    };
    let only_controls = || tree.descendants(id).all(|inner| tree[inner].tag != Tag::Text || is_on_control(inner));
    let is_title = roles.of(id) == Some(Role::Heading) && !live;
    if is_title || inside().any(|inner| inner.tag.is_field()) || roles.controls_in(tree, id) > 4 || only_controls() {
        return None;
    }
    let clues: Clues =
        inside().filter(|inner| !inner.is(Flags::HIDDEN | Flags::IN_CONTROL)).map(|inner| inner.clues).collect();
    let rect = dom::rect(&node.dom);
    let rect = if rect.h == 0. { dom::contents_rect(&node.dom) } else { rect };
    // An inbox or a chat is a list of "messages".
    let is_one_of_many =
        || tree.children(node.parent).filter(|&other| tree[other].class == node.class).nth(2).is_some();
    let is_plain = !strong && !clues.intersects(Clues::ERROR | Clues::SUCCESS);
    let is_parked = rect.x + rect.w < 0.;
    if dom::is_speck(rect) || is_parked || is_plain && (dom::intersection(rect, screen).is_none() || is_one_of_many()) {
        return None;
    }
    let text = text::tidy(words, VALUE_LIMIT);
    let kind = match text::notice_kind(&text) {
        _ if clues.contains(Clues::ERROR) => NoticeKind::Error,
        _ if clues.contains(Clues::SUCCESS) => NoticeKind::Success,
        // A standing remark often has words such as "must".
        NoticeKind::Error if is_plain => NoticeKind::Info,
        kind => kind,
    };
    Some(Notice { kind, text })
}

/// `shown` is the text on screen.
pub fn is_busy(tree: &Tree, shown: &str, screen: Rect) -> bool {
    let spins = tree.nodes.iter().filter(|node| !node.is(Flags::HIDDEN | Flags::ON_HOVER)).any(|node| {
        let endless = node.aria == Aria::Progress && !node.has(Attr::ValueNow)
            || node.tag == Tag::Progress && !node.has(Attr::Value);
        let on_screen = || dom::intersection(dom::rect(&node.dom), screen).is_some();
        let spinner = || node.clues.contains(Clues::SPINNER) && node.span.len() < 40 && dom::is_animated(&node.dom);
        (endless || node.says(Attr::Busy, "true") || spinner()) && on_screen()
    });
    spins || shown.lines().any(text::says_working)
}
