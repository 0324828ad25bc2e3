//! The allocator, and copies between anybody's memory.

use super::checked;
use super::dlpack::Array;
use crate::error::{Error, Result};
use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicPtr, Ordering};

/// `THCDeviceAllocator`.
#[repr(C)]
pub struct DeviceAllocator {
    pub malloc: Option<unsafe extern "C" fn(usize, *mut usize, usize, usize) -> c_int>,
    pub realloc: usize,
    pub free: Option<unsafe extern "C" fn(usize, usize) -> c_int>,
    pub rest: [usize; 3],
}

#[repr(C)]
struct THCMemoryStats {
    size: usize,
    figures: [u64; 8],
}

#[repr(C)]
struct THCArray {
    data: usize,
    sizes: *const c_long,
    strides: *const c_long,
    rank: c_int,
    scalar: c_int,
    device: c_int,
}

const HOST: c_int = -2;
const DRIVER_ERROR: c_int = 4;

unsafe extern "C" {
    safe fn THCCachingAllocator_get() -> *mut DeviceAllocator;
    safe fn THCCachingAllocator_getStats(device: c_int, stats: &mut THCMemoryStats);
    safe fn THCCachingAllocator_setLimit(device: c_int, bytes: usize);
    safe fn THCCachingAllocator_setTarget(device: c_int, ratio: f64);
    safe fn THCCachingAllocator_setDefaults(expandable: bool, target: f64);
    safe fn THCCachingAllocator_emptyCache();
    fn THC_copyArrays(state: usize, targets: *const THCArray, sources: *const THCArray, count: isize);
}

/// The fields of `THCMemoryStats`, in order.
pub fn figures(device: i32) -> Result<[u64; 8]> {
    let mut stats = THCMemoryStats { size: size_of::<THCMemoryStats>(), figures: [0; 8] };
    checked(|| THCCachingAllocator_getStats(device, &mut stats)).map(|()| stats.figures)
}

pub fn set_limit(device: i32, bytes: usize) -> Result<()> {
    checked(|| THCCachingAllocator_setLimit(device, bytes))
}

pub fn set_target(device: i32, ratio: f64) -> Result<()> {
    checked(|| THCCachingAllocator_setTarget(device, ratio))
}

pub fn set_defaults(expandable: bool, target: f64) -> Result<()> {
    checked(|| THCCachingAllocator_setDefaults(expandable, target))
}

pub fn empty_cache() -> Result<()> {
    checked(|| THCCachingAllocator_emptyCache())
}

/// Each pair is a target and a source, whose owners the caller holds.
pub fn copy(pairs: &[(Array, Array)]) -> Result<()> {
    let describe = |array: &Array| THCArray {
        data: array.address,
        sizes: array.sizes.as_ptr(),
        strides: array.strides.as_ptr(),
        rank: array.sizes.len() as c_int,
        scalar: array.element.scalar().unwrap_or(-1),
        device: array.device.unwrap_or(HOST),
    };
    let (targets, sources): (Vec<_>, Vec<_>) = pairs.iter().map(|(to, from)| (describe(to), describe(from))).unzip();
    // SAFETY: the descriptions come from the arrays' own libraries, and have a stride for each size.
    checked(|| unsafe { THC_copyArrays(0, targets.as_ptr(), sources.as_ptr(), pairs.len() as isize) })
}

/// If it is not NULL, it stands in front of the caching allocator, and also frees what that gave before.
static ROUTE: AtomicPtr<DeviceAllocator> = AtomicPtr::new(std::ptr::null_mut());

/// The Python caller vouches that this is a table which lives for ever.
pub fn route_blocks(table: usize) {
    ROUTE.store(table as *mut DeviceAllocator, Ordering::Release);
}

fn table() -> &'static DeviceAllocator {
    let routed = ROUTE.load(Ordering::Acquire);
    // SAFETY: both live for ever.
    unsafe { &*if routed.is_null() { THCCachingAllocator_get() } else { routed } }
}

/// Memory of the current device.
pub struct Block(usize);

impl Block {
    /// The Python caller vouches for `stream`.
    pub fn new(bytes: usize, stream: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: this is how the table is called. A failure also sets the thread's last error.
        let code = checked(|| table().malloc.map(|malloc| unsafe { malloc(0, &mut address, bytes, stream) }))?;
        let failed = || Error { code: DRIVER_ERROR, message: "PyTorch's part of the allocator has failed".into() };
        (code == Some(0)).then(|| Self(address)).ok_or_else(failed)
    }

    pub fn address(&self) -> usize {
        self.0
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block is ours, and this is its one free.
        table().free.map(|free| unsafe { free(0, self.0) });
    }
}
