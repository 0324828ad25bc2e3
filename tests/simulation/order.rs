//! Vector clocks: which uses of memory the program has ordered.
//!
//! The allocator orders two uses in one of three ways: it keeps them on one stream, it has one stream wait for the
//! other, or it sees that the first has run.
//! So a use is compared with those that have not run when it is queued.

use std::ops::Range;
use thc::testing::{Checkpoint, Controls};

pub const COMPLAINT: &str = "unordered uses";

/// Streams are numbered in the order of their creation.
pub type StreamId = usize;

#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub stream: StreamId,
    tick: u32,
}

#[derive(Clone, Default)]
pub struct Clock(Vec<u32>);

impl Clock {
    pub fn covers(&self, moment: Moment) -> bool {
        self.0.get(moment.stream).is_some_and(|tick| *tick >= moment.tick)
    }

    pub fn join(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }

    pub fn cover(&mut self, moment: Moment) {
        self.0.resize(self.0.len().max(moment.stream + 1), 0);
        self.0[moment.stream] = self.0[moment.stream].max(moment.tick);
    }

    pub fn advance(&mut self, stream: StreamId) -> Moment {
        self.0.resize(self.0.len().max(stream + 1), 0);
        self.0[stream] += 1;
        Moment { stream, tick: self.0[stream] }
    }
}

pub struct Use {
    pub addresses: Range<usize>,
    pub writes: bool,
    pub operation: u64,
}

impl std::fmt::Display for Use {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "operation {} {} {:?}",
            self.operation,
            if self.writes { "writes" } else { "reads" },
            self.addresses
        )
    }
}

pub fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

struct Queued {
    what: Use,
    moment: Moment,
    checkpoint: Checkpoint,
}

/// The uses that are queued and have not run.
#[derive(Default)]
pub struct Outstanding(Vec<Queued>);

impl Outstanding {
    /// `place` is the stream's device and native handle.
    pub fn add(&mut self, controls: Controls, place: (usize, usize), what: Use, moment: Moment) {
        let checkpoint = controls.checkpoint(place.0, place.1);
        self.0.push(Queued { what, moment, checkpoint });
    }

    pub fn forget_finished(&mut self, controls: Controls) {
        self.0.retain(|queued| !controls.has_passed(&queued.checkpoint));
    }

    /// The uses of these addresses that the backend will run before the stream's later work.
    pub fn ordered_before(&self, controls: Controls, place: (usize, usize), addresses: &Range<usize>) -> Vec<Moment> {
        let earlier = self.0.iter().filter(|old| overlap(addresses, &old.what.addresses));
        earlier.filter(|old| controls.will_follow(place, &old.checkpoint)).map(|old| old.moment).collect()
    }

    pub fn check(&self, controls: Controls, new: &Use, clock: &Clock) -> Result<(), String> {
        let races = |old: &&Queued| {
            (new.writes || old.what.writes)
                && overlap(&new.addresses, &old.what.addresses)
                && !clock.covers(old.moment)
                && !controls.has_passed(&old.checkpoint)
        };
        match self.0.iter().find(races) {
            Some(Queued { what, moment, .. }) => Err(format!("{COMPLAINT}: {new}, and on s{} {what}", moment.stream)),
            None => Ok(()),
        }
    }
}
