//! OpenTelemetry's JSON export, by the GenAI conventions.

use std::collections::HashMap;

use inoculate_outbreak::{Event, Id};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::message::{self, field, items, string, text_of, unwrapped};
use crate::talk::Talk;
use crate::time;

const MOST_ANCESTORS: usize = 64;

/// Spans and log records. A span may come before the parent that names its agent.
#[derive(Default)]
pub struct Spans(Vec<Span>);

struct Span {
    id: Id,
    key: String,
    parent: String,
    trace: String,
    service: String,
    times: [Option<Timestamp>; 2],
    attributes: Value,
}

impl Spans {
    pub fn add(&mut self, id: &Id, export: &Value) {
        for resource in items(field(export, &["resourceSpans", "resourceLogs"])) {
            let service =
                string(&attributes(&resource["resource"]["attributes"]), &["service.name"])
                    .to_owned();
            let scopes = items(field(resource, &["scopeSpans", "scopeLogs"]));
            for span in
                scopes.iter().flat_map(|scope| items(field(scope, &["spans", "logRecords"])))
            {
                let (trace, own) = (string(span, &["traceId"]), string(span, &["spanId"]));
                let is_log = span["startTimeUnixNano"].is_null() && span["name"].is_null();
                // A span's events may hold its messages.
                let lists = items(&span["events"])
                    .iter()
                    .chain([span])
                    .flat_map(|part| items(&part["attributes"]));
                self.0.push(Span {
                    id: if own.is_empty() { id.clone() } else { Id::Name(own.into()) },
                    key: if is_log { String::new() } else { format!("{trace}/{own}") },
                    parent: format!(
                        "{trace}/{}",
                        if is_log { own } else { string(span, &["parentSpanId"]) }
                    ),
                    trace: trace.to_owned(),
                    service: service.clone(),
                    times: ["startTimeUnixNano", "endTimeUnixNano"].map(|name| {
                        time::parse(field(span, &[name, "timeUnixNano", "startTimeUnixNano"]))
                    }),
                    attributes: attributes(&lists.cloned().collect()),
                });
            }
        }
    }

    pub fn events(mut self) -> Vec<Event> {
        self.0.sort_by_key(|span| span.times[0]);
        let by_key: HashMap<&str, &Span> =
            self.0.iter().map(|span| (&span.key[..], span)).collect();
        let (mut talks, mut events): (HashMap<(&str, &str), Talk>, _) =
            (HashMap::new(), Vec::new());
        for span in &self.0 {
            let line =
                std::iter::successors(Some(span), |span| by_key.get(&span.parent[..]).copied());
            let mut agents = line.take(MOST_ANCESTORS).filter_map(|span| {
                field(&span.attributes, &["gen_ai.agent.name", "gen_ai.agent.id"]).as_str()
            });
            let agent = agents.next().unwrap_or(if span.service.is_empty() {
                "agent"
            } else {
                &span.service
            });
            let caller = agents.find(|other| *other != agent);
            let talk =
                talks.entry((agent, &span.trace)).or_insert_with(|| Talk::new(agent.to_owned()));
            talk.id = span.id.clone();
            let first = talk.events.len();
            span.read(talk, caller);
            events.extend(talk.events[first..].iter().cloned());
        }
        events
    }
}

impl Span {
    fn read(&self, talk: &mut Talk, caller: Option<&str>) {
        let get = |name: &str| unwrapped(&self.attributes[format!("gen_ai.{name}")]);
        let system = json!({"role": "system", "content": get("system_instructions")});
        let sides =
            [("input.messages", "prompt", "user"), ("output.messages", "completion", "assistant")];
        for ((current, older, role), time) in sides.into_iter().zip(self.times) {
            talk.time = time;
            let numbered = (0..).map(|at| json!({"role": get(&format!("{older}.{at}.role")), "content": self.attributes[format!("gen_ai.{older}.{at}.content")]}));
            let numbered: Vec<Value> = numbered
                .take_while(|message| !message["role"].is_null() || !message["content"].is_null())
                .collect();
            let (current, older) = (get(current), get(older));
            for message in
                [&system].into_iter().chain(items(&current)).chain(items(&older)).chain(&numbered)
            {
                let mut message =
                    if message.is_object() { message.clone() } else { json!({"content": message}) };
                if message["role"].is_null() {
                    message["role"] = role.into();
                }
                // Each request repeats the conversation so far.
                let text = text_of(field(&message, &["content", "parts"]));
                if text.is_empty() || talk.is_new((string(&message, &["role"]), text)) {
                    message::read(talk, &message, caller);
                }
            }
        }
        if let Some(tool) = get("tool.name").as_str() {
            let id = get("tool.call.id");
            talk.time = self.times[0];
            message::call(
                talk,
                &json!({"id": id, "name": tool, "arguments": get("tool.call.arguments")}),
            );
            talk.time = self.times[1];
            message::read(
                talk,
                &json!({"role": "tool", "id": id, "content": get("tool.call.result")}),
                None,
            );
        }
    }
}

/// A list of keys and typed values, as a plain object.
fn attributes(list: &Value) -> Value {
    let pairs =
        items(list).iter().map(|pair| (string(pair, &["key"]).to_owned(), plain(&pair["value"])));
    pairs.collect::<Map<_, _>>().into()
}

fn plain(value: &Value) -> Value {
    match value.as_object().and_then(|typed| typed.iter().next()) {
        Some((kind, inner)) if kind == "arrayValue" => {
            items(&inner["values"]).iter().map(plain).collect()
        }
        Some((kind, inner)) if kind == "kvlistValue" => attributes(&inner["values"]),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}
