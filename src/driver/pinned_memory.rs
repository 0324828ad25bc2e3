//! The CPU's view of pinned memory.

use super::{BesideCaptures, ContextLife, Status};

/// Owns one pinned allocation. Only the driver's answer makes one, so its bytes can be lent safely.
///
/// The limits: its owner must not look while a copy runs on it, nor after a reset of its context.
pub struct PinnedMemory {
    life: &'static ContextLife,
    address: usize,
    bytes: usize,
}

impl PinnedMemory {
    pub fn allocate(entered: &BesideCaptures, bytes: usize) -> Status<Self> {
        Ok(Self { life: entered.life, address: entered.driver().allocate_pinned(bytes)?, bytes })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the driver gave out this range as host memory, and `self` is its only owner.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.bytes) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the driver gave out this range as host memory, and `self` is its only owner.
        unsafe { std::slice::from_raw_parts_mut(self.address as *mut u8, self.bytes) }
    }

    /// Waits for all running work. Nobody else knows of the memory, so a failure gets a second try.
    pub fn free(self) {
        let free = || {
            let entered = self.life.enter_beside_captures()?;
            entered.driver().free_pinned(self.address)
        };
        let _ = free().or_else(|_| free());
    }
}
