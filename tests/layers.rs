//! No module names one of a higher layer. The layers are the rows of the table in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// By module: its row, counted from the top.
fn depths() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split('`').next());
    let modules = |(depth, row): (usize, &str)| -> Vec<_> {
        row.trim_matches(['{', '}']).split(',').map(|module| (module.to_owned(), depth)).collect()
    };
    rows.enumerate().flat_map(modules).collect()
}

fn sources(path: PathBuf) -> Vec<String> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => vec![fs::read_to_string(path).unwrap()],
    }
}

/// The first word of each path from `crate::`, and every word of a `crate::{...}` group.
fn named_modules(source: &str) -> BTreeSet<&str> {
    let words = |text| str::split(text, |letter: char| !letter.is_alphanumeric() && letter != '_');
    let after_crate = |rest: &'_ str| if rest.starts_with('{') { rest.find(';') } else { rest.find([':', ';', '(']) };
    source.split("crate::").skip(1).flat_map(|rest| words(&rest[..after_crate(rest).unwrap_or(0)])).collect()
}

#[test]
fn paths_are_found_in_every_form() {
    let source = "use crate::a::B;\nuse crate::{c,\n d::E};\nfn f() { crate::g::h(); }";
    assert!(named_modules(source).is_superset(&["a", "c", "d", "g"].into()));
    assert!(!named_modules(source).contains("h"));
}

#[test]
fn no_module_names_one_above_it() {
    let (depths, mut upward) = (depths(), BTreeSet::new());
    for entry in Path::new(ROOT).join("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if module == "lib" || module == "bin" {
            continue;
        }
        let depth = depths.get(&module).unwrap_or_else(|| panic!("docs/architecture.md gives {module} no layer"));
        for source in &sources(path) {
            let above = named_modules(source).into_iter().filter(|name| depths.get(*name).is_some_and(|d| d < depth));
            upward.extend(above.map(|name| format!("{module} names {name}")));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}
