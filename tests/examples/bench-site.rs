//! `cargo xtask bench site`: a learned search from the command's start to its exit, beside the site's own time.

#[cfg(unix)]
fn main() {
    use std::io::{Read, Write};
    use std::time::Instant;

    use serde_json::Value;

    const ROUNDS: usize = 10;
    const QUERIES: [&str; 4] = ["kettle", "apron", "blue", "whisk"];

    let (shop, home) = (katai_tests::shop::Shop::start(), tempfile::tempdir().unwrap());
    let since = |started: Instant| started.elapsed().as_secs_f64() * 1e3;
    let search = |site: &str, words: &[&str], via: &str| {
        let started = Instant::now();
        let mut katai = std::process::Command::new(katai_tests::command::binary());
        let output = katai.args([site, "search"]).args(words).env("KATAI_HOME", home.path()).output().unwrap();
        let (took, answer) = (since(started), serde_json::from_slice::<Value>(&output.stdout).unwrap());
        assert!(answer["ok"] == true && answer["via"] == via, "{answer}");
        (took, answer["rows"].clone())
    };
    let bare = |query: &str| {
        let (started, mut socket) = (Instant::now(), std::net::TcpStream::connect(&shop.host).unwrap());
        socket.write_all(format!("GET /find?q={query} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        socket.read_to_end(&mut Vec::new()).unwrap();
        since(started)
    };
    let mut timings = katai_tests::Timings::default();
    QUERIES.repeat(ROUNDS).into_iter().for_each(|query| timings.note("The site's own time", bare(query)));
    for (kind, site) in [("HTML", shop.host.clone()), ("JSON", format!("{}/live", shop.host))] {
        let shown = QUERIES.map(|query| search(&site, &[query, "--browser"], "browser"));
        for (query, (took, rows)) in QUERIES.iter().zip(shown) {
            timings.note(&format!("{kind} search, in the browser"), took);
            for _ in 0..ROUNDS {
                let (took, replayed) = search(&site, &[query], "http");
                assert_eq!(replayed, rows);
                timings.note(&format!("{kind} search, learned"), took);
            }
        }
    }
    timings.print();
    println!("Every learned answer had the browser's rows.");
}

#[cfg(not(unix))]
fn main() {}
