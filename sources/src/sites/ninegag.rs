//! 9GAG's web API: a tag, a group or an interest, newest first.

use bowerbird_model::{ContentType, Counts};
use serde_json::Value;
use url::Url;

use super::BuildResult;
use crate::{
    Cause, File, Item, Page, Reply, Request, Site, SiteError, Step,
    config::{Keys, Recognised},
    read::{Home, Json, limits::ENTRY_LIST, percent_decoded, segments, text},
};

pub(super) const HOSTS: &str = r"9gag\.com";
/// Words that end the address of a listing and choose its order.
const ORDERS: [&str; 6] = ["fresh", "hot", "trending", "top", "home", "forum"];

struct NineGag {
    listing: Url,
    /// The key that names the listing, which is also its word in the API's paths.
    key: &'static str,
}

pub(super) fn recognise(url: &Url, key: &'static str) -> Option<Recognised> {
    let mut parts = segments(url);
    if parts.len() != 2 || !["tag", "interest"].contains(&parts[0]) {
        parts.pop_if(|last| ORDERS.contains(last));
    }
    let name = match (key, &parts[..]) {
        ("group", []) => "default",
        ("group", &[name]) if !["search", "tag", "interest"].contains(&name) => name,
        (_, &[word, name]) if word == key => name,
        _ => return None,
    };
    Some(Recognised::new(&format!("9gag {name}"), key, percent_decoded(name).replace('$', "")))
}

pub(super) fn build(keys: &Keys, key: &'static str) -> BuildResult {
    let name = keys.parsed(key, |name| {
        let slug = name.split_whitespace().collect::<Vec<_>>().join("-").to_lowercase();
        let is_slug = slug.contains(char::is_alphanumeric) && !slug.contains(['/', '\\', '?', '#']);
        is_slug.then_some(slug).ok_or(r#"must be a name as in 9GAG's addresses, such as "old-meme""#)
    })?;
    let path = format!("/v1/{key}-posts/{key}/{}/type/fresh", name.ok_or_else(|| keys.missing(key))?);
    Ok(Box::new(NineGag { listing: Home::fixed("https://9gag.com", keys)?.at(&path), key }))
}

impl Site for NineGag {
    fn request(&self, cursor: Option<&str>) -> Result<Request, SiteError> {
        let mut url = self.listing.clone();
        // The cursor is a ready query; encoded again, it yields the first page.
        url.set_query(cursor);
        Ok(url.into())
    }

    fn read(&self, _cursor: Option<&str>, reply: &Reply) -> Result<Step, SiteError> {
        if reply.status == 403 {
            let advice = "it often refuses clients that are not browsers; try another network, or disable the source";
            return Err(SiteError::new(Cause::Blocked, format!("9GAG's Cloudflare answered 403: {advice}")));
        }
        reply.check_status()?;
        let json = reply.json()?;
        let (meta, data) = (&json["meta"], &json["data"]);
        if meta["status"] == "Failure" {
            let code = meta["errorCode"].as_str().map_or_else(|| meta["errorCode"].to_string(), str::to_owned);
            let reason = text::tidy(&format!("{code} {}", meta["errorMessage"].string()));
            return Err(SiteError::unreadable(format!("9GAG refused the request ({reason}); check `{}`", self.key)));
        }
        let posts = data["posts"].as_array();
        let posts =
            posts.ok_or_else(|| SiteError::unreadable(format!("9GAG sent no list of posts; check `{}`", self.key)))?;
        let next = text::non_blank(data["nextCursor"].string()).filter(|_| !posts.is_empty());
        Page::of(posts.iter().filter(|post| !post["promoted"].is_set()).map(item), next).into_step()
    }

    fn homes(&self) -> Vec<Url> {
        vec![self.listing.clone()]
    }
}

fn item(post: &Value) -> Result<Item, String> {
    let id = text::non_blank(post["id"].string()).ok_or("a post has no id")?;
    let plain = |value: &Value| text::unescape(value.string()).trim().to_owned();
    let count = |key| post[key].integer().unwrap_or(0);
    let (likes, dislikes) = (count("upVoteCount"), count("downVoteCount"));
    let tags = post["tags"].list().iter().map(|tag| &tag["key"]).chain(post["interests"].list());
    Ok(Item {
        title: plain(&post["title"]),
        description: plain(&post["description"]),
        author: post["creator"]["username"].string().to_owned(),
        permalink: format!("https://9gag.com/gag/{id}").parse().ok(),
        published: post["creationTs"].integer().filter(|&time| time > 0),
        counts: Counts { likes, dislikes, comments: count("commentsCount"), rating: likes.saturating_sub(dislikes) },
        tags: tags.map(plain).filter(|tag| !tag.is_empty()).collect(),
        nsfw: post["nsfw"].is_set(),
        files: files(post).ok_or_else(|| format!("post {id} has none of the known picture or video variants"))?,
        ..Item::new("9gag", id.as_str())
    })
}

fn files(post: &Value) -> Option<Vec<File>> {
    let article = &post["article"];
    match post["type"].string() {
        "Article" => {
            let blocks = article["blocks"].list().iter().take(ENTRY_LIST);
            Some(blocks.filter_map(|block| file(&article["medias"][block["mediaId"].string()])).collect())
        }
        "Photo" | "Animated" => Some(vec![file(post)?]),
        // An embed from another site has only stills here.
        _ => Some(file(post).into_iter().collect()),
    }
}

fn file(media: &Value) -> Option<File> {
    let images = &media["images"];
    let (clip, still) = (&images["image460sv"], &images["image700"]);
    let stills = [still["url"].url(), images["image460"]["url"].url()];
    let sized = |size: &Value, file| File { width: size["width"].pixels(), height: size["height"].pixels(), ..file };
    if media["type"] == "Photo" {
        return Some(sized(still, File::first_of(ContentType::Image, stills)?));
    }
    let clips = [&clip["url"], &clip["vp9Url"], &clip["vp8Url"], &images["image460svwm"]["url"]];
    let file = File::first_of(ContentType::Video, clips.map(Json::url))?;
    Some(File { poster: stills.into_iter().flatten().next(), ..sized(clip, file) })
}
