//! `user` and `key`.

use std::io::{IsTerminal, Write, stdin, stdout};

use anyhow::Context;
use bowerbird_people::{Denial, User, accounts};
use bowerbird_store::{Paging, Store};

use super::{CONNECT_TIMEOUT, existing_store, open_store};
use crate::{UsageError, settings::Settings};

pub(super) async fn add_user(settings: &Settings, name: &str, admin: bool) -> anyhow::Result<()> {
    accounts::check_username(name.trim()).map_err(explain)?;
    let which = if settings.store()?.has_data() { "opening the store" } else { "making a new, empty store" };
    eprintln!("{which} in {}", settings.store_name()?);
    let store = open_store(&settings.store()?, CONNECT_TIMEOUT).await?;
    let user = accounts::register(&store, name, new_password()?, admin).await.map_err(explain)?;
    Ok(writeln!(stdout(), "added the {} {}", if admin { "admin" } else { "user" }, user.name)?)
}

pub(super) async fn reset_password(settings: &Settings, name: &str) -> anyhow::Result<()> {
    let store = existing_store(settings).await?;
    let user = user(&store, name).await?;
    accounts::reset_password(&store, &user, new_password()?).await.map_err(explain)?;
    Ok(writeln!(stdout(), "{} has a new password, and is logged out everywhere; API keys stay valid", user.name)?)
}

pub(super) async fn set_admin(settings: &Settings, name: &str, admin: bool) -> anyhow::Result<()> {
    let store = existing_store(settings).await?;
    let user = accounts::set_standing(&store, &user(&store, name).await?, Some(admin), admin.then_some(false)).await?;
    Ok(writeln!(stdout(), "{} is {}", user.name, if admin { "an admin" } else { "a plain user" })?)
}

pub(super) async fn list(settings: &Settings) -> anyhow::Result<()> {
    let (store, mut after) = (existing_store(settings).await?, None);
    loop {
        let page = accounts::list(&store, Paging { after: after.as_deref(), count: 1000 }).await?;
        for User { name, admin, suspended, .. } in page.items {
            let (role, state) = (if admin { "admin" } else { "user" }, if suspended { ", suspended" } else { "" });
            writeln!(stdout(), "{name:32}  {role}{state}")?;
        }
        let Some(next) = page.next else { return Ok(()) };
        after = Some(next);
    }
}

pub(super) async fn add_key(settings: &Settings, name: &str, read_only: bool) -> anyhow::Result<()> {
    let store = existing_store(settings).await?;
    let (token, _) = accounts::add_key(&store, &user(&store, name).await?, "command line", read_only).await?;
    Ok(writeln!(stdout(), "{token}")?)
}

async fn user(store: &Store, name: &str) -> anyhow::Result<User> {
    store
        .read(accounts::by_name(name))
        .await?
        .with_context(|| format!("there is no user `{name}`; `bowerbird user add` makes one"))
}

/// A name or password that breaks the rules is bad usage.
fn explain(denial: Denial) -> anyhow::Error {
    if let Denial::Invalid(..) = denial { UsageError(denial.to_string()).into() } else { denial.into() }
}

fn new_password() -> anyhow::Result<String> {
    if !stdin().is_terminal() {
        return read_line();
    }
    let password = ask("Password: ")?;
    anyhow::ensure!(ask("Once more: ")? == password, UsageError("the two passwords differ".into()));
    Ok(password)
}

fn ask(prompt: &str) -> anyhow::Result<String> {
    rpassword::prompt_password(prompt).context("cannot ask for a password on this terminal; pipe it in instead")
}

fn read_line() -> anyhow::Result<String> {
    Ok(stdin().lines().next().transpose()?.unwrap_or_default().trim_start_matches('\u{feff}').to_owned())
}
