//! Finding, starting and ending Chrome.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::transport::{Events, Transport};
#[cfg(unix)]
use crate::transport::{pipe::Pipe, relay};

const START_LIMIT: Duration = Duration::from_secs(45);
/// How long a Chrome that was asked to close gets to save its profile.
const EXIT_LIMIT: Duration = Duration::from_secs(5);

const FLAGS: [&str; 17] = [
    // On Windows the browser would otherwise start a copy of itself and exit.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-search-engine-choice-screen",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-dev-shm-usage",
    "--password-store=basic",
    "--use-mock-keychain",
    "--window-size=1280,800",
    "--disable-features=Translate,MediaRouter,OptimizationHints,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
];

/// How to start Chrome.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// Without one, [`find_chrome`] chooses.
    pub executable: Option<PathBuf>,
    /// Chrome is also headless wherever there is no display.
    pub headless: bool,
    /// A folder that keeps logins between runs, from [`named_profile`](crate::named_profile). Without one, the
    /// profile is thrown away.
    pub profile: Option<PathBuf>,
    /// The debugging port of [`Chrome::launch`], on loopback. With 0, any free one.
    pub port: u16,
    /// More switches for Chrome's command line.
    pub args: Vec<String>,
}

/// The installed Chrome, Chromium or Edge.
pub fn find_chrome() -> Result<PathBuf> {
    crate::installed::browser().ok_or(Error::ChromeNotFound)
}

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// A Chrome that Katai started. It ends when this is dropped, and when this process dies in any way.
pub struct Chrome {
    child: Child,
    executable: PathBuf,
    socket_url: String,
    headless: bool,
    #[cfg(unix)]
    lifeline: Option<unix::Lifeline>,
    #[cfg(windows)]
    job: Option<win32job::Job>,
    // Dropped after `Drop::drop` has ended the processes that write to it.
    profile: Profile,
}

impl Chrome {
    /// With a debugging port, for others to attach to.
    pub async fn launch(options: &Launch) -> Result<Self> {
        let (mut chrome, address) = Self::spawn(options, true)?;
        chrome.socket_url = match tokio::time::timeout(START_LIMIT, address).await {
            Ok(Ok(address)) => address.map_err(|last_words| chrome.failed(last_words))?,
            _ => return Err(chrome.failed(format!("it opened no debugging port within {} s", START_LIMIT.as_secs()))),
        };
        Ok(chrome)
    }

    /// With no port, but an address that has a key in it, for Katai's own sessions and processes to attach to.
    #[cfg(unix)]
    pub async fn launch_private(options: &Launch) -> Result<Self> {
        let (mut chrome, pipe, last_words) = Self::spawn_piped(options)?;
        chrome.socket_url = relay::serve(pipe).await.map_err(|error| chrome.failed(error.to_string()))?;
        let greeting = async { greet(&crate::WebSocket::connect(&chrome.socket_url).await?.0).await };
        chrome.started(greeting, last_words).await?;
        Ok(chrome)
    }

    /// For one session, with no port.
    #[cfg(unix)]
    pub(crate) async fn launch_connected(options: &Launch) -> Result<(Self, impl Transport + use<>, Events)> {
        let (chrome, pipe, last_words) = Self::spawn_piped(options)?;
        let (connection, events) = pipe.connect();
        chrome.started(greet(&connection), last_words).await?;
        Ok((chrome, connection, events))
    }

    #[cfg(unix)]
    fn spawn_piped(options: &Launch) -> Result<(Self, Pipe, Announcement)> {
        let (mut chrome, last_words) = Self::spawn(options, false)?;
        let unix::Lifeline { writer, reader } = chrome.lifeline.take().expect("it was just attached");
        let pipe = Pipe::new(writer, reader).map_err(|error| chrome.failed(error.to_string()))?;
        Ok((chrome, pipe, last_words))
    }

    #[cfg(unix)]
    async fn started(&self, greeting: impl Future<Output = Result<()>>, last_words: Announcement) -> Result<()> {
        let started = async {
            match greeting.await {
                Ok(()) => Ok(()),
                Err(_) => Err(last_words.await.ok().and_then(Result::err).unwrap_or_default()),
            }
        };
        let too_slow = |_| Err(format!("it did not answer within {} s", START_LIMIT.as_secs()));
        tokio::time::timeout(START_LIMIT, started).await.unwrap_or_else(too_slow).map_err(|why| self.failed(why))
    }

    #[cfg(not(unix))]
    pub async fn launch_private(options: &Launch) -> Result<Self> {
        Self::launch(options).await
    }

    #[cfg(not(unix))]
    pub(crate) async fn launch_connected(options: &Launch) -> Result<(Self, impl Transport + use<>, Events)> {
        let chrome = Self::launch(options).await?;
        let (socket, events) = crate::WebSocket::connect(&chrome.socket_url).await?;
        Ok((chrome, socket, events))
    }

    fn spawn(options: &Launch, has_port: bool) -> Result<(Self, Announcement)> {
        let executable = options.executable.clone().map_or_else(find_chrome, Ok)?;
        let failed = |reason: String| Error::Launch { executable: executable.clone(), reason };
        // Given a busy port, Chrome would quietly listen on IPv6 alone.
        if options.port != 0 && TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).is_err() {
            return Err(failed("its debugging port is in use".into()));
        }
        let profile = options.profile.as_deref().map_or_else(Profile::throwaway, Profile::kept)?;
        let headless = options.headless || !has_display();

        let mut command = Command::new(&executable);
        let mut folder = std::ffi::OsString::from("--user-data-dir=");
        folder.push(profile.path());
        command.args(FLAGS).arg(folder).args(has_port.then(|| format!("--remote-debugging-port={}", options.port)));
        if cfg!(target_os = "linux") {
            // There the network service has no sandbox to lose, and starting its process holds up the first page.
            command.arg("--enable-features=NetworkServiceInProcess2");
        }
        if headless {
            command.args(["--headless", "--disable-gpu"]);
        }
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("KATAI_SECRET_")) {
            command.env_remove(name);
        }
        #[cfg(unix)]
        let lifeline = Some(unix::Lifeline::attach(&mut command).map_err(|error| failed(error.to_string()))?);
        command.args(&options.args).arg("about:blank");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| failed(error.to_string()))?;

        let address = read_address(child.stderr.take().expect("stderr is piped"));
        let chrome = Self {
            #[cfg(windows)]
            job: Some(job_for(&child).map_err(|error| {
                child.kill().ok();
                failed(error.to_string())
            })?),
            child,
            executable,
            socket_url: String::new(),
            headless,
            #[cfg(unix)]
            lifeline,
            profile,
        };
        Ok((chrome, address))
    }

    fn failed(&self, reason: String) -> Error {
        if lacks_sandbox(&reason) {
            return Error::NoSandbox(self.executable.clone());
        }
        Error::Launch { executable: self.executable.clone(), reason }
    }

    /// The `ws://` address to attach to.
    pub fn socket_url(&self) -> &str {
        &self.socket_url
    }

    /// The `http://` address of the debugging port, for `--cdp-url`.
    pub fn http_url(&self) -> String {
        format!("http://{}", self.socket_url.split('/').nth(2).unwrap_or_default())
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn is_headless(&self) -> bool {
        self.headless
    }

    /// Returns when Chrome has exited, as when the user closes its last window.
    pub async fn exited(&mut self) {
        if let Ok((_socket, mut events)) = crate::WebSocket::connect(&self.socket_url).await {
            while events.recv().await.is_some() {}
        }
    }

    /// For a Chrome that another process may own. One that is already closing cannot be reached, which is as good.
    pub async fn ask_to_close(socket_url: &str) {
        if let Ok((socket, _events)) = crate::WebSocket::connect(socket_url).await {
            let asked = socket.send(None, "Browser.close".into(), json!({}));
            tokio::time::timeout(EXIT_LIMIT, asked).await.ok();
        }
    }

    /// Ends Chrome, first letting it save a profile that is kept.
    pub async fn close(self) {
        let socket_url = self.socket_url.clone();
        self.close_by(Self::ask_to_close(&socket_url)).await;
    }

    pub(crate) async fn close_by(mut self, asking: impl Future) {
        if !self.profile.is_kept() {
            return;
        }
        tokio::time::timeout(EXIT_LIMIT, asking).await.ok();
        let deadline = Instant::now() + EXIT_LIMIT;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

impl Drop for Chrome {
    fn drop(&mut self) {
        #[cfg(unix)]
        unix::kill_group(self.child.id());
        #[cfg(windows)]
        drop(self.job.take());
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[cfg(unix)]
async fn greet(chrome: &impl Transport) -> Result<()> {
    chrome.send(None, "Browser.getVersion".into(), json!({})).await.map(drop)
}

/// Chrome prints its socket's address on stderr. If it does not, its last words say why.
type Announcement = oneshot::Receiver<Result<String, String>>;

fn read_address(stderr: std::process::ChildStderr) -> Announcement {
    use std::io::BufRead;
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        let mut stderr = std::io::BufReader::new(stderr);
        let mut last_words = VecDeque::from(["it exited".to_owned()]);
        let address = (&mut stderr).lines().map_while(Result::ok).find_map(|line| {
            if let Some(address) = line.strip_prefix("DevTools listening on ") {
                return Some(Ok(address.trim().to_owned()));
            }
            // A stack trace may follow it.
            if lacks_sandbox(&line) {
                return Some(Err(line));
            }
            last_words.push_back(line);
            last_words.drain(..last_words.len().saturating_sub(3));
            None
        });
        sender.send(address.unwrap_or_else(|| Err(Vec::from(last_words).join("; ")))).ok();
        // Chrome would block on a full pipe.
        std::io::copy(&mut stderr, &mut std::io::sink()).ok();
    });
    receiver
}

fn lacks_sandbox(words: &str) -> bool {
    ["No usable sandbox", "SUID sandbox helper", "Failed to move to new namespace"].iter().any(|it| words.contains(it))
}

/// Windows ends a job's processes when its last handle closes, which it does even if this process is killed.
#[cfg(windows)]
fn job_for(chrome: &Child) -> Result<win32job::Job, win32job::JobError> {
    use std::os::windows::io::AsRawHandle;
    let job = win32job::Job::create_with_limit_info(win32job::ExtendedLimitInfo::new().limit_kill_on_job_close())?;
    job.assign_process(chrome.as_raw_handle() as isize)?;
    Ok(job)
}

#[cfg(unix)]
mod unix {
    use std::io::{self, PipeReader, PipeWriter};
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    /// Chrome's debugging pipe. Chrome quits when it closes, which the kernel does even after SIGKILL.
    pub struct Lifeline {
        pub writer: PipeWriter,
        pub reader: PipeReader,
    }

    impl Lifeline {
        pub fn attach(command: &mut Command) -> io::Result<Self> {
            let (chrome_reads, we_write) = io::pipe()?;
            let (we_read, chrome_writes) = io::pipe()?;
            // In a group of its own, Chrome does not get the terminal's Ctrl-C and can be ended whole.
            command.arg("--remote-debugging-pipe").process_group(0);
            // SAFETY: `geteuid` has no preconditions.
            if unsafe { libc::geteuid() } == 0 {
                // Chrome refuses to start as root with its sandbox on.
                command.arg("--no-sandbox");
            }
            let hand_over = move || {
                // SAFETY: these calls only duplicate descriptors that the closure owns. Both go above 4 first, in
                // case either is 3 or 4 already.
                let handed = unsafe {
                    let ends = [chrome_reads.as_raw_fd(), chrome_writes.as_raw_fd()];
                    let [reads, writes] = ends.map(|end| libc::fcntl(end, libc::F_DUPFD_CLOEXEC, 5));
                    libc::dup2(reads, 3) == 3 && libc::dup2(writes, 4) == 4
                };
                if handed { Ok(()) } else { Err(io::Error::last_os_error()) }
            };
            // SAFETY: the closure allocates nothing and makes only async-signal-safe calls.
            unsafe { command.pre_exec(hand_over) };
            Ok(Self { writer: we_write, reader: we_read })
        }
    }

    pub fn kill_group(leader: u32) {
        // SAFETY: `killpg` has no memory preconditions, and the group is the one made for this Chrome.
        unsafe { libc::killpg(leader as libc::pid_t, libc::SIGKILL) };
    }
}
