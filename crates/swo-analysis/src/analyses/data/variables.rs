//! Reads an access as the type of its variable.

use swo::Size;

use super::access::{Access, Part};
use crate::firmware::{Meaning, Symbols, Variables};
use crate::ground::{Value, ValueType};

impl Variables {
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
