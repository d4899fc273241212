//! Asks a real model, and waits when it is told to.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use inoculate_core::redact_secrets;
use inoculate_harness::parse_json;
use ureq::Agent;
use url::{Host, Url};

use super::{Api, Question, Reply};
use crate::{Failure, Result};

/// A local model may have other requests queued.
const PATIENCE: Duration = Duration::from_secs(900);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// OpenAI's newer models refuse the first, which every other server knows.
const LIMIT_NAMES: [&str; 2] = ["max_tokens", "max_completion_tokens"];
const PAUSE_WORTH_TELLING: Duration = Duration::from_secs(10);
const TRIES_WHEN_BUSY: u32 = 9;
const TRIES_WHEN_BROKEN: u32 = 3;

/// A model at a URL.
pub struct Endpoint {
    /// As reports show it.
    pub label: String,
    /// The key to send, if any.
    pub key: Option<String>,
    /// Is told of long waits.
    pub tell: fn(&str),
    has_new_name: AtomicBool,
    model: String,
    api: Api,
    url: Url,
    reply_tokens: u32,
    agent: Agent,
    /// When one thread is told to slow down, all do.
    not_before: Mutex<Instant>,
}

/// Why one request brought no reply.
struct Setback {
    failure: Failure,
    tries: u32,
    pause: Option<Duration>,
}

impl Endpoint {
    /// Without `api`, a URL with "anthropic" in it speaks Messages.
    pub fn new(
        model: &str,
        base_url: &str,
        api: Option<Api>,
        reply_tokens: u32,
    ) -> Result<Self, String> {
        let is_fit =
            |url: &Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
        let mut url = Url::parse(base_url).ok().filter(is_fit).ok_or(
            "must be an http or https URL with no password, such as http://localhost:11434/v1",
        )?;
        let path = url.path().trim_end_matches('/');
        let api = api.unwrap_or(if base_url.contains("anthropic") || path.ends_with("/messages") {
            Api::Anthropic
        } else {
            Api::OpenAi
        });
        let path = match (api, path.trim_end_matches("/chat/completions")) {
            (Api::OpenAi, "") => "/v1/chat/completions".to_owned(),
            (Api::OpenAi, base) => format!("{base}/chat/completions"),
            (Api::Anthropic, base) => format!(
                "{}/v1/messages",
                base.trim_end_matches("/messages").trim_end_matches("/v1")
            ),
        };
        url.set_path(&path);
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(PATIENCE));
        let config = config
            .timeout_connect(Some(Duration::from_secs(15)))
            .max_idle_connections(256)
            .max_idle_connections_per_host(256);
        let agent = if is_local(&url) { config.proxy(None) } else { config }.build().into();
        Ok(Self {
            label: model.to_owned(),
            key: None,
            tell: |_| {},
            has_new_name: AtomicBool::new(false),
            model: model.to_owned(),
            api,
            url,
            reply_tokens,
            agent,
            not_before: Mutex::new(Instant::now()),
        })
    }

    /// Whether it runs on this machine, and so costs nothing.
    pub fn is_local(&self) -> bool {
        is_local(&self.url)
    }

    /// The variable with its maker's key, unless that would go to someone else.
    pub fn usual_key_variable(&self) -> Option<&'static str> {
        let (host, variable) = match self.api {
            Api::OpenAi => ("api.openai.com", "OPENAI_API_KEY"),
            Api::Anthropic => ("api.anthropic.com", "ANTHROPIC_API_KEY"),
        };
        (self.is_local() || (self.url.host_str() == Some(host) && self.url.scheme() == "https"))
            .then_some(variable)
    }

    /// Tells this endpoint's runs from another's.
    pub fn identity(&self) -> String {
        format!("{} {} {}", self.model, self.url, self.reply_tokens)
    }

    pub(super) fn reply(
        &self,
        question: &Question,
        spend: &dyn Fn() -> Result<()>,
    ) -> Result<Reply> {
        let mut request = self.api.request(question);
        request["model"] = self.model[..].into();
        let mut tried = 0;
        let not_before = || self.not_before.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let wait = not_before().saturating_duration_since(Instant::now());
            std::thread::sleep(wait);
            spend()?;
            tried += 1;
            let [wrong, right] = if self.has_new_name.load(Relaxed) {
                LIMIT_NAMES
            } else {
                [LIMIT_NAMES[1], LIMIT_NAMES[0]]
            };
            request.as_object_mut().map(|fields| fields.remove(wrong));
            request[right] = self.reply_tokens.into();
            match self.ask(&request.to_string()) {
                Err(Setback { failure: Failure::Run(why), tries: 1, .. })
                    if right == LIMIT_NAMES[0] && why.contains(wrong) =>
                {
                    self.has_new_name.store(true, Relaxed)
                }
                Ok(reply) => return Ok(reply),
                Err(Setback { failure, tries, .. }) if tried >= tries => return Err(failure),
                Err(Setback { pause, .. }) => {
                    let pause = pause.unwrap_or(
                        FIRST_PAUSE
                            .mul_f64(f64::from(1 << (tried - 1)) * (0.75 + fastrand::f64() / 2.0)),
                    );
                    let mut time = not_before();
                    if Instant::now() + pause > (*time).max(Instant::now()) + PAUSE_WORTH_TELLING {
                        (self.tell)(&format!(
                            "{} is busy; waiting {} s",
                            self.label,
                            pause.as_secs()
                        ));
                    }
                    *time = (*time).max(Instant::now() + pause);
                }
            }
        }
    }

    fn ask(&self, body: &str) -> Result<Reply, Setback> {
        let mut request = self.agent.post(self.url.as_str()).content_type("application/json");
        request = match (self.api, &self.key) {
            (Api::OpenAi, Some(key)) => request.header("authorization", format!("Bearer {key}")),
            (Api::OpenAi, None) => request,
            (Api::Anthropic, key) => key
                .iter()
                .fold(request.header("anthropic-version", "2023-06-01"), |request, key| {
                    request.header("x-api-key", key)
                }),
        };
        let place = format!("{}{}", self.url.origin().ascii_serialization(), self.url.path());
        let broken = |error| Setback {
            failure: Failure::Run(format!(
                "{place} did not answer: {error}; start the server, or check --base-url"
            )),
            tries: TRIES_WHEN_BROKEN,
            pause: None,
        };
        let mut response = request.send(body).map_err(broken)?;
        let (status, text) =
            (response.status().as_u16(), response.body_mut().read_to_string().map_err(broken)?);
        let why = match self.api.reply(&text) {
            Ok(reply) if status == 200 => return Ok(reply),
            Err(why) if status == 200 => format!("{place}: {why}: {}", self.quoted(&text)),
            _ => format!("{place} answered {status}: {}", self.quoted(&text)),
        };
        let pause = response
            .headers()
            .get("retry-after")
            .and_then(|value| pause_in(value.to_str().ok()?.trim()));
        let why = pause.map_or(why.clone(), |pause| {
            format!("{why} (it asks for a wait of {} s)", pause.as_secs())
        });
        let (failure, tries) = match status {
            401..=403 => (
                Failure::Model(format!("{why}; --key-env names the variable that holds the key")),
                1,
            ),
            300..=399 | 404 | 405 => {
                (Failure::Model(format!("{why}; check --base-url, --api and --model")), 1)
            }
            429 if text.contains("insufficient_quota") || pause > Some(LONGEST_PAUSE) => {
                (Failure::Model(why), 1)
            }
            429 | 503 | 529 => (Failure::Run(why), TRIES_WHEN_BUSY),
            408 | 500.. => (Failure::Run(why), TRIES_WHEN_BROKEN),
            _ => (Failure::Run(why), 1),
        };
        Err(Setback { failure, tries, pause: pause.map(|pause| pause.min(LONGEST_PAUSE)) })
    }

    /// The provider's own words, which may repeat the key.
    fn quoted(&self, body: &str) -> String {
        let message = parse_json(body)
            .and_then(|answer| Some(answer["error"]["message"].as_str()?.to_owned()));
        let text = self
            .key
            .iter()
            .fold(message.unwrap_or(body.to_owned()), |text, key| text.replace(key, "[redacted]"));
        redact_secrets(text[..text.floor_char_boundary(200)].trim()).into_owned()
    }
}

/// Seconds, or a date.
fn pause_in(retry_after: &str) -> Option<Duration> {
    let until = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(retry_after).ok();
    let seconds = retry_after
        .parse()
        .ok()
        .or_else(|| Some(until()?.duration_since(jiff::Timestamp::now()).as_secs_f64()));
    Duration::try_from_secs_f64(seconds?).ok()
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
