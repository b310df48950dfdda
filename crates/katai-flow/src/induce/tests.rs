use katai_browser::Recorded;
use katai_core::{Element, Operation, Ref, Snapshot};
use serde_json::json;

use super::*;
use crate::testing::{click, control, field, fill, link, list, on, page, shown, submit};

const LABELS: [&str; 5] = ["Name", "City", "Street", "Country", "Notes"];

fn lines(workflow: &Workflow) -> Vec<String> {
    workflow.steps.iter().map(ToString::to_string).collect()
}

fn form() -> Snapshot {
    let extras = [control(Role::Button, "Hints"), control(Role::Tab, "Sample"), submit("Save")];
    page("/add", LABELS.iter().map(|label| field(label, &label.to_lowercase())).chain(extras))
}

#[test]
fn teaching_again_keeps_a_copy_of_a_workflow_that_was_edited() {
    let (home, form) = (tempfile::tempdir().unwrap(), form());
    let store = crate::Store::in_home(home.path());
    let teach = |name| {
        let moves = vec![fill(&form, "Name", name), click(&form, "Save")];
        store.teach("add", shown(moves, page("/done", [control(Role::Heading, name)])), false).unwrap()
    };
    store.save(&Workflow { description: "Adds a person".into(), ..teach("Ada").workflow }).unwrap();
    let Induced { mut workflow, edited, .. } = teach("Bob");
    assert_eq!(edited, None);
    workflow.check.shows.push("Welcome".into());
    store.save(&workflow).unwrap();
    assert_eq!(Workflow::read_file(&teach("Cy").edited.unwrap()).unwrap(), workflow);
    assert!(matches!(store.save_repair(&workflow, &workflow), Err(crate::Error::Changed)));
    store.save_repair(&store.load("add").unwrap(), &workflow).unwrap();
    assert_eq!(store.load("add").unwrap(), workflow);
}

#[test]
fn whatever_the_order_and_the_slips_two_fillings_give_a_workflow_that_repeats_both() {
    let (mut random, form) = (fastrand::Rng::with_seed(3), form());
    for _ in 0..200 {
        let varies = LABELS.map(|_| random.bool());
        let value = |field: usize, round: usize| format!("w{field}x{}", if varies[field] { round } else { 0 });
        let demonstrate = |round: usize| {
            let mut moves: Vec<Recorded> =
                (0..LABELS.len()).map(|at| fill(&form, LABELS[at], &value(at, round))).collect();
            random.shuffle(&mut moves);
            let slip = LABELS[random.usize(..LABELS.len())];
            moves.splice(0..0, [click(&form, slip), fill(&form, slip, "typo")]);
            moves.insert(random.usize(2..moves.len()), click(&form, ["Hints", "Sample"][round]));
            moves.extend(vec![click(&form, "Save"); random.usize(1..3)]);
            shown(moves, page(&format!("/people/{round}7"), [control(Role::Heading, &value(0, round))]))
        };
        let Induced { workflow, .. } = induce("add", &[0, 1].map(demonstrate)).unwrap();

        let sends: Vec<_> = workflow.steps.iter().map(|step| step.sends).collect();
        assert_eq!(sends, [false, false, false, false, false, true], "{:#?}", lines(&workflow));
        assert_eq!(workflow.check.url.to_string(), "/people/*");
        assert_eq!(workflow.check.shows, Vec::from_iter(varies[0].then(|| Template::parameter("name"))));
        for round in 0..2 {
            let given = (0..LABELS.len())
                .filter(|&at| varies[at])
                .map(|at| (LABELS[at].to_lowercase(), json!(value(at, round))));
            let arguments = workflow.bind(&given.collect()).unwrap();
            for step in &workflow.steps[..LABELS.len()] {
                let at = LABELS.iter().position(|label| *label == step.target.as_ref().unwrap().name.text()).unwrap();
                assert_eq!(step.value.as_ref().unwrap().fill(&arguments), value(at, round));
            }
        }
    }
}

#[test]
fn a_row_that_differs_is_a_parameter_and_must_be_gone_afterwards() {
    let both = list(&["Buy milk", "Buy eggs"]);
    let delete = |id, left| shown(vec![on(&both, Operation::Click, Ref(id), None)], list(&[left]));
    let workflow = induce("delete", &[delete(2, "Buy eggs"), delete(4, "Buy milk")]).unwrap().workflow;
    assert_eq!(lines(&workflow), ["click the button “Delete” in the row “${item}”"]);
    assert_eq!(
        (workflow.parameters["item"].example.as_deref(), &workflow.check.gone[..]),
        (Some("Buy eggs"), &["${item}".into()][..])
    );
}

#[test]
fn a_result_that_is_named_after_the_query_needs_no_parameter_of_its_own() {
    let home = page("/", [Element { role: Role::Searchbox, form: None, ..field("Search", "q") }]);
    let open = |query: &str, about: &str| {
        let (name, path) = (format!("{query} — {about}"), format!("/library/{query}.html"));
        let results = page(&format!("/search?q={query}"), [link(&name, &path)]);
        shown(
            vec![fill(&home, "Search", query), on(&home, Operation::PressEnter, Ref(1), None), click(&results, &name)],
            page(&path, []),
        )
    };
    let (json, csv) = (open("json", "Functions for objects"), open("csv", "Functions for tables"));
    for demonstrations in [&[json.clone(), csv][..], &[json]] {
        let workflow = induce("open", demonstrations).unwrap().workflow;
        assert_eq!(
            lines(&workflow),
            ["type “${query}” in the searchbox “Search”", "enter", "click the link “${query} — *”"]
        );
        assert_eq!(workflow.check.url.to_string(), "/library/${query}.html");
    }
}

#[test]
fn a_goals_values_become_parameters_and_its_password_a_secret() {
    let secret = Element { input: InputKind::Password, ..field("Password", "") };
    let home = page("/", [link("Oak table", "/item/12"), link("Basket", "/basket")]);
    let item = page("/item/12", [field("Note", ""), secret, submit("Order")]);
    let moves = vec![
        click(&home, "Oak table"),
        fill(&item, "Note", "by noon"),
        fill(&item, "Password", "elm-77"),
        click(&item, "Order"),
    ];
    let goal = Some("Open the Oak table, note 'by noon' and press 'Order'".into());
    let workflow = induce("order", &[Demonstration { goal, ..shown(moves, home.clone()) }]).unwrap().workflow;
    assert_eq!(workflow.description, "Open the <item>, note '<note>' and press 'Order'");
    assert_eq!(workflow.steps[3].target.as_ref().unwrap().form.to_string(), "/item/*");
    assert!(workflow.secrets() == "{{password}}" && !workflow.to_json().contains("elm-77"));
}

#[test]
fn demonstrations_of_different_tasks_are_refused() {
    let (form, home) = (form(), page("/", [link("Add", "/add"), control(Role::Button, "New")]));
    let by = |way, saves: bool| {
        let moves =
            [click(&home, way), fill(&form, "Name", "Ada")].into_iter().chain(saves.then(|| click(&form, "Save")));
        shown(moves.collect(), home.clone())
    };
    let refusal = |pair: [Demonstration; 2]| induce("add", &pair).unwrap_err().to_string();
    assert!(refusal([by("Add", true), by("New", true)]).contains("different ways"));
    assert!(refusal([by("Add", true), by("Add", false)]).contains("which sends: click the button “Save”"));
}

#[test]
fn a_field_name_outlives_a_tooltip_that_differs() {
    let filled = |hint| shown(vec![fill(&page("/", [field("Summary", hint)]), "Summary", hint)], page("/", []));
    let workflow = induce("note", &["Say why [b] editNote", "Say why editNote"].map(filled)).unwrap().workflow;
    assert_eq!(workflow.steps[0].target.as_ref().unwrap().hint.to_string(), "editNote");
}
