//! The order of operations on one storage or pinned buffer.
//!
//! A borrow ends when its call returns, but the work is then only queued. So the borrow rules are carried into stream
//! order: a read follows the last write, and a write follows every earlier use.

use crate::error::Result;
use crate::memory::{Access, History, Lane};
use crate::stream::ResolvedStream;
use crate::sync::Lock;
use std::sync::Mutex;

/// Only readers share it, so the lock need not be held while their work is queued.
#[derive(Default)]
pub struct Uses(Mutex<History>);

impl Uses {
    #[inline]
    pub fn allocated_on(lane: &'static Lane) -> Self {
        Self(Mutex::new(History::allocated_on(lane)))
    }

    /// For `work` that queues its use on `queue`. One that fails may have queued a part.
    pub fn queue<R>(&self, access: Access, stream: ResolvedStream, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.0.hold().order(access, stream.lane, stream.raw)?;
        let outcome = work();
        self.note(access, stream.lane);
        outcome
    }

    /// For `work` that also waits for its use.
    pub fn run<R>(&self, access: Access, stream: ResolvedStream, work: impl FnOnce() -> Result<R>) -> Result<R> {
        self.0.hold().order(access, stream.lane, stream.raw)?;
        let outcome = work();
        match outcome {
            Ok(_) => self.0.hold().note_finished(access),
            Err(_) => self.note(access, stream.lane),
        }
        outcome
    }

    pub fn note(&self, access: Access, lane: &'static Lane) {
        self.0.hold().note(access, lane);
    }

    pub fn fence(&self) {
        self.0.hold().fence();
    }

    /// Before a use by the CPU.
    pub fn wait(&self, access: Access) -> Result<()> {
        // A copy, so that other readers can queue their work meanwhile.
        let history = self.0.hold().clone();
        history.wait(access)
    }
}
