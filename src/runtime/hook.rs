//! Tells a profiler or a race checker of each synchronisation.

use crate::driver::{RawEvent, RawStream};
use crate::sync::Lock;
use crossbeam_utils::atomic::AtomicCell;
use std::sync::Mutex;

/// Numbered as `THCSyncKind`.
#[derive(Clone, Copy)]
pub enum SyncKind {
    EventCreate,
    EventDelete,
    EventRecord,
    EventWait,
    Event,
    Stream,
    Device,
}

pub type Hook = Box<dyn Fn(SyncKind, RawEvent, RawStream) + Send + Sync>;

static CURRENT: AtomicCell<Option<&'static Hook>> = AtomicCell::new(None);
/// Another thread may still be inside a hook that was replaced, so none is ever freed.
static EVER_SET: Mutex<Vec<&'static Hook>> = Mutex::new(Vec::new());

pub fn set(hook: Option<Hook>) {
    let hook = hook.map(|hook| &*Box::leak(Box::new(hook)));
    EVER_SET.hold().extend(hook);
    CURRENT.store(hook);
}

/// No lock may be held: the hook may call the library.
#[inline]
pub fn notify(kind: SyncKind, event: RawEvent, stream: RawStream) {
    if let Some(hook) = CURRENT.load() {
        hook(kind, event, stream);
    }
}
