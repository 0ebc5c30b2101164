//! de.orschlurch.net, as a preset of `html`.

use serde_json::{Value, json};
use url::Url;

use crate::{config::Recognised, read::segments};

pub(super) fn recognise(url: &Url) -> Option<Recognised> {
    match segments(url)[..] {
        [] | ["seite", _] => Some(Recognised::named("orschlurch")),
        ["area", area] | ["area", area, "seite", _] => {
            Some(Recognised::at(&format!("orschlurch {area}"), &format!("https://de.orschlurch.net/area/{area}")))
        }
        _ => None,
    }
}

pub(super) fn preset() -> Value {
    json!({
        "url": "https://de.orschlurch.net/seite/1",
        "item": ".main-content .portfolio-item",
        "skip": ".card-cat > a[href*='artikel']",
        // The hidden link to the last page has the same label.
        "next": ".pagination a[aria-label='Next'][href*='/seite/']",
        "date_format": "%d.%m.%Y",
        "time_zone": "Europe/Berlin",
        "fields": {
            "id": { "select": ".card-title > a @href", "pattern": "/post/([^/?#]+)" },
            "link": ".card-title > a",
            "title": ".card-title > a",
            "description": ".card-text",
            "date": ".card-meta > span:nth-of-type(1)",
            "likes": ".card-meta > span:nth-of-type(2)",
            "comments": ".card-meta > span:nth-of-type(3)",
            "tags": ".card-cat > a",
        },
        "detail": {
            "files": "video, div.container > div.row > div.col-md-12 > img",
            "date": "meta[property='article:published_time'] @content",
            "author": ".uploader a",
        },
    })
}
