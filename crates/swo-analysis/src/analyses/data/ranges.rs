//! The least and the greatest value of each watched variable.

use serde::{Deserialize, Serialize};

use super::access::Access;
use crate::firmware::Labels;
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
pub(super) struct Ranges([VariableRow; 4]);

impl Ranges {
    /// `value` is the variable's, if `access` shows it.
    pub(super) fn add(&mut self, access: &Access, value: Option<Value>) {
        let row = &mut self.0[usize::from(access.comparator & 3)];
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
            (0..).zip(&self.0).filter(|(_, sums)| sums.count > 0).map(row).collect();
        number_twins(rows.iter_mut().map(|row| &mut row.name));
        let [accesses, partial] =
            [rows.iter().map(|row| row.count).sum(), rows.iter().map(|row| row.partial).sum()];
        VariableReport { accesses, partial, rows, about }
    }
}
