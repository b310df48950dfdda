//! A key with its modifiers, as in `Control+Shift+k`.

use std::str::FromStr;

use chromiumoxide::keys::get_key_definition;

const ALT: i64 = 1;
const CONTROL: i64 = 2;
const META: i64 = 4;
const SHIFT: i64 = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Chord {
    /// As in `KeyboardEvent.key`.
    pub(crate) key: String,
    /// The protocol's bits.
    pub(crate) modifiers: i64,
}

#[derive(Debug, thiserror::Error)]
#[error("\"{0}\" is not a key: write one such as Enter, Escape, Tab, ArrowDown, Space, k or Control+Shift+k")]
pub struct UnknownKey(String);

impl FromStr for Chord {
    type Err = UnknownKey;

    fn from_str(given: &str) -> Result<Self, UnknownKey> {
        let unknown = || UnknownKey(given.into());
        let split = given.strip_suffix('+').unwrap_or(given).rfind('+').map_or(0, |plus| plus + 1);
        let (held, key) = given.split_at(split);
        let modifiers = held.split_terminator('+').try_fold(0, |bits, name| match &*name.to_lowercase() {
            "alt" | "option" => Some(bits | ALT),
            "control" | "ctrl" => Some(bits | CONTROL),
            "meta" | "cmd" | "command" => Some(bits | META),
            "shift" => Some(bits | SHIFT),
            _ => None,
        });
        let mut letters = key.chars();
        let key = match (letters.next().filter(|first| !first.is_control()).ok_or_else(unknown)?, letters.as_str()) {
            (_, "") => key.into(),
            _ if key.eq_ignore_ascii_case("space") => " ".into(),
            _ if key.eq_ignore_ascii_case("esc") => "Escape".into(),
            (first, rest) => {
                get_key_definition(format!("{}{rest}", first.to_uppercase())).ok_or_else(unknown)?.key.into()
            }
        };
        Ok(Self { key, modifiers: modifiers.ok_or_else(unknown)? })
    }
}

impl Chord {
    pub(crate) fn types(&self) -> bool {
        self.key.chars().count() == 1 && !is_shortcut(self.modifiers)
    }

    pub(crate) fn pastes(&self) -> bool {
        self.key == "Paste"
            || self.key.eq_ignore_ascii_case("v") && is_shortcut(self.modifiers)
            || self.key == "Insert" && self.modifiers & SHIFT != 0
    }

    /// The editing command that it stands for. On macOS a key event alone runs none.
    pub(crate) fn command(&self) -> Option<&'static str> {
        match (self.modifiers, &*self.key) {
            (CONTROL | META, "a" | "A") => Some("selectAll"),
            (CONTROL | META, "z" | "Z") => Some("undo"),
            _ => None,
        }
    }
}

/// Whether a key with these modifiers types nothing.
pub(crate) fn is_shortcut(modifiers: i64) -> bool {
    modifiers & !SHIFT != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_read_as_a_chord_has_one_key_and_reads_the_same_again() {
        let mut random = fastrand::Rng::with_seed(12);
        let bits = ["+", "+", "ctrl+", "Shift+", "enter", "esc", "k", "ß", "語", " ", "\r"];
        for _ in 0..3000 {
            let given: String = (0..random.usize(..5)).filter_map(|_| random.choice(bits)).collect();
            let Ok(Chord { key, modifiers }) = given.parse() else { continue };
            assert_eq!(modifiers & CONTROL != 0, given.contains("ctrl"), "{given:?}");
            assert_eq!(key.parse::<Chord>().unwrap(), Chord { key, modifiers: 0 }, "{given:?}");
        }
    }

    #[test]
    fn keys_are_read_as_people_write_them() {
        for (given, key, modifiers) in
            [("enter", "Enter", 0), ("Space", " ", 0), ("ctrl+Shift+k", "k", 10), ("Control++", "+", 2), ("é", "é", 0)]
        {
            assert_eq!(given.parse::<Chord>().unwrap(), Chord { key: key.into(), modifiers }, "{given}");
        }
        for given in ["", "Hyper+a", "Control+", "hello", "\r"] {
            assert!(given.parse::<Chord>().is_err(), "{given:?}");
        }
    }
}
