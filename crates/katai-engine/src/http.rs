//! The one HTTP client: its setup, when it tries again, and what it quotes of a refusal.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::Body;
use ureq::config::ConfigBuilder;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use url::{Host, Url};

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const QUOTED_CHARS: usize = 300;

type Answer = Result<Response<Body>, ureq::Error>;

/// TLS verified against the platform's roots, proxies from the environment, and error statuses returned as
/// responses. Finish it with `.build().new_agent()`.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but the other provider needs a long C build")]
pub fn http_config() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        .timeout_connect(Some(Duration::from_secs(15)))
        .user_agent(concat!("katai/", env!("CARGO_PKG_VERSION")))
}

/// The same for one server. A proxy from the environment is not asked for one on this machine.
pub fn http_config_for(address: &str) -> ConfigBuilder<AgentScope> {
    if is_loopback(address) { http_config().proxy(None) } else { http_config() }
}

pub fn is_loopback(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    })
}

/// Sends again after a 408, a 429, a 5xx or a broken connection, unless the pause would pass the deadline.
pub fn with_retries(deadline: Instant, mut send: impl FnMut() -> Answer) -> Answer {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    for tries in 0..RETRIES {
        let answer = send();
        let asked = match &answer {
            Ok(response) if matches!(response.status().as_u16(), 408 | 429 | 500..) => asked_pause(response),
            Err(ureq::Error::Io(error))
                if matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof) =>
            {
                None
            }
            _ => return answer,
        };
        let pause = asked.unwrap_or(FIRST_PAUSE * 2u32.pow(tries));
        if pause >= deadline.saturating_duration_since(Instant::now()) {
            return answer;
        }
        std::thread::sleep(pause);
    }
    send()
}

fn asked_pause(response: &Response<Body>) -> Option<Duration> {
    [("retry-after-ms", 1e-3), ("retry-after", 1.)].into_iter().find_map(|(name, seconds)| {
        let count: f64 = response.headers().get(name)?.to_str().ok()?.parse().ok()?;
        Duration::try_from_secs_f64(count * seconds).ok()
    })
}

/// The message in an error's body, wherever that server puts it. Some quote the key that they refuse.
pub fn complaint(body: &str, key: Option<&str>) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places =
        ["/error", "/error/message", "/0/error/message", "/message", "/detail", "/detail/message", "/detail/0/msg"];
    let message = places.into_iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body).trim();
    let message = key.filter(|key| !key.is_empty()).map_or_else(|| message.into(), |key| message.replace(key, "<key>"));
    message.chars().filter(|c| !c.is_control()).take(QUOTED_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_may_pass_is_tried_again_and_never_past_the_deadline() {
        let last_of = |answers: &[(u16, &str, &str)]| {
            let mut answers = answers.iter();
            let send = || match *answers.next().unwrap() {
                (0, ..) => Err(ureq::Error::Io(ErrorKind::ConnectionReset.into())),
                (status, name, value) => {
                    Ok(Response::builder().status(status).header(name, value).body(Body::builder().data("")).unwrap())
                }
            };
            with_retries(Instant::now() + Duration::from_secs(600), send).unwrap().status().as_u16()
        };
        let now = |status| (status, "retry-after-ms", "0.5");
        assert_eq!(last_of(&[now(0), now(408), now(529), now(200)]), 200);
        assert_eq!(last_of(&[now(502), now(502), now(502), now(503), now(200)]), 503);
        assert_eq!(last_of(&[now(401), now(200)]), 401);
        assert_eq!(last_of(&[(429, "retry-after", "3600"), now(200)]), 429);
    }
}
