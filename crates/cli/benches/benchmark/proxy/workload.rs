//! The requests. Each has a message that was never sent before, so no cache can answer for it.

use std::io;

use fastrand::Rng;
use serde_json::{Value, json};

const HISTORY_MESSAGES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    Small,
    History,
    Stream,
    Relayed,
    Call,
    Cold,
    Trickle,
    Endless,
    LongHistory,
}

impl Workload {
    pub const ALL: [Self; 8] = [
        Self::Small,
        Self::History,
        Self::Stream,
        Self::Relayed,
        Self::Call,
        Self::Cold,
        Self::Trickle,
        Self::LongHistory,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "2 KB request",
            Self::History => "200 KB history with one new message",
            Self::Stream => "500-delta stream",
            Self::Relayed => "2 KB with another agent's reply in it",
            Self::Call => "2 KB with a command's result, answered by another command",
            Self::Cold => "200 KB history, all new",
            Self::Trickle => "500 deltas that arrive one by one",
            Self::LongHistory => "2 MB history with one new message",
            Self::Endless => "a stream that stays open",
        }
    }
}

pub struct Prose(Vec<String>);

impl Prose {
    pub fn new(texts: &[String]) -> Self {
        Self(texts.iter().flat_map(|text| text.split_inclusive(' ')).map(str::to_owned).collect())
    }

    pub fn words(&self, random: &mut Rng, count: usize) -> Vec<&str> {
        self.0[random.usize(..self.0.len() - count)..][..count].iter().map(String::as_str).collect()
    }

    pub fn text(&self, random: &mut Rng, bytes: usize) -> String {
        let mut text = format!("Note {}. ", random.u64(..));
        for word in self.0[random.usize(..self.0.len())..].iter().chain(&self.0) {
            if text.len() >= bytes {
                break;
            }
            text += word;
        }
        text[..text.floor_char_boundary(bytes)].to_owned()
    }
}

/// One client's conversation.
pub struct Talk<'a> {
    prose: &'a Prose,
    model: &'static str,
    random: Rng,
    history: Vec<String>,
    last_call: Value,
    last_reply: String,
}

impl<'a> Talk<'a> {
    pub fn new(prose: &'a Prose, model: &'static str) -> Self {
        let mut talk = Self {
            prose,
            model,
            random: Rng::new(),
            history: Vec::new(),
            last_call: Value::Null,
            last_reply: String::new(),
        };
        talk.history = talk.fresh_history();
        talk
    }

    fn message(&mut self, role: &str, bytes: usize) -> String {
        json!({"role": role, "content": self.prose.text(&mut self.random, bytes)}).to_string()
    }

    fn fresh_history(&mut self) -> Vec<String> {
        ["user", "assistant"]
            .iter()
            .cycle()
            .take(HISTORY_MESSAGES)
            .map(|role| self.message(role, 950))
            .collect()
    }

    pub fn next(&mut self, workload: Workload) -> String {
        let messages = match workload {
            Workload::History | Workload::LongHistory | Workload::Endless => {
                self.message("user", 950)
            }
            Workload::Cold => self.fresh_history().join(",") + "," + &self.message("user", 950),
            Workload::Call if !self.last_call.is_null() => {
                let (id, content) = (
                    &self.last_call["tool_calls"][0]["id"],
                    self.prose.text(&mut self.random, 1200),
                );
                format!(
                    r#"{{"role":"user","content":"Look for flour."}},{},{}"#,
                    self.last_call,
                    json!({"role": "tool", "tool_call_id": id, "content": content})
                )
            }
            Workload::Relayed => {
                let content = self.prose.text(&mut self.random, 1500) + "\n" + &self.last_reply;
                json!({"role": "user", "content": content}).to_string()
            }
            _ => self.message("user", 1800),
        };
        let length = match workload {
            Workload::History | Workload::Endless => HISTORY_MESSAGES,
            Workload::LongHistory => 10 * HISTORY_MESSAGES,
            _ => 0,
        };
        let history: String =
            self.history.iter().cycle().take(length).flat_map(|message| [message, ","]).collect();
        let is_stream =
            matches!(workload, Workload::Stream | Workload::Trickle | Workload::Endless);
        let system = r#"{"role":"system","content":"You look after orders and stock for a small bakery. Answer briefly."}"#;
        format!(
            r#"{{"model":"{}","seed":{},"stream":{is_stream},"messages":[{system},{history}{messages}]}}"#,
            self.model, workload as u8
        )
    }

    pub fn take(&mut self, workload: Workload, reply: &str) -> io::Result<()> {
        if workload == Workload::Relayed {
            self.last_reply = reply.parse::<Value>()?["choices"][0]["message"]["content"]
                .as_str()
                .unwrap_or_default()
                .to_owned();
        } else if workload == Workload::Call {
            let message = reply.parse::<Value>()?["choices"][0]["message"].take();
            self.last_call = json!({"role": "assistant", "content": message["content"], "tool_calls": message["tool_calls"]});
        }
        let is_whole = reply.contains("finish_reason")
            && (!reply.starts_with("data:") || reply.contains("[DONE]"));
        if is_whole {
            Ok(())
        } else {
            Err(io::Error::other(format!("the reply is not whole: {reply}")))
        }
    }
}
