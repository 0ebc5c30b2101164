//! `check` and `sources`.

use std::{
    io::{Write, stdout},
    time::Duration,
};

use bowerbird_api::SourceList;
use bowerbird_crawler::state::{
    report::{SourceReport, file_errors, source_reports},
    skips::Skips,
    source_list,
};

use super::{existing_store, printable};
use crate::{UsageError, settings::Settings, sources_file};

/// How many of a source's failed downloads the text form spells out.
const FAILURES_SHOWN: usize = 5;

pub(super) fn check(settings: &Settings) -> anyhow::Result<()> {
    settings.store()?;
    let definitions = sources_file::read(&settings.sources_file)?;
    let enabled = definitions.iter().filter(|definition| definition.enabled());
    let enabled = enabled.map(sources_file::open).collect::<Result<Vec<_>, _>>()?.len();
    let deliveries = sources_file::check_deliveries(&settings.sources_file)?;
    writeln!(stdout(), "ok: the settings are valid, and {enabled} of {} sources are enabled", definitions.len())?;
    if deliveries > 0 {
        writeln!(stdout(), "ok: the deliveries are valid ({deliveries})")?;
    }
    Ok(())
}

pub(super) async fn list(settings: &Settings, as_json: bool) -> anyhow::Result<()> {
    let store = existing_store(settings).await?;
    let (reports, file_errors) = (source_reports(&store).await?, file_errors(&store).await?);
    file_errors.iter().for_each(|error| eprintln!("an edit of the sources file was refused: {}", printable(error)));
    if as_json {
        return Ok(writeln!(
            stdout(),
            "{}",
            serde_json::to_string(&SourceList::new(reports, !file_errors.is_empty()))?
        )?);
    }
    let heading =
        ["SOURCE", "TYPE", "STATE", "OWNER", "POSTS", "FAILED", "LAST SUCCESS", "NEXT ROUND"].map(String::from);
    let rows: Vec<_> = [(heading, String::new())]
        .into_iter()
        .chain(reports.iter().map(|report| (row(report), notes(report))))
        .collect();
    for (cells, notes) in &rows {
        let width = |column: usize| rows.iter().map(|(cells, _)| cells[column].len()).max().unwrap_or(0);
        let line: String =
            cells.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column))).collect();
        writeln!(stdout(), "{}{notes}", line.trim_end())?;
    }
    Ok(())
}

pub(super) async fn retry(settings: &Settings, id: &str) -> anyhow::Result<()> {
    let store = existing_store(settings).await?;
    let reports = source_reports(&store).await?;
    let report = reports.iter().find(|report| report.id.eq_ignore_ascii_case(id));
    let report =
        report.ok_or_else(|| UsageError(format!("no source has the id `{id}`; `bowerbird sources` lists them")))?;
    source_list::request_round(&store, &report.id).await?;
    let when = report.owner.as_ref().map_or("as soon as a node crawls it".into(), |owner| format!("now, by {owner}"));
    Ok(writeln!(stdout(), "{} and its {} failed downloads will be tried {when}", report.id, report.failed)?)
}

fn row(report: &SourceReport) -> [String; 8] {
    [
        report.id.clone(),
        report.kind.clone(),
        report.state.name().into(),
        report.owner.clone().unwrap_or("-".into()),
        report.posts.to_string(),
        report.failed.to_string(),
        report.status.last_success.map_or("never".into(), relative),
        report.status.next_round.filter(|_| report.owner.is_some()).map_or("-".into(), relative),
    ]
}

fn notes(report: &SourceReport) -> String {
    let error = report.status.last_error.iter().map(|error| format!("error: {error}"));
    let missed = report
        .status
        .may_have_missed
        .map(|time| format!("posts may have been missed {}: the listing ended too soon", relative(time)));
    let failures = report
        .failures
        .iter()
        .take(FAILURES_SHOWN)
        .map(|failure| format!("failed: {}: {}", failure.url, failure.cause));
    let skipped = skip_lines(&report.status.skipped);
    error.chain(skipped).chain(missed).chain(failures).map(|note| format!("\n    {}", printable(&note))).collect()
}

/// For each reason a line with the count, and one for each example.
pub(super) fn skip_lines(skips: &Skips) -> impl Iterator<Item = String> {
    skips.0.iter().flat_map(|(reason, skipped)| {
        let examples = skipped.examples.iter().map(|example| format!("  {example}"));
        [format!("skipped {}: {}", skipped.count, reason.words())].into_iter().chain(examples)
    })
}

fn relative(time: i64) -> String {
    let seconds = time - bowerbird_model::now();
    let span = humantime::format_duration(Duration::from_secs(seconds.unsigned_abs())).to_string();
    let largest_unit = span.split(' ').next().unwrap_or_default();
    if seconds > 0 { format!("in {largest_unit}") } else { format!("{largest_unit} ago") }
}
