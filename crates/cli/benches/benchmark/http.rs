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
        self.send(&format!("POST {path}"), "sk-none", body)
    }

    pub fn send(&mut self, method_and_path: &str, token: &str, body: &str) -> io::Result<()> {
        let headers = format!(
            "host: localhost\r\nauthorization: Bearer {token}\r\ncontent-type: application/json\r\ncontent-length: {}",
            body.len()
        );
        self.write(&format!("{method_and_path} HTTP/1.1\r\n{headers}\r\n\r\n{body}"))
    }

    /// Puts a question to the API, as an agent does.
    pub fn ask(&mut self, operation: &str, body: &str) -> io::Result<String> {
        let length = body.len();
        self.write(&format!(
            "POST /inoculate/api/{operation} HTTP/1.1\r\ncontent-length: {length}\r\n\r\n{body}"
        ))?;
        self.reply()
    }

    pub fn answer(&mut self, json: &str) -> io::Result<()> {
        let length = json.len();
        self.write(&format!(
            "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n{json}"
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
