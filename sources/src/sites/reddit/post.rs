//! A Reddit post and its files. Its strings were never escaped, so none is decoded.

use bowerbird_model::{
    ContentType::{Image, Video},
    Counts,
};
use serde_json::Value;
use url::Url;

use crate::{
    File, Item,
    read::{Json, absolute, limits::ENTRY_LIST, media, text},
};

pub(super) fn item(post: &Value) -> Result<Item, String> {
    let name = text::non_blank(post["name"].string())
        .or_else(|| Some(format!("t3_{}", text::non_blank(post["id"].string())?)));
    let count = |key| post[key].integer();
    let rating = count("score").unwrap_or(0);
    let path = Some(post["permalink"].string()).filter(|path| path.starts_with('/'));
    let parent = &post["crosspost_parent_list"][0];
    // The archive keeps a post as it first saw it, and notes here what a second look has found.
    let later = &post["_meta"];
    let was_removed = !post["removed_by_category"].string().is_empty() || !later["removal_type"].string().is_empty();
    let mut item = Item {
        title: later["edited_title"].as_str().unwrap_or(post["title"].string()).trim().to_owned(),
        description: post["selftext"].string().trim().to_owned(),
        author: post["author"].string().to_owned(),
        permalink: path.and_then(|path| format!("https://www.reddit.com{path}").parse().ok()),
        published: count("created_utc").filter(|time| (1..i64::MAX).contains(time)),
        counts: Counts {
            likes: count("ups").unwrap_or(rating.max(0)),
            dislikes: count("downs").unwrap_or(0),
            comments: count("num_comments").unwrap_or(0),
            rating,
        },
        tags: ["subreddit", "link_flair_text"].iter().filter_map(|key| text::non_blank(post[key].string())).collect(),
        nsfw: post["over_18"].is_set() || parent["over_18"].is_set(),
        spoiler: post["spoiler"].is_set(),
        removed: later["was_deleted_later"].is_set() || (was_removed && !later["was_initially_deleted"].is_set()),
        ..Item::new("reddit", name.ok_or("a post has no id")?)
    };
    if !item.removed {
        let mut found = [parent, post].into_iter().map(files);
        (item.files, item.detail) = found.find(|(files, _)| !files.is_empty()).unwrap_or_default();
    }
    Ok(item)
}

/// The files, and the playlist that names a video's sound.
fn files(post: &Value) -> (Vec<File>, Option<Url>) {
    if let Some(entries) = post["gallery_data"]["items"].as_array() {
        let kept = entries.iter().filter(|entry| !entry["is_deleted"].is_set()).take(ENTRY_LIST);
        return (kept.filter_map(|entry| gallery_file(entry, &post["media_metadata"])).collect(), None);
    }
    for hosted in [&post["secure_media"]["reddit_video"], &post["media"]["reddit_video"]] {
        if let Some(file) = video(hosted, post) {
            let is_silent =
                hosted["has_audio"] == false || (hosted["has_audio"].is_null() && hosted["is_gif"].is_set());
            return (vec![file], hosted["dash_url"].url().filter(|_| !is_silent));
        }
    }
    (linked(post).filter(|_| !post["is_self"].is_set()).into_iter().collect(), None)
}

fn gallery_file(entry: &Value, metadata: &Value) -> Option<File> {
    let id = entry["media_id"].string();
    let (about, largest) = (&metadata[id], &metadata[id]["s"]);
    let file = if let Some(preview) = largest["u"].url() {
        let extension = about["m"].string().strip_prefix("image/").map(|extension| extension.replace("jpeg", "jpg"));
        let original = extension.filter(|_| preview.host_str() == Some("preview.redd.it"));
        let original = original.and_then(|extension| absolute(&format!("https://i.redd.it/{id}.{extension}")));
        File::first_of(Image, [original, Some(preview)])
    } else {
        let (gif, clip) = (largest["gif"].url(), largest["mp4"].url());
        File::first_of(if gif.is_some() { Image } else { Video }, [gif, clip])
    }?;
    Some(File {
        alt: text::non_blank(entry["caption"].string()),
        width: largest["x"].pixels(),
        height: largest["y"].pixels(),
        ..file
    })
}

fn video(video: &Value, post: &Value) -> Option<File> {
    let file = File::new(Video, video["fallback_url"].url()?);
    Some(File { width: video["width"].pixels(), height: video["height"].pixels(), poster: still(post), ..file })
}

fn still(post: &Value) -> Option<Url> {
    post["preview"]["images"][0]["source"]["url"].url()
}

/// The file that the post links to, with Reddit's own copies to fall back on.
fn linked(post: &Value) -> Option<File> {
    let url = post["url_overridden_by_dest"].url().or_else(|| post["url"].url())?;
    let copy = video(&post["preview"]["reddit_video_preview"], post);
    let is_page = media::extension(&url).is_empty();
    let hinted = || (post["post_hint"] == "image").then(|| File::new(Image, url.clone()));
    // Where a link to a page has a clip as its preview, the page shows that clip.
    let Some(file) = media::linked(&url).or_else(hinted).filter(|_| !is_page || copy.is_none()) else { return copy };

    let clip = copy.and_then(|copy| copy.candidates.into_iter().next());
    let variant = |name| post["preview"]["images"][0]["variants"][name]["source"]["url"].url();
    let moves = file.kind == Video || media::extension(&url) == "gif";
    let copies = if moves { [variant("mp4"), clip] } else { [still(post), None] };
    let poster = still(post).filter(|_| file.kind == Video);
    Some(File { poster, ..File::first_of(file.kind, file.candidates.into_iter().map(Some).chain(copies))? })
}
