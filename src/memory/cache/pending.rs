//! Blocks that other streams or a graph use, and so cannot be reused when they are freed.

use super::Cache;
use super::graphs::{add_user, replace_gone_branches};
use crate::memory::Class;
use crate::memory::lane::arena::{Block, FreedBlock};
use crate::memory::lane::order::EarlierLife;
use crate::memory::lane::{Lane, LaneKind, LanePoint, LaneUse};
use crate::memory::pending_queue::Points;
use crate::memory::table::{BlockState, Slot};
use crate::memory::users::unseen_uses;
use crate::sync::Lock;

/// This many small pending blocks share one event.
const BLOCKS_PER_FENCE: usize = 32;

impl Cache {
    /// Notes that `user`, a stream's lane or its branch, works on the live block that holds `address`. `None` when
    /// there is no such block here.
    #[inline]
    pub fn add_user_of(&self, address: usize, user: &'static Lane) -> Option<EarlierLife> {
        let (slot, lane) = self.live_block_at(address)?;
        if lane.is(user) { Some(EarlierLife::OVER) } else { Self::share(lane, slot, address, user) }
    }

    /// The same for work that is waited for, and so needs no note.
    #[inline]
    pub fn earlier_life_of(&self, address: usize) -> Option<EarlierLife> {
        self.live_block_at(address)
            .map(|(slot, lane)| EarlierLife::until(LanePoint { lane, epoch: slot.earlier_life() }))
    }

    /// The block at `address`, or else the nearest below it in its segment.
    #[inline(always)]
    fn live_block_at(&self, address: usize) -> Option<(&'static Slot, &'static Lane)> {
        let table = self.settings.table;
        let around = || table.find(table.start_before(address, self.base_allocation(address)?.start)?);
        let slot = table.find(address).or_else(around)?;
        let entry = slot.get();
        // A later context may have been given the number of one that is gone.
        let is_own = entry.context() == self.life.number && !self.is_forgotten();
        (is_own && entry.is_live()).then(|| (slot, self.lanes.get(entry.lane())))
    }

    fn share(lane: &'static Lane, slot: &Slot, address: usize, user: &'static Lane) -> Option<EarlierLife> {
        let arena = &mut *lane.arena.hold();
        // Found without the lock, so the block may have gone since.
        if slot.get().lane() != lane.id || !slot.get().is_live() || arena.extent(slot.get().into()).end() <= address {
            return None;
        }
        if slot.leave_live(BlockState::Shared).is_some() {
            let users = arena.users(slot.get().into());
            replace_gone_branches(users, lane);
            add_user(users, lane, user);
        }
        Some(EarlierLife::until(LanePoint { lane, epoch: slot.earlier_life() }))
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
        let mut points: Points<_> = users.iter().map(LaneUse::point).collect();
        points.extend(unseen_uses().into_iter().filter(|point| !lane.follows(*point)));
        if points.is_empty() {
            return self.put_back(lane, &mut lane.arena.hold(), block);
        }
        self.counters.add_pending(bytes);
        let freed = FreedBlock { block, _users: users, epoch: lane.epoch() };
        let queued = lane.arena.hold().pending.push(freed, Points::from_slice(&points));
        if queued.is_multiple_of(BLOCKS_PER_FENCE) {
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
