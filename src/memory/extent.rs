//! Runs of addresses, and what lies behind them.

use crate::driver::PAGE_BYTES;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    Pages,
    Segment,
    /// A segment from before anything else was live. Allocating and freeing one is how older code reserves memory.
    FirstSegment,
    /// A segment that was reserved on purpose, for any request.
    ReservedSegment,
}

/// Nothing merges across the edge of a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub address: usize,
    pub bytes: usize,
    pub starts_segment: bool,
    pub ends_segment: bool,
    pub backing: Backing,
    /// The size of its whole segment, in pages, which fits beside the flags. 0 if it is in none.
    pub segment_pages: u32,
}

impl Extent {
    pub fn segment(address: usize, bytes: usize, backing: Backing) -> Self {
        Self {
            address,
            bytes,
            starts_segment: true,
            ends_segment: true,
            backing,
            segment_pages: (bytes / PAGE_BYTES) as u32,
        }
    }

    pub fn pages(addresses: Range<usize>) -> Self {
        let (address, bytes) = (addresses.start, addresses.len());
        Self { address, bytes, starts_segment: false, ends_segment: false, backing: Backing::Pages, segment_pages: 0 }
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.address + self.bytes
    }

    pub fn addresses(&self) -> Range<usize> {
        self.address..self.end()
    }

    #[inline(always)]
    pub fn is_whole_segment(&self) -> bool {
        self.starts_segment && self.ends_segment
    }

    #[inline(always)]
    pub fn segment_bytes(&self) -> usize {
        self.segment_pages as usize * PAGE_BYTES
    }

    /// What lies within `addresses`, which may be nothing.
    pub fn part(&self, addresses: Range<usize>) -> Self {
        let start = addresses.start.clamp(self.address, self.end());
        let end = addresses.end.clamp(start, self.end());
        Self {
            address: start,
            bytes: end - start,
            starts_segment: self.starts_segment && start == self.address,
            ends_segment: self.ends_segment && end == self.end(),
            ..*self
        }
    }

    /// What lies below and above `addresses`, where that is anything.
    pub fn around(&self, addresses: Range<usize>) -> impl Iterator<Item = Self> + use<> {
        [self.part(0..addresses.start), self.part(addresses.end..usize::MAX)].into_iter().filter(|rest| rest.bytes > 0)
    }

    pub fn is_continued_by(&self, next: &Self) -> bool {
        self.end() == next.address && !self.ends_segment && !next.starts_segment
    }

    pub fn joined(self, next: Self) -> Self {
        debug_assert!(self.is_continued_by(&next));
        Self { bytes: self.bytes + next.bytes, ends_segment: next.ends_segment, ..self }
    }
}
