//! The WASM module and its JavaScript twin.

use std::borrow::Cow;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use katai_browser::{Browser, Chrome, Result, Session, Tab, Transport, WebSocket};
use katai_core::laya::{self, Format};
use katai_core::{Ref, Snapshot};
use katai_tests::{Page, Site, launch};
use serde_json::{Value, json};

fn without_refs(snapshot: &Snapshot) -> Snapshot {
    let mut snapshot = Snapshot { url: String::new(), can_go_back: false, ..snapshot.clone() };
    snapshot.elements.iter_mut().for_each(|element| element.id = Ref(0));
    snapshot
}

/// The larger page needs several times the memory that the module starts with.
#[tokio::test]
async fn the_twin_works_where_wasm_is_forbidden_and_agrees_after_memory_grows() {
    for rows in [3, 2500] {
        let row = |n| {
            format!(
                "<tr><td><a href=/p/{n}>Part {n} தமிழ் 👩‍🌾</a><td>{}<td><input type=checkbox>",
                "it's 0.5 ".repeat(n % 20)
            )
        };
        let table: String = (0..rows).map(row).collect();
        let html = format!(
            "<meta charset=utf-8><base href=/base><h1>Parts</h1><input value=\"it's\" aria-label=Find><table>{table}</table>"
        );
        let site = Site::start().await;
        site.page("/wasm", &html);
        let policy = "default-src 'self'; require-trusted-types-for 'script'; report-uri /blocked";
        let strict = site.page_with_header("/twin", &html, "content-security-policy", policy);

        let mut page = Page::at(site, "/wasm", Page::trusting()).await;
        let from_wasm = (without_refs(&page.snapshot), page.session.option_lines(Format::V3).await.unwrap());
        assert_eq!(from_wasm.1, laya::option_lines(&page.snapshot, Format::V3));
        assert!(from_wasm.0.elements.len() > 2 * rows && from_wasm.1[0] == "[1] Find (textbox) = \"it's\"");

        page.snapshot = page.session.navigate(&strict).await.unwrap();
        let from_twin = (without_refs(&page.snapshot), page.session.option_lines(Format::V3).await.unwrap());
        assert!(from_twin == from_wasm, "they differ on {rows} rows");
        page.fill("Find", "bolt").await;
        assert_eq!(page.find("Find").value, "bolt");
        assert!(page.site.was_asked_for("/blocked"), "the policy did not forbid WASM");
        page.close().await;
    }
}

/// A new session has kept nothing, so it is the measure of one that has seen the page all along.
#[tokio::test]
async fn what_is_kept_between_snapshots_never_hides_a_change() {
    let html = r##"<style>.gone { display: none }</style><h1>Notes</h1><input id=f aria-label=Find><input id=t type=checkbox>
        <ul id=l><li id=a><a id=k href=/a>Alpha</a> first<li id=b><button>Beta</button> second</ul>
        <div id=d class=gone><p id=p><a href=/c>Gamma</a></div><pre><code><b id=c>code</b></code></pre><div id=h></div>
        <div id=s style="height:40px;overflow:auto"><p style="margin-bottom:90px"><a href=/u>Up</a><p><a href=/w>Down</a></div>
        <p style="margin-top:900px"><a href=/z>Zeta</a>"##;
    let changes = [
        "k.firstChild.data = 'Alef'",
        "k.href = '/alef'",
        "k.setAttribute('aria-label', 'First')",
        "f.value = 'tea'",
        "t.checked = true",
        "l.prepend(b)",
        "window.parked = a; a.remove()",
        "parked.firstChild.textContent = 'Omega'",
        "l.append(parked)",
        "p.innerHTML = '<button>Delta</button>'",
        "document.styleSheets[0].cssRules[0].style.display = 'block'",
        "document.styleSheets[0].insertRule('#b { visibility: hidden }')",
        "c.firstChild.data = 'other code'",
        "s.scrollTop = 200",
        "scrollTo(0, 700)",
        "scrollTo(0, 0)",
        "for (let n = 0; n < 3000; n++) d.dataset.n = n",
        "p.firstChild.textContent = 'Epsilon'",
        "h.attachShadow({ mode: 'open' }).innerHTML = '<button>Inner</button>'",
        "h.shadowRoot.firstChild.setAttribute('aria-label', 'Within')",
    ];
    let chrome = Chrome::launch(&launch()).await.unwrap();
    let browser = Browser::Attach { url: chrome.http_url(), tab: Tab::Current };
    let site = Site::start().await;
    let mut watching = Session::open(&browser, Page::trusting()).await.unwrap();
    let (socket, _events) = WebSocket::connect(chrome.socket_url()).await.unwrap();
    let targets = socket.send(None, "Target.getTargets".into(), json!({})).await.unwrap();
    let tab = targets["targetInfos"].as_array().unwrap().iter().find(|target| target["type"] == "page").unwrap();
    let attach = json!({"targetId": tab["targetId"], "flatten": true});
    let attached = socket.send(None, "Target.attachToTarget".into(), attach).await.unwrap();
    for policy in ["img-src *", "script-src 'self'"] {
        watching.navigate(&site.page_with_header("/", html, "content-security-policy", policy)).await.unwrap();
        for change in changes {
            watching.observe().await.unwrap();
            let run =
                socket.send(attached["sessionId"].as_str(), "Runtime.evaluate".into(), json!({"expression": change}));
            assert_eq!(run.await.unwrap().get("exceptionDetails"), None, "{change}");
            let kept = without_refs(&watching.observe().await.unwrap());
            let mut new = Session::open(&browser, Page::trusting()).await.unwrap();
            assert_eq!(kept, without_refs(&new.observe().await.unwrap()), "{change}");
            new.close().await;
        }
    }
}

/// Counts the bytes of commands and of their answers.
struct Metered(WebSocket, Arc<AtomicUsize>);

impl Transport for Metered {
    fn send(
        &self,
        session: Option<&str>,
        method: Cow<'static, str>,
        params: Value,
    ) -> Pin<Box<dyn Future<Output = Result<Value>> + Send>> {
        let bytes = self.1.clone();
        bytes.fetch_add(params.to_string().len(), Ordering::SeqCst);
        let answer = self.0.send(session, method, params);
        Box::pin(async move { answer.await.inspect(|it| _ = bytes.fetch_add(it.to_string().len(), Ordering::SeqCst)) })
    }
}

#[tokio::test]
async fn neither_the_module_nor_an_unchanged_page_crosses_the_transport_twice() {
    const LITTLE: usize = 30_000;
    let (chrome, site) = (Chrome::launch(&launch()).await.unwrap(), Site::start().await);
    let ((socket, events), bytes) = (WebSocket::connect(chrome.socket_url()).await.unwrap(), Arc::default());
    let mut session =
        Session::over(Metered(socket, Arc::clone(&bytes)), events, Tab::New, Page::trusting()).await.unwrap();
    for policy in ["img-src *", "script-src 'self'"] {
        let url = site.page_with_header("/", "<a href=/next>Next</a>", "content-security-policy", policy);
        session.navigate(&url).await.unwrap();
        assert!(bytes.swap(0, Ordering::SeqCst) > 10 * LITTLE);
        assert_eq!(session.navigate(&site.other_url("/")).await.unwrap().elements[0].name, "Next");
        assert!(bytes.swap(0, Ordering::SeqCst) < LITTLE, "{policy}");
    }
    let links: String = (0..2000).map(|row| format!("<p><a href=/part/{row}>Part {row}</a>")).collect();
    let first = session.navigate(&site.page("/parts", &links)).await.unwrap();
    assert!(bytes.swap(0, Ordering::SeqCst) > 3 * LITTLE);
    assert_eq!(session.observe().await.unwrap(), first);
    assert!(bytes.load(Ordering::SeqCst) < LITTLE);
}
