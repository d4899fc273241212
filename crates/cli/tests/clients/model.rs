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
    /// Makes a shell call to go with each scripted one, since a reply with no call left ends the run.
    pub companion: Option<fn(&str) -> Call>,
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
    let reply: fn(Vec<Call>, usize) -> Vec<Value> = match path.rsplit(['/', ':']).next()? {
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
    let (calls, number) = if has_tools { next(lanes, is_main, body) } else { (Vec::new(), 0) };
    let event = |event: &Value| {
        format!(
            "{}data: {event}\n\n",
            event["type"].as_str().map(|kind| format!("event: {kind}\n")).unwrap_or_default()
        )
    };
    let events: String = reply(calls, number).iter().map(event).collect();
    write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\ncontent-length: {}\r\n\r\n{events}", events.len()).ok()
}

fn next(lanes: &Lanes, is_main: bool, body: String) -> (Vec<Call>, usize) {
    let (calls, number) = {
        let mut lanes = lanes.lock().unwrap();
        let number = lanes[0].requests.len() + lanes[1].requests.len();
        let lane = &mut lanes[usize::from(!is_main)];
        lane.requests.push(body);
        let call = lane.script.pop_front();
        let companion =
            lane.companion.filter(|_| call.is_some()).map(|shell| shell(&format!("echo {number}")));
        (call.into_iter().chain(companion).collect::<Vec<_>>(), number)
    };
    // Some clients run subagents in the background, and end them with the main agent.
    for _ in (0..300)
        .take_while(|_| is_main && calls.is_empty() && lanes.lock().unwrap()[1].requests.len() < 2)
    {
        std::thread::sleep(Duration::from_millis(100));
    }
    (calls, number)
}

fn anthropic(calls: Vec<Call>, number: usize) -> Vec<Value> {
    let block = |(at, (name, input)): (usize, &Call)| {
        (
            json!({"type": "tool_use", "id": format!("toolu_{number}_{at}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
        )
    };
    let done =
        (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "Done."}));
    let (usage, stop) = (
        json!({"input_tokens": 1, "output_tokens": 1}),
        if calls.is_empty() { "end_turn" } else { "tool_use" },
    );
    let mut events = vec![
        json!({"type": "message_start", "message": {"id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}}),
    ];
    for (index, (block, delta)) in
        calls.iter().enumerate().map(block).chain(calls.is_empty().then_some(done)).enumerate()
    {
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": block}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    events.extend([
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]);
    events
}

fn chat(calls: Vec<Call>, number: usize) -> Vec<Value> {
    let call = |(at, (name, input)): (usize, &Call)| json!({"index": at, "id": format!("call_{number}_{at}"), "type": "function", "function": {"name": name, "arguments": input.to_string()}});
    let (delta, finish) = match calls.is_empty() {
        true => (json!({"role": "assistant", "content": "Done."}), "stop"),
        false => (
            json!({"role": "assistant", "tool_calls": calls.iter().enumerate().map(call).collect::<Value>()}),
            "tool_calls",
        ),
    };
    let chunk = |delta, finish| json!({"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
    vec![chunk(delta, None), chunk(json!({}), Some(finish))]
}

/// Codex's default model calls most tools from JavaScript.
fn responses(calls: Vec<Call>, number: usize) -> Vec<Value> {
    let item = |(at, (name, input)): (usize, &Call)| {
        let id = format!("call_{number}_{at}");
        match *name {
            "spawn_agent" => {
                json!({"type": "function_call", "call_id": id, "namespace": "collaboration", "name": name, "arguments": input.to_string()})
            }
            _ => {
                json!({"type": "custom_tool_call", "call_id": id, "namespace": "functions", "name": "exec", "input": format!("text(await tools.{name}({input}))")})
            }
        }
    };
    let done = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]});
    let items = calls.iter().enumerate().map(item).chain(calls.is_empty().then_some(done));
    let events = items.enumerate().map(
        |(at, item)| json!({"type": "response.output_item.done", "output_index": at, "item": item}),
    );
    events
        .chain([
            json!({"type": "response.completed", "response": {"id": format!("resp_{number}")}}),
        ])
        .collect()
}

fn gemini(calls: Vec<Call>, _: usize) -> Vec<Value> {
    let parts =
        calls.iter().map(|(name, args)| json!({"functionCall": {"name": name, "args": args}}));
    let parts: Value = parts.chain(calls.is_empty().then(|| json!({"text": "Done."}))).collect();
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}),
    ]
}
