//! Gemini, whose calls come whole.

use super::{Dialect, Ruling, Summary, Turn, map_items};
use crate::json::{Node, Object, array, quoted};
use crate::{Call, Error, Result};

#[derive(Debug, Default)]
pub struct Gemini {
    /// Only a turn's first call is signed, and the provider demands the signature back on whichever is first.
    signature: String,
}

fn gather(chunk: &Object, calls: &mut Vec<Call>, summary: &mut Summary) -> Result<()> {
    for candidate in chunk.get("candidates")?.items()? {
        let candidate = candidate.object()?;
        summary.is_complete |= !candidate.get("finishReason")?.is_absent();
        for part in candidate.object("content")?.get("parts")?.items()? {
            let part = part.object()?;
            if part.get("thought")?.0 != "true" {
                summary.said(part.get("text")?);
            }
            let Some(call) = call_in(&part)? else { continue };
            if call.get("willContinue")?.0 == "true" || !call.get("partialArgs")?.is_absent() {
                return Err(Error::Unsupported("streamFunctionCallArguments"));
            }
            calls.push(Call::of_block(&call)?);
        }
    }
    Ok(())
}

fn call_in<'a>(part: &Object<'a>) -> Result<Option<Object<'a>>> {
    Ok(Some(part.object("functionCall")?).filter(|call| !call.fields.is_empty()))
}

impl Gemini {
    fn rewrite<'a>(
        &mut self,
        chunk: &Object,
        rulings: &mut impl Iterator<Item = &'a Ruling>,
    ) -> Result<String> {
        let mut rewrite_part = |node: Node| {
            let part = node.object()?;
            let signature = part.get("thoughtSignature")?;
            Ok(match call_in(&part)?.and_then(|_| rulings.next()) {
                None => node.0.to_owned(),
                Some(None) => part.with(&[(
                    "thoughtSignature",
                    signature.or(Node(&std::mem::take(&mut self.signature))).0,
                )]),
                Some(Some(words)) => {
                    self.signature = signature.or(Node(&self.signature)).0.to_owned();
                    format!(r#"{{"text":{}}}"#, quoted(&format!("\n{words}\n")))
                }
            })
        };
        let candidates = map_items(chunk.get("candidates")?, |node| {
            let candidate = node.object()?;
            let content = candidate.object("content")?;
            if content.get("parts")?.is_absent() {
                return Ok(node.0.to_owned());
            }
            let parts = map_items(content.get("parts")?, &mut rewrite_part)?;
            Ok(candidate.with(&[("content", &content.with(&[("parts", &parts)]))]))
        })?;
        Ok(chunk.with(&[("candidates", &candidates)]))
    }
}

impl Dialect for Gemini {
    fn take(&mut self, chunk: &Object, summary: &mut Summary) -> Result<Turn> {
        let mut calls = Vec::new();
        gather(chunk, &mut calls, summary)?;
        chunk.list.iter().try_for_each(|chunk| gather(&chunk.object()?, &mut calls, summary))?;
        Ok(if calls.is_empty() { Turn::Pass } else { Turn::Rule(calls) })
    }

    fn release(
        &mut self,
        kept: &[Object],
        rulings: &[Ruling],
        _: &mut Summary,
    ) -> Result<Option<Vec<String>>> {
        if self.signature.is_empty() && rulings.iter().all(Option::is_none) {
            return Ok(None);
        }
        let mut rulings = rulings.iter();
        let rewrite = |chunk: &Object| {
            if chunk.list.is_empty() {
                return self.rewrite(chunk, &mut rulings);
            }
            let chunks =
                chunk.list.iter().map(|chunk| self.rewrite(&chunk.object()?, &mut rulings));
            Ok(array(&chunks.collect::<Result<Vec<_>>>()?))
        };
        kept.iter().map(rewrite).collect::<Result<_>>().map(Some)
    }

    /// Google's SDK takes a comment for the start of an error.
    fn keep_alive(&self) -> Option<String> {
        None
    }
}
