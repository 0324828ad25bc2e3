//! A device, and the contexts that we have used on it.

use crate::driver::{Code, ContextLife, DeviceInfo, Driver, RawContext, Status};
use crate::memory::{Cache, PinnedCache, Settings};
use crate::sync::Lock;
use crossbeam_utils::atomic::AtomicCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::*};

/// Never freed: objects from before a reset still point here, and learn so that they are stale.
pub struct Context {
    pub life: &'static ContextLife,
    pub cache: Cache,
    /// A bit for each device whose memory this context can reach.
    peers: AtomicU64,
}

pub struct DeviceSlot {
    pub index: usize,
    pub info: DeviceInfo,
    driver: &'static dyn Driver,
    settings: Settings,
    pinned: &'static PinnedCache,
    limit_bytes: AtomicUsize,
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

    /// Lets this context reach the memory of `owner`. False where the hardware cannot, or the driver refuses.
    pub fn enable_peer(&self, owner: &Self) -> Status<bool> {
        let bit = 1 << owner.device();
        if self.peers.load(Acquire) & bit != 0 {
            return Ok(true);
        }
        if !self.life.driver.can_access_peer(self.device(), owner.device())? {
            return Ok(false);
        }
        let _entered = self.life.enter_beside_captures()?;
        match self.life.driver.enable_peer_access(owner.life.raw) {
            Ok(()) | Err(Code::PEER_ACCESS_ALREADY_ENABLED) => {}
            Err(
                Code::TOO_MANY_PEERS
                | Code::PEER_ACCESS_UNSUPPORTED
                | Code::NOT_SUPPORTED
                | Code::NOT_PERMITTED
                | Code::OUT_OF_MEMORY,
            ) => return Ok(false),
            Err(code) => return Err(code),
        }
        owner.cache.grant_peer(self.device())?;
        self.peers.fetch_or(bit, AcqRel);
        Ok(true)
    }

    /// A reset of `device` ends the access to it.
    pub fn forget_peer(&self, device: usize) {
        self.peers.fetch_and(!(1 << device), AcqRel);
    }
}

impl DeviceSlot {
    pub fn new(
        driver: &'static dyn Driver,
        index: usize,
        info: DeviceInfo,
        settings: Settings,
        pinned: &'static PinnedCache,
    ) -> Self {
        let (limit_bytes, latest, lives) = Default::default();
        Self { index, info, driver, settings, pinned, limit_bytes, latest, lives }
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
                    context.cache.forget();
                    self.pinned.forget(context.life);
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
        let context =
            &*Box::leak(Box::new(Context { life, cache: Cache::new(life, self.settings), peers: AtomicU64::new(0) }));
        context.cache.set_limit(self.limit_bytes.load(SeqCst));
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
}
