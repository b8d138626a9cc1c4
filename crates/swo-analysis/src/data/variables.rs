//! The names and types of watched variables.

use swo::Size;

use super::access::{Access, Part};
use crate::symbols::Symbols;
use crate::value::{Value, ValueType};

/// What the user calls a comparator's variable, and its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: Option<String>,
    /// How to read its values; unsigned if `None`.
    pub value_type: Option<ValueType>,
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

    /// What that value is called: an enum's name, or the symbol that a pointer points to.
    #[inline]
    pub fn label(&self, access: &Access, symbols: Option<&Symbols>) -> Option<String> {
        match (self.of(access.comparator).meaning.as_ref()?, self.value(access)?) {
            (Meaning::Enum(names), Value::Integer(number)) => {
                names.iter().find(|(value, _)| *value == number).map(|(_, name)| name.clone())
            }
            (Meaning::Pointer, Value::Hex(0, Size::Word)) => Some("NULL".into()),
            (Meaning::Pointer, Value::Hex(address, Size::Word)) => symbols?.pointee(address),
            _ => None,
        }
    }
}
