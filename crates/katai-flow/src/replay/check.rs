//! A workflow's own check of its outcome.

use katai_browser::{Result, Session};
use katai_core::{InputKind, Notice, NoticeKind, Snapshot};

use crate::address::local;
use crate::arguments::Arguments;
use crate::format::Check;
use crate::template::{Style, occurrences};

/// What does not hold, in words. `earlier` are the notices from before the last sending.
pub async fn unmet(
    check: &Check,
    arguments: &Arguments,
    session: &mut Session,
    page: &Snapshot,
    earlier: &[Notice],
) -> Result<Option<String>> {
    if !check.url.is_empty() && !check.url.pattern(arguments, Style::Address).matches(&local(&page.url)) {
        return Ok(Some(format!("the address does not match “{}”", check.url.fill(arguments))));
    }
    for gone in &check.gone {
        let pattern = gone.pattern(arguments, Style::Name);
        if page.elements.iter().any(|element| element.input == InputKind::None && pattern.matches(&element.name)) {
            return Ok(Some(format!("the page still has “{}”", gone.fill(arguments))));
        }
    }
    let is_confirmed = page.notices.iter().any(|it| it.kind == NoticeKind::Success && !earlier.contains(it));
    for expected in check.shows.iter().chain(Some(&check.confirms).filter(|_| !is_confirmed)) {
        for text in expected.stretches(arguments) {
            // A site may render markup, or set a value's punctuation in its own way.
            let is_on_screen =
                [&page.title, &page.text].iter().any(|it| !occurrences(it, &text, Style::Address).is_empty());
            if !text.trim().is_empty() && !is_on_screen && !session.contains_text(&text).await? {
                return Ok(Some(format!("the page does not show “{}”", text.trim())));
            }
        }
    }
    Ok(None)
}
