//! Accepts connections, spreads them over one thread for each core, and shuts down gently.
//!
//! A connection and its provider's stay on one thread, which saves waking another for each chunk.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use socket2::{Domain, SockRef, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};

use crate::client::{self, Client};
use crate::{Shared, route};

/// Past the limit, this many more connections are told so, and the rest are closed.
const TOLD_OF_LIMIT: i64 = 256;
/// An open stream keeps the buffer that its request was read with. It also limits the headers.
const BUFFER_BYTES: usize = 16 << 10;
/// They mostly wait for a database.
const WAITING_THREADS: usize = 16;

pub fn bind(address: SocketAddr, connections: u32) -> io::Result<std::net::TcpListener> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
        let (now, wanted) = (getrlimit(Nofile), 2 * u64::from(connections) + 1024);
        if now.current.is_some_and(|current| current < wanted) {
            // With too few files, accepting waits.
            let _ = setrlimit(
                Nofile,
                Rlimit { current: Some(wanted.min(now.maximum.unwrap_or(wanted))), ..now },
            );
        }
    }
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(connections.try_into().unwrap_or(i32::MAX))?;
    socket.set_nonblocking(true)?;
    Ok(socket.into())
}

pub fn run(
    listener: std::net::TcpListener,
    shared: &Arc<Shared>,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let runtime = || {
        Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(WAITING_THREADS)
            .on_thread_start(inoculate_core::allow_blocking)
            .build()
    };
    let (tls, mut workers) = (client::tls().map_err(io::Error::other)?, Vec::new());
    for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
        let (runtime, client) = (runtime()?, Client::new(tls.clone()));
        workers.push((runtime.handle().clone(), client.clone()));
        std::thread::Builder::new().spawn(move || runtime.block_on(client.close_idle()))?;
    }
    let chores = shared.clone();
    std::thread::Builder::new().spawn(move || chores.keep_up())?;
    runtime()?.block_on(async {
        let (mut signals, open) = (Signals::new()?, GracefulShutdown::new());
        let listener = TcpListener::from_std(listener)?;
        ready();
        tokio::select! {
            () = accept(listener, shared, &workers, &open) => {}
            () = signals.next() => {}
        }
        if shared.metrics.streams.get() > 0 {
            (shared.tell)("note", "waiting for open streams to finish; a second signal ends them");
        }
        tokio::select! {
            () = open.shutdown() => {}
            () = signals.next() => {}
        }
        io::Result::Ok(())
    })?;
    shared.flush();
    Ok(())
}

async fn accept(
    listener: TcpListener,
    shared: &Arc<Shared>,
    workers: &[(Handle, Arc<Client>)],
    open: &GracefulShutdown,
) {
    for (worker, client) in workers.iter().cycle() {
        let Ok(stream) = listener.accept().await.and_then(|(stream, _)| stream.into_std()) else {
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        let excess = shared.metrics.connections.get() - i64::from(shared.limits.connections);
        if excess < TOLD_OF_LIMIT {
            let counted = crate::metrics::Counted::new(&shared.metrics.connections);
            let served = serve(stream, shared.clone(), client.clone(), excess >= 0, open.watcher());
            worker.spawn(async move { (served.await, counted) });
        }
    }
}

async fn serve(
    stream: std::net::TcpStream,
    shared: Arc<Shared>,
    client: Arc<Client>,
    is_excess: bool,
    watcher: Watcher,
) -> io::Result<()> {
    let idle =
        Duration::from_secs(if is_excess { 2 } else { shared.limits.client_idle_seconds.into() });
    let socket = SockRef::from(&stream);
    socket.set_tcp_nodelay(true)?;
    // Ends a client that has stopped reading.
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(idle))?;
    let answer = |request| async {
        Ok::<_, Infallible>(route::answer(&shared, &client, request, is_excess).await)
    };
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(idle)
        .max_buf_size(BUFFER_BYTES)
        .keep_alive(!is_excess)
        .auto_date_header(false)
        .serve_connection(TokioIo::new(TcpStream::from_std(stream)?), service_fn(answer));
    watcher.watch(connection).await.map_err(io::Error::other)
}

struct Signals {
    #[cfg(unix)]
    terminate: tokio::signal::unix::Signal,
}

impl Signals {
    fn new() -> io::Result<Self> {
        Ok(Self {
            #[cfg(unix)]
            terminate: tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?,
        })
    }

    async fn next(&mut self) {
        #[cfg(unix)]
        let terminate = self.terminate.recv();
        #[cfg(not(unix))]
        let terminate = std::future::pending::<()>();
        tokio::select! {
            _ = terminate => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    }
}
