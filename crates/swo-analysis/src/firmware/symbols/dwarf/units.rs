//! The compilation units, and the `.dwo` files that some keep their entries in (DWARF 5, section
//! 7.3.2).

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gimli::{AttributeValue, DwAt, Reader as _, RunTimeEndian, SectionId, UnitOffset};
use object::{Object, ObjectSection};

use super::{Dwarf, Entry, Reader, Unit, UnitRef};
use crate::firmware::symbols::files;

/// A name is a few references away at most. The limit ends a cycle in a damaged file.
const MOST_REFERENCES: usize = 16;

/// Where an entry is: the index of its unit, and its offset there.
#[derive(Clone, Copy, Debug)]
pub(super) struct EntryId(pub(super) usize, pub(super) UnitOffset);

/// A unit of a `.dwo` file, with that file's sections.
type SplitUnit = Box<(Dwarf, Unit)>;

pub(super) struct Units {
    dwarf: Arc<Dwarf>,
    /// In the order of their offsets.
    pub(super) all: Vec<Unit>,
    /// For each unit, read on first use.
    split: Vec<OnceCell<Option<SplitUnit>>>,
    /// Where the ELF file lies, if it was read from one.
    folder: Option<PathBuf>,
}

/// The debug sections of `file`, which calls them as `name_of` does.
pub(super) fn load(
    file: &object::File<'_>,
    name_of: fn(SectionId) -> Option<&'static str>,
) -> Option<Dwarf> {
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let dwarf = Dwarf::load(|id| {
        let section = name_of(id).and_then(|name| file.section_by_name(name));
        let bytes = section.map(|section| section.uncompressed_data()).transpose()?;
        Ok::<_, object::Error>(Reader::new(Arc::from(&*bytes.unwrap_or_default()), endian))
    });
    dwarf.ok()
}

pub(super) fn text(bytes: &Reader) -> Option<String> {
    Some(bytes.to_string_lossy().ok()?.into())
}

impl Units {
    pub(super) fn read(dwarf: Arc<Dwarf>, folder: Option<PathBuf>) -> Self {
        let headers = dwarf.units().map_while(Result::ok);
        let all: Vec<_> = headers.filter_map(|header| dwarf.unit(header).ok()).collect();
        let split = all.iter().map(|_| OnceCell::new()).collect();
        Self { dwarf, all, split, folder }
    }

    /// The unit as the ELF file has it, which is where its line table is.
    pub(super) fn linked(&self, index: usize) -> UnitRef<'_> {
        self.all[index].unit_ref(&self.dwarf)
    }

    /// The unit that holds its entries.
    pub(super) fn get(&self, index: usize) -> UnitRef<'_> {
        match self.split[index].get_or_init(|| self.read_split(index)).as_deref() {
            Some((dwarf, unit)) => unit.unit_ref(dwarf),
            None => self.linked(index),
        }
    }

    /// A `.dwo` file is where the compiler wrote it, or it has moved with the ELF file. Its ID shows
    /// whether it is of this build.
    fn read_split(&self, index: usize) -> Option<SplitUnit> {
        let skeleton = self.linked(index);
        let id = skeleton.dwo_id?;
        let name = PathBuf::from(text(&skeleton.attr_string(skeleton.dwo_name().ok()??).ok()?)?);
        let folder = self.folder.as_deref()?;
        let built_in = skeleton.comp_dir.as_ref().and_then(text).unwrap_or_default();
        let moved = [&*name, Path::new(name.file_name()?)].map(|name| folder.join(name));
        [folder.join(built_in).join(&name)].into_iter().chain(moved).find_map(|path| {
            let bytes = files::read_companion(&path)?;
            let mut dwarf = load(&object::File::parse(&*bytes).ok()?, SectionId::dwo_name)?;
            dwarf.make_dwo(&self.dwarf);
            let units = dwarf.units().map_while(Result::ok).filter_map(|it| dwarf.unit(it).ok());
            let mut unit = units.into_iter().find(|unit| unit.dwo_id == Some(id))?;
            unit.copy_relocated_attributes(&skeleton);
            Some(Box::new((dwarf, unit)))
        })
    }

    /// The source file that a unit was compiled from.
    pub(super) fn source(&self, index: usize) -> Option<String> {
        text(self.get(index).name.as_ref()?)
    }

    pub(super) fn entry(&self, EntryId(index, offset): EntryId) -> Option<Entry> {
        self.get(index).entry(offset).ok()
    }

    /// The entry that `attribute` of `entry` refers to. `entry` is in the same unit as `near`.
    pub(super) fn follow(&self, near: EntryId, entry: &Entry, attribute: DwAt) -> Option<EntryId> {
        match entry.attr_value(attribute)? {
            AttributeValue::UnitRef(offset) => Some(EntryId(near.0, offset)),
            AttributeValue::DebugInfoRef(target) if self.all[near.0].dwo_id.is_none() => {
                let after = self.all.partition_point(|unit| unit.header.offset().0 <= target.0);
                let index = after.checked_sub(1)?;
                Some(EntryId(index, target.to_unit_offset(&self.all[index].header)?))
            }
            _ => None,
        }
    }

    /// An entry, and then each that it takes its attributes from.
    pub(super) fn origins(&self, id: EntryId) -> impl Iterator<Item = (EntryId, Entry)> {
        let with_entry = |id| Some((id, self.entry(id)?));
        let origin = move |(id, entry): &(EntryId, Entry)| {
            let mut links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification].into_iter();
            with_entry(links.find_map(|link| self.follow(*id, entry, link))?)
        };
        std::iter::successors(with_entry(id), origin).take(MOST_REFERENCES)
    }

    /// The first of these `kinds` of name that an entry or its origins have.
    pub(super) fn name(&self, id: EntryId, kinds: &[DwAt]) -> Option<String> {
        self.origins(id).find_map(|(id, entry)| {
            let name = kinds.iter().find_map(|&kind| entry.attr_value(kind))?;
            text(&self.get(id.0).attr_string(name).ok()?)
        })
    }

    /// The function that an entry is declared in.
    pub(super) fn function_around(&self, EntryId(index, offset): EntryId) -> Option<EntryId> {
        let unit = self.get(index);
        let mut entries = unit.entries();
        let mut function = None;
        while let Some(entry) = entries.next_dfs().ok()?.filter(|entry| entry.offset() <= offset) {
            function.take_if(|&mut (depth, _)| depth >= entry.depth());
            if entry.tag() == gimli::DW_TAG_subprogram {
                function = Some((entry.depth(), EntryId(index, entry.offset())));
            }
        }
        Some(function?.1)
    }
}
