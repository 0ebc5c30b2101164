//! robots.txt, as RFC 9309 has it.

use std::time::{Duration, Instant};

use bowerbird_sources::PageKind;
use texting_robots::Robot;
use url::Url;

use super::{Lane, SourceClient, with_retries};
use crate::fault::{Fault, Kind};

const LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// What lies beyond is ignored.
const MAX_BYTES: usize = 500 << 10;

pub(super) struct Rules {
    /// `None` allows everything.
    robot: Option<Robot>,
    fetched: Instant,
}

impl SourceClient {
    pub(super) async fn check_robots(&self, url: &Url, page: PageKind) -> Result<(), Fault> {
        if !self.source.site.obeys_robots(page) {
            return Ok(());
        }
        let host = self.net.host(url);
        let mut rules = host.robots.lock().await;
        if rules.as_ref().is_none_or(|rules| rules.fetched.elapsed() > LIFETIME) {
            *rules = Some(Rules { robot: with_retries(|| self.fetch_robots(url)).await?, fetched: Instant::now() });
        }
        let Some(robot) = rules.as_ref().and_then(|rules| rules.robot.as_ref()) else { return Ok(()) };
        if !robot.allowed(url.as_str()) {
            let why =
                format!("forbids {} in its robots.txt; if you have its permission, set `robots = false`", url.path());
            return Err(Fault::at(Kind::Blocked, url, why));
        }
        if let Some(delay) = robot.delay.filter(|delay| *delay > 0.0) {
            drop(host.limit(Lane::Pages, "/robots.txt", f64::from(delay).recip()).await);
        }
        Ok(())
    }

    async fn fetch_robots(&self, page: &Url) -> Result<Option<Robot>, Fault> {
        let url = page.join("/robots.txt").map_err(|error| Kind::Unreadable.because(error))?;
        let mut transfer = self.send(url.into(), Lane::Pages).await?;
        if !transfer.status().is_success() {
            return Ok(None);
        }
        let mut text = Vec::new();
        while text.len() < MAX_BYTES
            && let Some(chunk) = transfer.chunk().await?
        {
            text.extend_from_slice(&chunk);
        }
        text.truncate(MAX_BYTES);
        Ok(Robot::new("Bowerbird", &text).ok())
    }
}
