//! Carries one request to its provider, and the reply back.

mod exchange;
mod grapevine;
mod inspect;
mod memory;
mod pump;
mod relay;

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, Uri};
use inoculate_wire::Api;
use percent_encoding::percent_decode_str;

use crate::agents::Agent;
use crate::budget::Counted;
use crate::client::{Client, ReplyBody};
use crate::refusal::{Answer, Refusal, aside};
use crate::{Shared, access, body};
use exchange::Exchange;
pub use grapevine::Grapevine;
use inspect::Halt;
pub use memory::Memory;

/// A larger body is inspected on another thread, so that this one's streams keep flowing.
const INSPECTED_IN_PLACE: usize = 1 << 20;
const FOR_ONE_HOP: [&str; 10] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
    "host",
];

pub struct Destination {
    pub agent: Arc<Agent>,
    pub uri: Uri,
}

pub async fn forward(
    shared: &Arc<Shared>,
    client: &Arc<Client>,
    mut head: Parts,
    Destination { agent, uri }: Destination,
    body: &mut Option<Incoming>,
) -> Answer {
    // Codex takes this status as its cue to use HTTP.
    if access::header(&head, header::UPGRADE)
        .is_some_and(|to| to.to_ascii_lowercase().contains("websocket"))
    {
        return Err(Refusal::new(426, "WebSockets cannot be checked; use HTTP"));
    }
    let path = percent_decode_str(uri.path()).decode_utf8_lossy().into_owned();
    let api = Api::of(&path).filter(|_| head.method == Method::POST);
    shared.metrics.count_request(api);
    agent.last_seen.store(jiff::Timestamp::now().as_second(), Relaxed);
    let (sent, exchange) = match (api, body.as_mut()) {
        (Some(api), Some(incoming)) => {
            let text = shared.read_body(&head.headers, incoming).await?;
            let (amended, exchange) = inspect(shared, agent, api, path, text).await?;
            head.headers.remove(header::CONTENT_ENCODING);
            head.headers.insert(header::CONTENT_LENGTH, amended.len().into());
            (body::whole(amended), Some(exchange))
        }
        _ => {
            agent.unread.fetch_add((head.method == Method::POST).into(), Relaxed);
            let stored = Api::stored_reply(head.method.as_str(), &path);
            let sent = body
                .take()
                .map_or_else(|| body::whole(""), |body| body::unread(body, shared.client_idle()));
            (
                sent,
                stored.map(|id| {
                    Exchange::continuing(shared, agent, Api::Responses, Some(id.to_owned()))
                }),
            )
        }
    };
    if exchange.is_some() {
        head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    }
    strip_own_headers(&mut head.headers);
    (head.uri, head.version) = (uri, hyper::Version::HTTP_11);
    let (mut head, reply) =
        ask(shared, client, Request::from_parts(head, sent)).await?.into_parts();
    strip_own_headers(&mut head.headers);
    head.version = hyper::Version::HTTP_11;
    match exchange {
        Some(exchange) if head.status.is_success() => pump::answer(exchange, head, reply).await,
        Some(_) if head.status.is_redirection() && head.headers.contains_key(header::LOCATION) => {
            Err(shared.provider_failed(502, "the provider redirects this request, which would take it past the guard; correct the upstream's URL or the path"))
        }
        Some(_) if head.status == hyper::StatusCode::NOT_FOUND => {
            (shared.tell)("note", "the provider answered 404; check the model's name, and that /v1 is in just one of the upstream's URL and the agent's");
            Ok(Response::from_parts(head, body::unread(reply, shared.provider_idle())))
        }
        _ => Ok(Response::from_parts(head, body::unread(reply, shared.provider_idle()))),
    }
}

/// Most requests need no record, and are done without leaving the thread.
async fn inspect(
    shared: &Arc<Shared>,
    agent: Arc<Agent>,
    api: Api,
    path: String,
    text: Counted,
) -> Result<(Bytes, Exchange), Refusal> {
    shared.catch_up().await;
    let started = Instant::now();
    agent.checked.fetch_add(1, Relaxed);
    let (is_small, owned) = (text.as_ref().len() <= INSPECTED_IN_PLACE, shared.clone());
    let attempt = move |text: &Counted, may_wait| {
        inspect::request(&owned, &agent, (api, &path), body::text(text.as_ref())?, may_wait)
    };
    // It counts against the budget until the provider has it.
    let finish = |done: Result<_, Halt>, text: Counted| {
        let (amended, exchange) = done.map_err(Halt::into_refusal)?;
        Ok((Bytes::from_owner(text.replaced(amended)), exchange))
    };
    let inspected = match if is_small { attempt(&text, false) } else { Err(Halt::MustWait) } {
        Err(Halt::MustWait) => aside(move || finish(attempt(&text, true), text)).await,
        done => finish(done, text),
    };
    shared.metrics.inspection.observe(started.elapsed().as_secs_f64());
    inspected
}

async fn ask(
    shared: &Shared,
    client: &Arc<Client>,
    request: Request<body::Body>,
) -> Result<Response<ReplyBody>, Refusal> {
    match tokio::time::timeout(shared.provider_idle(), client.request(request)).await {
        Ok(Ok(response)) => Ok(response),
        Ok(Err(error)) => {
            let cause = std::iter::successors(Some(&*error as &dyn Error), |error| (*error).source()).last();
            Err(shared.provider_failed(502, &format!("the provider could not be reached: {}; check the upstream's URL", cause.unwrap_or(&*error))))
        }
        Err(_) => Err(shared.provider_failed(504, "the provider did not answer in time; `provider_idle_seconds` in [serve.limits] sets the limit")),
    }
}

impl Shared {
    fn provider_idle(&self) -> Duration {
        Duration::from_secs(self.limits.provider_idle_seconds.into())
    }

    fn provider_failed(&self, status: u16, why: &str) -> Refusal {
        self.metrics.provider_errors.inc();
        Refusal::new(status, why)
    }
}

fn strip_own_headers(headers: &mut HeaderMap) {
    let listed = headers
        .get_all(header::CONNECTION)
        .iter()
        .flat_map(|names| names.to_str().unwrap_or_default().split(','));
    let listed: Vec<&str> = listed.map(str::trim).collect();
    let is_own = |name: &str| {
        FOR_ONE_HOP.contains(&name)
            || name.starts_with("x-inoculate-")
            || listed.iter().any(|other| other.eq_ignore_ascii_case(name))
    };
    let own: Vec<_> = headers.keys().filter(|name| is_own(name.as_str())).cloned().collect();
    own.iter().for_each(|name| drop(headers.remove(name)));
}
