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
use std::io::{BufRead, BufReader, Read, Take};
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use swo::ExceptionNumber;

/// These keep memory small, and are far beyond what vendors' files have.
const DEEPEST: usize = 64;
const LONGEST_PIECE: u64 = 256 << 10;
const LONGEST_VALUE: usize = 4096;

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

    /// Reads an SVD file of any size in little memory.
    ///
    /// # Errors
    /// If it cannot be read, or is no sound SVD file.
    pub fn read(file: impl Read) -> Result<Self, Error> {
        let text = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
        let mut walk = Walk::default();
        let result = walk.run(Reader::from_reader(text.take(0)));
        match result {
            Err(_) if !walk.is_device => Err(Error::NoDevice),
            Err(cause) => Err(Error::Xml { line: 1 + walk.newlines, cause }),
            Ok(()) => Ok(walk.interrupts()),
        }
    }
}

impl FromStr for Interrupts {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::read(text.as_bytes())
    }
}

#[derive(Default)]
struct Walk {
    is_device: bool,
    newlines: usize,
    depth: usize,
    /// The depth inside the `<interrupt>` that is open.
    interrupt_depth: Option<usize>,
    /// The text of the element that is open in it.
    text: String,
    name: Option<String>,
    value: Option<i64>,
    /// The first name for each value.
    listed: BTreeMap<i64, String>,
    /// A few files give exception numbers, which shows in the one that they give SysTick.
    has_exception_numbers: bool,
}

impl Walk {
    /// Reads up to the end of `<device>`.
    fn run(&mut self, mut reader: Reader<Take<impl BufRead>>) -> Result<(), String> {
        reader.config_mut().expand_empty_elements = true;
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            reader.get_mut().set_limit(LONGEST_PIECE);
            let event = reader.read_event_into(&mut buffer);
            if reader.get_ref().limit() == 0 {
                return Err(format!("a tag or text is longer than {} KiB", LONGEST_PIECE >> 10));
            }
            match event.map_err(|error| error.to_string())? {
                Event::Start(tag) => self.open(tag.local_name().as_ref())?,
                Event::End(_) if self.depth <= 1 => return Ok(()),
                Event::End(tag) => self.close(tag.local_name().as_ref()),
                Event::Text(text) => self.add_text(&text),
                Event::CData(text) => self.add_text(&text),
                Event::GeneralRef(entity) => {
                    let entity = format!("&{};", String::from_utf8_lossy(&entity));
                    self.add_text(unescape(&entity).as_deref().unwrap_or(&entity).as_bytes());
                }
                Event::Eof => return Err("it ends before </device>".into()),
                _ => {}
            }
            self.newlines += buffer.iter().filter(|&&byte| byte == b'\n').count();
        }
    }

    fn open(&mut self, tag: &[u8]) -> Result<(), String> {
        self.is_device |= self.depth == 0 && tag == b"device";
        self.depth += 1;
        if !self.is_device || self.depth > DEEPEST {
            return Err(format!("its elements are nested over {DEEPEST} deep"));
        }
        if tag == b"interrupt" {
            (self.interrupt_depth, self.name, self.value) = (Some(self.depth), None, None);
        }
        self.text.clear();
        Ok(())
    }

    fn add_text(&mut self, text: &[u8]) {
        if self.interrupt_depth.is_some() {
            let room = LONGEST_VALUE.saturating_sub(self.text.len());
            self.text += &String::from_utf8_lossy(&text[..text.len().min(room)]);
        }
    }

    fn close(&mut self, tag: &[u8]) {
        self.depth -= 1;
        self.interrupt_depth.take_if(|inside| *inside > self.depth);
        match tag {
            _ if self.interrupt_depth != Some(self.depth) => return,
            b"name" => {
                // In an array of peripherals this stands for the index, which one value cannot tell.
                let name = self.text.replace("[%s]", "").replace("%s", "");
                self.name = Some(name.split_whitespace().collect::<Vec<_>>().join(" "));
            }
            b"value" => self.value = number(&self.text),
            _ => {}
        }
        // Some files put several pairs into one element.
        let Some(value) = self.value.take_if(|_| self.name.is_some()) else { return };
        let Some(name) = self.name.take().filter(|name| !name.is_empty()) else { return };
        self.has_exception_numbers |=
            value == SYS_TICK && name.to_lowercase().starts_with("systick");
        if (0..EXCEPTIONS).contains(&value) {
            self.listed.entry(value).or_insert(name);
        }
    }

    fn interrupts(self) -> Interrupts {
        let first = if self.has_exception_numbers { 0 } else { FIRST_INTERRUPT };
        let numbered = self.listed.into_iter().map(|(value, name)| (value + first, name));
        let external =
            numbered.filter(|(number, _)| (FIRST_INTERRUPT..EXCEPTIONS).contains(number));
        Interrupts(external.map(|(number, name)| (number as u16, name)).collect())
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
