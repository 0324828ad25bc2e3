//! Splits and merges the blocks of the extents that one lane owns.
//!
//! All nodes form one list in address order. Addresses that the heap does not own are covered by
//! gap nodes, so an extent that arrives from another lane finds its neighbours through its gap.

mod bins;
mod older;
mod validation;

use super::extent::Extent;
use super::{Epoch, MAX_NODES, NO_NODE, NodeId, UNIT_BYTES};
use bins::{Bins, Key};
use rangemap::RangeMap;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

const NO_OLDER_PART: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
enum NodeKind {
    Gap,
    Free,
    Used,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub extent: Extent,
    /// For a free block: the lane's epoch when it was last freed.
    freed_in: Epoch,
    /// For a free block: no older part starts below this address. It saves most requests a look at those.
    older_from: usize,
    kind: NodeKind,
    previous: NodeId,
    next: NodeId,
}

pub struct Heap {
    nodes: Vec<Node>,
    spare: Vec<NodeId>,
    /// By start address.
    gaps: BTreeMap<usize, NodeId>,
    bins: Bins,
    older: RangeMap<usize, Epoch>,
    /// Where the mapped pages end that this heap last grew into. 0 with segments.
    pub growing_end: usize,
    /// Since the last validation. Counted in debug builds only.
    changes: usize,
}

impl Default for Heap {
    fn default() -> Self {
        let everything = Node {
            extent: Extent::pages(0..usize::MAX),
            freed_in: 0,
            older_from: NO_OLDER_PART,
            kind: NodeKind::Gap,
            previous: NO_NODE,
            next: NO_NODE,
        };
        Self {
            nodes: vec![everything],
            spare: Vec::new(),
            gaps: [(0, 0)].into(),
            bins: Bins::default(),
            older: RangeMap::new(),
            growing_end: 0,
            changes: 0,
        }
    }
}

impl Heap {
    #[inline(always)]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn is_used(&self, id: NodeId) -> bool {
        self.node(id).kind == NodeKind::Used
    }

    #[inline(always)]
    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }

    #[inline(always)]
    fn key(&self, id: NodeId) -> Key {
        let Extent { bytes, address, .. } = self.node(id).extent;
        Key { bytes, address, node: id }
    }

    #[inline(always)]
    fn list(&mut self, id: NodeId) {
        self.node_mut(id).kind = NodeKind::Free;
        self.bins.insert(self.key(id));
    }

    #[inline(always)]
    fn unlist(&mut self, id: NodeId) {
        self.node_mut(id).kind = NodeKind::Used;
        self.bins.remove(self.key(id));
    }

    /// Cuts an unlisted node after `bytes`, and gives the second part.
    #[inline(always)]
    pub fn split(&mut self, id: NodeId, bytes: usize) -> NodeId {
        let mut tail = *self.node(id);
        tail.extent = Extent {
            address: tail.extent.address + bytes,
            bytes: tail.extent.bytes - bytes,
            starts_segment: false,
            ..tail.extent
        };
        tail.previous = id;
        let tail_id = self.spare.pop().unwrap_or_else(|| {
            assert!(self.nodes.len() < MAX_NODES, "too many blocks on one stream");
            self.nodes.push(tail);
            (self.nodes.len() - 1) as NodeId
        });
        *self.node_mut(tail_id) = tail;
        if tail.next != NO_NODE {
            self.node_mut(tail.next).previous = tail_id;
        }
        let head = self.node_mut(id);
        (head.extent.bytes, head.extent.ends_segment, head.next) = (bytes, false, tail_id);
        tail_id
    }

    /// Adds the next node to this one. Neither may be listed.
    #[inline(always)]
    fn absorb_next(&mut self, id: NodeId) {
        let gone = self.node(id).next;
        let next = *self.node(gone);
        if next.next != NO_NODE {
            self.node_mut(next.next).previous = id;
        }
        let node = self.node_mut(id);
        node.extent.bytes += next.extent.bytes;
        node.extent.ends_segment = next.extent.ends_segment;
        node.next = next.next;
        node.freed_in = node.freed_in.max(next.freed_in);
        node.older_from = node.older_from.min(next.older_from);
        self.spare.push(gone);
    }

    /// As `absorb_next`, for two free blocks.
    #[inline(always)]
    fn merge_with_next(&mut self, id: NodeId) {
        let next = self.node(id).next;
        match self.node(id).freed_in.cmp(&self.node(next).freed_in) {
            Ordering::Less => self.record_age(id),
            Ordering::Greater => self.record_age(next),
            Ordering::Equal => {}
        }
        self.absorb_next(id);
    }

    /// Owned nodes always have both neighbours, because the list starts and ends with a gap.
    #[inline(always)]
    fn free_next(&self, id: NodeId) -> Option<NodeId> {
        let node = self.node(id);
        (!node.extent.ends_segment && self.node(node.next).kind == NodeKind::Free).then_some(node.next)
    }

    #[inline(always)]
    pub fn best_fit(&self, bytes: usize, mut accept: impl FnMut(&Node) -> bool) -> Option<NodeId> {
        self.bins.best_fit(bytes, |id| accept(self.node(id)))
    }

    /// When the first `bytes` of a free block were last used.
    #[inline(always)]
    pub fn last_use(&self, id: NodeId, bytes: usize) -> Epoch {
        let Node { extent: Extent { address, .. }, older_from, freed_in, .. } = *self.node(id);
        if older_from < address + bytes { self.latest_use_in(id, address..address + bytes) } else { freed_in }
    }

    /// The same for the room behind a used block.
    pub fn last_use_behind(&self, id: NodeId, bytes: usize) -> Epoch {
        self.last_use(self.node(id).next, bytes)
    }

    /// Turns the first `bytes` of a free block into a used one, with the same id.
    #[inline(always)]
    pub fn take(&mut self, id: NodeId, bytes: usize) {
        self.unlist(id);
        let Node { extent: Extent { address, .. }, older_from, .. } = *self.node(id);
        if older_from < address + bytes {
            self.forget_age(id, address..address + bytes);
        }
        if self.node(id).extent.bytes > bytes {
            let rest = self.split(id, bytes);
            self.list(rest);
        }
        self.after_change();
    }

    /// Frees a used block, and gives the free block that it became part of.
    #[inline(always)]
    pub fn release(&mut self, mut id: NodeId, epoch: Epoch) -> NodeId {
        self.node_mut(id).freed_in = epoch;
        self.node_mut(id).older_from = NO_OLDER_PART;
        if let Some(next) = self.free_next(id) {
            self.unlist(next);
            self.merge_with_next(id);
        }
        let Node { previous, extent, .. } = *self.node(id);
        if !extent.starts_segment && self.node(previous).kind == NodeKind::Free {
            self.unlist(previous);
            self.merge_with_next(previous);
            id = previous;
        }
        self.list(id);
        self.after_change();
        id
    }

    /// The free bytes right behind a used block.
    pub fn room_behind(&self, id: NodeId) -> usize {
        self.free_next(id).map_or(0, |next| self.node(next).extent.bytes)
    }

    /// Grows a used block by `extra` bytes of the room behind it.
    pub fn extend(&mut self, id: NodeId, extra: usize) {
        self.take(self.node(id).next, extra);
        self.absorb_next(id);
        self.after_change();
    }

    /// Takes ownership of an extent that was last used in `epoch`, and gives the free block that holds it.
    pub fn adopt(&mut self, extent: Extent, epoch: Epoch) -> NodeId {
        let id = self.adopt_used(extent);
        self.release(id, epoch)
    }

    /// Takes ownership of an extent as a used block.
    pub fn adopt_used(&mut self, extent: Extent) -> NodeId {
        let (_, &gap) = self.gaps.range(..=extent.address).next_back().expect("the list starts with a gap");
        let around = self.node(gap).extent;
        assert!(extent.end() <= around.end(), "an extent was adopted twice");
        let id = match extent.address - around.address {
            0 => self.gaps.remove(&around.address).expect("found above"),
            before => self.split(gap, before),
        };
        if extent.end() < around.end() {
            let after = self.split(id, extent.bytes);
            self.gaps.insert(extent.end(), after);
        }
        self.node_mut(id).extent = extent;
        self.node_mut(id).kind = NodeKind::Used;
        id
    }

    /// Gives up a part of a free block, or all of it.
    pub fn surrender(&mut self, mut id: NodeId, address: usize, bytes: usize) -> Extent {
        self.unlist(id);
        self.forget_age(id, address..address + bytes);
        let before = address - self.node(id).extent.address;
        if before > 0 {
            let head = id;
            id = self.split(head, before);
            self.list(head);
        }
        if self.node(id).extent.bytes > bytes {
            let rest = self.split(id, bytes);
            self.list(rest);
        }
        let Node { extent, previous, next, .. } = *self.node(id);
        self.node_mut(id).kind = NodeKind::Gap;
        if self.node(next).kind == NodeKind::Gap {
            self.gaps.remove(&extent.end());
            self.absorb_next(id);
        }
        if self.node(previous).kind == NodeKind::Gap {
            self.absorb_next(previous);
        } else {
            self.gaps.insert(address, id);
        }
        self.after_change();
        extent
    }

    /// The free block that holds all of `addresses`. `guess` saves the search if it is right.
    pub fn free_block_holding(&self, addresses: &Range<usize>, guess: NodeId) -> Option<NodeId> {
        let holds = |node: &Node| {
            node.kind == NodeKind::Free && node.extent.address <= addresses.start && addresses.end <= node.extent.end()
        };
        if self.nodes.get(guess as usize).is_some_and(holds) {
            Some(guess)
        } else {
            self.best_fit(addresses.len(), holds)
        }
    }

    /// Up to `count` free blocks of at least `bytes`, smallest first.
    pub fn smallest_free(&self, bytes: usize, count: usize) -> Vec<NodeId> {
        let mut found = Vec::new();
        self.bins.best_fit(bytes, |id| {
            found.push(id);
            found.len() == count
        });
        found
    }

    /// Smallest first.
    pub fn all_free(&self) -> Vec<NodeId> {
        self.smallest_free(UNIT_BYTES, usize::MAX)
    }

    /// The free blocks of over 1 MiB, largest first.
    pub fn largest_free(&self) -> impl Iterator<Item = NodeId> {
        self.bins.largest()
    }

    pub fn largest_free_bytes(&self) -> usize {
        let largest = self.largest_free().next().or_else(|| self.all_free().pop());
        largest.map_or(0, |id| self.node(id).extent.bytes)
    }

    /// Whether no block is used, or was after `epoch`.
    pub fn is_idle_since(&self, epoch: Epoch) -> bool {
        self.used_addresses().next().is_none() && self.all_free().iter().all(|id| self.node(*id).freed_in <= epoch)
    }

    /// The free bytes that touch `unowned` from below and from above.
    pub fn free_around(&self, unowned: Range<usize>) -> (usize, usize) {
        let (_, &gap) = self.gaps.range(..=unowned.start).next_back().expect("the list starts with a gap");
        let Node { extent, previous, next, .. } = *self.node(gap);
        let free = |id: NodeId, touches: bool| {
            if touches && id != NO_NODE && self.node(id).kind == NodeKind::Free {
                self.node(id).extent.bytes
            } else {
                0
            }
        };
        (free(previous, extent.address == unowned.start), free(next, extent.end() == unowned.end))
    }

    /// The addresses of the used blocks.
    pub fn used_addresses(&self) -> impl Iterator<Item = usize> + '_ {
        let next = |node: &&Node| self.nodes.get(node.next as usize);
        std::iter::successors(self.nodes.first(), next)
            .filter(|node| node.kind == NodeKind::Used)
            .map(|node| node.extent.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::SMALL_BYTES;
    use crate::memory::extent::Backing;
    use proptest::prelude::*;

    const SEGMENT: usize = 8 << 20;
    const BASE: usize = 1 << 30;

    /// The free runs of a plain map of units, cut at segment edges.
    fn free_runs(free: &[bool]) -> Vec<usize> {
        let segments = free.chunks(SEGMENT / UNIT_BYTES);
        segments
            .flat_map(|units| units.split(|is_free| !is_free).map(|run| run.len() * UNIT_BYTES))
            .filter(|bytes| *bytes > 0)
            .collect()
    }

    fn parts_by_age(heap: &Heap, id: NodeId) -> Vec<(Range<usize>, Epoch)> {
        heap.ages(id, &heap.node(id).extent.addresses()).collect()
    }

    #[test]
    fn old_bytes_stay_old_beside_a_block_that_is_freed_again_and_again() {
        let (mut heap, head) = (Heap::default(), BASE..BASE + SMALL_BYTES);
        let mut id = heap.adopt(Extent::segment(BASE, SEGMENT, Backing::Segment), 1);
        for epoch in 2..5 {
            heap.take(id, head.len());
            id = heap.release(id, epoch);
            assert_eq!(parts_by_age(&heap, id), [(head.end..BASE + SEGMENT, 1), (head.clone(), epoch)]);
        }
        heap.take(id, SEGMENT);
        id = heap.release(id, 5);
        assert_eq!(parts_by_age(&heap, id), [(BASE..BASE + SEGMENT, 5)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn fits_are_the_best_and_neighbours_merge(steps in prop::collection::vec((0..5, 1usize..6000, any::<usize>()), 1..120)) {
            let mut heap = Heap::default();
            let mut free = vec![true; 3 * SEGMENT / UNIT_BYTES];
            let mark = |free: &mut [bool], extent: Extent, is_free| {
                let units = &mut free[(extent.address - BASE) / UNIT_BYTES..(extent.end() - BASE) / UNIT_BYTES];
                assert!(units.iter().all(|unit| *unit != is_free));
                units.fill(is_free);
            };
            for index in [2, 0, 1] {
                heap.adopt(Extent::segment(BASE + index * SEGMENT, SEGMENT, Backing::Segment), 0);
            }
            let (mut used, mut lent) = (Vec::new(), Vec::new());
            let mut last_use = vec![0; free.len()];
            for (epoch, (action, units, pick)) in (1..).zip(steps) {
                let bytes = units * UNIT_BYTES;
                let fit = heap.best_fit(bytes, |_| true);
                let best = free_runs(&free).into_iter().filter(|run| *run >= bytes).min();
                prop_assert_eq!(fit.map(|id| heap.node(id).extent.bytes), best);
                match (action, fit) {
                    (0 | 1, Some(id)) => {
                        heap.take(id, bytes);
                        mark(&mut free, heap.node(id).extent, false);
                        used.push(id);
                    }
                    (2, Some(id)) => {
                        let extent = heap.node(id).extent;
                        let skipped = pick % ((extent.bytes - bytes) / UNIT_BYTES + 1) * UNIT_BYTES;
                        lent.push(heap.surrender(id, extent.address + skipped, bytes));
                        mark(&mut free, lent[lent.len() - 1], false);
                    }
                    (3, _) if !lent.is_empty() => {
                        let extent = lent.swap_remove(pick % lent.len());
                        last_use[(extent.address - BASE) / UNIT_BYTES..(extent.end() - BASE) / UNIT_BYTES].fill(0);
                        heap.adopt(extent, 0);
                        mark(&mut free, extent, true);
                    }
                    _ if !used.is_empty() => {
                        let id = used.swap_remove(pick % used.len());
                        mark(&mut free, heap.node(id).extent, true);
                        let extent = heap.node(id).extent;
                        last_use[(extent.address - BASE) / UNIT_BYTES..(extent.end() - BASE) / UNIT_BYTES].fill(epoch);
                        heap.release(id, epoch);
                    }
                    _ => {}
                }
                let listed = heap.all_free().into_iter().map(|id| heap.node(id).extent.bytes);
                prop_assert_eq!(listed.sum::<usize>(), free_runs(&free).iter().sum::<usize>());
                for (part, age) in heap.all_free().into_iter().flat_map(|id| parts_by_age(&heap, id)) {
                    let units = &last_use[(part.start - BASE) / UNIT_BYTES..(part.end - BASE) / UNIT_BYTES];
                    prop_assert!(units.iter().all(|used| *used <= age), "a part is taken for older than it is");
                }
                prop_assert_eq!(heap.used_addresses().count(), used.len());
            }
        }
    }
}
