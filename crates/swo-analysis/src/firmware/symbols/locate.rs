//! From `motor.phases[1].current` to an address and a type, and back.

use swo::Size;

use super::dwarf::types::{DEEPEST, Member, Shape, TypeId, Types};
use super::{Image, Owned, Symbol, Symbols, scopes};
use crate::firmware::variables::{Meaning, Variable};
use crate::ground::{ValueType, parse_number};

/// A variable, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// Where it begins.
    pub address: u64,
    /// Its size in bytes, if that is known.
    pub size: Option<u64>,
    /// Its name as it was asked for, and its type as far as the debug information gives one.
    pub variable: Variable,
    is_typed: bool,
}

impl Location {
    pub(crate) fn is_typed(&self) -> bool {
        self.is_typed
    }
}

/// Why a path names nothing in an ELF file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LocateError {
    /// It cannot be read.
    #[error("expected a variable such as speed, motor.phases[1].current or motor+4")]
    Syntax,
    /// No symbol has its first name.
    #[error("the ELF has no such variable; was it optimised away?")]
    NoVariable,
    /// Several have, and these are they.
    #[error("several variables have this name; give one of them, or its address: {0}")]
    Ambiguous(String),
    /// It has a member or an index, but the variable has no type.
    #[error(
        "the ELF has no type for this variable; build with -g and keep any .dwo files, or give an offset as in name+4"
    )]
    NoType,
    /// The member that was asked for, and those that there are.
    #[error("there is no member `{0}` there; the members are: {1}")]
    NoMember(String, String),
    /// It leads through a pointer.
    #[error("what a pointer points to has no fixed address; give that address")]
    ThroughPointer,
    /// It has an index for something else than an array.
    #[error("an index needs an array; leave it out")]
    NoArray,
    /// It lies beyond the end of its array or variable, which has so many elements or bytes.
    #[error("that is beyond the end; the index or offset must be below {0}")]
    OutOfBounds(u64),
    /// It is a bit field.
    #[error("a bit field has no address; give the offset of its word, as in name+4")]
    BitField,
}

/// A member of a struct, as a kernel's table needs it.
#[derive(Clone, PartialEq)]
pub(crate) struct Field {
    pub(crate) offset: u64,
    pub(crate) size: Option<u64>,
    pub(crate) is_signed: bool,
    /// In bytes, if it is an array.
    pub(crate) array_size: Option<u64>,
}

/// How far a path has led.
#[derive(Clone, Copy)]
struct Cursor {
    address: u64,
    type_id: Option<TypeId>,
    size: Option<u64>,
}

fn number(text: &str) -> Result<u64, LocateError> {
    parse_number(text).ok_or(LocateError::Syntax)
}

/// The members of a record, with those of its anonymous parts and base classes.
fn named_members(types: Types<'_>, members: Vec<Member>) -> Vec<Member> {
    // The limit is for a damaged file, in which a record may hold itself.
    const MOST_PARTS: usize = 256;
    let (mut named, mut parts): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|member| member.name.is_some());
    for _ in 0..MOST_PARTS {
        let Some(part) = parts.pop() else { break };
        let Shape::Record(inner) = types.shape(part.type_id) else { continue };
        for mut member in inner {
            member.offset = member.offset.wrapping_add(part.offset);
            if member.name.is_some() { named.push(member) } else { parts.push(member) }
        }
    }
    named
}

impl Cursor {
    fn moved(self, types: Types<'_>, offset: u64, type_id: TypeId) -> Self {
        let address = self.address.wrapping_add(offset);
        Self { address, type_id: Some(type_id), size: types.size(type_id) }
    }

    fn member(self, types: Types<'_>, name: &str) -> Result<Self, LocateError> {
        let members = match types.shape(self.type_id.ok_or(LocateError::NoType)?) {
            Shape::Record(members) => named_members(types, members),
            Shape::Pointer(_) => return Err(LocateError::ThroughPointer),
            _ => Vec::new(),
        };
        match members.iter().find(|member| member.name.as_deref() == Some(name)) {
            Some(member) if member.is_bit_field => Err(LocateError::BitField),
            Some(member) => Ok(self.moved(types, member.offset, member.type_id)),
            None => {
                let names = members.into_iter().filter_map(|member| member.name);
                let names = names.reduce(|a, b| a + ", " + &b).unwrap_or("none".into());
                Err(LocateError::NoMember(name.into(), names))
            }
        }
    }

    fn element(self, types: Types<'_>, index: u64) -> Result<Self, LocateError> {
        match types.shape(self.type_id.ok_or(LocateError::NoType)?) {
            Shape::Array { count: Some(count), .. } if index >= count => {
                Err(LocateError::OutOfBounds(count))
            }
            Shape::Array { element, .. } => {
                let size = types.size(element).ok_or(LocateError::NoType)?;
                Ok(self.moved(types, size.wrapping_mul(index), element))
            }
            Shape::Pointer(_) => Err(LocateError::ThroughPointer),
            _ => Err(LocateError::NoArray),
        }
    }

    /// The member or element that holds `address`, and how C names that step.
    fn towards(self, types: Types<'_>, address: u64) -> Option<(Self, String)> {
        let offset = address.checked_sub(self.address)?;
        match types.shape(self.type_id?) {
            Shape::Array { element, .. } => {
                let index = offset.checked_div(types.size(element)?)?;
                Some((self.element(types, index).ok()?, format!("[{index}]")))
            }
            Shape::Record(members) => {
                named_members(types, members).into_iter().find_map(|member| {
                    let inner = self.moved(types, member.offset, member.type_id);
                    let holds = offset.checked_sub(member.offset)? < inner.size?;
                    let step = format!(".{}", member.name?);
                    (holds && !member.is_bit_field).then_some((inner, step))
                })
            }
            _ => None,
        }
    }

    /// The number or pointer that begins at `address`, somewhere inside.
    fn scalar_at(self, types: Types<'_>, address: u64) -> Option<Self> {
        let steps =
            std::iter::successors(Some(self), |outer| Some(outer.towards(types, address)?.0));
        let innermost = steps.take(DEEPEST).last()?;
        let is_record = matches!(types.shape(innermost.type_id?), Shape::Record(_));
        (innermost.address == address && !is_record).then_some(innermost)
    }

    /// The type of a variable that is one number, even if wrapped, as Rust's atomics are.
    fn describe(self, types: Types<'_>, variable: &mut Variable) -> Option<()> {
        let scalar = self.scalar_at(types, self.address).filter(|s| s.size == self.size)?;
        let size = Size::try_from(u8::try_from(scalar.size?).ok()?).ok()?;
        let integer =
            |is_signed| if is_signed { ValueType::Signed(size) } else { ValueType::Unsigned(size) };
        variable.value_type = Some(match types.shape(scalar.type_id?) {
            Shape::Integer { is_signed } => integer(is_signed),
            Shape::Float => ValueType::Float,
            Shape::Enum(names) => {
                let is_signed = names.iter().any(|(value, _)| *value < 0);
                variable.meaning = Some(Meaning::Enum(names));
                integer(is_signed)
            }
            Shape::Pointer(_) => {
                variable.meaning = Some(Meaning::Pointer);
                ValueType::Hex
            }
            _ => return None,
        });
        Some(())
    }
}

impl Image {
    fn start_of(&self, symbol: &Symbol) -> Cursor {
        let type_id =
            self.types().and_then(|types| types.variable(symbol.address, symbol.plain_name()));
        let size = Some(symbol.size).filter(|&size| size > 0);
        let size = size.or_else(|| self.types()?.size(type_id?));
        Cursor { address: symbol.address, type_id, size }
    }

    /// Goes from `symbol` along the `rest` of a path.
    fn follow(&self, symbol: &Symbol, mut rest: &str) -> Result<Cursor, LocateError> {
        let mut cursor = self.start_of(symbol);
        let types = self.types().ok_or(LocateError::NoType);
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix('.') {
                let (name, later) =
                    after.split_at(after.find(['.', '[', '+', '-']).unwrap_or(after.len()));
                cursor = cursor.member(types.clone()?, name.trim())?;
                rest = later;
            } else if let Some((index, later)) =
                rest.strip_prefix('[').and_then(|r| r.split_once(']'))
            {
                cursor = cursor.element(types.clone()?, number(index)?)?;
                rest = later.trim();
            } else if let Some(offset) = rest.strip_prefix('+') {
                return self.at_offset(cursor, number(offset)?);
            } else if rest.starts_with("->") {
                return Err(LocateError::ThroughPointer);
            } else {
                return Err(LocateError::Syntax);
            }
        }
        Ok(cursor)
    }

    fn at_offset(&self, cursor: Cursor, offset: u64) -> Result<Cursor, LocateError> {
        if let Some(size) = cursor.size.filter(|&size| (1..=offset).contains(&size)) {
            return Err(LocateError::OutOfBounds(size));
        }
        let address = cursor.address.wrapping_add(offset);
        let typed = self.types().and_then(|types| cursor.scalar_at(types, address));
        // An offset is also the way to a part of a wider number.
        let typed = typed.filter(|scalar| scalar.size <= Some(Size::Word.bytes() as u64));
        Ok(typed.unwrap_or(Cursor { address, type_id: None, size: None }))
    }

    /// The first of `paths` that the struct has which `pointer` points to. The outer `None` says that
    /// there is no such struct.
    fn member_behind(&self, pointer: Cursor, paths: &[&str]) -> Option<Option<Field>> {
        let types = self.types()?;
        let Shape::Pointer(Some(target)) = types.shape(pointer.type_id?) else { return None };
        let Shape::Record(_) = types.shape(target) else { return None };
        let start = Cursor { address: 0, type_id: Some(target), size: None };
        let find =
            |path: &&str| path.split('.').try_fold(start, |it, name| it.member(types, name).ok());
        let field = |Cursor { address, type_id, size }| {
            let shape = types.shape(type_id?);
            let is_signed = matches!(shape, Shape::Integer { is_signed: true });
            let array_size = size.filter(|_| matches!(shape, Shape::Array { .. }));
            Some(Field { offset: address, size, is_signed, array_size })
        };
        Some(paths.iter().find_map(find).and_then(field))
    }

    /// What C calls the outermost struct that begins at `address`, such as `workers[1]`. For
    /// anything else, the variable that holds the address and the offset in it.
    fn variable_path(&self, address: u64) -> Option<String> {
        let symbol = self.table.variable_at(address)?;
        let name = symbol.source_name();
        let inner = self.types().and_then(|types| {
            let mut cursor = self.start_of(symbol);
            let mut path = name.to_owned();
            for _ in 0..DEEPEST {
                let is_record = matches!(types.shape(cursor.type_id?), Shape::Record(_));
                if is_record && cursor.address == address {
                    return Some(path);
                }
                let (inner, step) = cursor.towards(types, address)?;
                cursor = inner;
                path += &step;
            }
            None
        });
        Some(inner.unwrap_or_else(|| with_offset(name, address - symbol.address)))
    }
}

impl Symbols {
    /// The variables that `path` may begin with, and the rest of it.
    fn starts_of<'p>(&self, path: &'p str) -> Result<(Vec<Owned<'_>>, &'p str), LocateError> {
        // A symbol's own name may hold a dot, as `count.0` does, so the longest is tried first.
        let ends = path.match_indices(['.', '[', '+', '-']).map(|(at, _)| at).chain([path.len()]);
        let mut found =
            ends.rev().map(|end| (self.variables_called(path[..end].trim()), &path[end..]));
        found.find(|(symbols, _)| !symbols.is_empty()).ok_or(LocateError::NoVariable)
    }

    /// Finds a variable or a part of one, such as `speed`, `motor.phases[1].current`, `motor+4` or
    /// `uart.c::count`.
    ///
    /// # Errors
    /// If there is no such thing at a fixed address.
    pub fn locate(&self, path: &str) -> Result<Location, LocateError> {
        let (symbols, rest) = self.starts_of(path)?;
        let [(image, symbol)] = symbols[..] else {
            return Err(LocateError::Ambiguous(scopes::choices(&symbols)));
        };
        let cursor = image.follow(symbol, rest)?;
        let Cursor { address, size, type_id } = cursor;
        let mut variable = Variable { name: Some(path.into()), size, ..Variable::default() };
        if let Some(types) = image.types() {
            cursor.describe(types, &mut variable);
        }
        Ok(Location { address, size, variable, is_typed: type_id.is_some() })
    }

    /// The first of the `members` that the struct has which the pointer at `path` points to. The outer
    /// `None` says that the pointer has no such type.
    pub(crate) fn member_behind(&self, path: &str, members: &[&str]) -> Option<Option<Field>> {
        let (pointers, rest) = self.starts_of(path).ok()?;
        let member = |image: &Image| {
            let (_, pointer) = pointers.iter().find(|(owner, _)| std::ptr::eq(*owner, image))?;
            image.member_behind(image.follow(pointer, rest).ok()?, members)
        };
        self.agreed(member, Option::clone)
    }

    /// The variable, member or element at `address`. Images that run one after the other use the same
    /// RAM, so they must agree on it.
    pub(crate) fn variable_path(&self, address: u64) -> Option<String> {
        self.agreed(|image| image.variable_path(address), String::clone)
    }

    /// The variable or function that `pointer` points to or into.
    pub(crate) fn pointee(&self, pointer: u32) -> Option<String> {
        let address = u64::from(pointer);
        self.variable_path(address).or_else(|| {
            let function = self.function(address)?;
            Some(with_offset(function.name(), (address & !1).saturating_sub(function.address)))
        })
    }
}

fn with_offset(name: &str, offset: u64) -> String {
    if offset == 0 { name.into() } else { format!("{name}+{offset:#x}") }
}
