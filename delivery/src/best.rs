//! The best posts that a delivery has yet to send.

use std::collections::HashMap;

use bowerbird_catalog::feed::{self, FeedQuery, Filter, Sort};
use bowerbird_model::Post;
use bowerbird_store::Result;

use crate::{editing::store_error, history::History, selection::Selection};

const PAGE: usize = 300;

/// Among the posts within `max_age`: in the order of `/feed?sort=top`, and within a source by their votes.
pub(crate) async fn unsent(history: History<'_>, selection: &Selection, count: usize) -> Result<Vec<Post>> {
    let filter = Filter { show_reposts: false, ..selection.filter()? };
    let sort = Sort::Top { period: Some(selection.max_age) };
    let (mut query, mut best) = (FeedQuery { filter, sort, after: None, count: PAGE }, Vec::<Post>::new());
    loop {
        let page = feed::page(history.store, &query).await.map_err(store_error)?;
        let known = history.store.read(history.records(page.items.iter().map(|post| post.id))).await?;
        for post in by_rating_within_sources(page.items) {
            let is_settled =
                known.get(&post.id).is_some_and(|record| record.refused || record.sent_as == Some(post.id));
            let is_chosen = best.iter().any(|chosen| chosen.group_id() == post.group_id());
            if is_settled || is_chosen {
                continue;
            }
            match history.sent_as(&post).await? {
                Some(sent) => history.note_copy(&post, sent).await?,
                None => best.push(post),
            }
            if best.len() == count {
                return Ok(best);
            }
        }
        if page.next.is_none() {
            return Ok(best);
        }
        query.after = page.next;
    }
}

/// Each source keeps its places, and fills them by rating. The feed ranks a post against its source's median as it was
/// at the time, so in a young source one with fewer votes may stand above one with more.
fn by_rating_within_sources(posts: Vec<Post>) -> Vec<Post> {
    let places = Vec::from_iter(posts.iter().map(|post| post.sources.first().cloned()));
    let mut by_source: HashMap<Option<String>, Vec<Post>> = HashMap::new();
    for (source, post) in places.iter().zip(posts).rev() {
        by_source.entry(source.clone()).or_default().push(post);
    }
    by_source.values_mut().for_each(|posts| posts.sort_by_key(|post| post.standing().rating));
    places.iter().filter_map(|source| by_source.get_mut(source)?.pop()).collect()
}
