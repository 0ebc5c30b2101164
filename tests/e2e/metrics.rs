//! `/metrics` has the promised names, and they measure something.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use reqwest::Method;

use crate::harness::*;

const RATES: [&str; 5] = [
    "crawler_writer_itemsrate",
    "crawler_writer_requestsrate",
    "crawler_downloader_downloadspeed",
    "crawler_uploader_uploadspeed",
    "crawler_source_rate",
];

/// The sum of the samples with this name and these labels.
fn value(metrics: &str, name: &str, labels: &[&str]) -> Option<f64> {
    let samples = metrics.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
    let samples = samples.filter(|line| labels.iter().all(|label| line.contains(label)));
    samples.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).reduce(|a: f64, b| a + b)
}

/// The metrics of a node that has stored three posts and failed on a fourth, and the bytes of those three.
async fn after_some_work() -> (String, f64) {
    let site = site(Kind::NineGag, 4).await;
    site.fail(Target::FilesOf(site.posts()[3].id), Fault::Status(404));
    let install = Install::of(&site).with("CORS_ORIGINS", "*");
    let node = install.start("run").await;
    let feed = node.feed_of(3).await;
    node.source_in_state("site", "ok").await;
    node.json(&format!("/feed/{}", text(&feed[0]["id"]))).await;
    let preflight = client().build().unwrap().request(Method::OPTIONS, format!("http://{}/feed", node.address()));
    preflight.header("origin", "https://app.example").send().await.unwrap();
    until("the rates have risen", async || {
        let metrics = node.text("/metrics").await;
        RATES.iter().all(|name| value(&metrics, name, &[]) > Some(0.0))
    })
    .await;
    (node.text("/metrics").await, feed.iter().map(|item| item["media"][0]["bytes"].as_f64().unwrap()).sum())
}

#[tokio::test]
async fn every_metric_follows_the_work_done() {
    let (metrics, bytes) = after_some_work().await;
    let check = |name: &str, labels: &[&str], least: f64, most: f64| {
        let found = value(&metrics, name, labels);
        assert!(found.is_some_and(|found| (least..=most).contains(&found)), "{name} is {found:?} in\n{metrics}");
    };
    let source = &["source=\"site\"", "type=\""];
    let (any, kib) = (f64::MAX, bytes / 1024.0);
    check("crawler_source_itemcount", source, 3.0, 3.0);
    check("crawler_source_itemcount_total", source, 3.0, 3.0);
    check("crawler_source_rate", source, 0.01, 3.0);
    check("crawler_source_queuesize", source, 0.0, 1.0);
    check("crawler_source_errors_total", &["source=\"site\"", "cause=\"not_found\""], 1.0, any);
    check("crawler_source_last_success_timestamp_seconds", source, 1e9, any);
    check("crawler_leases_held", &[], 1.0, 1.0);
    check("crawler_writer_items_total", &[], 3.0, 3.0);
    check("crawler_writer_requests_total", &[], 1.0, 3.0);
    check("crawler_downloader_bytes_total", &[], bytes, bytes);
    check("crawler_downloader_payloadsize_count", &[], 3.0, 3.0);
    check("crawler_downloader_payloadsize_sum", &[], kib - 0.01, kib + 0.01);
    check("crawler_uploader_bytes_total", &[], bytes, any);
    check("crawler_uploader_payloadsize_sum", &[], kib - 0.01, any);
    check("http_request_duration_seconds_count", &["route=\"/feed/{id}\""], 1.0, 1.0);
    check("http_request_duration_seconds_count", &["route=\"unmatched\"", "status=\"204\""], 1.0, 1.0);
    check("process_resident_memory_bytes", &[], 1e6, any);
    check("process_cpu_seconds_total", &[], 0.0, any);
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_faults_only_the_name_kept_for_old_dashboards() {
    let (metrics, _) = after_some_work().await;
    let mut promtool = Command::new("promtool");
    promtool.args(["check", "metrics"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut promtool = promtool.spawn().expect("promtool is not on PATH");
    promtool.stdin.take().unwrap().write_all(metrics.as_bytes()).unwrap();
    let complaints = String::from_utf8(promtool.wait_with_output().unwrap().stderr).unwrap();
    let names: Vec<_> = complaints.lines().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["crawler_source_itemcount"], "{complaints}");
}
