//! The runtime is one per process, so each case of a test runs in a process of its own.

use std::process::Command;
use std::time::Duration;

const CASE: &str = "THC_TEST_CASE";
/// Only so that a deadlock ends the run.
const PATIENCE: Duration = Duration::from_secs(300);

/// In a process that `run_case` started: its case.
pub fn own_case() -> Option<String> {
    let case = std::env::var(CASE).ok()?;
    std::thread::spawn(|| {
        std::thread::sleep(PATIENCE);
        eprintln!("the case hangs");
        std::process::abort();
    });
    Some(case)
}

/// Runs the calling test again in a new process, and gives what it printed. A warning of the library fails it.
pub fn run_case(case: &str) -> Result<String, String> {
    let test = std::thread::current().name().expect("a test's own thread").to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args([&test, "--exact", "--nocapture"]).env(CASE, case).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() && stdout.contains(" 1 passed") && stderr.is_empty() {
        return Ok(stdout.into());
    }
    Err(format!("case \"{case}\" ended with {}\n{stderr}{stdout}", output.status))
}
