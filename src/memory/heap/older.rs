//! The parts of free blocks that were last used before the rest of their block.
//!
//! A block that is freed merges with its free neighbours, and the result has the latest of their epochs. Without this
//! record, one small block freed again and again would keep a large clean neighbour dirty for ever.

use crate::memory::Epoch;
use std::collections::BTreeMap;
use std::ops::Range;

/// By start address: the end, and the epoch of the last use. No part crosses the edge of its free block.
#[derive(Default)]
pub struct OlderParts(BTreeMap<usize, (usize, Epoch)>);

impl OlderParts {
    /// All of a free block, in order. What has no record was last used in `epoch`.
    pub fn parts_of(&self, block: Range<usize>, epoch: Epoch) -> Vec<(Range<usize>, Epoch)> {
        let (mut parts, mut covered) = (Vec::new(), block.start);
        for (&start, &(end, older)) in self.0.range(block.clone()) {
            if covered < start {
                parts.push((covered..start, epoch));
            }
            parts.push((start..end, older));
            covered = end;
        }
        if covered < block.end {
            parts.push((covered..block.end, epoch));
        }
        parts
    }

    /// The latest epoch among [`Self::parts_of`].
    pub fn latest_in(&self, block: Range<usize>, epoch: Epoch) -> Epoch {
        let (mut latest, mut covered) = (0, block.start);
        for (&start, &(end, older)) in self.0.range(block.clone()) {
            (latest, covered) = (latest.max(if covered < start { epoch } else { older }), end);
        }
        if covered < block.end { epoch } else { latest }
    }

    /// Records all of a free block.
    pub fn record(&mut self, block: Range<usize>, epoch: Epoch) {
        for (part, last_use) in self.parts_of(block, epoch) {
            self.0.insert(part.start, (part.end, last_use));
        }
    }

    /// Forgets addresses that are no longer free.
    pub fn remove(&mut self, gone: Range<usize>) {
        while let Some((&start, &(end, epoch))) = self.0.range(..gone.end).next_back()
            && end > gone.start
        {
            self.0.remove(&start);
            if start < gone.start {
                self.0.insert(start, (gone.start, epoch));
            }
            if end > gone.end {
                self.0.insert(gone.end, (end, epoch));
            }
        }
    }

    pub fn first_in(&self, addresses: Range<usize>) -> Option<usize> {
        self.0.range(addresses).next().map(|(start, _)| *start)
    }

    pub fn count_within(&self, addresses: Range<usize>) -> usize {
        self.0.range(addresses.clone()).filter(|(_, (end, _))| *end <= addresses.end).count()
    }
}
