//! A device, and the contexts that we have used on it.

use crate::driver::{Allocation, Code, ContextLife, DeviceInfo, Driver, RawContext, RawStream, Status};
use crate::error::{Error, ErrorKind, Result};
use crate::memory::{Cache, Lane, PinnedCache, Plain, PlainBlocks, Requester, Settings, Shelf};
use crate::sync::Lock;
use crossbeam_utils::atomic::AtomicCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::*};

/// Never freed: objects from before a reset still point here, and learn so that they are stale.
pub struct Context {
    pub life: &'static ContextLife,
    pub cache: Cache,
    /// With `THC_ALLOCATOR=driver`, requests to the cache go to the plain allocator.
    pub is_cache_off: bool,
    plain_blocks: PlainBlocks,
}

/// One of the library's two allocators of device memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    Cache,
    Plain,
}

pub struct DeviceSlot {
    pub index: usize,
    pub info: DeviceInfo,
    driver: &'static dyn Driver,
    settings: Settings,
    is_cache_off: bool,
    pinned: &'static PinnedCache,
    limit_bytes: AtomicUsize,
    target: AtomicCell<f64>,
    latest: AtomicCell<Option<&'static Context>>,
    /// Every life so far. Also held while the next one starts.
    lives: Mutex<Vec<&'static Context>>,
}

impl Context {
    #[inline]
    pub fn device(&self) -> usize {
        self.life.device
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline]
    pub fn plain(&'static self) -> Plain {
        Plain { blocks: &self.plain_blocks, cache: &self.cache }
    }

    /// `bytes` must not be 0.
    #[inline(always)]
    pub fn allocate(&'static self, from: Builtin, bytes: usize, requester: Requester) -> Result<usize> {
        if from == Builtin::Cache && !self.is_cache_off {
            return self.allocate_cached(bytes, requester);
        }
        self.allocate_plain(from, bytes, requester.lane, requester.stream, requester.shelf)
    }

    /// The requester comes in parts, which stay in registers.
    #[cold]
    fn allocate_plain(
        &'static self,
        from: Builtin,
        bytes: usize,
        lane: &'static Lane,
        stream: RawStream,
        shelf: Option<&'static Shelf>,
    ) -> Result<usize> {
        let requester = Requester { lane, stream, shelf };
        match from {
            Builtin::Cache => self.plain().allocate(bytes, requester),
            // Only the cache can keep a target.
            Builtin::Plain if self.cache.target().is_some() && !self.is_cache_off => {
                self.allocate_cached(bytes, requester)
            }
            Builtin::Plain => self.plain().allocate_outside_captures(bytes, requester),
        }
    }

    #[inline(always)]
    pub fn allocate_cached(&'static self, bytes: usize, requester: Requester) -> Result<usize> {
        let Requester { lane, stream, shelf } = requester;
        self.cache
            .allocate(bytes, requester)
            .or_else(|error| self.make_room_and_retry(error, bytes, lane, stream, shelf))
    }

    #[cold]
    fn make_room_and_retry(
        &'static self,
        refusal: Error,
        bytes: usize,
        lane: &'static Lane,
        stream: RawStream,
        shelf: Option<&'static Shelf>,
    ) -> Result<usize> {
        if refusal.kind() != ErrorKind::OutOfMemory || self.plain().release_idle() == 0 {
            return Err(refusal);
        }
        self.cache.allocate(bytes, Requester { lane, stream, shelf })
    }

    /// Once the context is gone. Gives the device and the pinned memory that it may have left behind.
    pub(super) fn forget(&'static self, pinned: &PinnedCache) -> (Vec<Allocation>, Vec<Allocation>) {
        ([self.cache.forget(), self.plain().forget()].concat(), pinned.forget(self.life))
    }
}

impl DeviceSlot {
    pub fn new(
        driver: &'static dyn Driver,
        index: usize,
        info: DeviceInfo,
        settings: Settings,
        is_cache_off: bool,
        pinned: &'static PinnedCache,
    ) -> Self {
        let (limit_bytes, target, latest, lives) = Default::default();
        Self { index, info, driver, settings, is_cache_off, pinned, limit_bytes, target, latest, lives }
    }

    /// The last context that we knew of. It may have been reset since.
    #[inline]
    pub fn latest(&self) -> Option<&'static Context> {
        self.latest.load()
    }

    /// The live context, if we have used one. Creates none.
    pub fn existing(&self) -> Status<Option<&'static Context>> {
        let Some(context) = self.latest() else { return Ok(None) };
        match context.life.check_alive() {
            Err(Code::CONTEXT_DESTROYED) => {
                let _lives = self.lives.hold();
                if self.latest().is_some_and(|latest| latest.is(context)) {
                    context.forget(self.pinned);
                    self.latest.store(None);
                }
                Ok(self.latest())
            }
            other => other.map(|()| Some(context)),
        }
    }

    /// Creates or revives the primary context, unless another thread just has.
    pub fn open(&self) -> Status<&'static Context> {
        let mut lives = self.lives.hold();
        if let Some(context) = self.latest() {
            return Ok(context);
        }
        let context = self.new_context(self.driver.retain_primary_context(self.index)?, self.index)?;
        lives.push(context);
        self.latest.store(Some(context));
        Ok(context)
    }

    /// Starts a cache for a context of this device.
    pub(super) fn new_context(&self, raw: RawContext, number: usize) -> Status<&'static Context> {
        let life = ContextLife::open(self.driver, raw, self.index, number)?;
        let (cache, is_cache_off) = (Cache::new(life, self.settings), self.is_cache_off);
        // A block that is kept could not show a use after its free.
        let plain_blocks = PlainBlocks::new(!is_cache_off && !self.settings.poisons);
        let context = &*Box::leak(Box::new(Context { life, cache, is_cache_off, plain_blocks }));
        context.cache.set_limit(self.limit_bytes.load(SeqCst));
        context.cache.set_target(self.target.load());
        Ok(context)
    }

    /// A primary context keeps its handle across resets.
    pub fn has_handle(&self, raw: RawContext) -> bool {
        self.lives.hold().last().is_some_and(|context| context.life.raw == raw)
    }

    /// 0 means none. The limit outlives a reset.
    pub fn set_limit(&self, bytes: usize) {
        let _lives = self.lives.hold();
        self.limit_bytes.store(bytes, SeqCst);
        if let Some(context) = self.latest() {
            context.cache.set_limit(bytes);
        }
    }

    /// 0 means none. The target outlives a reset.
    pub fn set_target(&self, ratio: f64) {
        let _lives = self.lives.hold();
        self.target.store(ratio);
        if let Some(context) = self.latest() {
            context.cache.set_target(ratio);
        }
    }
}
