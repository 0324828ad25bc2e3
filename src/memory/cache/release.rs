//! Giving memory back to the driver.

use super::Cache;
use crate::driver::{Entered, PAGE_BYTES, Status, free_lock};
use crate::memory::Class;
use crate::memory::Epoch;
use crate::memory::heap::{Extent, Heap};
use crate::memory::lane::arena::{Block, FreedBlock};
use crate::memory::lane::{Lane, LaneUse};
use crate::memory::pending_queue::Awaited;
use crate::memory::source::releasable;
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;
use std::collections::BTreeMap;

/// Free blocks taken from every lane, merged where they touch.
#[derive(Default)]
pub(super) struct Gathered {
    pub heaps: [Heap; 2],
    /// By address: where each came from.
    origins: BTreeMap<usize, &'static Lane>,
}

/// What becomes of the blocks that a graph may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HeldBlocks {
    Keep,
    Release,
}

fn make_held_blocks_pending(lane: &'static Lane) {
    let mut arena = lane.arena.hold();
    for FreedBlock { block, users } in std::mem::take(&mut arena.held) {
        if users.iter().any(|user| user.is_capturing()) {
            arena.held.push(FreedBlock { block, users });
        } else {
            let points = users.iter().map(LaneUse::point).chain([lane.point()]).collect();
            arena.pending.push(FreedBlock { block, users }, points);
        }
    }
}

impl Cache {
    /// Takes each lane's free blocks up to the epoch that `latest` gives for it.
    pub(super) fn gather(&'static self, gathered: &mut Gathered, latest: fn(&Lane) -> Epoch) {
        let _moving = self.source.hold();
        for lane in self.lanes.all() {
            let mut arena = lane.arena.hold();
            for class in Class::BOTH {
                let heap = arena.heap(class);
                for node in heap.free_blocks(|node| node.freed_in <= latest(lane)) {
                    let extent = heap.surrender_whole(node);
                    gathered.heaps[class as usize].adopt(extent, 0);
                    gathered.origins.insert(extent.address, lane);
                }
            }
        }
    }

    /// Takes every free and pending block, and waits until no work uses them.
    pub(super) fn gather_all(&'static self, entered: &Entered) -> Status<Gathered> {
        let mut gathered = Gathered::default();
        let mut outside = self.awaited();
        outside.retain(|point| !self.lanes.all().any(|lane| lane.is(point.lane)));
        self.catch_up(&outside);
        if !outside.is_empty() && !(self.settings.any_capturing)() {
            outside.iter().filter(|point| !point.has_passed()).for_each(|point| point.lane.synchronize_context());
        }
        self.synchronize(entered)?;
        // Taken before the second wait, so that a busy lane cannot dirty them again.
        self.gather(&mut gathered, |_| Epoch::MAX);
        match self.synchronize(entered) {
            Ok(()) => Ok(gathered),
            Err(code) => {
                self.scatter(gathered, Some(Lane::epoch));
                Err(code)
            }
        }
    }

    /// Waits for all work on the device, after which every free block is clean.
    pub fn synchronize(&self, entered: &Entered) -> Status {
        let epochs: Vec<_> = self.lanes.all().map(|lane| (lane, lane.end_epoch())).collect();
        entered.driver().synchronize_context()?;
        epochs.iter().for_each(|(lane, epoch)| lane.mark_clean(*epoch));
        epochs.iter().for_each(|(lane, _)| self.settle(lane));
        Ok(())
    }

    /// Returns blocks to their lanes. Unless they are clean, `epoch` says when they were last used.
    pub(super) fn scatter(&self, mut gathered: Gathered, epoch: Option<fn(&Lane) -> Epoch>) {
        let _moving = self.source.hold();
        for class in Class::BOTH {
            let heap = &mut gathered.heaps[class as usize];
            for node in heap.free_blocks(|_| true) {
                let whole = heap.node(node).extent;
                // From the end, each part to the lane that it came from.
                for (&start, lane) in gathered.origins.range(..whole.end()).rev() {
                    let start = start.max(whole.address);
                    let part = heap.surrender(node, start, heap.node(node).extent.end() - start);
                    lane.arena.hold().heap(class).adopt(part, epoch.map_or(0, |epoch| epoch(lane)));
                    if start == whole.address {
                        break;
                    }
                }
            }
        }
    }

    /// Gives the driver `wanted` bytes or more if it can, from the smallest blocks on. Returns how many.
    pub(super) fn release(&self, gathered: &mut Gathered, wanted: usize) -> usize {
        let mut released = 0;
        for class in [Class::Small, Class::Large] {
            let heap = &mut gathered.heaps[class as usize];
            for node in heap.free_blocks(|node| releasable(node.extent).is_some()) {
                if released >= wanted {
                    break;
                }
                let extent = heap.node(node).extent;
                let span = releasable(extent).expect("chosen for that");
                let (start, bytes) = if extent.mapped {
                    let start = span.end - (wanted - released).min(span.len()).next_multiple_of(PAGE_BYTES);
                    (start, free_lock::holding(|| self.unmap(class, start..span.end)))
                } else {
                    (span.start, self.free_segment(extent))
                };
                if bytes > 0 {
                    heap.surrender(node, start, bytes);
                    released += bytes;
                }
            }
        }
        released
    }

    fn unmap(&self, class: Class, pages: std::ops::Range<usize>) -> usize {
        let mut source = self.source.hold();
        let bytes = source.unmap(self.life, class, pages);
        self.counters.shrank(bytes);
        self.range_ends[class as usize].store(source.range_end(class), Relaxed);
        bytes
    }

    /// Waits for the device, and so holds no lock that another request needs. Gives the bytes freed.
    fn free_segment(&self, segment: Extent) -> usize {
        self.source.hold().set_segment(segment.address, None);
        if free_lock::holding(|| self.life.driver.free(segment.address)).is_err() {
            self.source.hold().set_segment(segment.address, Some(segment.bytes));
            return 0;
        }
        self.counters.shrank(segment.bytes);
        segment.bytes
    }

    /// A free with caching off. Gives the block's size.
    pub(super) fn free_to_driver(&'static self, lane: &'static Lane, block: Block) -> usize {
        let scope = self.life.enter_beside_captures();
        if scope.is_err() || self.lanes.any_capturing() {
            return self.free_later(lane, block, true);
        }
        let segment = {
            let arena = &mut *lane.arena.hold();
            self.put_back(lane, arena, block);
            arena.heap(block.class).surrender_whole(block.node)
        };
        if self.free_segment(segment) == 0 {
            lane.arena.hold().heap(block.class).adopt(segment, lane.epoch());
        }
        segment.bytes
    }

    /// Gives the driver everything that is not live. Does nothing during a capture, which a wait would break.
    pub fn empty(&'static self) -> Status {
        self.release_idle(HeldBlocks::Release)
    }

    pub(super) fn release_idle(&'static self, held: HeldBlocks) -> Status {
        let entered = self.life.enter_beside_captures()?;
        let _pressure = self.pressure.hold();
        let has_idle = self.counters.reserved() > self.allocated_bytes() || self.counters.pending() > 0;
        if !has_idle || self.lanes.any_capturing() {
            return Ok(());
        }
        self.drain_every_shelf();
        if held == HeldBlocks::Release {
            self.lanes.all().for_each(make_held_blocks_pending);
        }
        let mut gathered = self.gather_all(&entered)?;
        self.release(&mut gathered, usize::MAX);
        self.scatter(gathered, None);
        Ok(())
    }
}
