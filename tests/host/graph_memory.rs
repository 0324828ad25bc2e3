//! A graph's memory is nobody else's until the graph is gone, and then comes back by itself.

use crate::{MIB, SIZES, assert_holds, assert_no_memory_is_left, assert_refused, capture, filled};
use crate::{in_caching_modes, in_every_mode, keep_busy, replay};
use std::sync::Barrier;
use thc::testing::{self, CaptureMode, Controls, Executable, Pinned, RawBlock};
use thc::{Device, ErrorKind, MemoryStats, Storage, Stream};

const PER_THREAD: usize = 2;

fn stats() -> MemoryStats {
    Device::memory_stats(0).unwrap()
}

fn each_kind_of_stream(controls: Controls) -> [Stream; 5] {
    Device::set_current(0).unwrap();
    let wrapped = |native| testing::wrap_stream(0, native);
    let own = [Stream::new(0, 0), testing::blocking_stream(0), Stream::from_pool(0, false)];
    let [owned, blocking, pooled] = own.map(Result::unwrap);
    [owned, blocking, pooled, wrapped(controls.create_stream(0, false)).unwrap(), wrapped(PER_THREAD).unwrap()]
}

/// As a caller's own kernel, which the library does not see.
fn scribble(controls: Controls, native_stream: usize, address: usize, words: usize) {
    controls.launch((0, native_stream), (address, words), |words| words.fill(-1));
}

/// Tries each way in which memory could leave the graph, and replays it beside new storages. Then destroys it.
#[track_caller]
fn assert_owned_until_gone(controls: Controls, graph: Executable, stream: &Stream, words: usize) {
    let default = Stream::default_of(0).unwrap();
    let ways: [fn(); 4] = [
        || Device::synchronize(0).unwrap(),
        || Device::empty_caches().unwrap(),
        || _ = Device::trim_memory(0, 0).unwrap(),
        || assert_refused(Storage::<u8>::new(256 * MIB - 1024), ErrorKind::OutOfMemory, "Live graphs own"),
    ];
    for way in ways {
        way();
        assert!(stats().graphs >= 4 * words && stats().pending >= stats().graphs, "{:?}", stats());
        let others = [stream, &default, stream, &default].map(|on| (filled(on, words, 9), on));
        while controls.step() {}
        replay(controls, &graph, stream.native());
        others.iter().for_each(|(storage, on)| assert_holds(storage, on, 9));
    }
    drop(graph);
    assert_eq!(stats().graphs, 0);
    assert_no_memory_is_left(controls);
}

fn for_each_stream_and_size(test: impl Fn(Controls, &Stream, usize)) {
    in_every_mode(|controls| {
        for stream in each_kind_of_stream(controls) {
            let _current = stream.make_current().unwrap();
            SIZES.into_iter().for_each(|words| test(controls, &stream, words));
        }
    });
}

#[test]
fn a_temporary_of_the_capture() {
    for_each_stream_and_size(|controls, stream, words| {
        let (graph, ()) = capture(controls, stream.native(), || drop(filled(stream, words, 1)));
        assert_owned_until_gone(controls, graph, stream, words);
    });
}

#[test]
fn a_block_that_is_allocated_in_the_capture_and_freed_after_it() {
    for_each_stream_and_size(|controls, stream, words| {
        let (graph, storage) = capture(controls, stream.native(), || {
            let storage = Storage::<i32>::new(words).unwrap();
            scribble(controls, stream.native(), storage.address(), words);
            storage
        });
        drop(storage);
        assert_owned_until_gone(controls, graph, stream, words);
    });
}

#[test]
fn an_older_block_that_is_freed_in_the_capture() {
    for_each_stream_and_size(|controls, stream, words| {
        for home in [stream, &Stream::default_of(0).unwrap()] {
            let storage = Storage::<i32>::new_on(home, words).unwrap();
            let (graph, ()) = capture(controls, stream.native(), || {
                scribble(controls, stream.native(), storage.address(), words);
                drop(storage);
            });
            assert_owned_until_gone(controls, graph, stream, words);
        }
    });
}

#[test]
fn an_older_block_that_our_calls_use_and_that_is_freed_after_the_capture() {
    for_each_stream_and_size(|controls, stream, words| {
        for home in [stream, &Stream::default_of(0).unwrap()] {
            let mut storage = Storage::<i32>::new_on(home, words).unwrap();
            let (graph, ()) = capture(controls, stream.native(), || storage.fill(1).unwrap());
            drop(storage);
            assert_owned_until_gone(controls, graph, stream, words);
        }
    });
}

#[test]
fn what_a_resize_gives_up() {
    for_each_stream_and_size(|controls, stream, words| {
        for (new_words, is_captured) in [(1, true), (1, false), (5 * words, true), (5 * words, false)] {
            let mut storage = Storage::<i32>::new(2 * words).unwrap();
            let (graph, ()) = capture(controls, stream.native(), || {
                storage.fill(1).unwrap();
                if is_captured {
                    storage.resize(new_words).unwrap();
                }
            });
            storage.resize(new_words).unwrap();
            drop(storage);
            assert_owned_until_gone(controls, graph, stream, 2 * words);
        }
    });
}

#[test]
fn an_output_of_a_graph_stays_in_place_when_it_is_resized_to_no_more() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let (graph, mut output) = capture(controls, stream.native(), || filled(&stream, MIB, 4));
        for words in [MIB, MIB / 2] {
            output.resize(words).unwrap();
            output.fill(0).unwrap();
            while controls.step() {}
            replay(controls, &graph, stream.native());
            assert_holds(&output, &stream, 4);
        }
    });
}

#[test]
fn a_block_of_another_device() {
    in_every_mode(|controls| {
        let stream = Stream::new(1, 0).unwrap();
        let storage = Storage::<i32>::new_on(&Stream::default_of(0).unwrap(), 1000).unwrap();
        let (graph, ()) = capture(controls, stream.native(), || storage.record_stream(&stream).unwrap());
        drop(storage);
        Device::empty_caches().unwrap();
        assert_eq!(stats().graphs, 4096);
        drop(graph);
        assert_no_memory_is_left(controls);
    });
}

#[test]
fn a_block_in_two_graphs_waits_for_both() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let _current = stream.make_current().unwrap();
        let (first, mut storage) = capture(controls, stream.native(), || filled(&stream, MIB, 1));
        let (second, ()) = capture(controls, stream.native(), || storage.fill(2).unwrap());
        drop((storage, first));
        assert_owned_until_gone(controls, second, &stream, MIB);
    });
}

#[test]
fn an_older_block_grows_into_no_memory_that_earlier_work_uses() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        drop(filled(&stream, 4 * MIB, 0));
        let (mut older, behind, _current) = (filled(&stream, MIB, 1), filled(&stream, MIB, 2), stream.make_current());
        let in_use = behind.address();
        keep_busy(controls, 0, stream.native());
        drop(behind);
        let _graph = capture(controls, stream.native(), || older.resize(2 * MIB).unwrap());
        assert!(!(older.address()..older.address() + 8 * MIB).contains(&in_use));
    });
}

#[test]
fn blocks_of_a_raw_stream() {
    in_every_mode(|controls| {
        Device::set_current(0).unwrap();
        for (native, words) in SIZES.map(|words| (controls.create_stream(0, false), words)) {
            let new_block = || RawBlock::new(4 * words, native).unwrap();
            let older = new_block();
            let (graph, late) = capture(controls, native, || {
                let (temporary, late) = (new_block(), new_block());
                [&older, &temporary, &late].iter().for_each(|block| scribble(controls, native, block.address(), words));
                drop((older, temporary));
                late
            });
            controls.destroy_stream(native);
            drop(late);
            assert!(stats().graphs >= 3 * 4 * words);
            assert_owned_until_gone(controls, graph, &Stream::new(0, 0).unwrap(), words);
        }
    });
}

#[test]
fn a_block_of_a_raw_streams_first_capture_that_is_freed_in_its_second() {
    in_caching_modes(|controls| {
        Device::set_current(0).unwrap();
        let native = controls.create_stream(0, false);
        let (first, block) = capture(controls, native, || RawBlock::new(4 * MIB, native).unwrap());
        let (second, ()) = capture(controls, native, || {
            RawBlock::new(0, native).unwrap();
            scribble(controls, native, block.address(), MIB);
            drop(block);
        });
        drop(first);
        assert_owned_until_gone(controls, second, &Stream::new(0, 0).unwrap(), MIB);
    });
}

#[test]
fn blocks_of_a_stream_that_was_raw_before_it_was_wrapped() {
    in_caching_modes(|controls| {
        Device::set_current(0).unwrap();
        let native = controls.create_stream(0, false);
        let older = RawBlock::new(4 * MIB, native).unwrap();
        let wrap = || (RawBlock::new(4 * MIB, native).unwrap(), testing::wrap_stream(0, native).unwrap());
        let (newer, stream) = capture(controls, native, wrap).1;
        let (graph, ()) = capture(controls, native, || drop((older, newer)));
        assert_owned_until_gone(controls, graph, &stream, 2 * MIB);
    });
}

#[test]
fn a_block_that_outlives_its_blocking_stream_waits_for_the_default_one() {
    in_caching_modes(|controls| {
        let (stream, other) = (testing::blocking_stream(0).unwrap(), Stream::new(0, 0).unwrap());
        let storage = capture(controls, stream.native(), || Storage::<i32>::new_on(&stream, MIB).unwrap()).1;
        drop(stream);
        keep_busy(controls, 0, 0);
        scribble(controls, 0, storage.address(), MIB);
        drop(storage);
        let next = filled(&other, MIB, 9);
        while controls.step() {}
        assert_holds(&next, &other, 9);
    });
}

#[test]
fn a_block_that_is_freed_late_also_waits_for_its_stream() {
    in_caching_modes(|controls| {
        let (stream, other) = (Stream::new(0, 0).unwrap(), Stream::new(0, 0).unwrap());
        let native = controls.create_stream(0, false);
        for native in [stream.native(), native] {
            let (graph, block) = capture(controls, native, || RawBlock::new(4 * MIB, native).unwrap());
            keep_busy(controls, 0, native);
            scribble(controls, native, block.address(), MIB);
            drop((graph, block));
            let next = filled(&other, MIB, 9);
            while controls.step() {}
            assert_holds(&next, &other, 9);
            drop(next);
            assert_no_memory_is_left(controls);
        }
    });
}

#[test]
fn a_destroyed_graph_keeps_its_memory_until_its_launch_has_run() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        Device::set_memory_limit(0, Some(12 * MIB)).unwrap();
        let (graph, ()) = capture(controls, stream.native(), || drop(filled(&stream, 3 * MIB, 1)));
        keep_busy(controls, 0, stream.native());
        controls.launch_graph(&graph, stream.native(), |_| 0);
        drop(graph);
        assert_eq!(stats().graphs, 12 * MIB);
        let default = Stream::default_of(0).unwrap();
        let next = filled(&default, 3 * MIB, 9);
        while controls.step() {}
        assert_holds(&next, &default, 9);
    });
}

#[test]
fn a_request_waits_for_a_driver_that_is_late_to_report_a_graphs_end() {
    in_every_mode(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let mut older = filled(&stream, 3 * MIB, 1);
        let _current = stream.make_current().unwrap();
        let (graph, ()) = capture(controls, stream.native(), || older.fill(2).unwrap());
        drop(older);
        Device::set_memory_limit(0, Some(stats().reserved)).unwrap();
        controls.destroy_late(graph, 20);
        assert_holds(&filled(&stream, 3 * MIB, 9), &stream, 9);
    });
}

#[test]
fn a_graph_may_be_launched_on_another_stream_while_its_own_is_busy() {
    in_caching_modes(|controls| {
        let (stream, other) = (Stream::new(0, 0).unwrap(), Stream::new(0, 0).unwrap());
        let _current = stream.make_current().unwrap();
        let (earlier, mut copy) = (filled(&stream, MIB, 7), filled(&stream, MIB, 0));
        keep_busy(controls, 0, stream.native());
        copy.copy_from(&earlier).unwrap();
        drop(earlier);
        let (graph, ()) = capture(controls, stream.native(), || drop(filled(&stream, MIB, 1)));
        replay(controls, &graph, other.native());
        assert_holds(&copy, &stream, 7);
    });
}

#[test]
fn pinned_memory() {
    in_caching_modes(|controls| {
        for stream in each_kind_of_stream(controls) {
            let _current = stream.make_current().unwrap();
            let (storage, mut pinned) = (filled(&stream, 64, 0), Pinned::new(64).unwrap());
            pinned.with_words(|words| words.fill(8));
            let freed_inside = testing::allocate_pinned(256).unwrap();
            let (graph, allocated_inside) = capture(controls, stream.native(), || {
                pinned.copy_async(&storage, true).unwrap();
                testing::free_pinned(freed_inside);
                testing::allocate_pinned(256).unwrap()
            });
            testing::free_pinned(allocated_inside);
            drop(pinned);
            Pinned::empty_cache().unwrap();
            assert_eq!(Pinned::stats().unwrap().graphs, 3 * 512);
            Pinned::new(64).unwrap().with_words(|words| words.fill(-1));
            replay(controls, &graph, stream.native());
            assert_holds(&storage, &stream, 8);
            drop((graph, storage));
            assert_eq!(Pinned::stats().unwrap().pending, 0);
            assert_no_memory_is_left(controls);
        }
    });
}

#[test]
fn captures_in_every_mode_run_at_once_on_several_threads() {
    in_caching_modes(|controls| {
        let modes = [CaptureMode::Global, CaptureMode::Global, CaptureMode::ThreadLocal, CaptureMode::Relaxed];
        let together = Barrier::new(modes.len());
        let capture_copies = |(value, mode): (i32, CaptureMode)| {
            let stream = if value == 1 { testing::wrap_stream(0, PER_THREAD) } else { Stream::new(0, 0) }.unwrap();
            Device::set_current(0).unwrap();
            let (mut output, _current) = (Storage::<i32>::new_on(&stream, MIB).unwrap(), stream.make_current());
            together.wait();
            controls.begin_capture(stream.native(), mode);
            for _ in 0..8 {
                output.copy_from(&filled(&stream, MIB, value)).unwrap();
                together.wait();
            }
            (controls.end_capture(stream.native()).expect("the capture was broken"), output, value)
        };
        let graphs = std::thread::scope(|scope| {
            let threads: Vec<_> = (1..).zip(modes).map(|case| scope.spawn(move || capture_copies(case))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect::<Vec<_>>()
        });
        assert_eq!(stats().graphs, modes.len() * 4 * MIB);
        let streams = modes.map(|_| Stream::new(0, 0).unwrap());
        for ((graph, ..), stream) in graphs.iter().zip(&streams) {
            controls.launch_graph(graph, stream.native(), |_| 0);
        }
        while controls.step() {}
        graphs.iter().for_each(|(_, output, value)| assert_holds(output, &streams[0], *value));
    });
}

#[test]
fn a_thousand_rounds_leave_memory_and_streams_flat() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let (mut weights, _current) = (filled(&stream, 1000, 0), stream.make_current().unwrap());
        let mut after_each_round = Vec::new();
        for native in [stream.native(), controls.create_stream(0, false)].repeat(500) {
            let (graph, output) = capture(controls, native, || {
                drop(SIZES.map(|words| RawBlock::new(4 * words, native).unwrap()));
                (native == stream.native()).then(|| (weights.fill(1).unwrap(), filled(&stream, 1000, 2)))
            });
            replay(controls, &graph, native);
            drop((graph, output));
            after_each_round.push((stats().reserved, controls.live_streams()));
        }
        assert_eq!(after_each_round[10..12], after_each_round[998..]);
        assert!(stats().reserved <= 32 * MIB, "{:?}", stats());
    });
}

#[test]
fn more_graphs_than_lanes_are_refused_until_some_are_gone() {
    in_caching_modes(|controls| {
        let stream = Stream::new(0, 0).unwrap();
        let (mut used_by_all, _current) = (filled(&stream, 1, 0), stream.make_current().unwrap());
        let captures = std::iter::repeat_with(|| capture(controls, stream.native(), || used_by_all.fill(1)));
        let graphs: Vec<_> =
            captures.take(6144).map_while(|(graph, outcome)| outcome.is_ok().then_some(graph)).collect();
        assert!((6000..6144).contains(&graphs.len()), "{} graphs", graphs.len());
        let (_, refused) = capture(controls, stream.native(), || Storage::<i32>::new(1000));
        assert_refused(refused, ErrorKind::State, "too many graphs");
        drop(graphs);
        drop(capture(controls, stream.native(), || drop(filled(&stream, 1000, 1))));
        drop(used_by_all);
        assert_no_memory_is_left(controls);
    });
}
