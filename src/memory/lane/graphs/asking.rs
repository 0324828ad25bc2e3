//! Asking whether a lane's stream is being captured, and who may record on it. See Note: events and captures.

use crate::driver::RawStream;
use crate::memory::lane::{ANY_THREAD, Lane, NO_THREAD};
use crate::sync::atomic::Ordering::*;
use crate::sync::{Lock, thread_number};

impl Lane {
    pub(in crate::memory) fn is_capturing(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.is_branch() && self.graph().is_being_captured() != Ok(false),
            stream => self.ask_whether_capturing(stream),
        }
    }

    /// False where no graph needs to know of what happens on this lane now.
    #[inline(always)]
    pub(in crate::memory) fn may_concern_graph(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.near_capture.load(Relaxed),
            stream => self.ask_whether_capturing(stream),
        }
    }

    /// The same with one driver call, for a caller who is working on the stream, which is therefore alive.
    #[inline(always)]
    pub(in crate::memory) fn work_may_concern_graph(&self) -> bool {
        match self.handle() {
            RawStream::NULL => self.near_capture.load(Relaxed),
            stream => {
                let is_capturing = self.life.driver.is_capturing(stream) != Ok(false);
                if is_capturing {
                    self.note_capture();
                }
                if self.recorder.load(Relaxed) != ANY_THREAD {
                    self.become_recorder();
                }
                is_capturing
            }
        }
    }

    /// For a thread that is working on a stream which not all may record on.
    #[cold]
    fn become_recorder(&self) {
        self.recorder.store(thread_number(), Relaxed);
        if self.is_fence_wanted.load(Relaxed) && self.fence(self.epoch()) {
            self.is_fence_wanted.store(false, Relaxed);
        }
    }

    #[cold]
    pub(in crate::memory::lane) fn note_capture(&self) {
        if self.handle() != RawStream::NULL {
            self.lanes.has_captured_blocking_stream.fetch_or(self.is_blocking(), Relaxed);
            let _ = self.recorder.compare_exchange(ANY_THREAD, NO_THREAD, Relaxed, Relaxed);
        }
    }

    pub(in crate::memory) fn has_been_captured(&self) -> bool {
        let is_restricted = self.recorder.load(Relaxed) != ANY_THREAD && self.handle() != RawStream::PER_THREAD;
        is_restricted || self.with_branch(|branch| branch.handle != RawStream::NULL) == Some(true)
    }

    pub(in crate::memory::lane) fn may_record(&self) -> bool {
        [ANY_THREAD, thread_number()].contains(&self.recorder.load(Relaxed))
    }

    #[inline(always)]
    fn ask_whether_capturing(&self, stream: RawStream) -> bool {
        // After a reset the handle dangles, and nothing of the old context runs.
        if self.life.was_reset() {
            return false;
        }
        let is_capturing = if self.immortal.load(Acquire) {
            self.life.driver.is_capturing(stream) != Ok(false)
        } else {
            self.ask_under_lock()
        };
        if is_capturing {
            self.note_capture();
        }
        is_capturing
    }

    /// The lock keeps the stream from being destroyed meanwhile.
    #[inline(never)]
    fn ask_under_lock(&self) -> bool {
        self.timeline.hold().is_capturing(self.life)
    }
}
