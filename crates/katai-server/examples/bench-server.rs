//! `cargo xtask bench server`: the server's overhead for one client, and then 64 clients at once.
//!
//! Its arguments are the `katai` binary, a checkpoint, and how many seconds the clients keep at it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

const CLIENTS: usize = 64;
const MEMORY_SAMPLES: u32 = 6;
const STEP: &str = include_str!("../../../tests/oracle/wide-page.json");

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Sends one request over one connection. Gives the answers, and the milliseconds spent outside the engine.
fn client(url: &str, number: usize) -> impl Fn() -> (Value, f64) {
    let mut request: Value = serde_json::from_str(STEP).unwrap();
    let targets = request["questions"]["click_target"]["criteria"].as_object_mut().unwrap();
    // Each client lacks two targets of its own, so that no answer fits another's request.
    for place in [8 + number / 8, number % 8] {
        let key = targets.keys().nth(place).unwrap().clone();
        targets.shift_remove(&key);
    }
    let (agent, body) = (katai_engine::http_config().proxy(None).build().new_agent(), request.to_string());
    move || {
        let started = Instant::now();
        let mut response = agent.post(url).send(&body).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        let took = started.elapsed().as_secs_f64() * 1e3;
        assert_eq!(response.status(), 200, "{text}");
        let timing = response.headers()["server-timing"].to_str().unwrap();
        let in_engine: f64 = timing.split_once("model;dur=").unwrap().1.parse().unwrap();
        (serde_json::from_str::<Value>(&text).unwrap()["answers"].take(), took - in_engine)
    }
}

fn megabytes(server: &Server) -> u64 {
    let listing = Command::new("ps").args(["-o", "rss=", "-p", &server.0.id().to_string()]).output().unwrap();
    String::from_utf8(listing.stdout).unwrap().trim().parse::<u64>().unwrap() * 1024 / 1_000_000
}

fn main() {
    let [katai, checkpoint, seconds] = std::env::args().skip(1).collect::<Vec<_>>().try_into().unwrap();
    let length = Duration::from_secs(seconds.parse().unwrap());
    let mut command = Command::new(katai);
    command.args(["server", "--port", "0", "--device", "cpu", "--checkpoint", &checkpoint]).env_remove("KATAI_API_KEY");
    let mut server = Server(command.stdout(Stdio::piped()).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap() + "/v1/systemone";

    let clients: Vec<_> = (0..CLIENTS).map(|number| client(&url, number)).collect();
    let (alone, mut overheads): (Vec<Value>, Vec<f64>) = clients.iter().map(|ask| [ask(), ask()][1].clone()).unzip();
    overheads.sort_by(f64::total_cmp);

    let started = Instant::now();
    let (verdicts, memory) = thread::scope(|scope| {
        let threads: Vec<_> = (clients.iter().zip(&alone))
            .map(|(ask, expected)| {
                let verdict = move || (started.elapsed() < length).then(|| ask().0 == *expected);
                scope.spawn(move || std::iter::from_fn(verdict).collect::<Vec<bool>>())
            })
            .collect();
        let sample = |_| {
            thread::sleep(length / MEMORY_SAMPLES);
            megabytes(&server)
        };
        let memory: Vec<u64> = (0..MEMORY_SAMPLES).map(sample).collect();
        (threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect::<Vec<_>>(), memory)
    });
    let (wrong, rate) =
        (verdicts.iter().filter(|&&same| !same).count(), verdicts.len() as f64 / started.elapsed().as_secs_f64());
    println!("\n{checkpoint}");
    println!("  Outside the engine, client and loopback included: median {:.2} ms", overheads[CLIENTS / 2]);
    println!(
        "  {CLIENTS} clients for {seconds} s: {} answers, {rate:.0} a second, {wrong} unlike the answer alone",
        verdicts.len()
    );
    println!("  Memory along the way: {memory:?} MB");
    assert_eq!(wrong, 0);
}
