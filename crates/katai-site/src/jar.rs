//! A site's cookies, which pass between the browser and plain HTTP.

use std::collections::BTreeMap;
use std::time::UNIX_EPOCH;

use cookie_store::{CookieDomain, CookieExpiration, RawCookie};
use katai_browser::Cookie;
use serde::{Deserialize, Serialize};
use url::Url;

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

fn is_live(cookie: &Cookie) -> bool {
    cookie.expires.is_none_or(|expires| expires > UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64())
}

fn goes_to(cookie: &Cookie, url: &Url) -> bool {
    let mut raw = RawCookie::build((&cookie.name, &cookie.value)).path(&cookie.path).secure(cookie.secure).build();
    if cookie.domain.starts_with('.') {
        raw.set_domain(&cookie.domain);
    }
    let Ok(origin) = Url::parse(&format!("https://{}", cookie.domain.trim_start_matches('.'))) else { return false };
    cookie_store::Cookie::try_from_raw_cookie(&raw, &origin).is_ok_and(|cookie| cookie.matches(url))
}

/// The cookie as Chrome would keep it.
fn parse(header: &str, url: &Url) -> Option<Cookie> {
    let cookie = cookie_store::Cookie::parse(header, url).ok().filter(|_| !header.contains(char::is_control))?;
    let domain = match &cookie.domain {
        CookieDomain::Suffix(wide) if wide.contains('.') && url.domain().is_some() => format!(".{wide}"),
        domain => url.host_str().filter(|_| domain.host_is_identical(url))?.into(),
    };
    Some(Cookie {
        name: cookie.name().into(),
        value: cookie.value().into(),
        domain,
        path: (&cookie.path).into(),
        expires: match cookie.expires {
            CookieExpiration::AtUtc(time) => Some(time.unix_timestamp() as f64),
            CookieExpiration::SessionEnd => None,
        },
        secure: cookie.secure().unwrap_or_default(),
        http_only: cookie.http_only().unwrap_or_default(),
        same_site: cookie.same_site().map(|rule| rule.to_string()),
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
