//! Tensors to and from DLPack's versioned struct, without a copy.

use super::types::{THCDeviceAllocator, cudaError_t};
use crate::allocator::caller::Allocator;
use crate::error::{Result, require};
use crate::ffi::boundary::call::{NO_STATE, freeing};
use crate::ffi::boundary::pointers::{null, slice};
use crate::handle::Owned;
use crate::runtime;
use crate::scalar::Scalar;
use crate::storage::{REFCOUNTED, Storage};
use crate::strided::MAX_DIMS;
use crate::tensor::{Dialect, Shape, Sizes, Supply, Tensor, View};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;
const READ_ONLY: u64 = 1;

#[repr(C)]
pub struct DLManagedTensorVersioned {
    version: [u32; 2],
    manager: *mut c_void,
    deleter: Option<unsafe extern "C-unwind" fn(*mut DLManagedTensorVersioned)>,
    flags: u64,
    data: *mut c_void,
    device_type: i32,
    device: i32,
    rank: i32,
    element: DLDataType,
    sizes: *const i64,
    strides: *const i64,
    offset_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct DLDataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

fn element(scalar: Scalar) -> DLDataType {
    let code = match scalar {
        Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long => 0,
        Scalar::Byte => 1,
        Scalar::Half | Scalar::Float | Scalar::Double => 2,
        Scalar::BFloat16 => 4,
        Scalar::ComplexFloat | Scalar::ComplexDouble => 5,
        Scalar::Bool => 6,
    };
    DLDataType { code, bits: 8 * scalar.bytes() as u8, lanes: 1 }
}

/// The host backend's memory is the CPU's.
fn own_device_type() -> Result<i32> {
    Ok(if runtime::get()?.host_backend.is_some() { CPU } else { CUDA })
}

#[repr(C)]
struct Export {
    managed: DLManagedTensorVersioned,
    storage: Option<Owned<Storage>>,
    sizes: Vec<i64>,
    strides: Vec<i64>,
}

pub fn export(view: View, scalar: Scalar) -> Result<*mut DLManagedTensorVersioned> {
    unsafe extern "C-unwind" fn delete(managed: *mut DLManagedTensorVersioned) {
        freeing("a DLPack deleter", NO_STATE, || {
            if !managed.is_null()
                && let Some(storage) = Box::from_raw(managed.cast::<Export>()).storage
            {
                storage.unpin();
            }
            Ok(())
        })
    }
    let (region, device_type) = (view.region(scalar)?, own_device_type()?);
    let device = match &region {
        Some(region) => region.context.device(),
        None => runtime::get()?.current_device()?.0,
    };
    // DLPack's rules for shapes are those of the 1.x dialect.
    let shape = view.shape.clone().seen_by(Dialect::PyTorch1x);
    let (sizes, strides) = (shape.sizes().to_vec(), shape.strides().to_vec());
    let managed = DLManagedTensorVersioned {
        version: [1, 0],
        manager: null_mut(),
        deleter: Some(delete),
        flags: 0,
        data: region.as_ref().map_or(0, |region| region.view.address) as *mut c_void,
        device_type,
        // DLPack has one CPU, whichever of the host backend's devices this is.
        device: if device_type == CPU { 0 } else { device as i32 },
        rank: sizes.len() as i32,
        element: element(scalar),
        sizes: sizes.as_ptr(),
        strides: strides.as_ptr(),
        offset_bytes: 0,
    };
    let storage = if region.is_some() { view.storage.map(Owned::share) } else { None };
    if let Some(storage) = &storage {
        storage.pin();
    }
    Ok(Box::into_raw(Box::new(Export { managed, storage, sizes, strides })).cast())
}

/// The allocator of an imported storage. Its context is the producer's struct.
static mut IMPORTED: THCDeviceAllocator = THCDeviceAllocator {
    malloc: None,
    realloc: None,
    free: Some(give_back),
    empty_cache: None,
    cache_info: None,
    state: null_mut(),
};

crate::sync::lasting_local! {
    /// The imports whose deleters are due, and how many deleters this thread is inside of.
    static DUE: (ManuallyDrop<RefCell<Vec<*mut DLManagedTensorVersioned>>>, Cell<u32>) =
        (ManuallyDrop::new(RefCell::new(Vec::new())), Cell::new(0));
}

/// A deleter may free an earlier import, and so on down a long chain. Beyond this depth they run in turn, to spare the
/// stack.
const MOST_NESTED_DELETERS: u32 = 16;

unsafe extern "C-unwind" fn give_back(managed: *mut c_void, _data: *mut c_void) -> cudaError_t {
    DUE.with(|(due, depth)| {
        due.borrow_mut().push(managed.cast());
        let (outer, next) = (depth.get(), || due.borrow_mut().pop());
        if outer < MOST_NESTED_DELETERS {
            depth.set(outer + 1);
            while let Some(managed) = next() {
                (*managed).deleter.into_iter().for_each(|deleter| deleter(managed));
            }
            depth.set(outer);
            // Nothing would free the list's memory when the thread ends.
            due.take();
        }
    });
    0
}

/// Takes ownership only if it succeeds.
pub unsafe fn import(
    dialect: Dialect,
    pointer: *mut DLManagedTensorVersioned,
    supply: Supply,
) -> Result<Owned<Tensor>> {
    let (managed, scalar) = (pointer.as_ref().ok_or_else(|| null("DLPack tensor", 1))?, supply.scalar);
    require!(
        managed.version[0] == 1,
        1,
        "unsupported DLPack version: {}.{} is not 1.x",
        managed.version[0],
        managed.version[1]
    );
    require!(
        managed.element == element(scalar),
        1,
        "the DLPack tensor's type, {:?}, is not {scalar:?}",
        managed.element
    );
    require!(
        managed.flags & READ_ONLY == 0,
        1,
        "the DLPack tensor is read-only, which a THC tensor cannot be: copy it first"
    );
    let (own_type, device_type, rank) = (own_device_type()?, managed.device_type, managed.rank);
    let reachable = device_type == own_type || (own_type, device_type) == (CUDA, CUDA_MANAGED);
    require!(reachable, 1, "the DLPack tensor is on device type {device_type}, and this backend needs type {own_type}");
    require!((0..=MAX_DIMS as i32).contains(&rank), 1, "too many dimensions: {rank} is not in [0, {MAX_DIMS}]");

    let sizes = slice(managed.sizes, rank as isize, "DLPack tensor's shape", 1)?;
    let has_strides = rank > 0 && !managed.strides.is_null();
    let strides = if has_strides { Some(slice(managed.strides, rank as isize, "strides", 1)?) } else { None };
    require!(sizes.iter().all(|size| *size >= 0), 1, "invalid size: the DLPack tensor is {}", Sizes(sizes));
    if let Some(strides) = strides {
        let runs_backwards = strides.iter().zip(sizes).any(|(stride, size)| *stride < 0 && *size > 1);
        require!(!runs_backwards, 1, "a THC tensor cannot have negative strides: {}", Sizes(strides));
    }
    // The classic dialect has no scalars, and only one empty shape.
    let sizes = match dialect {
        Dialect::Classic if rank == 0 => &[1],
        Dialect::Classic if sizes.contains(&0) => &[][..],
        _ => sizes,
    };
    let shape = Shape::default().resized(dialect, sizes, strides)?;

    let data =
        if managed.data.is_null() { 0 } else { (managed.data as usize).wrapping_add(managed.offset_bytes as usize) };
    let device = device_of_import(managed, data)?;
    let allocator = Allocator::new(&raw const IMPORTED as usize, pointer as usize, None);
    let storage = Storage::adopting(scalar, data, shape.measure()?.needed as isize, allocator, Some(device))?;
    // Without FREEMEM for now, so that a failure does not call the deleter.
    storage.flag.store(REFCOUNTED, Relaxed);
    let tensor = Tensor::new(View { storage: Some(storage.object()), shape }, supply)?;
    storage.start_import(device_type != CPU);
    Ok(tensor)
}

/// DLPack gives managed memory and the CPU's the number 0, whichever device they belong to.
fn device_of_import(managed: &DLManagedTensorVersioned, data: usize) -> Result<usize> {
    let runtime = runtime::get()?;
    let named = runtime.device(managed.device)?.index;
    match (managed.device_type, runtime.driver.device_of(data)) {
        (CPU | CUDA_MANAGED, Some(owner)) => Ok(owner),
        (CUDA_MANAGED, None) => Ok(runtime.current_device()?.0),
        _ => Ok(named),
    }
}
