//! From the text of a sources file to running adapters.

mod definition;
mod draft;
mod file;
mod keys;
mod options;
mod redacted;
mod restricted;
mod secrets;
mod typed;

pub use definition::{Definition, Source};
pub use draft::{Draft, free_id, recognise, supported_addresses};
pub(crate) use draft::{Recognised, site_name};
pub use file::{CheckDelivery, check_id, parse, parse_deliveries};
pub use keys::{KeyError, Keys, unknown};
pub use options::Options;
pub(crate) use secrets::basic_auth;
pub use secrets::{Environment, Secrets, names_variable, redact};
pub use typed::web_address;

/// What is wrong with a sources file or one of its sources, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);
