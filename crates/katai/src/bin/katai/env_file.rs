//! Reads `.env`. Values are literal: the usual loaders expand `$NAME`, which mangles passwords and would let a file
//! copy any variable of the real environment into a setting.

use std::collections::HashMap;

pub const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EnvFileError {
    #[error("it is larger than 1 MB")]
    TooLarge,
    #[error("it is not UTF-8; save it as UTF-8")]
    Encoding,
    #[error("line {0} opens a quote and does not close it")]
    OpenQuote(usize),
    #[error("line {0} has text after its closing quote")]
    AfterQuote(usize),
    #[error("line {0} is not NAME=value")]
    NoValue(usize),
}

/// The file may be another program's too, so only the lines that set a name that `is_ours` have to be well formed.
pub fn parse(bytes: &[u8], is_ours: impl Fn(&str) -> bool) -> Result<HashMap<String, String>, EnvFileError> {
    if bytes.len() > MAX_BYTES {
        return Err(EnvFileError::TooLarge);
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.contains('\0') {
        return Err(EnvFileError::Encoding);
    }
    let text = text.replace("\r\n", "\n");
    let mut values = HashMap::new();
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let line = line.trim_start_matches('\u{feff}').trim();
        let line = line.strip_prefix("export").map_or(line, str::trim_start);
        let (name, rest) = line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(line.len()));
        if is_ours(name) {
            let written = rest.trim_start().strip_prefix('=').ok_or(EnvFileError::NoValue(number))?;
            let value = value(written, number)?;
            if value.contains(char::REPLACEMENT_CHARACTER) {
                return Err(EnvFileError::Encoding);
            }
            values.insert(name.to_owned(), value);
        }
    }
    Ok(values)
}

fn value(written: &str, line: usize) -> Result<String, EnvFileError> {
    let mut chars = written.trim_start().chars();
    let closing = match chars.next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('“') => '”',
        Some('‘') => '’',
        _ => {
            let comment = [" #", "\t#"].iter().filter_map(|start| written.find(start)).min();
            return Ok(written[..comment.unwrap_or(written.len())].trim().to_owned());
        }
    };
    let mut value = String::new();
    loop {
        match chars.next().ok_or(EnvFileError::OpenQuote(line))? {
            '\\' if closing == '"' && chars.as_str().starts_with(['"', '\\', '$']) => value.extend(chars.next()),
            end if end == closing => break,
            other => value.push(other),
        }
    }
    let rest = chars.as_str().trim_start();
    if rest.is_empty() || rest.starts_with('#') { Ok(value) } else { Err(EnvFileError::AfterQuote(line)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Option<String>, EnvFileError> {
        parse(text.as_bytes(), |name| name == "KEY").map(|mut values| values.remove("KEY"))
    }

    #[test]
    fn a_file_is_read_as_people_save_it() {
        for text in [
            "KEY=a b",
            "\u{feff}KEY=a b\r\n",
            "# note\r\rKEY=a b\rOTHER=c",
            "  export KEY = \"a b\"  # note\n\n",
            "KEY='a b'",
            "KEY=“a b”",
            "KEY=a b\t# note",
            "KEY=old\nKEY=a b\n#KEY=off",
            "OTHER=\"not\nours\"\n[section]\nKEY=a b",
        ] {
            assert_eq!(read(text), Ok(Some("a b".into())), "{text:?}");
        }
    }

    #[test]
    fn only_our_own_values_need_a_known_encoding() {
        let read = |bytes: &[u8]| parse(bytes, |name| name == "KEY").map(|values| values["KEY"].clone());
        let from_powershell: Vec<u8> = "\u{feff}KEY=é\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&from_powershell), Ok("é".into()));
        assert_eq!(read(b"# caf\xe9\nOTHER=\xe9\nKEY=a # \xe9"), Ok("a".into()));
        assert_eq!(read(b"KEY=caf\xe9"), Err(EnvFileError::Encoding));
    }

    #[test]
    fn a_value_is_never_expanded() {
        for value in ["pa$$word", "${PATH}", "$HOME", "a#b", "#1", "it's", r"C:\new", r#"{"top_p": 1}"#, "a=b"] {
            assert_eq!(read(&format!("KEY={value}")), Ok(Some(value.into())));
        }
    }

    #[test]
    fn a_broken_line_is_named_and_not_shown() {
        assert_eq!(read("\r\nKEY=\"secret"), Err(EnvFileError::OpenQuote(2)));
        assert_eq!(read("KEY='it's'"), Err(EnvFileError::AfterQuote(1)));
        assert_eq!(read("KEY: secret"), Err(EnvFileError::NoValue(1)));
        assert_eq!(read("K\0E\0Y\0"), Err(EnvFileError::Encoding));
        assert_eq!(read(&"#".repeat(MAX_BYTES + 1)), Err(EnvFileError::TooLarge));
    }

    #[test]
    fn any_value_survives_double_quotes() {
        let mut random = fastrand::Rng::with_seed(3);
        let alphabet = ['a', ' ', '"', '\'', '\\', '#', '$', '=', 'é', '”'];
        for _ in 0..500 {
            let value: String = (0..random.usize(..10)).map(|_| random.choice(alphabet).unwrap()).collect();
            let written = value.replace('\\', r"\\").replace('"', "\\\"");
            assert_eq!(read(&format!("KEY=\"{written}\"")), Ok(Some(value)));
        }
    }

    #[test]
    fn no_line_before_a_setting_changes_it() {
        let mut random = fastrand::Rng::with_seed(4);
        let bits = ["KEY", "export", "=", " ", "\t", "\"", "'", "“", "”", "\\", "#", "\r", "\n", "語", "\u{feff}"];
        for _ in 0..3000 {
            let noise: String = (0..random.usize(..12)).filter_map(|_| random.choice(bits)).collect();
            assert_eq!(read(&format!("{noise}\nKEY=last")), read(&noise).map(|_| Some("last".into())), "{noise:?}");
        }
    }
}
