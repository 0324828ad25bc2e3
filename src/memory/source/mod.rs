//! The books of what the driver has given: segments, or pages in address ranges.
//!
//! The slow driver calls are made in `mapping` and by the cache, without the lock around these books.

pub mod mapping;
mod range;

use super::lane::LanePoint;
use super::pending_queue::Points;
use super::{ADDRESS_LIMIT, Class, LaneId};
use crate::driver::{Allocation, BesideCaptures, Code, ContextLife, PAGE_BYTES, Status};
use mapping::Devices;
use range::AddressRange;
use std::collections::BTreeMap;
use std::ops::Range;

/// Lanes share zones beyond this number, which bounds the address space that is reserved.
const ZONES: u16 = 64;
const SMALL_RANGE_BYTES: usize = 256 << 20;

/// Each lane grows in address ranges of its own, so that its memory stays in one piece.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Zone {
    pub class: Class,
    number: u16,
}

impl Zone {
    pub fn of(lane: LaneId, class: Class) -> Self {
        Self { class, number: lane.0 % ZONES }
    }
}

/// Unmapped addresses.
pub struct Hole {
    pub addresses: Range<usize>,
    pub zone: Zone,
    /// It reaches to the end of its range.
    pub is_last: bool,
}

/// The old addresses of pages that were moved. They stay mapped until the work that uses them has run.
pub struct Retired {
    pub pages: Vec<Range<usize>>,
    pub waits: Points<LanePoint>,
}

#[derive(Clone, Copy)]
pub struct Segment {
    pub bytes: usize,
    /// It starts just below the segment where the driver's alignment is less than ours.
    pub allocation: Allocation,
}

struct MappedPage {
    bytes: usize,
    /// The other devices that may use it.
    granted: Devices,
    /// See Note: moves and unmaps.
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
pub struct Source {
    /// By address.
    segments: BTreeMap<usize, Segment>,
    pages: BTreeMap<usize, MappedPage>,
    ranges: Vec<(Zone, AddressRange)>,
    pub retired: Vec<Retired>,
    /// The other devices that may use every page.
    peers: Devices,
}

impl Source {
    pub fn add_segment(&mut self, address: usize, segment: Segment) {
        self.segments.insert(address, segment);
    }

    pub fn remove_segment(&mut self, address: usize) -> Option<Segment> {
        self.segments.remove(&address)
    }

    /// The driver's allocation, or the range, that holds `address`.
    pub fn containing(&self, address: usize) -> Option<Range<usize>> {
        let below = self.segments.range(..=address).next_back();
        let segment = below.map(|(start, segment)| segment.allocation.address..start + segment.bytes);
        let ranges = self.ranges.iter().map(|(_, range)| range.addresses());
        segment.into_iter().chain(ranges).find(|addresses| addresses.contains(&address))
    }

    /// Reserves addresses for at least `bytes`, and gives them.
    pub fn add_range(
        &mut self,
        entered: &BesideCaptures,
        zone: Zone,
        bytes: usize,
        device_bytes: usize,
    ) -> Status<Range<usize>> {
        // Addresses cost nothing, and with plenty of them a hole that is too small seldom blocks a request.
        let plenty = match zone.class {
            Class::Large => device_bytes.saturating_mul(2).min(ADDRESS_LIMIT / 256).next_multiple_of(PAGE_BYTES),
            Class::Small => SMALL_RANGE_BYTES,
        };
        let range = match AddressRange::reserve(entered, plenty.max(bytes)) {
            // The address space is limited, and the program needs some too.
            Err(Code::OUT_OF_MEMORY) => AddressRange::reserve(entered, bytes.max(SMALL_RANGE_BYTES)),
            other => other,
        }?;
        let addresses = range.addresses();
        self.ranges.push((zone, range));
        Ok(addresses)
    }

    pub fn holes(&self) -> impl Iterator<Item = Hole> + '_ {
        self.ranges.iter().flat_map(|(zone, range)| {
            range.holes().map(|addresses| Hole {
                is_last: addresses.end == range.addresses().end,
                addresses,
                zone: *zone,
            })
        })
    }

    fn range_holding(&mut self, address: usize) -> Option<&mut AddressRange> {
        self.ranges.iter_mut().map(|(_, range)| range).find(|range| range.addresses().contains(&address))
    }

    /// Sets the start of a hole aside for pages. False if the addresses are not the start of one.
    pub fn occupy(&mut self, addresses: Range<usize>) -> bool {
        self.range_holding(addresses.start).is_some_and(|range| range.occupy(addresses))
    }

    /// Makes unmapped addresses a hole.
    pub fn vacate(&mut self, addresses: Range<usize>) {
        if let Some(range) = self.range_holding(addresses.start) {
            range.vacate(addresses);
        }
    }

    /// Where the last hole of the range around `address` starts.
    pub fn mapped_end(&mut self, address: usize) -> usize {
        self.range_holding(address).map_or(0, |range| range.mapped_end())
    }

    /// A peer that cannot have one of them is a peer no longer.
    pub fn add_pages(&mut self, life: &ContextLife, pages: Vec<Range<usize>>, granted: Devices, has_moved: bool) {
        for addresses in pages {
            let mut page = MappedPage { bytes: addresses.len(), granted, has_moved };
            let refused = self.peers.iter().filter(|peer| !page.grant(life, addresses.start, *peer));
            self.peers = refused.fold(self.peers, Devices::without);
            self.pages.insert(addresses.start, page);
        }
    }

    pub fn remove_page(&mut self, address: usize) {
        self.pages.remove(&address);
    }

    /// The pages that lie wholly within `addresses`, in order.
    pub fn pages_within(&self, addresses: Range<usize>) -> Vec<Range<usize>> {
        let pages = self.pages.range(addresses.clone()).map(|(start, page)| *start..start + page.bytes);
        pages.filter(|page| page.end <= addresses.end).collect()
    }

    pub fn peers(&self) -> Devices {
        self.peers
    }

    /// Tells whether `peer` may use every page. Segments need nothing: the contexts' own peer access covers them.
    pub fn grant_peer(&mut self, life: &ContextLife, peer: usize) -> bool {
        if !self.peers.has(peer) && self.pages.iter_mut().all(|(address, page)| page.grant(life, *address, peer)) {
            self.peers = self.peers.with(peer);
        }
        self.peers.has(peer)
    }

    /// Releases the pages, which outlive their context, and gives the segments.
    pub fn forget(&mut self, life: &ContextLife) -> Vec<Allocation> {
        let Self { segments, pages, ranges, retired, .. } = std::mem::take(self);
        let pages = pages.into_iter().map(|(start, page)| start..start + page.bytes);
        for page in pages.chain(retired.into_iter().flat_map(|retired| retired.pages)) {
            let _ = life.driver.unmap_page(page.start, page.len());
        }
        for (_, range) in ranges {
            let _ = life.driver.release_addresses(range.addresses().start, range.addresses().len());
        }
        segments.into_values().map(|segment| segment.allocation).collect()
    }
}
