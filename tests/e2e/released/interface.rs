//! No command, flag, variable or metric of a release is gone.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use super::{
    compare::assert_none,
    kit::{
        frozen::read,
        interface::{busy_node, commands, metrics},
        samples::Samples,
    },
    releases,
};
use crate::harness::*;

/// The lines of this file, in any release, that are not among these names.
fn missing(file: &str, names: &BTreeSet<String>) -> Vec<String> {
    let promised: String = releases().iter().map(|release| read(&release.join(file))).collect();
    assert!(!promised.is_empty());
    promised.lines().filter(|line| !names.contains(*line)).map(|line| format!("gone: {line}")).collect()
}

#[tokio::test]
async fn every_command_flag_and_variable_remains() {
    assert_none(&missing("commands.txt", &commands(&Install::new("")).await));
}

#[tokio::test]
async fn every_metric_remains() {
    let samples = Samples::start().await;
    let install = samples.install();
    let node = busy_node(&samples, &install).await;
    // Some appear only with the next tick of a timer.
    let (start, mut gone) = (Instant::now(), Vec::new());
    until("the metrics are read", async || {
        gone = missing("metrics.txt", &metrics(&node).await);
        gone.is_empty() || start.elapsed() > Duration::from_secs(20)
    })
    .await;
    assert_none(&gone);
}
