//! Just enough HTTP/1.1, written by hand because a real server refuses to break the protocol.

use std::{collections::HashMap, io, iter};

use bytes::Bytes;
use http::StatusCode;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream},
    net::TcpStream,
};
use url::Url;

pub(crate) type Connection = BufStream<TcpStream>;

pub(crate) struct Request {
    pub(crate) url: Url,
    /// By lower-case name.
    pub(crate) headers: HashMap<String, String>,
}

impl Request {
    pub(crate) async fn read(connection: &mut Connection, origin: &str) -> io::Result<Self> {
        let mut lines = connection.take(64 * 1024).lines();
        let first = lines.next_line().await?.unwrap_or_default();
        let target = first.split(' ').nth(1).ok_or(io::ErrorKind::UnexpectedEof)?;
        let url = Url::parse(&format!("{origin}{target}")).map_err(io::Error::other)?;
        let mut headers = HashMap::new();
        while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(':') {
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        let body_length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        tokio::io::copy(&mut connection.take(body_length), &mut tokio::io::sink()).await?;
        Ok(Self { url, headers })
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

pub(crate) struct Body {
    pub(crate) length: usize,
    pub(crate) chunks: Box<dyn Iterator<Item = Bytes> + Send>,
}

impl From<Vec<u8>> for Body {
    fn from(bytes: Vec<u8>) -> Self {
        Self { length: bytes.len(), chunks: Box::new(iter::once(bytes.into())) }
    }
}

impl From<String> for Body {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    Whole,
    HalfThenSilence,
    HalfThenClose,
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Body,
    pub(crate) delivery: Delivery,
}

impl Response {
    pub(crate) fn new(status: u16, mime: &str, body: impl Into<Body>) -> Self {
        Self { status, headers: vec![("content-type", mime.into())], body: body.into(), delivery: Delivery::Whole }
    }

    pub(crate) fn empty(status: u16) -> Self {
        Self::new(status, "text/plain", Vec::new())
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// Fails when the connection is of no further use.
    pub(crate) async fn send(self, connection: &mut Connection) -> io::Result<()> {
        let status = StatusCode::from_u16(self.status).map_err(io::Error::other)?;
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n{headers}\r\n", self.body.length);
        connection.write_all(head.as_bytes()).await?;
        let mut left = if self.delivery == Delivery::Whole { self.body.length } else { self.body.length / 2 };
        for chunk in self.body.chunks {
            let part = &chunk[..chunk.len().min(left)];
            connection.write_all(part).await?;
            left -= part.len();
        }
        connection.flush().await?;
        if self.delivery == Delivery::HalfThenSilence {
            tokio::io::copy(connection, &mut tokio::io::sink()).await?;
        }
        if self.delivery == Delivery::Whole { Ok(()) } else { Err(io::ErrorKind::ConnectionAborted.into()) }
    }
}
