//! This program again, as a process that outlives the command.

use std::io;
use std::process::Command;

/// It is out of reach of this terminal's Ctrl-C, and keeps none of the caller's files open.
pub fn katai() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    #[cfg(unix)]
    unix::detach(&mut command);
    #[cfg(windows)]
    windows::detach(&mut command);
    Ok(command)
}

#[cfg(unix)]
mod unix {
    use std::os::unix::process::CommandExt;

    /// A child inherits what the shell left open, such as the pipe of `>(tee log)` or the lock of `flock`.
    pub fn detach(command: &mut std::process::Command) {
        command.process_group(0);
        let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
        for descriptor in open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&it| it > 2) {
            // SAFETY: it only sets a flag, and fails harmlessly on a descriptor that has closed meanwhile.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::os::windows::io::{AsRawHandle, RawHandle};
    use std::os::windows::process::CommandExt;

    const DETACHED_PROCESS: u32 = 8;
    const HANDLE_FLAG_INHERIT: u32 = 1;

    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }

    /// A child inherits every handle, and whoever reads this process's output would wait for it too.
    pub fn detach(command: &mut std::process::Command) {
        command.creation_flags(DETACHED_PROCESS);
        for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
            // SAFETY: it only clears a flag of this process's own handle.
            unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
        }
    }
}
