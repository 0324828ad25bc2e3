//! cuBLAS and cuSPARSE: finding them, their handles and their errors.

use super::loaded::SymbolScope;
use super::{BesideCaptures, ContextLife, process};
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Lock;
use once_cell::sync::OnceCell;
use std::ffi::{CStr, CString, c_int};
use std::mem::transmute;
use std::sync::{Mutex, MutexGuard};

#[derive(Clone, Copy, PartialEq, Eq)]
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

/// The sonames to try. The one with no version is the toolkit's own choice.
const VERSIONS: [&str; 5] = ["", ".13", ".12", ".11", ".10"];

impl MathLibrary {
    fn names(self) -> LibraryNames {
        match self {
            Self::Blas => LibraryNames { short: "cublas", create: c"cublasCreate_v2", destroy: c"cublasDestroy_v2" },
            Self::Sparse => LibraryNames { short: "cusparse", create: c"cusparseCreate", destroy: c"cusparseDestroy" },
        }
    }

    fn chosen(self) -> &'static OnceCell<SymbolScope> {
        static SCOPES: [OnceCell<SymbolScope>; 2] = [OnceCell::new(), OnceCell::new()];
        &SCOPES[self as usize]
    }

    /// The first handle chooses the library: the process's own copy if it has one, because callers pass our handles to
    /// that.
    fn new_handle(self) -> Result<(usize, DestroyHandle)> {
        let (LibraryNames { short, create, .. }, mut first) = (self.names(), None);
        let scope = self.chosen().get_or_try_init(|| match SymbolScope::having(create, &format!("lib{short}")) {
            Some(own) => Ok(own),
            None => {
                let (scope, handle) = self.load()?;
                first = Some(handle);
                Ok::<_, Error>(scope)
            }
        })?;
        first.map_or_else(|| self.create_handle(*scope), Ok)
    }

    /// The first on the library path that can make a handle, and that handle. One that is newer than the driver cannot.
    fn load(self) -> Result<(SymbolScope, (usize, DestroyHandle))> {
        let (short, mut refusal) = (self.names().short, None);
        for version in VERSIONS {
            let name = CString::new(format!("lib{short}.so{version}")).expect("no NUL");
            let Ok(Some(scope)) = SymbolScope::load(&name) else { continue };
            match self.create_handle(scope) {
                Ok(handle) => return Ok((scope, handle)),
                Err(error) => refusal.get_or_insert(error),
            };
            // SAFETY: nothing of it is in use. Left open, it would pass for the process's own copy.
            unsafe { scope.close() };
        }
        let absent = || format!("lib{short}.so is not loaded, and could not be loaded from the library path");
        Err(refusal.unwrap_or_else(|| Error::new(ErrorKind::Driver, absent())))
    }

    fn create_handle(self, scope: SymbolScope) -> Result<(usize, DestroyHandle)> {
        let (names, mut handle) = (self.names(), 0);
        let (create, destroy) = (self.find_in(scope, names.create)?, self.find_in(scope, names.destroy)?);
        // SAFETY: both libraries give their two functions these signatures.
        let (status, destroy) = unsafe {
            (transmute::<usize, CreateHandle>(create)(&mut handle), transmute::<usize, DestroyHandle>(destroy))
        };
        self.check(status, names.create).map(|()| (handle, destroy))
    }

    /// A function's address, once there is a handle.
    pub(super) fn find(self, symbol: &CStr) -> Result<usize> {
        self.find_in(*self.chosen().get().expect("a handle has been made"), symbol)
    }

    fn find_in(self, scope: SymbolScope, symbol: &CStr) -> Result<usize> {
        scope.find(symbol).ok_or_else(|| {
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
        let (raw, destroy) = library.new_handle()?;
        Ok(Self { raw, life: entered.life, destroy, turn: Mutex::new(()) })
    }

    pub fn raw(&self) -> usize {
        self.raw
    }

    /// Undoes what its last user may have set. 0 is the default of each setting.
    pub fn reset_settings(&self, library: MathLibrary, _entered: &BesideCaptures) -> Result<()> {
        let setters: &[&CStr] = match library {
            MathLibrary::Blas => {
                &[c"cublasSetStream_v2", c"cublasSetPointerMode_v2", c"cublasSetAtomicsMode", c"cublasSetMathMode"]
            }
            MathLibrary::Sparse => &[c"cusparseSetStream", c"cusparseSetPointerMode"],
        };
        for setter in setters {
            let address = library.find(setter)?;
            // SAFETY: each takes the handle, and a value that fits one register.
            let status =
                unsafe { transmute::<usize, unsafe extern "C" fn(usize, usize) -> c_int>(address)(self.raw, 0) };
            library.check(status, setter)?;
        }
        Ok(())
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
