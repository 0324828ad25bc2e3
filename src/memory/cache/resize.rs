//! Changing a block's size without moving it.

use super::Cache;
use super::refill::Request;
use crate::driver::PAGE_BYTES;
use crate::memory::Class;
use crate::memory::lane::Lane;
use crate::memory::lane::arena::Block;
use crate::memory::shelf::Shelf;
use crate::memory::source::Plan;
use crate::memory::table::{BlockState, Slot};
use crate::memory::{SMALL_BYTES, UNIT_BYTES};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;

impl Cache {
    /// Tells whether the live block at `address` now holds `requested` bytes, which must not be 0.
    /// Only on the block's own lane is the space behind it known to be ready.
    pub fn resize(&'static self, address: usize, requested: usize, lane: &'static Lane, shelf: Option<&Shelf>) -> bool {
        let is_ours = |slot: &&Slot| {
            let entry = slot.get();
            entry.is_live() && entry.device() == self.life.device && entry.lane() == lane.id
        };
        let Some(slot) = self.settings.table.find(address).filter(is_ours) else { return false };
        let Some(bytes) = requested.checked_next_multiple_of(UNIT_BYTES) else { return false };
        let block = Block::from(slot.get());
        let outgrows_heap = block.class == Class::Small && bytes > SMALL_BYTES;
        if outgrows_heap || !lane.is_ordered() || !self.reuses_blocks() {
            return false;
        }
        let old_bytes = lane.arena.hold().extent(block).bytes;
        if bytes < old_bytes {
            self.shrink(lane, slot, bytes, shelf);
        } else if bytes > old_bytes {
            let extra = bytes - old_bytes;
            if !(self.extend(lane, slot, extra)
                || self.map_behind(lane, block, extra) && self.extend(lane, slot, extra))
            {
                return false;
            }
            self.count_allocated(extra as i64, shelf);
        }
        if let Some(trace) = self.settings.trace {
            trace.freed(address);
            trace.allocated(address, requested, lane.id, self.life.device);
        }
        true
    }

    /// The tail is freed like any block, with the streams that were recorded on the whole.
    fn shrink(&'static self, lane: &'static Lane, slot: &Slot, bytes: usize, shelf: Option<&Shelf>) {
        let (tail, shared) = {
            let arena = &mut *lane.arena.hold();
            let (head, state) = (Block::from(slot.get()), slot.get().state());
            let tail = Block { node: arena.heap(head.class).split(head.node, bytes), ..head };
            slot.set_state(BlockState::Absent);
            let head_address = self.register(lane, arena, head, state);
            let tail_address = self.register(lane, arena, tail, BlockState::Freed);
            let users = arena.users.get(&head_address).cloned();
            arena.users.extend(users.map(|users| (tail_address, users)));
            (tail, state == BlockState::Shared)
        };
        let captured = lane.is_capturing();
        let freed = if shared || captured {
            self.free_later(lane, tail, captured)
        } else {
            self.put_back(lane, &mut lane.arena.hold(), tail)
        };
        self.count_allocated(-(freed as i64), shelf);
    }

    fn extend(&self, lane: &Lane, slot: &Slot, extra: usize) -> bool {
        let arena = &mut *lane.arena.hold();
        let (block, state) = (Block::from(slot.get()), slot.get().state());
        let fits = arena.heap(block.class).room_behind(block.node) >= extra;
        if fits {
            arena.heap(block.class).extend(block.node, extra);
            slot.set_state(BlockState::Absent);
            self.register(lane, arena, block, state);
        }
        fits
    }

    /// Maps pages where the room behind the block ends at a hole of its range.
    fn map_behind(&self, lane: &'static Lane, block: Block, extra: usize) -> bool {
        let source = &mut *self.source.hold();
        let (address, missing) = {
            let mut arena = lane.arena.hold();
            let room = arena.heap(block.class).room_behind(block.node);
            (arena.extent(block).end() + room, extra.saturating_sub(room).max(1))
        };
        if missing > source.hole_at(block.class, address) {
            return false;
        }
        let plan = Plan { address, bytes: missing.next_multiple_of(PAGE_BYTES) };
        if self.counters.reserved() + plan.bytes > self.capacity_bytes.load(Relaxed) {
            return false;
        }
        let request = Request { lane, class: block.class, requested: extra, bytes: extra };
        let mapped =
            self.life.enter_beside_captures().and_then(|entered| self.acquire(&entered, source, request, plan));
        mapped.map(|extent| lane.arena.hold().heap(block.class).adopt(extent, 0)).is_ok()
    }
}
