//! The secret that a caller must show.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, Request};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use crate::{Error, Refusal};

/// An API key or a session's token. Parse one that the user gave, or make a [`Key::random`] one.
#[derive(Clone)]
pub struct Key(Arc<str>);

impl Key {
    /// 256 bits from the operating system, in hex, so that it can stand in a URL.
    pub fn random() -> Self {
        let mut bytes = [0_u8; 32];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into())
    }

    /// The secret itself, to hand to its owner. `Debug` hides it.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Compares in constant time.
    pub fn matches(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }

    /// Whether the request has `Authorization: Bearer KEY`.
    pub fn is_shown_by(&self, request: &Request) -> bool {
        bearer(request).is_some_and(|offered| self.matches(&offered))
    }

    /// Makes every route added so far answer 401 without `Authorization: Bearer KEY`. Later routes stay open.
    pub fn protect<S: Clone + Send + Sync + 'static>(&self, routes: Router<S>) -> Router<S> {
        self.guard(routes, bearer)
    }

    /// As [`Key::protect`], but `?token=KEY` also serves: links, images and WebSockets cannot set a header.
    pub fn protect_with_query<S: Clone + Send + Sync + 'static>(&self, routes: Router<S>) -> Router<S> {
        self.guard(routes, |request| bearer(request).or_else(|| query_token(request)))
    }

    fn guard<S>(&self, routes: Router<S>, offered: fn(&Request) -> Option<String>) -> Router<S>
    where
        S: Clone + Send + Sync + 'static,
    {
        let key = self.clone();
        routes.route_layer(from_fn(move |request: Request, next: Next| {
            let admitted = offered(&request).map(|offered| key.matches(&offered));
            async move {
                match admitted {
                    Some(true) => next.run(request).await,
                    Some(false) => unauthorized("the key is wrong"),
                    None => unauthorized("a key is needed: send it as `Authorization: Bearer KEY`"),
                }
            }
        }))
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(key: &str) -> Result<Self, Error> {
        let fits_a_header = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic());
        if fits_a_header { Ok(Self(key.into())) } else { Err(Error::BadKey) }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

fn bearer(request: &Request) -> Option<String> {
    let (scheme, key) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim().to_owned())
}

fn query_token(request: &Request) -> Option<String> {
    #[derive(Deserialize)]
    struct Token {
        token: String,
    }
    Query::<Token>::try_from_uri(request.uri()).ok().map(|query| query.0.token)
}

fn unauthorized(message: &str) -> Response {
    let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "authentication_error", message);
    ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}
