use serde_json::json;

use crate::server::Server;

struct Events(reqwest::Response, String);

impl Events {
    async fn open(server: &Server, last_id: Option<&str>) -> Self {
        let request = server.get("/stream?tag=cats");
        Self(
            last_id.into_iter().fold(request, |request, id| request.header("last-event-id", id)).send().await.unwrap(),
            String::new(),
        )
    }

    /// The next event's id, and the title of its post.
    async fn next(&mut self) -> (String, Option<String>) {
        while !self.1.contains("\n\n") {
            self.1 += str::from_utf8(&self.0.chunk().await.unwrap().unwrap()).unwrap();
        }
        let event: String = self.1.drain(..self.1.find("\n\n").unwrap() + 2).collect();
        let field = |name| event.lines().find_map(|line| line.strip_prefix(name));
        let title =
            |data| serde_json::from_str::<serde_json::Value>(data).unwrap()["title"].as_str().unwrap().to_owned();
        (field("id:").unwrap().into(), field("data:").map(title))
    }
}

#[tokio::test]
async fn a_stream_starts_now_and_resumes_without_a_gap() {
    let server = Server::start().await;
    let add = async |name, tag: &str| server.add(name, |post| post.tags = vec![tag.into()]).await;
    add("before", "cats").await;
    let mut live = Events::open(&server, None).await;
    let (start, _) = live.next().await;
    for (name, tag) in [("a", "cats"), ("b", "dogs"), ("c", "cats")] {
        add(name, tag).await;
    }
    let (after_a, title) = live.next().await;
    assert_eq!(title.unwrap(), "a");
    for (last_id, expected) in [(start, "a"), (after_a, "c")] {
        let mut resumed = Events::open(&server, Some(&last_id)).await;
        assert_eq!(resumed.next().await, (last_id, None));
        assert_eq!(resumed.next().await.1.unwrap(), expected);
    }
    assert_eq!(Events::open(&server, Some("nonsense")).await.0.status(), 400);
}

#[tokio::test]
async fn an_open_stream_follows_its_readers_mutes() {
    let server = Server::start().await;
    let ann = server.user("ann", false).await;
    let mut live = Events(ann.route("GET /stream?without=first").send().await.unwrap(), String::new());
    live.next().await;
    ann.send("POST me/mutes", json!({"type": "word", "name": "second"})).await.is(204);
    for name in ["first", "second", "third"] {
        server.add(name, |_| {}).await;
    }
    assert_eq!(live.next().await.1.unwrap(), "third");
    ann.call("DELETE me/mutes?type=word&name=second").await.is(204);
    for name in ["second again", "fourth"] {
        server.add(name, |_| {}).await;
    }
    assert_eq!(live.next().await.1.unwrap(), "second again");
}
