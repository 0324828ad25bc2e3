//! DLPack: its structs, the capsules that carry them, and the table of functions through which a library can skip those.

use super::tensors::TYPES;
use pyo3::exceptions::PyBufferError;
use pyo3::ffi as python;
use pyo3::prelude::*;
use smallvec::SmallVec;
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;
const READ_ONLY: u64 = 1;
const FRESH: &CStr = c"dltensor_versioned";
const USED: &CStr = c"used_dltensor_versioned";

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Element {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

impl Element {
    pub fn bytes(self) -> usize {
        usize::from(self.bits) * usize::from(self.lanes) / 8
    }

    pub fn scalar(self) -> Option<c_int> {
        TYPES.iter().find(|kind| kind.element == self).map(|kind| kind.scalar)
    }

    pub fn unknown(self) -> PyErr {
        PyBufferError::new_err(format!("THC has no type for DLPack's code {} with {} bits", self.code, self.bits))
    }
}

#[repr(C)]
struct DLTensor {
    data: usize,
    device_type: i32,
    device: i32,
    rank: i32,
    element: Element,
    sizes: *const i64,
    strides: *const i64,
    offset_bytes: usize,
}

#[repr(C)]
struct Managed {
    version: [u32; 2],
    manager: usize,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
    flags: u64,
    tensor: DLTensor,
}

/// Where elements lie. It keeps nothing alive.
#[derive(Clone)]
pub struct Array {
    pub address: usize,
    /// `None` for the host.
    pub device: Option<i32>,
    pub element: Element,
    pub sizes: SmallVec<[i64; 4]>,
    pub strides: SmallVec<[i64; 4]>,
    pub is_read_only: bool,
}

/// `None` for the host's memory.
pub fn device_of((device_type, device): (i32, i32)) -> PyResult<Option<i32>> {
    match device_type {
        CPU | CUDA_HOST => Ok(None),
        CUDA | CUDA_MANAGED => Ok(Some(device)),
        _ => Err(PyBufferError::new_err(format!("DLPack's device type {device_type} is neither the host nor CUDA"))),
    }
}

impl DLTensor {
    /// # Safety
    /// Its producer has filled it in, and still holds the sizes and strides.
    unsafe fn read(&self, flags: u64) -> PyResult<Array> {
        // SAFETY: by the contract above.
        let list = |start: *const i64| (0..self.rank as isize).map(|at| unsafe { *start.offset(at) }).collect();
        let sizes: SmallVec<_> = list(self.sizes);
        let contiguous = || (1..=sizes.len()).map(|inner| sizes[inner..].iter().product()).collect();
        // CuPy divides a negative stride by the element's size as if it had no sign.
        let bytes = self.element.bytes().max(1) as i64;
        let signed =
            |strides: SmallVec<[i64; 4]>| strides.iter().map(|stride| stride.wrapping_mul(bytes) / bytes).collect();
        Ok(Array {
            address: self.data.wrapping_add(self.offset_bytes),
            device: device_of((self.device_type, self.device))?,
            element: self.element,
            strides: if self.strides.is_null() { contiguous() } else { signed(list(self.strides)) },
            sizes,
            is_read_only: flags & READ_ONLY != 0,
        })
    }
}

fn contents<T>(capsule: &Bound<PyAny>, name: &CStr) -> Option<*mut T> {
    // SAFETY: the first call takes any object, and makes sure that the second cannot fail.
    unsafe {
        let is_valid = python::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) != 0;
        is_valid.then(|| python::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr()).cast())
    }
}

/// The struct in a versioned capsule that nobody has taken, for as long as that is so.
#[derive(Clone, Copy)]
pub struct Offer(usize);

impl Offer {
    pub fn of(capsule: &Bound<PyAny>) -> PyResult<Self> {
        // SAFETY: the name says what it holds, and every version starts with its number.
        let managed = contents::<Managed>(capsule, FRESH).filter(|managed| unsafe { (**managed).version[0] } == 1);
        let wrong = || PyBufferError::new_err(format!("expected an unused, versioned DLPack capsule, not {capsule:?}"));
        managed.map(|managed| Self(managed as usize)).ok_or_else(wrong)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn array(self) -> PyResult<Array> {
        // SAFETY: the capsule keeps it alive.
        unsafe { (*(self.0 as *const Managed)).tensor.read((*(self.0 as *const Managed)).flags) }
    }
}

pub fn mark_used(capsule: &Bound<PyAny>) {
    // SAFETY: the name lives for ever. Anything but a capsule is refused.
    unsafe { python::PyCapsule_SetName(capsule.as_ptr(), USED.as_ptr()) };
}

/// Of either version. The capsule keeps the memory alive.
pub fn array_in(capsule: &Bound<PyAny>) -> PyResult<Array> {
    match contents::<DLTensor>(capsule, c"dltensor") {
        // SAFETY: the name says that it holds the old struct, which starts so.
        Some(tensor) => unsafe { (*tensor).read(0) },
        None => Offer::of(capsule)?.array(),
    }
}

/// A struct that libTHC has made.
pub struct Export(*mut Managed);

impl Export {
    /// # Safety
    /// It is a versioned struct, and the caller's to give away.
    pub unsafe fn adopt(managed: usize) -> Self {
        Self(managed as *mut Managed)
    }

    pub fn call_it_host_memory(&mut self) {
        // SAFETY: it is ours.
        unsafe { ((*self.0).tensor.device_type, (*self.0).tensor.device) = (CPU, 0) };
    }

    pub fn into_capsule(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        unsafe extern "C" fn delete_unless_taken(capsule: *mut python::PyObject) {
            // SAFETY: Python gives a live capsule, with the GIL. While it has this name, the struct is still its own.
            unsafe {
                if python::PyCapsule_IsValid(capsule, FRESH.as_ptr()) != 0 {
                    drop(Export(python::PyCapsule_GetPointer(capsule, FRESH.as_ptr()).cast()));
                }
            }
        }
        // SAFETY: the name lives for ever, and the result is a new reference or NULL.
        let capsule = unsafe {
            Bound::from_owned_ptr_or_err(
                py,
                python::PyCapsule_New(self.0.cast(), FRESH.as_ptr(), Some(delete_unless_taken)),
            )?
        };
        std::mem::forget(self);
        Ok(capsule)
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        // SAFETY: it is ours, and this is its one release.
        unsafe { (*self.0).deleter.map(|deleter| deleter(self.0)) };
    }
}

/// `DLPackExchangeAPI`.
#[repr(C)]
pub struct Exchange {
    version: [u32; 2],
    unused: [usize; 4],
    describe: Option<unsafe extern "C" fn(*mut python::PyObject, *mut DLTensor) -> c_int>,
    current_stream: unsafe extern "C" fn(i32, i32, *mut usize) -> c_int,
}

impl Exchange {
    /// The array, and its library's current stream if it is on a device. `None` if its type has no such table.
    pub fn describe(object: &Bound<PyAny>) -> PyResult<Option<(Array, usize)>> {
        let py = object.py();
        let capsule = object.get_type().getattr_opt(pyo3::intern!(py, "__dlpack_c_exchange_api__"))?;
        let Some(table) = capsule.and_then(|capsule| contents::<Self>(&capsule, c"dlpack_exchange_api")) else {
            return Ok(None);
        };
        let (mut tensor, mut stream) = (MaybeUninit::uninit(), 0);
        // SAFETY: the table lives as long as the process, and is called as DLPack says: with the GIL, on its own type.
        unsafe {
            let Some(describe) = ((*table).version[0] == 1).then(|| (*table).describe).flatten() else {
                return Ok(None);
            };
            if describe(object.as_ptr(), tensor.as_mut_ptr()) != 0 {
                return Err(PyErr::fetch(py));
            }
            let array = tensor.assume_init().read(0)?;
            if array.device.is_some_and(|device| ((*table).current_stream)(CUDA, device, &mut stream) != 0) {
                return Err(PyErr::fetch(py));
            }
            Ok(Some((array, stream)))
        }
    }
}
