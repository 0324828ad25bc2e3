//! Error handlers, the last error, and the caller's own checks.

use crate::driver::Code;
use crate::driver::loaded::SymbolScope;
use crate::error::{Error, warn};
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::{NO_STATE, call};
use crate::ffi::boundary::raise::{DEFAULT_HANDLERS, ERRORS, Failure};
use crate::ffi::original;
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_void};

/// Sets this thread's handler. It may longjmp, throw, exit or return. NULL removes it. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_setErrorHandler(handler: THCErrorHandler, data: *mut c_void) {
    ERRORS.with(|errors| errors.handlers.plain.store((handler, data as usize)));
}

/// Sets this thread's handler for bad arguments. Without one, they go to its error handler. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_setArgErrorHandler(handler: THCArgErrorHandler, data: *mut c_void) {
    ERRORS.with(|errors| errors.handlers.argument.store((handler, data as usize)));
}

/// For every thread without a handler of its own. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_setDefaultErrorHandler(handler: THCErrorHandler, data: *mut c_void) {
    DEFAULT_HANDLERS.plain.store((handler, data as usize));
}

/// For every thread without a handler of its own. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_setDefaultArgErrorHandler(handler: THCArgErrorHandler, data: *mut c_void) {
    DEFAULT_HANDLERS.argument.store((handler, data as usize));
}

/// Sets this thread's mode, and returns the previous one. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_setErrorMode(mode: THCErrorMode) -> THCErrorMode {
    if let 0 | 1 = mode {
        return ERRORS.with(|errors| errors.returns.replace(mode == 1)).into();
    }
    let refusal = || format!("invalid error mode: {mode} is neither THC_ERRORS_RAISE nor THC_ERRORS_RETURN");
    call::<()>("THC_setErrorMode", NO_STATE, || Err(Error::argument(1, refusal())));
    ERRORS.with(|errors| errors.returns.get()).into()
}

/// This thread's last failure, until it is cleared. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_lastError() -> THCError {
    ERRORS.with(|errors| errors.last.get())
}

/// Empty when there is no error. The thread's next failure overwrites it. Borrowed. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_lastErrorMessage() -> *const c_char {
    ERRORS.with(
        |errors| if errors.last.get() == 0 { c"".as_ptr() } else { errors.last_message.get().cast_const().cast() },
    )
}

/// Forgets this thread's last error. Does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn THC_clearError() {
    ERRORS.with(|errors| errors.last.set(0));
}

pub unsafe fn text<'a>(pointer: *const c_char) -> Cow<'a, str> {
    // SAFETY: by the exports' contract, it is NULL or a C string.
    if pointer.is_null() { "unknown".into() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy() }
}

/// Raises the caller's own error and never returns. A negative `argument` means none. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THC_raise(argument: c_int, message: *const c_char) -> ! {
    let error = if argument < 0 { Error::state(text(message)) } else { Error::argument(argument, text(message)) };
    Failure::new("THC_raise", error).raise_for_good()
}

/// Behind THCudaCheck. Never returns after a failure. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn __THCudaCheck(error: cudaError_t, file: *const c_char, line: c_int) {
    if error != 0 {
        fail_check(error, file, line);
    }
}

#[cold]
#[inline(never)]
unsafe fn fail_check(error: cudaError_t, file: *const c_char, line: c_int) -> ! {
    let failure = Failure::new("THCudaCheck", described(error, file, line));
    let has_handler =
        ERRORS.with(|errors| errors.handlers.plain.load().0.is_some()) || DEFAULT_HANDLERS.plain.load().0.is_some();
    // The original's check knows its own runtime, even a static one, and raises through libTH as we would.
    if !has_handler && let Some(check) = original::function::<CudaCheck>(c"__THCudaCheck") {
        failure.remember();
        check(error, file, line);
    }
    failure.raise_for_good()
}

type CudaCheck = unsafe extern "C-unwind" fn(cudaError_t, *const c_char, c_int);

/// Up to CUDA 10.0 the runtime numbered its errors in another way than the driver. So the text is the runtime's,
/// where the program has a shared one that knows the number.
unsafe fn described(error: cudaError_t, file: *const c_char, line: c_int) -> Error {
    const SYMBOL: &CStr = c"cudaGetErrorString";
    let by_driver = Code(error).at(&text(file), line);
    // A process may have several runtimes. `file` is a constant of the caller's library, and so tells which is its own.
    let own = SymbolScope::around(file as usize).filter(|scope| scope.find(SYMBOL).is_some());
    let runtime = own.or_else(|| SymbolScope::having(SYMBOL, "libcudart"));
    let error_string =
        runtime.and_then(|scope| scope.function::<unsafe extern "C" fn(cudaError_t) -> *const c_char>(SYMBOL));
    match error_string.map(|error_string| text(error_string(error))) {
        Some(meaning) if meaning != "unrecognized error code" => {
            Error::new(by_driver.kind(), format!("cuda runtime error ({error}) : {meaning} at {}:{line}", text(file)))
        }
        _ => by_driver,
    }
}

/// Behind THCudaCheckWarn. Writes a failure to stderr. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn __THCudaCheckWarn(error: cudaError_t, file: *const c_char, line: c_int) {
    if error != 0 {
        warn(format_args!("THCudaCheckWarn: {}", described(error, file, line)));
    }
}
