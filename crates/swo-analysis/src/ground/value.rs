//! Payloads read as numbers of a stated type.

use std::fmt;
use std::str::FromStr;

use swo::Size;

/// How to read a payload. It parses from `u8`, `u16`, `u32`, `i8`, `i16`, `i32`, `f32` or `hex`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// An unsigned number of at most this size.
    Unsigned(Size),
    /// A two's complement number of at most this size.
    Signed(Size),
    /// A single-precision float.
    Float,
    /// Bits.
    Hex,
}

/// A payload as its type reads it. In JSON it is a number, or `null` for a float that is none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A whole number.
    Integer(i64),
    /// A float.
    Float(f32),
    /// Bits, and how many bytes they fill.
    Hex(u32, Size),
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsigned(size) => write!(f, "u{}", 8 * size.bytes()),
            Self::Signed(size) => write!(f, "i{}", 8 * size.bytes()),
            Self::Float => f.write_str("f32"),
            Self::Hex => f.write_str("hex"),
        }
    }
}

impl ValueType {
    /// Reads a payload of `size`. A part of a float is no number, so it is shown as bits.
    pub fn read(self, value: u32, size: Size) -> Value {
        let spare = |widest: Size| 32 - 8 * size.min(widest).bytes();
        match self {
            Self::Unsigned(widest) => {
                Value::Integer((value << spare(widest) >> spare(widest)).into())
            }
            Self::Signed(widest) => {
                Value::Integer(((value << spare(widest)) as i32 >> spare(widest)).into())
            }
            Self::Float if size == Size::Word => Value::Float(f32::from_bits(value)),
            Self::Float | Self::Hex => Value::Hex(value, size),
        }
    }
}

impl FromStr for ValueType {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Ok(match name.trim().to_lowercase().as_str() {
            "u8" => Self::Unsigned(Size::Byte),
            "u16" => Self::Unsigned(Size::Half),
            "u32" => Self::Unsigned(Size::Word),
            "i8" => Self::Signed(Size::Byte),
            "i16" => Self::Signed(Size::Half),
            "i32" => Self::Signed(Size::Word),
            "f32" => Self::Float,
            "hex" => Self::Hex,
            _ => return Err("a type is one of: u8, u16, u32, i8, i16, i32, f32, hex"),
        })
    }
}

impl Value {
    /// Reads back what [`Display`](fmt::Display) has written.
    pub(crate) fn from_text(text: &str) -> Option<Self> {
        if let Some(digits) = text.strip_prefix("0x") {
            let size = Size::try_from(u8::try_from(digits.len() / 2).ok()?).ok()?;
            return Some(Self::Hex(u32::from_str_radix(digits, 16).ok()?, size));
        }
        text.parse().map(Self::Integer).ok().or_else(|| text.parse().map(Self::Float).ok())
    }

    /// The value as a point on a graph.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number.into(),
            Self::Hex(bits, _) => bits.into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Hex(bits, size) => write!(f, "0x{bits:0digits$x}", digits = 2 * size.bytes()),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Value {
    /// JSON does not say that a number was shown as bits, so those come back as an integer.
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // This type reads numbers whether or not `serde_json` is built with arbitrary precision.
        let number = serde_json::Number::deserialize(deserializer)?;
        let float = || Self::Float(number.as_f64().unwrap_or(f64::NAN) as f32);
        Ok(number.as_i64().map_or_else(float, Self::Integer))
    }
}

impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Integer(number) => serializer.serialize_i64(number),
            Self::Float(number) => serializer.serialize_f32(number),
            Self::Hex(bits, _) => serializer.serialize_u32(bits),
        }
    }
}
