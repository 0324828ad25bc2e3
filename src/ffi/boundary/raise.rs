//! Where an error goes: the thread's handler, the process's, libTH's, the 1.x dialect's exception, or stderr.

use crate::driver::loaded::SymbolScope;
use crate::error::{Error, ErrorKind, warn};
use crate::ffi::abi::types::{THCArgErrorHandler, THCError, THCErrorHandler, cudaError_t};
use crossbeam_utils::atomic::AtomicCell;
use std::cell::{Cell, UnsafeCell};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::sync::OnceLock;

/// Room for the longest path, and a sentence about it.
const MESSAGE_BYTES: usize = 4096 + 512;
const EXIT_STATUS: c_int = 255;

/// An error with nothing to drop, which can lie on the stack while a handler jumps over it.
#[derive(Clone, Copy)]
pub struct Failure {
    pub kind: ErrorKind,
    position: Option<c_int>,
    cuda_code: cudaError_t,
    text: [u8; MESSAGE_BYTES],
}

/// A function and the address of its data.
pub struct Handlers {
    pub plain: AtomicCell<(THCErrorHandler, usize)>,
    pub argument: AtomicCell<(THCArgErrorHandler, usize)>,
}

impl Handlers {
    const fn none() -> Self {
        Self { plain: AtomicCell::new((None, 0)), argument: AtomicCell::new((None, 0)) }
    }
}

pub struct ThreadErrors {
    pub handlers: ManuallyDrop<Handlers>,
    pub returns: Cell<bool>,
    pub last: Cell<THCError>,
    pub last_message: UnsafeCell<[u8; MESSAGE_BYTES]>,
}

pub static DEFAULT_HANDLERS: Handlers = Handlers::none();
/// It takes the kind, the argument's number or -1, and the message.
pub static THROWER: OnceLock<unsafe extern "C-unwind" fn(THCError, c_int, *const c_char)> = OnceLock::new();

crate::sync::lasting_local! {
    pub static ERRORS: ThreadErrors = ThreadErrors {
        handlers: ManuallyDrop::new(Handlers::none()),
        returns: Cell::new(false),
        last: Cell::new(0),
        last_message: UnsafeCell::new([0; MESSAGE_BYTES]),
    };
}

/// A thread's last error, set aside while callers' code runs.
#[derive(Clone, Copy)]
pub struct LastError<'a> {
    kind: THCError,
    /// With its terminator. Empty when there is no error.
    message: &'a [u8],
}

impl<'a> LastError<'a> {
    /// Copies no more than the message, as this comes before each call of a caller's allocator.
    #[inline(always)]
    pub fn save(room: &'a mut MaybeUninit<[u8; MESSAGE_BYTES]>) -> Self {
        let (kind, source) = ERRORS.with(|errors| (errors.last.get(), errors.last_message.get().cast::<u8>()));
        if kind == 0 {
            return Self { kind, message: &[] };
        }
        // SAFETY: only this thread reaches the buffer, which holds a terminator and is as large as `room`.
        let message = unsafe {
            let (target, length) = (room.as_mut_ptr().cast::<u8>(), libc::strlen(source.cast()) + 1);
            target.copy_from_nonoverlapping(source, length);
            std::slice::from_raw_parts(target, length)
        };
        Self { kind, message }
    }

    #[inline(always)]
    pub fn restore(self) {
        ERRORS
            .with(|errors| if self.kind == 0 { errors.last.set(0) } else { errors.set_last(self.kind, self.message) });
    }
}

impl ThreadErrors {
    /// `message` holds a terminator.
    fn set_last(&self, kind: THCError, message: &[u8]) {
        self.last.set(kind);
        // SAFETY: only this thread reaches the buffer, and no other Rust reference to it is alive.
        let buffer = unsafe { &mut *self.last_message.get() };
        buffer[..message.len()].copy_from_slice(message);
    }
}

impl Failure {
    pub fn new(function: &str, error: Error) -> Self {
        let message = error.message_in(function);
        let mut length = message.len().min(MESSAGE_BYTES - 1);
        while !message.is_char_boundary(length) {
            length -= 1;
        }
        let mut text = [0; MESSAGE_BYTES];
        text[..length].copy_from_slice(&message.as_bytes()[..length]);
        Self { kind: error.kind(), position: error.position(), cuda_code: error.cuda_code(), text }
    }

    pub fn message(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.text).unwrap_or_default()
    }

    /// Makes this the thread's last error, and gives its `cudaError_t`.
    pub fn remember(&self) -> cudaError_t {
        ERRORS.with(|errors| errors.set_last(self.kind as THCError + 1, &self.text));
        self.cuda_code
    }

    /// Calls the handler, or with none, ends the process. Returns in `THC_ERRORS_RETURN` mode, or if the handler does.
    pub unsafe fn raise(&self) {
        self.remember();
        if !ERRORS.with(|errors| errors.returns.get()) && !self.call_handler() {
            self.exit();
        }
    }

    /// For the caller's own checks, after which its code cannot go on.
    pub unsafe fn raise_for_good(&self) -> ! {
        self.remember();
        self.call_handler();
        self.exit()
    }

    /// False when there is none.
    unsafe fn call_handler(&self) -> bool {
        let message = self.message().as_ptr();
        let read = |handlers: &Handlers| (handlers.argument.load(), handlers.plain.load());
        for (argument, plain) in [ERRORS.with(|errors| read(&errors.handlers)), read(&DEFAULT_HANDLERS)] {
            match (self.position.zip(argument.0), plain.0) {
                (Some((position, handler)), _) => handler(position, message, argument.1 as *mut c_void),
                (None, Some(handler)) => handler(message, plain.1 as *mut c_void),
                (None, None) => continue,
            }
            return true;
        }
        if self.call_torch(message) {
            return true;
        }
        if let Some(throw) = THROWER.get() {
            // The exception takes the place of the last error.
            ERRORS.with(|errors| errors.last.set(0));
            throw(self.kind as THCError + 1, self.position.unwrap_or(-1), message);
        }
        false
    }

    unsafe fn call_torch(&self, message: *const c_char) -> bool {
        type Plain = unsafe extern "C-unwind" fn(*const c_char, c_int, *const c_char, ...);
        type Argument = unsafe extern "C-unwind" fn(*const c_char, c_int, c_int, c_int, *const c_char, ...);
        let (file, format) = (c"libTHC".as_ptr(), c"%s".as_ptr());
        let Some(torch) = SymbolScope::having(c"_THError", "libTH.so") else { return false };
        match (self.position, torch.function::<Argument>(c"_THArgCheck"), torch.function::<Plain>(c"_THError")) {
            (Some(position), Some(check), _) => check(file, 0, 0, position, format, message),
            (_, _, Some(error)) => error(file, 0, format, message),
            _ => return false,
        }
        true
    }

    pub fn exit(&self) -> ! {
        match self.position {
            Some(position) => warn(format_args!("invalid argument {position}: {}", self.message().to_string_lossy())),
            None => warn(format_args!("error: {}", self.message().to_string_lossy())),
        }
        // SAFETY: this is how THC ended a program, running its exit handlers.
        unsafe { libc::exit(EXIT_STATUS) }
    }
}
