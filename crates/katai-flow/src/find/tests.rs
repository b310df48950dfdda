use katai_core::{Operation, Ref};

use super::*;
use crate::induce::induce;
use crate::testing::{click, control, field, fill, link, list, on, page, shown, submit};
use crate::{Demonstration, Workflow};

/// The name and row of what step `index` finds, and how.
fn found(
    workflow: &Workflow,
    index: usize,
    page: &Snapshot,
    values: &[(&str, &str)],
) -> Option<(String, Option<Means>)> {
    let (step, arguments) = (&workflow.steps[index], Arguments::of(values.iter().copied()));
    match Search::new(page, step, step.target.as_ref().unwrap(), &arguments).find() {
        Found::One(element, by) => {
            Some((format!("{}{}", page.row_of(element), element.name).replace(" DeleteDelete", ""), by))
        }
        _ => None,
    }
}

fn taught(demonstrations: &[Demonstration]) -> Workflow {
    induce("test", demonstrations).unwrap().workflow
}

#[test]
fn a_value_means_its_own_row_and_never_one_like_it() {
    let both = list(&["Milk", "Eggs"]);
    let delete = |id, left| shown(vec![on(&both, Operation::Click, Ref(id), None)], list(&[left]));
    let workflow = taught(&[delete(2, "Eggs"), delete(4, "Milk")]);
    let row = |titles: &[&str]| found(&workflow, 0, &list(titles), &[("item", "Oat milk")]);
    assert_eq!(row(&["Oat milk drink", "oat  milk", "Milk"]), Some(("oat  milk".into(), None)));
    for titles in [&["Oat milk drink"][..], &["Milk"], &["Oat milk", "Oat milk"], &[]] {
        assert_eq!(row(titles), None, "{titles:?}");
    }
}

#[test]
fn a_reworded_target_is_found_by_evidence_and_a_missing_one_is_not_replaced() {
    let home = page("/", [link("Add", "/add"), link("Help", "/help")]);
    let form = page("/add", [field("City", "city"), field("Street", "street"), submit("Save")]);
    let workflow =
        taught(&[shown(vec![click(&home, "Add"), fill(&form, "City", "Oslo"), click(&form, "Save")], home.clone())]);
    let find = |index, page: Snapshot| found(&workflow, index, &page, &[]);
    let by = |name: &str, means| Some((name.into(), Some(means)));

    assert_eq!(find(0, page("/", [link("Help", "/help"), link("New", "/add")])), by("New", Means::Link));
    assert_eq!(
        find(1, page("/add", [field("Road", "street"), field("Town", "e.g. Rome city")])),
        by("Town", Means::Hint)
    );
    assert_eq!(find(1, page("/add", [field("Road", "street"), field("Home city", "")])), by("Home city", Means::Hint));
    assert_eq!(find(1, page("/add", [field("Street", "street")])), None);

    let with = |path, buttons: &[&str]| page(path, buttons.iter().map(|it| submit(it)).chain([field("City", "city")]));
    assert_eq!(find(2, with("/add", &["Keep"])), by("Keep", Means::Place));
    for (path, buttons) in
        [("/add", &["Keep", "Preview"][..]), ("/add", &["Delete"]), ("/add", &["Unsave"]), ("/pay", &["Save"])]
    {
        assert_eq!(find(2, with(path, buttons)), None, "{path} {buttons:?}");
    }
}

#[test]
fn a_step_that_sent_nothing_is_never_repaired_into_one_that_does() {
    let home = page("/", [Element { hint: "more".into(), ..control(Role::Button, "Details") }]);
    let workflow = taught(&[shown(vec![click(&home, "Details")], page("/details", []))]);
    let named = |name| page("/", [Element { hint: "more".into(), ..control(Role::Button, name) }]);
    assert_eq!(found(&workflow, 0, &named("About"), &[]), Some(("About".into(), Some(Means::Hint))));
    assert_eq!(found(&workflow, 0, &named("Buy now"), &[]), None);
}
