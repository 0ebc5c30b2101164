//! Records as a database holds them, and their indexes.

use super::Counter;

/// Records, in the byte order of their keys or in an index's order.
#[derive(Clone, Debug)]
pub enum Selection {
    /// Both ends are exclusive.
    Range { table: &'static str, after: String, before: String },
    /// Those with this value in the index's field.
    Indexed { index: Index, value: String, after: String },
}

/// A record. Its value is JSON.
#[derive(Clone, Debug)]
pub struct Row {
    pub key: String,
    pub json: String,
    /// For a database that cannot compare the JSON itself.
    pub revision: Option<i64>,
}

/// Atomically replaces `old` with `new`, where `None` is no record, if `old` is still there.
#[derive(Clone, Debug)]
pub struct Swap {
    pub table: &'static str,
    pub key: String,
    pub old: Option<Row>,
    pub new: Option<String>,
    /// The counter that counts this record. No record is added for a post that is gone.
    pub counter: Option<Counter>,
}

impl Swap {
    pub(crate) fn count_change(&self) -> Option<(Counter, i64)> {
        let change = i64::from(self.new.is_some()) - i64::from(self.old.is_some());
        self.counter.clone().filter(|_| change != 0).map(|counter| (counter, change))
    }
}

/// An index on two text fields of a table's records. Each database's migrations create these.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub(crate) name: &'static str,
    pub(crate) table: &'static str,
    pub(crate) field: &'static str,
    /// Orders the records that have the same value in `field`.
    pub(crate) order: &'static str,
}

impl Index {
    pub const USERS_BY_ID: Self = Self { name: "users_by_id", table: "users", field: "id", order: "name" };
    pub const SAVES_BY_USER: Self = Self { name: "saves_by_user", table: "saves", field: "user", order: "stamp" };
    pub const SAVES_BY_BOARD: Self = Self { name: "saves_by_board", table: "saves", field: "board", order: "stamp" };
    pub const SAVES_BY_POST: Self = Self { name: "saves_by_post", table: "saves", field: "post", order: "stamp" };
    pub const FOLLOWS_BY_USER: Self =
        Self { name: "follows_by_user", table: "follows", field: "followed", order: "stamp" };

    #[cfg(test)]
    pub(crate) const ALL: [Self; 5] =
        [Self::USERS_BY_ID, Self::SAVES_BY_USER, Self::SAVES_BY_BOARD, Self::SAVES_BY_POST, Self::FOLLOWS_BY_USER];

    pub(crate) fn select(self, value: &str, after: &str) -> Selection {
        Selection::Indexed { index: self, value: value.into(), after: after.into() }
    }
}
