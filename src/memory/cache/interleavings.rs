//! The allocator under shuttle, which decides the order of every lock and atomic.

use super::{Cache, CurrentLane, Requester, Settings};
use crate::config::CacheMode;
use crate::driver::host::{Controls, HostBackend};
use crate::driver::{ContextLife, Driver, RawStream};
use crate::memory::{BlockTable, Lane, Ownership, Shelf};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, PortfolioRunner, thread};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

const MIB: usize = 1 << 20;
const SIZES: [usize; 2] = [4096, 4 * MIB];
/// For each scheduler, mode and size. A cache is never freed, so this also bounds the memory.
const SCHEDULES: usize = 60;
const SEED: u64 = 1;
/// More queued work than a test's polls let run.
const BACKLOG: usize = 100;

#[derive(Clone, Copy)]
struct Actor {
    cache: &'static Cache,
    controls: Controls,
    lane: &'static Lane,
    shelf: &'static Shelf,
}

// Shuttle's threads share one real thread, so this is common to them and adds no order.
std::thread_local!(static LIVE: RefCell<Vec<Range<usize>>> = const { RefCell::new(Vec::new()) });

impl Actor {
    /// On the default stream of a new device.
    fn first(mode: CacheMode) -> Self {
        let total_bytes = 64 * MIB;
        let host = HostBackend::start(1, Some(total_bytes));
        let life = ContextLife::open(host, host.retain_primary_context(0).unwrap(), 0, 0).unwrap();
        host.set_current_context(life.raw).unwrap();
        Controls(host).schedule_from_seed(SEED);
        let table = Box::leak(Box::new(BlockTable::new()));
        let settings = Settings {
            named_mode: Some(mode),
            total_bytes,
            table,
            trace: None,
            poisons: false,
            honours_thc_rules: false,
            notice_resets: || (),
        };
        let cache = &*Box::leak(Box::new(Cache::new(life, settings)));
        LIVE.take();
        Self { cache, controls: Controls(host), lane: cache.lanes.default_lane(), shelf: cache.occupy_shelf() }
    }

    fn on_new_stream(self) -> Self {
        let stream = RawStream(self.controls.create_stream(0, false));
        Self {
            lane: self
                .cache
                .lanes
                .add_stream(&self.cache.life.enter().unwrap(), stream, Ownership::Owned, false)
                .unwrap(),
            ..self
        }
    }

    fn spawn<T: Send + 'static>(self, work: impl FnOnce(Self) -> T + Send + 'static) -> thread::JoinHandle<T> {
        thread::spawn(move || {
            let shelf = self.cache.occupy_shelf();
            let outcome = work(Self { shelf, ..self });
            self.cache.vacate_shelf(shelf);
            outcome
        })
    }

    fn allocate(self, bytes: usize) -> usize {
        let address = self
            .cache
            .allocate(bytes, Requester { lane: self.lane, stream: self.lane.handle(), shelf: Some(self.shelf) })
            .unwrap();
        LIVE.with_borrow_mut(|live| {
            assert!(live.iter().all(|other| other.end <= address || address + bytes <= other.start), "blocks overlap");
            live.push(address..address + bytes);
        });
        address
    }

    fn free(self, address: usize) -> bool {
        LIVE.with_borrow_mut(|live| live.retain(|block| block.start != address));
        self.cache.free(address, CurrentLane::DoesNotUseBlock(self.lane), Some(self.shelf))
    }

    fn cycle(self, bytes: usize, times: usize) {
        (0..times).for_each(|_| assert!(self.free(self.allocate(bytes))));
    }

    /// Queues work on a block, and gives a test of whether that has run.
    fn work_on(self, address: usize) -> impl Fn() -> bool + Send + 'static {
        let stream = self.lane.handle().0;
        (0..BACKLOG).for_each(|_| self.controls.launch((0, stream), (address, 1), |words| words[0] = 1));
        let checkpoint = self.controls.checkpoint(0, stream);
        move || self.controls.has_passed(&checkpoint)
    }

    fn assert_nothing_is_left(self) {
        self.cache.empty().unwrap();
        // The statistics clamp these, which would hide a count that has gone wrong.
        let counters = &self.cache.counters;
        assert_eq!((self.cache.allocated_bytes(), counters.pending(), counters.reserved()), (0, 0, 0));
        assert_eq!(self.controls.live_allocations(), 0);
    }
}

fn explore(scenario: impl Fn(Actor, usize) + Copy + Send + Sync + 'static) {
    for mode in [CacheMode::Caching, CacheMode::Expandable] {
        for bytes in SIZES {
            let mut config = Config::new();
            config.stack_size = MIB;
            let mut runner = PortfolioRunner::new(true, config);
            runner.add(RandomScheduler::new_from_seed(SEED, SCHEDULES));
            runner.add(PctScheduler::new_from_seed(SEED, 3, SCHEDULES));
            runner.run(move || {
                let first = Actor::first(mode);
                scenario(first, bytes);
                first.assert_nothing_is_left();
            });
        }
    }
}

#[test]
fn of_two_racing_frees_one_succeeds() {
    explore(|first, bytes| {
        let address = first.allocate(bytes);
        let threads = [(); 2].map(|()| first.spawn(move |actor| actor.free(address)));
        assert_eq!(threads.map(|thread| usize::from(thread.join().unwrap())).iter().sum::<usize>(), 1);
    });
}

#[test]
fn a_shelf_is_drained_while_its_owner_uses_it() {
    explore(|first, bytes| {
        let owner = first.spawn(move |actor| actor.cycle(bytes, 40));
        first.cache.drain_every_shelf();
        first.cycle(bytes, 2);
        owner.join().unwrap();
    });
}

#[test]
fn the_cache_is_emptied_while_others_allocate() {
    explore(|first, bytes| {
        let threads = [first, first.on_new_stream()].map(|actor| actor.spawn(move |actor| actor.cycle(bytes, 10)));
        first.cache.empty().unwrap();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn idle_memory_goes_to_one_of_the_streams_that_race_for_it() {
    explore(|first, bytes| {
        first.cycle(bytes, 1);
        first.cache.flush(first.shelf);
        let actors = [first, first.on_new_stream(), first.on_new_stream()];
        let threads = actors.map(|actor| actor.spawn(move |actor| actor.allocate(bytes)));
        threads.map(|thread| thread.join().unwrap()).into_iter().for_each(|address| assert!(first.free(address)));
    });
}

#[test]
fn a_block_freed_while_a_thief_looks_waits_for_its_work() {
    explore(|first, bytes| {
        let (owner, thief) = (first.on_new_stream(), first.on_new_stream());
        // Beside a free block, so that the thief has a reason to fence the owner's stream.
        let address = owner.allocate(bytes);
        owner.cycle(bytes / 2, 1);
        let freeing = owner.spawn(move |owner| {
            let has_run = owner.work_on(address);
            assert!(owner.free(address));
            has_run
        });
        let taken = [(); 3].map(|()| thief.allocate(bytes));
        assert!(freeing.join().unwrap()() || !taken.contains(&address));
        taken.into_iter().for_each(|address| assert!(thief.free(address)));
    });
}

#[test]
fn racing_records_are_all_waited_for() {
    explore(|first, bytes| {
        let address = first.allocate(bytes);
        let users = [first.on_new_stream(), first.on_new_stream()];
        let has_run = users[0].work_on(address);
        let threads =
            users.map(|user| user.spawn(move |user| user.cache.add_user_of(address + 100, user.lane).is_some()));
        threads.into_iter().for_each(|thread| assert!(thread.join().unwrap()));
        let freeing = first.spawn(move |actor| assert!(actor.free(address)));
        let later = [(); 3].map(|()| (first.cache.stats(), first.allocate(bytes)).1);
        assert!(has_run() || !later.contains(&address));
        freeing.join().unwrap();
        later.into_iter().for_each(|address| assert!(first.free(address)));
    });
}

#[test]
fn a_record_that_races_with_the_free_loses_no_memory() {
    explore(|first, bytes| {
        let address = first.allocate(bytes);
        let recording = first.on_new_stream().spawn(move |user| user.cache.add_user_of(address, user.lane).is_some());
        let freeing = first.spawn(move |actor| assert!(actor.free(address)));
        recording.join().unwrap();
        freeing.join().unwrap();
    });
}

#[test]
fn a_release_looks_again_when_its_choice_has_been_taken() {
    explore(|first, _| {
        let blocks = [10, 2, 12].map(|mebibytes| first.allocate(mebibytes * MIB));
        assert!(first.free(blocks[0]) && first.free(blocks[2]));
        let survey = first.cache.survey_all(first.lane);
        let taker = first.spawn(|other| other.allocate(10 * MIB));
        let entered = first.cache.life.enter_beside_captures().unwrap();
        assert!(first.cache.release(&entered, &survey, 10 * MIB).unwrap() >= 10 * MIB);
        assert!(first.free(taker.join().unwrap()) && first.free(blocks[1]));
    });
}
