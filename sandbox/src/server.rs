//! Answers a site's requests.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io,
    sync::Arc,
    time::Instant,
};

use tokio::{
    net::{TcpListener, TcpStream},
    task::{JoinSet, spawn_blocking},
};

use crate::{
    Fault, Visit,
    formats::{self, Route},
    site::{Shared, State},
    wire::{Connection, Request, Response},
};

const VISITS_KEPT: usize = 1000;

pub(crate) async fn serve(listener: TcpListener, site: Arc<Shared>) {
    // Owning the connections here ends them together with the site.
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => if let Ok((socket, _)) = accepted {
                connections.spawn(converse(socket, site.clone()));
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn converse(socket: TcpStream, site: Arc<Shared>) -> io::Result<()> {
    site.state().served.connections += 1;
    socket.set_nodelay(true)?;
    let mut connection = Connection::new(socket);
    loop {
        let request = Request::read(&mut connection, &site.origin).await?;
        let latency = site.state().latency;
        let site = site.clone();
        // Drawing a picture takes too long for an async thread.
        let response = spawn_blocking(move || answer(&site, request)).await?;
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        response.send(&mut connection).await?;
    }
}

fn answer(site: &Shared, request: Request) -> Response {
    let at = Instant::now();
    let route = site.kind.route(&request);
    let fault = site.state().faults.next(route);
    let response = match fault {
        None => respond(site, &request, route),
        Some(Fault::RepeatCursor) if matches!(route, Route::Page(_)) => respond(site, &request, Route::Page(None)),
        Some(fault) => fault.spoil(&request, respond(site, &request, route)),
    };
    record(&mut site.state(), Visit { at, headers: request.headers, status: response.status, route });
    response
}

fn respond(site: &Shared, request: &Request, route: Route) -> Response {
    let state = site.state();
    let found = match route {
        Route::Login => Some(Response::new(200, "application/json", formats::reddit::token())),
        Route::Unauthorized => Some(Response::empty(401)),
        Route::Robots => state.robots.clone().map(|text| Response::new(200, "text/plain", text)),
        Route::Page(cursor) => Some(tagged(request, site.kind.mime(), site.kind.page(&site.origin, &state, cursor))),
        Route::Detail(id) => state
            .posts
            .get(&id)
            .map(|post| tagged(request, site.kind.mime(), formats::debeste::detail(&site.origin, post))),
        Route::File(id, index) => {
            let file = state.posts.get(&id).and_then(|post| post.files.get(index)).cloned();
            drop(state);
            file.map(|file| Response::new(200, file.mime(), file.body()))
        }
        Route::Unknown => None,
    };
    found.unwrap_or_else(|| Response::empty(404))
}

fn tagged(request: &Request, mime: &str, page: String) -> Response {
    let mut hasher = DefaultHasher::new();
    page.hash(&mut hasher);
    let etag = format!("\"{:x}\"", hasher.finish());
    let unchanged = request.headers.get("if-none-match") == Some(&etag);
    if unchanged { Response::empty(304) } else { Response::new(200, mime, page) }.with("etag", etag)
}

fn record(state: &mut State, visit: Visit) {
    state.served.all += 1;
    match visit.route {
        Route::Page(_) => state.served.pages += 1,
        Route::Detail(_) => state.served.details += 1,
        Route::File(..) => state.served.files += 1,
        _ => {}
    }
    if state.visits.len() == VISITS_KEPT {
        state.visits.pop_front();
    }
    state.visits.push_back(visit);
}
