//! The caching allocator of pinned host memory. Blocks are reused whole, on any stream.

mod blocks;

use super::lane::Lane;
use super::stats::MemoryStats;
use crate::driver::{Code, Gpu, free_lock, process};
use crate::error::{Bytes, Error, Result};
use crate::sync::Lock;
use blocks::Blocks;
use std::sync::Mutex;

/// The most idle memory that is kept.
const IDLE_LIMIT_BYTES: usize = 1 << 30;
const LEAST_BYTES: usize = 512;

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
        self.blocks.hold().add_live(gpu, address, bytes);
        Ok(address)
    }

    /// Tells whether `address` was a live block.
    pub fn free(&'static self, address: usize) -> bool {
        self.trimming_after(|blocks| blocks.free(address))
    }

    /// Whether `address` lies in any block, live or not.
    pub fn holds(&self, address: usize) -> bool {
        self.blocks.hold().containing(address).is_some()
    }

    /// Keeps the live block that holds `address` from reuse until the work now queued on `lane` is
    /// complete. Other addresses are ignored.
    pub fn record_use(&self, address: usize, lane: &'static Lane) {
        self.blocks.hold().record_use(address, lane);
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

    fn release(evicted: Vec<(usize, &'static Gpu)>) {
        for (address, gpu) in evicted.into_iter().take_while(|_| process::is_running()) {
            let free = || {
                gpu.enter_beside_captures().and_then(|_scope| free_lock::holding(|| gpu.driver.free_pinned(address)))
            };
            // Nobody else knows of the block any more, so a passing failure gets a second try.
            let _ = free().or_else(|_| free());
        }
    }

    fn release_all(&self) {
        let _releasing = self.releasing.hold();
        let mut tickets = self.blocks.hold().awaited();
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
        self.blocks.hold().release_held();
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
