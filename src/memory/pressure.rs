//! Running out of memory: ever more costly ways to serve a request.

use super::UNIT_BYTES;
use super::arena::{Block, Class};
use super::cache::Cache;
use super::lane::{Kind, Lane, Ticket};
use super::refill::{Donors, Growth, Request};
use super::release::Commons;
use crate::config::AllocatorMode;
use crate::driver::Status;
use crate::error::Result;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Lock, pause};

/// Other threads may take what one round has released.
const ROUNDS: usize = 3;

impl Cache {
    /// The context must be current, beside captures.
    pub(super) fn allocate_under_pressure(&'static self, request: Request) -> Result<usize> {
        for _ in 0..ROUNDS {
            if self.allocated_bytes() + request.bytes > self.capacity_bytes.load(Relaxed) {
                break;
            }
            self.drain_every_shelf();
            if let Some(address) = self.wait_for_streams(request)? {
                return Ok(address);
            }
            let _pressure = self.pressure.hold();
            // A synchronise or a driver free would break the capture.
            if request.lane.kind == Kind::Captured || self.lanes.any_capturing() {
                return self.split_any(request).ok_or_else(|| self.out_of_memory(request.requested));
            }
            if let Some(address) = self.release_until_served(request)? {
                return Ok(address);
            }
            // What is left is on streams that we cannot ask, or that reuse it faster than we can look.
            let mut commons = self.gather_all()?;
            let found = self.take_from(&mut commons, request);
            let released = if found.is_none() { self.release(&mut commons, usize::MAX) } else { 0 };
            self.scatter(commons, None);
            match found.map_or_else(|| self.attempt(request), |address| Ok(Growth::Served(address)))? {
                Growth::Served(address) => return Ok(address),
                Growth::Short(_) if released == 0 => break,
                Growth::Short(_) => {}
            }
        }
        Err(self.out_of_memory(request.requested))
    }

    /// Any clean memory will do, and then the least that the driver can give.
    fn attempt(&self, request: Request) -> Status<Growth> {
        if self.reuses_blocks() {
            let from_large_heap = || self.take_merged(Request { class: Class::Large, ..request }, Donors::All);
            let found = self
                .take_merged(request, Donors::All)
                .or_else(|| (request.class == Class::Small).then(from_large_heap)?);
            if let Some(address) = found {
                return Ok(Growth::Served(address));
            }
        }
        self.grow(request, 0)
    }

    /// Even a huge idle segment, when it cannot be exchanged for a small one.
    fn split_any(&self, Request { lane, bytes, .. }: Request) -> Option<usize> {
        let arena = &mut *lane.arena.hold();
        let node = arena.heap(Class::Large).best_fit(bytes, |_| self.reuses_blocks())?;
        Some(self.hand_out(lane, arena, Block { class: Class::Large, node }, bytes))
    }

    /// Tries again as the work that was queued on each stream completes.
    fn wait_for_streams(&'static self, request: Request) -> Status<Option<usize>> {
        for stage in [Self::awaited, Self::awaited_by_free_blocks] {
            let mut tickets = stage(self);
            loop {
                self.catch_up(&tickets);
                self.catch_up(&self.awaited_by_free_blocks());
                self.lanes.all().for_each(|lane| self.settle(lane));
                let pressure = self.pressure.hold();
                // Unmapping does not wait, so pages move before anything is waited for.
                let found = match self.settings.mode {
                    AllocatorMode::Expandable => self.release_until_served(request)?,
                    _ => self.attempt(request)?.address(),
                };
                // Not held while waiting: another request may need only a faster stream.
                drop(pressure);
                if found.is_some() {
                    return Ok(found);
                }
                tickets.retain(|ticket| !ticket.is_done() && ticket.is_fenced());
                if tickets.is_empty() {
                    break;
                }
                pause();
            }
        }
        Ok(None)
    }

    fn awaited_by_free_blocks(&'static self) -> Vec<Ticket> {
        let latest = |lane: &'static Lane| {
            let mut arena = lane.arena.hold();
            let [large, small] = Class::BOTH.map(|class| arena.heap(class).latest_epoch(UNIT_BYTES));
            Ticket { lane, epoch: large.max(small) }
        };
        self.lanes.all().map(latest).filter(|ticket| !ticket.is_done()).collect()
    }

    /// Releases clean memory, no more than it takes.
    fn release_until_served(&'static self, request: Request) -> Status<Option<usize>> {
        loop {
            let short_bytes = match self.attempt(request)? {
                Growth::Served(address) => return Ok(Some(address)),
                Growth::Short(bytes) => bytes,
            };
            let mut commons = Commons::default();
            self.gather(&mut commons, Lane::clean);
            let released = self.release(&mut commons, short_bytes);
            self.scatter(commons, None);
            if released == 0 {
                return Ok(None);
            }
        }
    }

    fn take_from(&self, commons: &mut Commons, request: Request) -> Option<usize> {
        let heap = &mut commons.heaps[request.class as usize];
        let fit = self.best_fit(heap, request.class, request.bytes, |_| self.reuses_blocks())?;
        self.adopt_and_take(request, [heap.surrender_whole(fit)])
    }
}
