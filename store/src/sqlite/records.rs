//! All tables' records are rows of one SQL table.

use rusqlite::{Connection, OptionalExtension, params_from_iter};

use super::{counters, execute, number};
use crate::{
    Index, Result,
    backend::{Row, Selection, Swap},
};

pub(super) fn get(db: &Connection, table: &str, key: String) -> Result<Option<Row>> {
    let mut statement = db.prepare_cached("SELECT value FROM records WHERE tbl = ? AND key = ?")?;
    Ok(statement.query_row((table, &key), |row| row.get(0)).optional()?.map(|json| Row { key, json, revision: None }))
}

pub(super) fn select(db: &Connection, selection: &Selection, limit: usize) -> Result<Vec<Row>> {
    let (rest, params) = clauses(selection);
    let mut statement = db.prepare_cached(&format!("SELECT key, value FROM {rest}"))?;
    let rows = statement
        .query_map(params_from_iter(params), |row| Ok(Row { key: row.get(0)?, json: row.get(1)?, revision: None }))?;
    Ok(rows.take(limit).collect::<Result<_, _>>()?)
}

pub(super) fn count(db: &Connection, selection: &Selection) -> Result<u64> {
    let (rest, params) = clauses(selection);
    Ok(number(db, &format!("SELECT count(*) FROM {rest}"), params_from_iter(params))? as u64)
}

/// The SQL that follows `FROM`, and its parameters.
fn clauses(selection: &Selection) -> (String, Vec<&str>) {
    match selection {
        Selection::Range { table, after, before } => {
            ("records WHERE tbl = ? AND key > ? AND key < ? ORDER BY key".into(), vec![table, after, before])
        }
        Selection::Indexed { index: Index { name, table, field, order }, value, after } => {
            let sql = format!(
                "records INDEXED BY {name} WHERE tbl = '{table}' AND value ->> '{field}' = ? AND value ->> '{order}' > ?
                 ORDER BY value ->> '{order}'"
            );
            (sql, vec![value, after])
        }
    }
}

pub(super) fn set(db: &Connection, table: &str, key: &str, json: Option<&str>) -> Result<()> {
    match json {
        Some(json) => execute(db, "REPLACE INTO records VALUES (?, ?, ?)", (table, key, json)).map(drop),
        None => execute(db, "DELETE FROM records WHERE tbl = ? AND key = ?", (table, key)).map(drop),
    }
}

pub(super) fn swap(db: &Connection, swap: &Swap) -> Result<bool> {
    if get(db, swap.table, swap.key.clone())?.as_ref().map(|row| &row.json) != swap.old.as_ref().map(|row| &row.json) {
        return Ok(false);
    }
    if let Some((counter, change)) = swap.count_change()
        && !counters::add(db, &counter, change, bowerbird_model::now())?
        && change > 0
    {
        return Ok(false);
    }
    set(db, swap.table, &swap.key, swap.new.as_deref()).map(|()| true)
}

#[cfg(test)]
mod tests {
    use super::{super::scans::tests::assert_seeks, *};

    #[test]
    fn every_index_serves_its_reads() {
        for index in Index::ALL {
            assert_seeks(&format!("SELECT key, value FROM {}", clauses(&index.select("", "")).0));
        }
    }
}
