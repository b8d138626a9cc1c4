//! No bytes on port 0 make the defmt decoder panic, overflow its stack or exhaust memory.
#![no_main]

#[path = "../../crates/swodec/tests/cli/defmt_elf.rs"]
mod defmt_elf;

use std::sync::LazyLock;

use swo_analysis::defmt::Defmt;
use swo_analysis::text::Console;
use swo_analysis::{Engine, Labels, Settings};

/// Every type of argument, and the hints that change how one is shown.
const ENTRIES: [(&str, &str); 12] = [
    ("info", "{} {:a} {:#x}"),
    ("warn", "{=[?]:a} {=[?;3]:iso8601ms}"),
    ("error", "{0=0..4:b} {0=60..70:a} {1=[u8]:cbor} {2=str:?}"),
    ("println", "{=istr} {=char} {=bool} {=f64} {=i128:x} {=[u8;2]}"),
    ("prim", "{=u8}"),
    ("prim", "{=u64}"),
    ("prim", "{=u128:tus}"),
    ("prim", "{=i16}"),
    ("prim", "{=__internal_FormatSequence}"),
    ("prim", "{=__internal_Debug}"),
    ("derived", "None|Some({=?})|Many({=[?]:?})"),
    ("derived", "Unit"),
];

static TABLES: LazyLock<[Defmt; 2]> = LazyLock::new(|| {
    ["raw", "rzcobs"].map(|encoding| {
        let entries = ENTRIES.iter().map(|(tag, format)| defmt_elf::entry(tag, format));
        let marks = [format!("_defmt_encoding_ = {encoding}"), "_defmt_version_ = 4".into()];
        let symbols: Vec<_> = (1..).zip(entries.chain(marks)).collect();
        Defmt::parse(&defmt_elf::elf(&symbols, &[]), "".as_ref()).expect("a sound table")
    })
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for table in TABLES.iter() {
        let mut labels = Labels::default();
        labels.defmt = Some(table.clone());
        let mut engine = Engine::new(Console::with_labels(&labels), Settings::default());
        engine.feed(&bytes.iter().flat_map(|&byte| [0x01, byte]).collect::<Vec<_>>());
        engine.finish();
        engine.analysis.drain(|fragment| assert!(fragment.message.is_some()));
    }
});
