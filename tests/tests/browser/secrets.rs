//! A secret reaches the keyboard and nothing else.

use katai_browser::{Browser, Challenge, Error, Launch, Obstacle, Options, Secrets, Session, named_profile};
use katai_core::Operation;
use katai_tests::{Page, Site, launch};

const SECRET: &str = "oak&Elm \"7\" leaf";

fn options() -> Options {
    Options { secrets: Secrets::new(|name| (name == "key").then(|| SECRET.into())), ..Page::trusting() }
}

#[tokio::test]
async fn a_secret_is_typed_and_never_shown() {
    let html = r##"<form action=/in><input name=k aria-label=Key oninput="o.textContent = document.title = 'Is it ' + this.value">
        <button onclick="alert(k.value)">Enter</button></form><p id=o role=status></p>"##;
    let mut page = Page::with(options(), html).await;
    assert!(page.session.screenshot().await.unwrap().is_some_and(|jpeg| jpeg.starts_with(&[0xff, 0xd8])));
    let typed = page.fill("Key", "{{key}}").await;
    assert_eq!((&*page.find("Key").value, &*page.snapshot.title), ("{{key}}", "Is it {{key}}"));
    assert_eq!(page.session.screenshot().await.unwrap(), None);
    let sent = page.click("Enter").await;
    assert!(page.site.was_asked_for("/in?k=oak%26Elm+%227%22+leaf"));
    assert!(!format!("{typed:?}{sent:?}").contains("oak"), "{typed:?}{sent:?}");
    page.close().await;
}

#[tokio::test]
async fn a_secret_is_typed_only_on_the_starting_site() {
    let site = Site::start().await;
    site.page("/frame", "<input aria-label=Framed>");
    site.page("/", "<input aria-label=Own><iframe src=OTHER_SITE/frame></iframe>");
    let mut page = Page::at(site, "/", options()).await;
    let off_site = Obstacle::SecretOffSite { name: "key".into(), host: "localhost".into() };
    assert_eq!(page.try_on(Operation::TypeText, "Framed", Some("{{key}}")).await.unwrap_err(), off_site);
    let missing = Obstacle::SecretMissing { name: "pin".into() };
    assert_eq!(page.try_on(Operation::TypeText, "Own", Some("{{pin}}")).await.unwrap_err(), missing);
    assert!(page.snapshot.elements.iter().all(|element| element.value.is_empty()));
    page.close().await;
}

#[tokio::test]
async fn a_password_stays_masked_when_the_page_reveals_it() {
    let mut page = Page::of("<input id=p type=password aria-label=Password value=prefilled><button onclick=\"p.type = 'text'\">Show</button>").await;
    assert!(page.session.screenshot().await.unwrap().is_some());
    assert!(!format!("{:?}", page.click("Show").await).contains("prefilled"));
    assert_eq!(page.session.screenshot().await.unwrap(), None);
    page.fill("Password", "").await;
    assert!(page.session.screenshot().await.unwrap().is_some());
    page.close().await;
}

#[tokio::test]
async fn a_captcha_is_left_to_a_person() {
    let mut page = Page::of("<label><input type=checkbox> I'm not a robot</label>").await;
    assert_eq!(Challenge::on(&page.snapshot), Some(Challenge::Captcha));
    assert_eq!(page.try_click("I'm not a robot").await.unwrap_err(), Obstacle::NeedsHuman(Challenge::Captcha));
    assert!(!page.session.hand_over().await.unwrap(), "a headless browser has no window");
    page.close().await;
}

#[tokio::test]
async fn a_named_profile_keeps_a_login_for_its_owner_alone() {
    let home = tempfile::tempdir().unwrap();
    assert!(matches!(named_profile(home.path(), "../work"), Err(Error::ProfileName(_))));
    let folder = named_profile(home.path(), "work").unwrap();
    let browser = Browser::Launch(Launch { profile: Some(folder.clone()), ..launch() });
    let site = Site::start().await;

    let mut first = Session::open(&browser, Options::default()).await.unwrap();
    first.navigate(&site.page_with_header("/in", "In", "set-cookie", "user=ada; Max-Age=600")).await.unwrap();
    assert!(matches!(Session::open(&browser, Options::default()).await, Err(Error::ProfileInUse(_))));
    first.close().await;

    let mut second = Session::open(&browser, Options::default()).await.unwrap();
    let snapshot =
        second.navigate(&site.page("/who", "<script>document.write(document.cookie)</script>")).await.unwrap();
    assert_eq!(snapshot.text, "user=ada");
    second.close().await;
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.metadata().unwrap()) & 0o777, 0o700);
}
