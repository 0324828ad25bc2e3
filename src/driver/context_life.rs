//! One life of one context, from its creation until it is reset or destroyed.

use super::{Code, Driver, EventOptions, RawContext, RawEvent, RawStream, Status, process};
use crate::sync::{Lock, Ranked, rank};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
pub(super) const RELAXED_CAPTURE_MODE: u32 = 2;
const MAX_IDLE_EVENTS: usize = 1024;

pub struct ContextLife {
    pub driver: &'static dyn Driver,
    pub device: usize,
    /// Below `MAX_DEVICES`, and unique among live contexts. A primary context has the number of its device.
    pub number: usize,
    pub raw: RawContext,
    pub id: u64,
    idle_events: Ranked<Vec<RawEvent>, { rank::IDLE_EVENTS }>,
}

/// Proof that a context is current on this thread. A function that needs one takes this.
///
/// When it is dropped, the thread gets back the context that it had, even none.
#[must_use]
pub struct Entered {
    pub life: &'static ContextLife,
    previous: Option<RawContext>,
    this_thread: PhantomData<*const ()>,
}

/// As [`Entered`], and also proof that allocations and event queries will not break anybody's graph capture.
#[must_use]
pub struct BesideCaptures {
    previous_mode: u32,
    entered: Entered,
}

impl ContextLife {
    /// Never freed: objects from before a reset still point to it.
    pub fn open(driver: &'static dyn Driver, raw: RawContext, device: usize, number: usize) -> Status<&'static Self> {
        let id = driver.context_id(raw)?;
        let life = &*Box::leak(Box::new(Self { driver, device, number, raw, id, idle_events: Default::default() }));
        let _entered = life.enter_beside_captures()?;
        driver.prepare_context()?;
        Ok(life)
    }

    /// Fails with `CONTEXT_DESTROYED` after a reset, when every handle of this context dangles.
    #[inline]
    pub fn check_alive(&self) -> Status {
        if self.driver.context_id(self.raw)? == self.id { Ok(()) } else { Err(Code::CONTEXT_DESTROYED) }
    }

    /// False also where the driver cannot tell.
    #[inline(always)]
    pub fn was_reset(&self) -> bool {
        self.check_alive() == Err(Code::CONTEXT_DESTROYED)
    }

    /// `None` unless the context is current already. One driver call.
    #[inline(always)]
    pub fn if_current(&'static self) -> Option<Entered> {
        let is_current = self.driver.context_id(RawContext::NONE) == Ok(self.id);
        is_current.then_some(Entered { life: self, previous: None, this_thread: PhantomData })
    }

    #[inline]
    pub fn enter(&'static self) -> Status<Entered> {
        self.check_alive()?;
        let current = self.driver.current_context()?;
        let mut previous = None;
        if current != self.raw {
            self.driver.set_current_context(self.raw)?;
            previous = Some(current);
        }
        Ok(Entered { life: self, previous, this_thread: PhantomData })
    }

    pub fn enter_beside_captures(&'static self) -> Status<BesideCaptures> {
        let entered = self.enter()?;
        Ok(BesideCaptures { previous_mode: self.driver.exchange_capture_mode(RELAXED_CAPTURE_MODE)?, entered })
    }

    /// Waits for all work of the context, as a free does.
    pub fn wait_like_free(&'static self) -> Status {
        self.enter()?.driver().wait_like_free()
    }
}

impl Entered {
    #[inline(always)]
    pub fn driver(&self) -> &dyn Driver {
        self.life.driver
    }

    /// One for the library's own use, with no timing.
    pub fn event(&self) -> Status<NativeEvent> {
        let idle = self.life.idle_events.hold().pop();
        let raw = idle.map_or_else(|| self.driver().create_event(EventOptions::default()), Ok)?;
        Ok(NativeEvent { life: self.life, raw, is_reusable: AtomicBool::new(true) })
    }

    /// One for a caller, who may record it in a capture without our knowing. So it comes from no pool, and goes to none.
    pub fn callers_event(&self, options: EventOptions) -> Status<NativeEvent> {
        let raw = self.driver().create_event(options)?;
        Ok(NativeEvent { life: self.life, raw, is_reusable: AtomicBool::new(false) })
    }
}

impl Deref for BesideCaptures {
    type Target = Entered;
    #[inline]
    fn deref(&self) -> &Entered {
        &self.entered
    }
}

// Restoring fails only once the driver has shut down, when there is nothing left to restore.
impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if let Some(context) = self.previous {
            let _ = self.driver().set_current_context(context);
        }
    }
}

impl Drop for BesideCaptures {
    #[inline]
    fn drop(&mut self) {
        let _ = self.driver().exchange_capture_mode(self.previous_mode);
    }
}

/// An event of the driver's. Waits already queued on it are unaffected by its next record.
///
/// # Note: events and captures
///
/// Driver 580 crashes in `cuEventRecord` when a thread's record meets another thread's capture, in one of two ways.
///
/// - The event was last recorded in that capture, which is still open. So such an event never goes back to the pool.
/// - The stream is the one on which the other thread begins or ends captures. Asking first does not close that race.
///   So once a stream has been seen in a capture, only the thread that last worked on it records fences there.
pub struct NativeEvent {
    pub life: &'static ContextLife,
    pub raw: RawEvent,
    is_reusable: AtomicBool,
}

impl NativeEvent {
    /// Tells whether the record went into a capture. The event then only stands for an edge, and must not be queried.
    pub fn record(&self, stream: RawStream) -> Status<bool> {
        let driver = self.life.driver;
        driver.record_event(self.raw, stream)?;
        let is_captured = if stream.is_default() { Ok(false) } else { driver.is_capturing(stream) };
        if is_captured != Ok(false) {
            self.is_reusable.store(false, Relaxed);
        }
        is_captured
    }
}

impl Drop for NativeEvent {
    fn drop(&mut self) {
        if !process::is_running() {
            return;
        }
        if self.is_reusable.load(Relaxed) {
            let mut idle = self.life.idle_events.hold();
            if idle.len() < MAX_IDLE_EVENTS {
                return idle.push(self.raw);
            }
        }
        if let Ok(_entered) = self.life.enter() {
            let _ = self.life.driver.destroy_event(self.raw);
        }
    }
}
