//! Tensors of the default state, which is NULL.

use super::checked;
use super::dlpack::{Element, Export, Offer};
use super::memory::DeviceAllocator;
use crate::error::Result;
use std::ffi::{c_int, c_long};

/// One of THC's twelve, and its functions.
pub struct Type {
    pub name: &'static str,
    /// A `THCScalarType`.
    pub scalar: c_int,
    pub element: Element,
    new: unsafe extern "C" fn(usize) -> usize,
    data: unsafe extern "C" fn(usize, usize) -> usize,
    export: unsafe extern "C" fn(usize, usize) -> usize,
    new_storage: unsafe extern "C" fn(usize, usize, isize, &'static DeviceAllocator, usize) -> usize,
}

macro_rules! element_type {
    ($name:literal, $infix:literal, $scalar:literal, $code:literal, $bits:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!("THCuda", $infix, "Tensor_new")]
            fn new(state: usize) -> usize;
            #[link_name = concat!("THCuda", $infix, "Tensor_data")]
            fn data(state: usize, tensor: usize) -> usize;
            #[link_name = concat!("THCuda", $infix, "Tensor_toDLPack")]
            fn export(state: usize, tensor: usize) -> usize;
            #[link_name = concat!("THCuda", $infix, "Storage_newWithDataAndAllocator")]
            fn new_storage(
                state: usize,
                data: usize,
                size: isize,
                table: &'static DeviceAllocator,
                context: usize,
            ) -> usize;
        }
        let element = Element { code: $code, bits: $bits, lanes: 1 };
        Type { name: $name, scalar: $scalar, element, new, data, export, new_storage }
    }};
}

pub static TYPES: [Type; 12] = [
    element_type!("uint8", "Byte", 0, 1, 8),
    element_type!("int8", "Char", 1, 0, 8),
    element_type!("int16", "Short", 2, 0, 16),
    element_type!("int32", "Int", 3, 0, 32),
    element_type!("int64", "Long", 4, 0, 64),
    element_type!("float16", "Half", 5, 2, 16),
    element_type!("float32", "", 6, 2, 32),
    element_type!("float64", "Double", 7, 2, 64),
    element_type!("complex64", "ComplexFloat", 9, 5, 64),
    element_type!("complex128", "ComplexDouble", 10, 5, 128),
    element_type!("bool", "Bool", 11, 6, 8),
    element_type!("bfloat16", "BFloat16", 15, 4, 16),
];

/// The start of a `THLongStorage`, which is all that is read of one that gives a shape.
#[repr(C)]
struct Sizes(*const c_long, isize, [usize; 4]);

unsafe extern "C" {
    fn THC1xTensor_new(
        state: usize,
        scalar: c_int,
        storage: usize,
        offset: isize,
        sizes: &Sizes,
        strides: usize,
    ) -> usize;
    fn THC1xTensor_fromDLPack(state: usize, scalar: c_int, managed: usize) -> usize;
    fn THC1xTensor_nDimension(state: usize, tensor: usize) -> c_int;
    fn THC1xTensor_size(state: usize, tensor: usize, axis: c_int) -> c_long;
    // These answer the same for every type.
    fn THCudaByteTensor_nDimension(state: usize, tensor: usize) -> c_int;
    fn THCudaByteTensor_getDevice(state: usize, tensor: usize) -> c_int;
    fn THCudaByteTensor_free(state: usize, tensor: usize);
    fn THCStorage_free(state: usize, storage: usize);
    fn THCudaHostAlloc(state: usize, bytes: usize) -> usize;
    fn THCudaHostFree(state: usize, address: usize);
}

unsafe extern "C" fn free_pinned(_context: usize, address: usize) -> c_int {
    // SAFETY: only storages of pinned memory have this allocator.
    unsafe { THCudaHostFree(0, address) };
    0
}

static PINNED: DeviceAllocator = DeviceAllocator { malloc: None, realloc: 0, free: Some(free_pinned), rest: [0; 3] };

/// One reference.
pub struct Tensor {
    handle: usize,
    pub kind: &'static Type,
}

impl Tensor {
    /// With no storage, as classic code expects an output.
    pub fn blank(kind: &'static Type) -> Result<Self> {
        // SAFETY: it takes only the state.
        checked(|| unsafe { (kind.new)(0) }).map(|handle| Self { handle, kind })
    }

    pub fn new(kind: &'static Type, sizes: &[c_long]) -> Result<Self> {
        Self::on_storage(kind, 0, sizes)
    }

    /// `bytes` is what `sizes` need.
    pub fn pinned(kind: &'static Type, sizes: &[c_long], bytes: usize) -> Result<Self> {
        let count = (bytes / kind.element.bytes()) as isize;
        // SAFETY: the storage takes the memory, which is as large as it is told, and the tensor retains the storage.
        unsafe {
            let address = checked(|| THCudaHostAlloc(0, bytes))?;
            let storage = checked(|| (kind.new_storage)(0, address, count, &PINNED, 0));
            let storage = storage.inspect_err(|_| THCudaHostFree(0, address))?;
            let tensor = Self::on_storage(kind, storage, sizes);
            THCStorage_free(0, storage);
            tensor
        }
    }

    fn on_storage(kind: &'static Type, storage: usize, sizes: &[c_long]) -> Result<Self> {
        let sizes = Sizes(sizes.as_ptr(), sizes.len() as isize, [0; 4]);
        // SAFETY: the storage is live or NULL, and the sizes outlive the call.
        checked(|| unsafe { THC1xTensor_new(0, kind.scalar, storage, 0, &sizes, 0) })
            .map(|handle| Self { handle, kind })
    }

    /// If it succeeds, the offer's capsule must be marked as used.
    pub fn import(kind: &'static Type, offer: Offer) -> Result<Self> {
        // SAFETY: an offer is a struct that nobody has taken.
        checked(|| unsafe { THC1xTensor_fromDLPack(0, kind.scalar, offer.address()) })
            .map(|handle| Self { handle, kind })
    }

    pub fn export(&self) -> Result<Export> {
        // SAFETY: the handle is live, and the new struct is ours.
        checked(|| unsafe { (self.kind.export)(0, self.handle) }).map(|managed| unsafe { Export::adopt(managed) })
    }

    pub fn handle(&self) -> usize {
        self.handle
    }

    pub fn address(&self) -> Result<usize> {
        // SAFETY: the handle is live.
        checked(|| unsafe { (self.kind.data)(0, self.handle) })
    }

    /// -1 with no storage.
    pub fn device(&self) -> Result<i32> {
        // SAFETY: the handle is live.
        checked(|| unsafe { THCudaByteTensor_getDevice(0, self.handle) })
    }

    /// Those of a blank tensor are none, as in the classic dialect.
    pub fn sizes(&self) -> Result<Vec<c_long>> {
        // SAFETY: the handle is live.
        checked(|| unsafe {
            let rank = THCudaByteTensor_nDimension(0, self.handle).min(THC1xTensor_nDimension(0, self.handle));
            (0..rank).map(|axis| THC1xTensor_size(0, self.handle, axis)).collect()
        })
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // SAFETY: this is our one reference.
        unsafe { THCudaByteTensor_free(0, self.handle) };
    }
}
