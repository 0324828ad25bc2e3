//! A stream's handle is not its identity: the driver gives it out again while the old work runs.

use crate::{MIB, SIZES, assert_no_memory_is_left, in_caching_modes, in_modes, keep_busy};
use thc::testing::{self, RawBlock};
use thc::{Device, Storage, Stream};

/// `cudaStreamPerThread`.
const PER_THREAD: usize = 2;

#[test]
fn a_reused_raw_handle_does_not_inherit_busy_memory() {
    in_caching_modes(|controls| {
        Device::set_current(0).unwrap();
        for (words, wraps) in SIZES.into_iter().flat_map(|words| [(words, false), (words, true)]) {
            let old = controls.create_stream(0, false);
            let wrapped = wraps.then(|| testing::wrap_stream(0, old).unwrap());
            keep_busy(controls, 0, old);
            let address = RawBlock::new(4 * words, old).unwrap().address();
            assert_eq!(RawBlock::new(4 * words, old).unwrap().address(), address, "its own stream reuses it");
            drop(wrapped);
            controls.destroy_stream(old);
            let new = controls.create_stream(0, false);
            assert_eq!(new, old);
            assert_ne!(RawBlock::new(4 * words, new).unwrap().address(), address);
            controls.destroy_stream(new);
            assert_no_memory_is_left(controls);
        }
    });
}

#[test]
fn a_reused_owned_handle_gets_the_memory_only_once_the_old_work_has_run() {
    in_caching_modes(|controls| {
        for words in SIZES {
            let old = Stream::new(0, 0).unwrap();
            keep_busy(controls, 0, old.native());
            let (native, address) = (old.native(), Storage::<i32>::new_on(&old, words).unwrap().address());
            drop(old);
            let new = Stream::new(0, 0).unwrap();
            assert_eq!(new.native(), native);
            assert_ne!(Storage::<i32>::new_on(&new, words).unwrap().address(), address);
            assert_no_memory_is_left(controls);
        }
    });
}

#[test]
fn the_per_thread_handle_is_another_stream_in_each_thread() {
    in_caching_modes(|controls| {
        let allocate_and_free = |words: usize| {
            Device::set_current(0).unwrap();
            keep_busy(controls, 0, PER_THREAD);
            RawBlock::new(4 * words, PER_THREAD).unwrap().address()
        };
        for words in SIZES {
            let theirs = std::thread::scope(|scope| scope.spawn(|| allocate_and_free(words)).join()).unwrap();
            assert_ne!(allocate_and_free(words), theirs);
            assert_no_memory_is_left(controls);
        }
    });
}

/// The program keeps its own stream, and wraps it only for the call that needs a `THCStream`.
#[test]
fn a_recorded_stream_is_still_waited_for_after_its_wrapper_is_gone() {
    in_caching_modes(|controls| {
        for words in SIZES {
            let storage = Storage::<i32>::new(words).unwrap();
            let (native, address) = (controls.create_stream(0, false), storage.address());
            storage.record_stream(&testing::wrap_stream(0, native).unwrap()).unwrap();
            keep_busy(controls, 0, native);
            let _unrelated = Stream::new(0, 0).unwrap();
            drop(storage);
            Device::memory_stats(0).unwrap();
            assert_ne!(Storage::<i32>::new(words).unwrap().address(), address);
            assert_no_memory_is_left(controls);
        }
    });
}

#[test]
fn events_are_pooled_for_each_device() {
    in_caching_modes(|controls| {
        for device in [0, 1, 0, 1] {
            let (stream, event) = (Stream::new(device, 0).unwrap(), thc::Event::new(Default::default()).unwrap());
            keep_busy(controls, device, stream.native());
            event.record(&stream).unwrap();
            assert!(!event.query().unwrap());
            Stream::default_of(1 - device).unwrap().wait_for(&stream).unwrap();
        }
    });
}

#[test]
fn a_starved_request_waits_for_dirty_memory_beside_a_hole_before_it_is_refused() {
    in_modes(&["expandable"], |controls| {
        Device::set_current(0).unwrap();
        Device::set_memory_limit(0, Some(6 * MIB)).unwrap();
        let native = controls.create_stream(0, false);
        let (_live, neighbour) = (RawBlock::new(5 * MIB / 2, native).unwrap(), RawBlock::new(3 * MIB / 2, native));
        keep_busy(controls, 0, native);
        drop(neighbour.unwrap());
        // No whole page is idle, so nothing can be released, and only one more fits.
        Storage::<u8>::new(7 * MIB / 2).unwrap();
    });
}
