//! A list of idle memory. It is a snapshot, and a claim checks it again.

use crate::memory::extent::Extent;
use crate::memory::lane::arena::{Arena, Block};
use crate::memory::lane::{Lane, LanePoint, Lanes, Points};
use crate::memory::{Class, NodeId, SMALL_BYTES};
use crate::sync::Lock;
use std::cell::LazyCell;
use std::ops::Range;

/// A sample has up to so many of a lane's largest free blocks, and as many of its pending ones.
const LARGEST_BLOCKS: usize = 64;
/// And so many of those that fit best.
const FITTING_BLOCKS: usize = 4;
/// Judging a place takes a look at each of its pieces, so no more are tried.
const PLACES_IN_A_RUN: usize = 64;

/// Memory of one lane, all of it last used at the same time.
pub struct Piece {
    pub extent: Extent,
    pub lane: &'static Lane,
    /// The free block that it is part of, or the pending block that it is.
    pub block: Block,
    pub is_pending: bool,
    /// No work uses the memory once these have passed.
    pub waits: Points,
}

impl Piece {
    pub fn is_clean(&self) -> bool {
        self.waits.iter().all(|point| point.has_passed())
    }
}

#[derive(Default)]
pub struct Survey {
    /// In the order of their addresses.
    pub pieces: Vec<Piece>,
}

impl Survey {
    /// The blocks of these lanes that are likeliest to serve a request. Its cost does not depend on the others.
    pub fn sample(lanes: &[&'static Lane], requesting: &Lane, class: Class, bytes: usize) -> Self {
        let mut survey = Self::default();
        for lane in lanes {
            // Reserved memory is for any request.
            let class = if lane.is_spare() { Class::Large } else { class };
            let arena = &mut *lane.arena.hold();
            let mut free = arena.heap(class).smallest_free(bytes.max(SMALL_BYTES), FITTING_BLOCKS);
            free.extend(arena.heap(class).largest_free().take(LARGEST_BLOCKS));
            survey.add(lane, arena, class, free, LARGEST_BLOCKS);
            lane.correct_listing(arena);
        }
        survey.finish(requesting)
    }

    /// Every free and pending block.
    pub fn of_all(lanes: &Lanes, requesting: &Lane) -> Self {
        let mut survey = Self::default();
        for (lane, class) in lanes.all().flat_map(|lane| Class::BOTH.map(|class| (lane, class))) {
            let arena = &mut *lane.arena.hold();
            let free = arena.heap(class).all_free();
            survey.add(lane, arena, class, free, usize::MAX);
        }
        survey.finish(requesting)
    }

    fn add(&mut self, lane: &'static Lane, arena: &mut Arena, class: Class, free: Vec<NodeId>, pending: usize) {
        for block in free.into_iter().map(|node| Block { class, node }) {
            let whole = arena.extent(block);
            for (part, epoch) in arena.heap(class).ages(block.node, &whole.addresses()) {
                let waits = [LanePoint { lane, epoch }].into();
                self.pieces.push(Piece { extent: whole.part(part), lane, block, is_pending: false, waits });
            }
        }
        for (freed, points) in arena.pending[class as usize].iter().take(pending) {
            let (block, waits) =
                (freed.block, points.iter().copied().chain([LanePoint { lane, epoch: freed.epoch }]).collect());
            self.pieces.push(Piece { extent: arena.extent(block), lane, block, is_pending: true, waits });
        }
    }

    /// What live graphs own stays only if it is ready for `requesting`. Memory that was seen twice is listed once.
    fn finish(mut self, requesting: &Lane) -> Self {
        self.pieces.retain(|piece| {
            // Only a capture's own temporaries serve it again. Each launch may read an older block.
            let is_open = |point: &LanePoint| piece.lane.shares_graph_with(requesting) && requesting.follows(*point);
            piece.waits.iter().filter(|point| point.is_held()).all(is_open)
        });
        self.pieces.sort_unstable_by_key(|piece| piece.extent.address);
        self.pieces.dedup_by(|later, earlier| later.extent.address < earlier.extent.end());
        self
    }

    pub fn overlapping(&self, addresses: &Range<usize>) -> &[Piece] {
        &self.pieces[self.indices(addresses)]
    }

    fn indices(&self, addresses: &Range<usize>) -> Range<usize> {
        let first = self.pieces.partition_point(|piece| piece.extent.end() <= addresses.start);
        first..self.pieces.partition_point(|piece| piece.extent.address < addresses.end)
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

    /// `bytes` of one of the `runs`: with the least `delay`, then in the run that fits best, and then with the least from
    /// other lanes than `own`.
    pub fn best_place(
        &self,
        runs: &[Extent],
        bytes: usize,
        own: &Lane,
        delay: impl Fn(&Piece) -> u64,
    ) -> Option<Range<usize>> {
        // They take locks, and a request that goes on to grow has no place to judge.
        let delays = LazyCell::new(|| Vec::from_iter(self.pieces.iter().map(delay)));
        let places = runs.iter().filter(|run| run.bytes >= bytes).flat_map(|run| {
            let pieces = self.overlapping(&run.addresses());
            let tried = pieces.iter().step_by(pieces.len().div_ceil(PLACES_IN_A_RUN).max(1));
            let starts = tried.map(|piece| piece.extent.address.min(run.end() - bytes));
            starts.map(|start| (start..start + bytes, run.bytes))
        });
        let best = places.min_by_key(|(place, run_bytes)| {
            let foreign = self.overlapping(place).iter().filter(|piece| !piece.lane.is(own));
            let foreign_bytes: usize = foreign.map(|piece| piece.extent.part(place.clone()).bytes).sum();
            (delays[self.indices(place)].iter().max().copied(), *run_bytes, foreign_bytes)
        });
        best.map(|(place, _)| place)
    }

    /// For each lane, the latest point that has not passed.
    pub fn open_points(&self) -> Vec<LanePoint> {
        LanePoint::latest_of(self.pieces.iter().flat_map(|piece| piece.waits.iter().copied()))
    }
}
