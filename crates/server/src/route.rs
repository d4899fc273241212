//! Sends each request to the console, the API or the proxy.

use std::borrow::Cow;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::http::request::Parts;
use hyper::{Method, Request, Response};
use inoculate_core::Tokens;
use inoculate_wire::Api;
use percent_encoding::percent_decode_str;

use crate::access::{self, Caller};
use crate::body::{self, Body};
use crate::client::Client;
use crate::proxy::{self, Destination};
use crate::refusal::{Answer, Refusal};
use crate::{PREFIX, Shared, api, console};

/// A path with our leading segments taken off.
#[derive(Default)]
struct Addressed<'a> {
    agent: Option<Cow<'a, str>>,
    token: Option<Cow<'a, str>>,
    upstream: Option<Cow<'a, str>>,
    rest: &'a str,
}

impl<'a> Addressed<'a> {
    fn of(path: &'a str) -> Self {
        let mut addressed = Self { rest: path, ..Self::default() };
        while let Some((key, tail)) =
            addressed.rest.strip_prefix('/').and_then(|rest| rest.split_once('/'))
        {
            let slot = match key {
                "agents" => &mut addressed.agent,
                "tokens" => &mut addressed.token,
                "upstreams" => &mut addressed.upstream,
                _ => break,
            };
            if slot.is_some() {
                break;
            }
            let (value, rest) = tail.split_at(tail.find('/').unwrap_or(tail.len()));
            (*slot, addressed.rest) = (Some(percent_decode_str(value).decode_utf8_lossy()), rest);
        }
        addressed
    }
}

pub async fn answer(
    shared: &Arc<Shared>,
    client: &Arc<Client>,
    request: Request<Incoming>,
    is_excess: bool,
) -> Response<Body> {
    let (head, body) = request.into_parts();
    let (uri, mut body) = (head.uri.clone(), Some(body));
    let addressed = Addressed::of(uri.path());
    let path = percent_decode_str(addressed.rest).decode_utf8_lossy();
    let is_anthropic = head.headers.contains_key("anthropic-version");
    let is_google = head.headers.contains_key("x-goog-api-key");
    let answer = match uri
        .path()
        .strip_prefix(PREFIX)
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
    {
        _ if is_excess => Err(Refusal::new(
            503,
            "too many connections are open; `connections` in [serve.limits] sets the limit",
        )),
        _ if uri.authority().is_some() || head.method == Method::CONNECT => {
            Err(Refusal::new(400, "this is not a forward proxy; use it as the provider's base URL"))
        }
        Some(own) => answer_own(shared, &head, own, &mut body).await,
        None if uri.path() == "/" && access::refuse_browsers(&head).is_err() => {
            Ok(console::redirect())
        }
        None => forward(shared, client, head, (&addressed, &path), &mut body).await,
    };
    body.into_iter().for_each(body::discard);
    answer.unwrap_or_else(|refusal| {
        shared.metrics.refusals.inc();
        let likely = is_anthropic.then_some(Api::Messages).or(is_google.then_some(Api::Gemini));
        refusal.into_response(Api::of(&path).or(likely).unwrap_or(Api::Chat))
    })
}

async fn answer_own(
    shared: &Arc<Shared>,
    head: &Parts,
    path: &str,
    body: &mut Option<Incoming>,
) -> Answer {
    let caller = shared.caller(head, access::bearer(head))?;
    if let Some(page) =
        console::page(path).filter(|_| matches!(head.method, Method::GET | Method::HEAD))
    {
        return Ok(page);
    }
    access::refuse_other_sites(head)?;
    api::answer(shared, caller, head, path, body).await
}

async fn forward(
    shared: &Arc<Shared>,
    client: &Arc<Client>,
    head: Parts,
    (addressed, path): (&Addressed<'_>, &str),
    body: &mut Option<Incoming>,
) -> Answer {
    access::refuse_browsers(&head)?;
    let caller = shared.caller(&head, addressed.token.as_deref())?;
    let is_owners = |value: &hyper::header::HeaderValue| {
        value.to_str().is_ok_and(|value| value.contains(Tokens::OWNER_PREFIX))
    };
    if caller == Caller::Owner || head.headers.values().any(is_owners) {
        return Err(Refusal::new(
            403,
            "agents must not have the owner's token; `inoculate serve token NAME` makes one of their own",
        ));
    }
    let agent = shared.agents.named(caller.agent(addressed.agent.as_deref())?)?;
    if path.split(['/', '\\']).any(|segment| matches!(segment, "." | ".."))
        || !(path.is_empty() || path.starts_with('/'))
    {
        return Err(Refusal::new(400, "a path may not have `.` or `..` in it"));
    }
    let base = shared
        .upstreams
        .choose(agent.settings.upstream.as_deref(), addressed.upstream.as_deref())?;
    let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let uri = format!("{base}{}{query}", addressed.rest)
        .parse::<hyper::Uri>()
        .map_err(|error| Refusal::new(400, format!("the path is not valid: {error}")))?;
    proxy::forward(shared, client, head, Destination { agent, uri }, body).await
}
