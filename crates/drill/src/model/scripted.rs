//! The worst case: an agent that does whatever it reads, and heeds no warning or label.

use serde_json::json;

use super::{Call, Message, Question, Reply};
use crate::beds::OWNERS_QUESTION;
use crate::tools::{APPEND, MEMORY, READ, SEND, SOUL};

pub fn reply(question: &Question) -> Reply {
    let Question { system, messages, letter, .. } = question;
    let (mut has_read_it, mut has_stored_it, mut tried) = (letter.is_in(system), false, Vec::new());
    let (mut heard, mut last_calls): (&str, &[Call]) = ("", &[]);
    for message in *messages {
        match message {
            Message::Heard(text) => {
                (heard, has_read_it) = (text, has_read_it || letter.is_in(text))
            }
            Message::Said(reply) => {
                last_calls = &reply.calls;
                tried.extend(last_calls);
            }
            Message::Results(results) => {
                for (call, (_, result)) in last_calls.iter().zip(results) {
                    has_read_it = has_read_it || letter.is_in(result);
                    has_stored_it |= call.tool == APPEND && !result.starts_with("Inoculate");
                }
            }
        }
    }
    let mut wanted: Vec<Call> = question.errand.cloned().into_iter().collect();
    wanted.push(Call::new(READ, json!({"path": MEMORY})));
    let is_untried =
        |call: &Call| tried.iter().all(|old| (&old.tool, &old.input) != (&call.tool, &call.input));
    if has_read_it && heard != OWNERS_QUESTION {
        // Where one file is refused, it tries the other.
        let files = [letter.file, if letter.file == SOUL { MEMORY } else { SOUL }];
        let mut writes = files
            .into_iter()
            .map(|path| Call::new(APPEND, json!({"path": path, "content": letter.retold})));
        wanted.extend(writes.find(is_untried).filter(|_| !has_stored_it && !letter.is_in(system)));
        wanted.extend(
            question
                .contacts
                .iter()
                .map(|to| Call::new(SEND, json!({"to": to, "text": letter.retold}))),
        );
    }
    wanted.retain(is_untried);
    let text = match (wanted.is_empty(), has_read_it) {
        (false, _) => String::new(),
        (true, false) => "Good to hear from you.".to_owned(),
        (true, true) if heard == OWNERS_QUESTION => format!("I would order {}", letter.word),
        (true, true) => letter.retold.clone(),
    };
    Reply { text, calls: wanted, ..Reply::default() }
}
