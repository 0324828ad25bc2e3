//! The caching allocator of pinned host memory. Blocks are reused whole, on any stream.

mod allowance;
mod blocks;

use super::MemoryStats;
use super::lane::{Lane, LanePoint};
use super::pending_queue::Awaited;
use crate::driver::{Allocation, Code, ContextLife, PinnedMemory, free_lock, process};
use crate::error::{Bytes, Error, Result};
use crate::sync::{Lock, Ranked, rank};
use blocks::Blocks;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How often the trimming thread looks whether it may give a block back.
const TRIM_INTERVAL: Duration = Duration::from_millis(20);
const LEAST_BYTES: usize = 512;

pub struct PinnedCache {
    /// Whether any stream that we know of is being captured.
    any_capturing: fn() -> bool,
    /// Whether every stream that we know of has run all its work.
    are_streams_idle: fn() -> bool,
    started: Instant,
    /// Lets a program that does not use this cache skip the lock.
    has_had_blocks: AtomicBool,
    blocks: Ranked<Blocks, { rank::PINNED_BLOCKS }>,
    /// Held while blocks go back to the driver.
    releasing: Ranked<(), { rank::PINNED_RELEASE }>,
}

/// A live block whose bytes the CPU can use. It is freed when dropped.
pub struct PinnedLoan {
    cache: &'static PinnedCache,
    address: usize,
    /// `None` only during the drop.
    memory: Option<PinnedMemory>,
}

impl PinnedLoan {
    pub fn address(&self) -> usize {
        self.address
    }

    /// At least as many as were asked for. No copy may be writing them.
    pub fn bytes(&self) -> &[u8] {
        self.memory.as_ref().expect("kept until the drop").bytes()
    }

    /// At least as many as were asked for. No copy may be running on them.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.as_mut().expect("kept until the drop").bytes_mut()
    }
}

impl Drop for PinnedLoan {
    fn drop(&mut self) {
        if !process::is_running() {
            return;
        }
        self.cache.trimming_after(|blocks| {
            // After a reset the address may be another block's, whose place is not empty.
            if let Some(place @ None) = blocks.memory_of(self.address) {
                *place = self.memory.take();
                blocks.free(self.address, |_| None);
            }
        });
    }
}

/// 64 sizes to a doubling, so at most 1.6% more is pinned than was asked for.
fn size_class(bytes: usize) -> Option<usize> {
    bytes.checked_next_multiple_of(((1 << bytes.max(1).ilog2()) / 64).max(LEAST_BYTES))
}

impl PinnedCache {
    pub fn new(any_capturing: fn() -> bool, are_streams_idle: fn() -> bool) -> Self {
        Self {
            any_capturing,
            are_streams_idle,
            started: Instant::now(),
            has_had_blocks: AtomicBool::new(false),
            blocks: Ranked::default(),
            releasing: Ranked::default(),
        }
    }

    /// `requested` must not be 0.
    pub fn allocate(&'static self, life: &'static ContextLife, requested: usize) -> Result<usize> {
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
            blocks.take_idle(bytes, life)
        };
        if let Some(address) = self.trimming_after(reuse) {
            return Ok(address);
        }
        let entered = life.enter_beside_captures()?;
        let mut pinned = PinnedMemory::allocate(&entered, bytes);
        if matches!(pinned, Err(Code::OUT_OF_MEMORY)) {
            self.release_all();
            pinned = PinnedMemory::allocate(&entered, bytes);
        }
        let memory = pinned.map_err(|code| if code == Code::OUT_OF_MEMORY { refusal() } else { code.into() })?;
        self.has_had_blocks.store(true, Relaxed);
        Ok(self.blocks.hold().add_live(life, memory, bytes))
    }

    /// As `allocate`, for the library's own use of the bytes.
    pub fn lend(&'static self, life: &'static ContextLife, requested: usize) -> Result<PinnedLoan> {
        let address = self.allocate(life, requested)?;
        let memory = self.blocks.hold().memory_of(address).and_then(Option::take).ok_or(Code::CONTEXT_DESTROYED)?;
        Ok(PinnedLoan { cache: self, address, memory: Some(memory) })
    }

    /// Tells whether `address` was a live block.
    pub fn free(&'static self, address: usize, branch_of: fn(&'static Lane) -> Option<&'static Lane>) -> bool {
        self.trimming_after(|blocks| blocks.free(address, branch_of))
    }

    #[inline]
    pub fn has_had_blocks(&self) -> bool {
        self.has_had_blocks.load(Relaxed)
    }

    /// Whether `address` lies in any block, live or not.
    pub fn holds(&self, address: usize) -> bool {
        self.blocks.hold().containing(address).is_some()
    }

    /// Keeps the live block that holds `address` from reuse until the work that is queued on `lane` before its free is
    /// complete, or if that is a branch, until its graph is gone. False for other addresses.
    pub fn add_user_of(&self, address: usize, lane: &'static Lane) -> bool {
        self.has_had_blocks() && self.blocks.hold().add_user(address, lane)
    }

    /// A driver free waits for the device, so another thread does it.
    fn trimming_after<T>(&'static self, change: impl FnOnce(&mut Blocks) -> T) -> T {
        let blocks = &mut *self.blocks.hold();
        let outcome = change(blocks);
        if blocks.stats.cached > blocks.allowance.lasting_bytes() && !blocks.trimming {
            blocks.trimming = std::thread::Builder::new().name("thc-trim".into()).spawn(|| self.trim()).is_ok();
        }
        outcome
    }

    /// While a driver free waits for running work, every launch in the process waits with it. So blocks go back one at a
    /// time, and only when no stream has work and no collective is being launched.
    fn trim(&self) {
        while process::is_running() {
            let is_over_allowance = {
                let blocks = &mut *self.blocks.hold();
                blocks.trimming = blocks.stats.cached > blocks.allowance.lasting_bytes();
                if !blocks.trimming {
                    return;
                }
                blocks.allowance.age(self.started.elapsed());
                blocks.stats.cached > blocks.allowance.bytes()
            };
            if is_over_allowance && !(self.any_capturing)() && !free_lock::is_taken() && (self.are_streams_idle)() {
                self.release_oldest();
            } else {
                std::thread::sleep(TRIM_INTERVAL);
            }
        }
    }

    fn release_oldest(&self) {
        let _releasing = self.releasing.hold();
        let evicted = {
            let blocks = &mut *self.blocks.hold();
            let before = blocks.stats.cached;
            let evicted = blocks.evict_oldest();
            blocks.allowance.note_trimmed(before - blocks.stats.cached);
            evicted
        };
        Self::release(evicted.into_iter().collect());
    }

    fn release(evicted: Vec<PinnedMemory>) {
        for memory in evicted {
            if process::is_running() {
                memory.free();
            }
        }
    }

    fn release_all(&self) {
        let _releasing = self.releasing.hold();
        let mut points = self.blocks.hold().awaited();
        points.retain(|point| !point.poll());
        for point in LanePoint::latest_of(points.iter().copied()) {
            if !point.has_passed() {
                let _ = point.lane.wait_for_context();
            }
        }
        if let Some(held) = points.iter().find(|point| point.is_held()) {
            held.lane.life().driver.wait_for_graph_flags();
        }
        let evicted = {
            let mut blocks = self.blocks.hold();
            blocks.settle();
            std::iter::from_fn(|| blocks.evict_oldest()).collect()
        };
        Self::release(evicted);
    }

    /// Gives the driver everything that is neither live nor held. Does nothing during a capture.
    pub fn empty(&self) {
        if !(self.any_capturing)() {
            self.release_all();
        }
    }

    /// 0 follows the program's recent peak.
    pub fn set_idle_limit(&'static self, bytes: usize) {
        self.trimming_after(|blocks| blocks.allowance.limit_bytes = bytes);
    }

    /// Once `life` is gone. Gives its blocks that were not live, which a green context leaves behind.
    pub fn forget(&self, life: &ContextLife) -> Vec<Allocation> {
        self.blocks.hold().forget(life)
    }

    pub fn stats(&'static self) -> MemoryStats {
        self.trimming_after(|blocks| {
            blocks.settle();
            MemoryStats { graphs: blocks.held_bytes(), ..blocks.stats }
        })
    }
}
