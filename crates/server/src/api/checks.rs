//! What agents may ask: `check`, `scan` and `prompt`.

use std::path::PathBuf;

use inoculate_core::{Document, Event, Untrusted, scan_document};
use inoculate_report::json;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Asked, Done};
use crate::refusal::Refusal;

#[derive(Deserialize)]
struct Scan {
    #[serde(default)]
    id: Value,
    text: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Prompt {
    agent: String,
    #[serde(default)]
    files: Vec<PathBuf>,
    #[serde(default)]
    context: Vec<Context>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Context {
    kind: Option<String>,
    source: String,
    text: String,
}

pub fn check(asked: &Asked) -> Done {
    let event = Event::parse(asked.json()?.as_bytes()).map_err(|why| Refusal::new(400, why))?;
    let agent = asked.shared.agents.named(asked.caller.agent(Some(&event.agent))?)?;
    Ok(json!(agent.site.guard.check(&event)?))
}

pub fn scan(asked: &Asked) -> Done {
    let Scan { id, text } = asked.parsed()?;
    Ok(json::scanned(&id, &Ok(scan_document("", &Document::decode(text.into_bytes())))))
}

pub fn prompt(asked: &Asked) -> Done {
    let Prompt { agent, files, context } = asked.parsed()?;
    let agent = asked.shared.agents.named(asked.caller.agent(Some(&agent))?)?;
    let conversation = agent.site.guard.conversation(&agent.name);
    let mut builder = conversation.prompt();
    for path in files {
        if !agent.site.guard.is_prompt_file(&path)? {
            let message = "is not instructions or memory inside the workspace; [[files]] in inoculate.toml can add it";
            return Err(Refusal::new(403, format!("{} {message}", path.display())));
        }
        builder = builder.file(path);
    }
    for Context { kind, source, text } in context {
        let kind = kind.as_deref().map_or(Ok(Untrusted::Project), Untrusted::named);
        builder = builder.context(kind.map_err(|why| Refusal::new(400, why))?, &source, text);
    }
    let prompt = builder.assemble()?;
    Ok(json!({"text": prompt.text, "warnings": prompt.warnings}))
}
