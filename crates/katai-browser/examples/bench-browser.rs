//! Times snapshots of a large page, and a click on a quiet one. The argument is the path of Rust's `struct.Vec.html`.

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use katai_browser::{Browser, Launch, Options, Outcome, Proposal, Session};
use katai_core::{Action, Operation};
use url::Url;

const QUIET_PAGE: &str = "<!doctype html><h1>Counter</h1><button onclick='out.textContent++'>More</button><p id=out>0";
/// With `?changing` in its address, a page is never the same for two snapshots.
const CHANGER: &str =
    "<script>location.search && setInterval(() => document.body.dataset.now = Date.now(), 5)</script>";

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let page =
        PathBuf::from(std::env::args_os().nth(1).ok_or("usage: bench-browser struct.Vec.html")?).canonicalize()?;
    let address =
        |path: &std::path::Path| Url::from_file_path(path).map(String::from).map_err(|()| "not a file's path");
    let html = std::fs::read_to_string(&page)?;
    let (head, rest) = html.split_once("<main>").ok_or("the page has no <main>")?;
    let (main, tail) = rest.split_once("</main>").ok_or("the page has no </main>")?;
    let head = head.replacen("<head>", &format!("<head><base href=\"{}\">", address(&page)?), 1);
    let folder = tempfile::tempdir()?;
    let [page, tenfold, quiet] = ["page.html", "tenfold.html", "quiet.html"].map(|name| folder.path().join(name));
    for (path, copies) in [(&page, 1), (&tenfold, 10)] {
        std::fs::write(path, format!("{head}<main>{}</main>{tail}{CHANGER}", main.repeat(copies)))?;
    }
    std::fs::write(&quiet, QUIET_PAGE)?;

    let browser = Browser::Launch(Launch { headless: true, ..Launch::default() });
    let mut session = Session::open(&browser, Options::default()).await?;
    for (label, path, runs, target) in [("struct.Vec.html", &page, 21, 80), ("ten times that", &tenfold, 7, 800)] {
        let start = Instant::now();
        let count = session.navigate(&address(path)?).await?.elements.len();
        println!("opening {label}, settled, with its first snapshot: {} ms", start.elapsed().as_millis());
        report(
            &format!("snapshot of {label} ({count} elements), standing still"),
            observe(&mut session, runs).await?,
            target,
        );
        session.navigate(&format!("{}?changing", address(path)?)).await?;
        report(&format!("snapshot of {label}, changed since the last"), observe(&mut session, runs).await?, target);
    }

    let mut snapshot = session.navigate(&address(&quiet)?).await?;
    let mut times = Vec::new();
    for _ in 0..41 {
        let click = Action::on(Operation::Click, snapshot.elements[1].id);
        let start = Instant::now();
        match session.act(Proposal::new(snapshot, click)).await? {
            Outcome::Acted(effect) if !effect.diff.is_empty() => snapshot = effect.snapshot,
            other => return Err(format!("the click did nothing: {other:?}").into()),
        }
        times.push(start.elapsed());
    }
    report("quiet click, settled, with its diff", times, 50);
    session.close().await;
    Ok(())
}

async fn observe(session: &mut Session, runs: usize) -> katai_browser::Result<Vec<Duration>> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        session.observe().await?;
        times.push(start.elapsed());
    }
    Ok(times)
}

fn report(label: &str, mut times: Vec<Duration>, target_ms: u32) {
    times.sort();
    let [least, median, most] = [0, times.len() / 2, times.len() - 1].map(|index| times[index].as_secs_f64() * 1e3);
    println!("{label}: median {median:.0} ms ({least:.0} to {most:.0}, {} runs; target {target_ms})", times.len());
}
