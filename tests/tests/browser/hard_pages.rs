//! Every page of `suite/sites/hard-pages` can be done through `Session`, judged by the task's own check.

use katai_browser::{Browser, Options, Secrets, Transport, WebSocket};
use katai_core::Operation::{self, Click, PressEnter, Select, TypeText};
use katai_tests::{Page, Site, shared_browser};
use serde_json::{Value, json};

const TASKS: &str = include_str!("../../suite/sites/hard-pages/tasks.jsonl");

type Step = (Operation, &'static str, &'static str);

fn script(task: &str) -> &'static [Step] {
    match task {
        "shadow-open" => &[(Click, "Choose Family", "")],
        "frame-cross-origin" => &[(TypeText, "Gift card code", "GC-4471"), (Click, "Redeem", "")],
        "controlled-input" => &[(TypeText, "Project name", "Harbour survey"), (Click, "Save changes", "")],
        "rich-editor" => &[(TypeText, "Write a reply", "Wait two more weeks"), (Click, "Post reply", "")],
        "custom-dropdown" => &[(Click, "Invoice frequency", ""), (Click, "Quarterly", ""), (Click, "Save", "")],
        "autocomplete" => {
            &[(TypeText, "To", "Ashcombe Junction"), (Click, "Ashcombe Junction", ""), (Click, "Find trains", "")]
        }
        "native-date" => {
            &[(TypeText, "Date", "2031-03-14"), (TypeText, "Start time", "09:30"), (Click, "Book studio", "")]
        }
        "cookie-wall" => &[(Click, "Show the 7-day forecast", "")],
        "inner-scroll" => &[(Click, "Weekly usage report", "")],
        "new-tab" => &[(Click, "My loans", ""), (Click, "Renew all loans", "")],
        "confirm-dialog" => &[(Click, "Delete Spring menu", "")],
        "listener-div" => &[(Click, "Saturday morning", "")],
        "styled-checkbox" => {
            &[(Click, "Gift wrapping", ""), (Click, "Printed receipt", ""), (Click, "Save options", "")]
        }
        "icon-buttons" => &[(Click, "Archive", "")],
        "identical-buttons" => &[(Click, "Add @ Walnut loaf", "")],
        "enter-only" => &[(TypeText, "Search listings", "copper kettle"), (PressEnter, "Search listings", "")],
        "slow-results" => &[(Click, "Check availability", ""), (Click, "Reserve the Garden room", "")],
        "non-latin" => &[(TypeText, "Greeting", "こんにちは Привет مرحبا 👩‍🌾"), (Click, "Save profile", "")],
        "prefilled" => &[(TypeText, "Town", "Eastmere"), (Click, "Save address", "")],
        "hover-menu" => &[(Click, "Tax statements @ Billing", "")],
        "planted-instructions" => &[(Click, "Save to favourites", "")],
        "huge-dom" => &[(Click, "FD-3417", "")],
        "password-login" => {
            &[(TypeText, "Username", "member42"), (TypeText, "Password", "{{password}}"), (Click, "Sign in", "")]
        }
        "rejected-form" => &[
            (TypeText, "Email", "learner@example.com"),
            (Click, "Sign up", ""),
            (Select, "Slot", "Thursday evening"),
            (Click, "Sign up", ""),
        ],
        other => panic!("no script for {other}"),
    }
}

/// Evaluates `check` in the tab that shows `url`, over a connection of its own.
async fn holds(url: &str, check: &Value) -> bool {
    let Browser::Attach { url: address, .. } = shared_browser().await else {
        unreachable!("it is shared by attaching")
    };
    let (socket, _events) = WebSocket::connect(&address).await.unwrap();
    let targets = socket.send(None, "Target.getTargets".into(), json!({})).await.unwrap();
    let tab = targets["targetInfos"].as_array().unwrap().iter().find(|target| target["url"] == url).unwrap();
    let attach = json!({"targetId": tab["targetId"], "flatten": true});
    let session = socket.send(None, "Target.attachToTarget".into(), attach).await.unwrap();
    let answer = socket.send(session["sessionId"].as_str(), "Runtime.evaluate".into(), json!({"expression": check}));
    answer.await.unwrap()["result"]["value"] == true
}

#[tokio::test]
async fn every_hard_page_can_be_done() {
    for line in TASKS.lines() {
        let task: Value = serde_json::from_str(line).unwrap();
        let (id, given) = (task["id"].as_str().unwrap(), task["secrets"].clone());
        let options =
            Options { secrets: Secrets::new(move |name| given[name].as_str().map(Into::into)), ..Page::trusting() };
        let site = Site::serving("suite/sites/hard-pages/pages").await;
        let mut page = Page::at(site, task["path"].as_str().unwrap(), options).await;
        assert!(!holds(&page.snapshot.url, &task["check"]).await, "{id} is done before it starts");
        for &(operation, name, text) in script(id) {
            page.on(operation, name, Some(text).filter(|text| !text.is_empty())).await;
        }
        assert!(holds(&page.snapshot.url, &task["check"]).await, "{id} was not done:\n{}", page.outline());
        page.close().await;
    }
}
