//! Walks a message's arguments before the decoder sees them.
//!
//! `defmt-decoder` trusts its input. A damaged length makes it reserve gigabytes, endless nesting
//! overflows its stack, and an impossible date or width makes it panic.

use std::collections::BTreeMap;

use defmt_parser::{DisplayHint, Fragment, ParserMode, TimePrecision, Type};
use rustc_hash::FxHashMap;

use super::{Flaw, LONGEST_MESSAGE};

/// Values are nested no deeper than this.
const DEEPEST: usize = 32;
/// No number is padded to more digits than this. A `u128` in binary has 128.
const WIDEST: usize = 255;
/// The end of the year 9999, in seconds since 1970.
const LAST_DATE: u128 = 253_402_300_799;
/// Ends text that was formatted on the target.
const END_OF_TEXT: u8 = 0xff;

/// What one argument takes on the wire, and the greatest number that can be shown in its place.
#[derive(Debug)]
struct Argument {
    kind: Type,
    greatest: u128,
}

/// The arguments of a format string, in the order in which they are sent. `None` if it is not valid.
type Arguments = Option<Vec<Argument>>;

#[derive(Debug)]
pub(super) struct Format {
    whole: Arguments,
    /// An enum's format has one part for each variant, with `|` between them.
    variants: Vec<Arguments>,
}

impl Format {
    pub(super) fn new(text: &str) -> Self {
        let variants = text.split('|').filter(|_| text.contains('|')).map(arguments).collect();
        Self { whole: arguments(text), variants }
    }
}

fn arguments(format: &str) -> Arguments {
    let mut by_index: BTreeMap<usize, Argument> = BTreeMap::new();
    for fragment in defmt_parser::parse(format, ParserMode::ForwardsCompatible).ok()? {
        let Fragment::Parameter(parameter) = fragment else { continue };
        let first = Argument { kind: parameter.ty.clone(), greatest: u128::MAX };
        let argument = by_index.entry(parameter.index).or_insert(first);
        // The bit fields of one argument are sent together.
        if let (Type::BitField(all), Type::BitField(bits)) = (&mut argument.kind, parameter.ty) {
            *all = all.start.min(bits.start)..all.end.max(bits.end);
        }
        match parameter.hint {
            Some(DisplayHint::ISO8601(precision)) => {
                argument.greatest = argument.greatest.min(LAST_DATE * per_second(&precision));
            }
            Some(
                DisplayHint::NoHint { zero_pad }
                | DisplayHint::Hexadecimal { zero_pad, .. }
                | DisplayHint::Octal { zero_pad, .. }
                | DisplayHint::Binary { zero_pad, .. },
            ) if zero_pad > WIDEST => return None,
            _ => {}
        }
    }
    Some(by_index.into_values().collect())
}

fn per_second(precision: &TimePrecision) -> u128 {
    match precision {
        TimePrecision::Micros => 1_000_000,
        TimePrecision::Millis => 1_000,
        TimePrecision::Seconds => 1,
    }
}

/// The format strings of a program.
#[derive(Debug, Default)]
pub(super) struct Formats {
    pub(super) by_index: FxHashMap<u16, Format>,
    pub(super) timestamp: Option<Format>,
}

impl Formats {
    /// Whether `bytes` begin with a message that is safe to decode.
    pub(super) fn check(&self, bytes: &[u8]) -> Result<(), Flaw> {
        let mut walk = Walk { formats: self, rest: bytes, depth: 0, values: 0 };
        let format = walk.format()?;
        for format in self.timestamp.iter().chain([format]) {
            walk.arguments(&format.whole, u128::MAX)?;
        }
        Ok(())
    }
}

struct Walk<'a> {
    formats: &'a Formats,
    rest: &'a [u8],
    depth: usize,
    /// Values such as `()` take no bytes, so they are counted.
    values: usize,
}

impl<'a> Walk<'a> {
    fn take(&mut self, count: usize) -> Result<&'a [u8], Flaw> {
        let missing = count.saturating_sub(self.rest.len());
        self.rest.split_off(..count).ok_or(Flaw::Short(missing))
    }

    fn number(&mut self, size: usize) -> Result<u128, Flaw> {
        Ok(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte)))
    }

    fn length(&mut self) -> Result<usize, Flaw> {
        let length = usize::try_from(self.number(4)?).ok();
        length.filter(|&length| length <= LONGEST_MESSAGE).ok_or(Flaw::Malformed)
    }

    fn format(&mut self) -> Result<&'a Format, Flaw> {
        let index = self.number(2)? as u16;
        self.formats.by_index.get(&index).ok_or(Flaw::Malformed)
    }

    fn arguments(&mut self, arguments: &Arguments, greatest: u128) -> Result<(), Flaw> {
        self.depth += 1;
        self.values += 1;
        let is_within_limits = self.depth <= DEEPEST && self.values <= 2 * LONGEST_MESSAGE;
        for argument in arguments.as_ref().filter(|_| is_within_limits).ok_or(Flaw::Malformed)? {
            self.argument(&argument.kind, greatest.min(argument.greatest))?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn argument(&mut self, kind: &Type, greatest: u128) -> Result<(), Flaw> {
        let size = match *kind {
            Type::Bool | Type::I8 | Type::U8 => 1,
            Type::I16 | Type::U16 | Type::IStr => 2,
            Type::I32 | Type::U32 | Type::Isize | Type::Usize | Type::F32 | Type::Char => 4,
            Type::I64 | Type::F64 => 8,
            Type::I128 => 16,
            Type::U64 | Type::U128 => {
                let number = self.number(if *kind == Type::U64 { 8 } else { 16 })?;
                return if number <= greatest { Ok(()) } else { Err(Flaw::Malformed) };
            }
            Type::BitField(ref bits) => {
                usize::from(bits.end.div_ceil(8) - bits.start / 8).next_power_of_two()
            }
            Type::U8Array(length) => length,
            Type::Str | Type::U8Slice => self.length()?,
            Type::Debug | Type::Display => {
                let end = self.rest.iter().position(|&byte| byte == END_OF_TEXT);
                end.unwrap_or(self.rest.len()) + 1
            }
            Type::Format => return self.elements(1, greatest),
            Type::FormatArray(count) => return self.elements(count, greatest),
            Type::FormatSlice => {
                let count = self.length()?;
                return self.elements(count, greatest);
            }
            Type::FormatSequence => return self.sequence(greatest),
        };
        self.take(size).map(drop)
    }

    /// So many values of one type.
    fn elements(&mut self, count: usize, greatest: u128) -> Result<(), Flaw> {
        let format = self.format()?;
        if count > LONGEST_MESSAGE {
            return Err(Flaw::Malformed);
        }
        for later in (0..count).rev() {
            self.element(format, greatest).map_err(|flaw| match flaw {
                // If one takes any bytes, all do.
                Flaw::Short(more) => Flaw::Short(more.saturating_add(later)),
                Flaw::Malformed => Flaw::Malformed,
            })?;
        }
        Ok(())
    }

    fn element(&mut self, format: &Format, greatest: u128) -> Result<(), Flaw> {
        if format.variants.is_empty() {
            return self.arguments(&format.whole, greatest);
        }
        let size = if format.variants.len() <= 256 { 1 } else { 2 };
        let variant = format.variants.get(self.number(size)? as usize).ok_or(Flaw::Malformed)?;
        self.arguments(variant, greatest)
    }

    /// Formats with their arguments, up to the index 0.
    fn sequence(&mut self, greatest: u128) -> Result<(), Flaw> {
        while !self.rest.starts_with(&[0, 0]) {
            let format = self.format()?;
            self.arguments(&format.whole, greatest)?;
        }
        self.take(2).map(drop)
    }
}
