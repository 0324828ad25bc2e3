//! What a cache holds, counted without a shared write on each request.

use super::UNIT_BYTES;
use super::arena::Class;
use super::cache::Cache;
use super::shelf::Shelf;
use crate::config::AllocatorMode;
use crate::error::{Bytes, Error};
use crate::sync::Lock;
use crate::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};
use crossbeam_utils::CachePadded;

/// A thread adds its count to the shared one when it has drifted this far.
const PUBLISH_BYTES: i64 = 32 << 20;

/// Memory in bytes. `reserved` is the sum of `allocated`, `cached` and `pending`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStats {
    /// In live blocks.
    pub allocated: usize,
    /// Free for the next request.
    pub cached: usize,
    /// Freed, but another stream or a graph may still use it.
    pub pending: usize,
    /// Taken from the driver.
    pub reserved: usize,
    /// Exact with one thread. Each further thread can put it off by 32 MiB.
    pub peak_allocated: usize,
    /// The most that was reserved.
    pub peak_reserved: usize,
    /// How often the driver gave memory.
    pub driver_allocations: u64,
}

/// One thread's part of the count of allocated bytes.
#[derive(Default)]
pub struct Tally {
    unpublished: AtomicI64,
    peak: AtomicI64,
}

#[derive(Default)]
pub struct Counters {
    published: CachePadded<AtomicI64>,
    pub pending: CachePadded<AtomicUsize>,
    peak_allocated: AtomicI64,
    reserved: AtomicUsize,
    peak_reserved: AtomicUsize,
    driver_allocations: AtomicU64,
}

impl Counters {
    #[inline(always)]
    pub fn add_allocated(&self, bytes: i64, shelf: Option<&Shelf>) {
        let Some(Shelf { tally, .. }) = shelf else {
            self.peak_allocated.fetch_max(self.published.fetch_add(bytes, Relaxed) + bytes, Relaxed);
            return;
        };
        let unpublished = tally.unpublished.load(Relaxed) + bytes;
        tally.unpublished.store(unpublished, Relaxed);
        if bytes > 0 {
            tally.peak.store(tally.peak.load(Relaxed).max(self.published.load(Relaxed) + unpublished), Relaxed);
        }
        if unpublished.abs() > PUBLISH_BYTES {
            self.publish(tally);
        }
    }

    /// Only for the tally's own thread.
    #[inline]
    pub fn publish(&self, tally: &Tally) {
        let bytes = tally.unpublished.load(Relaxed);
        tally.unpublished.store(0, Relaxed);
        self.published.fetch_add(bytes, Relaxed);
    }

    pub fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    pub fn grew(&self, bytes: usize) {
        self.peak_reserved.fetch_max(self.reserved.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        self.driver_allocations.fetch_add(1, Relaxed);
    }

    pub fn shrank(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }
}

impl Cache {
    pub(super) fn allocated_bytes(&self) -> usize {
        let shelves = self.shelves.hold();
        let unpublished: i64 = shelves.all.iter().map(|shelf| shelf.tally.unpublished.load(Relaxed)).sum();
        (self.counters.published.load(Relaxed) + unpublished).max(0) as usize
    }

    /// How much more the limit, or the device's size, lets the cache reserve.
    pub fn room_bytes(&self) -> usize {
        self.capacity_bytes.load(Relaxed).saturating_sub(self.counters.reserved())
    }

    pub fn rough_allocated_bytes(&self) -> isize {
        self.counters.published.load(Relaxed) as isize
    }

    pub fn stats(&'static self) -> MemoryStats {
        self.settle_all();
        let counters = &self.counters;
        // Other threads may be at work, so each figure is held to those read before it.
        let reserved = counters.reserved();
        let allocated = self.allocated_bytes().min(reserved);
        let pending = counters.pending.load(Relaxed).min(reserved - allocated);
        let peaks =
            self.shelves.hold().all.iter().map(|shelf| shelf.tally.peak.load(Relaxed)).fold(allocated as i64, i64::max);
        let peak_reserved = counters.peak_reserved.load(Relaxed).max(reserved);
        MemoryStats {
            allocated,
            cached: reserved - allocated - pending,
            pending,
            reserved,
            peak_allocated: (counters.peak_allocated.fetch_max(peaks, Relaxed).max(peaks) as usize).min(peak_reserved),
            peak_reserved,
            driver_allocations: counters.driver_allocations.load(Relaxed),
        }
    }

    pub fn reset_peaks(&self) {
        self.shelves.hold().all.iter().for_each(|shelf| shelf.tally.peak.store(0, Relaxed));
        self.counters.peak_allocated.store(self.allocated_bytes() as i64, Relaxed);
        self.counters.peak_reserved.store(self.counters.reserved(), Relaxed);
    }

    pub fn largest_free_bytes(&self) -> usize {
        self.drain_every_shelf();
        let mut largest = 0;
        for (lane, class) in self.lanes.all().flat_map(|lane| Class::BOTH.map(|class| (lane, class))) {
            lane.arena.hold().heap(class).best_fit(largest + UNIT_BYTES, |node| {
                largest = largest.max(node.extent.bytes);
                false
            });
        }
        largest
    }

    #[cold]
    pub(super) fn out_of_memory(&'static self, requested: usize) -> Error {
        let (stats, total_bytes) = (self.stats(), self.settings.total_bytes);
        let capacity_bytes = self.capacity_bytes.load(Relaxed);
        let limited = capacity_bytes < total_bytes;
        let limit = if limited { Bytes(capacity_bytes).to_string() } else { "none".into() };
        let driver_free = self.gpu.enter_beside_captures().and_then(|_scope| self.gpu.driver.free_memory_bytes());
        let room_bytes = driver_free.unwrap_or(0).min(self.room_bytes());
        let is_in_pieces = stats.cached > 0 && stats.cached + room_bytes >= requested;
        let advice = if stats.pending >= requested {
            "Try emptyCache once no captured graph needs its memory"
        } else if is_in_pieces && self.settings.mode == AllocatorMode::Caching {
            "The cached memory is in pieces: try THC_ALLOCATOR=expandable"
        } else if limited {
            "Try freeing storages, asking for less, or raising THC_MEMORY_LIMIT"
        } else {
            "Try freeing storages, asking for less, or stopping other users of the device"
        };
        Error::out_of_memory(format_args!(
            "requested {} ({requested} bytes) on device {}; allocated {}, cached {}, pending {}, largest free block {}, \
             limit {limit}; the device has {} free of {}. {advice}",
            Bytes(requested),
            self.gpu.device,
            Bytes(stats.allocated),
            Bytes(stats.cached),
            Bytes(stats.pending),
            Bytes(self.largest_free_bytes()),
            Bytes(driver_free.unwrap_or(0)),
            Bytes(total_bytes),
        ))
    }
}
