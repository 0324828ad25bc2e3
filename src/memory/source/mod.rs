//! Memory from the driver: segments, or the pages of two address ranges.

mod range;

use super::heap::Extent;
use super::{ADDRESS_LIMIT, Class, Lane, UNIT_BYTES};
use crate::config::AllocatorMode;
use crate::driver::{BesideCaptures, Code, ContextLife, PAGE_BYTES, Status};
use crate::sync::Lock;
use range::AddressRange;
pub use range::Plan;
use std::collections::BTreeMap;
use std::ops::Range;

pub struct Source {
    mode: AllocatorMode,
    total_bytes: usize,
    /// Sizes by address.
    segments: BTreeMap<usize, usize>,
    /// By class, reserved on first use.
    ranges: [Option<AddressRange>; 2],
    /// The other devices that may use mapped pages.
    peers: Vec<usize>,
}

/// The part of a free block that the driver can take back.
pub fn releasable(extent: Extent) -> Option<Range<usize>> {
    extent.is_whole_segment().then(|| extent.address..extent.end()).or_else(|| {
        let pages = extent.address.next_multiple_of(PAGE_BYTES)..extent.end() / PAGE_BYTES * PAGE_BYTES;
        (extent.mapped && pages.start < pages.end).then_some(pages)
    })
}

impl Source {
    pub fn new(mode: AllocatorMode, total_bytes: usize) -> Self {
        Self { mode, total_bytes, segments: BTreeMap::new(), ranges: [None, None], peers: Vec::new() }
    }

    /// `None` when no addresses are left. A segment is made `generous_bytes` large, if that is more than needed.
    pub(super) fn plan(
        &mut self,
        life: &ContextLife,
        lane: &Lane,
        class: Class,
        bytes: usize,
        generous_bytes: usize,
    ) -> Status<Option<Plan>> {
        let whole_pages = bytes.next_multiple_of(PAGE_BYTES);
        let bytes = match self.mode {
            AllocatorMode::Expandable => {
                let range = match self.range(life, class, whole_pages) {
                    Err(Code::OUT_OF_MEMORY) => return Ok(None),
                    other => other?,
                };
                return Ok(range.plan(bytes, lane.arena.hold().heap(class)));
            }
            AllocatorMode::Driver => bytes,
            AllocatorMode::Caching => whole_pages.max(generous_bytes / PAGE_BYTES * PAGE_BYTES),
        };
        Ok(Some(Plan { address: 0, bytes }))
    }

    fn range(&mut self, life: &ContextLife, class: Class, least_bytes: usize) -> Status<&mut AddressRange> {
        // Addresses are free, and with plenty of them a hole that is too small never blocks a request.
        let bytes = self.total_bytes.saturating_mul(if class == Class::Large { 4 } else { 1 }).min(ADDRESS_LIMIT / 16);
        Ok(match &mut self.ranges[class as usize] {
            Some(range) => range,
            empty => empty.insert(AddressRange::reserve(life, bytes.next_multiple_of(PAGE_BYTES), least_bytes)?),
        })
    }

    pub(super) fn acquire(
        &mut self,
        entered: &BesideCaptures,
        class: Class,
        requested: usize,
        plan: Plan,
    ) -> Status<Extent> {
        let life = entered.life;
        if let Some(range) = &mut self.ranges[class as usize] {
            range.map(life, plan.address..plan.address + plan.bytes, &self.peers)?;
            return Ok(Extent::open(plan.address, plan.bytes));
        }
        // With the exact size, a memory checker sees the first byte out of bounds.
        let address = life.driver.allocate(if self.mode == AllocatorMode::Driver { requested } else { plan.bytes })?;
        if !address.is_multiple_of(UNIT_BYTES) || address + plan.bytes > ADDRESS_LIMIT {
            let _ = life.driver.free(address);
            return Err(Code::NOT_SUPPORTED);
        }
        self.segments.insert(address, plan.bytes);
        Ok(Extent::segment(address, plan.bytes))
    }

    pub fn range_end(&self, class: Class) -> usize {
        self.ranges[class as usize].as_ref().map_or(0, AddressRange::mapped_end)
    }

    /// The unmapped bytes that start at `address`.
    pub fn hole_at(&self, class: Class, address: usize) -> usize {
        self.ranges[class as usize].as_ref().map_or(0, |range| range.hole_at(address))
    }

    /// The segment or the range that holds `address`.
    pub fn containing(&self, address: usize) -> Option<Range<usize>> {
        let segment = self.segments.range(..=address).next_back().map(|(start, bytes)| *start..start + bytes);
        segment
            .into_iter()
            .chain(self.ranges.iter().flatten().map(AddressRange::addresses))
            .find(|span| span.contains(&address))
    }

    /// For a segment that is about to be freed, or with `Some` size, could not be.
    pub fn set_segment(&mut self, address: usize, bytes: Option<usize>) {
        match bytes {
            Some(bytes) => self.segments.insert(address, bytes),
            None => self.segments.remove(&address),
        };
    }

    /// Unmaps clean pages from the first on, and gives how many bytes it could.
    pub fn unmap(&mut self, life: &ContextLife, class: Class, pages: Range<usize>) -> usize {
        self.ranges[class as usize].as_mut().map_or(0, |range| range.unmap(life, pages))
    }

    /// Segments need nothing: the contexts' own peer access covers them.
    pub fn grant_peer(&mut self, life: &ContextLife, peer: usize) -> Status {
        if !self.peers.contains(&peer) {
            self.ranges.iter().flatten().try_for_each(|range| range.grant(life, peer))?;
            self.peers.push(peer);
        }
        Ok(())
    }

    /// A reset frees segments, but not mapped pages.
    pub fn forget(&mut self, life: &ContextLife) {
        self.segments.clear();
        self.ranges.iter_mut().filter_map(Option::take).for_each(|range| range.release(life));
    }
}
