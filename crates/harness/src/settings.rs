//! A harness's settings files, whatever their format, as layers of JSON values.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::description::Condition;

/// Later layers win.
#[derive(Debug, Default)]
pub struct Settings(pub Vec<(PathBuf, Value)>);

/// A value, where it was found, and its key with wildcards filled in.
pub struct Setting<'a> {
    pub file: &'a Path,
    pub key: String,
    pub value: &'a Value,
}

/// Errors give a position and no text, because settings files hold API keys.
pub fn parse(path: &Path, text: &str) -> Result<Value, String> {
    let line_of =
        |offset: usize| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
    let invalid = |format: &str, line: usize| {
        format!("is not valid {format} at line {line}, so its settings were not checked")
    };
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("toml") => toml::from_str(text)
            .map_err(|error| invalid("TOML", line_of(error.span().map_or(0, |span| span.start)))),
        Some("yaml" | "yml") => yaml_serde::from_str(text)
            .map_err(|error| invalid("YAML", error.location().map_or(1, |at| at.line()))),
        None if path.ends_with(".env") => {
            let pairs = text
                .lines()
                .filter_map(|line| line.trim().trim_start_matches("export ").split_once('='));
            Ok(pairs
                .map(|(name, value)| (name.trim(), value.trim().trim_matches(['"', '\''])))
                .collect())
        }
        // This parser also takes the comments, bare keys and single quotes of JSONC and JSON5.
        _ => jsonc_parser::parse_to_serde_value(text, &Default::default())
            .map_err(|error| invalid("JSON", error.line_display())),
    }
}

impl Settings {
    /// Every layer's values at a dotted key, whose parts are globs. A list gives its items.
    pub fn all(&self, key: &str) -> Vec<Setting<'_>> {
        let mut found = Vec::new();
        for (file, root) in &self.0 {
            let mut reached = vec![(String::new(), root)];
            for part in key.split('.') {
                reached =
                    reached.iter().flat_map(|(key, value)| children(key, value, part)).collect();
            }
            for (key, value) in reached {
                let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
                found.extend(items.iter().filter(|item| !item.is_null()).map(|value| Setting {
                    file,
                    key: key.clone(),
                    value,
                }));
            }
        }
        found
    }

    pub fn strings(&self, key: &str) -> impl Iterator<Item = (&Path, &str)> {
        self.all(key).into_iter().filter_map(|setting| {
            Some((setting.file, setting.value.as_str().filter(|text| !text.is_empty())?))
        })
    }

    /// Lists add up across layers; for anything else the last layer decides.
    pub fn meets(&self, condition: &Condition) -> bool {
        let found = self.all(&condition.key);
        let is_list = |setting: &Setting| {
            let pointer = format!("/{}", setting.key.replace('.', "/"));
            self.0.iter().any(|(_, root)| root.pointer(&pointer).is_some_and(Value::is_array))
        };
        let in_force =
            |(at, setting): &(usize, &Setting)| at + 1 == found.len() || is_list(setting);
        found
            .iter()
            .enumerate()
            .filter(|(_, setting)| condition.is.contains(setting.value))
            .any(|setting| in_force(&setting))
    }
}

fn children<'a>(key: &str, value: &'a Value, part: &str) -> Vec<(String, &'a Value)> {
    let named: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(name, child)| (name.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, child)| (at.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    let matching =
        named.into_iter().filter(|(name, _)| part == "*" || fast_glob::glob_match(part, name));
    matching
        .map(|(name, child)| (if key.is_empty() { name } else { format!("{key}.{name}") }, child))
        .collect()
}
