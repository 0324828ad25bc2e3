//! Allocating, freeing and resizing, and what the statistics must then say.

use crate::contents::Contents;
use crate::graphs::GraphName;
use crate::order::{Moment, StreamId, overlap};
use crate::world::World;
use std::ops::Range;
use thc::testing::{self, Pinned, RawBlock};
use thc::{Device, ErrorKind, Result, Storage};

const MOST_BUFFERS: usize = 48;
const SETTLING_ROUNDS: usize = 24;
const UNIT_BYTES: usize = 512;
const MIB: usize = 1 << 20;
/// No operation touches every word of a buffer larger than this.
const MOST_MOVED_WORDS: usize = 3 * MIB / 4;

pub enum Memory {
    Storage(Storage<i32>),
    Raw(RawBlock),
}

pub struct Buffer {
    pub name: u64,
    pub memory: Memory,
    pub is_plain: bool,
    pub words: usize,
    pub device: usize,
    /// The stream that it was allocated for.
    pub home: StreamId,
    pub contents: Contents,
    pub last_write: Moment,
    pub reads: Vec<Moment>,
    /// The streams that the allocator was told of.
    pub recorded: Vec<StreamId>,
    /// The graph in whose capture it was allocated.
    pub born_in: Option<GraphName>,
    /// The graphs that have work on it.
    pub graphs: Vec<GraphName>,
}

impl Buffer {
    pub fn addresses(&self) -> Range<usize> {
        let start = match &self.memory {
            Memory::Storage(storage) => testing::address_of(storage),
            Memory::Raw(block) => block.address(),
        };
        start..start + 4 * self.words
    }

    pub fn is_storage(&self) -> bool {
        matches!(self.memory, Memory::Storage(_))
    }

    pub fn storage(&mut self) -> &mut Storage<i32> {
        let Memory::Storage(storage) = &mut self.memory else { panic!("only storages are picked for this") };
        storage
    }
}

pub struct DeviceModel {
    total_bytes: usize,
    limit_bytes: usize,
    peak_allocated: usize,
    pub pooled_streams: usize,
}

impl DeviceModel {
    pub fn new(total_bytes: usize) -> Self {
        Self { total_bytes, limit_bytes: total_bytes, peak_allocated: 0, pooled_streams: 0 }
    }

    pub fn reset(&mut self) {
        *self = Self { limit_bytes: self.limit_bytes, ..Self::new(self.total_bytes) };
    }
}

pub fn block_bytes(words: usize) -> usize {
    (4 * words).next_multiple_of(UNIT_BYTES)
}

impl World {
    /// Sizes repeat, so that blocks are reused, and sit on both sides of the allocator's thresholds.
    fn any_words(&mut self) -> usize {
        match self.random.below(20) {
            0..8 => self.random.pick(&[1, 128, 129, 1000, 4096]),
            8..11 => 1 + self.random.below(8192),
            11..13 => 1 + self.random.below(MIB / 4),
            13..16 => self.random.pick(&[MIB / 4, MIB / 4 + 1, MIB / 2, MIB / 2 + 1]),
            16..19 => MIB / 4 + self.random.below(MIB / 2),
            _ => 1 + self.random.below(6 * MIB),
        }
    }

    /// The plain allocator may hold a small block for its waits, which neither the limit nor the statistics count.
    fn uncounted_bytes(&self) -> usize {
        if self.plain_share > 0 { UNIT_BYTES } else { 0 }
    }

    fn allocated_bytes(&self, device: usize) -> usize {
        self.buffers.iter().filter(|buffer| buffer.device == device).map(|buffer| block_bytes(buffer.words)).sum()
    }

    /// Makes a request for `words`, and checks the limit, or that a refusal had its reason.
    fn request<T>(&mut self, device: usize, words: usize, mut call: impl FnMut(&mut Self) -> Result<T>) -> Option<T> {
        // A limit may have been lowered below what is reserved.
        let before = self.controls.used_bytes(device);
        let outcome = call(self);
        let (after, limit) = (self.controls.used_bytes(device), self.devices[device].limit_bytes);
        assert!(
            after <= limit.max(before) + self.uncounted_bytes(),
            "{after} bytes are reserved under a limit of {limit}"
        );
        let refusal = match outcome {
            Ok(served) => return Some(served),
            Err(refusal) => refusal,
        };
        self.note("refused".into());
        self.refusals += 1;
        assert_eq!(refusal.kind(), ErrorKind::OutOfMemory, "{refusal}");
        let could_fit = self.allocated_bytes(device) + block_bytes(words) <= limit;
        if could_fit && self.capture.is_none() {
            Device::empty_caches().unwrap();
            assert!(call(self).is_err(), "a request was refused, and served after emptyCache: {refusal}");
        }
        None
    }

    fn check_placement(&mut self, addresses: &Range<usize>, stream: StreamId, except: Option<usize>) {
        self.note(format!("at {addresses:?}"));
        self.add_to_digest(addresses.start as u64);
        assert!(addresses.start.is_multiple_of(UNIT_BYTES), "a block is misaligned");
        for (_, other) in self.buffers.iter().enumerate().filter(|(index, _)| Some(*index) != except) {
            assert!(!overlap(addresses, &other.addresses()), "a new block overlaps b{}", other.name);
        }
        let is_in_place = except.is_some_and(|index| self.buffers[index].born_in.is_some());
        if !is_in_place {
            self.check_that_no_graph_holds(addresses, stream);
        }
    }

    /// Short of memory, the allocator has a stream wait for the earlier users of what it hands over.
    pub fn learn_allocators_waits(&mut self, stream: StreamId, addresses: &Range<usize>) {
        for moment in self.outstanding.ordered_before(self.controls, self.streams[stream].place(), addresses) {
            self.streams[stream].clock.cover(moment);
        }
    }

    pub fn reach_peak(&mut self, device: usize, extra_bytes: usize) {
        let allocated = self.allocated_bytes(device) + extra_bytes;
        self.devices[device].peak_allocated = self.devices[device].peak_allocated.max(allocated);
    }

    /// A call may take memory of its own for a moment.
    pub fn allow_for_temporaries(&mut self) {
        for (device, model) in self.devices.iter_mut().enumerate() {
            model.peak_allocated = model.peak_allocated.max(Device::memory_stats(device).unwrap().peak_allocated);
        }
    }

    pub fn allocate(&mut self) {
        if self.buffers.len() < MOST_BUFFERS {
            let (any, words, raw) = (self.any_stream(), self.any_words(), self.random.one_in(4));
            let home = self.any_captured_stream().filter(|_| !self.random.one_in(3)).unwrap_or(any);
            let is_plain = !raw && !self.is_captured(home) && self.random.below(4) < self.plain_share;
            self.allocate_on(home, words, raw, is_plain);
        }
    }

    fn allocate_on(&mut self, home: StreamId, words: usize, raw: bool, is_plain: bool) {
        let ((device, native), name) = (self.streams[home].place(), self.operation);
        self.note(format!("b{name} is allocated on s{home}: {words} words, raw {raw}, plain {is_plain}"));
        let memory = self.request(device, words, |world| match raw {
            true => Device::set_current(device).and_then(|()| RawBlock::new(4 * words, native)).map(Memory::Raw),
            false if is_plain => testing::plain_storage(&world.streams[home].handle(), words).map(Memory::Storage),
            false => Storage::new_on(&world.streams[home].handle(), words).map(Memory::Storage),
        });
        let Some(memory) = memory else { return };
        // Nothing is queued, so the default stream's implicit order does not come into it.
        let last_write = self.streams[home].clock.advance(home);
        let ((contents, reads, recorded, graphs), born_in) = (Default::default(), self.graph_of(home));
        let buffer = Buffer {
            name,
            memory,
            is_plain,
            words,
            device,
            home,
            contents,
            last_write,
            reads,
            recorded,
            born_in,
            graphs,
        };
        self.check_placement(&buffer.addresses(), home, None);
        if born_in.is_some() {
            self.check_order_in_capture(&buffer.addresses(), home);
        } else {
            self.learn_allocators_waits(home, &buffer.addresses());
            self.check_use(buffer.addresses(), true, Some(home));
        }
        self.buffers.push(buffer);
        self.reach_peak(device, 0);
    }

    pub fn free(&mut self) {
        if !self.stale.is_empty() && self.random.one_in(4) {
            self.note("an object from before a reset is freed".into());
            return drop(self.stale.swap_remove(self.random.below(self.stale.len())));
        }
        let Some(index) = self.random.index_of(&self.buffers, |_| true) else { return };
        // The latest buffer is the likeliest to have work outstanding.
        let index = if self.random.one_in(3) { self.buffers.len() - 1 } else { index };
        self.leave_to_graphs(index, self.buffers[index].addresses());
        let (buffer, elsewhere) = (self.buffers.remove(index), self.random.one_in(50));
        self.note(format!("b{} is freed{}", buffer.name, if elsewhere { " on another thread" } else { "" }));
        if elsewhere {
            std::thread::spawn(move || drop(buffer)).join().unwrap();
        }
    }

    /// As code written for `cudaFree` does: a kernel on the current stream and then the free, with no `recordStream`.
    pub fn use_and_free(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, Buffer::is_storage) else { return };
        let Buffer { name, device, home, .. } = self.buffers[index];
        let stream = self.stream_on(device, home);
        self.note(format!("b{name} is written and freed while s{stream} is current"));
        let _current = self.streams[stream].handle().make_current().unwrap();
        self.buffers[index].recorded.push(stream);
        self.launch(index, stream, vec![0]);
        self.leave_to_graphs(index, self.buffers[index].addresses());
        self.buffers.remove(index);
    }

    pub fn resize(&mut self) {
        let Some(index) = self.random.index_of(&self.buffers, Buffer::is_storage) else { return };
        let Buffer { name, words: old_words, device: old_device, home, .. } = self.buffers[index];
        let words = if self.random.one_in(2) { self.any_words() } else { 1 + self.random.below(2 * old_words) };
        if words.min(old_words) > MOST_MOVED_WORDS {
            return;
        }
        let device = if self.random.one_in(5) { self.random.below(self.devices.len()) } else { old_device };
        let to = self.stream_on(device, home);
        let from = if device == old_device { to } else { self.stream_on(old_device, home) };
        self.note(format!("b{name} is resized to {words} words, from s{from} to s{to}"));
        self.prepare(index, from, true);
        let current = [from, to].map(|stream| self.streams[stream].handle().make_current().unwrap());
        Device::set_current(device).unwrap();
        let old = self.buffers[index].addresses();
        let resized = self.request(device, words, |world| world.buffers[index].storage().resize(words));
        // Guards restore in the reverse order of their making.
        current.into_iter().rev().for_each(drop);
        if resized.is_none() {
            let buffer = &mut self.buffers[index];
            return assert_eq!((buffer.addresses(), buffer.storage().len()), (old, old_words));
        }
        let buffer = &mut self.buffers[index];
        (buffer.words, buffer.device, buffer.home) = (words, device, to);
        buffer.contents.truncate(words);
        buffer.recorded.clear();
        let new = buffer.addresses();
        assert_eq!(buffer.storage().device(), device);
        let moved = new.start != old.start;
        self.leave_to_graphs(index, if moved { old.clone() } else { new.start + block_bytes(words)..old.end });
        if moved {
            (self.buffers[index].born_in, self.buffers[index].graphs) = Default::default();
        }
        self.check_placement(&new, to, Some(index));
        self.learn_allocators_waits(to, &new);
        // A copy needs both blocks at once. A block whose pages were moved does not.
        let peak = Device::memory_stats(device).unwrap().peak_allocated;
        let was_copied = self.mode != "expandable"
            || self.buffers[index].is_plain
            || peak == self.allocated_bytes(device) + block_bytes(old_words);
        self.reach_peak(device, if moved && device == old_device && was_copied { block_bytes(old_words) } else { 0 });
        if moved {
            self.join(from, to);
            self.queue_use(old.start..old.start + 4 * words.min(old_words), false, from);
            self.join(to, from);
            self.queue_access(index, to, true);
        } else {
            self.check_use(new, true, Some(to));
            self.buffers[index].last_write = self.streams[to].clock.advance(to);
        }
    }

    pub fn set_limit(&mut self) {
        let device = self.random.below(self.devices.len());
        let limit = (!self.random.one_in(3)).then(|| 4 * MIB + self.random.below(48 * MIB));
        self.note(format!("the limit of device {device} is {limit:?}"));
        Device::set_memory_limit(device, limit).unwrap();
        let model = &mut self.devices[device];
        model.limit_bytes = limit.unwrap_or(usize::MAX).min(model.total_bytes);
    }

    pub fn set_target(&mut self) {
        // A target would give a plain state the cache, which the model does not know.
        if self.plain_share > 0 {
            return;
        }
        let device = self.random.below(self.devices.len());
        let ratio = [None, Some(1.0), Some(1.5)][self.random.below(3)];
        self.note(format!("the target of device {device} is {ratio:?}"));
        Device::set_memory_target(device, ratio).unwrap();
    }

    pub fn reserve_or_trim(&mut self) {
        let (device, bytes) = (self.random.below(self.devices.len()), self.random.below(32 * MIB));
        let before = Device::memory_stats(device).unwrap().reserved;
        if self.random.one_in(2) {
            self.note(format!("device {device} is trimmed to {bytes}"));
            let released = Device::trim_memory(device, bytes).unwrap();
            assert_eq!(Device::memory_stats(device).unwrap().reserved, before - released);
        } else {
            self.note(format!("{bytes} are reserved on device {device}"));
            let outcome = Device::reserve_memory(device, bytes);
            let fills_device =
                bytes.next_multiple_of(2 * MIB) + self.uncounted_bytes() > self.devices[device].total_bytes;
            assert!(outcome.is_ok() || bytes > self.devices[device].limit_bytes || fills_device, "{outcome:?}");
            assert!(
                self.controls.used_bytes(device)
                    <= self.devices[device].limit_bytes.max(before) + self.uncounted_bytes()
            );
        }
    }

    /// One more program: each stream in turn works on a temporary. Once warm, it must need no more memory.
    pub fn repeat_a_program(&mut self) {
        let streams: Vec<_> = (0..3).map(|_| self.any_stream()).collect();
        let sizes = [(); 3].map(|()| self.any_words());
        self.note(format!("{sizes:?} words are used on {streams:?} again and again"));
        let mut reserved = Vec::new();
        for _ in 0..SETTLING_ROUNDS {
            for (stream, words) in streams.iter().zip(sizes) {
                let (count, _current) = (self.buffers.len(), self.streams[*stream].handle().make_current().unwrap());
                Device::set_current(self.streams[*stream].device).unwrap();
                self.allocate_on(*stream, words, false, self.plain_share == 4);
                if self.buffers.len() > count {
                    self.verify_on_own_stream(count);
                    self.buffers.pop();
                }
            }
            reserved.push((0..self.devices.len()).map(|device| self.controls.used_bytes(device)).sum::<usize>());
        }
        let (first_half, second_half) = reserved.split_at(SETTLING_ROUNDS / 2);
        let (early, late) = (first_half.iter().max().unwrap(), second_half.iter().max().unwrap());
        assert!(late <= early, "reserved memory does not settle: {reserved:?}");
    }

    pub fn empty_caches(&mut self) {
        // Emptying waits, which beside a capture only the captured device is sure to leave out.
        if self.capture.is_some() && self.devices.len() > 1 {
            return;
        }
        self.note("the caches are emptied".into());
        Device::empty_caches().unwrap();
        if self.capture.is_some() {
            return;
        }
        Pinned::empty_cache().unwrap();
        assert_eq!(Pinned::stats().unwrap().reserved, 0);
        for device in 0..self.devices.len() {
            let stats = Device::memory_stats(device).unwrap();
            assert_eq!(stats.pending, stats.graphs, "{stats:?}");
            assert!(stats.cached == 0 || (stats.allocated + stats.graphs > 0 && self.mode != "driver"), "{stats:?}");
        }
    }

    pub fn check_statistics(&mut self) {
        let device = self.random.below(self.devices.len());
        self.note(format!("the statistics of device {device} are read"));
        self.check_device(device);
        let pinned = Pinned::stats().unwrap();
        assert_eq!((pinned.allocated, pinned.cached + pinned.pending), (0, pinned.reserved));
        if self.random.one_in(4) {
            Device::reset_peaks(device).unwrap();
            self.devices[device].peak_allocated = self.allocated_bytes(device);
        }
    }

    pub fn check_device(&mut self, device: usize) {
        // First, because its polls let launches run.
        let stats = Device::memory_stats(device).unwrap();
        let (least_held_bytes, model) = (self.least_held_bytes(device), &self.devices[device]);
        assert_eq!(stats.allocated, self.allocated_bytes(device), "{stats:?}");
        assert_eq!(stats.peak_allocated, model.peak_allocated, "{stats:?}");
        assert_eq!(stats.allocated + stats.cached + stats.pending, stats.reserved, "{stats:?}");
        let held_bytes = least_held_bytes.map_or(0..=0, |least| least..=stats.pending);
        assert!(held_bytes.contains(&stats.graphs), "graphs own {held_bytes:?}: {stats:?}");
        // The plain allocator asks the driver for exact sizes, which the statistics round up.
        let has_plain_blocks = self.mode == "driver" || self.plain_share > 0;
        let rounding = if has_plain_blocks { self.controls.live_allocations() * UNIT_BYTES } else { 0 };
        let used = self.controls.used_bytes(device);
        let expected = used.saturating_sub(self.uncounted_bytes())..=used + rounding;
        assert!(expected.contains(&stats.reserved), "the driver gave {used} bytes: {stats:?}");
        for figure in [stats.reserved as u64, stats.pending as u64, stats.driver_allocations] {
            self.add_to_digest(figure);
        }
    }
}
