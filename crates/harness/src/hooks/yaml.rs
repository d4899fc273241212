//! Edits the `hooks` of Hermes's YAML line by line, keeping its comments and layout.

use serde_json::Value;

/// As [`super::json::set_in_list`], for `hooks.EVENT`. The result is parsed again, and refused
/// unless it differs in our entry alone.
pub fn set_hook(
    text: &str,
    event: &str,
    ours: Option<&Value>,
    is_ours: &dyn Fn(&str) -> bool,
) -> Result<String, String> {
    let (others, present) = split(text, event, is_ours)?;
    if present.iter().eq(ours) {
        return Ok(text.to_owned());
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    remove(&mut lines, event, is_ours);
    if let Some(ours) = ours {
        insert(&mut lines, event, ours);
    }
    let edited: String = lines.iter().flat_map(|line| [line, line_end]).collect();
    match split(&edited, event, is_ours) {
        Ok((after, present)) if after == others && present.iter().eq(ours) => Ok(edited),
        _ => Err("cannot be edited safely unless any `hooks` are an indented block, and its last line has an end".to_owned()),
    }
}

/// The settings without our entries or anything empty above them, and those entries.
fn split(
    text: &str,
    event: &str,
    is_ours: &dyn Fn(&str) -> bool,
) -> Result<(Value, Vec<Value>), String> {
    let parsed: Value = yaml_serde::from_str(text).map_err(|error| {
        format!("is not valid YAML at line {}", error.location().map_or(1, |at| at.line()))
    })?;
    let mut settings = parsed.as_object().cloned().unwrap_or_default();
    let mut hooks =
        settings.remove("hooks").and_then(|hooks| hooks.as_object().cloned()).unwrap_or_default();
    let entries =
        hooks.remove(event).and_then(|entries| entries.as_array().cloned()).unwrap_or_default();
    let (ours, theirs): (Vec<Value>, Vec<Value>) =
        entries.into_iter().partition(|entry| is_ours(&entry.to_string()));
    Ok((serde_json::json!([settings, hooks, theirs]), ours))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// The lines that belong under line `at`. A key's list may stand at the key's own indent.
fn block(lines: &[String], at: usize) -> std::ops::Range<usize> {
    let is_item = |line: &str| line.trim_start().starts_with('-');
    let belongs = |line: &&String| {
        !is_content(line)
            || indent(line) > indent(&lines[at])
            || (indent(line) == indent(&lines[at]) && is_item(line) && !is_item(&lines[at]))
    };
    let rest = &lines[at + 1..];
    let length = rest[..rest.iter().take_while(belongs).count()]
        .iter()
        .rposition(|line| is_content(line))
        .map_or(0, |last| last + 1);
    at + 1..at + 1 + length
}

fn find_hooks(lines: &[String]) -> Option<usize> {
    lines.iter().position(|line| line.starts_with("hooks:"))
}

fn find_event(lines: &[String], hooks: usize, event: &str) -> Option<usize> {
    block(lines, hooks).find(|at| lines[*at].trim_start().starts_with(&format!("{event}:")))
}

fn remove(lines: &mut Vec<String>, event: &str, is_ours: &dyn Fn(&str) -> bool) {
    let Some((hooks, key)) =
        find_hooks(lines).and_then(|hooks| Some((hooks, find_event(lines, hooks, event)?)))
    else {
        return;
    };
    let is_our_item = |lines: &[String], at: usize| {
        lines[at].trim_start().starts_with('-')
            && is_ours(
                &lines[at..block(lines, at).end]
                    .iter()
                    .map(|line| line.trim())
                    .collect::<Vec<_>>()
                    .join(" "),
            )
    };
    while let Some(at) = block(lines, key).find(|at| is_our_item(lines, *at)) {
        lines.drain(at..block(lines, at).end);
        for parent in [key, hooks] {
            if block(lines, parent).is_empty() {
                lines.remove(parent);
            } else {
                break;
            }
        }
        if lines.get(key).is_none_or(|line| !line.trim_start().starts_with(event)) {
            return;
        }
    }
}

fn insert(lines: &mut Vec<String>, event: &str, ours: &Value) {
    // Returns the indent for what goes under the key.
    let open = |lines: &mut Vec<String>, at: usize| {
        lines[at] = [": {}", ": []", ": null", ": ~"]
            .iter()
            .fold(lines[at].clone(), |line, empty| line.replacen(empty, ":", 1));
        let first = block(lines, at).map(|at| &lines[at]).find(|line| is_content(line));
        " ".repeat(first.map_or(indent(&lines[at]) + 2, |line| indent(line)))
    };
    let hooks = find_hooks(lines).unwrap_or_else(|| {
        lines.push("hooks:".to_owned());
        lines.len() - 1
    });
    let key = find_event(lines, hooks, event).unwrap_or_else(|| {
        let (gap, at) = (open(lines, hooks), block(lines, hooks).end);
        lines.insert(at, format!("{gap}{event}:"));
        at
    });
    let (gap, at) = (open(lines, key), block(lines, key).end);
    lines.insert(at, format!("{gap}- {ours}"));
}
