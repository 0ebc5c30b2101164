//! A takedown reaches what people have made of the picture, too.

use bowerbird_catalog::removal::{self, Takedown};
use bowerbird_model::Post;
use bowerbird_store::Store;

use crate::{
    Denial, User,
    accounts::avatars::{remove_avatar, showing},
};

/// All that a takedown would destroy.
pub struct Plan {
    pub posts: Vec<Post>,
    /// Those who would lose their avatar.
    pub users: Vec<User>,
}

pub async fn plan(store: &Store, targets: Vec<Post>) -> Result<Plan, Denial> {
    let posts = removal::doomed(store, targets.clone()).await?;
    // The other pictures of a gallery that has to go are not what is taken down.
    let mut meant = posts.clone();
    meant.retain(|post| targets.iter().any(|target| target.group_id() == post.group_id()));
    Ok(Plan { users: showing(store, &meant).await?, posts })
}

/// Also returns those who lost their avatar. These go first, so that the takedown can be asked for again after a crash.
pub async fn take_down(store: &Store, targets: Vec<Post>) -> Result<(Takedown, Vec<User>), Denial> {
    let users = plan(store, targets.clone()).await?.users;
    for user in &users {
        remove_avatar(store, user).await?;
    }
    Ok((removal::take_down(store, targets).await?, users))
}
