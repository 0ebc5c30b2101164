//! Trouble with the data folder.

use std::{
    fs,
    os::unix::fs::{FileExt, PermissionsExt},
};

use crate::harness::*;

async fn crawled(site: &Site) -> Install {
    let install = Install::of(site);
    install.crawl().await;
    install
}

#[tokio::test]
async fn a_folder_that_takes_no_files_pauses_the_crawl_until_it_does() {
    let site = site(Kind::Feed, 2).await;
    let install = Install::of(&site);
    let node = install.start("run").await;
    node.feed_of(2).await;
    node.source_in_state("site", "ok").await;
    until("a file is in the folder's place", async || {
        fs::remove_dir_all(install.path("data/tmp")).ok();
        fs::write(install.path("data/tmp"), "").is_ok()
    })
    .await;
    site.publish_many(2);
    assert_says(text(&node.source_in_state("site", "paused").await["lastError"]), "DATA_DIR cannot be written");
    assert_eq!(node.get("/readyz").await.status(), 503);

    fs::remove_file(install.path("data/tmp")).unwrap();
    assert_holds(&node.feed_of(4).await, &site.posts());
    node.source_in_state("site", "ok").await;
    assert_eq!(node.get("/readyz").await.status(), 200);
}

#[tokio::test]
async fn a_lost_database_is_not_replaced_by_an_empty_one() {
    let site = site(Kind::Feed, 2).await;
    let (install, database) = (crawled(&site).await, "data/bowerbird.db");
    install.run("export ../backup").await.exits(0);
    fs::write(install.path(database), "").unwrap();
    assert_says(&install.run("run").await.exits(2).stderr, "is empty or missing");
    fs::remove_file(install.path(database)).unwrap();
    assert_says(&install.run("crawl --once").await.exits(2).stderr, "is empty or missing");
    install.run("import ../backup").await.exits(0);
    assert_holds(&install.feed().await, &site.posts());
}

#[tokio::test]
async fn verify_finds_a_damaged_index_and_an_export_still_has_everything() {
    let site = site(Kind::Feed, 3).await;
    let install = crawled(&site).await;
    let database = rusqlite::Connection::open(install.path("data/bowerbird.db")).unwrap();
    database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'posts_by_time'";
    let page: u32 = database.query_row(sql, [], |row| row.get(0)).unwrap();
    drop(database);
    let file = fs::File::options().write(true).open(install.path("data/bowerbird.db")).unwrap();
    file.write_all_at(&[0x55; 100], page.into()).unwrap();

    assert_says(&install.run("verify").await.exits(1).stdout, "database: ");
    install.run("export ../backup").await.exits(0);
    install.run("import ../backup --data-dir ../new").await.exits(0);
    assert_says(&install.run("verify --data-dir ../new").await.exits(0).stdout, "of 3 posts: 0 damaged");
}

#[tokio::test]
async fn verify_repairs_what_the_site_still_has() {
    let site = site(Kind::Feed, 3).await;
    let install = crawled(&site).await;
    let mut files = install.files("data/media");
    fs::write(files.pop().unwrap(), "rot").unwrap();
    files.iter().for_each(|file| fs::remove_file(file).unwrap());

    site.fail_times(Target::Files, Fault::Status(404), 1);
    let report = install.run("verify --repair").await.exits(1).stdout;
    assert_says(&report, "not repaired: 127.0.0.1 answered 404");
    assert_says(&report, "6 damaged, 4 repaired");
    assert_says(&install.run("verify --repair").await.exits(0).stdout, "2 damaged, 2 repaired");
    assert_says(&install.run("verify").await.exits(0).stdout, "6 files of 3 posts: 0 damaged");
}

#[tokio::test]
async fn a_read_only_folder_can_be_exported_and_verified() {
    let site = site(Kind::Feed, 2).await;
    let install = crawled(&site).await.unprivileged();
    let set_mode = |mode| {
        for path in ["data", "data/tmp", "data/media", "data/bowerbird.db"] {
            fs::set_permissions(install.path(path), fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    set_mode(0o555);
    install.run("crawl --once").await.exits(2);
    assert_says(&install.run("export ../backup").await.exits(0).stdout, "exported 2 posts");
    install.run("verify").await.exits(0);
    set_mode(0o755);
}
