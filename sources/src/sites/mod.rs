//! The table of source types.

mod bluesky;
mod debeste;
mod feed;
mod folder;
mod gallery_dl;
mod html;
mod lemmy;
mod mastodon;
mod ninegag;
mod orschlurch;
mod pinterest;
mod preview_tags;
mod reddit;
mod telegram;

use serde_json::Value;
use url::Url;

pub use self::{
    feed::advertised_feeds,
    folder::{FolderEntry, FolderFile, Sidecar},
    gallery_dl::{GalleryDl, PostStarts},
    preview_tags::{PreviewTags, preview_tags},
};
pub(crate) use self::{feed::recognise as recognise_feed, gallery_dl::split_prefix};
use crate::{
    Site,
    config::{KeyError, Keys, Recognised},
};

type BuildResult = Result<Box<dyn Site>, KeyError>;

pub(crate) struct Kind {
    /// The value of `type`.
    pub name: &'static str,
    /// Besides `base_url` and the options.
    pub keys: &'static [&'static str],
    /// Values for the keys that the operator leaves out.
    pub preset: Option<fn() -> Value>,
    pub build: fn(&Keys) -> BuildResult,
    pub address: Option<Address>,
}

/// How `add` recognises the addresses of a type.
pub(crate) struct Address {
    /// A pattern for the type's own domains, subdomains included. Without one, any host may be of this type.
    pub hosts: Option<&'static str>,
    pub example: &'static str,
    pub recognise: fn(&Url) -> Option<Recognised>,
}

/// Where the host does not tell, an address is tried in this order.
pub(crate) const KINDS: &[Kind] = &[
    Kind {
        name: "reddit",
        keys: reddit::KEYS,
        preset: None,
        build: reddit::build,
        address: Some(Address {
            hosts: Some(r"reddit\.com"),
            example: "reddit.com/r/NAME",
            recognise: reddit::recognise,
        }),
    },
    Kind {
        name: "ngag_tag",
        keys: &["tag"],
        preset: None,
        build: |keys| ninegag::build(keys, "tag"),
        address: Some(Address {
            hosts: Some(ninegag::HOSTS),
            example: "9gag.com/tag/NAME",
            recognise: |url| ninegag::recognise(url, "tag"),
        }),
    },
    Kind {
        name: "ngag_group",
        keys: &["group"],
        preset: None,
        build: |keys| ninegag::build(keys, "group"),
        address: Some(Address {
            hosts: Some(ninegag::HOSTS),
            example: "9gag.com/NAME",
            recognise: |url| ninegag::recognise(url, "group"),
        }),
    },
    Kind {
        name: "ngag_interest",
        keys: &["interest"],
        preset: None,
        build: |keys| ninegag::build(keys, "interest"),
        address: Some(Address {
            hosts: Some(ninegag::HOSTS),
            example: "9gag.com/interest/NAME",
            recognise: |url| ninegag::recognise(url, "interest"),
        }),
    },
    Kind {
        name: "debeste",
        keys: html::KEYS,
        preset: Some(debeste::preset),
        build: html::build,
        address: Some(Address { hosts: Some(r"debeste\.de"), example: "debeste.de", recognise: debeste::recognise }),
    },
    Kind {
        name: "orschlurch",
        keys: html::KEYS,
        preset: Some(orschlurch::preset),
        build: html::build,
        address: Some(Address {
            hosts: Some(r"orschlurch\.net"),
            example: "de.orschlurch.net",
            recognise: orschlurch::recognise,
        }),
    },
    Kind { name: "html", keys: html::KEYS, preset: None, build: html::build, address: None },
    Kind {
        name: "lemmy",
        keys: &["url"],
        preset: None,
        build: lemmy::build,
        address: Some(Address {
            hosts: None,
            example: "HOST/c/NAME, HOST/u/NAME, !NAME@HOST",
            recognise: lemmy::recognise,
        }),
    },
    Kind {
        name: "mastodon",
        keys: &["url"],
        preset: None,
        build: mastodon::build,
        address: Some(Address {
            hosts: None,
            example: "HOST/tags/TAG, HOST/@NAME, @NAME@HOST",
            recognise: mastodon::recognise,
        }),
    },
    Kind {
        name: "bluesky",
        keys: &["url"],
        preset: None,
        build: bluesky::build,
        address: Some(Address {
            hosts: Some(bluesky::HOSTS),
            example: "bsky.app/profile/HANDLE, with /feed/KEY or /lists/KEY",
            recognise: bluesky::recognise,
        }),
    },
    Kind {
        name: "telegram",
        keys: &["url"],
        preset: None,
        build: telegram::build,
        address: Some(Address {
            hosts: Some(telegram::HOSTS),
            example: "t.me/NAME, @NAME",
            recognise: telegram::recognise,
        }),
    },
    Kind {
        name: "pinterest",
        keys: &["url"],
        preset: None,
        build: pinterest::build,
        address: Some(Address {
            hosts: Some(pinterest::HOSTS),
            example: "pinterest.com/USER/BOARD, pinterest.com/USER",
            recognise: pinterest::recognise,
        }),
    },
    Kind {
        name: "feed",
        keys: feed::KEYS,
        preset: None,
        build: feed::build,
        address: Some(Address {
            hosts: None,
            example: "an RSS, Atom or JSON feed, or a page that advertises one",
            recognise: |url| Some(feed::recognise(url)),
        }),
    },
    // Only gallery-dl itself knows its addresses.
    Kind { name: "gallery-dl", keys: gallery_dl::KEYS, preset: None, build: gallery_dl::build, address: None },
    Kind {
        name: "folder",
        keys: &["path"],
        preset: None,
        build: folder::build,
        // A `file:` address has no host.
        address: Some(Address { hosts: Some(""), example: "the path of a local folder", recognise: folder::recognise }),
    },
];
