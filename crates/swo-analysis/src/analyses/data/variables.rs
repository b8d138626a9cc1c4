//! Reads an access as the type of its variable.

use swo::Size;

use super::access::{Access, Part};
use crate::firmware::{Meaning, Symbols, Variables};
use crate::ground::{Value, ValueType};

impl Variables {
    /// The bytes of `access`, if the size of its variable is not known. The widest then stands for that.
    pub(super) fn width_if_unsized(&self, access: &Access) -> Option<usize> {
        let variable = self.of(access.comparator);
        let is_unsized = variable.size.is_none() && variable.value_type.is_none();
        access.value.filter(|_| is_unsized).map(|part| part.size.bytes())
    }

    /// Whether `access` is smaller than its variable, and so does not show the variable's value.
    #[inline]
    pub fn is_partial(&self, access: &Access) -> bool {
        let variable = self.of(access.comparator);
        let whole = match variable.value_type {
            Some(ValueType::Unsigned(size) | ValueType::Signed(size)) => Some(size.bytes() as u64),
            Some(ValueType::Float) => Some(Size::Word.bytes() as u64),
            _ => variable.size,
        };
        access.value.zip(whole).is_some_and(|(part, whole)| (part.size.bytes() as u64) < whole)
    }

    /// The value of the variable, as its type reads `access`. `None` if that is
    /// [partial](Variables::is_partial).
    pub fn value(&self, access: &Access) -> Option<Value> {
        let value_type = self.of(access.comparator).value_type;
        let Part { value, size } = access.value.filter(|_| !self.is_partial(access))?;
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
