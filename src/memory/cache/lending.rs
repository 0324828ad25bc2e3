//! Passing memory from one lane to another.
//!
//! # Note: when lanes lend
//!
//! Streams that take turns can share one pool. Streams that run side by side cannot: each soon needs its memory back,
//! finds it dirty on the borrower, and grows in scattered pieces, to more than it would have needed alone.
//!
//! So lanes that have been seen at work beside each other keep their memory from each other, and the program settles. But
//! one that takes a new stream for each task would then keep memory on every one. So they lend again once the lanes with
//! idle memory far outnumber the most that were at work at once. Where kernels are short, the misses that follow slow
//! the host so much that few lanes are ever seen at work. So each spell of such misses counts as one more worker,
//! also after they have stopped. Trimming the cache starts afresh.
//!
//! Above the target nobody keeps anything, and dirty memory is lent too: the borrower's stream waits for the donor's.
//!
//! # Note: THC's two rules
//!
//! While there was room, THC's cache gave a freed block to no other stream, and an allocation waited for nothing. So it
//! was enough for a block's own stream to wait for its users before its next work. Once a legacy program has shown
//! itself, every cache of the process keeps those rules, as it cannot tell whose block it has. When memory is short, a
//! block passes to another stream only after a wait for the whole device, as it did through `cudaFree`.

use super::claim::Claim;
use super::survey::{Piece, Survey};
use super::{Cache, Request, SHARED_SEGMENT_BYTES};
use crate::driver::{BesideCaptures, PAGE_BYTES, Status};
use crate::memory::Class;
use crate::memory::extent::{Backing, Extent};
use crate::memory::lane::LanePoint;
use crate::memory::source::Zone;
use crate::sync::Lock;
use crate::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::ops::Range;
use std::sync::atomic::AtomicBool;

/// For each lane that was at work at once, so many may keep their memory.
const KEEPERS_A_WORKER: usize = 3;
/// A miss that borrows takes about a quarter of this.
const LEAST_MICROSECONDS_A_MISS: u64 = 40;
/// Fewer may be one burst.
const LEAST_MISSES_TIMED: u64 = 64;
/// No stream is made to wait for the sake of less.
const LEAST_TARGET_BYTES: usize = 2 * SHARED_SEGMENT_BYTES;
/// The delay of memory whose last use no fence follows.
const UNFENCED: u64 = u64::MAX;

static IS_LEGACY_PROGRAM: AtomicBool = AtomicBool::new(false);

/// See Note: THC's two rules.
pub fn note_legacy_program() {
    IS_LEGACY_PROGRAM.store(true, Relaxed);
}

#[inline]
pub fn is_legacy_program() -> bool {
    IS_LEGACY_PROGRAM.load(Relaxed)
}

/// Which idle memory a request may take. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// What no other stream has had.
    Own,
    /// What is clean, on lanes that do not run beside others.
    Spared,
    Clean,
    /// What its stream can be made to wait for.
    Fenced,
}

/// How fast misses come.
#[derive(Default)]
pub struct MissRate {
    misses: AtomicU64,
    since_microseconds: AtomicU64,
}

impl MissRate {
    /// Once it has enough misses to judge, it counts afresh.
    fn slows_the_host(&self, entered: &BesideCaptures) -> bool {
        if self.misses.load(Relaxed) < LEAST_MISSES_TIMED {
            return false;
        }
        let now = entered.driver().clock().as_micros() as u64;
        let elapsed = now.saturating_sub(self.since_microseconds.swap(now, Relaxed));
        elapsed < self.misses.swap(0, Relaxed) * LEAST_MICROSECONDS_A_MISS
    }
}

impl Request {
    /// A smaller block would seldom make enough with its neighbours. Small heaps pass on whole pages.
    pub(super) fn least_useful_bytes(self) -> usize {
        if self.class == Class::Small { PAGE_BYTES } else { (self.bytes / 8).max(PAGE_BYTES / 2) }
    }

    /// A wait on its stream must cover all later work of its lane. A capture cannot wait for work outside it, and a wait
    /// on the NULL stream would break that of a blocking stream.
    pub(super) fn farthest_reach(self, entered: &BesideCaptures) -> Reach {
        let can_wait = self.lane.is_ordered() && entered.driver().is_capturing(self.stream) == Ok(false);
        if can_wait { Reach::Fenced } else { Reach::Clean }
    }

    /// 0 if the piece is ready, and else the later the work that it waits for, the more.
    fn delay(self, piece: &Piece) -> u64 {
        let delay_by = |point: &LanePoint| match point.fence_number() {
            None => UNFENCED,
            Some(_) if self.lane.is_known_to_follow(*point) => 1,
            Some(number) => number,
        };
        piece.waits.iter().filter(|point| !point.is_behind(self.lane)).map(delay_by).max().unwrap_or(0)
    }

    /// A small request takes a whole page, as scraps would seldom merge again. With `takes_scraps` those come second.
    pub(super) fn choose_place(self, survey: &Survey, runs: &[Extent], takes_scraps: bool) -> Option<Range<usize>> {
        let best_place = |runs: &[Extent], bytes| survey.best_place(runs, bytes, self.lane, |piece| self.delay(piece));
        match self.class {
            Class::Large => best_place(runs, self.bytes),
            Class::Small => best_place(&Vec::from_iter(runs.iter().map(first_page)), PAGE_BYTES)
                .or_else(|| takes_scraps.then(|| best_place(runs, self.bytes))?),
        }
    }

    pub(super) fn can_take(self, piece: &Piece, reach: Reach) -> bool {
        let (lane, own) = (piece.lane, if self.lane.is_branch() { self.lane.origin() } else { self.lane });
        let is_ready = || piece.waits.iter().all(|point| point.is_behind(self.lane));
        let is_kept = |point: &LanePoint| point.lane.is(lane) && point.epoch > lane.keeps_after.load(Relaxed);
        (self.class == Class::Small || piece.block.class == Class::Large)
            && match reach {
                Reach::Own => is_ready() && (lane.is(own) || !lane.is_ordered()),
                Reach::Spared => is_ready() && (lane.is(own) || !piece.waits.iter().any(is_kept) || lane.is_closed()),
                Reach::Clean => is_ready(),
                Reach::Fenced => self.delay(piece) != UNFENCED,
            }
    }
}

impl Cache {
    /// Choosing a mode or a target waives them.
    pub(super) fn keeps_thc_rules(&self) -> bool {
        self.settings.honours_thc_rules && is_legacy_program() && self.target().is_none()
    }

    /// Learns which of the sampled lanes are at work, and decides how far the request may reach.
    pub(super) fn reach(&self, entered: &BesideCaptures, request: Request, sample: &Survey) -> Reach {
        let mut workers = sample.open_points();
        workers.retain(|point| !point.lane.is(request.lane) && point.lane.is_at_work(entered, point.epoch));
        if !workers.is_empty() {
            request.lane.has_missed_beside_others.store(true, Relaxed);
            self.most_workers.fetch_max(workers.len() + 1, Relaxed);
            for lane in workers.iter().map(|point| point.lane).chain([request.lane]) {
                lane.keeps_after.fetch_min(lane.clean(), Relaxed);
            }
        }
        self.miss_rate.misses.fetch_add(1, Relaxed);
        if self.keeps_thc_rules() {
            Reach::Own
        } else if self.is_near_target(request.bytes, 4) {
            request.farthest_reach(entered)
        } else if request.lane.has_overlapped() && self.lets_donors_keep(entered, request) {
            Reach::Spared
        } else {
            Reach::Clean
        }
    }

    fn lets_donors_keep(&self, entered: &BesideCaptures, request: Request) -> bool {
        let most_keepers = KEEPERS_A_WORKER * self.most_workers.load(Relaxed);
        let are_too_many = self.lanes.has_more_donors_than(most_keepers, request.least_useful_bytes());
        if are_too_many && self.miss_rate.slows_the_host(entered) {
            self.most_workers.fetch_add(1, Relaxed);
            return true;
        }
        !are_too_many
    }

    /// Whether `bytes` more would leave less room below the target than one `part` of the peak. Free memory that lies in
    /// pieces can make the cache grow whatever the target, so some room is kept for that.
    fn is_near_target(&self, bytes: usize, part: usize) -> bool {
        let Some((ratio, stats)) = self.target().map(|ratio| (ratio, self.counts())) else { return false };
        let peak_bytes = stats.peak_allocated.max(stats.allocated + bytes);
        let target_bytes = ((ratio * peak_bytes as f64) as usize).max(LEAST_TARGET_BYTES);
        stats.reserved + bytes + (peak_bytes / part).min(peak_bytes - bytes) > target_bytes
    }

    pub(super) fn forget_overlaps(&self) {
        self.most_workers.store(0, Relaxed);
        self.lanes.all().for_each(|lane| lane.forget_overlap());
    }

    /// Whether all streams that can be asked have run their work.
    pub fn are_streams_idle(&self) -> bool {
        let Ok(entered) = self.life.enter_beside_captures() else { return true };
        !self.lanes.all().any(|lane| lane.is_at_work(&entered, lane.epoch()))
    }

    /// Serves the request from the memory that takes the least waiting.
    ///
    /// A lane that took only what it needs would leave every lane with scattered pieces, and the cache would grow for ever.
    /// So it takes all that is as soon ready, and places its blocks as one stream would. Where either lane keeps its memory,
    /// it takes only the run that it needs: the others would have to gather theirs again, in pieces.
    pub(super) fn borrow(
        &self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        reach: Reach,
    ) -> Status<Option<usize>> {
        let mut runs = survey.runs(|piece| request.can_take(piece, reach));
        runs.retain(|run| !self.is_kept_for_larger(run, request.bytes));
        let Some(place) = request.choose_place(survey, &runs, self.room_bytes() < PAGE_BYTES) else {
            return Ok(None);
        };
        let longest_delay = survey.overlapping(&place).iter().map(|piece| request.delay(piece)).max();
        let takes_more = request.class == Class::Large && request.lane.is_ordered();
        let run = runs.iter().find(|run| run.addresses().contains(&place.start)).expect("a place is in a run");
        let is_bystander = reach == Reach::Clean && !request.lane.has_overlapped();
        self.gather(entered, request, survey, reach, |piece| {
            if !takes_more || piece.lane.is_spare() || Some(request.delay(piece)) > longest_delay {
                piece.extent.part(place.clone())
            } else if reach == Reach::Spared || (is_bystander && piece.lane.has_overlapped()) {
                piece.extent.part(run.addresses())
            } else {
                piece.extent
            }
        })?;
        Ok(self.take_own(request.lane, request.class, request.bytes))
    }

    /// Gives the request's lane the `part` of each piece within reach, unless that has been used since the survey.
    pub(super) fn gather(
        &self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        reach: Reach,
        part: impl Fn(&Piece) -> Extent,
    ) -> Status {
        let (lane, mut has_waited) = (request.lane, false);
        let is_at_hand = |piece: &Piece| piece.lane.is(lane) && piece.block.class == request.class && !piece.is_pending;
        let pieces = survey.pieces.iter().filter(|piece| !is_at_hand(piece) && request.can_take(piece, reach));
        let parts = pieces.map(part).filter(|part| part.bytes > 0);
        for claim in parts.filter_map(|part| Claim::new(survey, part.addresses())) {
            let (is_clean, mut is_ready) = (claim.waits.iter().all(|point| point.has_passed()), true);
            for &point in claim.waits.iter().filter(|point| !point.is_behind(lane)) {
                let must_wait = reach == Reach::Fenced && !lane.is_known_to_follow(point);
                has_waited |= must_wait;
                is_ready &=
                    reach == Reach::Fenced && (!must_wait || lane.wait_in_stream(entered, point, request.stream)?);
            }
            if is_ready {
                let extent = claim.finish();
                self.source.take_over_range(extent.end(), Zone::of(lane.id, request.class));
                lane.adopt(&mut lane.arena.hold(), request.class, extent, if is_clean { 0 } else { lane.epoch() });
            }
        }
        if has_waited {
            self.counters.stream_waits.fetch_add(1, Relaxed);
            // Whoever takes what it leaves unused then need not wait for its own work too. Two streams that work in one
            // run cut that into more pieces, so this needs room.
            if !self.is_near_target(0, 8) {
                lane.point().fence();
            }
        }
        Ok(())
    }
}

/// Mapped pages are aligned, and those of a segment count from its start.
fn first_page(run: &Extent) -> Extent {
    let start = if run.backing == Backing::Pages { run.address.next_multiple_of(PAGE_BYTES) } else { run.address };
    run.part(start..start + PAGE_BYTES)
}
