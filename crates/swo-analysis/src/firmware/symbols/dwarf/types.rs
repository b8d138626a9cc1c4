//! The types of variables (DWARF 5, chapter 5).

use gimli::{AttributeValue, DwAt, Operation};
use rustc_hash::FxHashMap;

use super::units::{EntryId, Units, text};
use super::{Entry, Reader, UnitRef};

/// Types refer to each other only so many times in a row. The limit ends a cycle in a damaged file.
pub(in crate::firmware::symbols) const DEEPEST: usize = 32;

/// A type. For an array of several dimensions, it may be one of the inner arrays.
#[derive(Clone, Copy, Debug)]
pub(in crate::firmware::symbols) struct TypeId {
    entry: EntryId,
    dimensions_used: usize,
}

/// What a type is, past its typedefs and qualifiers.
pub(in crate::firmware::symbols) enum Shape {
    Integer {
        is_signed: bool,
    },
    Float,
    Enum(Vec<(i64, String)>),
    /// To this type, or to `void`.
    Pointer(Option<TypeId>),
    Array {
        element: TypeId,
        count: Option<u64>,
    },
    /// A struct, class or union.
    Record(Vec<Member>),
    Other,
}

pub(in crate::firmware::symbols) struct Member {
    /// `None` for an anonymous struct or union, and for a base class.
    pub(in crate::firmware::symbols) name: Option<String>,
    pub(in crate::firmware::symbols) offset: u64,
    pub(in crate::firmware::symbols) type_id: TypeId,
    pub(in crate::firmware::symbols) is_bit_field: bool,
}

/// The entries of all static variables, and of all records that are defined.
#[derive(Default)]
pub(super) struct Declarations {
    by_address: FxHashMap<u64, EntryId>,
    /// A variable of a library with no debug information may still be declared elsewhere.
    external: FxHashMap<String, EntryId>,
    records: FxHashMap<String, EntryId>,
}

impl Declarations {
    pub(super) fn read(units: &Units) -> Self {
        let mut all = Self::default();
        for index in 0..units.all.len() {
            let unit = units.get(index);
            let mut entries = unit.entries();
            while let Ok(Some(entry)) = entries.next_dfs() {
                all.add(unit, entry, EntryId(index, entry.offset()));
            }
        }
        all
    }

    fn add(&mut self, unit: UnitRef<'_>, entry: &Entry, id: EntryId) {
        let by_name = match entry.tag() {
            gimli::DW_TAG_variable if is_declaration(entry) => &mut self.external,
            gimli::DW_TAG_variable => {
                return self.by_address.extend(fixed_address(unit, entry).map(|at| (at, id)));
            }
            _ if is_record(entry) && !is_declaration(entry) => &mut self.records,
            _ => return,
        };
        if let Some(name) = name(unit, entry) {
            by_name.entry(name).or_insert(id);
        }
    }
}

fn is_declaration(entry: &Entry) -> bool {
    entry.attr_value(gimli::DW_AT_declaration).is_some()
}

fn is_record(entry: &Entry) -> bool {
    use gimli::{DW_TAG_class_type, DW_TAG_structure_type, DW_TAG_union_type};
    [DW_TAG_structure_type, DW_TAG_class_type, DW_TAG_union_type].contains(&entry.tag())
}

fn is_alias(entry: &Entry) -> bool {
    use gimli::{DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type};
    use gimli::{DW_TAG_typedef, DW_TAG_volatile_type};
    let qualifiers =
        [DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type, DW_TAG_atomic_type];
    entry.tag() == DW_TAG_typedef || qualifiers.contains(&entry.tag())
}

fn name(unit: UnitRef<'_>, entry: &Entry) -> Option<String> {
    text(&unit.attr_string(entry.attr_value(gimli::DW_AT_name)?).ok()?)
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value()
}

/// The operations of the expression in `attribute`. Longer ones than these say nothing of use here.
fn operations(unit: UnitRef<'_>, entry: &Entry, attribute: DwAt) -> Vec<Operation<Reader>> {
    let expression = entry.attr_value(attribute).and_then(|value| value.exprloc_value());
    let mut all = expression.map(|expression| expression.operations(unit.encoding()));
    std::iter::from_fn(|| all.as_mut()?.next().ok()?).take(3).collect()
}

/// LLVM merges small statics into one, and then gives each as that address and an offset.
fn fixed_address(unit: UnitRef<'_>, entry: &Entry) -> Option<u64> {
    let operations = operations(unit, entry, gimli::DW_AT_location);
    let (start, offset) = match &operations[..] {
        [start] => (start, 0),
        [start, Operation::PlusConstant { value }] => (start, *value),
        _ => return None,
    };
    match *start {
        Operation::Address { address } => address.checked_add(offset),
        Operation::AddressIndex { index } => unit.address(index).ok()?.checked_add(offset),
        _ => None,
    }
}

/// Answers questions about types.
#[derive(Clone, Copy)]
pub(in crate::firmware::symbols) struct Types<'a> {
    pub(super) units: &'a Units,
    pub(super) declarations: &'a Declarations,
}

impl<'a> Types<'a> {
    fn unit(self, EntryId(index, _): EntryId) -> UnitRef<'a> {
        self.units.get(index)
    }

    fn type_of(self, near: EntryId, entry: &Entry) -> Option<TypeId> {
        let entry = self.units.follow(near, entry, gimli::DW_AT_type)?;
        Some(TypeId { entry, dimensions_used: 0 })
    }

    /// The type of the variable at `address`, which the symbol table calls `name`.
    pub(in crate::firmware::symbols) fn variable(self, address: u64, name: &str) -> Option<TypeId> {
        let Declarations { by_address, external, .. } = self.declarations;
        let id = *by_address.get(&address).or_else(|| external.get(name))?;
        self.units.origins(id).find_map(|(id, entry)| self.type_of(id, &entry))
    }

    /// The source file that declares the variable at `address`, and the function if it is in one.
    pub(in crate::firmware::symbols) fn home(self, address: u64) -> [Option<String>; 2] {
        let id = self.declarations.by_address.get(&address);
        let Some((id, _)) = id.and_then(|&id| self.units.origins(id).last()) else {
            return [None, None];
        };
        let function = self.units.function_around(id);
        [self.units.source(id.0), function.and_then(|it| self.units.name(it, &[gimli::DW_AT_name]))]
    }

    /// The entry that defines a type, past typedefs, qualifiers and forward declarations.
    fn definition(self, type_id: TypeId) -> Option<(EntryId, Entry)> {
        let mut id = type_id.entry;
        for _ in 0..DEEPEST {
            let entry = self.units.entry(id)?;
            id = if is_alias(&entry) {
                self.type_of(id, &entry)?.entry
            } else if is_record(&entry) && is_declaration(&entry) {
                *self.declarations.records.get(&name(self.unit(id), &entry)?)?
            } else {
                return Some((id, entry));
            };
        }
        None
    }

    fn children<T>(self, id: EntryId, mut read: impl FnMut(&Entry) -> Option<T>) -> Vec<T> {
        let mut found = Vec::new();
        let unit = self.unit(id);
        let Ok(mut tree) = unit.entries_tree(Some(id.1)) else { return found };
        let Ok(root) = tree.root() else { return found };
        let mut children = root.children();
        while let Ok(Some(child)) = children.next() {
            found.extend(read(child.entry()));
        }
        found
    }

    pub(in crate::firmware::symbols) fn shape(self, type_id: TypeId) -> Shape {
        let Some((id, entry)) = self.definition(type_id) else { return Shape::Other };
        match entry.tag() {
            gimli::DW_TAG_base_type => base_shape(&entry),
            gimli::DW_TAG_enumeration_type => {
                Shape::Enum(self.children(id, |child| enumerator(self.unit(id), child)))
            }
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                Shape::Pointer(self.type_of(id, &entry))
            }
            gimli::DW_TAG_array_type => self.array(id, &entry, type_id).unwrap_or(Shape::Other),
            _ if is_record(&entry) => Shape::Record(self.children(id, |c| self.member(id, c))),
            _ => Shape::Other,
        }
    }

    fn array(self, id: EntryId, entry: &Entry, type_id: TypeId) -> Option<Shape> {
        let counts = self.children(id, |range| {
            let from_bound = || number(range, gimli::DW_AT_upper_bound)?.checked_add(1);
            Some(number(range, gimli::DW_AT_count).or_else(from_bound))
        });
        let dimensions_used = type_id.dimensions_used + 1;
        let element = if dimensions_used < counts.len() {
            TypeId { entry: id, dimensions_used }
        } else {
            self.type_of(id, entry)?
        };
        Some(Shape::Array {
            element,
            count: counts.get(type_id.dimensions_used).copied().flatten(),
        })
    }

    fn member(self, record: EntryId, entry: &Entry) -> Option<Member> {
        let is_part = [gimli::DW_TAG_member, gimli::DW_TAG_inheritance].contains(&entry.tag());
        if !is_part || is_declaration(entry) {
            return None;
        }
        let unit = self.unit(record);
        // Before DWARF 4 the offset is an expression. A union's members have none.
        let offset = match operations(unit, entry, gimli::DW_AT_data_member_location)[..] {
            [Operation::PlusConstant { value }] => value,
            [] => number(entry, gimli::DW_AT_data_member_location).unwrap_or(0),
            _ => return None,
        };
        Some(Member {
            name: name(unit, entry).filter(|name| !name.is_empty()),
            offset,
            type_id: self.type_of(record, entry)?,
            is_bit_field: entry.attr_value(gimli::DW_AT_bit_size).is_some(),
        })
    }

    /// In bytes.
    pub(in crate::firmware::symbols) fn size(self, mut type_id: TypeId) -> Option<u64> {
        let mut elements: u64 = 1;
        for _ in 0..DEEPEST {
            let (id, entry) = self.definition(type_id)?;
            let size = match entry.tag() {
                gimli::DW_TAG_array_type => {
                    let Shape::Array { element, count } = self.array(id, &entry, type_id)? else {
                        return None;
                    };
                    elements = elements.checked_mul(count?)?;
                    type_id = element;
                    continue;
                }
                gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                    self.unit(id).encoding().address_size.into()
                }
                _ => number(&entry, gimli::DW_AT_byte_size)?,
            };
            return elements.checked_mul(size);
        }
        None
    }
}

fn base_shape(entry: &Entry) -> Shape {
    match entry.attr_value(gimli::DW_AT_encoding) {
        Some(AttributeValue::Encoding(gimli::DW_ATE_float)) => Shape::Float,
        Some(AttributeValue::Encoding(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char)) => {
            Shape::Integer { is_signed: true }
        }
        Some(AttributeValue::Encoding(gimli::DW_ATE_boolean)) => {
            Shape::Enum(vec![(0, "false".into()), (1, "true".into())])
        }
        _ => Shape::Integer { is_signed: false },
    }
}

fn enumerator(unit: UnitRef<'_>, entry: &Entry) -> Option<(i64, String)> {
    let value = match entry.attr_value(gimli::DW_AT_const_value)? {
        AttributeValue::Sdata(value) => value,
        other => other.udata_value()? as i64,
    };
    Some((value, name(unit, entry)?))
}
