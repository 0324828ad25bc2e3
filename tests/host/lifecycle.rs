//! A device that is reset, or that a kernel has faulted.

use crate::{MIB, SIZES, assert_holds, assert_no_memory_is_left, filled, in_caching_modes, in_every_mode, in_modes};
use thc::testing::{self, Pinned};
use thc::{Device, ErrorKind, Event, EventOptions, Storage, Stream};

#[test]
fn after_a_reset_old_objects_raise_and_can_be_freed_and_new_work_runs() {
    in_every_mode(|controls| {
        let (stream, event) = (Stream::new(0, 0).unwrap(), Event::new(EventOptions::default()).unwrap());
        let mut old = SIZES.map(|words| filled(&stream, words, 1));
        event.record(&stream).unwrap();
        drop(Pinned::new(10).unwrap());
        let current = stream.make_current().unwrap();
        controls.reset_device(0);

        assert_eq!(Stream::current(0).unwrap().native(), 0);
        let fresh = Stream::new(0, 0).unwrap();
        let new = SIZES.map(|words| filled(&fresh, words, 2));
        Pinned::new(10).unwrap().with_words(|words| words.fill(1));
        let outcomes = [old[0].get(0).map(drop), old[1].fill(0), old[0].resize(5), stream.query().map(drop)];
        for error in outcomes.into_iter().chain([event.synchronize()]).map(Result::unwrap_err) {
            assert!(error.kind() == ErrorKind::State && error.to_string().contains("reset"), "{error}");
        }
        let allocated = Device::memory_stats(0).unwrap().allocated;
        drop((old, event, current, stream));
        assert_eq!((Device::memory_stats(0).unwrap().allocated, controls.live_streams()), (allocated, 1));
        new.into_iter().for_each(|storage| assert_holds(&storage, &fresh, 2));
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn pages_that_survive_a_reset_are_released() {
    in_modes(&["expandable"], |controls| {
        let _live = Storage::<u8>::new(10 * MIB).unwrap();
        drop(Storage::<u8>::new(100).unwrap());
        controls.reset_device(0);
        assert_eq!(controls.used_bytes(0), 12 * MIB);
        let _whole_device = Storage::<u8>::new(256 * MIB).unwrap();
        assert_eq!(controls.used_bytes(0), 256 * MIB);
    });
}

#[test]
fn the_limit_and_the_stream_pool_work_after_a_reset() {
    in_every_mode(|controls| {
        Device::set_memory_limit(0, Some(4 * MIB)).unwrap();
        for _ in 0..2 {
            (0..32).for_each(|_| Stream::from_pool(0, false).unwrap().synchronize().unwrap());
            assert_eq!(Storage::<u8>::new(5 * MIB).err().map(|error| error.kind()), Some(ErrorKind::OutOfMemory));
            controls.reset_device(0);
        }
    });
}

#[test]
fn a_pinned_block_at_an_address_from_before_a_reset_is_kept_for_its_copy() {
    in_every_mode(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let (target, _current) = (filled(&stream, MIB / 2, 0), stream.make_current().unwrap());
        let old = filled(&Stream::default_of(1).unwrap(), MIB / 2, 1);
        let old_address = testing::address_of(&old);
        controls.reset_device(1);
        Device::set_current(0).unwrap();
        let staged = Pinned::new(MIB / 2).unwrap();
        let reuses_address = staged.address() == old_address;
        crate::keep_busy(controls, 0, stream.native());
        staged.copy_async(&target, true).unwrap();
        drop((staged, old));
        assert_eq!(Pinned::stats().unwrap().pending, 2 * MIB, "at the old address: {reuses_address}");
    });
}

/// The driver gives device 1 the addresses that device 0 had, before the library has noticed the reset.
#[test]
fn addresses_from_before_a_reset_do_not_disturb_their_next_owner() {
    in_modes(&["caching", "driver"], |controls| {
        let second = Stream::new(1, 0).unwrap();
        for (words, is_freed) in [(1000, true), (1000, false), (MIB / 2, true), (MIB / 2, false)] {
            let first = Stream::new(0, 0).unwrap();
            let old = Some(filled(&first, words, 1)).filter(|_| !is_freed);
            controls.reset_device(0);
            let new = filled(&second, 1000, 2);
            drop((first, old));
            assert_holds(&new, &second, 2);
            drop(new);
            assert_no_memory_is_left(controls);
        }
    });
}

#[test]
fn on_a_faulted_device_calls_name_the_fault_and_freeing_is_silent() {
    in_every_mode(|controls| {
        let [stream, user] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        let (mut storages, pinned) = (SIZES.map(|words| filled(&stream, words, 1)), Pinned::new(1000).unwrap());
        let (event, healthy) = (Event::new(EventOptions::default()).unwrap(), Stream::default_of(1).unwrap());
        event.record(&stream).unwrap();
        storages[1].record_stream(&user).unwrap();
        pinned.copy_async(&storages[0], false).unwrap();
        controls.fault_device(0);

        let outcomes = [storages[0].get(0).map(drop), storages[1].fill(0), stream.synchronize(), event.synchronize()];
        for error in outcomes.map(Result::unwrap_err) {
            assert!(error.cuda_code() == 700 && error.to_string().contains("illegal memory access"), "{error}");
        }
        drop((storages, pinned, event, stream, user));
        assert_holds(&filled(&healthy, 1000, 5), &healthy, 5);

        controls.reset_device(0);
        assert_eq!(Storage::from_slice(&[1, 2]).unwrap().to_vec().unwrap(), [1, 2]);
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn a_request_does_not_wait_for_ever_on_a_faulted_device() {
    in_caching_modes(|controls| {
        let [stream, user] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        crate::keep_busy(controls, 0, user.native());
        Storage::<u8>::new_on(&stream, 200 * MIB).unwrap().record_stream(&user).unwrap();
        controls.fault_device(0);
        assert_eq!(Storage::<u8>::new_on(&stream, 200 * MIB).err().map(|error| error.cuda_code()), Some(700));
    });
}

#[test]
fn a_request_does_not_wait_for_ever_on_another_device_that_faulted() {
    in_caching_modes(|controls| {
        let (stream, user) = (Stream::new(0, 0).unwrap(), Stream::new(1, 0).unwrap());
        crate::keep_busy(controls, 1, user.native());
        Storage::<u8>::new_on(&stream, 200 * MIB).unwrap().record_stream(&user).unwrap();
        controls.fault_device(1);
        let refusal = Storage::<u8>::new_on(&stream, 200 * MIB).err().map(|error| error.kind());
        assert_eq!(refusal, Some(ErrorKind::OutOfMemory));
    });
}
