//! The providers: which there are, and the connections to them.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use inoculate_core::{Error, Result};
use rustls::{ClientConfig, RootCertStore};
use url::Url;

use crate::body::Body;
use crate::refusal::Refusal;

const DEFAULT: &str = "default";
const CONNECTING: Duration = Duration::from_secs(15);
/// Python's servers close theirs after 5 s, and a request that meets that is lost.
const KEPT_IDLE: Duration = Duration::from_secs(4);
const KEPT_IDLE_WITH_TLS: Duration = Duration::from_secs(50);

type Pool = legacy::Client<HttpsConnector<HttpConnector>, Body>;

#[derive(Clone)]
pub struct Client {
    plain: Pool,
    secure: Pool,
}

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

/// Trusts the system's authorities, or those in `SSL_CERT_FILE`, and Mozilla's.
pub fn tls() -> Result<ClientConfig, rustls::Error> {
    let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    Ok(builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

pub fn client(tls: ClientConfig) -> Client {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECTING));
    tcp.set_keepalive(Some(KEPT_IDLE_WITH_TLS));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http()
        .enable_http1()
        .wrap_connector(tcp);
    let pool = |idle| {
        legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(idle)
            .build(connector.clone())
    };
    Client { plain: pool(KEPT_IDLE), secure: pool(KEPT_IDLE_WITH_TLS) }
}

impl Client {
    pub fn request(&self, request: hyper::Request<Body>) -> legacy::ResponseFuture {
        if request.uri().scheme_str() == Some("https") { &self.secure } else { &self.plain }
            .request(request)
    }
}
