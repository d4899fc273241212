//! A server in a sandbox, in front of a provider that the test plays.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::SOUL;
use crate::http::{Message, Peer};
use crate::sandbox::Sandbox;

pub const CHAT: &str = "/v1/chat/completions";
pub const STREAM_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n";

pub struct Rig {
    pub sandbox: Sandbox,
    pub provider: Provider,
    pub process: Child,
    pub address: String,
    arguments: Vec<String>,
}

pub struct Provider {
    pub url: String,
    asked: Receiver<(Message, Peer)>,
}

/// One request and its reply, as each end got them.
pub struct Turn {
    pub asked: Message,
    pub answer: Message,
}

impl Provider {
    pub fn start() -> Self {
        let (listener, (sender, asked)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut peer in listener.incoming().flatten().map(Peer::of) {
                let sender = sender.clone();
                std::thread::spawn(move || {
                    peer.message().is_some_and(|message| sender.send((message, peer)).is_ok())
                });
            }
        });
        Self { url, asked }
    }

    pub fn next(&self) -> (Message, Peer) {
        self.asked.recv_timeout(Duration::from_secs(20)).expect("the provider was not asked")
    }

    pub fn was_asked(&self) -> bool {
        self.asked.try_recv().is_ok()
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::with("")
    }

    pub fn with(config: &str) -> Self {
        Self::start(Sandbox::pinned(&[SOUL, ("inoculate.toml", config)]), Provider::start(), &[])
    }

    pub fn start(sandbox: Sandbox, provider: Provider, more: &[&str]) -> Self {
        let listen =
            ["--listen", "127.0.0.1:0"].into_iter().filter(|_| !more.contains(&"--listen"));
        let arguments = ["serve", "--upstream", &provider.url]
            .into_iter()
            .chain(listen)
            .chain(more.iter().copied());
        let arguments: Vec<String> = arguments.map(str::to_owned).collect();
        let (process, address) = spawn(&sandbox, &arguments);
        Self { sandbox, provider, process, address, arguments }
    }

    pub fn terminate(&self) {
        let killed = std::process::Command::new("sh")
            .args(["-c", &format!("kill {}", self.process.id())])
            .status();
        assert!(killed.unwrap().success());
    }

    pub fn restart(&mut self) {
        self.terminate();
        assert!(self.process.wait().unwrap().success());
        (self.process, self.address) = spawn(&self.sandbox, &self.arguments);
    }

    pub fn connect(&self) -> Peer {
        Peer::of(TcpStream::connect(&self.address).unwrap())
    }

    /// `line` is a method and a path.
    pub fn send(&self, line: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Peer {
        let (mut peer, body) = (self.connect(), body.as_ref());
        let host =
            headers.iter().all(|header| !header.starts_with("host:")).then_some("host: localhost");
        let headers: String =
            headers.iter().copied().chain(host).flat_map(|header| [header, "\r\n"]).collect();
        assert!(
            peer.write(
                [
                    format!("{line} HTTP/1.1\r\n{headers}content-length: {}\r\n\r\n", body.len())
                        .as_bytes(),
                    body
                ]
                .concat()
            )
        );
        peer
    }

    /// For a request that the server answers itself.
    pub fn ask(&self, line: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Message {
        let answer = self.send(line, headers, body).message().unwrap();
        assert!(!self.provider.was_asked());
        answer
    }

    pub fn owner_header(&self) -> String {
        format!(
            "authorization: Bearer {}",
            self.sandbox.run(&["serve", "token", "--owner"]).out.trim()
        )
    }

    pub fn owner(&self, line: &str, body: &str) -> Message {
        self.ask(&line.replace(" /", " /inoculate/api/"), &[&self.owner_header()], body)
    }

    /// The provider answers with `response`, head and all.
    pub fn pass(
        &self,
        line: &str,
        headers: &[&str],
        body: impl AsRef<[u8]>,
        response: impl AsRef<[u8]>,
    ) -> Turn {
        let mut client = self.send(line, headers, body);
        let (asked, mut peer) = self.provider.next();
        peer.write(response);
        drop(peer);
        Turn { asked, answer: client.message().unwrap() }
    }

    pub fn turn(&self, path: &str, request: &impl ToString, reply: &Value) -> Turn {
        self.pass(
            &format!("POST {path}"),
            &[],
            request.to_string(),
            response(200, "", &reply.to_string()),
        )
    }

    /// What the provider gets for a request.
    pub fn forwarded(&self, path: &str, request: &impl ToString) -> Message {
        self.turn(path, request, &json!({})).asked
    }

    /// The client, and the provider once it has begun a stream.
    pub fn open_stream(&self, path: &str) -> (Peer, Peer) {
        let client = self.send(&format!("POST {path}"), &[], r#"{"stream": true}"#);
        let (_, mut provider) = self.provider.next();
        provider.write(STREAM_HEAD);
        (client, provider)
    }

    /// Sends the events in pieces of that many bytes.
    pub fn stream(&self, path: &str, events: &str, piece: usize) -> Message {
        let (mut client, mut provider) = self.open_stream(path);
        events
            .as_bytes()
            .chunks(piece)
            .chain([&[][..]])
            .for_each(|piece| _ = provider.write_chunk(piece));
        client.message().unwrap()
    }

    pub fn holds(&self) -> Vec<Value> {
        crate::sandbox::items(&self.sandbox.run(&["review", "--format", "json"]).json()).to_vec()
    }
}

fn spawn(sandbox: &Sandbox, arguments: &[String]) -> (Child, String) {
    let mut process =
        sandbox.command(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
    let address = lines.find_map(|line| {
        line.strip_prefix("listening: http://")
            .map(|address| address.replace("0.0.0.0", "127.0.0.1"))
    });
    std::thread::spawn(move || lines.count());
    (process, address.expect("the server did not start"))
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn response(status: u16, headers: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\n{headers}content-type: application/json\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}
