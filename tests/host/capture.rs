//! Graph capture: no call that does not wait breaks one.

use crate::{MIB, SIZES, assert_no_memory_is_left, capture, filled, in_caching_modes, in_every_mode, keep_busy};
use thc::testing::{self, CaptureMode, Controls, Pinned, RawBlock};
use thc::{Device, ErrorKind, Event, EventOptions, Storage, Stream};

#[track_caller]
fn captured<T>(controls: Controls, native_stream: usize, work: impl FnOnce() -> T) -> T {
    capture(controls, native_stream, work).1
}

#[test]
fn a_call_that_waits_does_break_a_capture() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        controls.begin_capture(stream.native(), CaptureMode::Global);
        assert_eq!(stream.synchronize().unwrap_err().cuda_code(), 900);
        assert!(controls.end_capture(stream.native()).is_none());
    });
}

#[test]
fn calls_that_do_not_wait_leave_a_capture_valid() {
    in_every_mode(|controls| {
        for stream in [Stream::new(0, 0), testing::blocking_stream(0), Stream::from_pool(0, false)].map(Result::unwrap)
        {
            let (other, event) = (Stream::new(0, 0).unwrap(), Event::new(EventOptions::default()).unwrap());
            event.record(&other).unwrap();
            for words in SIZES {
                filled(&other, words, 1).record_stream(&stream).unwrap();
                drop(filled(&Stream::default_of(0).unwrap(), words, 1));
            }
            captured(controls, stream.native(), || {
                let _current = stream.make_current().unwrap();
                for words in SIZES {
                    let mut storage = filled(&stream, words, 2);
                    storage.copy_from(&filled(&stream, words, 3)).unwrap();
                    Pinned::new(words).unwrap().copy_async(&storage, true).unwrap();
                    storage.resize(3 * words).unwrap();
                    storage.resize(words / 2).unwrap();
                    drop(filled(&Stream::new(0, 0).unwrap(), words, 4));
                }
                event.query().unwrap();
                Device::memory_stats(0).unwrap();
                Pinned::stats().unwrap();
                Device::empty_caches().unwrap();
            });
        }
        assert_no_memory_is_left(controls);
    });
}

fn run_out_under_capture(controls: Controls, native: usize) {
    Device::set_memory_limit(0, Some(8 * MIB)).unwrap();
    captured(controls, native, || {
        drop(RawBlock::new(6 * MIB, native).unwrap());
        for (bytes, stream) in [(6 * MIB, 0), (9 * MIB, native)] {
            assert_eq!(RawBlock::new(bytes, stream).err().map(|error| error.kind()), Some(ErrorKind::OutOfMemory));
        }
    });
}

#[test]
fn running_out_of_memory_leaves_a_capture_valid() {
    in_every_mode(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        run_out_under_capture(controls, stream.native());
    });
}

#[test]
fn running_out_of_memory_leaves_a_raw_streams_capture_valid() {
    in_every_mode(|controls| {
        Device::set_current(0).unwrap();
        run_out_under_capture(controls, controls.create_stream(0, false));
    });
}

#[test]
fn a_free_on_another_device_leaves_a_capture_valid() {
    in_every_mode(|controls| {
        let [stream, user] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        let storage = filled(&Stream::default_of(1).unwrap(), 1000, 1);
        storage.record_stream(&user).unwrap();
        keep_busy(controls, 0, user.native());
        captured(controls, stream.native(), || drop(storage));
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn a_callback_is_refused_without_breaking_the_capture() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let refusal = captured(controls, stream.native(), || stream.add_callback(|| ())).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::State);
        assert_eq!(Storage::from_slice(&[1u8]).unwrap().get(0).unwrap(), 1);
    });
}

#[test]
fn a_stream_can_be_wrapped_during_its_capture() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        captured(controls, stream.native(), || drop(testing::wrap_stream(0, stream.native()).unwrap()));
    });
}

#[test]
fn a_huge_idle_segment_serves_a_capture_that_cannot_release_it() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        Device::set_memory_limit(0, Some(32 * MIB)).unwrap();
        drop(Storage::<u8>::new_on(&stream, 32 * MIB).unwrap());
        captured(controls, stream.native(), || drop(Storage::<u8>::new_on(&stream, 2 * MIB).unwrap()));
    });
}

#[test]
fn a_copy_between_devices_is_refused_and_leaves_the_capture_valid() {
    in_caching_modes(|controls| {
        let (stream, far) = (Stream::new(0, 0).unwrap(), Stream::new(1, 0).unwrap());
        let (mut target, source) = (filled(&stream, 8, 1), filled(&far, 8, 2));
        let _current = stream.make_current().unwrap();
        let refusal = captured(controls, stream.native(), || target.copy_from(&source).unwrap_err());
        assert_eq!(refusal.kind(), ErrorKind::State);
    });
}

#[test]
fn a_request_on_the_default_stream_that_is_short_of_memory_leaves_a_blocking_streams_capture_valid() {
    in_caching_modes(|controls| {
        let (blocking, donor) = (testing::blocking_stream(0).unwrap(), Stream::new(0, 0).unwrap());
        Device::set_memory_limit(0, Some(12 * MIB)).unwrap();
        let _current = donor.make_current().unwrap();
        keep_busy(controls, 0, donor.native());
        drop(Storage::<u8>::new(12 * MIB).unwrap());
        let default = Stream::default_of(0).unwrap();
        captured(controls, blocking.native(), || Storage::<u8>::new_on(&default, 12 * MIB).unwrap());
    });
}

#[test]
fn a_storage_of_another_stream_leaves_a_capture_valid_and_is_ordered_after_it() {
    in_caching_modes(|controls| {
        let [stream, other] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        keep_busy(controls, 0, other.native());
        let (source, mut target) = (filled(&other, 8, 1), filled(&stream, 8, 2));
        let mut unrelated = filled(&other, 8, 3);
        captured(controls, stream.native(), || {
            let _current = stream.make_current().unwrap();
            target.copy_from(&source).unwrap();
            let _current = other.make_current().unwrap();
            unrelated.copy_from(&target).unwrap();
        });
        crate::assert_holds(&source, &stream, 1);
    });
}
