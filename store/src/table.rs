//! Named tables of typed records, in the byte order of their keys.

use std::{collections::HashMap, marker::PhantomData};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Counter, Index, Query, Result, Store,
    backend::{Read, Row, Selection, Swap},
    patch,
};

/// How many records a caller that deletes them and asks again gets at a time.
const CHUNK: usize = 200;

/// Values are stored by their fields' names, so a new field needs a default and none may be renamed.
pub struct Table<T> {
    pub name: &'static str,
    values: PhantomData<fn() -> T>,
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Table<T> {}

/// A record as it was read, or its absence.
pub struct Snapshot<T> {
    key: String,
    row: Option<Row>,
    pub value: Option<T>,
}

impl<T> Snapshot<T> {
    /// For adding a record without looking first.
    pub fn absent(key: &str) -> Self {
        Self { key: key.into(), row: None, value: None }
    }
}

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Table<T> {
    pub const fn new(name: &'static str) -> Self {
        Self { name, values: PhantomData }
    }

    pub fn get(&self, key: &str) -> Query<Option<T>> {
        self.snapshot(key).map(|snapshot| snapshot.value)
    }

    pub fn snapshot(&self, key: &str) -> Query<Snapshot<T>> {
        let key = key.to_owned();
        Query::rows(Read::Records { table: self.name, keys: vec![key.clone()] }).try_map(|mut rows| {
            let row = rows.pop();
            Ok(Snapshot { key, value: row.as_ref().map(|row| serde_json::from_str(&row.json)).transpose()?, row })
        })
    }

    pub fn get_many(&self, keys: impl IntoIterator<Item = String>) -> Query<HashMap<String, T>> {
        Query::by_keys(keys, |keys| Query::rows(Read::Records { table: self.name, keys })).try_map(parse)
    }

    /// The first records whose key starts with `prefix` and sorts after the key `after`.
    pub fn page(&self, prefix: &str, after: &str, limit: usize) -> Query<Vec<(String, T)>> {
        Query::rows(Read::Rows(self.range(prefix, after), limit)).try_map(parse)
    }

    /// For prefixes that few keys share, and with an empty one for tables that stay small.
    pub fn all(&self, prefix: &str) -> Query<Vec<(String, T)>> {
        self.page(prefix, "", i32::MAX as usize)
    }

    pub fn count(&self, prefix: &str) -> Query<u64> {
        Query::count(Read::CountRows(self.range(prefix, "")))
    }

    fn range(&self, prefix: &str, after: &str) -> Selection {
        Selection::Range { table: self.name, after: after.max(prefix).into(), before: format!("{prefix}{}", char::MAX) }
    }

    /// The first records with this value in the index's field, and one beyond `after` in the field that orders it.
    pub fn page_by(&self, index: Index, value: &str, after: &str, limit: usize) -> Query<Vec<(String, T)>> {
        Query::rows(Read::Rows(index.select(value, after), limit)).try_map(parse)
    }

    pub fn count_by(&self, index: Index, value: &str) -> Query<u64> {
        Query::count(Read::CountRows(index.select(value, "")))
    }

    /// The first records under a prefix, for a caller that deletes them and asks again. `None` once there are none.
    pub fn remaining(&self, prefix: &str) -> Query<Option<Vec<(String, T)>>> {
        self.page(prefix, "", CHUNK).map(unless_empty)
    }

    pub fn remaining_by(&self, index: Index, value: &str) -> Query<Option<Vec<(String, T)>>> {
        self.page_by(index, value, "", CHUNK).map(unless_empty)
    }

    pub async fn put(&self, store: &Store, key: &str, value: &T) -> Result<()> {
        store.database.put(self.name, vec![(key.to_owned(), serde_json::to_string(value)?)]).await
    }

    pub async fn put_many(&self, store: &Store, records: Vec<(String, T)>) -> Result<()> {
        let rows = records.into_iter().map(|(key, value)| Ok((key, serde_json::to_string(&value)?)));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        if rows.is_empty() { Ok(()) } else { store.database.put(self.name, rows).await }
    }

    pub async fn delete(&self, store: &Store, keys: Vec<String>) -> Result<()> {
        if keys.is_empty() { Ok(()) } else { store.database.delete(self.name, keys).await }
    }

    pub async fn delete_rows(&self, store: &Store, rows: Vec<(String, T)>) -> Result<()> {
        self.delete(store, rows.into_iter().map(|(key, _)| key).collect()).await
    }

    pub async fn clear(&self, store: &Store, prefix: &str) -> Result<()> {
        while let Some(rows) = store.read(self.remaining(prefix)).await? {
            self.delete_rows(store, rows).await?;
        }
        Ok(())
    }

    /// Replaces, adds or deletes a record unless it has changed since it was read, and says whether it did.
    pub async fn swap(&self, store: &Store, old: Snapshot<T>, new: Option<&T>) -> Result<bool> {
        self.swap_counted(store, old, new, None).await
    }

    /// As [`Self::swap`], with a counter kept in step. No record is added for a post that is gone.
    pub async fn swap_counted(
        &self,
        store: &Store,
        Snapshot { key, row, value }: Snapshot<T>,
        new: Option<&T>,
        counter: Option<Counter>,
    ) -> Result<bool> {
        let new = match (row.as_ref().zip(value.as_ref()), new) {
            (None, None) => return Ok(true),
            (Some((row, old)), Some(new)) => Some(patch::rewrite(&row.json, old, new)?),
            (_, new) => new.map(serde_json::to_string).transpose()?,
        };
        store.database.swap(Swap { table: self.name, key, old: row, new, counter }).await
    }

    /// Changes one record atomically and returns what it then holds. `change` runs again if another writer came first.
    pub async fn update(
        &self,
        store: &Store,
        key: &str,
        mut change: impl FnMut(Option<T>) -> Option<T>,
    ) -> Result<Option<T>> {
        loop {
            let old = store.read(self.snapshot(key)).await?;
            let new = change(old.row.as_ref().map(|row| serde_json::from_str(&row.json)).transpose()?);
            let json = |value: &Option<T>| value.as_ref().map(serde_json::to_string).transpose();
            if json(&new)? == json(&old.value)? || self.swap(store, old, new.as_ref()).await? {
                return Ok(new);
            }
        }
    }
}

fn unless_empty<T>(rows: Vec<T>) -> Option<Vec<T>> {
    Some(rows).filter(|rows| !rows.is_empty())
}

fn parse<T: DeserializeOwned, C: FromIterator<(String, T)>>(rows: Vec<Row>) -> Result<C> {
    rows.into_iter().map(|row| Ok((row.key, serde_json::from_str(&row.json)?))).collect()
}
