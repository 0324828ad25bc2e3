//! The caching allocator of pinned host memory. An idle block serves any stream.

mod allowance;
mod blocks;

use super::lane::{Lane, LanePoint};
use super::{ADDRESS_LIMIT, MemoryStats, UNIT_BYTES};
use crate::driver::{Allocation, Code, ContextLife, PinnedBytes, PinnedMemory, RawStream, free_lock, process};
use crate::error::{Bytes, Error, Result};
use crate::sync::{Lock, Ranked, rank};
use blocks::{Blocks, LiveBlock};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How often the trimming thread looks whether it may give a segment back.
const TRIM_INTERVAL: Duration = Duration::from_millis(20);
/// Only a wait for the device frees blocks that were recorded on raw streams. Less than this is not worth one.
const LEAST_STRANDED_BYTES: usize = 32 << 20;

pub struct PinnedCache {
    /// Whether every stream that we know of has run all its work, and none is being captured.
    are_streams_idle: fn() -> bool,
    /// As in the settings of a device's cache.
    notice_resets: fn(),
    started: Instant,
    /// Lets a program that does not use this cache skip the lock.
    has_had_blocks: AtomicBool,
    blocks: Ranked<Blocks, { rank::PINNED_BLOCKS }>,
    /// Held while segments go back to the driver.
    releasing: Ranked<(), { rank::PINNED_RELEASE }>,
}

/// A live block whose bytes the CPU can use. It is freed when dropped.
pub struct PinnedLoan {
    cache: &'static PinnedCache,
    memory: PinnedBytes,
}

impl PinnedLoan {
    pub fn address(&self) -> usize {
        self.memory.address()
    }

    /// No copy may be writing them.
    pub fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// No copy may be running on them.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.bytes_mut()
    }
}

impl Drop for PinnedLoan {
    fn drop(&mut self) {
        if process::is_running() {
            let address = self.memory.address();
            // After a reset the address may be another block's.
            self.cache.trimming_after(|blocks| {
                blocks.segment_at(address).is_some_and(|segment| self.memory.give_back_to(segment))
                    && blocks.free(address)
            });
        }
    }
}

/// The library's own work on a pinned block and a raw stream. Drop it once that is queued, while the stream is alive.
pub struct PinnedUse {
    pub cache: &'static PinnedCache,
    pub address: usize,
    pub lane: &'static Lane,
    pub stream: RawStream,
}

impl Drop for PinnedUse {
    fn drop(&mut self) {
        let fenced = self.lane.life().enter().and_then(|entered| self.lane.fenced_point(&entered, self.stream));
        if let Some(LiveBlock { points, .. }) = self.cache.blocks.hold().live_at(self.address) {
            *points = LanePoint::latest_of(points.drain(..).chain([fenced.unwrap_or(self.lane.point())])).into();
        }
    }
}

impl PinnedCache {
    pub fn new(are_streams_idle: fn() -> bool, notice_resets: fn()) -> Self {
        let (has_had_blocks, blocks, releasing) = Default::default();
        Self { are_streams_idle, notice_resets, started: Instant::now(), has_had_blocks, blocks, releasing }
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
        let bytes = (requested < ADDRESS_LIMIT).then(|| requested.next_multiple_of(UNIT_BYTES)).ok_or_else(refusal)?;
        let reuse = || {
            self.trimming_after(|blocks| {
                blocks.settle();
                blocks.take_idle(bytes, life)
            })
        };
        if let Some(address) = reuse().or_else(|| self.wait_for_stranded(bytes).then(reuse)?) {
            return Ok(address);
        }
        (self.notice_resets)();
        let entered = life.enter_beside_captures()?;
        // An exact segment would be outgrown too.
        let generous_bytes = if self.blocks.hold().has_outgrown(bytes) { 2 * bytes } else { bytes };
        let mut pinned = PinnedMemory::allocate(&entered, generous_bytes);
        if matches!(pinned, Err(Code::OUT_OF_MEMORY)) {
            self.empty();
            pinned = PinnedMemory::allocate(&entered, bytes);
        }
        let segment = pinned.map_err(|code| if code == Code::OUT_OF_MEMORY { refusal() } else { code.into() })?;
        self.has_had_blocks.store(true, Relaxed);
        Ok(self.blocks.hold().add_and_take(segment, bytes))
    }

    /// Tells whether there was enough to wait for.
    fn wait_for_stranded(&self, request_bytes: usize) -> bool {
        let is_stranded =
            |point: LanePoint| point.lane.is_raw() && !point.has_passed() && point.fence_number().is_none();
        let is_worth_it = self.blocks.hold().pending_bytes(is_stranded) >= LEAST_STRANDED_BYTES.max(2 * request_bytes);
        if is_worth_it {
            self.wait_for_pending(is_stranded);
        }
        is_worth_it
    }

    fn wait_for_pending(&self, counts: impl Fn(LanePoint) -> bool) {
        let points: Vec<_> = self.blocks.hold().pending.iter().flat_map(|(_, points)| points).copied().collect();
        for point in LanePoint::latest_of(points.into_iter().filter(|point| counts(*point))) {
            if !point.poll() && point.lane.wait_for_context().is_ok() && point.is_held() {
                point.lane.life().driver.wait_for_graph_flags();
            }
        }
    }

    /// As `allocate`, for the library's own use of the bytes.
    pub fn lend(&'static self, life: &'static ContextLife, requested: usize) -> Result<PinnedLoan> {
        let address = self.allocate(life, requested)?;
        let memory =
            self.blocks.hold().segment_at(address).and_then(|segment| segment.lend(address..address + requested));
        Ok(PinnedLoan { cache: self, memory: memory.ok_or(Code::CONTEXT_DESTROYED)? })
    }

    /// Tells whether `address` was a live block.
    pub fn free(&'static self, address: usize) -> bool {
        self.trimming_after(|blocks| blocks.free(address))
    }

    #[inline]
    pub fn has_had_blocks(&self) -> bool {
        self.has_had_blocks.load(Relaxed)
    }

    /// Whether `address` lies in any block, live or not.
    pub fn holds(&self, address: usize) -> bool {
        self.has_had_blocks() && self.blocks.hold().segment_at(address).is_some()
    }

    /// Keeps the live block that holds `address` from reuse until the work that is queued on `lane` before its free is
    /// complete, or if that is a branch, until its graph is gone. False for other addresses.
    pub fn add_user_of(&self, address: usize, lane: &'static Lane) -> bool {
        self.has_had_blocks() && self.blocks.hold().live_at(address).map(|block| block.users.add(lane)).is_some()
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

    /// While a driver free waits for running work, every launch in the process waits with it. So segments go back one at
    /// a time, and only when no stream has work and no collective is being launched.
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
            if is_over_allowance && !free_lock::is_taken() && (self.are_streams_idle)() && self.release_one() {
                self.blocks.hold().allowance.note_trimmed();
            } else {
                std::thread::sleep(TRIM_INTERVAL);
            }
        }
    }

    /// False if no segment is idle.
    fn release_one(&self) -> bool {
        let _releasing = self.releasing.hold();
        let evicted = self.blocks.hold().evict();
        evicted
            .filter(|_| process::is_running())
            .map(|segment| Arc::into_inner(segment).map(PinnedMemory::free))
            .is_some()
    }

    /// Gives the driver every segment in which nothing is live or held.
    pub fn empty(&self) {
        self.wait_for_pending(|_| true);
        self.blocks.hold().settle();
        while self.release_one() {}
    }

    /// 0 follows the program's recent peak.
    pub fn set_idle_limit(&'static self, bytes: usize) {
        self.trimming_after(|blocks| blocks.allowance.limit_bytes = bytes);
    }

    /// Once `life` is gone. Gives its segments that had no live block, which a green context leaves behind.
    pub fn forget(&self, life: &ContextLife) -> Vec<Allocation> {
        self.blocks.hold().forget(life)
    }

    pub fn stats(&'static self) -> MemoryStats {
        self.trimming_after(|blocks| {
            blocks.settle();
            MemoryStats { graphs: blocks.pending_bytes(LanePoint::is_held), ..blocks.stats }
        })
    }
}
