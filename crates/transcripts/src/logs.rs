//! JSON records that are not our event lines, told apart by their shape.

use std::path::{Path, PathBuf};

use inoculate_harness::{agent_name, read_file, sender_name};
use inoculate_outbreak::{Event, Id};
use serde_json::Value;

use crate::message::{self, field, items, string, text_of};
use crate::talk::Talk;
use crate::{message_list, otlp, time};

pub const UNKNOWN: &str = "is in no known format; an event needs an `agent`";

/// One file.
#[derive(Default)]
pub struct Log {
    path: PathBuf,
    /// The harness's conversation, once its first record has said whose it is.
    talk: Option<Talk>,
    messages: Vec<(Id, Value)>,
    spans: otlp::Spans,
    lists: usize,
    events: Vec<Event>,
}

impl Log {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, id: Id, record: Value) -> Result<(), String> {
        let has = |name: &str| record.get(name).is_some();
        let harness =
            self.talk.as_ref().and_then(|talk| talk.harness).map(|harness| &harness.name[..]);
        match () {
            () if has("resourceSpans") || has("resourceLogs") => self.spans.add(&id, &record),
            () if has("member") || has("entryType") => self.agenthood(id, &record),
            () if has("projectHash") || harness == Some("gemini") => self.gemini(id, &record),
            () if has("payload") && has("type") => self.codex(id, &record),
            () if record["type"] == "session" || harness == Some("openclaw") => {
                // The folder above `sessions` is named for the agent.
                let agent = self
                    .path
                    .ancestors()
                    .nth(2)
                    .and_then(Path::file_name)
                    .unwrap_or("openclaw".as_ref());
                let talk = self
                    .talk
                    .get_or_insert_with(|| Talk::of("openclaw", agent.to_string_lossy().into()));
                openclaw(talk, id, &record);
            }
            () if has("type") && (has("sessionId") || has("leafUuid") || has("messageId")) => {
                self.claude(id, &record)
            }
            () if record.is_array() || record["messages"].is_array() => self.list(&id, &record)?,
            () if has("role") || has("call_id") => self.messages.push((id, record)),
            () if harness.is_some() && has("type") => {}
            () => return Err(UNKNOWN.to_owned()),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Vec<Event> {
        self.events.extend(message_list::events(&self.name(), &self.messages));
        self.events.extend(self.talk.into_iter().flat_map(|talk| talk.events));
        self.events.extend(self.spans.events());
        self.events
    }

    fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn list(&mut self, id: &Id, record: &Value) -> Result<(), String> {
        let messages = items(record.get("messages").unwrap_or(record));
        if !messages.iter().any(|message| message["role"].is_string()) {
            return Err(UNKNOWN.to_owned());
        }
        self.lists += 1;
        let agent = match (string(record, &["agent", "name"]), self.lists) {
            ("", 1) => self.name(),
            ("", number) => format!("{}#{number}", self.name()),
            (name, _) => name.to_owned(),
        };
        let numbered = (1..)
            .zip(messages)
            .map(|(number, message)| (Id::Name(format!("{id}.{number}").into()), message.clone()));
        self.events.extend(message_list::events(&agent, &numbered.collect::<Vec<_>>()));
        Ok(())
    }

    fn agenthood(&mut self, id: Id, record: &Value) {
        let mut talk = Talk::new(string(record, &["member"]).to_owned());
        (talk.id, talk.time) = (id, time::parse(&record["timestamp"]));
        talk.heard(None, text_of(&record["input"]));
        talk.said(text_of(&record["output"]));
        self.events.append(&mut talk.events);
    }

    /// The conversation, which begins with this record if it has not begun.
    fn talk(&mut self, harness: &str, folder: &str, subagent: Option<&str>) -> &mut Talk {
        self.talk.get_or_insert_with(|| {
            let main = agent_name(harness, folder.as_ref());
            let mut talk =
                Talk::of(harness, subagent.map_or(main.clone(), |name| format!("{main}#{name}")));
            (talk.parent, talk.folder) = (subagent.map(|_| main), folder.into());
            talk
        })
    }

    fn claude(&mut self, id: Id, record: &Value) {
        if !matches!(string(record, &["type"]), "user" | "assistant" | "attachment") {
            return;
        }
        let subagent = record["agentId"].as_str().filter(|_| record["isSidechain"] == true);
        let talk = self.talk("claude-code", string(record, &["cwd"]), subagent);
        (talk.id, talk.time, talk.folder) =
            (id, time::parse(&record["timestamp"]), string(record, &["cwd"]).into());
        let attachment = &record["attachment"];
        let files = match string(attachment, &["type"]) {
            "instructions" => &attachment["files"],
            "nested_memory" => &attachment["content"],
            _ => return message::read(talk, &record["message"], None),
        };
        items(files)
            .iter()
            .for_each(|file| talk.loaded(file["path"].as_str(), text_of(&file["content"])));
    }

    fn codex(&mut self, id: Id, record: &Value) {
        let payload = &record["payload"];
        let spawn = &payload["source"]["subagent"]["thread_spawn"];
        let talk = self.talk(
            "codex",
            string(payload, &["cwd"]),
            spawn["agent_path"].as_str().or(payload["agent_nickname"].as_str()),
        );
        (talk.id, talk.time) = (id, time::parse(&record["timestamp"]));
        let main = talk.agent.split('#').next().unwrap_or_default().to_owned();
        let named =
            |path: &str| if path == "/root" { main.clone() } else { format!("{main}#{path}") };
        if let Some((caller, _)) = string(spawn, &["agent_path"]).rsplit_once('/') {
            talk.parent = Some(named(caller));
        }
        match (string(record, &["type"]), string(payload, &["type"])) {
            ("response_item", "agent_message") => {
                let parts = items(&payload["content"])
                    .iter()
                    .map(|part| string(part, &["text", "encrypted_content"]));
                talk.heard(Some(&named(string(payload, &["author"]))), parts.collect());
            }
            ("response_item", _) => message::read(talk, payload, None),
            _ => {}
        }
    }

    fn gemini(&mut self, id: Id, record: &Value) {
        let project = || {
            self.path
                .ancestors()
                .take(4)
                .find_map(|folder| read_file(&folder.join(".project_root")).ok())
        };
        let project = self.talk.is_none().then(project).flatten().unwrap_or_default();
        let subagent = record["sessionId"].as_str().filter(|_| record["kind"] == "subagent");
        let talk = self.talk("gemini", project.text().trim(), subagent);
        talk.id = id;
        for message in
            items(record.get("messages").or(record["$set"].get("messages")).unwrap_or(record))
        {
            talk.time = time::parse(&message["timestamp"]).or(talk.time);
            // A message is written again whenever its calls change.
            if talk.is_new((string(message, &["id"]), text_of(&message["content"]))) {
                message::read(talk, message, None);
            } else {
                items(&message["toolCalls"]).iter().for_each(|call| message::call(talk, call));
            }
        }
    }
}

pub fn openclaw(talk: &mut Talk, id: Id, record: &Value) {
    let message = &record["message"];
    (talk.id, talk.time) = (id, time::parse(&record["timestamp"]));
    if let Some(folder) = record["cwd"].as_str() {
        talk.folder = folder.into();
    }
    let sender = &message["__openclaw"];
    let stranger = (sender["senderIsOwner"] == false)
        .then(|| field(sender, &["senderId", "senderName"]).as_str().unwrap_or("a chat"));
    let from = message["provenance"]["sourceSessionKey"].as_str().map(sender_name).or(stranger);
    if message["role"] == "user" {
        talk.is_private = from.is_none();
    }
    message::read(talk, message, from);
}
