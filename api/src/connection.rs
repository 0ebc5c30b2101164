//! What one connection may hold, and for how long.

use std::{pin::Pin, time::Duration};

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio_io_timeout::TimeoutWriter;

/// A client that takes nothing of a waiting reply for this long is dropped.
pub(crate) const WRITE_TIMEOUT: Duration = Duration::from_secs(60);
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
/// hyper reads no further ahead in a reply's body than this. It also limits a request's headers.
const BUFFER_BYTES: usize = 64 << 10;

pub(crate) fn http() -> http1::Builder {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(BUFFER_BYTES);
    http
}

pub(crate) fn transport(socket: TcpStream, write_timeout: Duration) -> TokioIo<Pin<Box<TimeoutWriter<TcpStream>>>> {
    socket.set_nodelay(true).ok();
    // Linux would queue up to 4 MiB and take more only when a third of it is gone, so a slow reader would look stalled.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&socket).set_tcp_notsent_lowat(BUFFER_BYTES as u32).ok();
    let mut socket = TimeoutWriter::new(socket);
    socket.set_timeout(Some(write_timeout));
    TokioIo::new(Box::pin(socket))
}

#[cfg(test)]
mod tests {
    use std::{convert::Infallible, error::Error, io};

    use bytes::Bytes;
    use futures_util::{Stream, StreamExt, stream};
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
        task::JoinHandle,
    };
    use warp::Reply;

    use super::*;

    const TIMEOUT: Duration = Duration::from_millis(200);
    static CHUNK: [u8; 1 << 16] = [b'#'; _];

    /// A client that has asked for this body, and the server's side of its connection.
    async fn request(
        body: impl Stream<Item = Bytes> + Send + Sync + 'static,
    ) -> (TcpStream, JoinHandle<hyper::Result<()>>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        client.write_all(b"GET / HTTP/1.1\r\nConnection: close\r\n\r\n").await.unwrap();
        let reply = std::sync::Mutex::new(Some(warp::reply::stream(body.map(Ok::<_, Infallible>)).into_response()));
        let service = hyper::service::service_fn(move |_| {
            std::future::ready(Ok::<_, Infallible>(reply.lock().unwrap().take().unwrap()))
        });
        let socket = listener.accept().await.unwrap().0;
        (client, tokio::spawn(http().serve_connection(transport(socket, TIMEOUT), service)))
    }

    #[tokio::test]
    async fn a_client_that_takes_nothing_is_dropped() {
        let (_client, server) = request(stream::repeat(Bytes::from_static(&CHUNK))).await;
        let error = tokio::time::timeout(WRITE_TIMEOUT, server).await.unwrap().unwrap().unwrap_err();
        assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind(), io::ErrorKind::TimedOut);
    }

    #[tokio::test]
    async fn a_slow_reader_and_a_quiet_reply_outlast_the_timeout() {
        let late = stream::once(tokio::time::sleep(3 * TIMEOUT)).map(|()| Bytes::from_static(b"#"));
        let (mut client, server) = request(stream::repeat(Bytes::from_static(&CHUNK)).take(100).chain(late)).await;
        let (mut buffer, mut received) = (vec![0; 1 << 17], 0);
        while let length @ 1.. = client.read(&mut buffer).await.unwrap() {
            received += buffer[..length].iter().filter(|byte| **byte == b'#').count();
            tokio::time::sleep(TIMEOUT / 20).await;
        }
        assert_eq!(received, 100 * CHUNK.len() + 1);
        server.await.unwrap().unwrap();
    }
}
