//! Sources that were typed into the web page. Whoever did so may not read the server's variables, files or network.

use serde_json::{Map, Value};
use url::Url;

use super::{Definition, KeyError, definition::URL_KEYS, file::read_source, secrets::names_variable};
use crate::sites::split_prefix;

impl Definition {
    /// From a source's keys, `id` and `type` among them.
    pub fn restricted(keys: Map<String, Value>) -> Result<Self, KeyError> {
        if let Some((key, _)) = keys.iter().find(|(_, value)| names_variable(value)) {
            return Err(KeyError::new(key, format!("`{key}` may name a variable only in the sources file")));
        }
        let mut definition = read_source(keys)?;
        if definition.kind() == "gallery-dl" {
            check_gallery_dl(&definition.keys)?;
        }
        definition.restricted = true;
        Ok(definition)
    }

    /// As [`Self::restricted`] takes them.
    pub fn keys(&self) -> Map<String, Value> {
        let names = [("id".to_owned(), self.id().into()), ("type".to_owned(), self.kind().into())];
        names.into_iter().chain(self.keys.clone()).collect()
    }

    /// With some keys replaced. Null removes a key, and a secret that comes back as it was shown stays as it is.
    pub fn changed(&self, changes: Map<String, Value>) -> Result<Self, KeyError> {
        let (old, shown) = (self.keys(), self.redacted().keys());
        if let Some(key) = ["id", "type"].into_iter().find(|key| changes.get(*key).is_some_and(|new| *new != old[*key]))
        {
            return Err(KeyError::new(key, format!("`{key}` cannot be changed; add a new source instead")));
        }
        let mut keys = shown.clone();
        keys.extend(changes);
        keys.retain(|_, value| !value.is_null());
        // Whoever may not read a secret may not have it sent elsewhere either.
        let origin = |url: Option<&Value>| Url::parse(url?.as_str()?).ok().map(|url| url.origin());
        let moved = URL_KEYS.into_iter().find(|key| origin(keys.get(*key)) != origin(shown.get(*key)));
        let typed = keys.clone();
        restore_secrets(&mut keys, &shown, &old);
        match moved {
            Some(key) if keys != typed => Err(KeyError::new(
                key,
                format!("`{key}` leads to another host now, so type the secrets anew or remove them"),
            )),
            _ => Self::restricted(keys),
        }
    }
}

/// gallery-dl fetches outside our guards: a prefix sends it to any host, and its configuration can run commands.
fn check_gallery_dl(keys: &Map<String, Value>) -> Result<(), KeyError> {
    if let Some(key) = ["config", "user_agent", "timeout"].into_iter().find(|key| keys.contains_key(*key)) {
        return Err(KeyError::new(key, format!("`{key}` can be given to gallery-dl only in the sources file")));
    }
    match keys["url"].as_str().map(split_prefix) {
        Some(Ok(("", url))) if url.port().is_none() && url.domain().is_some() => Ok(()),
        _ => Err(KeyError::new(
            "url",
            "`url` may have a prefix, a port or a numeric host for gallery-dl only in the sources file".into(),
        )),
    }
}

fn restore_secrets(keys: &mut Map<String, Value>, shown: &Map<String, Value>, old: &Map<String, Value>) {
    for (key, value) in keys {
        match (value, shown.get(key), old.get(key)) {
            (Value::Object(table), Some(Value::Object(shown)), Some(Value::Object(old))) => {
                restore_secrets(table, shown, old)
            }
            (value, Some(shown), Some(old)) if value == shown => value.clone_from(old),
            _ => {}
        }
    }
}
