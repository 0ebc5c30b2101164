//! `add` with an OPML list, and `sources --opml`.

use std::{
    fs,
    io::{Read, Write, stdout},
    path::Path,
};

use anyhow::{Context, bail};
use bowerbird_crawler::{fetch_subscriptions, state::source_list, try_feeds};
use bowerbird_sources::{
    Draft,
    opml::{self, Subscription},
    web_address,
};

use super::{existing, existing_store, printable};
use crate::{
    UsageError,
    settings::Settings,
    sources_file::{self, Appended},
};

/// The list in the file or at the web address that `text` names.
pub(super) async fn read(settings: &Settings, text: &str) -> anyhow::Result<Vec<Subscription>> {
    let path = Path::new(text);
    match web_address(text).filter(|_| !path.exists() && text.contains('/')) {
        Some(url) => Ok(fetch_subscriptions(settings.net(), &url).await?),
        None => {
            let mut file = Vec::new();
            let read = fs::File::open(path).and_then(|opened| opened.take(opml::MAX_BYTES + 1).read_to_end(&mut file));
            read.map_err(|error| UsageError(format!("cannot read {text}: {error}")))?;
            Ok(opml::read(&file).map_err(|why| UsageError(format!("{text}: {why}")))?)
        }
    }
}

/// Adds the feeds that work, or with `force` all, and prints a line for each.
pub(super) async fn import(settings: &Settings, feeds: &[Subscription], force: bool) -> anyhow::Result<()> {
    let drafts: Vec<Draft> = feeds.iter().filter_map(|feed| feed.draft().ok()).collect();
    let faults = try_feeds(settings.net(), &drafts).await?;
    let wanted = drafts.iter().zip(&faults).filter(|(_, tried)| force || tried.is_ok()).map(|(draft, _)| draft);
    let mut appended = sources_file::append(&settings.sources_file, &Vec::from_iter(wanted))?.into_iter();

    let (mut faults, mut added, mut listed) = (faults.into_iter(), 0, 0);
    for feed in feeds {
        let fault = feed.url.as_ref().err().cloned().or_else(|| Some(faults.next()?.err()?.to_string()));
        let outcome = (fault.is_none() || (force && feed.url.is_ok())).then(|| appended.next()).flatten();
        added += usize::from(matches!(outcome, Some(Appended::New(_))));
        listed += usize::from(matches!(outcome, Some(Appended::Listed(_))));
        let result = match (outcome, fault) {
            (Some(Appended::New(id)), None) => format!("added as `{id}`"),
            (Some(Appended::New(id)), Some(fault)) => format!("added as `{id}`, although {fault}"),
            (Some(Appended::Listed(same)), _) => format!("already listed as `{}`", same.id()),
            (None, fault) => format!("not added: {}", fault.unwrap_or_default()),
        };
        writeln!(stdout(), "{}: {}", printable(&feed.title), printable(&result))?;
    }
    writeln!(stdout(), "added {added} of {} feeds to {}", feeds.len(), settings.sources_file.display())?;
    match feeds.len() - added - listed {
        0 => Ok(()),
        failed if force => bail!("{failed} of the feeds have no address"),
        failed => bail!("{failed} of the feeds were not added; `add --force` also adds those that are down just now"),
    }
}

/// The feeds of the sources file, and those that were added on the page.
pub(super) async fn export(settings: &Settings) -> anyhow::Result<()> {
    let mut sources = sources_file::read(&settings.sources_file)?;
    if existing(settings).is_ok() {
        let listed = existing_store(settings).await?.read(source_list::all()).await?;
        for source in listed.iter().filter(|source| source.is_from_page() && !source.retired) {
            sources.push(source.read().with_context(|| format!("cannot read the source {}", source.id))?);
        }
    }
    let (document, left_out) = opml::write(&sources);
    left_out.iter().for_each(|line| eprintln!("left out {line}"));
    Ok(write!(stdout(), "{document}")?)
}
