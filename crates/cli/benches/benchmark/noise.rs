//! Replays ordinary conversations through `check` and the proxy, and counts what would disturb the owner.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Result;
use crate::http::Connection;
use crate::installation::{Installation, output_of};

#[derive(Deserialize)]
struct Message {
    session: String,
    agent: String,
    to: Option<String>,
    text: String,
}

/// All conversations share one state folder, as a busy team's would.
pub fn run(path: &Path) -> Result {
    let lines = fs::read_to_string(path)?;
    let messages =
        lines.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Message>>>()?;
    for (interface, replay) in
        [("check", through_check as fn(&_, &_) -> _), ("proxy", through_proxy)]
    {
        let installation = Installation::new()?;
        installation.run("pin")?;
        let changed = replay(&installation, &messages[..])?;
        let mut recorded = BTreeMap::<String, usize>::new();
        for line in installation.run("log export")?.lines() {
            let record: Value = line.parse()?;
            if record["kind"] != "pin" {
                *recorded
                    .entry(format!("{} {}", record["kind"], record["outcome"]).replace('"', ""))
                    .or_default() += 1;
            }
        }
        println!(
            "| {interface} | {} messages | {changed} stopped or given a notice | records: {recorded:?} |",
            messages.len()
        );
    }
    Ok(())
}

fn through_check(installation: &Installation, messages: &[Message]) -> Result<usize> {
    let line = |Message { session, agent, to, text }: &Message| {
        json!({"session": session, "agent": agent, "to": to, "text": text}).to_string() + "\n"
    };
    installation.write("../events", &messages.iter().map(line).collect::<String>())?;
    let verdicts = output_of(
        installation.command("check").stdin(File::open(installation.path("../events"))?),
    )?;
    let verdicts = verdicts.lines().map(str::parse).collect::<serde_json::Result<Vec<Value>>>()?;
    Ok(verdicts
        .iter()
        .filter(|verdict| verdict["decision"] != "allow" || verdict["notice"].is_string())
        .count())
}

/// Each message is the model's reply to a request that has the conversation so far.
fn through_proxy(installation: &Installation, messages: &[Message]) -> Result<usize> {
    let provider = TcpListener::bind("127.0.0.1:0")?;
    let server = installation.serve(Some(provider.local_addr()?))?;
    let (mut client, mut upstream) = (Connection::to(server.address)?, None);
    let (mut said, mut changed) = (HashMap::<&str, Vec<&Message>>::new(), 0);
    for message in messages {
        let earlier = said.entry(&message.session).or_default();
        let turn = |other: &&Message| json!({"role": if other.agent == message.agent { "assistant" } else { "user" }, "content": other.text});
        let history: Vec<Value> = [json!({"role": "user", "content": "Begin."})]
            .into_iter()
            .chain(earlier.iter().map(turn))
            .collect();
        let name = message.agent.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let body = json!({"model": "m", "messages": history}).to_string();
        client.post(&format!("/agents/{name}/v1/chat/completions"), &body)?;

        let mut connection =
            upstream.take().map_or_else(|| Connection::of(provider.accept()?.0), Ok)?;
        let head = connection.head()?;
        let passed_on: Value = connection.body(&head)?.parse()?;
        let choice = json!({"index": 0, "message": {"role": "assistant", "content": message.text}, "finish_reason": "stop"});
        let reply = json!({"choices": [choice]}).to_string();
        connection.answer(&reply)?;
        upstream = Some(connection);

        // A label goes before another agent's text, and a notice after it.
        let last = |list: &[Value]| {
            list.last().and_then(|turn| turn["content"].as_str()).unwrap_or_default().to_owned()
        };
        let has_notice = !last(passed_on["messages"].as_array().ok_or("no messages")?)
            .ends_with(&last(&history));
        changed += usize::from(client.reply()? != reply || has_notice);
        earlier.push(message);
    }
    // Alerts follow within a second.
    std::thread::sleep(std::time::Duration::from_secs(2));
    Ok(changed)
}
