//! A delivery's metrics.

use metrics::{counter, describe_counter, describe_gauge, gauge};

use crate::progress::{Counts, Health};

pub(crate) fn describe() {
    describe_counter!(
        "delivery_posts_total",
        "Posts that a delivery dealt with on this node, by result (sent, skipped, failed, in_doubt)."
    );
    describe_gauge!("delivery_stopped", "1 if the service wants no more, until an admin resumes or corrects it.");
    describe_gauge!("delivery_failures_in_a_row", "Requests of a delivery that have failed since one worked.");
}

pub(crate) fn count(id: &str, before: Counts, after: Counts) {
    let results = |counts: Counts| [counts.sent, counts.skipped, counts.failed, counts.in_doubt];
    let changes = results(before).into_iter().zip(results(after)).map(|(before, after)| after - before);
    for (result, change) in ["sent", "skipped", "failed", "in_doubt"].into_iter().zip(changes) {
        counter!("delivery_posts_total", "delivery" => id.to_owned(), "result" => result).increment(change);
    }
}

pub(crate) fn show(id: &str, health: &Health) {
    gauge!("delivery_stopped", "delivery" => id.to_owned()).set(u8::from(health.stopped));
    gauge!("delivery_failures_in_a_row", "delivery" => id.to_owned())
        .set(health.failures_in_a_row + health.failed_turns);
}
