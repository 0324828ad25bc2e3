//! An address range, and which parts of it have no pages.

use crate::driver::{BesideCaptures, Status};
use rangemap::RangeSet;
use std::ops::Range;

pub struct AddressRange {
    addresses: Range<usize>,
    holes: RangeSet<usize>,
}

impl AddressRange {
    pub fn reserve(entered: &BesideCaptures, bytes: usize) -> Status<Self> {
        let start = entered.driver().reserve_addresses(bytes)?;
        Ok(Self { addresses: start..start + bytes, holes: std::iter::once(start..start + bytes).collect() })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    pub fn holes(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.holes.iter().cloned()
    }

    pub fn mapped_end(&self) -> usize {
        self.holes.last().filter(|hole| hole.end == self.addresses.end).map_or(self.addresses.end, |hole| hole.start)
    }

    /// False if `addresses` are not the start of a hole.
    pub fn occupy(&mut self, addresses: Range<usize>) -> bool {
        let hole = self.holes.get(&addresses.start);
        let fits = hole.is_some_and(|hole| hole.start == addresses.start && hole.end >= addresses.end);
        if fits && !addresses.is_empty() {
            self.holes.remove(addresses);
        }
        fits
    }

    pub fn vacate(&mut self, addresses: Range<usize>) {
        if !addresses.is_empty() {
            self.holes.insert(addresses);
        }
    }
}
