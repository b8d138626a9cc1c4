//! The names and types of watched variables.

use crate::ground::ValueType;

/// What the user calls a comparator's variable, and its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: Option<String>,
    /// How to read its values; unsigned if `None`.
    pub value_type: Option<ValueType>,
    /// Its size in bytes, if the ELF file gives one.
    pub size: Option<u64>,
    /// What its values stand for, if they are more than numbers.
    pub meaning: Option<Meaning>,
}

/// What a variable's values stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Meaning {
    /// Each of these has a name.
    Enum(Vec<(i64, String)>),
    /// They are addresses.
    Pointer,
}

/// The variables of comparators 0 to 3.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variables(pub [Variable; 4]);

impl Variables {
    pub(crate) fn of(&self, comparator: u8) -> &Variable {
        &self.0[usize::from(comparator & 3)]
    }

    /// The variable's name, or `comparator N`.
    pub fn name(&self, comparator: u8) -> String {
        self.of(comparator).name.clone().unwrap_or_else(|| format!("comparator {comparator}"))
    }
}
