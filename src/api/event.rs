//! Events.

use super::Stream;
use super::callback::{Held, admit};
use crate::driver::EventOptions;
use crate::error::Result;
use crate::event;
use crate::handle::Owned;
use std::fmt;

/// A point in a stream. It belongs to the device of its first record. A clone is the same event, and equal to it.
#[derive(Clone)]
pub struct Event(Held<Owned<event::Event>>);

impl Event {
    /// An event that is not yet recorded, and so counts as complete.
    pub fn new(options: EventOptions) -> Result<Self> {
        admit()?;
        event::Event::new(options, false).map(Held::new).map(Self)
    }

    /// As `new`. In a graph capture, `record` and `block` become nodes, which run at each launch.
    pub fn new_external(options: EventOptions) -> Result<Self> {
        admit()?;
        event::Event::new(options, true).map(Held::new).map(Self)
    }

    /// The `cudaEvent_t`, which is valid while the event lives. 0 until the first record.
    pub fn native(&self) -> usize {
        self.0.raw().0
    }

    /// Marks the work now queued on `stream`.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        admit()?;
        self.0.record(&stream.0)
    }

    /// Later work on `stream` waits for the marked work.
    pub fn block(&self, stream: &Stream) -> Result<()> {
        admit()?;
        self.0.block(&stream.0)
    }

    /// Whether the marked work is complete.
    pub fn query(&self) -> Result<bool> {
        admit()?;
        self.0.query()
    }

    /// Waits for the marked work.
    pub fn synchronize(&self) -> Result<()> {
        admit()?;
        self.0.synchronize()
    }

    /// The milliseconds from this event to `end`. Both must be timed and complete.
    pub fn elapsed_ms(&self, end: &Self) -> Result<f64> {
        admit()?;
        self.0.elapsed_ms(&end.0)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0.object(), other.0.object())
    }
}

impl Eq for Event {}

impl fmt::Debug for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Event").field("device", &self.0.device()).finish_non_exhaustive()
    }
}
