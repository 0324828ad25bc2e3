//! The pinned cache's books: its segments, and which blocks in them are live, pending or idle.

use super::allowance::Allowance;
use crate::driver::{Allocation, ContextLife, PinnedMemory};
use crate::memory::extent::{Backing, Extent};
use crate::memory::heap::Heap;
use crate::memory::lane::pending_queue::PendingQueue;
use crate::memory::lane::users::Users;
use crate::memory::lane::{LanePoint, Points};
use crate::memory::{MemoryStats, NodeId, UNIT_BYTES};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A segment cannot go back to the driver while any block lies in it. So it serves none that is this many times smaller.
const MOST_BLOCKS_A_SEGMENT: usize = 8;

pub struct LiveBlock {
    node: NodeId,
    pub users: Users,
    /// After the library's own work on raw streams, on which no fence can be recorded at the free.
    pub points: Points,
}

#[derive(Default)]
pub struct Blocks {
    heap: Heap,
    /// By address.
    segments: BTreeMap<usize, (Arc<PinnedMemory>, Allocation)>,
    live: BTreeMap<usize, LiveBlock>,
    pub pending: PendingQueue<NodeId>,
    pub stats: MemoryStats,
    pub allowance: Allowance,
    /// Whether the thread that gives idle segments back is running.
    pub trimming: bool,
}

impl Blocks {
    fn extent(&self, node: NodeId) -> Extent {
        self.heap.node(node).extent
    }

    pub fn segment_at(&self, address: usize) -> Option<&Arc<PinnedMemory>> {
        let (_, (segment, _)) = self.segments.range(..=address).next_back()?;
        segment.addresses().contains(&address).then_some(segment)
    }

    pub fn live_at(&mut self, address: usize) -> Option<&mut LiveBlock> {
        let (_, block) = self.live.range_mut(..=address).next_back()?;
        (address < self.heap.node(block.node).extent.end()).then_some(block)
    }

    /// Enters a segment that the driver has just given, and takes its first `bytes`.
    pub fn add_and_take(&mut self, segment: PinnedMemory, bytes: usize) -> usize {
        let addresses = segment.addresses();
        // The driver reuses the addresses of a context that was reset.
        while let Some((_, (stale, _))) = self.segments.range(..addresses.end).next_back()
            && stale.addresses().end > addresses.start
        {
            self.forget(stale.life);
        }
        let allocation = Allocation::at(segment.life.driver, addresses.start);
        self.segments.insert(addresses.start, (Arc::new(segment), allocation));
        self.stats.reserved += addresses.len();
        self.stats.cached += addresses.len();
        self.stats.peak_reserved = self.stats.peak_reserved.max(self.stats.reserved);
        self.stats.driver_allocations += 1;
        self.allowance.note_growth();
        let node = self.heap.adopt(Extent::segment(addresses.start, addresses.len(), Backing::Segment), 0);
        self.hand_out(node, bytes)
    }

    /// A caller's context takes what it pinned with it when it is destroyed, so that serves no other.
    pub fn take_idle(&mut self, bytes: usize, user: &ContextLife) -> Option<usize> {
        let is_too_large = |other_bytes: usize| other_bytes / MOST_BLOCKS_A_SEGMENT > bytes;
        let suits = |segment: &Arc<PinnedMemory>| {
            (segment.life.number == segment.life.device || std::ptr::eq(segment.life, user))
                && !is_too_large(segment.addresses().len())
        };
        let ends_search = |idle: Extent| is_too_large(idle.bytes) || self.segment_at(idle.address).is_some_and(suits);
        let node = self.heap.best_fit(bytes, |node| ends_search(node.extent));
        let node = node.filter(|node| !is_too_large(self.extent(*node).bytes))?;
        let life = self.segment_at(self.extent(node).address)?.life;
        if life.was_reset() {
            self.forget(life);
            return self.take_idle(bytes, user);
        }
        Some(self.hand_out(node, bytes))
    }

    /// Whether requests have been growing out of the idle segments.
    pub fn has_outgrown(&self, bytes: usize) -> bool {
        let smaller = self.heap.largest_free().map(|node| self.extent(node).bytes).filter(|idle| *idle < bytes);
        smaller.take(MOST_BLOCKS_A_SEGMENT).sum::<usize>() / 2 >= bytes
    }

    fn hand_out(&mut self, node: NodeId, bytes: usize) -> usize {
        self.heap.take(node, bytes);
        let address = self.extent(node).address;
        self.live.insert(address, LiveBlock { node, users: Users::default(), points: Points::new() });
        self.stats.cached -= bytes;
        self.stats.allocated += bytes;
        self.stats.peak_allocated = self.stats.peak_allocated.max(self.stats.allocated);
        self.allowance.note_use(self.stats.allocated + self.stats.pending);
        address
    }

    pub fn free(&mut self, address: usize) -> bool {
        let Some(LiveBlock { node, users, mut points }) = self.live.remove(&address) else { return false };
        self.stats.allocated -= self.extent(node).bytes;
        self.stats.pending += self.extent(node).bytes;
        points.extend(users.finish(None).0);
        points.retain(|point| !point.has_passed());
        points.iter().for_each(|point| _ = point.fence());
        if points.is_empty() {
            self.make_idle(node);
        } else {
            self.pending.push(node, points);
        }
        true
    }

    fn make_idle(&mut self, node: NodeId) {
        self.stats.pending -= self.extent(node).bytes;
        self.stats.cached += self.extent(node).bytes;
        self.heap.release(node, 0);
    }

    /// Makes the pending blocks idle whose streams have passed them.
    pub fn settle(&mut self) {
        while self.pending.next_points(usize::MAX).into_iter().filter(|point| point.observe()).count() > 0 {
            while let Some(node) = self.pending.pop_ready() {
                self.make_idle(node);
            }
        }
    }

    /// The pending bytes that wait for a point which `counts` picks.
    pub fn pending_bytes(&self, counts: impl Fn(LanePoint) -> bool) -> usize {
        let counted = self.pending.iter().filter(|(_, points)| points.iter().any(|point| counts(*point)));
        counted.map(|(node, _)| self.extent(*node).bytes).sum()
    }

    /// Takes the smallest idle segment off the books.
    pub fn evict(&mut self) -> Option<Arc<PinnedMemory>> {
        let node = self.heap.best_fit(UNIT_BYTES, |node| node.extent.is_whole_segment())?;
        Some(self.remove_segment(node).0)
    }

    fn remove_segment(&mut self, node: NodeId) -> (Arc<PinnedMemory>, Allocation) {
        let Extent { address, bytes, .. } = self.extent(node);
        self.heap.surrender(node, address, bytes);
        self.stats.cached -= bytes;
        self.stats.reserved -= bytes;
        self.segments.remove(&address).expect("the heap has only these")
    }

    /// Gives the segments that have no live block.
    pub fn forget(&mut self, life: &ContextLife) -> Vec<Allocation> {
        let segments = self.segments.values().filter(|(segment, _)| std::ptr::eq(segment.life, life));
        let mut unowned = Vec::new();
        for addresses in segments.map(|(segment, _)| segment.addresses()).collect::<Vec<_>>() {
            let live: Vec<_> = self.live.range(addresses.clone()).map(|(address, _)| *address).collect();
            live.iter().for_each(|address| _ = self.free(*address));
            while let Some((node, _)) =
                self.pending.take(|node| addresses.contains(&self.heap.node(*node).extent.address))
            {
                self.make_idle(node);
            }
            let node = self.heap.free_block_holding(&addresses, 0).expect("all its blocks are idle");
            unowned.extend(Some(self.remove_segment(node).1).filter(|_| live.is_empty()));
        }
        unowned
    }
}
