//! What a run asks of the person at the terminal.

use std::collections::HashMap;
use std::io::{self, BufRead, IsTerminal, Read};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use console::Term;
use katai::Helper;
use katai::browser::{Approver, Secrets};

use crate::failure::Failure;
use crate::settings::{Settings, secret_variable};
use crate::terminal;

const MAX_LINE_BYTES: u64 = 64 << 10;
/// Long enough for a password manager at the other end of a pipe to be unlocked.
const STDIN_PATIENCE: Duration = Duration::from_secs(30);

pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// The secrets that the goal names, and no others.
pub fn secrets(goal: &str, settings: &Settings) -> Result<Secrets, Failure> {
    let mut values = HashMap::new();
    for name in Secrets::names(goal) {
        if values.contains_key(name) {
            continue;
        }
        let missing = || {
            let variable = secret_variable(name);
            Failure::usage(format!("the secret {{{{{name}}}}} has no value: set {variable}, or give it on stdin"))
        };
        let value = match settings.secret(name) {
            None => ask_for_secret(name)?,
            set => set,
        };
        values.insert(name.to_owned(), value.filter(|value| !value.is_empty()).ok_or_else(missing)?);
    }
    let secrets = Secrets::new(move |name| values.get(name).cloned());
    secrets.load(goal).expect("every name has a value");
    Ok(secrets)
}

fn ask_for_secret(name: &str) -> Result<Option<String>, Failure> {
    if !io::stdin().is_terminal() {
        terminal::say(&format!("Reading {{{{{name}}}}} from stdin"));
        return read_secret(name, STDIN_PATIENCE, read_line);
    }
    terminal::ask(&format!("Value of {{{{{name}}}}} (hidden):"));
    Ok(Term::stderr().read_secure_line().ok())
}

/// A pipe can stay open and silent for ever. The thread that is left reading it ends with the process.
fn read_secret(name: &str, patience: Duration, read: fn() -> Option<String>) -> Result<Option<String>, Failure> {
    let (sender, line) = mpsc::channel();
    std::thread::spawn(move || sender.send(read()));
    line.recv_timeout(patience).map_err(|_| {
        let (seconds, variable) = (patience.as_secs(), secret_variable(name));
        Failure::usage(format!("the secret {{{{{name}}}}} did not come on stdin within {seconds} s: set {variable}"))
    })
}

fn read_line() -> Option<String> {
    let mut line = String::new();
    io::stdin().lock().take(MAX_LINE_BYTES).read_line(&mut line).ok().filter(|&bytes| bytes > 0)?;
    Some(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

pub async fn answer() -> Option<String> {
    let line = tokio::task::spawn_blocking(read_line).await.ok()??;
    Some(line.trim().to_lowercase())
}

pub fn approver() -> Option<Approver> {
    let approver: Approver = Arc::new(|approval| {
        Box::pin(async move {
            terminal::ask_approval(&approval);
            matches!(answer().await.as_deref(), Some("y" | "yes"))
        })
    });
    is_attended().then_some(approver)
}

pub fn helper() -> Option<Helper> {
    let helper: Helper = Arc::new(|challenge| {
        Box::pin(async move {
            terminal::ask(&format!("Your turn: {challenge}. Deal with it in the window. Carry on? [Y/n]"));
            matches!(answer().await.as_deref(), Some("" | "y" | "yes"))
        })
    });
    is_attended().then_some(helper)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_pipe_is_not_waited_on_for_ever() {
        let silent = || {
            let (reader, _writer) = io::pipe().unwrap();
            io::read_to_string(reader).ok()
        };
        let error = read_secret("pin", Duration::from_secs(1), silent).unwrap_err();
        assert_eq!(error.to_string(), "the secret {{pin}} did not come on stdin within 1 s: set KATAI_SECRET_PIN");
        assert_eq!(read_secret("pin", STDIN_PATIENCE, || Some("7".into())).unwrap().as_deref(), Some("7"));
    }
}
