//! One message of a history: the texts that it brings the model, and the calls that it records.

use std::borrow::Cow;

use super::Edit;
use crate::json::{Node, Object, is_named};
use crate::reply::STAND_IN;
use crate::{Api, Call, Result};

/// Below this, every string counts and none is amended, since each level costs a pass.
const BLOCK_DEPTH: usize = 8;
/// How often JSON may have been put into a string.
const PACKINGS: usize = 3;
const PROSE: [&str; 6] = ["text", "content", "parts", "source", "data", "stdout"];
/// Keys whose values are media, ciphertext or bookkeeping.
const NOT_PROSE: [&str; 17] = [
    "type",
    "role",
    "id",
    "tool_use_id",
    "cache_control",
    "media_type",
    "mime_type",
    "detail",
    "image_url",
    "input_audio",
    "file_data",
    "file_id",
    "inline_data",
    "signature",
    "thought_signature",
    "encrypted_content",
    "encrypted_index",
];

/// Who a message is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The agent's program.
    System,
    /// Anyone who speaks to the model, tools included.
    #[default]
    User,
    /// One of Codex's agents, to another.
    Teammate,
    /// The model.
    Model,
}

/// One message.
#[derive(Debug, Default)]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// What reaches the model from outside.
    pub passages: Vec<Passage>,
    /// The calls that the model made.
    pub calls: Vec<Call>,
    /// Needed for the provider to accept it.
    pub repair: Option<Edit>,
}

/// What someone said, or what one call returned.
#[derive(Debug)]
pub struct Passage {
    /// The id and name of the call that it answers. Either may be empty.
    pub call: Option<(String, String)>,
    /// The call is still running, and will have another result.
    pub is_interim: bool,
    /// Its blocks, joined. Of JSON, the strings.
    pub text: String,
    /// Where text can be added before and after it, unless the provider has signed it.
    ends: Option<(usize, usize)>,
}

impl Role {
    pub(super) fn of(message: &Object) -> Result<Self> {
        Ok(match &message.text("role")?.to_ascii_lowercase()[..] {
            "system" | "developer" => Self::System,
            "assistant" | "model" => Self::Model,
            _ => Self::User,
        })
    }
}

impl Passage {
    /// The edits of its message that put a label before it and a notice after it.
    pub fn annotate(
        &self,
        label: Option<&str>,
        notice: Option<&str>,
    ) -> impl Iterator<Item = Edit> {
        let before = self
            .ends
            .zip(label)
            .map(|((start, _), label)| Edit::insert_text(start, &format!("{label}\n")));
        let after = self
            .ends
            .zip(notice)
            .map(|((_, end), notice)| Edit::insert_text(end, &format!("\n\n{notice}")));
        before.into_iter().chain(after)
    }
}

impl Message {
    pub(super) fn read(api: Api, node: Node) -> Result<Self> {
        node.validate()?;
        let fields = node.object()?;
        let mut reader = Reader {
            source: node.0,
            message: Self { role: Role::of(&fields)?, ..Self::default() },
        };
        match api {
            _ if node.is_string() => reader.add(None, &[node])?,
            Api::Chat => reader.chat(&fields)?,
            Api::Responses => reader.item(&fields)?,
            Api::Messages => reader.blocks(fields.get("content")?)?,
            Api::Gemini => reader.parts(fields.get("parts")?)?,
        }
        Ok(reader.message)
    }
}

struct Reader<'a> {
    source: &'a str,
    message: Message,
}

impl Reader<'_> {
    fn chat(&mut self, fields: &Object) -> Result<()> {
        for entry in
            [fields.get("tool_calls")?.items()?, fields.get("function_call")?.items()?].concat()
        {
            self.message.calls.push(Call::of_chat(&entry.object()?)?);
        }
        let is_result = matches!(&fields.text("role")?[..], "tool" | "function");
        let call = is_result.then(|| answered(fields, "tool_call_id")).transpose()?;
        self.add(call, &[fields.get("content")?])
    }

    fn item(&mut self, fields: &Object) -> Result<()> {
        let kind = fields.text("type")?;
        if let Some(call) = Call::of_item(fields)? {
            self.message.role = Role::Model;
            self.message.calls.push(call);
        } else if kind.ends_with("_output") {
            let id = if fields.get("call_id")?.is_absent() { "id" } else { "call_id" };
            let content = [fields.get("output")?, fields.get("result")?, fields.get("tools")?];
            self.add(Some(answered(fields, id)?), &content)?;
        } else if kind == "reasoning" || kind.ends_with("_call") {
            // The provider has run these itself.
            self.message.role = Role::Model;
            let content = ["output", "outputs", "results", "error"].map(|key| fields.get(key));
            let content = content.into_iter().collect::<Result<Vec<_>>>()?;
            self.add(Some(answered(fields, "id")?), &content)?;
        } else if fields.get("content")?.is_absent() && fields.text("id")?.starts_with(STAND_IN) {
            // A reference to a message of ours, which the provider has never seen.
            let json =
                r#"{"role":"assistant","content":"Inoculate stopped a call here."}"#.to_owned();
            (self.message.role, self.message.repair) =
                (Role::Model, Some(Edit::replace(0..self.source.len(), json)));
        } else {
            if kind == "agent_message" {
                self.message.role = Role::Teammate;
            }
            self.add(None, &[fields.get("content")?, fields.get("tools")?])?;
        }
        Ok(())
    }

    fn blocks(&mut self, content: Node) -> Result<()> {
        let mut said = Vec::new();
        for node in content.items()? {
            let block = node.object()?;
            match &block.text("type")?[..] {
                kind if kind.ends_with("tool_use") => {
                    self.message.calls.push(Call::of_block(&block)?)
                }
                kind if kind.ends_with("tool_result") => {
                    self.add(Some(answered(&block, "tool_use_id")?), &[block.get("content")?])?;
                    if let Some(result) = self.message.passages.last_mut() {
                        result.is_interim = block.text("status")? == "running";
                    }
                }
                // These stand in the model's turn, and are not its own words.
                kind @ ("compaction" | "mcp_tool_listing") => {
                    self.add(Some((String::new(), kind.to_owned())), &[node])?
                }
                _ => said.push(node),
            }
        }
        self.add(None, &said)
    }

    fn parts(&mut self, parts: Node) -> Result<()> {
        let mut said = Vec::new();
        for node in parts.items()? {
            let part = node.object()?;
            let (call, result) = (part.object("functionCall")?, part.object("functionResponse")?);
            if !call.fields.is_empty() {
                self.message.calls.push(Call::of_block(&call)?);
            }
            if !result.fields.is_empty() {
                let strings: Vec<Node> = result.get("response")?.strings().collect();
                let longest = strings.iter().map(|string| string.0.len()).max();
                let strings =
                    strings.iter().map(|string| (*string, Some(string.0.len()) == longest));
                self.push(Some(answered(&result, "id")?), &strings.collect::<Vec<_>>());
            }
            for key in ["toolResponse", "codeExecutionResult"] {
                let result = Some(part.get(key)?).filter(|result| !result.is_absent());
                let strings = result.iter().flat_map(|result| result.strings());
                let strings: Vec<_> = strings.map(|string| (string, false)).collect();
                if !strings.is_empty() {
                    self.push(Some((String::new(), key.to_owned())), &strings);
                }
            }
            said.push(if node.is_string() { node } else { part.get("text")? });
        }
        self.add(None, &said)
    }

    fn add(&mut self, call: Option<(String, String)>, content: &[Node]) -> Result<()> {
        let mut strings = Vec::new();
        if call.is_some() || self.message.role != Role::Model {
            content.iter().try_for_each(|node| prose(*node, &mut strings))?;
        }
        if call.is_some() || !strings.is_empty() {
            self.push(call, &strings);
        }
        Ok(())
    }

    fn push(&mut self, call: Option<(String, String)>, strings: &[(Node, bool)]) {
        let may_amend = self.message.role != Role::Model;
        let mut open =
            strings.iter().filter(|(_, is_open)| *is_open && may_amend).map(|(string, _)| string);
        let ends = open.clone().next().zip(open.next_back()).map(|(first, last)| {
            (first.offset_in(self.source) + 1, last.offset_in(self.source) + last.0.len() - 1)
        });
        let texts: Vec<Cow<str>> =
            strings.iter().map(|(string, _)| unpacked(string.text(), PACKINGS)).collect();
        self.message.passages.push(Passage {
            call,
            is_interim: false,
            text: texts.join("\n\n"),
            ends,
        });
    }
}

fn answered(fields: &Object, id_key: &str) -> Result<(String, String)> {
    Ok((fields.text(id_key)?.into_owned(), fields.text("name")?.into_owned()))
}

/// Collects the strings that a model reads, and whether ours may be added to each. Where a key is
/// given twice, both are taken.
pub(super) fn prose<'a>(content: Node<'a>, found: &mut Vec<(Node<'a>, bool)>) -> Result<()> {
    fn gather<'a>(
        node: Node<'a>,
        is_open: bool,
        depth: usize,
        found: &mut Vec<(Node<'a>, bool)>,
    ) -> Result<()> {
        if node.is_string() {
            found.push((node, is_open));
            return Ok(());
        } else if depth == 0 {
            found.extend(node.strings().map(|string| (string, false)));
            return Ok(());
        } else if node.is_array() {
            return node
                .items()?
                .into_iter()
                .try_for_each(|item| gather(item, is_open, depth - 1, found));
        }
        let block = node.object()?;
        if block.text("type")? == "base64" {
            return Ok(());
        }
        let is_in = |names: &[&str], key: &str| names.iter().any(|name| is_named(key, name));
        let mut fields = block.fields.iter().filter(|(key, _)| !is_in(&NOT_PROSE, key));
        fields.try_for_each(|(key, value)| {
            let is_address = value.is_string() && is_named(key, "source");
            gather(*value, is_open && is_in(&PROSE, key) && !is_address, depth - 1, found)
        })
    }
    gather(content, true, BLOCK_DEPTH, found)
}

/// Tools often return JSON, in which a text's line breaks and letters are escaped.
fn unpacked(text: Cow<str>, times: usize) -> Cow<str> {
    let is_json = times > 0
        && text.trim_start().starts_with(['{', '[', '"'])
        && Node(&text).validate().is_ok();
    if !is_json {
        return text;
    }
    let strings = Node(&text).strings().map(|string| unpacked(string.text(), times - 1));
    strings.collect::<Vec<_>>().join("\n\n").into()
}
