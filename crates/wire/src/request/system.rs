//! The system prompt: its text, and the one place in it where ours goes.

use super::message::{Role, prose};
use super::{Edit, Request, keys};
use crate::json::{Node, quoted};
use crate::{Api, Result};

impl<'a> Request<'a> {
    /// The JSON of the system prompt, to tell whether it is new.
    pub fn system_json(&self) -> impl Iterator<Item = &'a str> {
        self.system.iter().map(|node| node.0)
    }

    /// The same for the tools.
    pub fn tools_json(&self) -> impl Iterator<Item = &'a str> {
        self.tools.iter().map(|node| node.0)
    }

    /// The system prompt, with its blocks and messages joined.
    pub fn system_text(&self) -> Result<String> {
        let mut strings = Vec::new();
        for node in &self.system {
            node.validate()?;
            prose(*node, &mut strings)?;
        }
        Ok(strings.iter().map(|(string, _)| string.text()).collect::<Vec<_>>().join("\n\n"))
    }

    /// The tools' descriptions.
    pub fn tools_text(&self) -> Result<String> {
        self.tools.iter().try_for_each(|node| node.validate())?;
        let strings = self.tools.iter().flat_map(|node| node.strings());
        Ok(strings.map(Node::text).collect::<Vec<_>>().join("\n\n"))
    }

    /// Whether [`Request::add_to_system`] puts its text where the provider may store it for the next turn.
    pub fn stores_additions(&self) -> bool {
        self.api == Api::Responses
            && self.system[0].is_absent()
            && (self.system_message().is_some() || self.uses_template())
    }

    /// Adds text after the system prompt, or as one. Nothing is put before or into a block, so cache
    /// breakpoints and signatures stay as they are. `path` names Gemini's model.
    pub fn add_to_system(&self, text: &str, path: &str) -> Result<Vec<Edit>> {
        let (given, json) = (self.system[0], quoted(text));
        let as_message =
            |role: &str| vec![Edit::first_item(format!(r#"{{"role":"{role}","content":{json}}}"#))];
        let as_field = |json: String| vec![self.set_field(keys(self.api).1, given, json)];
        Ok(match (self.api, self.system_message()) {
            // A model that speaks would read it out.
            (Api::Gemini, _) if path.contains("-tts") => Vec::new(),
            (Api::Gemini, _) if !given.is_absent() => self.add_part(given, text)?,
            // The provider refuses a system prompt for these.
            (Api::Gemini, _)
                if path.contains("gemma") || !self.top.get("cachedContent")?.is_absent() =>
            {
                self.add_part(self.messages.first().copied().unwrap_or_default(), text)?
            }
            (Api::Gemini, _) => as_field(format!(r#"{{"parts":[{{"text":{json}}}]}}"#)),
            (Api::Messages | Api::Responses, _) if !given.is_absent() => self.append(given, text),
            (Api::Chat | Api::Responses, Some(content)) => self.append(content, text),
            (Api::Chat, None) => as_message("system"),
            // `instructions` would take the template's place.
            (Api::Responses, None) if self.uses_template() => as_message("developer"),
            (Api::Messages | Api::Responses, _) => as_field(json),
        })
    }

    fn uses_template(&self) -> bool {
        self.top.get("prompt").is_ok_and(|template| !template.is_absent())
    }

    /// The content of the first system message. In Chat it may stand anywhere.
    fn system_message(&self) -> Option<Node<'a>> {
        let leading = self.system[1..].iter().copied().find(|content| !content.0.is_empty());
        let content = |message: &Node<'a>| {
            let fields = message.object().ok()?;
            fields.get("content").ok().filter(|content| {
                !content.0.is_empty() && Role::of(&fields).ok() == Some(Role::System)
            })
        };
        let may_be_one = |message: &&Node| {
            message.0.contains("\"system\"") || message.0.contains("\"developer\"")
        };
        leading.or_else(|| {
            self.messages
                .iter()
                .filter(|_| self.api == Api::Chat)
                .filter(may_be_one)
                .find_map(content)
        })
    }

    fn add_part(&self, content: Node, text: &str) -> Result<Vec<Edit>> {
        let parts = if content.is_string() { content } else { content.object()?.get("parts")? };
        if parts.0.is_empty() && content.0.starts_with('{') {
            let comma = if content.object()?.fields.is_empty() { "" } else { "," };
            let json = format!(r#""parts":[{{"text":{}}}]{comma}"#, quoted(text));
            return Ok(vec![Edit::insert(self.start_of(content) + 1, json)]);
        }
        Ok(self.append(parts, text))
    }

    /// To a string, a list of blocks, or one block.
    fn append(&self, content: Node, text: &str) -> Vec<Edit> {
        let (start, end) = (self.start_of(content), self.start_of(content) + content.0.len());
        let kind = match self.api {
            Api::Gemini => "",
            Api::Responses => r#""type":"input_text","#,
            Api::Chat | Api::Messages => r#""type":"text","#,
        };
        let block = format!(r#"{{{kind}"text":{}}}"#, quoted(text));
        match content.0.as_bytes() {
            [] => Vec::new(),
            b"\"\"" => vec![Edit::insert_text(end - 1, text)],
            [b'"', ..] => vec![Edit::insert_text(end - 1, &format!("\n\n{text}"))],
            [b'[', inner @ .., _] if inner.trim_ascii().is_empty() => {
                vec![Edit::insert(end - 1, block)]
            }
            [b'[', ..] => vec![Edit::insert(end - 1, format!(",{block}"))],
            b"null" if self.api == Api::Chat => {
                vec![Edit::replace(start..end, quoted(text))]
            }
            b"null" => vec![Edit::replace(start..end, format!("[{block}]"))],
            _ => vec![Edit::insert(start, "[".to_owned()), Edit::insert(end, format!(",{block}]"))],
        }
    }
}
