//! Who may ask what: tokens, and the checks against web pages.

use std::net::IpAddr;

use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use inoculate_core::Tokens;

use crate::Shared;
use crate::refusal::Refusal;

pub const TOKEN_HEADER: &str = "x-inoculate-token";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    Owner,
    Agent(String),
    /// Reports what its own hooks have recorded.
    Machine(String),
    /// Has no token, where agents need none.
    Local,
    /// Has none, and needs one.
    Stranger,
}

pub fn header(request: &Parts, name: impl hyper::header::AsHeaderName) -> Option<&str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

pub fn bearer(request: &Parts) -> Option<&str> {
    let (scheme, token) = header(request, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

impl Shared {
    pub fn caller(&self, request: &Parts, token: Option<&str>) -> Result<Caller, Refusal> {
        match token.or(header(request, TOKEN_HEADER)) {
            Some(token)
                if token.starts_with(Tokens::OWNER_PREFIX) && self.tokens.is_owners(token) =>
            {
                Ok(Caller::Owner)
            }
            Some(token) => self
                .tokens
                .agent_of(token)
                .map(Caller::Agent)
                .or_else(|| self.tokens.machine_of(token).map(Caller::Machine))
                .ok_or_else(|| Refusal::new(401, "this token is wrong, or has been revoked; `inoculate serve token NAME` makes a new one")),
            None if self.requires_tokens => Ok(Caller::Stranger),
            // A page can have its own name resolve to loopback, and then reads our answers.
            None if header(request, HOST).is_none_or(is_loopback_name) => Ok(Caller::Local),
            None => Err(Refusal::new(
                403,
                "without a token, the Host must be localhost or a loopback address",
            )),
        }
    }
}

impl Caller {
    /// The agent that a request speaks for, given the name that it claims.
    pub fn agent<'a>(&'a self, claimed: Option<&'a str>) -> Result<Option<&'a str>, Refusal> {
        match self {
            Self::Stranger => Err(Refusal::new(
                401,
                "this server needs a token; `inoculate serve token NAME` makes one",
            )),
            Self::Machine(_) => Err(Refusal::new(403, "a machine's token is only for its reports")),
            Self::Agent(name) if claimed.is_some_and(|claimed| claimed != name) => {
                Err(Refusal::new(403, "this token is another agent's"))
            }
            Self::Agent(name) => Ok(Some(name)),
            Self::Owner | Self::Local => Ok(claimed),
        }
    }

    pub fn machine(&self) -> Result<&str, Refusal> {
        let status = if matches!(self, Self::Local | Self::Stranger) { 401 } else { 403 };
        match self {
            Self::Machine(name) => Ok(name),
            _ => Err(Refusal::new(
                status,
                "this needs a machine's token, from `inoculate serve token NAME --machine`",
            )),
        }
    }

    pub fn require_owner(&self) -> Result<(), Refusal> {
        match self {
            Self::Owner => Ok(()),
            Self::Agent(_) | Self::Machine(_) => Err(Refusal::new(403, "this is for the owner")),
            _ => Err(Refusal::new(
                401,
                "this needs the owner's token, from `inoculate serve token --owner`",
            )),
        }
    }
}

/// A provider's page must never be shown from our origin, where it could reach the console's token.
pub fn refuse_browsers(request: &Parts) -> Result<(), Refusal> {
    let wants_page =
        header(request, hyper::header::ACCEPT).is_some_and(|kinds| kinds.starts_with("text/html,"));
    match wants_page
        || request.headers.contains_key(ORIGIN)
        || request.headers.contains_key("sec-fetch-site")
    {
        true => Err(Refusal::new(
            403,
            format!("web pages may not use the proxy; the console is at {}/", crate::PREFIX),
        )),
        false => Ok(()),
    }
}

pub fn refuse_other_sites(request: &Parts) -> Result<(), Refusal> {
    let is_ours = match header(request, "sec-fetch-site") {
        Some(site) if !matches!(site, "same-origin" | "none") => false,
        Some(_) => true,
        None => header(request, ORIGIN).is_none_or(|origin| {
            origin.split_once("://").is_some_and(|(_, host)| Some(host) == header(request, HOST))
        }),
    };
    if is_ours { Ok(()) } else { Err(Refusal::new(403, "requests from other sites are refused")) }
}

fn is_loopback_name(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
    })
}
