//! The CPU's view of pinned memory.

use super::{BesideCaptures, ContextLife, Status};
use crate::sync::Lock;
use rangemap::RangeSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

/// Owns one pinned allocation. Only the driver's answer makes one, so its bytes can be lent safely.
pub struct PinnedMemory {
    /// The context that pinned it. A reset of that frees it.
    pub life: &'static ContextLife,
    addresses: Range<usize>,
    lent: Mutex<RangeSet<usize>>,
}

/// The only view of a part of an allocation.
///
/// The limits: its owner must not look while a copy runs on it, nor after a reset of its context.
pub struct PinnedBytes {
    /// `None` once it has been given back.
    memory: Option<Arc<PinnedMemory>>,
    addresses: Range<usize>,
}

impl PinnedMemory {
    pub fn allocate(entered: &BesideCaptures, bytes: usize) -> Status<Self> {
        let address = entered.driver().allocate_pinned(bytes)?;
        Ok(Self { life: entered.life, addresses: address..address + bytes, lent: Mutex::default() })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.addresses.clone()
    }

    /// `None` unless all of `addresses`, which must not be empty, lie within it and are not lent already.
    pub fn lend(self: &Arc<Self>, addresses: Range<usize>) -> Option<PinnedBytes> {
        let lent = &mut *self.lent.hold();
        if addresses.start < self.addresses.start || addresses.end > self.addresses.end || lent.overlaps(&addresses) {
            return None;
        }
        lent.insert(addresses.clone());
        Some(PinnedBytes { memory: Some(self.clone()), addresses })
    }

    /// Waits for all running work. Nobody else knows of the memory, so a failure gets a second try.
    pub fn free(self) {
        let free = || {
            let entered = self.life.enter_beside_captures()?;
            entered.driver().free_pinned(self.addresses.start)
        };
        let _ = free().or_else(|_| free());
    }
}

impl PinnedBytes {
    pub fn address(&self) -> usize {
        self.addresses.start
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the driver gave out this range as host memory, `self` keeps that alive, and no other view overlaps it.
        unsafe { std::slice::from_raw_parts(self.address() as *const u8, self.addresses.len()) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`.
        unsafe { std::slice::from_raw_parts_mut(self.address() as *mut u8, self.addresses.len()) }
    }

    /// Leaves it empty. False, with nothing changed, if it is not a part of `memory`.
    pub fn give_back_to(&mut self, memory: &Arc<PinnedMemory>) -> bool {
        let is_own = self.memory.take_if(|own| Arc::ptr_eq(own, memory)).is_some();
        if is_own {
            memory.lent.hold().remove(self.addresses.clone());
            self.addresses.end = self.addresses.start;
        }
        is_own
    }
}
