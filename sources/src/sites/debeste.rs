//! debeste.de, as a preset of `html`.

use serde_json::{Value, json};
use url::Url;

use crate::{config::Recognised, read::segments};

pub(super) fn recognise(url: &Url) -> Option<Recognised> {
    let mut parts = segments(url);
    parts.pop_if(|page| page.parse::<u32>().is_ok());
    let filter = url.query().filter(|query| ["i", "v", "g"].contains(query)).map(|query| format!("?{query}"));
    match (&parts[..], filter) {
        ([], None) => Some(Recognised::named("debeste")),
        ([] | ["neu"] | ["bilder", _], filter) => {
            let list = parts.join("/") + &filter.unwrap_or_default();
            Some(Recognised::at(&format!("debeste {list}"), &format!("https://debeste.de/{list}")))
        }
        _ => None,
    }
}

pub(super) fn preset() -> Value {
    json!({
        "url": "https://debeste.de/",
        "item": "#content div.box",
        // The advert imitates a post, but its title links nowhere. The pattern asks for text, because the
        // cookie notice leaves such a link unclosed, and HTML parsers repeat it, empty, in the first heading.
        "skip": { "select": "h2 > a[href='#']", "pattern": "." },
        "next": "li.next > a",
        "date_format": "%Y-%m-%d %H:%M:%S",
        // A guess: the site names no zone.
        "time_zone": "Europe/Berlin",
        "fields": {
            "id": { "select": "h2 > a @href", "pattern": "/([0-9]+)/[^/]*/?$" },
            "link": "h2 > a",
            "title": "h2 > a",
            "files": ".box-img img, .box-video video",
            "rating": ".rate",
            "comments": ".objectMeta > a",
        },
        "detail": {
            "date": { "select": ".objectMeta", "pattern": "hinzugefügt: ([0-9-]+ [0-9:]+)" },
            "author": { "select": ".objectMeta", "pattern": r"^von (.+?) (?:\||hinzugefügt:|Kommentar \()" },
            "tags": ".objectMeta > a[href*='/bilder/']",
        },
    })
}
