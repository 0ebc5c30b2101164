//! The forms that settings are written in.

use std::time::Duration;

/// Far enough to mean "never", and near enough that adding it to the clock cannot overflow.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

pub(crate) fn count(text: &str) -> Result<usize, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|count| (1..=1_000_000).contains(count))
        .ok_or("expected a whole number from 1 to 1000000".into())
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.map(|time| time.min(LONGEST)).ok_or("expected seconds, such as 1 or 0.5".into())
}

pub(crate) fn lease(text: &str) -> Result<Duration, String> {
    Some(seconds(text)?).filter(|time| time.as_millis() >= 100).ok_or("a lease must last at least 0.1 seconds".into())
}

pub(crate) fn millis(text: &str) -> Result<Duration, String> {
    let time = text.trim().parse().ok().filter(|millis| *millis > 0).map(Duration::from_millis);
    time.map(|time| time.min(LONGEST)).ok_or("expected milliseconds, such as 30000".into())
}

pub(crate) fn age(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text.trim())
        .ok()
        .filter(|age| !age.is_zero())
        .ok_or("expected a time, such as 90d or 12h".into())
}

pub(crate) fn bytes(text: &str) -> Result<u64, String> {
    text.trim()
        .parse()
        .map(|size: bytesize::ByteSize| size.0)
        .map_err(|_| "expected a size, such as 40GB or 200MiB".into())
}

/// A limit of nothing would remove or refuse everything, where 0 is often meant as "no limit".
pub(crate) fn byte_limit(text: &str) -> Result<u64, String> {
    Some(bytes(text)?)
        .filter(|bytes| *bytes > 0)
        .ok_or("expected a size above 0; leave it unset for the default".into())
}

/// Retention cannot be undone, so a size that has most likely lost its unit is refused.
pub(crate) fn storage_limit(text: &str) -> Result<u64, String> {
    match text.trim().parse::<f64>() {
        Ok(1.0..10_000.0) => Err("so few bytes would remove every post: add a unit, as in 40GB".into()),
        _ => byte_limit(text),
    }
}

/// Without the last slash.
pub(crate) fn web_address(text: &str) -> Result<String, String> {
    let url = url::Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none());
    url.map(|url| url.as_str().trim_end_matches('/').to_owned())
        .ok_or("expected an address, such as https://memes.example.org".into())
}

pub(crate) fn origin(text: &str) -> Result<String, String> {
    if text.trim() == "*" { Ok("*".into()) } else { web_address(text) }
}

pub(crate) fn openness(text: &str) -> Result<bool, String> {
    either(text, "open", "closed")
}

pub(crate) fn privacy(text: &str) -> Result<bool, String> {
    either(text, "private", "public")
}

fn either(text: &str, yes: &str, no: &str) -> Result<bool, String> {
    let word = [yes, no].into_iter().find(|word| text.trim().eq_ignore_ascii_case(word));
    word.map(|word| word == yes).ok_or(format!("expected {yes} or {no}"))
}

pub(crate) fn network(text: &str) -> Result<ipnet::IpNet, String> {
    let single = || text.trim().parse::<std::net::IpAddr>().map(Into::into);
    text.trim().parse().or_else(|_| single()).map_err(|_| "expected an address or a network, such as 10.0.0.0/8".into())
}
