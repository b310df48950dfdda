//! `cargo xtask bench breadth`: each feature through each interface that has it, on a page and on one ten times as
//! large. Its arguments are the script that starts Playwright's MCP server, which is the peer, and optionally a part of
//! the name of what to time.

#[cfg(unix)]
mod course;
#[cfg(unix)]
mod interfaces;

#[cfg(not(unix))]
fn main() {}

#[cfg(unix)]
fn main() {
    let peer = std::env::args().nth(1).expect("the path of Playwright MCP's cli.js");
    let home = tempfile::tempdir().unwrap();
    // SAFETY: there is no other thread yet. The extension's host can get its settings only by way of the browser.
    unsafe { std::env::set_var("KATAI_HOME", home.path()) };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let course = course::Course::start(home.path(), std::env::args().nth(2).unwrap_or_default()).await;
        interfaces::peers(&course, &peer).await;
        interfaces::library(&course).await;
        interfaces::command_line(&course).await;
        interfaces::server(&course).await;
        interfaces::mcp(&course).await;
        interfaces::extension(&course).await;
        interfaces::console(&course).await;
        course.timings.take().print();
    });
}
