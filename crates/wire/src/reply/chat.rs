//! Chat Completions, whose calls may interleave, and are whole only when their choice finishes.

use std::collections::BTreeMap;

use super::{Dialect, Ruling, Summary, Turn, map_items};
use crate::call::{chat_parts, parsed};
use crate::json::{Node, Object, array, quoted};
use crate::{Call, Error, Result};

#[derive(Debug, Default)]
pub struct Chat {
    calls: Vec<Partial>,
    /// The call that each kept fragment belongs to.
    owners: Vec<usize>,
    choices: BTreeMap<u64, Choice>,
    /// A chunk that adds nothing.
    idle: Option<String>,
    is_altered: bool,
}

#[derive(Debug, Default)]
struct Partial {
    choice: u64,
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    is_free_text: bool,
}

#[derive(Debug, Default)]
struct Choice {
    is_calling: bool,
    has_spoken: bool,
    released: usize,
}

/// A choice's `delta`, or the `message` of a reply that is not streamed.
fn content_of<'a>(choice: &Object<'a>) -> Result<(&'static str, Object<'a>)> {
    match choice.get("delta")? {
        delta if delta.is_absent() => Ok(("message", choice.object("message")?)),
        delta => Ok(("delta", delta.object()?)),
    }
}

impl Chat {
    fn add(&mut self, choice: u64, fragment: &Object, is_whole: bool) -> Result<()> {
        let (index, id) = (fragment.get("index")?.number(), fragment.text("id")?);
        let (name, arguments, is_free_text) = chat_parts(fragment)?;
        // Some servers give every call the same index and id, or none.
        let follows = |call: &Partial| {
            !name.is_empty()
                && arguments.starts_with('{')
                && call.arguments.ends_with('}')
                && parsed(&call.arguments).is_ok()
        };
        let is_it =
            |call: &Partial| call.choice == choice && (index.is_none() || call.index == index);
        let known = self.calls.iter().rposition(is_it).filter(|at| {
            !is_whole
                && !follows(&self.calls[*at])
                && (id.is_empty() || [&id[..], ""].contains(&&self.calls[*at].id[..]))
        });
        let at = known.unwrap_or_else(|| {
            self.calls.push(Partial { choice, index, ..Partial::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if call.id.is_empty() {
            call.id = id.into_owned();
        }
        if call.name != name {
            call.name += &name;
        }
        call.arguments += &arguments;
        call.is_free_text |= is_free_text;
        self.owners.push(at);
        Ok(())
    }

    fn whole_calls(&self) -> Vec<Call> {
        let whole = |call: &Partial| {
            let input = if call.is_free_text {
                Ok(call.arguments.clone().into())
            } else {
                parsed(&call.arguments)
            };
            Call::new(&call.id, &call.name, input)
        };
        self.calls.iter().map(whole).collect()
    }
}

/// A chunk with each delta changed.
fn with_deltas(
    chunk: &Object,
    changes: &[(&str, &str)],
    choice_changes: &[(&str, &str)],
) -> Result<String> {
    let choices = map_items(chunk.get("choices")?, |choice| {
        let choice = choice.object()?;
        let delta = choice.object("delta")?.with(changes);
        Ok(choice.with(&[&[("delta", &delta[..])], choice_changes].concat()))
    })?;
    Ok(chunk.with(&[("choices", &choices)]))
}

impl Dialect for Chat {
    fn take(&mut self, chunk: &Object, summary: &mut Summary) -> Result<Turn> {
        let (mut has_calls, mut has_text, mut has_finish) = (false, false, false);
        for choice in chunk.get("choices")?.items()? {
            let choice = choice.object()?;
            let (number, (key, delta)) =
                (choice.get("index")?.number().unwrap_or(0), content_of(&choice)?);
            let fragments =
                [delta.get("tool_calls")?.items()?, delta.get("function_call")?.items()?].concat();
            fragments
                .iter()
                .try_for_each(|fragment| self.add(number, &fragment.object()?, key == "message"))?;
            let content = delta.get("content")?;
            summary.said(content);
            let speaks = content.is_string() && content.0.len() > 2;
            let finishes = key == "message" || !choice.text("finish_reason")?.is_empty();
            let state = self.choices.entry(number).or_default();
            state.is_calling = (state.is_calling || !fragments.is_empty()) && !finishes;
            state.has_spoken |= speaks;
            (has_calls, has_text, has_finish) =
                (has_calls || !fragments.is_empty(), has_text || speaks, has_finish || finishes);
        }
        summary.is_complete |= has_finish;
        let is_due = has_finish && (self.is_altered || !self.calls.is_empty());
        if is_due && self.choices.values().all(|choice| !choice.is_calling) {
            return Ok(Turn::Rule(self.whole_calls()));
        }
        if has_calls && self.idle.is_none() {
            let empty = r#"[{"index":0,"delta":{},"finish_reason":null}]"#;
            self.idle = Some(chunk.with(&[("choices", empty), ("usage", "")]));
        }
        Ok(match () {
            () if has_calls && has_text => Turn::Split(
                with_deltas(
                    chunk,
                    &[("tool_calls", ""), ("function_call", "")],
                    &[("finish_reason", "null")],
                )?,
                with_deltas(chunk, &[("content", ""), ("role", "")], &[("logprobs", "")])?,
            ),
            () if has_calls || is_due => Turn::Keep,
            () => Turn::Pass,
        })
    }

    /// Some servers give no `finish_reason`.
    fn take_end(&mut self) -> Result<Turn> {
        match self.whole_calls() {
            calls if calls.is_empty() => Ok(Turn::Pass),
            calls if calls.iter().all(|call| call.input.is_ok()) => Ok(Turn::Rule(calls)),
            _ => Err(Error::Unfinished),
        }
    }

    fn release(
        &mut self,
        kept: &[Object],
        rulings: &[Ruling],
        _: &mut Summary,
    ) -> Result<Option<Vec<String>>> {
        let (calls, owners) = (std::mem::take(&mut self.calls), std::mem::take(&mut self.owners));
        // Clients use an index as a place in a list, so the survivors close ranks.
        let (mut indexes, mut notices) = (Vec::new(), BTreeMap::<u64, String>::new());
        for (call, ruling) in calls.iter().zip(rulings) {
            let choice = self.choices.entry(call.choice).or_default();
            indexes.push(ruling.is_none().then_some(choice.released));
            choice.released += usize::from(ruling.is_none());
            if let Some(words) = ruling {
                let gap = if std::mem::replace(&mut choice.has_spoken, true) { "\n\n" } else { "" };
                notices.entry(call.choice).or_default().extend([gap, words]);
            }
        }
        self.is_altered |= !notices.is_empty();
        if !self.is_altered {
            return Ok(None);
        }
        let mut owners = owners.into_iter();
        let mut surviving = |list: Node| {
            let mut survivors = Vec::new();
            for (fragment, owner) in list.items()?.into_iter().zip(&mut owners) {
                let (fields, Some(index)) = (fragment.object()?, indexes[owner]) else { continue };
                let index = if fields.get("index")?.is_absent() {
                    String::new()
                } else {
                    index.to_string()
                };
                survivors.push(fields.with(&[("index", &index)]));
            }
            Ok(if list.is_array() && !survivors.is_empty() {
                array(&survivors)
            } else {
                survivors.concat()
            })
        };
        let mut rewrite = |choice: Node| {
            let choice = choice.object()?;
            let (number, (key, delta)) =
                (choice.get("index")?.number().unwrap_or(0), content_of(&choice)?);
            let (tools, function) =
                (surviving(delta.get("tool_calls")?)?, surviving(delta.get("function_call")?)?);
            let said = delta.get("content")?;
            let content = notices
                .remove(&number)
                .map_or(said.0.to_owned(), |words| quoted(&(said.text() + &words[..])));
            let delta = delta.with(&[
                ("content", &content),
                ("tool_calls", &tools),
                ("function_call", &function),
            ]);
            let reason = choice.get("finish_reason")?;
            let is_bare = self.choices.get(&number).is_none_or(|choice| choice.released == 0);
            let reason = if is_bare && reason.0.contains("_call") { r#""stop""# } else { reason.0 };
            Ok(choice.with(&[(key, &delta), ("finish_reason", reason)]))
        };
        let chunks = kept.iter().map(|chunk| {
            Ok(chunk.with(&[("choices", &map_items(chunk.get("choices")?, &mut rewrite)?)]))
        });
        chunks.collect::<Result<_>>().map(Some)
    }

    /// Not a comment, since clients count the time between chunks.
    fn keep_alive(&self) -> Option<String> {
        self.idle.as_ref().map(|chunk| crate::sse::event("", chunk))
    }
}
