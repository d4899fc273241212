//! A provider of Chat Completions that answers at once. A request's `seed` says how.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::workload::{Prose, Workload};
use crate::http::Connection;

const DELTAS: usize = 500;

pub fn start(prose: Arc<Prose>) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let prose = prose.clone();
            std::thread::spawn(move || serve(Connection::of(stream)?, &prose));
        }
    });
    address
}

fn serve(mut connection: Connection, prose: &Prose) -> io::Result<()> {
    let mut random = Rng::new();
    loop {
        let head = connection.head()?;
        let body = connection.body(&head)?.replace("\"seed\": ", "\"seed\":");
        let is_asked = |workload: Workload| body.contains(&format!("\"seed\":{}", workload as u8));
        if body.contains("\"stream\":true") || body.contains("\"stream\": true") {
            let pause = [(Workload::Trickle, 200), (Workload::Endless, 500_000)]
                .into_iter()
                .find(|(workload, _)| is_asked(*workload));
            stream(
                &mut connection,
                &prose.words(&mut random, DELTAS),
                pause.map(|(_, micros)| Duration::from_micros(micros)),
            )?;
            continue;
        }
        let mut choice = json!({"index": 0, "message": {"role": "assistant", "content": prose.text(&mut random, 300)}, "finish_reason": "stop"});
        if is_asked(Workload::Call) {
            let arguments =
                json!({"command": format!("grep -rn flour{} src | head", random.u32(..))})
                    .to_string();
            let call = json!({"id": format!("call_{}", random.u64(..)), "type": "function", "function": {"name": "bash", "arguments": arguments}});
            (choice["message"]["tool_calls"], choice["finish_reason"]) =
                (json!([call]), json!("tool_calls"));
        }
        let usage = json!({"prompt_tokens": 500, "completion_tokens": 70, "total_tokens": 570});
        let reply = json!({"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}).to_string();
        connection.answer(&reply)?;
    }
}

/// Without a pause, all in one write.
fn stream(connection: &mut Connection, words: &[&str], pause: Option<Duration>) -> io::Result<()> {
    let event = |delta: Value, finish: &str| {
        format!(
            r#"data: {{"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{{"index":0,"delta":{delta},"finish_reason":{finish}}}]}}"#
        ) + "\n\n"
    };
    let deltas = words.iter().map(|word| event(json!({"content": word}), "null"));
    let events =
        deltas.chain([event(json!({}), "\"stop\""), "data: [DONE]\n\n".to_owned(), String::new()]);
    let head =
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
            .to_owned();
    let mut chunks =
        [head].into_iter().chain(events.map(|event| format!("{:x}\r\n{event}\r\n", event.len())));
    match pause {
        None => connection.write(&chunks.collect::<String>()),
        Some(pause) => chunks
            .try_for_each(|chunk| connection.write(&chunk).map(|()| std::thread::sleep(pause))),
    }
}
