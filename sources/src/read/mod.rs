//! What the adapters share for reading replies.

mod address;
pub(crate) mod date;
pub(crate) mod embedded;
#[cfg(test)]
mod fuzz;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod media;
pub(crate) mod metadata;
mod page;
mod reply;
pub(crate) mod text;
pub(crate) mod xml;

pub(crate) use address::{Home, absolute, percent_decoded, resolve, segments, web, without_scheme};
pub(crate) use reply::decode;
use serde_json::Value;
use url::Url;

/// Sites leave keys out, null them and change their types, so these accessors give an empty value in place of an error.
pub(crate) trait Json {
    fn string(&self) -> &str;
    fn integer(&self) -> Option<i64>;
    fn pixels(&self) -> Option<u32>;
    /// `true` or 1.
    fn is_set(&self) -> bool;
    fn list(&self) -> &[Value];
    fn url(&self) -> Option<Url>;
}

impl Json for Value {
    fn string(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn integer(&self) -> Option<i64> {
        self.as_i64().or_else(|| self.as_f64().or_else(|| self.as_str()?.parse().ok()).map(|number| number as i64))
    }

    fn pixels(&self) -> Option<u32> {
        self.integer()?.try_into().ok().filter(|&pixels| pixels > 0)
    }

    fn is_set(&self) -> bool {
        *self == true || *self == 1
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn url(&self) -> Option<Url> {
        absolute(self.as_str()?)
    }
}
