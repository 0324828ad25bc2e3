//! A list of the idle memory of all lanes. It is a snapshot, and a claim checks it again.

use crate::memory::extent::Extent;
use crate::memory::lane::arena::Block;
use crate::memory::lane::{Lane, LanePoint};
use crate::memory::pending_queue::{Awaited, Points};
use crate::memory::{Class, UNIT_BYTES};
use crate::sync::Lock;
use std::ops::Range;

/// Memory of one lane, all of it last used at the same time.
pub struct Piece {
    pub extent: Extent,
    pub lane: &'static Lane,
    /// The free block that it is part of, or the pending block that it is.
    pub block: Block,
    pub is_pending: bool,
    /// No work uses the memory once these have passed.
    pub waits: Points<LanePoint>,
}

/// Whether work on `lane` comes after all these points as it is.
pub fn are_behind(points: &[LanePoint], lane: &Lane) -> bool {
    points.iter().all(|point| point.has_passed() || lane.follows(*point))
}

impl Piece {
    pub fn is_clean(&self) -> bool {
        self.waits.iter().all(|point| point.has_passed())
    }

    pub fn is_ready_for(&self, lane: &Lane) -> bool {
        are_behind(&self.waits, lane)
    }

    /// Whether an event stands for each wait, so that a stream could wait for it.
    pub fn is_fenced_for(&self, lane: &Lane) -> bool {
        self.waits.iter().all(|point| are_behind(&[*point], lane) || point.is_fenced())
    }
}

#[derive(Default)]
pub struct Survey {
    /// In the order of their addresses.
    pieces: Vec<Piece>,
}

impl Survey {
    /// The free blocks of at least `least_bytes`. What live graphs own is listed only if it is ready for `requesting`.
    pub fn of_free(
        lanes: impl Iterator<Item = &'static Lane>,
        classes: &[Class],
        least_bytes: usize,
        requesting: &Lane,
    ) -> Self {
        let mut pieces = Vec::new();
        for lane in lanes {
            let mut arena = lane.arena.hold();
            for &class in classes {
                let heap = arena.heap(class);
                for node in heap.free_blocks(least_bytes) {
                    pieces.extend(heap.parts_by_age(node).into_iter().map(|(addresses, epoch)| Piece {
                        extent: heap.node(node).extent.part(addresses),
                        lane,
                        block: Block { class, node },
                        is_pending: false,
                        waits: lane.waits_for(epoch),
                    }));
                }
            }
        }
        Self::new(pieces, requesting)
    }

    /// The free and the pending blocks.
    pub fn of_idle(lanes: impl Iterator<Item = &'static Lane> + Clone, classes: &[Class], requesting: &Lane) -> Self {
        let mut pieces = Self::of_free(lanes.clone(), classes, UNIT_BYTES, requesting).pieces;
        for lane in lanes {
            let arena = lane.arena.hold();
            for (freed, points) in arena.pending.iter().filter(|(freed, _)| classes.contains(&freed.block.class)) {
                let waits = points.iter().copied().chain(lane.waits_for(freed.epoch)).collect();
                pieces.push(Piece {
                    extent: arena.extent(freed.block),
                    lane,
                    block: freed.block,
                    is_pending: true,
                    waits,
                });
            }
        }
        Self::new(pieces, requesting)
    }

    /// Memory that changed lanes meanwhile may have been seen twice. It is listed once.
    fn new(mut pieces: Vec<Piece>, requesting: &Lane) -> Self {
        pieces.retain(|piece| {
            // Only a capture's own temporaries serve it again. Each launch may read an older block.
            let is_open = |point: &LanePoint| piece.lane.shares_graph_with(requesting) && requesting.follows(*point);
            piece.waits.iter().filter(|point| point.is_held()).all(is_open)
        });
        pieces.sort_unstable_by_key(|piece| piece.extent.address);
        pieces.dedup_by(|later, earlier| later.extent.address < earlier.extent.end());
        Self { pieces }
    }

    pub fn retain(&mut self, keeps: impl FnMut(&Piece) -> bool) {
        self.pieces.retain(keeps);
    }

    pub fn overlapping(&self, addresses: &Range<usize>) -> &[Piece] {
        let first = self.pieces.partition_point(|piece| piece.extent.end() <= addresses.start);
        let end = self.pieces.partition_point(|piece| piece.extent.address < addresses.end);
        &self.pieces[first..end]
    }

    /// How much of `addresses` lies in the pieces that `counts` picks.
    pub fn bytes_in(&self, addresses: &Range<usize>, counts: impl Fn(&Piece) -> bool) -> usize {
        let counted = self.overlapping(addresses).iter().filter(|piece| counts(piece));
        counted.map(|piece| piece.extent.part(addresses.clone()).bytes).sum()
    }

    /// The longest runs that the pieces which `usable` picks make.
    pub fn runs(&self, usable: impl Fn(&Piece) -> bool) -> Vec<Extent> {
        let mut runs: Vec<Extent> = Vec::new();
        for piece in self.pieces.iter().filter(|piece| usable(piece)) {
            match runs.last_mut() {
                Some(run) if run.is_continued_by(&piece.extent) => *run = run.joined(piece.extent),
                _ => runs.push(piece.extent),
            }
        }
        runs
    }

    /// Learns which pieces are clean, and sees to it that a later call can for the others.
    pub fn observe(&self) {
        for point in self.open_points() {
            point.observe();
        }
    }

    /// For each lane, the latest point that has not passed.
    pub fn open_points(&self) -> Vec<LanePoint> {
        LanePoint::latest_of(self.pieces.iter().flat_map(|piece| piece.waits.iter().copied()))
    }
}
