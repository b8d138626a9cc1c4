//! The least and the greatest value of each watched variable.

use serde::{Deserialize, Serialize};

use super::access::Access;
use crate::firmware::{Labels, Variables};
use crate::ground::{Value, number_twins};
use crate::report::{About, Doubts, Reason, Table, Tabular, has_about, row};

row! {
    /// One watched variable. Its values are those that were read or written.
    #[derive(Clone, Debug, Default, Deserialize)]
    pub struct VariableRow {
        /// The variable.
        name: String => Text.text(5);
        /// The comparator that has it.
        comparator: u8 => Number;
        /// How often it was accessed.
        count: u64 => Number, Sum.text(0);
        /// The writes that left its value unknown, as those to a part of it do.
        partial: u64 => Number, Sum.text(1);
        /// Its least value.
        min: Option<Value> => Number, Lowest.text(2);
        /// Its greatest value.
        max: Option<Value> => Number, Greatest.text(3);
        /// Its last value.
        last: Option<Value> => Number, Any.text(4);
    } + bounds
}

/// The table of variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VariableReport {
    /// All accesses.
    pub accesses: u64,
    /// The writes that left a value unknown.
    pub partial: u64,
    /// By comparator.
    pub rows: Vec<VariableRow>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(VariableReport);

impl Table for VariableReport {
    type Row = VariableRow;

    fn all_rows(&self) -> impl Iterator<Item = VariableRow> + Clone {
        self.rows.iter().cloned()
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Ranges {
    rows: [VariableRow; 4],
    /// For a variable of unknown size: the bytes of its widest access, and how many writes it has had.
    widest: [(usize, u64); 4],
}

impl Ranges {
    pub(super) fn add(&mut self, access: &Access, variables: &Variables) {
        let place = usize::from(access.comparator & 3);
        let (row, (widest, writes)) = (&mut self.rows[place], &mut self.widest[place]);
        let mut value = variables.value(access);
        if let Some(width) = variables.width_if_unsized(access) {
            if width > std::mem::replace(widest, width.max(*widest)) {
                (row.partial, row.min, row.max) = (*writes, None, None);
            }
            value = value.filter(|_| width == *widest);
        }
        *writes += u64::from(access.write != Some(false));
        row.count += 1;
        if let Some(value) = value.filter(|value| value.as_f64().is_finite()) {
            row.min = row.min.filter(|min| min.as_f64() <= value.as_f64()).or(Some(value));
            row.max = row.max.filter(|max| max.as_f64() >= value.as_f64()).or(Some(value));
            row.last = Some(value);
        } else if access.write != Some(false) || value.is_some() {
            row.partial += 1;
            row.last = None;
        }
    }

    /// `about` is that of the accesses, of which some may be missing if it `is_partial`.
    pub(super) fn report(
        &self,
        about: About,
        is_partial: bool,
        labels: &Labels<'_>,
    ) -> VariableReport {
        let row = |(comparator, sums): (u8, &VariableRow)| {
            let name = labels.variables.name(comparator);
            let mut row = VariableRow {
                name,
                comparator,
                bounds: Doubts::partial_if(is_partial),
                ..sums.clone()
            };
            for column in ["min", "max"]
                .into_iter()
                .filter_map(VariableRow::column)
                .filter(|_| sums.partial > 0)
            {
                let unknown =
                    row.cell(column.key).number().and_then(|seen| column.loss.interval(seen));
                unknown
                    .into_iter()
                    .for_each(|it| row.bounds.add(column.key, it, Reason::PartialWrite));
            }
            row
        };
        let mut rows: Vec<_> =
            (0..).zip(&self.rows).filter(|(_, sums)| sums.count > 0).map(row).collect();
        number_twins(rows.iter_mut().map(|row| &mut row.name));
        let [accesses, partial] =
            [rows.iter().map(|row| row.count).sum(), rows.iter().map(|row| row.partial).sum()];
        VariableReport { accesses, partial, rows, about }
    }
}
