//! The names that scripts and dashboards rely on, one to a line.

use std::collections::BTreeSet;

use super::samples::{FAILED, Samples};
use crate::harness::*;

/// Every command, each of its flags, and the variable behind each setting, as `--help` gives them.
pub(crate) async fn commands(install: &Install) -> BTreeSet<String> {
    let (mut names, mut unread) = (BTreeSet::new(), vec![String::new()]);
    while let Some(command) = unread.pop() {
        let help = install.run(&format!("{command} --help")).await.exits(0).stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
        let listed = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        unread.extend(listed.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")));

        let mut flag = "";
        for line in help.lines() {
            let words = line.split_whitespace().take_while(|word| word.starts_with('-'));
            for word in words.filter(|word| word.len() > 1) {
                flag = word.trim_end_matches(',');
                names.insert(format!("bowerbird{command} {flag}"));
            }
            if let Some((_, rest)) = line.split_once("[env: ").filter(|_| command.is_empty()) {
                names.insert(format!("{} sets {flag}", rest.split([']', '=']).next().unwrap()));
            }
        }
    }
    names
}

/// A node that has stored posts and failed on one, so that it has something to say under every metric.
pub(crate) async fn busy_node(samples: &Samples, install: &Install) -> Node {
    samples.publish_originals();
    samples.sites[0].fail(Target::FilesOf(FAILED.1), Fault::Status(404));
    let node = install.start("run").await;
    node.feed_of(posts_of(&samples.sites).len() - 1).await;
    until("the failure is listed", async || node.source("reddit").await["failedCount"] == 1).await;
    node
}

/// Every metric with its type, every series, and each label of a series.
pub(crate) async fn metrics(node: &Node) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for line in node.text("/metrics").await.lines() {
        if let Some(typed) = line.strip_prefix("# TYPE ") {
            names.insert(typed.replace(' ', " is a "));
        } else if let Some((name, rest)) = line.split_once(['{', ' ']).filter(|_| !line.starts_with('#')) {
            let labels = rest.split("\",").filter_map(|pair| pair.split_once("=\""));
            names.extend(labels.map(|(label, _)| format!("{name} has the label {label}")));
            names.insert(name.into());
        }
    }
    names
}
