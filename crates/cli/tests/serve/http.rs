//! HTTP/1.1 by hand, so that tests control every byte and see how a stream ends.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

pub struct Peer(pub BufReader<TcpStream>);

/// A request or a response.
#[derive(Clone, Debug, Default)]
pub struct Message {
    pub head: String,
    pub body: String,
    pub is_whole: bool,
}

impl Peer {
    pub fn of(stream: TcpStream) -> Self {
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.get_mut().write_all(bytes.as_ref()).is_ok()
    }

    pub fn write_chunk(&mut self, bytes: impl AsRef<[u8]>) -> bool {
        let bytes = bytes.as_ref();
        self.write([format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
    }

    pub fn head(&mut self) -> Option<Message> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            self.0.read_line(&mut head).ok().filter(|length| *length > 0)?;
        }
        Some(Message { head, ..Message::default() })
    }

    /// Empty at the end, and `None` if the stream broke.
    pub fn chunk(&mut self) -> Option<Vec<u8>> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        let mut chunk = vec![0; usize::from_str_radix(line.trim(), 16).ok()? + 2];
        self.0.read_exact(&mut chunk).ok()?;
        Some(chunk[..chunk.len() - 2].to_vec())
    }

    pub fn rest(&mut self, mut message: Message) -> Message {
        let mut body =
            vec![0; message.header("content-length").map_or(0, |length| length.parse().unwrap())];
        message.is_whole = self.0.read_exact(&mut body).is_ok();
        while message.header("transfer-encoding").is_some() {
            let chunk = self.chunk();
            message.is_whole = chunk.is_some();
            match chunk.filter(|chunk| !chunk.is_empty()) {
                Some(chunk) => body.extend(chunk),
                None => break,
            }
        }
        Message { body: String::from_utf8_lossy(&body).into_owned(), ..message }
    }

    pub fn message(&mut self) -> Option<Message> {
        self.head().map(|head| self.rest(head))
    }

    pub fn is_closed(&mut self) -> bool {
        self.0.read(&mut [0]).map_or_else(
            |error| error.kind() == std::io::ErrorKind::ConnectionReset,
            |length| length == 0,
        )
    }
}

impl Message {
    pub fn status(&self) -> u16 {
        self.head[9..12].parse().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .find_map(|line| {
                line.split_once(": ").filter(|(key, _)| key.eq_ignore_ascii_case(name))
            })
            .map(|(_, value)| value)
    }

    pub fn json(&self) -> Value {
        self.body.parse().unwrap_or_else(|_| panic!("{self:?}"))
    }

    pub fn events(&self) -> Vec<Value> {
        self.body.lines().filter_map(|line| line.strip_prefix("data: ")?.parse().ok()).collect()
    }

    #[track_caller]
    pub fn expect(self, status: u16, phrase: &str) -> Self {
        assert!(
            self.status() == status && self.body.contains(phrase),
            "wanted {status} and {phrase:?}, got {self:?}"
        );
        self
    }
}
