//! How far a lane's stream is known to have run. See Note: epochs.

use crate::driver::{BesideCaptures, ContextLife, Entered, NativeEvent, RawStream, Status};
use crate::memory::Epoch;
use crate::sync::thread_number;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Beyond this many unfinished fences, a new one replaces the newest.
const MAX_FENCES: usize = 64;

pub struct Fence {
    /// The one that it ends.
    epoch: Epoch,
    /// Counts the fences of all lanes.
    pub number: u64,
    /// Shared, so that it is not recorded anew while somebody waits for it without our lock.
    pub event: Arc<NativeEvent>,
}

#[derive(Default)]
pub struct Timeline {
    /// Present while we own or hold the stream. Otherwise it may be gone, and only a context
    /// synchronise makes the lane's memory clean.
    stream: Option<RawStream>,
    /// For a per-thread stream: the only thread in which the handle means it.
    thread: Option<u64>,
    /// The epoch in which the stream was let go, and whether it was destroyed then.
    detached: Option<(Epoch, bool)>,
    fences: VecDeque<Fence>,
    /// Epochs up to this one are clean.
    clean: Epoch,
}

impl Timeline {
    pub fn attach(&mut self, stream: RawStream) {
        (self.stream, self.detached) = (Some(stream), None);
        self.thread = (stream == RawStream::PER_THREAD).then(thread_number);
    }

    pub fn reachable_stream(&self) -> Option<RawStream> {
        self.stream.filter(|_| self.thread.is_none_or(|owner| owner == thread_number()))
    }

    pub fn detach(&mut self, epoch: Epoch, destroyed: bool) {
        (self.stream, self.detached) = (None, Some((epoch, destroyed)));
    }

    pub fn has_drained(&self) -> bool {
        self.detached.is_some_and(|(epoch, _)| epoch <= self.clean)
    }

    /// Whether the stream is destroyed and its work complete, so that whatever is freed is clean.
    pub fn has_ended(&self) -> bool {
        self.has_drained() && self.is_closed()
    }

    /// Whether the stream gets no more work.
    pub fn is_closed(&self) -> bool {
        matches!(self.detached, Some((_, true)))
    }

    pub fn clean(&self) -> Epoch {
        self.clean
    }

    /// The last epoch that will become clean without another fence.
    pub fn fenced(&self) -> Epoch {
        let fenced = self.fences.back().map_or(self.clean, |fence| fence.epoch.max(self.clean));
        if matches!(self.detached, Some((epoch, true)) if epoch <= fenced) { Epoch::MAX } else { fenced }
    }

    pub fn mark_clean(&mut self, epoch: Epoch) {
        self.clean = self.clean.max(epoch);
    }

    /// A stream whose state cannot be read counts as capturing, which keeps its memory out of use.
    pub fn is_capturing(&self, life: &'static ContextLife) -> bool {
        let is_capturing = match self.reachable_stream() {
            None => return false,
            // This handle means another stream in each context.
            Some(RawStream::PER_THREAD) => {
                life.enter().and_then(|entered| entered.driver().is_capturing(RawStream::PER_THREAD))
            }
            Some(stream) => life.driver.is_capturing(stream),
        };
        is_capturing != Ok(false)
    }

    /// Records a fence. False if the stream is being captured. `end_epoch` starts a new epoch and gives the old.
    pub fn fence(&mut self, entered: &Entered, stream: RawStream, end_epoch: impl FnOnce() -> Epoch) -> Status<bool> {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        if entered.driver().is_capturing(stream)? {
            return Ok(false);
        }
        let (event, epoch) = (entered.event()?, end_epoch());
        // Another thread may have begun a capture meanwhile.
        if event.record(stream)? {
            return Ok(false);
        }
        self.fences.truncate(MAX_FENCES - 1);
        self.fences.push_back(Fence { epoch, number: COUNT.fetch_add(1, Relaxed), event: Arc::new(event) });
        Ok(true)
    }

    /// The epoch in which the stream was let go, if a fence ends it.
    pub fn last_fenced_epoch(&self) -> Option<Epoch> {
        self.detached.map(|(epoch, _)| epoch).filter(|epoch| *epoch <= self.fenced())
    }

    /// The first fence that follows `epoch`, unless that is clean.
    pub fn fence_after(&self, epoch: Epoch) -> Option<&Fence> {
        self.fences.iter().find(|fence| fence.epoch >= epoch && epoch > self.clean)
    }

    pub fn poll(&mut self, entered: &BesideCaptures) {
        while let Some(Fence { epoch, event, .. }) = self.fences.front() {
            let is_complete = if *epoch <= self.clean { Ok(true) } else { entered.driver().query_event(event.raw) };
            match is_complete {
                Ok(true) => self.mark_clean(*epoch),
                Ok(false) => return,
                // After a fault the fences never complete, so nobody may go on waiting for them.
                Err(_) => return self.fences.clear(),
            }
            self.fences.pop_front();
        }
    }
}
