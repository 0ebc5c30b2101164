//! A request, as a route's handler gets it.

use std::{
    net::IpAddr,
    sync::{Arc, Mutex, OnceLock},
};

use bowerbird_catalog::feed::Params;
use bowerbird_delivery::Deliveries;
use bowerbird_people::accounts::Caller;
use bowerbird_search::Search;
use bowerbird_store::Store;
use serde::Serialize;
use warp::{
    Reply,
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header, uri::Authority},
    reply::Response,
};

use crate::{App, body::Body, privacy::Signer, problem::Problem};

pub(crate) type Answer = Result<Response, Problem>;

pub(crate) struct Call {
    pub app: Arc<App>,
    /// The values of the path's `{…}` segments, decoded.
    pub path: Vec<String>,
    pub method: Method,
    pub peer: IpAddr,
    /// Who is logged in, on a route that declares that it matters.
    pub caller: Option<Box<Caller>>,
    /// In private mode, for a caller whose files will be fetched without a login.
    pub signer: Option<Box<Signer>>,
    /// For the reply, whatever that turns out to be.
    pub added_headers: Arc<Mutex<HeaderMap>>,
    pub params: Params,
    pub headers: HeaderMap,
    /// Read through [`Self::body`].
    pub body: Mutex<Body>,
}

impl Call {
    pub(crate) fn store(&self) -> Result<&Store, Problem> {
        opened(&self.app.store)
    }

    pub(crate) fn search(&self) -> Result<&Search, Problem> {
        opened(&self.app.search).map(Arc::as_ref)
    }

    pub(crate) fn deliveries(&self) -> Result<&Deliveries, Problem> {
        opened(&self.app.deliveries).map(Arc::as_ref)
    }

    pub(crate) fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn add_header(&self, name: HeaderName, value: HeaderValue) {
        self.added_headers.lock().expect("no panic while locked").insert(name, value);
    }

    /// Where the client reaches us, without the last slash.
    pub(crate) fn origin(&self) -> String {
        self.app.settings.public_url.clone().unwrap_or_else(|| {
            let host = self.header(header::HOST).filter(|host| host.parse::<Authority>().is_ok());
            let scheme = self.proxy_header("x-forwarded-proto").filter(|scheme| *scheme == "https");
            [scheme.unwrap_or("http"), "://", host.unwrap_or("localhost")].concat()
        })
    }
}

pub(crate) fn opened<T>(part: &OnceLock<T>) -> Result<&T, Problem> {
    part.get().ok_or_else(|| Problem::unavailable("the store has not opened yet"))
}

pub(crate) fn json(value: &impl Serialize) -> Answer {
    Ok(warp::reply::json(value).into_response())
}

pub(crate) fn created(value: &impl Serialize) -> Answer {
    Ok(warp::reply::with_status(warp::reply::json(value), StatusCode::CREATED).into_response())
}

pub(crate) fn done() -> Answer {
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub(crate) fn typed(content_type: &'static str, body: impl Into<bytes::Bytes>) -> Answer {
    let mut response = Response::new(body.into().into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    Ok(response)
}
