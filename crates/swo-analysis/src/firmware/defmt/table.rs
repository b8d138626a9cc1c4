//! The ELF file's table, and from bytes to a message by way of `defmt-decoder`.

use std::path::Path;

use defmt_decoder::{Encoding, Locations};
use object::{Object, ObjectSection, ObjectSymbol};
use sha2::{Digest, Sha256};

use super::measure::{Format, Formats};
use super::{Flaw, Level, Message};
use crate::firmware::symbols::is_defmt_section;

/// Why an ELF file gives no messages.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It has no `.defmt` section.
    #[error("the ELF file has no defmt table; link the firmware with defmt.x, and do not strip it")]
    NoTable,
    /// The decoder refuses the table, for this reason.
    #[error("the ELF file's defmt table cannot be read ({0}); build it again with defmt 1.x")]
    Unreadable(String),
    /// The firmware sends this version of defmt's wire format, which is newer than the decoder.
    #[error(
        "the firmware uses version {0} of defmt's wire format, which is too new; update swodec"
    )]
    TooNew(u32),
}

#[derive(Debug)]
pub(super) struct Table {
    decoder: defmt_decoder::Table,
    formats: Formats,
    digest: u64,
    locations: Locations,
}

/// The name of a symbol in the table, which is JSON.
#[derive(serde::Deserialize)]
struct Entry {
    tag: String,
    data: String,
}

impl Table {
    pub(super) fn parse(elf: &[u8], folder: &Path) -> Result<Self, Error> {
        let elf = &without_cbor(elf)[..];
        let file = object::File::parse(elf).map_err(unreadable)?;
        if let Some(version) = newer_version(&file) {
            return Err(Error::TooNew(version));
        }
        let decoder =
            defmt_decoder::Table::parse(elf).map_err(unreadable)?.ok_or(Error::NoTable)?;
        // Messages are worth having without their places.
        let mut locations = decoder.get_locations(elf).unwrap_or_default();
        for location in locations.values_mut() {
            location.file = location.file.strip_prefix(folder).unwrap_or(&location.file).into();
        }
        let entries = read_entries(&file);
        Ok(Self { decoder, formats: formats_of(&entries), digest: digest_of(&entries), locations })
    }

    pub(super) fn has_frames(&self) -> bool {
        self.decoder.encoding() != Encoding::Raw
    }

    pub(super) fn unframed_digest(&self) -> Option<u64> {
        (!self.has_frames()).then_some(self.digest)
    }

    /// The message at the start of `bytes`, and how many bytes it takes.
    pub(super) fn decode(&self, bytes: &[u8]) -> Result<(Message, usize), Flaw> {
        self.formats.check(bytes)?;
        let (frame, length) = self.decoder.decode(bytes).map_err(|_| Flaw::Malformed)?;
        let location = self.locations.get(&frame.index());
        let message = Message {
            text: frame.display_message().to_string(),
            level: frame.level().map(level),
            timestamp: frame.display_timestamp().map(|timestamp| timestamp.to_string()),
            file: location.map(|location| location.file.display().to_string()),
            line: location.and_then(|location| location.line.try_into().ok()),
        };
        Ok((message, length))
    }
}

/// The firmware's wire format, if it is later than all that the decoder knows. A symbol names it.
fn newer_version(file: &object::File<'_>) -> Option<u32> {
    let known = defmt_decoder::DEFMT_VERSIONS.iter().filter_map(|it| it.parse().ok()).max();
    let names = file.symbols().filter_map(|symbol| symbol.name().ok());
    let mut versions = names.filter_map(|name| {
        name.trim_matches('"').strip_prefix("_defmt_version_ = ")?.parse::<u32>().ok()
    });
    versions.find(|&version| Some(version) > known)
}

/// The decoder's CBOR printer panics on some bytes, so such arguments are shown in hex.
fn without_cbor(elf: &[u8]) -> Vec<u8> {
    const CBOR: &[u8; 6] = b":cbor}";
    const HEX: &[u8; 6] = b":#04x}";
    let mut copy = elf.to_vec();
    for (at, _) in elf.windows(CBOR.len()).enumerate().filter(|(_, hint)| hint == CBOR) {
        copy[at..][..HEX.len()].copy_from_slice(HEX);
    }
    copy
}

fn unreadable(cause: impl ToString) -> Error {
    Error::Unreadable(cause.to_string().lines().next().unwrap_or_default().into())
}

fn level(level: defmt_parser::Level) -> Level {
    match level {
        defmt_parser::Level::Trace => Level::Trace,
        defmt_parser::Level::Debug => Level::Debug,
        defmt_parser::Level::Info => Level::Info,
        defmt_parser::Level::Warn => Level::Warn,
        defmt_parser::Level::Error => Level::Error,
    }
}

/// The decoder does not hand its format strings out. A symbol's address is its index.
fn read_entries(file: &object::File<'_>) -> Vec<(u64, Entry)> {
    let mut entries = Vec::new();
    for symbol in file.symbols() {
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        if !section.is_some_and(|section| section.name().is_ok_and(is_defmt_section)) {
            continue;
        }
        let name = symbol.name_bytes().unwrap_or_default();
        entries.extend(serde_json::from_slice(name).map(|entry| (symbol.address(), entry)));
    }
    entries
}

/// It is stored, so it must be the same on every machine.
fn digest_of(entries: &[(u64, Entry)]) -> u64 {
    let mut digest = Sha256::new();
    for (index, Entry { tag, data }) in entries {
        digest.update(format!("{index} {tag} {data}\0"));
    }
    digest.finalize().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

fn formats_of(entries: &[(u64, Entry)]) -> Formats {
    let mut formats = Formats::default();
    for (index, Entry { tag, data }) in entries {
        match (&tag[..], u16::try_from(*index)) {
            ("defmt_timestamp", _) => formats.timestamp = Some(Format::new(data)),
            ("defmt_bitflags_value", _) | (_, Err(_)) => {}
            (_, Ok(index)) => _ = formats.by_index.insert(index, Format::new(data)),
        }
    }
    formats
}
