//! Click counts. An increment would count twice when retried, so each process keeps running totals in rows of its own.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use bowerbird_store::{Result, Store, Table, random_id};
use serde::{Deserialize, Serialize};

/// By code and process.
pub(super) const CLICKS: Table<Totals> = Table::new("clicks");

/// Past this many names, a breakdown counts the rest together.
const MAX_NAMES: usize = 100;
const MAX_DAYS: usize = 400;
const ROWS_AT_ONCE: usize = 1000;
const OTHER: &str = "other";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// The number of the last batch that was added.
    batch: u64,
    clicks: Clicks,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clicks {
    /// People's clicks, which the breakdowns divide.
    pub total: u64,
    pub bots: u64,
    pub previews: u64,
    /// By ISO date.
    pub days: BTreeMap<String, u64>,
    pub referrers: BTreeMap<String, u64>,
    pub browsers: BTreeMap<String, u64>,
    pub platforms: BTreeMap<String, u64>,
    pub countries: BTreeMap<String, u64>,
}

impl Clicks {
    /// Adds to a breakdown, which stays bounded whatever names arrive.
    pub fn count(breakdown: &mut BTreeMap<String, u64>, name: &str, clicks: u64) {
        if let Some(count) = breakdown.get_mut(name) {
            *count += clicks;
        } else {
            *breakdown.entry(if breakdown.len() < MAX_NAMES { name } else { OTHER }.into()).or_default() += clicks;
        }
    }

    fn add(&mut self, more: &Self) {
        self.total += more.total;
        self.bots += more.bots;
        self.previews += more.previews;
        more.days.iter().for_each(|(day, clicks)| *self.days.entry(day.clone()).or_default() += clicks);
        while self.days.len() > MAX_DAYS {
            self.days.pop_first();
        }
        let breakdowns = [
            (&mut self.referrers, &more.referrers),
            (&mut self.browsers, &more.browsers),
            (&mut self.platforms, &more.platforms),
            (&mut self.countries, &more.countries),
        ];
        for (breakdown, more) in breakdowns {
            more.iter().for_each(|(name, clicks)| Self::count(breakdown, name, *clicks));
        }
    }
}

/// One process's way to the counts.
pub struct ClickWriter {
    store: Store,
    process: String,
}

impl ClickWriter {
    pub fn new(store: &Store) -> Self {
        Self { store: store.clone(), process: random_id() }
    }

    /// Adds a batch of clicks by code. Batches are numbered upwards from 1, and repeating the latest adds nothing twice.
    pub async fn write(&self, number: u64, batch: &HashMap<Arc<str>, Clicks>) -> Result<()> {
        let mut batch: Vec<_> = batch.iter().map(|(code, more)| ([code, "/", &self.process].concat(), more)).collect();
        // Rows that share a page of the database then share a write.
        batch.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for chunk in batch.chunks(ROWS_AT_ONCE) {
            let mut stored = self.store.read(CLICKS.get_many(chunk.iter().map(|(row, _)| row.clone()))).await?;
            let rows = chunk.iter().filter_map(|(row, more)| {
                let Totals { batch: latest, mut clicks } = stored.remove(row).unwrap_or_default();
                clicks.add(more);
                (latest < number).then(|| (row.clone(), Totals { batch: number, clicks }))
            });
            CLICKS.put_many(&self.store, rows.collect()).await?;
        }
        Ok(())
    }
}

pub async fn clicks(store: &Store, code: &str) -> Result<Clicks> {
    let (prefix, mut after, mut sum) = (format!("{code}/"), String::new(), Clicks::default());
    while let rows = store.read(CLICKS.page(&prefix, &after, 100)).await?
        && let Some((last, _)) = rows.last()
    {
        after = last.clone();
        rows.iter().for_each(|(_, totals)| sum.add(&totals.clicks));
    }
    Ok(sum)
}
