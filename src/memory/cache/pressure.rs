//! A starved request: memory has run out, and only a wait on the host can help.
//!
//! # Note: fairness
//!
//! Starved requests are served one at a time. Memory is claimed before it is waited for, so no other thread can use it
//! again meanwhile. Every miss shares a turn, and a starved request that has to give memory back takes that turn for
//! itself. So it outwaits the misses that had begun, and what it releases is its own until it has tried again. A claim
//! that it loses to another thread's hit is not counted against it. So other threads cannot make a request fail that
//! would fit if they stood still.

use super::claim::Claim;
use super::lending::Reach;
use super::survey::Survey;
use super::{Cache, Request};
use crate::driver::{BesideCaptures, Status, free_lock};
use crate::error::Result;
use crate::memory::counters::Growth;
use crate::memory::extent::Extent;
use crate::memory::lane::Lane;
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Lock, pause};

/// How often a starved request looks again in vain. A survey can miss a block that is just being freed.
const FRUITLESS_ROUNDS: usize = 4;
/// How often a request waits for the flags of graphs before it is refused. A busy machine may keep the driver's thread
/// from running for a few of its scheduler's periods.
const WAITS_FOR_GRAPHS: usize = 50;

impl Cache {
    /// The holder of the free mutex takes none, as it could wait for ever behind a request that needs the mutex.
    pub(in crate::memory) fn share_turn(&self) -> impl Sized {
        self.turn.try_read().ok().or_else(|| (!free_lock::is_held_by_this_thread()).then(|| self.turn.read().ok())?)
    }

    pub(super) fn serve_starved(&self, entered: &BesideCaptures, request: Request) -> Result<Option<usize>> {
        if !self.could_fit(request.bytes) || free_lock::is_held_by_this_thread() {
            return Ok(None);
        }
        self.counters.host_waits.fetch_add(1, Relaxed);
        let (_one_at_a_time, mut own_turn, mut fruitless_rounds) = (self.pressure.hold(), None, 0);
        let reach = if self.keeps_thc_rules() { Reach::Own } else { Reach::Clean };
        while fruitless_rounds < FRUITLESS_ROUNDS && self.could_fit(request.bytes) {
            let survey = self.survey_all(request.lane);
            let suits = |run: &Extent| !self.is_kept_for_larger(run, request.bytes);
            if let Some(address) = self.wait_and_take(entered, request, &survey, suits)? {
                return Ok(Some(address));
            }
            if own_turn.is_none() {
                own_turn = Some(self.turn.write());
                continue;
            }
            let short_bytes = match self.grow(entered, request, &survey, reach)? {
                Growth::Served(address) => return Ok(Some(address)),
                Growth::Short(bytes) => bytes,
            };
            if self.release(entered, &self.survey_all(request.lane), short_bytes)? == 0 {
                // Once it is clean, idle memory at the end of a range can make up for a page.
                self.wait_on_host(entered, &survey.open_points())?;
                fruitless_rounds += 1;
                pause();
            }
        }
        // Even a huge segment is split, when it cannot be exchanged for a smaller one.
        Ok(self.wait_and_take(entered, request, &self.survey_all(request.lane), |_| true)?)
    }

    /// Everything that is not live, nor kept from `requesting` by a graph. Each lane's progress is up to date.
    pub(super) fn survey_all(&self, requesting: &Lane) -> Survey {
        self.drain_every_shelf();
        self.lanes.poll_all_pending();
        let survey = Survey::of_all(self.lanes, requesting);
        survey.open_points().into_iter().for_each(|point| _ = point.observe());
        survey
    }

    fn wait_and_take(
        &self,
        entered: &BesideCaptures,
        request: Request,
        survey: &Survey,
        suits: impl Fn(&Extent) -> bool,
    ) -> Status<Option<usize>> {
        let mut claims = Claim::some(survey, request.lane, |survey| {
            let runs: Vec<_> = survey.runs(|_| true).into_iter().filter(&suits).collect();
            Vec::from_iter(request.choose_place(survey, &runs, true))
        });
        let Some((mut claim, _)) = claims.pop() else { return Ok(None) };
        claim.waits.retain(|point| !point.is_behind(request.lane));
        if self.keeps_thc_rules() {
            self.wait_for_device(entered)?;
        }
        let has_passed = self.wait_on_host(entered, &claim.waits)?;
        Ok(has_passed.then(|| request.adopt_and_take(claim.finish(), request.lane.epoch())).flatten())
    }

    /// The last resort of a request that would be refused.
    pub(super) fn serve_as_graphs_go(&self, entered: &BesideCaptures, request: Request) -> Result<Option<usize>> {
        let held_bytes = || {
            let (free, pending) = self.lanes.held_bytes();
            free + pending
        };
        if held_bytes() > 0 {
            // A graph that was destroyed goes only when its last launch has run.
            self.wait_for_device(entered)?;
        } else if !self.lanes.all().any(Lane::has_gone_graph) {
            // Nor has one gone since the request last looked.
            return Ok(None);
        }
        self.retry_as_graphs_go(held_bytes, || self.serve_starved(entered, request))
    }

    /// A graph that was destroyed cannot be told from a live one until the driver reports it.
    pub(in crate::memory) fn retry_as_graphs_go<T>(
        &self,
        held_bytes: impl Fn() -> usize,
        attempt: impl Fn() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut waits = (0..WAITS_FOR_GRAPHS).map(|_| self.life.driver.wait_for_graph_flags());
        loop {
            let (held_before, served) = (held_bytes(), attempt()?);
            if served.is_some() || held_before == 0 || !waits.any(|()| held_bytes() < held_before) {
                return Ok(served);
            }
        }
    }
}
