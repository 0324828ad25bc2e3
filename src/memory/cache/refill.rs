//! A request that its own lane cannot serve: use idle memory of other lanes, or else grow.

use super::Cache;
use crate::config::AllocatorMode;
use crate::driver::{BesideCaptures, Code, PAGE_BYTES, Status};
use crate::error::Result;
use crate::memory::Class;
use crate::memory::heap::{Extent, Node};
use crate::memory::lane::arena::Block;
use crate::memory::lane::{Lane, LanePoint};
use crate::memory::shelf::Shelf;
use crate::memory::source::{Source, releasable};
use crate::memory::{SMALL_BYTES, UNIT_BYTES};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;

/// Large requests under half of this share a segment of this size.
const SHARED_SEGMENT_BYTES: usize = 20 << 20;

#[derive(Clone, Copy)]
pub(super) struct Request {
    pub lane: &'static Lane,
    pub class: Class,
    /// As the caller gave it.
    pub requested: usize,
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Donors {
    /// Lanes that have freed nothing since they were last observed. Two busy lanes that took all of
    /// each other's memory would never settle.
    Quiet,
    All,
}

/// What came of asking the driver.
pub(super) enum Growth {
    Served(usize),
    /// This many bytes must be given back first.
    Short(usize),
}

impl Growth {
    pub fn address(self) -> Option<usize> {
        match self {
            Self::Served(address) => Some(address),
            Self::Short(_) => None,
        }
    }
}

impl Cache {
    #[cold]
    pub(super) fn refill(&'static self, requested: usize, lane: &'static Lane, shelf: Option<&Shelf>) -> Result<usize> {
        let bytes = requested.next_multiple_of(UNIT_BYTES);
        if bytes > self.capacity_bytes.load(Relaxed) {
            return Err(self.out_of_memory(requested));
        }
        let class = if self.reuses_blocks() { Class::for_request(bytes) } else { Class::Large };
        let request = Request { lane, class, requested, bytes };
        let entered = self.life.enter_beside_captures()?;
        if self.reuses_blocks() {
            shelf.filter(|_| bytes <= SMALL_BYTES).inspect(|shelf| self.flush(shelf));
            self.settle_all();
            if let Some(address) = self.take_idle(&entered, request) {
                return Ok(address);
            }
        }
        (self.settings.notice_resets)();
        match self.grow(&entered, request, self.generous_bytes(request))? {
            Growth::Served(address) => Ok(address),
            Growth::Short(_) => self.allocate_under_pressure(&entered, request),
        }
    }

    /// Does not wait for any stream's work.
    fn take_idle(&'static self, entered: &BesideCaptures, request: Request) -> Option<usize> {
        let merged = |donors| if request.class == Class::Large { self.take_merged(request, donors) } else { None };
        let own = self.take_own(request.lane, request.class, request.bytes);
        own.or_else(|| merged(Donors::Quiet)).or_else(|| self.take_clean(request)).or_else(|| {
            self.observe_donors(entered, request);
            self.take_clean(request).or_else(|| merged(Donors::All))
        })
    }

    /// Learns which of the other lanes' free blocks have become clean.
    fn observe_donors(&'static self, entered: &BesideCaptures, request: Request) {
        let least_bytes = if request.class == Class::Small { PAGE_BYTES } else { UNIT_BYTES };
        let mut points = Vec::new();
        for lane in self.lanes.all().filter(|lane| !lane.is(request.lane)) {
            let (clean, epoch) = (lane.clean(), lane.arena.hold().heap(request.class).latest_epoch(least_bytes));
            if epoch > clean && lane.is(self.lanes.default_lane()) && self.lanes.any_blocking() {
                lane.clean_if_idle(entered);
            } else if epoch > clean {
                points.push(LanePoint { lane, epoch });
            }
        }
        self.catch_up(&points);
    }

    /// Moves the best-fitting clean block of another lane here. Small heaps pass only whole pages,
    /// as scraps of them would never merge again.
    fn take_clean(&self, request: Request) -> Option<usize> {
        let Request { lane, class, bytes, .. } = request;
        let _moving = self.source.hold();
        let range_end = self.range_ends[class as usize].load(Relaxed);
        let lendable = |donor: &Lane, node: &Node| {
            node.freed_in <= donor.clean() && (class == Class::Large || releasable(node.extent).is_some())
        };
        let offer = |donor: &Lane| {
            let mut arena = donor.arena.hold();
            let node = self.best_fit(arena.heap(class), class, bytes, |node| lendable(donor, node))?;
            let extent = arena.heap(class).node(node).extent;
            Some((extent.end() == range_end, extent.bytes))
        };
        let donors = self.lanes.all().filter(|donor| !donor.is(lane));
        let (_, donor) = donors.filter_map(|donor| Some((offer(donor)?, donor))).min_by_key(|offer| offer.0)?;
        let extent = {
            let mut arena = donor.arena.hold();
            let heap = arena.heap(class);
            let node = self.best_fit(heap, class, bytes, |node| lendable(donor, node))?;
            match releasable(heap.node(node).extent).filter(|_| class == Class::Small) {
                Some(pages) => heap.surrender(node, pages.start, PAGE_BYTES.min(pages.len())),
                None => heap.surrender_whole(node),
            }
        };
        self.adopt_and_take(request, [extent])
    }

    /// Moves every clean block of the class here, where neighbours from different lanes merge.
    pub(super) fn take_merged(&self, request: Request, donors: Donors) -> Option<usize> {
        let _moving = self.source.hold();
        let mut extents = Vec::new();
        for donor in self.lanes.all().filter(|donor| !donor.is(request.lane)) {
            let mut arena = donor.arena.hold();
            let heap = arena.heap(request.class);
            if donors == Donors::Quiet && heap.latest_epoch(UNIT_BYTES) > donor.clean() {
                continue;
            }
            // A whole segment has no neighbours, and is of use here only if it fits.
            let helps = |extent: Extent| !extent.is_whole_segment() || extent.bytes >= request.bytes;
            let clean = heap.free_blocks(|node| node.freed_in <= donor.clean() && helps(node.extent));
            extents.extend(clean.into_iter().map(|node| heap.surrender_whole(node)));
        }
        self.adopt_and_take(request, extents)
    }

    pub(super) fn adopt_and_take(&self, request: Request, extents: impl IntoIterator<Item = Extent>) -> Option<usize> {
        let Request { lane, class, bytes, .. } = request;
        let arena = &mut *lane.arena.hold();
        extents.into_iter().for_each(|extent| _ = arena.heap(class).adopt(extent, 0));
        let node = self.best_fit(arena.heap(class), class, bytes, |_| true)?;
        Some(self.hand_out(lane, arena, Block { class, node }, bytes))
    }

    /// A segment size that later requests can share too.
    fn generous_bytes(&self, Request { class, bytes, .. }: Request) -> usize {
        if class == Class::Small || self.settings.mode != AllocatorMode::Caching {
            return 0;
        }
        let spare_bytes = self.capacity_bytes.load(Relaxed) / 32;
        let shared = if bytes < SHARED_SEGMENT_BYTES / 2 { SHARED_SEGMENT_BYTES.min(spare_bytes) } else { 0 };
        // Idle segments that are all too small mean that sizes are growing, and an exact one would be
        // outgrown too. Doubling wastes nothing if more requests of the same size follow instead.
        let doubles = 2 * bytes > shared && bytes <= spare_bytes && self.outgrown_bytes(bytes) >= 2 * bytes;
        if doubles { (2 * bytes).next_multiple_of(PAGE_BYTES) } else { shared }
    }

    fn outgrown_bytes(&self, request_bytes: usize) -> usize {
        let is_outgrown = |node: &Node| node.extent.is_whole_segment() && node.extent.bytes < request_bytes;
        let of_lane = |lane: &Lane| -> usize {
            let mut arena = lane.arena.hold();
            let heap = arena.heap(Class::Large);
            heap.free_blocks(is_outgrown).into_iter().map(|node| heap.node(node).extent.bytes).sum()
        };
        self.lanes.all().map(of_lane).sum()
    }

    pub(super) fn grow(&self, entered: &BesideCaptures, request: Request, generous_bytes: usize) -> Status<Growth> {
        let source = &mut *self.source.hold();
        loop {
            let capacity_bytes = self.capacity_bytes.load(Relaxed);
            let Some(plan) = source.plan(self.life, request.lane, request.class, request.bytes, generous_bytes)? else {
                return Ok(Growth::Short(usize::MAX));
            };
            let over_bytes = (self.counters.reserved() + plan.bytes).saturating_sub(capacity_bytes);
            if over_bytes > 0 {
                return Ok(Growth::Short(over_bytes));
            }
            let extent = match self.acquire(entered, source, request, plan) {
                Err(Code::OUT_OF_MEMORY) => return Ok(Growth::Short(plan.bytes)),
                other => other?,
            };
            // Fails only if another thread took the free neighbours that the plan counted on.
            if let Some(address) = self.adopt_and_take(request, [extent]) {
                return Ok(Growth::Served(address));
            }
        }
    }

    pub(super) fn acquire(
        &self,
        entered: &BesideCaptures,
        source: &mut Source,
        request: Request,
        plan: crate::memory::source::Plan,
    ) -> Status<Extent> {
        let extent = source.acquire(entered, request.class, request.requested, plan)?;
        self.counters.grew(extent.bytes);
        self.range_ends[request.class as usize].store(source.range_end(request.class), Relaxed);
        Ok(extent)
    }
}
