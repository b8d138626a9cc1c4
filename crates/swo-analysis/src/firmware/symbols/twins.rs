//! Tells functions apart that share a name, by what stays the same from build to build.

use std::collections::BTreeSet;

use super::image::Owned;
use super::table::Symbol;

/// What a function is known by, in the order in which that is tried.
#[derive(Clone, Copy)]
enum Mark {
    /// The file that has its source.
    Source,
    /// The ELF file.
    Image,
    /// The file that was compiled, for a function from a header.
    Unit,
    /// What Rust's older names have in place of generic arguments.
    Hash,
}

fn rust_hash(function: &Symbol) -> Option<&str> {
    let (_, hash) = function.linker_name.rsplit_once("17h")?;
    hash.get(..16).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

impl Mark {
    fn of(self, (image, function): Owned<'_>) -> Option<String> {
        let (debug_info, table) = (image.debug_info.as_ref(), &image.table);
        // Rust names its units anew in each build.
        let is_rust = rust_hash(function).is_some() || function.linker_name.starts_with("_R");
        let listed = || function.file.as_deref().filter(|_| !is_rust).map(String::from);
        match self {
            Self::Source => {
                let frames = debug_info.map(|it| it.frames(function.address, table));
                frames
                    .and_then(|it| it.into_iter().next()?.line)
                    .map(|(path, _)| path)
                    .or_else(listed)
            }
            Self::Image => Some(image.path.as_ref()?.to_string_lossy().into()),
            Self::Unit if is_rust => None,
            Self::Unit => {
                debug_info.and_then(|it| it.unit_of(function.address, table)).or_else(listed)
            }
            Self::Hash => rust_hash(function).map(String::from),
        }
    }
}

/// Its name with its generic arguments, or with the number of its closure.
fn full_name((image, function): Owned<'_>) -> String {
    let plain = function.plain_name();
    let own = image.debug_info.as_ref().and_then(|it| it.own_name(function.address, &image.table));
    let (path, last) = plain.rsplit_once("::").unwrap_or_default();
    let says_more = |own: &String| {
        let stem = own.split('<').next().unwrap_or_default();
        stem == last || last == "{{closure}}" && stem.starts_with('{')
    };
    own.filter(says_more).map_or(plain.into(), |own| format!("{path}::{own}"))
}

/// The last `count` names of `path`.
fn tail(path: &str, count: usize) -> String {
    let names: Vec<_> = path.split(['/', '\\']).collect();
    names[names.len().saturating_sub(count)..].join("/")
}

/// The shortest end of each path that no other path has.
pub(super) fn shortest_tails(paths: &[String]) -> Vec<String> {
    let distinct: BTreeSet<&String> = paths.iter().collect();
    let shorten = |path: &String| {
        let whole = tail(path, usize::MAX);
        let is_shared =
            |count| distinct.iter().any(|it| *it != path && tail(it, count) == tail(path, count));
        let count = (1..=whole.split('/').count()).find(|&count| !is_shared(count));
        count.map_or(whole, |count| tail(path, count))
    };
    paths.iter().map(shorten).collect()
}

/// A function on its way to a name.
struct Named<'a> {
    twin: Owned<'a>,
    name: String,
    marks: Vec<String>,
}

/// Adds `mark` to each of `alike`, unless it is the same for all.
fn add(mark: Mark, alike: &mut [Named<'_>]) {
    let mut paths: Vec<_> = alike.iter().map(|it| mark.of(it.twin).unwrap_or_default()).collect();
    // Two projects may each have a copy of one file, and the ELF file's name is shorter.
    if alike.iter().any(|it| !std::ptr::eq(it.twin.0, alike[0].twin.0))
        && matches!(mark, Mark::Source)
    {
        paths = paths.iter().map(|path| tail(path, 1)).collect();
    }
    if paths.iter().any(|path| *path != paths[0]) {
        for (named, tail) in alike.iter_mut().zip(shortest_tails(&paths)) {
            named.marks.extend(Some(tail).filter(|tail| !tail.is_empty()));
        }
    }
}

/// Lets `work` add to each group that is still not told apart.
fn each_alike(all: &mut [Named<'_>], work: impl Fn(&mut [Named<'_>])) {
    all.sort_by(|a, b| (&a.name, &a.marks).cmp(&(&b.name, &b.marks)));
    let groups = all.chunk_by_mut(|a, b| (&a.name, &a.marks) == (&b.name, &b.marks));
    groups.filter(|alike| alike.len() > 1).for_each(work);
}

/// Gives each of `twins` a name of its own.
pub(super) fn tell_apart(twins: Vec<Owned<'_>>) {
    let named = |twin| Named { twin, name: full_name(twin), marks: Vec::new() };
    let mut all: Vec<_> = twins.into_iter().map(named).collect();
    all.sort_by_key(|Named { twin: (_, function), .. }| (&function.linker_name, function.address));
    for mark in [Mark::Source, Mark::Image, Mark::Unit, Mark::Hash] {
        each_alike(&mut all, |alike| add(mark, alike));
    }
    each_alike(&mut all, |alike| {
        (1..).zip(alike).for_each(|(number, named)| named.marks.push(format!("#{number}")));
    });
    for Named { twin: (_, function), name, marks } in all {
        let name = if marks.is_empty() { name } else { format!("{name} ({})", marks.join(", ")) };
        _ = function.unique_name.set(Some(name.into()));
    }
}
