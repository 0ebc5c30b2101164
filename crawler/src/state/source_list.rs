//! The list of sources that all nodes share.

use bowerbird_sources::Definition;
use bowerbird_store::{Query, Result, Store, Table};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::announce_change;

pub const TABLE: &str = "sources";
const SOURCES: Table<SharedSource> = Table::new(TABLE);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SharedSource {
    pub id: String,
    pub kind: String,
    pub enabled: bool,
    /// Its entry in the sources file, without secrets, or all that was typed into the web page.
    pub definition: Value,
    /// When that file was saved, in Unix milliseconds. The latest change wins.
    pub changed: i64,
    /// No live node's file lists it, or it was deleted on the web page.
    pub retired: bool,
    /// How often an operator has asked for a round at once.
    pub retries: u64,
    /// By an admin, whatever the sources file says.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
}

impl SharedSource {
    pub(crate) fn new(definition: &Definition, changed: i64) -> Result<Self> {
        let (id, kind, enabled) = (definition.id().into(), definition.kind().into(), definition.enabled());
        Ok(Self { id, kind, enabled, definition: serde_json::to_value(definition)?, changed, ..Self::default() })
    }

    pub fn read(&self) -> Result<Definition> {
        Ok(Definition::deserialize(&self.definition)?)
    }

    pub fn is_from_page(&self) -> bool {
        self.definition["restricted"] == true
    }
}

/// By id, the retired included.
pub fn all() -> Query<Vec<SharedSource>> {
    SOURCES.all("").map(|sources| sources.into_iter().map(|(_, source)| source).collect())
}

/// In any letter case. A retired source is found too, since it still has its posts.
pub async fn find(store: &Store, id: &str) -> Result<Option<SharedSource>> {
    Ok(store.read(all()).await?.into_iter().find(|source| source.id.eq_ignore_ascii_case(id)))
}

/// Changes one source atomically. `change` runs again if another node came first.
pub async fn update(
    store: &Store,
    id: &str,
    change: impl FnMut(Option<SharedSource>) -> Option<SharedSource>,
) -> Result<Option<SharedSource>> {
    let source = SOURCES.update(store, id, change).await?;
    announce_change(store).await.map(|()| source)
}

/// Asks the source's owner, present or next, for a round now.
pub async fn request_round(store: &Store, id: &str) -> Result<()> {
    let change = |source: SharedSource| SharedSource { retries: source.retries + 1, ..source };
    update(store, id, |source| source.map(change)).await.map(drop)
}
