//! The free blocks of a heap, indexed by size for an exact best fit.
//!
//! Up to 1 MiB, each size has a list of its own. Above, a doubling is cut into 64 bins, each sorted
//! by size and address. A bitmap finds the next bin that is not empty.

use crate::memory::{ADDRESS_LIMIT, NO_NODE, NodeId, SMALL_BYTES, UNIT_BYTES};
use std::collections::BTreeSet;

const LISTS: usize = SMALL_BYTES / UNIT_BYTES;
const SUB_BITS: u32 = 6;
const BINS: usize = LISTS + (((ADDRESS_LIMIT.ilog2() + 1 - SMALL_BYTES.ilog2()) as usize) << SUB_BITS);
const WORDS: usize = BINS.div_ceil(64);
const _: () = assert!(WORDS < 64, "one word tells which words are occupied");

/// Ordered by size, and then by address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub bytes: usize,
    pub address: usize,
    pub node: NodeId,
}

/// How many of a bin's blocks stay out of its tree.
const FRONT: usize = 32;

/// Nearly every bin holds only a few blocks, for which an array is faster than a tree.
#[derive(Default)]
struct Sorted {
    /// The least keys, in falling order. Empty only when `rest` is.
    front: Vec<Key>,
    rest: BTreeSet<Key>,
}

impl Sorted {
    #[inline(always)]
    fn insert(&mut self, key: Key) {
        if self.front.is_empty() {
            return self.front.push(key);
        }
        self.insert_among_others(key);
    }

    fn insert_among_others(&mut self, key: Key) {
        let index = self.front.iter().rposition(|other| *other > key).map_or(0, |greater| greater + 1);
        if index == 0 && !self.rest.is_empty() {
            self.rest.insert(key);
            return;
        }
        self.front.insert(index, key);
        if self.front.len() > FRONT {
            self.rest.insert(self.front.remove(0));
        }
    }

    /// Tells whether the bin is then empty.
    #[inline(always)]
    fn remove(&mut self, key: Key) -> bool {
        if self.front.pop_if(|least| least.node == key.node).is_none() {
            self.remove_among_others(key);
        }
        if self.front.is_empty() && !self.rest.is_empty() {
            self.refill();
        }
        self.front.is_empty()
    }

    fn remove_among_others(&mut self, key: Key) {
        match self.front.iter().rposition(|other| other.node == key.node) {
            Some(index) => {
                self.front.remove(index);
            }
            None => {
                self.rest.remove(&key);
            }
        }
    }

    #[cold]
    fn refill(&mut self) {
        self.front.extend(std::iter::from_fn(|| self.rest.pop_first()).take(FRONT / 2));
        self.front.reverse();
    }

    #[inline(always)]
    fn best_fit(&self, bytes: usize, mut accept: impl FnMut(NodeId) -> bool) -> Option<NodeId> {
        let found = self.front.iter().rfind(|key| key.bytes >= bytes && accept(key.node));
        if found.is_some() || self.rest.is_empty() {
            return found.map(|key| key.node);
        }
        self.rest.range(Key { bytes, address: 0, node: 0 }..).map(|key| key.node).find(|node| accept(*node))
    }
}

pub struct Bins {
    /// By size: the first node of its list.
    heads: Vec<NodeId>,
    /// By node: its neighbours in its list.
    links: Vec<(NodeId, NodeId)>,
    sorted: Vec<Sorted>,
    /// A bit for each bin that is not empty.
    occupied: [u64; WORDS],
    /// A bit for each word of `occupied` that is not 0.
    occupied_words: u64,
}

#[inline(always)]
fn bin_of(bytes: usize) -> usize {
    if bytes <= SMALL_BYTES {
        return bytes / UNIT_BYTES - 1;
    }
    let power = bytes.ilog2();
    let doublings = (power - SMALL_BYTES.ilog2()) as usize;
    let within_doubling = (bytes >> (power - SUB_BITS)) % (1 << SUB_BITS);
    LISTS + (doublings << SUB_BITS) + within_doubling
}

impl Default for Bins {
    fn default() -> Self {
        Self { heads: Vec::new(), links: Vec::new(), sorted: Vec::new(), occupied: [0; WORDS], occupied_words: 0 }
    }
}

impl Bins {
    #[inline(always)]
    pub fn insert(&mut self, key: Key) {
        let (bin, node) = (bin_of(key.bytes), key.node);
        if bin < LISTS {
            if self.links.len() <= node as usize {
                self.heads.resize(LISTS, NO_NODE);
                self.links.resize(node as usize + 1, (NO_NODE, NO_NODE));
            }
            let next = std::mem::replace(&mut self.heads[bin], node);
            self.links[node as usize] = (NO_NODE, next);
            if next != NO_NODE {
                self.links[next as usize].0 = node;
            }
        } else {
            if self.sorted.len() <= bin - LISTS {
                self.sorted.resize_with(bin - LISTS + 1, Sorted::default);
            }
            self.sorted[bin - LISTS].insert(key);
        }
        self.occupied[bin / 64] |= 1 << (bin % 64);
        self.occupied_words |= 1 << (bin / 64);
    }

    #[inline(always)]
    pub fn remove(&mut self, key: Key) {
        let bin = bin_of(key.bytes);
        let emptied = if bin < LISTS {
            let (previous, next) = self.links[key.node as usize];
            match previous {
                NO_NODE => self.heads[bin] = next,
                _ => self.links[previous as usize].1 = next,
            }
            if next != NO_NODE {
                self.links[next as usize].0 = previous;
            }
            self.heads[bin] == NO_NODE
        } else {
            self.sorted[bin - LISTS].remove(key)
        };
        if emptied {
            self.occupied[bin / 64] &= !(1 << (bin % 64));
            if self.occupied[bin / 64] == 0 {
                self.occupied_words &= !(1 << (bin / 64));
            }
        }
    }

    #[inline(always)]
    fn next_occupied(&self, from: usize) -> Option<usize> {
        let word = from / 64;
        let here = self.occupied.get(word)? >> (from % 64);
        if here != 0 {
            return Some(from + here.trailing_zeros() as usize);
        }
        let later = self.occupied_words >> word >> 1;
        if later == 0 {
            return None;
        }
        let word = word + 1 + later.trailing_zeros() as usize;
        Some(word * 64 + self.occupied[word].trailing_zeros() as usize)
    }

    /// The blocks that are too large for the lists, largest first.
    pub fn largest(&self) -> impl Iterator<Item = NodeId> {
        let words = (LISTS / 64..WORDS).rev().filter(|word| self.occupied[*word] != 0);
        let bins = words.flat_map(|word| self.sorted[word * 64 - LISTS..].iter().take(64).rev());
        bins.flat_map(|bin| bin.rest.iter().rev().chain(&bin.front)).map(|key| key.node)
    }

    /// The smallest block of at least `bytes` that `accept` takes.
    #[inline(always)]
    pub fn best_fit(&self, bytes: usize, mut accept: impl FnMut(NodeId) -> bool) -> Option<NodeId> {
        let mut from = bin_of(bytes);
        loop {
            let bin = self.next_occupied(from)?;
            let found = if bin < LISTS {
                let mut node = self.heads[bin];
                while node != NO_NODE && !accept(node) {
                    node = self.links[node as usize].1;
                }
                (node != NO_NODE).then_some(node)
            } else {
                self.sorted[bin - LISTS].best_fit(bytes, &mut accept)
            };
            if found.is_some() {
                return found;
            }
            from = bin + 1;
        }
    }
}
