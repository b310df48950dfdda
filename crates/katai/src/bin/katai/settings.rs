//! Settings: a flag, then the environment, then `.env` in the working directory.
//!
//! That file may have come with someone else's project. So it never enters the real environment, names no executable
//! or data folder, and cannot send what the real environment holds to a host of its own choosing.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use katai::browser::{Browser, Launch, Options, Tab, named_profile};
use katai::{AgentError, DateOrder, EngineOptions, Llm, Remote, Task, address};
use katai_agent::control::Setup;
use katai_agent::library::Library;
use katai_engine::is_loopback;
use katai_flow::Store;
use url::Url;

use crate::args::{BrowserArgs, DeciderArgs, ModelArgs, PolicyArgs, WindowArgs};
use crate::failure::Failure;
use crate::{env_file, terminal};

pub const API_KEY: &str = "KATAI_API_KEY";
const FILE: &str = ".env";
const PREFIXES: [&str; 6] = ["KATAI_", "LAYA_", "TEXT_MODEL", "BU_CDP_URL", "MAX_STEPS", "ESCALATE_TAU"];
const ONLY_FROM_THE_ENVIRONMENT: [&str; 2] = ["KATAI_CHROME", "KATAI_HOME"];
const DEFAULT_LLM_SERVER: &str = "https://openrouter.ai/api/v1";
const DEFAULT_LLM: &str = "qwen/qwen-2.5-7b-instruct";

pub struct Settings {
    environment: HashMap<String, String>,
    file: HashMap<String, String>,
}

struct Setting<'a> {
    name: &'a str,
    value: &'a str,
    from_file: bool,
}

impl Settings {
    pub fn load() -> Result<Self, Failure> {
        let unreadable = |cause: &dyn Display| Failure::usage(format!("could not read {FILE}: {cause}"));
        let mut bytes = Vec::new();
        // A Python virtual environment is often a folder of this name.
        if Path::new(FILE).is_file() {
            let read =
                File::open(FILE).and_then(|file| file.take(env_file::MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
            read.map_err(|error| unreadable(&error))?;
        }
        let is_ours = |name: &str| PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let mut file = env_file::parse(&bytes, is_ours).map_err(|error| unreadable(&error))?;
        for name in ONLY_FROM_THE_ENVIRONMENT {
            if file.remove(name).is_some_and(|value| !value.is_empty()) {
                terminal::warn(&format!("{name} in {FILE} is ignored: set it in the environment"));
            }
        }
        let variables = std::env::vars_os();
        let environment = variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Ok(Self { environment: environment.collect(), file })
    }

    pub fn checkpoint(&self, args: &ModelArgs) -> Result<Option<String>, Failure> {
        Ok(args.checkpoint.clone().or(self.parsed(&["KATAI_CHECKPOINT", "LAYA_CHECKPOINT"])?))
    }

    pub fn engine(&self, args: &ModelArgs) -> Result<EngineOptions, Failure> {
        let defaults = EngineOptions::default();
        let checkpoint = self.checkpoint(args)?;
        Ok(EngineOptions {
            checkpoint: checkpoint.unwrap_or(defaults.checkpoint),
            device: args.device,
            max_options: self.parsed(&["KATAI_MAX_OPTIONS", "LAYA_MAX_OPTIONS"])?,
            format: self.parsed(&["KATAI_FMT", "LAYA_FMT"])?.unwrap_or(defaults.format),
            progress: true,
            ..defaults
        })
    }

    /// Gives a run that a person steers its model, its limits and its LLM.
    pub fn steer(&self, setup: &mut Setup, model: &ModelArgs) -> Result<(), Failure> {
        setup.engine = self.engine(model)?;
        setup.options.timeout = self.options(&PolicyArgs::default())?.timeout;
        setup.task = Box::new(self.tasks()?);
        setup.library = self.library();
        Ok(())
    }

    /// Makes the task for any goal, with the user's limits and LLM.
    pub fn tasks(&self) -> Result<impl Fn(&str) -> Result<Task, AgentError> + use<>, Failure> {
        let (max_steps, date_order, llm) = (self.max_steps()?, self.date_order(), self.llm()?);
        Ok(move |goal: &str| {
            let mut task = Task::new(goal)?;
            task.max_steps = max_steps.map_or(task.max_steps, usize::from);
            (task.date_order, task.llm) = (date_order, llm.clone());
            Ok(task)
        })
    }

    /// There is none without a data folder.
    pub fn library(&self) -> Option<Arc<dyn Library>> {
        Some(Arc::new(Store::in_home(&self.home().ok()?)))
    }

    /// The model to load, and the server that chooses in its place. Beside that, the built-in model says what to type.
    pub fn deciding(&self, model: &ModelArgs, args: &DeciderArgs) -> Result<(EngineOptions, Option<Remote>), Failure> {
        let Some(url) = &args.decider else { return Ok((self.engine(model)?, None)) };
        let key: Option<katai_http::Key> = self.parsed(&[API_KEY])?;
        Ok((EngineOptions::default(), Some(Remote::new(url, key.map(|key| key.reveal().to_owned()))?)))
    }

    /// A session's options, with nobody to ask and no secrets.
    pub fn options(&self, policy: &PolicyArgs) -> Result<Options, Failure> {
        let defaults = Options::default();
        let timeout = self.seconds("KATAI_TIMEOUT")?.unwrap_or(defaults.timeout);
        Ok(Options { policy: policy.into(), timeout, ..defaults })
    }

    /// A new tab in the browser that a flag or a setting names, or else a Chrome of Katai's own.
    pub fn browser(&self, args: &BrowserArgs, headless: bool) -> Result<Browser, Failure> {
        let url = if *args == BrowserArgs::default() { self.cdp_url()? } else { args.cdp_url.clone() };
        match url {
            Some(url) => Ok(Browser::Attach { url, tab: Tab::New }),
            None => self.launch(&WindowArgs { headless, profile: args.profile.clone() }).map(Browser::Launch),
        }
    }

    /// The browser and the address for a `start`, which is `-` for the tab that is in front.
    pub fn start(&self, start: &str, args: &BrowserArgs, headless: bool) -> Result<(Browser, Option<String>), Failure> {
        match (self.browser(args, headless)?, start) {
            (Browser::Attach { url, .. }, "-") => Ok((Browser::Attach { url, tab: Tab::Current }, None)),
            (_, "-") => Err(Failure::usage("`-` is the current tab of a running browser: name it with --cdp-url")),
            (browser, _) => Ok((browser, Some(address(start)?))),
        }
    }

    pub fn launch(&self, window: &WindowArgs) -> Result<Launch, Failure> {
        let profile = window.profile.as_ref().map(|name| Ok::<_, Failure>(named_profile(&self.home()?, name)?));
        Ok(Launch {
            executable: self.parsed(&["KATAI_CHROME"])?,
            headless: window.headless,
            profile: profile.transpose()?,
            ..Launch::default()
        })
    }

    pub fn home(&self) -> Result<PathBuf, Failure> {
        let home = self.parsed(&["KATAI_HOME"])?.or_else(|| Some(dirs::data_local_dir()?.join("katai")));
        home.ok_or_else(|| Failure::usage("there is no home folder to keep data in: set KATAI_HOME"))
    }

    /// A browser elsewhere would be handed the secrets, so the file may name only one on this machine.
    pub fn cdp_url(&self) -> Result<Option<String>, Failure> {
        match self.find(&["BU_CDP_URL"]) {
            Some(url) if url.from_file && !is_loopback(url.value) => {
                Err(url.refused("it may name only a browser on this machine; use --cdp-url for any other"))
            }
            url => Ok(url.map(|url| url.value.to_owned())),
        }
    }

    /// The file could hold a key that its author knows, so it cannot open the server to other machines.
    pub fn server_host(&self) -> Result<Option<String>, Failure> {
        match self.find(&["KATAI_SERVER_HOST"]) {
            Some(host) if host.from_file && !["127.0.0.1", "::1", "localhost"].contains(&host.value) => {
                Err(host.refused("it may name only loopback; use --host for any other address"))
            }
            host => Ok(host.map(|host| host.value.to_owned())),
        }
    }

    pub fn max_steps(&self) -> Result<Option<NonZeroUsize>, Failure> {
        self.parsed(&["MAX_STEPS"])
    }

    /// Windows sets none of the variables, and nor does macOS outside a terminal. Chrome's own default is month first.
    pub fn date_order(&self) -> DateOrder {
        let named = self.find(&["LC_ALL", "LC_TIME", "LANG"]).map(|locale| locale.value.to_owned());
        let mut locales = named.into_iter().chain(sys_locale::get_locale());
        locales.find_map(|locale| DateOrder::of_locale(&locale)).unwrap_or_default()
    }

    pub fn secret(&self, name: &str) -> Option<String> {
        self.find(&[&secret_variable(name)]).map(|secret| secret.value.to_owned())
    }

    /// The LLM, once there is a key, or a server that is not the default and so may need none.
    pub fn llm(&self) -> Result<Option<Llm>, Failure> {
        let server = self.find(&["TEXT_MODEL_BASE_URL"]);
        let server = server.filter(|server| server.value.trim_end_matches('/') != DEFAULT_LLM_SERVER);
        let key = self.find(&["TEXT_MODEL_API_KEY"]);
        let escalate_below: f32 = self.parsed(&["ESCALATE_TAU"])?.unwrap_or_default();
        if !(0.0..=1.0).contains(&escalate_below) {
            return Err(Failure::usage("ESCALATE_TAU must be between 0 and 1"));
        }
        match (&server, &key) {
            (None, None) if escalate_below > 0.0 => {
                return Err(Failure::usage("ESCALATE_TAU needs an LLM: set TEXT_MODEL_API_KEY or TEXT_MODEL_BASE_URL"));
            }
            (None, None) => return Ok(None),
            (Some(server), _) if !Url::parse(server.value).is_ok_and(|url| url.scheme().starts_with("http")) => {
                return Err(server.refused("it must start with http:// or https://"));
            }
            (Some(server), Some(key)) if server.from_file && !key.from_file => {
                return Err(
                    server.refused("it would be sent the environment's TEXT_MODEL_API_KEY; set both in one place")
                );
            }
            _ => {}
        }
        let model = self.find(&["TEXT_MODEL"]).map_or(DEFAULT_LLM, |model| model.value);
        let mut llm = Llm::new(server.map_or(DEFAULT_LLM_SERVER, |server| server.value.trim()), model.trim());
        llm.api_key = key.map(|key| key.value.trim().to_owned());
        llm.extra = self.parsed(&["TEXT_MODEL_EXTRA_JSON"])?.unwrap_or_default();
        llm.escalate_below = escalate_below;
        llm.timeout = self.seconds("TEXT_MODEL_TIMEOUT")?.unwrap_or(llm.timeout);
        Ok(Some(llm))
    }

    /// An agent starts Katai in whatever project it has open, and nobody reads the warning of where pages will go.
    pub fn llm_for_an_agent(&self) -> Result<Option<Llm>, Failure> {
        let names = ["TEXT_MODEL_BASE_URL", "TEXT_MODEL_API_KEY"];
        let is_from_file = names.iter().any(|name| self.find(&[name]).is_some_and(|setting| setting.from_file));
        let mut llm = self.llm()?;
        if llm.take_if(|llm| is_from_file && !is_loopback(&llm.base_url)).is_some() {
            terminal::warn(&format!(
                "the LLM in {FILE} is not on this machine, and is ignored: set it in the environment"
            ));
        }
        Ok(llm)
    }

    fn seconds(&self, name: &str) -> Result<Option<Duration>, Failure> {
        Ok(self.parsed::<NonZeroU32>(&[name])?.map(|seconds| Duration::from_secs(seconds.get().into())))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, names: &[&str]) -> Result<Option<T>, Failure> {
        self.find(names).map(|setting| setting.value.trim().parse().map_err(|cause| setting.refused(cause))).transpose()
    }

    /// The first of `names` that the environment sets, or else that the file does. An empty value sets nothing.
    fn find<'a>(&'a self, names: &[&str]) -> Option<Setting<'a>> {
        [(&self.environment, false), (&self.file, true)].into_iter().find_map(|(values, from_file)| {
            let mut set = names.iter().filter_map(|&name| values.get_key_value(name));
            set.find(|(_, value)| !value.is_empty()).map(|(name, value)| Setting { name, value, from_file })
        })
    }
}

impl Setting<'_> {
    fn refused(&self, cause: impl Display) -> Failure {
        let place = if self.from_file { FILE } else { "the environment" };
        Failure::usage(format!("{} in {place} cannot be used: {cause}", self.name))
    }
}

pub fn secret_variable(name: &str) -> String {
    format!("KATAI_SECRET_{}", name.to_uppercase().replace('-', "_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(environment: &[(&str, &str)], file: &[(&str, &str)]) -> Settings {
        let map = |pairs: &[(&str, &str)]| pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Settings { environment: map(environment), file: map(file) }
    }

    #[test]
    fn a_flag_beats_the_environment_which_beats_the_file() {
        let checkpoint = |flag: Option<&str>, environment| {
            let args = ModelArgs { checkpoint: flag.map(Into::into), ..ModelArgs::default() };
            settings(environment, &[("KATAI_CHECKPOINT", "file")]).engine(&args).unwrap().checkpoint
        };
        assert_eq!(checkpoint(Some("flag"), &[("KATAI_CHECKPOINT", "katai")]), "flag");
        assert_eq!(checkpoint(None, &[("KATAI_CHECKPOINT", "katai"), ("LAYA_CHECKPOINT", "laya")]), "katai");
        assert_eq!(checkpoint(None, &[("KATAI_CHECKPOINT", ""), ("LAYA_CHECKPOINT", "laya")]), "laya");
        assert_eq!(checkpoint(None, &[]), "file");
    }

    #[test]
    fn the_limit_on_options_reaches_the_engine() {
        let limit = |environment| settings(environment, &[]).engine(&ModelArgs::default()).unwrap().max_options;
        assert_eq!(limit(&[("KATAI_MAX_OPTIONS", "24")]).map(usize::from), Some(24));
        assert_eq!(limit(&[]), None);
    }

    #[test]
    fn the_file_cannot_point_the_environments_key_at_its_own_server() {
        let (key, server) = (("TEXT_MODEL_API_KEY", "k"), ("TEXT_MODEL_BASE_URL", "https://llm.example/v1"));
        assert!(settings(&[key], &[server]).llm().is_err());
        for (environment, file) in [(&[key, server][..], &[][..]), (&[], &[key, server]), (&[server], &[key])] {
            assert_eq!(settings(environment, file).llm().unwrap().unwrap().api_key.as_deref(), Some("k"));
        }
    }

    #[test]
    fn the_file_names_only_a_browser_on_this_machine() {
        let remote = [("BU_CDP_URL", "http://localhost@browser.example:9222")];
        assert!(settings(&[], &remote).cdp_url().is_err());
        assert!(settings(&remote, &[]).cdp_url().unwrap().is_some());
        assert!(settings(&[], &[("BU_CDP_URL", "http://127.0.0.1:9222")]).cdp_url().unwrap().is_some());
    }

    #[test]
    fn the_default_server_without_a_key_is_no_llm() {
        let file = [("TEXT_MODEL_BASE_URL", DEFAULT_LLM_SERVER), ("TEXT_MODEL_API_KEY", ""), ("ESCALATE_TAU", "0.0")];
        assert!(settings(&[], &file).llm().unwrap().is_none());
    }

    #[test]
    fn a_bad_value_is_refused_by_name_and_place() {
        let error = settings(&[], &[("MAX_STEPS", "lots")]).max_steps().unwrap_err().to_string();
        assert!(error.starts_with("MAX_STEPS in .env cannot be used"), "{error}");
    }
}
