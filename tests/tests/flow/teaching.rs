use katai::browser::{PersonInput, Screen, Secrets, Session};
use katai::flow::{Demonstration, Run, Workflow, induce};
use katai_tests::command::PATIENCE;
use katai_tests::{Page, Site, shared_browser};
use serde_json::json;

/// Each line is 40 pixels high, so that a person's pointer knows where to go.
const STYLE: &str = "<style>body, p { margin: 0 } p { height: 40px } p > * { margin: 0; width: 200px; height: 36px; \
    display: inline-block; vertical-align: top }</style>";
const FORM: &str = "<form method=post action=/booked>
    <p><input name=guest aria-label=Guest></p>
    <p><select name=room aria-label=Room><option>Attic<option>Garden<option>Tower</select></p>
    <p><label><input type=checkbox name=cot> Add a cot</label></p>
    <p><input type=password name=pin aria-label=Password></p>
    <p><textarea name=notes aria-label=Notes>Arrives late.</textarea></p>
    <p><button>Book</button></p>
    <p><span>Nothing happens here</span></p>
    <p><button type=button onclick='this.after(`Ask at the desk`)'>Help</button></p></form>";

struct Person(Screen);

impl Person {
    fn click(&self, line: u8) {
        let (x, y) = (60.0, f64::from(line) * 40.0 + 12.0);
        [true, false]
            .into_iter()
            .for_each(|down| self.0.give(PersonInput::Mouse { x, y, down, clicks: 1, modifiers: 0 }));
    }

    fn key(&self, key: &str, key_code: u16, text: Option<&str>) {
        for down in [true, false] {
            let text = text.filter(|_| down).map(Into::into);
            self.0.give(PersonInput::Key { down, key: key.into(), code: key.into(), key_code, modifiers: 0, text });
        }
    }

    fn write(&self, text: &str) {
        text.split_inclusive(|_| true).for_each(|sign| self.key(sign, 0, Some(sign)));
    }
}

/// The person does it all at once, far faster than the session could look at the page in between.
async fn book(site: &Site, session: &mut Session, guest: &str, is_second: bool) -> Demonstration {
    session.navigate(&site.url("/")).await.unwrap();
    let (person, before) = (Person(session.screen()), site.writes().len());
    let act = async {
        person.click(if is_second { 6 } else { 7 });
        person.click(0);
        person.write(&format!("{guest}x"));
        person.key("Backspace", 8, None);
        person.key("Tab", 9, None);
        (0..=u8::from(is_second)).for_each(|_| person.key("ArrowDown", 40, None));
        person.click(2);
        person.click(3);
        person.write("elm & oak 7");
        person.click(4);
        person.key("End", 35, None);
        person.write(&format!(" {guest} has a dog."));
        if is_second {
            person.click(0);
            person.key("Enter", 13, Some("\r"));
        } else {
            person.click(5);
        }
        katai_tests::devtools::eventually(async || (site.writes().len() > before).then_some(())).await;
    };
    let recording = tokio::time::timeout(PATIENCE, session.record(act, |_| ())).await.unwrap().unwrap();
    assert!(!format!("{recording:?}").contains("oak"));
    Demonstration::of(&recording)
}

#[tokio::test(flavor = "multi_thread")]
async fn two_demonstrations_teach_what_varies_and_never_the_password() {
    let site = Site::start().await;
    site.page("/", &format!("{STYLE}{FORM}"));
    let mut session = Session::open(&shared_browser().await, Default::default()).await.unwrap();
    let shown = [book(&site, &mut session, "Ada", false).await, book(&site, &mut session, "Bob", true).await];
    session.close().await;

    let induced = induce("book", &shown).unwrap();
    let workflow = Workflow::parse(induced.workflow.to_json().as_bytes()).unwrap();
    let steps: Vec<_> = workflow.steps.iter().map(ToString::to_string).collect();
    let expected = [
        "type “${guest}” in the textbox “Guest”",
        "select “${room}” in the select “Room”",
        "check the checkbox “Add a cot”",
        "type “{{password}}” in the textbox “Password”",
        "append “${guest} has a dog.” in the textbox “Notes”",
        "enter in the textbox “Guest”",
    ];
    assert_eq!((steps, induced.dropped), (expected.map(String::from).into(), vec!["click the button “Help”".into()]));

    let options = katai::browser::Options { secrets: Secrets::new(|_| Some("fir-9".into())), ..Page::trusting() };
    let arguments = workflow.bind(json!({"guest": "Cy", "room": "Attic"}).as_object().unwrap()).unwrap();
    let (session, outcome) =
        Run::new(workflow, arguments).play(Session::open(&shared_browser().await, options).await.unwrap()).await;
    session.unwrap().close().await;
    assert!(outcome.report.ok && outcome.repairs.is_empty(), "{outcome:?}");
    let bodies: Vec<_> = site.writes().into_iter().map(|write| write.body).collect();
    assert_eq!(bodies[2..], ["guest=Cy&room=Attic&cot=on&pin=fir-9&notes=Arrives+late.%0D%0ACy+has+a+dog."]);
}
