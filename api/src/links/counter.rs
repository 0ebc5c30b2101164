//! Sums clicks up in memory, and writes them about once a second. Writing less often would cost less, and a crash
//! would lose more.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use bowerbird_people::links::{ClickWriter, Clicks};
use bowerbird_store::Store;
use jiff::{Timestamp, tz::TimeZone};
use quick_cache::sync::Cache;
use tokio_util::sync::CancellationToken;

use super::visitor::Visitor;

const EVERY: Duration = Duration::from_secs(1);
/// How often a stopping node tries to write its last clicks.
const LAST_TRIES: u32 = 5;
const MAX_AGENTS: usize = 2000;
const MAX_AGENT_BYTES: usize = 400;

/// Nothing here tells who clicked.
pub(crate) struct Click<'a> {
    pub code: &'a Arc<str>,
    pub agent: &'a str,
    pub referrer: Option<&'a str>,
    pub country: Option<&'a str>,
}

/// While the database is away only cached links redirect, so what waits here stays bounded too.
pub(crate) struct Counter {
    pending: Mutex<HashMap<Arc<str>, Clicks>>,
    /// Parsing an agent costs more than the rest of a redirect, and few different ones arrive.
    agents: Cache<String, Arc<Visitor>>,
}

impl Default for Counter {
    fn default() -> Self {
        Self { pending: Mutex::default(), agents: Cache::new(MAX_AGENTS) }
    }
}

impl Counter {
    pub(crate) fn count(&self, click: Click<'_>) {
        let visitor = self.visitor(&click.agent[..click.agent.floor_char_boundary(MAX_AGENT_BYTES)]);
        let referrer = click.referrer.and_then(|url| url::Url::parse(url).ok());
        let host = referrer.as_ref().and_then(url::Url::host_str).filter(|host| host.len() < 254);
        let mut pending = self.pending.lock().expect("no panic while locked");
        let clicks = pending.entry(click.code.clone()).or_default();
        match &*visitor {
            Visitor::Bot => clicks.bots += 1,
            Visitor::Preview => clicks.previews += 1,
            Visitor::Person { browser, platform } => {
                clicks.total += 1;
                Clicks::count(&mut clicks.days, &TimeZone::UTC.to_datetime(Timestamp::now()).date().to_string(), 1);
                Clicks::count(&mut clicks.referrers, host.map_or("direct", |host| host.trim_start_matches("www.")), 1);
                Clicks::count(&mut clicks.browsers, browser, 1);
                Clicks::count(&mut clicks.platforms, platform, 1);
                let country = click
                    .country
                    .filter(|code| code.len() == 2 && code.bytes().all(|letter| letter.is_ascii_alphabetic()));
                country
                    .into_iter()
                    .for_each(|code| Clicks::count(&mut clicks.countries, &code.to_ascii_uppercase(), 1));
            }
        }
    }

    fn visitor(&self, agent: &str) -> Arc<Visitor> {
        self.agents.get(agent).unwrap_or_else(|| {
            let visitor = Arc::new(Visitor::of(agent));
            self.agents.insert(agent.to_owned(), visitor.clone());
            visitor
        })
    }

    /// Returns once `drained` has fired and all clicks up to then are written.
    pub(crate) async fn keep_writing(&self, store: &Store, drained: &CancellationToken) {
        let (writer, mut last_tries) = (ClickWriter::new(store), 0);
        for number in 1.. {
            let is_last = drained.run_until_cancelled(tokio::time::sleep(EVERY)).await.is_none();
            let batch = std::mem::take(&mut *self.pending.lock().expect("no panic while locked"));
            while let Err(error) = writer.write(number, &batch).await {
                last_tries += u32::from(drained.is_cancelled());
                if last_tries >= LAST_TRIES {
                    return tracing::error!("the last clicks are lost: {error}");
                }
                tracing::warn!("cannot write clicks yet: {error}");
                tokio::time::sleep(EVERY).await;
            }
            if is_last {
                return;
            }
        }
    }
}
