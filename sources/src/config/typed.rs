//! Addresses as people copy or type them.

use url::{Host, Url};

const TRACKING: [&str; 8] = ["fbclid", "gclid", "igsh", "igshid", "mc_cid", "mc_eid", "msclkid", "ref_src"];

/// Spells out a handle or an address without its scheme, and drops the fragment and tracking parameters.
pub fn web_address(text: &str) -> Option<Url> {
    let text = text.trim();
    let mut url = if text.contains("://") { text.parse().ok()? } else { completed(text)? };
    if !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    url.set_fragment(None);
    keep_parameters(&mut url, |key| !key.starts_with("utm_") && !TRACKING.contains(&key));
    Some(url)
}

/// The parameters that stay are not encoded anew.
pub(super) fn keep_parameters(url: &mut Url, keep: impl Fn(&str) -> bool) {
    let is_kept = |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| keep(&key));
    let query = url.query().unwrap_or_default().split('&').filter(is_kept).collect::<Vec<_>>().join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
}

fn completed(text: &str) -> Option<Url> {
    let address = match (text.split_at_checked(1)?, text.rsplit_once('@')) {
        (("@", name), Some(("", _))) if name.contains('.') => format!("bsky.app/profile/{name}"),
        (("@", name), Some(("", _))) => format!("t.me/{name}"),
        (("@", _), Some((user, host))) => format!("{host}/{user}"),
        (("!", _), Some((community, host))) => format!("{host}/c/{}", &community[1..]),
        _ if text.trim_start_matches('/').starts_with("r/") => format!("reddit.com/{}", text.trim_start_matches('/')),
        (("/" | "." | "~", _), _) => return None,
        _ => text.to_owned(),
    };
    let parse = |scheme| Url::parse(&format!("{scheme}://{address}")).ok();
    let url = parse("https").filter(|url| url.username().is_empty())?;
    match url.host()? {
        Host::Domain(name) if name.contains('.') => Some(url),
        // A bare word or number is more likely a mistyped id than a host.
        _ if url.port().is_none() => None,
        // Such hosts rarely have a certificate, so they get http.
        _ => parse("http"),
    }
}
