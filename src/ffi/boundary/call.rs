//! The boundary: no panic leaves, and callers' code runs only while we hold nothing.
//!
//! A handler, an allocator or a collector may `longjmp` or throw. So they are called outside the
//! panic guard, from frames whose every value is `Copy`.
//!
//! Exports differ only in what a failure does: [`call`] raises it, [`status`] returns its code, and [`freeing`] goes on.

use super::collector::Collector;
use super::raise::{Failure, LastError};
use crate::allocator::caller::{self, Allocator, Answer, Errand, Grant, MAILBOX, MAX_GRANTS, Mailbox};
use crate::allocator::heap::Holdings;
use crate::driver::Code;
use crate::error::{Error, ErrorKind, Result, warn};
use crate::ffi::abi::types::{THCDeviceAllocator, THCState, cudaError_t};
use crate::storage::Storage;
use crate::stream::chosen;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// For an export that takes no state.
pub const NO_STATE: *const THCState = std::ptr::null();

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
    crate::ffi::abi::types::THCHalf,
    crate::ffi::abi::types::THCComplexFloat,
    crate::ffi::abi::types::THCComplexDouble,
    crate::ffi::abi::types::THCDescBuff
);
impl<T: Copy> Returned for Option<T> {
    const ZERO: Self = None;
}
impl<T> Returned for *mut T {}
impl<T> Returned for *const T {}

/// Turns a panic into an error. By itself it serves the few functions whose failure leaves no trace.
#[inline(always)]
pub fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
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
    state: *const THCState,
    collector: Option<Collector>,
    body: impl Fn() -> Result<T> + Copy,
    failed: fn(&Failure) -> T,
) -> T {
    if !state.is_null() && chosen::may_states_differ() {
        return run_as_state(name, &*state, collector, &body, failed);
    }
    // A closure that is only called once is inlined, while `body` also has a table of its own for `recover`.
    #[allow(clippy::redundant_closure)]
    let outcome = guarded(
        #[inline(always)]
        move || body(),
    );
    let value = match outcome {
        Ok(value) => value,
        Err(error) => recover(name, error, collector, &body, failed),
    };
    if caller::may_have_frees() {
        run_frees();
    }
    value
}

/// With the current streams of that state. See Note: streams and states.
#[cold]
#[inline(never)]
unsafe fn run_as_state<T: Copy>(
    name: &str,
    state: &THCState,
    collector: Option<Collector>,
    body: &dyn Fn() -> Result<T>,
    failed: fn(&Failure) -> T,
) -> T {
    let as_state = || state.classic_key().map_or_else(body, |key| chosen::as_state(key, body));
    run_inline(name, NO_STATE, collector, &as_state as &dyn Fn() -> Result<T>, failed)
}

/// A copy of [`run_inline`] in each of some 2,400 exports would add half to the time to build.
#[inline(never)]
unsafe fn run<T: Copy>(
    name: &str,
    state: *const THCState,
    body: &dyn Fn() -> Result<T>,
    failed: fn(&Failure) -> T,
) -> T {
    run_inline(name, state, None, body, failed)
}

/// Raises a failure.
#[inline(always)]
pub unsafe fn call<T: Returned>(name: &str, state: *const THCState, body: impl Fn() -> Result<T> + Copy) -> T {
    run(name, state, &body, raise)
}

#[inline(never)]
unsafe fn run_collecting<T: Returned>(name: &str, state: *const THCState, body: &dyn Fn() -> Result<T>) -> T {
    run_inline(name, state, Collector::after_due_run(state), body, raise)
}

/// As [`call`], and the state's collector is asked when memory is short.
#[inline(always)]
pub unsafe fn allocating<T: Returned>(name: &str, state: *const THCState, body: impl Fn() -> Result<T> + Copy) -> T {
    run_collecting(name, state, &body)
}

fn raise<T: Returned>(failure: &Failure) -> T {
    // SAFETY: the handlers are those that the caller set.
    unsafe { failure.raise() };
    T::ZERO
}

/// For functions that return a `cudaError_t` and never raise.
#[inline(always)]
pub unsafe fn status(
    name: &str,
    state: *const THCState,
    collector: Option<Collector>,
    body: impl Fn() -> Result<()> + Copy,
) -> cudaError_t {
    run_inline(
        name,
        state,
        collector,
        #[inline(always)]
        move || body().map(|()| 0),
        Failure::remember,
    )
}

/// For freeing, which never raises.
#[inline(always)]
pub unsafe fn freeing(name: &str, state: *const THCState, body: impl Fn() -> Result<()> + Copy) {
    run(name, state, &body, report_mistake)
}

fn report_mistake(failure: &Failure) {
    if matches!(failure.kind, ErrorKind::Argument | ErrorKind::Internal) {
        failure.remember();
        warn(failure.message().to_string_lossy());
    }
}

/// Runs errands and the collector, and repeats the call after each. See "Note: the repeated call".
#[inline(never)]
unsafe fn recover<T: Copy>(
    name: &str,
    mut error: Error,
    mut collector: Option<Collector>,
    body: &dyn Fn() -> Result<T>,
    failed: fn(&Failure) -> T,
) -> T {
    // A caller's allocator may fail in a call to us, and then succeed after a collection.
    let mut room = MaybeUninit::uninit();
    let earlier = LastError::save(&mut room);
    let mut grants = 0;
    loop {
        let served = match MAILBOX.with(|mailbox| mailbox.errand_behind(error)) {
            Ok(_) if grants == MAX_GRANTS => Err(Setback::Failed(unsteady_request())),
            Ok(errand) => {
                if grants > 0 {
                    // The allocator may need the block that was of no use.
                    run_frees();
                }
                grants += 1;
                run_errand(errand).map(|answer| (errand, answer)).map_err(|code| Setback::Refused(code, errand.bytes))
            }
            Err(error) => Err(Setback::Failed(error)),
        };
        let outcome = match served {
            Ok((errand, answer)) => MAILBOX.with(|mailbox| mailbox.repeat(errand, answer, || guarded(body))),
            Err(setback) => {
                if let Some(value) = collect_or_fail(name, setback, &mut collector, failed) {
                    return value;
                }
                grants = 0;
                guarded(body)
            }
        };
        match outcome {
            Ok(value) => {
                earlier.restore();
                return value;
            }
            Err(next) => error = next,
        }
    }
}

enum Setback {
    /// By a caller's allocator, of so many bytes.
    Refused(Code, usize),
    Failed(Error),
}

impl Setback {
    /// With it comes whether a collection may help. THC asked the collector after any refusal by an allocator.
    fn into_failure(self, name: &str) -> (Failure, bool) {
        let (may_help, error) = match self {
            Self::Refused(code, bytes) => {
                (true, code.because(format_args!("the caller's allocator refused {bytes} bytes")))
            }
            Self::Failed(error) => (error.kind() == ErrorKind::OutOfMemory, error),
        };
        (Failure::new(name, error), may_help)
    }
}

#[cold]
fn unsteady_request() -> Error {
    Error::state(format!("the size or the allocator changed each of the {MAX_GRANTS} times that the allocator ran"))
        .naming_the_function()
}

/// `None` when the collector has run, and the call is worth another try. It is asked for as long as it frees something.
#[cold]
#[inline(never)]
unsafe fn collect_or_fail<T: Copy>(
    name: &str,
    setback: Setback,
    collector: &mut Option<Collector>,
    failed: fn(&Failure) -> T,
) -> Option<T> {
    let (failure, may_help) = setback.into_failure(name);
    run_frees();
    let Some(due) = collector.filter(|_| may_help) else { return Some(failed(&failure)) };
    let before = Holdings::now();
    due.run();
    if !before.has_anything_been_freed() {
        *collector = None;
    }
    None
}

#[inline(always)]
unsafe fn table(allocator: Allocator) -> (THCDeviceAllocator, *mut c_void) {
    // SAFETY: a caller's allocator is never NULL, and outlives its storages.
    (unsafe { *(allocator.table as *const THCDeviceAllocator) }, allocator.context as *mut c_void)
}

#[inline(always)]
unsafe fn run_errand(errand: Errand) -> Result<Answer, Code> {
    let ((table, context), stream) = (table(errand.allocator), errand.stream.0 as *mut c_void);
    let mut address = std::ptr::null_mut();
    let checked = |code, address: *mut c_void| match code {
        0 if address.is_null() && errand.bytes > 0 => Err(Code::OUT_OF_MEMORY),
        0 => Ok(address as usize),
        code => Err(Code(code)),
    };
    if let Some((realloc, old)) = table.realloc.zip(errand.old) {
        address = old.address as *mut c_void;
        let code = realloc(context, &mut address, old.bytes, errand.bytes, stream);
        let grant = Grant { address: checked(code, address)?, context: errand.context };
        // SAFETY: this is the address of a storage, and a handle's memory keeps its type for ever.
        unsafe { &*(old.storage as *const Storage) }.take_block(grant, errand.bytes);
        return Ok(Answer::Reallocated);
    }
    let code = match table.malloc {
        _ if errand.bytes == 0 => 0,
        Some(malloc) => malloc(context, &mut address, errand.bytes, stream),
        None => Code::NOT_SUPPORTED.0,
    };
    checked(code, address).map(Answer::Allocated)
}

#[inline(never)]
unsafe fn run_frees() {
    MAILBOX.with(|mailbox| {
        if let Some(first) = mailbox.next_free() {
            run_frees_from(first, mailbox);
        }
    });
}

/// Apart, so that a call with nothing to free saves no registers.
#[inline(never)]
unsafe fn run_frees_from(first: (Allocator, usize), mailbox: &Mailbox) {
    let mut next = Some(first);
    while let Some((allocator, address)) = next {
        let (table, context) = table(allocator);
        if let Some(free) = table.free {
            // Freeing never raises, so the code is dropped.
            free(context, address as *mut c_void);
        }
        next = mailbox.next_free();
    }
}
