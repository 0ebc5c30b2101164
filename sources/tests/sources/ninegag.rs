use serde_json::{Value, json};

use super::*;

const TAG: &str = "type = 'ngag_tag'\ntag = 'Old Meme'";

fn listing(posts: Value) -> String {
    json!({ "data": { "posts": posts, "nextCursor": "after=a%2Cb&c=10" } }).to_string()
}

#[test]
fn files_of_posts() {
    let stills =
        json!({ "image700": { "url": "https://c.test/7.jpg" }, "image460": { "url": "https://c.test/4.jpg" } });
    let clip = json!({ "image700": stills["image700"], "image460sv": { "url": "https://c.test/v.mp4" } });
    let article =
        json!({ "blocks": [{}, { "mediaId": "m" }], "medias": { "m": { "type": "Animated", "images": clip } } });
    let posts = json!([
        { "id": "a", "type": "Photo", "images": stills, "title": "It&rsquo;s &amp;amp; &#039;<b>&copyright;" },
        { "id": "ad", "type": "Photo", "images": stills, "promoted": 1 },
        { "id": "b", "type": "Animated", "images": clip },
        { "id": "c", "type": "Video", "images": stills },
        { "id": "d", "type": "Article", "images": stills, "article": { "medias": [] } },
        { "id": "e", "type": "Article", "article": article },
        { "id": "f", "type": "Photo" },
    ]);
    let page = page(&open(TAG), None, listing(posts));
    let found: Vec<_> = page.items.iter().map(|item| files(item).concat()).collect();
    assert_eq!(found, ["https://c.test/7.jpg", "https://c.test/v.mp4", "", "", "https://c.test/v.mp4"]);
    assert_eq!(page.items[0].title, "It’s &amp; '<b>&copyright;");
    assert_eq!(page.unreadable.len(), 1);
}

#[test]
fn the_three_types_share_ids_and_pass_the_cursor_untouched() {
    for key in ["tag", "group", "interest"] {
        let source = open(&format!("type = 'ngag_{key}'\n{key} = 'Old Meme'"));
        let page = page(&source, None, listing(json!([{ "id": "aB1" }])));
        check_id(&page.items[0], "9gag", "aB1");
        let next = format!("https://9gag.com/v1/{key}-posts/{key}/old-meme/type/fresh?after=a%2Cb&c=10");
        assert_eq!(url(&source, page.next.as_deref()), next);
    }
}

#[test]
fn refusals() {
    let source = open(TAG);
    check_error(&source, 403, "<title>Just a moment</title>", Cause::Blocked, "Cloudflare");
    check_error(&source, 200, r#"{"meta": {"status": "Failure", "errorCode": "noList"}}"#, Cause::Unreadable, "noList");
    check_error(&source, 200, r#"{"data": {}}"#, Cause::Unreadable, "check `tag`");
    check_error(&source, 200, &listing(json!([{ "key": "a" }])), Cause::Unreadable, "no id");
    check_error(&source, 503, "", Cause::Unavailable, "503");
}
