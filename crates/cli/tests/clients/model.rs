//! A scripted model on loopback, which speaks just enough of four providers' APIs.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

/// Only the main agent's requests hold this.
pub const MAIN_TASK: &str = "MAIN-TASK";

/// A tool's name and arguments.
pub type Call = (&'static str, Value);

#[derive(Default)]
pub struct Lane {
    pub script: VecDeque<Call>,
    pub requests: Vec<String>,
}

/// The main agent's lane, and its subagents'.
pub type Lanes = Arc<Mutex<[Lane; 2]>>;

/// Returns its URL.
pub fn start(lanes: Lanes) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let lanes = lanes.clone();
            std::thread::spawn(move || serve(stream, &lanes));
        }
    });
    url
}

fn serve(mut stream: TcpStream, lanes: &Lanes) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;

    let path = head.first()?.split([' ', '?']).nth(1)?;
    let reply: fn(Option<Call>, usize) -> Vec<Value> = match path.rsplit(['/', ':']).next()? {
        "messages" => anthropic,
        "completions" => chat,
        "responses" => responses,
        "streamGenerateContent" => gemini,
        _ => {
            return stream
                .write_all(b"HTTP/1.1 404 No\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
                .ok();
        }
    };
    let request: Value = serde_json::from_str(&body).ok()?;
    let has_tools = request["tools"].as_array().is_some_and(|tools| !tools.is_empty())
        || body.contains("additional_tools");
    let is_main = body.contains(MAIN_TASK);
    let (call, number) = if has_tools { next(lanes, is_main, body) } else { (None, 0) };
    let event = |event: &Value| {
        format!(
            "{}data: {event}\n\n",
            event["type"].as_str().map(|kind| format!("event: {kind}\n")).unwrap_or_default()
        )
    };
    let events: String = reply(call, number).iter().map(event).collect();
    write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\ncontent-length: {}\r\n\r\n{events}", events.len()).ok()
}

fn next(lanes: &Lanes, is_main: bool, body: String) -> (Option<Call>, usize) {
    let (call, number) = {
        let mut lanes = lanes.lock().unwrap();
        let lane = &mut lanes[usize::from(!is_main)];
        lane.requests.push(body);
        (lane.script.pop_front(), lanes[0].requests.len() + lanes[1].requests.len())
    };
    // Some clients run subagents in the background, and end them with the main agent.
    for _ in (0..300)
        .take_while(|_| is_main && call.is_none() && lanes.lock().unwrap()[1].requests.len() < 2)
    {
        std::thread::sleep(Duration::from_millis(100));
    }
    (call, number)
}

fn anthropic(call: Option<Call>, number: usize) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    vec![
        json!({"type": "message_start", "message": {"id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn chat(call: Option<Call>, number: usize) -> Vec<Value> {
    let finish = if call.is_some() { "tool_calls" } else { "stop" };
    let delta = call.map_or(json!({"role": "assistant", "content": "Done."}), |(name, input)| {
        json!({"role": "assistant", "tool_calls": [{"index": 0, "id": format!("call_{number}"), "type": "function", "function": {"name": name, "arguments": input.to_string()}}]})
    });
    let chunk = |delta, finish| json!({"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
    vec![chunk(delta, None), chunk(json!({}), Some(finish))]
}

/// Codex's default model calls most tools from JavaScript.
fn responses(call: Option<Call>, number: usize) -> Vec<Value> {
    let id = format!("call_{number}");
    let item = match call {
        Some((name @ "spawn_agent", input)) => {
            json!({"type": "function_call", "call_id": id, "namespace": "collaboration", "name": name, "arguments": input.to_string()})
        }
        Some((name, input)) => {
            json!({"type": "custom_tool_call", "call_id": id, "namespace": "functions", "name": "exec", "input": format!("text(await tools.{name}({input}))")})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    vec![
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn gemini(call: Option<Call>, _: usize) -> Vec<Value> {
    let part = call.map_or(
        json!({"text": "Done."}),
        |(name, args)| json!({"functionCall": {"name": name, "args": args}}),
    );
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
    ]
}
