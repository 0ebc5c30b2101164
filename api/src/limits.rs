//! How often one client may do the things that cost us most. Each node counts for itself.

use std::{net::IpAddr, num::NonZeroU32, time::Duration};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};

use crate::{call::Call, problem::Problem};

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// By address, as are the next three. Anything that checks a password.
    Login,
    Register,
    PictureSearch,
    Search,
    /// By user. Enough for a whole album at once.
    Upload,
    /// By API key.
    Shorten,
}

/// For each action in turn: how many at once, and the time in which one comes back.
const QUOTAS: [(u32, Duration); 6] = [
    (10, Duration::from_secs(6)),
    (10, Duration::from_secs(60)),
    (30, Duration::from_secs(1)),
    (60, Duration::from_millis(500)),
    (1000, Duration::from_secs(1)),
    (100, Duration::from_secs(1)),
];

pub(crate) struct Limits(Vec<DefaultKeyedRateLimiter<String>>);

impl Limits {
    pub(crate) fn new() -> Self {
        let quota = |(burst, period)| Some(Quota::with_period(period)?.allow_burst(NonZeroU32::new(burst)?));
        Self(QUOTAS.into_iter().filter_map(quota).map(RateLimiter::keyed).collect())
    }

    /// Forgets the clients that have been quiet.
    pub(crate) fn sweep(&self) {
        for limiter in &self.0 {
            limiter.retain_recent();
            limiter.shrink_to_fit();
        }
    }
}

impl Call {
    pub(crate) fn limit(&self, action: Action, key: &str) -> Result<(), Problem> {
        let limiter = &self.app.limits.0[action as usize];
        match self.app.settings.rate_limits.then(|| limiter.check_key(&key.to_owned())) {
            Some(Err(later)) => {
                Err(Problem::too_many("too many requests", later.wait_time_from(limiter.clock().now()).as_secs() + 1))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn limit_by_address(&self, action: Action) -> Result<(), Problem> {
        let network = match self.client_address() {
            IpAddr::V4(address) => address.to_string(),
            // One household has a whole /64.
            IpAddr::V6(address) => format!("{:x}", address.to_bits() >> 64),
        };
        self.limit(action, &network)
    }
}
