//! The plain allocator: `cudaMalloc` and `cudaFree`, as a program can see them.
//!
//! Each block is an allocation of the driver's own, and a free waits for the device. What makes it quick is that a few
//! freed blocks are kept whole, for requests of the same size. It shares only the limit and the figures with the cache.
//!
//! The program may give a block to `cudaFree` without a word to us. So the books are believed only where the driver
//! still has that very allocation.

use super::cache::{Cache, Requester};
use super::counters::Growth;
use super::lane::users::{LastUses, Users};
use super::{Lane, UNIT_BYTES};
use crate::driver::{Allocation, Status, WAIT_PROBE_BYTES, free_lock};
use crate::error::{Error, Result};
use crate::sync::atomic::Ordering::Relaxed;
use crate::sync::{Lock, Ranked, rank};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

const MOST_KEPT_BYTES: usize = 256 << 20;
const MOST_KEPT_BLOCKS: usize = 64;

#[derive(Clone, Copy)]
struct Block {
    allocation: Allocation,
    /// Exactly as asked for, so that a memory checker sees the first byte out of bounds.
    requested: usize,
}

impl Block {
    /// As the cache would count it.
    fn bytes(self) -> usize {
        self.requested.next_multiple_of(UNIT_BYTES)
    }

    fn addresses(self) -> Range<usize> {
        self.allocation.address..self.allocation.address + self.requested
    }
}

#[derive(Default)]
struct Books {
    /// By address.
    live: BTreeMap<usize, (Block, Users)>,
    /// The oldest first.
    kept: VecDeque<Block>,
    /// Freed, but a graph may still use them, or the wait for the device has failed.
    pending: Vec<(Block, LastUses)>,
    /// The driver waits by allocating and freeing a small block, which is quick only beside one that stays.
    anchor: Option<Allocation>,
}

/// Those of one context.
pub struct PlainBlocks {
    keeps_blocks: bool,
    books: Ranked<Books, { rank::PLAIN_BLOCKS }>,
}

impl PlainBlocks {
    pub fn new(keeps_blocks: bool) -> Self {
        Self { keeps_blocks, books: Ranked::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Plain {
    pub blocks: &'static PlainBlocks,
    /// Of the same context.
    pub cache: &'static Cache,
}

impl Plain {
    /// As [`Self::allocate`], for a program that was promised `cudaMalloc`, which no capture allows.
    pub fn allocate_outside_captures(self, requested: usize, requester: Requester) -> Result<usize> {
        if !requester.stream.is_default() && self.cache.life.driver.is_capturing(requester.stream)? {
            return Err(Error::state(
                "cannot allocate during a graph capture without the caching allocator: call \
                 THCState_setDeviceAllocator(state, THCCachingAllocator_get()), or set THC_ALLOCATOR=caching",
            ));
        }
        self.allocate(requested, requester)
    }

    /// `requested` must not be 0.
    pub fn allocate(self, requested: usize, requester: Requester) -> Result<usize> {
        let (Requester { lane, shelf, .. }, mut users) = (requester, Users::default());
        users.add(lane.lane_for_work()?);
        let block = self.take_kept(requested).map_or_else(|| self.new_block(requested), Ok)?;
        self.add_live(block, users);
        self.cache.count_allocated(block.bytes() as i64, shelf);
        if let Some(trace) = self.cache.settings.trace {
            trace.allocated(block.allocation.address, requested, lane.id, self.cache.life.device);
        }
        Ok(block.allocation.address)
    }

    pub fn kept_bytes(self) -> usize {
        self.cache.counters.kept_whole.load(Relaxed)
    }

    fn take_kept(self, requested: usize) -> Option<Block> {
        let kept = &mut self.blocks.books.hold().kept;
        let block = kept.remove(kept.iter().rposition(|block| block.requested == requested)?)?;
        self.cache.counters.kept_whole.fetch_sub(block.bytes(), Relaxed);
        Some(block)
    }

    fn new_block(self, requested: usize) -> Result<Block> {
        let refusal = || self.cache.out_of_memory(requested, self.held_bytes());
        let bytes = requested.checked_next_multiple_of(UNIT_BYTES).filter(|bytes| *bytes <= isize::MAX as usize);
        let (bytes, entered) = (bytes.ok_or_else(refusal)?, self.cache.life.enter_beside_captures()?);
        (self.cache.settings.notice_resets)();
        let ask = || {
            let _turn = self.cache.share_turn();
            self.cache.counters.within_limit(bytes, || entered.driver().allocate(requested))
        };
        let mut growth = ask()?;
        if let Growth::Short(_) = growth {
            self.release_idle();
            growth = ask()?;
        }
        if let Growth::Short(short_bytes) = growth
            && self.cache.could_fit(bytes)
            && !free_lock::is_held_by_this_thread()
        {
            self.cache.trim(self.cache.counters.reserved().saturating_sub(short_bytes))?;
            growth = ask()?;
        }
        let ask_again = || {
            self.release_pending();
            Ok(ask()?.served())
        };
        let mut address = growth.served();
        if address.is_none() && self.cache.could_fit(bytes) {
            address = self.cache.retry_as_graphs_go(|| self.held_bytes(), ask_again)?;
        }
        let address = address.ok_or_else(refusal)?;
        Ok(Block { allocation: Allocation::at(entered.driver(), address), requested })
    }

    fn add_live(self, new: Block, users: Users) {
        let (live, addresses) = (&mut self.blocks.books.hold().live, new.addresses());
        // The driver has given these addresses out, so the program must have freed what we had there.
        while let Some((&address, (block, _))) = live.range(..addresses.end).next_back()
            && block.addresses().end > addresses.start
        {
            self.write_off(*block);
            live.remove(&address);
        }
        live.insert(addresses.start, (new, users));
    }

    /// For a live block that somebody else has given to the driver.
    fn write_off(self, block: Block) {
        self.end_life(block);
        self.cache.counters.shrank(block.bytes());
    }

    fn end_life(self, block: Block) {
        self.cache.count_allocated(-(block.bytes() as i64), None);
        if let Some(trace) = self.cache.settings.trace {
            trace.freed(block.allocation.address);
        }
    }

    /// The live block that holds `address`.
    pub fn containing(self, address: usize) -> Option<Range<usize>> {
        let block = self.blocks.books.hold().live.range(..=address).next_back()?.1.0;
        Some(block.addresses()).filter(|all| all.contains(&address) && block.allocation.exists(self.cache.life.driver))
    }

    /// Notes the last users of the live block at `address`, and tells whether the books have one. Asks the driver nothing.
    pub fn prepare_free(self, address: usize, last_users: impl IntoIterator<Item = &'static Lane>) -> bool {
        let live = &mut self.blocks.books.hold().live;
        let Some((_, users)) = live.get_mut(&address) else { return false };
        last_users.into_iter().for_each(|user| users.add(user));
        true
    }

    /// Whether `address` is that of a block which has been freed, and is still ours.
    pub fn has_freed(self, address: usize) -> bool {
        let books = self.blocks.books.hold();
        let mut freed = books.kept.iter().chain(books.pending.iter().map(|(block, _)| block));
        freed.any(|block| block.addresses().contains(&address))
    }

    /// False where `address` lies in no live block.
    pub fn add_user_of(self, address: usize, user: &'static Lane) -> bool {
        let live = &mut self.blocks.books.hold().live;
        let below = live.range_mut(..=address).next_back().map(|(_, entry)| entry);
        let Some((_, users)) = below.filter(|(block, _)| block.addresses().contains(&address)) else { return false };
        users.add(user);
        true
    }

    /// Waits for the device, and tells whether `address` was a live block.
    pub fn free(self, address: usize) -> bool {
        let Some((block, users)) = self.blocks.books.hold().live.remove(&address) else { return false };
        if !block.allocation.exists(self.cache.life.driver) {
            self.write_off(block);
            return false;
        }
        self.end_life(block);
        let uses = users.finish(Some(self.cache.life));
        let is_kept = self.blocks.keeps_blocks && block.bytes() <= MOST_KEPT_BYTES;
        let outcome = uses.wait().then(|| if is_kept { self.keep(block) } else { self.release(block) });
        if outcome != Some(Ok(())) {
            self.cache.counters.add_pending(block.bytes());
            self.blocks.books.hold().pending.push((block, uses));
        }
        self.release_pending();
        true
    }

    fn keep(self, block: Block) -> Status {
        let entered = self.cache.life.enter()?;
        entered.driver().wait_like_free()?;
        let mut books = self.blocks.books.hold();
        if books.anchor.is_none() {
            let anchor =
                self.cache.life.enter_beside_captures().and_then(|entered| entered.driver().allocate(WAIT_PROBE_BYTES));
            books.anchor = anchor.ok().map(|address| Allocation::at(entered.driver(), address));
        }
        books.kept.push_back(block);
        let kept_bytes = &self.cache.counters.kept_whole;
        kept_bytes.fetch_add(block.bytes(), Relaxed);
        let mut evicted = Vec::new();
        while (books.kept.len() > MOST_KEPT_BLOCKS || kept_bytes.load(Relaxed) > MOST_KEPT_BYTES)
            && let Some(oldest) = books.kept.pop_front()
        {
            kept_bytes.fetch_sub(oldest.bytes(), Relaxed);
            evicted.push(oldest);
        }
        drop(books);
        self.release_or_leave_pending(evicted);
        Ok(())
    }

    /// The driver waits for the device.
    fn release(self, block: Block) -> Status {
        self.cache.life.enter_beside_captures()?.driver().free(block.allocation.address)?;
        self.cache.counters.shrank(block.bytes());
        Ok(())
    }

    fn release_or_leave_pending(self, blocks: impl IntoIterator<Item = Block>) {
        for block in blocks {
            if self.release(block).is_err() {
                self.cache.counters.add_pending(block.bytes());
                self.blocks.books.hold().pending.push((block, Users::default().finish(None)));
            }
        }
    }

    /// Gives the driver the freed blocks that no graph holds any more.
    fn release_pending(self) {
        let unheld: Vec<_> = self.blocks.books.hold().pending.extract_if(.., |(_, uses)| !uses.are_held()).collect();
        for (block, uses) in unheld {
            if uses.wait() {
                self.cache.counters.remove_pending(block.bytes());
                self.release_or_leave_pending([block]);
            } else {
                self.blocks.books.hold().pending.push((block, uses));
            }
        }
    }

    /// Gives the driver all that is neither live nor held, and writes off what the program has given it. Returns how
    /// many bytes.
    pub fn release_idle(self) -> usize {
        let (driver, reserved) = (self.cache.life.driver, self.cache.counters.reserved());
        let mut books = self.blocks.books.hold();
        books.live.retain(|_, (block, _)| {
            let exists = block.allocation.exists(driver);
            if !exists {
                self.write_off(*block);
            }
            exists
        });
        let (kept, anchor, has_pending) =
            (std::mem::take(&mut books.kept), books.anchor.take(), !books.pending.is_empty());
        self.cache.counters.kept_whole.store(0, Relaxed);
        drop(books);
        self.release_or_leave_pending(kept);
        if let Some(anchor) = anchor {
            let _ = self.cache.life.enter_beside_captures().and_then(|_entered| driver.free(anchor.address));
        }
        if has_pending {
            // A graph that was destroyed goes only when its last launch has run.
            let _ = self.cache.life.wait_like_free();
            driver.wait_for_graph_flags();
            self.release_pending();
        }
        reserved.saturating_sub(self.cache.counters.reserved())
    }

    /// The freed bytes that live graphs own.
    pub fn held_bytes(self) -> usize {
        let books = self.blocks.books.hold();
        books.pending.iter().filter(|(_, uses)| uses.are_held()).map(|(block, _)| block.bytes()).sum()
    }

    /// Once the context is gone. Gives the freed blocks, which a green context leaves behind. It leaves the live ones
    /// too, and those stay their owners'.
    pub fn forget(self) -> Vec<Allocation> {
        let mut books = self.blocks.books.hold();
        let Books { live, kept, pending, anchor } = &mut *books;
        live.retain(|_, (block, _)| block.allocation.exists(self.cache.life.driver));
        let freed = kept.drain(..).chain(pending.drain(..).map(|(block, _)| block));
        freed.map(|block| block.allocation).chain(anchor.take()).collect()
    }

    /// For a live block that has outlived its context: takes it off the books, for the caller to free.
    pub fn disown(self, address: usize) -> Option<Allocation> {
        self.blocks.books.hold().live.remove(&address).map(|(block, _)| block.allocation)
    }
}
