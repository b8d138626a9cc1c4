//! Files, lines and inlined functions from DWARF.

use std::sync::Arc;

use gimli::{EndianArcSlice, RunTimeEndian};
use object::{Object, ObjectSection};

/// One function at an address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its name.
    pub function: String,
    /// The file and line that it has reached: of the instruction, or of the call inlined there.
    pub line: Option<(String, u32)>,
}

pub(super) struct DebugInfo(addr2line::Context<EndianArcSlice<RunTimeEndian>>);

impl DebugInfo {
    pub(super) fn read(file: &object::File<'_>) -> Option<Self> {
        file.section_by_name(".debug_line")?;
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = gimli::Dwarf::load(|id| {
            let section = file.section_by_name(id.name());
            let bytes = section.map(|section| section.uncompressed_data()).transpose()?;
            Ok::<_, object::Error>(EndianArcSlice::new(
                Arc::from(&*bytes.unwrap_or_default()),
                endian,
            ))
        });
        addr2line::Context::from_dwarf(dwarf.ok()?).ok().map(Self)
    }

    pub(super) fn line(&self, address: u64) -> Option<(&str, u32)> {
        let location = self.0.find_location(address).ok()??;
        Some((location.file?, location.line.unwrap_or(0)))
    }

    /// Outermost first.
    pub(super) fn frames(&self, address: u64) -> Vec<Frame> {
        let mut frames = Vec::new();
        let Ok(mut found) = self.0.find_frames(address).skip_all_loads() else { return frames };
        while let Ok(Some(frame)) = found.next() {
            let name = frame.function.as_ref().and_then(|name| name.demangle().ok());
            let line = frame.location.and_then(|place| Some((place.file?.into(), place.line?)));
            frames.push(Frame { function: name.map_or("(inlined)".into(), String::from), line });
        }
        frames.reverse();
        frames
    }
}
