//! Blocks that other streams or a graph use, and so cannot be reused when they are freed.

use super::arena::{Block, Class, Pending, Tickets};
use super::cache::Cache;
use super::lane::{Kind, Lane, Ticket, User};
use super::release::HeldBlocks;
use super::table::State;
use crate::sync::Lock;
use crate::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// This many small pending blocks share one event.
const BLOCKS_PER_FENCE: usize = 32;

impl Cache {
    /// Notes that `user` works on the live block that holds `address`. False when there is none here.
    pub fn record_use(&self, address: usize, user: &'static Lane) -> bool {
        let table = self.settings.table;
        let start = match table.find(address) {
            Some(_) => Some(address),
            None => self.base_allocation(address).and_then(|base| table.start_before(address, base.start)),
        };
        let Some((start, slot)) = start.and_then(|start| Some((start, table.find(start)?))) else { return false };
        let entry = slot.get();
        if entry.device() != self.gpu.device || !entry.is_live() {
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
        if slot.leave_live(State::Shared).is_some() {
            let users = arena.users.entry(start).or_default();
            if !users.iter().any(|known| known.is(user)) {
                users.push(User::new(user));
            }
        }
        true
    }

    /// Makes a freed block pending or held, and gives its size.
    pub(super) fn free_later(&'static self, lane: &'static Lane, block: Block, captured: bool) -> usize {
        let (extent, mut users) = {
            let mut arena = lane.arena.hold();
            let extent = arena.extent(block);
            (extent, arena.users.remove(&extent.address).unwrap_or_default())
        };
        users.extend((lane.kind == Kind::Unordered).then(|| User::new(lane)));
        self.counters.pending.fetch_add(extent.bytes, Relaxed);
        if captured || users.iter().any(|user| user.is_capturing()) {
            lane.arena.hold().held.push((block, users));
            return extent.bytes;
        }
        let mut tickets: Tickets = users.iter().map(User::ticket).collect();
        if tickets.is_empty() {
            tickets.push(lane.ticket());
        }
        let queued = lane.arena.hold().enqueue(Pending { block, tickets: tickets.clone(), _users: users });
        if !self.reuses_blocks() {
            let _ = self.release_idle(HeldBlocks::Keep);
        } else if queued.is_multiple_of(BLOCKS_PER_FENCE) {
            for ticket in &tickets {
                ticket.poll();
                ticket.fence();
            }
            self.settle(lane);
        } else if block.class == Class::Large {
            tickets.iter().for_each(|ticket| _ = ticket.fence());
        }
        extent.bytes
    }

    /// Returns the lane's pending blocks whose wait is over to its heaps.
    pub(super) fn settle(&self, lane: &Lane) {
        let mut bytes = 0;
        lane.arena.hold().dequeue_ready(|arena, block| {
            bytes += self.put_back(lane, arena, block);
        });
        self.counters.pending.fetch_sub(bytes, Relaxed);
    }

    /// The tickets that pending blocks wait for.
    pub(super) fn awaited(&'static self) -> Vec<Ticket> {
        let mut tickets = Vec::new();
        if self.counters.pending.load(Relaxed) > 0 {
            self.lanes.all().for_each(|lane| lane.arena.hold().list_awaited(&mut tickets));
        }
        tickets
    }

    /// Frees the pending blocks whose streams are idle or have passed them. Does not wait for work.
    pub(super) fn settle_all(&'static self) {
        let tickets = self.awaited();
        if !tickets.is_empty() {
            self.catch_up(&tickets);
            self.lanes.all().for_each(|lane| self.settle(lane));
        }
    }

    /// Fences and polls, allowing a new fence the time that it takes to pass an idle stream.
    pub(super) fn catch_up(&self, tickets: &[Ticket]) {
        let mut fresh = Tickets::new();
        for ticket in tickets {
            if ticket.fence() { fresh.push(*ticket) } else { _ = ticket.poll() }
        }
        if fresh.is_empty() {
            return;
        }
        let deadline = Instant::now() + self.gpu.driver.event_latency();
        loop {
            let late = Instant::now() >= deadline;
            fresh.retain(|ticket| !ticket.poll());
            if late || fresh.is_empty() {
                return;
            }
        }
    }
}
