//! Runs with a window, on a display of their own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use katai_tests::command::{Katai, PATIENCE, signal, within};
use katai_tests::fixtures::{posts, site_with};

struct Display {
    server: Child,
    name: String,
}

impl Display {
    fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-nolisten", "tcp"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = xvfb.spawn().expect("Xvfb is installed: run `cargo xtask test`");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        Self { server, name: format!(":{number}") }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        signal(self.server.id(), libc::SIGTERM);
        self.server.wait().ok();
    }
}

/// The page's script stands in for the person: it enters the code once the server has it, which the gate would stop.
#[tokio::test(flavor = "multi_thread")]
async fn a_person_is_handed_the_window_and_the_run_resumes() {
    let challenge = "<title>Verify</title><form id=f method=post action=/home>
        <label>Verification code <input id=c name=code autocomplete=one-time-code></label></form>
        <script>const poll = setInterval(async () => {
            const code = (await (await fetch('/phone')).text()).match(/[0-9]{6}/);
            if (code && !c.value) { clearInterval(poll); c.value = code; f.submit() }
        }, 200)</script>";
    let home = "<title>Home</title><h1>Home</h1><a href=/delivery>Delivery</a> <a href=/returns>Returns</a>";
    let delivery = "<title>Delivery</title><h1>Delivery</h1><p>Parcels leave on weekdays.";
    let site = site_with(&[("/", challenge), ("/home", home), ("/delivery", delivery)]).await;
    let display = Display::start();
    let katai = Katai::run(&site.url("/"), crate::OPEN_DELIVERY, &[]).env("DISPLAY", &display.name);
    let (running, terminal) = katai.start_in_terminal();
    terminal.await_text("Your turn: the site wants a one-time code");
    assert!(running.chrome_processes().iter().all(|(_, command)| !command.contains("--headless")));

    site.page("/phone", "481516");
    assert!(within(PATIENCE, || posts(&site) == ["code=481516"]));
    terminal.enter("");
    let run = running.finish();
    run.ended("done", 0);
    assert_eq!(run.json()["url"], site.url("/delivery"));
}
