//! The pinned cache's books: which blocks are live, pending, held or idle.

use crate::driver::Gpu;
use crate::memory::MemoryStats;
use crate::memory::lane::{Lane, Ticket};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

struct Block {
    /// The context that pinned it. A reset of that context frees it.
    gpu: &'static Gpu,
    bytes: usize,
    live: bool,
    /// A graph uses it, so it stays out of use until the cache is emptied.
    captured: bool,
    tickets: Vec<Ticket>,
    /// When it last became idle, on a counter.
    idle_since: u64,
}

#[derive(Default)]
pub struct Blocks {
    by_address: BTreeMap<usize, Block>,
    /// Size and address.
    idle: BTreeSet<(usize, usize)>,
    /// Addresses of idle blocks, the oldest first.
    idle_by_age: BTreeMap<u64, usize>,
    clock: u64,
    /// For each lane, the freed blocks that wait for it.
    queues: Vec<(&'static Lane, VecDeque<usize>)>,
    held: Vec<usize>,
    pub stats: MemoryStats,
    /// A thread is giving idle blocks back.
    pub trimming: bool,
}

impl Blocks {
    fn block(&mut self, address: usize) -> &mut Block {
        self.by_address.get_mut(&address).expect("listed blocks exist")
    }

    /// Enters a block that the driver has just given.
    pub fn add_live(&mut self, gpu: &'static Gpu, address: usize, bytes: usize) {
        // The driver reuses the addresses of a context that was reset.
        if let Some(stale) = self.by_address.get(&address).map(|block| block.gpu) {
            self.forget(stale);
        }
        let block = Block { gpu, bytes, live: true, captured: false, tickets: Vec::new(), idle_since: 0 };
        self.by_address.insert(address, block);
        self.stats.reserved += bytes;
        self.stats.peak_reserved = self.stats.peak_reserved.max(self.stats.reserved);
        self.stats.driver_allocations += 1;
        self.hand_out(address);
    }

    /// The start of the block, live or not, that holds `address`.
    pub fn containing(&self, address: usize) -> Option<usize> {
        let (start, block) = self.by_address.range(..=address).next_back()?;
        (address - start < block.bytes).then_some(*start)
    }

    pub fn record_use(&mut self, address: usize, lane: &'static Lane) {
        let Some(block) = self.containing(address).map(|start| self.block(start)).filter(|block| block.live) else {
            return;
        };
        if lane.is_capturing() {
            block.captured = true;
            return;
        }
        let ticket = lane.ticket();
        ticket.fence();
        block.tickets.retain(|earlier| !earlier.lane.is(lane));
        block.tickets.push(ticket);
    }

    pub fn free(&mut self, address: usize) -> bool {
        let Some(block) = self.by_address.get_mut(&address).filter(|block| block.live) else { return false };
        block.live = false;
        self.stats.allocated -= block.bytes;
        self.stats.pending += block.bytes;
        if std::mem::take(&mut block.captured) {
            self.held.push(address)
        } else {
            self.route(address)
        }
        true
    }

    /// The tickets that freed blocks wait for.
    pub fn awaited(&self) -> Vec<Ticket> {
        self.by_address.values().filter(|block| !block.live).flat_map(|block| block.tickets.clone()).collect()
    }

    /// No graph needs them any more.
    pub fn release_held(&mut self) {
        std::mem::take(&mut self.held).into_iter().for_each(|address| self.route(address));
    }

    /// Puts a pending block into the queue of a stream that still uses it, or makes it idle.
    fn route(&mut self, address: usize) {
        self.clock += 1;
        let now = self.clock;
        let block = self.block(address);
        block.tickets.retain(|ticket| !ticket.is_done());
        if let Some(lane) = block.tickets.last().map(|ticket| ticket.lane) {
            match self.queues.iter_mut().find(|queue| queue.0.is(lane)) {
                Some(queue) => queue.1.push_back(address),
                None => self.queues.push((lane, [address].into())),
            }
            return;
        }
        block.idle_since = now;
        let bytes = block.bytes;
        self.idle.insert((bytes, address));
        self.idle_by_age.insert(now, address);
        self.stats.pending -= bytes;
        self.stats.cached += bytes;
    }

    pub fn settle(&mut self) {
        let mut index = 0;
        while let Some((_, queue)) = self.queues.get_mut(index) {
            let Some(tickets) = queue.front().map(|address| &self.by_address[address].tickets) else {
                self.queues.remove(index);
                continue;
            };
            for ticket in tickets {
                // A record that failed is tried again here.
                ticket.fence();
                ticket.poll();
            }
            if tickets.last().is_none_or(|ticket| ticket.is_done()) {
                let address = queue.pop_front().expect("seen above");
                self.route(address);
            } else {
                index += 1;
            }
        }
    }

    fn leave_idle(&mut self, address: usize) {
        let Block { bytes, idle_since, .. } = *self.block(address);
        self.idle.remove(&(bytes, address));
        self.idle_by_age.remove(&idle_since);
        self.stats.cached -= bytes;
    }

    fn hand_out(&mut self, address: usize) -> usize {
        self.block(address).live = true;
        self.stats.allocated += self.block(address).bytes;
        self.stats.peak_allocated = self.stats.peak_allocated.max(self.stats.allocated);
        address
    }

    pub fn take_idle(&mut self, bytes: usize) -> Option<usize> {
        let &(_, address) = self.idle.range((bytes, 0)..=(bytes.saturating_add(bytes / 8), usize::MAX)).next()?;
        let gpu = self.block(address).gpu;
        if gpu.was_reset() {
            self.forget(gpu);
            return self.take_idle(bytes);
        }
        self.leave_idle(address);
        Some(self.hand_out(address))
    }

    /// Takes the oldest idle blocks off the books until at most `keep_bytes` are left. Gives their
    /// addresses and contexts.
    pub fn evict(&mut self, keep_bytes: usize) -> Vec<(usize, &'static Gpu)> {
        let mut evicted = Vec::new();
        while let Some(address) = self.idle_by_age.values().next().copied().filter(|_| self.stats.cached > keep_bytes) {
            self.leave_idle(address);
            self.stats.reserved -= self.block(address).bytes;
            evicted.extend(self.by_address.remove(&address).map(|block| (address, block.gpu)));
        }
        evicted
    }

    pub fn forget(&mut self, gpu: &Gpu) {
        let is_gone = |block: &Block| std::ptr::eq(block.gpu, gpu);
        for address in self.by_address.iter().filter(|entry| is_gone(entry.1)).map(|entry| *entry.0).collect::<Vec<_>>()
        {
            let Block { bytes, live, .. } = *self.block(address);
            if self.idle.contains(&(bytes, address)) {
                self.leave_idle(address);
            } else {
                *(if live { &mut self.stats.allocated } else { &mut self.stats.pending }) -= bytes;
            }
            self.stats.reserved -= bytes;
            self.by_address.remove(&address);
        }
        self.queues.iter_mut().for_each(|queue| queue.1.retain(|address| self.by_address.contains_key(address)));
        self.held.retain(|address| self.by_address.contains_key(address));
    }
}
