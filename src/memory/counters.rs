//! What a cache holds, counted without a shared write on each request.

use crate::driver::{Code, Status};
use crate::sync::atomic::{AtomicI64, AtomicU64, AtomicUsize, Ordering::*};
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
    /// The part of `pending` that live graphs own.
    pub graphs: usize,
    /// Taken from the driver.
    pub reserved: usize,
    /// Exact with one thread. Each further thread can put it off by 32 MiB.
    pub peak_allocated: usize,
    /// The most that was reserved.
    pub peak_reserved: usize,
    /// How often the driver gave memory.
    pub driver_allocations: u64,
    /// How many requests have made their thread wait for the device.
    pub host_waits: u64,
    /// How many requests have made their stream wait for another, in order to take its memory.
    pub stream_waits: u64,
}

/// What came of asking the driver for memory.
#[derive(Clone, Copy)]
pub enum Growth<T = usize> {
    Served(T),
    /// This many bytes must be given back first.
    Short(usize),
}

impl<T> Growth<T> {
    pub fn served(self) -> Option<T> {
        if let Self::Served(served) = self { Some(served) } else { None }
    }
}

/// One thread's part of the count of allocated bytes.
#[derive(Default)]
pub struct Tally {
    unpublished: AtomicI64,
    /// The sum of all that it has published.
    published: AtomicI64,
    peak: AtomicI64,
}

impl Tally {
    /// What its threads have allocated, less what they have freed.
    pub fn net_bytes(&self) -> i64 {
        self.published.load(Relaxed) + self.unpublished.load(Relaxed)
    }
}

#[derive(Default)]
pub struct Counters {
    published: CachePadded<AtomicI64>,
    pending: CachePadded<AtomicUsize>,
    /// The freed blocks that the plain allocator keeps.
    pub kept_whole: AtomicUsize,
    peak_allocated: AtomicI64,
    reserved: AtomicUsize,
    /// What is reserved, and what threads are now asking the driver for.
    promised: AtomicUsize,
    peak_reserved: AtomicUsize,
    driver_allocations: AtomicU64,
    pub host_waits: AtomicU64,
    pub stream_waits: AtomicU64,
    /// The limit, or the device's size.
    pub capacity: AtomicUsize,
}

impl Counters {
    #[inline(always)]
    pub fn add_allocated(&self, bytes: i64, tally: Option<&Tally>) {
        let Some(tally) = tally else {
            let published = self.published.fetch_add(bytes, Relaxed) + bytes;
            if bytes > 0 {
                self.peak_allocated.fetch_max(published, Relaxed);
            }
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
        tally.published.store(tally.published.load(Relaxed) + bytes, Relaxed);
        self.published.fetch_add(bytes, Release);
    }

    pub fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }

    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.capacity.load(Relaxed)
    }

    /// Has `acquire` take `bytes` from the driver, if the limit allows.
    pub fn within_limit<T>(&self, bytes: usize, acquire: impl FnOnce() -> Status<T>) -> Status<Growth<T>> {
        let capacity = self.capacity();
        let with_bytes = |promised: usize| Some(promised + bytes).filter(|sum| bytes == 0 || *sum <= capacity);
        if let Err(promised) = self.promised.fetch_update(Relaxed, Relaxed, with_bytes) {
            return Ok(Growth::Short(promised + bytes - capacity));
        }
        match acquire() {
            Ok(acquired) => {
                self.peak_reserved.fetch_max(self.reserved.fetch_add(bytes, Relaxed) + bytes, Relaxed);
                self.driver_allocations.fetch_add(1, Relaxed);
                Ok(Growth::Served(acquired))
            }
            Err(code) => {
                self.promised.fetch_sub(bytes, Relaxed);
                if code == Code::OUT_OF_MEMORY { Ok(Growth::Short(bytes)) } else { Err(code) }
            }
        }
    }

    pub fn shrank(&self, bytes: usize) {
        let before = self.reserved.fetch_sub(bytes, Relaxed);
        debug_assert!(before >= bytes, "more was given back than was reserved");
        self.promised.fetch_sub(bytes, Relaxed);
    }

    pub fn pending(&self) -> usize {
        self.pending.load(Relaxed)
    }

    pub fn add_pending(&self, bytes: usize) {
        let before = self.pending.fetch_add(bytes, Relaxed);
        debug_assert!(before + bytes <= self.reserved(), "more is pending than is reserved");
    }

    pub fn remove_pending(&self, bytes: usize) {
        let before = self.pending.fetch_sub(bytes, Relaxed);
        debug_assert!(before >= bytes, "more has settled than was pending");
    }

    /// Without what the threads have yet to publish.
    pub fn roughly_allocated(&self) -> isize {
        self.published.load(Relaxed) as isize
    }

    /// `tallies` are those of all threads.
    pub fn allocated<'a>(&self, tallies: impl Iterator<Item = &'a Tally>) -> usize {
        // In this order, bytes that a thread is just publishing may be missed, but are never counted twice.
        let published = self.published.load(Acquire);
        let unpublished: i64 = tallies.map(|tally| tally.unpublished.load(Relaxed)).sum();
        (published + unpublished).max(0) as usize
    }

    /// `cached` is what is left of `reserved`. Other threads may be at work, so each figure is cut down to fit those
    /// that were read before it.
    pub fn read<'a>(&self, tallies: impl Iterator<Item = &'a Tally> + Clone) -> MemoryStats {
        let reserved = self.reserved();
        let allocated = self.allocated(tallies.clone()).min(reserved);
        let pending = self.pending().min(reserved - allocated);
        let peak_reserved = self.peak_reserved.load(Relaxed).max(reserved);
        let threads_peak = tallies.map(|tally| tally.peak.load(Relaxed)).fold(allocated as i64, i64::max);
        let peak_allocated = self.peak_allocated.fetch_max(threads_peak, Relaxed).max(threads_peak) as usize;
        MemoryStats {
            allocated,
            cached: reserved - allocated - pending,
            pending,
            graphs: 0,
            reserved,
            peak_allocated: peak_allocated.min(peak_reserved),
            peak_reserved,
            driver_allocations: self.driver_allocations.load(Relaxed),
            host_waits: self.host_waits.load(Relaxed),
            stream_waits: self.stream_waits.load(Relaxed),
        }
    }

    pub fn reset_peaks<'a>(&self, tallies: impl Iterator<Item = &'a Tally> + Clone) {
        for tally in tallies.clone() {
            tally.peak.store(0, Relaxed);
        }
        self.peak_allocated.store(self.allocated(tallies) as i64, Relaxed);
        self.peak_reserved.store(self.reserved(), Relaxed);
    }
}
