//! The sources file, and one adapter per site.
//!
//! Internal to Bowerbird: the product is the binary, and this crate's interface may change in any release.

mod config;
pub mod opml;
mod read;
mod site;
mod sites;

pub use config::{
    CheckDelivery, ConfigError, Definition, Draft, Environment, KeyError, Keys, Options, Secrets, Source, check_id,
    free_id, names_variable, parse, parse_deliveries, recognise, redact, supported_addresses, unknown, web_address,
};
pub use site::{Cause, File, Item, Page, PageKind, Reply, Request, Site, SiteError, Step};
pub use sites::{FolderEntry, FolderFile, GalleryDl, PostStarts, PreviewTags, Sidecar, advertised_feeds, preview_tags};
