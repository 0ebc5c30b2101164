//! The ways in which a site misbehaves, and when.

use std::{io::Write, sync::LazyLock};

use flate2::{Compression, write::GzEncoder};

use crate::{
    formats::Route,
    wire::{Delivery, Request, Response},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// An error page with this status.
    Status(u16),
    /// 429, with `Retry-After` in seconds.
    RetryAfter(u32),
    /// A "prove that you are human" page with status 200.
    BlockPage,
    RedirectLoop,
    RedirectTo(String),
    /// Gives the first page whatever the cursor, so the next cursor is always the same.
    RepeatCursor,
    /// Half of the body, then silence until the client hangs up.
    Stall,
    /// Half of the body, then the connection closes.
    CutOff,
    /// A few kilobytes that inflate to 40 MiB.
    GzipBomb,
    /// The right reply, with these headers added.
    Headers(Vec<(&'static str, &'static str)>),
}

/// The requests that a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Pages,
    /// Every page but the newest.
    OlderPages,
    /// The pages of single posts.
    Details,
    Files,
    /// The files of the post with this id.
    FilesOf(u64),
}

impl Target {
    pub(crate) fn covers(self, route: Route) -> bool {
        match (self, route) {
            (Self::Pages, Route::Page(_)) | (Self::Details, Route::Detail(_)) | (Self::Files, Route::File(..)) => true,
            (Self::OlderPages, Route::Page(cursor)) => cursor.is_some(),
            (Self::FilesOf(wanted), Route::File(id, _)) => wanted == id,
            _ => false,
        }
    }
}

impl Fault {
    /// Turns the right reply into the faulty one.
    pub(crate) fn spoil(self, request: &Request, right: Response) -> Response {
        let notice = |status, text: &str| {
            Response::new(status, "text/html", format!("<!doctype html><title>{text}</title><h1>{text}</h1>"))
        };
        match self {
            Self::Status(status) => notice(status, "Something went wrong"),
            Self::RetryAfter(seconds) => notice(429, "Slow down").with("retry-after", seconds),
            Self::BlockPage => notice(200, "Please confirm that you are human"),
            Self::RedirectLoop => Response::empty(302).with("location", &request.url),
            Self::RedirectTo(url) => Response::empty(302).with("location", url),
            Self::RepeatCursor => right,
            Self::Stall => Response { delivery: Delivery::HalfThenSilence, ..right },
            Self::CutOff => Response { delivery: Delivery::HalfThenClose, ..right },
            Self::GzipBomb => Response::new(200, "application/json", BOMB.clone()).with("content-encoding", "gzip"),
            Self::Headers(headers) => headers.into_iter().fold(right, |reply, (name, value)| reply.with(name, value)),
        }
    }
}

static BOMB: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(&vec![b' '; 40 << 20]).and_then(|()| gzip.finish()).expect("writing to memory cannot fail")
});

/// The faults that a site has been told to show.
#[derive(Default)]
pub(crate) struct Plan {
    /// With the number of times that each is still to strike.
    pub(crate) targeted: Vec<(Target, Fault, usize)>,
    /// With the share of requests to spoil.
    pub(crate) random: Option<(fastrand::Rng, f64)>,
}

impl Plan {
    pub(crate) fn next(&mut self, route: Route) -> Option<Fault> {
        let due = self.targeted.iter_mut().find(|(target, _, times)| *times > 0 && target.covers(route));
        if let Some((_, fault, times)) = due {
            *times -= 1;
            return Some(fault.clone());
        }
        let (rng, share) = self.random.as_mut()?;
        if rng.f64() >= *share {
            return None;
        }
        rng.choice([
            Fault::Status(403),
            Fault::Status(500),
            Fault::Status(503),
            Fault::RetryAfter(1),
            Fault::BlockPage,
            Fault::RedirectLoop,
            Fault::Stall,
            Fault::CutOff,
        ])
    }
}
