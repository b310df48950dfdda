//! The browser's cookies, for a caller that also speaks to the site without it.

use chromiumoxide::cdp::browser_protocol::storage::{ClearCookiesParams, GetCookiesParams, SetCookiesParams};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Session;
use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, it goes to subdomains too.
    pub domain: String,
    pub path: String,
    /// In seconds since 1970. Without it, the cookie lasts for a session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    pub secure: bool,
    pub http_only: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

impl Session {
    /// Those of every site, apart from the ones that are partitioned.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        let answer = self.link.browser(None, GetCookiesParams::default()).await?;
        let listed = answer["cookies"].as_array().into_iter().flatten().filter(|it| it.get("partitionKey").is_none());
        let cookies = listed.filter_map(|cookie| Cookie::deserialize(cookie).ok());
        Ok(cookies.map(|cookie| Cookie { expires: cookie.expires.filter(|&at| at > 0.), ..cookie }).collect())
    }

    pub async fn replace_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        self.link.browser(None, ClearCookiesParams::default()).await?;
        // One at a time, so that a cookie that the browser refuses does not take the others with it.
        for cookie in cookies.iter().filter_map(|cookie| serde_json::from_value(json!(cookie)).ok()) {
            self.link.monitor.post(None, SetCookiesParams::new(vec![cookie]));
        }
        self.cookies().await.map(drop)
    }

    /// The headers by which the browser has introduced itself, since [`Session::keep_log`].
    pub fn introduction(&self) -> Vec<(String, String)> {
        self.link.state().log.as_ref().map(|log| log.introduction.clone()).unwrap_or_default()
    }
}
