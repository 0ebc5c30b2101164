use super::*;

const CHANNEL: &str = "type = 'telegram'\nurl = '@Fun'";

fn message(id: u32, inner: &str) -> String {
    format!("<div class='tgme_widget_message text_not_supported_wrap' data-post='Fun/{id}'>{inner}</div>")
}

fn photo(name: &str) -> String {
    format!(r#"<a class="tgme_widget_message_photo_wrap" style="width:9px;background-image:url('/{name}')"></a>"#)
}

fn player(inner: &str) -> String {
    let poster = r#"<i class='tgme_widget_message_video_thumb' style='background-image: url("/poster")'></i>"#;
    format!("<div class='tgme_widget_message_video_player'>{poster}{inner}<time>0:16</time></div>")
}

fn read(inner: &str) -> Item {
    page(&open(CHANNEL), None, message(7, inner)).items.remove(0)
}

#[track_caller]
fn check(inner: &str, expected: &[&str]) {
    let item = read(inner);
    assert_eq!(item.files.iter().map(|file| &file.candidates[0].path()[1..]).collect::<Vec<_>>(), expected);
}

#[test]
fn files_of_messages() {
    let video = |name| player(&format!("<video src='/{name}?token=1'></video>"));
    check(&[video("a.mp4"), photo("b.jpg"), video("c.mp4")].concat(), &["a.mp4", "b.jpg", "c.mp4"]);
    check(&player("Media is too big"), &[]);
    check(&format!("<a class='tgme_widget_message_link_preview'>{}</a>", video("a.mp4")), &[]);
    check(r#"<img src='/avatar.jpg'><i class='emoji' style="background-image:url('/e.png')"></i>"#, &[]);
    assert_eq!(read(&video("a.mp4")).files[0].poster.as_ref().unwrap().path(), "/poster");
}

#[test]
fn the_text_is_the_messages_own() {
    let item = read(
        "<a class='tgme_widget_message_reply'><div class='js-message_text'>Quoted</div></a>\
         <div class='js-message_text'><div class='js-message_text'>One<br>two <a href='?q=%23%D1%8F'>#я</a></div></div>\
         <a class='tgme_widget_message_date'><time datetime='1970-01-02T00:00:00+00:00'></time></a>",
    );
    check_id(&item, "telegram", "fun/7");
    assert_eq!((&*item.title, &*item.tags[0], item.published), ("One two #я", "я", Some(86_400)));
}

#[test]
fn pages_are_read_newest_first_and_lead_only_to_older_ones() {
    let source = open(CHANNEL);
    let service = "<div class='tgme_widget_message service_message' data-post='Fun/9'></div>";
    let messages = [&message(7, ""), &message(8, ""), service].concat();
    let first = page(&source, None, format!("<link rel=prev href='/s/Fun?before=7'>{messages}"));
    assert_eq!(first.items.iter().map(|item| &item.raw_id).collect::<Vec<_>>(), ["Fun/8", "Fun/7"]);
    assert_eq!(url(&source, first.next.as_deref()), "https://t.me/s/Fun?before=7");
    let others = "<link rel=canonical href='/s/Fun?before=9'><a class=tme_messages_more data-after=8></a>";
    assert_eq!(page(&source, None, format!("{others}{messages}")).next, None);
}

#[test]
fn only_a_channels_page_may_be_empty() {
    let source = open(CHANNEL);
    assert_eq!(page(&source, None, "<section class=tgme_channel_history></section>").items, []);
    check_error(&source, 200, "<p>Hello</p>", Cause::Unreadable, "public preview");
    let redirected = reply("https://t.me/Fun".parse().unwrap(), 200, "<p>Open in the app</p>");
    assert!(source.site.read(None, &redirected).unwrap_err().message.contains("has no public preview"));
}
