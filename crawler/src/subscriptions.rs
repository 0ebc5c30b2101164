//! The feeds of an OPML list: fetching the list, and asking each feed whether it works.

use std::sync::Arc;

use bowerbird_sources::{
    Draft,
    opml::{self, Subscription},
};
use futures_util::{StreamExt, stream};
use url::Url;

use crate::{
    blocking,
    fault::{Fault, Kind},
    identify::visitor_of,
    net::{Net, NetSettings, Validators},
};

/// How many feeds are asked at once.
const AT_ONCE: usize = 16;

pub async fn fetch_subscriptions(settings: NetSettings, url: &Url) -> Result<Vec<Subscription>, Fault> {
    fetch(&Net::new(settings)?, url, false).await
}

pub(crate) async fn fetch(net: &Arc<Net>, url: &Url, restricted: bool) -> Result<Vec<Subscription>, Fault> {
    let client = visitor_of(net, &Draft::feed(url, &[]), restricted)?;
    let reply = client.fetch_with_retries(client.source.site.request(None)?).await?;
    if !reply.status.is_success() {
        return Err(Fault::from_status(url, reply.status));
    }
    blocking(move || opml::read(&reply.body)).await?.map_err(|why| Kind::Unreadable.because(why))
}

/// For each feed, whether its first page can be read.
pub async fn try_feeds(settings: NetSettings, feeds: &[Draft]) -> Result<Vec<Result<(), Fault>>, Fault> {
    let net = &Net::new(settings)?;
    let ask = async |feed: &Draft| {
        let client = visitor_of(net, feed, false)?;
        client.list(None, &Validators::default()).await.map(drop)
    };
    Ok(stream::iter(feeds).map(ask).buffered(AT_ONCE).collect().await)
}
