//! Watched values over time, thinned so that a stream of any length can be drawn.

use super::Access;
use crate::firmware::Variables;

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
    /// The [stretch](crate::Event::stretch) of the last value. `None` after one that cannot be drawn.
    stretch: Option<u64>,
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

    fn add(&mut self, time: u64, value: f64, stretch: u64) {
        let follows_gap =
            self.stretch.replace(stretch) != Some(stretch) && !self.columns.is_empty();
        self.push(Column { time, min: value, max: value, last: value, follows_gap });
        while self.columns.len() >= MOST_COLUMNS {
            self.scale += 1;
            std::mem::take(&mut self.columns).into_iter().for_each(|column| self.push(column));
        }
    }
}

/// Keeps the least and the greatest value of each variable in each stretch of time.
#[derive(Debug)]
pub struct Curves([Curve; 4], Variables);

impl Curves {
    /// Reads values as the types of `variables`.
    pub fn new(variables: Variables) -> Self {
        Self(Default::default(), variables)
    }

    /// Each comparator that has timed values, and its curve.
    pub fn curves(&self) -> impl Iterator<Item = (u8, &[Column])> {
        let all = (0..).zip(self.0.iter().map(|curve| &curve.columns[..]));
        all.filter(|(_, columns)| !columns.is_empty())
    }

    pub(super) fn add(&mut self, access: &Access, stretch: u64) {
        let value = match self.1.value(access) {
            Some(value) => value.as_f64(),
            None if access.write == Some(true) => f64::NAN,
            None => return,
        };
        let curve = &mut self.0[usize::from(access.comparator & 3)];
        match access.time.filter(|_| value.is_finite()) {
            Some(time) => curve.add(time.cycles, value, stretch),
            None => curve.stretch = None,
        }
    }
}
