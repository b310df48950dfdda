//! `cargo xtask bench batch`: 1,000 rows with a SIGKILL in the middle, counted by the site, and the memory they take.

#[cfg(target_os = "linux")]
#[tokio::main]
async fn main() {
    use katai_tests::command::Running;
    use katai_tests::fixtures::{contact_form, site_with};

    const PARALLEL: usize = 4;

    /// Without mapped files, whose share depends on what else is running.
    fn megabytes(pid: u32) -> f64 {
        let usage = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap_or_default();
        let line = usage.lines().find_map(|line| line.strip_prefix("Pss_Anon:")).unwrap_or_default();
        line.trim_end_matches("kB").trim().parse().unwrap_or(0.0) / 1024.0
    }

    let total = std::env::args().nth(1).map_or(1000, |rows| rows.parse().expect("a number of rows"));
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let (started, mut next) = (std::time::Instant::now(), total / 20);
    println!("{:>5} {:>8} {:>9} {:>19} {:>15}", "Rows", "Seconds", "Katai MB", "Chrome's main, MB", "All Chrome, MB");
    let sample = |run: &Running, rows: usize| {
        if rows >= next {
            next += total / 10;
            let chrome = run.chrome_processes();
            let sum = |all: bool| -> f64 {
                chrome.iter().filter(|(_, line)| all || !line.contains("--type=")).map(|&(pid, _)| megabytes(pid)).sum()
            };
            let (seconds, katai) = (started.elapsed().as_secs(), megabytes(run.pid()));
            println!("{rows:>5} {seconds:>8} {katai:>9.1} {:>19.0} {:>15.0}", sum(false), sum(true));
        }
    };
    let ledger = katai_tests::ledger::kill_and_resume(&site, &site.url("/"), total, PARALLEL, sample);
    let (done, (interrupted, arrived)) = (ledger.done, ledger.interrupted);
    println!("Killed at row {}. {done} rows are done, and the site has each once.", total / 2);
    println!("{interrupted} are reported as interrupted, of which the site has {arrived}. It has none twice.");
}

#[cfg(not(target_os = "linux"))]
fn main() {
    println!("The batch benchmark reads memory from /proc, so it needs Linux.");
}
