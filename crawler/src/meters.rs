//! The crawler's metrics. The names without units are those of the Kotlin aggregator, whose dashboards keep working.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use bowerbird_catalog::{Admission, NewPost};
use bowerbird_sources::Source;
use metrics::{
    Counter, Gauge, Histogram, Label, counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram,
};

use crate::fault::Kind;

const COUNTERS: [(&str, &str); 8] = [
    ("crawler_writer_items_total", "Posts stored."),
    ("crawler_writer_requests_total", "Batches written."),
    ("crawler_downloader_bytes_total", "Media bytes downloaded."),
    ("crawler_uploader_bytes_total", "Media bytes put into storage."),
    ("crawler_source_itemcount", "Posts stored from a source."),
    ("crawler_source_itemcount_total", "Posts stored from a source."),
    ("crawler_source_errors_total", "Failed rounds, entries and downloads (stage page, entry, media), by cause."),
    ("crawler_evicted_posts_total", "Posts removed by retention."),
];
const GAUGES: [(&str, &str); 10] = [
    ("crawler_writer_itemsrate", "Posts stored a second, over the last minute."),
    ("crawler_writer_requestsrate", "Batches written a second, over the last minute."),
    ("crawler_downloader_downloadspeed", "KiB downloaded a second, over the last minute."),
    ("crawler_uploader_uploadspeed", "KiB put into storage a second, over the last minute."),
    ("crawler_source_rate", "Posts stored from a source a second, over the last minute."),
    ("crawler_source_queuesize", "Posts of a source between being listed and being stored."),
    ("crawler_source_last_success_timestamp_seconds", "When a round of the source last succeeded."),
    ("crawler_source_owned", "1 while this node holds the source's lease."),
    ("crawler_leases_held", "Sources that this node holds."),
    ("crawler_sources_unclaimed", "Enabled sources that no live node has the room or the secrets for."),
];

/// A counter, and a gauge of its rate over the last minute.
pub(crate) struct Meter {
    total: AtomicU64,
    counter: Counter,
    rate: Gauge,
    unit: f64,
    samples: Mutex<VecDeque<(Instant, u64)>>,
}

/// Updates the rates of all meters once a second. A timer for each would keep an idle node busy.
#[derive(Default)]
struct Sampler(Mutex<Vec<Weak<Meter>>>);

impl Sampler {
    fn start() -> Arc<Self> {
        let sampler = Arc::<Self>::default();
        let running = Arc::downgrade(&sampler);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                let Some(sampler) = running.upgrade() else { return };
                let (mut meters, now) = (sampler.0.lock().expect("no panic while locked"), Instant::now());
                meters.retain(|meter| meter.upgrade().inspect(|meter| meter.sample(now)).is_some());
            }
        });
        sampler
    }

    fn meter(&self, counter: Counter, rate: Gauge, unit: f64) -> Arc<Meter> {
        let samples = Mutex::new([(Instant::now(), 0)].into());
        let meter = Arc::new(Meter { total: AtomicU64::new(0), counter, rate, unit, samples });
        self.0.lock().expect("no panic while locked").push(Arc::downgrade(&meter));
        meter
    }
}

impl Meter {
    fn sample(&self, now: Instant) {
        let (mut samples, total) =
            (self.samples.lock().expect("no panic while locked"), self.total.load(Ordering::Relaxed));
        let (since, before) = samples[0];
        self.rate.set((total - before) as f64 / self.unit / (now - since).as_secs_f64().max(1.0));
        samples.push_back((now, total));
        if samples.len() > 60 {
            samples.pop_front();
        }
    }

    pub(crate) fn add(&self, amount: u64) {
        self.total.fetch_add(amount, Ordering::Relaxed);
        self.counter.increment(amount);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.rate.set(0);
    }
}

pub(crate) struct Meters {
    pub downloaded: Arc<Meter>,
    pub download_sizes: Histogram,
    uploaded: Arc<Meter>,
    upload_sizes: Histogram,
    items: Arc<Meter>,
    batches: Arc<Meter>,
    sampler: Arc<Sampler>,
}

impl Meters {
    pub(crate) fn start() -> Arc<Self> {
        COUNTERS.into_iter().for_each(|(name, help)| describe_counter!(name, help));
        GAUGES.into_iter().for_each(|(name, help)| describe_gauge!(name, help));
        describe_histogram!("crawler_downloader_payloadsize", "The size of each downloaded file, in KiB.");
        describe_histogram!("crawler_uploader_payloadsize", "The size of each file put into storage, in KiB.");
        counter!("crawler_evicted_posts_total").increment(0);
        let sampler = Sampler::start();
        let meter = |total: &'static str, rate: &'static str, unit| sampler.meter(counter!(total), gauge!(rate), unit);
        Arc::new(Self {
            downloaded: meter("crawler_downloader_bytes_total", "crawler_downloader_downloadspeed", 1024.0),
            download_sizes: histogram!("crawler_downloader_payloadsize"),
            uploaded: meter("crawler_uploader_bytes_total", "crawler_uploader_uploadspeed", 1024.0),
            upload_sizes: histogram!("crawler_uploader_payloadsize"),
            items: meter("crawler_writer_items_total", "crawler_writer_itemsrate", 1.0),
            batches: meter("crawler_writer_requests_total", "crawler_writer_requestsrate", 1.0),
            sampler,
        })
    }

    pub(crate) fn count_batch(&self, batch: &[NewPost], admissions: &[Admission]) {
        self.batches.add(u64::from(!batch.is_empty()));
        self.items.add(admissions.iter().filter(|admission| **admission == Admission::Stored).count() as u64);
        for file in batch.iter().flat_map(|new| &new.files) {
            self.uploaded.add(file.bytes);
            self.upload_sizes.record(file.bytes as f64 / 1024.0);
        }
    }
}

/// Lives as long as this node holds the source.
pub(crate) struct SourceMeters {
    labels: Vec<Label>,
    stored: Arc<Meter>,
    stored_as_before: Counter,
    queue: Gauge,
    pub last_success: Gauge,
    _owned: Raised,
}

/// One unit of a gauge, given back on drop.
pub(crate) struct Raised(Gauge);

impl Raised {
    fn new(gauge: Gauge) -> Self {
        gauge.increment(1);
        Self(gauge)
    }
}

impl Drop for Raised {
    fn drop(&mut self) {
        self.0.decrement(1);
    }
}

impl SourceMeters {
    pub(crate) fn start(meters: &Meters, source: &Source) -> Self {
        let labels = vec![Label::new("type", source.kind.to_uppercase()), Label::new("source", source.id.clone())];
        let gauge = |name: &'static str| gauge!(name, labels.clone());
        Self {
            stored: meters.sampler.meter(
                counter!("crawler_source_itemcount_total", labels.clone()),
                gauge("crawler_source_rate"),
                1.0,
            ),
            stored_as_before: counter!("crawler_source_itemcount", labels.clone()),
            queue: gauge("crawler_source_queuesize"),
            last_success: gauge("crawler_source_last_success_timestamp_seconds"),
            _owned: Raised::new(gauge("crawler_source_owned")),
            labels,
        }
    }

    pub(crate) fn count_stored(&self) {
        self.stored.add(1);
        self.stored_as_before.increment(1);
    }

    pub(crate) fn enqueue(&self) -> Raised {
        Raised::new(self.queue.clone())
    }

    pub(crate) fn count_error(&self, stage: &'static str, kind: Kind) {
        let labels = [&self.labels[..], &[Label::new("stage", stage), Label::new("cause", kind.label())]].concat();
        counter!("crawler_source_errors_total", labels).increment(1);
    }
}
