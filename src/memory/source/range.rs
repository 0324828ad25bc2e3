//! An address range, and which parts of it have no pages.

use crate::driver::{BesideCaptures, Status};
use std::collections::BTreeMap;
use std::ops::Range;

pub struct AddressRange {
    addresses: Range<usize>,
    /// Each hole's end, by its start.
    holes: BTreeMap<usize, usize>,
}

impl AddressRange {
    pub fn reserve(entered: &BesideCaptures, bytes: usize) -> Status<Self> {
        let start = entered.driver().reserve_addresses(bytes)?;
        Ok(Self { addresses: start..start + bytes, holes: [(start, start + bytes)].into() })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    pub fn holes(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.holes.iter().map(|(start, end)| *start..*end)
    }

    pub fn mapped_end(&self) -> usize {
        match self.holes.last_key_value() {
            Some((start, end)) if *end == self.addresses.end => *start,
            _ => self.addresses.end,
        }
    }

    /// False if `addresses` are not the start of a hole.
    pub fn occupy(&mut self, addresses: Range<usize>) -> bool {
        let Some(&end) = self.holes.get(&addresses.start).filter(|end| **end >= addresses.end) else { return false };
        self.holes.remove(&addresses.start);
        if addresses.end < end {
            self.holes.insert(addresses.end, end);
        }
        true
    }

    pub fn vacate(&mut self, addresses: Range<usize>) {
        let end = self.holes.remove(&addresses.end).unwrap_or(addresses.end);
        let start = match self.holes.range(..addresses.start).next_back() {
            Some((start, end)) if *end == addresses.start => *start,
            _ => addresses.start,
        };
        self.holes.insert(start, end);
    }
}
