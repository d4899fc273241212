//! The SQLite databases of OpenClaw, opencode and Hermes, which are only ever read.

use std::io::Read;
use std::path::Path;

use inoculate_harness::{MAX_BYTES, agent_name, sender_name};
use inoculate_outbreak::{Event, Id};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Map, Value, json};

use crate::message::{self, string, unwrapped};
use crate::talk::Talk;
use crate::{Skipped, logs, time};

pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// Turns a row into events. The conversation is `None` at its first row.
type Reader = fn(&mut Option<Talk>, Id, &Value) -> Option<()>;

/// A table that tells the harness, the query for its rows in order, and their reader.
const HARNESSES: [(&str, &str, Reader); 3] = [
    (
        "transcript_events",
        "SELECT e.*, e.session_id || ':' || e.seq AS row, e.session_id AS session, w.session_key, w.spawned_by
         FROM transcript_events e LEFT JOIN session_windows w USING (session_id) ORDER BY e.session_id, e.seq",
        openclaw,
    ),
    (
        "part",
        "SELECT p.id AS row, s.id AS session, s.parent_id, s.directory, p.time_created, p.data, m.data AS message,
           (SELECT parent_id FROM session WHERE id = s.parent_id) AS grandparent
         FROM part p JOIN message m ON m.id = p.message_id JOIN session s ON s.id = p.session_id
         ORDER BY s.id, p.time_created, p.id",
        opencode,
    ),
    (
        "sessions",
        "SELECT m.id AS row, s.id AS session, s.source, s.user_id, s.cwd, m.role, m.content, m.tool_calls, m.tool_call_id,
           m.timestamp, iif(m.id = (SELECT min(id) FROM messages WHERE session_id = s.id), s.system_prompt, NULL) AS prompt
         FROM messages m JOIN sessions s ON s.id = m.session_id ORDER BY s.id, m.id",
        hermes,
    ),
];

pub fn events(path: &Path, skipped: &mut Skipped) -> Result<Vec<Event>, String> {
    read(path, skipped)
        .map_err(|error| error.to_string())?
        .ok_or("is not a database of OpenClaw, opencode or Hermes".to_owned())
}

fn read(path: &Path, skipped: &mut Skipped) -> rusqlite::Result<Option<Vec<Event>>> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let tables: Vec<String> = database
        .prepare("SELECT name FROM sqlite_master")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let Some((_, query, reader)) =
        HARNESSES.iter().find(|(table, ..)| tables.iter().any(|name| name == table))
    else {
        return Ok(None);
    };
    let mut statement = database.prepare(query)?;
    let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let (mut events, mut talk, mut session) = (Vec::new(), None::<Talk>, Value::Null);
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let values =
            (0..columns.len()).map(|at| Ok((columns[at].clone(), plain(row.get_ref(at)?))));
        let row = Value::from(values.collect::<rusqlite::Result<Map<_, _>>>()?);
        if std::mem::replace(&mut session, row["session"].clone()) != session {
            events.extend(talk.take().into_iter().flat_map(|talk| talk.events));
        }
        let id: Id = serde_json::from_value(row["row"].clone()).unwrap_or_default();
        if reader(&mut talk, id.clone(), &row).is_none() {
            skipped.add(format!("row {id}"), "is not valid JSON".to_owned());
        }
    }
    events.extend(talk.into_iter().flat_map(|talk| talk.events));
    Ok(Some(events))
}

/// The only blobs that are asked for are compressed text.
fn plain(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(blob) => {
            let (decoder, mut text) =
                (ruzstd::decoding::StreamingDecoder::new(blob), String::new());
            decoder
                .ok()
                .and_then(|decoder| decoder.take(MAX_BYTES).read_to_string(&mut text).ok())
                .map(|_| text)
                .into()
        }
    }
}

fn json(row: &Value, columns: &[&str]) -> Option<Value> {
    inoculate_harness::parse_json(string(row, columns))
}

fn openclaw(talk: &mut Option<Talk>, id: Id, row: &Value) -> Option<()> {
    let talk = talk.get_or_insert_with(|| {
        let mut talk = Talk::of(
            "openclaw",
            sender_name(row["session_key"].as_str().unwrap_or("openclaw")).to_owned(),
        );
        talk.parent = row["spawned_by"].as_str().map(|key| sender_name(key).to_owned());
        talk
    });
    json(row, &["event_json", "event_zstd"]).map(|record| logs::openclaw(talk, id, &record))
}

fn opencode(talk: &mut Option<Talk>, id: Id, row: &Value) -> Option<()> {
    let talk = talk.get_or_insert_with(|| {
        let main = agent_name("opencode", string(row, &["directory"]).as_ref());
        let named = |session: &str, parent: &str| {
            if row[parent].is_null() {
                main.clone()
            } else {
                format!("{main}#{}", string(row, &[session]))
            }
        };
        let mut talk = Talk::of("opencode", named("session", "parent_id"));
        talk.parent = row["parent_id"].is_string().then(|| named("parent_id", "grandparent"));
        talk.folder = string(row, &["directory"]).into();
        talk
    });
    (talk.id, talk.time) = (id, time::parse(&row["time_created"]));
    let (part, first) = (json(row, &["data"])?, talk.events.len());
    message::read(talk, &json!({"role": json(row, &["message"])?["role"], "parts": [part]}), None);
    // A call and its result share a row, and a subagent's whole life lies between them.
    let result = talk.events[first..]
        .last_mut()
        .filter(|event| event.act == inoculate_outbreak::Act::Receive);
    result.into_iter().for_each(|result| {
        result.time = time::parse(&part["state"]["time"]["end"]).or(result.time)
    });
    Some(())
}

fn hermes(talk: &mut Option<Talk>, id: Id, row: &Value) -> Option<()> {
    let talk = talk.get_or_insert_with(|| {
        let is_subagent = row["source"] == "subagent";
        let mut talk = Talk::of(
            "hermes",
            if is_subagent {
                format!("hermes#{}", string(row, &["session"]))
            } else {
                "hermes".to_owned()
            },
        );
        (talk.parent, talk.folder) =
            (is_subagent.then(|| "hermes".to_owned()), string(row, &["cwd"]).into());
        talk.is_private = row["user_id"].is_null();
        talk
    });
    (talk.id, talk.time) = (id, time::parse(&row["timestamp"]));
    talk.loaded(None, string(row, &["prompt"]).to_owned());
    let mut message = row.clone();
    message["tool_calls"] = unwrapped(&row["tool_calls"]);
    message::read(talk, &message, row["user_id"].as_str());
    Some(())
}
