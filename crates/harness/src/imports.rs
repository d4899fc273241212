//! Finds the `@path` imports in an instruction file.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::description::ImportSyntax;

/// The paths, as they are written.
pub fn find(text: &str, syntax: ImportSyntax) -> Vec<String> {
    match syntax {
        _ if !text.contains('@') => Vec::new(),
        ImportSyntax::Markdown => in_markdown(text),
        ImportSyntax::Plain => in_plain_text(text),
    }
}

/// Claude Code reads Markdown's text, and so not its code or HTML.
fn in_markdown(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut in_code = false;
    for event in TextMergeStream::new(Parser::new_ext(text, Options::empty())) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code => {
                let text = text.replace("\\ ", "\0");
                let paths = text
                    .split_whitespace()
                    .filter_map(|word| word.strip_prefix('@')?.split('#').next());
                let trimmed = paths.map(|path| {
                    path.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '}'])
                });
                found.extend(trimmed.map(|path| path.replace('\0', " ")));
            }
            _ => {}
        }
    }
    found
}

/// Gemini CLI reads everything but what lies between equal runs of backticks.
fn in_plain_text(text: &str) -> Vec<String> {
    let mut outside_code = String::new();
    let mut rest = text;
    let mut longest_closable = usize::MAX;
    while let Some(start) = rest.find('`') {
        let after = rest[start..].trim_start_matches('`');
        let fence = &rest[start..rest.len() - after.len()];
        outside_code.extend([&rest[..start], "`"]);
        let end = if fence.len() <= longest_closable { after.find(fence) } else { None };
        if end.is_none() {
            longest_closable = longest_closable.min(fence.len() - 1);
        }
        rest = end.map_or(after, |end| &after[end + fence.len()..]);
    }
    outside_code.push_str(rest);
    let paths = outside_code.split_ascii_whitespace().filter_map(|word| word.strip_prefix('@'));
    paths
        .filter(|path| path.starts_with(|c: char| c.is_ascii_alphabetic() || c == '.' || c == '/'))
        .map(str::to_owned)
        .collect()
}
