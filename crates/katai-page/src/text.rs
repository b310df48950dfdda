//! Tidying, cutting and reading a page's words.

use katai_core::NoticeKind;

pub const NAME_LIMIT: usize = 120;
pub const ROW_LIMIT: usize = 200;
pub const VALUE_LIMIT: usize = 300;

/// Soft hyphens, zero-width spaces, direction overrides and icon fonts' private characters.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{e000}'..='\u{f8ff}')
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || c.is_control()
}

/// Appends `text` with each run of whitespace as one space, and none after whitespace.
pub fn push_collapsed(out: &mut String, text: &str) {
    let mut after_gap = out.is_empty() || out.ends_with([' ', '\n']);
    out.reserve(text.len());
    for c in text.chars() {
        if c.is_ascii_graphic() || !(is_gap(c) || is_invisible(c)) {
            out.push(c);
            after_gap = false;
        } else if is_gap(c) && !after_gap {
            out.push(' ');
            after_gap = true;
        }
    }
}

/// One line of at most `limit` characters, ending in an ellipsis if it was cut.
pub fn tidy(text: &str, limit: usize) -> String {
    let text = text.trim_start();
    let mut line = String::new();
    // Collapsing seldom shortens a text more than this, and a page's text can be very long.
    push_collapsed(&mut line, &text[..text.floor_char_boundary(limit.saturating_mul(8))]);
    line.truncate(line.trim_end().len());
    if line.len() > limit && line.chars().count() > limit {
        line = line.chars().take(limit - 1).chain(['…']).collect();
    }
    line
}

/// A field's text, keeping its lines. A long one keeps its head and its tail, where additions go.
pub fn value(text: &str) -> String {
    let kept: Vec<char> = text.chars().filter(|&c| c == '\n' || !(c.is_control() || is_invisible(c))).collect();
    if kept.len() <= VALUE_LIMIT {
        return kept.into_iter().collect();
    }
    let half = VALUE_LIMIT / 2;
    kept[..half - 1].iter().chain(&['…']).chain(&kept[kept.len() - half..]).collect()
}

pub fn is_permalink_glyph(c: char) -> bool {
    matches!(c, '¶' | '§' | '🔗' | '⚓')
}

/// A control's or heading's name, without the marks that pages add around one.
pub fn name(text: &str) -> String {
    let text = text.trim();
    let bare = text.trim_matches(is_permalink_glyph).trim_end_matches(" #").trim_end_matches([':', ' ']);
    tidy(if bare.is_empty() { text } else { bare }, NAME_LIMIT)
}

pub fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// The lower-case words of an identifier such as `btn-closeDialog`.
pub fn identifier_words(identifier: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for c in identifier.chars() {
        if !c.is_ascii_alphanumeric() || c.is_ascii_uppercase() && after_lower {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c.is_ascii_alphanumeric()) {
            word.push(c.to_ascii_lowercase());
        }
        after_lower = c.is_ascii_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Whether `text` has one of the `|`-separated lower-case phrases, as whole words.
pub fn mentions(text: &str, phrases: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let is_edge = |c: Option<char>| !c.is_some_and(char::is_alphanumeric);
    phrases.split('|').any(|phrase| {
        text.match_indices(phrase)
            .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + phrase.len()..].chars().next()))
    })
}

/// Whether a line says that work is under way, as in "Checking availability…".
pub fn says_working(line: &str) -> bool {
    let trails_off = line.ends_with('…') || line.ends_with("...");
    let is_gerund = |word: &str| word.len() > 5 && word.ends_with("ing");
    let words = || line.split(|c: char| !c.is_alphabetic()).take(4);
    line.len() <= 60 && (trails_off && (words().any(is_gerund) || mentions(line, "wait")) || line == "Loading")
}

/// What a message is, going by its words alone.
pub fn notice_kind(text: &str) -> NoticeKind {
    const FAILURE: &str = "error|errors|invalid|incorrect|wrong|failed|failure|required|must|cannot|can't|could not|\
        couldn't|unable|denied|not allowed|not valid|not saved|not sent|try again|sorry|went wrong";
    const SUCCESS: &str = "success|successful|successfully|saved|added|created|updated|deleted|removed|sent|posted|\
        submitted|confirmed|complete|completed|done|thank you|thanks";
    if says_working(text) || mentions(text, "no errors|0 errors") {
        NoticeKind::Info
    } else if mentions(text, FAILURE) {
        NoticeKind::Error
    } else if mentions(text, SUCCESS) && !mentions(text, "not|no") {
        NoticeKind::Success
    } else {
        NoticeKind::Info
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tidy_line_is_short_and_has_no_control_characters() {
        let alphabet = ['a', 'é', '語', '👩', ' ', '\n', '\u{1b}', '\u{a0}', '\u{202e}'];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..60)).filter_map(|_| random.choice(alphabet)).collect();
            let limit = random.usize(1..30);
            let line = tidy(&text, limit);
            assert!(line.chars().count() <= limit && line == line.trim() && !line.contains("  "), "{text:?}: {line:?}");
            assert!(!line.contains(|c: char| c.is_control() || is_invisible(c)), "{text:?}: {line:?}");
        }
    }

    #[test]
    fn a_long_value_keeps_both_ends() {
        let kept = value(&format!("first\n{}\nlast", "x".repeat(900)));
        assert!(kept.starts_with("first\n") && kept.ends_with("\nlast"));
        assert_eq!(kept.chars().count(), VALUE_LIMIT);
    }

    #[test]
    fn a_name_loses_its_permalink_and_colon_but_not_its_own_symbols() {
        assert_eq!(
            ["Usage¶", "§ Usage", "Usage #", "Town:", "C#", "§"].map(name),
            ["Usage", "Usage", "Usage", "Town", "C#", "§"]
        );
    }
}
