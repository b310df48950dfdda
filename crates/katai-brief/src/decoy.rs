//! Elements that look like the way to something and lead nowhere.

use katai_core::{Element, Role, Snapshot, State};

/// How many elements away from its icon a field may be.
const REACH: usize = 2;

pub fn is_decoy(page: &Snapshot, order: usize) -> bool {
    is_fields_icon(page, order) || is_way_back_to_contents(page, order)
}

/// The picture at the start of a field, such as a magnifying glass.
fn is_fields_icon(page: &Snapshot, order: usize) -> bool {
    let icon = &page.elements[order];
    let (x, y) = (icon.rect.x + icon.rect.w / 2.0, icon.rect.y + icon.rect.h / 2.0);
    let begins = |field: &Element| {
        let rect = &field.rect;
        field.is_typeable() && (rect.x..rect.x + rect.w / 4.0).contains(&x) && (rect.y..rect.y + rect.h).contains(&y)
    };
    let mut near = page.elements.iter().skip(order.saturating_sub(REACH)).take(2 * REACH + 1);
    icon.role == Role::Clickable && icon.name.is_empty() && near.any(begins)
}

/// In many manuals a heading is a link to its own entry in the table of contents.
fn is_way_back_to_contents(page: &Snapshot, order: usize) -> bool {
    let [.., heading, link] = &page.elements[..=order] else { return false };
    let Some((address, fragment)) = link.destination().and_then(|href| href.split_once('#')) else { return false };
    heading.role == Role::Heading
        && heading.name == link.name
        && page.url.split('#').next() == Some(address)
        && !link.state.intersects(State::COLLAPSED | State::EXPANDED)
        && !heading.hint.is_empty()
        && heading.hint != fragment
        && page
            .elements
            .iter()
            .any(|entry| entry.href.strip_prefix(address).and_then(|it| it.strip_prefix('#')) == Some(&heading.hint))
}

#[cfg(test)]
mod tests {
    use katai_core::{InputKind, Rect};

    use super::*;

    fn decoys<const N: usize>(elements: [Element; N]) -> [bool; N] {
        let page = Snapshot { url: "https://a.example/faq".into(), elements: elements.into(), ..Snapshot::default() };
        std::array::from_fn(|order| is_decoy(&page, order))
    }

    #[test]
    fn an_icon_at_the_start_of_a_field_is_a_decoy_and_one_at_its_end_is_not() {
        let at = |role, x, w| Element { role, rect: Rect { x, y: 0.0, w, h: 20.0 }, ..Element::default() };
        let field = Element { input: InputKind::Text, ..at(Role::Searchbox, 0.0, 200.0) };
        assert_eq!(
            decoys([field, at(Role::Clickable, 4.0, 20.0), at(Role::Clickable, 176.0, 20.0)]),
            [false, true, false]
        );
    }

    #[test]
    fn a_headings_link_is_a_decoy_when_the_contents_lead_to_the_heading() {
        let named = |role| Element { role, name: "Returns".into(), ..Element::default() };
        let link = |to| Element { href: format!("https://a.example/faq#{to}"), ..named(Role::Link) };
        let heading = || Element { hint: "sending-back".into(), ..named(Role::Heading) };
        assert_eq!(decoys([link("sending-back"), heading(), link("entry-4")]), [false, false, true]);
        assert_eq!(decoys([heading(), link("panel-4")]), [false, false]);
    }
}
