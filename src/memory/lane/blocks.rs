//! A block's way through its lane: handed out, pending, and free again. The arena, the table and the index keep step.

use super::arena::{Arena, Block, FreedBlock};
use super::{Lane, Lanes, Points};
use crate::memory::extent::Extent;
use crate::memory::table::{BlockState, Placement, Slot};
use crate::memory::{Class, Epoch, NodeId, SMALL_BYTES};
use crate::sync::Lock;

impl Lane {
    /// Makes a live block of the first `bytes` of a free one.
    #[inline(always)]
    pub(in crate::memory) fn hand_out(&self, arena: &mut Arena, block: Block, bytes: usize) -> usize {
        let heap = arena.heap(block.class);
        let earlier_life = heap.last_use(block.node, bytes);
        heap.take(block.node, bytes);
        self.register(arena, block, BlockState::Live, earlier_life)
    }

    #[inline(always)]
    pub(in crate::memory) fn register(
        &self,
        arena: &Arena,
        block: Block,
        state: BlockState,
        earlier_life: Epoch,
    ) -> usize {
        let (Extent { address, bytes, .. }, Block { class, node }) = (arena.extent(block), block);
        let (context, small) = (self.life.number, class == Class::Small);
        self.lanes.table.insert(Placement { address, bytes, context, lane: self.id, small, node, earlier_life }, state);
        address
    }

    fn slot_of(&self, arena: &Arena, block: Block) -> &'static Slot {
        self.lanes.table.find(arena.extent(block).address).expect("used blocks are in the table")
    }

    /// Returns a freed block to its heap, and gives its size.
    pub(in crate::memory) fn put_back(&self, arena: &mut Arena, block: Block) -> usize {
        self.put_back_from_slot(arena, block, self.slot_of(arena, block))
    }

    #[inline(always)]
    pub(in crate::memory) fn put_back_from_slot(&self, arena: &mut Arena, block: Block, slot: &Slot) -> usize {
        let bytes = arena.extent(block).bytes;
        slot.set_state(BlockState::Absent);
        self.release(arena, block, self.epoch());
        bytes
    }

    #[inline(always)]
    fn release(&self, arena: &mut Arena, block: Block, epoch: Epoch) -> NodeId {
        let node = arena.heap(block.class).release(block.node, epoch);
        let bytes = arena.extent(Block { node, ..block }).bytes;
        if bytes > SMALL_BYTES {
            self.note_idle(arena, bytes);
        }
        node
    }

    /// Takes ownership of memory that was last used in `epoch`, and gives the free block that holds it.
    pub(in crate::memory) fn adopt(&self, arena: &mut Arena, class: Class, extent: Extent, epoch: Epoch) -> Block {
        let node = arena.heap(class).adopt_used(extent);
        Block { class, node: self.release(arena, Block { class, node }, epoch) }
    }

    /// Takes a used block out of its heap and the table.
    pub(in crate::memory) fn take_out(&self, arena: &mut Arena, block: Block) -> Extent {
        let Extent { address, bytes, .. } = arena.extent(block);
        self.slot_of(arena, block).set_state(BlockState::Absent);
        let heap = arena.heap(block.class);
        let free = heap.release(block.node, 0);
        heap.surrender(free, address, bytes)
    }

    /// Gives the length of the line that the block has joined.
    pub(in crate::memory) fn push_pending(&self, arena: &mut Arena, freed: FreedBlock, points: Points) -> usize {
        self.note_idle(arena, arena.extent(freed.block).bytes);
        arena.pending[freed.block.class as usize].push(freed, points)
    }

    /// Returns the pending blocks whose wait is known to be over to their heap.
    pub(in crate::memory) fn settle(&self, class: Class) {
        let arena = &mut *self.arena.hold();
        while let Some(freed) = arena.pending[class as usize].pop_ready() {
            self.lanes.counters.remove_pending(self.put_back(arena, freed.block));
        }
        arena.validate();
    }

    /// The same after asking up to `streams` streams how far they are. Never waits.
    pub(in crate::memory) fn poll_pending(&self, class: Class, streams: usize) {
        loop {
            let points = self.arena.hold().pending[class as usize].next_points(streams);
            if points.is_empty() {
                return;
            }
            let passed = points.into_iter().filter(|point| point.observe()).count();
            self.settle(class);
            if passed == 0 {
                return;
            }
        }
    }
}

impl Lanes {
    pub(in crate::memory) fn poll_all_pending(&self) {
        if self.counters.pending() > 0 {
            for lane in self.all_donors() {
                Class::BOTH.into_iter().for_each(|class| lane.poll_pending(class, usize::MAX));
            }
        }
    }
}
