use std::time::Duration;

use reqwest::{RequestBuilder, multipart::Form};
use serde_json::{Value, json};

use super::{client, file, send};
use crate::{Chat, File, Service, Trouble};

fn call(chat: &Chat, method: &str) -> RequestBuilder {
    client().post(format!("{}/bot{}/{method}", chat.url(), Chat::TOKEN))
}

/// The header of a PNG, which is all that the stand-in reads.
fn png(width: u32, height: u32) -> Vec<u8> {
    [&b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"[..], &width.to_be_bytes(), &height.to_be_bytes()].concat()
}

fn photo(bytes: Vec<u8>) -> Form {
    Form::new().text("chat_id", "-5").part("photo", file("a.png", bytes))
}

fn album(kinds: &[&str]) -> Form {
    let item = |kind| json!({ "type": kind, "media": format!("attach://{kind}"), "has_spoiler": true });
    let video = || file("a.mp4", File::Video { seed: 1, bytes: 100 }.bytes());
    let media: Value = kinds.iter().map(item).collect();
    photo(png(9, 9)).part("video", video()).part("animation", video()).text("media", media.to_string())
}

fn captioned(caption: &str, entity: Value) -> Form {
    photo(png(9, 9)).text("caption", caption.to_owned()).text("caption_entities", json!([entity]).to_string())
}

fn code(offset: usize, length: usize) -> Value {
    json!({ "type": "code", "offset": offset, "length": length })
}

#[tokio::test]
async fn refuses_what_is_over_a_limit() {
    let local_link = json!({ "type": "text_link", "offset": 0, "length": 1, "url": "http://localhost/a" });
    let cases = [
        ("sendPhoto", photo(png(5001, 5000)), "DIMENSIONS"),
        ("sendPhoto", photo(png(10, 201)), "DIMENSIONS"),
        ("sendPhoto", photo([png(9, 9), vec![0; 10 << 20]].concat()), "too big"),
        ("sendPhoto", photo(b"no picture at all".into()), "IMAGE_PROCESS_FAILED"),
        ("sendPhoto", captioned(&"😀".repeat(513), code(0, 2)), "too long"),
        ("sendPhoto", captioned("😀", code(0, 1)), "UTF-16"),
        ("sendPhoto", captioned("é", code(0, 2)), "after the end"),
        ("sendPhoto", captioned("a", local_link), "URL"),
        ("sendMediaGroup", album(&["photo"]), "2 to 10"),
        ("sendMediaGroup", album(&["photo"; 11]), "2 to 10"),
        ("sendMediaGroup", album(&["photo", "animation"]), "in the album"),
    ];
    for (method, form, cause) in cases {
        let chat = Chat::start(Service::Telegram).await;
        let (status, reply) = send(call(&chat, method).multipart(form)).await;
        assert!(status == 400 && reply["description"].as_str().unwrap().contains(cause), "{reply}");
        assert_eq!((chat.messages().len(), chat.refusals().len()), (0, 1));
    }
}

#[tokio::test]
async fn a_name_pings_unless_it_is_code() {
    for (entity, pings) in [(code(0, 2), true), (code(3, 6), false)] {
        let chat = Chat::start(Service::Telegram).await;
        send(call(&chat, "sendPhoto").multipart(captioned("😀 @admin *a* me@example.org", entity))).await;
        let message = chat.messages().remove(0);
        assert_eq!((message.pings, message.has_markup), (pings, false));
    }
}

#[tokio::test]
async fn an_album_is_deleted_item_by_item_and_only_for_two_days() {
    let chat = Chat::start(Service::Telegram).await;
    let (_, sent) = send(call(&chat, "sendMediaGroup").multipart(album(&["photo", "video"]))).await;
    let files = chat.messages().remove(0).files;
    assert_eq!(
        files.iter().map(|file| (file.kind, file.spoiler)).collect::<Vec<_>>(),
        [("photo", true), ("video", true)]
    );
    let delete = |chat: &Chat, sent: &Value| {
        send(call(chat, "deleteMessages").json(&json!({ "chat_id": -5, "message_ids": [sent["message_id"], 999] })))
    };
    for (item, deleted) in [(0, false), (1, true)] {
        assert_eq!(delete(&chat, &sent["result"][item]).await.0, 200);
        assert_eq!(chat.messages()[0].deleted, deleted);
    }

    let chat = Chat::start(Service::Telegram).await;
    let (_, sent) = send(call(&chat, "sendPhoto").multipart(photo(png(9, 9)))).await;
    chat.age_messages(Duration::from_secs(48 * 3600));
    assert_eq!(delete(&chat, &sent["result"]).await.1["description"], "Bad Request: message can't be deleted");
}

#[tokio::test]
async fn after_a_migration_only_the_new_id_works() {
    let chat = Chat::start(Service::Telegram).await;
    chat.fail_next(Trouble::Migrated(-1007));
    let hello = |id: i64| send(call(&chat, "sendMessage").json(&json!({ "chat_id": id, "text": "hello" })));
    for refusals in [0, 1] {
        assert_eq!(hello(-5).await.1["parameters"]["migrate_to_chat_id"], -1007);
        assert_eq!(chat.refusals().len(), refusals);
    }
    assert_eq!(hello(-1007).await.0, 200);
}
