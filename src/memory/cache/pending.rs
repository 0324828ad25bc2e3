//! Blocks that other streams or a graph use, and so cannot be reused when they are freed.

use super::Cache;
use super::graphs::{add_user, replace_gone_branches};
use crate::memory::Class;
use crate::memory::lane::arena::{Block, FreedBlock};
use crate::memory::lane::{Lane, LaneKind, LanePoint, LaneUse};
use crate::memory::pending_queue::Points;
use crate::memory::table::BlockState;
use crate::sync::Lock;

/// This many small pending blocks share one event.
const BLOCKS_PER_FENCE: usize = 32;

impl Cache {
    /// Notes that the caller works on the live block that holds `address`, on the stream of `user`. False when there is
    /// none here.
    pub fn record_use(&'static self, address: usize, user: &'static Lane) -> bool {
        self.add_user_of(address, self.branch_for_work(user).unwrap_or(user))
    }

    /// As `record_use` for each address.
    pub fn record_uses(&'static self, addresses: &[usize], user: &'static Lane) {
        // Every block is then the user's own, and finding one from an address inside it is slow.
        if user.is(self.lanes.default_lane()) && self.lanes.knows_only_default_stream() {
            return;
        }
        let user = self.branch_for_work(user).unwrap_or(user);
        for address in addresses {
            self.add_user_of(*address, user);
        }
    }

    pub(super) fn add_user_of(&self, address: usize, user: &'static Lane) -> bool {
        let table = self.settings.table;
        let around = || table.find(table.start_before(address, self.base_allocation(address)?.start)?);
        let Some(slot) = table.find(address).or_else(around) else { return false };
        let entry = slot.get();
        if entry.context() != self.life.number || !entry.is_live() {
            return false;
        }
        let lane = self.lanes.get(entry.lane());
        if lane.is(user) {
            return true;
        }
        let arena = &mut *lane.arena.hold();
        // Found without the lock, so the block may have gone since.
        if slot.get().lane() != lane.id || !slot.get().is_live() || arena.extent(slot.get().into()).end() <= address {
            return false;
        }
        if slot.leave_live(BlockState::Shared).is_some() {
            let users = arena.users(slot.get().into());
            replace_gone_branches(users, lane);
            add_user(users, lane, user);
        }
        true
    }

    /// Makes a freed block wait for its recorded users and these, and gives its size.
    pub(super) fn free_later(&'static self, lane: &'static Lane, block: Block, last_users: &[&'static Lane]) -> usize {
        let (bytes, mut users) = {
            let mut arena = lane.arena.hold();
            (arena.extent(block).bytes, arena.take_users(block))
        };
        for user in last_users {
            add_user(&mut users, lane, user);
        }
        if lane.kind == LaneKind::Unordered {
            add_user(&mut users, lane, lane);
        }
        self.add_users_across_captures(lane, &mut users);
        if users.is_empty() && self.reuses_blocks() {
            return self.put_back(lane, &mut lane.arena.hold(), block);
        }
        self.counters.add_pending(bytes);
        let mut points: Points<_> = users.iter().map(LaneUse::point).collect();
        if points.is_empty() {
            points.push(lane.point());
        }
        let freed = FreedBlock { block, _users: users, epoch: lane.epoch() };
        let queued = lane.arena.hold().pending.push(freed, Points::from_slice(&points));
        if !self.reuses_blocks() {
            let _ = self.trim(0);
        } else if queued.is_multiple_of(BLOCKS_PER_FENCE) {
            for point in &points {
                point.poll();
                point.fence();
            }
            self.settle(lane);
        } else if block.class == Class::Large {
            for point in &points {
                point.fence();
            }
        }
        bytes
    }

    /// Returns the lane's pending blocks whose wait is over to its heaps.
    pub(super) fn settle(&self, lane: &Lane) {
        let arena = &mut *lane.arena.hold();
        while let Some(freed) = arena.pending.pop_ready() {
            self.counters.remove_pending(arena.extent(freed.block).bytes);
            self.put_back(lane, arena, freed.block);
        }
        arena.validate();
    }

    /// The latest point of each lane that a pending block waits for, but for those of live graphs.
    pub(super) fn awaited(&'static self) -> Vec<LanePoint> {
        let mut latest = Vec::new();
        if self.counters.pending() > 0 {
            for lane in self.lanes.all() {
                let arena = lane.arena.hold();
                let points =
                    arena.pending.iter().flat_map(|(_, points)| points).copied().filter(|point| !point.is_held());
                latest = LanePoint::latest_of(latest.into_iter().chain(points));
            }
        }
        latest
    }

    /// Frees the pending blocks whose streams are idle or have passed them. Never waits.
    pub(super) fn settle_all(&'static self) {
        if self.counters.pending() == 0 {
            return;
        }
        for point in self.awaited() {
            point.observe();
        }
        for lane in self.lanes.all() {
            self.settle(lane);
        }
    }
}
