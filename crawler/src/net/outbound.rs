//! Clients for posting to other services, behind the same guard as the crawler's.

use std::{sync::OnceLock, time::Duration};

use reqwest::{Client, redirect::Policy};
use url::Url;

use super::{
    NetSettings,
    guard::{Guard, Unguarded},
    no_client,
};
use crate::fault::Fault;

pub struct Outbound {
    connect_timeout: Duration,
    allow_private_hosts: bool,
    guard: Guard,
    /// Each is made when it is first needed, since its certificates take time and memory.
    trusting: OnceLock<Result<Client, Fault>>,
    guarded: OnceLock<Result<Client, Fault>>,
}

impl Outbound {
    pub fn new(&NetSettings { connect_timeout, allow_private_hosts, .. }: &NetSettings) -> Self {
        let (trusting, guarded) = Default::default();
        Self { connect_timeout, allow_private_hosts, guard: Guard::from_env(), trusting, guarded }
    }

    /// An address that is `restricted` was typed into the web page, and may not be private.
    ///
    /// The client follows no redirect. It reuses no connection either: one that the other side has closed meanwhile
    /// would leave it unknown whether the request arrived.
    pub fn client(&self, url: &Url, restricted: bool) -> Result<Client, Fault> {
        let builder =
            Client::builder().redirect(Policy::none()).connect_timeout(self.connect_timeout).pool_max_idle_per_host(0);
        if self.allow_private_hosts || !restricted {
            return self.trusting.get_or_init(|| builder.dns_resolver(Unguarded).build().map_err(no_client)).clone();
        }
        self.guard.check(url)?;
        self.guarded.get_or_init(|| builder.dns_resolver(self.guard.clone()).build().map_err(no_client)).clone()
    }
}
