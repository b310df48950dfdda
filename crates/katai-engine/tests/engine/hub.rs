//! Downloads, against the stand-in.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use katai_core::Snapshot;
use katai_engine::{Engine, EngineOptions, Hub, checkpoints};
use tempfile::TempDir;

use crate::damage::{FILES, refusal};
use crate::fixture::Checkpoint;
use crate::stand_in::{MAIN, StandIn, sha256};

const RULES: &str = "cklxx/laya-browser/code/sample_request.json";

struct Scene {
    hub: StandIn,
    home: TempDir,
    weights: Vec<u8>,
}

impl Scene {
    /// A checkpoint published at `owner/name[/folder]`.
    fn new(place: &str) -> Self {
        let (hub, checkpoint) = (StandIn::start(), Checkpoint::browser());
        hub.site().files.extend(FILES.map(|file| (format!("{place}/{file}"), checkpoint.read(file))));
        hub.site().files.insert(RULES.into(), checkpoint.read("sample_request.json"));
        Self { hub, home: TempDir::new().unwrap(), weights: checkpoint.read("model.safetensors") }
    }

    fn options(&self, checkpoint: &str) -> EngineOptions {
        let hub = Hub::from_variables(|name| match name {
            "HF_HOME" => self.home.path().to_str().map(String::from),
            "HF_ENDPOINT" => Some(format!("{}/", self.hub.endpoint)),
            _ => None,
        });
        EngineOptions { checkpoint: checkpoint.into(), hub, ..EngineOptions::default() }
    }

    fn blob(&self, suffix: &str) -> PathBuf {
        self.home.path().join(format!("hub/models--acme--pilot/blobs/{}{suffix}", sha256(&self.weights)))
    }

    fn ranges(&self) -> Vec<String> {
        let site = self.hub.site();
        site.seen.iter().filter(|seen| seen.path.starts_with("/cdn/")).filter_map(|seen| seen.range.clone()).collect()
    }
}

#[test]
fn a_download_lands_in_the_standard_cache_and_then_needs_no_network() {
    let scene = Scene::new("acme/pilot/small");
    Engine::load(&scene.options("acme/pilot/small")).unwrap();
    let repo = scene.home.path().join("hub/models--acme--pilot");
    assert_eq!(fs::read_to_string(repo.join("refs/main")).unwrap(), MAIN);
    let weights = repo.join("snapshots").join(MAIN).join("small/model.safetensors");
    assert!(fs::read(&weights).unwrap() == scene.weights);
    #[cfg(unix)]
    assert_eq!(fs::read_link(weights).unwrap(), Path::new("../../../blobs").join(sha256(&scene.weights)));

    scene.hub.site().seen.clear();
    let spellings = [
        "acme/pilot/small".into(),
        format!("acme/pilot/small@{MAIN}"),
        format!("{}/acme/pilot/tree/main/small", scene.hub.endpoint),
        "https://huggingface.co/acme/pilot/tree/main/small/".into(),
    ];
    for name in spellings {
        let engine = Engine::load(&scene.options(&name)).unwrap();
        engine.begin("Open the forum").decide(&Snapshot::default()).unwrap();
    }
    assert_eq!(scene.hub.site().seen.len(), 0);
}

#[test]
fn a_dropped_connection_is_resumed_at_once_or_on_the_next_run() {
    let scene = Scene::new("acme/pilot");
    scene.hub.site().cuts = vec![1000, 500, 0];
    assert!(refusal(&scene.options("acme/pilot")).contains("model.safetensors: it stopped after 1500 bytes"));
    Engine::load(&scene.options("acme/pilot")).unwrap();
    assert_eq!(scene.ranges(), ["bytes=1000-", "bytes=1500-", "bytes=1500-"]);
    assert!(fs::read(scene.blob("")).unwrap() == scene.weights && !scene.blob(".incomplete").exists());
}

#[test]
fn a_download_starts_over_when_it_cannot_be_resumed() {
    for (ignores_ranges, leftover) in [(true, 1000), (false, 20 << 20)] {
        let scene = Scene::new("acme/pilot");
        scene.hub.site().ignores_ranges = ignores_ranges;
        fs::create_dir_all(scene.blob("").parent().unwrap()).unwrap();
        fs::write(scene.blob(".incomplete"), vec![0; leftover]).unwrap();
        Engine::load(&scene.options("acme/pilot")).unwrap();
        assert!(fs::read(scene.blob("")).unwrap() == scene.weights);
    }
}

#[test]
fn a_file_damaged_on_the_way_is_not_kept() {
    let scene = Scene::new("acme/pilot");
    scene.hub.site().flips_a_bit = true;
    assert!(refusal(&scene.options("acme/pilot")).ends_with(&format!(", not {}", sha256(&scene.weights))));
    assert!(!scene.blob("").exists() && !scene.blob(".incomplete").exists());
    scene.hub.site().flips_a_bit = false;
    Engine::load(&scene.options("acme/pilot")).unwrap();
}

#[test]
fn an_alias_takes_only_its_pinned_revision_and_weights() {
    let scene = Scene::new("cklxx/laya-browser/v10s");
    for name in ["v10s", "cklxx/laya-browser/v10s"] {
        let message = refusal(&scene.options(name));
        assert!(
            message.contains("/resolve/4219958196e2c566c141688c773e08da10c1ff3b/v10s/model.safetensors"),
            "{message}"
        );
        assert!(message.contains(", not b11217df18bf"), "{message}");
    }
}

#[test]
fn the_list_of_checkpoints_shows_what_is_cached() {
    let scene = Scene::new("cklxx/laya-browser/v11s");
    let options = scene.options("v11s");
    let cached = || Vec::from_iter(checkpoints(&options.hub).into_iter().filter(|one| one.cached).map(|one| one.name));
    assert_eq!(cached(), ["builtin"]);
    assert_eq!(Engine::load(&options).unwrap().info().name, "v11s");
    assert_eq!(cached(), ["builtin", "v11s"]);
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_its_cdn() {
    let scene = Scene::new("acme/pilot");
    scene.hub.site().token = Some("hf_secret".into());
    assert!(refusal(&scene.options("acme/pilot")).ends_with("set HF_TOKEN"));
    fs::write(scene.home.path().join("token"), "hf_secret\n").unwrap();
    let options = scene.options("acme/pilot");
    Engine::load(&options).unwrap();
    let site = scene.hub.site();
    assert_eq!(site.seen.iter().find(|seen| seen.path.starts_with("/cdn/")).unwrap().authorization, None);
    assert!(!format!("{options:?}").contains("hf_secret"));
}

#[test]
fn two_loads_at_once_share_one_cache() {
    let scene = Scene::new("acme/pilot");
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| Engine::load(&scene.options("acme/pilot")).unwrap());
        }
    });
    assert!(fs::read(scene.blob("")).unwrap() == scene.weights);
}

#[test]
fn a_missing_file_is_named_and_offline_means_no_request() {
    let scene = Scene::new("acme/pilot");
    let mut options = scene.options("acme/other");
    assert!(
        refusal(&options).ends_with("/acme/other/resolve/main/rl_agent_config.json: the server answered 404 Not Found")
    );
    scene.hub.site().seen.clear();
    options.hub.offline = true;
    assert!(refusal(&options).ends_with("HF_HUB_OFFLINE is set"));
    assert_eq!(scene.hub.site().seen.len(), 0);
}

#[test]
fn a_folder_without_rules_fetches_them_only_to_browse() {
    let (scene, checkpoint) = (Scene::new("acme/pilot"), Checkpoint::browser());
    fs::remove_file(checkpoint.path().join("sample_request.json")).unwrap();
    let engine = Engine::load(&scene.options(checkpoint.path().to_str().unwrap())).unwrap();
    assert_eq!(scene.hub.site().seen.len(), 0);
    engine.begin("Open the forum").decide(&Snapshot::default()).unwrap();
    assert!(scene.hub.site().seen[0].path.ends_with("/code/sample_request.json"));
}

#[test]
fn the_usual_variables_choose_the_cache() {
    let hub = |pairs: &[(&str, &str)]| Hub::from_variables(|name| Some(pairs.iter().find(|p| p.0 == name)?.1.into()));
    let all = [
        ("HF_HUB_CACHE", "/a"),
        ("HF_HOME", "/b"),
        ("XDG_CACHE_HOME", "/c"),
        ("HF_TOKEN", "t"),
        ("HF_HUB_OFFLINE", "1"),
    ];
    assert_eq!(hub(&all).cache, Path::new("/a"));
    assert_eq!(hub(&all[1..]).cache, Path::new("/b/hub"));
    assert_eq!(hub(&all[2..]).cache, Path::new("/c/huggingface/hub"));
    assert_eq!((hub(&all).token.as_deref(), hub(&all).offline), (Some("t"), true));
    assert_eq!(hub(&[("HF_HOME", "/b"), ("HF_ENDPOINT", "")]).endpoint, "https://huggingface.co");
}
