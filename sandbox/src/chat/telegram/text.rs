//! What Telegram makes of a text or a caption. All its lengths and offsets count UTF-16 units.

use std::ops::Range;

use serde_json::Value;
use url::Url;

use super::bad_request;
use crate::chat::{
    reply::Reply,
    request::{list, text},
};

pub(super) struct Text<'a> {
    pub(super) shown: &'a str,
    pub(super) pings: bool,
    pub(super) has_markup: bool,
}

impl<'a> Text<'a> {
    pub(super) fn message(fields: &'a Value) -> Result<Self, Reply> {
        Self::read(fields, "text", "entities", 4096)
    }

    pub(super) fn caption(fields: &'a Value) -> Result<Self, Reply> {
        Self::read(fields, "caption", "caption_entities", 1024)
    }

    fn read(fields: &'a Value, name: &str, entities: &str, limit: usize) -> Result<Self, Reply> {
        let (shown, entities) = (text(&fields[name]), list(&fields[entities]));
        let mut units: Vec<u16> = shown.encode_utf16().collect();
        if units.len() > limit {
            return Err(bad_request(&format!("message {name} is too long")));
        }
        let spans: Vec<_> = entities.iter().map(|entity| span(entity, &units)).collect::<Result<_, _>>()?;
        // Telegram looks for mentions everywhere but in code and links.
        for (entity, span) in entities.iter().zip(spans) {
            if matches!(text(&entity["type"]), "code" | "pre" | "text_link") {
                units[span].fill(b' '.into());
            }
        }
        let names_user =
            |entity: &Value| entity["type"] == "text_mention" || text(&entity["url"]).starts_with("tg://user");
        let pings = has_mention(&String::from_utf16_lossy(&units)) || entities.iter().any(names_user);
        let has_markup = match text(&fields["parse_mode"]) {
            "" => false,
            mode if mode.eq_ignore_ascii_case("html") => shown.contains('<'),
            _ => shown.contains(['*', '_', '`', '[', '~', '|']),
        };
        Ok(Self { shown, pings, has_markup })
    }
}

fn span(entity: &Value, units: &[u16]) -> Result<Range<usize>, Reply> {
    let (Some(offset), Some(length)) = (entity["offset"].as_u64(), entity["length"].as_u64()) else {
        return Err(bad_request("can't parse MessageEntity"));
    };
    let span = offset as usize..(offset + length) as usize;
    let covered = units.get(span.clone()).ok_or_else(|| bad_request("entity ends after the end of the text"))?;
    if String::from_utf16(covered).is_err() {
        return Err(bad_request("entity begins or ends in a middle of a UTF-16 symbol"));
    }
    let is_link = |url: Url| url.scheme() == "tg" || url.host_str().is_some_and(|host| host.contains(['.', ':']));
    if entity["type"] == "text_link" && !Url::parse(text(&entity["url"])).is_ok_and(is_link) {
        return Err(bad_request("entity URL is invalid: Wrong HTTP URL"));
    }
    Ok(span)
}

/// An `@` that starts a word, followed by at least three characters of a user name.
fn has_mention(text: &str) -> bool {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_address = |word: &&str| word.starts_with("http://") || word.starts_with("https://");
    text.split_whitespace().filter(|word| !is_address(word)).any(|word| {
        word.match_indices('@').any(|(at, _)| {
            !word[..at].ends_with(in_name) && word[at + 1..].chars().take_while(|&c| in_name(c)).count() >= 3
        })
    })
}
