//! A point in a lane's time. See Note: epochs.

use super::{Lane, LanePoint};
use crate::driver::{Entered, RawStream, Status};
use crate::sync::Lock;

impl LanePoint {
    /// Whether the work queued before this point was known to be complete at the last poll.
    pub fn has_passed(self) -> bool {
        self.epoch <= self.lane.clean()
    }

    pub fn is_on_lane_of(self, other: Self) -> bool {
        self.lane.is(other.lane)
    }

    pub fn covers(self, other: Self) -> bool {
        self.is_on_lane_of(other) && self.epoch >= other.epoch
    }

    /// Whether later work on `lane` comes after this point as it is.
    pub fn is_behind(self, lane: &Lane) -> bool {
        self.has_passed() || lane.follows(self)
    }

    /// Whether it is in a graph that can still run. No wait makes such a point pass.
    pub fn is_held(self) -> bool {
        self.lane.has_live_graph() && !self.has_passed()
    }

    /// For each lane, the latest of `points` that has not passed.
    pub fn latest_of(points: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut latest: Vec<Self> = Vec::new();
        for point in points.filter(|point| !point.has_passed()) {
            match latest.iter_mut().find(|known| known.is_on_lane_of(point)) {
                Some(known) => known.epoch = known.epoch.max(point.epoch),
                None => latest.push(point),
            }
        }
        latest
    }

    /// Makes sure that a fence follows this point. True if one had to be recorded.
    pub fn fence(self) -> bool {
        !self.has_passed() && self.lane.fence(self.epoch)
    }

    pub fn poll(self) -> bool {
        if !self.has_passed() {
            self.lane.poll();
        }
        self.has_passed()
    }

    /// Learns whether the point has passed, and if not, sees to it that a later call can. Never waits.
    pub fn observe(self) -> bool {
        self.poll() || (self.fence() && self.poll())
    }

    /// The number of the first fence after this point. A fence with a lower number was recorded earlier.
    pub fn fence_number(self) -> Option<u64> {
        self.lane.timeline.hold().fence_after(self.epoch).map(|fence| fence.number)
    }

    /// Has later work on `stream` wait for this point. False where no fence can follow it.
    pub fn order_before(self, entered: &Entered, stream: RawStream) -> Status<bool> {
        self.fence();
        let timeline = self.lane.timeline.hold();
        match timeline.fence_after(self.epoch) {
            Some(fence) => entered.driver().wait_event(stream, fence.event.raw).map(|()| true),
            None => Ok(self.epoch <= timeline.clean()),
        }
    }

    /// Waits on the host, if a fence can follow the point. Tells whether it has passed.
    pub fn wait(self) -> bool {
        if self.observe() {
            return true;
        }
        let event = self.lane.timeline.hold().fence_after(self.epoch).map(|fence| fence.event.clone());
        if let Some(event) = event
            && let Ok(entered) = self.lane.life.enter_beside_captures()
            && entered.driver().synchronize_event(event.raw).is_ok()
        {
            // A newer fence may have replaced this one meanwhile.
            self.lane.timeline.hold().mark_clean(self.epoch);
        }
        self.poll()
    }
}
