//! Recording the host backend's events, and having its streams wait for them.

use super::queues::{Mark, QueueId, QueuedEvent};
use super::scheduler::{Schedule, Scheduler};
use crate::driver::{Code, RawEvent, Status};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

impl Scheduler {
    pub fn record_event(&'static self, state: &mut Schedule, id: QueueId, event: RawEvent) -> Status {
        if state.queues.event(event)?.device != state.queues.queue(id).device {
            return Err(Code::INVALID_HANDLE);
        }
        if let Some(position) = state.queues.queue(id).position.clone() {
            state.queues.graph(position.capture)?;
            state.queues.event(event)?.position = Some(position);
            return Ok(());
        }
        let reached_at = Arc::new(OnceLock::new());
        let at_once = state.queues.predecessors(id).is_empty() && state.queues.captures_touching(id).is_empty();
        let mark = if at_once {
            reached_at.get_or_init(|| state.clock());
            Mark::default()
        } else {
            let reached_at = reached_at.clone();
            let stamp = move || {
                reached_at.get_or_init(|| self.lock().clock());
            };
            self.submit(state, id, None, Duration::ZERO, Box::new(stamp))?
        };
        let event = state.queues.event(event)?;
        (event.mark, event.position, event.reached_at) = (mark, None, Some(reached_at));
        Ok(())
    }

    pub fn wait_event(&'static self, state: &mut Schedule, id: QueueId, event: RawEvent) -> Status {
        let QueuedEvent { mark, position, .. } = state.queues.event(event)?.clone();
        if position.is_some() || state.queues.queue(id).position.is_some() {
            return state.queues.follow(id, position);
        }
        if state.queues.reached(mark) {
            return Ok(());
        }
        self.submit(state, id, Some(mark), Duration::ZERO, Box::new(|| ())).map(drop)
    }
}
