//! `remove`, which takes a post down.

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

use anyhow::ensure;
use bowerbird_catalog::removal;
use bowerbird_model::Post;
use bowerbird_people::takedown::{self, Plan};

use super::{existing_store, printable};
use crate::settings::Settings;

pub(super) async fn remove(settings: &Settings, target: &str, dry_run: bool) -> anyhow::Result<()> {
    let store = existing_store(settings).await?;
    let posts = removal::find(&store, target.trim()).await?;
    ensure!(!posts.is_empty(), "no post matches `{target}`: give a post's id, a file's hash, or the URL of either");
    let Plan { posts: doomed, users } = takedown::plan(&store, posts.clone()).await?;
    let lines = Vec::from_iter(
        doomed.iter().map(describe).chain(users.iter().map(|user| format!("the avatar of {}", user.name))),
    );
    if dry_run {
        lines.iter().try_for_each(|line| writeln!(stdout(), "{line}"))?;
        eprintln!("these would go for good, with their files; nothing was removed");
        return Ok(());
    }
    let goes_further = !users.is_empty() || doomed.iter().any(|post| posts.iter().all(|named| named.id != post.id));
    if goes_further && stdin().is_terminal() && stderr().is_terminal() {
        lines.iter().for_each(|line| eprintln!("{line}"));
        eprint!("All {} show the same picture, and would go for good. Remove them? [y/N] ", lines.len());
        let answer = stdin().lines().next().transpose()?.unwrap_or_default().trim().to_lowercase();
        ensure!(answer == "y" || answer == "yes", "nothing was removed");
    }
    let (takedown, users) = takedown::take_down(&store, posts).await?;
    users.iter().for_each(|user| eprintln!("removed the avatar of {}", user.name));
    eprintln!(
        "removed {} posts and {} files, and blocked the picture. URLs to purge:",
        takedown.posts.len(),
        takedown.files.len()
    );
    let urls = bowerbird_api::purge_urls(&takedown, &settings.public_url(), &settings.media_url());
    Ok(urls.iter().try_for_each(|url| writeln!(stdout(), "{url}"))?)
}

fn describe(post: &Post) -> String {
    let (sources, files, saves) = (post.sources.join(", "), post.media.len(), post.saves);
    format!("{}  {sources}  files: {files}  saves: {saves}  {}", post.id, printable(&post.title))
}
