//! Who has written to each watched variable.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swo::Size;

use super::access::Access;
use crate::firmware::{Labels, Variables};
use crate::ground::{Caveat, Code, Remedy, count, point};
use crate::report::{About, Doubts, Highlight, Interval, Reason, Table, Unsaved, has_about, row};
use crate::stream::{Span, Window};

/// Further instructions count as unknown.
const MOST_WRITERS: usize = 10_000;
const MOST_STRAYS: usize = 3;
/// The writes of one overrun come within so many cycles.
const STRAY_BURST: u64 = 10_000;
const UNKNOWN: &str = "[unknown]";

row! {
    /// The writes of one function to one variable.
    #[derive(Clone, Debug, Default, Deserialize)]
    pub struct WriterRow {
        /// The function. If it writes to several variables, theirs is added.
        name: String => Text.text(6).heading("writer");
        /// The comparator that has the variable.
        comparator: Option<u8> => Number;
        /// The variable.
        variable: Option<String> => Text.text(4);
        /// How many writes it made.
        count: u64 => Number, Sum.text(0);
        /// Those that were smaller than the variable, or if its size is not known, than other writes to it.
        partial: u64 => Number, Sum.text(1);
        /// When it made the first.
        first_at: Option<u64> => Moment, Either.text(2).heading("first");
        /// When it made the last.
        last_at: Option<u64> => Moment, Either.text(3).heading("last");
        /// The instruction that made its first write.
        pc: Option<u32> => Address;
        /// The source file of that instruction.
        file: Option<String> => Text.text(5).optional().heading("place");
        /// The source line of that instruction.
        line: Option<u32> => Number;
    } + bounds
}

/// The table of writers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WriterReport {
    /// All writes.
    pub writes: u64,
    /// Those whose instruction is not known.
    pub without_pc: u64,
    /// By comparator, and then the rarest writer first.
    pub rows: Vec<WriterRow>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
    /// The row of a function that never wrote, if writers are known at all.
    #[serde(skip)]
    blank: Unsaved<Option<WriterRow>>,
}
has_about!(WriterReport);

impl WriterReport {
    /// The functions that write only to a part of a variable to which others write in whole, as an overrun of
    /// its neighbour does.
    pub fn likely_strays(&self) -> impl Iterator<Item = Highlight> {
        let is_whole_elsewhere = |stray: &WriterRow| {
            self.rows
                .iter()
                .any(|row| row.comparator == stray.comparator && row.partial < row.count)
        };
        let rows = self.rows.iter().filter(|row| row.partial == row.count && row.name != UNKNOWN);
        rows.filter(move |row| is_whole_elsewhere(row)).take(MOST_STRAYS).filter_map(|row| {
            let (from, last) = row.first_at.zip(row.last_at)?;
            let place = row.file.as_ref().zip(row.line).map(|(file, line)| format!(" ({file}:{line})"));
            let variable = match row.variable.as_deref()? {
                unnamed if unnamed.starts_with("comparator ") => format!("the variable that {unnamed} watches"),
                name => name.into(),
            };
            let message = format!(
                "{}{} made {} to a part of {}, the first at {}. Other functions write all of it, so this may be an overrun.",
                row.name,
                place.unwrap_or_default(),
                count(row.count, "write"),
                variable,
                point(from, self.about.clock)
            );
            let to = last.min(from.saturating_add(STRAY_BURST)).saturating_add(1);
            Some(Highlight { message, window: Window { from, to } })
        })
    }
}

impl Table for WriterReport {
    type Row = WriterRow;

    fn all_rows(&self) -> impl Iterator<Item = WriterRow> + Clone {
        self.rows.iter().cloned()
    }

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<WriterRow> {
        let (_, name) = labels.function_called(name)?;
        let wrote = self
            .rows
            .iter()
            .find(|row| row.name == name || row.name.starts_with(&format!("{name} (")));
        wrote.cloned().or_else(|| Some(WriterRow { name, ..self.blank.0.clone()? }))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Writes {
    count: u64,
    partial: u64,
    /// The bytes of the widest that had a value, if the variable's size is not known.
    widest: Option<usize>,
    /// How many writes of anybody came before the first.
    order: u64,
    first_at: Option<u64>,
    last_at: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Writers {
    by_pc: FxHashMap<(u8, Option<u32>), Writes>,
    count: u64,
}

impl Writers {
    /// An access whose direction was not sent may be a write.
    #[inline]
    pub(super) fn add(&mut self, access: &Access, variables: &Variables) {
        if access.write == Some(false) {
            return;
        }
        let pc = access.pc.filter(|pc| pc.size == Size::Word).map(|pc| pc.value);
        let has_room = pc.is_none()
            || self.by_pc.len() < MOST_WRITERS
            || self.by_pc.contains_key(&(access.comparator, pc));
        let first = Writes { order: self.count, ..Writes::default() };
        let writes =
            self.by_pc.entry((access.comparator, pc.filter(|_| has_room))).or_insert(first);
        let time = access.time.map(|time| time.cycles);
        self.count += 1;
        writes.count += 1;
        writes.partial += u64::from(variables.is_partial(access));
        writes.widest = writes.widest.max(variables.width_if_unsized(access));
        (writes.first_at, writes.last_at) = (writes.first_at.or(time), time.or(writes.last_at));
    }

    /// `about` is that of the accesses, of which some may be missing if it `is_partial`.
    pub(super) fn report(
        &self,
        mut about: About,
        is_partial: bool,
        span: &Span,
        labels: &Labels<'_>,
    ) -> WriterReport {
        let nameless = |comparator| self.by_pc.get(&(comparator, None)).map_or(0, |it| it.count);
        let without_pc: u64 = (0..4).map(nameless).sum();
        let mut rows = self.rows(labels);
        let mut blank = WriterRow::default();
        for row in rows.iter_mut().chain([&mut blank]) {
            row.bounds = Doubts::partial_if(is_partial);
            row.bounds.add_drift(span.end.unsure);
            let unplaced =
                row.comparator.map_or(without_pc, nameless) * u64::from(row.name != UNKNOWN);
            for (key, seen) in [("count", row.count), ("partial", row.partial)] {
                let possible = Interval::new(seen as f64, (seen + unplaced) as f64);
                row.bounds.add(key, possible, Reason::Unplaced);
            }
        }
        let message = format!(
            "the writer of {} is not known; have the PC sent with each",
            count(without_pc, "write")
        );
        about.add(
            (without_pc > 0).then(|| Caveat::new(Code::Names, message).mended_by(Remedy::Watch)),
        );
        let blank =
            Unsaved((self.count > without_pc && labels.misfit().is_none()).then_some(blank));
        WriterReport { writes: self.count, without_pc, rows, about, blank }
    }

    fn rows(&self, labels: &Labels<'_>) -> Vec<WriterRow> {
        let mut in_order: Vec<_> = self.by_pc.iter().collect();
        in_order.sort_by_key(|(_, writes)| writes.order);
        let mut widest = [None; 4];
        for (&(comparator, _), writes) in &self.by_pc {
            let widest = &mut widest[usize::from(comparator & 3)];
            *widest = writes.widest.max(*widest);
        }
        let mut by_name = BTreeMap::new();
        for (&(comparator, pc), writes) in in_order {
            let name = pc.map_or(UNKNOWN.into(), |pc| labels.place(pc.into()));
            let place = pc.and_then(|pc| labels.symbols?.line(pc.into()));
            let row = by_name.entry((name.clone(), comparator)).or_insert_with(|| WriterRow {
                name,
                comparator: Some(comparator),
                variable: Some(labels.variables.name(comparator)),
                pc,
                file: place.map(|(file, _)| file.into()),
                line: place.map(|(_, line)| line),
                ..WriterRow::default()
            });
            row.count += writes.count;
            let is_narrow =
                writes.widest.is_some() && writes.widest < widest[usize::from(comparator & 3)];
            row.partial += if is_narrow { writes.count } else { writes.partial };
            (row.first_at, row.last_at) =
                (row.first_at.or(writes.first_at), row.last_at.max(writes.last_at));
        }
        let mut rows: Vec<WriterRow> = by_name.into_values().collect();
        for twins in rows.chunk_by_mut(|a, b| a.name == b.name).filter(|twins| twins.len() > 1) {
            twins.iter_mut().for_each(|row| {
                row.name += &format!(" ({})", row.variable.clone().unwrap_or_default())
            });
        }
        rows.sort_by_key(|row| (row.comparator, row.count));
        rows
    }
}
