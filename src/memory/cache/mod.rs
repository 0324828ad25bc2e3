//! The device allocator of one context: allocating and freeing when memory is at hand.

mod claim;
mod grow;
#[cfg(all(shuttle, test))]
mod interleavings;
mod lending;
mod miss;
mod pending;
mod pressure;
mod report;
mod resize;
mod survey;
mod trim;

pub use lending::{is_legacy_program, note_legacy_program};

use super::counters::Counters;
use super::extent::{Backing, Extent};
use super::heap::{Heap, Node};
use super::lane::arena::Block;
use super::lane::users::any_unseen_operands;
use super::lane::{Lane, Lanes};
use super::shelf::{Shelf, Shelves};
use super::source::Source;
use super::table::{BlockState, BlockTable, Entry, Slot};
use super::trace::TraceWriter;
use super::{Class, Epoch, LaneId, NodeId, SMALL_BYTES, UNIT_BYTES};
use crate::config::CacheMode;
use crate::driver::{Allocation, ContextLife, Entered, PAGE_BYTES, RawStream, Status};
use crate::error::Result;
use crate::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use crate::sync::{Lock, Ranked, RwLock, rank};

/// Large requests under half of this share a segment of this size.
const SHARED_SEGMENT_BYTES: usize = 20 << 20;

/// What a cache is given. The table and the trace are shared by all devices.
#[derive(Clone, Copy)]
pub struct Settings {
    /// `None` leaves it to the program.
    pub named_mode: Option<CacheMode>,
    /// Whether THC's two rules hold once a legacy program asks for them.
    pub honours_thc_rules: bool,
    pub total_bytes: usize,
    pub table: &'static BlockTable,
    pub trace: Option<&'static TraceWriter>,
    /// Whether freed blocks are overwritten.
    pub poisons: bool,
    /// Has the caches of devices that were reset forget their addresses, which the driver may now give out again.
    pub notice_resets: fn(),
}

impl Settings {
    fn mode(&self) -> CacheMode {
        self.named_mode.unwrap_or_else(|| crate::config::PROGRAMS_MODE.load())
    }
}

/// Who asks for memory.
#[derive(Clone, Copy)]
pub struct Requester {
    pub lane: &'static Lane,
    /// The lane's stream, which is alive for as long as the call lasts.
    pub stream: RawStream,
    /// The calling thread's.
    pub shelf: Option<&'static Shelf>,
}

/// The lane of the freeing thread's current stream.
#[derive(Clone, Copy)]
pub enum CurrentLane {
    /// Code written for `cudaFree`, which waited for everything, never said which streams use a block.
    MayUseBlock(&'static Lane),
    /// The caller named the block's stream itself, and so knows of streams. This one matters only if it is capturing.
    DoesNotUseBlock(&'static Lane),
}

/// A request that has missed.
#[derive(Clone, Copy)]
struct Request {
    lane: &'static Lane,
    stream: RawStream,
    class: Class,
    /// Rounded up to units.
    bytes: usize,
}

impl Request {
    /// Gives its lane memory that was last used in `epoch`, and is served from that and its free neighbours. `None` if
    /// those are too small.
    fn adopt_and_take(self, extent: Extent, epoch: Epoch) -> Option<usize> {
        let arena = &mut *self.lane.arena.hold();
        let block = self.lane.adopt(arena, self.class, extent, epoch);
        (arena.extent(block).bytes >= self.bytes).then(|| self.lane.hand_out(arena, block, self.bytes))
    }
}

/// For its locks, see Note: lock order.
pub struct Cache {
    pub(super) life: &'static ContextLife,
    pub(super) settings: Settings,
    pub lanes: &'static Lanes,
    pub source: Source,
    /// They and the limit are the plain allocator's too.
    pub(super) counters: &'static Counters,
    shelves: Ranked<Shelves, { rank::SHELVES }>,
    /// Taken by a starved request, and by whoever trims the cache.
    pressure: Ranked<(), { rank::PRESSURE }>,
    /// See Note: fairness.
    turn: RwLock<()>,
    /// The bits of a ratio to the peak of live memory, or 0.
    target: AtomicU64,
    /// The most lanes that are thought to have been at work at once, or 0. See Note: when lanes lend.
    most_workers: AtomicUsize,
    miss_rate: lending::MissRate,
    /// After a reset. The table's blocks of this device are then those of a later cache.
    forgotten: AtomicBool,
}

impl Cache {
    pub fn new(life: &'static ContextLife, settings: Settings) -> Self {
        let counters: &'static Counters = Box::leak(Box::default());
        counters.capacity.store(settings.total_bytes, Relaxed);
        let (lanes, source) =
            (Lanes::new(life, settings.table, counters), Source::new(life, counters, settings.total_bytes));
        let (shelves, pressure, turn, target, most_workers, miss_rate, forgotten) = Default::default();
        Self {
            life,
            settings,
            lanes,
            source,
            counters,
            shelves,
            pressure,
            turn,
            target,
            most_workers,
            miss_rate,
            forgotten,
        }
    }

    #[inline(always)]
    pub(super) fn count_allocated(&self, bytes: i64, shelf: Option<&Shelf>) {
        self.counters.add_allocated(bytes, shelf.map(|shelf| &shelf.tally));
    }

    /// 0 means none.
    pub fn set_limit(&self, bytes: usize) {
        let total_bytes = self.settings.total_bytes;
        self.counters.capacity.store(if bytes == 0 { total_bytes } else { bytes.min(total_bytes) }, Relaxed);
    }

    /// 0 means none.
    pub fn set_target(&self, ratio: f64) {
        self.target.store(ratio.to_bits(), Relaxed);
    }

    pub fn target(&self) -> Option<f64> {
        Some(f64::from_bits(self.target.load(Relaxed))).filter(|ratio| *ratio > 0.0)
    }

    /// The lane of a caller's native stream. During a capture that may be a branch.
    #[inline(always)]
    pub fn lane_of(&self, entered: &Entered, stream: RawStream, shelf: Option<&Shelf>) -> Status<&'static Lane> {
        let hint = shelf.map(|shelf| shelf.hint(stream));
        let hinted = self.lanes.get(LaneId(hint.map_or(0, |hint| hint.load(Relaxed))));
        let Some(lane) = self.lanes.find(entered, stream, hinted)? else { return self.lanes.branch_of_raw(stream) };
        if let Some(hint) = hint {
            hint.store(lane.id.0, Relaxed);
        }
        Ok(lane)
    }

    /// `requested` must not be 0.
    #[inline(always)]
    pub fn allocate(&self, requested: usize, requester: Requester) -> Result<usize> {
        let Requester { lane, shelf, .. } = requester;
        // Wraps only for sizes that `allocate_from_arena` refuses.
        let bytes = requested.wrapping_add(UNIT_BYTES - 1) / UNIT_BYTES * UNIT_BYTES;
        let address = if lane.work_may_concern_graph() {
            // Shelves are left out, as a block there is ready for any later work of its lane.
            self.allocate_from_arena(requested, lane.lane_for_allocation()?, requester.stream, shelf)?
        } else if requested <= SMALL_BYTES
            && let Some(shelf) = shelf
            && let Some((address, slot)) = shelf.take(lane.id, bytes)
        {
            slot.set_state(BlockState::Live);
            address
        } else {
            self.allocate_from_arena(requested, lane, requester.stream, shelf)?
        };
        self.count_allocated(bytes as i64, shelf);
        if let Some(trace) = self.settings.trace {
            trace.allocated(address, requested, lane.id, self.life.device);
        }
        Ok(address)
    }

    /// The requester comes in parts, which stay in registers.
    #[inline(never)]
    fn allocate_from_arena(
        &self,
        requested: usize,
        lane: &'static Lane,
        stream: RawStream,
        shelf: Option<&'static Shelf>,
    ) -> Result<usize> {
        let Some(bytes) = requested.checked_next_multiple_of(UNIT_BYTES) else {
            return Err(self.out_of_memory(requested, 0));
        };
        if let Some(address) = self.take_own(lane, Class::for_request(bytes), bytes) {
            return Ok(address);
        }
        self.serve_miss(requested, Requester { lane, stream, shelf })
    }

    #[inline(always)]
    fn take_own(&self, lane: &Lane, class: Class, bytes: usize) -> Option<usize> {
        let arena = &mut *lane.arena.hold();
        let node = self.best_fit(lane, arena.heap(class), bytes)?;
        Some(lane.hand_out(arena, Block { class, node }, bytes))
    }

    /// The best fit, except that the end of a range goes last, to keep room for large requests.
    #[inline(always)]
    fn best_fit(&self, lane: &Lane, heap: &Heap, bytes: usize) -> Option<NodeId> {
        // A graph's segments cannot go back to the driver, so keeping one whole would gain nothing.
        let suits = |node: &Node| !self.is_kept_for_larger(&node.extent, bytes) || lane.is_branch();
        let best = heap.best_fit(bytes, suits)?;
        if heap.node(best).extent.end() != heap.growing_end {
            return Some(best);
        }
        heap.best_fit(bytes, |node| node.extent.end() != heap.growing_end && suits(node)).or(Some(best))
    }

    /// Whether `idle` is in a segment that a far smaller request must not pin down. That goes for a huge one that is all
    /// idle. Once half of the memory is reserved it goes for any that was made for one block, or the rest would end in pieces.
    #[inline(always)]
    fn is_kept_for_larger(&self, idle: &Extent, request_bytes: usize) -> bool {
        let (segment_bytes, capacity_bytes) = (idle.segment_bytes(), self.counters.capacity());
        let is_huge = || idle.is_whole_segment() && segment_bytes > PAGE_BYTES.max(capacity_bytes / 8);
        let is_scarce = || segment_bytes > SHARED_SEGMENT_BYTES && self.counters.reserved() > capacity_bytes / 2;
        segment_bytes / 4 > request_bytes
            && match idle.backing {
                Backing::Segment => is_huge() || is_scarce(),
                Backing::FirstSegment => request_bytes < SHARED_SEGMENT_BYTES / 2 && is_huge(),
                Backing::ReservedSegment | Backing::Pages => false,
            }
    }

    /// Frees the live block at `address`, and tells whether there was one.
    #[inline(always)]
    pub fn free(&self, address: usize, current: CurrentLane, shelf: Option<&Shelf>) -> bool {
        let Some(slot) = self.settings.table.find(address) else { return false };
        let entry = slot.get();
        if entry.context() != self.life.number || self.forgotten.load(Relaxed) {
            return false;
        }
        let Some(entry) = slot.leave_live(BlockState::Freed) else { return false };
        if let Some(trace) = self.settings.trace {
            trace.freed(address);
        }
        let lane = self.lanes.get(entry.lane());
        let (CurrentLane::MayUseBlock(other) | CurrentLane::DoesNotUseBlock(other)) = current;
        let bytes = if lane.may_concern_graph() || (!other.is(lane) && other.may_concern_graph()) {
            self.free_in_capture(lane, entry.into(), self.last_user(lane, current), other)
        } else if let Some(user) = self.last_user(lane, current) {
            self.free_later(lane, entry.into(), &[user])
        } else if entry.state() == BlockState::Live && lane.is_ordered() && !any_unseen_operands() {
            self.free_at_once(lane, address, (slot, entry), shelf)
        } else {
            self.free_later(lane, entry.into(), &[])
        };
        self.count_allocated(-(bytes as i64), shelf);
        true
    }

    /// Gives the block's size.
    #[inline(always)]
    fn free_at_once(
        &self,
        lane: &'static Lane,
        address: usize,
        (slot, entry): (&'static Slot, Entry),
        shelf: Option<&Shelf>,
    ) -> usize {
        if self.settings.poisons {
            lane.poison(entry.into());
        }
        // For its next life, if that begins on a shelf.
        slot.set_earlier_life(lane.epoch());
        if let (Some(bytes), Some(shelf)) = (entry.small_bytes(), shelf)
            && shelf.put(lane.id, bytes, address, slot)
        {
            if shelf.is_over_budget() {
                self.flush(shelf);
            }
            return bytes;
        }
        self.free_to_arena(lane, entry.into(), slot)
    }

    /// The current lane, if its work on a block of `lane` could still run when the block is used again. A blocking
    /// stream comes after the NULL stream by itself.
    #[inline(always)]
    fn last_user(&self, lane: &Lane, current: CurrentLane) -> Option<&'static Lane> {
        let CurrentLane::MayUseBlock(user) = current else { return None };
        let is_covered = user.is(lane) || (user.is(self.lanes.default_lane()) && lane.is_blocking());
        (!is_covered).then_some(user)
    }

    #[inline(never)]
    fn free_to_arena(&self, lane: &'static Lane, block: Block, slot: &Slot) -> usize {
        lane.put_back_from_slot(&mut lane.arena.hold(), block, slot)
    }

    #[inline(never)]
    pub fn flush(&self, shelf: &Shelf) {
        if shelf.seems_stocked() {
            self.drain(shelf);
        }
    }

    fn drain(&self, shelf: &Shelf) {
        // The table forgets the blocks of a context that was reset.
        for slot in shelf.drain().filter_map(|address| self.settings.table.find(address)) {
            self.free_to_arena(self.lanes.get(slot.get().lane()), slot.get().into(), slot);
        }
    }

    fn shelves(&self) -> Vec<&'static Shelf> {
        self.shelves.hold().all.clone()
    }

    fn drain_every_shelf(&self) {
        self.shelves().into_iter().for_each(|shelf| self.drain(shelf));
    }

    /// A shelf for the calling thread alone, until it is vacated.
    pub fn occupy_shelf(&self) -> &'static Shelf {
        self.shelves.hold().occupy()
    }

    pub fn vacate_shelf(&self, shelf: &'static Shelf) {
        self.drain(shelf);
        self.counters.publish(&shelf.tally);
        self.shelves.hold().vacant.push(shelf);
    }

    pub fn is_forgotten(&self) -> bool {
        self.forgotten.load(Relaxed)
    }

    /// Once the context is gone: drops all knowledge of its memory, and releases the pages. Gives the segments, which a
    /// green context leaves behind.
    pub fn forget(&self) -> Vec<Allocation> {
        self.forgotten.store(true, Relaxed);
        self.shelves().into_iter().flat_map(Shelf::drain).for_each(drop);
        for lane in self.lanes.all() {
            if lane.is_branch() {
                lane.graph().forget();
            }
            let arena = std::mem::take(&mut *lane.arena.hold());
            for address in arena.used_addresses() {
                // Another device may have been given the address since.
                if let Some(slot) =
                    self.settings.table.find(address).filter(|slot| slot.get().context() == self.life.number)
                {
                    slot.set_state(BlockState::Absent);
                    if let Some(trace) = self.settings.trace {
                        trace.freed(address);
                    }
                }
            }
        }
        self.source.forget()
    }
}
