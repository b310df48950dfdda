//! `cargo xtask soak`: many runs of the binary, each with a fault. None may hang, leave a process or claim falsely.

#[cfg(unix)]
#[tokio::main]
async fn main() {
    let number =
        |position| std::env::args().nth(position).and_then(|text| text.parse().ok()).expect("usage: soak RUNS SEED");
    soak::all(number(1), number(2)).await;
}

#[cfg(not(unix))]
fn main() {
    panic!("the soak injects its faults with Unix signals");
}

#[cfg(unix)]
mod soak {
    use std::collections::BTreeMap;
    use std::time::{Duration, Instant};

    use fastrand::Rng;
    use katai_tests::command::{Finished, Katai, Running, signal};
    use katai_tests::fixtures::{BROKEN, HANGING, contact_form, dead_host, site_with};

    /// Seconds that a page may take, so that the faults that end by a time-out are quick.
    const PAGE_TIMEOUT: &str = "5";

    macro_rules! faults {
        ($($fault:ident)*) => {
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
            enum Fault { $($fault),* }

            const FAULTS: &[Fault] = &[$(Fault::$fault),*];
        };
    }

    faults! {
        None KilledChrome FrozenChrome CrashedTab SpinsOnLoad SpinsOnInput DeadHost SilentHost SilentSubmit
        FailingSubmit FullDisk Sigint Sigterm Sigkill
    }

    pub async fn all(runs: u64, seed: u64) {
        let mut random = Rng::with_seed(seed);
        let mut tally = BTreeMap::<Fault, (BTreeMap<String, u32>, Duration)>::new();
        let mut clean_run = Duration::ZERO;
        for (number, fault) in (1..=runs).zip(FAULTS.iter().copied().cycle()) {
            let started = Instant::now();
            // Faults strike anywhere in the time that a clean run takes, from start-up to closing.
            let status = once(fault, number, clean_run.mul_f64(random.f64())).await;
            let took = started.elapsed();
            if fault == Fault::None {
                clean_run = took;
            }
            eprintln!("{number:>4}  {:<14} {status:<12} {:.1} s", format!("{fault:?}"), took.as_secs_f64());
            let (statuses, longest) = tally.entry(fault).or_default();
            *statuses.entry(status).or_default() += 1;
            *longest = took.max(*longest);
        }
        println!("\n{:<14} {:>8}  Endings", "Fault", "Longest");
        for (fault, (statuses, longest)) in tally {
            println!("{:<14} {:>6.1} s  {statuses:?}", format!("{fault:?}"), longest.as_secs_f64());
        }
        println!("\n{runs} runs: no hang, no stray process, no false ok.");
    }

    async fn once(fault: Fault, number: u64, strikes_after: Duration) -> String {
        let form = match fault {
            Fault::SpinsOnLoad => contact_form("/send") + "<script>for (;;);</script>",
            Fault::SpinsOnInput => contact_form("/send") + "<script>oninput = () => { for (;;); }</script>",
            Fault::SilentSubmit => contact_form(HANGING),
            Fault::FailingSubmit => contact_form(BROKEN),
            _ => contact_form("/send"),
        };
        let site = site_with(&[("/", &form)]).await;
        let (_socket, dead) = dead_host();
        let start = match fault {
            Fault::DeadHost => dead,
            Fault::SilentHost => site.url(HANGING),
            _ => site.url("/"),
        };
        let goal = format!("Send the message 'Hello {number}'");
        let katai = Katai::run(&start, &goal, &["--yes", "--record", "."]).env("KATAI_TIMEOUT", PAGE_TIMEOUT);
        if fault == Fault::FullDisk {
            std::os::unix::fs::symlink("/dev/full", katai.path().join("step-001.jpg")).unwrap();
        }
        let running = katai.start();
        std::thread::sleep(strikes_after);
        strike(fault, &running);
        let run = running.finish();

        let arrived = site.writes().into_iter().filter(|request| request.path == "/send").map(|request| request.body);
        let arrived: Vec<_> = arrived.collect();
        let status = status_of(&run, fault);
        assert!(site.writes().len() <= 1, "{fault:?}: the form went twice\n{}", run.stderr);
        assert!(
            status != "done" || arrived == [format!("message=Hello+{number}")],
            "{fault:?}: a false ok\n{}",
            run.stderr
        );
        assert!(status == "done" || fault != Fault::None, "a run with no fault failed\n{}{}", run.stderr, run.stdout);
        status
    }

    fn strike(fault: Fault, running: &Running) {
        let hit = |is_victim: fn(&str) -> bool, number| {
            let victims = running.chrome_processes().into_iter().filter(|(_, command)| is_victim(command));
            victims.for_each(|(pid, _)| signal(pid, number));
        };
        let is_browser = |command: &str| command.contains("--remote-debugging-pipe") && !command.contains("--type=");
        match fault {
            Fault::KilledChrome => hit(is_browser, libc::SIGKILL),
            Fault::FrozenChrome => hit(is_browser, libc::SIGSTOP),
            Fault::CrashedTab => hit(|command| command.contains("--type=renderer"), libc::SIGKILL),
            Fault::Sigint => running.signal(libc::SIGINT),
            Fault::Sigterm => running.signal(libc::SIGTERM),
            Fault::Sigkill => running.signal(libc::SIGKILL),
            _ => {}
        }
    }

    fn status_of(run: &Finished, fault: Fault) -> String {
        let Some(code) = run.status.code() else {
            // SIGKILL cannot be caught, and nor can the others in the moment before a run has started anything.
            let too_early = matches!(fault, Fault::Sigint | Fault::Sigterm) && !run.stderr.contains('✓');
            assert!(fault == Fault::Sigkill || too_early, "{fault:?}: katai died ({})\n{}", run.status, run.stderr);
            return "killed".into();
        };
        let status = run.json()["status"].as_str().unwrap().to_owned();
        run.ended(&status, code);
        status
    }
}
