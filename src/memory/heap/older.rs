//! The parts of free blocks that were last used before the rest of their block.
//!
//! A block that is freed merges with its free neighbours, and the result has the latest of their epochs. Without this
//! record, one small block freed again and again would keep a large clean neighbour dirty for ever.

use super::{Heap, NO_OLDER_PART, Node};
use crate::memory::{Epoch, NodeId, SMALL_BYTES};
use std::ops::Range;

impl Heap {
    /// Call before a free block merges with a later one. A small one is not worth it, as no other lane would borrow it.
    #[cold]
    pub(super) fn record_age(&mut self, id: NodeId) {
        let Node { extent, freed_in, .. } = *self.node(id);
        if extent.bytes >= SMALL_BYTES {
            for gap in self.older.gaps(&extent.addresses()).collect::<Vec<_>>() {
                self.older.insert(gap, freed_in);
            }
            self.node_mut(id).older_from = extent.address;
        }
    }

    /// For a part of a free block that is about to be cut out.
    #[cold]
    pub(super) fn forget_age(&mut self, id: NodeId, part: Range<usize>) {
        self.older.remove(part);
        let first = self.older.overlapping(self.node(id).extent.addresses()).next();
        self.node_mut(id).older_from = first.map_or(NO_OLDER_PART, |(older, _)| older.start);
    }

    /// Some `addresses` of a free block, in parts, each with the epoch of its last use. They are in no order.
    pub fn ages<'a>(&'a self, id: NodeId, addresses: &'a Range<usize>) -> impl Iterator<Item = (Range<usize>, Epoch)> {
        let within = |part: &Range<usize>| part.start.max(addresses.start)..part.end.min(addresses.end);
        let older = self.older.overlapping(addresses).map(move |(part, epoch)| (within(part), *epoch));
        older.chain(self.older.gaps(addresses).map(move |gap| (gap, self.node(id).freed_in)))
    }

    pub fn latest_use_in(&self, id: NodeId, addresses: Range<usize>) -> Epoch {
        self.ages(id, &addresses).map(|(_, epoch)| epoch).max().unwrap_or(0)
    }
}
