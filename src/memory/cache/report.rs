//! What a cache tells of itself: its statistics, and why a request was refused.

use super::Cache;
use crate::config::CacheMode;
use crate::driver::free_lock;
use crate::error::{Bytes, Error};
use crate::memory::{Class, MemoryStats};
use crate::sync::Lock;

impl Cache {
    pub fn allocated_bytes(&self) -> usize {
        self.counters.allocated(self.shelves.hold().tallies())
    }

    pub fn reserved_bytes(&self) -> usize {
        self.counters.reserved()
    }

    /// How much more the limit, or the device's size, lets the cache reserve.
    pub fn room_bytes(&self) -> usize {
        self.counters.capacity().saturating_sub(self.counters.reserved())
    }

    /// Takes no lock, and is off by up to 32 MiB a thread.
    pub fn rough_allocated_bytes(&self) -> isize {
        self.counters.roughly_allocated()
    }

    pub(in crate::memory) fn could_fit(&self, bytes: usize) -> bool {
        self.allocated_bytes() + bytes <= self.counters.capacity()
    }

    /// The statistics as they were last known, and with nothing for graphs. It looks at no stream and no block.
    pub fn counts(&self) -> MemoryStats {
        self.counters.read(self.shelves.hold().tallies())
    }

    pub fn stats(&self) -> MemoryStats {
        self.lanes.poll_all_pending();
        let (mut stats, (held_free, held_pending)) = (self.counts(), self.lanes.held_bytes());
        let held_free = held_free.min(stats.cached);
        (stats.cached, stats.pending) = (stats.cached - held_free, stats.pending + held_free);
        stats.graphs = (held_free + held_pending).min(stats.pending);
        stats
    }

    pub fn reset_peaks(&self) {
        self.counters.reset_peaks(self.shelves.hold().tallies());
    }

    pub fn largest_free_bytes(&self) -> usize {
        self.drain_every_shelf();
        let mut largest_bytes = 0;
        for lane in self.lanes.all().filter(|lane| !lane.has_live_graph()) {
            let arena = &mut *lane.arena.hold();
            for class in Class::BOTH {
                largest_bytes = largest_bytes.max(arena.heap(class).largest_free_bytes());
            }
        }
        largest_bytes
    }

    /// `held_plain_bytes` is what graphs own of the plain allocator's blocks.
    #[cold]
    pub(in crate::memory) fn out_of_memory(&self, requested: usize, held_plain_bytes: usize) -> Error {
        let (mut stats, total_bytes) = (self.stats(), self.settings.total_bytes);
        stats.graphs += held_plain_bytes;
        let capacity_bytes = self.counters.capacity();
        let limited = capacity_bytes < total_bytes;
        let limit = if limited { Bytes(capacity_bytes).to_string() } else { "none".into() };
        let driver_free = self.life.enter_beside_captures().and_then(|_entered| self.life.driver.free_memory_bytes());
        let room_bytes = driver_free.unwrap_or(0).min(self.room_bytes());
        let is_in_pieces = stats.cached > 0 && stats.cached + room_bytes >= requested;
        let is_in_pieces_only = is_in_pieces && stats.graphs + self.largest_free_bytes() < requested;
        let advice = if stats.graphs > 0 && !is_in_pieces_only && stats.pending + stats.cached + room_bytes >= requested
        {
            &format!("Live graphs own {} of the pending memory: try destroying some", Bytes(stats.graphs))
        } else if stats.pending + stats.cached + room_bytes >= requested && free_lock::is_held_by_this_thread() {
            "No memory can be released while this thread holds the free mutex: allocate before taking it"
        } else if is_in_pieces && self.settings.mode() == CacheMode::Caching {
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
            self.life.device,
            Bytes(stats.allocated),
            Bytes(stats.cached),
            Bytes(stats.pending),
            Bytes(self.largest_free_bytes()),
            Bytes(driver_free.unwrap_or(0)),
            Bytes(total_bytes),
        ))
    }
}
