//! Runs the `katai` binary as a user would, in a home of its own, and sees what it leaves behind.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// Far more than anything needs, so that only a hang reaches it on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The binary that cargo built beside this test or example.
pub fn binary() -> PathBuf {
    let own = std::env::current_exe().unwrap();
    let binary = own.ancestors().nth(2).unwrap().join("katai");
    assert!(binary.exists(), "{} is not built: run `cargo xtask test`", binary.display());
    binary
}

pub fn example(name: &str) -> String {
    format!("{}/../examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Whether `condition` came to hold within `limit`.
pub fn within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

pub fn signal(pid: u32, signal: libc::c_int) {
    // SAFETY: `kill` has no memory preconditions.
    unsafe { libc::kill(pid as libc::pid_t, signal) };
}

/// One use of the command. Its folder is its working directory, home and temporary folder.
pub struct Katai {
    command: Command,
    folder: TempDir,
}

impl Katai {
    pub fn new(args: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("kt").tempdir().unwrap();
        let mut command = Command::new(binary());
        command.args(args).current_dir(&folder).env_clear().env("HOME", folder.path()).env("TMPDIR", folder.path());
        command.envs(std::env::vars().filter(|(name, _)| name == "PATH" || name == "KATAI_CHROME"));
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| File::create(folder.path().join(name)).unwrap());
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        Self { command, folder }
    }

    /// `katai run START GOAL --json`.
    pub fn run(start: &str, goal: &str, options: &[&str]) -> Self {
        Self::new(&[&["run", start, goal, "--json"], options].concat())
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn file(self, name: &str, content: &str) -> Self {
        fs::write(self.path().join(name), content).unwrap();
        self
    }

    pub fn stdin(mut self, content: &str) -> Self {
        self = self.file("stdin", content);
        self.command.stdin(File::open(self.path().join("stdin")).unwrap());
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn start(mut self) -> Running {
        Running { child: self.command.spawn().unwrap(), folder: self.folder }
    }

    /// Starts it with stdin and stderr on a terminal.
    pub fn start_in_terminal(mut self) -> (Running, Terminal) {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: `openpty` fills in two new descriptors, which nothing else owns.
        let (ours, theirs) = unsafe {
            assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
            (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        self.command.env("TERM", "xterm").stdin(theirs.try_clone().unwrap()).stderr(theirs);
        let terminal = Terminal { keyboard: ours.try_clone().unwrap(), screen: Arc::default() };
        let screen = terminal.screen.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = (&ours).read(&mut bytes) {
                screen.lock().unwrap().extend(&bytes[..count]);
            }
        });
        (self.start(), terminal)
    }

    pub fn finish(self) -> Finished {
        self.start().finish()
    }
}

pub struct Terminal {
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub fn shown(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    pub fn await_text(&self, text: &str) {
        assert!(within(PATIENCE, || self.shown().contains(text)), "no {text:?} in {}", self.shown());
    }

    pub fn hides_typing(&self) -> bool {
        // SAFETY: `termios` is plain data, which `tcgetattr` fills in for a descriptor that is open.
        unsafe {
            let mut modes: libc::termios = std::mem::zeroed();
            libc::tcgetattr(std::os::fd::AsRawFd::as_raw_fd(&self.keyboard), &mut modes);
            modes.c_lflag & libc::ECHO == 0
        }
    }

    pub fn enter(&self, line: &str) {
        writeln!(&self.keyboard, "{line}").unwrap();
    }
}

pub struct Running {
    child: Child,
    folder: TempDir,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, number: libc::c_int) {
        signal(self.child.id(), number);
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap_or_default()
    }

    /// The processes of this run's own Chrome, with their command lines, which all name its folder.
    pub fn chrome_processes(&self) -> Vec<(u32, String)> {
        let listing = Command::new("ps").args(["-A", "-ww", "-o", "pid=,args="]).output().expect("ps is installed");
        let folder = format!("={}/", self.folder.path().display());
        let own = |line: &str| {
            let (pid, command) = line.trim_start().split_once(' ').filter(|(_, command)| command.contains(&folder))?;
            Some((pid.parse().ok()?, command.to_owned()))
        };
        String::from_utf8_lossy(&listing.stdout).lines().filter_map(own).collect()
    }

    /// Waits for the end, and fails on a hang or on a Chrome that outlives the run.
    pub fn finish(mut self) -> Finished {
        let ended = within(PATIENCE, || self.child.try_wait().unwrap().is_some());
        assert!(ended, "katai hangs, after printing:\n{}", self.read("stderr"));
        let tidy = within(PATIENCE / 4, || self.chrome_processes().is_empty());
        assert!(tidy, "Chrome was left behind: {:?}", self.chrome_processes());
        let status = self.child.wait().unwrap();
        Finished { status, stdout: self.read("stdout"), stderr: self.read("stderr"), run: self }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.child.kill().ok();
            self.child.wait().ok();
            self.chrome_processes().into_iter().for_each(|(pid, _)| signal(pid, libc::SIGKILL));
        }
    }
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    run: Running,
}

impl Finished {
    pub fn path(&self) -> &Path {
        self.run.folder.path()
    }

    pub fn read(&self, file: &str) -> String {
        self.run.read(file)
    }

    /// Fails unless stdout is one JSON value and nothing else.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}\n{}", self.stdout, self.stderr))
    }

    /// Checks a run's status and exit code, and that `ok` and `reason` agree with them. Returns the reason.
    #[track_caller]
    pub fn ended(&self, status: &str, code: i32) -> String {
        let report = self.json();
        let found = (report["status"].as_str(), self.status.code());
        assert_eq!(found, (Some(status), Some(code)), "{report}\n{}", self.stderr);
        assert_eq!((report["ok"].as_bool(), report["reason"].is_string()), (Some(code == 0), code != 0), "{report}");
        report["reason"].as_str().unwrap_or_default().to_owned()
    }
}
