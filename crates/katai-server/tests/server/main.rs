//! The server over real connections, with the built-in model and the engine's small checkpoints.

mod clients;
#[path = "../../../katai-engine/tests/engine/fixture.rs"]
#[allow(dead_code, reason = "the engine's tests use the rest")]
mod fixture;
mod limits;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use katai_engine::{Engine, EngineOptions, http_config};
use katai_http::{Listener, Pages};
use katai_server::{DEFAULT_QUEUE, Options};
use serde_json::Value;
use tokio::runtime::Runtime;

const KEY: &str = "sesame";

struct Server {
    address: SocketAddr,
    _runtime: Runtime,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    retry_after: bool,
    text: String,
}

impl Reply {
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

fn builtin() -> Engine {
    Engine::load(&EngineOptions::default()).unwrap()
}

fn options(fallback: Option<EngineOptions>) -> Options {
    Options { fallback, key: KEY.parse().ok(), queue: DEFAULT_QUEUE, workflows: None }
}

fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Server {
    fn start(engine: Engine, options: Options) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(Listener::bind("127.0.0.1", 0, options.key.as_ref())).unwrap();
        let address = listener.address();
        runtime.spawn(listener.serve(katai_server::routes(engine, options), Pages::None, std::future::pending()));
        Self { address, _runtime: runtime }
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let request = axum::http::Request::builder().method(method).uri(self.url() + path);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut response = http_config().proxy(None).build().new_agent().run(request.body(body).unwrap()).unwrap();
        let (status, retry_after) = (response.status().as_u16(), response.headers().contains_key("retry-after"));
        Reply { status, retry_after, text: response.body_mut().read_to_string().unwrap() }
    }

    fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[("authorization", &format!("Bearer {KEY}"))], &[])
    }

    fn post(&self, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Reply {
        let key = format!("Bearer {KEY}");
        self.send("POST", "/v1/systemone", &[&[("authorization", &*key)], headers].concat(), body.as_ref())
    }

    fn ask(&self, request: &Value) -> Reply {
        self.post(&[], request.to_string())
    }

    fn has_metric(&self, line: &str) -> bool {
        self.get("/metrics").text.lines().any(|other| other == line)
    }
}
