use super::*;

const SITE: &str = "type = 'html'\nurl = 'https://www.a.test/list'\nitem = 'li'\nnext = '.next'\n\
                    fields = { link = 'a', files = 'img, video', likes = 'b', nsfw = '.adult', tags = '@data-tag' }";
const DEBESTE: &str = "<div><a href='#'>Accept cookies</div> <div id=content>\
    <div class=box><h2><a href='http://debeste.de/12/Hut'>Hut</a></h2><p class=box-img><img src=/upload/h.jpg></p>\
    <i class=rate>(-4)</i></div><div class=box><h2><a href='#'>Advert</a></h2></div></div>\
    <li class=next><a href='http://debeste.de/2'></a>";

fn complete(source: &Source, item: &mut Item, body: &str) -> Result<(), SiteError> {
    source.site.read_detail(item, &reply(item.detail.clone().unwrap(), 200, body))
}

#[test]
fn fields_of_an_item() {
    let body =
        "<base href='/b/'><li class=adult data-tag=cats><a href='p?n=1'></a><video poster=s.jpg><source src=v.mp4>";
    let item = page(&open(SITE), None, body).items.remove(0);
    check_id(&item, "a.test", "/b/p?n=1");
    assert_eq!(files(&item), ["https://www.a.test/b/v.mp4"]);
    assert!(item.nsfw && item.tags == ["cats"] && item.files[0].poster.is_some());
    let mirror = open(&format!("{SITE}\nbase_url = 'http://m.test:81/x'"));
    check_id(&page(&mirror, None, "<li><a href='p'><img src=a.png>").items[0], "a.test", "/p");
}

#[test]
fn numbers_as_sites_write_them() {
    for (text, number) in
        [("(+5)", 5), ("−24", -24), ("1,116 likes", 1116), ("1.116", 1116), ("2,5k", 2500), ("4.5", 4), ("3Kudos", 3)]
    {
        let page = page(&open(SITE), None, format!("<li><img src=a.png><b>{text}</b>"));
        assert_eq!(page.items[0].counts.rating, number, "{text}");
    }
}

#[test]
fn a_page_without_posts_is_an_error() {
    let source = open(SITE);
    check_error(&source, 200, "<p>New design</p>", Cause::Unreadable, "matches `item`");
    check_error(&source, 200, "<li><a href=/p>x</a>", Cause::Unreadable, "`fields.files`");
    check_error(&source, 200, "<p>Solve this CAPTCHA</p>", Cause::Blocked, "block page");
    let later = Some("https://www.a.test/list/9");
    assert!(answer(&source, later, 200, "<p>Access denied</p>").is_err());
    assert_eq!(page(&source, later, "<p>The end</p>").next, None);
}

#[test]
fn debeste_is_whole_without_its_detail_page_and_richer_with_it() {
    let source = open("type = 'debeste'");
    let mut items = page(&source, None, DEBESTE).items;
    let [item] = &mut items[..] else { panic!("{items:?}") };
    check_id(item, "debeste.de", "12");
    assert_eq!((item.title.as_str(), files(item)), ("Hut", vec!["https://debeste.de/upload/h.jpg"]));
    let meta = "<p class=objectMeta> von <a>uwe</a> | Homepage: <br>hinzugefügt: 1970-01-01 14:00:00<a href=/bilder/hut>hut</a>";
    complete(&source, item, meta).unwrap();
    assert_eq!((item.author.as_str(), item.published, item.counts.rating), ("uwe", Some(13 * 3600), -4));
    assert_eq!(item.tags, ["hut"]);
}

#[test]
fn a_preset_yields_to_the_operators_keys() {
    let source = open("type = 'debeste'\nbase_url = 'http://m.test/x'\nfields = { title = '.rate', rating = false }");
    let page = page(&source, None, DEBESTE);
    let item = &page.items[0];
    check_id(item, "debeste.de", "12");
    assert_eq!((item.title.as_str(), item.counts.rating), ("(-4)", 0));
    assert_eq!(item.detail.as_ref().unwrap().as_str(), "http://m.test/x/12/Hut");
    assert_eq!(url(&source, page.next.as_deref()), "http://m.test/x/2");
}

#[test]
fn orschlurch_has_its_files_on_the_detail_page() {
    let source = open("type = 'orschlurch'");
    let card = |area| {
        format!(
            "<div class=portfolio-item><p class=card-cat><a href=/area/{area}></a><h4 class=card-title><a href=/post/{area}>T</a></h4></div>"
        )
    };
    let last = "<p class=pagination><a aria-label=Next href=60></a>";
    let mut page =
        page(&source, None, format!("<div class=main-content>{}{}{last}", card("videos"), card("lustige-artikel")));
    assert_eq!((page.items.len(), page.next), (1, None));
    let item = &mut page.items[0];
    check_id(item, "de.orschlurch.net", "videos");
    assert_eq!(complete(&source, item, "<p>Access denied</p>").unwrap_err().cause, Cause::Blocked);
    complete(&source, item, "<video><source src=//s.test/v.mp4></video>").unwrap();
    assert_eq!(files(item), ["https://s.test/v.mp4"]);
}

#[test]
fn tags_in_one_text_are_split() {
    for (split, tags) in [(" ", "a_b c  d"), (r"\s", "a_b c d"), (",", "a_b, c,d,")] {
        let source = open(&SITE.replace("'@data-tag'", &format!("{{ select = '@data-tag', split = '{split}' }}")));
        assert_eq!(
            page(&source, None, format!("<li data-tag='{tags}'><img src=a.png>")).items[0].tags,
            ["a_b", "c", "d"]
        );
    }
}
