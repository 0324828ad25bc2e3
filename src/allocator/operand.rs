//! The one way to use memory.
//!
//! [`Work::operand`] takes an address. It finds the owner, which is a device's cache, a plain allocator, the pinned cache
//! or an import. It orders the stream after the block's earlier life, notes the use, and gives an [`Operand`]. Memory of
//! no such owner is the caller's to keep.

use super::imports;
use crate::driver::{Driver, Entered, Operand, RawStream};
use crate::error::Result;
use crate::memory::{self, CurrentLane, EarlierLife, Lane, PinnedUse};
use crate::runtime::context::Context;
use crate::runtime::{self, TABLE, device, guests, thread};
use crate::scalar::Scalar;
use crate::stream::{ResolvedStream, Stream};
use crate::strided::Strided;
use std::cell::{Cell, RefCell};

/// Elements in the memory of a live context.
#[derive(Clone)]
pub struct Region {
    pub context: &'static Context,
    pub view: Strided,
    /// An address in the same block. It is usually the block's start, which the allocator finds quickest.
    pub block: usize,
}

/// Who keeps a block until the work on it has run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Cache,
    Plain,
    PinnedCache,
    Caller,
}

/// One operation on one stream, whose context is current meanwhile.
pub struct Work {
    pub stream: ResolvedStream,
    /// Dropped before `entered`.
    pinned_uses: RefCell<Vec<PinnedUse>>,
    pub entered: Entered,
    /// The stream's lane, or its branch in a capture.
    lane: &'static Lane,
    /// Work that is waited for needs no note.
    waits: bool,
    last_owner: Cell<Owner>,
}

impl Work {
    /// For work that is only queued.
    #[inline]
    pub fn on(stream: ResolvedStream) -> Result<Self> {
        Self::entered(stream, device::enter(stream.context)?)
    }

    #[inline]
    pub fn entered(stream: ResolvedStream, entered: Entered) -> Result<Self> {
        Ok(Self::on_lane(stream, entered, stream.lane.lane_for_work()?, false))
    }

    #[inline(always)]
    fn on_lane(stream: ResolvedStream, entered: Entered, lane: &'static Lane, waits: bool) -> Self {
        Self { stream, pinned_uses: RefCell::default(), entered, lane, waits, last_owner: Cell::new(Owner::Caller) }
    }

    /// For `work` that waits for all that it has queued, unless it fails.
    #[inline]
    pub fn waiting<T>(stream: ResolvedStream, entered: Entered, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        stream.announce_wait();
        let own = Self::on_lane(stream, entered, stream.lane, true);
        stream.lane.clean_by(|| work(&own)).inspect_err(|_| own.wait_after_failure())
    }

    #[cold]
    fn wait_after_failure(&self) {
        // Waiting would break a capture, in which nothing has run.
        if self.driver().is_capturing(self.raw()) != Ok(true) {
            let _ = self.driver().synchronize_stream(self.raw());
        }
    }

    #[inline(always)]
    pub fn driver(&self) -> &'static dyn Driver {
        self.stream.driver()
    }

    #[inline(always)]
    pub fn raw(&self) -> RawStream {
        self.stream.raw
    }

    pub fn is_captured(&self) -> bool {
        self.lane.is_branch()
    }

    /// Of the last operand.
    pub fn owner(&self) -> Owner {
        self.last_owner.get()
    }

    /// `block` is an address in the same block as `address`, at best its start.
    #[inline(always)]
    fn use_memory(&self, block: usize, address: usize) -> Result<()> {
        let (owner, earlier_life) = if self.waits {
            find_owner(self.stream.context, block)
        } else {
            add_user(self.stream.context, block, address, self.lane)
        };
        let is_pinned = owner != Owner::Cache && !self.waits && self.use_if_pinned(block);
        self.last_owner.set(if is_pinned { Owner::PinnedCache } else { owner });
        Ok(earlier_life.order_before(self.lane, self.raw())?)
    }

    #[inline(never)]
    fn use_if_pinned(&self, address: usize) -> bool {
        let Some(runtime) = runtime::for_freeing().filter(|runtime| runtime.pinned.holds(address)) else {
            return false;
        };
        if self.lane.is_raw() {
            self.pinned_uses.borrow_mut().push(PinnedUse {
                cache: runtime.pinned,
                address,
                lane: self.lane,
                stream: self.raw(),
            });
        } else {
            runtime.pinned.add_user_of(address, self.lane);
        }
        true
    }

    #[inline]
    pub fn operand(&self, address: usize) -> Result<Operand<usize>> {
        self.operand_in(address, address)
    }

    /// For an address in the block that starts at `block`.
    #[inline]
    pub fn operand_in(&self, block: usize, address: usize) -> Result<Operand<usize>> {
        self.use_memory(block, address).map(|()| Operand::vouched_for(address))
    }

    #[inline]
    pub fn region<'a>(&self, region: &'a Region) -> Result<Operand<&'a Strided>> {
        self.use_memory(region.block, region.view.address).map(|()| Operand::vouched_for(&region.view))
    }

    /// For a description of work, such as a BLAS routine, whose memory is at these `addresses`.
    #[inline]
    pub fn operands<T>(&self, description: T, addresses: &[usize]) -> Result<Operand<T>> {
        for &address in addresses {
            if self.is_only_stream() {
                // Every device block is then this stream's own, and finding one from an address inside it is slow.
                add_user_outside_devices(address, self.lane, self.waits);
            } else {
                self.use_memory(address, address)?;
            }
        }
        Ok(Operand::vouched_for(description))
    }

    #[inline]
    fn is_only_stream(&self) -> bool {
        !guests::may_be_several_contexts() && self.stream.context.cache.lanes.knows_only_default_stream()
    }

    /// Call after queuing work that finds its memory through pointers on the device. What a graph finds so is the
    /// program's to keep, as nothing could be freed while that graph lives.
    pub fn note_unseen_operands(&self) -> Result<()> {
        let may_be_elsewhere = imports::are_any_live() || runtime::get()?.pinned.has_had_blocks();
        if !self.is_captured() && (may_be_elsewhere || !self.is_only_stream()) {
            memory::note_unseen_operands(&self.entered, self.lane, self.raw())?;
        }
        Ok(())
    }

    /// Dense memory for this operation. Beside an operand of the plain allocator it comes from there, as such a program
    /// expects no memory to stay behind.
    pub fn temporary(&self, scalar: Scalar, count: usize) -> Result<Temporary> {
        let (ResolvedStream { context, lane, .. }, requester) = (self.stream, self.stream.home().requester());
        let (bytes, is_plain) =
            (count.saturating_mul(scalar.bytes()), self.owner() == Owner::Plain && !self.is_captured());
        let address = if is_plain {
            context.plain().allocate(bytes, requester)
        } else {
            context.allocate_cached(bytes, requester)
        }?;
        Ok(Temporary {
            region: Region { context, view: Strided::dense(address, scalar, count), block: address },
            lane,
            is_plain,
        })
    }
}

/// It is freed in the order of the stream that it was made for.
pub struct Temporary {
    pub region: Region,
    lane: &'static Lane,
    is_plain: bool,
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let Region { context, block, .. } = self.region;
        if self.is_plain {
            context.plain().free(block);
        } else {
            context.cache.free(block, CurrentLane::MayUseBlock(self.lane), thread::shelf(context));
        }
    }
}

#[inline(always)]
fn add_user(home: &'static Context, block: usize, address: usize, lane: &'static Lane) -> (Owner, EarlierLife) {
    // An import may lie in a block of ours, if its producer allocates from us.
    imports::add_user_of(address, lane);
    match home.cache.add_user_of(block, lane) {
        Some(earlier_life) => (Owner::Cache, earlier_life),
        None => add_user_elsewhere(home, block, lane),
    }
}

#[inline(never)]
fn add_user_elsewhere(home: &'static Context, block: usize, lane: &'static Lane) -> (Owner, EarlierLife) {
    let mut owner = Owner::Caller;
    for context in runtime::latest_contexts() {
        if !context.is(home)
            && let Some(earlier_life) = context.cache.add_user_of(block, lane)
        {
            return (Owner::Cache, earlier_life);
        }
        // The program may have given the block to `cudaFree`, so the address can have a later owner too.
        if context.plain().add_user_of(block, lane) {
            owner = Owner::Plain;
        }
    }
    (owner, EarlierLife::OVER)
}

#[inline]
fn add_user_outside_devices(address: usize, lane: &'static Lane, waits: bool) {
    if let Some(runtime) = runtime::for_freeing().filter(|_| !waits) {
        imports::add_user_of(address, lane);
        runtime.pinned.add_user_of(address, lane);
    }
}

/// Only a cache's blocks have an earlier life.
#[inline]
fn find_owner(home: &'static Context, block: usize) -> (Owner, EarlierLife) {
    let in_cache = |context: &'static Context| context.cache.earlier_life_of(block);
    let is_home = TABLE.context_of(block) == Some(home.life.number);
    match if is_home { in_cache(home) } else { runtime::latest_contexts().find_map(in_cache) } {
        Some(earlier_life) => (Owner::Cache, earlier_life),
        None if home.plain().containing(block).is_some() => (Owner::Plain, EarlierLife::OVER),
        None => (Owner::Caller, EarlierLife::OVER),
    }
}

/// For the caller's own work on `stream`, which it may have queued already. Other pointers than ours are ignored.
#[inline]
pub fn record_stream(block: usize, address: usize, stream: &Stream) -> Result<()> {
    let (stream, _entered) = stream.enter()?;
    if block != 0 {
        let lane = stream.lane.branch_for_work().unwrap_or(stream.lane);
        if add_user(stream.context, block, address, lane).0 != Owner::Cache {
            runtime::get()?.pinned.add_user_of(block, lane);
        }
    }
    Ok(())
}
