//! Turns the sums of the threads into a report, with its bounds and caveats.

use std::cmp::Reverse;

use super::{Evidence, ThreadSums, Threads};
use crate::analyses::threads::causes::{inversion, notable};
use crate::analyses::threads::report::{Report, Row};
use crate::analyses::threads::waits::Absence;
use crate::firmware::{Labels, Source};
use crate::ground::{Caveat, Code, Length, count, length, number_twins, share};
use crate::report::{About, Doubts, Interval, Reason, Unsaved};
use crate::stream::Span;

/// After this many packets about PendSV, a pointer that never changed in it stands out.
const PEND_SV_EVIDENCE: u64 = 16;

impl Threads {
    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let labels = &span.labels(labels);
        let mut all = self.clone();
        all.count_until(span.end);
        all.end_stretch(span.end, Some(Reason::Unfinished));
        all.waits.close(span.last_moment());
        all.waits.add_waiting(&span.waiting, span.last_moment());

        let cycles = span.cycles();
        let if_timed = |time: Length| cycles.map(|_| time.seen);
        let mut rows: Vec<_> =
            all.sums.iter().filter_map(|sums| all.row(sums, span, labels)).collect();
        rows.sort_by_key(|(row, _)| row.address);
        number_twins(rows.iter_mut().map(|(row, _)| &mut row.name));
        rows.sort_by_key(|(row, _)| (Reverse((row.own, row.switches)), row.address));
        let (rows, absences): (Vec<Row>, Vec<_>) = rows.into_iter().unzip();
        let absent: Vec<_> =
            rows.iter().zip(absences).filter_map(|(row, it)| Some((row, it?))).collect();
        let inversions: Vec<_> =
            absent.iter().filter_map(|&it| inversion(it, &rows, labels)).collect();
        let notable = Unsaved(notable(absent, &inversions, labels));
        let switches = all.sums.iter().map(|sums| sums.switches).sum();
        let known = all.busy + all.idle + all.sums.iter().map(|sums| sums.own).sum();
        let unknown = span.length().less(known);
        let mut of_unknown = Doubts::partial_if(all.is_partial(span));
        of_unknown.add_times([unknown; 2], span.length(), Reason::Timing);
        let Evidence { has_exceptions, pend_sv_packets, .. } = all.evidence;
        let mut report = Report {
            about: About::default(),
            cycles,
            handlers: if_timed(all.busy + all.idle),
            idle: if_timed(all.idle),
            unknown: if_timed(unknown),
            has_exceptions,
            has_hooks: span.shown.has_hooks(),
            changes_before_pend_sv: matches!(span.settings.threads, Some(Source::Pointer(_)))
                && rows.len() > 1
                && pend_sv_packets >= PEND_SV_EVIDENCE
                && !all.evidence.has_switch_in_pend_sv,
            rows,
            inversions,
            notable,
            other_doubts: Unsaved(Some([
                all.doubts_of_handlers(all.busy, span),
                all.doubts_of_handlers(all.idle, span),
                of_unknown,
            ])),
            blank_doubts: Unsaved(Some(all.doubts(&ThreadSums::default(), span))),
        };
        report.about = match span.thread_doubt {
            // Advice on how to time threads misleads where there may be none.
            Some(_) => About::new(span, labels, []),
            None => {
                let caveats =
                    report.caveats(span, labels).into_iter().chain(all.caveats(span, labels));
                let overflows = span.overflows.saturating_sub(all.harmless_overflows);
                let about = About::of(
                    ("this table", switches),
                    &Span { overflows, ..span.clone() },
                    labels,
                    caveats,
                );
                About { overflows: span.overflows, ..about }
            }
        };
        report
    }

    fn caveats(&self, span: &Span, labels: &Labels<'_>) -> Vec<Option<Caveat>> {
        let advice = if self.evidence.has_exceptions {
            "; without exception trace, a switch is fewer packets"
        } else {
            ""
        };
        let overflows = count(self.harmless_overflows, "overflow");
        let held = format!(
            "{overflows} came right after a switch, and its thread is taken to have gone on{advice}"
        );
        let mut caveats =
            vec![(self.harmless_overflows > 0).then(|| Caveat::new(Code::Gaps, held))];
        let stopped = self.waits.stopped().filter(|&(address, _)| address != 0);
        caveats.push(stopped.max_by_key(|&(_, cycles)| cycles).map(|(address, cycles)| {
            let (name, time) = (labels.thread(address), length(cycles, span.settings.clock));
            let message =
                format!("{name} has ended or starves: at the end it had been away for {time}");
            Caveat::new(Code::Unfinished, message)
        }));
        for (comparator, watch) in span.states.iter().enumerate() {
            let Some(watch) = watch else { continue };
            let mut threads = self.sums.iter().filter_map(|sums| sums.thread);
            let thread = threads.find(|thread| watch.threads.contains(&thread.address));
            caveats.push(thread.filter(|&thread| self.waits.is_contradicted(thread)).map(|thread| {
                let name = labels.thread(thread.address);
                let message = format!("comparator {comparator} is not the state of {name}, which ran while that said blocked");
                Caveat::new(Code::Names, message)
            }));
        }
        caveats
    }

    /// A capture may end between a switch and its timestamp, which is no loss.
    fn is_partial(&self, span: &Span) -> bool {
        let (count, last) = self.untimed_switches;
        span.has_gaps() || self.opens_blind || count > 1 || count == 1 && last < span.end.cycles
    }

    fn doubts_of_handlers(&self, time: Length, span: &Span) -> Doubts {
        let mut doubts = Doubts::partial_if(self.is_partial(span));
        doubts.add_times([time; 2], span.length(), Reason::Timing);
        let since_gap = self.unplaced_before_gap.map_or(0, |_| self.unplaced.most);
        doubts.add_times([time + Length::up_to(since_gap); 2], span.length(), Reason::Gap);
        doubts
    }

    /// The most cycles in which some thread ran, before the first switch or gap.
    fn lead(&self) -> u64 {
        self.unplaced_before_gap.unwrap_or(self.unplaced).most
    }

    /// The doubts of a thread's times. Any thread may have run in the time that is unplaced.
    fn doubts(&self, sums: &ThreadSums, span: &Span) -> Doubts {
        let mut doubts = Doubts::partial_if(self.is_partial(span));
        doubts.add_drift(span.end.unsure);
        let all = [
            (0, 0, Reason::Timing),
            (0, self.lead(), Reason::Unplaced),
            (sums.held, self.unplaced.most, Reason::Gap),
        ];
        for (less, more, reason) in all {
            let widen = |time: Length| {
                time.less(Length::up_to(less)) + Length::up_to(more.saturating_sub(less))
            };
            doubts.add_times([sums.own, sums.total].map(widen), span.length(), reason);
        }
        doubts
    }

    fn row(
        &self,
        sums: &ThreadSums,
        span: &Span,
        labels: &Labels<'_>,
    ) -> Option<(Row, Option<Absence>)> {
        let address = sums.thread?.address;
        let own = span.cycles().map(|_| sums.own.seen);
        let mut bounds = self.doubts(sums, span);
        bounds.add("max", sums.max.into(), Reason::Timing);
        bounds.add("max", sums.max.max(Length::up_to(self.lead())).into(), Reason::Unplaced);
        if let Some(reason) = sums.cut_by {
            bounds.add("max", Interval::at_least(sums.max.least as f64), reason);
        }
        let vitals = labels.threads.vitals(address);
        let mut row = Row {
            address: Some(address),
            name: labels.thread(address),
            switches: Some(sums.switches),
            own,
            total: span.cycles().map(|_| sums.total.seen),
            share: share(own, span.cycles()),
            max: sums.longest.map(|stretch| stretch.length),
            max_at: sums.longest.map(|stretch| stretch.start.0),
            priority: vitals.priority,
            stack_free: vitals.stack_free,
            stack_size: vitals.stack_size,
            bounds,
            ..Row::default()
        };
        let absence = self.waits.fill_in(sums.thread?, &mut row, labels);
        Some((row, absence))
    }
}
