//! The blocks of one lane, behind its lock.

use super::LanePoint;
use super::pending_queue::PendingQueue;
use super::users::LaneUses;
use crate::memory::extent::Extent;
use crate::memory::heap::Heap;
use crate::memory::table::Entry;
use crate::memory::{Class, Epoch, NodeId};
use std::collections::BTreeSet;

/// A block of an arena.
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
    /// By class and node: the other lanes that use a live block. It is only as long as it has had to be.
    users: [Vec<LaneUses>; 2],
    /// By class.
    pub pending: [PendingQueue<FreedBlock>; 2],
    /// Its place in the index of donors, or 0.
    pub(super) listed_size: u32,
}

impl Arena {
    #[inline]
    pub fn heap(&mut self, class: Class) -> &mut Heap {
        &mut self.heaps[class as usize]
    }

    pub(in crate::memory) fn all_pending(&self) -> impl Iterator<Item = (&FreedBlock, &[LanePoint])> {
        self.pending.iter().flat_map(PendingQueue::iter)
    }

    #[inline]
    pub fn extent(&self, block: Block) -> Extent {
        self.heaps[block.class as usize].node(block.node).extent
    }

    #[inline]
    pub fn users(&mut self, block: Block) -> &mut LaneUses {
        let (users, index) = (&mut self.users[block.class as usize], block.node as usize);
        if users.len() <= index {
            users.resize_with(index + 1, LaneUses::new);
        }
        &mut users[index]
    }

    #[inline]
    pub fn take_users(&mut self, block: Block) -> LaneUses {
        self.users[block.class as usize].get_mut(block.node as usize).map(std::mem::take).unwrap_or_default()
    }

    pub fn used_addresses(&self) -> impl Iterator<Item = usize> + '_ {
        self.heaps.iter().flat_map(Heap::used_addresses)
    }

    pub fn is_idle_since(&self, epoch: Epoch) -> bool {
        self.heaps.iter().all(|heap| heap.is_idle_since(epoch))
    }

    /// 0 if no free block has over 1 MiB.
    pub fn largest_lendable_bytes(&self) -> usize {
        let largest = |heap: &Heap| Some(heap.node(heap.largest_free().next()?).extent.bytes);
        self.heaps.iter().filter_map(largest).max().unwrap_or(0)
    }

    pub fn all_users(&mut self) -> impl Iterator<Item = &mut LaneUses> {
        self.users.iter_mut().flatten()
    }

    /// In debug builds: each block that waits, or has users, is a used block of a heap, and is listed once.
    pub fn validate(&self) {
        if !cfg!(debug_assertions) {
            return;
        }
        let with_users = Class::BOTH.into_iter().flat_map(|class| {
            let nodes = (0..).zip(&self.users[class as usize]);
            nodes.filter(|(_, users)| !users.is_empty()).map(move |(node, _)| Block { class, node })
        });
        let mut listed = BTreeSet::new();
        for block in with_users.chain(self.all_pending().map(|(freed, _)| freed.block)) {
            assert!(self.heaps[block.class as usize].is_used(block.node), "a listed block is free");
            assert!(listed.insert(self.extent(block).address), "a block is listed twice");
        }
    }
}
