//! A query string, read so that every fault names its parameter.

use std::{ops::RangeInclusive, sync::OnceLock};

/// How often a parameter may be repeated.
const MAX_VALUES: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("`{name}` {fault}")]
pub struct BadParameter {
    pub name: &'static str,
    pub fault: String,
}

impl BadParameter {
    pub(super) fn new(name: &'static str, fault: impl Into<String>) -> Self {
        Self { name, fault: fault.into() }
    }
}

pub struct Params {
    pub raw: String,
    /// Read on first use, which a cached reply never comes to.
    pairs: OnceLock<Vec<(String, String)>>,
}

impl Params {
    pub fn new(raw: String) -> Self {
        Self { raw, pairs: OnceLock::new() }
    }

    /// An empty value is no value, as a form sends it.
    fn pairs(&self) -> &[(String, String)] {
        self.pairs.get_or_init(|| {
            let pairs = url::form_urlencoded::parse(self.raw.as_bytes()).filter(|(_, value)| !value.trim().is_empty());
            pairs.map(|(name, value)| (name.into(), value.trim().into())).collect()
        })
    }

    /// The query string, with its `?`, in which `name` has this value or none.
    pub fn with(&self, name: &str, value: Option<&str>) -> String {
        let others = self.pairs().iter().filter(|(key, _)| !key.eq_ignore_ascii_case(name));
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(others)
            .extend_pairs(value.map(|value| (name, value)))
            .finish();
        if query.is_empty() { query } else { format!("?{query}") }
    }

    fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.pairs().iter().filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn all(&self, name: &'static str) -> Result<Vec<String>, BadParameter> {
        if self.values(name).count() > MAX_VALUES {
            return Err(BadParameter::new(name, format!("may be given {MAX_VALUES} times at most")));
        }
        Ok(self.values(name).map(str::to_owned).collect())
    }

    pub fn text(&self, name: &'static str) -> Result<Option<&str>, BadParameter> {
        let mut values = self.values(name);
        let first = values.next();
        if values.any(|value| Some(value) != first) {
            Err(BadParameter::new(name, "may have only one value"))
        } else {
            Ok(first)
        }
    }

    pub fn number(&self, name: &'static str, range: RangeInclusive<i64>) -> Result<Option<i64>, BadParameter> {
        let fault = || match (*range.start(), *range.end()) {
            (i64::MIN, _) => "must be a whole number".to_owned(),
            (least, i64::MAX) => format!("must be a whole number, {least} or more"),
            (least, most) => format!("must be a whole number from {least} to {most}"),
        };
        let parse = |text: &str| text.parse().ok().filter(|number| range.contains(number));
        self.text(name)?.map(|text| parse(text).ok_or_else(|| BadParameter::new(name, fault()))).transpose()
    }

    /// In any letter case.
    pub fn choice<T: Copy>(&self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>, BadParameter> {
        let Some(text) = self.text(name)? else { return Ok(None) };
        let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let found = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(text));
        found
            .map(|(_, value)| Some(*value))
            .ok_or_else(|| BadParameter::new(name, format!("must be one of: {}", names())))
    }
}
