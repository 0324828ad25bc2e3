//! The blocks of one lane, behind its lock.

use super::{LanePoint, LaneUse};
use crate::memory::extent::Extent;
use crate::memory::heap::Heap;
use crate::memory::pending_queue::PendingQueue;
use crate::memory::table::Entry;
use crate::memory::{Class, Epoch, NodeId};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// A used block of an arena.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block {
    pub class: Class,
    pub node: NodeId,
}

impl From<Entry> for Block {
    #[inline]
    fn from(entry: Entry) -> Self {
        Self { class: if entry.small_bytes().is_some() { Class::Small } else { Class::Large }, node: entry.node() }
    }
}

pub type LaneUses = SmallVec<[LaneUse; 2]>;

/// A freed block, with the lanes that used it.
pub struct FreedBlock {
    pub block: Block,
    /// Kept so that their lanes go to no other stream meanwhile.
    pub _users: LaneUses,
    /// The epoch of its own lane at the free.
    pub epoch: Epoch,
}

#[derive(Default)]
pub struct Arena {
    heaps: [Heap; 2],
    /// By address: the other lanes that use a live block.
    pub users: BTreeMap<usize, LaneUses>,
    pub pending: PendingQueue<FreedBlock, LanePoint>,
}

impl Arena {
    #[inline]
    pub fn heap(&mut self, class: Class) -> &mut Heap {
        &mut self.heaps[class as usize]
    }

    #[inline]
    pub fn extent(&self, block: Block) -> Extent {
        self.heaps[block.class as usize].node(block.node).extent
    }

    pub fn used_addresses(&self) -> impl Iterator<Item = usize> + '_ {
        self.heaps.iter().flat_map(Heap::used_addresses)
    }

    /// Whether every block is free and clean.
    pub fn is_idle(&self, clean: Epoch) -> bool {
        let is_clean = |heap: &Heap| heap.latest_epoch() <= clean;
        self.used_addresses().next().is_none() && self.heaps.iter().all(is_clean)
    }

    pub fn free_bytes(&self) -> usize {
        self.heaps.iter().map(Heap::free_bytes).sum()
    }

    /// In debug builds: each block that waits, or has users, is a used block of a heap, and is listed once.
    pub fn validate(&self) {
        if !cfg!(debug_assertions) {
            return;
        }
        let mut listed: BTreeSet<usize> = self.users.keys().copied().collect();
        for (freed, _) in self.pending.iter() {
            assert!(self.heaps[freed.block.class as usize].is_used(freed.block.node), "a waiting block is free");
            assert!(listed.insert(self.extent(freed.block).address), "a block is listed twice");
        }
        assert!(self.users.values().all(|users| !users.is_empty()), "a shared block has no users");
    }
}
