//! The caller's own context is current, and the library works in it as the CUDA runtime would.

use crate::{SIZES, assert_no_memory_is_left, in_caching_modes, in_every_mode, keep_busy};
use thc::testing::{self, Controls};
use thc::{Device, ErrorKind, Storage};

/// Queues a late write of 2 on a stream, as the caller's kernel.
fn write_late(controls: Controls, place: (usize, usize), storage: &Storage<i32>) {
    keep_busy(controls, place.0, place.1);
    controls.launch(place, (storage.address(), 1), |words| words[0] = 2);
}

#[test]
fn a_read_waits_for_the_current_contexts_work_and_no_primary_context_is_made() {
    in_every_mode(|controls| {
        let own = controls.create_context(0);
        for words in SIZES {
            let storage = Storage::from_slice(&vec![1; words]).unwrap();
            write_late(controls, (own, 0), &storage);
            assert_eq!(storage.get(0).unwrap(), 2);
        }
        assert_no_memory_is_left(controls);
        assert!(!controls.has_context(0));
    });
}

#[test]
fn a_storage_of_the_primary_context_is_read_after_the_current_ones_work() {
    in_caching_modes(|controls| {
        let storage = Storage::from_slice(&[1]).unwrap();
        write_late(controls, (controls.create_context(0), 0), &storage);
        assert_eq!(storage.get(0).unwrap(), 2);
    });
}

#[test]
fn a_free_waits_for_the_current_contexts_work() {
    in_caching_modes(|controls| {
        let storage = Storage::from_slice(&[1]).unwrap();
        let (own, address) = (controls.create_context(0), storage.address());
        storage.get(0).unwrap();
        write_late(controls, (own, 0), &storage);
        drop(storage);
        assert_ne!(std::thread::spawn(|| Storage::<i32>::new(1).unwrap().address()).join().unwrap(), address);
        assert!(std::thread::spawn(|| Device::memory_stats(0).unwrap().pending).join().unwrap() > 0);
    });
}

#[test]
fn pinned_memory_of_the_callers_context_serves_no_other() {
    in_caching_modes(|controls| {
        controls.create_context(0);
        let address = testing::Pinned::new(1000).unwrap().address();
        assert_ne!(std::thread::spawn(|| testing::Pinned::new(1000).unwrap().address()).join().unwrap(), address);
    });
}

#[test]
fn a_guard_keeps_or_restores_the_callers_context() {
    in_caching_modes(|controls| {
        let own = controls.create_context(0);
        assert_eq!(testing::on_device(0, || controls.bound_device()).unwrap(), Some(own));
        assert_eq!(testing::on_device(1, || controls.bound_device()).unwrap(), Some(1));
        assert_eq!((controls.bound_device(), Device::current().unwrap()), (Some(own), 0));
    });
}

#[test]
fn a_stream_of_another_context_can_be_wrapped_and_worked_on() {
    in_caching_modes(|controls| {
        let own = controls.create_context(0);
        let native = controls.create_stream(own, false);
        std::thread::spawn(move || {
            let _current = testing::wrap_stream(0, native).unwrap().make_current().unwrap();
            let storage = Storage::from_slice(&[1]).unwrap();
            write_late(controls, (own, native), &storage);
            assert_eq!(storage.get(0).unwrap(), 2);
        })
        .join()
        .unwrap();
    });
}

#[test]
fn contexts_may_come_and_go() {
    in_every_mode(|controls| {
        for _ in 0..100 {
            let own = controls.create_context(1);
            let storage = Storage::from_slice(&[7]).unwrap();
            assert_eq!((storage.device(), storage.get(0).unwrap()), (1, 7));
            controls.reset_device(own);
            assert_eq!(storage.get(0).unwrap_err().kind(), ErrorKind::State);
        }
        assert_no_memory_is_left(controls);
    });
}
