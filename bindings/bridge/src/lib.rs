//! The calls that the Python and Node packages make, written once. A request and its reply are
//! JSON, and the main text of each travels beside that, so that it is never escaped.

mod conversation;
mod guard;
mod text;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use inoculate_core::{Conversation, Error, Guard};
use inoculate_harness::{MAX_BYTES, read_json};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a call is made on.
#[derive(Clone, Debug)]
pub enum Handle {
    /// From `open`.
    Guard(Guard),
    /// From `conversation` or `delegate`.
    Conversation(Arc<Conversation>),
}

/// One call.
#[derive(Debug)]
pub struct Call {
    /// `None` for those that need no guard.
    pub on: Option<Handle>,
    /// An object whose one key is the call's name.
    pub request: String,
    /// UTF-8, or for `scan` a file's bytes.
    pub text: Vec<u8>,
    /// The delegate, for `receive_reply`.
    pub other: Option<Handle>,
}

/// What a call gives back. Parts that it has no use for are empty.
#[derive(Debug, Default)]
pub struct Reply {
    /// Its result, as JSON.
    pub json: String,
    /// Its text for the model, or the message of its failure.
    pub text: String,
    /// What it made.
    pub handle: Option<Handle>,
    /// The name of the exception to raise.
    pub failure: Option<&'static str>,
}

struct Failure(&'static str, String);

type Outcome = Result<Reply, Failure>;

impl Call {
    /// Never panics, since that would end a Node process.
    pub fn make(self) -> Reply {
        let crashed =
            |_| Err(Failure("InoculateError", "Inoculate crashed; please report this".into()));
        let outcome = catch_unwind(AssertUnwindSafe(|| self.dispatch())).unwrap_or_else(crashed);
        outcome.unwrap_or_else(|Failure(name, text)| Reply {
            failure: Some(name),
            text,
            ..Reply::default()
        })
    }

    fn dispatch(self) -> Outcome {
        if self.text.len() as u64 > MAX_BYTES {
            return Err(invalid(format!(
                "the text is over the limit of {} MiB; split it",
                MAX_BYTES >> 20
            )));
        }
        let Some(on) = &self.on else { return text::answer(parse(&self.request)?, self.text) };
        survive_fork();
        let text = String::from_utf8(self.text).map_err(invalid)?;
        match on {
            Handle::Guard(guard) => guard::answer(guard, parse(&self.request)?, text),
            Handle::Conversation(on) => {
                conversation::answer(on, parse(&self.request)?, text, self.other)
            }
        }
    }
}

/// A forked process has none of its parent's worker threads, so parallel work must stay on this one.
fn survive_fork() {
    static FIRST: OnceLock<u32> = OnceLock::new();
    let process = std::process::id();
    if *FIRST.get_or_init(|| process) != process && rayon::current_thread_index().is_none() {
        std::mem::forget(
            rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build(),
        );
    }
}

fn parse<T: DeserializeOwned>(request: &str) -> Result<T, Failure> {
    read_json(request).map_err(invalid_json)
}

/// A place in our JSON would mean nothing to the caller.
fn invalid_json(why: impl ToString) -> Failure {
    let why = why.to_string();
    let end = [" at line ", " at column "].iter().find_map(|place| why.rfind(place));
    invalid(&why[..end.unwrap_or(why.len())])
}

fn invalid(why: impl ToString) -> Failure {
    Failure("InvalidInput", why.to_string())
}

impl Reply {
    fn of(result: impl Serialize) -> Outcome {
        Ok(Self { json: serde_json::to_string(&result).map_err(invalid)?, ..Self::default() })
    }

    fn text(text: String) -> Outcome {
        Ok(Self { text, ..Self::default() })
    }

    fn handle(handle: Handle) -> Outcome {
        Ok(Self { handle: Some(handle), ..Self::default() })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let name = match error {
            Error::Blocked(_) => "Blocked",
            Error::Denied(_) => "Denied",
            Error::File { .. } => "FileError",
            Error::Damaged(_) => "Damaged",
            _ => "StateError",
        };
        Self(name, error.to_string())
    }
}
