//! What a redirect needs beside the store: a cache of targets, and the counting of clicks off its path.

mod counter;
mod redirects;
mod visitor;

pub(crate) use counter::{Click, Counter};
pub(crate) use redirects::Redirects;
