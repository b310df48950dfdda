//! A site's cookies, which pass between the browser and plain HTTP.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use katai_browser::Cookie;
use serde::{Deserialize, Serialize};
use url::Url;

use katai_engine::is_loopback;

/// Chrome forgets a session's cookies when it closes, so this, and not its profile, has the last word.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Jar {
    pub cookies: Vec<Cookie>,
    /// How the browser introduced itself. Some sites tie a login to that.
    pub client: BTreeMap<String, String>,
}

impl Jar {
    /// The `Cookie` header for this address.
    pub fn header(&self, url: &Url) -> Option<String> {
        let mut cookies: Vec<&Cookie> = self.cookies.iter().filter(|it| is_live(it) && goes_to(it, url)).collect();
        cookies.sort_by_key(|cookie| std::cmp::Reverse(cookie.path.len()));
        let pairs: Vec<String> = cookies.iter().map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    /// Takes in a `Set-Cookie` header that came from this address.
    pub fn hear(&mut self, set_cookie: &str, url: &Url) {
        let Some(cookie) = parse(set_cookie, url) else { return };
        let is_same = |it: &Cookie| (&it.name, &it.domain, &it.path) == (&cookie.name, &cookie.domain, &cookie.path);
        match self.cookies.iter().position(is_same) {
            Some(at) => self.cookies[at] = cookie,
            None => self.cookies.push(cookie),
        }
        self.cookies.retain(is_live);
    }
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

fn is_live(cookie: &Cookie) -> bool {
    cookie.expires.is_none_or(|expires| expires > seconds(SystemTime::now()))
}

fn covers(domain: &str, url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    domain
        .strip_prefix('.')
        .map_or(host == domain, |bare| host == bare || url.domain().is_some() && host.ends_with(domain))
}

fn goes_to(cookie: &Cookie, url: &Url) -> bool {
    let is_within = |rest: &str| rest.is_empty() || rest.starts_with('/') || cookie.path.ends_with('/');
    covers(&cookie.domain, url)
        && url.path().strip_prefix(&cookie.path).is_some_and(is_within)
        && (!cookie.secure || url.scheme() == "https" || is_loopback(url.as_str()))
}

fn parse(header: &str, url: &Url) -> Option<Cookie> {
    let mut parts = header.split(';').map(|part| part.split_once('=').unwrap_or((part, "")));
    let (name, value) =
        parts.next().filter(|(name, _)| !name.trim().is_empty() && !header.contains(char::is_control))?;
    let attributes: BTreeMap<String, &str> =
        parts.map(|(name, value)| (name.trim().to_lowercase(), value.trim())).collect();
    let attribute = |name| attributes.get(name).copied().filter(|value| !value.is_empty());
    let wide = attribute("domain").map(|domain| domain.trim_start_matches('.').to_lowercase());
    let domain = match wide
        .filter(|domain| Some(&**domain) != url.host_str() || url.domain().is_some_and(|it| it.contains('.')))
    {
        Some(domain) => Some(format!(".{domain}")).filter(|wide| domain.contains('.') && covers(wide, url))?,
        None => url.host_str()?.into(),
    };
    let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
    let age = attribute("max-age").and_then(|age| age.parse::<i64>().ok());
    let date = || httpdate::parse_http_date(&attribute("expires")?.replace('-', " ")).ok();
    let rule = |rule: &&str| attribute("samesite").is_some_and(|given| given.eq_ignore_ascii_case(rule));
    Some(Cookie {
        name: name.trim().into(),
        value: value.trim().into(),
        domain,
        path: attribute("path").filter(|path| path.starts_with('/')).or(folder).unwrap_or("/").into(),
        expires: age.map(|age| seconds(SystemTime::now()) + age as f64).or_else(|| date().map(seconds)),
        secure: attributes.contains_key("secure"),
        http_only: attributes.contains_key("httponly"),
        same_site: ["Strict", "Lax", "None"].into_iter().find(rule).map(Into::into),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_goes_only_where_a_browser_would_send_it() {
        let url = |address| Url::parse(address).unwrap();
        let mut jar = Jar::default();
        for header in ["own=1", "wide=2; Domain=shop.test", "tls=3; Secure", "deep=4; Path=/cart", "x=5; Domain=b.test"]
        {
            jar.hear(header, &url("https://shop.test/"));
        }
        let sent = |jar: &Jar, address| jar.header(&url(address)).unwrap_or_default();
        assert_eq!(sent(&jar, "https://shop.test/cart/1"), "deep=4; own=1; wide=2; tls=3");
        assert_eq!(sent(&jar, "http://shop.test/carts"), "own=1; wide=2");
        assert_eq!(sent(&jar, "https://api.shop.test/"), "wide=2");
        assert_eq!(sent(&jar, "https://b.test/"), "");
        jar.hear("wide=; Domain=shop.test; Max-Age=0", &url("https://shop.test/"));
        jar.hear("own=; expires=Thu, 01-Jan-1970 00:00:01 GMT", &url("https://shop.test/"));
        assert_eq!(sent(&jar, "https://shop.test/"), "tls=3");
    }

    #[test]
    fn no_header_sets_a_cookie_for_another_site() {
        let bits = [
            "a",
            "=",
            "; ",
            "; Domain=",
            ".",
            "test",
            "shop.test",
            "b.test",
            "; Path=/",
            "; Max-Age=",
            "9",
            "語",
            "\r",
        ];
        let (mut random, mut jar) = (fastrand::Rng::with_seed(6), Jar::default());
        for _ in 0..3000 {
            let header: String = (0..random.usize(..9)).filter_map(|_| random.choice(bits)).collect();
            jar.hear(&header, &Url::parse("https://shop.test/a/b").unwrap());
        }
        assert!(
            jar.cookies.len() > 20 && jar.cookies.iter().all(|it| it.domain.trim_start_matches('.') == "shop.test")
        );
    }
}
