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

/// Every module that `start` names, directly or through others.
fn reached_from(sources: &Sources, start: &[String], passes: impl Fn(&[String]) -> bool) -> BTreeSet<Vec<String>> {
    let (mut reached, mut open) = (BTreeSet::new(), vec![start.to_vec()]);
    while let Some(module) = open.pop() {
        for named in sources.named_by(&module) {
            if passes(&named) && reached.insert(named.clone()) {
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

/// A lane owns its arena, and the arena's pending blocks wait for lanes.
#[test]
fn the_only_circle_in_memory_is_a_lane_and_its_arena() {
    let sources = crate_sources();
    // memory/mod.rs is left out: it only re-exports, for the layers above.
    let is_in_memory = |module: &[String]| module.len() > 1 && module[0] == "memory";
    // A child that only adds methods to its parent's type is named by nobody, and so closes no circle.
    let in_circles: Vec<_> = (sources.0.keys())
        .filter(|module| is_in_memory(module) && reached_from(&sources, module, is_in_memory).contains(*module))
        .map(|module| module.join("::"))
        .collect();
    assert_eq!(in_circles, ["memory::lane", "memory::lane::arena"]);
}

#[test]
fn the_panic_guard_names_no_file_with_exports() {
    let sources = crate_sources();
    for module in reached_from(&sources, &split("ffi::call"), |module| module.len() > 1 && module[0] == "ffi") {
        let exports_a_function = sources.0[&module].contains("#[unsafe(no_mangle)]\npub unsafe extern");
        assert!(!exports_a_function, "ffi::call reaches {}", module.join("::"));
    }
}
