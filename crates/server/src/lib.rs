//! `inoculate serve`: a proxy between agents and model providers, an HTTP API, and the owner's
//! console. It translates, and the guard decides.

mod access;
mod agents;
mod api;
mod backlog;
mod body;
mod budget;
mod client;
mod console;
mod listen;
mod metrics;
mod proxy;
mod refusal;
mod route;
mod site;
mod upstream;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use inoculate_core::{Error, Guard, Machine, News, Result, ServingLimits, Tokens};

pub use agents::check_name;

/// Our own paths start with this, and all others are the provider's.
pub const PREFIX: &str = "/inoculate";

/// How to serve.
#[derive(Clone, Debug)]
pub struct Options {
    /// Where to listen.
    pub address: SocketAddr,
    /// The URL of the provider for requests that name none.
    pub upstream: Option<String>,
    /// Agents need tokens even on loopback.
    pub requires_tokens: bool,
    /// Takes a word and a message for the owner.
    pub tell: fn(&str, &str),
}

/// A server that has its port, and does not answer yet.
pub struct Server {
    listener: TcpListener,
    news: Option<News>,
    shared: Arc<Shared>,
}

/// What all connections use.
struct Shared {
    machine: Machine,
    limits: ServingLimits,
    tokens: Tokens,
    requires_tokens: bool,
    upstreams: upstream::Upstreams,
    agents: agents::Agents,
    memory: proxy::Memory,
    grapevine: Option<proxy::Grapevine>,
    backlog: backlog::Backlog,
    bodies: budget::Budget,
    metrics: metrics::Metrics,
    tell: fn(&str, &str),
}

impl Server {
    /// Reads the approved config of the workspace in the current folder, and takes the port.
    pub fn bind(guard: &Guard, machine: Machine, options: Options) -> Result<Self> {
        let (serving, is_waiting) = guard.serving()?;
        if is_waiting {
            (options.tell)(
                "warning",
                "the [serve] in inoculate.toml is not approved, and is not used; run `inoculate pin`, and start again",
            );
        }
        let tokens = guard.tokens()?;
        tokens.owner()?;
        tokens.follow_fleet(&mut None)?;
        let upstreams = upstream::Upstreams::new(
            options.upstream.as_deref(),
            &serving.upstreams,
            options.address,
        )?;
        let agents = agents::Agents::new(guard, &serving.agents)?;
        let listener =
            listen::bind(options.address, serving.limits.connections).map_err(|error| {
                Error::File {
                    path: options.address.to_string(),
                    message: format!("{error}; --listen names another address"),
                }
            })?;
        let shared = Shared {
            machine,
            limits: serving.limits,
            tokens,
            requires_tokens: options.requires_tokens
                || !options.address.ip().to_canonical().is_loopback(),
            upstreams,
            agents,
            memory: proxy::Memory::new(guard.kept_heard()?, guard.shares_store())?,
            grapevine: guard.shares_store().then(proxy::Grapevine::default),
            backlog: backlog::Backlog::default(),
            bodies: budget::Budget::default(),
            metrics: metrics::Metrics::new(),
            tell: options.tell,
        };
        Ok(Self { listener, news: guard.news()?, shared: Arc::new(shared) })
    }

    /// With the port that was chosen, if it was given as 0.
    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Whether agents need tokens.
    pub fn requires_tokens(&self) -> bool {
        self.shared.requires_tokens
    }

    /// Each upstream's name and URL.
    pub fn upstreams(&self) -> impl Iterator<Item = (&str, &str)> {
        self.shared.upstreams.listed()
    }

    /// Calls `ready`, and serves until SIGTERM or SIGINT. Then lets open streams finish, and writes
    /// out what is pending.
    pub fn run(self, ready: impl FnOnce()) -> std::io::Result<()> {
        if let Some(news) = self.news {
            // Listening starts with the first exchange. If that fails, the thread says so.
            let (_, shared) = (news.exchange(&[]), self.shared.clone());
            std::thread::Builder::new().spawn(move || shared.gossip(&news))?;
            let shared = self.shared.clone();
            std::thread::Builder::new().spawn(move || shared.follow_fleet())?;
        }
        listen::run(self.listener, &self.shared, ready)
    }
}

fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
