//! `katai decide`, `verify` and `models`: the engine with no browser.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use console::style;
use katai::systemone::{MAX_REQUEST_BYTES, Request, Response};
use katai::{Engine, EngineError, EngineOptions, Hub, checkpoints};
use serde::Serialize;

use crate::args::{DecideArgs, ModelArgs};
use crate::failure::Failure;
use crate::settings::Settings;
use crate::terminal::{plain, print, print_json};

#[derive(Serialize)]
struct Timed {
    #[serde(flatten)]
    response: Response,
    latency_ms: f64,
    load_ms: f64,
    device: String,
}

pub fn decide(args: &DecideArgs, settings: &Settings) -> Result<ExitCode, Failure> {
    let request = read_request(&args.request)?;
    let options = settings.engine(&args.model)?;
    let max_options = args.max_options.or(options.max_options);
    let started = Instant::now();
    let engine =
        Engine::load(&EngineOptions { max_options, precision: args.precision, kernel: args.kernel, ..options })?;
    let loaded = started.elapsed();
    let mut latencies = Vec::new();
    let response = loop {
        let started = Instant::now();
        let response = engine.answer(&request)?;
        latencies.push(started.elapsed());
        if latencies.len() == args.repeat.get() {
            break response;
        }
    };
    let [latency_ms, load_ms] = [median(latencies), loaded].map(|time| time.as_micros() as f64 / 1e3);
    print_json(&Timed { response, latency_ms, load_ms, device: engine.info().place() })?;
    Ok(ExitCode::SUCCESS)
}

fn read_request(path: &Path) -> Result<Request, Failure> {
    let mut bytes = Vec::new();
    let limit = MAX_REQUEST_BYTES as u64 + 1;
    let read = match path.to_str() {
        Some("-") => io::stdin().take(limit).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    read.map_err(|error| Failure::usage(format!("could not read {}: {error}", path.display())))?;
    // PowerShell redirects to UTF-16.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let is_decoded = !is_malformed && bytes.len() <= MAX_REQUEST_BYTES;
    Request::parse(if is_decoded { text.as_bytes() } else { &bytes }).map_err(Failure::usage)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    (times[times.len() / 2] + times[(times.len() - 1) / 2]) / 2
}

pub fn verify(args: &ModelArgs, settings: &Settings) -> Result<ExitCode, Failure> {
    let started = Instant::now();
    let engine = Engine::load(&settings.engine(args)?)?;
    let info = engine.info();
    let loaded = started.elapsed().as_millis();
    print(format_args!("{} on {}, loaded in {loaded} ms", plain(&info.name), plain(&info.place())))?;
    let started = Instant::now();
    match engine.verify() {
        Ok(verification) => {
            let took = started.elapsed().as_millis();
            for (question, choice) in &verification.expected {
                print(format_args!("{} {}", style("✓").green(), plain(&format!("{question}: {choice}"))))?;
            }
            print(format_args!("The sample's answers match, in {took} ms.")).map(|()| ExitCode::SUCCESS)
        }
        Err(mismatch @ EngineError::Mismatch { .. }) => {
            print(format_args!("{} {}", style("✗").red(), plain(&mismatch.to_string()))).map(|()| ExitCode::FAILURE)
        }
        Err(error) => Err(error.into()),
    }
}

pub fn list() -> Result<ExitCode, Failure> {
    print(style(format!("{:<16} {:>7}  {:<9} About", "Name", "Size", "State")).bold())?;
    for model in checkpoints(&Hub::from_env()) {
        let size = model.megabytes.map(|megabytes| format!("{megabytes} MB")).unwrap_or_default();
        let state = if model.cached { style("ready").green() } else { style("download").dim() };
        print(format_args!("{:<16} {size:>7}  {state:<9} {}", model.name, model.about))?;
    }
    print("\n--checkpoint takes one of these names, a Hugging Face id or URL, or a folder.")?;
    Ok(ExitCode::SUCCESS)
}
