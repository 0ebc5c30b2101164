//! The models behind the search, and how much they have read.

use bowerbird_search::{ModelState, ModelStatus};
use serde::Serialize;
use utoipa::ToSchema;
use warp::{Reply, http::StatusCode};

use crate::{
    call::{Answer, Call, json},
    problem::Problem,
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SearchStatus {
    /// As the node that answers has them.
    models: Vec<Model>,
    /// What installing all that is missing would download.
    download_bytes: u64,
    /// Null unless this node is installing models.
    download: Option<Download>,
    /// The posts that still wait to be read.
    unread_count: u64,
    /// The posts in this node's index.
    indexed_count: u64,
    /// The index is still being built, so a search may miss posts.
    indexing: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Model {
    /// `text` reads the words in pictures, and `meaning` knows what they show.
    name: &'static str,
    /// `absent`, `installing`, `installed` or `failed`.
    state: &'static str,
    /// Why it could not be installed or loaded. Only an admin is told.
    error: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Download {
    done_bytes: u64,
    total_bytes: u64,
}

async fn status(call: &Call) -> Result<SearchStatus, Problem> {
    let (status, is_admin) = (call.search()?.status().await?, call.viewer().is_some_and(|viewer| viewer.admin));
    let model = |ModelStatus { model, state }| {
        let (state, error) = match state {
            ModelState::Absent => ("absent", None),
            ModelState::Installing => ("installing", None),
            ModelState::Installed => ("installed", None),
            ModelState::Failed(cause) => ("failed", is_admin.then_some(cause)),
        };
        Model { name: model.name(), state, error }
    };
    Ok(SearchStatus {
        models: status.models.into_iter().map(model).collect(),
        download_bytes: status.download_bytes,
        download: status.download.map(|(done_bytes, total_bytes)| Download { done_bytes, total_bytes }),
        unread_count: status.unread,
        indexed_count: status.indexed,
        indexing: status.indexing,
    })
}

/// What the search can find yet
#[utoipa::path(
    get, path = "/api/v1/search/status", tag = "search",
    responses((status = 200, description = "The models, and how much is unread", body = SearchStatus))
)]
pub(super) async fn get_search_status(call: Call) -> Answer {
    json(&status(&call).await?)
}

/// Install the models
///
/// For admins. Every running node downloads the models that it lacks from their makers, and mends damaged ones.
#[utoipa::path(
    post, path = "/api/v1/search/models", tag = "search",
    responses((status = 202, description = "It has begun", body = SearchStatus))
)]
pub(super) async fn install_models(call: Call) -> Answer {
    call.search()?.request_models().await?;
    Ok(warp::reply::with_status(warp::reply::json(&status(&call).await?), StatusCode::ACCEPTED).into_response())
}
