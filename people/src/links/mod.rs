//! Short links. A code's record is never deleted once the code was handed out, so nobody else can get it.

mod clicks;
mod shorten;

use bowerbird_jobs::Run;
use bowerbird_model::{FileHash, now};
use bowerbird_store::{Page, PageError, Paging, Result, Store, Table};
pub use clicks::{ClickWriter, Clicks, clicks};
use serde::{Deserialize, Serialize};
pub use shorten::{LinkPolicy, NewLink, shorten, shorten_with};

use crate::{Denial, User, input};

/// By code. `None` is what an ended link leaves.
const LINKS: Table<Option<Link>> = Table::new("links");
/// Codes by owner and stamp, for listing.
const OWNED: Table<String> = Table::new("links_owned");
/// Codes by owner and what was asked for, so that asking again gives the same.
const REQUESTS: Table<String> = Table::new("link_requests");
/// Codes by the time at which they are to be cleaned up.
const EXPIRIES: Table<String> = Table::new("link_expiries");
/// The last second of the year 9999. A later time is most likely in milliseconds.
const LATEST_EXPIRY: i64 = 253_402_300_799;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub code: String,
    /// A user's id.
    pub owner: String,
    pub target: LinkTarget,
    pub created: i64,
    stamp: String,
    /// A digest of what was asked for, until the link is edited.
    request: Option<FileHash>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkTarget {
    pub url: String,
    pub permanent: bool,
    pub expires: Option<i64>,
}

/// What is `None` stays as it is.
#[derive(Default)]
pub struct LinkChange {
    pub url: Option<String>,
    pub permanent: Option<bool>,
    pub expires: Option<Option<i64>>,
}

impl Link {
    fn has_expired(&self) -> bool {
        self.target.expires.is_some_and(|time| time <= now())
    }

    fn listing_row(&self) -> String {
        format!("{}/{}", self.owner, self.stamp)
    }

    fn request_row(&self) -> Option<String> {
        self.request.map(|digest| format!("{}/{digest}", self.owner))
    }

    /// Lists it for its owner, and for the clean-up if it expires.
    async fn index(&self, store: &Store) -> Result<()> {
        OWNED.put(store, &self.listing_row(), &self.code).await?;
        clean_up_at(store, self.target.expires, &self.code).await
    }
}

fn checked_url(text: &str) -> Result<String, Denial> {
    input::web_address("longUrl", text)?.ok_or_else(|| Denial::invalid("longUrl", "may not be empty"))
}

fn checked_expiry(time: Option<i64>) -> Result<Option<i64>, Denial> {
    match time {
        Some(time) if time <= now() => Err(Denial::invalid("expiresAt", "lies in the past")),
        Some(time) if time > LATEST_EXPIRY => {
            Err(Denial::invalid("expiresAt", "must be in Unix seconds, and before the year 10000"))
        }
        time => Ok(time),
    }
}

pub async fn get(store: &Store, code: &str) -> Result<Link, Denial> {
    let link = store.read(LINKS.get(code)).await?.ok_or(Denial::Unknown("link"))?;
    link.filter(|link| !link.has_expired()).ok_or(Denial::Gone("this link has expired or was deleted"))
}

/// For its owner, or an admin.
pub async fn own(store: &Store, user: &User, code: &str) -> Result<Link, Denial> {
    let link = get(store, code).await?;
    user.may_change(&link.owner).map(|()| link)
}

/// The newest first.
pub async fn list(store: &Store, owner: &User, paging: Paging<'_>) -> Result<Page<Link>, PageError> {
    let prefix = format!("{}/", owner.id);
    let read = |after: &str, limit| OWNED.page(&prefix, &format!("{prefix}{after}"), limit);
    let page = store.page(&format!("links_owned/{prefix}"), paging, read, |(row, _)| &row[prefix.len()..]).await?;
    let mut items = listed(store, &page.items).await?;
    items.retain(|link| !link.has_expired());
    Ok(Page { items, next: page.next })
}

async fn listed(store: &Store, rows: &[(String, String)]) -> Result<Vec<Link>> {
    let mut links = store.read(LINKS.get_many(rows.iter().map(|(_, code)| code.clone()))).await?;
    Ok(rows.iter().filter_map(|(row, code)| links.remove(code)?.filter(|link| link.listing_row() == *row)).collect())
}

pub async fn change(store: &Store, user: &User, code: &str, change: LinkChange) -> Result<Link, Denial> {
    own(store, user, code).await?;
    let url = change.url.as_deref().map(checked_url).transpose()?;
    let expires = change.expires.map(checked_expiry).transpose()?;
    let edit = |mut stored: Option<Option<Link>>| {
        for link in stored.iter_mut().flatten().filter(|link| !link.has_expired()) {
            let before = link.target.clone();
            input::set(&mut link.target.url, &url);
            input::set(&mut link.target.expires, &expires);
            input::set(&mut link.target.permanent, &change.permanent);
            link.request = link.request.filter(|_| link.target == before);
        }
        stored
    };
    let link = LINKS.update(store, code, edit).await?.flatten().ok_or(Denial::Unknown("link"))?;
    Ok(link.index(store).await.map(|()| link)?)
}

pub async fn delete(store: &Store, user: &User, code: &str) -> Result<(), Denial> {
    Ok(end(store, &own(store, user, code).await?).await?)
}

/// Its clicks go at once, and again after the nodes have written their last ones.
async fn end(store: &Store, link: &Link) -> Result<()> {
    clean_up_at(store, Some(now() + 60), &link.code).await?;
    LINKS.put(store, &link.code, &None).await?;
    OWNED.delete(store, vec![link.listing_row()]).await?;
    if let Some(row) = link.request_row() {
        REQUESTS.update(store, &row, |code| code.filter(|code| *code != link.code)).await?;
    }
    clicks::CLICKS.clear(store, &format!("{}/", link.code)).await
}

async fn clean_up_at(store: &Store, time: Option<i64>, code: &str) -> Result<()> {
    EXPIRIES.put_many(store, Vec::from_iter(time.map(|time| (format!("{time:020}/{code}"), code.to_owned())))).await
}

/// Ends the links that have expired, and deletes the last clicks of those that have ended.
pub(crate) async fn expire(run: Run) -> Result<()> {
    let (store, mut after) = (&run.store, String::new());
    let clean_up = |due: Vec<(String, String)>| async move {
        for (_, code) in &due {
            match store.read(LINKS.get(code)).await? {
                Some(Some(link)) if link.has_expired() => end(store, &link).await?,
                Some(None) => clicks::CLICKS.clear(store, &format!("{code}/")).await?,
                _ => {}
            }
        }
        EXPIRIES.delete_rows(store, due).await
    };
    loop {
        let mut due = store.read(EXPIRIES.page("", &after, 100)).await?;
        due.retain(|(row, _)| *row < format!("{:020}/~", now()));
        let Some((last, _)) = due.last() else { return Ok(()) };
        after = last.clone();
        run.each(due, |(_, code)| code.clone(), clean_up).await?;
    }
}

pub(crate) async fn delete_all(store: &Store, owner_id: &str) -> Result<()> {
    let prefix = format!("{owner_id}/");
    while let Some(rows) = store.read(OWNED.remaining(&prefix)).await? {
        for link in listed(store, &rows).await? {
            end(store, &link).await?;
        }
        OWNED.delete_rows(store, rows).await?;
    }
    REQUESTS.clear(store, &prefix).await?;
    shorten::QUOTAS.clear(store, &prefix).await
}
