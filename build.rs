//! Sets how the library is linked, builds its one C file, and writes the prototypes to `OUT_DIR/generated`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const TYPED_STORAGE: [&str; 2] = ["typed/storage", "typed/storage_copy"];
const TYPED_TENSOR: [&str; 3] = ["typed/tensor", "typed/tensor_view", "typed/tensor_data"];
const CLASSIC_TENSOR: [&str; 2] = ["typed/classic_sizing", "typed/classic_views"];
const NAME_MACROS: [&str; 4] = ["THCStorage_", "THCTensor_", "THStorage_", "THTensor_"];
const TYPES: [&str; 12] = [
    "Byte",
    "Char",
    "Short",
    "Int",
    "Long",
    "Float",
    "Double",
    "Half",
    "Bool",
    "BFloat16",
    "ComplexFloat",
    "ComplexDouble",
];
const OPAQUE: [&str; 3] = ["THCState", "THCStream", "THCEvent"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for input in ["src/ffi", "cbindgen.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    // `nodelete`, because threads and exit hooks outlive a `dlclose`. Only functions bind locally:
    // callers compare the addresses of the allocator tables.
    for flag in ["-soname,libTHC.so.0", "-z,nodelete", "-Bsymbolic-functions"] {
        // Not `rustc-link-arg-cdylib`, which Cargo also passes to the cdylibs of crates that depend on this one.
        println!("cargo::rustc-link-arg=-Wl,{flag}");
    }
    cc::Build::new()
        .file("src/ffi/typed/check_gpu.c")
        .flag("-fexceptions")
        .flag("-fvisibility=hidden")
        .warnings_into_errors(true)
        .try_compile("thc_check_gpu")?;

    let out = Path::new(&env::var("OUT_DIR")?).join("generated");
    fs::create_dir_all(&out)?;
    let handles: String = OPAQUE.iter().map(|name| format!("pub struct {name};\n")).collect();
    write_header(&out, "THCHandles", &handles, cbindgen::ItemType::OpaqueItems)?;
    let pairs = read(&["typed/pair"])?;
    for (header, source) in [
        ("THCFunctions", read(&untyped_modules()?)?),
        ("THCStorage", read(&TYPED_STORAGE)?),
        ("THCTensor", read(&TYPED_TENSOR)?),
        ("THCTensorClassic", read(&CLASSIC_TENSOR)?),
        ("THCConversions", TYPES.iter().map(|other| with_other_type(&pairs, other)).collect()),
    ] {
        write_header(&out, header, &with_literal_names(&source), cbindgen::ItemType::Functions)?;
    }
    Ok(())
}

/// Those whose exports exist once.
fn untyped_modules() -> Result<Vec<String>> {
    let mut modules = Vec::new();
    for entry in fs::read_dir("src/ffi/exports")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        modules.extend(name.strip_suffix(".rs").filter(|stem| *stem != "mod").map(|stem| format!("exports/{stem}")));
    }
    modules.sort();
    modules.push("typed/tensor_1x".into());
    Ok(modules)
}

/// The files as one source, without their inner doc comments.
fn read(modules: &[impl std::fmt::Display]) -> Result<String> {
    let mut source = String::new();
    for module in modules {
        let text = fs::read_to_string(format!("src/ffi/{module}.rs"))?;
        for line in text.lines().filter(|line| !line.starts_with("//!")) {
            source += line;
            source += "\n";
        }
    }
    Ok(source)
}

/// Turns `concat!(THCStorage_!(copy), Other!())` into `THCStorage_!(copyByte)`, and the types likewise.
fn with_other_type(source: &str, other: &str) -> String {
    let infix = if other == "Float" { "" } else { other };
    let named = source.replace("concat!(", "").replace("), Other!())", &format!("{other})"));
    named.replace("THCOther", &format!("THCuda{infix}")).replace("THOther", &format!("TH{other}"))
}

/// cbindgen expands no macros. So `THCStorage_!(get)` becomes the name "THCStorage_(get)", which is C's macro.
fn with_literal_names(source: &str) -> String {
    let mut result = String::new();
    for line in source.lines() {
        let name = line.strip_prefix("#[unsafe(export_name = ").and_then(|rest| rest.strip_suffix(")]"));
        result += &match name.map(|name| name.replace('!', "")) {
            Some(name) if NAME_MACROS.iter().any(|prefix| name.starts_with(prefix)) => {
                format!("#[unsafe(export_name = \"{name}\")]")
            }
            _ => line.replace("_state:", "state:").replace("*mut DLManaged", "*mut THCDLManaged"),
        };
        result += "\n";
    }
    result
}

fn write_header(out: &Path, name: &str, source: &str, items: cbindgen::ItemType) -> Result<()> {
    let source_path = out.with_file_name(format!("{name}.rs"));
    fs::write(&source_path, source)?;
    let mut config = cbindgen::Config::from_file("cbindgen.toml")?;
    config.export.item_types = vec![items];
    config.export.include = OPAQUE.map(String::from).into();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(source_path)
        .generate()?
        .write_to_file(out.join(format!("{name}.h")));
    Ok(())
}
