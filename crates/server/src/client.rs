//! Connections to providers. Each is driven by the task that reads its reply: handing a stream's
//! chunks from one task to another would cost more than inspecting them.

use std::collections::HashMap;
use std::error::Error;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use hyper::body::{Frame, Incoming, SizeHint};
use hyper::client::conn::http1::{Builder, Connection, SendRequest};
use hyper::http::uri::Authority;
use hyper::{Request, Response, Uri, header};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tower_service::Service;

use crate::body::Body;
use crate::locked;

const CONNECTING: Duration = Duration::from_secs(15);
/// Python's servers close theirs after 5 s, and a request that meets that is lost.
const KEPT_IDLE: Duration = Duration::from_secs(4);
const KEPT_IDLE_WITH_TLS: Duration = Duration::from_secs(50);
const BUFFER_BYTES: usize = 64 << 10;

pub type Failure = Box<dyn Error + Send + Sync>;
/// Whether it has TLS, and where it is.
type Place = (bool, Authority);

/// For one thread.
pub struct Client {
    connector: HttpsConnector<HttpConnector>,
    idle: Mutex<HashMap<Place, Vec<(Instant, Link)>>>,
}

struct Link {
    sender: SendRequest<Body>,
    /// `None` once it has closed.
    connection: Option<Box<Connection<MaybeHttpsStream<TokioIo<TcpStream>>, Body>>>,
}

/// A reply's body. Dropping it before its end closes the connection.
pub struct ReplyBody {
    body: Incoming,
    link: Option<(Link, Place)>,
    client: Arc<Client>,
    ends_at_close: bool,
    has_ended: bool,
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

impl Client {
    pub fn new(tls: ClientConfig) -> Arc<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEPT_IDLE_WITH_TLS));
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls)
            .https_or_http()
            .enable_http1()
            .wrap_connector(tcp);
        Arc::new(Self { connector, idle: Mutex::default() })
    }

    /// Never ends.
    pub async fn close_idle(&self) {
        loop {
            tokio::time::sleep(KEPT_IDLE).await;
            locked(&self.idle)
                .values_mut()
                .for_each(|links| links.retain(|(until, _)| Instant::now() < *until));
        }
    }

    /// Sends it once.
    pub async fn request(
        self: &Arc<Self>,
        mut request: Request<Body>,
    ) -> Result<Response<ReplyBody>, Failure> {
        let uri = std::mem::take(request.uri_mut());
        let place = (
            uri.scheme_str() == Some("https"),
            uri.authority().ok_or("the URL has no host")?.clone(),
        );
        *request.uri_mut() = uri.path_and_query().cloned().map_or_else(Uri::default, Uri::from);
        request.headers_mut().insert(header::HOST, place.1.as_str().try_into()?);
        let mut link = match poll_fn(|context| Poll::Ready(self.take_idle(&place, context))).await {
            Some(link) => link,
            // Boxed, or every request would carry room for a handshake.
            None => Box::pin(tokio::time::timeout(CONNECTING, self.connect(uri))).await??,
        };
        let mut answer = pin!(link.sender.send_request(request));
        let response = poll_fn(|context| {
            link.drive(context);
            answer.as_mut().poll(context)
        });
        let response = response.await?;
        let ends_at_close = !response.headers().contains_key(header::CONTENT_LENGTH)
            && !response.headers().contains_key(header::TRANSFER_ENCODING);
        Ok(response.map(|body| ReplyBody {
            ends_at_close,
            body,
            link: Some((link, place)),
            client: self.clone(),
            has_ended: false,
        }))
    }

    fn take_idle(&self, place: &Place, context: &mut Context) -> Option<Link> {
        loop {
            let (until, mut link) = locked(&self.idle).get_mut(place)?.pop()?;
            link.drive(context);
            if Instant::now() < until && link.sender.is_ready() {
                return Some(link);
            }
        }
    }

    async fn connect(&self, uri: Uri) -> Result<Link, Failure> {
        let stream = self.connector.clone().call(uri).await?;
        let (sender, connection) =
            Builder::new().max_buf_size(BUFFER_BYTES).handshake(stream).await?;
        Ok(Link { sender, connection: Some(Box::new(connection)) })
    }
}

impl Link {
    /// Its errors show in the reply.
    fn drive(&mut self, context: &mut Context) {
        self.connection.take_if(|connection| Pin::new(connection).poll(context).is_ready());
    }
}

impl hyper::body::Body for ReplyBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let mut frame = Pin::new(&mut self.body).poll_frame(context);
        if let Some((link, _)) = self.link.as_mut().filter(|_| frame.is_pending()) {
            link.drive(context);
            frame = Pin::new(&mut self.body).poll_frame(context);
        }
        // Simple servers close without telling TLS, and clients accept that. A cut call shows anyway.
        if self.ends_at_close
            && matches!(&frame, Poll::Ready(Some(Err(error))) if is_bare_close(error))
        {
            (frame, self.link) = (Poll::Ready(None), None);
        }
        self.has_ended = matches!(frame, Poll::Ready(None));
        frame
    }

    fn is_end_stream(&self) -> bool {
        self.has_ended || self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

fn is_bare_close(error: &hyper::Error) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
    cause.is_some_and(|cause| cause.kind() == std::io::ErrorKind::UnexpectedEof)
}

impl Drop for ReplyBody {
    fn drop(&mut self) {
        let has_ended = hyper::body::Body::is_end_stream(self);
        if let Some((link, place)) =
            self.link.take().filter(|(link, _)| has_ended && link.connection.is_some())
        {
            let until = Instant::now() + if place.0 { KEPT_IDLE_WITH_TLS } else { KEPT_IDLE };
            locked(&self.client.idle).entry(place).or_default().push((until, link));
        }
    }
}
