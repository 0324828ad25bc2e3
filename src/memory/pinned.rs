//! The caching allocator of pinned host memory. Blocks are reused whole, on any stream.

use super::lane::{Lane, Ticket};
use super::stats::MemoryStats;
use crate::driver::{Code, Gpu, free_lock, process};
use crate::error::{Bytes, Error, Result};
use crate::sync::Lock;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Mutex;

/// The most idle memory that is kept.
const IDLE_LIMIT_BYTES: usize = 1 << 30;
const LEAST_BYTES: usize = 512;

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
struct Blocks {
    by_address: BTreeMap<usize, Block>,
    /// Size and address.
    idle: BTreeSet<(usize, usize)>,
    /// Addresses of idle blocks, the oldest first.
    idle_by_age: BTreeMap<u64, usize>,
    clock: u64,
    /// For each lane, the freed blocks that wait for it.
    queues: Vec<(&'static Lane, VecDeque<usize>)>,
    held: Vec<usize>,
    stats: MemoryStats,
    trimming: bool,
}

pub struct PinnedCache {
    /// Whether any stream that we know of is being captured.
    any_capturing: fn() -> bool,
    blocks: Mutex<Blocks>,
    /// Held while blocks go back to the driver.
    releasing: Mutex<()>,
}

/// 64 sizes to a doubling, so at most 1.6% more is pinned than was asked for.
fn size_class(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of(((1 << bytes.max(1).ilog2()) / 64).max(LEAST_BYTES))
}

impl Blocks {
    fn block(&mut self, address: usize) -> &mut Block {
        self.by_address.get_mut(&address).expect("listed blocks exist")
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

    fn settle(&mut self) {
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

    fn take_idle(&mut self, bytes: usize) -> Option<usize> {
        let &(_, address) = self.idle.range((bytes, 0)..=(bytes.saturating_add(bytes / 8), usize::MAX)).next()?;
        let gpu = self.block(address).gpu;
        if gpu.was_reset() {
            self.forget(gpu);
            return self.take_idle(bytes);
        }
        self.leave_idle(address);
        Some(self.hand_out(address))
    }

    /// Takes the oldest idle blocks off the books until at most `keep_bytes` are left.
    fn evict(&mut self, keep_bytes: usize) -> Vec<(usize, Block)> {
        let mut evicted = Vec::new();
        while let Some(address) = self.idle_by_age.values().next().copied().filter(|_| self.stats.cached > keep_bytes) {
            self.leave_idle(address);
            self.stats.reserved -= self.block(address).bytes;
            evicted.extend(self.by_address.remove_entry(&address));
        }
        evicted
    }

    fn forget(&mut self, gpu: &Gpu) {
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

impl PinnedCache {
    pub fn new(any_capturing: fn() -> bool) -> Self {
        Self { any_capturing, blocks: Mutex::default(), releasing: Mutex::default() }
    }

    /// `requested` must not be 0.
    pub fn allocate(&'static self, gpu: &'static Gpu, requested: usize) -> Result<usize> {
        let refusal = || {
            let MemoryStats { allocated, pending, .. } = self.stats();
            let (requested, allocated, pending) = (Bytes(requested), Bytes(allocated), Bytes(pending));
            Error::out_of_memory(format_args!(
                "requested {requested} of pinned memory; allocated {allocated}, pending {pending}"
            ))
        };
        let bytes = size_class(requested).ok_or_else(refusal)?;
        let reuse = |blocks: &mut Blocks| {
            blocks.settle();
            blocks.take_idle(bytes)
        };
        if let Some(address) = self.trimming_after(reuse) {
            return Ok(address);
        }
        let _scope = gpu.enter_beside_captures()?;
        let mut pinned = gpu.driver.allocate_pinned(bytes);
        if pinned == Err(Code::OUT_OF_MEMORY) && !(self.any_capturing)() {
            self.release_all();
            pinned = gpu.driver.allocate_pinned(bytes);
        }
        let address = pinned.map_err(|code| if code == Code::OUT_OF_MEMORY { refusal() } else { code.into() })?;
        let blocks = &mut *self.blocks.hold();
        // The driver reuses the addresses of a context that was reset.
        if let Some(stale) = blocks.by_address.get(&address).map(|block| block.gpu) {
            blocks.forget(stale);
        }
        blocks
            .by_address
            .insert(address, Block { gpu, bytes, live: true, captured: false, tickets: Vec::new(), idle_since: 0 });
        blocks.stats.reserved += bytes;
        blocks.stats.peak_reserved = blocks.stats.peak_reserved.max(blocks.stats.reserved);
        blocks.stats.driver_allocations += 1;
        Ok(blocks.hand_out(address))
    }

    /// Tells whether `address` was a live block.
    pub fn free(&'static self, address: usize) -> bool {
        self.trimming_after(|blocks| {
            let Some(block) = blocks.by_address.get_mut(&address).filter(|block| block.live) else { return false };
            block.live = false;
            blocks.stats.allocated -= block.bytes;
            blocks.stats.pending += block.bytes;
            if std::mem::take(&mut block.captured) {
                blocks.held.push(address)
            } else {
                blocks.route(address)
            }
            true
        })
    }

    /// Whether `address` lies in any block, live or not.
    pub fn holds(&self, address: usize) -> bool {
        self.blocks
            .hold()
            .by_address
            .range(..=address)
            .next_back()
            .is_some_and(|(start, block)| address - start < block.bytes)
    }

    /// Keeps the live block that holds `address` from reuse until the work now queued on `lane` is
    /// complete. Other addresses are ignored.
    pub fn record_use(&self, address: usize, lane: &'static Lane) {
        let mut blocks = self.blocks.hold();
        let Some((start, block)) = blocks.by_address.range_mut(..=address).next_back() else { return };
        if !block.live || address - start >= block.bytes {
            return;
        }
        if lane.is_capturing() {
            block.captured = true;
            return;
        }
        let ticket = lane.ticket();
        ticket.fence();
        block.tickets.retain(|earlier| !earlier.lane.is(lane));
        block.tickets.push(ticket);
    }

    /// A driver free waits for the device, so another thread does it.
    fn trimming_after<T>(&'static self, change: impl FnOnce(&mut Blocks) -> T) -> T {
        let blocks = &mut *self.blocks.hold();
        let outcome = change(blocks);
        if blocks.stats.cached > IDLE_LIMIT_BYTES && !blocks.trimming {
            blocks.trimming = std::thread::Builder::new().name("thc-trim".into()).spawn(|| self.trim()).is_ok();
        }
        outcome
    }

    fn trim(&self) {
        loop {
            // A driver free would break the capture.
            while (self.any_capturing)() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            let _releasing = self.releasing.hold();
            let mut blocks = self.blocks.hold();
            let evicted = blocks.evict(IDLE_LIMIT_BYTES);
            blocks.trimming = !evicted.is_empty();
            drop(blocks);
            if evicted.is_empty() {
                return;
            }
            Self::release(evicted);
        }
    }

    fn release(evicted: Vec<(usize, Block)>) {
        for (address, Block { gpu, .. }) in evicted.into_iter().take_while(|_| process::is_running()) {
            let free = || {
                gpu.enter_beside_captures().and_then(|_scope| free_lock::holding(|| gpu.driver.free_pinned(address)))
            };
            // Nobody else knows of the block any more, so a passing failure gets a second try.
            let _ = free().or_else(|_| free());
        }
    }

    fn release_all(&self) {
        let _releasing = self.releasing.hold();
        let mut tickets: Vec<_> = {
            let blocks = self.blocks.hold();
            blocks.by_address.values().filter(|block| !block.live).flat_map(|block| block.tickets.clone()).collect()
        };
        tickets.retain(|ticket| !ticket.poll());
        tickets.iter().filter(|ticket| !ticket.is_done()).for_each(|ticket| ticket.lane.synchronize_context());
        let evicted = {
            let mut blocks = self.blocks.hold();
            blocks.settle();
            blocks.evict(0)
        };
        Self::release(evicted);
    }

    /// Gives the driver everything that is not live. Does nothing during a capture.
    pub fn empty(&self) {
        if (self.any_capturing)() {
            return;
        }
        let mut blocks = self.blocks.hold();
        std::mem::take(&mut blocks.held).into_iter().for_each(|address| blocks.route(address));
        drop(blocks);
        self.release_all();
    }

    /// After a reset of `gpu`, which freed its blocks.
    pub fn forget(&self, gpu: &Gpu) {
        self.blocks.hold().forget(gpu);
    }

    pub fn stats(&'static self) -> MemoryStats {
        self.trimming_after(|blocks| {
            blocks.settle();
            blocks.stats
        })
    }
}
