//! What a pass of a one-stream trace reserves inside a capture. Placement does not depend on the backend.

use crate::memory_figures::{every_trace, name};
use crate::support;
use crate::trace::{self, Step, Trace};
use thc::testing::{self, CaptureMode};
use thc::{Device, Storage, Stream};

fn peak_reserved_bytes(trace: &Trace) -> usize {
    let mut slots: Vec<_> = (0..trace.slots).map(|_| None).collect();
    for step in &trace.steps {
        match *step {
            Step::Allocate { slot, bytes, .. } => slots[slot] = Some(Storage::<u8>::new(bytes).unwrap()),
            Step::Free { slot } => slots[slot] = None,
        }
    }
    Device::memory_stats(0).unwrap().peak_reserved
}

fn start_afresh(limit: Option<usize>) {
    Device::set_memory_limit(0, limit).unwrap();
    Device::empty_caches().unwrap();
    Device::reset_peaks(0).unwrap();
    assert_eq!(Device::memory_stats(0).unwrap().reserved, 0);
}

#[test]
fn a_captured_pass_reserves_within_a_tenth_of_an_uncaptured_one() {
    let Some(mode) = support::own_case() else {
        for mode in ["caching", "expandable"] {
            println!("{}", support::run_case(mode).unwrap_or_else(|report| panic!("{report}")));
        }
        return;
    };
    let controls = testing::start_host(&[("THC_ALLOCATOR", &mode), ("THC_HOST_MEMORY", "80g")]);
    let (stream, mut misses) = (Stream::new(0, 0).unwrap(), Vec::new());
    let _current = stream.make_current().unwrap();
    for path in every_trace() {
        let trace = trace::parse(&std::fs::read(&path).unwrap()[..]).unwrap();
        if trace.streams.len() > 1 {
            continue;
        }
        start_afresh(None);
        let outside = peak_reserved_bytes(&trace);
        // The sizes of segments depend on the room, so a small device is a case of its own.
        for limit in [None, Some(2 * outside)] {
            start_afresh(limit);
            controls.begin_capture(stream.native(), CaptureMode::Global);
            let ratio = peak_reserved_bytes(&trace) as f64 / outside as f64;
            assert!(controls.end_capture(stream.native()).is_some());
            println!("{}, {mode}, limit {limit:?}: {ratio:.3}", name(&path));
            misses.extend((ratio > 1.1).then(|| (path.clone(), limit)));
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
