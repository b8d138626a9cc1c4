//! An access with its names and its type applied.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use swo::Size;

use super::access::Access;
use crate::firmware::{Symbols, Variables};
use crate::ground::Value;
use crate::report::row;

row! {
    /// One watched access, in the shape of the command's JSON. What is not known is `None`.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Record<'a> {
        /// When, in cycles.
        time: Option<u64> => Moment;
        /// Which comparator matched.
        comparator: u8 => Number;
        /// Written, not read.
        write: Option<bool> => Text;
        /// The width of the access.
        size: Option<Size> => Number;
        /// What was read or written, as the variable's type reads it. A partial access has none.
        value: Option<Value> => Number;
        /// The instruction that did it, or its low bits.
        pc: Option<u32> => Address;
        /// The address, or its low bits.
        address: Option<u32> => Address;
        /// The variable's name.
        name: Option<Cow<'a, str>> => Text;
        /// The function that holds `pc`.
        function: Option<Cow<'a, str>> => Text;
        /// How many bytes of `pc` were sent.
        pc_size: Option<Size> => Number.json_only();
        /// How many bytes of `address` were sent.
        address_size: Option<Size> => Number.json_only();
        /// Whether its timestamp was delayed.
        delayed: Option<bool> => Text.json_only();
        /// What `value` is called: an enum's name, or the symbol that a pointer points to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        label: Option<String> => Text;
        /// The access is smaller than the variable, so the variable's value is not known.
        #[serde(default)]
        partial: bool => Text;
        /// The bits that were read or written.
        raw: Option<u32> => Number;
        /// The source file of `pc`.
        #[serde(default)]
        file: Option<Cow<'a, str>> => Text.json_only();
        /// The line in that file.
        #[serde(default)]
        line: Option<u32> => Number.json_only();
    }
}

impl<'a> Record<'a> {
    /// Names and types `access`.
    #[inline]
    pub fn new(access: &Access, variables: &'a Variables, symbols: Option<&'a Symbols>) -> Self {
        let whole_pc = access.pc.filter(|pc| pc.size == Size::Word);
        let function = whole_pc.and_then(|pc| symbols?.function(pc.value.into()));
        let place = whole_pc.and_then(|pc| symbols?.line(pc.value.into()));
        Self {
            file: place.map(|(file, _)| file.into()),
            line: place.map(|(_, line)| line),
            time: access.time.map(|time| time.cycles),
            comparator: access.comparator,
            write: access.write,
            size: access.value.map(|part| part.size),
            value: variables.value(access),
            pc: access.pc.map(|part| part.value),
            address: access.address.map(|part| part.value),
            name: variables.of(access.comparator).name.as_deref().map(Cow::from),
            function: function.map(|function| function.name().into()),
            partial: variables.is_partial(access),
            raw: access.value.map(|part| part.value),
            pc_size: access.pc.map(|part| part.size),
            address_size: access.address.map(|part| part.size),
            delayed: access.time.map(|time| time.delayed),
            label: variables.label(access, symbols),
        }
    }
}
