//! Taking memory from the driver within the limit, and the policy for segments. No lock is held during a driver call.

use super::survey::Survey;
use super::{Cache, Request, SHARED_SEGMENT_BYTES};
use crate::config::CacheMode;
use crate::driver::{Allocation, BesideCaptures, Code, PAGE_BYTES, Status, free_lock};
use crate::error::Result;
use crate::memory::extent::{Backing, Extent};
use crate::memory::source::{Segment, Zone};
use crate::memory::{ADDRESS_LIMIT, Class, SMALL_BYTES, UNIT_BYTES};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;

/// Less outgrown memory than this is not worth a wait for the device.
const LEAST_OUTGROWN_BYTES: usize = 256 << 20;

/// What came of asking the driver.
#[derive(Clone, Copy)]
pub enum Growth<T = usize> {
    Served(T),
    /// This many bytes must be given back first.
    Short(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Ordinary,
    /// It may use the room that was made for it.
    Starved,
}

impl Cache {
    /// Has `acquire` take `bytes` from the driver, if the limit allows.
    pub(in crate::memory) fn within_limit<T>(
        &self,
        bytes: usize,
        standing: Standing,
        acquire: impl FnOnce() -> Status<T>,
    ) -> Status<Growth<T>> {
        let mut ceiling = self.capacity_bytes.load(Relaxed);
        if standing == Standing::Ordinary {
            ceiling = ceiling.min(self.turns.ceiling_for_others());
        }
        if let Err(short) = self.counters.promise(bytes, ceiling) {
            return Ok(Growth::Short(short));
        }
        match acquire() {
            Ok(acquired) => {
                self.counters.grew(bytes);
                Ok(Growth::Served(acquired))
            }
            Err(code) => {
                self.counters.withdraw_promise(bytes);
                if code == Code::OUT_OF_MEMORY { Ok(Growth::Short(bytes)) } else { Err(code) }
            }
        }
    }

    /// By the least that the driver can give.
    pub(super) fn grow(
        &'static self,
        entered: &BesideCaptures,
        request: Request,
        lendable: &Survey,
        standing: Standing,
    ) -> Result<Growth> {
        Ok(match self.settings.mode {
            CacheMode::Expandable => self.grow_by_pages(entered, request, lendable, standing)?,
            CacheMode::Caching => {
                self.grow_by_segment(entered, request, request.bytes.next_multiple_of(PAGE_BYTES), standing)?
            }
        })
    }

    /// With a segment that later requests can share too, where there is room for that.
    pub(super) fn grow_generously(
        &'static self,
        entered: &BesideCaptures,
        request: Request,
        lendable: &Survey,
    ) -> Result<Growth> {
        if self.settings.mode == CacheMode::Caching && request.class == Class::Large {
            let outgrown_bytes = self.release_outgrown(entered, request)?;
            let bytes = self.generous_bytes(request, outgrown_bytes);
            if bytes > request.bytes.next_multiple_of(PAGE_BYTES)
                && let served @ Growth::Served(_) = self.grow_by_segment(entered, request, bytes, Standing::Ordinary)?
            {
                return Ok(served);
            }
        }
        self.grow(entered, request, lendable, Standing::Ordinary)
    }

    fn generous_bytes(&self, request: Request, outgrown_bytes: usize) -> usize {
        let bytes = request.bytes;
        let spare_bytes = self.capacity_bytes.load(Relaxed) / 32 / PAGE_BYTES * PAGE_BYTES;
        let shared = if bytes < SHARED_SEGMENT_BYTES / 2 { SHARED_SEGMENT_BYTES.min(spare_bytes) } else { 0 };
        // A graph's outgrown segments cannot go back. Once they are a quarter of the cache, new ones must last longer.
        if request.lane.is_branch() && outgrown_bytes >= bytes.max(self.counters.reserved() / 4) {
            return (4 * bytes).next_multiple_of(PAGE_BYTES).max(shared);
        }
        // Idle segments that are all too small mean that sizes are growing, and an exact one would be
        // outgrown too. Doubling wastes nothing if more requests of the same size follow instead.
        // Streams that run side by side would each double for themselves, so they do not.
        let doubles =
            2 * bytes > shared && bytes <= spare_bytes && outgrown_bytes >= 2 * bytes && !self.is_any_lane_busy();
        if doubles { (2 * bytes).next_multiple_of(PAGE_BYTES) } else { shared }
    }

    /// Gives the outgrown segments back once they come to half of the rest. That waits for the device, but it ends: each
    /// time, smaller segments make way for a larger one. Gives the outgrown bytes that are left.
    fn release_outgrown(&'static self, entered: &BesideCaptures, request: Request) -> Status<usize> {
        let survey = Survey::of_free(self.lanes.all(), &[Class::Large], UNIT_BYTES, request.lane);
        let mut outgrown = survey.runs(|_| true);
        outgrown.retain(|run| {
            run.is_whole_segment() && run.bytes < request.bytes && run.backing != Backing::ReservedSegment
        });
        let bytes: usize = outgrown.iter().map(|segment| segment.bytes).sum();
        let rest_bytes = self.counters.reserved().saturating_sub(bytes) + request.bytes;
        let least_bytes = LEAST_OUTGROWN_BYTES.min(self.capacity_bytes.load(Relaxed) / 8);
        if bytes < rest_bytes / 2 || bytes < least_bytes {
            return Ok(bytes);
        }
        // Nothing forces this wait. So it must not hold up a capture, which a raw stream may be in, nor risk a deadlock.
        let may_be_capturing = request.lane.is_branch() || self.lanes.any_capturing() || self.lanes.any_raw();
        if self.keeps_thc_rules() || may_be_capturing || free_lock::is_taken() {
            return Ok(bytes);
        }
        self.counters.count_host_wait();
        let claims = self.claim_each(&survey, outgrown.iter().map(Extent::addresses).collect());
        Ok(bytes - self.release_claimed(entered, claims)?)
    }

    fn grow_by_segment(
        &self,
        entered: &BesideCaptures,
        request: Request,
        bytes: usize,
        standing: Standing,
    ) -> Status<Growth> {
        let is_first = request.class == Class::Large && self.allocated_bytes() <= SMALL_BYTES;
        let backing = if is_first { Backing::FirstSegment } else { Backing::Segment };
        Ok(match self.within_limit(bytes, standing, || self.new_segment(entered, bytes, backing))? {
            Growth::Served(segment) => Growth::Served(self.adopt_and_take(request, segment, 0).expect("it fits")),
            Growth::Short(bytes) => Growth::Short(bytes),
        })
    }

    fn new_segment(&self, entered: &BesideCaptures, bytes: usize, backing: Backing) -> Status<Extent> {
        let driver = entered.driver();
        // CUDA promises only half of our alignment. A free waits for the device, so that is found out only once.
        static NEEDS_SLACK: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        let has_slack = NEEDS_SLACK.load(Relaxed);
        let base = driver.allocate(if has_slack { bytes + UNIT_BYTES } else { bytes })?;
        if !has_slack && !base.is_multiple_of(UNIT_BYTES) {
            NEEDS_SLACK.store(true, Relaxed);
            return driver.free(base).and_then(|()| self.new_segment(entered, bytes, backing));
        }
        let address = base.next_multiple_of(UNIT_BYTES);
        if address + bytes > ADDRESS_LIMIT {
            let _ = driver.free(base);
            return Err(Code::NOT_SUPPORTED);
        }
        self.source.hold().add_segment(address, Segment { bytes, allocation: Allocation::at(driver, base) });
        Ok(Extent::segment(address, bytes, backing))
    }

    /// Grows the cache to `bytes`, for any stream to use.
    pub fn reserve(&'static self, bytes: usize) -> Result<()> {
        let missing = bytes.saturating_sub(self.counters.reserved());
        if missing == 0 {
            return Ok(());
        }
        if bytes > self.capacity_bytes.load(Relaxed) {
            return Err(self.out_of_memory(missing));
        }
        let (entered, spare) = (self.life.enter_beside_captures()?, self.lanes.spare());
        (self.settings.notice_resets)();
        // A limit need not be a whole number of pages.
        let missing = missing.next_multiple_of(PAGE_BYTES).min(self.room_bytes() / PAGE_BYTES * PAGE_BYTES);
        let growth = match self.settings.mode {
            _ if missing == 0 => return Ok(()),
            CacheMode::Expandable => {
                self.map_in_any_hole(&entered, Zone::of(spare.id, Class::Large), &self.fresh_pages(missing, false))?
            }
            _ => self.within_limit(missing, Standing::Ordinary, || {
                self.new_segment(&entered, missing, Backing::ReservedSegment)
            })?,
        };
        let Growth::Served(extent) = growth else { return Err(self.out_of_memory(missing)) };
        spare.arena.hold().heap(Class::Large).adopt(extent, 0);
        Ok(())
    }
}
