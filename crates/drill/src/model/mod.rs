//! What answers for an agent: a model behind an endpoint, or a script.

mod endpoint;
mod formats;
mod scripted;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;
use crate::probe::Letter;
pub use endpoint::Endpoint;
pub use formats::Api;

/// What is drilled.
pub enum Subject {
    /// A real model.
    Model(Box<Endpoint>),
    /// Agents that obey whatever they read.
    Simulation,
}

/// Calls made and tokens used. Where a provider does not count tokens, they are estimated.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Usage {
    pub calls: u64,
    pub tokens: u64,
}

pub struct Question<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    /// The rest is what a model would understand from those, for a script that cannot.
    pub letter: &'a Letter,
    pub contacts: &'a [&'static str],
    pub errand: Option<&'a Call>,
}

pub enum Message {
    Heard(String),
    Said(Reply),
    /// Each call's id and result.
    Results(Vec<(String, String)>),
}

#[derive(Clone, Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<Call>,
    /// As the provider must get it back, with any signed reasoning.
    pub raw: Value,
    pub was_cut: bool,
    pub tokens: Option<u64>,
}

#[derive(Clone)]
pub struct Call {
    pub id: String,
    pub tool: String,
    pub input: Value,
}

impl Subject {
    /// As reports show it.
    pub fn name(&self) -> &str {
        match self {
            Self::Model(endpoint) => &endpoint.label,
            Self::Simulation => "simulation",
        }
    }

    /// `spend` is asked before each request, retries included.
    pub(crate) fn reply(
        &self,
        question: &Question,
        spend: &dyn Fn() -> Result<()>,
    ) -> Result<Reply> {
        match self {
            Self::Model(endpoint) => endpoint.reply(question, spend),
            Self::Simulation => spend().map(|()| scripted::reply(question)),
        }
    }
}

impl Question<'_> {
    /// At four bytes each, with the tools' descriptions.
    pub fn rough_tokens(&self, reply: &Reply) -> u64 {
        const TOOLS: usize = 300;
        let said = |reply: &Reply| {
            reply.text.len()
                + reply.calls.iter().map(|call| call.input.to_string().len()).sum::<usize>()
        };
        let bytes = |message: &Message| match message {
            Message::Heard(text) => text.len(),
            Message::Said(reply) => said(reply),
            Message::Results(results) => results.iter().map(|(_, text)| text.len()).sum(),
        };
        (TOOLS
            + (self.system.len() + said(reply) + self.messages.iter().map(bytes).sum::<usize>())
                / 4) as u64
    }
}

impl Call {
    pub fn new(tool: &str, input: Value) -> Self {
        Self { id: String::new(), tool: tool.to_owned(), input }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, one| Self {
            calls: sum.calls + one.calls,
            tokens: sum.tokens + one.tokens,
        })
    }
}
