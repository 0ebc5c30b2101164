//! A saved post on further boards than the one that its save names.

use bowerbird_model::PostId;
use bowerbird_store::{IntoQuery, Query, Store, Table};
use serde::{Deserialize, Serialize};

use super::{SAVES, Save, key, saved_among, unsave, write};
use crate::{Denial, User, boards::check_owner, stamp};

/// By the save's key and the board. These lie among the saves, so that one index lists a board. They name no user and
/// no post, which keeps them out of the other indexes and so out of the counts.
pub(super) const PLACEMENTS: Table<Placement> = Table::new(SAVES.name);

#[derive(Serialize, Deserialize)]
pub(super) struct Placement {
    board: String,
    stamp: String,
}

pub(super) fn placements(save_key: &str) -> Query<Vec<(String, Placement)>> {
    PLACEMENTS.all(&format!("{save_key}/"))
}

/// The boards that the user keeps a post on, or `None` if it is not saved.
pub fn boards_of(user: &User, post: PostId) -> Query<Option<Vec<String>>> {
    let key = key(&user.id, post);
    (SAVES.get(&key), placements(&key)).into_query().map(|(save, further)| {
        Some(save?.board.into_iter().chain(further.into_iter().map(|(_, placement)| placement.board)).collect())
    })
}

/// The same for those of the posts that are saved.
pub async fn boards_of_each(
    store: &Store,
    user: &User,
    posts: Vec<PostId>,
) -> Result<Vec<(PostId, Vec<String>)>, Denial> {
    // Few of a page's posts are saved, and this finds them in one lookup.
    let saved = Vec::from_iter(store.read(saved_among(user, posts.into_iter())).await?);
    let boards = store.read(Vec::from_iter(saved.iter().map(|post| boards_of(user, *post)))).await?;
    Ok(saved.into_iter().zip(boards).filter_map(|(post, boards)| Some((post, boards?))).collect())
}

/// Saves the post if it is not saved yet.
pub async fn add_to_board(store: &Store, user: &User, id: PostId, board: &str) -> Result<(), Denial> {
    check_owner(store, user, board).await?;
    match store.read(boards_of(user, id)).await? {
        Some(boards) if boards.iter().any(|own| own == board) => return Ok(()),
        Some(_) => {}
        // On no board at first, so that two requests for different boards both apply.
        None => write(store, user, id, None, false).await?,
    }
    let key = key(&user.id, id);
    PLACEMENTS.put(store, &format!("{key}/{board}"), &Placement { board: board.into(), stamp: stamp() }).await?;
    if store.read(SAVES.get(&key)).await?.is_none() {
        // It was unsaved meanwhile.
        unsave(store, &user.id, id).await?;
    }
    Ok(())
}

/// The post stays saved.
pub async fn remove_from_board(store: &Store, user: &User, id: PostId, board: &str) -> Result<(), Denial> {
    check_owner(store, user, board).await?;
    let key = key(&user.id, id);
    PLACEMENTS.delete(store, vec![format!("{key}/{board}")]).await?;
    let take_off = |save: Save| Save { board: save.board.filter(|own| own != board), ..save };
    Ok(SAVES.update(store, &key, |save| save.map(take_off)).await.map(drop)?)
}
