//! Prints each page's snapshot as a line of JSON. The addresses are the arguments, or else the lines of stdin.

use std::io::{self, Write};

use katai_browser::{Browser, Launch, Options, Session};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut urls: Vec<String> = std::env::args().skip(1).collect();
    if urls.is_empty() {
        urls = io::stdin().lines().collect::<Result<_, _>>()?;
    }
    let browser = Browser::Launch(Launch { headless: true, ..Launch::default() });
    let mut session = Session::open(&browser, Options::default()).await?;
    for url in urls.iter().map(|url| url.trim()).filter(|url| !url.is_empty()) {
        match session.navigate(url).await {
            Ok(snapshot) => writeln!(io::stdout(), "{}", serde_json::to_string(&snapshot)?)?,
            Err(error) => eprintln!("{error}"),
        }
    }
    session.close().await;
    Ok(())
}
