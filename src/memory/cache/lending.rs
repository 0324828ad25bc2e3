//! Passing clean memory from one lane to another.
//!
//! # Note: when lanes lend
//!
//! Streams that take turns can share one pool. Streams that run side by side cannot: each soon needs its memory back,
//! finds it dirty on the borrower, and grows in scattered pieces, to more than it would have needed alone. Or they pass
//! a block around for ever, and pay for a miss at each turn.
//!
//! So every lane lends until that has happened once: a donor misses soon after a loan, while a stream is at work. From
//! then on the cache is **contended**, and a lane that was lately seen at work keeps its memory. The program settles
//! with each busy stream on memory of its own. Trimming the cache starts afresh.
//!
//! The limits: streams that overlap only a little count as busy too, until a memory limit makes them share again. And
//! the first loans are not undone, so the pieces that they leave can cost up to a tenth more than no lending at all.
//! Streams at work are no reason to stop sooner: a program that takes a new pool stream for each task would then keep
//! memory on every one.
//!
//! # Note: THC's two rules
//!
//! While there was room, THC's cache gave a freed block to no other stream, and an allocation waited for nothing. So it
//! was enough for a block's own stream to wait for its users before its next work. Once a legacy program has shown
//! itself, every cache of the process keeps those rules, as it cannot tell whose block it has. When memory is short, a
//! block passes to another stream only after a wait for the whole device, as it did through `cudaFree`.

use super::claim::Claim;
use super::survey::{Piece, Survey, are_behind};
use super::{Cache, Request};
use crate::driver::{BesideCaptures, PAGE_BYTES};
use crate::memory::extent::{Backing, Extent};
use crate::memory::lane::{Lane, LanePoint};
use crate::memory::pending_queue::Awaited;
use crate::memory::{Class, Epoch, UNIT_BYTES};
use crate::sync::atomic::Ordering::Relaxed;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// A donor that misses within this time of a loan was wrong to lend.
const SOON: Duration = Duration::from_millis(50);
/// How long a lane counts as busy after it was seen at work.
const LATELY: Duration = Duration::from_secs(1);

static IS_LEGACY_PROGRAM: AtomicBool = AtomicBool::new(false);

/// See Note: THC's two rules.
pub fn note_legacy_program() {
    IS_LEGACY_PROGRAM.store(true, Relaxed);
}

#[inline]
pub fn is_legacy_program() -> bool {
    IS_LEGACY_PROGRAM.load(Relaxed)
}

impl Cache {
    pub fn keeps_thc_rules(&self) -> bool {
        self.settings.honours_thc_rules && is_legacy_program()
    }

    /// The free memory that a loan may come from, with its lanes' progress up to date.
    pub(super) fn survey_for_loan(&'static self, entered: &BesideCaptures, request: Request) -> Survey {
        let (lanes, lane) = (self.lanes.all(), request.lane);
        let mut survey = match request.class {
            // In a capture, a pending block can be ready for one branch and not for its own.
            Class::Large if lane.is_branch() => Survey::of_idle(lanes, &[Class::Large], lane),
            Class::Large => Survey::of_free(lanes, &[Class::Large], UNIT_BYTES, lane),
            // Small heaps pass on only whole pages, as scraps of them would seldom merge again.
            // Other graphs seldom have one to spare, and there may be thousands of them.
            Class::Small => {
                let donors = lanes.filter(|donor| !donor.has_live_graph() || donor.shares_graph_with(lane));
                Survey::of_free(donors, &Class::BOTH, PAGE_BYTES, lane)
            }
        };
        if self.keeps_thc_rules() {
            let own = if lane.is_branch() { lane.origin() } else { lane };
            survey.retain(|piece| !piece.lane.is_ordered() || piece.lane.is(own));
        }
        let now = entered.driver().clock();
        for point in survey.open_points() {
            if !point.lane.is(request.lane) && self.is_at_work(entered, point) {
                point.lane.seen_at_work.set(now);
            }
        }
        if request.lane.lent.is_within(SOON, now) && self.lanes.all().any(|lane| lane.seen_at_work.is_within(SOON, now))
        {
            self.is_contended.store(true, Relaxed);
        }
        if self.is_contended.load(Relaxed) {
            let keeps =
                |lane: &Lane| lane.seen_at_work.is_within(LATELY, now) && !lane.is(request.lane) && !lane.is_closed();
            survey.retain(|piece| !keeps(piece.lane));
        }
        survey
    }

    pub(super) fn forget_contention(&self) {
        self.is_contended.store(false, Relaxed);
        for lane in self.lanes.all() {
            lane.lent.clear();
        }
    }

    pub(super) fn is_any_lane_busy(&self) -> bool {
        let now = self.life.driver.clock();
        self.lanes.all().any(|lane| lane.seen_at_work.is_within(LATELY, now))
    }

    /// Whether all streams that can be asked have run their work.
    pub fn are_streams_idle(&'static self) -> bool {
        let Ok(entered) = self.life.enter_beside_captures() else { return true };
        !self.lanes.all().any(|lane| self.is_at_work(&entered, lane.point()))
    }

    /// Learns whether a point has passed. False also where the stream cannot be asked.
    fn is_at_work(&self, entered: &BesideCaptures, point: LanePoint) -> bool {
        if point.lane.is(self.lanes.default_lane()) && self.lanes.any_blocking() {
            // Even asking breaks the capture of a blocking stream, which may begin at any time.
            if !self.lanes.all().any(|lane| lane.is_blocking() && lane.has_been_captured()) {
                point.lane.clean_if_idle(entered);
            }
            return !point.has_passed();
        }
        !point.observe() && point.is_fenced()
    }

    /// Whether a piece is in a heap that the request may draw on.
    pub(super) fn suits_class(&self, piece: &Piece, request: Request) -> bool {
        piece.block.class == request.class || piece.lane.is(self.lanes.spare())
    }

    /// Takes what the request needs and no more, so that the donor need not grow in turn.
    pub(super) fn borrow(&'static self, request: Request, survey: &Survey) -> Option<usize> {
        let runs = survey.runs(|piece| self.suits_class(piece, request) && piece.is_ready_for(request.lane));
        let addresses = match request.class {
            Class::Large => {
                self.best_place(request, survey, &runs, |run| !self.is_kept_for_larger(run, request.bytes))?
            }
            Class::Small => runs.iter().find_map(first_page)?,
        };
        let (extent, epoch) = self.claim_loan(request, survey, addresses)?;
        self.adopt_and_take(request, extent, epoch)
    }

    /// With the memory comes the requester's epoch of its last use. `None` when it has been used since the survey.
    pub(super) fn claim_loan(
        &'static self,
        request: Request,
        survey: &Survey,
        addresses: Range<usize>,
    ) -> Option<(Extent, Epoch)> {
        let claim = Claim::new(self, survey, addresses).filter(|claim| are_behind(&claim.waits, request.lane))?;
        for donor in claim.waits.iter().map(|point| point.lane).filter(|lane| !lane.is(request.lane)) {
            donor.lent.set(self.life.driver.clock());
        }
        let epoch = if claim.waits.iter().all(|point| point.has_passed()) { 0 } else { request.lane.epoch() };
        Some((claim.finish(), epoch))
    }

    /// The addresses for a request: with the least to wait for, then in the run that fits best, and then with the least
    /// from other lanes.
    pub(super) fn best_place(
        &self,
        request: Request,
        survey: &Survey,
        runs: &[Extent],
        accepts: impl Fn(&Extent) -> bool,
    ) -> Option<Range<usize>> {
        let places = runs.iter().filter(|run| run.bytes >= request.bytes && accepts(run)).flat_map(|run| {
            survey.overlapping(&run.addresses()).iter().map(move |piece| {
                let start = piece.extent.address.min(run.end() - request.bytes);
                (start..start + request.bytes, run.bytes)
            })
        });
        let best = places.min_by_key(|(addresses, run_bytes)| {
            let dirty_bytes = survey.bytes_in(addresses, |piece| !piece.is_ready_for(request.lane));
            (dirty_bytes, *run_bytes, survey.bytes_in(addresses, |piece| !piece.lane.is(request.lane)))
        });
        best.map(|(addresses, _)| addresses)
    }
}

/// Mapped pages are aligned, and those of a segment count from its start.
fn first_page(run: &Extent) -> Option<Range<usize>> {
    let start = if run.backing == Backing::Pages { run.address.next_multiple_of(PAGE_BYTES) } else { run.address };
    (start + PAGE_BYTES <= run.end()).then_some(start..start + PAGE_BYTES)
}
