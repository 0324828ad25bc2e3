//! For each k, the k-th driver call of a scenario fails.
//!
//! The call reports an error or succeeds, earlier data is whole, the same call then works, and nothing leaks.

use crate::{MIB, SIZES, assert_holds, assert_no_memory_is_left, capture, filled};
use crate::{in_caching_modes, in_every_mode, keep_busy, replay};
use std::cell::Cell;
use thc::testing::{self, Controls, Pinned, RawBlock};
use thc::{Device, ErrorKind, Event, EventOptions, Result, Storage, Stream};

/// Out of memory, which the library tries to get round, and an error that it cannot know.
const CODES: [i32; 2] = [2, 999];

struct Trial {
    controls: Controls,
    calls_before_fault: u64,
    code: i32,
    struck: Cell<bool>,
    /// A free cannot be refused. So where the fault hides a graph from it, the block is kept for good.
    may_hide_graph: Cell<bool>,
}

impl Trial {
    fn once<T>(&self, call: impl FnOnce() -> T) -> T {
        self.controls.fail_call_after(self.calls_before_fault, self.code);
        let outcome = call();
        self.struck.set(self.controls.clear_fault());
        outcome
    }

    /// After an error, `unchanged` looks at the subject, and the call is made again.
    fn on<S, T>(&self, subject: &mut S, call: impl Fn(&mut S) -> Result<T>, unchanged: impl FnOnce(&S)) -> T {
        self.once(|| call(subject)).unwrap_or_else(|error| {
            assert!(self.struck.get(), "an error with no fault: {error}");
            assert!(error.cuda_code() == self.code || error.kind() == ErrorKind::OutOfMemory, "{error}");
            unchanged(subject);
            call(subject).expect("the next call works")
        })
    }

    fn call<T>(&self, call: impl Fn() -> Result<T>) -> T {
        self.on(&mut (), |()| call(), |()| ())
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("driver call {} failed with code {}", self.calls_before_fault + 1, self.code);
        }
    }
}

/// Each trial starts on devices that were just reset, so that it makes the same calls up to its fault.
fn fail_each_call(controls: Controls, scenario: impl Fn(&Trial, &Stream)) {
    for code in CODES {
        for calls_before_fault in 0.. {
            let trial = Trial {
                controls,
                calls_before_fault,
                code,
                struck: Cell::new(false),
                may_hide_graph: Cell::new(false),
            };
            Device::set_current(0).unwrap();
            let stream = Stream::new(0, 0).unwrap();
            let (earlier, current) = (filled(&stream, 300, 77), stream.make_current().unwrap());
            scenario(&trial, &stream);
            assert_eq!(controls.bound_device(), Some(0));
            assert_holds(&earlier, &stream, 77);
            drop((earlier, current, stream));
            Device::set_memory_limit(0, None).unwrap();
            if trial.struck.get() && trial.may_hide_graph.get() && Device::memory_stats(0).unwrap().graphs > 0 {
                assert!(Device::memory_stats(0).is_ok_and(|stats| stats.allocated == 0 && stats.graphs <= 2 * MIB));
            } else {
                assert_no_memory_is_left(controls);
                assert_eq!(controls.live_streams(), 0);
            }
            (0..2).for_each(|device| controls.reset_device(device));
            if !trial.struck.get() {
                assert!(calls_before_fault > 0, "the scenario made no driver call");
                break;
            }
        }
    }
}

fn in_each_trial(scenario: impl Fn(&Trial, &Stream, usize)) {
    in_every_mode(|controls| {
        for words in SIZES {
            fail_each_call(controls, |trial, stream| scenario(trial, stream, words));
        }
    });
}

fn other_device() -> Stream {
    Stream::default_of(1).unwrap()
}

#[test]
fn allocating_and_filling() {
    in_each_trial(|trial, stream, words| {
        let storage = trial.call(|| Storage::new(words).and_then(|mut new| new.fill(5).map(|()| new)));
        assert_holds(&storage, stream, 5);
    });
}

#[test]
fn the_first_use_of_a_device() {
    in_each_trial(|trial, _, words| {
        let storage = trial.call(|| Storage::<i32>::new_on(&other_device(), words));
        assert_eq!(storage.device(), 1);
    });
}

#[test]
fn allocating_on_a_raw_stream() {
    in_each_trial(|trial, _, words| {
        let native = trial.controls.create_stream(0, false);
        let block = trial.call(|| RawBlock::new(4 * words, native));
        trial.controls.launch((0, native), (block.address(), words), |words| words[0] = 1);
        drop(block);
        trial.controls.destroy_stream(native);
    });
}

#[test]
fn freeing_under_queued_work() {
    in_each_trial(|trial, stream, words| {
        let (storage, other) = (filled(stream, words, 1), Stream::new(0, 0).unwrap());
        trial.once(|| drop(storage));
        let next = filled(&other, words, 2);
        stream.synchronize().unwrap();
        assert_holds(&next, &other, 2);
    });
}

/// Whichever record or query fails, the block must not look free.
#[test]
fn a_failed_event_record_keeps_the_block_out_of_use() {
    in_every_mode(|controls| {
        for (device, words) in [0, 1].into_iter().flat_map(|device| SIZES.map(|words| (device, words))) {
            fail_each_call(controls, |trial, stream| {
                let (storage, user) = (Storage::<i32>::new(words).unwrap(), Stream::new(device, 0).unwrap());
                let address = storage.address();
                storage.record_stream(&user).unwrap();
                keep_busy(controls, device, user.native());
                controls.launch((device, user.native()), (address, words), |words| words[0] = -1);
                let work = controls.checkpoint(device, user.native());
                let next = trial.once(|| {
                    drop(storage);
                    Device::memory_stats(0).and_then(|_| Storage::<i32>::new(words))
                });
                let next = next.or_else(|_| Storage::new(words)).unwrap();
                assert!(next.address() != address || controls.will_follow((0, stream.native()), &work));
            });
        }
    });
}

#[test]
fn resizing_keeps_size_address_and_contents() {
    in_every_mode(|controls| {
        for (words, new_words) in [(1000, 100), (1000, 5000), (1000, MIB), (MIB / 2, 2 * MIB), (MIB / 2, 100)] {
            fail_each_call(controls, |trial, stream| {
                let mut storage = filled(stream, words, 3);
                let before = (storage.address(), words);
                let unchanged = |storage: &Storage<i32>| {
                    assert_eq!((storage.address(), storage.len()), before);
                    assert_holds(storage, stream, 3);
                };
                trial.on(&mut storage, |storage| storage.resize(new_words), unchanged);
                assert_eq!(storage.len(), new_words);
                assert_eq!([0, words.min(new_words) - 1].map(|index| storage.get(index).unwrap()), [3, 3]);
            });
        }
    });
}

#[test]
fn resizing_onto_another_device() {
    in_each_trial(|trial, stream, words| {
        let mut storage = filled(&other_device(), words, 3);
        let unchanged = |storage: &Storage<i32>| assert_holds(storage, &other_device(), 3);
        trial.on(&mut storage, |storage| storage.resize(words), unchanged);
        assert_eq!(storage.device(), 0);
        assert_holds(&storage, stream, 3);
    });
}

#[test]
fn copying_within_and_between_devices() {
    in_every_mode(|controls| {
        for device in 0..2 {
            fail_each_call(controls, |trial, _| {
                let on = Stream::current(device).unwrap();
                let (source, mut target) = (filled(&on, 1000, 4), Storage::<f64>::new(1000).unwrap());
                trial.on(&mut target, |target| target.copy_from(&source), |_| assert_holds(&source, &on, 4));
                drop(source);
                assert_eq!(target.to_vec().unwrap(), [4.0; 1000]);
            });
        }
    });
}

/// The host side is of another type. Threads move the larger size through pinned buffers.
fn transfers(to_device: bool) {
    in_caching_modes(|controls| {
        for words in [1000, 3 * MIB / 2 + 5] {
            let (narrow, wide): (Vec<_>, Vec<_>) = (0..words as i32).map(|index| (index, i64::from(index))).unzip();
            fail_each_call(controls, |trial, _| {
                let mut storage = Storage::<i32>::new(words).unwrap();
                if to_device {
                    trial.on(&mut storage, |storage| storage.write(0, &wide), |_| ());
                    assert!(storage.to_vec().unwrap() == narrow);
                } else {
                    let mut read = vec![0i64; words];
                    storage.write(0, &narrow).unwrap();
                    trial.on(&mut read, |read| storage.read(0, read), |_| ());
                    assert!(read == wide);
                }
                let was_pipelined = Pinned::stats().unwrap().reserved > 0;
                assert!(trial.struck.get() || was_pipelined == (words > MIB));
            });
        }
    });
}

#[test]
fn uploading() {
    transfers(true);
}

#[test]
fn downloading() {
    transfers(false);
}

#[test]
fn getting_and_setting() {
    in_each_trial(|trial, stream, words| {
        let mut storage = filled(stream, words, 1);
        let both = |storage: &mut Storage<i32>| storage.set(7, 9).and_then(|()| Ok((storage.get(7)?, storage.get(8)?)));
        assert_eq!(trial.on(&mut storage, both, |_| ()), (9, 1));
    });
}

#[test]
fn a_pinned_block_is_not_reused_under_its_copy() {
    in_caching_modes(|controls| {
        fail_each_call(controls, |trial, stream| {
            let storage = Storage::<i32>::new(1000).unwrap();
            keep_busy(controls, 0, stream.native());
            trial.call(|| {
                let mut pinned = Pinned::new(1000)?;
                pinned.with_words(|words| words.fill(6));
                pinned.copy_async(&storage, true)?;
                drop(pinned);
                Pinned::new(1000).map(|mut next| next.with_words(|words| words.fill(-1)))
            });
            assert_holds(&storage, stream, 6);
        });
    });
}

#[test]
fn making_and_destroying_streams() {
    in_every_mode(|controls| {
        fail_each_call(controls, |trial, stream| {
            let native = controls.create_stream(0, true);
            let storage = trial.call(|| {
                let (owned, wrapped) = (Stream::new(0, -1)?, testing::wrap_stream(0, native)?);
                let (mut storage, _current) = (Storage::new_on(&owned, 1000)?, owned.make_current()?);
                storage.fill(8)?;
                wrapped.wait_for(&owned)?;
                wrapped.add_callback(|| ())?;
                wrapped.query()?;
                stream.wait_for(&wrapped).map(|()| storage)
            });
            assert_holds(&storage, stream, 8);
            controls.destroy_stream(native);
        });
    });
}

#[test]
fn filling_the_stream_pool() {
    in_caching_modes(|controls| {
        fail_each_call(controls, |trial, _| {
            trial.call(|| Stream::from_pool(1, true)).synchronize().unwrap();
            assert_eq!(controls.live_streams(), 2);
            controls.reset_device(1);
        });
    });
}

#[test]
fn events() {
    in_caching_modes(|controls| {
        fail_each_call(controls, |trial, stream| {
            let [start, end] =
                [(); 2].map(|()| Event::new(EventOptions { timing: true, blocking_sync: false }).unwrap());
            let storage = filled(stream, 1000, 2);
            let elapsed_ms = trial.call(|| {
                start.record(stream)?;
                end.record(stream)?;
                end.block(&other_device())?;
                end.query()?;
                end.synchronize()?;
                start.elapsed_ms(&end)
            });
            assert!(elapsed_ms >= 0.0);
            assert_holds(&storage, &Stream::default_of(0).unwrap(), 2);
        });
    });
}

/// The request needs memory that is cached, pending, and on a stream that cannot be asked.
#[test]
fn the_out_of_memory_ladder() {
    in_every_mode(|controls| {
        fail_each_call(controls, |trial, _| {
            Device::set_memory_limit(0, Some(16 * MIB)).unwrap();
            let (user, native) = (Stream::new(0, 0).unwrap(), controls.create_stream(0, false));
            let blocks = (Storage::<i32>::new(MIB).unwrap(), RawBlock::new(4 * MIB, native).unwrap());
            let cached = Storage::<i32>::new_on(&user, MIB).unwrap();
            blocks.0.record_stream(&user).unwrap();
            for (on, address) in [(user.native(), blocks.0.address()), (native, blocks.1.address())] {
                controls.launch((0, on), (address, MIB), |words| words[0] = -1);
            }
            drop((blocks, cached));
            let mut storage = trial.call(|| Storage::<i32>::new(7 * MIB / 2));
            let starts = (0..7).map(|page| page * MIB / 2);
            starts.clone().for_each(|index| storage.set(index, 1).unwrap());
            Device::synchronize(0).unwrap();
            starts.for_each(|index| assert_eq!(storage.get(index).unwrap(), 1));
            controls.destroy_stream(native);
        });
    });
}

/// With a peer, pages are mapped, and then granted to each device.
#[test]
fn a_half_done_mapping_is_rolled_back() {
    in_caching_modes(|controls| {
        fail_each_call(controls, |trial, stream| {
            filled(stream, 1, 0).copy_from(&filled(&other_device(), 1, 0)).unwrap();
            let reserved = || (Device::memory_stats(0).unwrap().reserved, controls.used_bytes(0));
            let before = reserved();
            let mut storage = trial.on(&mut (), |()| Storage::<i32>::new(3 * MIB), |()| assert_eq!(reserved(), before));
            assert_eq!(reserved().0, reserved().1);
            (0..6).for_each(|page| storage.set(page * MIB / 2, 1).unwrap());
        });
    });
}

/// A page that is unmapped early would end the process when its work runs.
#[test]
fn emptying_the_caches_waits_before_it_unmaps() {
    in_each_trial(|trial, stream, words| {
        let storage = filled(stream, words, 1);
        Pinned::new(words).unwrap().copy_async(&storage, false).unwrap();
        drop(storage);
        trial.call(|| Device::empty_caches().and_then(|()| Pinned::empty_cache()));
        while trial.controls.step() {}
    });
}

/// Whichever call fails, the graph keeps its memory while it lives.
#[test]
fn capturing_a_fork_and_replaying_it() {
    in_caching_modes(|controls| {
        fail_each_call(controls, |trial, stream| {
            trial.may_hide_graph.set(true);
            let (side, native) = (Stream::new(0, 0).unwrap(), controls.create_stream(0, false));
            let [older, mut output] = [1, 0].map(|value| filled(stream, MIB / 2, value));
            let (older_address, older) = (older.address(), Cell::new(Some(older)));
            let (graph, (raw_graph, ())) = capture(controls, stream.native(), || {
                controls.launch((0, stream.native()), (older_address, 1), |words| words[0] = -1);
                capture(controls, native, || {
                    let step = |output: &mut Storage<i32>| {
                        drop(older.take());
                        let raw = RawBlock::new(2 * MIB, native)?;
                        controls.launch((0, native), (raw.address(), 1), |words| words[0] = -1);
                        side.wait_for(stream)?;
                        let mut temporary = Storage::<i32>::new_on(&side, MIB / 2)?;
                        stream.wait_for(&side)?;
                        temporary.fill(3)?;
                        output.copy_from(&temporary)?;
                        drop(temporary);
                        Storage::<i32>::new(MIB / 2)?.fill(4)
                    };
                    trial.on(&mut output, step, |_| ());
                })
            });
            Device::synchronize(0).unwrap();
            let bystanders = [stream, &side, stream, &side].map(|on| filled(on, MIB / 2, 9));
            while controls.step() {}
            [graph, raw_graph].iter().for_each(|graph| replay(controls, graph, stream.native()));
            bystanders.iter().for_each(|storage| assert_holds(storage, stream, 9));
            assert_holds(&output, stream, 3);
            controls.destroy_stream(native);
        });
    });
}
