//! New posts as server-sent events.

use std::convert::Infallible;

use bowerbird_catalog::feed::{Filter, Subscription};
use tokio::sync::mpsc;
use warp::{
    Reply,
    http::{HeaderName, StatusCode},
    sse::Event,
};

use super::feed::{FilterParams, delay};
use crate::{
    auth::Access,
    call::{Answer, Call},
    problem::Problem,
    wire::{MediaUrls, Post},
};

/// New posts as they are stored
///
/// Each event's data is a post, and its id a cursor for `sort=arrival`. The stream starts now, or after `Last-Event-ID`.
#[utoipa::path(
    get, path = "/stream", tag = "feed",
    params(
        ("after" = Option<String>, Query, description = "Start after this `arrival` cursor."),
        ("delay" = Option<u32>, Query, description = "Hold each post back this many seconds."),
        FilterParams,
    ),
    responses((status = 200, description = "Server-sent events", content_type = "text/event-stream", body = String))
)]
pub(super) async fn stream_posts(mut call: Call) -> Answer {
    let busy =
        |_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "too many streams are open; poll /feed?sort=arrival instead");
    let place = call.app.streams.clone().try_acquire_owned().map_err(busy)?;
    let after = call.header(HeaderName::from_static("last-event-id")).or(call.params.text("after")?).unwrap_or("now");
    Filter::read(&call.params)?;
    let mut subscription = Subscription::new(call.store()?, after, delay(&call.params)?.unwrap_or(0)).await?;

    let (events, mut outbox) = mpsc::channel(1);
    let stopping = call.app.stopping.clone();
    let pump = async move {
        let _place = place;
        // An id without data moves the reader's place, so that one who reconnects before any post misses none.
        events.send(Event::default().id(subscription.cursor())).await.ok()?;
        loop {
            // Read anew each time, since `maxAge` counts from the present.
            let filter = Filter::read(&call.params).ok()?;
            // If the store fails the stream ends, and the reader comes back with its last id.
            let mut posts = tokio::select! { posts = subscription.next(&filter) => posts.ok()?, () = events.closed() => return None };
            if !posts.is_empty() {
                // While we waited, the reader may have lost the right, or changed their mutes.
                call.admit(Access::Viewer).await.ok()?;
                let muted = call.muted(posts.iter().map(|(_, post)| post).collect()).await.ok()?;
                posts.retain(|(_, post)| !muted.contains(&post.id));
            }
            let media_urls = MediaUrls::new(&call);
            for (cursor, post) in posts {
                events.send(Event::default().id(cursor).json_data(Post::new(post, &media_urls)).ok()?).await.ok()?;
            }
        }
    };
    tokio::spawn(stopping.run_until_cancelled_owned::<_>(async {
        let _: Option<()> = pump.await;
    }));
    let events = futures_util::stream::poll_fn(move |context| {
        outbox.poll_recv(context).map(|event| event.map(Ok::<_, Infallible>))
    });
    Ok(warp::reply::with_header(warp::sse::reply(warp::sse::keep_alive().stream(events)), "x-accel-buffering", "no")
        .into_response())
}
