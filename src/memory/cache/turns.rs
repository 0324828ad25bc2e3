//! What requests under pressure know of each other. See Note: fairness.

use crate::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

pub struct Turns {
    /// What other requests may grow the cache to.
    ceiling_for_others: AtomicUsize,
    /// A starved request is making room, so others must queue behind it.
    others_must_queue: AtomicBool,
    /// The requests that are growing the cache, or taking memory in stream order. What they hold shows in no survey.
    takers: AtomicUsize,
}

impl Default for Turns {
    fn default() -> Self {
        Self { ceiling_for_others: usize::MAX.into(), others_must_queue: false.into(), takers: 0.into() }
    }
}

impl Turns {
    pub fn ceiling_for_others(&self) -> usize {
        self.ceiling_for_others.load(SeqCst)
    }
}

/// Ends a starved request's privileges when it is dropped.
pub struct StarvedTurn<'a>(pub &'a Turns);

impl StarvedTurn<'_> {
    pub fn keep_others_below(&self, bytes: usize) {
        self.0.ceiling_for_others.store(bytes, SeqCst);
    }

    pub fn make_others_queue(&self) {
        self.0.others_must_queue.store(true, SeqCst);
    }

    /// Whether no other request is moving memory, nor can begin to.
    pub fn is_undisturbed(&self) -> bool {
        self.0.others_must_queue.load(SeqCst) && self.0.takers.load(SeqCst) == 0
    }
}

impl Drop for StarvedTurn<'_> {
    fn drop(&mut self) {
        self.0.ceiling_for_others.store(usize::MAX, SeqCst);
        self.0.others_must_queue.store(false, SeqCst);
    }
}

/// Counts among the takers while it lives.
pub struct Taker<'a>(&'a Turns);

impl<'a> Taker<'a> {
    pub fn unless_queueing(turns: &'a Turns) -> Option<Self> {
        turns.takers.fetch_add(1, SeqCst);
        Some(Self(turns)).filter(|_| !turns.others_must_queue.load(SeqCst))
    }
}

impl Drop for Taker<'_> {
    fn drop(&mut self) {
        self.0.takers.fetch_sub(1, SeqCst);
    }
}
