//! OpenAI Responses, which tells of each call three times: in pieces, whole, and in the last event.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Dialect, Ruling, Summary, Turn, map_items};
use crate::json::{Node, Object};
use crate::{Call, Error, Result};

/// How the id of a message that stands in for a call starts.
pub const STAND_IN: &str = "msg_inoculate";
const PIECES_OF_CALLS: [&str; 4] = [
    "response.function_call",
    "response.custom_tool_call",
    "response.shell_call_command",
    "response.apply_patch_call",
];

#[derive(Debug, Default)]
pub struct Responses {
    /// The calls whose events are being kept.
    items: Vec<Item>,
    /// The ids and item types of the calls that are being ruled on.
    asked: Vec<(String, String)>,
    ruled: HashMap<String, Ruling>,
    is_keeping: bool,
    has_deltas: bool,
    is_altered: bool,
    /// The next `sequence_number`.
    sequence: u64,
}

#[derive(Debug)]
struct Item {
    index: Option<u64>,
    id: String,
    call: Call,
    kind: String,
    is_done: bool,
}

impl Item {
    fn owns(&self, event: &Object) -> Result<bool> {
        let id = event.get("item_id")?.or(event.object("item")?.get("id")?).text();
        Ok(match event.get("output_index")?.number().zip(self.index) {
            Some((index, own)) => index == own,
            None => id == self.id,
        })
    }
}

fn stand_in(call_id: &str, words: &str) -> Value {
    let tail: String = call_id.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
    let part = json!({"type": "output_text", "text": words, "annotations": [], "logprobs": []});
    json!({"type": "message", "id": format!("{STAND_IN}{tail}"), "status": "completed", "role": "assistant", "content": [part]})
}

fn stand_in_events(item: &Item, words: &str) -> Vec<String> {
    let (message, index) = (stand_in(&item.call.id, words), item.index.unwrap_or(0));
    let (mut begun, mut blank) = (message.clone(), message["content"][0].clone());
    (begun["status"], begun["content"], blank["text"]) =
        (json!("in_progress"), json!([]), json!(""));
    let within = |kind: &str, key: &str, value: Value| {
        let mut event = json!({"type": format!("response.{kind}"), "item_id": message["id"], "output_index": index, "content_index": 0, key: value});
        if kind.starts_with("output_text") {
            event["logprobs"] = json!([]);
        }
        event
    };
    let events = [
        json!({"type": "response.output_item.added", "output_index": index, "item": begun}),
        within("content_part.added", "part", blank),
        within("output_text.delta", "delta", json!(words)),
        within("output_text.done", "text", json!(words)),
        within("content_part.done", "part", message["content"][0].clone()),
        json!({"type": "response.output_item.done", "output_index": index, "item": message}),
    ];
    events.iter().map(Value::to_string).collect()
}

fn result_for(call_id: &str, kind: &str, words: &str) -> String {
    let mut result = json!({"type": format!("{kind}_output"), "call_id": call_id, "output": words});
    match kind {
        "shell_call" => {
            result["output"] = json!([{"stdout": "", "stderr": words, "outcome": {"type": "exit", "exit_code": 1}}])
        }
        "apply_patch_call" => result["status"] = json!("failed"),
        "local_shell_call" => result["id"] = json!(call_id),
        _ => {}
    }
    result.to_string()
}

fn say_message(item: &Object, summary: &mut Summary) -> Result<()> {
    if item.text("type")? == "message" {
        for part in item.get("content")?.items()? {
            summary.said(part.object()?.get("text")?);
        }
    }
    Ok(())
}

impl Responses {
    fn ask(&mut self, calls: Vec<(Call, String)>) -> Turn {
        self.asked = calls.iter().map(|(call, kind)| (call.id.clone(), kind.clone())).collect();
        Turn::Rule(calls.into_iter().map(|(call, _)| call).collect())
    }

    fn done_calls(&self) -> Vec<(Call, String)> {
        self.items
            .iter()
            .filter(|item| item.is_done)
            .map(|item| (item.call.clone(), item.kind.clone()))
            .collect()
    }

    /// A reply that is not streamed, or the last word of one that is.
    fn take_response(&mut self, response: &Object, summary: &mut Summary) -> Result<Turn> {
        (summary.id, summary.is_complete) = (response.text("id")?.into_owned(), true);
        let (mut calls, is_unsaid) = (self.done_calls(), summary.text.is_empty());
        let known = calls.len();
        for item in response.get("output")?.items()? {
            let item = item.object()?;
            is_unsaid.then(|| say_message(&item, summary)).transpose()?;
            let is_new = |call: &Call| {
                !self.ruled.contains_key(&call.id)
                    && calls[..known].iter().all(|(done, _)| done.id != call.id)
            };
            if let Some(call) = Call::of_item(&item)?.filter(is_new) {
                calls.push((call, item.text("type")?.into_owned()));
            }
        }
        let is_lost = |item: &Item| calls.iter().all(|(call, _)| call.id != item.call.id);
        if self.items.iter().any(is_lost)
            && response.text("status")? != "failed"
            && response.text("status")? != "incomplete"
        {
            return Err(Error::Unfinished);
        }
        Ok(if calls.is_empty() && !self.is_altered && !self.is_keeping {
            Turn::Pass
        } else {
            self.ask(calls)
        })
    }

    fn take_event(&mut self, event: &Object, summary: &mut Summary) -> Result<Turn> {
        let kind = event.text("type")?;
        match &kind[..] {
            "" => return self.take_response(event, summary),
            "response.completed" | "response.incomplete" | "response.failed" => {
                return self.take_response(&event.object("response")?, summary);
            }
            "response.output_text.delta" => {
                self.has_deltas = true;
                summary.said(event.get("delta")?);
            }
            _ => {}
        }
        let (item, index) = (event.object("item")?, event.get("output_index")?.number());
        let is_done = kind == "response.output_item.done";
        (is_done && !self.has_deltas).then(|| say_message(&item, summary)).transpose()?;
        if let Some(call) = Call::of_item(&item)? {
            self.items.retain(|known| known.is_done || !known.owns(event).unwrap_or(false));
            let (id, kind) = (item.text("id")?.into_owned(), item.text("type")?.into_owned());
            self.items.push(Item { index, id, call, kind, is_done });
            let is_due = self.items.iter().all(|item| item.is_done);
            return Ok(if is_due { self.ask(self.done_calls()) } else { Turn::Keep });
        }
        // Clients add items to a list as they come, so a later one must not overtake.
        let is_behind = self.items.iter().any(|item| item.index.is_some() && index >= item.index);
        let is_piece = PIECES_OF_CALLS.iter().any(|start| kind.starts_with(start));
        Ok(if is_behind || is_piece { Turn::Keep } else { Turn::Pass })
    }

    fn numbered(&mut self, event: &Object) -> String {
        self.sequence += 1;
        event.with(&[("sequence_number", &(self.sequence - 1).to_string())])
    }

    fn rewrite_response(&self, response: &Object) -> Result<String> {
        let output = map_items(response.get("output")?, |item| {
            let stopped = Call::of_item(&item.object()?)?
                .and_then(|call| Some(stand_in(&call.id, self.ruled.get(&call.id)?.as_ref()?)));
            Ok(stopped.map_or(item.0.to_owned(), |message| message.to_string()))
        })?;
        Ok(response.with(&[("output", &output)]))
    }
}

impl Dialect for Responses {
    fn take(&mut self, event: &Object, summary: &mut Summary) -> Result<Turn> {
        match self.take_event(event, summary)? {
            Turn::Pass if self.is_altered => Ok(Turn::Replace(self.numbered(event))),
            Turn::Pass => {
                self.sequence = event
                    .get("sequence_number")?
                    .number()
                    .map_or(self.sequence, |last| last.saturating_add(1));
                Ok(Turn::Pass)
            }
            turn => {
                self.is_keeping = true;
                Ok(turn)
            }
        }
    }

    fn release(
        &mut self,
        kept: &[Object],
        rulings: &[Ruling],
        summary: &mut Summary,
    ) -> Result<Option<Vec<String>>> {
        let items = std::mem::take(&mut self.items);
        self.is_keeping = false;
        for ((id, kind), ruling) in std::mem::take(&mut self.asked).into_iter().zip(rulings) {
            summary.owed.extend(ruling.as_ref().map(|words| result_for(&id, &kind, words)));
            // Of two calls with one id, neither passes unless both do.
            let known = self.ruled.entry(id).or_default();
            *known = known.take().or(ruling.clone());
        }
        self.is_altered |=
            rulings.iter().any(Option::is_some) || items.iter().any(|item| !item.is_done);
        if !self.is_altered {
            let last = kept
                .last()
                .map(|event| event.get("sequence_number"))
                .transpose()?
                .and_then(Node::number);
            self.sequence = last.map_or(self.sequence, |last| last.saturating_add(1));
            return Ok(None);
        }
        let (mut events, mut told) = (Vec::new(), Vec::new());
        for event in kept {
            let (kind, response) = (event.text("type")?, event.object("response")?);
            let owner = items.iter().find(|item| item.owns(event).unwrap_or(false));
            match owner.map(|item| (item, self.ruled.get(&item.call.id))) {
                _ if kind.is_empty() => return Ok(Some(vec![self.rewrite_response(event)?])),
                _ if !response.fields.is_empty() => {
                    events.push(event.with(&[("response", &self.rewrite_response(&response)?)]))
                }
                Some((_, Some(None))) => events.push(event.with(&[])),
                Some((item, Some(Some(words)))) if !told.contains(&&item.call.id) => {
                    told.push(&item.call.id);
                    events.extend(stand_in_events(item, words));
                }
                Some(_) => {}
                None if PIECES_OF_CALLS.iter().any(|start| kind.starts_with(start)) => {}
                None if Call::of_item(&event.object("item")?)?.is_some() => {}
                None => events.push(event.with(&[])),
            }
        }
        events
            .iter()
            .map(|json| Ok(self.numbered(&Node(json).object()?)))
            .collect::<Result<_>>()
            .map(Some)
    }

    fn keep_alive(&self) -> Option<String> {
        Some(": keep-alive\n\n".to_owned())
    }
}
