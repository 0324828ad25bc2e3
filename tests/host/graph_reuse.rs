//! Temporaries are reused inside a capture, as far as the graph's own order allows.

use crate::{MIB, SIZES, assert_holds, capture, filled, in_caching_modes, keep_busy, replay};
use std::collections::BTreeSet;
use thc::testing::{self, RawBlock};
use thc::{Device, Storage, Stream};

fn reserved() -> usize {
    Device::memory_stats(0).unwrap().reserved
}

fn new_streams<const N: usize>() -> [Stream; N] {
    [(); N].map(|()| Stream::new(0, 0).unwrap())
}

/// Gives the temporary's address.
fn temporary_on(stream: &Stream, words: usize) -> usize {
    let _current = stream.make_current().unwrap();
    filled(stream, words, 1).address()
}

#[test]
fn one_stream_needs_one_temporary() {
    in_caching_modes(|controls| {
        let [stream] = new_streams();
        let raw = controls.create_stream(0, true);
        let external = testing::external_stream(0, controls.create_stream(0, false)).unwrap();
        for words in SIZES {
            let count = |native, new: &dyn Fn() -> usize| {
                capture(controls, native, || (0..24).map(|_| new()).collect::<BTreeSet<_>>()).1.len()
            };
            assert_eq!(count(stream.native(), &|| temporary_on(&stream, words)), 1);
            assert_eq!(count(external.native(), &|| temporary_on(&external, words)), 1);
            assert_eq!(count(raw, &|| RawBlock::new(4 * words, raw).unwrap().address()), 1);
        }
    });
}

#[test]
fn an_older_block_is_not_reused_as_each_launch_may_read_it() {
    in_caching_modes(|controls| {
        let [stream] = new_streams();
        let _current = stream.make_current().unwrap();
        for (home, is_short) in [(Stream::default_of(0).unwrap(), false), (stream.clone(), true)] {
            let (input, mut output) = (filled(&home, 4 * MIB, 5), filled(&stream, 4 * MIB, 0));
            Device::empty_caches().unwrap();
            Device::set_memory_limit(0, is_short.then(reserved)).unwrap();
            let (graph, ()) = capture(controls, stream.native(), || {
                output.copy_from(&input).unwrap();
                std::thread::spawn(move || drop(input)).join().unwrap();
                let temporary = Storage::<i32>::new(4 * MIB).and_then(|mut temporary| temporary.fill(1));
                assert_eq!(temporary.is_err(), is_short);
            });
            (0..2).for_each(|_| replay(controls, &graph, stream.native()));
            assert_holds(&output, &stream, 5);
        }
    });
}

#[test]
fn branches_that_run_side_by_side_share_nothing() {
    in_caching_modes(|controls| {
        let [main, left, right] = new_streams();
        for words in SIZES {
            let (_, addresses) = capture(controls, main.native(), || {
                [&left, &right].iter().for_each(|branch| branch.wait_for(&main).unwrap());
                let turns = [&left, &right, &main].repeat(8);
                let addresses: BTreeSet<_> =
                    turns.into_iter().map(|on| (temporary_on(on, words), on.native())).collect();
                [&left, &right].iter().for_each(|branch| main.wait_for(branch).unwrap());
                addresses
            });
            assert_eq!(addresses.len(), 3);
            assert_eq!(addresses.iter().map(|(address, _)| address).collect::<BTreeSet<_>>().len(), 3);
        }
    });
}

#[test]
fn a_block_that_a_branch_uses_is_reused_once_that_is_joined() {
    in_caching_modes(|controls| {
        let [main, side] = new_streams();
        for words in SIZES {
            let _current = main.make_current().unwrap();
            capture(controls, main.native(), || {
                let shared = filled(&main, words, 1);
                let address = shared.address();
                side.wait_for(&main).unwrap();
                shared.record_stream(&side).unwrap();
                controls.launch((0, side.native()), (address, words), |words| words[0] = 2);
                drop(shared);
                // Enough to use up what the stream has at hand.
                let count = if words == MIB { 1 } else { 2 * MIB / 4096 };
                let before_the_join: Vec<_> = (0..count).map(|_| Storage::<i32>::new(words).unwrap()).collect();
                assert!(before_the_join.iter().all(|storage| storage.address() != address));
                main.wait_for(&side).unwrap();
                let after: Vec<_> = (0..count.max(5)).map(|_| Storage::<i32>::new(words).unwrap()).collect();
                assert!(after.iter().any(|storage| storage.address() == address));
            });
        }
    });
}

#[test]
fn layers_that_each_fork_onto_new_streams_need_no_more_than_one_layer() {
    in_caching_modes(|controls| {
        let [main] = new_streams();
        let (mut output, _current) = (filled(&main, 3 * MIB, 0), main.make_current().unwrap());
        let (graph, after_each_layer) = capture(controls, main.native(), || {
            let layer = |value| {
                let input = filled(&main, 3 * MIB, value);
                let on_branch = |branch: Stream| {
                    branch.wait_for(&main).unwrap();
                    let _current = branch.make_current().unwrap();
                    let mut result = Storage::<i32>::new(3 * MIB).unwrap();
                    result.copy_from(&input).unwrap();
                    (branch, result)
                };
                for (branch, result) in [(); 2].map(|()| Stream::from_pool(0, false).unwrap()).map(on_branch) {
                    main.wait_for(&branch).unwrap();
                    output.copy_from(&result).unwrap();
                }
                reserved()
            };
            (1..=12).map(layer).collect::<Vec<_>>()
        });
        assert_eq!(after_each_layer[0], after_each_layer[11], "{after_each_layer:?}");
        controls.launch_graph(&graph, main.native(), |ready| ready - 1);
        assert_holds(&output, &main, 12);
    });
}

#[test]
fn a_capture_reuses_the_memory_of_a_warm_up_that_was_waited_for() {
    in_caching_modes(|controls| {
        let [stream] = new_streams();
        temporary_on(&stream, 8 * MIB);
        stream.synchronize().unwrap();
        let before = reserved();
        capture(controls, stream.native(), || temporary_on(&stream, 8 * MIB));
        assert_eq!(reserved(), before);
    });
}

#[test]
fn short_of_memory_it_takes_what_its_stream_still_uses_and_gives_it_back_dirty() {
    in_caching_modes(|controls| {
        let [stream, other] = new_streams();
        Device::set_memory_limit(0, Some(32 * MIB)).unwrap();
        keep_busy(controls, 0, stream.native());
        temporary_on(&stream, 8 * MIB);
        for _ in 0..3 {
            capture(controls, stream.native(), || [(); 24].map(|()| temporary_on(&stream, 8 * MIB)));
        }
        let next = filled(&other, 8 * MIB, 9);
        while controls.step() {}
        assert_holds(&next, &other, 9);
    });
}

#[test]
fn a_graph_does_not_own_the_rest_of_a_segment() {
    in_caching_modes(|controls| {
        let [stream] = new_streams();
        let graphs = [(); 8].map(|()| capture(controls, stream.native(), || temporary_on(&stream, MIB / 2)));
        assert_eq!((Device::memory_stats(0).unwrap().graphs, reserved()), (graphs.len() * 2 * MIB, 16 * MIB));
    });
}
