//! One thread's store of small free blocks, and its share of the statistics.
//!
//! It is laid out as a processor's cache is: a hash picks a set, and a block lies in any of the set's ways.
//! Only the owner puts blocks in. Anybody may take them out, which is how other threads drain it.

use super::counters::Tally;
use super::table::Slot;
use super::{LaneId, MAX_LANES, UNIT_BYTES};
use crate::driver::RawStream;
use crate::sync::atomic::{AtomicU16, AtomicU64, AtomicUsize, Ordering::*};
use crossbeam_utils::atomic::AtomicCell;

const SETS: usize = 64;
const WAYS: usize = 8;
const BUDGET_BYTES: usize = 8 << 20;
/// A way is 0, or holds one block. From the low bits: its size in units, its lane, and its address in units.
const SIZE_BITS: u32 = 12;
/// The size and the lane together are the key that a request looks for.
const KEY_BITS: u32 = SIZE_BITS + MAX_LANES.ilog2();
const HINTS: usize = 64;

#[repr(C, align(64))]
#[derive(Default)]
struct Set {
    ways: [AtomicU64; WAYS],
    /// Each block's place in the table, which saves the owner a search.
    slots: [AtomicCell<Option<&'static Slot>>; WAYS],
}

#[repr(align(128))]
pub struct Shelf {
    pub(super) tally: Tally,
    /// About how many bytes are stored. It is off for a while if another thread drains the shelf under its owner.
    bytes: AtomicUsize,
    /// A bit, by lane number modulo 64, for each lane that this thread allocates on. Blocks of other lanes are not
    /// stored, as nobody would ask for them here.
    own_lanes: AtomicU64,
    /// By a hash of a native stream: the lane that it had last time.
    hints: [AtomicU16; HINTS],
    sets: [Set; SETS],
}

impl Default for Shelf {
    fn default() -> Self {
        Self {
            tally: Tally::default(),
            bytes: AtomicUsize::new(0),
            own_lanes: AtomicU64::new(0),
            hints: std::array::from_fn(|_| AtomicU16::new(0)),
            sets: std::array::from_fn(|_| Set::default()),
        }
    }
}

#[inline]
fn key(lane: LaneId, bytes: usize) -> u64 {
    u64::from(lane.0) << SIZE_BITS | (bytes / UNIT_BYTES) as u64
}

/// A multiplicative hash.
#[inline]
fn spread(value: u64, buckets: usize) -> usize {
    (value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - buckets.ilog2())) as usize
}

#[inline]
fn address_in(way: u64) -> usize {
    (way >> KEY_BITS) as usize * UNIT_BYTES
}

impl Shelf {
    #[inline(always)]
    pub(super) fn take(&self, lane: LaneId, bytes: usize) -> Option<(usize, &'static Slot)> {
        let key = key(lane, bytes);
        let set = &self.sets[spread(key, SETS)];
        if let Some(way) = set.ways.iter().position(|way| way.load(Relaxed) & ((1 << KEY_BITS) - 1) == key)
            && let taken @ 1.. = set.ways[way].swap(0, Acquire)
        {
            self.bytes.store(self.bytes.load(Relaxed).saturating_sub(bytes), Relaxed);
            return Some((address_in(taken), set.slots[way].load()?));
        }
        self.own_lanes.store(self.own_lanes.load(Relaxed) | 1 << (lane.0 % 64), Relaxed);
        None
    }

    /// False when the block belongs in its arena instead.
    #[inline(always)]
    pub(super) fn put(&self, lane: LaneId, bytes: usize, address: usize, slot: &'static Slot) -> bool {
        if self.own_lanes.load(Relaxed) >> (lane.0 % 64) & 1 == 0 {
            return false;
        }
        let key = key(lane, bytes);
        let set = &self.sets[spread(key, SETS)];
        let Some(way) = set.ways.iter().position(|way| way.load(Relaxed) == 0) else { return false };
        set.slots[way].store(Some(slot));
        set.ways[way].store(((address / UNIT_BYTES) as u64) << KEY_BITS | key, Release);
        self.bytes.store(self.bytes.load(Relaxed) + bytes, Relaxed);
        true
    }

    pub fn net_allocated_bytes(&self) -> i64 {
        self.tally.net_bytes()
    }

    #[inline]
    pub(super) fn is_over_budget(&self) -> bool {
        self.bytes.load(Relaxed) > BUDGET_BYTES
    }

    pub(super) fn seems_stocked(&self) -> bool {
        self.bytes.load(Relaxed) > 0
    }

    /// Takes out every block.
    pub(super) fn drain(&self) -> impl Iterator<Item = usize> + '_ {
        self.bytes.store(0, Relaxed);
        let filled = self.sets.iter().flat_map(|set| &set.ways).filter(|way| way.load(Relaxed) != 0);
        filled.map(|way| way.swap(0, Acquire)).filter(|taken| *taken != 0).map(address_in)
    }

    #[inline]
    pub(super) fn hint(&self, stream: RawStream) -> &AtomicU16 {
        &self.hints[spread(stream.0 as u64, HINTS)]
    }
}

/// All shelves of one cache. A shelf is never freed: when its thread ends, it goes to the next.
#[derive(Default)]
pub struct Shelves {
    pub all: Vec<&'static Shelf>,
    pub vacant: Vec<&'static Shelf>,
}

impl Shelves {
    pub fn occupy(&mut self) -> &'static Shelf {
        self.vacant.pop().unwrap_or_else(|| {
            self.all.push(Box::leak(Box::default()));
            self.all[self.all.len() - 1]
        })
    }

    pub fn tallies(&self) -> impl Iterator<Item = &'static Tally> + Clone + '_ {
        self.all.iter().map(|shelf| &shelf.tally)
    }
}
