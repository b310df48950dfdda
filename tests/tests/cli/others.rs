//! `decide`, `verify`, `models`, `doctor` and `completions`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use katai_tests::command::{Katai, binary, example};

#[test]
fn decide_answers_a_request_from_a_file_or_stdin() {
    let request = std::fs::read_to_string(example("request.json")).unwrap();
    let from_file = Katai::new(&["decide", &example("request.json"), "--repeat", "3"]).finish().json();
    let from_stdin =
        Katai::new(&["decide", "-"]).stdin(&format!("\u{feff}{}", request.replace('\n', "\r\n"))).finish().json();
    assert_eq!(from_file["answers"]["operation"]["choice"], "CLICK");
    assert_eq!(from_file["answers"]["click_target"]["choice"], "3");
    assert_eq!(from_file["answers"], from_stdin["answers"]);
    assert!(from_file["latency_ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn verify_passes_and_models_lists_the_built_in_one_as_ready() {
    let verify = Katai::new(&["verify"]).finish();
    assert!(verify.status.success() && verify.stdout.contains("answers match"), "{}{}", verify.stdout, verify.stderr);
    let models = Katai::new(&["models"]).finish().stdout;
    assert!(models.lines().any(|line| line.starts_with("builtin") && line.contains("ready")), "{models}");
}

#[test]
fn doctor_passes_here_and_prints_the_fix_for_what_is_wrong() {
    let healthy = Katai::new(&["doctor"]).finish();
    assert!(healthy.status.success(), "{}", healthy.stdout);
    let ill = Katai::new(&["doctor"]).env("KATAI_CHROME", "./no-chrome").env("MAX_STEPS", "many").finish();
    assert_eq!((ill.status.code(), ill.stdout.matches("Fix").count()), (Some(1), 2), "{}", ill.stdout);
    assert!(ill.stdout.contains("set KATAI_CHROME") && ill.stdout.contains("MAX_STEPS"));
}

#[test]
fn a_chrome_that_cannot_set_up_its_sandbox_is_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let chrome = folder.path().join("chrome");
    std::fs::write(&chrome, "#!/bin/sh\nprintf '[FATAL] No usable sandbox!\\n#0\\n#1\\n#2\\n#3\\n' >&2\n").unwrap();
    std::fs::set_permissions(&chrome, PermissionsExt::from_mode(0o700)).unwrap();
    let reason = Katai::run("about:blank", "Go", &[]).env("KATAI_CHROME", &chrome).finish().ended("error", 4);
    assert!(reason.contains("install the package chromium-sandbox"), "{reason}");
    let doctor = Katai::new(&["doctor"]).env("KATAI_CHROME", &chrome).finish().stdout;
    assert!(doctor.contains("apt-get install chromium-sandbox"), "{doctor}");
}

#[test]
fn looking_for_a_gpu_with_no_desktop_prints_no_errors() {
    let verify = Katai::new(&["verify", "--device", "wgpu"]).finish();
    assert!(!verify.stderr.contains("XDG_RUNTIME_DIR"), "{}", verify.stderr);
}

#[test]
fn a_browser_that_stays_open_keeps_none_of_the_shells_pipes() {
    let home = tempfile::tempdir().unwrap();
    // If it kept this one, `cat` would end only once the browser had closed.
    let script = r#""$0" tab navigate about:blank --headless --idle 60 9>&1 | cat >&2; "$0" tab list; "$0" tab close"#;
    let output = Command::new("sh").args(["-c", script]).arg(binary()).env("KATAI_HOME", home.path()).output().unwrap();
    assert_eq!(output.stdout, b"default\nok closed\n", "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn bash_completes_commands_and_their_options() {
    let script = Katai::new(&["completions", "bash"]).finish().stdout;
    let probe = "COMP_WORDS=(katai run --allow); COMP_CWORD=2; _katai katai --allow run; echo ${COMPREPLY[@]}";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("probe"), format!("{script}\n{probe}")).unwrap();
    let output = Command::new("bash").arg(folder.path().join("probe")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), "--allow-domain");
}
