//! This program again, as a process that outlives the command.

use std::io;
use std::process::Command;

/// It is out of reach of this terminal's Ctrl-C.
pub fn katai() -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    windows::detach(&mut command);
    Ok(command)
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
