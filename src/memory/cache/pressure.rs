//! Running out of memory: ever more costly ways to serve a request.

use super::Cache;
use super::refill::{Donors, Growth, Request};
use super::release::Gathered;
use crate::config::AllocatorMode;
use crate::driver::{BesideCaptures, Status};
use crate::error::Result;
use crate::memory::Class;
use crate::memory::UNIT_BYTES;
use crate::memory::lane::arena::Block;
use crate::memory::lane::{Lane, LaneKind, LanePoint};
use crate::memory::pending_queue::Awaited;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Lock, pause};

/// Other threads may take what one round has released.
const ROUNDS: usize = 3;

impl Cache {
    pub(super) fn allocate_under_pressure(&'static self, entered: &BesideCaptures, request: Request) -> Result<usize> {
        for _ in 0..ROUNDS {
            if self.allocated_bytes() + request.bytes > self.capacity_bytes.load(Relaxed) {
                break;
            }
            self.drain_every_shelf();
            if let Some(address) = self.wait_for_streams(entered, request)? {
                return Ok(address);
            }
            let _pressure = self.pressure.hold();
            // A synchronise or a driver free would break the capture.
            if request.lane.kind == LaneKind::Captured || self.lanes.any_capturing() {
                return self.split_any(request).ok_or_else(|| self.out_of_memory(request.requested));
            }
            if let Some(address) = self.release_until_served(entered, request)? {
                return Ok(address);
            }
            // What is left is on streams that we cannot ask, or that reuse it faster than we can look.
            let mut gathered = self.gather_all(entered)?;
            let found = self.take_from(&mut gathered, request);
            let released = if found.is_none() { self.release(&mut gathered, usize::MAX) } else { 0 };
            self.scatter(gathered, None);
            match found.map_or_else(|| self.attempt(entered, request), |address| Ok(Growth::Served(address)))? {
                Growth::Served(address) => return Ok(address),
                Growth::Short(_) if released == 0 => break,
                Growth::Short(_) => {}
            }
        }
        Err(self.out_of_memory(request.requested))
    }

    /// Any clean memory will do, and then the least that the driver can give.
    fn attempt(&self, entered: &BesideCaptures, request: Request) -> Status<Growth> {
        if self.reuses_blocks() {
            let from_large_heap = || self.take_merged(Request { class: Class::Large, ..request }, Donors::All);
            let found = self
                .take_merged(request, Donors::All)
                .or_else(|| (request.class == Class::Small).then(from_large_heap)?);
            if let Some(address) = found {
                return Ok(Growth::Served(address));
            }
        }
        self.grow(entered, request, 0)
    }

    /// Even a huge idle segment, when it cannot be exchanged for a small one.
    fn split_any(&self, Request { lane, bytes, .. }: Request) -> Option<usize> {
        let arena = &mut *lane.arena.hold();
        let node = arena.heap(Class::Large).best_fit(bytes, |_| self.reuses_blocks())?;
        Some(self.hand_out(lane, arena, Block { class: Class::Large, node }, bytes))
    }

    /// Tries again as the work that was queued on each stream completes.
    fn wait_for_streams(&'static self, entered: &BesideCaptures, request: Request) -> Status<Option<usize>> {
        for stage in [Self::awaited, Self::awaited_by_free_blocks] {
            let mut points = stage(self);
            loop {
                self.catch_up(&points);
                self.catch_up(&self.awaited_by_free_blocks());
                self.lanes.all().for_each(|lane| self.settle(lane));
                let pressure = self.pressure.hold();
                // Unmapping does not wait, so pages move before anything is waited for.
                let found = match self.settings.mode {
                    AllocatorMode::Expandable => self.release_until_served(entered, request)?,
                    _ => self.attempt(entered, request)?.address(),
                };
                // Not held while waiting: another request may need only a faster stream.
                drop(pressure);
                if found.is_some() {
                    return Ok(found);
                }
                points.retain(|point| !point.has_passed() && point.is_fenced());
                if points.is_empty() {
                    break;
                }
                pause();
            }
        }
        Ok(None)
    }

    fn awaited_by_free_blocks(&'static self) -> Vec<LanePoint> {
        let latest = |lane: &'static Lane| {
            let mut arena = lane.arena.hold();
            let [large, small] = Class::BOTH.map(|class| arena.heap(class).latest_epoch(UNIT_BYTES));
            LanePoint { lane, epoch: large.max(small) }
        };
        self.lanes.all().map(latest).filter(|point| !point.has_passed()).collect()
    }

    /// Releases clean memory, no more than it takes.
    fn release_until_served(&'static self, entered: &BesideCaptures, request: Request) -> Status<Option<usize>> {
        loop {
            let short_bytes = match self.attempt(entered, request)? {
                Growth::Served(address) => return Ok(Some(address)),
                Growth::Short(bytes) => bytes,
            };
            let mut gathered = Gathered::default();
            self.gather(&mut gathered, Lane::clean);
            let released = self.release(&mut gathered, short_bytes);
            self.scatter(gathered, None);
            if released == 0 {
                return Ok(None);
            }
        }
    }

    fn take_from(&self, gathered: &mut Gathered, request: Request) -> Option<usize> {
        let heap = &mut gathered.heaps[request.class as usize];
        let fit = self.best_fit(heap, request.class, request.bytes, |_| self.reuses_blocks())?;
        self.adopt_and_take(request, [heap.surrender_whole(fit)])
    }
}
