//! Taking idle memory out of its lanes, so that nobody else can have it while it is waited for.

use super::survey::{Piece, Survey};
use crate::memory::extent::Extent;
use crate::memory::lane::arena::FreedBlock;
use crate::memory::lane::{Lane, LanePoint, Points};
use crate::memory::{Class, Epoch};
use crate::sync::Lock;
use std::ops::Range;

enum Part {
    Free {
        class: Class,
        extent: Extent,
        epoch: Epoch,
    },
    /// It stays a used block of its heap, and is only out of the pending queue.
    Pending {
        freed: FreedBlock,
        points: Points,
    },
}

/// One run of addresses. Unless it is finished, dropping it puts everything back as it was.
pub struct Claim {
    parts: Vec<(&'static Lane, Part)>,
    /// No work uses the memory once these have passed.
    pub waits: Points,
}

impl Claim {
    /// Claims those of the spans that are still idle, and gives each with its span.
    pub fn each(survey: &Survey, spans: Vec<Range<usize>>) -> Vec<(Self, Range<usize>)> {
        spans.into_iter().filter_map(|span| Some((Self::new(survey, span.clone())?, span))).collect()
    }

    /// As `each`, and empty only if `choose` finds nothing. Where other threads have taken from every span, it chooses
    /// again from a new survey. No driver call comes between that and the claim, so they seldom win twice.
    pub fn some(
        survey: &Survey,
        requesting: &Lane,
        choose: impl Fn(&Survey) -> Vec<Range<usize>>,
    ) -> Vec<(Self, Range<usize>)> {
        let mut newer = None;
        loop {
            let survey = newer.as_ref().unwrap_or(survey);
            let spans = choose(survey);
            let (is_done, claims) = (spans.is_empty(), Self::each(survey, spans));
            if is_done || !claims.is_empty() {
                return claims;
            }
            newer = Some(Survey::of_all(requesting.lanes, requesting));
        }
    }

    /// `None` when another thread has taken some of it since the survey. A pending block is claimed whole, so the claim
    /// may reach beyond `addresses`.
    pub fn new(survey: &Survey, addresses: Range<usize>) -> Option<Self> {
        let mut claim = Self { parts: Vec::new(), waits: Points::new() };
        for piece in survey.overlapping(&addresses) {
            if piece.is_pending {
                claim.add_pending(piece)?;
            } else {
                claim.add_free(piece, piece.extent.part(addresses.clone()).addresses())?;
            }
        }
        Some(claim)
    }

    fn add_free(&mut self, piece: &Piece, addresses: Range<usize>) -> Option<()> {
        let (lane, class) = (piece.lane, piece.block.class);
        let mut arena = lane.arena.hold();
        let heap = arena.heap(class);
        let node = heap.free_block_holding(&addresses, piece.block.node)?;
        // The memory may have been used again since the survey, so its age is read anew.
        let epoch = heap.latest_use_in(node, addresses.clone());
        let extent = heap.surrender(node, addresses.start, addresses.len());
        self.waits.push(LanePoint { lane, epoch });
        self.parts.push((lane, Part::Free { class, extent, epoch }));
        // An address that went back to the driver and came again may have other edges.
        (extent == piece.extent.part(addresses)).then_some(())
    }

    fn add_pending(&mut self, piece: &Piece) -> Option<()> {
        let (lane, mut arena) = (piece.lane, piece.lane.arena.hold());
        let (freed, points) = arena.pending[piece.block.class as usize].take(|freed| freed.block == piece.block)?;
        let is_same = arena.extent(freed.block) == piece.extent;
        self.waits.extend(points.iter().copied().chain([LanePoint { lane, epoch: freed.epoch }]));
        self.parts.push((lane, Part::Pending { freed, points }));
        is_same.then_some(())
    }

    /// The memory is the caller's from now on, who must see to the waits.
    pub fn finish(mut self) -> Extent {
        let parts = std::mem::take(&mut self.parts).into_iter();
        let extents = parts.map(|(lane, part)| match part {
            Part::Free { extent, .. } => extent,
            Part::Pending { freed, .. } => {
                let arena = &mut *lane.arena.hold();
                lane.lanes.counters.remove_pending(arena.extent(freed.block).bytes);
                lane.take_out(arena, freed.block)
            }
        });
        extents.reduce(Extent::joined).expect("a claim is not empty")
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        for (lane, part) in self.parts.drain(..) {
            let arena = &mut *lane.arena.hold();
            match part {
                Part::Free { class, extent, epoch } => _ = lane.adopt(arena, class, extent, epoch),
                Part::Pending { freed, points } => _ = lane.push_pending(arena, freed, points),
            }
        }
    }
}
