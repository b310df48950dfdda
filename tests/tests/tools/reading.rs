//! The readings, and snapshots of pages too long to show.

use katai_tests::Page;
use katai_tools::Standing;
use serde_json::{Value, json};

use crate::{Agent, assert_has, unnumbered};

const CATALOGUE: &str = r#"<header><nav><a href="/">Home</a> <a href="/about">About us</a></nav></header><main><h1>Teapots</h1>
    <p>Made by <em>hand</em>, see <a href="/how?utm_source=list&step=2">how</a>.<span hidden>Never shown</span></p>
    <pre>if hot:
    pour()</pre><div id="host"></div><iframe src="OTHER_SITE/frame"></iframe>
    <div class="grid"><div class="line">CARD_1 CARD_2</div><div class="line">CARD_3 CARD_4</div></div>
    <a href="/?page=2&gclid=x">Next ›</a>
    <table><caption>Sizes</caption><thead><tr><th rowspan="2">Size<th colspan="2">Holds<tr><th>Cups<th>Share</thead>
      <tr><td rowspan="2">Small<td>2<td>12.5%<tr><td>1,200<td>—</table>
    <form action="/join" method="post"><label>Email <input type="email" required></label><button>Join</button></form>
    </main><footer>All rights kept</footer>
    <script>host.attachShadow({mode: 'open'}).innerHTML = '<p>In a shadow</p>'</script>"#;

#[tokio::test]
async fn a_page_is_read_in_each_format() {
    let agent = Agent::new(Page::trusting()).await;
    agent.site.page("/frame", "<p>In a frame</p>");
    let card = |number: usize| {
        let price = ["$9.50", "$1,200", "$7", "$30"][number - 1];
        format!(
            r#"<div class="card"><h3><a href="/pot/{number}?fbclid=z">Pot {number}</a></h3><span><span>{}</span><span>{}</span></span>
            <p class="card-brand">Kiln & Co</p><p>Stock: {number}</p><button>Add</button></div>"#,
            &price[..1],
            &price[1..]
        )
    };
    agent
        .open(
            &(1..=4).fold(CATALOGUE.to_owned(), |page, number| page.replace(&format!("CARD_{number}"), &card(number))),
        )
        .await;
    let url = |path| agent.site.url(path);
    let read = async |kind| agent.ok("read", json!({"kind": kind})).await;
    let json = async |kind| serde_json::from_str::<Value>(&unnumbered(&read(kind).await)).unwrap();

    let markdown = read("markdown").await;
    let prose =
        format!("# Teapots\n\nMade by *hand*, see [how]({}).\n\n```\nif hot:\n    pour()\n```", url("/how?step=2"));
    assert_has(
        &markdown,
        &[&prose, "In a shadow\n\nIn a frame", "| Size | Holds Cups | Holds Share |", "| Small | 1,200 | — |"],
    );
    assert!(!["Never shown", "About us", "All rights"].iter().any(|text| markdown.contains(text)), "{markdown}");
    assert_has(
        &read("text").await,
        &["Home About us\nTeapots\nMade by hand, see how.\n", "Small\t2\t12.5%\n", "All rights kept"],
    );

    assert_eq!(json("links").await["links"][2], json!({"ref": "e", "text": "how", "url": url("/how?step=2")}));
    let fields = json!([{"ref": "e", "name": "Email", "type": "textbox", "required": true}, {"ref": "e", "name": "Join", "type": "submit"}]);
    assert_eq!(json("forms").await["forms"][0]["fields"], fields);
    let table = json!({"caption": "Sizes", "columns": ["Size", "Holds Cups", "Holds Share"], "units": {"Holds Share": "%"},
        "rows": [["Small", 2, 12.5], ["Small", 1200, null]]});
    assert_eq!(json("tables").await["tables"], json!([table]));
    let mut rows = json("rows").await;
    assert_eq!((rows["rows"].as_array().unwrap().len(), &rows["next"]), (4, &json!(url("/?page=2"))), "{rows}");
    assert_eq!(rows["rows"][1].as_object_mut().unwrap().remove("refs"), Some(json!({"e": "Add"})));
    let second = json!({"title": "Pot 2", "price": 1200, "currency": "$", "brand": "Kiln & Co", "stock": 2, "url": url("/pot/2")});
    assert_eq!(rows["rows"][1], second);
    let found = agent.ok("read", json!({"kind": "rows", "filter": "pot 3"})).await;
    assert_eq!(found.matches("title").count(), 1, "{found}");
    agent.tools.close().await;
}

#[tokio::test]
async fn a_long_or_deep_page_is_folded_and_the_rest_can_be_reached() {
    let agent = Agent::new(Page::trusting()).await;
    let entries: String =
        (0..700).map(|at| format!("<p>Entry {at} of the long list, <a href='/{at}'>Open {at}</a></p>")).collect();
    let deep = "<blockquote><b>".repeat(140);
    let page = format!(
        "<h1>Long</h1>{entries}<h2>Ending</h2><input aria-label='Last field'><p>{}</p>{deep}Deep down",
        "語".repeat(9000)
    );
    let first = agent.open(&page).await;
    assert!(first.len() <= 12_100, "{} bytes", first.len());
    assert_has(&first, &["Entry 0 of", "## Ending", "[e textbox \"Last field\"]"]);
    let from: usize = first.split_once(" lines from ").unwrap().1.lines().next().unwrap().parse().unwrap();
    assert!(agent.ok("snapshot", json!({"from": from})).await.starts_with(&format!("Entry {} of", from - 1)));
    assert!(
        unnumbered(&agent.ok("find", json!({"description": "open 650"})).await).starts_with("[e link \"Open 650\"]")
    );
    agent.ok("act", json!({"action": "scroll", "target": "Open 650"})).await;
    assert_has(&agent.ok("snapshot", json!({"bytes": 3000})).await, &["Entry 650 of"]);

    let page = async |number: usize| agent.ok("read", json!({"kind": "markdown", "page": number})).await;
    let count: usize = page(1).await.rsplit_once("[page 1 of ").unwrap().1.trim_end_matches(']').parse().unwrap();
    assert_has(&page(count).await, &["Deep down"]);
    agent.ends(Standing::BadInput, "read", json!({"kind": "markdown", "page": count + 1})).await;
    agent.tools.close().await;
}
