//! The source keeps to its design. The layers are the rows of the table in `docs/architecture.md`.

mod imports;

use imports::{Sources, split};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn crate_sources() -> Sources {
    Sources::read(&Path::new(ROOT).join("src"))
}

/// By top-level module: its row, counted from the top.
fn depths() -> BTreeMap<String, usize> {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split('`').next());
    let mut depths = BTreeMap::new();
    for (depth, row) in rows.enumerate() {
        depths.extend(row.trim_matches(['{', '}']).split(',').map(|module| (module.to_owned(), depth)));
    }
    depths
}

/// Every module that `start` names, directly or through others. A module and its children are one subject, and may name
/// each other, so only a child's use of its parent counts.
fn reached_from(sources: &Sources, start: &[String]) -> BTreeSet<Vec<String>> {
    let (mut reached, mut open) = (BTreeSet::new(), vec![start.to_vec()]);
    while let Some(module) = open.pop() {
        for named in sources.named_by(&module) {
            if !named.starts_with(&module) && reached.insert(named.clone()) {
                open.push(named);
            }
        }
    }
    reached
}

#[test]
fn paths_are_found_in_every_form_and_through_re_exports() {
    let user =
        "use crate::a::B;\nuse crate::{c::{self, X},\n d::E as F};\nfn f() { crate::Stream::new(); super::g::h() }";
    let mut modules = vec![("", "pub use api::{Event, Stream};"), ("user", user), ("unnamed", "// crate::user")];
    modules.extend(["a", "api", "c", "d", "g"].map(|name| (name, "")));
    let sources = Sources(modules.into_iter().map(|(name, source)| (split(name), source.into())).collect());
    assert_eq!(sources.named_by(&split("user")), ["a", "api", "c", "d", "g"].map(split).into());
    assert_eq!(sources.named_by(&split("unnamed")), [].into());
}

#[test]
fn no_module_names_one_above_it() {
    let (sources, depths, mut upward) = (crate_sources(), depths(), Vec::new());
    let depth = |module: &[String]| {
        module
            .first()
            .map(|top| *depths.get(top).unwrap_or_else(|| panic!("docs/architecture.md gives {top} no layer")))
    };
    for module in sources.0.keys() {
        for named in sources.named_by(module) {
            if depth(&named) < depth(module) {
                upward.push(format!("{} names crate::{}", module.join("::"), named.join("::")));
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_modules_name_each_other_in_a_circle() {
    let sources = crate_sources();
    let in_circles = sources.0.keys().filter(|module| reached_from(&sources, module).contains(*module));
    assert_eq!(in_circles.map(|module| module.join("::")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_boundary_reaches_no_export() {
    let sources = crate_sources();
    for start in sources.0.keys().filter(|module| module.starts_with(&split("ffi::boundary"))) {
        for module in reached_from(&sources, start).iter().chain([start]) {
            let exports_a_function = sources.0[module].contains(")]\npub unsafe extern");
            assert!(!exports_a_function, "{} reaches {}", start.join("::"), module.join("::"));
        }
    }
}

#[test]
fn only_the_owners_of_memory_vouch_for_an_operand() {
    let sources = crate_sources();
    let vouching = sources.0.iter().filter(|(_, source)| source.contains("Operand::vouched_for("));
    // The first notes each use with the memory's owner. The others work on memory that they hold themselves.
    let owners = [
        "allocator::operand",
        "driver::cpu",
        "driver::host::work",
        "memory::cache::resize",
        "memory::lane",
        "transfer::copiers",
        "transfer::on_host",
        "transfer::pipeline",
    ];
    assert_eq!(vouching.map(|(module, _)| module.join("::")).collect::<Vec<_>>(), owners);
}
