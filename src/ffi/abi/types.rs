//! The C types, under their C names. `THCTypes.h` declares those that are not opaque.

use crate::scalar::{Scalar, Value};
use bytemuck::{Pod, Zeroable};
use std::ffi::{c_char, c_int, c_long, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicIsize, AtomicPtr, AtomicUsize, Ordering::Relaxed};

pub type cudaError_t = c_int;
pub type cudaStream_t = *mut c_void;
pub type cudaEvent_t = *mut c_void;
/// Enumerations cross as integers, since C may pass any value.
pub type THCError = c_int;
pub type THCErrorMode = c_int;
pub type THCScalarType = c_int;
pub type THCSyncKind = c_int;

pub enum THCStream {}
pub enum THCEvent {}
pub enum THCAnyStorage {}
pub enum THCAnyTensor {}
pub enum THCDeviceProperties {}

pub type THCErrorHandler = Option<unsafe extern "C-unwind" fn(*const c_char, *mut c_void)>;
pub type THCArgErrorHandler = Option<unsafe extern "C-unwind" fn(c_int, *const c_char, *mut c_void)>;
pub type THCThrower = Option<unsafe extern "C-unwind" fn(THCError, c_int, *const c_char)>;
pub type THCGCHandler = Option<unsafe extern "C-unwind" fn(*mut c_void)>;
pub type THCCallback = Option<unsafe extern "C" fn(*mut c_void)>;
pub type THCSyncHook = Option<unsafe extern "C" fn(THCSyncKind, cudaEvent_t, cudaStream_t, *mut c_void)>;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct THCDeviceAllocator {
    pub malloc: Option<unsafe extern "C-unwind" fn(*mut c_void, *mut *mut c_void, usize, cudaStream_t) -> cudaError_t>,
    pub realloc:
        Option<unsafe extern "C-unwind" fn(*mut c_void, *mut *mut c_void, usize, usize, cudaStream_t) -> cudaError_t>,
    pub free: Option<unsafe extern "C-unwind" fn(*mut c_void, *mut c_void) -> cudaError_t>,
    pub empty_cache: Option<unsafe extern "C-unwind" fn(*mut c_void) -> cudaError_t>,
    pub cache_info: Option<unsafe extern "C-unwind" fn(*mut c_void, c_int, *mut usize, *mut usize) -> cudaError_t>,
    pub state: *mut c_void,
}

#[repr(C)]
pub struct THAllocator {
    pub malloc: Option<unsafe extern "C-unwind" fn(*mut c_void, isize) -> *mut c_void>,
    pub realloc: Option<unsafe extern "C-unwind" fn(*mut c_void, *mut c_void, isize) -> *mut c_void>,
    pub free: Option<unsafe extern "C-unwind" fn(*mut c_void, *mut c_void)>,
}

/// The classic 128 bytes, with nothing behind them. All zeros is a valid state.
#[repr(C)]
pub struct THCState {
    unused_head: [usize; 2],
    /// The key of the state's resources, or 0.
    pub resources: AtomicUsize,
    pub device_count: AtomicI32,
    unused_counts: [c_int; 3],
    pub host_allocator: AtomicPtr<THAllocator>,
    pub uva_allocator: AtomicPtr<THAllocator>,
    pub device_allocator: AtomicPtr<THCDeviceAllocator>,
    unused_middle: [usize; 3],
    pub kernel_peer_access: AtomicI32,
    pub gc_function: AtomicPtr<()>,
    pub gc_data: AtomicPtr<c_void>,
    pub heap_soft_limit: AtomicIsize,
    /// Made by the classic `THCudaInit`, and so with current streams of its own.
    pub is_classic: AtomicBool,
}

impl THCState {
    pub fn classic_key(&self) -> Option<usize> {
        Some(self.resources.load(Relaxed)).filter(|key| *key != 0 && self.is_classic.load(Relaxed))
    }
}

/// What NULL stands for. Exported for the `THC_state` archive, which needs its address before `main`.
#[unsafe(no_mangle)]
// SAFETY: all zeros is a valid state.
pub static THC_defaultState: THCState = unsafe { std::mem::zeroed() };

#[inline]
pub unsafe fn or_default<'a>(state: *const THCState) -> &'a THCState {
    // SAFETY: by the exports' contract, it is NULL or a state.
    unsafe { state.as_ref() }.unwrap_or(&THC_defaultState)
}

#[repr(C)]
pub struct THStorage {
    pub data: *mut c_void,
    pub size: isize,
    pub refcount: c_int,
    pub flag: c_char,
    pub allocator: *mut THAllocator,
    pub allocator_context: *mut c_void,
    pub view: *mut THStorage,
}

pub type THLongStorage = THStorage;

#[repr(C)]
pub struct THTensor {
    pub size: *mut c_long,
    pub stride: *mut c_long,
    pub rank: c_int,
    pub storage: *mut THStorage,
    pub offset: isize,
    pub refcount: c_int,
    pub flag: c_char,
}

#[repr(C)]
pub struct THCArray {
    pub data: *mut c_void,
    pub size: *const c_long,
    pub stride: *const c_long,
    pub rank: c_int,
    pub scalar: THCScalarType,
    pub device: c_int,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct THCDescBuff {
    pub text: [u8; 64],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct THCMemoryStats {
    pub struct_size: usize,
    /// In the order of the header's fields.
    pub figures: [u64; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct THCHalf(pub u16);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct THCComplexFloat(f32, f32);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct THCComplexDouble(f64, f64);

pub fn to_value<T: Pod>(scalar: Scalar, element: T) -> Value {
    Value::new(scalar, bytemuck::bytes_of(&element))
}

/// Device memory may hold any byte, but a C `bool` only 0 or 1.
pub fn normalised(mut value: Value) -> Value {
    if value.scalar == Scalar::Bool {
        value.bytes_mut()[0] = u8::from(value.bytes()[0] != 0);
    }
    value
}

pub fn from_value<T: Pod>(value: Value) -> T {
    bytemuck::pod_read_unaligned(normalised(value).bytes())
}
