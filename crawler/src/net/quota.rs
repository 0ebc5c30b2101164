//! Reads how long a reply asks us to stay away.

use std::time::Duration;

use http::HeaderMap;
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};

/// A smaller number counts seconds from now; a larger one is a Unix time.
const EPOCH_FLOOR: f64 = 1e9;

/// By `Retry-After` on a refusal, or by a rate-limit quota that is used up.
pub fn retry_after(headers: &HeaderMap, refused: bool, now: Timestamp) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let used_up = ["x-ratelimit", "ratelimit"].into_iter().filter_map(|family| {
        // Proxies have been seen to double the header, giving `991, 98`.
        let mut remaining =
            text(&format!("{family}-remaining"))?.split(',').filter_map(|n| n.trim().parse::<f64>().ok());
        remaining.any(|left| left < 1.0).then(|| text(&format!("{family}-reset")))?
    });
    text("retry-after").filter(|_| refused).into_iter().chain(used_up).filter_map(|when| time_until(when, now)).max()
}

fn time_until(when: &str, now: Timestamp) -> Option<Duration> {
    let seconds = match when.split(',').next()?.trim().parse::<f64>() {
        Ok(seconds) if seconds < EPOCH_FLOOR => seconds,
        Ok(time) => time - now.as_second() as f64,
        Err(_) => {
            let time = when.parse().or_else(|_| DateTimeParser::new().parse_timestamp(when)).ok()?;
            time.duration_since(now).as_secs_f64()
        }
    };
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(refused: bool, headers: &[(&'static str, &str)], seconds: Option<u64>) {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        assert_eq!(retry_after(&headers, refused, now), seconds.map(Duration::from_secs));
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        check(true, &[("retry-after", "7")], Some(7));
        check(true, &[("retry-after", "Thu, 01 Jan 2026 00:01:00 GMT")], Some(60));
        check(true, &[("retry-after", "-3")], None);
        check(true, &[("retry-after", "soon")], None);
        check(false, &[("retry-after", "7")], None);
    }

    #[test]
    fn a_quota_matters_once_it_is_used_up() {
        check(false, &[("x-ratelimit-remaining", "991, 98"), ("x-ratelimit-reset", "11")], None);
        check(false, &[("x-ratelimit-remaining", "0.0"), ("x-ratelimit-reset", "3")], Some(3));
        check(false, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "2026-01-01T00:05:00.000Z")], Some(300));
        check(true, &[("ratelimit-remaining", "0"), ("ratelimit-reset", "1767225609")], Some(9));
    }
}
