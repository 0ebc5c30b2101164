//! A request with its body read, be that JSON or a form.

use std::{convert::Infallible, pin::Pin, time::Instant};

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use http::{HeaderMap, Method, Uri};
use hyper::body::{Body, Incoming};
use serde_json::{Map, Value};
use url::form_urlencoded;

pub(super) struct Request {
    pub(super) method: Method,
    pub(super) uri: Uri,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
    pub(super) arrival: Instant,
    /// `None` if the body is not what its type says.
    pub(super) form: Option<Form>,
}

#[derive(Default)]
pub(super) struct Form {
    pub(super) fields: Map<String, Value>,
    /// The parts that have a file name.
    pub(super) uploads: Vec<Upload>,
}

pub(super) struct Upload {
    pub(super) part: String,
    pub(super) name: String,
    pub(super) bytes: Bytes,
}

impl Request {
    pub(super) async fn read(request: http::Request<Incoming>) -> hyper::Result<Self> {
        let arrival = Instant::now();
        let (head, mut incoming) = request.into_parts();
        let frames = stream::poll_fn(move |context| Pin::new(&mut incoming).poll_frame(context));
        let chunks: Vec<Bytes> = frames.map_ok(|frame| frame.into_data().unwrap_or_default()).try_collect().await?;
        let body = Bytes::from(chunks.concat());
        let mut request = Self { method: head.method, uri: head.uri, headers: head.headers, body, arrival, form: None };
        request.form = Form::parse(request.header("content-type"), &request.body).await;
        Ok(request)
    }

    /// Empty if it is missing.
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        form_urlencoded::parse(self.uri.query()?.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
    }
}

impl Form {
    async fn parse(content_type: &str, body: &Bytes) -> Option<Self> {
        let fields = match content_type.split(';').next()? {
            "multipart/form-data" => return Self::multipart(content_type, body.clone()).await.ok(),
            "application/json" => serde_json::from_slice(body).ok()?,
            "application/x-www-form-urlencoded" => {
                form_urlencoded::parse(body).map(|(name, value)| (name.into(), value.into())).collect()
            }
            _ => return None,
        };
        Some(Self { fields, uploads: Vec::new() })
    }

    async fn multipart(content_type: &str, body: Bytes) -> multer::Result<Self> {
        let chunks = stream::iter([Ok::<_, Infallible>(body)]);
        let mut parts = multer::Multipart::new(chunks, multer::parse_boundary(content_type)?);
        let mut form = Self::default();
        while let Some(field) = parts.next_field().await? {
            let part = field.name().unwrap_or_default().to_owned();
            if let Some(name) = field.file_name().map(str::to_owned) {
                form.uploads.push(Upload { part, name, bytes: field.bytes().await? });
            } else {
                form.fields.insert(part, field.text().await?.into());
            }
        }
        Ok(form)
    }

    pub(super) fn upload(&self, part: &str) -> Option<&Upload> {
        self.uploads.iter().find(|upload| upload.part == part)
    }
}

/// Empty unless the value is a string.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty unless the value is an array.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A number or a flag as text, since a form has only strings where JSON has types.
pub(super) fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
