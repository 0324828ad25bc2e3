//! An address range whose pages are mapped as they are needed.

use crate::driver::{Code, ContextLife, PAGE_BYTES, Status};
use crate::memory::heap::Heap;
use std::collections::BTreeMap;
use std::ops::Range;

/// What to ask the driver for.
#[derive(Clone, Copy)]
pub struct Plan {
    /// Where to map pages. Unused for a segment.
    pub address: usize,
    pub bytes: usize,
}

pub struct AddressRange {
    addresses: Range<usize>,
    /// The unmapped runs: each one's end, by its start.
    holes: BTreeMap<usize, usize>,
}

impl AddressRange {
    /// Takes less, down to `least_bytes`, where the process's address space is limited.
    pub fn reserve(life: &ContextLife, mut bytes: usize, least_bytes: usize) -> Status<Self> {
        let start = loop {
            match life.driver.reserve_addresses(bytes) {
                Err(Code::OUT_OF_MEMORY) if bytes / 2 >= least_bytes => {
                    bytes = (bytes / 2).next_multiple_of(PAGE_BYTES)
                }
                outcome => break outcome?,
            }
        };
        Ok(Self { addresses: start..start + bytes, holes: [(start, start + bytes)].into() })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    pub fn mapped_end(&self) -> usize {
        self.holes
            .last_key_value()
            .filter(|hole| *hole.1 == self.addresses.end)
            .map_or(self.addresses.end, |hole| *hole.0)
    }

    pub fn hole_at(&self, address: usize) -> usize {
        self.holes.get(&address).map_or(0, |end| end - address)
    }

    fn mapped_runs(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let starts = std::iter::once(self.addresses.start).chain(self.holes.values().copied());
        let ends = self.holes.keys().copied().chain([self.addresses.end]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|run| !run.is_empty())
    }

    /// The pages that, with the free blocks of `heap` beside them, make room for `bytes`. The hole is
    /// chosen by best fit: a block placed there shares its edge pages with fewer live neighbours.
    pub fn plan(&self, bytes: usize, heap: &Heap) -> Option<Plan> {
        let in_hole = |(&start, &end): (&usize, &usize)| {
            let (below, above) = heap.free_around(start..end);
            let room = below + (end - start) + above;
            let needed = bytes.saturating_sub(below).max(1).next_multiple_of(PAGE_BYTES).min(end - start);
            (room >= bytes).then_some((room, Plan { address: start, bytes: needed }))
        };
        self.holes.iter().filter_map(in_hole).min_by_key(|option| option.0).map(|option| option.1)
    }

    /// Maps the start of a hole, or nothing.
    pub fn map(&mut self, life: &ContextLife, pages: Range<usize>, peers: &[usize]) -> Status {
        let mut mapped_end = pages.start;
        let mut attempt = || {
            for page in pages.clone().step_by(PAGE_BYTES) {
                life.driver.map_page(page, life.device)?;
                mapped_end = page + PAGE_BYTES;
            }
            [life.device]
                .iter()
                .chain(peers)
                .try_for_each(|device| life.driver.grant_access(pages.start, pages.len(), *device))
        };
        if let Err(code) = attempt() {
            (pages.start..mapped_end).step_by(PAGE_BYTES).for_each(|page| _ = life.driver.unmap_page(page));
            return Err(code);
        }
        let end = self.holes.remove(&pages.start).expect("plans start at a hole");
        if pages.end < end {
            self.holes.insert(pages.end, end);
        }
        Ok(())
    }

    /// Stops at a page that cannot be unmapped, and gives the bytes before it.
    pub fn unmap(&mut self, life: &ContextLife, pages: Range<usize>) -> usize {
        let bytes = pages.clone().step_by(PAGE_BYTES).take_while(|page| life.driver.unmap_page(*page).is_ok()).count()
            * PAGE_BYTES;
        if bytes > 0 {
            let end = self.holes.remove(&(pages.start + bytes)).unwrap_or(pages.start + bytes);
            let before = self.holes.range(..pages.start).next_back().filter(|hole| *hole.1 == pages.start);
            self.holes.insert(before.map_or(pages.start, |hole| *hole.0), end);
        }
        bytes
    }

    pub fn grant(&self, life: &ContextLife, peer: usize) -> Status {
        self.mapped_runs().try_for_each(|run| life.driver.grant_access(run.start, run.len(), peer))
    }

    pub fn release(self, life: &ContextLife) {
        self.mapped_runs().flat_map(|run| run.step_by(PAGE_BYTES)).for_each(|page| _ = life.driver.unmap_page(page));
        let _ = life.driver.release_addresses(self.addresses.start, self.addresses.len());
    }
}
