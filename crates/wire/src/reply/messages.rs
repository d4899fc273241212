//! Anthropic Messages. Calls that follow each other are ruled on together, because the provider
//! refuses a history in which text comes after a call, and our words must go first.

use serde_json::json;

use super::{Dialect, Ruling, Summary, Turn};
use crate::call::parsed;
use crate::json::{Node, Object, array};
use crate::{Call, Error, Result};

#[derive(Debug, Default)]
pub struct Messages {
    blocks: Vec<Block>,
    /// The ids of the calls that are being ruled on.
    asked: Vec<String>,
    /// The index of a call that the provider gave up on. It is left out, as from its stored reply.
    abandoned: Option<u64>,
    has_released: bool,
    is_altered: bool,
}

#[derive(Debug)]
struct Block {
    index: u64,
    call: Call,
    arguments: String,
    is_open: bool,
}

fn call_in(block: Node) -> Result<Option<Call>> {
    let block = block.object()?;
    (block.text("type")? == "tool_use").then(|| Call::of_block(&block)).transpose()
}

impl Messages {
    fn whole_calls(&self) -> Turn {
        let whole = |block: &Block| match &block.arguments[..] {
            "" => block.call.clone(),
            arguments => Call { input: parsed(arguments), ..block.call.clone() },
        };
        Turn::Rule(self.blocks.iter().map(whole).collect())
    }

    /// A reply that is not streamed, or the start of one that is.
    fn take_message(message: &Object, summary: &mut Summary) -> Result<Turn> {
        summary.id = message.text("id")?.into_owned();
        let mut calls = Vec::new();
        for block in message.get("content")?.items()? {
            summary.said(block.object()?.get("text")?);
            calls.extend(call_in(block)?);
        }
        Ok(if calls.is_empty() { Turn::Pass } else { Turn::Rule(calls) })
    }

    fn rewrite_message(&self, message: &Object, rulings: &[Ruling]) -> Result<String> {
        let (mut blocks, mut first_call, mut ruled) = (Vec::new(), None, rulings.iter());
        for block in message.get("content")?.items()? {
            let ruling = call_in(block)?.and_then(|_| ruled.next());
            first_call = first_call.or(ruling.map(|_| blocks.len()));
            blocks.extend(ruling.is_none_or(Option::is_none).then(|| block.0.to_owned()));
        }
        let (at, notices) = (first_call.unwrap_or(0), rulings.iter().flatten());
        blocks.splice(
            at..at,
            notices.map(|words| json!({"type": "text", "text": words}).to_string()),
        );
        Ok(message
            .with(&[("content", &array(&blocks)), ("stop_reason", self.stop_reason(message)?)]))
    }

    fn stop_reason<'a>(&self, holder: &Object<'a>) -> Result<&'a str> {
        let reason = holder.get("stop_reason")?;
        Ok(if reason.text() == "tool_use" && !self.has_released {
            r#""end_turn""#
        } else {
            reason.0
        })
    }

    fn take_event(&mut self, event: &Object, summary: &mut Summary) -> Result<Turn> {
        let (kind, index) = (event.text("type")?, event.get("index")?.number());
        summary.is_complete |= kind == "message_delta";
        let is_any_open = self.blocks.iter().any(|block| block.is_open);
        match &kind[..] {
            "message" | "" => return Self::take_message(event, summary),
            "message_start" => return Self::take_message(&event.object("message")?, summary),
            "message_stop" if is_any_open => return Err(Error::Unfinished),
            "message_delta" | "message_stop" if self.is_altered || !self.blocks.is_empty() => {
                return Ok(self.whole_calls());
            }
            _ => {}
        }
        let Some(index) = index else { return Ok(Turn::Pass) };
        let delta = event.object("delta")?;
        summary.said(delta.get("text")?);
        let is_abandoned = |block: &mut Block| {
            block.index == index && event.get("incomplete").is_ok_and(|it| it.0 == "true")
        };
        if self.blocks.pop_if(is_abandoned).is_some() {
            self.abandoned = Some(index);
            let is_whole = self.blocks.iter().all(|block| !block.is_open);
            return if is_whole { Ok(self.whole_calls()) } else { Err(Error::Unfinished) };
        } else if let Some(call) = call_in(event.get("content_block")?)? {
            self.blocks.push(Block { index, call, arguments: String::new(), is_open: true });
        } else if let Some(block) = self.blocks.iter_mut().rfind(|block| block.index == index) {
            block.arguments += &delta.text("partial_json")?;
            block.is_open &= kind != "content_block_stop";
        } else if self.blocks.first().is_none_or(|first| index < first.index) {
            return Ok(Turn::Pass);
        } else if !is_any_open {
            return Ok(self.whole_calls());
        }
        Ok(Turn::Keep)
    }
}

impl Dialect for Messages {
    fn take(&mut self, event: &Object, summary: &mut Summary) -> Result<Turn> {
        let turn = self.take_event(event, summary)?;
        if let Turn::Rule(calls) = &turn {
            self.asked = calls.iter().map(|call| call.id.clone()).collect();
        }
        Ok(turn)
    }

    fn release(
        &mut self,
        kept: &[Object],
        rulings: &[Ruling],
        summary: &mut Summary,
    ) -> Result<Option<Vec<String>>> {
        let (blocks, abandoned) = (std::mem::take(&mut self.blocks), self.abandoned.take());
        let stopped = self.asked.iter().zip(rulings).filter_map(|(id, words)| {
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": words.as_ref()?, "is_error": true});
            Some(json!({"role": "user", "content": [result]}).to_string())
        });
        summary.owed.extend(stopped);
        self.has_released |= rulings.iter().any(Option::is_none);
        self.is_altered |= rulings.iter().any(Option::is_some);
        if !self.is_altered && abandoned.is_none() {
            return Ok(None);
        }
        // The stopped calls take the first of the run's indexes.
        let mut order: Vec<(&Block, &Ruling)> = blocks.iter().zip(rulings).collect();
        order.sort_by_key(|(_, ruling)| ruling.is_none());
        let moved: Vec<(u64, u64, &Ruling)> = order
            .iter()
            .zip(&blocks)
            .map(|((block, ruling), place)| (block.index, place.index, *ruling))
            .collect();
        let mut events: Vec<(u64, String)> = Vec::new();
        for event in kept {
            let index = event.get("index")?.number();
            match (&event.text("type")?[..], moved.iter().find(|(old, ..)| Some(*old) == index)) {
                _ if index.is_some() && index == abandoned => {}
                ("message" | "", _) => events.push((0, self.rewrite_message(event, rulings)?)),
                ("message_start", _) => {
                    let message = self.rewrite_message(&event.object("message")?, rulings)?;
                    events.push((0, event.with(&[("message", &message)])));
                }
                ("message_delta", _) => {
                    let delta = event.object("delta")?;
                    let delta = delta.with(&[("stop_reason", self.stop_reason(&delta)?)]);
                    events.push((u64::MAX, event.with(&[("delta", &delta)])));
                }
                ("content_block_start", Some((_, new, Some(words)))) => {
                    let text = [
                        json!({"type": "content_block_start", "index": new, "content_block": {"type": "text", "text": ""}}),
                        json!({"type": "content_block_delta", "index": new, "delta": {"type": "text_delta", "text": words}}),
                        json!({"type": "content_block_stop", "index": new}),
                    ];
                    events.extend(text.map(|event| (*new, event.to_string())));
                }
                (_, Some((.., Some(_)))) => {}
                (_, Some((_, new, None))) => {
                    events.push((*new, event.with(&[("index", &new.to_string())])))
                }
                (_, None) => events.push((index.unwrap_or(u64::MAX), event.with(&[]))),
            }
        }
        events.sort_by_key(|(index, _)| *index);
        Ok(Some(events.into_iter().map(|(_, json)| json).collect()))
    }

    fn keep_alive(&self) -> Option<String> {
        Some("event: ping\ndata: {\"type\": \"ping\"}\n\n".to_owned())
    }
}
