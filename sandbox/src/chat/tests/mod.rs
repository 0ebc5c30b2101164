mod discord;
mod telegram;
mod webhook;

use reqwest::{Client, RequestBuilder, multipart::Part};
use serde_json::Value;

fn client() -> Client {
    Client::builder().no_proxy().user_agent("DiscordBot (https://example.org, 1)").build().unwrap()
}

fn file(name: &str, bytes: Vec<u8>) -> Part {
    Part::bytes(bytes).file_name(name.to_owned())
}

/// The status, and the body if it is JSON.
async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}
