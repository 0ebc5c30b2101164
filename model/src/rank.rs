//! How posts rank against those of other sources. The formulas are no promise.

use crate::{Post, Standing};

/// A post that is this much older needs e times the votes to be as hot.
const COOLING_SECONDS: i64 = 6 * 3600;

/// In thousandths: how far a rating stands above its source's median, so that one big site does not drown the rest.
pub fn score(rating: i64, median: i64) -> i64 {
    let log = |votes: i64| (votes.unsigned_abs() as f64).ln_1p().copysign(votes as f64);
    ((log(rating) - log(median)) * 1000.0) as i64
}

impl Post {
    /// `hot` grows with the publish time, so it never needs ageing.
    pub fn own_standing(&self) -> Standing {
        let hot = self.score.saturating_add(self.published.saturating_mul(1000) / COOLING_SECONDS);
        Standing { rating: self.counts.rating, score: self.score, hot }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_sites_hit_beats_a_big_sites_average() {
        assert!(score(50, 5) > score(20_000, 10_000));
        assert!(score(-5, 5) < score(0, 5) && score(5, 5) == 0);
    }
}
