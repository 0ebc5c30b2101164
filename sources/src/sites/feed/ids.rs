//! The ids of a feed's entries. Feeds leave ids out, repeat them, and switch them between http and https.

use std::collections::HashMap;

use bowerbird_model::PostId;

use crate::{
    Item, Page,
    read::{Home, without_scheme},
};

/// Tells apart entries that share a key.
fn content<'a>(item: &'a Item, home: &Home) -> &'a str {
    item.files.first().map_or(&item.title, |file| home.key(&file.candidates[0]))
}

fn key<'a>(item: &'a Item, home: &Home) -> &'a str {
    match (&item.raw_id, &item.permalink) {
        (id, _) if !id.is_empty() => without_scheme(id),
        (_, Some(link)) => home.key(link),
        _ => content(item, home),
    }
}

/// Sets each item's `id`. Until then, its `raw_id` is the feed's own id for it, or empty.
pub(super) fn assign(page: &mut Page, home: &Home) {
    // For each key, the content of its first entry, and whether another entry has different content.
    let mut uses = HashMap::new();
    for item in &page.items {
        let (first, is_shared) = uses.entry(key(item, home)).or_insert((content(item, home), false));
        *is_shared |= *first != content(item, home);
    }
    let unique_key = |item| match key(item, home) {
        key if uses[key].1 => format!("{key} {}", content(item, home)),
        key => key.to_owned(),
    };
    let mut keys = page.items.iter().map(unique_key).collect::<Vec<_>>().into_iter();
    page.items.retain_mut(|item| {
        let Some(key) = keys.next().filter(|key| !key.is_empty()) else {
            page.unreadable.push("an entry has no id, link, file or title".to_owned());
            return false;
        };
        item.id = PostId::new(home.host(), &key);
        if item.raw_id.is_empty() {
            item.raw_id = key;
        }
        true
    });
}
