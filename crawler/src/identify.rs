//! Which source an address is, asking the site where its host does not tell.

use std::sync::Arc;

use bowerbird_sources::{Draft, Reply, advertised_feeds, opml, recognise};
use url::Url;

use crate::{
    fault::{Fault, Kind},
    net::{Net, NetSettings, SourceClient, Validators},
    open_source,
};

/// How many of the feeds that a page advertises are tried.
const FEEDS_TRIED: usize = 3;

const OPML: &str = "that is an OPML list of feeds, so import it as one";

/// Why an address gives no source.
#[derive(Debug, Default)]
pub struct Unidentified {
    /// A line for each type that was tried.
    pub findings: Vec<String>,
    /// The site did not answer properly, so the address itself may be fine.
    pub is_transient: bool,
    /// It is a list of feeds.
    pub is_opml: bool,
}

impl From<Fault> for Unidentified {
    fn from(fault: Fault) -> Self {
        Self { is_transient: fault.kind.is_transient(), findings: vec![fault.message], is_opml: false }
    }
}

pub async fn identify(settings: NetSettings, url: &Url) -> Result<Draft, Unidentified> {
    identify_by(&Net::new(settings)?, url, false).await
}

/// An address that is `restricted` must be a public one.
pub(crate) async fn identify_by(net: &Arc<Net>, url: &Url, restricted: bool) -> Result<Draft, Unidentified> {
    let drafts = recognise(url);
    if let Some(certain) = drafts.iter().find(|draft| draft.is_certain) {
        return Ok(certain.clone());
    }
    let by_program = ask_gallery_dl(net, url.as_str(), restricted).await;
    // A booru advertises a feed too, but that has no ratings.
    if let Ok((draft, true)) = by_program {
        return Ok(draft);
    }
    ask_site(net, drafts, restricted).await.or_else(|mut unidentified| {
        by_program.map(|(draft, _)| draft).map_err(|fault| {
            unidentified.findings.insert(0, format!("as gallery-dl: {fault}"));
            unidentified
        })
    })
}

/// For an address such as `Danbooru:https://host/posts`, which tells gallery-dl what the host runs.
pub async fn identify_prefixed(settings: NetSettings, address: &str) -> Result<Draft, Unidentified> {
    Ok(ask_gallery_dl(&Net::new(settings)?, address, false).await?.0)
}

/// Also says whether the site is a booru.
async fn ask_gallery_dl(net: &Arc<Net>, address: &str, restricted: bool) -> Result<(Draft, bool), Fault> {
    let unknown = || Kind::NotFound.because("gallery-dl does not know this address");
    let draft =
        Draft::gallery_dl(address).filter(|draft| !restricted || draft.restricted().is_ok()).ok_or_else(unknown)?;
    let client = visitor_of(net, &draft, restricted)?;
    let extractor = client.extractor(client.source.site.gallery_dl().ok_or_else(unknown)?).await?;
    extractor.is_a_site().then(|| (draft, extractor.is_a_booru())).ok_or_else(unknown)
}

async fn ask_site(net: &Arc<Net>, drafts: Vec<Draft>, restricted: bool) -> Result<Draft, Unidentified> {
    let mut unidentified = Unidentified::default();
    for draft in drafts {
        let kind = draft.kind;
        let fault = match confirm(net, draft, restricted).await {
            Ok(draft) => return Ok(draft),
            Err(fault) => fault,
        };
        unidentified.findings.push(format!("as {kind}: {fault}"));
        unidentified.is_opml = fault.message == OPML;
        unidentified.is_transient = fault.kind.is_transient();
        // Some sites answer every path that they lack with a server error.
        if fault.kind.is_transient() && fault.kind != Kind::Server {
            break;
        }
    }
    Err(unidentified)
}

pub(crate) fn visitor_of(net: &Arc<Net>, draft: &Draft, restricted: bool) -> Result<Arc<SourceClient>, Fault> {
    let source = draft.define().map_err(|error| error.to_string()).and_then(|definition| open_source(&definition));
    let mut source = source.map_err(|why| Kind::Unreadable.because(why))?;
    source.restricted = restricted;
    Ok(SourceClient::new(net.clone(), source))
}

async fn confirm(net: &Arc<Net>, draft: Draft, restricted: bool) -> Result<Draft, Fault> {
    let client = visitor_of(net, &draft, restricted)?;
    if draft.kind == "feed" {
        return find_feed(&client, draft).await;
    }
    client.list(None, &Validators::default()).await.map(|_| draft)
}

/// The address is a feed, a short link to a site that we know, or a page that advertises a feed.
async fn find_feed(client: &SourceClient, itself: Draft) -> Result<Draft, Fault> {
    let site = &client.source.site;
    let read = |reply: &Reply| site.read(None, reply).map_err(Fault::from);
    let page = client.fetch_with_retries(site.request(None)?).await?;
    let Err(mut fault) = read(&page) else { return Ok(itself) };
    if let Some(known) = recognise(&page.url).into_iter().find(|draft| draft.is_certain) {
        return Ok(known);
    }
    if !page.status.is_success() {
        return Err(fault);
    }
    if opml::read(&page.body).is_ok() {
        return Err(Kind::Unreadable.because(OPML));
    }
    if fault.kind != Kind::Blocked {
        fault = Kind::Unreadable.because("the page is no feed, and advertises none");
    }
    for link in advertised_feeds(&page).into_iter().take(FEEDS_TRIED) {
        // Fetched as a stranger's link first, since the sources file's addresses may be private.
        let feed = client.fetch_with_retries(link.clone().into()).await.and_then(|reply| read(&reply));
        match feed.map(|_| recognise(&link).pop()) {
            Ok(Some(draft)) => return Ok(draft),
            Ok(None) => {}
            Err(why) => fault = why.kind.because(format!("the feed that the page advertises failed: {why}")),
        }
    }
    Err(fault)
}
