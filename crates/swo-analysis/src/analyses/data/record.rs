//! An access with its names and its type applied.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swo::Size;

use super::access::Access;
use crate::firmware::symbols::Symbols;
use crate::firmware::variables::Variables;
use crate::ground::value::Value;

/// One watched access, in the shape of the command's JSON. What is not known is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record<'a> {
    /// When, in cycles.
    pub time: Option<u64>,
    /// Which comparator matched.
    pub comparator: u8,
    /// Written, not read.
    pub write: Option<bool>,
    /// The width of the access.
    pub size: Option<Size>,
    /// What was read or written, as the variable's type reads it.
    pub value: Option<Value>,
    /// The instruction that did it, or its low bits.
    pub pc: Option<u32>,
    /// The address, or its low bits.
    pub address: Option<u32>,
    /// The variable's name.
    pub name: Option<Cow<'a, str>>,
    /// The function that holds `pc`.
    pub function: Option<Cow<'a, str>>,
    /// The bits of `value`.
    pub raw: Option<u32>,
    /// How many bytes of `pc` were sent.
    pub pc_size: Option<Size>,
    /// How many bytes of `address` were sent.
    pub address_size: Option<Size>,
    /// Whether its timestamp was delayed.
    pub delayed: Option<bool>,
    /// What `value` is called: an enum's name, or the symbol that a pointer points to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

impl<'a> Record<'a> {
    /// Names and types `access`.
    #[inline]
    pub fn new(access: &Access, variables: &'a Variables, symbols: Option<&'a Symbols>) -> Self {
        let whole_pc = access.pc.filter(|pc| pc.size == Size::Word);
        let function = whole_pc.and_then(|pc| symbols?.function(pc.value.into()));
        Self {
            time: access.time.map(|time| time.cycles),
            comparator: access.comparator,
            write: access.write,
            size: access.value.map(|part| part.size),
            value: variables.value(access),
            pc: access.pc.map(|part| part.value),
            address: access.address.map(|part| part.value),
            name: variables.of(access.comparator).name.as_deref().map(Cow::from),
            function: function.map(|function| function.name().into()),
            raw: access.value.map(|part| part.value),
            pc_size: access.pc.map(|part| part.size),
            address_size: access.address.map(|part| part.size),
            delayed: access.time.map(|time| time.delayed),
            label: variables.label(access, symbols),
        }
    }
}
