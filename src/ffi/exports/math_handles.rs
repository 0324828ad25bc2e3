//! A state's cuBLAS and cuSPARSE handles, and the checks of those libraries' calls.

use super::errors::text;
use super::state::ready;
use crate::driver::math_library::MathLibrary;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::call;
use crate::ffi::boundary::raise::Failure;
use crate::runtime;
use std::ffi::{c_char, c_int, c_void};

type THCBlasHandle = *mut c_void;
type THCSparseHandle = *mut c_void;

/// Makes cuBLAS handles 1 to `count` available on every device. A state starts with one. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_reserveBlasHandles(state: *mut THCState, count: c_int) {
    call("THCState_reserveBlasHandles", state, || {
        ready(state)?.resources()?.blas_handles.reserve(count);
        Ok(())
    })
}

/// How many cuBLAS handles each device has. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getNumBlasHandles(state: *mut THCState) -> c_int {
    call("THCState_getNumBlasHandles", state, || Ok(ready(state)?.resources()?.blas_handles.count()))
}

/// Created on first use, and destroyed by THCudaShutdown. Borrowed. May wait on first use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceBlasHandle(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> THCBlasHandle {
    call("THCState_getDeviceBlasHandle", state, || {
        Ok(ready(state)?.resources()?.blas_handles.get(runtime::get()?.context(device)?, index)?.raw() as THCBlasHandle)
    })
}

/// As in THC, the caller sets the handle's stream. Borrowed. May wait on first use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentBlasHandle(state: *mut THCState) -> THCBlasHandle {
    call("THCState_getCurrentBlasHandle", state, || {
        Ok(ready(state)?.resources()?.blas_handles.current(runtime::get()?.current_context()?)?.raw() as THCBlasHandle)
    })
}

/// This thread's handle number. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentBlasHandleIndex(state: *mut THCState) -> c_int {
    call("THCState_getCurrentBlasHandleIndex", state, || Ok(ready(state)?.resources()?.blas_handles.current_index()))
}

/// For this thread. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setCurrentBlasHandleIndex(state: *mut THCState, index: c_int) {
    call("THCState_setCurrentBlasHandleIndex", state, || {
        ready(state)?.resources()?.blas_handles.set_current_index(index)
    })
}

/// This and the next five are for cuSPARSE what the six above are for cuBLAS. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_reserveSparseHandles(state: *mut THCState, count: c_int) {
    call("THCState_reserveSparseHandles", state, || {
        ready(state)?.resources()?.sparse_handles.reserve(count);
        Ok(())
    })
}

/// How many cuSPARSE handles each device has. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getNumSparseHandles(state: *mut THCState) -> c_int {
    call("THCState_getNumSparseHandles", state, || Ok(ready(state)?.resources()?.sparse_handles.count()))
}

/// As for cuBLAS. Borrowed. May wait on first use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getDeviceSparseHandle(
    state: *mut THCState,
    device: c_int,
    index: c_int,
) -> THCSparseHandle {
    call("THCState_getDeviceSparseHandle", state, || {
        Ok(ready(state)?.resources()?.sparse_handles.get(runtime::get()?.context(device)?, index)?.raw()
            as THCSparseHandle)
    })
}

/// As for cuBLAS. Borrowed. May wait on first use.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentSparseHandle(state: *mut THCState) -> THCSparseHandle {
    call("THCState_getCurrentSparseHandle", state, || {
        Ok(ready(state)?.resources()?.sparse_handles.current(runtime::get()?.current_context()?)?.raw()
            as THCSparseHandle)
    })
}

/// This thread's handle number. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_getCurrentSparseHandleIndex(state: *mut THCState) -> c_int {
    call("THCState_getCurrentSparseHandleIndex", state, || {
        Ok(ready(state)?.resources()?.sparse_handles.current_index())
    })
}

/// For this thread. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCState_setCurrentSparseHandleIndex(state: *mut THCState, index: c_int) {
    call("THCState_setCurrentSparseHandleIndex", state, || {
        ready(state)?.resources()?.sparse_handles.set_current_index(index)
    })
}

/// Behind THCublasCheck. Never returns after a failure. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn __THCublasCheck(status: c_int, file: *const c_char, line: c_int) {
    if status != 0 {
        fail_check("THCublasCheck", MathLibrary::Blas, status, file, line);
    }
}

/// Behind THCusparseCheck. Never returns after a failure. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn __THCusparseCheck(status: c_int, file: *const c_char, line: c_int) {
    if status != 0 {
        fail_check("THCusparseCheck", MathLibrary::Sparse, status, file, line);
    }
}

#[cold]
#[inline(never)]
unsafe fn fail_check(name: &str, library: MathLibrary, status: c_int, file: *const c_char, line: c_int) -> ! {
    // A statement of its own, so that its temporaries are dropped before a handler can jump.
    let failure = Failure::new(name, library.error(status, format_args!("at {}:{line}", text(file))));
    failure.raise_for_good()
}
