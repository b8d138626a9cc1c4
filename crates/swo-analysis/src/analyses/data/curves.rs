//! Watched values over time, thinned so that a stream of any length can be drawn.

use swo::Packet;

use super::Data;
use crate::firmware::Variables;
use crate::stream::{Analysis, Event, Gap, Outside};

/// A curve is thinned to half of this once it has so many columns. No picture is wider.
const MOST_COLUMNS: usize = 4096;

/// The values of a variable in a short stretch of time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// The time of the first, in cycles.
    pub time: u64,
    /// The least.
    pub min: f64,
    /// The greatest.
    pub max: f64,
    /// The last.
    pub last: f64,
    /// Accesses may be missing since the column before.
    pub follows_gap: bool,
}

#[derive(Debug, Default)]
struct Curve {
    columns: Vec<Column>,
    /// A column is 2 to the power of this many cycles wide.
    scale: u32,
    is_after_gap: bool,
}

impl Curve {
    fn push(&mut self, new: Column) {
        match self.columns.last_mut() {
            Some(column) if column.time >> self.scale == new.time >> self.scale => {
                column.min = column.min.min(new.min);
                column.max = column.max.max(new.max);
                column.last = new.last;
                column.follows_gap |= new.follows_gap;
            }
            _ => self.columns.push(new),
        }
    }

    fn add(&mut self, time: u64, value: f64) {
        let follows_gap = std::mem::take(&mut self.is_after_gap);
        self.push(Column { time, min: value, max: value, last: value, follows_gap });
        while self.columns.len() >= MOST_COLUMNS {
            self.scale += 1;
            std::mem::take(&mut self.columns).into_iter().for_each(|column| self.push(column));
        }
    }
}

/// Keeps the least and the greatest value of each variable in each stretch of time.
#[derive(Debug)]
pub struct Curves {
    data: Data,
    variables: Variables,
    curves: [Curve; 4],
}

impl Curves {
    /// Reads values as the types of `variables`.
    pub fn new(variables: Variables) -> Self {
        Self { data: Data::new(), variables, curves: Default::default() }
    }

    /// Each comparator that has timed values, and its curve.
    pub fn curves(&self) -> impl Iterator<Item = (u8, &[Column])> {
        let all = (0..).zip(self.curves.iter().map(|curve| &curve.columns[..]));
        all.filter(|(_, columns)| !columns.is_empty())
    }

    fn take_accesses(&mut self) {
        for access in self.data.drain().filter(|access| access.value.is_some()) {
            let curve = &mut self.curves[usize::from(access.comparator & 3)];
            let value = self.variables.value(&access).map(|value| value.as_f64());
            match access.time.zip(value.filter(|value| value.is_finite())) {
                Some((time, value)) => curve.add(time.cycles, value),
                None => curve.is_after_gap = true,
            }
        }
    }
}

impl Analysis for Curves {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.data.wants(packet)
    }

    fn event(&mut self, event: Event) {
        self.data.event(event);
        self.take_accesses();
    }

    fn gap(&mut self, gap: Gap) {
        self.data.gap(gap);
        self.take_accesses();
        self.curves.iter_mut().for_each(|curve| curve.is_after_gap = true);
    }

    fn outside(&mut self, news: Outside) {
        self.data.outside(news);
        self.take_accesses();
    }

    fn awaits_more(&self) -> bool {
        self.data.awaits_more()
    }

    fn finish(&mut self, cycles: u64) {
        self.data.finish(cycles);
        self.take_accesses();
    }
}
