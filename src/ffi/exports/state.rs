//! THCState: its life and its allocators.

use super::device_allocators::{THCCachingAllocator_get, device_allocator};
use super::host_allocators::{THCCachingHostAllocator, THCUVAAllocator, THCudaHostAllocator};
use crate::allocator::caller::Allocator;
use crate::error::{Error, Result, warn};
use crate::event::Event;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{call, freeing};
use crate::ffi::original;
use crate::handle::Handle;
use crate::state::Resources;
use crate::storage::Storage;
use crate::stream::Stream;
use crate::sync::Lock;
use crate::tensor::Tensor;
use crate::{allocator, runtime};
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
        state.initialise()?;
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

    #[cold]
    fn initialise(&self) -> Result<()> {
        self.check_live()?;
        let devices = runtime::get()?.devices.len();
        // Only an allocator that the caller has not set gets its default.
        let _ = self.host_allocator.compare_exchange(null_mut(), &raw mut THCudaHostAllocator, Relaxed, Relaxed);
        let _ = self.uva_allocator.compare_exchange(null_mut(), &raw mut THCUVAAllocator, Relaxed, Relaxed);
        let _ = self.device_allocator.compare_exchange(null_mut(), THCCachingAllocator_get(), Relaxed, Relaxed);
        self.device_count.store(devices as c_int, Release);
        Ok(())
    }

    pub fn resources(&self) -> Result<Arc<Resources>> {
        runtime::get()?;
        let mut all = RESOURCES.hold();
        if self.resources.load(Relaxed) == 0 {
            self.resources.store(LAST_KEY.fetch_add(1, Relaxed) + 1, Relaxed);
        }
        Ok(all.entry(self.resources.load(Relaxed)).or_default().clone())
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
    call("THCState_alloc", || {
        let state = libc::calloc(1, size_of::<THCState>()).cast::<THCState>();
        if state.is_null() { Err(Error::out_of_memory("no host memory for a state")) } else { Ok(state) }
    })
}

/// Ignores NULL and the default state. May wait, if the state was not shut down.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_free(state: *mut THCState) {
    freeing("THCState_free", || {
        let own = or_default(state);
        if std::ptr::eq(own, &THC_defaultState) {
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
    call("THCState_getDefault", || ready(null_mut()).map(|state| std::ptr::from_ref(state).cast_mut()))
}

/// Starts the driver. Creates no context, and keeps the allocators that are already set. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaInit(state: *mut THCState) {
    call("THCudaInit", || or_default(state).initialise())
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
    freeing("THCudaShutdown", || {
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
        runtime.pinned.empty();
        allocator::empty_cache()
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
    call("THCState_getNumDevices", || Ok(ready(state)?.device_count.load(Relaxed)))
}

/// The state's allocator of pinned memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCudaHostAllocator(state: *mut THCState) -> *mut THAllocator {
    call("THCState_getCudaHostAllocator", || Ok(ready(state)?.host_allocator.load(Relaxed)))
}

/// The state's allocator of managed memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCudaUVAAllocator(state: *mut THCState) -> *mut THAllocator {
    call("THCState_getCudaUVAAllocator", || Ok(ready(state)?.uva_allocator.load(Relaxed)))
}

/// The state's allocator of device memory. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceAllocator(state: *mut THCState) -> *mut THCDeviceAllocator {
    call("THCState_getDeviceAllocator", || Ok(ready(state)?.device_allocator.load(Relaxed)))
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
