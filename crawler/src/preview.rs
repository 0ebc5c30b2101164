//! What a source would yield, with nothing downloaded or stored.

use bowerbird_sources::{Item, Source};
use futures_util::{StreamExt, stream};

use crate::{
    fault::{Fault, Kind},
    item,
    net::{Listing, Net, NetSettings, Pager, SourceClient, Validators},
};

/// Hands each wanted post of the first `pages` pages to `show`, in the site's order.
pub async fn preview(
    settings: NetSettings,
    source: Source,
    pages: u32,
    mut show: impl FnMut(Item),
) -> Result<(), Fault> {
    let client = SourceClient::new(Net::new(settings)?, source);
    let wanted = |item: &Item| item::wanted(item, &client.source.options, i64::MIN);
    let hide = |fault: Fault| fault.kind.because(client.source.hide_secrets(&fault.message));
    let (mut pager, mut cursor) = (Pager::new(&client), None);
    // A folder counts as one page.
    for _ in 0..if client.source.site.folder().is_some() { u32::MAX } else { pages } {
        let page = match pager.list(cursor.as_deref(), &Validators::default()).await {
            Ok(Listing::Page(page, _)) => page,
            Ok(Listing::Unchanged) => break,
            Err(fault) if fault.kind == Kind::NotFound && cursor.is_some() => break,
            Err(fault) => return Err(hide(fault)),
        };
        page.unreadable
            .iter()
            .for_each(|why| tracing::warn!("not all could be read: {}", client.source.hide_secrets(why)));
        let complete = async |listed: Item| {
            client.complete(&listed).await.unwrap_or_else(|fault| {
                tracing::warn!("{} is shown as listed: {}", listed.raw_id, hide(fault));
                listed
            })
        };
        let mut items = stream::iter(page.items.into_iter().filter(wanted)).map(&complete).buffered(8);
        while let Some(item) = items.next().await {
            if !item.files.is_empty() && wanted(&item) {
                item::log_warnings(&item, &client.source);
                show(item);
            }
        }
        if page.next.is_none() || page.next == cursor {
            break;
        }
        cursor = page.next;
    }
    pager.check().map_err(hide)
}
