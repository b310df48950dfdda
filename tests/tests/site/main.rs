//! `katai site`, as a user runs it against a shop.
#![cfg(unix)]

use std::path::{Path, PathBuf};

use katai_tests::command::{Finished, Katai, PATIENCE, within};
use katai_tests::fixtures::{dead_host, site_with};
use katai_tests::shop::{CODE, PASSWORD, PHANTOM, Shop};
use serde_json::{Value, json};
use tempfile::TempDir;

struct User<'a> {
    site: String,
    home: &'a Path,
}

impl<'a> User<'a> {
    fn of(site: &str, home: &'a TempDir) -> Self {
        Self { site: site.into(), home: home.path() }
    }

    fn katai(&self, args: &[&str]) -> Katai {
        Katai::new(args).env("KATAI_HOME", self.home).env("KATAI_CHECKPOINT", "/no/model")
    }

    fn command(&self, words: &str) -> Katai {
        self.katai(&[&*self.site].into_iter().chain(words.split_whitespace()).collect::<Vec<_>>())
    }

    fn tries(&self, words: &str) -> Finished {
        self.command(words).finish()
    }

    #[track_caller]
    fn does(&self, words: &str) -> Value {
        done(self.tries(words))
    }

    #[track_caller]
    fn does_without_chrome(&self, words: &str) -> Value {
        done(self.command(words).env("KATAI_CHROME", "/no/chrome").finish())
    }

    fn files_with(&self, text: &str) -> Vec<PathBuf> {
        let (mut found, mut left) = (Vec::new(), vec![self.home.to_owned()]);
        while let Some(path) = left.pop() {
            left.extend(std::fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            let has_it = std::fs::read(&path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text));
            found.extend(has_it.then_some(path));
        }
        found
    }
}

#[track_caller]
fn done(finished: Finished) -> Value {
    finished.ended("done", 0);
    finished.json()
}

fn column(answer: &Value, name: &str) -> Value {
    answer["rows"].as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_search_is_learned_needs_no_browser_is_shared_and_falls_back_when_the_site_changes() {
    let (shop, home) = (Shop::start(), TempDir::new().unwrap());
    let user = User::of(&shop.host, &home);
    let first = user.does("search teapot");
    let row = json!({"n": 2, "title": "Blue Teapot no. 4", "price": 9.5, "currency": "£", "url": format!("http://{}/p/4", shop.host)});
    assert_eq!((&first["via"], &first["count"], &first["rows"][1]), (&json!("browser"), &json!(10), &row), "{first}");
    // A site on this machine is not reached through a proxy.
    let (_socket, proxy) = dead_host();
    let mut again =
        done(user.command("search teapot").env("KATAI_CHROME", "/no/chrome").env("HTTP_PROXY", proxy).finish());
    assert_eq!(again["via"], "http");
    (again["via"], again["ms"]) = (first["via"].clone(), first["ms"].clone());
    assert_eq!(again, first);

    assert_eq!(column(&user.does_without_chrome("next"), "n"), json!([11, 12]));
    let last = user.does_without_chrome("next");
    assert_eq!(
        (column(&last, "n"), &last["rows"][3]["title"]),
        (json!([13, 14, 15, 16]), &json!("Blue Teapot no. 60"))
    );
    user.tries("next").ended("blocked", 1);
    assert!(user.does("open 2")["text"].as_str().unwrap().contains("Made to last, for £9.50"));
    assert!(user.does_without_chrome("open 13")["text"].as_str().unwrap().starts_with("# Red Teapot no. 48"));
    assert!(user.tries("open 17").ended("error", 2).contains("no row 17"));

    let filters = user.does_without_chrome("search kettle --filters");
    assert_eq!(filters["filters"], json!({"colour=Red": "Red ones", "colour=Blue": "Blue ones"}));
    assert_eq!(user.does_without_chrome("search kettle --filter colour=Blue")["count"], 8);
    user.tries("search kettle --filter green").ended("error", 2);
    assert_eq!(column(&user.does_without_chrome("search no. 63"), "title"), json!(["Blue Whisk no. 63"]));
    assert_eq!(user.does("search sieve")["rows"], json!([]));
    assert_eq!(user.does_without_chrome("search ladle")["rows"], json!([]));

    let exported = user.katai(&["flow", "export", &format!("{}/search", shop.host)]).finish().stdout;
    assert!(!exported.to_lowercase().contains("teapot") && !exported.contains("visit"), "{exported}");
    let elsewhere = TempDir::new().unwrap();
    let friend = User::of(&shop.host, &elsewhere);
    assert!(friend.katai(&["flow", "import", "verb.json"]).file("verb.json", &exported).finish().status.success());
    assert_eq!(friend.does_without_chrome("search teapot")["rows"], first["rows"]);

    // The old request now lists every product, in the same markup.
    shop.books().is_redesigned = true;
    let fallen = user.does("search teapot");
    assert_eq!(
        (&fallen["via"], &fallen["fell_back"]),
        (&json!("browser"), &json!("the answer shows no sign of the query"))
    );
    assert_eq!(fallen["rows"], first["rows"]);
    assert_eq!(user.does_without_chrome("search teapot")["rows"], first["rows"]);
}

#[test]
fn a_search_that_a_script_draws_is_learned_from_its_json_without_the_visitors_id() {
    let (shop, home) = (Shop::start(), TempDir::new().unwrap());
    let user = User::of(&format!("{}/live", shop.host), &home);
    let first = user.does("search apron");
    assert_eq!((&first["count"], &first["no_route"]), (&json!(5), &Value::Null), "{first}");
    let replayed = user.does_without_chrome("search blue whisk");
    assert_eq!(replayed["rows"][0]["price"], 13.25);
    assert_eq!(replayed["rows"], user.does("search blue whisk --browser")["rows"]);
    assert!(user.files_with("v-0.").iter().all(|file| !file.starts_with(home.path().join("workflows"))));
}

#[test]
fn what_sends_waits_for_approval_and_an_item_counts_as_added_only_once_the_cart_has_it() {
    let (shop, home) = (Shop::start(), TempDir::new().unwrap());
    let user = User::of(&shop.host, &home);
    let menu = user.does("");
    let verbs: Vec<&String> = menu["verbs"].as_object().unwrap().keys().collect();
    assert_eq!(verbs, ["search QUERY", "cart", "cart add ROW|URL", "orders", "forms", "login USER"]);
    user.does("search apron");
    user.tries("cart add 1").ended("needs_approval", 3);
    user.tries("submit 1 Message=Hello").ended("needs_approval", 3);
    assert_eq!(shop.books().posts, [""; 0]);

    assert_eq!(user.does("cart add 1 --yes")["in_cart"]["Item"], "Red Apron no. 2");
    assert_eq!(user.does("cart add 1 Quantity=2 --yes")["in_cart"]["Count"], 3);
    let reason = user.tries(&format!("cart add /p/{PHANTOM} --yes")).ended("unconfirmed", 1);
    assert!(reason.contains("the cart does not show it"), "{reason}");
    assert_eq!(user.does("cart")["rows"], user.does_without_chrome("cart")["rows"]);
    user.does("submit 1 Message=Hello about=Returns --yes");
    assert!(user.tries("logout --yes").ended("unconfirmed", 1).contains("the site was not told"));
    let books = shop.books();
    assert_eq!((books.posts.len(), books.messages.concat()), (4, "Returns: Hello".into()));
}

#[test]
fn a_login_waits_for_its_code_is_verified_and_logout_leaves_no_cookie() {
    let (shop, home) = (Shop::start(), TempDir::new().unwrap());
    let user = User::of(&shop.host, &home);
    // The browser of a login that waits outlives the command, and so must its folders.
    let lasting = |words| user.command(words).env("HOME", home.path()).env("TMPDIR", home.path());
    let gives = |words, secret: &str| lasting(words).stdin(&format!("{secret}\r\n")).finish();
    let browsers = || {
        let listing = std::process::Command::new("ps").args(["-A", "-ww", "-o", "args="]).output().unwrap().stdout;
        String::from_utf8_lossy(&listing)
            .lines()
            .filter(|it| it.contains(home.path().to_str().unwrap()))
            .collect::<String>()
    };
    let is_running = || !browsers().is_empty();
    assert_eq!(user.tries("orders").ended("blocked", 1), "the site asks for a login");
    assert!(gives("login ada --yes", "guess").ended("blocked", 1).contains("Wrong name or password"));
    gives("login ada --yes", PASSWORD).ended("needs_human", 3);
    assert!(is_running() && !browsers().contains("--remote-debugging-port"), "{}", browsers());
    let refused = gives("login code --yes", "111111");
    refused.ended("needs_human", 3);
    assert_eq!(refused.json()["refused"], "That code is incorrect");
    let verified = done(gives("login code --yes", CODE));
    assert_eq!(verified["verified_by"], format!("http://{}/orders", shop.host));

    assert_eq!(column(&user.does("orders"), "Number"), json!(["A-17", "A-21"]));
    assert_eq!(column(&user.does_without_chrome("orders"), "Number"), json!(["A-17", "A-21"]));
    let is_signed_in =
        || shop.books().visitors.iter().find(|(_, it)| it.is_signed_in).map(|(cookie, _)| cookie.clone());
    let cookie = is_signed_in().unwrap();
    assert!(!user.files_with(&cookie).is_empty() && user.files_with(PASSWORD).is_empty());

    user.does("logout --yes");
    assert!(within(PATIENCE, || !is_running()), "the login's browser was left behind");
    assert_eq!((is_signed_in(), user.files_with(&cookie)), (None, Vec::new()));
    assert!(!home.path().join("sites").join(shop.host.replace(':', "_")).exists());
    user.tries("login status").ended("blocked", 1);
}

#[test]
fn bad_input_and_a_route_that_writes_or_leaves_the_site_are_refused_before_anything_is_sent() {
    let (shop, other, home) = (Shop::start(), Shop::start(), TempDir::new().unwrap());
    let user = User::of(&shop.host, &home);
    for words in
        ["search", "open 0", "open 1", "login ada hunter2", "dance", "cart --filters", "--limit 0", "login ada"]
    {
        user.tries(words).ended("error", 2);
    }
    for (url, body, why) in [
        (format!("http://{}/write", shop.host), json!("text=${query}"), "may change something"),
        (format!("http://{}/find?q=${{query}}", other.host), Value::Null, "off the site"),
    ] {
        let verb = json!({
            "katai_workflow": 1, "name": "search", "site": shop.host, "start": format!("http://{}/", shop.host),
            "parameters": {"query": {}}, "steps": [], "route": {"url": url, "body": body, "reads": {"html": {}}},
        });
        let folder = home.path().join("workflows").join(shop.host.replace(':', "_"));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("search.json"), verb.to_string()).unwrap();
        let answer = user.command("search tea").env("KATAI_CHROME", "/no/chrome").finish().json();
        assert!(answer["fell_back"].as_str().unwrap().contains(why), "{answer}");
    }
    assert!(shop.books().visitors.is_empty() && other.books().visitors.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_search_in_the_page_is_waited_for_and_what_was_there_before_is_never_its_answer() {
    let cards = "<ul><li><a href=/a>All about tea</a> and more<li><a href=/b>Our tea rooms</a> and more</ul>";
    let script = "<script>
        const worker = new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(0), 4000)'])));
        worker.onmessage = () => box.onkeyup = () => {
            hits.innerHTML = [1, 2, 3].map(n => `<li><a href=/hit${n}>Brewing ${box.value}, part ${n}</a>`).join('');
            hits.insertAdjacentHTML('afterend', '<button>Next</button>');
        }</script>";
    let dialog = "<button onclick=pane.show()>Search</button>
        <dialog id=pane><input id=box type=search aria-label=Search><ol id=hits></ol></dialog>";
    let site = site_with(&[
        ("/", "<a href=/map aria-label='Site map'>☰</a>"),
        ("/map", &format!("{dialog}<main>{cards}</main>{script}")),
        ("/deaf", &format!("<input type=search aria-label=Search><main>{cards}</main>")),
    ])
    .await;
    let home = TempDir::new().unwrap();
    let user = User::of(&site.url(""), &home);
    assert_eq!(column(&user.does("search tea"), "url"), json!(["/hit1", "/hit2", "/hit3"].map(|it| site.url(it))));
    assert_eq!(user.tries("next").ended("blocked", 1), "the list has no more rows");
    User::of(&site.url("/deaf"), &home).tries("search tea").ended("unconfirmed", 1);
}
