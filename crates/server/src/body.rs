//! Bodies: reading a request's within the limits, and the kinds that we send.

use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::poll_immediate;
use futures_util::{Stream, StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::HeaderMap;
use hyper::body::{Body as _, Frame, Incoming};
use hyper::header::CONTENT_ENCODING;

use crate::Shared;
use crate::refusal::{Refusal, aside};

/// The bodies that are being read may add up to this many of the largest.
const LARGEST_AT_ONCE: usize = 8;
const LINGER: Duration = Duration::from_secs(5);

pub type Body = UnsyncBoxBody<Bytes, io::Error>;

/// A body from a client or from a provider.
pub trait Arriving:
    hyper::body::Body<Data = Bytes, Error = hyper::Error> + Unpin + Send + 'static
{
}

impl Arriving for Incoming {}
impl Arriving for crate::client::ReplyBody {}

/// The bytes of all bodies that are being read.
#[derive(Default)]
pub struct Budget(AtomicUsize);

struct Share<'a>(&'a Budget, usize);

impl Share<'_> {
    fn grow(&mut self, bytes: usize, limit: usize) -> Result<(), Refusal> {
        self.1 += bytes;
        match self.0.0.fetch_add(bytes, Relaxed) + bytes > LARGEST_AT_ONCE * limit {
            true => {
                Err(Refusal::new(503, "too many large requests are arriving at once; try again"))
            }
            false => Ok(()),
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(self.1, Relaxed);
    }
}

impl Shared {
    pub fn body_limit(&self) -> usize {
        usize::from(self.limits.body_mib) << 20
    }

    pub fn client_idle(&self) -> Duration {
        Duration::from_secs(self.limits.client_idle_seconds.into())
    }

    /// A request's whole body, decompressed.
    pub async fn read_body(
        &self,
        headers: &HeaderMap,
        body: &mut Incoming,
    ) -> Result<Vec<u8>, Refusal> {
        let (limit, encoding) = (self.body_limit(), encoding(headers));
        let too_large = || {
            Refusal::new(
                413,
                format!(
                    "the body is over the limit of {} MiB; `body_mib` in [serve.limits] sets it",
                    limit >> 20
                ),
            )
        };
        if !matches!(&encoding[..], "" | "identity" | "gzip" | "x-gzip" | "deflate" | "zstd") {
            return Err(Refusal::new(
                415,
                "this Content-Encoding cannot be read; use gzip, deflate, zstd or none",
            ));
        }
        let announced = usize::try_from(body.size_hint().lower())
            .ok()
            .filter(|length| *length <= limit)
            .ok_or_else(too_large)?;
        let (mut bytes, mut share) = (Vec::with_capacity(announced), Share(&self.bodies, 0));
        while let Some(data) = next_data(body, self.client_idle()).await {
            let data = data.map_err(|error| {
                let status = if error.kind() == io::ErrorKind::TimedOut { 408 } else { 400 };
                Refusal::new(status, format!("the body did not arrive whole: {error}"))
            })?;
            if bytes.len() + data.len() > limit {
                return Err(too_large());
            }
            share.grow(data.len(), limit)?;
            bytes.extend_from_slice(&data);
        }
        if !matches!(&encoding[..], "" | "identity") {
            let damaged =
                |error| Refusal::new(400, format!("the body cannot be decompressed: {error}"));
            bytes = aside(move || decompress(&encoding, &bytes, limit as u64 + 1).map_err(damaged))
                .await?;
        }
        if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
    }
}

pub fn text(body: &[u8]) -> Result<&str, Refusal> {
    simdutf8::compat::from_utf8(body)
        .map_err(|error| Refusal::new(400, format!("the body is not UTF-8: {error}")))
}

pub fn encoding(headers: &HeaderMap) -> String {
    let values =
        headers.get_all(CONTENT_ENCODING).iter().map(|value| value.to_str().unwrap_or("?").trim());
    values.collect::<Vec<_>>().join(",").to_ascii_lowercase()
}

fn decompress(encoding: &str, mut bytes: &[u8], most: u64) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    match encoding {
        "zstd" => {
            while !bytes.is_empty() && (plain.len() as u64) < most {
                let frame = ruzstd::decoding::StreamingDecoder::new(&mut bytes)
                    .map_err(io::Error::other)?;
                frame.take(most - plain.len() as u64).read_to_end(&mut plain)?;
            }
        }
        "deflate" => {
            _ = flate2::bufread::ZlibDecoder::new(bytes).take(most).read_to_end(&mut plain)?
        }
        _ => _ = flate2::bufread::MultiGzDecoder::new(bytes).take(most).read_to_end(&mut plain)?,
    }
    Ok(plain)
}

/// `None` at the end.
pub async fn next_data(body: &mut impl Arriving, patience: Duration) -> Option<io::Result<Bytes>> {
    if body.is_end_stream() {
        return None;
    }
    // Setting a timer costs more than taking a chunk that is there.
    let frame = match poll_immediate(body.frame()).await {
        Some(frame) => Ok(frame),
        None => tokio::time::timeout(patience, body.frame()).await,
    };
    match frame {
        Ok(frame) => frame.map(data_of),
        Err(_) => Some(Err(io::Error::new(
            io::ErrorKind::TimedOut,
            format!("nothing came for {} s", patience.as_secs()),
        ))),
    }
}

/// Trailers are dropped.
pub fn data_of(frame: hyper::Result<Frame<Bytes>>) -> io::Result<Bytes> {
    frame.map(|frame| frame.into_data().unwrap_or_default()).map_err(io::Error::other)
}

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// An error breaks the connection, after what came before it has been written.
pub fn streamed(chunks: impl Stream<Item = io::Result<Bytes>> + Send + 'static) -> Body {
    let frames = chunks.then(|chunk| async {
        if chunk.is_err() {
            tokio::task::yield_now().await;
        }
        chunk.map(Frame::data)
    });
    StreamBody::new(frames).boxed_unsync()
}

pub fn unread(body: impl Arriving, patience: Duration) -> Body {
    if body.is_end_stream() {
        return whole("");
    }
    streamed(stream::unfold(body, move |mut body| async move {
        Some((next_data(&mut body, patience).await?, body))
    }))
}

/// Closing on a client that is still sending would reset the connection, and lose our answer.
pub fn discard(mut body: Incoming) {
    if !body.is_end_stream() {
        tokio::spawn(tokio::time::timeout(LINGER, async move {
            while let Some(Ok(_)) = body.frame().await {}
        }));
    }
}
