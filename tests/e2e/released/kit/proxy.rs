//! An HTTP proxy that gives sample sites fixed names. Post ids and checkpoints depend on a site's address, and the
//! sites' own ports differ from run to run.

use std::{collections::HashMap, io, sync::Arc};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use crate::harness::client;

/// From the origin that the crawler sees to the one that the site listens on.
type Origins = HashMap<String, String>;

pub(super) struct Proxy {
    pub(super) url: String,
    _server: AbortOnDropHandle<()>,
}

impl Proxy {
    pub(super) async fn start(origins: Origins) -> Self {
        let (listener, origins) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(origins));
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(forward(socket, origins.clone()));
            }
        });
        Self { url, _server: AbortOnDropHandle::new(server) }
    }
}

async fn forward(socket: TcpStream, origins: Arc<Origins>) -> io::Result<()> {
    let mut lines = BufReader::new(socket).lines();
    let Some(first) = lines.next_line().await? else { return Ok(()) };
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let mut socket = lines.into_inner();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await?;

    let words: Vec<&str> = first.split(' ').collect();
    let named = Url::parse(words[1]).unwrap().origin().ascii_serialization();
    let real = &origins[&named];
    let mut request = client().build().unwrap().request(words[0].parse().unwrap(), words[1].replacen(&named, real, 1));
    if let Some(login) = headers.get("authorization") {
        request = request.header("authorization", login);
    }
    let reply = request.body(body).send().await.unwrap();
    let status = reply.status();
    let mime = reply.headers().get("content-type").map_or("text/plain", |mime| mime.to_str().unwrap()).to_owned();
    let body = match String::from_utf8(reply.bytes().await.unwrap().into()) {
        Ok(page) => page.replace(real, &named).into_bytes(),
        Err(file) => file.into_bytes(),
    };
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status}\r\ncontent-type: {mime}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n");
    socket.write_all(&[head.into_bytes(), body].concat()).await
}
