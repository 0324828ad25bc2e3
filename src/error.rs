//! The one error type of the library.

use std::borrow::Cow;

/// What went wrong, in the broad terms a caller can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument was NULL, out of range or inconsistent.
    Argument,
    /// Device or pinned memory ran out.
    OutOfMemory,
    /// The call is not possible in the object's or the process's present state.
    State,
    /// The driver is missing or reported a failure.
    Driver,
    /// A file could not be read or written.
    Io,
    /// A fault in this library.
    Internal,
}

/// A failed call. Boxed, so that a `Result` of a word stays in registers.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.details().message)]
pub struct Error(Option<Box<Details>>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: Cow<'static, str>,
    argument: Option<i32>,
    cuda_code: i32,
    names_function: bool,
}

static ERRAND_DETAILS: Details = Details {
    kind: ErrorKind::State,
    message: Cow::Borrowed("a caller's allocator can be used only through the C interface"),
    argument: None,
    cuda_code: 3,
    names_function: false,
};

/// The result of every fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Stops a call that needs a caller's allocator. That happens for each of its blocks, so this error has no box.
    pub(crate) const ERRAND: Self = Self(None);

    #[inline(always)]
    pub(crate) fn is_errand(&self) -> bool {
        self.0.is_none()
    }

    fn details(&self) -> &Details {
        self.0.as_deref().unwrap_or(&ERRAND_DETAILS)
    }

    fn changed(mut self, change: impl FnOnce(&mut Details)) -> Self {
        if let Some(details) = &mut self.0 {
            change(details);
        }
        self
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let cuda_code = match kind {
            ErrorKind::Argument => 1,
            ErrorKind::OutOfMemory => 2,
            ErrorKind::State => 3,
            ErrorKind::Driver | ErrorKind::Io | ErrorKind::Internal => 999,
        };
        let message = Cow::Owned(message.into());
        Self(Some(Box::new(Details { kind, message, argument: None, cuda_code, names_function: false })))
    }

    /// An error for the argument handler. `position` is the number that THC reported.
    #[cold]
    pub(crate) fn argument(position: i32, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Argument, message).changed(|details| details.argument = Some(position))
    }

    /// A bad value that THC reported through its plain handler, with no argument number.
    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Argument, message)
    }

    #[cold]
    pub(crate) fn state(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::State, message)
    }

    #[cold]
    pub(crate) fn out_of_memory(details: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::OutOfMemory, format!("cuda runtime error (2) : out of memory: {details}"))
    }

    pub(crate) fn with_cuda_code(self, code: i32) -> Self {
        self.changed(|details| details.cuda_code = code)
    }

    /// For a fault in the calling program, where the message alone would not show which call it was.
    pub(crate) fn naming_the_function(self) -> Self {
        self.changed(|details| details.names_function = true)
    }

    pub(crate) fn message_in(&self, function: &str) -> String {
        if self.details().names_function { format!("{self} (in {function})") } else { self.to_string() }
    }

    /// The broad kind of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.details().kind
    }

    pub(crate) fn position(&self) -> Option<i32> {
        self.details().argument
    }

    /// The nearest `cudaError_t`.
    pub fn cuda_code(&self) -> i32 {
        self.details().cuda_code
    }
}

/// Returns an argument error unless `$holds`.
macro_rules! require {
    ($holds:expr, $position:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::error::Error::argument($position, format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Writes a line to stderr. `eprintln!` would panic where stderr is closed.
pub(crate) fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = std::io::stderr().write_all(format!("libTHC: {message}\n").as_bytes());
}

/// A byte count as people read it.
pub(crate) struct Bytes(pub usize);

impl std::fmt::Display for Bytes {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.checked_ilog2().unwrap_or(0) / 10 {
            0 => write!(out, "{} bytes", self.0),
            power => {
                let unit = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize - 1];
                write!(out, "{:.2} {unit}", self.0 as f64 / (1u64 << (10 * power)) as f64)
            }
        }
    }
}
