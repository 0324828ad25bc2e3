//! Segments: allocations of the driver's own.

use super::Source;
use crate::driver::{Allocation, BesideCaptures, Code, Status, free_lock};
use crate::memory::counters::Growth;
use crate::memory::extent::{Backing, Extent};
use crate::memory::{ADDRESS_LIMIT, UNIT_BYTES};
use crate::sync::Lock;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Segment {
    bytes: usize,
    /// It starts just below the segment where the driver's alignment is less than ours.
    pub allocation: Allocation,
}

impl Source {
    pub fn new_segment(&self, entered: &BesideCaptures, bytes: usize, backing: Backing) -> Status<Growth<Extent>> {
        self.counters.within_limit(bytes, || Ok(Extent::segment(self.allocate(entered, bytes)?, bytes, backing)))
    }

    fn allocate(&self, entered: &BesideCaptures, bytes: usize) -> Status<usize> {
        // CUDA promises only half of our alignment. A free waits for the device, so that is found out only once.
        static NEEDS_SLACK: AtomicBool = AtomicBool::new(false);
        let (driver, has_slack) = (entered.driver(), NEEDS_SLACK.load(Relaxed));
        let base = driver.allocate(if has_slack { bytes + UNIT_BYTES } else { bytes })?;
        if !has_slack && !base.is_multiple_of(UNIT_BYTES) {
            NEEDS_SLACK.store(true, Relaxed);
            return driver.free(base).and_then(|()| self.allocate(entered, bytes));
        }
        let address = base.next_multiple_of(UNIT_BYTES);
        if address + bytes > ADDRESS_LIMIT {
            let _ = driver.free(base);
            return Err(Code::NOT_SUPPORTED);
        }
        self.segments.hold().insert(address, Segment { bytes, allocation: Allocation::at(driver, base) });
        Ok(address)
    }

    pub(super) fn segment_around(&self, address: usize) -> Option<Range<usize>> {
        let segments = self.segments.hold();
        let (start, segment) = segments.range(..=address).next_back()?;
        Some(segment.allocation.address..start + segment.bytes).filter(|all| all.contains(&address))
    }

    /// The driver waits for the device.
    pub(super) fn free_segment(&self, entered: &BesideCaptures, extent: Extent) -> Range<usize> {
        // Off the books first, as the driver may give the address to another thread at once.
        let segment = self.segments.hold().remove(&extent.address).expect("segments are on the books");
        if free_lock::holding(|| entered.driver().free(segment.allocation.address)).is_err() {
            self.segments.hold().insert(extent.address, segment);
            return 0..0;
        }
        extent.addresses()
    }
}
