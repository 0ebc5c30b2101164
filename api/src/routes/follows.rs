//! Following users, sources and tags.

use bowerbird_crawler::state::source_list;
use bowerbird_people::{
    Denial,
    follows::{self, Person, Target},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{paging::PageParams, users::user_in_path};
use crate::{
    call::{Answer, Call, done, json},
    problem::Problem,
    wire::Page,
};

#[derive(Serialize, ToSchema)]
struct UserName {
    id: String,
    username: String,
}

#[derive(Serialize, ToSchema)]
struct Follow {
    /// `user`, `source` or `tag`.
    r#type: &'static str,
    /// The username, the source's id or the tag.
    name: String,
}

fn people(people: bowerbird_store::Page<Person>) -> Answer {
    json(&Page::of(people, |person| UserName { id: person.id, username: person.name }))
}

/// Who follows a user
#[utoipa::path(
    get, path = "/api/v1/users/{name}/followers", tag = "follows", params(("name" = String, Path), PageParams),
    responses((status = 200, description = "The latest first", body = Page<UserName>))
)]
pub(super) async fn list_followers(call: Call) -> Answer {
    let paging = PageParams::read(&call)?;
    people(follows::followers(call.store()?, &user_in_path(&call).await?, paging.paging()).await?)
}

/// The users that a user follows
#[utoipa::path(
    get, path = "/api/v1/users/{name}/following", tag = "follows", params(("name" = String, Path), PageParams),
    responses((status = 200, description = "In no particular order", body = Page<UserName>))
)]
pub(super) async fn list_followed_users(call: Call) -> Answer {
    let paging = PageParams::read(&call)?;
    people(follows::followed_users(call.store()?, &user_in_path(&call).await?, paging.paging()).await?)
}

/// All that you follow
#[utoipa::path(
    get, path = "/api/v1/me/following", tag = "follows", params(PageParams),
    responses((status = 200, description = "Sources, then tags, then users", body = Page<Follow>))
)]
pub(super) async fn list_follows(call: Call) -> Answer {
    let (user, paging) = (call.user()?, PageParams::read(&call)?);
    let targets = follows::targets(call.store()?, user, paging.paging()).await?;
    let follow = |target| match target {
        Target::User(person) => Follow { r#type: "user", name: person.name },
        Target::Source(name) => Follow { r#type: "source", name },
        Target::Tag(name) => Follow { r#type: "tag", name },
    };
    json(&Page::of(targets, follow))
}

async fn user(call: &Call) -> Result<Target, Problem> {
    Ok(Target::User((&user_in_path(call).await?).into()))
}

async fn source(call: &Call) -> Result<Target, Problem> {
    Ok(Target::Source(source_list::find(call.store()?, &call.path[0]).await?.ok_or(Denial::Unknown("source"))?.id))
}

async fn tag(call: &Call) -> Result<Target, Problem> {
    Ok(Target::tag(&call.path[0])?)
}

async fn set_following(call: &Call, target: impl Future<Output = Result<Target, Problem>>, on: bool) -> Answer {
    let (store, user, target) = (call.store()?, call.user()?, target.await?);
    if on {
        follows::follow(store, user, target).await?;
    } else {
        follows::unfollow(store, user, &target).await?;
    }
    done()
}

/// The two routes for one kind of target.
macro_rules! follow_routes {
    ($follow:ident, $unfollow:ident, $path:literal, $parameter:literal, $target:ident) => {
        /// Follow
        ///
        /// Following twice is following once.
        #[utoipa::path(
                                            put, path = $path, tag = "follows", params(($parameter = String, Path)),
                                            responses((status = 204, description = "Done"))
                                        )]
        pub(super) async fn $follow(call: Call) -> Answer {
            set_following(&call, $target(&call), true).await
        }

        /// Unfollow
        #[utoipa::path(
                                            delete, path = $path, tag = "follows", params(($parameter = String, Path)),
                                            responses((status = 204, description = "Done"))
                                        )]
        pub(super) async fn $unfollow(call: Call) -> Answer {
            set_following(&call, $target(&call), false).await
        }
    };
}

follow_routes!(follow_user, unfollow_user, "/api/v1/me/following/users/{name}", "name", user);
follow_routes!(follow_source, unfollow_source, "/api/v1/me/following/sources/{id}", "id", source);
follow_routes!(follow_tag, unfollow_tag, "/api/v1/me/following/tags/{tag}", "tag", tag);
