//! The names of interrupts, from a chip's SVD file.
//!
//! Only the `<interrupt>` elements are read. Many vendors' files break the schema elsewhere.
//!
//! ```
//! use swo_analysis::{Labels, svd::Interrupts};
//!
//! let svd = "<device><interrupt><name>TIM2</name><value>28</value></interrupt></device>";
//! let mut labels = Labels::default();
//! labels.interrupts = svd.parse::<Interrupts>()?;
//! assert_eq!(labels.exception(swo::ExceptionNumber(44)), "TIM2");
//! # Ok::<(), swo_analysis::svd::Error>(())
//! ```

use std::collections::BTreeMap;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use swo::ExceptionNumber;

/// The exception number of interrupt 0, and the number after the last.
const FIRST_INTERRUPT: i64 = 16;
const EXCEPTIONS: i64 = 512;
const SYS_TICK: i64 = 15;

/// The names of a chip's interrupts. They parse from the text of an SVD file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interrupts(BTreeMap<u16, String>);

/// Why an SVD file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not well-formed XML.
    #[error("line {line}: the XML is damaged ({cause}); get the file again")]
    #[non_exhaustive]
    Xml {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// Its outermost element is not `<device>`.
    #[error("this is no SVD file, as it describes no <device>; give the chip's .svd")]
    NoDevice,
}

impl Interrupts {
    /// Whether the file names none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn name(&self, number: ExceptionNumber) -> Option<&str> {
        self.0.get(&number.0).map(String::as_str)
    }

    /// Takes each name with its value, in the file's order.
    fn new(listed: Vec<(String, i64)>) -> Self {
        // A few files give exception numbers, which shows in the one that they give SysTick.
        let is_sys_tick = |name: &str| name.to_lowercase().starts_with("systick");
        let has_exception_numbers = listed.iter().any(|(n, v)| *v == SYS_TICK && is_sys_tick(n));
        let first = if has_exception_numbers { 0 } else { FIRST_INTERRUPT };
        let mut names = BTreeMap::new();
        for (name, value) in listed {
            let number = value.saturating_add(first);
            if (FIRST_INTERRUPT..EXCEPTIONS).contains(&number) {
                names.entry(number as u16).or_insert(name);
            }
        }
        Self(names)
    }
}

impl FromStr for Interrupts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut reader = Reader::from_str(text);
        let root = loop {
            match reader.read_event() {
                Ok(Event::Start(root) | Event::Empty(root)) => break root,
                Ok(Event::Eof) | Err(_) => return Err(Error::NoDevice),
                Ok(_) => {}
            }
        };
        if root.local_name().as_ref() != b"device" {
            return Err(Error::NoDevice);
        }
        read_device(&mut reader, text).map(Self::new).map_err(|cause| {
            let before = text.bytes().take(reader.buffer_position() as usize);
            Error::Xml { line: 1 + before.filter(|&byte| byte == b'\n').count(), cause }
        })
    }
}

/// Reads up to the end of `<device>`.
fn read_device(reader: &mut Reader<&[u8]>, text: &str) -> Result<Vec<(String, i64)>, String> {
    let mut listed = Vec::new();
    // The name and the value of the `<interrupt>` that is open.
    let mut open: Option<(Option<String>, Option<i64>)> = None;
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(tag) if tag.local_name().as_ref() == b"interrupt" => {
                open = Some((None, None));
            }
            Event::Start(tag) => {
                let Some((name, value)) = &mut open else { continue };
                let inside = reader.read_to_end(tag.name()).map_err(|error| error.to_string())?;
                let inside = text.get(inside.start as usize..inside.end as usize).unwrap_or("");
                let inside = unescape(inside).unwrap_or(inside.into());
                match tag.local_name().as_ref() {
                    b"name" => {
                        *name = Some(inside.split_whitespace().collect::<Vec<_>>().join(" "))
                    }
                    b"value" => *value = number(&inside),
                    _ => {}
                }
                // Some files put several pairs into one element.
                if name.is_some() && value.is_some() {
                    listed.extend(name.take().filter(|name| !name.is_empty()).zip(value.take()));
                }
            }
            Event::End(tag) if tag.local_name().as_ref() == b"device" => return Ok(listed),
            Event::End(_) => open = None,
            Event::Eof => return Err("it ends before </device>".into()),
            _ => {}
        }
    }
}

/// Hex with `0x`, or else decimal, even after a leading zero.
fn number(text: &str) -> Option<i64> {
    let text = text.trim().to_lowercase();
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
