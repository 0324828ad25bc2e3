//! A request that its own lane cannot serve: borrow clean memory, or else grow. Neither waits for any stream.

use super::grow::Growth;
use super::turns::Taker;
use super::{Cache, Request, Requester};
use crate::error::Result;
use crate::memory::{Class, SMALL_BYTES, UNIT_BYTES};
use crate::sync::atomic::Ordering::Relaxed;

impl Cache {
    #[cold]
    pub(super) fn refill(&'static self, requested: usize, requester: Requester) -> Result<usize> {
        let bytes = requested.next_multiple_of(UNIT_BYTES);
        if bytes > self.capacity_bytes.load(Relaxed) {
            return Err(self.out_of_memory(requested));
        }
        let Requester { lane, stream, shelf } = requester;
        let class = Class::for_request(bytes);
        let request = Request { lane, stream, class, requested, bytes };
        let entered = self.life.enter_beside_captures()?;
        if let Some(shelf) = shelf
            && bytes <= SMALL_BYTES
        {
            self.flush(shelf);
        }
        self.settle_all();
        if lane.is_branch() {
            self.settle_in_capture(&entered, lane);
        }
        if let Some(address) = self.take_own(lane, class, bytes) {
            return Ok(address);
        }
        let lendable = self.survey_for_loan(&entered, request);
        if let Some(address) = self.borrow(request, &lendable) {
            return Ok(address);
        }
        (self.settings.notice_resets)();
        if let Some(_taker) = Taker::unless_queueing(&self.turns)
            && let Growth::Served(address) = self.grow_generously(&entered, request, &lendable)?
        {
            return Ok(address);
        }
        self.allocate_under_pressure(&entered, request)
    }
}
