//! What an element's class and id say about it, where its markup does not.

use crate::text::identifier_words;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clues(u32);

bitflags::bitflags! {
    impl Clues: u32 {
        const HEADER = 1;
        const NAV = 1 << 1;
        const ASIDE = 1 << 2;
        const FOOTER = 1 << 3;
        const DIALOG = 1 << 4;
        /// A pop-up if it floats, and navigation if it does not.
        const MENU = 1 << 5;
        /// A pop-up if it floats.
        const POPUP = 1 << 6;
        const SELECTED = 1 << 7;
        const DISABLED = 1 << 8;
        const ASCENDING = 1 << 9;
        const DESCENDING = 1 << 10;
        const ERROR = 1 << 11;
        const SUCCESS = 1 << 12;
        /// A toast or flash message.
        const TOAST = 1 << 13;
        /// A word that messages share with ordinary content.
        const MESSAGE = 1 << 14;
        /// A boxed remark that is part of a document's text.
        const REMARK = 1 << 15;
        const SPINNER = 1 << 16;
        const TITLE = 1 << 17;
        const CARD = 1 << 18;
        /// The face of a custom dropdown.
        const PICKER = 1 << 19;
        /// The text of a custom dropdown's choice.
        const CHOICE = 1 << 20;
        const SEARCH = 1 << 21;
        const ICON = 1 << 22;
        const CHECKED = 1 << 23;
        const TOGGLE = 1 << 24;
    }
}

impl Clues {
    /// Reads a `class` or `id` attribute.
    pub fn of(attribute: &str) -> Self {
        // A token with these marks is a utility class that applies only in some state, such as `active:underline`.
        let tokens = attribute.split_ascii_whitespace().filter(|token| !token.contains([':', '[', '/']));
        tokens.map(|token| Self::of_token(&identifier_words(token))).collect()
    }

    fn of_token(words: &[String]) -> Self {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words[..] {
            [] | ["no" | "not" | "with" | "without" | "fill" | "stroke" | "select", _, ..]
                if !words.contains(&"value") =>
            {
                Self::empty()
            }
            ["has", "error" | "errors" | "danger"] => Self::ERROR,
            // A layout is named after all that it holds.
            [.., "layout"] => Self::empty(),
            ["has" | "text" | "bg" | "border" | "btn" | "button" | "badge", ..] => Self::of_state(&words),
            ["header" | "masthead" | "topbar"] | ["site" | "global" | "top" | "app" | "main", "header" | "bar"] => {
                Self::HEADER
            }
            ["footer"] | ["site" | "global" | "page" | "app" | "main", "footer"] => Self::FOOTER,
            _ => {
                let anywhere: Self = words.iter().map(|word| Self::of_word(word)).collect();
                anywhere | Self::of_ending(&words) | Self::of_state(&words)
            }
        }
    }

    fn of_word(word: &str) -> Self {
        match word {
            "nav" | "navbar" | "navigation" | "menubar" | "breadcrumb" | "breadcrumbs" | "pagination" | "paginator"
            | "pager" => Self::NAV,
            "modal" | "dialog" | "lightbox" | "drawer" | "consent" | "cookie" => Self::DIALOG,
            "menu" | "submenu" => Self::MENU,
            "dropdown" | "popup" | "popover" | "popper" | "autocomplete" | "typeahead" | "suggestions" | "suggest"
            | "calendar" | "datepicker" | "flyout" | "options" => Self::POPUP,
            "ascending" | "asc" => Self::ASCENDING,
            "descending" | "desc" => Self::DESCENDING,
            "invalid" | "danger" | "failure" => Self::ERROR,
            "toast" | "snackbar" | "flash" | "alert" => Self::TOAST,
            "admonition" | "callout" => Self::REMARK,
            "spinner" | "loading" | "loader" | "skeleton" | "spin" | "throbber" => Self::SPINNER,
            "icon" | "icons" | "fa" | "bi" | "glyphicon" | "symbols" => Self::ICON,
            _ if word.starts_with("error") => Self::ERROR,
            _ if word.starts_with("success") => Self::SUCCESS,
            _ if ["message", "warning", "notice", "notification"].iter().any(|stem| word.starts_with(stem)) => {
                Self::MESSAGE
            }
            _ if word.ends_with("sidebar") => Self::ASIDE,
            _ if word.starts_with("search") || word.starts_with("filter") => Self::SEARCH,
            _ => Self::empty(),
        }
    }

    /// A token's last word says what the element is; the earlier ones only what it is part of.
    fn of_ending(words: &[&str]) -> Self {
        match words {
            [.., "heading" | "title" | "caption" | "legend"] => Self::TITLE,
            [.., "card" | "tile"] => Self::CARD,
            [.., "select" | "picker" | "dropdown" | "combobox" | "combo" | "selectbox"] => Self::PICKER,
            [.., "single" | "multi" | "selected", "value"] | [.., "selection", "item"] => Self::CHOICE,
            [.., "checkbox" | "switch"] => Self::TOGGLE,
            [.., "sort", "up"] => Self::ASCENDING,
            [.., "sort", "down"] => Self::DESCENDING,
            _ => Self::empty(),
        }
    }

    fn of_state(words: &[&str]) -> Self {
        match words {
            ["text", "danger" | "error"] => Self::ERROR,
            ["text" | "bg" | "border", "current"] | [.., "not", _] => Self::empty(),
            [.., "selected" | "active" | "current" | "chosen"] | ["current" | "this", .., "page" | "item"] => {
                Self::SELECTED
            }
            [.., "disabled"] => Self::DISABLED,
            [.., "checked"] | ["on"] | ["is", "on"] => Self::CHECKED,
            _ => Self::empty(),
        }
    }
}

/// The words of a class, icon or file name that could say what a control is for.
pub fn telling_words(identifiers: &str) -> Vec<String> {
    const FILLER: &str = "btn button icon icons fa fas far fab bi svg png gif jpg webp img image solid regular light \
        outline outlined primary secondary default small medium large sm md lg xs xl js ui mui root css flex inline \
        block items center justify text rounded border bg px py mx my mt mb ml mr pt pb pl pr size base glyphicon \
        material link item wrapper inner element widget";
    let tokens = identifiers.split_ascii_whitespace().filter(|token| !token.contains([':', '[']));
    let mut words: Vec<String> = Vec::new();
    for word in tokens.flat_map(identifier_words) {
        let generated = word.len() < 2 || word.contains(|c: char| c.is_ascii_digit());
        if !generated && !FILLER.split_ascii_whitespace().any(|filler| filler == word) && !words.contains(&word) {
            words.push(word);
        }
    }
    words.truncate(8);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_is_read_from_a_class_but_not_from_its_look_alikes() {
        for class in ["tab active", "is-selected", "Mui-selected", "current-menu-item"] {
            assert!(Clues::of(class).contains(Clues::SELECTED), "{class}");
        }
        for class in ["inactive", "not-active", "active:underline", "fill-current", "text-current"] {
            assert!(!Clues::of(class).contains(Clues::SELECTED), "{class}");
        }
    }

    #[test]
    fn a_cards_header_is_not_the_pages() {
        assert_eq!(Clues::of("site-header"), Clues::HEADER);
        assert_eq!(Clues::of("card-header has-sidebar"), Clues::empty());
    }

    #[test]
    fn an_icons_class_gives_its_meaning() {
        assert_eq!(telling_words("btn btn-sm fa fa-trashCan css-1x2y"), ["trash", "can"]);
    }
}
