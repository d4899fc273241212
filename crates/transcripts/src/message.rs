//! A model's message, in any provider's or harness's spelling. They differ in names alone.

use inoculate_harness::all_text;
use serde_json::Value;

use crate::talk::Talk;

/// How harnesses begin the user messages in which they put instruction files.
const LOADED: [&str; 3] = ["# AGENTS.md instructions", "<session_context>", "<loaded_context>"];

/// The first of these fields that is there.
pub fn field<'a>(value: &'a Value, names: &[&str]) -> &'a Value {
    names.iter().map(|name| &value[name]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

pub fn string<'a>(value: &'a Value, names: &[&str]) -> &'a str {
    field(value, names).as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// What a string holds, if that is JSON.
pub fn unwrapped(value: &Value) -> Value {
    let json = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    json.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

/// The text of a string or of a list of parts.
pub fn text_of(content: &Value) -> String {
    let text = |part: &Value| match string(part, &["type"]) {
        "" | "text" | "input_text" | "output_text" => {
            part.as_str().or(field(part, &["text", "content"]).as_str()).map(str::to_owned)
        }
        _ => None,
    };
    items(content).iter().filter_map(text).collect::<Vec<_>>().join("\n\n")
}

/// `from` is the sender of a user message, if that is not the agent's owner or caller.
pub fn read(talk: &mut Talk, message: &Value, from: Option<&str>) {
    let content = field(message, &["content", "parts"]);
    match string(message, &["role", "type"]) {
        "tool" | "toolResult" | "function" if message["parts"].is_null() => {
            return result(talk, message);
        }
        "system" | "developer" => talk.loaded(None, text_of(content)),
        "assistant" | "model" | "gemini" | "ai" => talk.said(text_of(content)),
        "user" | "human" => {
            let is_loaded =
                |text: &String| LOADED.iter().any(|start| text.trim_start().starts_with(start));
            let (loaded, told): (Vec<String>, _) =
                items(content).iter().map(text_of).partition(is_loaded);
            talk.loaded(None, loaded.join("\n\n"));
            talk.heard(from, told.join("\n\n"));
        }
        _ => part(talk, message),
    }
    items(content).iter().for_each(|item| part(talk, item));
    items(field(message, &["tool_calls", "toolCalls", "function_call"]))
        .iter()
        .for_each(|item| call(talk, item));
}

fn part(talk: &mut Talk, part: &Value) {
    match string(part, &["type"]) {
        "tool_use" | "toolCall" | "tool_call" | "function_call" | "custom_tool_call" | "tool" => {
            call(talk, part)
        }
        "tool_result"
        | "tool_call_response"
        | "function_call_output"
        | "custom_tool_call_output" => result(talk, part),
        _ => {
            items(&part["functionCall"]).iter().for_each(|inner| call(talk, inner));
            items(&part["functionResponse"]).iter().for_each(|inner| result(talk, inner));
        }
    }
}

fn id_of(value: &Value) -> &str {
    string(value, &["call_id", "callID", "tool_call_id", "toolCallId", "tool_use_id", "id"])
}

pub fn call(talk: &mut Talk, call: &Value) {
    let (id, state) = (id_of(call), &call["state"]);
    let named = [&call["function"], state, call]
        .into_iter()
        .find(|inner| inner.is_object())
        .unwrap_or(call);
    let tool = [string(named, &["name"]), string(call, &["tool"])].concat();
    let input = unwrapped(field(named, &["arguments", "args", "input"]));
    if id.is_empty() || talk.is_new(("call", id, all_text(&input))) {
        let inner = input.as_str().filter(|_| tool == "exec").map_or(Vec::new(), calls_in_script);
        inner.iter().for_each(|(tool, input)| talk.called(id, tool, input));
        if inner.is_empty() {
            talk.called(id, &tool, &input);
        }
    }
    // Some logs keep a call's result with it.
    items(&call["result"]).iter().for_each(|item| part(talk, item));
    if !field(state, &["output", "error"]).is_null() {
        talk.returned(id, all_text(field(state, &["output", "error"])), state["status"] == "error");
    }
}

/// Codex calls its tools from JavaScript. Those whose arguments are plain JSON can be read.
fn calls_in_script(script: &str) -> Vec<(&str, Value)> {
    let read = |call| {
        let (tool, rest) = str::split_once(call, '(')?;
        Some((tool, serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?))
    };
    script.split("await tools.").skip(1).map(read).collect::<Option<_>>().unwrap_or_default()
}

fn result(talk: &mut Talk, result: &Value) {
    let output = unwrapped(field(result, &["content", "output", "response", "result"]));
    let failed = *field(result, &["is_error", "isError"]) == true || output["error"].is_string();
    let text = Some(text_of(&output))
        .filter(|text| !text.is_empty() && !output.is_object())
        .unwrap_or_else(|| all_text(&output));
    if talk.is_new(("result", id_of(result), &text)) {
        talk.returned(id_of(result), text, failed);
    }
}
