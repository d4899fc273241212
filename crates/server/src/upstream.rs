//! The providers that the owner has listed.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use inoculate_core::{Error, Result};
use url::Url;

use crate::refusal::Refusal;

const DEFAULT: &str = "default";

/// URLs without a last slash, by name.
pub struct Upstreams(BTreeMap<String, String>);

impl Upstreams {
    pub fn new(
        given: Option<&str>,
        named: &BTreeMap<String, String>,
        own: SocketAddr,
    ) -> Result<Self> {
        let check = |(name, written): (&str, &str)| {
            let url =
                Url::parse(written).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            let is_local =
                |url: &Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
            let message = match url {
                None => "must be an http or https URL, such as https://api.openai.com",
                Some(url)
                    if url.query().or(url.fragment()).or(url.password()).is_some()
                        || !url.username().is_empty() =>
                {
                    "may not have a query or credentials; agents send their own keys"
                }
                Some(url) if is_local(&url) && url.port() == Some(own.port()) => {
                    "is this server itself; give the provider's URL"
                }
                Some(url) => {
                    return Ok((name.to_owned(), url.as_str().trim_end_matches('/').to_owned()));
                }
            };
            Err(Error::File { path: format!("upstream {name}"), message: message.to_owned() })
        };
        let named = named.iter().map(|(name, url)| (&name[..], &url[..]));
        named.chain(given.map(|url| (DEFAULT, url))).map(check).collect::<Result<_>>().map(Self)
    }

    pub fn listed(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, url)| (&name[..], &url[..]))
    }

    /// A request can only name one that the owner has listed.
    pub fn choose(&self, fixed: Option<&str>, asked: Option<&str>) -> Result<&str, Refusal> {
        let only = || self.0.values().next().filter(|_| self.0.len() == 1);
        let url = match (fixed, asked) {
            (Some(fixed), Some(asked)) if fixed != asked => {
                return Err(Refusal::new(403, "the config gives this agent another upstream"));
            }
            (Some(name), _) | (_, Some(name)) => self.0.get(name),
            (None, None) => self.0.get(DEFAULT).or_else(only),
        };
        url.map(String::as_str).ok_or_else(|| match self.0.is_empty() {
            true => Refusal::new(
                404,
                "there is no provider to pass this to; start the server with --upstream URL",
            ),
            false => {
                let names: Vec<&str> = self.listed().map(|(name, _)| name).collect();
                Refusal::new(
                    404,
                    format!(
                        "start the path with /upstreams/NAME, where NAME is one of: {}",
                        names.join(", ")
                    ),
                )
            }
        })
    }
}
