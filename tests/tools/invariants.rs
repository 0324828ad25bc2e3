//! What holds for any input of the two parsers. The property tests and the fuzzer share it.

use crate::trace::{self, Step};

pub const SETTINGS: [&str; 8] = [
    "THC_BACKEND",
    "THC_HOST_DEVICES",
    "THC_HOST_MEMORY",
    "THC_ALLOCATOR",
    "THC_CACHING_ALLOCATOR",
    "THC_MEMORY_LIMIT",
    "THC_PINNED_IDLE_LIMIT",
    "THC_DEBUG",
];

/// A value is read, whatever its case and the space around it, or it is refused in one line that names it.
pub fn check_setting<E: ToString>(name: &str, text: &str, parse: impl Fn(&str) -> Result<String, E>) {
    let read = |text: &str| parse(text).map_err(|error| error.to_string());
    let outcome = read(text);
    assert_eq!(outcome.clone().ok(), read(&format!(" {}\t", text.to_ascii_uppercase())).ok());
    if let Err(message) = outcome {
        assert!(message.starts_with(name) && message.contains("it accepts") && !message.contains('\n'), "{message}");
    }
}

/// A trace that is accepted can be played. A refusal is one short line that says where.
pub fn check_trace(contents: &[u8]) {
    let trace = match trace::parse(contents) {
        Ok(trace) => trace,
        Err(message) => {
            let line = message.strip_prefix("line ").and_then(|rest| rest.split(':').next()?.parse::<usize>().ok());
            assert!(line.is_some_and(|line| line > 0) || message.starts_with("damaged gzip"), "{message}");
            return assert!(!message.contains(char::is_control), "{message:?}");
        }
    };
    assert!(trace.lines.len() == trace.steps.len() && trace.lines.is_sorted_by(|earlier, later| earlier < later));
    let mut live = vec![false; trace.slots];
    for step in trace.steps {
        match step {
            Step::Allocate { slot, stream, .. } => {
                assert!(stream < trace.streams.len() && !std::mem::replace(&mut live[slot], true));
            }
            Step::Free { slot } => assert!(std::mem::take(&mut live[slot])),
        }
    }
}
