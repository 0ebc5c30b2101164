//! `verify`. Its exit code must tell of damage even if nobody reads on, so a failed write to stdout does not end it.

use std::io::{Write, stdout};

use bowerbird_catalog::verify::{Damage, check_files};
use bowerbird_crawler::{
    Crawler, open_source,
    state::{editing, source_list},
};

use super::{printable, store_to_read};
use crate::{exit::Exit, settings::Settings, sources_file};

pub(super) async fn run(settings: &Settings, repair: bool) -> anyhow::Result<Exit> {
    let (store, _copy) = store_to_read(settings).await?;
    let faults = store.check_database().await?;
    for fault in &faults {
        writeln!(stdout(), "database: {}", printable(fault)).ok();
    }
    if !faults.is_empty() {
        eprintln!("the database is damaged: `bowerbird export` what it holds, and `import` that into a new DATA_DIR");
    }

    let crawler = repair.then(|| Crawler::new(settings.crawl(), store.clone(), settings.analyzer())).transpose()?;
    let mut sources = Vec::new();
    if repair {
        sources = sources_file::read(&settings.sources_file)?;
        sources
            .extend(store.read(source_list::all()).await?.iter().filter_map(|source| editing::editable(source).ok()));
    }
    let (mut damaged, mut repaired) = (0, 0);
    let report = async |damage: Damage| {
        let mut outcome = String::new();
        if let Some(crawler) = &crawler {
            let mut listing = sources.iter().filter(|source| damage.post.sources.iter().any(|id| id == source.id()));
            let result = crawler.repair(&damage, listing.find_map(|source| open_source(source).ok())).await;
            repaired += usize::from(result.is_ok());
            outcome = result.map_or_else(|why| format!("; not repaired: {why}"), |()| "; repaired".into());
        }
        damaged += 1;
        writeln!(stdout(), "post {}: {} {}{}", damage.post.id, damage.file, damage.fault, printable(&outcome)).ok();
    };
    let (posts, files) = check_files(&store, report).await?;
    let mended = if repair { format!(", {repaired} repaired") } else { String::new() };
    writeln!(stdout(), "checked {files} files of {posts} posts: {damaged} damaged{mended}").ok();
    if damaged > 0 && !repair {
        eprintln!("`bowerbird verify --repair` fetches them again");
    }
    Ok(if damaged == repaired && faults.is_empty() { Exit::Success } else { Exit::Failure })
}
