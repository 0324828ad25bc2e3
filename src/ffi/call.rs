//! The boundary: no panic leaves, and callers' code runs only while we hold nothing.
//!
//! A handler, an allocator or a collector may `longjmp` or throw. So they are called outside the
//! panic guard, from frames whose every value is `Copy`.

use super::collector::Collector;
use super::raise::{Failure, LastError};
use super::types::{THCDeviceAllocator, THCState, cudaError_t};
use crate::allocator::Holdings;
use crate::allocator::caller::{self, Allocator, Errand, Grant, MAILBOX};
use crate::driver::Code;
use crate::error::{Error, ErrorKind, Result, warn};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a failed call returns when no handler takes over.
pub trait Returned: Copy {
    const ZERO: Self = {
        // SAFETY: implemented only for numbers, pointers and structs of them.
        unsafe { std::mem::zeroed() }
    };
}

macro_rules! returned {
    ($($type:ty),+) => { $(impl Returned for $type {})+ };
}
returned!((), bool, u8, i8, i16, i32, i64, u64, isize, usize, f32, f64);
returned!(
    super::types::THCHalf,
    super::types::THCComplexFloat,
    super::types::THCComplexDouble,
    super::types::THCDescBuff
);
impl<T> Returned for *mut T {}
impl<T> Returned for *const T {}

#[inline(always)]
fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(internal(panic)))
}

#[cold]
fn internal(panic: Box<dyn std::any::Any + Send>) -> Error {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    Error::new(ErrorKind::Internal, format!("internal error: {}", cause.unwrap_or("unknown"))).naming_the_function()
}

/// `failed` gets the failure once nothing is held. `body` may be run again after it has failed.
#[inline(always)]
unsafe fn run_inline<T: Copy>(
    name: &str,
    collector: Option<Collector>,
    body: impl Fn() -> Result<T> + Copy,
    failed: fn(&Failure) -> T,
) -> T {
    let value = match guarded(body) {
        Ok(value) => value,
        Err(error) => recover(name, error, collector, &body, failed),
    };
    if caller::may_have_frees() {
        run_frees();
    }
    value
}

/// A copy of [`run_inline`] in each of some 2,400 exports would add half to the time to build.
#[inline(never)]
unsafe fn run<T: Copy>(
    name: &str,
    collector: Option<Collector>,
    body: &dyn Fn() -> Result<T>,
    failed: fn(&Failure) -> T,
) -> T {
    run_inline(name, collector, body, failed)
}

/// Raises a failure.
#[inline(always)]
pub unsafe fn call<T: Returned>(name: &str, body: impl Fn() -> Result<T> + Copy) -> T {
    run(name, None, &body, raise)
}

/// As [`call`], and the state's collector is asked when memory is short.
#[inline(always)]
pub unsafe fn allocating<T: Returned>(name: &str, state: *mut THCState, body: impl Fn() -> Result<T> + Copy) -> T {
    run(name, Collector::after_due_run(state), &body, raise)
}

fn raise<T: Returned>(failure: &Failure) -> T {
    // SAFETY: the handlers are those that the caller set.
    unsafe { failure.raise() };
    T::ZERO
}

/// For functions that return a `cudaError_t` and never raise.
#[inline(always)]
pub unsafe fn status(name: &str, collector: Option<Collector>, body: impl Fn() -> Result<()> + Copy) -> cudaError_t {
    run_inline(
        name,
        collector,
        #[inline(always)]
        move || body().map(|()| 0),
        Failure::remember,
    )
}

/// For freeing, which never raises.
#[inline(always)]
pub unsafe fn freeing(name: &str, body: impl Fn() -> Result<()> + Copy) {
    run(name, None, &body, report_mistake)
}

fn report_mistake(failure: &Failure) {
    if matches!(failure.kind, ErrorKind::Argument | ErrorKind::Internal) {
        failure.remember();
        warn(failure.message().to_string_lossy());
    }
}

/// For functions that answer a failure with `None` and leave no trace of it.
pub fn silently<T>(body: impl FnOnce() -> Result<T>) -> Option<T> {
    guarded(body).ok()
}

#[cold]
#[inline(never)]
unsafe fn recover<T: Copy>(
    name: &str,
    error: Error,
    mut collector: Option<Collector>,
    body: &dyn Fn() -> Result<T>,
    failed: fn(&Failure) -> T,
) -> T {
    let mut failure = Failure::new(name, error);
    // A caller's allocator may fail in a call to us, and then succeed after a collection.
    let earlier = LastError::save();
    loop {
        let errand = MAILBOX.with(|mailbox| mailbox.errand.take());
        let grant = match errand.map(|errand| run_errand(errand)) {
            Some(Ok(grant)) => Some(grant),
            refused => {
                if let (Some(Err(code)), Some(errand)) = (refused, errand) {
                    failure = Failure::new(
                        name,
                        code.because(format_args!("the caller's allocator refused {} bytes", errand.bytes)),
                    );
                }
                run_frees();
                // THC asked the collector after any refusal by an allocator.
                let Some(due) = collector.filter(|_| errand.is_some() || failure.kind == ErrorKind::OutOfMemory) else {
                    return failed(&failure);
                };
                let before = Holdings::now();
                due.run();
                if !before.has_anything_been_freed() {
                    collector = None;
                }
                None
            }
        };
        MAILBOX.with(|mailbox| mailbox.grant.set(grant));
        let outcome = guarded(body);
        if let (Some(unused), Some(errand)) = (MAILBOX.with(|mailbox| mailbox.grant.take()), errand)
            && !unused.moved
        {
            caller::free(errand.allocator, unused.address);
        }
        match outcome {
            Ok(value) => {
                earlier.restore();
                return value;
            }
            Err(error) => failure = Failure::new(name, error),
        }
    }
}

unsafe fn table(allocator: Allocator) -> (THCDeviceAllocator, *mut c_void) {
    // SAFETY: a caller's allocator is never NULL, and outlives its storages.
    (unsafe { *(allocator.table as *const THCDeviceAllocator) }, allocator.context as *mut c_void)
}

unsafe fn run_errand(errand: Errand) -> Result<Grant, Code> {
    let ((table, context), stream) = (table(errand.allocator), errand.stream.0 as *mut c_void);
    let mut address = std::ptr::null_mut();
    let (code, moved) = match (table.realloc.zip(errand.old), table.malloc) {
        (Some((realloc, (old, old_bytes))), _) => {
            address = old as *mut c_void;
            (realloc(context, &mut address, old_bytes, errand.bytes, stream), true)
        }
        _ if errand.bytes == 0 => (0, false),
        (None, Some(malloc)) => (malloc(context, &mut address, errand.bytes, stream), false),
        (None, None) => (Code::NOT_SUPPORTED.0, false),
    };
    match code {
        0 if address.is_null() && errand.bytes > 0 => Err(Code::OUT_OF_MEMORY),
        0 => Ok(Grant { address: address as usize, moved }),
        code => Err(Code(code)),
    }
}

#[cold]
unsafe fn run_frees() {
    while let Some((allocator, address)) = caller::next_free() {
        let (table, context) = table(allocator);
        // Freeing never raises, so the code is dropped.
        table.free.map(|free| free(context, address as *mut c_void));
    }
}
