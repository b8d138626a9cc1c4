//! Finds symbols by a name as people write it: `count`, `step::phase` or `uart.c::count`.

use super::image::{Image, Owned};
use super::table::Symbol;
use super::twins::shortest_tails;

/// The parts of a path, without spaces, quotes and the parameters of functions.
fn parts(path: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    let (mut in_parameters, mut in_arguments) = (0, 0);
    for character in path.replace(") const", ")").chars() {
        in_parameters += i32::from(character == '(');
        in_arguments += i32::from(character == '<') - i32::from(character == '>');
        if character == ':' && in_parameters == 0 && in_arguments == 0 {
            parts.push(std::mem::take(&mut part));
        } else if in_parameters == 0 && !" '\"".contains(character) {
            part.push(character);
        }
        in_parameters -= i32::from(character == ')');
    }
    parts.push(part);
    parts.retain(|part| !part.is_empty());
    parts
}

/// Template arguments may be left out, and so may the folders of a file.
fn is_called(part: &str, asked: &str) -> bool {
    let folders = part.strip_suffix(asked);
    part.strip_prefix(asked).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'))
        || folders.is_some_and(|folders| folders.ends_with(['/', '\\']))
}

/// Where a symbol is: its ELF file and its source file, and then its path in the language.
fn place_of((image, symbol): Owned<'_>) -> ([Option<String>; 2], Vec<String>) {
    let mut path = parts(symbol.source_name());
    let debug_info = image.debug_info.as_ref();
    let [source, function] = match image.table.function_starting_at(symbol.address) {
        Some(_) => [debug_info.and_then(|it| it.unit_of(symbol.address, &image.table)), None],
        None => image.types().map(|types| types.home(symbol.address)).unwrap_or_default(),
    };
    // In C, the symbol of a function's static variable does not name the function.
    if path.len() == 1 {
        path.splice(..0, function);
    }
    let elf = image.path.as_ref().map(|path| path.to_string_lossy().into());
    ([elf, source.or(symbol.file.as_deref().map(String::from))], path)
}

/// Whether `asked` means `symbol`, and if so whether it is its whole path.
fn meaning(asked: &[String], symbol: Owned<'_>) -> Option<bool> {
    let (files, path) = place_of(symbol);
    let mut asked = asked;
    for file in files.iter().flatten().map(String::as_str).chain(symbol.1.file.as_deref()) {
        if let [first, rest @ ..] = asked
            && !rest.is_empty()
            && is_called(&file.replace(' ', ""), first)
        {
            asked = rest;
        }
    }
    let end = path.get(path.len().checked_sub(asked.len())?..)?;
    end.iter().zip(asked).all(|(part, asked)| is_called(part, asked)).then_some(path == asked)
}

/// Those of `symbols` that have just this name, or else those whose path ends in it.
pub(super) fn named<'a>(symbols: impl Iterator<Item = Owned<'a>>, name: &str) -> Vec<Owned<'a>> {
    let asked = parts(name);
    let last = asked.last().and_then(|last| last.split('<').next()).unwrap_or(name);
    let is_exact = |symbol: &Symbol| symbol.plain_name() == name || &*symbol.linker_name == name;
    let is_near = |symbol: &Symbol| {
        symbol.plain_name().contains(last)
            && parts(symbol.source_name()).last().is_some_and(|part| is_called(part, last))
    };
    let mut found: Vec<_> = symbols.filter(|(_, it)| is_exact(it) || is_near(it)).collect();
    if found.iter().any(|(_, symbol)| is_exact(symbol)) {
        found.retain(|(_, symbol)| is_exact(symbol));
    } else {
        let meant = found.iter().filter_map(|&symbol| Some((symbol, meaning(&asked, symbol)?)));
        let meant: Vec<_> = meant.collect();
        let has_whole = meant.iter().any(|&(_, is_whole)| is_whole);
        let best = meant.into_iter().filter(|&(_, is_whole)| is_whole == has_whole);
        found = best.map(|(symbol, _)| symbol).collect();
    }
    // Two images may share a variable, such as one that a bootloader leaves for its application.
    found.sort_by_key(|(_, symbol)| symbol.address);
    found.dedup_by_key(|(_, symbol)| (symbol.address, symbol.size));
    found
}

/// How to ask for each of `symbols` alone, with its address.
pub(super) fn choices(symbols: &[Owned<'_>]) -> String {
    let is_in_one_image =
        symbols.iter().all(|(image, _)| std::ptr::eq::<Image>(*image, symbols[0].0));
    let (files, paths): (Vec<_>, Vec<_>) = symbols.iter().map(|&symbol| place_of(symbol)).unzip();
    let file_of = |[elf, source]: [Option<String>; 2]| if is_in_one_image { source } else { elf };
    let files: Vec<_> = files.into_iter().map(|it| file_of(it).unwrap_or_default()).collect();
    let are_files_alike = files.iter().all(|file| *file == files[0]);
    let choice = |((file, mut path), (_, symbol)): ((String, Vec<String>), &Owned<'_>)| {
        // The units of Rust are no files, and its paths need none.
        if !are_files_alike && !file.is_empty() && !file.contains("-cgu.") {
            path.insert(0, file);
        }
        format!("{} at {:#010x}", path.join("::"), symbol.address)
    };
    let all: Vec<_> =
        shortest_tails(&files).into_iter().zip(paths).zip(symbols).map(choice).collect();
    all.join(", ")
}
