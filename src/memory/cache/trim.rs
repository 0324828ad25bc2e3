//! Giving memory back to the driver, and the waits on the host that this takes.

use super::Cache;
use super::claim::Claim;
use super::survey::{Piece, Survey};
use crate::driver::{BesideCaptures, Entered, Status, free_lock};
use crate::memory::Class;
use crate::memory::extent::Extent;
use crate::memory::lane::LanePoint;
use crate::sync::Lock;
use std::ops::Range;

impl Cache {
    /// Waits for all work on the device, after which every free block is clean. It breaks no capture.
    pub(super) fn wait_for_device(&self, entered: &Entered) -> Status {
        self.clean_by(|| free_lock::holding(|| entered.driver().wait_like_free()))
    }

    /// The same for a caller who asks for it. Other threads go on launching meanwhile, unless they may be capturing.
    pub fn synchronize(&self, entered: &Entered) -> Status {
        let may_be_capturing = self.lanes.has_seen_captures();
        let driver = entered.driver();
        self.clean_by(|| if may_be_capturing { driver.wait_like_free() } else { driver.synchronize_context() })
    }

    fn clean_by(&self, wait: impl FnOnce() -> Status) -> Status {
        let epochs: Vec<_> = self.lanes.all().map(|lane| (lane, lane.end_epoch())).collect();
        wait()?;
        epochs.into_iter().for_each(|(lane, epoch)| lane.mark_clean(epoch));
        for lane in self.lanes.all_donors() {
            Class::BOTH.into_iter().for_each(|class| lane.settle(class));
        }
        Ok(())
    }

    /// Waits for each stream alone where it can, and else for its whole device. False if some point has still not
    /// passed: it is in a live graph, or its device has faulted.
    pub(super) fn wait_on_host(&self, entered: &BesideCaptures, points: &[LanePoint]) -> Status<bool> {
        for point in LanePoint::latest_of(points.iter().copied()) {
            if point.wait() {
                continue;
            }
            if std::ptr::eq(point.lane.life(), self.life) {
                self.wait_for_device(entered)?;
            } else {
                let _ = point.lane.wait_for_context();
            }
        }
        Ok(points.iter().all(|point| point.has_passed()))
    }

    /// Whole segments and whole pages that come to `wanted_bytes`, or all there are. Clean ones come first, and then those
    /// of the smallest runs.
    fn pick_spans(&self, survey: &Survey, wanted_bytes: usize) -> Vec<Range<usize>> {
        // From the end, so that the rest of the run stays in one piece.
        let units_of = |run: Extent| self.source.releasable_in(&run).into_iter().rev().map(move |unit| (run, unit));
        let mut units: Vec<_> = survey.runs(|_| true).into_iter().flat_map(units_of).collect();
        units.sort_by_cached_key(|(run, unit)| (!survey.overlapping(unit).iter().all(Piece::is_clean), run.bytes));
        let mut picked_bytes = 0;
        units.retain(|(_, unit)| {
            let is_needed = picked_bytes < wanted_bytes;
            picked_bytes += unit.len();
            is_needed
        });
        // Neighbours are joined, because a pending block that lies in two spans can be claimed for only one.
        units.sort_by_key(|(_, unit)| unit.start);
        let neighbours = units.chunk_by(|(run, unit), (next_run, next)| run == next_run && unit.end == next.start);
        neighbours.map(|units| units[0].1.start..units[units.len() - 1].1.end).collect()
    }

    /// Gives the driver `wanted_bytes` or more if it can, clean memory first. Returns how many.
    pub(super) fn release(&self, entered: &BesideCaptures, survey: &Survey, wanted_bytes: usize) -> Status<usize> {
        self.release_claimed(
            entered,
            Claim::some(survey, self.lanes.spare(), |survey| self.pick_spans(survey, wanted_bytes)),
        )
    }

    /// Waits until no work uses these segments or pages, and gives them to the driver. Returns how many bytes.
    pub(super) fn release_claimed(
        &self,
        entered: &BesideCaptures,
        claims: Vec<(Claim, Range<usize>)>,
    ) -> Status<usize> {
        let waits: Vec<_> = claims.iter().flat_map(|(claim, _)| claim.waits.iter().copied()).collect();
        self.wait_on_host(entered, &waits)?;
        let mut released = 0;
        for (claim, span) in claims.into_iter().filter(|(claim, _)| claim.waits.iter().all(|point| point.has_passed()))
        {
            let extent = claim.finish();
            let gone = self.source.release(entered, extent, span);
            released += gone.len();
            extent.around(gone).for_each(|rest| self.keep_spare(rest));
        }
        Ok(released)
    }

    pub(super) fn keep_spare(&self, clean: Extent) {
        let spare = self.lanes.spare();
        spare.adopt(&mut spare.arena.hold(), Class::Large, clean, 0);
    }

    /// Waits for the device, as `cudaFree` did in THC, and gives the driver everything that is neither live nor
    /// held. Does nothing during a capture.
    pub fn empty(&self) -> Status {
        if self.counters.reserved() == 0 || self.lanes.any_capturing() {
            return Ok(());
        }
        self.wait_for_device(&*self.life.enter_beside_captures()?)?;
        self.trim(0).map(drop)
    }

    /// Gives idle memory back until at most `keep_bytes` are reserved, or none is left. Returns how much.
    pub fn trim(&self, keep_bytes: usize) -> Status<usize> {
        let entered = self.life.enter_beside_captures()?;
        let _one_at_a_time = self.pressure.hold();
        if self.counters.reserved() <= keep_bytes || self.lanes.any_capturing() {
            return Ok(0);
        }
        self.forget_overlaps();
        if self.lanes.held_bytes() != (0, 0) {
            entered.driver().wait_for_graph_flags();
        }
        if keep_bytes == 0 {
            // So that pending blocks which share a segment with live ones become cached, at least.
            let survey = Survey::of_all(self.lanes, self.lanes.spare());
            let pending = survey.pieces.iter().filter(|piece| piece.is_pending);
            self.wait_on_host(&entered, &Vec::from_iter(pending.flat_map(|piece| piece.waits.iter().copied())))?;
        }
        let survey = self.survey_all(self.lanes.spare());
        self.release(&entered, &survey, self.counters.reserved().saturating_sub(keep_bytes))
    }
}
