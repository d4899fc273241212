//! The formats of OpenAI Chat Completions and Responses, Anthropic Messages and Gemini. Bytes go
//! in and come out: there is no I/O here, and nothing is decided.

mod api;
mod call;
mod json;
mod reply;
mod request;
mod split;
mod sse;

pub use api::Api;
pub use call::Call;
pub use reply::{Reply, Ruling, Summary};
pub use request::{Edit, Message, Passage, Request, Role};
pub use split::MAX_DEPTH;

/// Why a request or reply cannot be passed on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// With the parser's message.
    #[error("it is not valid JSON: {0}")]
    Syntax(String),
    /// Another parser could read the other value.
    #[error("it gives the key `{0}` twice")]
    Repeated(String),
    /// Past [`MAX_DEPTH`].
    #[error("it is nested more than {MAX_DEPTH} deep")]
    TooDeep,
    /// A list or object is too long to be read.
    #[error("it has a list or object of more than {} members", split::MAX_MEMBERS)]
    TooMany,
    /// More had to be kept back than the caller's limit allows.
    #[error("it is over the size limit")]
    TooLarge,
    /// The stream ended in the middle of a tool call.
    #[error("it stopped in the middle of a tool call")]
    Unfinished,
    /// Names the feature.
    #[error("it uses {0}, which cannot be checked; turn that off")]
    Unsupported(&'static str),
}

type Result<T, E = Error> = std::result::Result<T, E>;
