//! The safe interface for Rust programs.

use crate::{
    MIB, assert_no_memory_is_left, assert_refused, filled, in_caching_modes, in_every_mode, keep_busy, support,
};
use std::sync::mpsc;
use thc::{Device, ErrorKind, Event, EventOptions, PinnedBuffer, Storage, Stream, bf16, f16};

#[test]
fn elements_are_written_read_and_converted() {
    in_every_mode(|controls| {
        assert_eq!(thc::backend().unwrap(), "host");
        let mut floats = Storage::from_slice(&[1.5f32, -2.0, 3.0, 4.0]).unwrap();
        floats.set(3, 8.0).unwrap();
        floats.write(1, &[7u8]).unwrap();
        assert_eq!((floats.len(), floats.to_vec().unwrap()), (4, vec![1.5, 7.0, 3.0, 8.0]));
        let mut halves = Storage::<f16>::new_on(&Stream::default_of(1).unwrap(), 4).unwrap();
        halves.copy_from(&floats).unwrap();
        assert_eq!((halves.device(), halves.get(0).unwrap()), (1, f16::from_f32(1.5)));
        let mut tail = [bf16::ZERO; 2];
        halves.read(2, &mut tail).unwrap();
        assert_eq!(tail.map(bf16::to_f32), [3.0, 8.0]);
        drop((floats, halves));
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn an_empty_storage_takes_every_operation() {
    in_every_mode(|_| {
        let mut empty = Storage::<i64>::from_slice(&[]).unwrap();
        empty.fill(1).unwrap();
        empty.copy_from(&Storage::<u8>::new(0).unwrap()).unwrap();
        empty.record_stream(&Stream::default_of(0).unwrap()).unwrap();
        assert_eq!((empty.is_empty(), empty.address(), empty.to_vec().unwrap()), (true, 0, vec![]));
        empty.resize(2).unwrap();
        empty.fill(4).unwrap();
        empty.resize(3).unwrap();
        assert_eq!(empty.get(1).unwrap(), 4);
        empty.resize(0).unwrap();
        assert_eq!(Device::memory_stats(0).unwrap().allocated, 0);
    });
}

#[test]
fn bad_arguments_are_refused_and_change_nothing() {
    in_every_mode(|_| {
        let mut storage = Storage::from_slice(&[1.0f64, 2.0]).unwrap();
        assert_refused(storage.get(2), ErrorKind::Argument, "out of bounds");
        assert_refused(storage.set(usize::MAX, 0.0), ErrorKind::Argument, "");
        assert_refused(storage.write(1, &[0.0, 0.0]), ErrorKind::Argument, "out of bounds");
        assert_refused(storage.read(3, &mut [0u8; 0]), ErrorKind::Argument, "out of bounds");
        assert_refused(storage.copy_from(&Storage::<f64>::new(3).unwrap()), ErrorKind::Argument, "does not match");
        assert_refused(storage.resize((1 << 61) + 1), ErrorKind::Argument, "overflow");
        assert_refused(storage.resize(1 << 40), ErrorKind::OutOfMemory, "requested 8.00 TiB");
        assert_refused(Storage::<u8>::new(usize::MAX), ErrorKind::Argument, "overflow");
        for device in [2, u32::MAX as usize, usize::MAX] {
            assert_refused(Device::set_current(device), ErrorKind::Argument, "is not a device");
            assert_refused(Stream::new(device, 0), ErrorKind::Argument, "is not a device");
            assert_refused(Device::memory_stats(device), ErrorKind::Argument, "is not a device");
        }
        assert_eq!(storage.to_vec().unwrap(), [1.0, 2.0]);
    });
}

#[test]
fn a_current_stream_lasts_as_long_as_its_guard_and_is_one_threads() {
    in_caching_modes(|controls| {
        let current = || Stream::current(0).unwrap().native();
        let (outer, inner) = (Stream::new(0, 0).unwrap(), Stream::new(0, -9).unwrap());
        let (natives, outer_guard) = ([outer.native(), inner.native()], outer.make_current().unwrap());
        let inner_guard = inner.make_current().unwrap();
        drop((outer, inner));
        assert_eq!((current(), std::thread::spawn(current).join().unwrap()), (natives[1], 0));
        drop(inner_guard);
        assert_eq!((current(), controls.live_streams()), (natives[0], 1));
        drop(outer_guard);
        assert_eq!((current(), controls.live_streams()), (0, 0));
    });
}

#[test]
fn callbacks_run_in_the_order_that_waits_and_events_give() {
    in_caching_modes(|controls| {
        let (streams, (sender, receiver)) = ([0, 1, 0].map(|device| Stream::new(device, 0).unwrap()), mpsc::channel());
        let report = |index: usize| {
            let sender = sender.clone();
            streams[index].add_callback(move || sender.send(index).unwrap()).unwrap();
        };
        keep_busy(controls, 0, streams[0].native());
        report(0);
        streams[1].wait_for(&streams[0]).unwrap();
        report(1);
        let event = Event::new(EventOptions::default()).unwrap();
        event.record(&streams[1]).unwrap();
        event.block(&streams[2]).unwrap();
        report(2);
        assert!(!streams[2].query().unwrap() && !event.query().unwrap());
        streams[2].synchronize().unwrap();
        assert_eq!(receiver.try_iter().collect::<Vec<_>>(), [0, 1, 2]);
    });
}

#[test]
fn elapsed_time_needs_timed_and_finished_events() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let event = |timing| Event::new(EventOptions { timing, blocking_sync: false }).unwrap();
        let [start, end, untimed] = [true, true, false].map(event);
        assert_refused(start.elapsed_ms(&end), ErrorKind::Argument, "has not been recorded");
        keep_busy(controls, 0, stream.native());
        [&start, &end, &untimed].into_iter().for_each(|event| event.record(&stream).unwrap());
        assert_refused(start.elapsed_ms(&untimed), ErrorKind::Argument, "without timing");
        assert_refused(start.elapsed_ms(&end), ErrorKind::State, "has not finished");
        assert_refused(start.record(&Stream::default_of(1).unwrap()), ErrorKind::Argument, "belongs to device 0");
        end.synchronize().unwrap();
        assert!(start.elapsed_ms(&end).unwrap() >= 0.0);
    });
}

#[test]
fn a_limit_is_kept_until_it_is_lifted_and_peaks_can_be_reset() {
    in_every_mode(|_| {
        Device::set_memory_limit(0, Some(0)).unwrap();
        assert_refused(Storage::<u8>::new(1), ErrorKind::OutOfMemory, "limit");
        Device::set_memory_limit(0, None).unwrap();
        drop(filled(&Stream::default_of(0).unwrap(), MIB, 0));
        assert_eq!(Device::memory_stats(0).unwrap().peak_allocated, 4 * MIB);
        Device::reset_peaks(0).unwrap();
        assert_eq!(Device::memory_stats(0).unwrap().peak_allocated, 0);
    });
}

#[test]
fn a_device_guard_gives_back_the_device_or_the_lack_of_one() {
    in_caching_modes(|controls| {
        let outer = Device::make_current(1).unwrap();
        let inner = Device::make_current(0).unwrap();
        assert_refused(Device::make_current(2), ErrorKind::Argument, "is not a device");
        assert_eq!(Storage::<u8>::new(1).unwrap().device(), 0);
        drop(inner);
        assert_eq!(Device::current().unwrap(), 1);
        drop(outer);
        assert_eq!(controls.bound_device(), None);
    });
}

#[test]
#[allow(unsafe_code)]
fn objects_are_compared_printed_and_given_to_other_libraries() {
    in_caching_modes(|controls| {
        let stream = Stream::new(1, 0).unwrap();
        // SAFETY: `stream` outlives the wrapper.
        let wrapped = unsafe { Stream::from_native(1, stream.native()) }.unwrap();
        assert_eq!(wrapped, stream);
        drop(wrapped);
        assert_eq!(controls.live_streams(), 1);
        assert_ne!(Stream::default_of(0).unwrap(), Stream::default_of(1).unwrap());
        assert_eq!(format!("{stream:?}"), format!("Stream {{ device: 1, native: {:#x} }}", stream.native()));
        let [event, other] = [(); 2].map(|()| Event::new(EventOptions::default()).unwrap());
        assert!(event == event.clone() && event != other && event.native() == 0);
        event.record(&stream).unwrap();
        assert_ne!(event.native(), 0);
        assert_eq!(format!("{:?}", filled(&stream, 3, 0)), "Storage { scalar: Int, len: 3, device: 1, .. }");
    });
}

#[test]
fn views_reach_their_own_elements_alone() {
    in_caching_modes(|_| {
        let (mut target, source) =
            (Storage::from_slice(&[0i32; 6]).unwrap(), Storage::from_slice(&[1u8, 2, 3]).unwrap());
        target.view_mut(..2).unwrap().fill(9).unwrap();
        target.view_mut(3..=4).unwrap().copy_from(source.view(1..).unwrap()).unwrap();
        target.view_mut(6..).unwrap().fill(7).unwrap();
        assert_eq!(target.to_vec().unwrap(), [9, 9, 0, 2, 3, 0]);
        let view = target.view(1..4).unwrap();
        assert_eq!((view.to_vec().unwrap(), view.address()), (vec![9, 0, 2], target.address() + 4));
        for (start, end) in [(0, 7), (7, 7), (3, 2)] {
            assert_refused(target.view(start..end), ErrorKind::Argument, "out of bounds");
        }
        assert_refused(target.view(..=usize::MAX), ErrorKind::Argument, "out of bounds");
        assert_refused(target.view_mut(..2).unwrap().copy_from(&source), ErrorKind::Argument, "does not match");
    });
}

#[test]
fn a_pinned_buffer_starts_as_zeros_and_is_refused_after_a_reset() {
    in_caching_modes(|controls| {
        drop(PinnedBuffer::from_slice(&[5i32; 3]).unwrap());
        let mut buffer = PinnedBuffer::<i32>::new(3).unwrap();
        assert_eq!(buffer.as_slice().unwrap(), [0; 3]);
        assert!(PinnedBuffer::<f64>::new(0).unwrap().as_slice().unwrap().is_empty());
        assert_refused(buffer.copy_from(&Storage::new(4).unwrap()), ErrorKind::Argument, "does not match");
        assert_refused(buffer.copy_to(&mut Storage::new(2).unwrap()), ErrorKind::Argument, "does not match");
        controls.reset_device(0);
        assert!(buffer.as_slice().is_err());
    });
}

#[test]
fn a_count_that_would_wrap_aborts() {
    if support::own_case().is_none() {
        let report = support::run_case("any").unwrap_err();
        return assert!(report.contains("SIGABRT") && report.contains("count has overflowed"), "{report}");
    }
    thc::testing::start_host(&[]);
    let stream = Stream::new(0, 0).unwrap();
    thc::testing::set_reference_count(&stream, i32::MAX);
    drop(stream.clone());
}

#[test]
fn a_storage_holds_any_plain_type() {
    #[derive(Clone, Copy, Debug, PartialEq, thc::Pod, thc::Zeroable)]
    #[repr(C)]
    struct Point(f32, f32, u32);

    in_every_mode(|_| {
        let mut indices = Storage::from_slice(&[1u32, 4_000_000_000]).unwrap();
        assert_eq!(indices.get(1).unwrap(), 4_000_000_000);
        assert!(indices.write(0, &[1i32]).unwrap_err().to_string().contains("no conversion between u32 and i32"));
        let (first, second) = (Point(1.0, 2.0, 3), Point(4.0, 5.0, 6));
        let mut points = Storage::from_slice(&[first; 3]).unwrap();
        points.resize(4).unwrap();
        points.view_mut(2..).unwrap().fill(second).unwrap();
        points.set(0, second).unwrap();
        assert_eq!(points.to_vec().unwrap(), [second, first, second, second]);
        assert!(points.get(4).unwrap_err().to_string().contains("4 is not in [0, 4)"));
    });
}

#[test]
fn a_part_of_a_pinned_buffer_is_copied() {
    in_every_mode(|_| {
        let mut staging = PinnedBuffer::from_slice(&[1u16, 2, 3, 4]).unwrap();
        let mut last = Storage::new(2).unwrap();
        staging.view(2..).unwrap().copy_to(&mut last).unwrap();
        staging.view_mut(1..3).unwrap().copy_from(&last).unwrap();
        assert_eq!(staging.as_slice().unwrap(), [1, 3, 4, 4]);
        assert!(staging.view(..5).is_err() && staging.view(..3).unwrap().copy_to(&mut last).is_err());
    });
}
