//! Bodies: reading a request's within the limits, and the kinds that we send.

use std::fmt::Display;
use std::io::{self, Read};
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
use crate::budget::Counted;
use crate::refusal::{Refusal, aside};

const CHUNK: usize = 64 << 10;
const LINGER: Duration = Duration::from_secs(5);

pub type Body = UnsyncBoxBody<Bytes, io::Error>;

/// A body from a client or from a provider.
pub trait Arriving:
    hyper::body::Body<Data = Bytes, Error = hyper::Error> + Unpin + Send + 'static
{
}

impl Arriving for Incoming {}
impl Arriving for crate::client::ReplyBody {}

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
    ) -> Result<Counted, Refusal> {
        let (limit, encoding) = (self.body_limit(), encoding(headers));
        if !matches!(&encoding[..], "" | "identity" | "gzip" | "x-gzip" | "deflate" | "zstd") {
            return Err(Refusal::new(
                415,
                "this Content-Encoding cannot be read; use gzip, deflate, zstd or none",
            ));
        }
        let mut read = Counted::new(&self.bodies, limit, body.size_hint().lower())?;
        while let Some(data) = next_data(body, self.client_idle()).await {
            let data = data.map_err(|error| {
                let status = if error.kind() == io::ErrorKind::TimedOut { 408 } else { 400 };
                Refusal::new(status, format!("the body did not arrive whole: {error}"))
            })?;
            read.extend(&data)?;
        }
        if matches!(&encoding[..], "" | "identity") {
            return Ok(read);
        }
        let mut plain = Counted::new(&self.bodies, limit, 0)?;
        aside(move || decompress(&encoding, read.as_ref(), &mut plain).map(|()| plain)).await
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

fn decompress(encoding: &str, mut bytes: &[u8], plain: &mut Counted) -> Result<(), Refusal> {
    fn damaged(error: impl Display) -> Refusal {
        Refusal::new(400, format!("the body cannot be decompressed: {error}"))
    }
    let mut chunk = vec![0; CHUNK];
    let mut drain = |decoder: &mut dyn Read| loop {
        match decoder.read(&mut chunk).map_err(damaged)? {
            0 => return Ok(()),
            length => plain.extend(&chunk[..length])?,
        }
    };
    match encoding {
        "zstd" => {
            while !bytes.is_empty() {
                drain(&mut ruzstd::decoding::StreamingDecoder::new(&mut bytes).map_err(damaged)?)?;
            }
            Ok(())
        }
        "deflate" => drain(&mut flate2::bufread::ZlibDecoder::new(bytes)),
        _ => drain(&mut flate2::bufread::MultiGzDecoder::new(bytes)),
    }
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
