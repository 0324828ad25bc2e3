//! Getting memory from the driver within the limit, and giving it back. It deals in extents, and knows no stream.
//!
//! No lock is held while the driver allocates, maps or frees.

mod mapping;
mod pages;
mod segments;

pub use pages::Zone;

use super::counters::Counters;
use super::extent::{Backing, Extent};
use crate::driver::{Allocation, BesideCaptures, ContextLife};
use crate::sync::{Lock, Ranked, rank};
use std::collections::BTreeMap;
use std::ops::Range;

pub struct Source {
    life: &'static ContextLife,
    counters: &'static Counters,
    total_bytes: usize,
    /// By address.
    segments: Ranked<BTreeMap<usize, segments::Segment>, { rank::SOURCE }>,
    pages: Ranked<pages::Pages, { rank::SOURCE }>,
}

impl Source {
    pub fn new(life: &'static ContextLife, counters: &'static Counters, total_bytes: usize) -> Self {
        Self { life, counters, total_bytes, segments: Ranked::default(), pages: Ranked::default() }
    }

    /// The driver's allocation, or the address range, that holds `address`.
    pub fn containing(&self, address: usize) -> Option<Range<usize>> {
        self.segment_around(address).or_else(|| self.range_around(address))
    }

    /// What the driver can take back of a run: the whole segment that it is, or its whole pages.
    pub fn releasable_in(&self, run: &Extent) -> Vec<Range<usize>> {
        if run.is_whole_segment() { vec![run.addresses()] } else { self.pages.hold().within(run.addresses()) }
    }

    /// Gives the driver `span`, which is made of such parts of a clean extent. Returns the addresses that are gone.
    pub fn release(&self, entered: &BesideCaptures, extent: Extent, span: Range<usize>) -> Range<usize> {
        let gone = if extent.backing == Backing::Pages {
            self.unmap(entered, span)
        } else {
            self.free_segment(entered, extent)
        };
        self.counters.shrank(gone.len());
        gone
    }

    /// Once the context is gone: releases the pages, which outlive it, and gives the segments.
    pub fn forget(&self) -> Vec<Allocation> {
        std::mem::take(&mut *self.pages.hold()).release_all(self.life);
        std::mem::take(&mut *self.segments.hold()).into_values().map(|segment| segment.allocation).collect()
    }
}
