//! Moves a reply from the provider to the client, stopping for the gate.

use std::io::{self, Write};
use std::time::Duration;

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use futures_util::future::poll_immediate;
use futures_util::stream;
use http_body_util::BodyExt;
use hyper::Response;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use hyper::http::response::Parts;
use inoculate_wire::{Reply, Ruling};
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::exchange::Exchange;
use crate::body;
use crate::client::ReplyBody;
use crate::metrics::Counted;
use crate::refusal::Answer;

/// While a call is kept back, the client hears from us this often.
const KEEP_ALIVE: Duration = Duration::from_millis(500);
/// Chunks that have arrived together go out together, up to this many bytes.
const GATHERED: usize = 64 << 10;

struct Pump {
    exchange: Exchange,
    source: Source,
    reply: Reply,
    ruling: Option<JoinHandle<Vec<Ruling>>>,
    /// Comes after what was ready before it.
    failure: Option<io::Error>,
    _counted: Counted,
}

/// The provider's bytes, decompressed.
struct Source {
    body: ReplyBody,
    gzip: Option<Box<MultiGzDecoder<Vec<u8>>>>,
    patience: Duration,
    silent_since: Option<Instant>,
}

pub async fn answer(exchange: Exchange, mut head: Parts, body: ReplyBody) -> Answer {
    let shared = exchange.shared.clone();
    let unreadable = |why: &dyn std::fmt::Display| {
        shared
            .provider_failed(502, &format!("the provider's reply was not passed on, because {why}"))
    };
    // Some compress although they were asked not to.
    let gzip = match &body::encoding(&head.headers)[..] {
        "" | "identity" => None,
        "gzip" => Some(Box::new(MultiGzDecoder::new(Vec::new()))),
        _ => return Err(unreadable(&"its Content-Encoding cannot be read")),
    };
    let mut source = Source { body, gzip, patience: shared.provider_idle(), silent_since: None };
    let mut is_stream = head
        .headers
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
    // Some stream without saying so.
    let first = if is_stream {
        None
    } else {
        source.next().await.transpose().map_err(|error| unreadable(&error))?
    };
    is_stream |= first.as_ref().is_some_and(|first| {
        ["data:", "event:", ":"].iter().any(|start| first.starts_with(start.as_bytes()))
    });
    let mut reply = Reply::new(exchange.api, is_stream, shared.body_limit());
    reply.feed(&first.unwrap_or_default()).map_err(|error| unreadable(&error))?;

    let counted = Counted::new(&shared.metrics.streams);
    let mut pump =
        Box::new(Pump { exchange, source, reply, ruling: None, failure: None, _counted: counted });
    head.headers.remove(CONTENT_ENCODING);
    head.headers.remove(CONTENT_LENGTH);
    if is_stream {
        let chunks = stream::unfold(pump, |mut pump| async move {
            let chunk = pump.next().await?;
            pump.exchange.shared.metrics.provider_errors.inc_by(chunk.is_err().into());
            Some((chunk.map(Bytes::from), pump))
        });
        return Ok(Response::from_parts(head, body::streamed(chunks)));
    }
    let whole = pump.next().await.transpose().map_err(|error| unreadable(&error))?;
    Ok(Response::from_parts(head, body::whole(whole.unwrap_or_default())))
}

impl Pump {
    /// The next bytes for the client.
    async fn next(&mut self) -> Option<io::Result<Vec<u8>>> {
        let mut out = Vec::new();
        if self.failure.is_none() {
            self.failure = self.fill(&mut out).await.err();
        }
        if self.ruling.is_none() && std::mem::take(&mut self.reply.summary.is_complete) {
            self.exchange.conclude(&mut self.reply.summary);
            self.exchange.shared.catch_up().await;
        }
        if out.is_empty() { self.failure.take().map(Err) } else { Some(Ok(out)) }
    }

    /// Waits only while it has nothing to send.
    async fn fill(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        let due = Instant::now() + KEEP_ALIVE;
        loop {
            if let Some(ruling) = &mut self.ruling {
                let deadline = self.reply.keep_alive().map(|_| due);
                let Some(rulings) = within(deadline, out, ruling).await else { break };
                self.ruling = None;
                self.reply.release(&rulings?, out).map_err(io::Error::other)?;
            }
            if let Some(calls) = self.reply.advance(out).map_err(io::Error::other)? {
                let exchange = self.exchange.clone();
                match calls.is_empty() {
                    true => self.reply.release(&[], out).map_err(io::Error::other)?,
                    false => {
                        self.ruling =
                            Some(tokio::task::spawn_blocking(move || exchange.rule_on(calls)))
                    }
                }
                continue;
            }
            if self.reply.has_ended() || out.len() >= GATHERED {
                return Ok(());
            }
            let deadline = self.reply.keep_alive().map(|_| due);
            if deadline.is_some_and(|due| due <= Instant::now()) {
                break;
            }
            match within(deadline, out, self.source.next()).await {
                Some(Some(bytes)) => self.reply.feed(&bytes?).map_err(io::Error::other)?,
                Some(None) => self.reply.end(),
                None => break,
            }
        }
        if out.is_empty() {
            out.extend(self.reply.keep_alive().unwrap_or_default().into_bytes());
        }
        Ok(())
    }
}

/// `None` if it is not done by the deadline, or at once where there is something to send.
async fn within<T>(
    deadline: Option<Instant>,
    unsent: &[u8],
    work: impl Future<Output = T>,
) -> Option<T> {
    match deadline {
        _ if !unsent.is_empty() => poll_immediate(work).await,
        Some(deadline) => timeout_at(deadline, work).await.ok(),
        None => Some(work.await),
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        self.exchange.conclude(&mut self.reply.summary);
    }
}

impl Source {
    async fn next(&mut self) -> Option<io::Result<Bytes>> {
        // A keep-alive interrupts the wait, and must not restart it.
        let data = match poll_immediate(self.body.frame()).await {
            Some(frame) => body::data_of(frame?),
            None => {
                let waited = self.silent_since.get_or_insert_with(Instant::now).elapsed();
                body::next_data(&mut self.body, self.patience.saturating_sub(waited)).await?
            }
        };
        self.silent_since = None;
        let Some(gzip) = &mut self.gzip else { return Some(data) };
        let inflated = data.and_then(|data| gzip.write_all(&data)).and_then(|()| gzip.flush());
        Some(inflated.map(|()| std::mem::take(gzip.get_mut()).into()))
    }
}
