//! From an address to the `[[source]]` that reads it.

use regex::Regex;
use serde_json::Value;
use url::Url;

use super::{ConfigError, Definition, KeyError, parse, secrets::names_variable, typed::keep_parameters};
use crate::{
    read::{percent_decoded, segments},
    sites::{Address, KINDS, recognise_feed, split_prefix},
};

/// Shorter than an id may be, so that a number can be appended if the id is taken.
const MAX_NAME_LENGTH: usize = 48;

/// The keys and the name that a source type reads from an address.
#[derive(Clone, Debug)]
pub(crate) struct Recognised {
    /// Any words, from which the id is made.
    name: String,
    pub keys: Vec<(&'static str, Value)>,
    /// What takes the place of the keys that name a variable, where none may be used.
    pub without_variables: Option<(&'static str, Value)>,
    /// What to do if the source cannot be opened.
    pub advice: &'static str,
}

impl Recognised {
    pub(crate) fn named(name: &str) -> Self {
        Self { name: percent_decoded(name), keys: Vec::new(), without_variables: None, advice: "" }
    }

    pub(crate) fn new(name: &str, key: &'static str, value: impl Into<Value>) -> Self {
        Self { keys: vec![(key, value.into())], ..Self::named(name) }
    }

    pub(crate) fn at(name: &str, url: &str) -> Self {
        // A stranger's link must not be able to name one of our environment variables.
        Self::new(name, "url", url.replace("${", "$%7B"))
    }

    /// For software that runs on many hosts. Only these `parameters` of the address mean anything to it.
    pub(crate) fn on_host(url: &Url, name: &str, parameters: &[&str]) -> Self {
        let mut url = url.clone();
        keep_parameters(&mut url, |key| parameters.contains(&key));
        Self::at(&format!("{} {name}", site_name(&url)), url.as_str().trim_end_matches('/'))
    }
}

pub(crate) fn site_name(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_start_matches("www.")
}

/// A source that has no id yet.
#[derive(Clone, Debug)]
pub struct Draft {
    pub kind: &'static str,
    /// The host alone proves the type. Otherwise the crawler must ask the site to confirm it.
    pub is_certain: bool,
    found: Recognised,
}

/// What the address may be, likeliest first.
pub fn recognise(url: &Url) -> Vec<Draft> {
    let host = url.host_str().unwrap_or_default();
    let is_on = |hosts| Regex::new(&format!(r"^(.+\.)?({hosts})$")).expect("a valid pattern").is_match(host);
    let types = KINDS.iter().filter_map(|kind| Some((kind.name, kind.address.as_ref()?)));
    let (own, open): (Vec<_>, Vec<_>) =
        types.filter(|(_, address)| address.hosts.is_none_or(is_on)).partition(|(_, address)| address.hosts.is_some());
    let drafts = |types: &[(&'static str, &Address)]| -> Vec<Draft> {
        let found = types.iter().filter_map(|(kind, address)| {
            Some(Draft { kind, is_certain: address.hosts.is_some(), found: (address.recognise)(url)? })
        });
        found.collect()
    };
    let certain = drafts(&own);
    // If a known site's own type does not recognise the address, it can only be one of that site's feeds.
    if own.is_empty() || (certain.is_empty() && url.path().contains("rss")) { drafts(&open) } else { certain }
}

/// A line for each type that has addresses, with an example.
pub fn supported_addresses() -> String {
    let lines = KINDS.iter().filter_map(|kind| Some(format!("  {:14} {}", kind.name, kind.address.as_ref()?.example)));
    let others = format!("  {:14} boorus, imgur and hundreds of other sites, if gallery-dl is installed", "gallery-dl");
    lines.chain([others]).collect::<Vec<_>>().join("\n")
}

/// The name, with a number if it is taken.
pub fn free_id(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|id| !is_taken(id)).unwrap_or_default()
}

impl Draft {
    /// For an address that is said to be a feed's.
    pub fn feed(url: &Url, tags: &[String]) -> Self {
        let mut found = recognise_feed(url);
        found.keys.extend((!tags.is_empty()).then(|| ("tags", tags.into())));
        Self { kind: "feed", is_certain: false, found }
    }

    /// For a web address, with or without a prefix such as `Danbooru:`. gallery-dl must still confirm it.
    pub fn gallery_dl(address: &str) -> Option<Self> {
        let (prefix, url) = split_prefix(address).ok()?;
        let tags = url.query_pairs().find(|(key, _)| key == "tags").map(|(_, tags)| tags.into_owned());
        let topic = tags.as_deref().or(segments(&url).pop()).unwrap_or_default();
        let found = Recognised::at(&format!("{} {topic}", site_name(&url)), &format!("{prefix}{url}"));
        Some(Self { kind: "gallery-dl", is_certain: false, found })
    }

    /// A readable id.
    pub fn name(&self) -> String {
        let words = self.found.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        name.truncate(MAX_NAME_LENGTH);
        Some(name.trim_end_matches('-')).filter(|name| !name.is_empty()).unwrap_or(self.kind).into()
    }

    /// As it would stand in the sources file. JSON's strings and lists are also TOML's.
    pub fn table(&self, id: &str) -> String {
        let keys: String = self.found.keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
        format!("[[source]]\nid = \"{id}\"\ntype = \"{}\"\n{keys}", self.kind)
    }

    pub fn define(&self) -> Result<Definition, ConfigError> {
        Ok(parse(&self.table(&self.name()), "the new source")?.remove(0))
    }

    /// As a source of the web page.
    pub fn restricted(&self) -> Result<Definition, KeyError> {
        let keys =
            self.found.keys.iter().filter(|(_, value)| !names_variable(value)).chain(&self.found.without_variables);
        let keys = keys.cloned().chain([("id", self.name().into()), ("type", self.kind.into())]);
        Definition::restricted(keys.map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// What to do if the source cannot be opened; may be empty.
    pub fn advice(&self) -> &str {
        self.found.advice
    }
}
