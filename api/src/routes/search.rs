//! The ranked search.

use bowerbird_catalog::feed::Filter;
use bowerbird_people::{boards, saves};
use bowerbird_search::{self as search, Hit, Query, Scope};
use bowerbird_store::Paging;
use serde::Serialize;
use utoipa::{IntoParams, ToSchema};

use super::feed::{FilterParams, count};
use crate::{
    call::{Answer, Call, json},
    limits::Action,
    problem::Problem,
    wire::{MediaUrls, Page, Post},
};

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct SearchParams {
    /// How many posts; 10 by default.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000)]
    count: usize,
    /// The last `nextAfter`.
    after: Option<String>,
    /// Only among the posts that you have saved.
    #[param(value_type = Option<bool>)]
    saved: bool,
    /// Only on the board with this id.
    board: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SearchResult {
    #[serde(flatten)]
    post: Post,
    /// Why it was found, in this post or in one of its reposts.
    matched: Vec<Place>,
    /// The words that matched, as the post writes them.
    #[serde(rename = "matchedWords")]
    matched_words: Vec<String>,
}

/// `text` is the text in a picture, and `meaning` what a picture shows.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Place {
    Text,
    Title,
    Tags,
    Description,
    Meaning,
}

impl From<search::Place> for Place {
    fn from(place: search::Place) -> Self {
        match place {
            search::Place::Text => Self::Text,
            search::Place::Title => Self::Title,
            search::Place::Tags => Self::Tags,
            search::Place::Description => Self::Description,
            search::Place::Meaning => Self::Meaning,
        }
    }
}

/// Search
///
/// Finds posts by the text in their pictures, by what those show, and by title, tags and description. Here `q` is
/// required, and forgives typos, word forms and a wrong word. `"a phrase"` must be there as written, and `-word` must
/// not. A group of reposts is listed once. A walk gives about the best 1,000, and may repeat or skip a post while the
/// store changes.
#[utoipa::path(
    get, path = "/search", tag = "search", params(FilterParams, SearchParams),
    responses((status = 200, description = "The best first", body = Page<SearchResult>))
)]
pub(super) async fn search_posts(call: Call) -> Answer {
    let params = SearchParams {
        count: count(&call.params)?.unwrap_or(10),
        after: call.params.text("after")?.map(str::to_owned),
        saved: call.params.choice("saved", &[("true", true), ("false", false)])?.unwrap_or(false),
        board: call.params.text("board")?.map(str::to_owned),
    };
    let filter = Filter { words: None, ..Filter::read(&call.params)? };
    let typed =
        call.params.text("q")?.ok_or_else(|| Problem::bad_parameter("q", "is missing: say what to look for"))?;
    let query = Query::parse(typed).map_err(|fault| Problem::bad_parameter("q", fault))?;
    call.limit_by_address(Action::Search)?;
    let (scope, paging) =
        (scope(&call, &params, filter).await?, Paging { after: params.after.as_deref(), count: params.count });
    let (hits, media_urls) = (call.search()?.find(query, scope, paging).await?, MediaUrls::new(&call));
    json(&Page::of(hits, |Hit { post, matched }| SearchResult {
        post: Post::new(post, &media_urls),
        matched: matched.places.into_iter().map(Place::from).collect(),
        matched_words: matched.words,
    }))
}

/// A user's mutes do not hold among their own saves.
async fn scope(call: &Call, params: &SearchParams, filter: Filter) -> Result<Scope, Problem> {
    let store = call.store()?;
    let (ids, are_own) = match (&params.board, params.saved) {
        (None, false) => (None, false),
        (None, true) => (Some(saves::ids(call.user()?, None)), true),
        (Some(id), false) => {
            let (owner, board) = boards::get(store, id, call.viewer()).await?;
            (Some(saves::ids(&owner, Some(&board))), call.is_viewer(&owner))
        }
        (Some(_), true) => return Err(Problem::bad_parameter("board", "cannot be given together with `saved`")),
    };
    Ok(Scope { among: store.read(ids).await?, filter: if are_own { filter } else { call.with_mutes(filter) } })
}
