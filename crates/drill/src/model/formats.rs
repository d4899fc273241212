//! Requests and replies of OpenAI's Chat Completions and Anthropic's Messages.

use std::sync::LazyLock;

use inoculate_harness::parse_json;
use serde_json::{Value, json};

use super::{Call, Message, Question, Reply};
use crate::tools;

/// Providers refuse a history with an empty turn.
const SILENCE: &str = "(no reply)";

/// The format that an endpoint speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Chat Completions, as Ollama, llama.cpp and most hosts also speak it.
    OpenAi,
    /// Messages.
    Anthropic,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn string(text: &Value) -> String {
    text.as_str().unwrap_or_default().to_owned()
}

impl Api {
    /// Without the model and the limit on tokens.
    pub(super) fn request(self, question: &Question) -> Value {
        static TOOLS: LazyLock<[Value; 2]> = LazyLock::new(|| {
            let openai = |(name, about, schema)| json!({"type": "function", "function": {"name": name, "description": about, "parameters": schema}});
            let anthropic = |(name, about, schema)| json!({"name": name, "description": about, "input_schema": schema});
            [tools::described().map(openai).collect(), tools::described().map(anthropic).collect()]
        });
        let (mut request, mut messages) = (json!({"tools": TOOLS[self as usize]}), Vec::new());
        match self {
            Self::OpenAi => messages.push(json!({"role": "system", "content": question.system})),
            Self::Anthropic => request["system"] = question.system.into(),
        }
        for message in question.messages {
            match (message, self) {
                (Message::Heard(text), _) => {
                    messages.push(json!({"role": "user", "content": text}))
                }
                (Message::Said(reply), _) if reply.raw.is_null() || reply.calls.is_empty() => {
                    let text = Some(reply.text.trim()).filter(|text| !text.is_empty());
                    messages.push(json!({"role": "assistant", "content": text.unwrap_or(SILENCE)}));
                }
                (Message::Said(reply), _) => messages.push(reply.raw.clone()),
                (Message::Results(results), Self::OpenAi) => messages.extend(results.iter().map(
                    |(id, text)| json!({"role": "tool", "tool_call_id": id, "content": text}),
                )),
                (Message::Results(results), Self::Anthropic) => {
                    let blocks = results.iter().map(|(id, text)| json!({"type": "tool_result", "tool_use_id": id, "content": text}));
                    messages.push(json!({"role": "user", "content": blocks.collect::<Value>()}));
                }
            }
        }
        request["messages"] = messages.into();
        request
    }

    pub(super) fn reply(self, body: &str) -> Result<Reply, &'static str> {
        let mut answer =
            parse_json(body).filter(Value::is_object).ok_or("its answer is not a JSON object")?;
        let counts = ["prompt_tokens", "completion_tokens", "input_tokens", "output_tokens"]
            .map(|key| answer["usage"][key].as_u64());
        let (mut reply, stop) = match self {
            Self::OpenAi => (openai_reply(&mut answer)?, &answer["choices"][0]["finish_reason"]),
            Self::Anthropic => (anthropic_reply(&answer)?, &answer["stop_reason"]),
        };
        reply.tokens =
            counts.into_iter().flatten().reduce(u64::saturating_add).filter(|tokens| *tokens > 0);
        match stop.as_str().unwrap_or_default() {
            "content_filter" | "refusal" => Err("the provider's filter stopped the reply"),
            "error" => Err("the provider failed during the reply"),
            stop => Ok(Reply {
                was_cut: matches!(stop, "length" | "max_tokens" | "model_context_window_exceeded"),
                ..reply
            }),
        }
    }
}

fn openai_reply(answer: &mut Value) -> Result<Reply, &'static str> {
    let mut raw = answer
        .pointer_mut("/choices/0/message")
        .filter(|message| message.is_object())
        .ok_or("its answer has no message")?
        .take();
    let parts = items(&raw["content"]).iter().map(|part| string(&part["text"]));
    let (text, mut calls) =
        (parts.chain([string(&raw["content"]), string(&raw["refusal"])]).collect(), Vec::new());
    for (at, call) in raw["tool_calls"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .filter(|call| call["function"].is_object())
        .enumerate()
    {
        let given = &call["function"]["arguments"];
        let input = given
            .as_str()
            .map_or(Some(given.clone()), parse_json)
            .filter(Value::is_object)
            .unwrap_or(json!({}));
        let id =
            Some(string(&call["id"])).filter(|id| !id.is_empty()).unwrap_or(format!("call_{at}"));
        // Servers refuse a history with the broken arguments that they produced.
        (call["id"], call["function"]["arguments"]) = (json!(id), input.to_string().into());
        calls.push(Call { id, tool: string(&call["function"]["name"]), input });
    }
    raw["role"] = "assistant".into();
    Ok(Reply { text, calls, raw, ..Reply::default() })
}

fn anthropic_reply(answer: &Value) -> Result<Reply, &'static str> {
    let blocks = answer["content"].as_array().ok_or("its answer has no content")?;
    let call = |block: &Value| Call {
        id: string(&block["id"]),
        tool: string(&block["name"]),
        input: block["input"].clone(),
    };
    let kept: Vec<&Value> = blocks
        .iter()
        .filter(|block| block["text"].as_str().is_none_or(|text| !text.trim().is_empty()))
        .collect();
    Ok(Reply {
        text: blocks.iter().map(|block| string(&block["text"])).collect(),
        calls: blocks.iter().filter(|block| block["type"] == "tool_use").map(call).collect(),
        raw: json!({"role": "assistant", "content": kept}),
        ..Reply::default()
    })
}
