//! Giving a storage's memory back to whoever owns it.

use super::{FREEMEM, REFCOUNTED, Storage};
use crate::allocator::imports::Import;
use crate::allocator::{self, caller, heap};
use crate::driver::{Code, process};
use crate::error::warn;
use crate::memory::CurrentLane;
use crate::sync::Lock;
use std::sync::atomic::Ordering::Relaxed;

impl Storage {
    /// From now on, freeing gives the memory back to the library that lent it.
    pub fn start_import(&self, producer_knows_streams: bool) {
        let producers_device = producer_knows_streams.then_some(self.device() as usize);
        *self.import.hold() = Some(Import::start(self.data(), self.bytes(), producers_device));
        self.has_outside_memory.store(true, Relaxed);
        self.flag.store(REFCOUNTED | FREEMEM, Relaxed);
    }

    /// Call when it has got memory that may not be of our own allocators.
    #[inline(always)]
    pub(super) fn count_for_collector(&self) {
        if heap::is_collected() {
            self.recount();
        }
    }

    fn recount(&self) {
        let bytes = if heap::must_be_counted(self.data()) { self.bytes() } else { 0 };
        if bytes != self.counted_bytes.load(Relaxed) {
            heap::add_outside_bytes(bytes as isize - self.counted_bytes.swap(bytes, Relaxed) as isize);
            self.has_outside_memory.store(true, Relaxed);
        }
    }

    #[cold]
    pub(super) fn forget_outside_memory(&self) {
        self.has_outside_memory.store(false, Relaxed);
        heap::add_outside_bytes(-(self.counted_bytes.swap(0, Relaxed) as isize));
        if let Some(import) = self.import.hold().take().filter(|_| process::is_running()) {
            import.abandon();
        }
    }

    #[inline(always)]
    pub(super) fn free_data(&self) {
        let is_builtin = self.allocator().is_builtin() && process::is_running();
        if !(is_builtin && self.known_context().is_some_and(|own| allocator::free_cached(own, self.data()))) {
            self.free_uncached_data();
        }
    }

    #[inline(never)]
    fn free_uncached_data(&self) {
        let (allocator, data, context) = (self.allocator(), self.data(), self.known_context());
        if allocator.is_builtin() {
            return match context.filter(|context| process::is_running() && context.life.was_reset()) {
                // The address may be somebody else's by now.
                Some(gone) => allocator::free_after_context(gone, data),
                None if allocator::free(data, CurrentLane::MayUseBlock) == Err(Code::INVALID_DEVICE_POINTER) => {
                    warn(format_args!("a storage was freed whose data, {data:#x}, is not a live allocation"));
                }
                None => {}
            };
        }
        // At exit a caller's allocator may still have something to clean up, while an import's producer may be gone.
        match self.has_outside_memory.load(Relaxed).then(|| self.import.hold().take()).flatten() {
            Some(import) if process::is_running() => import.give_back(context, allocator),
            None if !process::is_forked() => {
                if let Some(context) = context.filter(|_| process::is_running()) {
                    allocator::count_current_use(context, data);
                }
                caller::free(allocator, data);
            }
            _ => {}
        }
    }
}
