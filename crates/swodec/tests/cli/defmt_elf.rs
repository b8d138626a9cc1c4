//! Writes an ELF file that holds nothing but a table of defmt messages.

use gimli::write::{AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, Sections};
use object::write::{Object, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

/// The name of a symbol of the table, such as `entry("info", "hello")`.
pub fn entry(tag: &str, format: &str) -> String {
    let tag = format!("defmt_{tag}");
    serde_json::json!({"package": "app", "tag": tag, "data": format, "disambiguator": "1"})
        .to_string()
}

/// `symbols` are those of the section `.defmt`. `lines` gives some of them a line of `src/main.rs`.
pub fn elf(symbols: &[(u64, String)], lines: &[(&str, u64)]) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::Arm, Endianness::Little);
    let section = file.add_section(vec![], b".defmt".into(), SectionKind::Other);
    file.append_section_data(section, &[0; 64], 1);
    for (address, name) in symbols {
        file.add_symbol(Symbol {
            name: name.clone().into(),
            value: *address,
            size: 0,
            kind: SymbolKind::Data,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
    }
    let add = |id: gimli::SectionId, bytes: &EndianVec<_>| {
        let section = file.add_section(vec![], id.name().into(), SectionKind::Debug);
        file.append_section_data(section, bytes.slice(), 1);
        Ok::<(), ()>(())
    };
    debug_information(lines).for_each(add).unwrap();
    file.write().unwrap()
}

fn debug_information(lines: &[(&str, u64)]) -> Sections<EndianVec<gimli::LittleEndian>> {
    let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 4 };
    let mut dwarf = DwarfUnit::new(encoding);
    let text = |text: &str| LineString::String(text.into());
    let mut program =
        LineProgram::new(encoding, Default::default(), text("."), None, text("a.rs"), None);
    let folder = program.add_directory(text("src"));
    let source = program.add_file(text("main.rs"), folder, None);
    dwarf.unit.line_program = program;
    for &(symbol, line) in lines {
        let names = ["DEFMT_LOG_STATEMENT", symbol].map(|name| dwarf.strings.add(name));
        let id = dwarf.unit.add(dwarf.unit.root(), gimli::DW_TAG_variable);
        let variable = dwarf.unit.get_mut(id);
        variable.set(gimli::DW_AT_name, AttributeValue::StringRef(names[0]));
        variable.set(gimli::DW_AT_linkage_name, AttributeValue::StringRef(names[1]));
        variable.set(gimli::DW_AT_decl_file, AttributeValue::FileIndex(Some(source)));
        variable.set(gimli::DW_AT_decl_line, AttributeValue::Udata(line));
    }
    let mut sections = Sections::new(EndianVec::new(gimli::LittleEndian));
    dwarf.write(&mut sections).unwrap();
    sections
}
