//! The library on the host backend, where a test decides when work runs and which driver call fails.

mod api;
mod callbacks;
mod capture;
mod contexts;
mod faults;
mod graph_events;
mod graph_memory;
mod graph_reuse;
mod in_flight;
mod lifecycle;
mod moves;
mod ordering;
mod other_contexts;
mod races;
#[path = "../support/mod.rs"]
mod support;

use thc::testing::{self, CaptureMode, Controls, Executable, Pinned};
use thc::{Device, ErrorKind, Storage, Stream};

const MIB: usize = 1 << 20;
/// A block of the small heap and one of the large, in words.
const SIZES: [usize; 2] = [1000, MIB];

/// Runs `test` in a new process for each allocator mode. Two devices have 256 MiB each, and
/// queued work runs only when it is waited for.
fn in_modes(modes: &[&str], test: impl FnOnce(Controls)) {
    let Some(mode) = support::own_case() else {
        let failures: Vec<_> = modes.iter().filter_map(|mode| support::run_case(mode).err()).collect();
        return assert!(failures.is_empty(), "{}", failures.join("\n"));
    };
    let settings = [("THC_ALLOCATOR", &*mode), ("THC_HOST_DEVICES", "2"), ("THC_HOST_MEMORY", "256m")];
    let controls = testing::start_host(&settings);
    controls.schedule_from_seed(1);
    test(controls);
}

fn in_every_mode(test: impl FnOnce(Controls)) {
    in_modes(&["caching", "expandable", "driver"], test);
}

fn in_caching_modes(test: impl FnOnce(Controls)) {
    in_modes(&["caching", "expandable"], test);
}

/// The fill is queued, and has not run.
fn filled(stream: &Stream, words: usize, value: i32) -> Storage<i32> {
    let (mut storage, _current) = (Storage::new_on(stream, words).unwrap(), stream.make_current().unwrap());
    storage.fill(value).unwrap();
    storage
}

#[track_caller]
fn assert_holds(storage: &Storage<i32>, stream: &Stream, value: i32) {
    let _current = stream.make_current().unwrap();
    assert_eq!(storage.to_vec().unwrap().into_iter().find(|word| *word != value), None);
}

#[track_caller]
fn assert_refused<T>(outcome: thc::Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.err().expect("an error");
    assert!(error.kind() == kind && error.to_string().contains(words), "{:?}: {error}", error.kind());
}

#[track_caller]
fn assert_no_memory_is_left(controls: Controls) {
    Device::empty_caches().unwrap();
    Pinned::empty_cache().unwrap();
    for stats in [Device::memory_stats(0), Device::memory_stats(1), Pinned::stats()].map(Result::unwrap) {
        assert_eq!((stats.allocated, stats.pending, stats.reserved), (0, 0, 0), "{stats:?}");
    }
    assert_eq!(controls.live_allocations(), 0);
}

/// Queues more work than the polls of one call let run.
fn keep_busy(controls: Controls, device: usize, native_stream: usize) {
    static NOTHING: i32 = 0;
    (0..200).for_each(|_| controls.launch((device, native_stream), (&raw const NOTHING as usize, 0), |_| ()));
}

/// In global mode, the strictest.
#[track_caller]
fn capture<T>(controls: Controls, native_stream: usize, work: impl FnOnce() -> T) -> (Executable, T) {
    controls.begin_capture(native_stream, CaptureMode::Global);
    let outcome = work();
    (controls.end_capture(native_stream).expect("the capture was broken"), outcome)
}

/// The library does not learn that the launch has run.
fn replay(controls: Controls, graph: &Executable, native_stream: usize) {
    controls.launch_graph(graph, native_stream, |_| 0);
    while controls.step() {}
}
