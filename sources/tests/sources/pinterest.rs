use super::*;

const BOARD: &str = "type = 'pinterest'\nurl = 'https://pinterest.co.uk/ann/cats/?invite=1'";
const STUB: &str = "<item><title/><description>&lt;img src=''&gt;</description><pubDate>Invalid Date</pubDate></item>";

#[test]
fn a_pin_is_asked_for_in_its_largest_size_first() {
    let source = open(BOARD);
    assert_eq!(url(&source, None), "https://www.pinterest.com/ann/cats.rss");
    let html = "<img src='https://i.test/236x/a/b.jpg'>It&#8217;s <a class='pintag'>#cats</a>";
    let pin =
        format!("<title> </title><link>https://p.test/pin/tq8/</link><description><![CDATA[{html}]]></description>");
    let page = page(&source, None, format!("<rss><channel>{STUB}<item>{pin}</item></channel></rss>"));
    let [item] = &page.items[..] else { panic!("{page:?}") };
    check_id(item, "pinterest", "tq8");
    assert_eq!((&*item.title, &*item.tags[0], page.unreadable.len()), ("It’s #cats", "cats", 0));
    assert_eq!(
        item.files[0].candidates.iter().map(Url::path).collect::<Vec<_>>().join(" "),
        "/originals/a/b.jpg /originals/a/b.png /originals/a/b.gif /originals/a/b.webp /1200x/a/b.jpg /736x/a/b.jpg \
         /236x/a/b.jpg"
    );
}

#[test]
fn a_reply_without_pins_is_an_error() {
    check_error(&open(BOARD), 200, "<html><p>Hello</p></html>", Cause::Unreadable, "not a feed");
    check_error(&open(BOARD), 200, &format!("<rss><channel>{STUB}{STUB}</channel></rss>"), Cause::Unreadable, "no pin");
}
