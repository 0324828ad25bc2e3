//! THCState: its life and its allocators.

use super::device_allocators::{PLAIN, THCCachingAllocator_get, device_allocator};
use super::host_allocators::{THCCachingHostAllocator, THCUVAAllocator, THCudaHostAllocator};
use crate::allocator::caller::Allocator;
use crate::config::AllocatorMode;
use crate::error::{Error, Result, warn};
use crate::event::Event;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call, freeing};
use crate::ffi::original::{self, PrivateState};
use crate::handle::Handle;
use crate::state::Resources;
use crate::storage::Storage;
use crate::stream::{Stream, chosen, current};
use crate::sync::Lock;
use crate::tensor::Dialect;
use crate::tensor::Tensor;
use crate::{allocator, memory, runtime};
use std::collections::{BTreeMap, VecDeque};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::sync::{Arc, Mutex};

/// Found by a key in the state, and not by the state's address, because callers copy states by value.
static RESOURCES: Mutex<BTreeMap<usize, Arc<Resources>>> = Mutex::new(BTreeMap::new());
static LAST_KEY: AtomicUsize = AtomicUsize::new(0);
/// With `THC_DEBUG`, the states that were freed last stay here, with `FREED` for their number of devices.
static QUARANTINE: Mutex<VecDeque<&'static THCState>> = Mutex::new(VecDeque::new());
const FREED: c_int = c_int::MIN;

/// The state, initialised now if its owner has not called `THCudaInit`.
#[inline]
pub unsafe fn ready<'a>(state: *const THCState) -> Result<&'a THCState> {
    let state = or_default(state);
    if let 0 | FREED = state.device_count.load(Acquire) {
        state.initialise(Dialect::Classic)?;
    }
    Ok(state)
}

/// The allocator for a state's new storages.
#[inline]
pub unsafe fn allocator_of(state: *const THCState) -> Result<Allocator> {
    Ok(device_allocator(ready(state)?.device_allocator.load(Relaxed), None))
}

impl THCState {
    fn check_live(&self) -> Result<()> {
        if self.device_count.load(Relaxed) == FREED {
            return Err(
                Error::invalid(format!("use after free: the state {self:p} has been freed")).naming_the_function()
            );
        }
        Ok(())
    }

    pub fn is_default(&self) -> bool {
        std::ptr::eq(self, &THC_defaultState)
    }

    #[cold]
    fn initialise(&self, dialect: Dialect) -> Result<()> {
        self.check_live()?;
        let runtime = runtime::get()?;
        let is_classic = dialect == Dialect::Classic && !self.is_default();
        let is_plain = is_classic && !matches!(runtime.config.allocator, Some(AllocatorMode::Cache(_)));
        if !self.is_default() {
            memory::note_legacy_program();
        }
        // SAFETY: this is a state.
        if is_classic && unsafe { PrivateState::generators_of(self) }.is_null() {
            self.is_classic.store(true, Relaxed);
            self.key();
        }
        // Only an allocator that the caller has not set gets its default.
        let pinned =
            if dialect == Dialect::Classic { &raw mut THCudaHostAllocator } else { &raw mut THCCachingHostAllocator };
        let device = if is_plain { &raw mut PLAIN } else { THCCachingAllocator_get() };
        let _ = self.host_allocator.compare_exchange(null_mut(), pinned, Relaxed, Relaxed);
        let _ = self.uva_allocator.compare_exchange(null_mut(), &raw mut THCUVAAllocator, Relaxed, Relaxed);
        let _ = self.device_allocator.compare_exchange(null_mut(), device, Relaxed, Relaxed);
        self.device_count.store(runtime.devices.len() as c_int, Release);
        Ok(())
    }

    fn key(&self) -> usize {
        if self.resources.load(Relaxed) == 0
            && self.resources.compare_exchange(0, LAST_KEY.fetch_add(1, Relaxed) + 1, Relaxed, Relaxed).is_ok()
            && self.is_classic.load(Relaxed)
        {
            chosen::note_classic_state();
        }
        self.resources.load(Relaxed)
    }

    pub fn resources(&self) -> Result<Arc<Resources>> {
        runtime::get()?;
        let key = self.key();
        let new = || Arc::new(Resources::new(key, self.is_classic.load(Relaxed)));
        Ok(RESOURCES.hold().entry(key).or_insert_with(new).clone())
    }

    #[inline]
    pub fn set_current(&self, stream: &'static Stream) -> Result<()> {
        if self.is_classic.load(Relaxed) {
            self.resources()?.set_current(stream)
        } else {
            current::exchange(stream).map(drop)
        }
    }

    /// Takes the original THC's generators away, if it has made any.
    fn take_generators(&self) -> Option<*mut c_void> {
        runtime::for_freeing()?;
        let address = RESOURCES.hold().get(&self.resources.load(Relaxed))?.generators.swap(0, AcqRel);
        (address != 0).then_some(address as *mut c_void)
    }

    fn drop_resources(&self) {
        if runtime::for_freeing().is_some() {
            // Dropped after the lock is released, as that calls the driver.
            let resources = RESOURCES.hold().remove(&self.resources.swap(0, Relaxed));
            drop(resources);
        }
    }
}

/// A zeroed state, to be freed by THCState_free. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_alloc() -> *mut THCState {
    call("THCState_alloc", NO_STATE, || {
        let state = libc::calloc(1, size_of::<THCState>()).cast::<THCState>();
        if state.is_null() { Err(Error::out_of_memory("no host memory for a state")) } else { Ok(state) }
    })
}

/// Ignores NULL and the default state. May wait, if the state was not shut down.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_free(state: *mut THCState) {
    freeing("THCState_free", NO_STATE, || {
        let own = or_default(state);
        if own.is_default() {
            return Ok(());
        }
        own.check_live()?;
        own.drop_resources();
        if runtime::is_debugging() {
            own.device_count.store(FREED, Relaxed);
            let mut quarantine = QUARANTINE.hold();
            if quarantine.len() == crate::handle::QUARANTINED
                && let Some(oldest) = quarantine.pop_front()
            {
                libc::free(std::ptr::from_ref(oldest).cast_mut().cast());
            }
            quarantine.push_back(own);
        } else {
            libc::free(state.cast());
        }
        Ok(())
    })
}

/// The state that NULL stands for, initialised on first use. It lives for ever. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDefault() -> *mut THCState {
    call("THCState_getDefault", NO_STATE, || ready(null_mut()).map(|state| std::ptr::from_ref(state).cast_mut()))
}

/// Starts the driver. Creates no context, and keeps the allocators that are already set. With none set, device memory
/// comes from the plain allocator, whose free waits for the device as cudaFree does. This call does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaInit(state: *mut THCState) {
    call("THCudaInit", NO_STATE, || or_default(state).initialise(Dialect::Classic))
}

/// Behind THCudaInit in the 1.x dialect, where a state that has no allocators set gets the two caches. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC1xState_init(state: *mut THCState) {
    call("THCudaInit", NO_STATE, || or_default(state).initialise(Dialect::PyTorch1x))
}

/// Releases the state's streams, scratch space, handles and generators, and empties its allocators' caches. Never
/// raises. Waits for the devices.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaShutdown(state: *mut THCState) {
    let Some(runtime) = runtime::for_freeing() else { return };
    let state = or_default(state);
    if let Some(generators) = state.take_generators() {
        original::generators::free(state, generators);
    }
    freeing("THCudaShutdown", NO_STATE, || {
        state.check_live()?;
        state.drop_resources();
        let leaks = [
            Tensor::pool().describe_live(),
            Storage::pool().describe_live(),
            Stream::pool().describe_live(),
            Event::pool().describe_live(),
        ];
        for leak in leaks.iter().flatten() {
            warn(format_args!("still alive at THCudaShutdown: {leak}"));
        }
        if let Some(trace) = runtime.trace {
            trace.flush();
        }
        runtime.empty_pinned_cache();
        allocator::controls::empty_cache()
    });
    let table = state.device_allocator.load(Relaxed);
    if !device_allocator(table, None).is_builtin()
        && state.check_live().is_ok()
        && let Some(empty_cache) = (*table).empty_cache
    {
        empty_cache((*table).state);
    }
}

/// How many devices there are. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getNumDevices(state: *mut THCState) -> c_int {
    call("THCState_getNumDevices", state, || Ok(ready(state)?.device_count.load(Relaxed)))
}

/// The state's allocator of pinned memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCudaHostAllocator(state: *mut THCState) -> *mut THAllocator {
    call("THCState_getCudaHostAllocator", state, || Ok(ready(state)?.host_allocator.load(Relaxed)))
}

/// The state's allocator of managed memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCudaUVAAllocator(state: *mut THCState) -> *mut THAllocator {
    call("THCState_getCudaUVAAllocator", state, || Ok(ready(state)?.uva_allocator.load(Relaxed)))
}

/// The state's allocator of device memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceAllocator(state: *mut THCState) -> *mut THCDeviceAllocator {
    call("THCState_getDeviceAllocator", state, || Ok(ready(state)?.device_allocator.load(Relaxed)))
}

/// NULL means the caching allocator. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setDeviceAllocator(state: *mut THCState, allocator: *mut THCDeviceAllocator) {
    let allocator = if allocator.is_null() { THCCachingAllocator_get() } else { allocator };
    or_default(state).device_allocator.store(allocator, Relaxed);
}

/// As in THC, this tells whether the state's *pinned* allocator is the caching one. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_isCachingAllocatorEnabled(state: *mut THCState) -> c_int {
    (or_default(state).host_allocator.load(Relaxed) == &raw mut THCCachingHostAllocator).into()
}
