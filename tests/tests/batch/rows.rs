use katai_browser::{Browser, Chrome, Options, Session, Tab};
use katai_tests::command::{Katai, PATIENCE, within};
use katai_tests::fixtures::{contact_form, dead_host, posts, site_with};
use katai_tests::launch;
use katai_tests::ledger::{contact_workflow, kill_and_resume, lines, store};
use serde_json::json;

#[tokio::test(flavor = "multi_thread")]
async fn after_a_kill_each_row_is_done_once_or_reported() {
    // The answer is slow, so that the kill finds a row that the site has and the batch does not know of.
    let site = site_with(&[("/", &contact_form("/send?delay=500"))]).await;
    let ledger = kill_and_resume(&site, &site.url("/"), 8, 2, |_, _| {});
    assert!(ledger.done >= 6, "{ledger:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_spreadsheet_of_goals_sends_only_with_approval_and_never_twice() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    site.page("/send", "<title>=1+1</title><p role=status>Thank you. Your message was sent.");
    let folder = tempfile::tempdir().unwrap();
    let (tasks, results) = (folder.path().join("may.csv"), folder.path().join("may.results.csv"));
    let batch = |rows: &[&str], options: &[&str]| {
        let rows: String =
            rows.iter().map(|word| format!("Send the message '{word}';{};Thank you\r\n", site.url("/"))).collect();
        let text = format!("\u{feff}Messages for May\r\n\r\nGoal;URL;Expect text\r\n{rows};;\r\n");
        std::fs::write(&tasks, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
        let args = [&["batch", tasks.to_str().unwrap(), "--json", "--headless"], options].concat();
        let finished = Katai::new(&args).env("KATAI_SECRET_WORD", "sesame").finish();
        (finished.status.code().unwrap(), finished.json())
    };

    let (code, summary) = batch(&["first"], &[]);
    assert_eq!((code, &summary["statuses"], posts(&site).len()), (3, &json!({"needs_approval": 1}), 0), "{summary}");
    assert_eq!(batch(&["first"], &["--yes"]).0, 0);
    assert!(!folder.path().join("may.results.edited-1.csv").exists());
    std::fs::write(&results, "my notes").unwrap();
    let (code, summary) = batch(&["{{word}}", "first"], &["--yes"]);
    assert_eq!((code, &summary["statuses"]), (0, &json!({"done": 2})), "{summary}");
    assert_eq!(posts(&site), ["message=first", "message=sesame"]);

    assert_eq!(std::fs::read_to_string(folder.path().join("may.results.edited-1.csv")).unwrap(), "my notes");
    let results = std::fs::read_to_string(results).unwrap();
    let rows: Vec<_> = results.lines().collect();
    assert!(rows[0].starts_with("\u{feff}\"row\";\"Goal\";\"URL\";\"Expect text\";\"result_status\""), "{results}");
    assert!(rows[1].starts_with("1;\"Send the message '{{word}}'\"") && rows[2].contains(";\"'=1+1\";"), "{results}");
    assert_eq!(rows.len(), 3);

    let (code, summary) = batch(&["third", "a;b"], &["--yes"]);
    assert!(code == 2 && summary["reason"].as_str().unwrap().contains("row 2"), "{summary}");
    assert_eq!(posts(&site).len(), 2, "no row is run while another is broken");
}

#[tokio::test(flavor = "multi_thread")]
async fn shards_divide_the_rows_among_remote_browsers_whose_logins_each_row_has_to_itself() {
    let mark = "<script>fetch(`/saw?${document.cookie}&${localStorage.length}`); document.cookie = 'row=1'; localStorage.row = 1</script>";
    let site = site_with(&[("/", &(contact_form("/send") + mark))]).await;
    let chrome = Chrome::launch(&launch()).await.unwrap();
    let own = Browser::Attach { url: chrome.http_url(), tab: Tab::New };
    let mut session = Session::open(&own, Options::default()).await.unwrap();
    session.navigate(&site.page_with_header("/in", "<p>In", "set-cookie", "login=ada; Path=/")).await.unwrap();
    session.close().await;
    let folder = tempfile::tempdir().unwrap();
    store(folder.path(), &contact_workflow(&site.url("/")));
    let tasks = folder.path().join("tasks.jsonl");
    let words = ["a", "b", "b", "c"];
    std::fs::write(&tasks, words.map(|word| json!({"message": word}).to_string()).join("\n")).unwrap();
    let (_socket, dead) = dead_host();
    let batch = |options: &[&str]| {
        let args =
            ["batch", tasks.to_str().unwrap(), "--flow=write", "--yes", "--json", "--parallel=1", "--cdp-url", &dead];
        Katai::new(&[&args, options].concat()).env("KATAI_HOME", folder.path()).finish()
    };

    let stranded = [batch(&["--shard=0/2"]), batch(&["--shard=1/2"])];
    assert!(stranded.iter().any(|it| it.status.code() == Some(4) && it.stdout.contains("no browser is left")));
    let mut numbers = Vec::new();
    for shard in 0..2 {
        let finished = batch(&[&format!("--shard={shard}/2"), "--cdp-url", &chrome.http_url()]);
        assert!(finished.status.success(), "{}{}", finished.stdout, finished.stderr);
        let results = lines(&folder.path().join(format!("tasks.results.{shard}-of-2.jsonl")));
        numbers.extend(results.iter().map(|result| result["row"].as_u64().unwrap()));
    }
    let mut sent = posts(&site);
    sent.sort();
    numbers.sort();
    assert_eq!((sent, numbers), (words.map(|word| format!("message={word}")).into(), vec![1, 2, 3, 4]));
    let seen = site.received().into_iter().map(|request| request.path).filter(|path| path.starts_with("/saw"));
    assert_eq!(seen.collect::<Vec<_>>(), ["/saw?login=ada&0"; 4]);
    assert!(batch(&[]).stdout.contains("another split would repeat its rows"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_outlives_its_chrome_and_a_signal_lets_the_row_under_way_finish() {
    let site = site_with(&[]).await;
    let [hung, slow] = [("/hung", 3_600_000), ("/slow", 1500)]
        .map(|(path, delay)| site.page(path, &contact_form(&format!("/send?delay={delay}"))));
    let server = Katai::new(&["server", "--port", "0", "--checkpoint", "builtin"]).start();
    assert!(within(PATIENCE, || server.read("stdout").ends_with('\n')));
    let rows = format!(
        "url,goal\n{hung},Send the message 'one'\n{slow},Send the message 'two'\n{slow},Send the message 'three'"
    );
    let decider = server.read("stdout");
    let args = ["batch", "tasks.csv", "--yes", "--json", "--headless", "--parallel=1", "--decider", decider.trim()];
    let run = Katai::new(&args).file("tasks.csv", &rows).start();

    assert!(within(PATIENCE, || posts(&site).len() == 1), "{}", run.read("stderr"));
    assert!(run.chrome_processes().iter().all(|(_, command)| !command.contains("--remote-debugging-port")));
    run.chrome_processes().into_iter().for_each(|(pid, _)| katai_tests::command::signal(pid, libc::SIGKILL));
    assert!(within(PATIENCE, || posts(&site).len() == 2), "{}", run.read("stderr"));
    run.signal(libc::SIGTERM);
    let finished = run.finish();
    server.signal(libc::SIGTERM);
    server.finish();
    let summary = finished.json();
    assert_eq!(
        (&summary["statuses"], &summary["left"]),
        (&json!({"done": 1, "error": 1}), &json!(1)),
        "{}",
        finished.stderr
    );
    assert!(finished.read("tasks.results.csv").contains("which may have taken effect"));
    assert_eq!((finished.status.code(), posts(&site)), (Some(4), vec!["message=one".into(), "message=two".into()]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_row_that_sent_something_before_it_needed_approval_is_not_run_again() {
    let site = site_with(&[]).await;
    site.page("/next", "<form method=post action=/send><button>Pay</button></form>");
    let mut workflow = contact_workflow(&site.url("/"));
    let pay = json!({"do": "click", "target": {"role": "button", "name": "Pay"}, "sends": true});
    workflow["steps"].as_array_mut().unwrap().push(pay);
    // The gate takes this form for a search, and only the workflow knows that it sends.
    site.page("/", &contact_form("/next").replace("<form", "<form role=search").replace("Send message", "Search"));
    workflow["steps"][1]["target"]["name"] = "Search".into();
    let folder = tempfile::tempdir().unwrap();
    store(folder.path(), &workflow);
    let tasks = folder.path().join("tasks.csv");
    std::fs::write(&tasks, "message\nonce").unwrap();
    for _ in 0..2 {
        let args = ["batch", tasks.to_str().unwrap(), "--flow=write", "--json", "--headless"];
        let summary = Katai::new(&args).env("KATAI_HOME", folder.path()).finish().json();
        assert_eq!((&summary["statuses"], posts(&site)), (&json!({"needs_approval": 1}), vec!["message=once".into()]));
    }
}

#[test]
fn a_heading_a_date_or_a_number_that_could_be_misread_stops_the_batch_before_any_row() {
    let folder = tempfile::tempdir().unwrap();
    let mut workflow = contact_workflow("https://shop.example/");
    workflow["parameters"]["due"] = json!({"type": "date", "default": "2031-01-01"});
    workflow["parameters"]["price"] = json!({"type": "number", "default": "1"});
    store(folder.path(), &workflow);
    for (rows, options, code, told) in [
        ("message,Pirce\na,2", &[][..], 2, "it has “Pirce” and no “price”"),
        ("message,Due date\na,2031-02-01", &[], 2, "it has “Due date” and no “due”"),
        ("message,Due date,due\na,soon,", &[], 0, r#""due":"2031-01-01""#),
        ("message,due\na,25/02/2031\nb,01/02/2031", &[], 2, "row 2 (“b, 01/02/2031”): “01/02/2031” could be two dates"),
        ("message,due\na,01/02/2031", &["--dates=day-first"], 0, r#""due":"2031-02-01""#),
        ("message,due\na,47880", &[], 2, "“due” takes a date"),
        ("message;price\na;1.234", &[], 2, "“1.234” could be two numbers"),
        ("message,price\na,\"1,234\"", &[], 2, "a number that reads one way"),
        ("message;price\na;1.234,5 €", &[], 0, r#""price":"1234.5""#),
        ("message,price\na,1.234", &[], 0, r#""price":"1.234""#),
        ("message,price\na,\"-$1,234.50\"", &[], 0, r#""price":"-1234.50""#),
    ] {
        let args = [&["batch", "tasks.csv", "--flow=write", "--list"], options].concat();
        let run = Katai::new(&args).env("KATAI_HOME", folder.path()).file("tasks.csv", rows).finish();
        let output = format!("{}{}", run.stdout, run.stderr);
        assert!(run.status.code() == Some(code) && output.contains(told), "{rows}: {output}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_row_whose_date_had_two_readings_says_which_the_locale_chose() {
    let form = contact_form("/send").replacen("<input", "<input type=date", 1);
    let site = site_with(&[("/", &form)]).await;
    let folder = tempfile::tempdir().unwrap();
    store(folder.path(), &contact_workflow(&site.url("/")));
    let tasks = folder.path().join("tasks.csv");
    std::fs::write(&tasks, "message\n03/04/2027").unwrap();
    let args = ["batch", tasks.to_str().unwrap(), "--flow=write", "--yes", "--headless"];
    let run = Katai::new(&args).env("KATAI_HOME", folder.path()).env("LC_ALL", "en_GB.UTF-8").finish();

    assert_eq!(posts(&site), ["message=2027-04-03"]);
    let results = std::fs::read_to_string(folder.path().join("tasks.results.csv")).unwrap();
    for told in [results, run.stderr] {
        assert!(told.contains("“03/04/2027” was read as 3 April 2027"), "{told}");
    }
}
