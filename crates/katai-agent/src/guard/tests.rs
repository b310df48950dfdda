use super::*;
use crate::testing::{click, control, field, page, submit};

fn showing(text: &str) -> Snapshot {
    let buttons = [(1, "Next"), (2, "More"), (3, "Delete account")].map(|(id, name)| control(id, Role::Button, name));
    page(text, &[&buttons[..], &[submit(4, "OK")]].concat())
}

fn pick(guard: &Guard, page: &Snapshot, choices: &[(Action, f32)]) -> Result<Action, Ending> {
    let choices = choices.iter().cloned().map(|(action, probability)| Choice { action, probability }).collect();
    guard.choose(page, &Decision::new(choices)).map(|(choice, _)| choice.action.clone())
}

fn after_a_dead_click() -> (Guard, Snapshot) {
    let (mut guard, page) = (Guard::default(), showing("a"));
    guard.acted(&page, &click(1), &page);
    (guard, page)
}

#[test]
fn a_click_that_changed_nothing_gives_way_to_the_next_best() {
    let (guard, page) = after_a_dead_click();
    assert_eq!(pick(&guard, &page, &[(click(1), 0.9), (click(2), 0.1)]).unwrap(), click(2));
}

#[test]
fn a_likely_menu_is_opened_before_an_unsure_link_is_followed() {
    let link = Element { href: "https://a.example/edit".into(), ..control(1, Role::Link, "Edit") };
    let page = page("", &[link, Element { state: State::COLLAPSED, ..control(2, Role::Button, "More") }]);
    assert_eq!(pick(&Guard::default(), &page, &[(click(1), 0.55), (click(2), 0.4)]).unwrap(), click(2));
    assert_eq!(pick(&Guard::default(), &page, &[(click(1), 0.8), (click(2), 0.2)]).unwrap(), click(1));
}

#[test]
fn recovery_takes_nothing_implausible() {
    let (guard, page) = after_a_dead_click();
    let ending = pick(&guard, &page, &[(click(1), 0.999), (click(2), 0.001)]).unwrap_err();
    assert_eq!(ending.to_string(), "CLICK on Next (button) changed nothing, and no other step is likely to help");
}

#[test]
fn recovery_never_deletes_or_sends_on_a_long_shot() {
    let (guard, page) = after_a_dead_click();
    for risky in [click(3), click(4)] {
        assert!(pick(&guard, &page, &[(click(1), 0.8), (risky.clone(), 0.2)]).is_err());
        assert_eq!(pick(&guard, &page, &[(click(1), 0.7), (risky, 0.2), (click(2), 0.1)]).unwrap(), click(2));
    }
}

#[test]
fn a_doubtful_field_that_the_goal_leaves_blank_is_passed_over() {
    let form = page("", &[field(1, "Version", ""), control(2, Role::Button, "More")]);
    let blank = Action::on(Operation::TypeText, form.elements[0].id);
    let choices = |probability| [(blank.clone(), probability), (click(2), 0.1)];
    assert_eq!(pick(&Guard::new(false), &form, &choices(0.4)).unwrap(), click(2));
    assert_eq!(pick(&Guard::new(false), &form, &choices(0.9)).unwrap(), blank);
    assert_eq!(pick(&Guard::new(true), &form, &choices(0.4)).unwrap(), blank);
}

#[test]
fn recovery_never_turns_into_done() {
    let (guard, page) = after_a_dead_click();
    let choices = [(click(1), 0.5), (Action::new(Operation::Done), 0.48), (click(2), 0.02)];
    assert!(matches!(pick(&guard, &page, &choices), Err(Ending::Looping(_))));
}

#[test]
fn going_back_and_forth_is_caught() {
    let (mut guard, a, b) = (Guard::default(), showing("a"), showing("b"));
    let choices = [(click(1), 0.9), (click(2), 0.1)];
    guard.acted(&a, &click(1), &b);
    guard.acted(&b, &click(1), &a);
    assert_eq!(pick(&guard, &a, &choices).unwrap(), click(1), "a menu may be opened again");
    guard.acted(&a, &click(1), &b);
    assert_eq!(pick(&guard, &b, &choices).unwrap(), click(2));
    assert_eq!(pick(&guard, &a, &choices).unwrap(), click(2));
}

#[test]
fn a_form_is_not_sent_twice_from_the_same_state() {
    let (mut guard, a, b) = (Guard::default(), showing("a"), showing("b"));
    guard.acted(&a, &click(4), &b);
    assert!(pick(&guard, &a, &[(click(4), 1.0)]).is_err());
}

#[test]
fn next_next_next_is_no_loop() {
    let mut guard = Guard::default();
    for number in 0..30 {
        let (now, next) = (showing(&format!("page {number}")), showing(&format!("page {}", number + 1)));
        assert_eq!(pick(&guard, &now, &[(click(1), 0.9), (click(2), 0.1)]).unwrap(), click(1));
        guard.acted(&now, &click(1), &next);
    }
}

#[test]
fn a_reload_or_a_ticking_clock_hides_no_loop() {
    let before = showing("a\n10:41:07");
    let mut after = showing("a\n10:41:08");
    after.elements.iter_mut().for_each(|element| element.id.0 += 10);
    let mut guard = Guard::default();
    guard.acted(&before, &click(1), &after);
    assert!(pick(&guard, &after, &[(click(11), 1.0)]).is_err());
}

#[test]
fn waiting_ends_and_lasts_longer_on_a_busy_page() {
    let waits_allowed = |busy| {
        let (mut guard, page) = (Guard::default(), Snapshot { busy, ..showing("a") });
        let wait = || {
            pick(&guard, &page, &[(Action::new(Operation::Wait), 1.0)]).ok().map(|it| guard.acted(&page, &it, &page))
        };
        std::iter::from_fn(wait).take(100).count() as u32
    };
    assert_eq!((waits_allowed(false), waits_allowed(true)), (TRIES, BUSY_WAITS));
}

#[test]
fn a_page_that_is_always_stale_ends_the_run() {
    let mut guard = Guard::default();
    let stopped = |number| guard.stopped(&showing(&format!("{number}")), &click(1), &Obstacle::Stale).is_ok();
    assert_eq!((0..100).map(stopped).position(|carries_on| !carries_on), Some(OBSTACLES_IN_A_ROW as usize - 1));
}

#[test]
fn a_rejected_claim_carries_on_or_ends_unconfirmed() {
    let (mut guard, page, done) = (Guard::default(), showing("a"), Action::new(Operation::Done));
    guard.doubted(&page, &Doubt::Unanswered).unwrap();
    assert_eq!(pick(&guard, &page, &[(done.clone(), 0.9), (click(2), 0.1)]).unwrap(), click(2));
    assert!(matches!(pick(&guard, &page, &[(done.clone(), 0.9), (click(3), 0.1)]), Err(Ending::Unconfirmed(_))));
    assert_eq!(pick(&guard, &showing("b"), &[(done.clone(), 0.9)]).unwrap(), done);
}

#[test]
fn a_hesitant_ending_gives_way_to_a_harmless_step_only() {
    let (guard, page) = (Guard::default(), showing("a"));
    for (ending, hesitant, sure) in [(Operation::Done, 0.45, 0.6), (Operation::Blocked, 0.7, 0.85)] {
        let ending = Action::new(ending);
        assert_eq!(pick(&guard, &page, &[(ending.clone(), hesitant), (click(2), 0.15)]).unwrap(), click(2));
        assert_eq!(pick(&guard, &page, &[(ending.clone(), hesitant), (click(3), 0.15)]).unwrap(), ending);
        assert_eq!(pick(&guard, &page, &[(ending.clone(), sure), (click(2), 0.15)]).unwrap(), ending);
    }
}

#[test]
fn a_hesitant_back_gives_way_to_a_harmless_step() {
    let (guard, page, back) = (Guard::default(), showing("a"), Action::new(Operation::Back));
    assert_eq!(pick(&guard, &page, &[(back.clone(), 0.6), (click(1), 0.3)]).unwrap(), click(1));
    assert_eq!(pick(&guard, &page, &[(back.clone(), 0.8), (click(1), 0.2)]).unwrap(), back);
    assert_eq!(pick(&guard, &page, &[(back.clone(), 0.6), (click(3), 0.4)]).unwrap(), back);
}
