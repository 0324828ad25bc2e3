//! Blocks that other streams or a graph use, and so cannot be reused when they are freed.

use super::Cache;
use crate::memory::Class;
use crate::memory::lane::arena::{Block, FreedBlock};
use crate::memory::lane::order::EarlierLife;
use crate::memory::lane::users::{replace_let_go, unseen_uses};
use crate::memory::lane::{Lane, LaneKind, LanePoint, Points};
use crate::memory::table::{BlockState, Slot};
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
        let around = || table.find(table.start_before(address, self.source.containing(address)?.start)?);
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
            lane.replace_gone_branches(users);
            replace_let_go(users);
            lane.add_user(users, user);
        }
        Some(EarlierLife::until(LanePoint { lane, epoch: slot.earlier_life() }))
    }

    /// Makes a freed block wait for its recorded users and these, and gives its size.
    pub(super) fn free_later(&self, lane: &'static Lane, block: Block, last_users: &[&'static Lane]) -> usize {
        let (bytes, mut users) = {
            let mut arena = lane.arena.hold();
            (arena.extent(block).bytes, arena.take_users(block))
        };
        for user in last_users {
            lane.add_user(&mut users, user);
        }
        if lane.kind == LaneKind::Unordered {
            lane.add_user(&mut users, lane);
        }
        lane.add_users_across_captures(&mut users);
        let mut points: Points = users.iter().map(|user| user.lane().point()).collect();
        points.extend(unseen_uses().into_iter().filter(|point| !lane.follows(*point)));
        if points.is_empty() {
            return lane.put_back(&mut lane.arena.hold(), block);
        }
        self.counters.add_pending(bytes);
        let freed = FreedBlock { block, _users: users, epoch: lane.epoch() };
        let queued = lane.push_pending(&mut lane.arena.hold(), freed, Points::from_slice(&points));
        if queued.is_multiple_of(BLOCKS_PER_FENCE) {
            for point in &points {
                point.poll();
                point.fence();
            }
            lane.settle(block.class);
        } else if block.class == Class::Large {
            for point in &points {
                point.fence();
            }
        }
        bytes
    }

    /// A free for which the block's lane, or the `current` one, may be capturing or be a branch. Gives the block's size.
    #[cold]
    pub(super) fn free_in_capture(
        &self,
        lane: &'static Lane,
        block: Block,
        last_user: Option<&'static Lane>,
        current: &'static Lane,
    ) -> usize {
        let current_branch = current.branch_now();
        // A block of the capture that the current stream is in can have had no other work there.
        let last_user = last_user.filter(|_| !current_branch.is_some_and(|branch| branch.shares_graph_with(lane)));
        let own_branch = if lane.is(current) { None } else { lane.branch_now() };
        self.free_later(lane, block, &Vec::from_iter([last_user, current_branch, own_branch].into_iter().flatten()))
    }
}
