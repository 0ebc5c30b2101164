//! A site on loopback whose every reply the test writes.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};
use tokio_util::task::AbortOnDropHandle;

#[derive(Default)]
struct Script {
    replies: HashMap<String, Vec<u8>>,
    asked: Vec<String>,
    required_header: Option<String>,
}

pub(crate) struct Stage {
    pub(crate) origin: String,
    script: Arc<Mutex<Script>>,
    _server: AbortOnDropHandle<()>,
}

impl Stage {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (origin, script) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Script>>::default());
        let shared = script.clone();
        let server = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(answer(socket, shared.clone()));
            }
        });
        Self { origin, script, _server: AbortOnDropHandle::new(server) }
    }

    pub(crate) fn serve(&self, path: &str, body: impl AsRef<[u8]>) {
        self.reply(path, "200 OK", body);
    }

    /// For this path with any query. `head` is the status, and any further header lines. Other paths give 404.
    pub(crate) fn reply(&self, path: &str, head: &str, body: impl AsRef<[u8]>) {
        self.script.lock().unwrap().replies.insert(path.into(), response(head, body.as_ref()));
    }

    /// Answers 403 to every request that lacks this line.
    pub(crate) fn require(&self, header: &str) {
        self.script.lock().unwrap().required_header = Some(header.into());
    }

    pub(crate) fn asked(&self) -> Vec<String> {
        self.script.lock().unwrap().asked.clone()
    }

    /// A source of one page whose requests come here.
    pub(crate) fn source(&self, id: &str, keys: &str) -> String {
        format!(
            "[[source]]\nid = '{id}'\nbase_url = '{}'\nbackfill_pages = 1\nrefresh_pages = 1\n{keys}\n",
            self.origin
        )
    }
}

fn response(head: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).as_bytes(), body]
        .concat()
}

async fn answer(mut socket: TcpStream, script: Arc<Mutex<Script>>) -> io::Result<()> {
    let mut lines = BufReader::new(&mut socket).lines();
    let request = lines.next_line().await?.unwrap_or_default();
    let mut headers = Vec::new();
    while let Some(header) = lines.next_line().await?.filter(|header| !header.is_empty()) {
        headers.push(header);
    }
    let length = headers.iter().find_map(|header| header.strip_prefix("content-length: ")?.parse().ok());
    lines.into_inner().read_exact(&mut vec![0; length.unwrap_or(0)]).await?;
    let path = request.split([' ', '?']).nth(1).unwrap_or_default();
    let reply = {
        let mut script = script.lock().unwrap();
        script.asked.push(path.into());
        let is_refused = script.required_header.as_ref().is_some_and(|header| !headers.contains(header));
        if is_refused { Some(response("403 Forbidden", b"")) } else { script.replies.get(path).cloned() }
    };
    socket.write_all(&reply.unwrap_or_else(|| response("404 Not Found", b""))).await
}
