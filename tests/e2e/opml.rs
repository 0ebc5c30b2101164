//! Subscriptions from a feed reader, and back.

use std::fs;

use crate::{harness::*, stage::Stage};

async fn reader_with_three_feeds() -> (Stage, String) {
    let stage = Stage::start().await;
    for name in ["/cats", "/dogs"] {
        stage.serve(name, "<rss><channel><title>Pets</title></channel></rss>");
    }
    stage.reply("/down", "503 Service Unavailable", "");
    let list = r#"<?xml version="1.0"?><opml version="1.0"><body>
        <outline text="Pets &amp; more"><outline text="Kätzchen">
          <outline text="Cats" xmlUrl="HOME/cats?a=1&amp;b=2"/></outline>
          <outline title="Dogs" XMLURL="HOME/dogs" category="/funny"/></outline>
        <outline text="Daily ${HOME_PAGE}"><outline text="Dogs again" xmlUrl="HOME/dogs"/></outline>
        <outline text="Down" xmlUrl="HOME/down"/><outline type="rss" text="Bare"/></body></opml>"#;
    let list = list.replace("\"HOME", &format!("\"{}", stage.origin));
    (stage, list)
}

#[tokio::test]
async fn each_feed_gets_its_own_result_and_the_export_reads_back_the_same() {
    let ((stage, list), install) = (reader_with_three_feeds().await, Install::new(""));
    fs::write(install.path("empty/feeds.xml"), format!("\u{feff}{}", list.replace('\n', "\r\n"))).unwrap();
    let first = install.run("add feeds.xml").await.exits(1);
    for line in
        ["Cats: added as `127-0-0-1-cats`", "Down: not added: 127.0.0.1 answered 503", "Bare: not added: it has no"]
    {
        assert_says(&first.stdout, line);
    }
    assert_says(&first.stderr, "--force");
    let forced = install.run("add --force feeds.xml").await.stdout;
    assert_says(&forced, "Dogs: already listed as `127-0-0-1-dogs`");
    assert_says(&forced, "Down: added as `127-0-0-1-down`, although");
    let file = fs::read_to_string(install.path("sources.toml")).unwrap();
    assert_says(&file, "/cats?a=1&b=2\"\ntags = [\"Pets & more\",\"Kätzchen\"]");
    assert_says(&file, "/dogs\"\ntags = [\"Pets & more\",\"funny\",\"Daily $ {HOME_PAGE}\"]");

    let exported = install.run("sources --opml").await.exits(0).stdout;
    stage.serve("/export", &exported);
    let other = Install::new("");
    other.run(&format!("add --force {}/export", stage.origin)).await.exits(0);
    assert_eq!(other.run("sources --opml").await.stdout, exported);
    assert_eq!(exported.matches("xmlUrl").count(), 3);
}

#[tokio::test]
async fn the_export_names_what_it_leaves_out_and_holds_no_secret() {
    let feed = |id, url| format!("[[source]]\nid = '{id}'\ntype = 'feed'\nurl = '{url}'\n");
    let others = "[[source]]\nid = 'chat'\ntype = 'telegram'\nurl = 'https://t.me/example'\n";
    let sources = feed("login", "https://me:hush@a.test/") + &feed("token", "https://a.test/${TOKEN}") + others;
    let export = Install::new(&sources).with("TOKEN", "hush").run("sources --opml").await.exits(0);
    assert!(!export.stdout.contains("outline") && !export.stderr.contains("hush"));
    assert_eq!(export.stderr.matches("left out").count(), 3);
}

#[tokio::test]
async fn a_file_that_is_no_list_is_refused_with_the_cause() {
    let install = Install::new("");
    let cases =
        [("<rss/>", "no <opml>"), ("<opml><body/></opml>", "lists no feed"), ("<opml><body><outline", "not OPML")];
    for (content, cause) in cases {
        fs::write(install.path("empty/a.opml"), content).unwrap();
        assert_says(&install.run("add a.opml").await.exits(2).stderr, cause);
    }
    assert_says(&install.run("add missing.opml").await.exits(2).stderr, "cannot read missing.opml");
}
