//! The examples in the `--help` of a command's verbs, such as `katai tab click`. The verbs of `tab` are declared as MCP
//! tools, which have no place for a line of shell.

use clap::{Command, CommandFactory};

use crate::args::Cli;

/// A verb shows those of these lines, and of its command's own examples, that call it.
const OF_VERBS: &str = r#"
  katai extension uninstall
  katai flow list --json
  katai flow import add-book.json --name add-novel
  katai flow remove add-book
  katai tab navigate back
  katai tab snapshot --bytes 4000
  katai tab find "the search box"
  katai tab click "Remove @ Teapot"
  katai tab type Search teapot --submit
  katai tab press Escape
  katai tab select Country France
  katai tab act hover Account
  katai tab act upload Photo teapot.jpg
  katai tab wait "Order placed" --seconds 30
  katai tab screenshot receipt.jpg
  katai tab evaluate document.title
  katai tab tabs new example.org
  katai tab tabs select t1
  katai tab logs
  katai tab handoff "Sign in"
  katai tab webmcp search '{"query": "teapot"}'
  katai tab list"#;

/// The whole command line.
pub fn added() -> Command {
    Cli::command().mut_subcommands(|command| {
        let (name, own) = (command.get_name().to_owned(), after_help(&command));
        command.mut_subcommands(|verb| {
            let call = ["katai", &name, verb.get_name()];
            let calls_it = |line: &&str| line.split_whitespace().take(call.len()).eq(call);
            let lines: Vec<_> = own.lines().chain(OF_VERBS.lines()).filter(calls_it).collect();
            verb.after_help(format!("Examples:\n{}", lines.join("\n")))
        })
    })
}

fn after_help(command: &Command) -> String {
    command.get_after_help().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use clap::Parser;

    use super::*;
    use crate::commands::site::spelt_out;

    /// Parses each call of `katai` in these lines of shell, and counts them.
    fn check<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
        let mut count = 0;
        for line in lines.filter(|line| line.contains("katai ") && !line.trim_start().starts_with(['{', '"'])) {
            let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is left open in: {line}"));
            for call in words.split(|word| matches!(word.as_str(), "|" | "<" | ">" | ">>" | "&&" | "&")) {
                let call: Vec<_> = call.iter().skip_while(|word| *word == "$" || word.contains('=')).collect();
                if call.first().is_some_and(|program| *program == "katai") {
                    let refusal = Cli::try_parse_from(spelt_out(call.into_iter().map(Into::into).collect())).err();
                    if let Some(error) = refusal.filter(clap::Error::use_stderr) {
                        panic!("{line}\n{error}");
                    }
                    count += 1;
                }
            }
        }
        count
    }

    #[test]
    fn every_command_shows_examples_that_parse() {
        let katai = added();
        let verbs = katai.get_subcommands().flat_map(Command::get_subcommands);
        for command in katai.get_subcommands().chain(verbs).chain([&katai]).filter(|command| !command.is_hide_set()) {
            let help = after_help(command);
            let examples = help.lines().skip_while(|&line| line != "Examples:").take_while(|line| !line.is_empty());
            assert!(check(examples) > 0, "`{} --help` shows no example", command.get_name());
        }
    }

    #[test]
    fn the_commands_in_the_docs_parse() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut count = 0;
        for page in docs.filter(|path| path.is_file()).chain([root.join("README.md")]) {
            let text = fs::read_to_string(page).unwrap();
            let shell = text.split("```").filter(|block| block.starts_with("sh\n") || block.starts_with("console\n"));
            count += check(shell.flat_map(str::lines));
        }
        assert!(count > 40, "only {count} commands were found");
    }
}
