//! Pages: where in the address ranges they go, and which devices may use them.

use super::Source;
use super::mapping::{self, Devices, Page};
use crate::driver::{BesideCaptures, Code, ContextLife, PAGE_BYTES, free_lock};
use crate::error::Result;
use crate::memory::counters::Growth;
use crate::memory::extent::Extent;
use crate::memory::{ADDRESS_LIMIT, Class, LaneId};
use crate::sync::Lock;
use rangemap::RangeSet;
use std::collections::BTreeMap;
use std::ops::Range;

/// Lanes share zones beyond this number, which bounds the address space that is reserved.
const ZONES: u16 = 64;
const SMALL_RANGE_BYTES: usize = 256 << 20;
/// So many of a range's holes are tried before its end.
const HOLES_TRIED: usize = 32;

/// Each lane grows in address ranges of its own, so that its memory stays in one piece.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Zone(Class, u16);

impl Zone {
    pub(in crate::memory) fn of(lane: LaneId, class: Class) -> Self {
        Self(class, lane.0 % ZONES)
    }
}

struct AddressRange {
    zone: Zone,
    addresses: Range<usize>,
    /// The addresses that have no page, and are not about to get one.
    holes: RangeSet<usize>,
}

impl AddressRange {
    fn last_hole(&self) -> Option<&Range<usize>> {
        self.holes.last().filter(|hole| hole.end == self.addresses.end)
    }
}

struct MappedPage {
    bytes: usize,
    /// The other devices that may use it.
    granted: Devices,
    /// See Note: moved pages.
    has_moved: bool,
}

impl MappedPage {
    /// Tells whether `peer` has access now.
    fn grant(&mut self, life: &ContextLife, address: usize, peer: usize) -> bool {
        if !self.granted.has(peer) && !self.has_moved && life.driver.grant_access(address, self.bytes, peer).is_ok() {
            self.granted = self.granted.with(peer);
        }
        self.granted.has(peer)
    }
}

#[derive(Default)]
pub struct Pages {
    /// By address.
    mapped: BTreeMap<usize, MappedPage>,
    ranges: Vec<AddressRange>,
    /// The other devices that may use every page.
    peers: Devices,
}

impl Pages {
    /// The pages that lie wholly within `addresses`, in order.
    pub fn within(&self, addresses: Range<usize>) -> Vec<Range<usize>> {
        let pages = self.mapped.range(addresses.clone()).map(|(start, page)| *start..start + page.bytes);
        pages.filter(|page| page.end <= addresses.end).collect()
    }

    fn range_at(&mut self, address: usize) -> Option<&mut AddressRange> {
        self.ranges.iter_mut().find(|range| range.addresses.contains(&address))
    }

    /// Sets addresses aside for pages. False if they are not all in a hole.
    fn occupy(&mut self, addresses: Range<usize>) -> bool {
        let is_hole =
            |range: &&mut AddressRange| range.holes.get(&addresses.start).is_some_and(|hole| hole.end >= addresses.end);
        self.range_at(addresses.start).filter(is_hole).map(|range| range.holes.remove(addresses.clone())).is_some()
    }

    fn vacate(&mut self, addresses: Range<usize>) {
        self.mapped.remove(&addresses.start);
        self.range_at(addresses.start).expect("pages lie in ranges").holes.insert(addresses);
    }

    /// Where pages would make `bytes` with the free memory beside them, and how many of their bytes that takes. A hole is
    /// chosen by best fit, as a block there shares its edge pages with fewer live neighbours. Of the ends of ranges, the
    /// one that needs the fewest pages wins.
    fn best_hole(&self, zone: Zone, bytes: usize, free_around: FreeAround) -> Option<(Range<usize>, usize)> {
        let plans = self.ranges.iter().filter(|range| range.zone.0 == zone.0).flat_map(|range| {
            let inner = range.holes.iter().take(if range.zone == zone { HOLES_TRIED } else { 0 });
            inner.chain(range.last_hole()).filter_map(move |hole| {
                let ((below, above), is_last) = (free_around(hole.clone()), hole.end == range.addresses.end);
                let (missing, room) = (bytes.saturating_sub(below).max(1), below + hole.len() + above);
                let pages = hole.start..hole.end.min(hole.start + missing.next_multiple_of(PAGE_BYTES));
                let rank = (is_last, if is_last { pages.len() } else { room });
                (room >= bytes && (range.zone == zone || below > 0)).then_some((rank, (pages, missing)))
            })
        });
        plans.min_by_key(|(rank, _)| *rank).map(|(_, plan)| plan)
    }

    pub fn release_all(self, life: &ContextLife) {
        for (address, page) in self.mapped {
            let _ = life.driver.unmap_page(address, page.bytes);
        }
        for range in self.ranges {
            let _ = life.driver.release_addresses(range.addresses.start, range.addresses.len());
        }
    }
}

/// Gives the requester's free bytes that touch a hole from below and from above.
type FreeAround<'a> = &'a dyn Fn(Range<usize>) -> (usize, usize);

impl Source {
    /// Maps the fewest pages that make `bytes` in one piece with the requester's free memory.
    pub fn new_pages(
        &self,
        entered: &BesideCaptures,
        zone: Zone,
        bytes: usize,
        free_around: FreeAround,
    ) -> Result<Growth<Extent>> {
        let (addresses, needed_bytes) = {
            let pages = &mut *self.pages.hold();
            let (addresses, needed_bytes) = match pages.best_hole(zone, bytes, free_around) {
                Some(plan) => plan,
                None => match self.any_hole(entered, pages, zone, bytes.next_multiple_of(PAGE_BYTES))? {
                    Some(addresses) => (addresses, bytes),
                    None => return Ok(Growth::Short(usize::MAX)),
                },
            };
            assert!(pages.occupy(addresses.clone()), "the plan is for a hole");
            (addresses, needed_bytes)
        };
        self.map(entered, addresses.start, &self.fresh_pages(needed_bytes.min(addresses.len())))
    }

    /// Maps pages for `bytes` from `address` on, if that is in a hole.
    pub fn new_pages_at(&self, entered: &BesideCaptures, address: usize, bytes: usize) -> Option<Extent> {
        let is_hole = self.pages.hold().occupy(address..address + bytes.next_multiple_of(PAGE_BYTES));
        is_hole.then(|| self.map(entered, address, &self.fresh_pages(bytes)))?.ok()?.served()
    }

    /// Gives `pages`, which no work uses, a second place, with room for so many bytes before and after them. Returns all of
    /// the new place, and where they start in it.
    pub fn alias(
        &self,
        entered: &BesideCaptures,
        zone: Zone,
        pages: &[Range<usize>],
        (before, after): (usize, usize),
    ) -> Option<(Extent, usize)> {
        let before = before.next_multiple_of(PAGE_BYTES);
        let moved = pages.iter().cloned().map(Page::Moved).collect();
        let pages = [self.fresh_pages(before), moved, self.fresh_pages(after)].concat();
        let place = {
            let books = &mut *self.pages.hold();
            let place = self.any_hole(entered, books, zone, pages.iter().map(Page::bytes).sum()).ok()??;
            books.occupy(place.clone()).then_some(place)?
        };
        Some((self.map(entered, place.start, &pages).ok()?.served()?, place.start + before))
    }

    /// Takes one of their two places from pages that no work uses there.
    pub fn unalias(&self, entered: &BesideCaptures, addresses: Range<usize>) {
        // Nobody else knows of the addresses, so a failure gets a second try.
        if self.unmap(entered, addresses.clone()) != addresses {
            self.unmap(entered, addresses);
        }
    }

    /// The first `bytes` of a hole, in a new range if need be. `None` when no addresses are left.
    fn any_hole(
        &self,
        entered: &BesideCaptures,
        pages: &mut Pages,
        zone: Zone,
        bytes: usize,
    ) -> Result<Option<Range<usize>>> {
        let mut holes = pages.ranges.iter().filter(|range| range.zone == zone).flat_map(|range| range.holes.iter());
        if let Some(hole) = holes.find(|hole| hole.len() >= bytes) {
            return Ok(Some(hole.start..hole.start + bytes));
        }
        // Addresses cost nothing, and with plenty of them a hole that is too small seldom blocks a request.
        let plenty = match zone.0 {
            Class::Large => self.total_bytes.saturating_mul(2).min(ADDRESS_LIMIT / 256).next_multiple_of(PAGE_BYTES),
            Class::Small => SMALL_RANGE_BYTES,
        };
        let reserve = |bytes| entered.driver().reserve_addresses(bytes).map(|start| start..start + bytes);
        let can_map = entered.driver().can_map_pages(self.life.device)?;
        let reserved = match if can_map { reserve(plenty.max(bytes)) } else { Err(Code::NOT_SUPPORTED) } {
            // The address space is limited, and the program needs some too.
            Err(Code::OUT_OF_MEMORY) => reserve(bytes.max(SMALL_RANGE_BYTES)),
            other => other,
        };
        match reserved {
            Ok(addresses) => {
                pages.ranges.push(AddressRange {
                    zone,
                    holes: [addresses.clone()].into(),
                    addresses: addresses.clone(),
                });
                Ok(Some(addresses.start..addresses.start + bytes))
            }
            Err(Code::OUT_OF_MEMORY) => Ok(None),
            Err(code @ Code::NOT_SUPPORTED) => Err(code.because(
                "THC_ALLOCATOR=expandable needs mapped memory, which this device or driver lacks: use caching",
            )),
            Err(code) => Err(code.into()),
        }
    }

    fn fresh_pages(&self, bytes: usize) -> Vec<Page> {
        mapping::fresh_pages(bytes, self.counters.capacity())
    }

    /// Maps pages at addresses that the caller has occupied, and vacates those if it cannot.
    fn map(&self, entered: &BesideCaptures, address: usize, pages: &[Page]) -> Result<Growth<Extent>> {
        let addresses = address..address + pages.iter().map(Page::bytes).sum::<usize>();
        let fresh_bytes = pages.iter().filter(|page| matches!(page, Page::Fresh(_))).map(Page::bytes).sum();
        let has_moved = fresh_bytes < addresses.len();
        let growth = self.counters.within_limit(fresh_bytes, || {
            let peers = if has_moved { Devices::able_to_reach(self.life) } else { self.pages.hold().peers };
            let (mapped, granted) = mapping::map(entered, address, pages, peers)?;
            let books = &mut *self.pages.hold();
            for addresses in mapped {
                let mut page = MappedPage { bytes: addresses.len(), granted, has_moved };
                // A peer that cannot have one page is a peer no longer.
                let refused = books.peers.iter().filter(|peer| !page.grant(self.life, addresses.start, *peer));
                books.peers = refused.fold(books.peers, Devices::without);
                books.mapped.insert(addresses.start, page);
            }
            Ok(Extent::pages(addresses.clone()))
        });
        if !matches!(growth, Ok(Growth::Served(_))) {
            self.pages.hold().vacate(addresses);
        }
        Ok(growth?)
    }

    /// Stops at the first failure, and returns the addresses that are gone.
    pub(super) fn unmap(&self, entered: &BesideCaptures, span: Range<usize>) -> Range<usize> {
        let mut pages = self.pages.hold().within(span);
        let is_unmapped = |page: &&Range<usize>| entered.driver().unmap_page(page.start, page.len()).is_ok();
        pages.truncate(free_lock::holding(|| pages.iter().take_while(is_unmapped).count()));
        let books = &mut *self.pages.hold();
        pages
            .into_iter()
            .inspect(|page| books.vacate(page.clone()))
            .reduce(|all, page| all.start..page.end)
            .unwrap_or(0..0)
    }

    /// A zone with no range takes over the one whose pages end at `end`. Otherwise the former owner would grow there, and
    /// cut the borrower's memory off from its later pages.
    pub fn take_over_range(&self, end: usize, zone: Zone) {
        let ranges = &mut self.pages.hold().ranges;
        let ends_there = |range: &&mut AddressRange| range.last_hole().is_some_and(|hole| hole.start == end);
        if ranges.iter().all(|range| range.zone != zone)
            && let Some(range) = ranges.iter_mut().filter(|range| range.zone.0 == zone.0).find(ends_there)
        {
            range.zone = zone;
        }
    }

    pub(super) fn range_around(&self, address: usize) -> Option<Range<usize>> {
        self.pages.hold().range_at(address).map(|range| range.addresses.clone())
    }

    /// Where the pages end in the range around `address`. 0 outside all ranges.
    pub fn mapped_end(&self, address: usize) -> usize {
        self.pages
            .hold()
            .range_at(address)
            .map_or(0, |range| range.last_hole().map_or(range.addresses.end, |hole| hole.start))
    }

    /// Tells whether `peer` may use every page. Segments need nothing: the contexts' own peer access covers them.
    pub fn grant_peer(&self, peer: usize) -> bool {
        let Pages { mapped, peers, .. } = &mut *self.pages.hold();
        if !peers.has(peer) && mapped.iter_mut().all(|(address, page)| page.grant(self.life, *address, peer)) {
            *peers = peers.with(peer);
        }
        peers.has(peer)
    }
}
