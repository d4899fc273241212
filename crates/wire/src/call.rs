//! A tool call, as each provider spells it.

use serde_json::{Value, json};

use crate::Result;
use crate::json::{Node, Object};

/// A whole tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Its id, or else its name.
    pub id: String,
    /// The tool.
    pub name: String,
    /// Its arguments, or their text if that is not JSON that every parser reads alike.
    pub input: Result<Value, String>,
}

impl Call {
    pub(crate) fn new(id: &str, name: &str, input: Result<Value, String>) -> Self {
        Self { id: if id.is_empty() { name } else { id }.to_owned(), name: name.to_owned(), input }
    }

    /// Its arguments, as one string if they could not be read.
    pub fn arguments(&self) -> Value {
        self.input.clone().unwrap_or_else(Value::from)
    }

    /// An entry of Chat's `tool_calls`, or its older `function_call`.
    pub(crate) fn of_chat(entry: &Object) -> Result<Self> {
        let (name, arguments, is_free) = chat_parts(entry)?;
        let input = if is_free { Ok(arguments.into()) } else { parsed(&arguments) };
        Ok(Self::new(&entry.text("id")?, &name, input))
    }

    /// Anthropic's `tool_use`, or Gemini's `functionCall`.
    pub(crate) fn of_block(block: &Object) -> Result<Self> {
        let input = parsed(&json_text(block.get("input")?.or(block.get("args")?)));
        Ok(Self::new(&block.text("id")?, &block.text("name")?, input))
    }

    /// `None` for any other item of Responses.
    pub(crate) fn of_item(item: &Object) -> Result<Option<Self>> {
        let (name, input) = match &item.text("type")?[..] {
            "function_call" => (item.text("name")?, parsed(&json_text(item.get("arguments")?))),
            "custom_tool_call" => (item.text("name")?, Ok(item.text("input")?.into())),
            // The provider has run it, in a container of its own.
            "shell_call" if item.object("environment")?.text("type")? == "container_reference" => {
                return Ok(None);
            }
            "local_shell_call" | "shell_call" => ("shell".into(), parsed(item.get("action")?.0)),
            "apply_patch_call" => {
                ("apply_patch".into(), Ok(patch(&item.object("operation")?)?.into()))
            }
            _ => return Ok(None),
        };
        Ok(Some(Self::new(&item.get("call_id")?.or(item.get("id")?).text(), &name, input)))
    }
}

/// The name and arguments, or pieces of them, and whether the arguments are free text.
pub fn chat_parts(entry: &Object) -> Result<(String, String, bool)> {
    let custom = entry.get("custom")?;
    let inner = entry.get("function")?.or(custom).object()?;
    let inner = if inner.fields.is_empty() { entry } else { &inner };
    let arguments = json_text(inner.get("arguments")?.or(inner.get("input")?));
    Ok((inner.text("name")?.into_owned(), arguments, !custom.is_absent()))
}

/// Arguments come as JSON, or as a string of it.
pub fn json_text(node: Node) -> String {
    if node.is_string() || node.is_absent() { node.text().into_owned() } else { node.0.to_owned() }
}

pub fn parsed(arguments: &str) -> Result<Value, String> {
    match arguments.trim() {
        "" => Ok(json!({})),
        // Clients unwrap arguments that a model has encoded twice.
        json => match Node(json).value() {
            Some(Value::String(inner)) if inner.trim_start().starts_with('{') => parsed(&inner),
            value => value.ok_or_else(|| json.to_owned()),
        },
    }
}

fn patch(operation: &Object) -> Result<String> {
    let action = match &operation.text("type")?[..] {
        "create_file" => "Add",
        "delete_file" => "Delete",
        _ => "Update",
    };
    Ok(format!("*** {action} File: {}\n{}", operation.text("path")?, operation.text("diff")?))
}
