//! `katai setup`: Katai's entry in an MCP host's settings.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, ValueEnum};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::commands::mcp::McpArgs;
use crate::failure::Failure;
use crate::terminal;

const NAME: &str = "katai";
const BOM: &str = "\u{feff}";

pub const EXAMPLES: &str = "\
Examples:
  katai setup cursor
  katai setup codex --write
  katai setup claude-code --write --file .mcp.json -- --headless --allow-domain example.org";

/// Codex starts a server with none of these unless told to, and Katai would find no display.
const PASSED_VARIABLES: [&str; 4] = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];

#[derive(Args)]
pub struct SetupArgs {
    host: Host,
    /// Add the entry to the host's settings, and leave the rest of the file as it is
    #[arg(long)]
    write: bool,
    /// Use this file, such as a project's, instead of the host's settings for the user
    #[arg(long)]
    file: Option<PathBuf>,
    /// Options for `katai mcp`
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Host {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Vscode,
    Windsurf,
    Zed,
}

#[derive(Parser)]
#[command(name = "katai mcp", no_binary_name = true)]
struct Mcp {
    #[command(flatten)]
    args: McpArgs,
}

impl Host {
    fn file(self) -> Option<PathBuf> {
        let named = |variable| std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let (home, config) = (dirs::home_dir()?, dirs::config_dir()?);
        Some(match self {
            Self::ClaudeCode => named("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::ClaudeDesktop => {
                // Installed as a package on Windows, it reads its own copy of the folder.
                let packaged = dirs::data_local_dir()?.join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming");
                if packaged.exists() { packaged } else { config }.join("Claude/claude_desktop_config.json")
            }
            Self::Codex => named("CODEX_HOME").unwrap_or(home.join(".codex")).join("config.toml"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Gemini => home.join(".gemini/settings.json"),
            Self::Vscode => config.join("Code/User/mcp.json"),
            Self::Windsurf => home.join(".codeium/windsurf/mcp_config.json"),
            Self::Zed if cfg!(target_os = "macos") => home.join(".config/zed/settings.json"),
            Self::Zed => config.join("zed/settings.json"),
        })
    }

    /// The settings with Katai's entry. Whatever else an earlier entry has, such as its environment, stays.
    fn add(self, settings: &str, program: &str, args: &[String]) -> Result<String, String> {
        let (bom, settings) = settings.strip_prefix(BOM).map_or(("", settings), |rest| (BOM, rest));
        let added = match self {
            Self::Codex => add_to_toml(settings, program, args),
            Self::Vscode => add_to_json(settings, "servers", program, args),
            Self::Zed => add_to_json(settings, "context_servers", program, args),
            _ => add_to_json(settings, "mcpServers", program, args),
        };
        added.map(|added| format!("{bom}{added}"))
    }
}

fn add_to_json(settings: &str, key: &str, program: &str, args: &[String]) -> Result<String, String> {
    let root = CstRootNode::parse(settings, &Default::default()).map_err(|error| error.to_string())?;
    let servers = root.object_value_or_create().and_then(|root| root.object_value_or_create(key));
    let entry = servers.and_then(|servers| servers.object_value_or_create(NAME));
    let entry = entry.ok_or(format!("it, its \"{key}\" or the \"{NAME}\" there is not an object"))?;
    for (name, value) in [("command", CstInputValue::from(program)), ("args", args.to_vec().into())] {
        match entry.get(name) {
            Some(earlier) => earlier.set_value(value),
            None => drop(entry.append(name, value)),
        }
    }
    Ok(root.to_string())
}

fn add_to_toml(settings: &str, program: &str, args: &[String]) -> Result<String, String> {
    let mut document: DocumentMut =
        settings.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let mut entry = document.as_item_mut();
    for key in ["mcp_servers", NAME] {
        let mut table = Table::new();
        table.set_implicit(true);
        let is_inline = entry.is_inline_table();
        let outer = entry.as_table_like_mut().ok_or("its mcp_servers is not a table")?;
        entry =
            outer.entry(key).or_insert(if is_inline { value(table.into_inline_table()) } else { Item::Table(table) });
    }
    entry.as_table_like().ok_or(format!("its mcp_servers.{NAME} is not a table"))?;
    (entry["command"], entry["args"]) = (value(program), value(Array::from_iter(args)));
    entry["env_vars"].or_insert(value(Array::from_iter(PASSED_VARIABLES)));
    let added = document.to_string();
    Ok(if settings.contains("\r\n") { added.replace("\r\n", "\n").replace('\n', "\r\n") } else { added })
}

pub fn command(args: &SetupArgs) -> Result<ExitCode, Failure> {
    let Mcp { args: mcp } = Mcp::try_parse_from(&args.options).map_err(|error| {
        let message = error.to_string();
        Failure::usage(format!(
            "`katai mcp` would refuse those options: {}",
            message.lines().next().unwrap_or_default().trim_start_matches("error: ")
        ))
    })?;
    if mcp.http {
        return Err(Failure::usage("a host starts Katai over stdio: for --http, give the host the server's address"));
    }
    // A host started from the desktop does not have the shell's PATH.
    let program = std::env::current_exe().map_err(Failure::fault)?.display().to_string();
    let arguments = [&["mcp".to_owned()], &args.options[..]].concat();
    let file = args.file.clone().or_else(|| args.host.file());
    let file = file.ok_or_else(|| Failure::usage("there is no home folder: name the host's settings with --file"))?;
    let refused = |cause: &dyn std::fmt::Display| format!("{} was left as it is: {cause}", file.display());
    let add =
        |settings: &str| args.host.add(settings, &program, &arguments).map_err(|cause| Failure::usage(refused(&cause)));
    if !args.write {
        terminal::say(&format!("Add this to {}, or run this again with --write:", file.display()));
        return terminal::print(add("")?.trim_end()).map(|()| ExitCode::SUCCESS);
    }
    let settings = match std::fs::read_to_string(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            return Err(Failure::usage(refused(&"it is not UTF-8")));
        }
        settings => settings.map_err(|error| Failure::fault(refused(&error)))?,
    };
    replace(&file, &add(&settings)?).map_err(|error| Failure::fault(refused(&error)))?;
    terminal::print(format_args!("Katai is in {}. Restart the host to use it.", file.display()))?;
    Ok(ExitCode::SUCCESS)
}

/// All at once, through a link if it is one, and with the permissions that it had.
fn replace(file: &Path, content: &str) -> std::io::Result<()> {
    let file = file.canonicalize().or_else(|_| std::path::absolute(file))?;
    let folder = file.parent().ok_or(ErrorKind::IsADirectory)?;
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content.as_bytes())?;
    draft.as_file().sync_all()?;
    if let Ok(earlier) = file.metadata() {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    Ok(draft.persist(file).map(drop)?)
}
