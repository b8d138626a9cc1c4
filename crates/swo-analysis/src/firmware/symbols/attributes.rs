//! The architecture that an ELF file was built for (Addenda to the Arm ABI, "Build Attributes").

use object::elf::{SHT_ARM_ATTRIBUTES, Tag_File};
use object::read::elf::{AttributeReader, ElfFile32, SectionHeader};

const CPU_ARCH: u64 = 6;
const CPU_ARCH_PROFILE: u64 = 7;
const FP_ARCH: u64 = 10;
/// These have text as their value, and so has every odd tag above `COMPATIBILITY`.
const CPU_NAMES: [u64; 2] = [4, 5];
/// This has a number and then text.
const COMPATIBILITY: u64 = 32;

/// A version of the Cortex-M architecture. A newer one runs the code of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Architecture {
    V6,
    V8Baseline,
    V7,
    /// Of these cores, only the Cortex-M7 has that floating-point unit.
    V7E {
        has_fpv5: bool,
    },
    V8Mainline,
    V81Mainline,
}

pub(super) fn read(file: &object::File<'_>) -> Option<Architecture> {
    let object::File::Elf32(file) = file else { return None };
    let mut attributes = of_whole_file(file)?;
    let (mut version, mut profile, mut unit) = (0, 0, 0);
    while let Some(tag) = attributes.read_tag().ok()? {
        let is_text = CPU_NAMES.contains(&tag) || tag > COMPATIBILITY && tag % 2 == 1;
        let number = if is_text { 0 } else { attributes.read_integer().ok()? };
        match tag {
            CPU_ARCH => version = number,
            CPU_ARCH_PROFILE => profile = number,
            FP_ARCH => unit = number,
            _ if is_text || tag == COMPATIBILITY => drop(attributes.read_string().ok()?),
            _ => {}
        }
    }
    Some(match version {
        10 if profile == u64::from(b'M') => Architecture::V7,
        11 | 12 => Architecture::V6,
        13 => Architecture::V7E { has_fpv5: unit >= 7 },
        16 => Architecture::V8Baseline,
        17 => Architecture::V8Mainline,
        21 => Architecture::V81Mainline,
        _ => return None,
    })
}

fn of_whole_file<'a>(file: &ElfFile32<'a>) -> Option<AttributeReader<'a>> {
    let endian = file.endian();
    let section =
        file.elf_section_table().iter().find(|it| it.sh_type(endian) == SHT_ARM_ATTRIBUTES)?;
    let mut vendors = section.attributes(endian, file.data()).ok()?.subsections().ok()?.flatten();
    let mut scopes = vendors.find(|it| it.vendor() == b"aeabi")?.subsubsections().flatten();
    Some(scopes.find(|it| it.tag() == Tag_File)?.attributes())
}
