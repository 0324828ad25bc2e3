//! Changing a block's size without copying it.

use super::{Cache, Requester};
use crate::config::CacheMode;
use crate::driver::Operand;
use crate::memory::extent::Extent;
use crate::memory::lane::Lane;
use crate::memory::lane::arena::Block;
use crate::memory::lane::users::any_unseen_operands;
use crate::memory::source::Zone;
use crate::memory::table::{BlockState, Slot};
use crate::memory::{Class, SMALL_BYTES, UNIT_BYTES};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;

/// From this size on, a block is not left to pin its segment by a large shrink.
const BULKY_BYTES: usize = 64 << 20;

impl Cache {
    /// The slot, lane and extent of the live block at `address`, if a caller who works on `current` may make it `bytes`
    /// long. Only on the block's own lane is the space behind it known to be ready.
    fn resizable(
        &self,
        address: usize,
        bytes: usize,
        current: &'static Lane,
    ) -> Option<(&'static Slot, &'static Lane, Extent)> {
        let slot = self.settings.table.find(address)?;
        let entry = slot.get();
        if !entry.is_live() || entry.context() != self.life.number {
            return None;
        }
        let (lane, branch) = (self.lanes.get(entry.lane()), current.branch_for_work());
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

    /// Whether the little that a shrink leaves of a block had better move, so that its segment can be used whole again.
    pub fn shrink_would_pin_segment(&self, old_bytes: usize, bytes: usize) -> bool {
        let is_bulky = old_bytes >= BULKY_BYTES.min(self.counters.capacity() / 4);
        self.settings.mode() == CacheMode::Caching && is_bulky && bytes <= old_bytes / 4
    }

    /// Makes the live block at `address` hold `requested` bytes, which must not be 0, and gives its address. With `may_move`
    /// that can be a new one, for the same pages. `None` where it would have to be copied.
    pub fn resize(&self, address: usize, requested: usize, requester: Requester, may_move: bool) -> Option<usize> {
        let bytes = requested.checked_next_multiple_of(UNIT_BYTES)?;
        let (slot, lane, old) = self.resizable(address, bytes, requester.lane)?;
        if bytes > self.counters.capacity().max(old.bytes)
            || (slot.get().small_bytes().is_some() && bytes > SMALL_BYTES)
        {
            return None;
        }
        let mut new_address = address;
        if bytes < old.bytes {
            self.shrink(lane, slot, bytes);
        } else if bytes > old.bytes
            && !self.extend(lane, slot, bytes - old.bytes)
            && !self.map_behind(lane, slot, bytes - old.bytes)
        {
            new_address = may_move.then(|| self.move_pages(Requester { lane, ..requester }, slot, old, bytes))??;
        }
        self.count_allocated(bytes as i64 - old.bytes as i64, requester.shelf);
        if let Some(trace) = self.settings.trace {
            trace.freed(address);
            trace.allocated(new_address, requested, requester.lane.id, self.life.device);
        }
        Some(new_address)
    }

    /// The tail is freed like any block, with the streams that were recorded on the whole.
    fn shrink(&self, lane: &'static Lane, slot: &Slot, bytes: usize) {
        let (tail, shared) = {
            let arena = &mut *lane.arena.hold();
            let (head, state, earlier_life) = (Block::from(slot.get()), slot.get().state(), slot.earlier_life());
            let tail = Block { node: arena.heap(head.class).split(head.node, bytes), ..head };
            slot.set_state(BlockState::Absent);
            lane.register(arena, head, state, earlier_life);
            lane.register(arena, tail, BlockState::Freed, earlier_life);
            if state == BlockState::Shared {
                *arena.users(tail) = arena.users(head).clone();
            }
            (tail, state == BlockState::Shared)
        };
        if shared || lane.is_branch() || any_unseen_operands() {
            self.free_later(lane, tail, &[]);
        } else {
            lane.put_back(&mut lane.arena.hold(), tail);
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
            lane.register(arena, block, state, earlier_life);
        }
        fits
    }

    /// Extends the block with new pages, if the room behind it ends at a hole of its range.
    fn map_behind(&self, lane: &Lane, slot: &Slot, extra: usize) -> bool {
        let block = Block::from(slot.get());
        let (end, room) = {
            let arena = &mut *lane.arena.hold();
            (arena.extent(block).end(), arena.heap(block.class).room_behind(block.node))
        };
        let (Ok(entered), _turn) = (self.life.enter_beside_captures(), self.share_turn()) else { return false };
        let Some(pages) = self.source.new_pages_at(&entered, end + room, extra.saturating_sub(room).max(1)) else {
            return false;
        };
        self.note_growing_end(lane, block.class, pages);
        lane.adopt(&mut lane.arena.hold(), block.class, pages, 0);
        self.extend(lane, slot, extra)
    }

    /// The last resort, with no room for a copy: maps the block's pages at a place with room behind them. Pages that it
    /// shares with its neighbours stay, and its bytes in those are copied. The host waits.
    fn move_pages(
        &self,
        Requester { lane, stream, .. }: Requester,
        slot: &Slot,
        old: Extent,
        bytes: usize,
    ) -> Option<usize> {
        let is_private =
            slot.get().state() == BlockState::Live && !lane.is_branch() && slot.get().small_bytes().is_none();
        if self.settings.mode() != CacheMode::Expandable || !is_private || !self.could_fit(bytes - old.bytes) {
            return None;
        }
        let (entered, pages) = (self.life.enter_beside_captures().ok()?, self.source.releasable_in(&old));
        let moved = pages.first()?.start..pages.last()?.end;
        self.counters.host_waits.fetch_add(1, Relaxed);
        self.wait_for_device(&entered).ok()?;
        let head_bytes = moved.start - old.address;
        let room = (head_bytes, bytes - head_bytes - moved.len());
        let (place, start) = self.source.alias(&entered, Zone::of(lane.id, Class::Large), &pages, room)?;
        let address = start - head_bytes;
        // Both places are this lane's, and are freed in its order.
        let copy = |edge: Extent| {
            let target = Operand::vouched_for(address + (edge.address - old.address));
            entered.driver().copy_bytes(target, Operand::vouched_for(edge.address), edge.bytes, stream)
        };
        let is_copied = old.around(moved.clone()).try_for_each(copy).is_ok();
        // One of the two places is given up, and what lies around the moved pages there is freed.
        let (given_up, pages_there) = match is_copied {
            true => (lane.take_out(&mut lane.arena.hold(), slot.get().into()), moved),
            false => (place, start..start + moved.len()),
        };
        self.source.unalias(&entered, pages_there.clone());
        let arena = &mut *lane.arena.hold();
        given_up.around(pages_there).for_each(|rest| _ = lane.adopt(arena, Class::Large, rest, lane.epoch()));
        is_copied.then(|| {
            let node = arena.heap(Class::Large).adopt_used(place.part(address..address + bytes));
            place.around(address..address + bytes).for_each(|rest| _ = lane.adopt(arena, Class::Large, rest, 0));
            lane.register(arena, Block { class: Class::Large, node }, BlockState::Live, lane.epoch())
        })
    }
}
