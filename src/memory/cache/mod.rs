//! The device allocator of one context: allocating and freeing when memory is at hand.

#[cfg(all(shuttle, test))]
mod interleavings;
mod pending;
mod pressure;
mod refill;
mod release;
mod report;
mod resize;
mod shelving;

use crate::config::AllocatorMode;
use crate::driver::{ContextLife, Entered, RawStream, Status};
use crate::error::Result;
use crate::memory::Class;
use crate::memory::NodeId;
use crate::memory::counters::Counters;
use crate::memory::heap::{Heap, Node};
use crate::memory::lane::Lane;
use crate::memory::lane::arena::{Arena, Block};
use crate::memory::lane::registry::Lanes;
use crate::memory::shelf::Shelf;
use crate::memory::shelf::Shelves;
use crate::memory::source::Source;
use crate::memory::table::{BlockState, BlockTable, Placement, Slot};
use crate::memory::trace::TraceWriter;
use crate::memory::{LaneId, SMALL_BYTES, UNIT_BYTES};
use crate::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use crate::sync::{Lock, Ranked, rank};

/// What a cache is given. The table and the trace are shared by all devices.
#[derive(Clone, Copy)]
pub struct Settings {
    pub mode: AllocatorMode,
    pub total_bytes: usize,
    pub table: &'static BlockTable,
    pub trace: Option<&'static TraceWriter>,
    /// Whether a stream of any device is being captured.
    pub any_capturing: fn() -> bool,
    /// Has the caches of devices that were reset forget their addresses, which the driver may now give out again.
    pub notice_resets: fn(),
}

/// For its locks, see Note: lock order.
pub struct Cache {
    life: &'static ContextLife,
    settings: Settings,
    /// Held by whoever searches all lanes for memory, or gives it back to the driver.
    pressure: Ranked<(), { rank::PRESSURE }>,
    /// Also held while memory is between two lanes, so that none is overlooked.
    source: Ranked<Source, { rank::SOURCE }>,
    shelves: Ranked<Shelves, { rank::SHELVES }>,
    lanes: Lanes,
    /// After a reset. The table's blocks of this device are then those of a later cache.
    forgotten: AtomicBool,
    counters: Counters,
    /// The limit, or the device's size.
    capacity_bytes: AtomicUsize,
    /// Where the mapped part of each class's range ends. 0 with segments.
    range_ends: [AtomicUsize; 2],
}

impl Cache {
    pub fn new(life: &'static ContextLife, settings: Settings) -> Self {
        Self {
            life,
            settings,
            pressure: Ranked::default(),
            source: Ranked::new(Source::new(settings.mode, settings.total_bytes)),
            shelves: Ranked::default(),
            lanes: Lanes::new(life),
            forgotten: AtomicBool::new(false),
            counters: Counters::default(),
            capacity_bytes: AtomicUsize::new(settings.total_bytes),
            range_ends: Default::default(),
        }
    }

    #[inline(always)]
    pub fn lanes(&self) -> &Lanes {
        &self.lanes
    }

    #[inline(always)]
    fn count_allocated(&self, bytes: i64, shelf: Option<&Shelf>) {
        self.counters.add_allocated(bytes, shelf.map(|shelf| &shelf.tally));
    }

    /// False where every block goes back to the driver when it is freed.
    #[inline(always)]
    fn reuses_blocks(&self) -> bool {
        self.settings.mode != AllocatorMode::Driver
    }

    /// 0 means none.
    pub fn set_limit(&self, bytes: usize) {
        let total_bytes = self.settings.total_bytes;
        self.capacity_bytes.store(if bytes == 0 { total_bytes } else { bytes.min(total_bytes) }, Relaxed);
    }

    /// The lane of a caller's native stream.
    #[inline(always)]
    pub fn lane_of(&self, entered: &Entered, stream: RawStream, shelf: Option<&Shelf>) -> Status<&Lane> {
        let Some(hint) = shelf.map(|shelf| shelf.hint(stream)) else {
            return self.lanes.find(entered, stream, self.lanes.default_lane());
        };
        let lane = self.lanes.find(entered, stream, self.lanes.get(LaneId(hint.load(Relaxed))))?;
        hint.store(lane.id.0, Relaxed);
        Ok(lane)
    }

    /// `requested` must not be 0. `shelf` is the calling thread's.
    #[inline(always)]
    pub fn allocate(&'static self, requested: usize, lane: &'static Lane, shelf: Option<&Shelf>) -> Result<usize> {
        // Wraps only for sizes that `refill` refuses.
        let bytes = requested.wrapping_add(UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES;
        let address = match shelf.filter(|_| requested <= SMALL_BYTES).and_then(|shelf| shelf.take(lane.id, bytes)) {
            Some((address, slot)) => {
                slot.set_state(BlockState::Live);
                address
            }
            None => self.allocate_from_arena(requested, lane, shelf)?,
        };
        self.count_allocated(bytes as i64, shelf);
        if let Some(trace) = self.settings.trace {
            trace.allocated(address, requested, lane.id, self.life.device);
        }
        Ok(address)
    }

    #[inline(never)]
    fn allocate_from_arena(
        &'static self,
        requested: usize,
        lane: &'static Lane,
        shelf: Option<&Shelf>,
    ) -> Result<usize> {
        let Some(bytes) = requested.checked_next_multiple_of(UNIT_BYTES) else {
            return Err(self.out_of_memory(requested));
        };
        let own = if self.reuses_blocks() { self.take_own(lane, Class::for_request(bytes), bytes) } else { None };
        own.map_or_else(|| self.refill(requested, lane, shelf), Ok)
    }

    #[inline(always)]
    fn take_own(&self, lane: &Lane, class: Class, bytes: usize) -> Option<usize> {
        let arena = &mut *lane.arena.hold();
        let node = self.best_fit(arena.heap(class), class, bytes, |_| true)?;
        Some(self.hand_out(lane, arena, Block { class, node }, bytes))
    }

    /// The best fit, except that the end of a range goes last, to keep room for large requests, and
    /// that a huge idle segment is not pinned down by a far smaller block.
    #[inline(always)]
    fn best_fit(&self, heap: &Heap, class: Class, bytes: usize, usable: impl Fn(&Node) -> bool) -> Option<NodeId> {
        let range_end = self.range_ends[class as usize].load(Relaxed);
        let huge_bytes = (self.capacity_bytes.load(Relaxed) / 8).max(bytes.saturating_mul(4));
        let suits = |node: &Node| {
            usable(node) && !(node.extent.bytes > huge_bytes && node.extent.is_whole_segment() && class == Class::Large)
        };
        let best = heap.best_fit(bytes, suits)?;
        if heap.node(best).extent.end() != range_end {
            return Some(best);
        }
        heap.best_fit(bytes, |node| node.extent.end() != range_end && suits(node)).or(Some(best))
    }

    /// Makes a live block of the first `bytes` of a free one.
    #[inline(always)]
    fn hand_out(&self, lane: &Lane, arena: &mut Arena, block: Block, bytes: usize) -> usize {
        arena.heap(block.class).take(block.node, bytes);
        self.register(lane, arena, block, BlockState::Live)
    }

    #[inline(always)]
    fn register(&self, lane: &Lane, arena: &Arena, block: Block, state: BlockState) -> usize {
        let (extent, small) = (arena.extent(block), block.class == Class::Small);
        let (address, bytes, device) = (extent.address, extent.bytes, self.life.device);
        self.settings.table.insert(Placement { address, bytes, device, lane: lane.id, small, node: block.node }, state);
        address
    }

    /// Frees the live block at `address`, and tells whether there was one. `current` is the lane of
    /// the calling thread's stream.
    #[inline(always)]
    pub fn free(&'static self, address: usize, current: Option<&Lane>, shelf: Option<&Shelf>) -> bool {
        let Some(slot) = self.settings.table.find(address) else { return false };
        let entry = slot.get();
        if entry.device() != self.life.device || self.forgotten.load(Relaxed) {
            return false;
        }
        let Some(entry) = slot.leave_live(BlockState::Freed) else { return false };
        if let Some(trace) = self.settings.trace {
            trace.freed(address);
        }
        let lane = self.lanes.get(entry.lane());
        let captured = lane.is_capturing() || current.is_some_and(|other| !other.is(lane) && other.is_capturing());
        let at_once = !captured && entry.state() == BlockState::Live && lane.is_ordered();
        let bytes = match (entry.small_bytes(), shelf) {
            (Some(bytes), Some(shelf)) if at_once && shelf.put(lane.id, bytes, address, slot) => {
                if shelf.is_over_budget() {
                    self.flush(shelf);
                }
                bytes
            }
            _ if at_once => self.free_to_arena(lane, entry.into(), slot),
            _ => self.free_later(lane, entry.into(), captured),
        };
        self.count_allocated(-(bytes as i64), shelf);
        true
    }

    #[inline(never)]
    fn free_to_arena(&'static self, lane: &'static Lane, block: Block, slot: &Slot) -> usize {
        if !self.reuses_blocks() {
            return self.free_to_driver(lane, block);
        }
        Self::put_back_from_slot(lane, &mut lane.arena.hold(), block, slot)
    }

    /// Returns a freed block to its heap, and gives its size.
    fn put_back(&self, lane: &Lane, arena: &mut Arena, block: Block) -> usize {
        let slot = self.settings.table.find(arena.extent(block).address).expect("used blocks are in the table");
        Self::put_back_from_slot(lane, arena, block, slot)
    }

    #[inline(always)]
    fn put_back_from_slot(lane: &Lane, arena: &mut Arena, block: Block, slot: &Slot) -> usize {
        let bytes = arena.extent(block).bytes;
        slot.set_state(BlockState::Absent);
        arena.heap(block.class).release(block.node, lane.epoch());
        bytes
    }

    /// The segment, or the address range, that holds `address`.
    pub fn base_allocation(&self, address: usize) -> Option<std::ops::Range<usize>> {
        self.source.hold().containing(address)
    }

    /// Lets another device use mapped pages, now and later.
    pub fn grant_peer(&self, peer: usize) -> Status {
        self.source.hold().grant_peer(self.life, peer)
    }

    pub fn is_forgotten(&self) -> bool {
        self.forgotten.load(Relaxed)
    }

    /// After a reset: drops all knowledge of memory that is gone, and releases the pages that are not.
    pub fn forget(&self) {
        self.forgotten.store(true, Relaxed);
        self.shelves.hold().iter().for_each(|shelf| shelf.drain().for_each(drop));
        for lane in self.lanes.all() {
            let arena = std::mem::take(&mut *lane.arena.hold());
            for address in arena.used_addresses() {
                // Another device may have been given the address since.
                if let Some(slot) =
                    self.settings.table.find(address).filter(|slot| slot.get().device() == self.life.device)
                {
                    slot.set_state(BlockState::Absent);
                    self.settings.trace.inspect(|trace| trace.freed(address));
                }
            }
        }
        self.source.hold().forget(self.life);
    }
}
