//! The shape that `docs/architecture.md` describes: no import upward, and no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::support::root;

const FLOORS: [&str; 6] = ["ground", "firmware", "stream", "report", "analyses", "job"];

type Imports = BTreeMap<Vec<String>, BTreeSet<Vec<String>>>;

/// Adds what each module at `path` imports. Modules count by the first `depth` parts of their path.
fn gather(path: &Path, module: &[String], depth: usize, imports: &mut Imports) {
    for entry in std::fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let name = entry.file_stem().unwrap().to_string_lossy().into_owned();
        gather(&entry, &[module, &[name]].concat(), depth, imports);
    }
    let Ok(text) = std::fs::read_to_string(path) else { return };
    let module = module.strip_suffix(&["mod".into()]).unwrap_or(module);
    let cut = |path: &[String]| path[..depth.min(path.len())].to_vec();
    for line in text.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("use "))
    {
        let parts: Vec<String> = line.split([':', ';']).step_by(2).map(String::from).collect();
        let imported = match &parts[0][..] {
            "crate" => cut(&parts[1..]),
            "super" => cut(&[&module[..module.len() - 1], &parts[1..]].concat()),
            _ => continue,
        };
        imports
            .entry(cut(module))
            .or_default()
            .extend(Some(imported).filter(|it| *it != cut(module)));
    }
}

fn imports_without_circle(of: &str, depth: usize) -> Imports {
    let mut imports = Imports::new();
    gather(&root().join(format!("crates/{of}/src")), &[], depth, &mut imports);
    let mut left = imports.clone();
    while let Some((leaf, _)) =
        left.iter().find(|(_, used)| used.iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&leaf.clone());
    }
    assert!(imports.len() > 5 && left.is_empty(), "a circle is among {:?}", left.keys());
    imports
}

#[test]
fn no_module_imports_upward_or_in_a_circle() {
    imports_without_circle("swodec", 1);
    let floor = |path: &[String]| FLOORS.iter().position(|floor| *floor == path[0]).unwrap();
    for (module, used) in imports_without_circle("swo-analysis", 2) {
        assert!(used.iter().all(|it| floor(it) <= floor(&module)), "{module:?} uses {used:?}");
    }
}
