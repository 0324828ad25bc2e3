//! What must hold of a heap between changes. Debug builds check it.

use super::{Heap, NodeKind};
use crate::memory::{NO_NODE, UNIT_BYTES};

/// A heap with more nodes than this is not validated after every change, so that the cost of a change stays bounded.
const NODES_A_CHANGE: usize = 64;

impl Heap {
    #[inline(always)]
    pub(super) fn after_change(&mut self) {
        if cfg!(debug_assertions) {
            self.changes += 1;
            if self.changes * NODES_A_CHANGE >= self.nodes.len() {
                self.changes = 0;
                self.validate();
            }
        }
    }

    fn validate(&self) {
        let (mut previous_id, mut id, mut address) = (NO_NODE, 0, 0);
        let (mut nodes, mut gaps, mut free_blocks) = (0, 0, 0);
        while id != NO_NODE {
            let node = self.node(id);
            assert_eq!((node.previous, node.extent.address), (previous_id, address), "the list has a break");
            let follows_its_kind = previous_id != NO_NODE && self.node(previous_id).kind == node.kind;
            if node.kind == NodeKind::Gap {
                assert!(!follows_its_kind && self.gaps.get(&address) == Some(&id), "a gap is unmerged or unlisted");
                gaps += 1;
            } else {
                assert!(
                    node.extent.bytes > 0 && node.extent.bytes.is_multiple_of(UNIT_BYTES),
                    "a block has a bad size"
                );
            }
            if node.kind == NodeKind::Free {
                assert!(!follows_its_kind || node.extent.starts_segment, "free neighbours have not merged");
                free_blocks += 1;
            }
            if let Some((older, _)) = self.older.overlapping(node.extent.addresses()).next() {
                assert!(node.kind == NodeKind::Free, "an older part is not free");
                assert!(node.older_from <= older.start.max(address), "an older part would be overlooked");
            }
            nodes += 1;
            (previous_id, id, address) = (id, node.next, node.extent.end());
        }
        assert_eq!((nodes + self.spare.len(), gaps), (self.nodes.len(), self.gaps.len()), "a node is lost");
        let binned = self.all_free();
        let are_free = binned.iter().all(|id| self.node(*id).kind == NodeKind::Free);
        assert!(are_free && binned.len() == free_blocks, "the bins do not hold the free blocks");
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use crate::memory::extent::{Backing, Extent};
    use crate::memory::heap::Heap;

    #[test]
    #[should_panic(expected = "the bins do not hold the free blocks")]
    fn a_block_that_is_freed_twice_is_caught() {
        let mut heap = Heap::default();
        let block = heap.adopt(Extent::segment(1 << 30, 2 << 20, Backing::Segment), 0);
        heap.release(block, 1);
    }
}
