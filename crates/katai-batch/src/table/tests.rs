use super::*;

fn rows(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<(String, String)>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let columns = ["first_name", "note"].map(|name| Column { name: name.into(), required: true });
    let mut rows = Vec::new();
    let keep = |number, cells: Cells| {
        let [name, note] =
            columns.each_ref().map(|column| cells.iter().find(|(heading, _)| column.is_headed(heading)).unwrap().1);
        rows.push((name.clone(), note.clone()));
        assert_eq!(number, rows.len());
        Ok(())
    };
    read(&path, &columns, keep).map_err(|flaw| flaw.to_string())?;
    Ok(rows)
}

#[test]
fn any_table_is_read_back_however_it_was_saved() {
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..400 {
        let mut cell = || {
            let alphabet = ['a', '7', ' ', ',', ';', '\t', '|', '"', '\n', 'é', '語', '='];
            let middle: String = (0..random.usize(..8)).map(|_| random.choice(alphabet).unwrap()).collect();
            format!("<{middle}>")
        };
        let table: Vec<_> = (0..3).map(|_| (cell(), cell())).collect();
        let separator = random.choice([",", ";", "\t", "|"]).unwrap();
        let padding = separator.repeat(random.usize(..3));
        let mut lines = vec![];
        lines.extend(random.bool().then(|| format!("Notes, May; draft{padding}\n")));
        let heading = random.choice(["first_name", "First Name", " FIRST-NAME ", "firstName"]).unwrap();
        lines.push(format!("Note{separator}id{separator}{heading}{padding}"));
        for (name, note) in &table {
            let [name, note] = [name, note].map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
            lines.push(format!("{note}{separator}1{separator}{name}{padding}"));
            lines.extend(random.bool().then(|| padding.clone()));
        }
        let text = lines.join("\n").replace('\n', random.choice(["\n", "\r\n", "\r"]).unwrap());
        let marked = format!("\u{feff}{text}");
        let bytes = match random.u8(..4) {
            0 => text.clone().into_bytes(),
            1 => marked.into_bytes(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        assert_eq!(rows("tasks.csv", bytes), Ok(table), "{text:?}");
    }
}

#[test]
fn json_rows_keep_their_numbers_as_written() {
    let wanted = Ok(vec![("Ada".into(), "1.50".into()), ("12345678901234567890123".into(), String::new())]);
    let (first, second) =
        (r#"{"First name": "Ada", "note": 1.50}"#, r#"{"first_name": 12345678901234567890123, "note": null}"#);
    assert_eq!(rows("tasks.jsonl", format!("\u{feff}{first}\r\n\r\n{{}}\r\n{second}")), wanted);
    assert_eq!(rows("tasks.json", format!("[\n{first},\n{second}\n]")), wanted);
}

#[test]
fn a_file_that_could_be_misread_is_refused_with_the_cause() {
    let long = vec![b','; MAX_ROW_BYTES + (64 << 10)];
    for (name, bytes, cause) in [
        ("a.csv", &b"first_name,note\nAda,\"open\nBo,b\n"[..], "row 1 (“Ada, open”): a quote is opened and never"),
        ("a.csv", b"first_name,note\nAda,a\nBo,1,5\n", "row 2 (“Bo, 1, 5”): it has more cells than the header"),
        ("a.csv", b"first_name,note\nZo\xeb,a\n", "it is not UTF-8"),
        ("a.csv", b"f\0i\0r\0", "it is not UTF-8"),
        ("a.csv", b"name,note\nAda,a\n", "a header with the columns first_name, note; it begins “name,note”"),
        ("a.csv", b"first_name,note\n,\n", "it has no rows"),
        ("a.csv", b"", "it has no rows"),
        ("a.xlsx", b"PK", "it is a workbook"),
        ("a.jsonl", b"\n{\"note\": }", "line 2"),
        ("a.jsonl", b"\"Ada\"", "line 1 column 5; each row must be one JSON object"),
        ("a.json", &[b'['; 1000], "recursion limit"),
        ("a.json", &[b"[{\"note\": \"", &long[..]].concat(), "row 1 is longer than 4 MB"),
        ("a.csv", &[b"first_name,note\nAda,a\n\"", &long[..]].concat(), "row 2 is longer than 4 MB"),
        ("a.csv", &[b"first_name,note", &long[..MAX_COLUMNS], b"x"].concat(), "more than 1000 columns"),
    ] {
        let message = rows(name, bytes).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_read_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let columns = [Column { name: "note".into(), required: true }];
    let files = [
        ("a.csv", "Title\r\nid;note\r\n1;\"a;\"\"é\"\"\nb\"\r\n;\r\n2;c\r\n"),
        ("a.json", "[{\"note\": \"\\u00e9\", \"id\": [1, {}]}, {}]\n{\"note\": null, \"id\": 1e9}"),
    ];
    let (mut random, mut read_whole) = (fastrand::Rng::with_seed(10), 0);
    for (name, text) in files.into_iter().cycle().take(1000) {
        let (path, mut bytes, mut last) = (folder.path().join(name), text.as_bytes().to_vec(), 0);
        for _ in 0..random.usize(1..4) {
            let (at, byte) = (random.usize(..bytes.len()), text.as_bytes()[random.usize(..text.len())]);
            bytes.splice(at..at + random.usize(..2), random.bool().then_some(byte));
        }
        std::fs::write(&path, &bytes).unwrap();
        let check = |number, cells: Cells| {
            last += 1;
            assert!(number == last && cells.values().any(|cell| !cell.is_empty()), "{bytes:?}");
            Ok(())
        };
        read_whole += usize::from(read(&path, &columns, check).is_ok());
    }
    assert!(read_whole > 100, "{read_whole}");
}
