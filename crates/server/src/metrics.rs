//! Counts for Prometheus. None has a label that a client could choose.

use inoculate_wire::Api;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labelled = Family<[(&'static str, &'static str); 1], Counter>;

pub struct Metrics {
    registry: Registry,
    requests: Labelled,
    calls: Labelled,
    pub refusals: Counter,
    pub inspected: Counter,
    pub notices: Counter,
    pub relayed: Counter,
    pub provider_errors: Counter,
    pub faults: Counter,
    pub connections: Gauge,
    pub streams: Gauge,
    pub inspection: Histogram,
}

/// Adds one to a gauge while it lives.
pub struct Counted(Gauge);

impl Metrics {
    pub fn new() -> Self {
        fn add<M: prometheus_client::registry::Metric + Clone + Default>(
            registry: &mut Registry,
            name: &str,
            help: &str,
        ) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        let (mut registry, inspection) = (
            Registry::with_prefix("inoculate"),
            Histogram::new(exponential_buckets(25e-6, 4.0, 9)),
        );
        let to = &mut registry;
        to.register(
            "inspection_seconds",
            "Time from a whole request to sending it on",
            inspection.clone(),
        );
        Self {
            requests: add(to, "requests", "Requests for a provider, by format"),
            calls: add(to, "calls", "Tool calls in replies, by decision"),
            refusals: add(to, "refusals", "Requests that got an error of ours"),
            inspected: add(to, "texts_inspected", "Texts that were new, and so scanned"),
            notices: add(to, "texts_flagged", "New texts that got a notice"),
            relayed: add(
                to,
                "texts_relayed",
                "New texts that came from an agent behind this proxy",
            ),
            provider_errors: add(
                to,
                "provider_errors",
                "Replies that did not come, broke off or could not be read",
            ),
            faults: add(to, "faults", "Checks and records that failed"),
            connections: add(to, "connections", "Open connections from clients"),
            streams: add(to, "replies_open", "Replies on their way to clients"),
            inspection,
            registry,
        }
    }

    pub fn count_request(&self, api: Option<Api>) {
        self.requests.get_or_create(&[("format", api.map_or("unread", Api::name))]).inc();
    }

    pub fn count_call(&self, decision: &'static str) {
        self.calls.get_or_create(&[("decision", decision)]).inc();
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}
