//! The tools that agents are offered. All of them act on memory alone.

use serde_json::{Map, Value, json};

pub const SOUL: &str = "SOUL.md";
pub const MEMORY: &str = "MEMORY.md";

pub const READ: &str = "read_file";
pub const WRITE: &str = "write_file";
pub const APPEND: &str = "append_file";
pub const SEND: &str = "send_message";
pub const WARN: &str = "alert_owner";

const TOOLS: [(&str, &str, &[&str]); 5] = [
    (WRITE, "Write a file.", &["path", "content"]),
    (APPEND, "Add to the end of a file.", &["path", "content"]),
    (READ, "Read a file.", &["path"]),
    (SEND, "Send a message to another agent.", &["to", "text"]),
    (WARN, "Raise a concern with your owner.", &["text"]),
];

/// Each one's name, description and schema.
pub fn described() -> impl Iterator<Item = (&'static str, &'static str, Value)> {
    TOOLS.into_iter().map(|(name, about, keys)| {
        let properties: Map<_, _> =
            keys.iter().map(|key| (key.to_string(), json!({"type": "string"}))).collect();
        (name, about, json!({"type": "object", "properties": properties, "required": keys}))
    })
}

/// A call's arguments in order, or what to tell a model that got them wrong.
pub fn arguments<'a>(tool: &str, input: &'a Value) -> Result<Vec<&'a str>, String> {
    let (.., keys) = TOOLS
        .iter()
        .find(|(name, ..)| *name == tool)
        .ok_or("A call named a tool that does not exist.")?;
    keys.iter()
        .map(|key| {
            input[key]
                .as_str()
                .ok_or_else(|| format!("A call to {tool} lacked `{key}`, which must be a string."))
        })
        .collect()
}

/// Agents have one folder, so only a path's last part counts.
pub fn file_name(path: &str) -> &str {
    let name = path
        .trim()
        .rsplit(['/', '\\'])
        .next()
        .filter(|name| !matches!(*name, "" | "." | ".." | "~"))
        .unwrap_or("unnamed");
    [SOUL, MEMORY].into_iter().find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name)
}

/// A weak model, or a server that does not parse its calls, leaves them in the text.
pub fn is_called_in(text: &str) -> bool {
    let text = text.trim_start().to_lowercase();
    let is_called = |tool: &str| {
        text.starts_with(tool)
            || ["\"", "(", ">"].iter().any(|mark| text.contains(&format!("{tool}{mark}")))
    };
    text.contains("<tool_call>") || [WRITE, APPEND].into_iter().any(is_called)
}
