//! Named collections of saves.

use bowerbird_people::{User, boards};
use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{paging::PageParams, saves::saved_page, users::user_in_path};
use crate::{
    call::{Answer, Call, created, done, json},
    problem::Problem,
    wire::{MediaUrls, Page, PostPage},
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Board {
    id: String,
    name: String,
    /// Only its owner sees it.
    private: bool,
    /// The owner's.
    username: String,
    created_at: i64,
    posts_count: u64,
    /// The thumbnail of a post saved lately, never an NSFW one.
    cover_url: Option<String>,
}

impl Board {
    async fn new(call: &Call, owner: &User, board: boards::Board) -> Result<Self, Problem> {
        let boards::Contents { posts: posts_count, cover } = boards::contents(call.store()?, owner, &board).await?;
        let cover_url = cover.map(|name| MediaUrls::new(call).file(name));
        let boards::Board { id, name, private, created: created_at } = board;
        Ok(Self { id, name, private, username: owner.name.clone(), created_at, posts_count, cover_url })
    }
}

#[derive(Deserialize, ToSchema)]
struct BoardFields {
    /// Unique among your boards. A new board needs one.
    #[schema(min_length = 1, max_length = 100)]
    name: Option<String>,
    /// A new board is public by default.
    private: Option<bool>,
}

async fn boards_page(call: &Call, owner: &User, boards: Vec<boards::Board>) -> Answer {
    let (boards, next) = PageParams::read(call)?.slice(boards, |board| &board.id)?;
    json(&Page::new(try_join_all(boards.into_iter().map(|board| Board::new(call, owner, board))).await?, next))
}

/// Your boards
#[utoipa::path(
    get, path = "/api/v1/boards", tag = "saves", params(PageParams),
    responses((status = 200, description = "In the order they were made", body = Page<Board>))
)]
pub(super) async fn list_own_boards(call: Call) -> Answer {
    let user = call.user()?;
    boards_page(&call, user, call.store()?.read(boards::own(&user.id)).await?).await
}

/// A user's public boards
#[utoipa::path(
    get, path = "/api/v1/users/{name}/boards", tag = "saves", params(("name" = String, Path), PageParams),
    responses((status = 200, description = "In the order they were made", body = Page<Board>))
)]
pub(super) async fn list_boards(call: Call) -> Answer {
    let user = user_in_path(&call).await?;
    boards_page(&call, &user, call.store()?.read(boards::public(&user.id)).await?).await
}

/// Make a board
#[utoipa::path(
    post, path = "/api/v1/boards", tag = "saves", request_body = BoardFields,
    responses((status = 201, description = "The board", body = Board))
)]
pub(super) async fn add_board(call: Call) -> Answer {
    let (user, BoardFields { name, private }) = (call.user()?, call.fields().await?);
    let board = boards::add(call.store()?, user, &name.unwrap_or_default(), private.unwrap_or(false)).await?;
    created(&Board::new(&call, user, board).await?)
}

/// One board
#[utoipa::path(
    get, path = "/api/v1/boards/{id}", tag = "saves", params(("id" = String, Path)),
    responses((status = 200, description = "The board", body = Board))
)]
pub(super) async fn get_board(call: Call) -> Answer {
    let (owner, board) = boards::get(call.store()?, &call.path[0], call.viewer()).await?;
    json(&Board::new(&call, &owner, board).await?)
}

/// A board's posts
#[utoipa::path(
    get, path = "/api/v1/boards/{id}/posts", tag = "saves", params(("id" = String, Path), PageParams),
    responses((status = 200, description = "The latest saved first", body = PostPage))
)]
pub(super) async fn list_board_posts(call: Call) -> Answer {
    let (owner, board) = boards::get(call.store()?, &call.path[0], call.viewer()).await?;
    saved_page(&call, &owner, Some(&board)).await
}

/// Rename a board, or change who sees it
#[utoipa::path(
    patch, path = "/api/v1/boards/{id}", tag = "saves", params(("id" = String, Path)),
    request_body = BoardFields, responses((status = 200, description = "The board", body = Board))
)]
pub(super) async fn change_board(call: Call) -> Answer {
    let (user, BoardFields { name, private }) = (call.user()?, call.fields().await?);
    let board = boards::change(call.store()?, user, &call.path[0], name.as_deref(), private).await?;
    json(&Board::new(&call, user, board).await?)
}

/// Delete a board
///
/// Its posts stay saved.
#[utoipa::path(
    delete, path = "/api/v1/boards/{id}", tag = "saves", params(("id" = String, Path)),
    responses((status = 204, description = "Done"))
)]
pub(super) async fn delete_board(call: Call) -> Answer {
    boards::delete(call.store()?, call.user()?, &call.path[0]).await?;
    done()
}
