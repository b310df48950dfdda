//! `GET /metrics`, for Prometheus.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use katai_core::systemone::Usage;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::Service;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Metrics {
    responses: Family<[(&'static str, u16); 1], Counter>,
    abandoned: Counter,
    input_tokens: Counter,
    states_cut: Counter,
    request_seconds: Histogram,
    model_seconds: Histogram,
    queued: Gauge,
    places: usize,
    registry: Registry,
}

/// Counts its request as abandoned, unless it is told that the request ended.
pub struct Waiting<'a>(Option<&'a Counter>);

impl Waiting<'_> {
    pub fn ended(mut self) {
        self.0 = None;
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.map(Counter::inc);
    }
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn new(places: usize) -> Self {
        let mut registry = Registry::with_prefix("katai");
        let to = &mut registry;
        let times = || Histogram::new(exponential_buckets(0.001, 2.0, 17));
        Self {
            responses: add(to, "responses", "SystemOne responses by status", Family::default()),
            abandoned: add(to, "abandoned", "Requests whose client left before the answer", Counter::default()),
            input_tokens: add(to, "input_tokens", "Tokens read by checkpoints", Counter::default()),
            states_cut: add(to, "states_cut", "Answers given without all of the state", Counter::default()),
            request_seconds: add(to, "request_seconds", "From a request's headers to its response", times()),
            model_seconds: add(to, "model_seconds", "The part of that spent in the engine", times()),
            queued: add(to, "queued", "Requests waiting or running", Gauge::default()),
            places,
            registry,
        }
    }

    pub fn waiting(&self) -> Waiting<'_> {
        Waiting(Some(&self.abandoned))
    }

    pub fn answered(&self, usage: &Usage, took: Duration) {
        self.input_tokens.inc_by(usage.input_tokens as u64);
        self.states_cut.inc_by((usage.state_tokens_dropped > 0).into());
        self.model_seconds.observe(took.as_secs_f64());
    }

    pub fn responded(&self, status: StatusCode, took: Duration) {
        self.responses.get_or_create(&[("status", status.as_u16())]).inc();
        self.request_seconds.observe(took.as_secs_f64());
    }
}

pub async fn export(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let metrics = &service.metrics;
    metrics.queued.set((metrics.places - service.queue.available_permits()) as i64);
    let mut text = String::new();
    encode(&mut text, &metrics.registry).expect("a string takes any text");
    ([(header::CONTENT_TYPE, CONTENT_TYPE)], text)
}
