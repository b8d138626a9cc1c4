//! The values that a row can hold.

use std::borrow::Cow;

use crate::ground::Value;

/// The value of one column in one row. It serialises as that value.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// It is not known.
    Unknown,
    /// True or false.
    Flag(bool),
    /// A whole number.
    Whole(i128),
    /// Any other number.
    Real(f64),
    /// Text, which may hold any character.
    Text(Cow<'a, str>),
    /// A list, which only JSON has.
    List(serde_json::Value),
}

impl Cell<'_> {
    /// Its value, if that is a number. True is 1.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Flag(flag) => Some(flag.into()),
            Self::Whole(number) => Some(number as f64),
            Self::Real(number) => Some(number),
            Self::Unknown | Self::Text(_) | Self::List(_) => None,
        }
    }
}

/// A type that a column can have.
pub trait ToCell {
    /// Its value.
    fn to_cell(&self) -> Cell<'_>;
}

macro_rules! to_cell {
    ($($($type:ty),+ => |$value:ident| $cell:expr;)*) => {
        $($(impl ToCell for $type {
            fn to_cell(&self) -> Cell<'_> {
                let $value = self;
                $cell
            }
        })+)*
    };
}
pub(crate) use to_cell;

to_cell! {
    u8, u16, u32, u64, i64 => |number| Cell::Whole((*number).into());
    f64 => |number| Cell::Real(*number);
    bool => |flag| Cell::Flag(*flag);
    String, &str, Cow<'_, str> => |text| Cell::Text(Cow::Borrowed(text));
    swo::Size => |size| Cell::Whole(u8::from(*size).into());
    // By way of its text, a float keeps the digits that it is shown with.
    Value => |value| match *value {
        Value::Float(float) if !float.is_finite() => Cell::Unknown,
        Value::Float(_) => value.to_string().parse().map_or(Cell::Unknown, Cell::Real),
        _ => Cell::Whole(value.as_f64() as i128),
    };
}

impl<T: serde::Serialize> ToCell for Vec<T> {
    fn to_cell(&self) -> Cell<'_> {
        serde_json::to_value(self).map_or(Cell::Unknown, Cell::List)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    fn to_cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Unknown, T::to_cell)
    }
}
