//! The change log and the tombstones. Writers take turns, so numbers become visible in order.

use bowerbird_model::PostId;
use rusqlite::{Connection, Params, Row};

use super::{execute, number, posts};
use crate::{
    LogPosition, Result, Tombstone,
    backend::{LogHead, LogRow},
};

pub(super) fn head(db: &Connection) -> Result<LogHead> {
    let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'posts'), 0),
                      coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'edits'), 0), up_to FROM forgotten_edits";
    let (arrival, edit, forgotten) = db.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
    Ok(LogHead { position: LogPosition { arrival, edit }, forgotten })
}

/// Moves the post's entry to the end of the log, and returns its number.
pub(super) fn note_edit(db: &Connection, id: PostId) -> Result<i64> {
    let sql = "REPLACE INTO edits (id, after_arrival)
               VALUES (?, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'posts'), 0))";
    execute(db, sql, [id.0]).map(|_| db.last_insert_rowid())
}

pub(super) fn arrivals(db: &Connection, after: i64, limit: usize) -> Result<Vec<LogRow>> {
    entries(db, "SELECT id, arrival, 0, false FROM posts WHERE arrival > ? ORDER BY arrival", after, limit)
}

pub(super) fn edits(db: &Connection, after: i64, limit: usize) -> Result<Vec<LogRow>> {
    let sql = "SELECT id, after_arrival, number, id IN (SELECT id FROM tombstones) FROM edits
               WHERE number > ? ORDER BY number";
    entries(db, sql, after, limit)
}

fn entries(db: &Connection, sql: &str, after: i64, limit: usize) -> Result<Vec<LogRow>> {
    let entry = |row: &Row<'_>| {
        let (id, arrival, edit, removed) = row.try_into()?;
        Ok(LogRow { id: PostId(id), position: LogPosition { arrival, edit }, removed })
    };
    Ok(db.prepare_cached(sql)?.query_map([after], entry)?.take(limit).collect::<Result<_, _>>()?)
}

pub(super) fn tombstone(db: &Connection, id: PostId) -> Result<Option<Tombstone>> {
    Ok(tombstones(db, "SELECT * FROM tombstones WHERE id = ?", [id.0])?.pop())
}

pub(super) fn oldest_tombstones(db: &Connection, keep: u64, limit: usize) -> Result<Vec<Tombstone>> {
    let expiring = number(db, "SELECT count(*) FROM tombstones WHERE sources != '[]'", ())? as u64;
    let limit = expiring.saturating_sub(keep).min(limit as u64) as i64;
    tombstones(db, "SELECT * FROM tombstones WHERE sources != '[]' ORDER BY edit LIMIT ?", [limit])
}

fn tombstones(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<Tombstone>> {
    let tombstone = |row: &Row<'_>| {
        let (id, published, sources, edit): (_, _, String, _) = row.try_into()?;
        Ok(Tombstone { id: PostId(id), published, sources: serde_json::from_str(&sources)?, edit })
    };
    db.prepare_cached(sql)?.query_and_then(params, tombstone)?.collect()
}

pub(super) fn add_tombstone(db: &Connection, tombstone: &Tombstone) -> Result<()> {
    if !posts::is_id_taken(db, tombstone.id)? {
        let (sources, edit) = (serde_json::to_string(&tombstone.sources)?, note_edit(db, tombstone.id)?);
        execute(
            db,
            "INSERT INTO tombstones VALUES (?, ?, ?, ?)",
            (tombstone.id.0, tombstone.published, sources, edit),
        )?;
    }
    Ok(())
}

pub(super) fn forget_tombstones(db: &Connection, up_to: i64) -> Result<()> {
    [
        "DELETE FROM edits WHERE number IN (SELECT edit FROM tombstones WHERE sources != '[]' AND edit <= ?)",
        "DELETE FROM tombstones WHERE sources != '[]' AND edit <= ?",
        "UPDATE forgotten_edits SET up_to = max(up_to, ?)",
    ]
    .into_iter()
    .try_for_each(|sql| execute(db, sql, [up_to]).map(drop))
}
