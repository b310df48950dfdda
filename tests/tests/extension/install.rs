use std::fs;
use std::path::{Path, PathBuf};

use katai_tests::command::{Finished, Katai};
use serde_json::Value;

fn extension(home: &Path, args: &[&str]) -> Finished {
    Katai::new(&[&["extension"], args].concat()).env("HOME", home).finish()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn status_names_each_fault_installing_mends_it_and_uninstalling_leaves_no_file() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path();
    let fault = |expected: &str| {
        let status = extension(home, &["status"]);
        let names_fix = status.stdout.contains("Fix: katai extension install");
        assert!(status.status.code() == Some(1) && status.stdout.contains(expected) && names_fix, "{}", status.stdout);
        let installed = extension(home, &["install", "--json"]).json();
        assert_eq!(extension(home, &["status", "--json"]).json()["ok"], true);
        installed
    };
    let installed = fault("not installed");
    let path = |value: &Value| PathBuf::from(value.as_str().unwrap());
    let (folder, manifests) = (path(&installed["extension_dir"]), installed["manifests"].as_array().unwrap());
    assert!(folder.starts_with(home) && manifests.len() == 4, "{installed}");

    fs::write(folder.join("worker.js"), "").unwrap();
    fault("from another version");
    fs::remove_file(path(&manifests[3])).unwrap();
    fault("Brave has not been told");
    let first = path(&manifests[0]);
    let right = fs::read_to_string(&first).unwrap();
    for (host, expected) in [("/nowhere/katai", "is gone"), ("/bin/sh", "another copy")] {
        fs::write(&first, right.replace(installed["host"].as_str().unwrap(), host)).unwrap();
        fault(expected);
    }
    fs::write(&first, "{").unwrap();
    let doctor = Katai::new(&["doctor"]).env("HOME", home).env("KATAI_CHROME", "/nowhere").finish();
    assert!(
        doctor.stdout.contains("is damaged") && doctor.stdout.contains("katai extension install"),
        "{}",
        doctor.stdout
    );

    assert_eq!(extension(home, &["uninstall", "--json"]).json()["installed"], false);
    assert_eq!(files_under(home), [] as [PathBuf; 0]);
}

#[test]
fn a_folder_of_someone_elses_is_neither_replaced_nor_removed() {
    let home = tempfile::tempdir().unwrap();
    let own = home.path().join("extension/manifest.json");
    fs::create_dir(own.parent().unwrap()).and_then(|()| fs::write(&own, "mine")).unwrap();
    for verb in ["install", "uninstall"] {
        let refused = Katai::new(&["extension", verb, "--json"]).env("KATAI_HOME", home.path()).finish();
        assert!(refused.json()["reason"].as_str().unwrap().contains("not Katai's extension"));
        assert_eq!(fs::read_to_string(&own).unwrap(), "mine");
    }
}
