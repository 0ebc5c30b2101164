//! Takes a service's connections.

use std::{
    future::pending,
    io,
    sync::{Arc, Mutex},
};

use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, task::JoinSet};

use super::{
    request::Request,
    state::{Outcome, State, lock},
};

pub(super) async fn serve(listener: TcpListener, state: Arc<Mutex<State>>) {
    // Owning the connections here ends them together with the service.
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => if let Ok((socket, _)) = accepted {
                let state = state.clone();
                let service = service_fn(move |request| respond(state.clone(), request));
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

/// An error closes the connection with no reply.
async fn respond(state: Arc<Mutex<State>>, request: http::Request<Incoming>) -> io::Result<http::Response<String>> {
    let request = Request::read(request).await.map_err(io::Error::other)?;
    let outcome = lock(&state).answer(&request);
    match outcome {
        Outcome::Reply(reply) => Ok(reply.into_response()),
        Outcome::Hang => pending().await,
        Outcome::Drop => Err(io::ErrorKind::ConnectionAborted.into()),
    }
}
