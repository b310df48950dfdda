//! A request with the site's cookies and no browser.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use katai_browser::{Policy, only_reads, origin};
use ureq::http;
use url::Url;

use crate::jar::Jar;

const MOST_REDIRECTS: usize = 8;
const MOST_BYTES: u64 = 8 << 20;

/// Why plain HTTP did not answer as the browser would.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Miss {
    #[error("the request failed: {0}")]
    Failed(String),
    #[error("the site answered HTTP {0}")]
    Status(u16),
    #[error("the request leads off the site, to {0}")]
    OffSite(String),
    #[error("the request may change something on the site")]
    Writes,
    #[error("the site redirects without end")]
    Circles,
    #[error("the answer is over {} MB", MOST_BYTES >> 20)]
    TooLarge,
    #[error("the answer is not UTF-8 text")]
    NotText,
    #[error("the site asks for a login")]
    Login,
    #[error("the page does not have its rows in the learned place")]
    Moved,
    #[error("another list on the page answers better than the learned one")]
    OtherList,
    #[error("the page is of a kind that the browser has not yet confirmed")]
    Unproven,
    #[error("the answer shows no sign of the query")]
    Unrelated,
    #[error("too few rows to learn from")]
    TooFew,
    #[error("the answer is no longer JSON of the learned form")]
    OtherJson,
    #[error("plain HTTP does not show what the browser shows")]
    Differs,
    #[error("the page made no request that can be repeated")]
    NoRequest,
    #[error("the request has something personal in it")]
    Personal,
    #[error("the route reads JSON, and filters are in the page")]
    NoPage,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    /// With one, it is a POST.
    pub body: Option<String>,
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self { url, headers: BTreeMap::new(), body: None }
    }
}

pub struct Response {
    pub was_redirected: bool,
    /// After any redirects.
    pub url: Url,
    pub text: String,
}

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    site: Url,
    policy: Policy,
}

impl Client {
    pub fn new(site: &Url, policy: &Policy, timeout: Duration) -> Self {
        let config = katai_engine::http_config_for(site.as_str()).max_redirects(0).timeout_global(Some(timeout));
        Self { agent: config.build().new_agent(), site: site.clone(), policy: policy.clone() }
    }

    /// On a thread of its own, so that a signal is heard meanwhile. The jar comes back with what the site has set.
    pub async fn fetch_apart(self, request: Request, mut jar: Jar) -> (Result<Response, Miss>, Jar) {
        let fetch = tokio::task::spawn_blocking(move || (self.fetch(request, &mut jar), jar));
        fetch.await.expect("a request does not panic")
    }

    /// A route may have been imported, so each hop is checked: it only reads, and stays on the site.
    fn fetch(&self, mut request: Request, jar: &mut Jar) -> Result<Response, Miss> {
        for hop in 0..=MOST_REDIRECTS {
            self.check(&request)?;
            let response = self.send(&request, jar).map_err(failed)?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            for set_cookie in response.headers().get_all("set-cookie") {
                jar.hear(&String::from_utf8_lossy(set_cookie.as_bytes()), &request.url);
            }
            match (response.status().as_u16(), header("location").and_then(|to| request.url.join(to).ok())) {
                (307 | 308, Some(url)) => request.url = url,
                (301..=303, Some(url)) => request = Request::get(url),
                (200, _) => {
                    let encoding = header("content-encoding").map(str::to_ascii_lowercase);
                    let body = response.into_body().into_reader();
                    let text = match encoding.as_deref() {
                        Some("zstd") => read(zstd::Decoder::new(body).map_err(failed)?),
                        Some("gzip") => read(flate2::read::MultiGzDecoder::new(body)),
                        _ => read(body),
                    }?;
                    return Ok(Response { was_redirected: hop > 0, url: request.url, text });
                }
                (status, _) => return Err(Miss::Status(status)),
            }
        }
        Err(Miss::Circles)
    }

    fn check(&self, request: &Request) -> Result<(), Miss> {
        let (to, site) = (origin(request.url.as_str()), origin(self.site.as_str()));
        // On one machine, another port is another program.
        let is_neighbour = to.port.is_some() && to.port != site.port;
        let is_own = to.is_on_site(&site) && !is_neighbour || self.policy.allowed_domains.contains(&to.host);
        if !is_own || self.policy.may_open(&to, &site).is_err() {
            return Err(Miss::OffSite(request.url.origin().ascii_serialization()));
        }
        let kind = request.headers.get("content-type").map_or("", String::as_str);
        let overrides = request.headers.keys().any(|name| !crate::pattern::is_kept_header(name));
        let writes = request.body.as_ref().is_some_and(|body| !only_reads(request.url.as_str(), kind, body));
        if writes || overrides { Err(Miss::Writes) } else { Ok(()) }
    }

    fn send(&self, request: &Request, jar: &Jar) -> Result<http::Response<ureq::Body>, ureq::Error> {
        let mut url = request.url.clone();
        url.set_fragment(None);
        let mut headers = jar.client.clone();
        headers.insert("accept".into(), "text/html,application/xhtml+xml,*/*;q=0.8".into());
        headers.insert("accept-encoding".into(), "zstd, gzip".into());
        headers.extend(request.headers.clone());
        headers.extend(jar.header(&url).map(|cookies| ("cookie".into(), cookies)));
        let head = headers.iter().fold(http::Request::builder(), |head, (name, value)| head.header(name, value));
        match &request.body {
            Some(body) => self.agent.run(head.method("POST").uri(url.as_str()).body(body)?),
            None => self.agent.run(head.uri(url.as_str()).body(())?),
        }
    }
}

fn failed(error: impl std::fmt::Display) -> Miss {
    Miss::Failed(error.to_string())
}

fn read(body: impl Read) -> Result<String, Miss> {
    let mut bytes = Vec::new();
    body.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(Miss::TooLarge);
    }
    let text = String::from_utf8(bytes).map_err(|_| Miss::NotText)?;
    Ok(text.strip_prefix('\u{feff}').map(Into::into).unwrap_or(text))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};

    use super::*;

    #[test]
    fn a_packed_answer_is_unpacked_but_only_up_to_the_limit() {
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Url::parse(&format!("http://{}/", server.local_addr().unwrap())).unwrap();
        std::thread::spawn(move || {
            for (stream, length) in server.incoming().flatten().zip([3, MOST_BYTES as usize + 1]) {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                (&stream).write_all(b"HTTP/1.0 200 OK\r\ncontent-encoding: gzip\r\n\r\n").unwrap();
                flate2::write::GzEncoder::new(stream, flate2::Compression::fast()).write_all(&vec![b'a'; length]).ok();
            }
        });
        let client = Client::new(&site, &Policy::default(), Duration::from_secs(120));
        let fetch = || client.fetch(Request::get(site.clone()), &mut Jar::default()).map(|response| response.text);
        assert_eq!([fetch(), fetch()], [Ok("aaa".into()), Err(Miss::TooLarge)]);
    }
}
