//! Safe code sees its calls take effect in their order, on whichever streams they run.
#![forbid(unsafe_code)]

use crate::{SIZES, assert_holds, assert_no_memory_is_left, filled, in_caching_modes, in_every_mode, keep_busy};
use thc::testing::{self, Controls};
use thc::{Device, PinnedBuffer, Storage, Stream};

fn busy_stream(controls: Controls, device: usize) -> Stream {
    let stream = Stream::new(device, 0).unwrap();
    keep_busy(controls, device, stream.native());
    stream
}

fn on<T>(stream: &Stream, work: impl FnOnce() -> thc::Result<T>) -> T {
    let _current = stream.make_current().unwrap();
    work().unwrap()
}

#[test]
fn a_read_follows_a_write_on_another_stream_and_thread() {
    in_every_mode(|controls| {
        for reader in [Stream::default_of(0), Stream::new(0, 0), testing::blocking_stream(0)].map(Result::unwrap) {
            let storage = filled(&busy_stream(controls, 0), 1000, 7);
            storage.read(0, &mut [0; 0]).unwrap();
            std::thread::scope(|scope| scope.spawn(|| assert_holds(&storage, &reader, 7)).join()).unwrap();
        }
        assert_eq!(controls.live_streams(), 0);
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn a_new_storage_is_not_overwritten_by_its_blocks_last_owner() {
    in_caching_modes(|controls| {
        for words in SIZES {
            let stream = busy_stream(controls, 0);
            let current = stream.make_current().unwrap();
            let address = filled(&stream, words, 666).address();
            drop(current);
            let mut fresh = Storage::<i32>::new_on(&stream, words).unwrap();
            assert_eq!(fresh.address(), address);
            fresh.write(0, &vec![1; words]).unwrap();
            assert_holds(&fresh, &stream, 1);
        }
    });
}

#[test]
fn a_write_follows_every_read_and_the_host_does_not_wait() {
    in_caching_modes(|controls| {
        let mut source = Storage::from_slice(&[1; 8]).unwrap();
        let mut copies = [(); 2].map(|()| Storage::from_slice(&[0; 8]).unwrap());
        let readers = [(); 2].map(|()| busy_stream(controls, 0));
        for (copy, reader) in copies.iter_mut().zip(&readers) {
            on(reader, || copy.copy_from(&source));
        }
        let reads = readers.each_ref().map(|reader| controls.checkpoint(0, reader.native()));
        assert!(!controls.will_follow((0, readers[1].native()), &reads[0]), "readers do not wait for each other");
        source.fill(2).unwrap();
        assert!(reads.iter().all(|read| controls.will_follow((0, 0), read) && !controls.has_passed(read)));
        assert_eq!(copies.map(|copy| copy.to_vec().unwrap()), [[1; 8]; 2]);
    });
}

#[test]
fn finished_work_is_not_waited_for_again() {
    in_caching_modes(|controls| {
        let [first, second] = [(); 2].map(|()| Stream::new(0, 0).unwrap());
        let mut storage = on(&first, || Storage::from_slice(&[1; 8]));
        keep_busy(controls, 0, first.native());
        on(&second, || storage.fill(2));
        assert!(!controls.will_follow((0, second.native()), &controls.checkpoint(0, first.native())));
    });
}

#[test]
fn copies_and_resizes_follow_work_on_other_devices() {
    in_every_mode(|controls| {
        let mut far = filled(&busy_stream(controls, 1), 1000, 3);
        let mut near = Storage::<i32>::new(1000).unwrap();
        on(&busy_stream(controls, 0), || near.copy_from(&far));
        on(&busy_stream(controls, 1), || far.fill(4));
        on(&busy_stream(controls, 0), || far.resize(500));
        let reader = Stream::new(0, 0).unwrap();
        assert_holds(&far, &reader, 4);
        assert_holds(&near, &reader, 3);
    });
}

#[test]
fn a_wrapped_stream_may_be_destroyed_under_a_storage_that_it_wrote() {
    in_caching_modes(|controls| {
        Device::set_current(0).unwrap();
        let native = controls.create_stream(0, false);
        keep_busy(controls, 0, native);
        let storage = filled(&testing::wrap_stream(0, native).unwrap(), 8, 5);
        controls.destroy_stream(native);
        let successor = Stream::new(0, 0).unwrap();
        assert_eq!(successor.native(), native);
        assert_holds(&storage, &successor, 5);
    });
}

#[test]
fn a_failed_driver_call_does_not_lose_the_order() {
    in_caching_modes(|controls| {
        for calls_before_fault in 0.. {
            let writer = busy_stream(controls, 0);
            let storage = filled(&writer, 8, calls_before_fault + 1);
            controls.fail_call_after(calls_before_fault as u64, 999);
            let outcome = storage.get(0);
            let struck = controls.clear_fault();
            assert_eq!(outcome.or_else(|_| storage.get(0)).unwrap(), calls_before_fault + 1);
            if !struck {
                break;
            }
        }
    });
}

#[test]
fn the_cpu_and_the_copies_of_a_pinned_buffer_take_turns() {
    in_caching_modes(|controls| {
        let (mut buffer, mut storage) = (PinnedBuffer::from_slice(&[1; 8]).unwrap(), Storage::new(8).unwrap());
        let stream = busy_stream(controls, 0);
        on(&stream, || buffer.copy_to(&mut storage));
        assert_eq!(buffer.as_slice().unwrap(), [1; 8]);
        assert!(!controls.has_passed(&controls.checkpoint(0, stream.native())), "nothing has waited");
        keep_busy(controls, 0, stream.native());
        buffer.as_mut_slice().unwrap().fill(2);
        assert!(!controls.has_passed(&controls.checkpoint(0, stream.native())), "only the copy was waited for");
        on(&busy_stream(controls, 0), || buffer.copy_from(&storage));
        let mut far = Storage::new_on(&Stream::default_of(1).unwrap(), 8).unwrap();
        buffer.copy_to(&mut far).unwrap();
        assert_eq!(far.to_vec().unwrap(), [1; 8]);
        on(&busy_stream(controls, 0), || storage.fill(3));
        buffer.copy_from(&storage).unwrap();
        assert_eq!(buffer.as_slice().unwrap(), [3; 8]);
    });
}
