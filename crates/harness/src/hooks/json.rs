//! Edits JSON, JSONC and JSON5 settings, keeping their comments and layout.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

/// Makes `ours` the only entry of the list at `path` for which `is_ours` holds. `None` removes
/// it, along with whatever that leaves empty.
pub fn set_in_list(
    text: &str,
    path: &[&str],
    ours: Option<&Value>,
    is_ours: &dyn Fn(&str) -> bool,
) -> Result<String, String> {
    edit(text, path, ours.is_some(), |parent, key| {
        let list = if ours.is_some() {
            parent.array_value_or_create(key)
        } else {
            parent.array_value(key)
        };
        let Some(list) = list else { return ours.is_none().then_some(false) };
        let (same, stale): (Vec<_>, Vec<_>) = list
            .elements()
            .into_iter()
            .filter(|entry| is_ours(&entry.to_string()))
            .partition(|entry| parse(&entry.to_string()).ok().as_ref() == ours);
        let was_changed = !stale.is_empty();
        stale.into_iter().for_each(|entry| entry.remove());
        ours.filter(|_| same.is_empty())
            .into_iter()
            .for_each(|ours| drop(list.append(input(ours))));
        let is_emptied = was_changed && list.elements().is_empty();
        parent.get(key).filter(|_| is_emptied).into_iter().for_each(|property| property.remove());
        Some(is_emptied)
    })
}

/// Sets or removes the value at `path`.
pub fn set(text: &str, path: &[&str], value: Option<&Value>) -> Result<String, String> {
    edit(text, path, value.is_some(), |parent, key| {
        match (parent.get(key), value) {
            (Some(property), None) => {
                property.remove();
                return Some(true);
            }
            (Some(property), Some(value))
                if property.value().and_then(|old| parse(&old.to_string()).ok()).as_ref()
                    != Some(value) =>
            {
                property.set_value(input(value))
            }
            (None, Some(value)) => drop(parent.append(key, input(value))),
            _ => {}
        }
        Some(false)
    })
}

pub fn parse(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(invalid)
}

/// `change` says whether it removed its key, or gives `None` if the value has the wrong type.
fn edit(
    text: &str,
    path: &[&str],
    creates: bool,
    change: impl FnOnce(&CstObject, &str) -> Option<bool>,
) -> Result<String, String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(invalid)?;
    let wrong_type = || format!("has an unexpected type on the way to `{}`", path.join("."));
    let (key, parents) = path.split_last().ok_or_else(wrong_type)?;
    let top = if creates { root.object_value_or_create() } else { root.object_value() };
    let mut objects: Vec<CstObject> = top.into_iter().collect();
    for name in parents {
        objects.extend(objects.last().and_then(|last| {
            if creates { last.object_value_or_create(name) } else { last.object_value(name) }
        }));
    }
    let Some(parent) = objects.get(parents.len()) else {
        return if creates { Err(wrong_type()) } else { Ok(text.to_owned()) };
    };
    if change(parent, key).ok_or_else(wrong_type)? {
        for (at, name) in parents.iter().enumerate().rev() {
            let is_empty =
                objects[at + 1].to_string().chars().all(|c| c.is_whitespace() || "{}".contains(c));
            objects[at]
                .get(name)
                .filter(|_| is_empty)
                .into_iter()
                .for_each(|property| property.remove());
        }
    }
    Ok(root.to_string())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, field)| (name.clone(), input(field))).collect(),
        ),
    }
}

fn invalid(error: jsonc_parser::errors::ParseError) -> String {
    format!("is not valid JSON at line {}", error.line_display())
}
