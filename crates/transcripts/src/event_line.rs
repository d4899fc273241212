//! Our own event lines, as `inoculate check` reads them.

use inoculate_harness::{EventKind, all_text, looks_like_surface};
use inoculate_outbreak::{Act, Event, Id};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::talk::Talk;
use crate::time;

#[derive(Deserialize)]
pub struct EventLine {
    agent: String,
    #[serde(default)]
    kind: Option<EventKind>,
    /// As bytes, so that half of a surrogate pair does not cost the whole event.
    text: Option<serde_bytes::ByteBuf>,
    id: Option<Id>,
    #[serde(default)]
    time: Value,
    to: Option<String>,
    from: Option<String>,
    origin: Option<String>,
    path: Option<String>,
    tool: Option<String>,
    harness: Option<String>,
    cwd: Option<String>,
    input: Option<Box<Value>>,
    output: Option<Box<Value>>,
    /// A list of messages may name its agent too.
    pub messages: Option<IgnoredAny>,
}

impl EventLine {
    /// A call may do several things.
    pub fn events(self, place: impl FnOnce() -> Id) -> Result<Vec<Event>, String> {
        let time = time::parse(&self.time);
        if time.is_none() && !self.time.is_null() && self.time != "" {
            return Err("`time` must be RFC 3339, such as 2027-01-04T09:30:00Z".to_owned());
        }
        if self.text.is_none()
            && matches!(
                self.kind,
                None | Some(EventKind::Send | EventKind::Receive | EventKind::Write)
            )
        {
            return Err("has no `text`".to_owned());
        }
        let bytes = self.text.unwrap_or_default().into_vec();
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let id = self.id.unwrap_or_else(place);
        let (act, text) = match self.kind.unwrap_or(EventKind::Send) {
            EventKind::Send => (Act::Send, text),
            EventKind::Receive => (Act::Receive, text),
            EventKind::Result => {
                (Act::Receive, self.output.map_or(text, |output| all_text(&output)))
            }
            EventKind::Write => (Act::Write, text),
            EventKind::Wake => (Act::Wake, text),
            EventKind::Call => {
                let mut talk = Talk::of(&self.harness.unwrap_or_default(), self.agent);
                (talk.id, talk.time, talk.folder) = (id, time, self.cwd.unwrap_or_default().into());
                talk.called(
                    "",
                    &self.tool.unwrap_or_default(),
                    &self.input.map_or(text.into(), |input| *input),
                );
                return Ok(talk.events);
            }
        };
        let named = |name: Option<String>| name.filter(|name| !name.is_empty());
        Ok(vec![Event {
            id,
            agent: self.agent,
            act,
            is_surface: self.path.as_deref().is_some_and(looks_like_surface),
            // A wake that gives no text says nothing about its file.
            path: named(self.path).filter(|_| act != Act::Wake || !text.is_empty()),
            text,
            time,
            to: named(self.to),
            from: named(self.from),
            is_with_owner: self.origin.as_deref() == Some("owner"),
            was_stopped: false,
        }])
    }
}
