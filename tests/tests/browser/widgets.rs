//! Real component libraries from npm. Each page in `tests/widgets` prints its own state, which is what is checked.

use std::path::Path;
use std::process::Command;

use katai_core::{Operation, Region, Role, State};
use katai_tests::{Page, Site};

async fn open(entry: &str) -> Page {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("widgets");
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("widgets");
    let mut esbuild =
        Command::new(folder.join("node_modules/.bin/esbuild").with_extension(if cfg!(windows) { "cmd" } else { "" }));
    esbuild.current_dir(&folder).args([entry, "--bundle", "--minify", "--jsx=automatic", "--log-level=error"]);
    let built = esbuild.arg(format!("--outdir={}", out.display())).status();
    assert!(built.expect("the widgets are installed: `cargo xtask test` does that").success());

    let site = Site::serving(out.to_str().unwrap()).await;
    let name = entry.split('.').next().unwrap();
    site.page(
        "/",
        &format!(
            "<link rel=stylesheet href={name}.css><pre id=state></pre><div id=app></div><script src={name}.js></script>"
        ),
    );
    Page::at(site, "/", Page::trusting()).await
}

#[tokio::test]
async fn material_ui() {
    let mut page = open("mui.jsx").await;
    page.fill("Name", "Ada").await;
    page.click("Size").await;
    assert_eq!((page.find("Large").role, page.find("Large").region), (Role::Option, Region::Popup));
    page.click("Large").await;
    assert_eq!(page.find("Size").value, "Large");
    page.fill("City", "Pe").await;
    page.click("Perth").await;
    page.click("Alerts").await;
    page.fill("Volume", "40").await;
    page.click("Review").await;
    assert!(page.find("Name").is(State::COVERED) && page.find("Agree").region == Region::Dialog);
    page.click("Agree").await;
    page.shows("Ada Large Perth true 40 agreed");
    page.close().await;
}

#[tokio::test]
async fn react_select_a_calendar_a_virtual_list_and_bare_handlers() {
    let mut page = open("react.jsx").await;
    page.fill("Flavour", "van").await;
    page.click("Vanilla").await;
    assert_eq!(page.find("Flavour").value, "Vanilla");
    page.click("Day").await;
    page.click("Choose Friday, March 14th, 2031").await;
    assert!(page.find("Twice").is(State::DOUBLE_CLICKABLE));
    page.on(Operation::DoubleClick, "Twice", None).await;
    while page.lookup("Entry 40").is_none() {
        assert!(!page.does(Operation::ScrollDown).await.diff.is_empty(), "{}", page.outline());
    }
    page.click("Entry 40").await;
    page.shows("Vanilla 14 twice 40");
    page.close().await;
}

#[tokio::test]
async fn vue_with_element_plus() {
    let mut page = open("vue.js").await;
    page.fill("Name", "Ada").await;
    page.click("Fruit").await;
    page.click("Pear").await;
    assert_eq!(page.find("Fruit").value, "Pear");
    page.click("Gift").await;
    page.click("Express").await;
    page.on(Operation::Hover, "More", None).await;
    assert_eq!(page.click("Archive").await.diff.notices[0].text, "Archived");
    page.shows("Ada Pear true true archive");
    page.close().await;
}

#[tokio::test]
async fn shoelace_web_components() {
    let mut page = open("shoelace.js").await;
    page.fill("Name", "Ada").await;
    page.click("Size").await;
    page.click("Large").await;
    page.click("Gift").await;
    page.click("Done").await;
    page.shows("Ada large true");
    page.close().await;
}

#[tokio::test]
async fn jquery_select2_bootstrap_quill_and_a_masked_field() {
    let mut page = open("classic.js").await;
    page.click("Country").await;
    page.click("Peru").await;
    assert_eq!(page.find("Actions").conceals, "Copy | Move");
    page.click("Actions").await;
    page.click("Move").await;
    page.click("Star").await;
    page.fill("Phone", "5550100199").await;
    page.fill("Story", "Once").await;
    page.on(Operation::AppendText, "Story", Some("Twice")).await;
    page.click("Done").await;
    page.shows("Peru Move starred (555) 010-0199 Once/Twice/");
    page.close().await;
}
