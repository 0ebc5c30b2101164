//! What users say and show of themselves.

use bowerbird_store::Store;
use serde::{Deserialize, Serialize};

use super::{Caller, User, credentials, passwords, update};
use crate::{Denial, input};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub first_name: String,
    pub last_name: String,
    pub description: String,
    pub website: Option<String>,
}

/// What is `None` stays as it is.
#[derive(Default)]
pub struct ProfileChange {
    pub first_name: Option<String>,
    pub last_name: Option<String>,
    pub description: Option<String>,
    /// Empty removes it.
    pub website: Option<String>,
    /// A new one, which ends the user's other sessions.
    pub password: Option<String>,
    pub current_password: Option<String>,
}

pub async fn change_profile(store: &Store, caller: &Caller, change: ProfileChange) -> Result<User, Denial> {
    let first_name = change.first_name.map(|name| input::line("firstName", &name, 100)).transpose()?;
    let last_name = change.last_name.map(|name| input::line("lastName", &name, 100)).transpose()?;
    let description = change.description.map(|text| input::text("description", &text, 1000)).transpose()?;
    let website = change.website.map(|url| input::web_address("website", &url)).transpose()?;
    let mut password_hash = None;
    if let Some(password) = change.password {
        let missing = || Denial::invalid("currentPassword", "is needed to change the password");
        let current = change.current_password.ok_or_else(missing)?;
        if !passwords::verify(current, Some(caller.user.password_hash.clone())).await? {
            return Err(Denial::Forbidden("`currentPassword` is wrong"));
        }
        password_hash = Some(passwords::hash(password).await?);
    }
    let apply = |user: &mut User| {
        input::set(&mut user.profile.first_name, &first_name);
        input::set(&mut user.profile.last_name, &last_name);
        input::set(&mut user.profile.description, &description);
        input::set(&mut user.profile.website, &website);
        input::set(&mut user.password_hash, &password_hash);
    };
    let user = update(store, &caller.user, apply).await?;
    if password_hash.is_some() {
        credentials::carry_over(store, caller, &user).await?;
    }
    Ok(user)
}
