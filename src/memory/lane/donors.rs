//! The index of the lanes that have idle memory, so that a miss need not look at the others.
//!
//! A lane is listed under the logarithm of its largest idle block. A free lists it higher if need be, which is seldom,
//! and only a visitor lists it lower. So a hit takes no shared lock, and a listing may be too high but never too low.

use super::arena::Arena;
use super::{Lane, Lanes};
use crate::memory::{Class, LaneId, UNIT_BYTES};
use crate::sync::Lock;
use std::collections::BTreeSet;

/// So many lanes of one size are visited at a miss.
const VISITS: usize = 8;

#[derive(Default)]
pub struct Donors {
    listed: BTreeSet<(u32, u16)>,
    /// Visits begin at this lane, so that all get their turn.
    first_visited: u16,
}

impl Lane {
    #[inline(always)]
    pub(super) fn note_idle(&self, arena: &mut Arena, bytes: usize) {
        if bytes >> arena.listed_size > 1 {
            self.list(arena, bytes.ilog2());
        }
    }

    /// A `size` of 0 takes it off the list.
    #[cold]
    fn list(&self, arena: &mut Arena, size: u32) {
        let listed = &mut self.lanes.donors.hold().listed;
        listed.remove(&(std::mem::replace(&mut arena.listed_size, size), self.id.0));
        listed.extend((size > 0).then_some((size, self.id.0)));
    }

    pub(in crate::memory) fn correct_listing(&self, arena: &mut Arena) {
        let least_bytes = if arena.pending[Class::Small as usize].is_empty() { 1 } else { UNIT_BYTES };
        let bytes = arena.largest_lendable_bytes().max(least_bytes);
        if bytes.ilog2() < arena.listed_size && arena.pending[Class::Large as usize].is_empty() {
            self.list(arena, bytes.ilog2());
        }
    }
}

impl Lanes {
    /// A few lanes of each size that may have an idle block of `least_bytes`.
    pub(in crate::memory) fn some_donors(&self, least_bytes: usize) -> Vec<&'static Lane> {
        let (donors, mut lanes) = (&mut *self.donors.hold(), Vec::new());
        donors.first_visited = (donors.first_visited + VISITS as u16) % self.count() as u16;
        let (first, mut next_size) = (donors.first_visited, least_bytes.ilog2());
        while let Some(&(size, _)) = donors.listed.range((next_size, 0)..).next() {
            let in_turn =
                [(size, first)..(size + 1, 0), (size, 0)..(size, first)].map(|part| donors.listed.range(part));
            lanes.extend(in_turn.into_iter().flatten().take(VISITS).map(|(_, id)| self.get(LaneId(*id))));
            next_size = size + 1;
        }
        lanes
    }

    pub(in crate::memory) fn has_more_donors_than(&self, count: usize, least_bytes: usize) -> bool {
        self.donors.hold().listed.range((least_bytes.ilog2(), 0)..).nth(count).is_some()
    }

    /// Every lane that has pending blocks is among them.
    pub(in crate::memory) fn all_donors(&self) -> Vec<&'static Lane> {
        self.donors.hold().listed.iter().map(|(_, id)| self.get(LaneId(*id))).collect()
    }
}
