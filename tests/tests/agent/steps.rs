//! Taking steps, and getting out of loops.

use katai::{Ending, Status};

use crate::*;

#[tokio::test]
async fn three_fields_in_a_row_are_filled_each_in_its_own_form() {
    let form = "<form method=post action=/send><label>Day <input type=date name=day></label>
        <label>Until <input name=until placeholder=dd/mm/yyyy></label>
        <label>Budget <input type=number step=any name=budget></label><button>Book</button></form>";
    let site = site_with(&[("/", form)]).await;
    let steps =
        [fill("Day", "2 May 2031"), fill("Until", "May 9, 2031"), fill("Budget", "£1,250.50"), click("Book"), DONE];
    let report = run(&site, task("Book '2 May 2031' until May 9, 2031 for £1,250.50"), Script::of(&steps)).await;
    assert_ended(&report, Status::Done, "");
    assert_eq!(posts(&site), ["day=2031-05-02&until=09%2F05%2F2031&budget=1250.50"]);
    assert_eq!((report.steps.len(), report.title.as_str()), (4, "Message sent"));
    assert!(report.notes.is_empty());
}

#[tokio::test]
async fn the_report_says_how_each_value_with_two_readings_was_read() {
    let form = "<form method=post action=/send><label>Day <input type=date name=day></label>
        <label>Budget <input type=number step=any name=budget></label><button>Book</button></form>";
    let site = site_with(&[("/", form)]).await;
    let steps = [fill("Day", "03/04/2027"), fill("Budget", "1,234"), click("Book"), DONE];
    let report = run(&site, task("Book 03/04/2027 for 1,234"), Script::of(&steps)).await;
    assert_eq!(posts(&site), ["day=2027-03-04&budget=1234"]);
    let notes = [
        "“03/04/2027” was read as 4 March 2027; name the month to be exact",
        "“1,234” was read as 1234, and not as 1.234",
    ];
    assert_eq!(serde_json::json!(report)["notes"], serde_json::json!(notes));
}

#[tokio::test]
async fn a_value_that_nobody_gave_is_never_invented() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let report = run(&site, task("Send a message"), Script::of(&[fill("Message", None), click("Send message")])).await;
    assert_ended(&report, Status::Blocked, "the field “Message” needs a value");
    assert!(report.steps.is_empty() && posts(&site).is_empty());
}

#[tokio::test]
async fn a_dead_button_gives_way_to_the_next_best() {
    let site =
        site_with(&[("/", "<button>Hours</button> <a href=/hours>Opening times</a>"), ("/hours", "9 to 5")]).await;
    let torn: &[_] = &[click("Hours").at(0.8), click("Opening times").at(0.2)];
    let report = run(&site, task("Show the hours"), Script::weighing(&[torn, torn, &[DONE]])).await;
    assert_ended(&report, Status::Done, "");
    assert_eq!(targets(&report), ["Hours", "Opening times"]);
}

#[tokio::test]
async fn going_back_and_forth_ends_blocked() {
    let site = site_with(&[("/", "A <a href=/b>Other</a>"), ("/b", "B <a href=/>Other</a>")]).await;
    let report = run(&site, task("Find the way out"), Script::of(&[click("Other")])).await;
    assert_ended(&report, Status::Blocked, "round in a circle");
    assert!(report.steps.len() <= 4, "{report:?}");
}

#[tokio::test]
async fn endless_waiting_ends_blocked() {
    let site = site_with(&[("/", "Nothing will happen")]).await;
    let report = run(&site, task("Wait for it"), Script::of(&[Pick { operation: Operation::Wait, ..DONE }])).await;
    assert_ended(&report, Status::Blocked, "waiting changed nothing");
}

#[tokio::test]
async fn a_step_that_keeps_changing_the_page_runs_until_the_steps_are_used_up() {
    let site = site_with(&[("/", "<p id=count>0</p><button onclick='count.textContent++'>Next</button>")]).await;
    let mut task = task("Keep going");
    task.max_steps = 6;
    let report = run(&site, task, Script::of(&[click("Next")])).await;
    assert_ended(&report, Status::MaxSteps, "6 steps");
    assert_eq!(report.steps.len(), 6);
}

#[tokio::test]
async fn the_last_step_may_meet_the_goal_and_an_ended_run_stays_ended() {
    let site = site_with(&[("/", "<a href=/hours>Hours</a>"), ("/hours", "9 to 5")]).await;
    let mut task = task("Show the hours");
    task.max_steps = 1;
    let mut agent = begin(&site, approving(), task, Script::of(&[click("Hours"), DONE])).await;
    assert!(matches!(agent.run().await, Ending::Done));
    assert!(matches!(agent.predict().await, Err(Ending::Done)));
    assert_ended(&agent.finish(Ending::GaveUp).await, Status::Done, "");
}

#[tokio::test]
async fn a_prediction_from_an_earlier_page_is_never_carried_out() {
    let site = site_with(&[("/", "<button onclick='document.title++'>More</button><title>0</title>")]).await;
    let task = task("Click once");
    let notes = notes_of(&task);
    let mut agent = begin(&site, approving(), task, Script::of(&[click("More"), DONE])).await;
    let (first, second) = (agent.predict().await.unwrap(), agent.predict().await.unwrap());
    assert_eq!(agent.page().title, "0", "predicting touches nothing");
    agent.act(first).await.unwrap();
    agent.act(second).await.unwrap();
    let report = finish(agent).await;
    assert_eq!((report.title.as_str(), report.steps.len()), ("1", 1));
    assert!(notes().contains("the page changed"), "{}", notes());
}

#[tokio::test]
async fn a_covered_button_is_not_clicked_and_the_cover_is_dealt_with() {
    let page = "<button onclick=\"document.title='opened'\">Open</button>
        <div style='position:fixed;inset:0;background:#fff8'><p style='margin:200px'>
        <button onclick='this.closest(\"div\").remove()'>Dismiss</button></div>";
    let site = site_with(&[("/", page)]).await;
    let script = Script::weighing(&[&[click("Open").at(0.8), click("Dismiss").at(0.2)], &[click("Open")], &[DONE]]);
    let report = run(&site, task("Open it"), script).await;
    assert_eq!((targets(&report), report.title.as_str()), (vec!["Dismiss", "Open"], "opened"), "{report:?}");
}

#[tokio::test]
async fn a_submission_waits_for_approval_and_a_declined_one_never_goes() {
    let site = site_with(&[("/", &contact_form("/send"))]).await;
    let script = || Script::of(&[fill("Message", "Hello"), click("Send message"), DONE]);
    let unattended = finish(begin(&site, Options::default(), task("Send Hello"), script()).await).await;
    assert_ended(&unattended, Status::NeedsApproval, "Hello");
    let declining = Options { approver: Some(Arc::new(|_| Box::pin(async { false }))), ..Options::default() };
    assert_ended(
        &finish(begin(&site, declining, task("Send Hello"), script()).await).await,
        Status::Blocked,
        "declined",
    );
    assert!(posts(&site).is_empty());
}

#[tokio::test]
async fn a_one_time_code_needs_a_person_and_is_never_guessed() {
    let site = site_with(&[("/", "<label>Verification code <input autocomplete=one-time-code></label>")]).await;
    for pick in [fill("Verification code", "my account"), Pick { operation: Operation::Blocked, ..DONE }] {
        let mut task = task("Open my account");
        task.helper = Some(Arc::new(|_| panic!("a headless browser has no window to hand over")));
        let report = run(&site, task, Script::of(&[pick])).await;
        assert_ended(&report, Status::NeedsHuman, "one-time code");
        assert!(report.steps.is_empty());
    }
}

/// Its button's name gives no warning, so the gate stops the script's request on its way out.
fn scripted_note(after_sending: &str) -> String {
    let send = format!("fetch('/notes', {{ method: 'POST', body: note.value }}).catch(() => 0); {after_sending}");
    format!("<label>Note <input id=note></label><button onclick=\"{send}\">Okay</button>")
}

#[tokio::test]
async fn a_request_approved_after_it_was_stopped_goes_once_and_only_if_it_would_be_the_same() {
    let script = || Script::of(&[fill("Note", "Water the ferns"), click("Okay"), DONE]);
    for (after_sending, status, sent) in
        [("", Status::Done, &["Water the ferns"][..]), ("note.value = ''", Status::Blocked, &[])]
    {
        let site = site_with(&[("/", &scripted_note(after_sending))]).await;
        let (approver, asked) = katai_tests::approver(true);
        let agent = begin(&site, Options { approver, ..Options::default() }, task("Note it"), script()).await;
        assert_ended(&finish(agent).await, status, "");
        assert_eq!(asked.lock().unwrap().len(), 1);
        assert_eq!(posts(&site), sent);
    }
}

#[tokio::test]
async fn a_target_that_changes_after_the_prediction_is_decided_afresh() {
    let page = "<title>0</title><button id=go onclick='document.title++'>Next</button><script>
        setInterval(async () => {
            if ((await (await fetch('/label')).text()).endsWith('Leave')) (go.textContent = 'Leave'), fetch('/changed');
        }, 50)</script>";
    let site = site_with(&[("/", page)]).await;
    let mut agent = begin(&site, approving(), task("Go on"), Script::of(&[click("Next")])).await;
    let prediction = agent.predict().await.unwrap();
    site.page("/label", "Leave");
    while !site.was_asked_for("/changed") {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    agent.act(prediction).await.unwrap();
    assert_eq!((agent.page().title.as_str(), agent.page().elements[0].name.as_str()), ("0", "Leave"));
    assert!(agent.finish(Ending::GaveUp).await.steps.is_empty());
}
