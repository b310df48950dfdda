//! The one HTTP client setup.

use std::sync::Arc;
use std::time::Duration;

use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use url::{Host, Url};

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
