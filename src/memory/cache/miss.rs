//! A request that its lane's free memory cannot serve.

use super::lending::Reach;
use super::survey::Survey;
use super::{Cache, Request, Requester};
use crate::driver::BesideCaptures;
use crate::error::Result;
use crate::memory::counters::Growth;
use crate::memory::{Class, UNIT_BYTES};

/// A miss asks so many streams about the pending blocks of one lane.
const STREAMS_ASKED: usize = 32;

impl Cache {
    /// The whole ladder. Steps 1 to 4 cost the same however many blocks and streams there are. The host waits in step 6,
    /// and in step 3 if that gives outgrown segments back.
    #[cold]
    pub(super) fn serve_miss(&self, requested: usize, requester: Requester) -> Result<usize> {
        let (Requester { lane, stream, .. }, bytes) = (requester, requested.next_multiple_of(UNIT_BYTES));
        if bytes > self.counters.capacity() {
            return Err(self.out_of_memory(requested, 0));
        }
        let request = Request { lane, stream, class: Class::for_request(bytes), bytes };
        let entered = &self.life.enter_beside_captures()?;

        // 1. Its own memory, from shelves and from users that have finished.
        if let Some(address) = self.take_back(entered, request, requester) {
            return Ok(address);
        }
        // 2. Memory that other lanes can spare. Above the target, also what its stream must wait for.
        let turn = self.share_turn();
        let (sample, reach) = self.look_around(entered, request);
        if let Some(address) = self.borrow(entered, request, &sample, reach)? {
            return Ok(address);
        }
        // 3. The driver's.
        (self.settings.notice_resets)();
        if let Growth::Served(address) = self.grow_generously(entered, request, &sample, reach)? {
            return Ok(address);
        }
        if self.could_fit(bytes) && !self.keeps_thc_rules() {
            // 4. With memory short, whatever its stream can wait for.
            let reach = request.farthest_reach(entered);
            if let Some(address) = self.borrow(entered, request, &sample, reach)? {
                return Ok(address);
            }
            // 5. The same among all idle memory.
            if let Some(address) = self.borrow(entered, request, &self.survey_all(lane), reach)? {
                return Ok(address);
            }
        }
        drop(turn);
        // 6. What the host can wait for, or give back to the driver in exchange.
        let mut address = self.serve_starved(entered, request)?;
        if address.is_none() && self.could_fit(bytes) {
            address = self.serve_as_graphs_go(entered, request)?;
        }
        address.ok_or_else(|| self.out_of_memory(requested, 0))
    }

    fn take_back(&self, entered: &BesideCaptures, request: Request, requester: Requester) -> Option<usize> {
        let Request { lane, class, bytes, .. } = request;
        lane.poll_pending(class, STREAMS_ASKED);
        if lane.is_branch() {
            lane.settle_in_capture(entered);
        }
        if class == Class::Large {
            return self.take_own(lane, class, bytes);
        }
        requester.shelf.into_iter().for_each(|shelf| self.flush(shelf));
        self.take_own(lane, class, bytes).or_else(|| {
            // A thread that sleeps has no use for its shelf, and one that works soon fills it again.
            self.shelves().into_iter().for_each(|shelf| self.flush(shelf));
            self.take_own(lane, class, bytes)
        })
    }

    /// A sample of the idle memory, with its lanes' progress up to date, and how much of it the request may take.
    fn look_around(&self, entered: &BesideCaptures, request: Request) -> (Survey, Reach) {
        let mut donors = self.lanes.some_donors(request.least_useful_bytes());
        donors.retain(|donor| !donor.is(request.lane));
        donors.iter().for_each(|donor| donor.poll_pending(request.class, STREAMS_ASKED));
        donors.push(request.lane);
        let sample = Survey::sample(&donors, request.lane, request.class, request.bytes);
        let reach = self.reach(entered, request, &sample);
        (sample, reach)
    }
}
