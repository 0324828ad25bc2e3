//! Running out of memory: the requesting stream waits for others where that is enough, and else the host does.

use super::grow::{Growth, Standing};
use super::survey::{Piece, Survey, are_behind};
use super::turns::{StarvedTurn, Taker};
use super::{Cache, Request};
use crate::config::CacheMode;
use crate::driver::{BesideCaptures, PAGE_BYTES, free_lock};
use crate::error::Result;
use crate::memory::Class;
use crate::memory::extent::Extent;
use crate::memory::lane::Lane;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Lock, pause};

/// How often a starved request looks again in vain while no other is moving memory. A survey can still miss a block
/// that is just being freed or borrowed.
const FRUITLESS_ROUNDS: usize = 4;

impl Cache {
    pub(super) fn allocate_under_pressure(&'static self, entered: &BesideCaptures, request: Request) -> Result<usize> {
        let mut address = self.take_or_wait(entered, request)?;
        if address.is_none() && self.could_fit(request.bytes) && self.wait_for_graphs_to_go(entered)? {
            address = self.take_or_wait(entered, request)?;
        }
        address.ok_or_else(|| self.out_of_memory(request.requested))
    }

    fn take_or_wait(&'static self, entered: &BesideCaptures, request: Request) -> Result<Option<usize>> {
        if self.could_fit(request.bytes)
            && !self.keeps_thc_rules()
            && let Some(_taker) = Taker::unless_queueing(&self.turns)
            && let Some(address) = self.take_in_stream_order(entered, request)?
        {
            return Ok(Some(address));
        }
        // The holder of the free mutex could wait for ever, behind a request that needs the mutex.
        if !self.could_fit(request.bytes) || free_lock::is_held_by_this_thread() {
            return Ok(None);
        }
        self.counters.count_host_wait();
        self.serve_starved(entered, request)
    }

    pub(in crate::memory) fn could_fit(&self, bytes: usize) -> bool {
        self.allocated_bytes() + bytes <= self.capacity_bytes.load(Relaxed)
    }

    /// Everything that is not live, nor kept from `requesting` by a graph. Each lane's progress is up to date.
    pub(super) fn survey_all(&'static self, requesting: &Lane) -> Survey {
        self.drain_every_shelf();
        self.settle_all();
        let survey = Survey::of_idle(self.lanes.all(), &Class::BOTH, requesting);
        survey.observe();
        survey
    }

    /// The host goes on at once.
    fn take_in_stream_order(&'static self, entered: &BesideCaptures, request: Request) -> Result<Option<usize>> {
        let survey = self.survey_all(request.lane);
        let can_wait = request.can_wait_in_stream(entered);
        let is_obtainable = |piece: &Piece| {
            if can_wait { piece.is_fenced_for(request.lane) } else { piece.is_ready_for(request.lane) }
        };
        let runs = survey.runs(|piece| is_obtainable(piece) && self.suits_class(piece, request));
        if let Some(place) =
            self.best_place(request, &survey, &runs, |run| !self.is_kept_for_larger(run, request.bytes))
            && let Some(claim) =
                self.claim_in_stream_order(entered, request, &survey, &[place])?.and_then(|mut claims| claims.pop())
        {
            return Ok(self.adopt_and_take(request, claim.finish(), request.lane.epoch()));
        }
        if self.settings.mode != CacheMode::Expandable {
            return Ok(None);
        }
        self.unmap_retired(entered);
        // With the device full, the driver has less room than the limit says.
        let room_bytes = self.room_bytes().min(entered.driver().free_memory_bytes()?) / PAGE_BYTES * PAGE_BYTES;
        self.move_pages(entered, request, &survey, &survey.runs(is_obtainable), room_bytes)
    }

    /// # Note: fairness
    ///
    /// Starved requests are served one at a time. Memory is claimed before it is waited for, so no other thread can use
    /// it again meanwhile. What is given back to the driver is kept from other threads until the request has tried
    /// again, and from its first release on, other requests that would grow or are under pressure queue behind it. It
    /// outwaits those that had begun, and a claim that it loses to another thread is not counted against it. So other
    /// threads cannot make a request fail that would fit if they stood still.
    fn serve_starved(&'static self, entered: &BesideCaptures, request: Request) -> Result<Option<usize>> {
        let _one_at_a_time = self.pressure.hold();
        let turn = StarvedTurn(&self.turns);
        let mut fruitless_rounds = 0;
        while fruitless_rounds < FRUITLESS_ROUNDS && self.could_fit(request.bytes) {
            let is_undisturbed = turn.is_undisturbed();
            let survey = self.survey_all(request.lane);
            if let Some(address) =
                self.wait_and_take(entered, request, &survey, |run| !self.is_kept_for_larger(run, request.bytes))?
            {
                return Ok(Some(address));
            }
            let short_bytes = match self.grow(entered, request, &survey, Standing::Starved)? {
                Growth::Served(address) => return Ok(Some(address)),
                Growth::Short(bytes) => bytes,
            };
            // The request fits once the cache has shrunk by what it is short of, so nobody else may grow beyond that.
            let ceiling = self.counters.reserved().saturating_sub(short_bytes);
            turn.keep_others_below(ceiling);
            // Each release waits for the device, which others must not keep feeding.
            turn.make_others_queue();
            if self.release(entered, &survey, short_bytes)? == 0 {
                // Once it is clean, idle memory beside a hole can make up for a page.
                self.wait_on_host(entered, &survey.open_points())?;
                fruitless_rounds += usize::from(is_undisturbed);
                pause();
            }
        }
        // Even a huge segment is split, when it cannot be exchanged for a smaller one.
        self.wait_and_take(entered, request, &self.survey_all(request.lane), |_| true)
    }

    fn wait_and_take(
        &'static self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        accepts: impl Fn(&Extent) -> bool,
    ) -> Result<Option<usize>> {
        let mut claims = self.claim_some(survey, request.lane, |survey| {
            let runs = survey.runs(|_| true);
            Vec::from_iter(self.best_place(request, survey, &runs, &accepts))
        });
        let Some((mut claim, _)) = claims.pop() else { return Ok(None) };
        claim.waits.retain(|point| !are_behind(&[*point], request.lane));
        if self.keeps_thc_rules() {
            self.wait_for_device(entered)?;
        }
        if !self.wait_on_host(entered, &claim.waits)? {
            return Ok(None);
        }
        Ok(self.adopt_and_take(request, claim.finish(), request.lane.epoch()))
    }
}
