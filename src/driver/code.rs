//! The driver's error numbers. An open set: a newer driver may return any integer.

use super::loaded::SymbolScope;
use super::runtime_codes;
use crate::error::{Error, ErrorKind};
use std::ffi::{CStr, c_char, c_int};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code(pub i32);

pub type Status<T = ()> = Result<T, Code>;

impl Code {
    pub const INVALID_VALUE: Self = Self(1);
    pub const OUT_OF_MEMORY: Self = Self(2);
    /// Only the CUDA runtime has this one.
    pub const INVALID_DEVICE_POINTER: Self = Self(17);
    pub const STUB_LIBRARY: Self = Self(34);
    /// Only the CUDA runtime has this one.
    pub const INSUFFICIENT_DRIVER: Self = Self(35);
    pub const NO_DEVICE: Self = Self(100);
    pub const INVALID_DEVICE: Self = Self(101);
    pub const NO_CONTEXT: Self = Self(201);
    pub const PEER_ACCESS_UNSUPPORTED: Self = Self(217);
    pub const JIT_COMPILER_NOT_FOUND: Self = Self(221);
    pub const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    pub const JIT_COMPILATION_DISABLED: Self = Self(223);
    pub const INVALID_HANDLE: Self = Self(400);
    pub const NOT_READY: Self = Self(600);
    pub const ILLEGAL_ADDRESS: Self = Self(700);
    pub const PEER_ACCESS_ALREADY_ENABLED: Self = Self(704);
    pub const PEER_ACCESS_NOT_ENABLED: Self = Self(705);
    pub const CONTEXT_DESTROYED: Self = Self(709);
    pub const TOO_MANY_PEERS: Self = Self(711);
    pub const NOT_PERMITTED: Self = Self(800);
    pub const NOT_SUPPORTED: Self = Self(801);
    pub const CAPTURE_UNSUPPORTED: Self = Self(900);
    pub const CAPTURE_INVALIDATED: Self = Self(901);
    pub const CAPTURE_ISOLATION: Self = Self(905);
    pub const CAPTURE_IMPLICIT: Self = Self(906);
    pub const UNKNOWN: Self = Self(999);

    fn meaning(self) -> String {
        let known = match self {
            Self::INVALID_VALUE => "invalid argument",
            Self::OUT_OF_MEMORY => "out of memory",
            Self::STUB_LIBRARY => "the CUDA driver that was found is the toolkit's stub library",
            Self::NO_DEVICE => "no CUDA-capable device is detected",
            Self::INVALID_DEVICE => "invalid device ordinal",
            Self::INVALID_HANDLE => "invalid resource handle",
            Self::ILLEGAL_ADDRESS => "an illegal memory access was encountered",
            Self::CONTEXT_DESTROYED => "the device was reset after this object was made",
            Self::NOT_PERMITTED => "operation not permitted",
            Self::NOT_SUPPORTED => "operation not supported",
            Self::CAPTURE_UNSUPPORTED => "operation not permitted when stream is capturing",
            _ => match runtime_codes::meaning(self.0) {
                Some(known) => known,
                None => return self.drivers_text().unwrap_or_else(|| "unknown error".into()),
            },
        };
        known.into()
    }

    fn drivers_text(self) -> Option<String> {
        type GetText = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        const NAME: &CStr = c"cuGetErrorString";
        let mut text = std::ptr::null();
        // SAFETY: this is the function's signature. It gives a static C string, or NULL.
        unsafe {
            SymbolScope::having(NAME, "libcuda.so")?.function::<GetText>(NAME)?(self.0, &mut text);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }

    /// The error, followed by what the caller knows about its cause.
    pub fn because(self, cause: impl std::fmt::Display) -> Error {
        self.error(format!("{self}: {cause}"))
    }

    /// The error, in the form that THC gave a failed check.
    pub fn at(self, file: &str, line: i32) -> Error {
        self.error(format!("{self} at {file}:{line}"))
    }

    fn error(self, message: String) -> Error {
        let kind = match self {
            Self::OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            Self::CONTEXT_DESTROYED => ErrorKind::State,
            _ => ErrorKind::Driver,
        };
        Error::new(kind, message).with_cuda_code(self.0)
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "cuda runtime error ({}) : {}", self.0, self.meaning())
    }
}

impl From<Code> for Error {
    #[cold]
    fn from(code: Code) -> Self {
        code.error(code.to_string())
    }
}
