//! Memory that captured graphs own.
//!
//! # Note: graphs
//!
//! A graph runs again and again with the addresses that it captured. So each stream of a capture gets a lane of its
//! own, a branch, whose epochs complete only when the graph is gone. The usual rules do the rest.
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

mod asking;
mod branch;
mod captures;
mod finding;
mod graph;

pub(super) use branch::Branch;
pub(super) use captures::Captures;

use super::users::{LaneUse, LaneUses, add_use};
use super::{Lane, Lanes};
use crate::driver::BesideCaptures;
use crate::memory::Class;
use crate::sync::Lock;

impl Lane {
    /// For a block of this lane. Does nothing if the work of `user` is in this lane's order anyway.
    #[inline]
    pub(in crate::memory) fn add_user(&'static self, users: &mut LaneUses, user: &'static Lane) {
        if !(user.is(self) && self.follows(self.point())) {
            add_use(users, user);
        }
    }

    /// So that a long-lived block does not collect a user for each graph that it has ever been in.
    #[inline]
    pub(in crate::memory) fn replace_gone_branches(&'static self, users: &mut LaneUses) {
        while let Some(index) = users.iter().position(|user| user.has_gone_graph()) {
            let origin = users.swap_remove(index).origin();
            self.add_user(users, origin);
        }
    }

    /// Completes the users of a block that is being freed. One record covers all later work of its stream, whether that
    /// was captured or not.
    pub(in crate::memory) fn add_users_across_captures(&'static self, users: &mut LaneUses) {
        if self.is_branch() {
            self.add_continuations(users, self);
        }
        let mut index = 0;
        while let Some(user) = users.get(index).map(LaneUse::lane) {
            index += 1;
            if user.is_branch() {
                self.add_continuations(users, user);
            } else if let Some(branch) = user.branch_now() {
                self.add_user(users, branch);
            }
        }
    }

    /// If the capture of `branch` has ended, adds the lanes that its stream's work has gone to since.
    #[cold]
    fn add_continuations(&'static self, users: &mut LaneUses, branch: &Lane) {
        if branch.graph().is_being_captured() != Ok(true) {
            [Some(branch.origin()), branch.later_branch()]
                .into_iter()
                .flatten()
                .for_each(|lane| self.add_user(users, lane));
        }
    }

    /// Frees the branch's pending blocks whose users have been joined to it.
    pub(in crate::memory) fn settle_in_capture(&self, entered: &BesideCaptures) {
        self.lanes.captures.learn_order(entered, self);
        let arena = &mut *self.arena.hold();
        let joined = arena.all_pending().filter(|(_, points)| points.iter().all(|point| point.is_behind(self)));
        for block in joined.map(|(freed, _)| freed.block).collect::<Vec<_>>() {
            arena.pending[block.class as usize].take(|freed| freed.block == block);
            self.lanes.counters.remove_pending(self.put_back(arena, block));
        }
    }
}

impl Lanes {
    /// The freed bytes that live graphs own: those that are free for their own captures, and those that are pending.
    pub(in crate::memory) fn held_bytes(&self) -> (usize, usize) {
        let (mut free, mut pending) = (0, 0);
        for lane in self.all().take_while(|_| graph::has_any_been_seen()) {
            let (arena, is_held) = (&mut *lane.arena.hold(), lane.has_live_graph());
            let held = arena.all_pending().filter(|(_, points)| is_held || points.iter().any(|point| point.is_held()));
            pending += held.map(|(freed, _)| arena.extent(freed.block).bytes).sum::<usize>();
            for class in Class::BOTH.into_iter().filter(|_| is_held) {
                let heap = arena.heap(class);
                for node in heap.all_free() {
                    let block = heap.node(node).extent.addresses();
                    free += heap
                        .ages(node, &block)
                        .filter(|age| age.1 > lane.clean())
                        .map(|age| age.0.len())
                        .sum::<usize>();
                }
            }
        }
        (free, pending)
    }
}
