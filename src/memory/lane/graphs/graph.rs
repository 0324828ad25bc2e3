//! One captured graph: whether its capture still runs, and whether it is gone.

use crate::driver::{BesideCaptures, Capture, ContextLife, NativeEvent, RawStream, Status};
use crate::sync::{Lock, Ranked, rank};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::*};

static ANY_SEEN: AtomicBool = AtomicBool::new(false);

/// In any context.
pub fn has_any_been_seen() -> bool {
    ANY_SEEN.load(Relaxed)
}

pub struct Graph {
    life: &'static ContextLife,
    gone: Arc<AtomicBool>,
    /// A stream of ours that has joined the capture, and does no work. The caller's streams may be destroyed once the
    /// capture ends, so this is the one to ask whether it has.
    witness: Ranked<Option<RawStream>, { rank::GRAPH }>,
    /// Those that its nodes record or wait for.
    events: Ranked<Vec<Arc<NativeEvent>>, { rank::GRAPH }>,
}

impl Graph {
    /// One that is never seen to go.
    pub fn unknown(life: &'static ContextLife) -> Self {
        Self { life, gone: Arc::default(), witness: Ranked::default(), events: Ranked::default() }
    }

    pub fn of(entered: &BesideCaptures, capture: Capture) -> Status<Self> {
        ANY_SEEN.store(true, Relaxed);
        let graph = Self::unknown(entered.life);
        entered.driver().flag_when_gone(capture.graph, graph.gone.clone())?;
        Ok(graph)
    }

    pub fn is_gone(&self) -> bool {
        self.gone.load(Acquire)
    }

    /// After a reset, when it can run no more.
    pub fn forget(&self) {
        self.gone.store(true, Release);
    }

    pub fn keep_event(&self, event: &Arc<NativeEvent>) {
        let mut events = self.events.hold();
        if !events.iter().any(|kept| Arc::ptr_eq(kept, event)) {
            events.push(event.clone());
        }
    }

    /// Makes `is_being_captured` work. `stream` is in the capture, and the calling thread is the one that uses it.
    pub fn watch(&self, entered: &BesideCaptures, stream: RawStream) -> Status {
        let mut place = self.witness.hold();
        if place.is_some() {
            return Ok(());
        }
        let (driver, event) = (entered.driver(), entered.event()?);
        let witness = driver.create_stream(RawStream::NON_BLOCKING_FLAG, 0)?;
        let wait_for = |waiting, other| {
            event.record(other)?;
            driver.wait_event(waiting, event.raw)
        };
        if let Err(code) = wait_for(witness, stream) {
            let _ = driver.destroy_stream(witness);
            return Err(code);
        }
        *place = Some(witness);
        // A capture can end only when every stream has been joined back.
        wait_for(stream, witness)
    }

    /// False also for one that nobody has watched.
    pub fn is_being_captured(&self) -> Status<bool> {
        let mut place = self.witness.hold();
        // After a reset the handle dangles.
        let Some(witness) = place.filter(|_| !self.life.was_reset()) else { return Ok(false) };
        if self.life.driver.is_capturing(witness)? {
            return Ok(true);
        }
        let _entered = self.life.enter_beside_captures()?;
        *place = None;
        self.life.driver.destroy_stream(witness).map(|()| false)
    }
}
