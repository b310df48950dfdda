use katai::browser::{Options, Session};
use katai::flow::{Means, Outcome, Run, Sending, Workflow};
use katai::{Engine, EngineOptions, Status};
use katai_tests::{Page, Site, approver, shared_browser};
use serde_json::json;

const HOME: &str = "<a href=/help>Help</a> <a href=/form>Write to us</a>";
const FORM: &str = "<form method=post action=/sent><label>Your town <input name=town></label>
    <label>Phone <input name=phone></label> <button>Send</button></form>";

async fn site() -> (Site, Workflow) {
    let site = Site::start().await;
    site.page("/form", FORM);
    site.page("/sent", "<h1>Thanks</h1>");
    let file = json!({
        "katai_workflow": 1, "name": "write", "start": site.page("/", HOME), "parameters": {"town": {}},
        "steps": [
            {"do": "click", "target": {"role": "link", "name": "Write to us", "link": "/form"}},
            {"do": "type", "target": {"role": "textbox", "name": "Your town", "hint": "town"}, "value": "${town}"},
            {"do": "click", "target": {"role": "button", "name": "Send", "form": "/sent", "only": true}, "sends": true},
        ],
        "check": {"url": "/sent", "shows": ["Thanks"]}, "read": "text",
    });
    (site, Workflow::parse(file.to_string().as_bytes()).unwrap())
}

async fn play(workflow: &Workflow, town: &str, sending: Sending, options: Options) -> Outcome {
    let arguments = workflow.bind(json!({"town": town}).as_object().unwrap()).unwrap();
    let engine = Some(Engine::load(&EngineOptions::default()).unwrap());
    let run = Run { sending, engine, ..Run::new(workflow.clone(), arguments) };
    let (session, outcome) = run.play(Session::open(&shared_browser().await, options).await.unwrap()).await;
    session.unwrap().close().await;
    outcome
}

fn bodies(site: &Site) -> Vec<String> {
    site.writes().into_iter().map(|write| write.body).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dry_run_sends_nothing_and_its_approval_sends_only_what_it_showed() {
    let (site, workflow) = site().await;
    let dry = play(&workflow, "Oslo", Sending::DryRun, Page::trusting()).await;
    let preview = dry.preview.clone().unwrap();
    assert_eq!((dry.report.status, dry.sent), (Status::NeedsApproval, false));
    assert_eq!(
        (preview.sends.destination, preview.sends.fields),
        (site.url("/sent"), vec![("Your town".into(), "Oslo".into())])
    );

    let approved = || Sending::Approved(preview.approval.clone());
    assert_eq!(play(&workflow, "Rome", approved(), Page::trusting()).await.report.status, Status::NeedsApproval);
    site.page("/form", &FORM.replace("name=phone", "name=phone value=555"));
    assert_eq!(play(&workflow, "Oslo", approved(), Options::default()).await.report.status, Status::NeedsApproval);
    assert_eq!(bodies(&site), [""; 0]);

    site.page("/form", FORM);
    let done = play(&workflow, "Oslo", approved(), Options::default()).await;
    assert_eq!((done.report.ok, done.read, done.repaired), (true, Some(json!("Thanks")), None), "{:?}", done.report);
    assert_eq!(bodies(&site), ["town=Oslo&phone="]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_that_went_counts_as_sent_although_what_followed_it_was_stopped() {
    let (site, workflow) = site().await;
    site.page("/sent", "<form method=post action=OTHER_SITE/pay></form><script>document.forms[0].submit()</script>");
    let preview = play(&workflow, "Oslo", Sending::DryRun, Options::default()).await.preview.unwrap();
    let stopped = play(&workflow, "Oslo", Sending::Approved(preview.approval), Options::default()).await;
    assert_eq!((stopped.report.ok, stopped.sent, stopped.preview), (false, true, None));
    assert_eq!(bodies(&site), ["town=Oslo&phone="]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_does_not_cover_a_later_sending_that_its_preview_left_out() {
    let (site, mut workflow) = site().await;
    site.page("/sent", "<form method=post action=/gone><button>Delete</button></form>");
    let unmarked = json!({"do": "click", "target": {"role": "button", "name": "Delete"}});
    workflow.steps.push(serde_json::from_value(unmarked).unwrap());
    let preview = play(&workflow, "Oslo", Sending::DryRun, Options::default()).await.preview.unwrap();
    assert_eq!(preview.then, [""; 0]);
    let stopped = play(&workflow, "Oslo", Sending::Approved(preview.approval), Options::default()).await;
    assert_eq!((stopped.report.status, stopped.sent), (Status::NeedsApproval, true));
    assert_eq!(bodies(&site), ["town=Oslo&phone="]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dry_run_stops_what_a_script_sends_at_a_step_that_never_sent() {
    let (site, workflow) = site().await;
    site.page("/", "<a href=# onclick=\"fetch('/subscribe', {method: 'POST'})\">Write to us</a>");
    assert_eq!(play(&workflow, "Oslo", Sending::DryRun, Page::trusting()).await.report.status, Status::NeedsApproval);
    assert_eq!(bodies(&site), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn repairs_are_reported_and_kept_only_once_the_check_passes_and_nothing_is_sent_twice() {
    let (site, workflow) = site().await;
    site.page("/", &HOME.replace("Write to us", "Contact"));
    site.page("/form", &FORM.replace("Your town", "City").replace("Send", "Go ahead"));
    site.page("/sent", "<h1>Busy</h1><form method=post action=/sent><input name=town><button>Send</button></form>");
    let failed = play(&workflow, "Oslo", Sending::Gated, Page::trusting()).await;
    assert_eq!(failed.repairs.iter().map(|it| it.by).collect::<Vec<_>>(), [Means::Link, Means::Hint, Means::Place]);
    assert_eq!(
        (failed.report.status, failed.sent, failed.repaired, failed.read),
        (Status::Unconfirmed, true, None, None)
    );
    assert_eq!(bodies(&site), ["town=Oslo&phone="]);

    site.page("/sent", "<h1>Thanks</h1>");
    let repaired = play(&workflow, "Oslo", Sending::Gated, Page::trusting()).await.repaired.unwrap();
    let again = play(&repaired, "Oslo", Sending::Gated, Page::trusting()).await;
    assert!(again.report.ok && again.repairs.is_empty(), "{again:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_repairs_a_step_but_nothing_is_sent_on_its_word() {
    let (site, workflow) = site().await;
    site.page("/form", &FORM.replace("Your town <input name=town", "Town or city <input name=place"));
    let unattended = play(&workflow, "Oslo", Sending::Gated, Page::trusting()).await;
    assert_eq!(unattended.report.status, Status::NeedsApproval, "{unattended:?}");
    assert_eq!((unattended.repairs[0].by, bodies(&site).len()), (Means::Model, 0));

    let (approver, asked) = approver(true);
    let attended = play(&workflow, "Oslo", Sending::Gated, Options { approver, ..Page::trusting() }).await;
    assert!(attended.repaired.unwrap().to_json().contains("Town or city"));
    assert_eq!((asked.lock().unwrap().len(), bodies(&site)), (1, vec!["place=Oslo&phone=".to_owned()]));

    site.page("/form", &FORM.replace("<button>Send</button>", "<button>Send it</button><button>Send later</button>"));
    let lost = play(&workflow, "Oslo", Sending::Gated, Page::trusting()).await;
    assert!(lost.report.reason.unwrap().contains("what sends is never guessed"));
    assert_eq!((lost.report.status, lost.sent, bodies(&site).len()), (Status::Blocked, false, 1));
}
