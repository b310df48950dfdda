//! The picture, its boxes and the table of candidates.

use katai_tests::Site;
use katai_tests::console::{Console, Viewer};

/// Waits until the box for this row lies on pixels of this colour, out to its corners.
async fn box_covers(viewer: &Viewer, name: &str, channel: usize) -> f64 {
    let covers = format!(
        "(() => {{
            const box = $(`rect[data-ref='${{$('[role=row]', {name:?}).dataset.ref}}']`).getBoundingClientRect();
            const canvas = $('canvas'), frame = canvas.getBoundingClientRect(), scale = canvas.width / frame.width;
            const isOurs = (x, y) => [...canvas.getContext('2d').getImageData((x - frame.x) * scale, (y - frame.y) * scale, 1, 1).data]
                .slice(0, 3).every((value, channel) => value > 127 == (channel == {channel}));
            const corners = (inset) => [isOurs(box.left + inset, box.top + inset), isOurs(box.right - inset, box.bottom - inset)];
            return corners(4).every(Boolean) && !corners(-4).some(Boolean) && (box.y - frame.y) * scale;
        }})()"
    );
    viewer.until(&covers).await.as_f64().unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn boxes_stay_on_their_elements_and_the_table_holds_thousands() {
    let site = Site::start().await;
    let button = |name, colour| {
        format!(
            "<button style='all: unset; display: block; width: 200px; height: 80px; background: {colour}; color: {colour}'>{name}</button>"
        )
    };
    site.page("/frame", &button("Marked inner", "#00f"));
    let page = format!(
        "<body style='margin: 250px 60px; height: 3000px'>{}<br><iframe src=OTHER_SITE/frame></iframe> <input aria-label=Words>",
        button("Marked outer", "#f00")
    );
    let console = Console::start(Console::command());
    let _frozen = console.frozen_viewer();
    let viewer = Viewer::open(&console.url).await;
    viewer.begin("Press the outer one", &site.page("/", &page), "Predict only").await;
    let before = box_covers(&viewer, "Marked outer", 0).await;
    box_covers(&viewer, "Marked inner", 2).await;

    viewer.mouse("mouseWheel", viewer.middle("$('canvas')").await, 150.0).await;
    viewer.sees("[role=row]", "60, 100 · 200×80").await;
    assert!((before - box_covers(&viewer, "Marked outer", 0).await - 150.0).abs() < 2.0);
    viewer.resize(1700, 900).await;
    box_covers(&viewer, "Marked inner", 2).await;

    let row = "$('[role=row]', 'Marked inner')";
    viewer.mouse("mouseMoved", viewer.middle(row).await, 0.0).await;
    viewer.until(&format!("$('rect[data-lit]')?.dataset.lit == {row}.dataset.ref")).await;
    let outer = "$(`rect[data-ref='${$('[role=row]', 'Marked outer').dataset.ref}']`)";
    viewer.mouse("mouseMoved", viewer.middle(outer).await, 0.0).await;
    viewer.sees("[role=row][data-lit]", "Marked outer").await;
    viewer.press("Boxes").await;
    viewer.until("!$('rect[data-ref]')").await;

    viewer.choose("Role", "button").await;
    viewer.sees("p", "2 of 3 elements").await;
    viewer.choose("Operation", "TYPE_TEXT").await;
    viewer.sees("p", "No element matches").await;
    viewer.choose("Role", "").await;
    viewer.sees("[role=row]", "Words").await;
    viewer.choose("Operation", "").await;

    viewer.press("Stop").await;
    let links: String = (1..=5000).map(|number| format!("<a href=/{number}>Item {number}</a><br>")).collect();
    viewer.begin("Open item 12", &site.page("/long", &links), "Step").await;
    viewer.rests("paused", 1).await;
    viewer.press("Stop").await;
    viewer.begin("Open item 13", &site.url("/long"), "Predict only").await;
    viewer.sees("p", "5,000 elements").await;
    viewer.rests("paused", 0).await;
    viewer.mouse("mouseWheel", viewer.middle("$('[role=table]')").await, 1e6).await;
    viewer.until("$('[aria-rowindex=\"5001\"]') && $$('[role=row]').length < 50").await;
    viewer.fill("[type=search]", "item 4321").await;
    viewer.sees("[role=row]", "Item 4321").await;
    viewer.close().await;
    console.stop();
}
