//! Simulated sites and chat services on loopback, for tests, benchmarks and `bowerbird demo`.
//!
//! A [`Site`] serves pages in a real site's format, and its files from the same origin. It can be told to
//! publish, to change its posts and to misbehave. A [`Chat`] receives what is delivered. This crate is internal to
//! Bowerbird and has no stable API.

mod art;
mod chat;
mod demo;
mod fault;
mod file;
mod formats;
mod post;
mod server;
mod site;
mod wire;

pub use art::Edit;
pub use chat::{Attachment, Chat, Message, Service, Trouble};
pub use demo::Demo;
pub use fault::{Fault, Target};
pub use file::File;
pub use formats::Kind;
pub use post::Post;
pub use site::{Served, Site, Visit};
