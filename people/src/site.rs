//! What an admin has chosen for the whole install.

use bowerbird_store::{Query, Result, Store, Table};
use serde::{Deserialize, Serialize};

use crate::secret::random_base62;

pub const TABLE: &str = "site";
const SITE: Table<Site> = Table::new(TABLE);
const KEY: &str = "settings";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Site {
    pub private: bool,
    /// Signs the addresses of media files. It is made when it is first needed.
    pub signing_key: Option<String>,
}

pub fn get() -> Query<Site> {
    SITE.get(KEY).map(Option::unwrap_or_default)
}

pub async fn set_private(store: &Store, private: bool) -> Result<()> {
    SITE.update(store, KEY, |site| Some(Site { private, ..site.unwrap_or_default() })).await.map(drop)
}

/// The same on every node.
pub async fn signing_key(store: &Store) -> Result<String> {
    let with_key = |site: Site| Site { signing_key: site.signing_key.or_else(|| Some(random_base62(43))), ..site };
    let site = SITE.update(store, KEY, |site| Some(with_key(site.unwrap_or_default()))).await?;
    Ok(site.and_then(|site| site.signing_key).expect("it has just been set"))
}
