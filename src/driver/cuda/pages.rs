//! Address ranges, and the pages that are mapped in them.

use super::Cuda;
use super::entry_points::call;
use crate::driver::{PAGE_BYTES, Status};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use std::ffi::c_int;

fn location(device: usize) -> sys::CUmemLocation {
    sys::CUmemLocation { type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id: device as c_int }
}

/// Where the device allows, pages can be registered with a network card, as `cuMemAlloc`'s memory can.
fn properties(cuda: &Cuda, device: usize) -> Status<sys::CUmemAllocationProp> {
    // SAFETY: zero is a valid value of every field: "invalid", "none" or NULL.
    let mut properties: sys::CUmemAllocationProp = unsafe { std::mem::zeroed() };
    properties.type_ = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = location(device);
    let rdma = cuda.attribute(Attribute::CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED, device)?;
    properties.allocFlags.gpuDirectRDMACapable = (rdma != 0).into();
    Ok(properties)
}

pub fn are_supported(cuda: &Cuda, device: usize) -> Status<bool> {
    if cuda.attribute(Attribute::CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED, device)? == 0 {
        return Ok(false);
    }
    let (properties, minimum) = (properties(cuda, device)?, 0);
    let unit = call!(cuda.entry_points, cuMemGetAllocationGranularity(&mut unit, &properties, minimum) => unit)?;
    Ok(PAGE_BYTES.is_multiple_of(unit))
}

pub fn reserve_addresses(cuda: &Cuda, bytes: usize) -> Status<usize> {
    call!(cuda.entry_points, cuMemAddressReserve(&mut address, bytes, PAGE_BYTES, 0, 0) => address)
}

pub fn release_addresses(cuda: &Cuda, address: usize, bytes: usize) -> Status {
    call!(cuda.entry_points, cuMemAddressFree(address, bytes))
}

pub fn map(cuda: &Cuda, address: usize, bytes: usize, device: usize) -> Status {
    let properties = properties(cuda, device)?;
    let page = call!(cuda.entry_points, cuMemCreate(&mut page, bytes, &properties, 0) => page)?;
    map_and_release(cuda, address, bytes, page)
}

pub fn alias(cuda: &Cuda, address: usize, original: usize, bytes: usize) -> Status {
    let page = call!(cuda.entry_points, cuMemRetainAllocationHandle(&mut page, original) => page)?;
    map_and_release(cuda, address, bytes, page)
}

/// The mapping keeps the page alive, so unmapping alone frees it.
fn map_and_release(cuda: &Cuda, address: usize, bytes: usize, page: u64) -> Status {
    let mapped = call!(cuda.entry_points, cuMemMap(address, bytes, 0, page, 0));
    let _ = call!(cuda.entry_points, cuMemRelease(page));
    mapped
}

pub fn grant_access(cuda: &Cuda, address: usize, bytes: usize, device: usize) -> Status {
    let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    let access = sys::CUmemAccessDesc { location: location(device), flags };
    call!(cuda.entry_points, cuMemSetAccess(address, bytes, &access, 1))
}

pub fn unmap(cuda: &Cuda, address: usize, bytes: usize) -> Status {
    call!(cuda.entry_points, cuMemUnmap(address, bytes))
}
