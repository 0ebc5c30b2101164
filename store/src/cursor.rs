//! A place in a list, as the opaque text that clients hand back.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bowerbird_model::{FileHash, PostId};

use crate::{Key, LogPosition, Query, Store, StoreError};

/// Clients keep cursors, so a new layout needs a new number and this one must stay readable.
const VERSION: u8 = 1;
const CHECKSUM_BYTES: usize = 6;

/// Which page of a list is wanted.
#[derive(Clone, Copy)]
pub struct Paging<'a> {
    pub after: Option<&'a str>,
    pub count: usize,
}

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor of the next page, unless this is the last.
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn filter_map<U>(self, convert: impl FnMut(T) -> Option<U>) -> Page<U> {
        Page { items: self.items.into_iter().filter_map(convert).collect(), next: self.next }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error("not a cursor that this server gave out for this list and order")]
    BadCursor,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A place in an order of posts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    pub key: Key,
    /// Where the list's period starts, which must not slide from page to page.
    pub since: i64,
}

/// A place in the change log travels in a cursor of the same layout.
impl From<LogPosition> for Position {
    fn from(LogPosition { arrival, edit }: LogPosition) -> Self {
        Self { key: (arrival, PostId::default()), since: edit }
    }
}

impl From<Position> for LogPosition {
    fn from(Position { key: (arrival, _), since: edit }: Position) -> Self {
        Self { arrival, edit }
    }
}

impl Store {
    /// `list` names the order that the position belongs to. It is part of the cursor's checksum, so it cannot change.
    pub fn write_cursor(&self, list: &str, Position { key: (value, id), since }: Position) -> String {
        encode(&self.id, list, &[&value.to_be_bytes()[..], &id.0, &since.to_be_bytes()].concat())
    }

    /// `None` unless this store wrote the cursor, for this list.
    pub fn read_cursor(&self, list: &str, cursor: &str) -> Option<Position> {
        position(&decode(&self.id, list, cursor)?)
    }

    /// A page of records that are ordered by a text, which `place` gives. `read` gets the place to start after, and
    /// a limit. `list` is as in [`Self::write_cursor`].
    pub async fn page<T: 'static>(
        &self,
        list: &str,
        Paging { after, count }: Paging<'_>,
        read: impl FnOnce(&str, usize) -> Query<Vec<T>>,
        place: impl FnOnce(&T) -> &str,
    ) -> Result<Page<T>, PageError> {
        let text = |after| String::from_utf8(decode(&self.id, list, after)?).ok();
        let after = after.map(|after| text(after).ok_or(PageError::BadCursor)).transpose()?;
        let mut items = self.read(read(&after.unwrap_or_default(), count + 1)).await?;
        let next = (items.len() > count).then(|| encode(&self.id, list, place(&items[count - 1]).as_bytes()));
        items.truncate(count);
        Ok(Page { items, next })
    }
}

fn encode(store: &str, list: &str, place: &[u8]) -> String {
    let checksum = FileHash::of([store.as_bytes(), list.as_bytes(), &[VERSION], place].concat());
    BASE64_URL_SAFE_NO_PAD.encode([&[VERSION], place, &checksum.0[..CHECKSUM_BYTES]].concat())
}

fn decode(store: &str, list: &str, cursor: &str) -> Option<Vec<u8>> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
    let place = bytes.get(1..bytes.len().checked_sub(CHECKSUM_BYTES)?)?;
    (encode(store, list, place) == cursor).then(|| place.to_vec())
}

fn position(place: &[u8]) -> Option<Position> {
    let (value, rest) = place.split_first_chunk()?;
    let (id, since) = rest.split_first_chunk()?;
    Some(Position { key: (i64::from_be_bytes(*value), PostId(*id)), since: i64::from_be_bytes(since.try_into().ok()?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_place_comes_back_and_no_damaged_cursor_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let place: Vec<u8> = (0..rng.usize(..48)).map(|_| rng.u8(..)).collect();
            let cursor = encode("store", "list", &place);
            assert_eq!(decode("store", "list", &cursor).as_ref(), Some(&place));
            assert_eq!(position(&place).is_some(), place.len() == 32);

            let mut damaged: Vec<char> = cursor.chars().collect();
            let at = rng.usize(..damaged.len());
            match rng.u8(..4) {
                0 => damaged.truncate(at),
                1 => damaged.insert(at, rng.char(..)),
                2 => damaged[at] = rng.alphanumeric(),
                _ => drop(damaged.remove(at)),
            }
            let damaged = String::from_iter(damaged);
            assert!(damaged == cursor || decode("store", "list", &damaged).is_none(), "{damaged}");
        }
    }
}
