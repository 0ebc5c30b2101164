//! Black-box tests: the built binary, in temporary folders, against simulated sites.

mod accounts;
mod adding;
mod admin;
mod bad_files;
mod bad_pages;
mod cluster;
mod commands;
mod crashes;
mod crawling;
mod folder;
mod gaps;
mod harness;
mod jobs;
mod metrics;
mod monitoring;
mod nodes;
mod pitfalls;
mod politeness;
mod released;
mod removal;
mod reposts;
mod search;
mod secrets;
mod stage;
mod storage;
