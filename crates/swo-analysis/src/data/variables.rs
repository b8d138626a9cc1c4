//! The names and types of watched variables.

use swo::Size;

use super::access::{Access, Part};
use crate::value::{Value, ValueType};

/// What the user calls a comparator's variable, and its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: Option<String>,
    /// How to read its values; unsigned if `None`.
    pub value_type: Option<ValueType>,
}

/// The variables of comparators 0 to 3.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variables(pub [Variable; 4]);

impl Variables {
    pub(super) fn of(&self, comparator: u8) -> &Variable {
        &self.0[usize::from(comparator & 3)]
    }

    /// The variable's name, or `comparator N`.
    pub fn name(&self, comparator: u8) -> String {
        self.of(comparator).name.clone().unwrap_or_else(|| format!("comparator {comparator}"))
    }

    /// The value of `access`, as its variable's type reads it.
    pub fn value(&self, access: &Access) -> Option<Value> {
        let value_type = self.of(access.comparator).value_type;
        let Part { value, size } = access.value?;
        Some(value_type.unwrap_or(ValueType::Unsigned(Size::Word)).read(value, size))
    }
}
