//! cuBLAS and cuSPARSE: finding them, their handles and their errors.

use super::loaded::SymbolScope;
use super::{BesideCaptures, ContextLife, process};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Lock;
use once_cell::sync::OnceCell;
use std::ffi::{CStr, CString, c_int};
use std::mem::transmute;
use std::sync::{Mutex, MutexGuard};

#[derive(Clone, Copy)]
pub enum MathLibrary {
    Blas,
    Sparse,
}

struct LibraryNames {
    /// As in its file name and in THC's messages.
    short: &'static str,
    create: &'static CStr,
    destroy: &'static CStr,
}

/// The sonames to try after the name with no version, which is the toolkit's own choice.
const VERSIONS: [&str; 5] = ["", ".13", ".12", ".11", ".10"];

impl MathLibrary {
    fn names(self) -> LibraryNames {
        match self {
            Self::Blas => LibraryNames { short: "cublas", create: c"cublasCreate_v2", destroy: c"cublasDestroy_v2" },
            Self::Sparse => LibraryNames { short: "cusparse", create: c"cusparseCreate", destroy: c"cusparseDestroy" },
        }
    }

    /// The process's own copy if it has one, because callers pass our handles to that.
    fn scope(self) -> Result<SymbolScope> {
        static SCOPES: [OnceCell<SymbolScope>; 2] = [OnceCell::new(), OnceCell::new()];
        let LibraryNames { short, create, .. } = self.names();
        let load = |version| SymbolScope::load(&CString::new(format!("lib{short}.so{version}")).ok()?).ok()?;
        let find = || {
            SymbolScope::having(create, &format!("lib{short}"))
                .or_else(|| VERSIONS.into_iter().find_map(load))
                .ok_or_else(|| {
                    Error::new(
                        ErrorKind::Driver,
                        format!("lib{short}.so is not loaded, and could not be loaded from the library path"),
                    )
                })
        };
        SCOPES[self as usize].get_or_try_init(find).copied()
    }

    /// A function's address.
    pub(super) fn find(self, symbol: &CStr) -> Result<usize> {
        self.scope()?.find(symbol).ok_or_else(|| {
            let (library, symbol) = (self.names().short, symbol.to_string_lossy());
            Error::new(ErrorKind::Driver, format!("lib{library}.so is too old: it has no {symbol}"))
        })
    }

    /// In THC's words. `place` follows them.
    pub fn error(self, status: c_int, place: impl std::fmt::Display) -> Error {
        let (kind, meaning) = match (self, status) {
            (_, 1) => (ErrorKind::Driver, "library not initialized"),
            (Self::Blas, 3) | (Self::Sparse, 2) => (ErrorKind::OutOfMemory, "resource allocation failed"),
            (Self::Blas, 7) | (Self::Sparse, 3) => {
                (ErrorKind::Argument, "an invalid numeric value was used as an argument")
            }
            (Self::Blas, 8) | (Self::Sparse, 4) => {
                (ErrorKind::Driver, "an absent device architectural feature is required")
            }
            (Self::Blas, 11) | (Self::Sparse, 5) => (ErrorKind::Driver, "an access to GPU memory space failed"),
            (Self::Blas, 13) | (Self::Sparse, 6) => (ErrorKind::Driver, "the GPU program failed to execute"),
            (Self::Blas, 14) | (Self::Sparse, 7) => (ErrorKind::Driver, "an internal operation failed"),
            (Self::Sparse, 8) => (ErrorKind::Driver, "the matrix type is not supported by this function"),
            _ => (ErrorKind::Driver, "unknown error"),
        };
        Error::new(kind, format!("{} runtime error : {meaning} (status {status}) {place}", self.names().short))
    }

    pub(super) fn check(self, status: c_int, function: &CStr) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.error(status, format_args!("in {}", function.to_string_lossy()))) }
    }
}

type CreateHandle = unsafe extern "C" fn(*mut usize) -> c_int;
type DestroyHandle = unsafe extern "C" fn(usize) -> c_int;

/// A `cublasHandle_t` or a `cusparseHandle_t`.
pub struct MathHandle {
    raw: usize,
    life: &'static ContextLife,
    destroy: DestroyHandle,
    turn: Mutex<()>,
}

impl MathHandle {
    pub fn new(library: MathLibrary, entered: &BesideCaptures) -> Result<Self> {
        let names = library.names();
        let mut raw = 0;
        let (create, destroy) = (library.find(names.create)?, library.find(names.destroy)?);
        // SAFETY: both libraries give their two functions these signatures.
        let (status, destroy) =
            unsafe { (transmute::<usize, CreateHandle>(create)(&mut raw), transmute::<usize, DestroyHandle>(destroy)) };
        library.check(status, names.create)?;
        Ok(Self { raw, life: entered.life, destroy, turn: Mutex::new(()) })
    }

    pub fn raw(&self) -> usize {
        self.raw
    }

    /// Threads that share a state share its handles, and a handle has one stream at a time.
    pub(super) fn take_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.hold()
    }
}

impl Drop for MathHandle {
    fn drop(&mut self) {
        // After a reset the handle points into a context that is gone, and destroying it could crash.
        if process::is_running()
            && let Ok(_entered) = self.life.enter_beside_captures()
        {
            // SAFETY: the handle is live, and this is its library's function.
            unsafe { (self.destroy)(self.raw) };
        }
    }
}
