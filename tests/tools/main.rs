//! The parsers, the `thc-replay` command, the memory figures that it gives, and the kernels' text.

mod busy_figures;
mod captured_figures;
mod invariants;
mod memory_figures;
mod parsers;
mod ptx;
mod replay;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../src/bin/replay/trace.rs"]
mod trace;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn traces() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces")
}

/// An empty folder for the calling test.
fn scratch() -> PathBuf {
    let test = std::thread::current().name().expect("a test's own thread").replace("::", "-");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// `thc-replay` on the host backend, with none of the caller's settings.
fn replay_command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_thc-replay"));
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("THC_")) {
        command.env_remove(name);
    }
    command.env("THC_BACKEND", "host").env("THC_HOST_MEMORY", "80g");
    command
}

#[derive(Debug, PartialEq, Eq)]
struct Figures {
    steps: usize,
    live_bytes: usize,
    reserved_bytes: usize,
}

/// The figures of a replay that succeeded, or what it wrote to stderr.
fn figures(output: Output) -> Result<Figures, String> {
    if !output.status.success() || !output.stderr.is_empty() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let report = String::from_utf8(output.stdout).unwrap();
    let last_number = |label: &str| {
        let line = report.lines().find_map(|line| line.strip_prefix(label)).expect(label);
        line.split([' ', '(']).rev().find_map(|word| word.parse().ok()).expect("a whole number")
    };
    let [steps, live_bytes, reserved_bytes] = ["steps:", "peak live:", "peak reserved:"].map(last_number);
    Ok(Figures { steps, live_bytes, reserved_bytes })
}

fn replay_file(trace: &Path, settings: &[(&str, &str)]) -> Result<Figures, String> {
    figures(replay_command().envs(settings.iter().copied()).arg("--no-timing").arg(trace).output().unwrap())
}
