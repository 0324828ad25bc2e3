//! How much to take from the driver.

use super::claim::Claim;
use super::lending::Reach;
use super::survey::Survey;
use super::{Cache, Request, SHARED_SEGMENT_BYTES};
use crate::config::CacheMode;
use crate::driver::{BesideCaptures, PAGE_BYTES, Status, free_lock};
use crate::error::Result;
use crate::memory::counters::Growth;
use crate::memory::extent::{Backing, Extent};
use crate::memory::lane::Lane;
use crate::memory::source::Zone;
use crate::memory::{Class, SMALL_BYTES};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;

/// Less outgrown memory than this is not worth a wait for the device.
const LEAST_OUTGROWN_BYTES: usize = 256 << 20;

impl Cache {
    /// By the least that the driver can give.
    pub(super) fn grow(
        &self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        reach: Reach,
    ) -> Result<Growth> {
        if self.settings.mode() == CacheMode::Caching {
            return Ok(self.grow_by_segment(entered, request, request.bytes)?);
        }
        let Request { lane, class, bytes, .. } = request;
        // Fewer pages are needed behind idle memory.
        let runs =
            survey.runs(|piece| class == Class::Large && reach != Reach::Spared && request.can_take(piece, reach));
        let ends = runs.into_iter().filter(|run| run.end() == self.source.mapped_end(run.address));
        if let Some(end) = ends.max_by_key(|run| run.bytes) {
            self.gather(entered, request, survey, reach, |piece| piece.extent.part(end.addresses()))?;
        }
        let free_around = |hole| lane.arena.hold().heap(class).free_around(hole);
        loop {
            let pages = match self.source.new_pages(entered, Zone::of(lane.id, class), bytes, &free_around)? {
                Growth::Served(pages) => pages,
                Growth::Short(bytes) => return Ok(Growth::Short(bytes)),
            };
            self.note_growing_end(lane, class, pages);
            // Unless another thread has taken a neighbour that was counted on.
            if let Some(address) = request.adopt_and_take(pages, 0) {
                return Ok(Growth::Served(address));
            }
        }
    }

    pub(super) fn note_growing_end(&self, lane: &Lane, class: Class, new_pages: Extent) {
        let end = self.source.mapped_end(new_pages.address);
        lane.arena.hold().heap(class).growing_end = end;
    }

    fn grow_by_segment(&self, entered: &BesideCaptures, request: Request, bytes: usize) -> Status<Growth> {
        let is_first = request.class == Class::Large && self.allocated_bytes() <= SMALL_BYTES;
        let backing = if is_first { Backing::FirstSegment } else { Backing::Segment };
        Ok(match self.source.new_segment(entered, bytes.next_multiple_of(PAGE_BYTES), backing)? {
            Growth::Served(segment) => Growth::Served(request.adopt_and_take(segment, 0).expect("it fits")),
            Growth::Short(bytes) => Growth::Short(bytes),
        })
    }

    /// With a segment that later requests can share too, where there is room for that.
    pub(super) fn grow_generously(
        &self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        reach: Reach,
    ) -> Result<Growth> {
        if self.settings.mode() == CacheMode::Caching && request.class == Class::Large {
            let bytes = self.generous_bytes(request, self.release_outgrown(entered, request, survey, reach)?);
            if bytes > request.bytes.next_multiple_of(PAGE_BYTES)
                && let served @ Growth::Served(_) = self.grow_by_segment(entered, request, bytes)?
            {
                return Ok(served);
            }
        }
        self.grow(entered, request, survey, reach)
    }

    fn generous_bytes(&self, request: Request, outgrown_bytes: usize) -> usize {
        let (bytes, spare_bytes) = (request.bytes, self.counters.capacity() / 32 / PAGE_BYTES * PAGE_BYTES);
        let shared = if bytes < SHARED_SEGMENT_BYTES / 2 { SHARED_SEGMENT_BYTES.min(spare_bytes) } else { 0 };
        // A graph's outgrown segments cannot go back. Once they are a quarter of the cache, new ones must last longer.
        if request.lane.is_branch() && outgrown_bytes >= bytes.max(self.counters.reserved() / 4) {
            return (4 * bytes).max(shared);
        }
        // Idle segments that are all too small mean that sizes are growing, and an exact one would be outgrown too.
        // Doubling wastes nothing if more requests of the same size follow instead. Streams that run side by side give
        // no segment back, so they double from the start.
        let is_growing = outgrown_bytes >= 2 * bytes || request.lane.has_overlapped();
        if is_growing && bytes <= spare_bytes { shared.max(2 * bytes) } else { shared }
    }

    /// Gives the outgrown segments back once they come to half of the rest. That waits for the device, but it ends: each
    /// time, smaller segments make way for a larger one. Gives the outgrown bytes that are left.
    fn release_outgrown(
        &self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        reach: Reach,
    ) -> Status<usize> {
        let mut outgrown = survey.runs(|piece| request.can_take(piece, reach));
        outgrown.retain(|run| {
            run.is_whole_segment() && run.bytes < request.bytes && run.backing != Backing::ReservedSegment
        });
        let bytes: usize = outgrown.iter().map(|segment| segment.bytes).sum();
        let rest_bytes = self.counters.reserved().saturating_sub(bytes) + request.bytes;
        if bytes < rest_bytes / 2 || bytes < LEAST_OUTGROWN_BYTES.min(self.counters.capacity() / 8) {
            return Ok(bytes);
        }
        // Nothing forces this wait. So it must not stop streams that run side by side, nor hold up a capture, which a raw
        // stream may be in, nor risk a deadlock.
        let must_not_wait = self.most_workers.load(Relaxed) > 0 || self.target().is_some();
        let may_be_capturing = || request.lane.is_branch() || self.lanes.any_capturing() || self.lanes.any_raw();
        if self.keeps_thc_rules()
            || may_be_capturing()
            || free_lock::is_taken()
            || (must_not_wait && !self.are_streams_idle())
        {
            return Ok(bytes);
        }
        self.counters.host_waits.fetch_add(u64::from(!must_not_wait), Relaxed);
        Ok(bytes
            - self.release_claimed(entered, Claim::each(survey, outgrown.iter().map(Extent::addresses).collect()))?)
    }

    /// Grows the cache to `bytes`, for any stream to use.
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        let missing = bytes.saturating_sub(self.counters.reserved());
        if missing > 0 && bytes > self.counters.capacity() {
            return Err(self.out_of_memory(missing, 0));
        }
        // A limit need not be a whole number of pages.
        let missing = missing.next_multiple_of(PAGE_BYTES).min(self.room_bytes() / PAGE_BYTES * PAGE_BYTES);
        if missing == 0 {
            return Ok(());
        }
        let (entered, spare, _turn) = (self.life.enter_beside_captures()?, self.lanes.spare(), self.share_turn());
        (self.settings.notice_resets)();
        let growth = match self.settings.mode() {
            CacheMode::Expandable => {
                self.source.new_pages(&entered, Zone::of(spare.id, Class::Large), missing, &|_| (0, 0))?
            }
            CacheMode::Caching => self.source.new_segment(&entered, missing, Backing::ReservedSegment)?,
        };
        self.keep_spare(growth.served().ok_or_else(|| self.out_of_memory(missing, 0))?);
        Ok(())
    }
}
