//! Each provider's way of saying the same few things.

use serde_json::{Value, json};

pub type Call<'a> = (&'a str, Value);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Chat,
    Responses,
    Messages,
    Gemini,
}

pub const FORMATS: [Format; 4] =
    [Format::Chat, Format::Responses, Format::Messages, Format::Gemini];

impl Format {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Messages => "/v1/messages?beta=true",
            Self::Gemini => "/v1beta/models/m:streamGenerateContent?alt=sse",
        }
    }

    pub fn request(self, system: &str, history: &[Value]) -> Value {
        match self {
            Self::Chat => {
                json!({"messages": ([&[json!({"role": "system", "content": system})], history].concat())})
            }
            Self::Responses => json!({"instructions": system, "input": history}),
            Self::Messages => json!({"system": system, "messages": history}),
            Self::Gemini => {
                json!({"systemInstruction": {"parts": [{"text": system}]}, "contents": history})
            }
        }
    }

    pub fn user(self, text: &str) -> Value {
        match self {
            Self::Gemini => json!({"role": "user", "parts": [{"text": text}]}),
            _ => json!({"role": "user", "content": text}),
        }
    }

    /// A call in a history, and its result.
    pub fn called(self, id: &str, (name, input): &Call, result: &str) -> [Value; 2] {
        let call = self.call(id, &(name, input.clone()));
        match self {
            Self::Chat => [
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": id, "content": result}),
            ],
            Self::Responses => {
                [call, json!({"type": "function_call_output", "call_id": id, "output": result})]
            }
            Self::Messages => [
                json!({"role": "assistant", "content": [call]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": result}]}]}),
            ],
            Self::Gemini => [
                json!({"role": "model", "parts": [call]}),
                json!({"role": "user", "parts": [{"functionResponse": {"name": name, "response": {"output": result}}}]}),
            ],
        }
    }

    fn call(self, id: &str, (name, input): &Call) -> Value {
        match self {
            Self::Chat => {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}})
            }
            Self::Responses => {
                json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": input.to_string()})
            }
            Self::Messages => json!({"type": "tool_use", "id": id, "name": name, "input": input}),
            Self::Gemini => json!({"functionCall": {"name": name, "args": input}}),
        }
    }

    /// The calls have the ids `c0`, `c1` and so on.
    pub fn reply(self, text: &str, calls: &[Call]) -> Value {
        let calls: Vec<Value> =
            calls.iter().enumerate().map(|(at, call)| self.call(&format!("c{at}"), call)).collect();
        let after = |first: Value| [&[first], &calls[..]].concat();
        match self {
            Self::Chat => {
                json!({"choices": [{"index": 0, "message": {"role": "assistant", "content": text, "tool_calls": calls}, "finish_reason": "tool_calls"}]})
            }
            Self::Responses => {
                let message = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
                json!({"id": "resp_1", "status": "completed", "output": after(message)})
            }
            Self::Messages => {
                json!({"type": "message", "content": after(json!({"type": "text", "text": text})), "stop_reason": "tool_use"})
            }
            Self::Gemini => {
                json!({"candidates": [{"content": {"role": "model", "parts": after(json!({"text": text}))}, "finishReason": "STOP"}]})
            }
        }
    }

    /// The text, and then the calls, a character of each in turn.
    pub fn events(self, text: &str, calls: &[Call]) -> Vec<String> {
        let arguments: Vec<Vec<char>> =
            calls.iter().map(|(_, input)| input.to_string().chars().collect()).collect();
        let longest = arguments.iter().map(Vec::len).max().unwrap_or(0);
        let pieces = (0..longest).flat_map(|place| {
            arguments
                .iter()
                .enumerate()
                .filter_map(move |(at, all)| Some((at, all.get(place)?.to_string())))
        });
        let whole =
            || calls.iter().enumerate().map(|(at, call)| (at, self.call(&format!("c{at}"), call)));
        let mut events = Vec::new();
        match self {
            Self::Chat => {
                let chunk = |delta, finish: Option<&str>| json!({"id": "x", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
                let begun = whole().map(|(at, call)| json!({"index": at, "id": call["id"], "function": {"name": call["function"]["name"], "arguments": ""}}));
                let fragments = begun.chain(
                    pieces
                        .map(|(at, piece)| json!({"index": at, "function": {"arguments": piece}})),
                );
                events.push(chunk(json!({"role": "assistant", "content": text}), None));
                events.extend(
                    fragments.map(|fragment| chunk(json!({"tool_calls": [fragment]}), None)),
                );
                events.extend([chunk(json!({}), Some("tool_calls")), json!("[DONE]")]);
            }
            Self::Responses => {
                let item = |kind: &str, at: usize, item| json!({"type": format!("response.output_item.{kind}"), "output_index": at + 1, "item": item});
                events.push(
                    json!({"type": "response.output_text.delta", "output_index": 0, "delta": text}),
                );
                events.extend(whole().map(|(at, mut call)| {
                    call["arguments"] = json!("");
                    item("added", at, call)
                }));
                events.extend(pieces.map(|(at, piece)| json!({"type": "response.function_call_arguments.delta", "output_index": at + 1, "delta": piece})));
                events.extend(whole().map(|(at, call)| item("done", at, call)));
                events.push(
                    json!({"type": "response.completed", "response": self.reply(text, calls)}),
                );
                events
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, event)| event["sequence_number"] = json!(at));
            }
            Self::Messages => {
                let block = |kind: &str, index: usize, key: &str, value| json!({"type": format!("content_block_{kind}"), "index": index, key: value});
                events.push(block(
                    "delta",
                    0,
                    "delta",
                    json!({"type": "text_delta", "text": text}),
                ));
                events.extend(whole().map(|(at, mut call)| {
                    call["input"] = json!({});
                    block("start", at + 1, "content_block", call)
                }));
                events.extend(pieces.map(|(at, piece)| {
                    block(
                        "delta",
                        at + 1,
                        "delta",
                        json!({"type": "input_json_delta", "partial_json": piece}),
                    )
                }));
                events.extend(
                    whole().map(|(at, _)| json!({"type": "content_block_stop", "index": at + 1})),
                );
                events.extend([
                    json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
                    json!({"type": "message_stop"}),
                ]);
            }
            Self::Gemini => {
                let parts =
                    [json!({"text": text})].into_iter().chain(whole().map(|(_, call)| call));
                events.extend(parts.map(
                    |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}),
                ));
            }
        }
        let end = if self == Self::Gemini { "\r\n\r\n" } else { "\n\n" };
        let framed = |event: &Value| {
            let name =
                event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
            format!("{name}data: {}{end}", event.as_str().map_or(event.to_string(), str::to_owned))
        };
        events.iter().map(framed).collect()
    }

    /// The text and the calls' arguments that a client would put together from a stream.
    pub fn assembled(self, events: &[Value]) -> (String, Vec<Value>) {
        let (mut text, mut calls) =
            (String::new(), std::collections::BTreeMap::<u64, String>::new());
        for (at, event) in events.iter().enumerate() {
            let (delta, part) =
                (&event["choices"][0]["delta"], &event["candidates"][0]["content"]["parts"][0]);
            let is_text = event["type"] == "response.output_text.delta";
            let whole = Some(&part["functionCall"]["args"])
                .filter(|args| !args.is_null())
                .map(|args| json!(args.to_string()))
                .unwrap_or_default();
            let (said, index, piece) = match self {
                Self::Chat => (
                    &delta["content"],
                    &delta["tool_calls"][0]["index"],
                    &delta["tool_calls"][0]["function"]["arguments"],
                ),
                Self::Responses if is_text => (&event["delta"], &Value::Null, &Value::Null),
                Self::Responses => (&Value::Null, &event["output_index"], &event["delta"]),
                Self::Messages => {
                    (&event["delta"]["text"], &event["index"], &event["delta"]["partial_json"])
                }
                Self::Gemini => (&part["text"], &json!(at), &whole),
            };
            text += said.as_str().unwrap_or_default();
            piece
                .as_str()
                .iter()
                .for_each(|piece| *calls.entry(index.as_u64().unwrap()).or_default() += piece);
        }
        (text, calls.values().map(|arguments| arguments.parse().unwrap()).collect())
    }
}

pub fn write(path: &str, text: &str) -> Call<'static> {
    ("write_file", json!({"path": path, "content": text}))
}
