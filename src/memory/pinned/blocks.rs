//! The pinned cache's books: which blocks are live, pending or idle.

use super::allowance::Allowance;
use crate::driver::{Allocation, ContextLife, PinnedMemory};
use crate::memory::MemoryStats;
use crate::memory::lane::{Lane, LanePoint};
use crate::memory::pending_queue::{Awaited, PendingQueue};
use crate::memory::users::{LastUses, Users};
use std::collections::{BTreeMap, BTreeSet};

struct PinnedBlock {
    /// The context that pinned it. A reset of that context frees it.
    life: &'static ContextLife,
    /// `None` while a loan has it.
    memory: Option<PinnedMemory>,
    bytes: usize,
    live: bool,
    /// Of a live block.
    users: Users,
    allocation: Allocation,
    /// When it last became idle, on a counter.
    idle_since: u64,
}

#[derive(Default)]
pub struct Blocks {
    by_address: BTreeMap<usize, PinnedBlock>,
    /// Size and address.
    idle: BTreeSet<(usize, usize)>,
    /// Addresses of idle blocks, the oldest first.
    idle_by_age: BTreeMap<u64, usize>,
    clock: u64,
    pending: PendingQueue<usize, LanePoint>,
    pub stats: MemoryStats,
    pub allowance: Allowance,
    /// Whether the thread that gives idle blocks back is running.
    pub trimming: bool,
}

impl Blocks {
    fn block(&mut self, address: usize) -> &mut PinnedBlock {
        self.by_address.get_mut(&address).expect("listed blocks exist")
    }

    /// Enters a block that the driver has just given.
    pub fn add_live(&mut self, life: &'static ContextLife, memory: PinnedMemory, bytes: usize) -> usize {
        let address = memory.address();
        // The driver reuses the addresses of a context that was reset.
        if let Some(stale) = self.by_address.get(&address).map(|block| block.life) {
            self.forget(stale);
        }
        let (users, allocation) = (Users::default(), Allocation::at(life.driver, address));
        let block = PinnedBlock { life, memory: Some(memory), bytes, live: true, users, allocation, idle_since: 0 };
        self.by_address.insert(address, block);
        self.stats.reserved += bytes;
        self.stats.peak_reserved = self.stats.peak_reserved.max(self.stats.reserved);
        self.stats.driver_allocations += 1;
        self.allowance.note_growth();
        self.hand_out(address)
    }

    /// Where a block's memory is kept, unless a reset has taken the block.
    pub fn memory_of(&mut self, address: usize) -> Option<&mut Option<PinnedMemory>> {
        self.by_address.get_mut(&address).map(|block| &mut block.memory)
    }

    /// The start of the block, live or not, that holds `address`.
    pub fn containing(&self, address: usize) -> Option<usize> {
        let (start, block) = self.by_address.range(..=address).next_back()?;
        (address - start < block.bytes).then_some(*start)
    }

    /// False where `address` lies in no live block.
    pub fn add_user(&mut self, address: usize, lane: &'static Lane) -> bool {
        let block = self.containing(address).map(|start| self.block(start)).filter(|block| block.live);
        block.map(|block| block.users.add(lane)).is_some()
    }

    pub fn free(&mut self, address: usize, branch_of: impl Fn(&'static Lane) -> Option<&'static Lane>) -> bool {
        let Some(block) = self.by_address.get_mut(&address).filter(|block| block.live) else { return false };
        block.live = false;
        self.stats.allocated -= block.bytes;
        self.stats.pending += block.bytes;
        let LastUses(mut points) = std::mem::take(&mut block.users).finish(branch_of);
        points.retain(|point| !point.has_passed());
        for point in &points {
            point.fence();
        }
        if points.is_empty() {
            self.make_idle(address);
        } else {
            self.pending.push(address, points);
        }
        true
    }

    /// The points that freed blocks wait for.
    pub fn awaited(&self) -> Vec<LanePoint> {
        self.pending.iter().flat_map(|(_, points)| points).copied().collect()
    }

    /// The pending bytes that live graphs own.
    pub fn held_bytes(&self) -> usize {
        let held = self.pending.iter().filter(|(_, points)| points.iter().any(|point| point.is_held()));
        held.map(|(address, _)| self.by_address[address].bytes).sum()
    }

    fn make_idle(&mut self, address: usize) {
        self.clock += 1;
        let now = self.clock;
        let block = self.block(address);
        block.idle_since = now;
        let bytes = block.bytes;
        self.idle.insert((bytes, address));
        self.idle_by_age.insert(now, address);
        self.stats.pending -= bytes;
        self.stats.cached += bytes;
    }

    /// Makes the pending blocks idle whose streams have passed them.
    pub fn settle(&mut self) {
        loop {
            for point in self.pending.front_points() {
                // A record that failed is tried again here.
                point.fence();
                point.poll();
            }
            let Some(address) = self.pending.pop_ready() else { return };
            self.make_idle(address);
        }
    }

    fn leave_idle(&mut self, address: usize) {
        let PinnedBlock { bytes, idle_since, .. } = *self.block(address);
        self.idle.remove(&(bytes, address));
        self.idle_by_age.remove(&idle_since);
        self.stats.cached -= bytes;
    }

    fn hand_out(&mut self, address: usize) -> usize {
        self.block(address).live = true;
        self.stats.allocated += self.block(address).bytes;
        self.stats.peak_allocated = self.stats.peak_allocated.max(self.stats.allocated);
        self.allowance.note_use(self.stats.allocated + self.stats.pending);
        address
    }

    /// A caller's context takes what it pinned with it when it is destroyed, so that serves no other.
    pub fn take_idle(&mut self, bytes: usize, user: &ContextLife) -> Option<usize> {
        let suits = |life: &ContextLife| life.number == life.device || std::ptr::eq(life, user);
        let mut fitting = self.idle.range((bytes, 0)..=(bytes.saturating_add(bytes / 8), usize::MAX));
        let &(_, address) = fitting.find(|(_, address)| suits(self.by_address[address].life))?;
        let life = self.block(address).life;
        if life.was_reset() {
            self.forget(life);
            return self.take_idle(bytes, user);
        }
        self.leave_idle(address);
        Some(self.hand_out(address))
    }

    /// Takes the block that has been idle longest off the books.
    pub fn evict_oldest(&mut self) -> Option<PinnedMemory> {
        let address = *self.idle_by_age.values().next()?;
        self.leave_idle(address);
        let block = self.by_address.remove(&address)?;
        self.stats.reserved -= block.bytes;
        block.memory
    }

    /// Gives the blocks that nobody has any more.
    pub fn forget(&mut self, life: &ContextLife) -> Vec<Allocation> {
        let mut unowned = Vec::new();
        let is_gone = |block: &PinnedBlock| std::ptr::eq(block.life, life);
        for address in self.by_address.iter().filter(|entry| is_gone(entry.1)).map(|entry| *entry.0).collect::<Vec<_>>()
        {
            let PinnedBlock { bytes, live, allocation, .. } = *self.block(address);
            unowned.extend((!live).then_some(allocation));
            if self.idle.contains(&(bytes, address)) {
                self.leave_idle(address);
            } else if live {
                self.stats.allocated -= bytes;
            } else {
                self.stats.pending -= bytes;
            }
            self.stats.reserved -= bytes;
            self.by_address.remove(&address);
        }
        while self.pending.take(|address| !self.by_address.contains_key(address)).is_some() {}
        unowned
    }
}
