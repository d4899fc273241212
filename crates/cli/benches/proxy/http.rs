//! Just enough HTTP/1.1 for both ends of the benchmark.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn to(address: SocketAddr) -> io::Result<Self> {
        Self::of(TcpStream::connect(address)?)
    }

    pub fn of(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::with_capacity(1 << 16, stream)))
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.0.get_mut().write_all(text.as_bytes())
    }

    pub fn post(&mut self, path: &str, body: &str) -> io::Result<()> {
        let headers =
            "host: localhost\r\nauthorization: Bearer sk-none\r\ncontent-type: application/json";
        self.write(&format!(
            "POST {path} HTTP/1.1\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn reply(&mut self) -> io::Result<String> {
        let head = self.head()?;
        let body = self.body(&head)?;
        if head.starts_with("http/1.1 200") {
            Ok(body)
        } else {
            Err(io::Error::other(head + &body))
        }
    }

    /// In lower case.
    pub fn head(&mut self) -> io::Result<String> {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head += &self.line()?;
        }
        Ok(head.to_lowercase())
    }

    pub fn body(&mut self, head: &str) -> io::Result<String> {
        let (mut body, length) = (
            Vec::new(),
            head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()),
        );
        (&mut self.0).take(length.unwrap_or(0)).read_to_end(&mut body)?;
        let mut has_more = head.contains("chunked");
        while has_more {
            let length = u64::from_str_radix(self.line()?.trim(), 16).map_err(io::Error::other)?;
            has_more = (&mut self.0).take(length).read_to_end(&mut body)? > 0;
            self.line()?;
        }
        String::from_utf8(body).map_err(io::Error::other)
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        if self.0.read_line(&mut line)? == 0 {
            Err(io::ErrorKind::UnexpectedEof.into())
        } else {
            Ok(line)
        }
    }
}
