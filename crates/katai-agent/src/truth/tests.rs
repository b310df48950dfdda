use katai_core::{Form, Ref};

use super::*;
use crate::testing::{click, control, field, page, saying, submit, typing};

fn doubt_after(goal: &str, start: &Snapshot, steps: &[(Action, &Snapshot)]) -> Option<Doubt> {
    let (mut truth, mut now) = (Truth::new(goal), start);
    for (action, next) in steps {
        truth.acted(now, action, next);
        now = next;
    }
    truth.doubt(now).or_else(|| truth.unused(now).into_iter().next().map(Doubt::Unused))
}

fn form(value: &str) -> Snapshot {
    page("", &[field(1, "City", value), submit(2, "Save"), control(3, Role::Button, "Cancel")])
}

fn search(value: &str, results: &str) -> Snapshot {
    let forms = vec![Form { searches: true, ..Form::default() }];
    Snapshot { forms, ..page(results, &[field(1, "Search", value), submit(2, "Go")]) }
}

fn unsent(name: &str) -> Option<Doubt> {
    Some(Doubt::Unsent(name.into()))
}

#[test]
fn quotes_are_told_from_apostrophes() {
    for (goal, values) in [
        ("Fly from 'Zurich' to ‘London’.", &["Zurich", "London"][..]),
        ("Search for \"Widow's Bay\" and “Ann's”", &["Widow's Bay", "Ann's"]),
        ("Open Bob's page and the teachers' lounge, don't wait", &[]),
        ("It's called 'Tom's hat'", &["Tom's hat"]),
        ("Log in with {{ password }}", &["{{password}}"]),
    ] {
        assert_eq!(Goal::read(goal).values, values, "{goal}");
    }
}

#[test]
fn a_value_that_nothing_used_is_doubted() {
    let (empty, filled, saved) = (form(""), form("Oslo"), page("Saved", &[]));
    let steps = [(typing(1, "Oslo"), &filled), (click(2), &saved)];
    assert_eq!(doubt_after("Move to 'oslo'", &empty, &steps), None);
    assert_eq!(doubt_after("Move to 'Oslo', zip '0150'", &empty, &steps), Some(Doubt::Unused("0150".into())));
    assert_eq!(doubt_after("Move to Oslo with {{city}}", &empty, &steps), Some(Doubt::Unused("{{city}}".into())));
}

#[test]
fn a_value_in_a_deleted_row_was_used() {
    let delete = Element { row: Some(0), ..control(1, Role::Button, "Delete") };
    let list = Snapshot { rows: vec!["Old boots, size 9".into()], ..page("", &[delete]) };
    assert_eq!(doubt_after("Delete 'Old boots'", &list, &[(click(1), &page("", &[]))]), None);
}

#[test]
fn a_form_that_was_edited_must_be_sent() {
    let (empty, filled, gone) = (form(""), form("Oslo"), page("", &[]));
    let typed = (typing(1, "Oslo"), &filled);
    assert_eq!(doubt_after("Move to Oslo", &empty, std::slice::from_ref(&typed)), unsent("City"));
    assert_eq!(doubt_after("Move to Oslo", &empty, &[typed.clone(), (click(3), &gone)]), unsent("City"));
    assert_eq!(doubt_after("Move to Oslo", &empty, &[typed.clone(), (click(2), &filled)]), None);
    assert_eq!(doubt_after("Move to Oslo", &empty, &[typed, (Action::on(Operation::PressEnter, Ref(1)), &gone)]), None);
}

#[test]
fn a_preview_sends_nothing_unless_it_is_what_the_goal_wants() {
    let editor = |value| page("", &[field(1, "City", value), submit(2, "Save"), submit(3, "Show preview")]);
    let (empty, filled) = (editor(""), editor("Oslo"));
    let steps = [(typing(1, "Oslo"), &filled), (click(3), &filled)];
    assert_eq!(doubt_after("Move to Oslo", &empty, &steps), unsent("City"));
    assert_eq!(doubt_after("Move to Oslo and preview it", &empty, &steps), None);
}

#[test]
fn a_search_that_only_reloaded_the_page_was_not_made() {
    let searching = |query| page("", &[Element { role: Role::Searchbox, ..field(1, "Search", query) }]);
    let unused_on = |after: Snapshot| {
        let mut truth = Truth::new("Look for leeks");
        truth.acted(&searching("leeks"), &Action::on(Operation::PressEnter, katai_core::Ref(1)), &after);
        truth.unused(&after)
    };
    assert_eq!(unused_on(searching("")), ["leeks"]);
    assert!(unused_on(searching("leeks")).is_empty());
}

#[test]
fn a_button_that_turns_into_a_question_waits_for_its_answer() {
    let [list, asking] = ["Delete", "Are you sure?"].map(|name| page("", &[control(1, Role::Button, name)]));
    assert_eq!(doubt_after("Delete it", &list, &[(click(1), &asking)]), Some(Doubt::Unanswered));
}

#[test]
fn steps_that_all_changed_nothing_met_no_goal() {
    let link = Element { href: "https://site.test/away".into(), ..control(1, Role::Link, "Reports") };
    let still = page("", &[link, submit(2, "Ping")]);
    assert_eq!(doubt_after("Open the reports", &still, &[(click(1), &still)]), Some(Doubt::NothingChanged));
    assert_eq!(doubt_after("Ping it", &still, &[(click(2), &still)]), None);
    assert_eq!(doubt_after("Stay here", &still, &[]), None);
}

#[test]
fn a_goal_that_only_fills_in_needs_no_sending() {
    let (empty, filled) = (form(""), form("Oslo"));
    let doubt = |goal| doubt_after(goal, &empty, &[(typing(1, "Oslo"), &filled)]);
    assert_eq!(doubt("Fill in Oslo as the city"), None);
    assert_eq!(doubt("Type Oslo into the search box"), None);
    assert_eq!(doubt("Change the city to Oslo, but don't save it"), None);
    assert_eq!(doubt("Enter Oslo and save"), unsent("City"));
}

#[test]
fn a_live_filter_needs_no_sending_and_a_plain_search_does() {
    let start = search("", "Oslo\nRome");
    assert_eq!(doubt_after("Find Oslo", &start, &[(typing(1, "Oslo"), &search("Oslo", "Oslo"))]), None);
    assert_eq!(
        doubt_after("Find Oslo", &start, &[(typing(1, "Oslo"), &search("Oslo", "Oslo\nRome"))]),
        unsent("Search")
    );
}

#[test]
fn a_search_is_settled_by_following_a_suggestion() {
    let mut suggesting = search("Oslo", "Oslo");
    suggesting.elements.push(Element { region: Region::Popup, ..control(5, Role::Link, "Oslo") });
    let typed = (typing(1, "Oslo"), &suggesting);
    assert_eq!(doubt_after("Find Oslo", &search("", ""), std::slice::from_ref(&typed)), unsent("Search"));
    let article = Snapshot { url: "https://example.org/oslo".into(), ..page("Oslo", &[]) };
    assert_eq!(doubt_after("Find Oslo", &search("", ""), &[typed, (click(5), &article)]), None);
}

#[test]
fn a_toggle_that_applies_at_once_needs_no_sending() {
    let alerts = |role, form| page("", &[Element { form, ..control(1, role, "Alerts") }, submit(2, "Save")]);
    let doubt = |goal, page: &Snapshot| doubt_after(goal, page, &[(click(1), page)]);
    assert_eq!(doubt("Turn on alerts", &alerts(Role::Checkbox, None)), None);
    assert_eq!(doubt("Turn on alerts", &alerts(Role::Switch, Some(0))), None);
    assert_eq!(doubt("Turn on alerts", &alerts(Role::Checkbox, Some(0))), unsent("Alerts"));
    assert_eq!(doubt("Turn on alerts and save", &alerts(Role::Checkbox, None)), unsent("Alerts"));
    let boxed = alerts(Role::Checkbox, Some(0));
    assert_eq!(
        doubt_after("Turn on alerts", &boxed, &[(click(1), &saying(&boxed, NoticeKind::Success, "Saved"))]),
        None
    );
}

#[test]
fn an_error_counts_when_a_step_provoked_it() {
    let (empty, filled) = (form(""), form("Oslo"));
    let refused = saying(&filled, NoticeKind::Error, "No such city");
    let steps = [(typing(1, "Oslo"), &filled), (click(2), &refused)];
    assert_eq!(doubt_after("Move to Oslo", &empty, &steps), Some(Doubt::Complaint("No such city".into())));
    let index = page("", &[Element { href: "https://example.org/guide".into(), ..control(1, Role::Link, "Guide") }]);
    assert_eq!(
        doubt_after("Open the guide", &index, &[(click(1), &saying(&empty, NoticeKind::Error, "Take care"))]),
        None
    );
}

#[test]
fn a_field_marked_wrong_counts_unless_the_form_was_emptied() {
    let with_zip =
        |city, state| page("", &[field(1, "City", city), submit(2, "Save"), Element { state, ..field(3, "Zip", "") }]);
    let (empty, filled) = (with_zip("", State::empty()), with_zip("Oslo", State::empty()));
    let doubt = |last| doubt_after("Move to Oslo", &empty, &[(typing(1, "Oslo"), &filled), (click(2), &last)]);
    assert_eq!(doubt(with_zip("Oslo", State::INVALID)), Some(Doubt::InvalidField("Zip".into())));
    assert_eq!(doubt(with_zip("", State::INVALID)), None);
}

#[test]
fn a_sign_in_that_comes_back_or_asks_for_a_code_is_not_done() {
    let login = page("", &[Element { input: InputKind::Password, ..field(1, "Password", "") }, submit(2, "Sign in")]);
    let doubt = |last| doubt_after("Sign in with {{pw}}", &login, &[(typing(1, "{{pw}}"), &login), (click(2), &last)]);
    assert_eq!(doubt(login.clone()), Some(Doubt::PasswordRefused));
    assert_eq!(doubt(page("", &[field(7, "Verification code", "")])), Some(Doubt::Challenge(Challenge::Code)));
    assert_eq!(doubt(page("Welcome", &[])), None);
}

#[test]
fn a_deletion_that_waits_for_its_confirmation_is_not_done() {
    let list = page("", &[control(1, Role::Button, "Delete")]);
    let asking = page(
        "",
        &[(2, "Cancel"), (3, "Yes")]
            .map(|(id, name)| Element { region: Region::Dialog, ..control(id, Role::Button, name) }),
    );
    assert_eq!(doubt_after("Delete it", &list, &[(click(1), &asking)]), Some(Doubt::Unanswered));
    assert_eq!(doubt_after("Delete it", &list, &[(click(1), &asking), (click(3), &list)]), None);
}

#[test]
fn an_error_page_is_no_success() {
    let broken = Snapshot { status: Some(503), ..Snapshot::default() };
    assert_eq!(doubt_after("Open it", &broken, &[]), Some(Doubt::ErrorPage("HTTP 503".into())));
    let missing = page("", &[Element { state: State::TOP_HEADING, ..control(1, Role::Heading, "Page not found") }]);
    assert_eq!(doubt_after("Open it", &missing, &[]), Some(Doubt::ErrorPage("page not found".into())));
    assert_eq!(doubt_after("Open the help on page not found errors", &missing, &[]), None);
}

#[test]
fn a_scripted_save_button_sends_its_form() {
    let with = |value| page("", &[field(1, "City", value), Element { state: State::empty(), ..submit(2, "Save") }]);
    let (empty, filled) = (with(""), with("Oslo"));
    assert_eq!(doubt_after("Set Oslo and save", &empty, &[(typing(1, "Oslo"), &filled)]), unsent("City"));
    assert_eq!(doubt_after("Set Oslo and save", &empty, &[(typing(1, "Oslo"), &filled), (click(2), &filled)]), None);
}

#[test]
fn a_lone_field_waits_for_enter_only_when_the_goal_asks_for_more_than_a_value() {
    let with = |value| page("", &[Element { form: None, ..field(1, "City", value) }]);
    let (empty, filled) = (with(""), with("Oslo"));
    let typed = (typing(1, "Oslo"), &filled);
    assert_eq!(doubt_after("Set the city to Oslo", &empty, std::slice::from_ref(&typed)), None);
    assert_eq!(doubt_after("Add Oslo", &empty, std::slice::from_ref(&typed)), unsent("City"));
    assert_eq!(doubt_after("Add Oslo", &empty, &[typed, (Action::on(Operation::PressEnter, Ref(1)), &empty)]), None);
}

#[test]
fn a_sending_that_failed_stays_failed_until_the_next_one() {
    let (empty, filled) = (form(""), form("Oslo"));
    let alerted = saying(&filled, NoticeKind::Error, "Try later");
    let mut steps = vec![(typing(1, "Oslo"), &filled), (click(2), &alerted), (click(3), &filled)];
    assert_eq!(doubt_after("Move to Oslo", &empty, &steps), Some(Doubt::Complaint("Try later".into())));
    steps.push((click(2), &empty));
    assert_eq!(doubt_after("Move to Oslo", &empty, &steps), None);
}
