//! Memory that captured graphs own.
//!
//! # Note: graphs
//!
//! A graph runs again and again with the addresses that it captured. So each stream of a capture gets a lane of its
//! own, a branch, whose time stands still: its points pass only when the graph is gone. The usual rules do the rest.
//!
//! - A block that is allocated in the capture belongs to the branch. Once freed, it serves that branch again, and the
//!   other branches that the graph's edges put after it. To everybody else it is dirty.
//! - Any other block that the capture uses or frees gets the branch as a user, and so stays pending.
//! - After the capture, the program works on those blocks on the stream itself. So from then on, the origin counts as a
//!   user wherever the branch does.
//!
//! A branch borrows only clean memory, as the graph may be launched on any stream. No fence can be recorded during a
//! capture, so what its streams freed just before stays dirty, until a lack of memory makes the host wait for it.
//!
//! The limits: a stream that we do not hold cannot be asked at a free, so its capture is known only once a call has been
//! given that stream. A free cannot be refused. So where it meets a graph whose end we cannot learn, after a driver
//! error or with no lane left, the block is kept for good.

use super::Cache;
use super::survey::are_behind;
use crate::driver::{BesideCaptures, NativeEvent, RawStream, Status};
use crate::error::Result;
use crate::memory::lane::arena::{Block, LaneUses};
use crate::memory::lane::{Lane, LaneUse};
use crate::memory::{Class, Shelf, UNIT_BYTES};
use crate::sync::Lock;
use std::sync::Arc;

/// Does nothing if `user` is listed, or if its work is in the order of `owner` anyway.
#[inline]
pub fn add_user(users: &mut LaneUses, owner: &'static Lane, user: &'static Lane) {
    let is_in_order = user.is(owner) && owner.follows(owner.point());
    if !is_in_order && !users.iter().any(|known| known.is(user)) {
        users.push(LaneUse::new(user));
    }
}

/// So that a long-lived block does not collect a user for each graph that it has ever been in.
#[inline]
pub fn replace_gone_branches(users: &mut LaneUses, owner: &'static Lane) {
    while let Some(index) = users.iter().position(|user| user.has_gone_graph()) {
        let origin = users.swap_remove(index).origin();
        add_user(users, owner, origin);
    }
}

impl Cache {
    /// If the caller's work on `lane` is being captured, keeps the event for as long as that graph lives, and says so.
    pub fn give_event_to_graph(&'static self, lane: &'static Lane, event: &Arc<NativeEvent>) -> Status<bool> {
        let branch = if lane.work_may_concern_graph() { self.ask_for_branch(lane)? } else { None };
        if let Some(branch) = branch {
            branch.graph().keep_event(event);
        }
        Ok(branch.is_some())
    }

    /// Shelves are left out, as a block there is ready for any later work of its lane.
    #[cold]
    pub(super) fn allocate_in_capture(
        &'static self,
        requested: usize,
        mut lane: &'static Lane,
        stream: RawStream,
        shelf: Option<&'static Shelf>,
    ) -> Result<usize> {
        let origin = if lane.is_branch() { lane.origin() } else { lane };
        let entered = self.life.enter_beside_captures()?;
        if let Some(captured) = lane.running_capture(&entered)? {
            lane = self.watched_branch(&entered, captured, origin)?;
        }
        self.allocate_from_arena(requested, self.known_branch(lane)?, stream, shelf)
    }

    /// A free for which the block's lane, or the `current` one, may be capturing or be a branch. Gives the block's size.
    #[cold]
    pub(super) fn free_in_capture(
        &'static self,
        lane: &'static Lane,
        block: Block,
        last_user: Option<&'static Lane>,
        current: &'static Lane,
    ) -> usize {
        let current_branch = self.branch_of(current);
        // A block of the capture that the current stream is in can have had no other work there.
        let last_user = last_user.filter(|_| !current_branch.is_some_and(|branch| branch.shares_graph_with(lane)));
        let own_branch = if lane.is(current) { None } else { self.branch_of(lane) };
        let users: Vec<_> = [last_user, current_branch, own_branch].into_iter().flatten().collect();
        self.free_later(lane, block, &users)
    }

    /// Completes the users of a block that is being freed. One record covers all later work of its stream, whether that
    /// was captured or not.
    pub(super) fn add_users_across_captures(&'static self, lane: &'static Lane, users: &mut LaneUses) {
        if lane.is_branch() {
            self.add_continuations(users, lane, lane);
        }
        let mut index = 0;
        while let Some(user) = users.get(index).map(LaneUse::lane) {
            if user.is_branch() {
                self.add_continuations(users, lane, user);
            } else if let Some(branch) = self.branch_of(user) {
                add_user(users, lane, branch);
            }
            index += 1;
        }
    }

    /// If the capture of `branch` has ended, adds the lanes that its stream's work has gone to since.
    #[cold]
    fn add_continuations(&'static self, users: &mut LaneUses, owner: &'static Lane, branch: &Lane) {
        if branch.graph().is_being_captured() == Ok(true) {
            return;
        }
        add_user(users, owner, branch.origin());
        if let Some(later) = self.later_branch_of(branch) {
            add_user(users, owner, later);
        }
    }

    /// Frees the branch's pending blocks whose users have been joined to it.
    pub(super) fn settle_in_capture(&self, entered: &BesideCaptures, branch: &Lane) {
        self.captures.learn_order(entered, branch);
        let arena = &mut *branch.arena.hold();
        let joined = arena.pending.iter().filter(|(_, points)| are_behind(points, branch));
        for block in joined.map(|(freed, _)| freed.block).collect::<Vec<_>>() {
            arena.pending.take(|freed| freed.block == block);
            self.counters.remove_pending(arena.extent(block).bytes);
            self.put_back(branch, arena, block);
        }
    }

    /// The last resort of a request that would be refused. Tells whether it is worth another try.
    pub(super) fn wait_for_graphs_to_go(&'static self, entered: &BesideCaptures) -> Status<bool> {
        if self.held_bytes().all() == 0 {
            // A graph may have gone since the request last looked.
            return Ok(self.lanes.all().any(Lane::has_gone_graph));
        }
        // A graph that was destroyed goes only when its last launch has run.
        self.wait_for_device(entered)?;
        entered.driver().wait_for_graph_flags();
        Ok(true)
    }

    pub(super) fn held_bytes(&self) -> HeldBytes {
        let mut held = HeldBytes::default();
        for lane in self.lanes.all() {
            let arena = &mut *lane.arena.hold();
            for (freed, points) in arena.pending.iter() {
                if lane.has_live_graph() || points.iter().any(|point| point.is_held()) {
                    held.pending += arena.extent(freed.block).bytes;
                }
            }
            for class in Class::BOTH.into_iter().filter(|_| lane.has_live_graph()) {
                let heap = arena.heap(class);
                let parts = heap.free_blocks(UNIT_BYTES).into_iter().flat_map(|node| heap.parts_by_age(node));
                held.in_heaps +=
                    parts.filter(|(_, epoch)| *epoch > lane.clean()).map(|(part, _)| part.len()).sum::<usize>();
            }
        }
        held
    }
}

/// Freed memory that live graphs own.
#[derive(Default)]
pub struct HeldBytes {
    /// Free for the graph's own capture.
    pub in_heaps: usize,
    pub pending: usize,
}

impl HeldBytes {
    pub fn all(&self) -> usize {
        self.in_heaps + self.pending
    }
}
