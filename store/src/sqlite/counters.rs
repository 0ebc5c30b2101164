//! Counters, which change in the same transaction as what they count.

use bowerbird_model::{Post, PostId, Term};
use rusqlite::{Connection, Params};

use super::{execute, log, records, scans};
use crate::{Counter, Index, Result, posts::count_changes};

/// Counts a post's change from one form to the other, where `None` is no post.
pub(super) fn follow(db: &Connection, old: Option<&Post>, new: Option<&Post>, time: i64) -> Result<()> {
    count_changes(old, new).iter().try_for_each(|(counter, change)| add(db, counter, *change, time).map(drop))
}

/// False if the counter's post is gone. Otherwise its update time rises to `time`.
pub(super) fn add(db: &Connection, counter: &Counter, change: i64, time: i64) -> Result<bool> {
    const IN_POST: &str = "UPDATE posts SET post = json_set(post, ?1, max(0, coalesce(post ->> ?1, 0) + ?2),
                                         '$.updated', max(coalesce(post ->> '$.updated', 0), ?4)) WHERE id = ?3";
    match counter {
        Counter::Saves(id) => change_post(db, IN_POST, ("$.saves", change, id.0, time), *id),
        Counter::Reposts(id) => change_post(db, IN_POST, ("$.repost_count", change, id.0, time), *id),
        Counter::Source(id) => {
            let sql = "INSERT INTO source_counts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET posts = posts + ?2";
            execute(db, sql, (id, change)).map(|_| true)
        }
    }
}

pub(super) fn recount(db: &Connection, counter: &Counter) -> Result<()> {
    const IN_POST: &str = "UPDATE posts SET post = json_set(post, ?1, ?2) WHERE id = ?3 AND post ->> ?1 IS NOT ?2";
    let posts_with = |term| scans::count(db, Some(term), i64::MIN, u32::MAX).map(|count| count as i64);
    match counter {
        Counter::Saves(id) => {
            let saves = records::count(db, &Index::SAVES_BY_POST.select(&id.to_string(), ""))?;
            change_post(db, IN_POST, ("$.saves", saves as i64, id.0), *id).map(drop)
        }
        Counter::Reposts(id) => {
            change_post(db, IN_POST, ("$.repost_count", posts_with(Term::repost_of(*id))?, id.0), *id).map(drop)
        }
        Counter::Source(id) => {
            execute(db, "REPLACE INTO source_counts VALUES (?, ?)", (id, posts_with(Term::source(id))?)).map(drop)
        }
    }
}

fn change_post(db: &Connection, sql: &str, params: impl Params, id: PostId) -> Result<bool> {
    let changed = execute(db, sql, params)? == 1;
    if changed {
        log::note_edit(db, id)?;
    }
    Ok(changed)
}

pub(super) fn sources(db: &Connection) -> Result<Vec<(String, u64)>> {
    let mut statement = db.prepare_cached("SELECT source, max(posts, 0) FROM source_counts")?;
    let counts = statement.query_map([], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))?;
    Ok(counts.collect::<Result<_, _>>()?)
}
