//! `server`, and `run --decider` against it. The API itself is tested in `katai-server`.

use katai_tests::command::{Katai, PATIENCE, example, within};

#[test]
fn a_run_is_decided_by_a_server_which_then_stops_cleanly() {
    let server = Katai::new(&["server", "--port", "0"]).env("KATAI_API_KEY", "sesame").start();
    assert!(within(PATIENCE, || server.read("stdout").ends_with('\n')), "{}", server.read("stderr"));
    let url = server.read("stdout");
    let run = || Katai::run(&example("site"), "Search for 'linen apron'", &["--decider", url.trim()]);

    let finished = run().env("KATAI_API_KEY", "sesame").finish();
    finished.ended("done", 0);
    assert_eq!(finished.json()["steps"][0]["text"], "linen apron");
    assert!(finished.stderr.contains(&format!("Page text goes to the decider at {}", url.trim())));
    assert!(run().finish().ended("error", 4).contains("401"));

    server.signal(libc::SIGTERM);
    assert!(server.finish().status.success());
}

#[test]
fn a_server_is_never_open_to_other_machines_by_accident() {
    let keyless = Katai::new(&["server", "--port", "0", "--host", "0.0.0.0"]).finish();
    assert!(keyless.status.code() == Some(2) && keyless.stderr.contains("set KATAI_API_KEY"), "{}", keyless.stderr);
    let settings = "KATAI_SERVER_HOST=0.0.0.0\nKATAI_API_KEY=known";
    let planted = Katai::new(&["server", "--port", "0"]).file(".env", settings).finish();
    assert!(planted.status.code() == Some(2) && planted.stderr.contains("use --host"), "{}", planted.stderr);
}
