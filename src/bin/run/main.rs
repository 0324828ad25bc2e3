//! `thc-run`: runs a program with libTHC in front of its own THC, the original, which keeps the arithmetic.
//!
//! The two share a soname, so the loader would take only one. Preloading both by path gets around that.

mod elf;
mod search;

use lexopt::Arg::{Long, Short, Value};
use search::Kind;
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str = "\
usage: thc-run [--original PATH] COMMAND...

Runs a program with libTHC in front of its own THC, which still does the arithmetic. That THC is
looked for in what the command links, beside the command, and on the library path.

  --original PATH   the program's own libTHC.so, or its folder
";

const WITHOUT_ORIGINAL: &str = "\
thc-run: no original THC was found in what the command links, beside it, or on the library path. The command runs on \
libTHC alone, which has no tensor arithmetic and no random numbers. Name the original with --original PATH.";

// The last three are those of `env`, so that they stand apart from most commands' own.
const BAD_USAGE: u8 = 2;
const OWN_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

struct Invocation {
    original: Option<PathBuf>,
    program: OsString,
    arguments: Vec<OsString>,
}

/// `None` asks for help. Options end at the command, so that its own are passed on.
fn read_arguments() -> Result<Option<Invocation>, lexopt::Error> {
    let (mut parser, mut original) = (lexopt::Parser::from_env(), None);
    loop {
        match parser.next()?.ok_or("no command was given")? {
            Short('h') | Long("help") => return Ok(None),
            Long("original") => original = Some(parser.value()?.into()),
            Value(program) => {
                return Ok(Some(Invocation { original, program, arguments: parser.raw_args()?.collect() }));
            }
            other => return Err(other.unexpected()),
        }
    }
}

fn own_library() -> Result<PathBuf, String> {
    let command = std::env::current_exe().map_err(|cause| format!("cannot tell where thc-run is: {cause}"))?;
    let library = command.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib/libTHC.so.0");
    match search::identify(&library) {
        Ok(Kind::Ours) => Ok(library),
        Ok(_) => Err(format!("{} is another THC: install libTHC under a prefix of its own", library.display())),
        Err(problem) => Err(format!("libTHC must be installed beside thc-run: {problem}")),
    }
}

/// The value of `LD_PRELOAD`. What was there stays in front, as a sanitizer needs to.
fn preload_list(libraries: &[PathBuf]) -> Result<OsString, String> {
    let mut list: Vec<PathBuf> = search::preloaded().into_iter().filter(|path| !search::is_named_thc(path)).collect();
    for library in libraries {
        // The program may change its folder before it starts another.
        let library = std::path::absolute(library).map_err(|cause| format!("{}: {cause}", library.display()))?;
        if library.as_os_str().as_bytes().iter().any(search::ends_a_preload) {
            return Err(format!("{}: the loader cannot preload a path with a space or a colon", library.display()));
        }
        list.push(library);
    }
    std::env::join_paths(list).map_err(|cause| cause.to_string())
}

fn prepare(invocation: &Invocation) -> Result<Command, String> {
    let mut command = Command::new(&invocation.program);
    let mut libraries = vec![own_library()?];
    let original = match &invocation.original {
        Some(path) => Some(search::named_original(path)?),
        None => search::find_original(&invocation.program),
    };
    match original {
        Some(original) => {
            search::check_replaceable(&original)?;
            if let Some(path) = search::library_path_for(&original, &invocation.program)? {
                command.env("LD_LIBRARY_PATH", path);
            }
            libraries.push(original);
        }
        None if search::locate(&invocation.program).is_some() => eprintln!("{WITHOUT_ORIGINAL}"),
        // Starting it will fail, with the reason.
        None => {}
    }
    command.args(&invocation.arguments).env("LD_PRELOAD", preload_list(&libraries)?);
    Ok(command)
}

/// Returns only for help, or after a failure: the command replaces this process, and so gets its signals.
fn run() -> Result<(), (String, u8)> {
    let Some(invocation) = read_arguments().map_err(|problem| (format!("{problem}\n\n{USAGE}"), BAD_USAGE))? else {
        return std::io::stdout().write_all(USAGE.as_bytes()).map_err(|cause| (cause.to_string(), OWN_FAILURE));
    };
    let cause = prepare(&invocation).map_err(|problem| (problem, OWN_FAILURE))?.exec();
    let status = if cause.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN };
    Err((format!("{}: {cause}", invocation.program.display()), status))
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err((problem, status)) => {
            eprintln!("thc-run: {}", problem.trim_end());
            ExitCode::from(status)
        }
    }
}
