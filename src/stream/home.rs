//! Where a thread allocated last, so that its next allocation need not find that out again.

use super::resolved::ResolvedStream;
use crate::memory::{Requester, Shelf};
use std::cell::Cell;

/// All that an allocation needs to know about its thread, found by one look at a thread-local.
#[derive(Clone, Copy)]
pub struct Home {
    pub queue: ResolvedStream,
    pub shelf: Option<&'static Shelf>,
}

impl Home {
    #[inline(always)]
    pub fn requester(self) -> Requester {
        Requester { lane: self.queue.lane, stream: self.queue.raw, shelf: self.shelf }
    }
}

crate::sync::lasting_local! {
    static LAST: Cell<Option<Home>> = Cell::new(None);
}

/// Its context may no longer be current, nor alive.
#[inline(always)]
pub(super) fn last() -> Option<Home> {
    LAST.get()
}

pub(super) fn remember(home: Home) {
    LAST.set(Some(home));
}

/// For when the current stream changes, or its lane ends.
#[inline(always)]
pub(super) fn forget() {
    LAST.set(None);
}
