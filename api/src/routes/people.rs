//! What admins do with accounts, and the invitations that lead to new ones.

use bowerbird_people::{
    User,
    accounts::{self, invitations},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    paging::PageParams,
    sessions::{Session, logged_in},
    users::user_in_path,
};
use crate::{
    call::{Answer, Call, created, done, json},
    limits::Action,
    wire::Page,
};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Account {
    username: String,
    admin: bool,
    /// No session, key or shared post of the user's works.
    suspended: bool,
    created_at: i64,
}

impl From<User> for Account {
    fn from(user: User) -> Self {
        Self { username: user.name, admin: user.admin, suspended: user.suspended, created_at: user.created }
    }
}

/// What is absent stays as it is.
#[derive(Deserialize, ToSchema)]
struct AccountChange {
    admin: Option<bool>,
    suspended: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct NewInvitation {
    /// Whom it is for.
    #[schema(max_length = 100)]
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Invitation {
    id: String,
    note: String,
    created_at: i64,
    expires_at: i64,
    /// It is shown only when the invitation is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
}

impl Invitation {
    fn new(
        invitations::Invitation { id, note, created, expires, .. }: invitations::Invitation,
        url: Option<String>,
    ) -> Self {
        Self { id, note, created_at: created, expires_at: expires, url }
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ResetOffer {
    url: String,
    expires_at: i64,
}

#[derive(Deserialize, ToSchema)]
struct PasswordReset {
    /// From the address that an admin gave you.
    token: String,
    #[schema(min_length = 8, max_length = 256)]
    password: String,
}

/// Every account
#[utoipa::path(
    get, path = "/api/v1/users", tag = "admin", params(PageParams),
    responses((status = 200, description = "By name", body = Page<Account>))
)]
pub(super) async fn list_users(call: Call) -> Answer {
    json(&Page::of(accounts::list(call.store()?, PageParams::read(&call)?.paging()).await?, Account::from))
}

/// Promote, demote, suspend or reinstate
///
/// The last admin is refused with 409.
#[utoipa::path(
    patch, path = "/api/v1/users/{name}", tag = "admin", params(("name" = String, Path)),
    request_body = AccountChange, responses((status = 200, description = "The account", body = Account))
)]
pub(super) async fn change_user(call: Call) -> Answer {
    let (user, AccountChange { admin, suspended }) = (user_in_path(&call).await?, call.fields().await?);
    json(&Account::from(accounts::set_standing(call.store()?, &user, admin, suspended).await?))
}

/// Delete an account with all its data
///
/// The last admin is refused with 409.
#[utoipa::path(
    delete, path = "/api/v1/users/{name}", tag = "admin", params(("name" = String, Path)),
    responses((status = 204, description = "Done"))
)]
pub(super) async fn delete_user(call: Call) -> Answer {
    accounts::delete(call.store()?, &user_in_path(&call).await?).await?;
    done()
}

/// Let a user choose a new password
///
/// The address works once, for two days. The old password works until then.
#[utoipa::path(
    post, path = "/api/v1/users/{name}/password-reset", tag = "admin", params(("name" = String, Path)),
    responses((status = 201, description = "The address to pass on", body = ResetOffer))
)]
pub(super) async fn offer_password_reset(call: Call) -> Answer {
    let (token, offer) = invitations::offer_reset(call.store()?, call.user()?, &user_in_path(&call).await?).await?;
    created(&ResetOffer { url: format!("{}/reset?token={token}", call.origin()), expires_at: offer.expires })
}

/// Choose a new password
///
/// It ends your other sessions.
#[utoipa::path(
    post, path = "/api/v1/password-resets", tag = "accounts", request_body = PasswordReset,
    responses((status = 201, description = "A session of one day", body = Session))
)]
pub(super) async fn reset_password(call: Call) -> Answer {
    let PasswordReset { token, password } = call.fields().await?;
    call.limit_by_address(Action::Login)?;
    logged_in(&call, &invitations::reset(call.store()?, &token, password).await?).await
}

/// The open invitations
#[utoipa::path(
    get, path = "/api/v1/invitations", tag = "admin", params(PageParams),
    responses((status = 200, description = "The newest first", body = Page<Invitation>))
)]
pub(super) async fn list_invitations(call: Call) -> Answer {
    let open = invitations::list(call.store()?).await?.into_iter().map(|invitation| Invitation::new(invitation, None));
    let (open, next) = PageParams::read(&call)?.slice(open.collect(), |invitation| &invitation.id)?;
    json(&Page::new(open, next))
}

/// Invite somebody
///
/// The address makes one account, within seven days.
#[utoipa::path(
    post, path = "/api/v1/invitations", tag = "admin", request_body = Option<NewInvitation>,
    responses((status = 201, description = "The invitation, with its address", body = Invitation))
)]
pub(super) async fn invite(call: Call) -> Answer {
    let NewInvitation { note } = call.fields().await?;
    let (token, invitation) = invitations::invite(call.store()?, call.user()?, &note.unwrap_or_default()).await?;
    created(&Invitation::new(invitation, Some(format!("{}/register?invitation={token}", call.origin()))))
}

/// Withdraw an invitation
#[utoipa::path(
    delete, path = "/api/v1/invitations/{id}", tag = "admin", params(("id" = String, Path)),
    responses((status = 204, description = "Done"))
)]
pub(super) async fn withdraw_invitation(call: Call) -> Answer {
    invitations::withdraw(call.store()?, &call.path[0]).await?;
    done()
}
