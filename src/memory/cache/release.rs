//! Giving memory back to the driver, and the waits on the host that this takes.

use super::Cache;
use super::claim::Claim;
use super::survey::{Piece, Survey};
use crate::driver::{BesideCaptures, Entered, Status, free_lock};
use crate::memory::Class;
use crate::memory::extent::{Backing, Extent};
use crate::memory::lane::LanePoint;
use crate::memory::pending_queue::Awaited;
use crate::memory::source::Source;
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
        for (lane, epoch) in epochs {
            lane.mark_clean(epoch);
        }
        for lane in self.lanes.all() {
            self.settle(lane);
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
            if point.lane.belongs_to(self.life) {
                self.wait_for_device(entered)?;
            } else {
                let _ = point.lane.wait_for_context();
            }
        }
        Ok(points.iter().all(|point| point.has_passed()))
    }

    /// Whole segments and whole pages of `runs` that come to `wanted_bytes`, or all there are. Those made of `preferred`
    /// pieces come first, and then those of the smallest runs.
    pub(super) fn pick_spans(
        source: &Source,
        survey: &Survey,
        runs: &[Extent],
        wanted_bytes: usize,
        preferred: impl Fn(&Piece) -> bool,
    ) -> Vec<Range<usize>> {
        let mut units = Vec::new();
        for run in runs {
            let whole =
                if run.is_whole_segment() { vec![run.addresses()] } else { source.pages_within(run.addresses()) };
            // From the end, so that the rest of the run stays in one piece.
            units.extend(whole.into_iter().rev().map(|unit| (run, unit)));
        }
        units.sort_by_cached_key(|(run, unit)| (!survey.overlapping(unit).iter().all(&preferred), run.bytes));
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
    pub(super) fn release(
        &'static self,
        entered: &BesideCaptures,
        survey: &Survey,
        wanted_bytes: usize,
    ) -> Status<usize> {
        let claims = self.claim_some(survey, self.lanes.spare(), |survey| {
            Self::pick_spans(&self.source.hold(), survey, &survey.runs(|_| true), wanted_bytes, Piece::is_clean)
        });
        self.release_claimed(entered, claims)
    }

    /// Waits until no work uses these segments or pages, and gives them to the driver. Returns how many bytes.
    pub(super) fn release_claimed(
        &self,
        entered: &BesideCaptures,
        claims: Vec<(Claim, Range<usize>)>,
    ) -> Status<usize> {
        let waits: Vec<_> = claims.iter().flat_map(|(claim, _)| claim.waits.iter().copied()).collect();
        self.wait_on_host(entered, &waits)?;
        // A page's memory is free only once it has no address at all.
        self.unmap_retired(entered);
        let mut released = 0;
        for (claim, span) in claims {
            if claim.waits.iter().all(|point| point.has_passed()) {
                let extent = claim.finish();
                released += if extent.backing == Backing::Pages {
                    self.unmap(entered, extent, span)
                } else {
                    self.free_segment(entered, extent)
                };
            }
        }
        Ok(released)
    }

    fn keep_spare(&self, clean: Extent) {
        self.lanes.spare().arena.hold().heap(Class::Large).adopt(clean, 0);
    }

    /// Unmaps the pages in `span`, which lies in a clean extent, and keeps the rest of that. Gives the bytes freed.
    fn unmap(&self, entered: &BesideCaptures, extent: Extent, span: Range<usize>) -> usize {
        let pages = self.source.hold().pages_within(span.clone());
        let is_unmapped = |page: &&Range<usize>| self.unmap_page(entered, page).is_ok();
        let count = free_lock::holding(|| pages.iter().take_while(is_unmapped).count());
        let gone = if count == 0 { span.start..span.start } else { pages[0].start..pages[count - 1].end };
        self.counters.shrank(gone.len());
        {
            let source = &mut *self.source.hold();
            for page in &pages[..count] {
                source.remove_page(page.start);
                source.vacate(page.clone());
            }
        }
        for rest in extent.around(gone.clone()) {
            self.keep_spare(rest);
        }
        gone.len()
    }

    /// The driver waits for the device. Gives the bytes freed.
    fn free_segment(&self, entered: &BesideCaptures, segment: Extent) -> usize {
        // Off the books first, as the driver may give the address to another thread at once.
        let known = self.source.hold().remove_segment(segment.address).expect("segments are on the books");
        if free_lock::holding(|| entered.driver().free(known.allocation.address)).is_err() {
            self.source.hold().add_segment(segment.address, known);
            self.keep_spare(segment);
            return 0;
        }
        self.counters.shrank(segment.bytes);
        segment.bytes
    }

    /// Waits for the device, as `cudaFree` did in THC, and gives the driver everything that is neither live nor
    /// held. Does nothing during a capture.
    pub fn empty(&'static self) -> Status {
        if self.counters.reserved() == 0 || self.lanes.any_capturing() {
            return Ok(());
        }
        self.wait_for_device(&*self.life.enter_beside_captures()?)?;
        self.trim(0).map(drop)
    }

    /// Gives idle memory back until at most `keep_bytes` are reserved, or none is left. Returns how much.
    pub fn trim(&'static self, keep_bytes: usize) -> Status<usize> {
        let entered = self.life.enter_beside_captures()?;
        let _one_at_a_time = self.pressure.hold();
        if self.counters.reserved() <= keep_bytes || self.lanes.any_capturing() {
            return Ok(0);
        }
        self.forget_contention();
        if self.held_bytes().all() > 0 {
            entered.driver().wait_for_graph_flags();
        }
        if keep_bytes == 0 {
            // So that pending blocks which share a segment with live ones become cached, at least.
            self.wait_on_host(&entered, &self.awaited())?;
        }
        let survey = self.survey_all(self.lanes.spare());
        self.release(&entered, &survey, self.counters.reserved().saturating_sub(keep_bytes))
    }
}
