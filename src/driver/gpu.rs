//! One life of one device's primary context, from its creation to a reset.

use super::{Code, Driver, EventOptions, RawContext, RawEvent, Status, process};
use crate::sync::{Lock, Mutex};

/// `CU_STREAM_CAPTURE_MODE_RELAXED`.
pub(super) const RELAXED_CAPTURE_MODE: u32 = 2;
const MAX_IDLE_EVENTS: usize = 1024;

pub struct Gpu {
    pub driver: &'static dyn Driver,
    pub device: usize,
    pub raw: RawContext,
    pub id: u64,
    /// One list for each combination of [`EventOptions`].
    idle_events: [Mutex<Vec<RawEvent>>; 4],
}

/// While it lives, a context is current. Then the thread gets back what it had, even nothing.
#[must_use]
pub struct Scope {
    driver: &'static dyn Driver,
    previous_context: Option<RawContext>,
    previous_capture_mode: Option<u32>,
}

impl Gpu {
    pub fn open(driver: &'static dyn Driver, device: usize) -> Status<Self> {
        let raw = driver.retain_primary_context(device)?;
        let gpu = Self { driver, device, raw, id: driver.context_id(raw)?, idle_events: Default::default() };
        let _scope = gpu.enter_beside_captures()?;
        driver.prepare_context()?;
        Ok(gpu)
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

    #[inline]
    pub fn enter(&self) -> Status<Scope> {
        let mut scope = Scope { driver: self.driver, previous_context: None, previous_capture_mode: None };
        self.check_alive()?;
        let previous = self.driver.current_context()?;
        if previous != self.raw {
            self.driver.set_current_context(self.raw)?;
            scope.previous_context = Some(previous);
        }
        Ok(scope)
    }

    /// As `enter`, and allocations and event queries do not break anybody's graph capture.
    pub fn enter_beside_captures(&self) -> Status<Scope> {
        let mut scope = self.enter()?;
        scope.previous_capture_mode = Some(self.driver.exchange_capture_mode(RELAXED_CAPTURE_MODE)?);
        Ok(scope)
    }

    fn idle_events(&self, options: EventOptions) -> &Mutex<Vec<RawEvent>> {
        &self.idle_events[usize::from(options.timing) + 2 * usize::from(options.blocking_sync)]
    }

    /// The context must be current.
    pub fn event(&'static self, options: EventOptions) -> Status<PooledEvent> {
        let idle = self.idle_events(options).hold().pop();
        let raw = match idle {
            Some(raw) => raw,
            None => self.driver.create_event(options)?,
        };
        Ok(PooledEvent { gpu: self, raw, options })
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        // These fail only once the driver has shut down, when there is nothing left to restore.
        if let Some(mode) = self.previous_capture_mode {
            let _ = self.driver.exchange_capture_mode(mode);
        }
        if let Some(context) = self.previous_context {
            let _ = self.driver.set_current_context(context);
        }
    }
}

/// An event that goes back to its own context's pool. Waits already queued on it are unaffected
/// by its next record.
pub struct PooledEvent {
    pub gpu: &'static Gpu,
    pub raw: RawEvent,
    pub options: EventOptions,
}

impl Drop for PooledEvent {
    fn drop(&mut self) {
        if !process::is_running() {
            return;
        }
        let mut idle = self.gpu.idle_events(self.options).hold();
        if idle.len() < MAX_IDLE_EVENTS {
            return idle.push(self.raw);
        }
        drop(idle);
        if let Ok(_scope) = self.gpu.enter() {
            let _ = self.gpu.driver.destroy_event(self.raw);
        }
    }
}
