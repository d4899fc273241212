//! The HTTP API, which `openapi.json` describes.

mod checks;
mod holds;
mod records;
mod surfaces;

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use inoculate_core::{Difference, Guard};
use inoculate_report::{diff, json};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::access::Caller;
use crate::console::respond;
use crate::refusal::{Answer, Refusal, aside};
use crate::{Shared, metrics};

const JSON: &str = "application/json";

/// One request, read whole.
struct Asked {
    shared: Arc<Shared>,
    caller: Caller,
    /// The number in its path.
    id: i64,
    query: HashMap<String, String>,
    body: Bytes,
}

type Done = Result<Value, Refusal>;
type Handler = fn(&Asked) -> Done;

/// Each one's method, path and handler. The first three are for agents, the next for machines, and
/// the rest for the owner.
const OPERATIONS: [(&str, &str, Handler); 17] = [
    ("POST", "/api/check", checks::check),
    ("POST", "/api/scan", checks::scan),
    ("POST", "/api/prompt", checks::prompt),
    ("POST", "/api/report", records::report),
    ("GET", "/api/status", surfaces::status),
    ("GET", "/api/workspaces", surfaces::workspaces),
    ("GET", "/api/surface", surfaces::surface),
    ("GET", "/api/system-prompts", surfaces::system_prompts),
    ("POST", "/api/system-prompts/{id}/seen", surfaces::mark_seen),
    ("GET", "/api/holds", holds::list),
    ("GET", "/api/holds/{id}", holds::show),
    ("POST", "/api/holds/{id}/approve", holds::approve),
    ("POST", "/api/holds/{id}/reject", holds::reject),
    ("GET", "/api/alerts", records::alerts),
    ("GET", "/api/strains", records::strains),
    ("GET", "/api/ledger", records::ledger),
    ("GET", "/api/ledger/verification", records::verification),
];
const FOR_AGENTS: usize = 3;

pub async fn answer(
    shared: &Arc<Shared>,
    caller: Caller,
    head: &Parts,
    path: &str,
    body: &mut Option<Incoming>,
) -> Answer {
    match (head.method.as_str(), path) {
        ("GET" | "HEAD", "/health") => return Ok(respond(JSON, r#"{"status":"ok"}"#)),
        ("GET", "/openapi.json") => return Ok(respond(JSON, include_str!("openapi.json"))),
        ("GET", "/metrics") => {
            return caller
                .agent(None)
                .map(|_| respond(metrics::CONTENT_TYPE, shared.metrics.text()));
        }
        _ => {}
    }
    let id = path.split('/').find_map(|segment| segment.parse::<i64>().ok());
    let template = id.map_or(path.to_owned(), |id| path.replacen(&format!("/{id}"), "/{id}", 1));
    let Some(at) = OPERATIONS.iter().position(|(_, known, _)| *known == template) else {
        return Err(Refusal::new(
            404,
            format!("there is no such path; {}/openapi.json lists them", crate::PREFIX),
        ));
    };
    let (method, _, handler) = OPERATIONS[at];
    if head.method != method {
        return Err(Refusal::new(405, format!("this path takes {method}")));
    }
    match at {
        ..FOR_AGENTS => drop(caller.agent(None)?),
        FOR_AGENTS => drop(caller.machine()?),
        _ => caller.require_owner()?,
    }
    let body = match body {
        Some(body) => Bytes::from_owner(shared.read_body(&head.headers, body).await?),
        None => Bytes::new(),
    };
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
        .into_owned()
        .collect();
    let asked = Asked { shared: shared.clone(), caller, id: id.unwrap_or(0), query, body };
    let text = aside(move || {
        let mut text = Vec::new();
        json::write(&mut text, &handler(&asked)?, false)?;
        Ok(text)
    });
    Ok(respond(JSON, text.await?))
}

impl Asked {
    /// For the owner's work, which may be long and must not hold up the gate.
    fn guard(&self) -> Result<Guard, Refusal> {
        let home = &self.shared.agents.home().guard;
        Ok(home.reopened_at(home.root())?)
    }

    fn json(&self) -> Result<&str, Refusal> {
        let text = Some(crate::body::text(&self.body)?.trim_start_matches('\u{feff}').trim())
            .filter(|text| !text.is_empty())
            .unwrap_or("{}");
        // Serde would read an array as the fields in order.
        if text.starts_with('{') {
            Ok(text)
        } else {
            Err(Refusal::new(400, "the body must be one JSON object"))
        }
    }

    fn parsed<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        inoculate_harness::read_json(self.json()?).map_err(|error| {
            Refusal::new(400, format!("the body is not as this path takes it: {error}"))
        })
    }

    fn parameter<T: std::str::FromStr>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let parsed = self.query.get(name).map(|value| value.parse()).transpose();
        parsed.map_err(|_| {
            Refusal::new(
                400,
                format!("`{name}` is not valid; {}/openapi.json says what it takes", crate::PREFIX),
            )
        })
    }

    fn flag(&self, name: &str) -> Result<bool, Refusal> {
        Ok(self.parameter(name)?.unwrap_or(false))
    }
}

fn change(difference: &Difference, reveal: bool) -> Value {
    let now = difference.now.as_ref().ok().and_then(Option::as_ref);
    json!({"path": difference.path, "lines": diff::between(difference.before.as_ref(), now, reveal)})
}
