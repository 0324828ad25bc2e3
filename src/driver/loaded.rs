//! Shared libraries of the process, and their functions. None that is in use is closed, so a function's address
//! stays good.

use object::elf::FileHeader64;
use object::read::elf::FileHeader;
use object::{Endianness, ReadCache};
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

/// A library and those that it depends on, as a place to look for symbols.
#[derive(Clone, Copy)]
pub struct SymbolScope(usize);

impl SymbolScope {
    /// The program, and every library that was not loaded locally.
    pub const GLOBAL: Self = Self(0);

    fn open(name: &CStr, flags: c_int) -> Option<Self> {
        // SAFETY: a library that is not yet loaded is one of NVIDIA's, whose constructors are harmless.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | flags) };
        (!handle.is_null()).then_some(Self(handle as usize))
    }

    /// Loads the library from the library path. `None` when there is no such file. Any other failure gives its reason.
    pub fn load(name: &CStr) -> Result<Option<Self>, String> {
        if let Some(scope) = Self::open(name, 0) {
            return Ok(Some(scope));
        }
        // SAFETY: `strerror` returns a C string, as does `dlerror` after a failure.
        let [reason, absent] = unsafe {
            [libc::dlerror(), libc::strerror(libc::ENOENT)].map(|text| CStr::from_ptr(text).to_string_lossy())
        };
        // The loader gives no error number, only its text, in the program's language. Another name in front is a file
        // that this one needs.
        let is_absent = reason.starts_with(&format!("{}: ", name.to_string_lossy())) && reason.ends_with(&*absent);
        if is_absent { Ok(None) } else { Err(reason.into_owned()) }
    }

    /// # Safety
    /// It came from `load`, and none of its functions is called again.
    pub unsafe fn close(self) {
        // SAFETY: by the contract above.
        unsafe { libc::dlclose(self.0 as *mut c_void) };
    }

    /// The library that holds this code or constant.
    pub fn around(address: usize) -> Option<Self> {
        Self::reopen(address, 0)
    }

    /// Keeps the library that holds this code mapped after a `dlclose`.
    pub fn keep_loaded(address: usize) {
        Self::reopen(address, libc::RTLD_NODELETE);
    }

    fn reopen(address: usize, flags: c_int) -> Option<Self> {
        // SAFETY: `dladdr` only compares the address. If it succeeds, the name is a C string.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address as *const c_void, &mut found) == 0 || found.dli_fname.is_null() {
                return None;
            }
            Self::open(CStr::from_ptr(found.dli_fname), libc::RTLD_NOLOAD | flags)
        }
    }

    /// Where the process has `symbol`: globally, or else in a library of any version whose file name starts so.
    pub fn having(symbol: &CStr, file_start: &str) -> Option<Self> {
        if Self::GLOBAL.find(symbol).is_some() {
            return Some(Self::GLOBAL);
        }
        let has_name = |path: &CString| {
            path.to_bytes()
                .rsplit(|byte| *byte == b'/')
                .next()
                .is_some_and(|file| file.starts_with(file_start.as_bytes()))
        };
        let mut scopes =
            loaded_paths().into_iter().filter(has_name).filter_map(|path| Self::open(&path, libc::RTLD_NOLOAD));
        scopes.find(|scope| scope.find(symbol).is_some())
    }

    /// The symbol's address.
    pub fn find(self, symbol: &CStr) -> Option<usize> {
        // SAFETY: the scope is an open library, or `RTLD_DEFAULT`.
        let address = unsafe { libc::dlsym(self.0 as *mut c_void, symbol.as_ptr()) };
        (!address.is_null()).then_some(address as usize)
    }

    /// # Safety
    /// `Function` is a function pointer with the symbol's signature.
    pub unsafe fn function<Function: Copy>(self, symbol: &CStr) -> Option<Function> {
        const { assert!(size_of::<Function>() == size_of::<usize>()) };
        // SAFETY: by the contract above.
        self.find(symbol).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }
}

/// Whether nvcc has put kernels into the program, or into a library that it has loaded.
pub fn has_cuda_kernels() -> bool {
    let has_kernels = |path: &CString| {
        // The program itself has no name in the list.
        let path = if path.is_empty() { OsStr::new("/proc/self/exe") } else { OsStr::from_bytes(path.to_bytes()) };
        let contents = ReadCache::new(File::open(path).ok()?);
        let header = FileHeader64::<Endianness>::parse(&contents).ok()?;
        let order = header.endian().ok()?;
        header.sections(order, &contents).ok()?.section_by_name(order, b".nv_fatbin").map(drop)
    };
    loaded_paths().iter().any(|path| has_kernels(path).is_some())
}

fn loaded_paths() -> Vec<CString> {
    unsafe extern "C" fn note(library: *mut libc::dl_phdr_info, _bytes: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a library with a C string for its name, and the list from below.
        unsafe { (*paths.cast::<Vec<CString>>()).push(CStr::from_ptr((*library).dlpi_name).into()) };
        0
    }
    let mut paths = Vec::new();
    // SAFETY: `note` takes this list.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut paths).cast()) };
    paths
}
