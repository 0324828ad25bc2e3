//! Growing by mapped pages: where they go, and moving idle ones to where they are needed.
//!
//! # Note: moves and unmaps
//!
//! Driver 580 mishandles this order of calls, even on one thread: map a page at a new address, unmap an older address of
//! it, and give the new one access. A later `cuMemMap` of the page gives an unknown error, and the host's heap may be
//! corrupted. So no page is unmapped during a move, and moves take turns. Mapping fresh pages alone takes no lock.
//! A page that has moved can be given no further access, so its move grants it to every device that may ask later.
//!
//! Undoing a move before it has access is harmless. A request whose move fails is served from fresh pages, which can take
//! a wait on the host, and a growing block is copied, which takes room for both. Where that cannot be had, it is refused.

use super::claim::Claim;
use super::grow::{Growth, Standing};
use super::survey::{Piece, Survey, are_behind};
use super::{Cache, Request};
use crate::driver::{BesideCaptures, Code, PAGE_BYTES, Status};
use crate::error::Result;
use crate::memory::extent::Extent;
use crate::memory::lane::{Lane, LanePoint};
use crate::memory::pending_queue::Points;
use crate::memory::source::mapping::{self, Devices, LARGEST_PAGE_BYTES, Page};
use crate::memory::source::{Retired, Source, Zone};
use crate::memory::{Class, Epoch};
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;
use std::ops::Range;

/// Where to map pages for a request.
struct Plan {
    /// The start of a hole.
    pages: Range<usize>,
    /// The pages, with the idle memory beside them that the request counts on.
    whole: Range<usize>,
}

impl Cache {
    /// The hole is chosen by best fit, as a block there shares its edge pages with fewer live neighbours. Of the ends of
    /// ranges, the one that needs the fewest pages wins. `slack_bytes` more must fit into the hole. `None` when no
    /// addresses are left.
    fn plan(
        &self,
        entered: &BesideCaptures,
        source: &mut Source,
        request: Request,
        lendable: &[Extent],
        slack_bytes: usize,
    ) -> Result<Option<Plan>> {
        let own_zone = Zone::of(request.lane.id, request.class);
        let mut arena = request.lane.arena.hold();
        let heap = arena.heap(request.class);
        let plans = source.holes().filter(|hole| hole.zone.class == request.class).filter_map(|hole| {
            let Range { start, end } = hole.addresses;
            let (own_below, own_above) = heap.free_around(start..end);
            let below =
                lendable.iter().find(|run| run.end() == start).map_or(own_below, |run| run.bytes.max(own_below));
            let above =
                lendable.iter().find(|run| run.address == end).map_or(own_above, |run| run.bytes.max(own_above));
            let needed = request.bytes.saturating_sub(below).max(1).next_multiple_of(PAGE_BYTES);
            let room = below + (end - start) + above;
            let fits = if slack_bytes == 0 { room >= request.bytes } else { end - start >= needed + slack_bytes };
            let pages = start..end.min(start + needed);
            let first = start - below.min(request.bytes);
            let plan = Plan { whole: first..pages.end.max(first + request.bytes), pages };
            let rank = (hole.is_last, if hole.is_last { needed } else { room });
            (fits && (hole.zone == own_zone || below + above > 0)).then_some((rank, plan))
        });
        if let Some((_, plan)) = plans.min_by_key(|(rank, _)| *rank) {
            return Ok(Some(plan));
        }
        drop(arena);
        let bytes = request.bytes.next_multiple_of(PAGE_BYTES);
        let start = self.find_hole(entered, source, own_zone, bytes + slack_bytes)?;
        Ok(start.map(|start| Plan { pages: start..start + bytes, whole: start..start + bytes }))
    }

    /// The start of a hole of at least `bytes`, in a new range if need be. `None` when no addresses are left.
    fn find_hole(
        &self,
        entered: &BesideCaptures,
        source: &mut Source,
        zone: Zone,
        bytes: usize,
    ) -> Result<Option<usize>> {
        if let Some(hole) = source.holes().find(|hole| hole.zone == zone && hole.addresses.len() >= bytes) {
            return Ok(Some(hole.addresses.start));
        }
        let unsupported = |code: Code| {
            code.because("THC_ALLOCATOR=expandable needs mapped memory, which this device or driver lacks: use caching")
        };
        if !entered.driver().can_map_pages(self.life.device)? {
            return Err(unsupported(Code::NOT_SUPPORTED));
        }
        match source.add_range(entered, zone, bytes, self.settings.total_bytes) {
            Ok(addresses) => Ok(Some(addresses.start)),
            Err(Code::OUT_OF_MEMORY) => Ok(None),
            Err(code @ Code::NOT_SUPPORTED) => Err(unsupported(code)),
            Err(code) => Err(code.into()),
        }
    }

    pub(super) fn fresh_pages(&self, bytes: usize, shares_end: bool) -> Vec<Page> {
        mapping::fresh_pages(bytes, shares_end, self.capacity_bytes.load(Relaxed))
    }

    /// Maps pages at addresses that the caller has occupied, and vacates those if it cannot.
    pub(super) fn map_pages(
        &self,
        entered: &BesideCaptures,
        address: usize,
        pages: &[Page],
        standing: Standing,
    ) -> Status<Growth<Extent>> {
        let addresses = address..address + pages.iter().map(Page::bytes).sum::<usize>();
        let fresh_bytes = pages.iter().filter(|page| matches!(page, Page::Fresh(_))).map(Page::bytes).sum();
        let growth = self.within_limit(fresh_bytes, standing, || {
            let has_moved = pages.iter().any(|page| matches!(page, Page::Moved(_)));
            let peers = if has_moved { Devices::able_to_reach(self.life) } else { self.source.hold().peers() };
            let (mapped, granted) = {
                let _turn = has_moved.then(|| self.move_or_unmap.hold());
                mapping::map(entered, address, pages, peers)?
            };
            self.source.hold().add_pages(self.life, mapped, granted, has_moved);
            Ok(Extent::pages(addresses.clone()))
        });
        if !matches!(growth, Ok(Growth::Served(_))) {
            self.source.hold().vacate(addresses);
        }
        growth
    }

    pub(super) fn grow_by_pages(
        &'static self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        standing: Standing,
    ) -> Result<Growth> {
        self.unmap_retired(entered);
        // Small heaps pass on only whole pages.
        let is_large = |piece: &Piece| request.class == Class::Large && piece.block.class == Class::Large;
        let mut lendable = survey.runs(|piece| is_large(piece) && piece.is_ready_for(request.lane));
        loop {
            let plan = {
                let source = &mut *self.source.hold();
                let plan = self.plan(entered, source, request, &lendable, 0)?;
                plan.filter(|plan| source.occupy(plan.pages.clone()))
            };
            let Some(plan) = plan else { return Ok(Growth::Short(usize::MAX)) };
            let shares_end = plan.whole.start + request.bytes < plan.pages.end;
            let extent = match self.map_pages(
                entered,
                plan.pages.start,
                &self.fresh_pages(plan.pages.len(), shares_end),
                standing,
            )? {
                Growth::Served(extent) => extent,
                Growth::Short(bytes) => return Ok(Growth::Short(bytes)),
            };
            self.borrow_neighbours(request, survey, &lendable, &plan);
            if let Some(address) = self.adopt_pages_and_take(request, extent, 0) {
                return Ok(Growth::Served(address));
            }
            // Another thread took a neighbour that the plan counted on.
            lendable.clear();
        }
    }

    fn borrow_neighbours(&'static self, request: Request, survey: &Survey, lendable: &[Extent], plan: &Plan) {
        for needed in lendable.iter().map(|run| run.part(plan.whole.clone())).filter(|needed| needed.bytes > 0) {
            let is_own = survey.overlapping(&needed.addresses()).iter().all(|piece| piece.lane.is(request.lane));
            if !is_own && let Some((extent, epoch)) = self.claim_loan(request, survey, needed.addresses()) {
                request.lane.arena.hold().heap(request.class).adopt(extent, epoch);
            }
        }
    }

    pub(super) fn adopt_pages(&self, lane: &Lane, class: Class, extent: Extent, epoch: Epoch) {
        self.note_growing_end(lane, class, extent);
        lane.arena.hold().heap(class).adopt(extent, epoch);
    }

    fn adopt_pages_and_take(&self, request: Request, extent: Extent, epoch: Epoch) -> Option<usize> {
        self.note_growing_end(request.lane, request.class, extent);
        self.adopt_and_take(request, extent, epoch)
    }

    fn note_growing_end(&self, lane: &Lane, class: Class, new_pages: Extent) {
        let end = self.source.hold().mapped_end(new_pages.address);
        lane.arena.hold().heap(class).growing_end = end;
    }

    pub(super) fn map_in_any_hole(
        &self,
        entered: &BesideCaptures,
        zone: Zone,
        pages: &[Page],
    ) -> Result<Growth<Extent>> {
        let bytes = pages.iter().map(Page::bytes).sum();
        let start = {
            let source = &mut *self.source.hold();
            self.find_hole(entered, source, zone, bytes)?.filter(|start| source.occupy(*start..start + bytes))
        };
        let Some(start) = start else { return Ok(Growth::Short(bytes)) };
        Ok(self.map_pages(entered, start, pages, Standing::Ordinary)?)
    }

    /// Serves a request from idle pages that lie apart, by mapping them side by side at new addresses. They keep their
    /// old addresses too for now, so the host need not wait: the requesting stream waits for the others instead. Pages
    /// come from the `movable` runs, and at most `fresh_bytes` are new.
    pub(super) fn move_pages(
        &'static self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        movable: &[Extent],
        fresh_bytes: usize,
    ) -> Result<Option<usize>> {
        let (plan, spans, mut pages, address) = {
            let source = &mut *self.source.hold();
            let Some(plan) = self.plan(entered, source, request, &[], LARGEST_PAGE_BYTES)? else { return Ok(None) };
            let apart: Vec<_> = movable.iter().flat_map(|run| run.around(plan.whole.clone())).collect();
            let spans =
                Self::pick_spans(source, survey, &apart, plan.pages.len().saturating_sub(fresh_bytes), |piece| {
                    piece.is_ready_for(request.lane)
                });
            let pages: Vec<_> = spans.iter().flat_map(|span| source.pages_within(span.clone())).collect();
            let moved_bytes: usize = pages.iter().map(Range::len).sum();
            let end = plan.pages.end.max(plan.pages.start + moved_bytes);
            if moved_bytes == 0 || moved_bytes + fresh_bytes < plan.pages.len() || !source.occupy(plan.pages.start..end)
            {
                return Ok(None);
            }
            let address = plan.pages.start;
            (address..end, spans, pages.into_iter().map(Page::Moved).collect::<Vec<_>>(), address)
        };
        let claims = match self.claim_in_stream_order(entered, request, survey, &spans) {
            Ok(Some(claims)) if self.are_same_pages(&spans, &pages) => claims,
            refused => {
                self.source.hold().vacate(plan);
                return Ok(refused.map(|_| None)?);
            }
        };
        let moved_bytes: usize = pages.iter().map(Page::bytes).sum();
        pages.extend(self.fresh_pages(plan.len() - moved_bytes, true));
        // A lasting fault is reported when fresh pages are tried next.
        let Ok(Growth::Served(extent)) = self.map_pages(entered, address, &pages, Standing::Ordinary) else {
            return Ok(None);
        };
        for (claim, span) in claims.into_iter().zip(spans) {
            self.retire(span.clone(), claim.waits.clone());
            for rest in claim.finish().around(span) {
                request.lane.arena.hold().heap(request.class).adopt(rest, request.lane.epoch());
            }
        }
        Ok(self.adopt_pages_and_take(request, extent, request.lane.epoch()))
    }

    /// Until they were claimed, another thread could have unmapped the pages and mapped others there.
    fn are_same_pages(&self, spans: &[Range<usize>], pages: &[Page]) -> bool {
        let source = self.source.hold();
        spans.iter().flat_map(|span| source.pages_within(span.clone())).map(Page::Moved).eq(pages.iter().cloned())
    }

    /// Claims the memory, and has the requesting stream wait until no other uses it. `None` where that cannot be done.
    pub(super) fn claim_in_stream_order(
        &'static self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        spans: &[Range<usize>],
    ) -> Status<Option<Vec<Claim>>> {
        let claims: Option<Vec<_>> = spans.iter().map(|span| Claim::new(self, survey, span.clone())).collect();
        let Some(claims) = claims else { return Ok(None) };
        for point in LanePoint::latest_of(claims.iter().flat_map(|claim| claim.waits.iter().copied())) {
            let is_ordered = are_behind(&[point], request.lane)
                || (request.can_wait_in_stream(entered) && point.order_before(entered, request.stream)?);
            if !is_ordered {
                return Ok(None);
            }
        }
        Ok(Some(claims))
    }

    /// Takes pages that now have other addresses off the books. Their old ones are unmapped once `waits` have passed.
    pub(super) fn retire(&self, addresses: Range<usize>, waits: Points<LanePoint>) {
        let source = &mut *self.source.hold();
        let pages = source.pages_within(addresses);
        for page in &pages {
            source.remove_page(page.start);
        }
        source.retired.push(Retired { pages, waits });
    }

    pub(super) fn unmap_page(&self, entered: &BesideCaptures, page: &Range<usize>) -> Status {
        let _turn = self.move_or_unmap.hold();
        entered.driver().unmap_page(page.start, page.len())
    }

    /// Never waits for a stream.
    pub(super) fn unmap_retired(&self, entered: &BesideCaptures) {
        let all = std::mem::take(&mut self.source.hold().retired);
        for mut retired in all {
            if retired.waits.iter().all(|point| point.observe()) {
                for page in retired.pages.extract_if(.., |page| self.unmap_page(entered, page).is_ok()) {
                    self.source.hold().vacate(page);
                }
            }
            if !retired.pages.is_empty() {
                self.source.hold().retired.push(retired);
            }
        }
    }
}
