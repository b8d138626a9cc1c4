//! What stands out in the reports, in words for a reader who does not know trace.

use serde::Serialize;

use super::checks::Judged;
use super::report::Report;
use crate::analyses::diff::Change;
use crate::analyses::{exceptions, threads};
use crate::ground::{Caveat, Code, count, counts, length, point};
use crate::report::budget::Verdict;
use crate::report::{About, Highlight, Reading, Table, Tabular};
use crate::stream::Window;

/// An entry that is late by less than this part of its period is no cause for worry.
const NOTABLY_LATE: f64 = 0.05;
const BUSIEST_TOLD: usize = 4;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Gravity {
    /// Something is wrong.
    Failure,
    /// Something is likely to be wrong.
    Warning,
    /// It is good to know.
    Note,
}

/// One thing that stands out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub gravity: Gravity,
    /// The report that has the evidence, or `checks` or `changes`.
    pub table: &'static str,
    /// What it is, in a few words.
    pub title: &'static str,
    /// What happened, and when.
    pub message: String,
    /// The part of the stream that shows it.
    pub window: Option<Window>,
    /// What else the reader should know of it.
    pub caveats: Vec<Caveat>,
}

impl Finding {
    fn new(gravity: Gravity, table: &'static str, title: &'static str, message: String) -> Self {
        Self { gravity, table, title, message, window: None, caveats: Vec::new() }
    }

    fn at(gravity: Gravity, table: &'static str, title: &'static str, moment: Highlight) -> Self {
        Self { window: Some(moment.window), ..Self::new(gravity, table, title, moment.message) }
    }
}

pub(super) fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| finding.gravity);
}

pub(super) fn of(report: &Report, checks: &[Judged]) -> Vec<Finding> {
    let mut findings: Vec<_> = checks.iter().filter_map(of_check).collect();
    // Noise decodes as anything.
    if !report.doctor.has(Code::Noise) {
        let stray = |it| Finding::at(Gravity::Warning, "writers", "A write may be stray", it);
        let longest = |table, title, it| Finding::at(Gravity::Note, table, title, it);
        findings.extend(of_fault(report));
        findings.extend(report.instructions.iter().flat_map(|it| &it.fault).map(|fault| {
            let message = format!("{} The stack was: {}.", fault.message, fault.stack.join(" > "));
            Finding::new(Gravity::Failure, "instructions", "How the core came to a fault", message)
        }));
        findings.extend(of_lateness(&report.exceptions));
        findings.extend(of_waits(&report.threads));
        findings.extend(report.writers.likely_strays().map(stray));
        findings.extend(of_time(report));
        let handler = report.exceptions.longest_run();
        findings
            .extend(handler.map(|it| longest("exceptions", "The slowest interrupt handler", it)));
        findings.extend(report.tags.longest_run().map(|it| longest("tags", "The slowest tag", it)));
    }
    findings.push(of_trust(report));
    sort(&mut findings);
    findings
}

fn of_check((outcome, window): &Judged) -> Option<Finding> {
    let title = match outcome.verdict {
        Verdict::Pass => return None,
        Verdict::Unproven => "A check cannot be proven",
        Verdict::Fail => "A check fails",
    };
    let finding = Finding::new(Gravity::Failure, "checks", title, outcome.to_string());
    Some(Finding { window: *window, ..finding })
}

fn of_fault(report: &Report) -> Option<Finding> {
    let told = report.doctor.findings.iter().find(|it| it.code == Code::Fault)?;
    let time = report.doctor.fault.as_ref()?.time;
    let finding =
        Finding::new(Gravity::Failure, "exceptions", "The core took a fault", told.message.clone());
    let window = time.map(|from| Window { from, to: from.saturating_add(1) });
    Some(Finding { window, ..finding })
}

fn of_lateness(report: &exceptions::Report) -> Option<Finding> {
    let (row, late) = report.latest()?;
    let (at, period, clock) = (row.period_max_at?, row.period?, report.about.clock);
    let mut message = format!(
        "{} comes every {}, but at {} it was {} late.",
        row.name,
        length(period.round() as u64, clock),
        point(at, clock),
        length(late, clock)
    );
    message += &match (row.period_max_behind.as_deref(), row.period_max_after.as_deref()) {
        (Some(handler), Some(function)) if function != handler => {
            format!(
                " It came right after the handler {handler}; {function} ran while it was overdue."
            )
        }
        (Some(handler), _) => format!(" It came right after the handler {handler}."),
        (None, Some("sleep")) => " The core slept meanwhile, so its source was late.".into(),
        (None, Some(function)) => format!(
            " The likely cause is {function}, which ran while it was overdue and may have masked interrupts."
        ),
        (None, None) => " Nothing was sampled meanwhile, so the cause is not known.".into(),
    };
    let is_notable = late as f64 >= NOTABLY_LATE * period;
    let (gravity, title) = match is_notable {
        true => (Gravity::Warning, "An interrupt came late"),
        false => (Gravity::Note, "The latest interrupt"),
    };
    let window = Window { from: at.saturating_sub(late), to: at.saturating_add(1) };
    Some(Finding::at(gravity, "exceptions", title, Highlight { message, window }))
}

/// Each likely inversion, or else the most notable absence. Then a thread that has stopped, and the
/// longest wait of a ready one.
fn of_waits(report: &threads::Report) -> impl Iterator<Item = Finding> {
    let inversions = report.inversions.len();
    let (gravity, title) = match inversions {
        0 => (Gravity::Note, "A thread's longest time away"),
        _ => (Gravity::Warning, "A likely priority inversion"),
    };
    let absences = report.absences().take(inversions.max(1));
    let wait = |it| Finding::at(Gravity::Note, "threads", "The longest wait of a ready thread", it);
    let absences = absences.map(move |it| Finding::at(gravity, "threads", title, it));
    let stopped = report.caveats.iter().filter(|it| it.code == Code::Unfinished).map(|it| {
        let message = format!("{}.", it.message);
        Finding::new(Gravity::Warning, "threads", "A thread has stopped running", message)
    });
    absences.chain(stopped).chain(report.longest_wait().map(wait))
}

/// The rows with the greatest shares, in words.
fn busiest<R: Tabular>(rows: impl Iterator<Item = R>) -> Option<String> {
    let column = R::column("share")?;
    let mut best: Vec<(f64, R)> = Vec::new();
    for row in rows {
        let share = row.cell(column.key).number().unwrap_or(0.0);
        best.insert(best.partition_point(|(other, _)| *other >= share), (share, row));
        best.truncate(BUSIEST_TOLD);
    }
    let tell = |(_, row): &(f64, R)| {
        let (word, share) = match row.reading(column)? {
            Reading::Exactly(share) => ("", share),
            Reading::AtLeast(share) => ("at least ", share),
            Reading::AtMost(share) => ("at most ", share),
            Reading::Roughly(share) => ("about ", share),
        };
        let name = if row.name() == "[sleep]" { "sleep".into() } else { row.name() };
        Some(format!("{word}{:.1}% in {name}", 100.0 * share))
    };
    let told: Vec<_> = best.iter().filter(|(share, _)| *share > 0.0).filter_map(tell).collect();
    (!told.is_empty()).then(|| told.join(", "))
}

fn of_time(report: &Report) -> Option<Finding> {
    let sources = [
        (
            "instructions",
            "By instructions",
            report.instructions.as_ref().and_then(|it| busiest(it.rows.iter())),
        ),
        ("profile", "By function", busiest(report.profile.all_rows())),
        (
            "threads",
            "By thread",
            busiest(report.threads.all_rows()).filter(|_| !report.threads.rows.is_empty()),
        ),
        ("calls", "By calls", busiest(report.calls.all_rows())),
        ("tags", "By tag", busiest(report.tags.all_rows().filter(|_| report.tags.has_tags()))),
        ("exceptions", "By handler", busiest(report.exceptions.all_rows())),
    ];
    let known = sources.into_iter().filter_map(|(table, by, rows)| Some((table, by, rows?)));
    let known: Vec<_> = known.take(2).collect();
    let sentences: Vec<_> = known.iter().map(|(_, by, rows)| format!("{by}: {rows}.")).collect();
    let table = known.first()?.0;
    Some(Finding::new(Gravity::Note, table, "Where the time went", sentences.join(" ")))
}

fn is_empty(report: &Report) -> bool {
    let Report { exceptions, threads, tags, calls, data, text, .. } = report;
    let rows = [
        exceptions.rows.len(),
        threads.rows.len(),
        tags.rows.len(),
        calls.rows.len(),
        data.rows.len(),
    ];
    let has_wraps = report.counters.rows().iter().any(|row| row.wraps > 0);
    rows == [0; 5]
        && report.profile.samples == 0
        && text.lines.is_empty()
        && !has_wraps
        && report.instructions.is_none()
}

fn soundness(report: &Report) -> String {
    let edges = match report.doctor.damaged_bytes {
        0 => String::new(),
        bytes => format!(", apart from {} at the start or the end", count(bytes, "damaged byte")),
    };
    format!("Its bytes show no gap{edges}. Trace has no checksum, so a small loss can go unseen.")
}

fn of_trust(report: &Report) -> Finding {
    let doctor = &report.doctor;
    let mut caveats: Vec<_> =
        doctor.findings.iter().filter(|it| it.code != Code::Fault).cloned().collect();
    let tables: [Option<&About>; 4] = [
        Some(&report.profile),
        Some(&report.threads),
        Some(&report.exceptions),
        report.instructions.as_deref(),
    ];
    for caveat in tables.into_iter().flatten().flat_map(|about| &about.caveats) {
        let is_grave = caveat.code.spoils_all() || caveat.code == Code::CutShort;
        // The doctor has its own words for noise.
        let is_told = |it: &Caveat| {
            it.code == caveat.code || (it.code, caveat.code) == (Code::NotItm, Code::Noise)
        };
        if is_grave && !caveats.iter().any(is_told) {
            caveats.push(caveat.clone());
        }
    }
    if let Some(etm) = doctor.etm.as_ref().filter(|_| report.instructions.is_none()) {
        let message = format!(
            "Its instruction trace ({}) is in no table and was not checked for gaps: that needs the ELF file, and no window.",
            etm.protocol
        );
        caveats.push(Caveat::new(Code::Empty, message));
    }
    let etm_gaps = report.instructions.as_ref().map_or(0, |it| it.totals.gaps);
    let lost = counts([(doctor.overflows, "overflow"), (doctor.losses + etm_gaps, "other gap")]);
    let lost = lost.or_else(|| counts([(report.calls.lost, "lost call")]));
    let is_useless = doctor.bytes == 0
        || doctor.has(Code::Noise)
        || caveats.iter().any(|it| it.code.spoils_all());
    let (gravity, title, message) = match lost {
        _ if is_useless => {
            (Gravity::Failure, "The capture cannot be trusted", "Its figures prove nothing.".into())
        }
        Some(lost) => (
            Gravity::Warning,
            "Parts of the capture are missing",
            format!(
                "It has {lost}. Figures with ≥, ≤ or ~ are bounds, and a gap may hide a worse moment."
            ),
        ),
        None if is_empty(report) => (
            Gravity::Warning,
            "Nothing was analysed",
            "The capture, or its window, has none of the trace that a table needs.".into(),
        ),
        None if caveats.is_empty() => {
            (Gravity::Note, "No loss shows in the capture", soundness(report))
        }
        None => (Gravity::Warning, "The capture has a drawback", soundness(report)),
    };
    Finding { caveats, ..Finding::new(gravity, "doctor", title, message) }
}

pub(super) fn of_changes(changes: &[Change], has_gaps: bool) -> Finding {
    let mut names: Vec<&str> = Vec::new();
    for Change { name, .. } in changes {
        if names.len() <= BUSIEST_TOLD && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let doubt = if has_gaps {
        " Gaps may hide changes, as only those beyond a figure's bounds count."
    } else {
        ""
    };
    if changes.is_empty() {
        let message = format!("No figure has changed beyond noise.{doubt}");
        return Finding::new(
            Gravity::Note,
            "changes",
            "No change from the baseline shows",
            message,
        );
    }
    let more = if names.len() > BUSIEST_TOLD { " and others" } else { "" };
    let names = names[..names.len().min(BUSIEST_TOLD)].join(", ");
    let message =
        format!("{} beyond noise: {names}{more}.{doubt}", count(changes.len() as u64, "change"));
    Finding::new(Gravity::Warning, "changes", "It differs from the baseline", message)
}
