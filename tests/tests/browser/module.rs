//! The WASM module and its JavaScript twin.

use katai_core::laya::{self, Format};
use katai_core::{Ref, Snapshot};
use katai_tests::{Page, Site};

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
