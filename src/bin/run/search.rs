//! Finds the original THC, and checks that it can be preloaded.

use crate::elf::SharedObject;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Torch7's soname, PyTorch's, and the name of a build that has none.
const FILE_NAMES: [&str; 3] = ["libTHC.so.0", "libTHC.so.1", "libTHC.so"];

#[derive(PartialEq)]
pub enum Kind {
    Ours,
    Original,
    Unrelated,
}

fn read_library(path: &Path) -> Result<SharedObject, String> {
    SharedObject::read(path).map_err(|cause| format!("{}: {cause}", path.display()))
}

pub fn identify(path: &Path) -> Result<Kind, String> {
    let library = read_library(path)?;
    if library.defines("THC_version") {
        return Ok(Kind::Ours);
    }
    Ok(if library.defines("THCudaInit") { Kind::Original } else { Kind::Unrelated })
}

fn is_original(path: &Path) -> bool {
    identify(path) == Ok(Kind::Original)
}

pub fn is_named_thc(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libTHC.so"))
}

pub fn ends_a_preload(byte: &u8) -> bool {
    matches!(byte, b' ' | b':')
}

/// What `LD_PRELOAD` holds already. Under another `thc-run`, that includes the original.
pub fn preloaded() -> Vec<PathBuf> {
    let list = env::var_os("LD_PRELOAD").unwrap_or_default();
    let entries = list.as_bytes().split(ends_a_preload).filter(|entry| !entry.is_empty());
    entries.map(|entry| OsStr::from_bytes(entry).into()).collect()
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).filter(|list| !list.is_empty());
    list.map_or_else(Vec::new, |list| env::split_paths(&list).collect())
}

fn original_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| is_original(path))
}

/// The file that a shell would run.
pub fn locate(program: &OsStr) -> Option<PathBuf> {
    let can_run =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    if program.as_bytes().contains(&b'/') {
        return Some(PathBuf::from(program)).filter(can_run);
    }
    folders_in("PATH").iter().map(|folder| Path::new(".").join(folder).join(program)).find(can_run)
}

/// A line of `ldd` or `ldconfig -p`: a library's name, and its path if it was found.
struct Listed {
    name: String,
    path: Option<PathBuf>,
}

/// A tool that fails lists nothing. `ldd` does so for a script.
fn listed_by(tool: &mut Command) -> Vec<Listed> {
    let output = tool.env_remove("LD_PRELOAD").output().map(|output| output.stdout).unwrap_or_default();
    let parse = |line: &str| {
        let (name, place) = line.trim().split_once(" => ")?;
        let path = place.rsplit_once(" (0x").map_or(place, |(path, _address)| path);
        Some(Listed { name: name.into(), path: (path != "not found").then(|| path.into()) })
    };
    String::from_utf8_lossy(&output).lines().filter_map(parse).collect()
}

fn dependencies(file: &Path, library_path: &[PathBuf]) -> Vec<Listed> {
    let library_path = env::join_paths(library_path).unwrap_or_default();
    listed_by(Command::new("ldd").arg("--").arg(file).env("LD_LIBRARY_PATH", library_path))
}

/// What a program links when libTHC does not hide the original.
fn linked_by(program: &Path) -> Vec<Listed> {
    let mut library_path = folders_in("LD_LIBRARY_PATH");
    library_path.retain(|folder| identify(&folder.join(FILE_NAMES[0])) != Ok(Kind::Ours));
    dependencies(program, &library_path)
}

fn original_among(paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    paths.into_iter().find(|path| is_named_thc(path) && is_original(path))
}

/// Torch7 installs `bin/th` and `lib/libTHC.so`. The command may also be a link into such a tree.
fn original_beside(program: &Path) -> Option<PathBuf> {
    let places = [program.to_owned(), program.canonicalize().ok()?];
    let mut folders = places.iter().filter_map(|place| place.parent());
    folders.find_map(|folder| ["../lib", "../lib64", "."].iter().find_map(|step| original_in(&folder.join(step))))
}

pub fn find_original(program: &OsStr) -> Option<PathBuf> {
    let program = locate(program)?;
    let paths = |listed: Vec<Listed>| listed.into_iter().filter_map(|library| library.path);
    original_among(paths(linked_by(&program)))
        .or_else(|| original_beside(&program))
        .or_else(|| original_among(preloaded()))
        .or_else(|| folders_in("LD_LIBRARY_PATH").iter().find_map(|folder| original_in(folder)))
        .or_else(|| original_among(paths(listed_by(Command::new("/sbin/ldconfig").arg("-p")))))
}

/// The argument of `--original`.
pub fn named_original(path: &Path) -> Result<PathBuf, String> {
    if path.is_dir() {
        let found = original_in(path).or_else(|| original_in(&path.join("lib")));
        return found.ok_or_else(|| format!("{} holds no original libTHC.so", path.display()));
    }
    match identify(path)? {
        // `ldd` and the loader take a name without a slash for one to search for.
        Kind::Original => Ok(Path::new(".").join(path)),
        Kind::Ours => Err(format!("{} is libTHC itself, not the program's own THC", path.display())),
        Kind::Unrelated => Err(format!("{} is not a THC: it does not define THCudaInit", path.display())),
    }
}

/// The original's code reads the fields of libTHC's objects, and must leave its calls on them to libTHC.
pub fn check_replaceable(original: &Path) -> Result<(), String> {
    let library = read_library(original)?;
    // This function came with the last change to the structs, and every later THC has it.
    if !library.defines("THCState_getCurrentSparseHandle") {
        return Err(format!(
            "{} is older than cutorch c3f2db3, so its structs are not those that libTHC matches: build a later cutorch",
            original.display()
        ));
    }
    if library.looks_up("THCState_getCurrentStream") {
        return Ok(());
    }
    Err(format!(
        "{} is bound to its own functions, so they cannot be replaced: link it without -Bsymbolic[-functions]",
        original.display()
    ))
}

/// A new `LD_LIBRARY_PATH`, if the original needs one. Preloaded, it must load in every process that the command
/// starts, also in those without the program's own search path.
pub fn library_path_for(original: &Path, program: &OsStr) -> Result<Option<OsString>, String> {
    let mut library_path = folders_in("LD_LIBRARY_PATH");
    let given_count = library_path.len();
    let first_missing =
        |path: &[PathBuf]| dependencies(original, path).into_iter().find(|needed| needed.path.is_none());
    while let Some(Listed { name, .. }) = first_missing(&library_path) {
        let linked = locate(program).map_or_else(Vec::new, |program| linked_by(&program));
        let files = linked.into_iter().filter_map(|library| library.path).chain([original.to_owned()]);
        let mut folders = files.filter_map(|file| std::path::absolute(file.parent()?).ok());
        match folders.find(|folder| folder.join(&name).exists() && !library_path.contains(folder)) {
            Some(folder) => library_path.push(folder),
            None => return Err(format!("{} needs {name}, which is not on the library path", original.display())),
        }
    }
    if library_path.len() == given_count {
        return Ok(None);
    }
    env::join_paths(library_path).map(Some).map_err(|cause| cause.to_string())
}
