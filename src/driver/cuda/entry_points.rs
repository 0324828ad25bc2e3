//! The driver's entry points, resolved once.
//!
//! cudarc's own wrappers panic on a missing symbol and return a closed enum, which is undefined for
//! a newer driver's codes. These return integers.

use crate::driver::loaded::SymbolScope;
use crate::driver::{Code, RawContext, RawEvent, RawGraph, RawNode, RawStream, Status};
use crate::error::Result;
use cudarc::driver::sys;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

/// An open `libcuda`.
pub struct Library(SymbolScope);

impl Library {
    /// `None` when no driver is installed. One that is there but cannot be loaded is an error.
    pub fn open() -> Result<Option<Self>> {
        // The toolkit's stub has only the second name.
        for name in [c"libcuda.so.1", c"libcuda.so"] {
            let refusal = |reason| format!("{} cannot be loaded: {reason}", name.to_string_lossy());
            let loaded =
                SymbolScope::load(name).map_err(|reason| Code::INSUFFICIENT_DRIVER.because(refusal(reason)))?;
            if let Some(scope) = loaded {
                return Ok(Some(Self(scope)));
            }
        }
        Ok(None)
    }

    /// # Safety
    /// `Function` is a function pointer with the symbol's signature.
    unsafe fn function<Function: Copy>(&self, name: &CStr) -> Result<Function> {
        // SAFETY: by the contract above.
        unsafe { self.0.function(name) }.ok_or_else(|| {
            let name = name.to_string_lossy();
            Code::INSUFFICIENT_DRIVER.because(format!("it has no {name}; a driver for CUDA 12 or later is needed"))
        })
    }

    /// Starts the driver. This comes before the other symbols, so that a stub is named as one.
    pub fn initialise(&self) -> Result<Status> {
        // SAFETY: this is cuInit's signature, and it has no preconditions.
        Ok(check(unsafe { self.function::<unsafe extern "C" fn(c_uint) -> c_int>(c"cuInit")?(0) }))
    }
}

#[inline]
pub fn check(code: c_int) -> Status {
    if code == 0 { Ok(()) } else { Err(Code(code)) }
}

/// `CUgraphEdgeData`.
pub type EdgeData = [u8; 8];

macro_rules! entry_points {
    ($($name:ident($($argument:ty),*);)+) => {
        #[allow(non_snake_case)]
        pub struct EntryPoints {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> c_int,)+
            /// From CUDA 12.3 on. An older driver has only ordinary edges.
            pub cuGraphNodeGetDependencies_v2:
                Option<unsafe extern "C" fn(RawNode, *mut RawNode, *mut EdgeData, *mut usize) -> c_int>,
        }

        impl EntryPoints {
            pub fn resolve(library: &Library) -> Result<Self> {
                Ok(Self {$($name: {
                    let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
                    // SAFETY: the field's signature is the one in cuda.h for this versioned name.
                    unsafe { library.function(name.expect("one terminator"))? }
                },)+
                // SAFETY: as above.
                cuGraphNodeGetDependencies_v2: unsafe { library.function(c"cuGraphNodeGetDependencies_v2") }.ok()})
            }
        }
    };
}

// Device pointers, modules, functions and user objects are all 64 bits wide, and appear as `usize`.
entry_points! {
    cuDeviceGetCount(*mut c_int);
    cuDeviceGetAttribute(*mut c_int, sys::CUdevice_attribute, c_int);
    cuDeviceTotalMem_v2(*mut usize, c_int);
    cuDeviceCanAccessPeer(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut RawContext, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuDevicePrimaryCtxGetState(c_int, *mut c_uint, *mut c_int);
    cuCtxGetId(RawContext, *mut u64);
    cuCtxGetCurrent(*mut RawContext);
    cuCtxSetCurrent(RawContext);
    cuCtxGetDevice(*mut c_int);
    cuCtxSynchronize();
    cuCtxEnablePeerAccess(RawContext, c_uint);
    cuCtxDisablePeerAccess(RawContext);
    cuCtxGetStreamPriorityRange(*mut c_int, *mut c_int);
    cuThreadExchangeStreamCaptureMode(*mut c_uint);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemAlloc_v2(*mut usize, usize);
    cuMemAllocManaged(*mut usize, usize, c_uint);
    cuMemFree_v2(usize);
    cuMemHostAlloc(*mut usize, usize, c_uint);
    cuMemFreeHost(usize);
    cuPointerGetAttributes(c_uint, *mut sys::CUpointer_attribute, *mut *mut c_void, usize);
    cuIpcCloseMemHandle(usize);
    cuMemAddressReserve(*mut usize, usize, usize, usize, u64);
    cuMemAddressFree(usize, usize);
    cuMemCreate(*mut u64, usize, *const sys::CUmemAllocationProp, u64);
    cuMemGetAllocationGranularity(*mut usize, *const sys::CUmemAllocationProp, c_uint);
    cuMemRetainAllocationHandle(*mut u64, usize);
    cuMemRelease(u64);
    cuMemMap(usize, usize, usize, u64, u64);
    cuMemUnmap(usize, usize);
    cuMemSetAccess(usize, usize, *const sys::CUmemAccessDesc, usize);
    cuStreamCreateWithPriority(*mut RawStream, c_uint, c_int);
    cuStreamDestroy_v2(RawStream);
    cuStreamGetCtx(RawStream, *mut RawContext);
    cuStreamGetId(RawStream, *mut u64);
    cuStreamGetFlags(RawStream, *mut c_uint);
    cuStreamGetPriority(RawStream, *mut c_int);
    cuStreamIsCapturing(RawStream, *mut c_uint);
    cuStreamGetCaptureInfo_v2(RawStream, *mut c_uint, *mut u64, *mut RawGraph, *mut *const RawNode, *mut usize);
    cuGraphNodeGetDependencies(RawNode, *mut RawNode, *mut usize);
    cuGraphRetainUserObject(RawGraph, usize, c_uint, c_uint);
    cuUserObjectCreate(*mut usize, *mut c_void, extern "C" fn(*mut c_void), c_uint, c_uint);
    cuUserObjectRelease(usize, c_uint);
    cuStreamQuery(RawStream);
    cuStreamSynchronize(RawStream);
    cuStreamWaitEvent(RawStream, RawEvent, c_uint);
    cuStreamWriteValue32_v2(RawStream, usize, u32, c_uint);
    cuStreamWriteValue64_v2(RawStream, usize, u64, c_uint);
    cuLaunchHostFunc(RawStream, extern "C" fn(*mut c_void), *mut c_void);
    cuEventCreate(*mut RawEvent, c_uint);
    cuEventDestroy_v2(RawEvent);
    cuEventRecord(RawEvent, RawStream);
    cuEventRecordWithFlags(RawEvent, RawStream, c_uint);
    cuEventQuery(RawEvent);
    cuEventSynchronize(RawEvent);
    cuEventElapsedTime(*mut f32, RawEvent, RawEvent);
    cuMemcpyAsync(usize, usize, usize, RawStream);
    cuMemcpyHtoDAsync_v2(usize, *const u8, usize, RawStream);
    cuMemcpyDtoHAsync_v2(*mut u8, usize, usize, RawStream);
    cuMemcpyPeerAsync(usize, RawContext, usize, RawContext, usize, RawStream);
    cuMemsetD8Async(usize, u8, usize, RawStream);
    cuMemsetD16Async(usize, u16, usize, RawStream);
    cuMemsetD32Async(usize, u32, usize, RawStream);
    cuModuleGetLoadingMode(*mut c_uint);
    cuModuleLoadData(*mut usize, *const c_char);
    cuModuleGetFunction(*mut usize, usize, *const c_char);
    cuLaunchKernel(usize, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, RawStream, *mut *mut c_void, *mut *mut c_void);
}

/// Calls an entry point. With `=> out`, `out` is a result that the driver writes through a pointer.
macro_rules! call {
    ($entry_points:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: pointers come from references that outlive the call. Handles and device addresses
        // are live by this layer's contract.
        $crate::driver::cuda::entry_points::check(unsafe { ($entry_points.$name)($($argument),*) })
    };
    ($entry_points:expr, $name:ident($($argument:expr),*) => $out:ident) => {{
        let mut $out = Default::default();
        call!($entry_points, $name($($argument),*)).map(|()| $out)
    }};
}
pub(super) use call;
