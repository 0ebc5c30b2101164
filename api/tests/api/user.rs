//! Requests as a logged-in user makes them.

use std::time::Duration;

use bowerbird_people::accounts;
use reqwest::{
    RequestBuilder,
    header::HeaderMap,
    multipart::{Form, Part},
};
use serde_json::Value;

use crate::server::Server;

pub(crate) fn settings() -> bowerbird_api::ApiSettings {
    bowerbird_api::ApiSettings { open_registration: true, max_media_bytes: 100_000, ..Default::default() }
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null unless it is JSON.
    pub body: Value,
}

impl Reply {
    #[track_caller]
    pub(crate) fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// A 422 that names this field, and has these words.
    #[track_caller]
    pub(crate) fn refuses(self, field: &str, words: &str) {
        let problem = self.is(422);
        assert!(problem["parameter"] == field && text(&problem["detail"]).contains(words), "{field}: {problem}");
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub(crate) async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let is_json = headers.get("content-type").is_some_and(|kind| kind.as_bytes().ends_with(b"json"));
    let body = if is_json { response.json().await.unwrap() } else { Value::Null };
    Reply { status, headers, body }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

pub(crate) async fn until(mut condition: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), poll).await.unwrap();
}

impl Server {
    /// Takes a line such as `GET me`. A path without a first slash is under `/api/v1/`.
    pub(crate) fn route(&self, line: &str) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        let base = if path.starts_with('/') { "" } else { "/api/v1/" };
        self.request(method.parse().unwrap(), &format!("{base}{path}"))
    }

    /// One who has an API key, and no password.
    pub(crate) async fn user(&self, name: &str, admin: bool) -> User<'_> {
        let account = accounts::register(&self.store, name, "password".into(), admin).await.unwrap();
        User { server: self, token: accounts::add_key(&self.store, &account, "", false).await.unwrap().0 }
    }
}

pub(crate) struct User<'a> {
    pub server: &'a Server,
    pub token: String,
}

impl User<'_> {
    pub(crate) fn route(&self, line: &str) -> RequestBuilder {
        self.server.route(line).bearer_auth(&self.token)
    }

    pub(crate) async fn call(&self, line: &str) -> Reply {
        send(self.route(line)).await
    }

    pub(crate) async fn send(&self, line: &str, body: Value) -> Reply {
        send(self.route(line).json(&body)).await
    }

    pub(crate) async fn pin(&self, file: Vec<u8>, fields: &[(&'static str, &str)]) -> Reply {
        send(self.route("POST pins").multipart(form(file, fields))).await
    }

    /// One field of each item of a list.
    pub(crate) async fn list(&self, path: &str, field: &str) -> String {
        let page = self.call(&format!("GET {path}")).await.is(200);
        page["items"].as_array().unwrap().iter().map(|item| text(&item[field])).collect::<Vec<_>>().join(" ")
    }
}

pub(crate) fn form(file: Vec<u8>, fields: &[(&'static str, &str)]) -> Form {
    let form = Form::new().part("file", Part::bytes(file).file_name("upload"));
    fields.iter().fold(form, |form, (name, value)| form.text(*name, value.to_string()))
}

/// Noise of 48 by 32 pixels, in RGB.
pub(crate) fn pixels(seed: u64) -> Vec<u8> {
    let mut pixels = vec![0; 48 * 32 * 3];
    fastrand::Rng::with_seed(seed).fill(&mut pixels);
    pixels
}

pub(crate) fn jpeg(seed: u64) -> Vec<u8> {
    let mut jpeg = Vec::new();
    jpeg_encoder::Encoder::new(&mut jpeg, 90).encode(&pixels(seed), 48, 32, jpeg_encoder::ColorType::Rgb).unwrap();
    jpeg
}
