//! Changing a block's size without copying it.

use super::grow::{Growth, Standing};
use super::{Cache, Requester};
use crate::config::CacheMode;
use crate::driver::{BesideCaptures, Operand, PAGE_BYTES};
use crate::memory::extent::Extent;
use crate::memory::lane::Lane;
use crate::memory::lane::arena::Block;
use crate::memory::source::Zone;
use crate::memory::source::mapping::Page;
use crate::memory::table::{BlockState, Slot};
use crate::memory::users::any_unseen_operands;
use crate::memory::{Class, SMALL_BYTES, UNIT_BYTES};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;
use std::ops::Range;

/// From this size on, a block is not left to pin its segment by a large shrink, nor copied in order to grow.
const BULKY_BYTES: usize = 64 << 20;

impl Cache {
    /// The slot, lane and extent of the live block at `address`, if a caller who works on `current` may make it `bytes`
    /// long. Only on the block's own lane is the space behind it known to be ready.
    fn resizable(
        &'static self,
        address: usize,
        bytes: usize,
        current: &'static Lane,
    ) -> Option<(&'static Slot, &'static Lane, Extent)> {
        let slot = self.settings.table.find(address)?;
        let entry = slot.get();
        if !entry.is_live() || entry.context() != self.life.number {
            return None;
        }
        let (lane, branch) = (self.lanes.get(entry.lane()), self.branch_for_work(current));
        let old = lane.arena.hold().extent(entry.into());
        let is_own = (lane.is(current) && lane.is_ordered()) || branch.is_some_and(|branch| branch.is(lane));
        // A graph knows its blocks by address, so they stay where they are if they can.
        let stays_for_graph = lane.is_branch() && bytes <= old.bytes;
        // The room behind an older block may still be in use when the graph is launched on another stream.
        let grows_into_graph = branch.is_some() && !lane.is_branch() && bytes > old.bytes;
        if (!is_own && !stays_for_graph) || grows_into_graph {
            return None;
        }
        if branch.is_some() || !is_own {
            let _ = self.add_user_of(address, branch.unwrap_or(current));
        }
        Some((slot, lane, old))
    }

    fn is_bulky(&self, bytes: usize) -> bool {
        bytes >= BULKY_BYTES.min(self.capacity_bytes.load(Relaxed) / 4)
    }

    /// Whether the little that a shrink leaves of a block had better move, so that its segment can be used whole again.
    pub fn shrink_would_pin_segment(&self, old_bytes: usize, bytes: usize) -> bool {
        self.settings.mode == CacheMode::Caching && self.is_bulky(old_bytes) && bytes <= old_bytes / 4
    }

    /// Makes the live block at `address` hold `requested` bytes, which must not be 0, and gives its address. That is a
    /// new one if its pages were moved. `None` where it would have to be copied.
    pub fn resize(&'static self, address: usize, requested: usize, requester: Requester) -> Option<usize> {
        let bytes = requested.checked_next_multiple_of(UNIT_BYTES)?;
        let (slot, lane, old) = self.resizable(address, bytes, requester.lane)?;
        if bytes > self.capacity_bytes.load(Relaxed).max(old.bytes)
            || (slot.get().small_bytes().is_some() && bytes > SMALL_BYTES)
        {
            return None;
        }
        let mut new_address = address;
        if bytes < old.bytes {
            self.shrink(lane, slot, bytes);
        } else if bytes > old.bytes && !self.extend(lane, slot, bytes - old.bytes) {
            new_address = self.grow_block_by_pages(Requester { lane, ..requester }, slot, old, bytes)?;
        }
        self.count_allocated(bytes as i64 - old.bytes as i64, requester.shelf);
        if let Some(trace) = self.settings.trace {
            trace.freed(address);
            trace.allocated(new_address, requested, requester.lane.id, self.life.device);
        }
        Some(new_address)
    }

    /// The tail is freed like any block, with the streams that were recorded on the whole.
    fn shrink(&'static self, lane: &'static Lane, slot: &Slot, bytes: usize) {
        let (tail, shared) = {
            let arena = &mut *lane.arena.hold();
            let (head, state, earlier_life) = (Block::from(slot.get()), slot.get().state(), slot.earlier_life());
            let tail = Block { node: arena.heap(head.class).split(head.node, bytes), ..head };
            slot.set_state(BlockState::Absent);
            self.register(lane, arena, head, state, earlier_life);
            self.register(lane, arena, tail, BlockState::Freed, earlier_life);
            if state == BlockState::Shared {
                *arena.users(tail) = arena.users(head).clone();
            }
            (tail, state == BlockState::Shared)
        };
        if shared || lane.is_branch() || any_unseen_operands() {
            self.free_later(lane, tail, &[]);
        } else {
            self.put_back(lane, &mut lane.arena.hold(), tail);
        }
    }

    fn extend(&self, lane: &Lane, slot: &Slot, extra: usize) -> bool {
        let arena = &mut *lane.arena.hold();
        let (block, state) = (Block::from(slot.get()), slot.get().state());
        let fits = arena.heap(block.class).room_behind(block.node) >= extra;
        if fits {
            let earlier_life = slot.earlier_life().max(arena.heap(block.class).last_use_behind(block.node, extra));
            arena.heap(block.class).extend(block.node, extra);
            slot.set_state(BlockState::Absent);
            self.register(lane, arena, block, state, earlier_life);
        }
        fits
    }

    fn grow_block_by_pages(
        &'static self,
        requester: Requester,
        slot: &Slot,
        old: Extent,
        bytes: usize,
    ) -> Option<usize> {
        if self.settings.mode != CacheMode::Expandable {
            return None;
        }
        let (entered, lane, extra) = (self.life.enter_beside_captures().ok()?, requester.lane, bytes - old.bytes);
        if self.map_behind(&entered, lane, slot.get().into(), extra) && self.extend(lane, slot, extra) {
            return Some(old.address);
        }
        // A copy into memory that is at hand is quicker than remapping, and needs no more.
        let is_room_at_hand = lane.arena.hold().heap(Class::Large).largest_free_bytes() >= bytes;
        let is_private = slot.get().state() == BlockState::Live && !lane.is_branch();
        if is_room_at_hand || !is_private || !self.is_bulky(old.bytes) || slot.get().small_bytes().is_some() {
            return None;
        }
        self.remap(&entered, requester, slot, old, bytes)
    }

    /// Maps pages where the room behind the block ends at a hole of its range.
    fn map_behind(&self, entered: &BesideCaptures, lane: &'static Lane, block: Block, extra: usize) -> bool {
        let (address, missing) = {
            let mut arena = lane.arena.hold();
            let room = arena.heap(block.class).room_behind(block.node);
            (arena.extent(block).end() + room, extra.saturating_sub(room).max(1))
        };
        let bytes = missing.next_multiple_of(PAGE_BYTES);
        if !self.source.hold().occupy(address..address + bytes) {
            return false;
        }
        let pages = self.fresh_pages(bytes, missing < bytes);
        let Ok(Growth::Served(extent)) = self.map_pages(entered, address, &pages, Standing::Ordinary) else {
            return false;
        };
        self.adopt_pages(lane, block.class, extent, 0);
        true
    }

    /// Maps the block's pages again at a place with room behind them. Pages that it shares with its neighbours stay, and
    /// its bytes in those are copied.
    fn remap(
        &'static self,
        entered: &BesideCaptures,
        requester: Requester,
        slot: &Slot,
        old: Extent,
        bytes: usize,
    ) -> Option<usize> {
        let Requester { lane, stream, .. } = requester;
        let own_pages = self.source.hold().pages_within(old.addresses());
        let moved = own_pages.first()?.start..own_pages.last()?.end;
        let head_bytes = moved.start - old.address;
        let tail_bytes = bytes - head_bytes - moved.len();
        let mut pages = self.fresh_pages(head_bytes.next_multiple_of(PAGE_BYTES), false);
        pages.extend(own_pages.into_iter().map(Page::Moved));
        pages.extend(self.fresh_pages(tail_bytes.next_multiple_of(PAGE_BYTES), !tail_bytes.is_multiple_of(PAGE_BYTES)));
        let mapped = self.map_in_any_hole(entered, Zone::of(lane.id, Class::Large), &pages).ok()?;
        let Growth::Served(mapped) = mapped else { return None };
        let address = mapped.address + head_bytes.next_multiple_of(PAGE_BYTES) - head_bytes;
        let moved_to = |from: usize| address + (from - old.address);
        // Both places are this lane's, and are freed in its order.
        let copy = |edge: Extent| {
            let (target, source) = (Operand::vouched_for(moved_to(edge.address)), Operand::vouched_for(edge.address));
            entered.driver().copy_bytes(target, source, edge.bytes, stream)
        };
        let is_copied = old.around(moved.clone()).try_for_each(copy).is_ok();
        // One of the two places of the moved pages is given up, and what lies around it is freed.
        let (given_up, pages_there) = if is_copied {
            (self.take_out(&mut lane.arena.hold(), slot.get().into()), moved.clone())
        } else {
            (mapped, moved_to(moved.start)..moved_to(moved.start) + moved.len())
        };
        self.retire(pages_there.clone(), [lane.point()].into());
        for rest in given_up.around(pages_there) {
            lane.arena.hold().heap(Class::Large).adopt(rest, lane.epoch());
        }
        is_copied.then(|| self.make_live(lane, mapped, address..address + bytes))
    }

    /// Makes a live block of a part of new pages, and frees the rest.
    fn make_live(&self, lane: &Lane, pages: Extent, block: Range<usize>) -> usize {
        let arena = &mut *lane.arena.hold();
        let node = arena.heap(Class::Large).adopt_used(pages.part(block.clone()));
        for rest in pages.around(block) {
            arena.heap(Class::Large).adopt(rest, 0);
        }
        self.register(lane, arena, Block { class: Class::Large, node }, BlockState::Live, lane.epoch())
    }
}
