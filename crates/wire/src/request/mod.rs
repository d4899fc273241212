//! A request, read only as far as is asked, and amended by splicing.

mod message;
mod system;

use std::ops::Range;

use crate::json::{Node, Object, is_named, quoted};
use crate::{Api, Error, Result};
pub use message::{Message, Passage, Role};

/// A request's body.
#[derive(Debug)]
pub struct Request<'a> {
    api: Api,
    body: &'a str,
    top: Object<'a>,
    list: Node<'a>,
    /// The leading system messages, and then the history.
    messages: Vec<Node<'a>>,
    lead: usize,
    /// All that makes up the system prompt, and then the tools.
    system: Vec<Node<'a>>,
    tools: Vec<Node<'a>>,
}

/// Text to put in place of some bytes, which are usually none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// `None` for an item that goes before the history.
    range: Option<Range<usize>>,
    json: String,
}

impl Edit {
    fn insert(at: usize, json: String) -> Self {
        Self::replace(at..at, json)
    }

    fn replace(range: Range<usize>, json: String) -> Self {
        Self { range: Some(range), json }
    }

    /// Puts a message or other item before all others.
    pub fn first_item(json: String) -> Self {
        Self { range: None, json }
    }

    /// Inside a string.
    fn insert_text(at: usize, text: &str) -> Self {
        let json = quoted(text);
        Self::insert(at, json[1..json.len() - 1].to_owned())
    }

    /// Its bytes.
    pub fn weight(&self) -> usize {
        size_of::<Self>() + self.json.len()
    }
}

impl<'a> Request<'a> {
    /// Reads the top level, and the system messages at the start.
    pub fn parse(api: Api, body: &'a str) -> Result<Self> {
        let (list_key, system_key) = keys(api);
        let mut top = Node(body.trim_start_matches('\u{feff}')).object_with_list(list_key)?;
        let list = top.get(list_key)?;
        let messages = if list.is_array() { std::mem::take(&mut top.list) } else { list.items()? };
        let (mut system, mut tools, mut lead) =
            (vec![top.get(system_key)?], vec![top.get("tools")?, top.get("functions")?], 0);
        tools.push(top.object("prompt")?.get("variables")?);
        for message in messages.iter().filter(|_| api != Api::Gemini) {
            let fields = message.object()?;
            if Role::of(&fields)? != Role::System {
                break;
            }
            system.push(fields.get("content")?);
            tools.push(fields.get("tools")?);
            lead += 1;
        }
        let is_read_later = |key: &str| {
            is_named(key, list_key) || is_named(key, "tools") || is_named(key, system_key)
        };
        top.fields
            .iter()
            .filter(|(key, _)| !is_read_later(key))
            .try_for_each(|(_, node)| node.validate())?;
        if top
            .object("toolConfig")?
            .object("functionCallingConfig")?
            .get("streamFunctionCallArguments")?
            .0
            == "true"
        {
            return Err(Error::Unsupported("streamFunctionCallArguments"));
        }
        Ok(Self { api, body, top, list, messages, lead, system, tools })
    }

    /// The JSON of each message after the system prompt, to tell which are new.
    pub fn history(&self) -> impl ExactSizeIterator<Item = &'a str> {
        self.messages[self.lead..].iter().map(|message| message.0)
    }

    /// Reads one of them.
    pub fn message(&self, at: usize) -> Result<Message> {
        Message::read(self.api, self.messages[self.lead + at])
    }

    /// Makes an edit of that message into one of the body.
    pub fn placed(&self, at: usize, edit: &Edit) -> Edit {
        let start = self.messages[self.lead + at].offset_in(self.body);
        Edit {
            range: edit.range.as_ref().map(|range| start + range.start..start + range.end),
            json: edit.json.clone(),
        }
    }

    /// The id of the reply or conversation that the provider has stored and this request continues.
    pub fn continues(&self) -> Result<Option<String>> {
        let conversation = self.top.get("conversation")?;
        let id = match self.api {
            Api::Responses => {
                let whole = conversation.object()?.get("id")?.or(conversation);
                self.top.get("previous_response_id")?.or(whole)
            }
            Api::Messages => self.top.object("thread")?.get("previous_message_id")?,
            Api::Chat | Api::Gemini => return Ok(None),
        };
        Ok(Some(id.text().into_owned()).filter(|id| !id.is_empty()))
    }

    /// Whether a later request may continue from the reply.
    pub fn is_stored(&self) -> Result<bool> {
        Ok(self.api == Api::Responses || !self.top.get("thread")?.is_absent())
    }

    fn prepend(&self, items: &[&str]) -> Vec<Edit> {
        let (json, start) = (items.join(","), self.start_of(self.list));
        match () {
            () if items.is_empty() => Vec::new(),
            () if self.list.is_array() => {
                vec![Edit::insert(
                    start + 1,
                    json + if self.messages.is_empty() { "" } else { "," },
                )]
            }
            () if self.list.is_string() => vec![
                Edit::insert(start, format!(r#"[{json},{{"role":"user","content":"#)),
                Edit::insert(start + self.list.0.len(), "}]".to_owned()),
            ],
            () if !self.list.is_absent() => {
                vec![
                    Edit::insert(start, format!("[{json},")),
                    Edit::insert(start + self.list.0.len(), "]".to_owned()),
                ]
            }
            () => vec![self.set_field(keys(self.api).0, self.list, format!("[{json}]"))],
        }
    }

    /// The body with the edits made. Of two at one place, the first given comes first.
    pub fn amended(&self, edits: &[Edit]) -> Vec<u8> {
        let items: Vec<&str> =
            edits.iter().filter(|edit| edit.range.is_none()).map(|edit| &edit.json[..]).collect();
        let opening = self.prepend(&items);
        let mut edits: Vec<_> = opening
            .iter()
            .chain(edits)
            .filter_map(|edit| Some((edit.range.as_ref()?, &edit.json)))
            .collect();
        edits.sort_by_key(|(range, _)| range.start);
        let added: usize = edits.iter().map(|(_, json)| json.len()).sum();
        let (mut amended, mut done) = (String::with_capacity(self.body.len() + added), 0);
        for (range, json) in edits {
            amended.extend([&self.body[done..range.start.max(done)], json]);
            done = range.end.max(done);
        }
        (amended + &self.body[done..]).into_bytes()
    }

    fn start_of(&self, node: Node) -> usize {
        if node.0.is_empty() { 0 } else { node.offset_in(self.body) }
    }

    /// For a top-level key that is absent or `null`.
    fn set_field(&self, key: &str, old: Node, json: String) -> Edit {
        if !old.0.is_empty() {
            return Edit::replace(self.start_of(old)..self.start_of(old) + old.0.len(), json);
        }
        let comma = if self.top.fields.is_empty() { "" } else { "," };
        Edit::insert(self.body.trim_end().len() - 1, format!(r#"{comma}"{key}":{json}"#))
    }
}

/// Those of the history and of the system prompt.
fn keys(api: Api) -> (&'static str, &'static str) {
    match api {
        Api::Chat | Api::Messages => ("messages", "system"),
        Api::Responses => ("input", "instructions"),
        Api::Gemini => ("contents", "systemInstruction"),
    }
}
