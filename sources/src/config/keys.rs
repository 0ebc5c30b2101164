//! Typed access to the keys of a source or a delivery. One piece of code both validates a file and builds from it.

use std::{fmt::Display, time::Duration};

use serde_json::{Map, Value};
use url::Url;

use super::secrets::{self, Environment};

/// Without the environment, a value with a `${NAME}` is valid if one of these in its place makes it so.
const STAND_INS: [&str; 5] = ["x", "1", "1s", "https://x", "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"];

const LONGEST_TIME: Duration = Duration::from_secs(3650 * 86_400);

#[derive(Debug)]
pub struct KeyError {
    /// With dots between nested keys.
    pub key: String,
    pub message: String,
}

impl KeyError {
    pub fn new(key: &str, message: String) -> Self {
        Self { key: key.to_owned(), message }
    }
}

pub struct Keys<'a> {
    table: &'a Map<String, Value>,
    prefix: String,
    /// `None` while a file is only being validated.
    environment: Option<Environment<'a>>,
}

impl<'a> Keys<'a> {
    pub fn new(table: &'a Map<String, Value>, environment: Option<Environment<'a>>) -> Self {
        Self { table, prefix: String::new(), environment }
    }

    pub fn error(&self, key: &str, problem: impl Display) -> KeyError {
        let key = format!("{}{key}", self.prefix);
        KeyError { message: format!("`{key}`: {problem}"), key }
    }

    pub fn missing(&self, key: &str) -> KeyError {
        let key = format!("{}{key}", self.prefix);
        KeyError { message: format!("missing key `{key}`"), key }
    }

    pub fn allow(&self, known: &[&str]) -> Result<(), KeyError> {
        self.names().find(|key| !known.contains(key)).map_or(Ok(()), |key| {
            Err(KeyError { key: format!("{}{key}", self.prefix), message: unknown("key", key, known) })
        })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.table.keys().map(String::as_str)
    }

    pub(crate) fn raw(&self, key: &str) -> Option<&'a Value> {
        self.table.get(key)
    }

    /// A value that is no text. `expected` completes "must be …".
    pub fn value<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, KeyError> {
        let wrong = || self.error(key, format!("must be {expected}"));
        self.raw(key).map(|value| convert(value).ok_or_else(wrong)).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>, KeyError> {
        self.value(key, "true or false", Value::as_bool)
    }

    pub(crate) fn table(&self, key: &str) -> Result<Option<Self>, KeyError> {
        let prefix = format!("{}{key}.", self.prefix);
        let table = self.value(key, "a table", Value::as_object)?;
        Ok(table.map(|table| Self { table, prefix, environment: self.environment }))
    }

    pub fn choice(&self, key: &str, choices: &[&'static str]) -> Result<Option<&'static str>, KeyError> {
        self.parsed(key, |text| {
            let found = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
            found.copied().ok_or_else(|| unknown("value", text, choices))
        })
    }

    pub(crate) fn text(&self, key: &str) -> Result<Option<String>, KeyError> {
        self.parsed(key, Self::non_blank)
    }

    pub(crate) fn url(&self, key: &str) -> Result<Option<Url>, KeyError> {
        self.parsed(key, Self::web_address)
    }

    pub fn duration(&self, key: &str) -> Result<Option<Duration>, KeyError> {
        const EXPECTED: &str = r#"a time with its unit, such as "30s", "5m" or "24h", of at most 3650 days"#;
        self.value(key, EXPECTED, Value::as_str)?;
        self.parsed(key, |text| {
            let time = humantime::parse_duration(text).ok().filter(|time| *time <= LONGEST_TIME);
            time.ok_or(format!("must be {EXPECTED}"))
        })
    }

    pub fn parsed<T, E: Display>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>, KeyError> {
        self.value(key, "a string", Value::as_str)?.map(|text| self.expand(key, text, &parse)).transpose()
    }

    pub(crate) fn list<T, E: Display>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Vec<T>, KeyError> {
        let strings = |value: &'a Value| value.as_array()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>();
        let texts = self.value(key, r#"a list of strings, such as ["a", "b"]"#, strings)?;
        texts.into_iter().flatten().map(|text| self.expand(key, text, &parse)).collect()
    }

    fn expand<T, E: Display>(
        &self,
        key: &str,
        text: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, KeyError> {
        let read = |environment: Environment| {
            let text = secrets::expand(text, environment).map_err(|problem| self.error(key, problem))?;
            parse(&text).map_err(|problem| self.error(key, problem))
        };
        let stand_in = |value: &str| read(&|_| Some(value.to_owned()));
        match self.environment {
            Some(environment) => read(environment),
            None => stand_in(STAND_INS[0])
                .or_else(|error| STAND_INS[1..].iter().find_map(|value| stand_in(value).ok()).ok_or(error)),
        }
    }

    pub(crate) fn non_blank(text: &str) -> Result<String, &'static str> {
        if text.trim().is_empty() { Err("must not be empty") } else { Ok(text.trim().to_owned()) }
    }

    /// Leaves out the user and password, which travel as a header: links would inherit them.
    pub(crate) fn web_address(text: &str) -> Result<Url, String> {
        let url = Url::parse(text).map_err(|error| format!("must be a whole http or https URL ({error})"))?;
        crate::read::web(url).ok_or_else(|| "must be an http or https URL".to_owned())
    }
}

/// Suggests the allowed name that is spelt most alike, or else lists them all.
pub fn unknown(what: &str, given: &str, known: &[&str]) -> String {
    let lower = given.to_lowercase();
    let nearest = known.iter().map(|name| (strsim::osa_distance(&lower, name), name)).min();
    match nearest.filter(|(distance, name)| *distance <= (name.len() / 3).max(1)) {
        Some((_, name)) => format!("unknown {what} `{given}`; did you mean `{name}`?"),
        None => format!("unknown {what} `{given}`; expected one of `{}`", known.join("`, `")),
    }
}
