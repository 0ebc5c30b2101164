//! Logging in and out, and API keys.

use bowerbird_people::{
    User,
    accounts::{self, SESSION_SECONDS},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::paging::PageParams;
use crate::{
    call::{Answer, Call, created, done, json},
    limits::Action,
    wire::Page,
};

#[derive(Deserialize, ToSchema)]
struct Login {
    username: String,
    password: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Session {
    /// For `Authorization: Bearer`. The reply sets it as a cookie too.
    token: String,
    /// Each use moves this to a day later.
    expires_at: i64,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct NewKey {
    /// To tell it from your others.
    #[schema(max_length = 100)]
    name: Option<String>,
    /// It can change nothing and call no admin's route, and it also works as `?key=`, for feed readers.
    read_only: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ApiKey {
    id: String,
    name: String,
    read_only: bool,
    created_at: i64,
    /// For `Authorization: Bearer`. It is shown only when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

impl ApiKey {
    fn new(key: accounts::ApiKey, token: Option<String>) -> Self {
        Self { id: key.id, name: key.name, read_only: key.read_only, created_at: key.created, token }
    }
}

/// Log in
#[utoipa::path(
    post, path = "/api/v1/sessions", tag = "accounts", request_body = Login,
    responses((status = 201, description = "A session of one day", body = Session))
)]
pub(super) async fn log_in(call: Call) -> Answer {
    let Login { username, password } = call.fields().await?;
    call.limit_by_address(Action::Login)?;
    session(&call, accounts::log_in(call.store()?, &username, password).await?)
}

/// For a user who has just proved who they are.
pub(super) async fn logged_in(call: &Call, user: &User) -> Answer {
    session(call, accounts::open_session(call.store()?, user).await?)
}

fn session(call: &Call, token: String) -> Answer {
    call.set_cookie(Some(&token));
    created(&Session { token, expires_at: bowerbird_model::now() + SESSION_SECONDS })
}

/// Log out
///
/// Ends the session, or revokes the key, that this request comes with.
#[utoipa::path(delete, path = "/api/v1/sessions/current", tag = "accounts", responses((status = 204, description = "Done")))]
pub(super) async fn log_out(call: Call) -> Answer {
    accounts::log_out(call.store()?, call.caller()?).await?;
    call.set_cookie(None);
    done()
}

/// Your API keys
#[utoipa::path(
    get, path = "/api/v1/me/keys", tag = "accounts", params(PageParams),
    responses((status = 200, description = "The newest first", body = Page<ApiKey>))
)]
pub(super) async fn list_keys(call: Call) -> Answer {
    let keys = accounts::keys(call.store()?, call.user()?).await?.into_iter().map(|key| ApiKey::new(key, None));
    let (keys, next) = PageParams::read(&call)?.slice(keys.collect(), |key| &key.id)?;
    json(&Page::new(keys, next))
}

/// Make an API key
#[utoipa::path(
    post, path = "/api/v1/me/keys", tag = "accounts", request_body = Option<NewKey>,
    responses((status = 201, description = "The key, with its token", body = ApiKey))
)]
pub(super) async fn add_key(call: Call) -> Answer {
    let (user, NewKey { name, read_only }) = (call.user()?, call.fields().await?);
    let (token, key) =
        accounts::add_key(call.store()?, user, &name.unwrap_or_default(), read_only == Some(true)).await?;
    created(&ApiKey::new(key, Some(token)))
}

/// Revoke an API key
#[utoipa::path(
    delete, path = "/api/v1/me/keys/{id}", tag = "accounts", params(("id" = String, Path)),
    responses((status = 204, description = "Done"))
)]
pub(super) async fn revoke_key(call: Call) -> Answer {
    accounts::revoke_key(call.store()?, call.user()?, &call.path[0]).await?;
    done()
}
