//! OpenAI-style lists of messages.

use inoculate_outbreak::{Act, Event, Id};
use serde_json::Value;

use crate::message::{self, field, string};
use crate::talk::Talk;
use crate::time;

/// In a group chat, a message is a receipt for this many of those who speak next.
const LISTENERS: usize = 32;

/// Messages that name their speaker are a group chat. Others are `agent`'s own conversation.
pub fn events(agent: &str, messages: &[(Id, Value)]) -> Vec<Event> {
    let speaker = |message| {
        Some(string(message, &["name"])).filter(|name| {
            !name.is_empty() && matches!(string(message, &["role"]), "user" | "assistant")
        })
    };
    let mut listeners: Vec<Vec<&str>> = Vec::new();
    let mut later: Vec<&str> = Vec::new();
    for (_, message) in messages.iter().rev() {
        let name = speaker(message).or((message["role"] == "assistant").then_some(agent));
        later.retain(|known| Some(*known) != name);
        listeners.push(later.clone());
        later.splice(..0, name);
        later.truncate(LISTENERS);
    }
    let (mut talk, mut caller) = (Talk::new(agent.to_owned()), agent);
    for ((id, message), listeners) in messages.iter().zip(listeners.into_iter().rev()) {
        (talk.id, talk.time) =
            (id.clone(), time::parse(field(message, &["timestamp", "time", "created_at"])));
        let (name, first) = (speaker(message), talk.events.len());
        let mut spoken = message.clone();
        if name.is_some() {
            spoken["role"] = "assistant".into();
        }
        if spoken["role"] == "assistant" {
            caller = name.unwrap_or(agent);
        }
        talk.agent =
            if spoken["role"] == "user" { listeners.first().unwrap_or(&agent) } else { caller }
                .to_string();
        message::read(&mut talk, &spoken, None);
        let said = talk
            .events
            .get(first)
            .filter(|event| event.act == Act::Send && event.to.is_none())
            .cloned();
        let receipts = said.iter().flat_map(|said| {
            listeners.iter().map(|listener| Event {
                agent: (*listener).to_owned(),
                act: Act::Receive,
                from: Some(said.agent.clone()),
                ..said.clone()
            })
        });
        talk.events.extend(receipts);
    }
    talk.events
}
