//! What admins do to accounts. An install that has an admin always keeps one.

use bowerbird_store::{Page, PageError, Paging, Result, Store};

use super::{USERS, User, by_id, invitations, update};
use crate::Denial;

const CHUNK: usize = 1000;
const LAST_ADMIN: Denial = Denial::Conflict("this is the last admin; make somebody else an admin first");

/// By name.
pub async fn list(store: &Store, paging: Paging<'_>) -> Result<Page<User>, PageError> {
    let page = store.page("users", paging, |after, limit| USERS.page("", after, limit), |(key, _)| key).await?;
    Ok(page.filter_map(|(_, user)| Some(user)))
}

pub(super) async fn any_admin(store: &Store, except: Option<&User>) -> Result<bool> {
    let mut after = String::new();
    loop {
        let mut users = store.read(USERS.page("", &after, CHUNK)).await?;
        if users.iter().any(|(_, user)| user.is_active_admin() && except.is_none_or(|except| except.id != user.id)) {
            return Ok(true);
        }
        let Some((last, _)) = users.pop() else { return Ok(false) };
        after = last;
    }
}

/// Promotes, demotes, suspends or reinstates. What is `None` stays as it is.
pub async fn set_standing(
    store: &Store,
    user: &User,
    admin: Option<bool>,
    suspended: Option<bool>,
) -> Result<User, Denial> {
    let user = store.read(by_id(&user.id)).await?.ok_or(Denial::Unknown("user"))?;
    let steps_down = user.is_active_admin() && (admin == Some(false) || suspended == Some(true));
    if steps_down && !any_admin(store, Some(&user)).await? {
        return Err(LAST_ADMIN);
    }
    let apply = |user: &mut User| {
        (user.admin, user.suspended) = (admin.unwrap_or(user.admin), suspended.unwrap_or(user.suspended));
    };
    let changed = update(store, &user, apply).await?;
    // The other admin may have stepped down at the same moment.
    if steps_down && !any_admin(store, None).await? {
        update(store, &user, |user| (user.admin, user.suspended) = (true, false)).await?;
        return Err(LAST_ADMIN);
    }
    if changed.is_active_admin() {
        invitations::end_setup(store).await?;
    }
    Ok(changed)
}
