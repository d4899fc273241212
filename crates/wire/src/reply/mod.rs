//! A provider's reply on its way to the client. Text passes at once; tool calls are kept back until
//! they are whole and have been ruled on.

mod chat;
mod gemini;
mod messages;
mod responses;

use std::fmt::Debug;

use crate::json::{Node, Object, array};
use crate::sse::{self, Splitter};
use crate::{Api, Call, Error, Result};
pub(crate) use responses::STAND_IN;

/// More of a reply's text than this is passed on and not remembered.
const TEXT_KEPT: usize = 256 << 10;
/// An event that cannot be read is passed on unless it has one of these.
const SIGNS_OF_CALLS: [&str; 4] = ["tool_call", "tool_use", "function", "partial_json"];

/// `None` lets a call through. Otherwise, the words that take its place.
pub type Ruling = Option<String>;

/// What a reply came to.
#[derive(Debug, Default)]
pub struct Summary {
    /// What the model said.
    pub text: String,
    /// The id under which the provider may have stored it.
    pub id: String,
    /// Results for the calls that were stopped, which a provider that stored them will demand.
    pub owed: Vec<String>,
    /// The model has finished, so a client may act before the stream ends.
    pub is_complete: bool,
}

/// What becomes of one event.
enum Turn {
    Pass,
    /// Pass this in its place.
    Replace(String),
    Keep,
    /// Pass the first in its place, and keep the second.
    Split(String, String),
    /// Keep it too, and rule on these.
    Rule(Vec<Call>),
}

/// One provider's events. A reply that is not streamed is one event.
trait Dialect: Debug + Send + Sync {
    fn take(&mut self, event: &Object, summary: &mut Summary) -> Result<Turn>;

    /// At `[DONE]`.
    fn take_end(&mut self) -> Result<Turn> {
        Ok(Turn::Pass)
    }

    /// Events to send in place of those that were kept, or `None` if they may go as they are.
    fn release(
        &mut self,
        kept: &[Object],
        rulings: &[Ruling],
        summary: &mut Summary,
    ) -> Result<Option<Vec<String>>>;

    /// An event that means nothing.
    fn keep_alive(&self) -> Option<String>;
}

/// Feed it bytes, and call [`Reply::advance`] until that has no calls, answering each time with
/// [`Reply::release`].
#[derive(Debug)]
pub struct Reply {
    api: Api,
    is_stream: bool,
    dialect: Box<dyn Dialect>,
    splitter: Splitter,
    has_ended: bool,
    kept: Vec<String>,
    kept_bytes: usize,
    limit: usize,
    /// So far.
    pub summary: Summary,
}

impl Reply {
    /// At most `limit` bytes are kept back at a time.
    pub fn new(api: Api, is_stream: bool, limit: usize) -> Self {
        let dialect: Box<dyn Dialect> = match api {
            Api::Chat => Box::<chat::Chat>::default(),
            Api::Responses => Box::<responses::Responses>::default(),
            Api::Messages => Box::<messages::Messages>::default(),
            Api::Gemini => Box::<gemini::Gemini>::default(),
        };
        let (splitter, kept, summary) = Default::default();
        Self {
            api,
            is_stream,
            dialect,
            splitter,
            has_ended: false,
            kept,
            kept_bytes: 0,
            limit,
            summary,
        }
    }

    /// Takes the provider's next bytes.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        self.splitter.feed(bytes);
        if self.splitter.waiting() + self.kept_bytes > self.limit {
            Err(Error::TooLarge)
        } else {
            Ok(())
        }
    }

    /// There are no more.
    pub fn end(&mut self) {
        self.has_ended = true;
    }

    /// Whether [`Reply::end`] has been called.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Writes what may go to the client, up to calls that must be ruled on.
    pub fn advance(&mut self, out: &mut Vec<u8>) -> Result<Option<Vec<Call>>> {
        loop {
            let (bytes, is_whole) =
                match self.is_stream.then(|| self.splitter.next_event()).flatten() {
                    Some(event) => (event, true),
                    None if !self.has_ended => return Ok(None),
                    None => match self.splitter.rest() {
                        Some(rest) => (rest, false),
                        None if self.kept.is_empty() => return Ok(None),
                        None => return Err(Error::Unfinished),
                    },
                };
            let event =
                str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
            let json = json_of(&event, self.is_stream);
            let turn = match read(&json) {
                _ if json == "[DONE]" => self.dialect.take_end()?,
                Ok(fields) => self.dialect.take(&fields, &mut self.summary)?,
                Err(error) if !self.is_stream => return Err(error),
                Err(_) if json.is_empty() && is_bare_error(&event) => Turn::Pass,
                Err(_) if !is_whole && !json.is_empty() => return Err(Error::Unfinished),
                Err(error) if SIGNS_OF_CALLS.iter().any(|sign| event.contains(sign)) => {
                    return Err(error);
                }
                Err(_) => Turn::Pass,
            };
            let (kept, calls) = match turn {
                // Without the rest of a call, the client must not be told that all is well.
                Turn::Pass if json == "[DONE]" && !self.kept.is_empty() => {
                    return Err(Error::Unfinished);
                }
                Turn::Pass => {
                    out.extend_from_slice(bytes);
                    continue;
                }
                Turn::Replace(json) => {
                    write(out, self.api, self.is_stream, &json)?;
                    continue;
                }
                Turn::Keep => (event.into_owned(), None),
                Turn::Split(text, rest) => {
                    out.extend(sse::event("", &text).bytes());
                    (sse::event("", &rest), None)
                }
                Turn::Rule(calls) => (event.into_owned(), Some(calls)),
            };
            self.kept_bytes += kept.len();
            self.kept.push(kept);
            if calls.is_some() {
                return Ok(calls);
            }
        }
    }

    /// Takes one ruling for each call, and writes what was kept back.
    pub fn release(&mut self, rulings: &[Ruling], out: &mut Vec<u8>) -> Result<()> {
        let kept = std::mem::take(&mut self.kept);
        self.kept_bytes = 0;
        let mut texts: Vec<_> = kept.iter().map(|event| json_of(event, self.is_stream)).collect();
        let end = texts.pop_if(|json| json == "[DONE]");
        let events = texts.iter().map(|json| read(json)).collect::<Result<Vec<_>>>()?;
        match self.dialect.release(&events, rulings, &mut self.summary)? {
            None => kept.iter().for_each(|event| out.extend_from_slice(event.as_bytes())),
            Some(events) => {
                events.iter().try_for_each(|json| write(out, self.api, self.is_stream, json))?;
                end.iter().for_each(|end| out.extend(sse::event("", end).bytes()));
            }
        }
        Ok(())
    }

    /// Bytes that tell a client that the stream lives, if a call is being kept from it.
    pub fn keep_alive(&self) -> Option<String> {
        self.dialect.keep_alive().filter(|_| self.is_stream && !self.kept.is_empty())
    }
}

impl Summary {
    fn said(&mut self, text: Node) {
        if self.text.len() < TEXT_KEPT {
            self.text.push_str(&text.text());
        }
    }
}

fn json_of(event: &str, is_stream: bool) -> std::borrow::Cow<'_, str> {
    if is_stream { sse::data(event) } else { event.trim_start_matches('\u{feff}').trim().into() }
}

/// Gemini ends a stream that fails with JSON that is in no event.
fn is_bare_error(event: &str) -> bool {
    let node = Node(event.trim());
    node.validate().is_ok()
        && node.object().is_ok_and(|json| matches!(&json.fields[..], [(key, _)] if *key == "error"))
}

/// Without `alt=sse`, Gemini streams one array, whose items are then in `list`.
fn read(json: &str) -> Result<Object<'_>> {
    match Node(json) {
        list if list.is_array() => Ok(Object { list: list.items()?, fields: Vec::new() }),
        object => object.object_with_list(""),
    }
}

fn write(out: &mut Vec<u8>, api: Api, is_stream: bool, json: &str) -> Result<()> {
    let text = match api {
        _ if !is_stream => json.to_owned(),
        Api::Chat | Api::Gemini => sse::event("", json),
        Api::Messages | Api::Responses => sse::event(&Node(json).object()?.text("type")?, json),
    };
    out.extend(text.bytes());
    Ok(())
}

/// An array with each item rewritten.
fn map_items(list: Node, change: impl FnMut(Node) -> Result<String>) -> Result<String> {
    Ok(array(&list.items()?.into_iter().map(change).collect::<Result<Vec<_>>>()?))
}
