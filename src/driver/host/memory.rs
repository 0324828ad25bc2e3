//! The host backend's memory: anonymous mappings, so that only touched pages cost anything.

use crate::driver::{Code, PAGE_BYTES, Status};
use std::collections::BTreeMap;
use std::ffi::c_void;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MappingKind {
    Device,
    Managed,
    Pinned,
    /// A mapped page of a reserved range.
    Page,
}

#[derive(Clone, Copy)]
pub struct Mapping {
    pub bytes: usize,
    pub kind: MappingKind,
    pub device: usize,
    /// False for a page between its mapping and the grant of access.
    accessible: bool,
}

pub struct Memory {
    capacity_bytes: usize,
    used_bytes: Vec<usize>,
    mappings: BTreeMap<usize, Mapping>,
}

pub fn machine_bytes() -> usize {
    // SAFETY: sysconf has no preconditions.
    let (pages, page_bytes) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    pages.max(1) as usize * page_bytes as usize
}

const FLAGS: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

fn mapped(address: *mut c_void) -> Status<usize> {
    if address == libc::MAP_FAILED { Err(Code::OUT_OF_MEMORY) } else { Ok(address as usize) }
}

fn map(bytes: usize, protection: i32) -> Status<usize> {
    // SAFETY: a mapping at an address of the kernel's choice replaces nothing.
    mapped(unsafe { libc::mmap(std::ptr::null_mut(), bytes, protection, FLAGS, -1, 0) })
}

/// Puts untouched pages in place of what is there.
///
/// # Safety
/// The range lies in one from [`reserve`], and nobody uses it.
unsafe fn replace(address: usize, bytes: usize, protection: i32) -> Status<usize> {
    // SAFETY: by the contract above.
    mapped(unsafe { libc::mmap(address as *mut c_void, bytes, protection, FLAGS | libc::MAP_FIXED, -1, 0) })
}

/// # Safety
/// The range is one of this backend's mappings, and nobody uses it.
pub unsafe fn unmap(address: usize, bytes: usize) {
    // SAFETY: by the contract above.
    unsafe { libc::munmap(address as *mut c_void, bytes) };
}

pub fn reserve(bytes: usize) -> Status<usize> {
    let start = map(bytes.checked_add(PAGE_BYTES).ok_or(Code::OUT_OF_MEMORY)?, libc::PROT_NONE)?;
    let aligned = start.next_multiple_of(PAGE_BYTES);
    // SAFETY: these are the two ends of the mapping just made.
    unsafe {
        unmap(start, aligned - start);
        unmap(aligned + bytes, start + PAGE_BYTES - aligned);
    }
    Ok(aligned)
}

impl Memory {
    pub fn new(devices: usize, capacity_bytes: usize) -> Self {
        Self { capacity_bytes, used_bytes: vec![0; devices], mappings: BTreeMap::new() }
    }

    pub fn free_bytes(&self, device: usize) -> usize {
        self.capacity_bytes - self.used_bytes[device]
    }

    pub fn mapping_count(&self) -> usize {
        self.mappings.len()
    }

    pub fn find(&self, address: usize) -> Option<Mapping> {
        let (start, mapping) = self.mappings.range(..=address).next_back()?;
        (address - start < mapping.bytes).then_some(*mapping)
    }

    fn add(&mut self, mapping: Mapping, place: impl FnOnce() -> Status<usize>) -> Status<usize> {
        let on_device = matches!(mapping.kind, MappingKind::Device | MappingKind::Page);
        if mapping.bytes > if on_device { self.free_bytes(mapping.device) } else { machine_bytes() } {
            return Err(Code::OUT_OF_MEMORY);
        }
        let address = place()?;
        self.used_bytes[mapping.device] += if on_device { mapping.bytes } else { 0 };
        self.mappings.insert(address, mapping);
        Ok(address)
    }

    pub fn allocate(&mut self, bytes: usize, kind: MappingKind, device: usize) -> Status<usize> {
        if bytes == 0 {
            return Err(Code::INVALID_VALUE);
        }
        self.add(Mapping { bytes, kind, device, accessible: true }, || map(bytes, libc::PROT_READ | libc::PROT_WRITE))
    }

    pub fn map_page(&mut self, address: usize, device: usize) -> Status {
        if self.find(address).is_some() {
            return Err(Code::INVALID_VALUE);
        }
        self.add(Mapping { bytes: PAGE_BYTES, kind: MappingKind::Page, device, accessible: false }, || Ok(address))
            .map(drop)
    }

    pub fn grant_access(&mut self, start: usize, bytes: usize) -> Status {
        for address in (start..start + bytes).step_by(PAGE_BYTES) {
            let page = self
                .mappings
                .get_mut(&address)
                .filter(|mapping| mapping.kind == MappingKind::Page)
                .ok_or(Code::INVALID_VALUE)?;
            if !page.accessible {
                // SAFETY: the books have this page, and it could not be used until now.
                unsafe { replace(address, PAGE_BYTES, libc::PROT_READ | libc::PROT_WRITE) }?;
                page.accessible = true;
            }
        }
        Ok(())
    }

    pub fn starts_mapping(&self, address: usize, kinds: &[MappingKind]) -> bool {
        self.mappings.get(&address).is_some_and(|mapping| kinds.contains(&mapping.kind))
    }

    pub fn free(&mut self, address: usize, kinds: &[MappingKind]) -> Status {
        if !self.starts_mapping(address, kinds) {
            return Err(Code::INVALID_VALUE);
        }
        let mapping = self.mappings[&address];
        // SAFETY: the books have this mapping. That it is out of use is trusted: see Note: trusted addresses.
        unsafe {
            if mapping.kind == MappingKind::Page {
                replace(address, PAGE_BYTES, libc::PROT_NONE)?;
            } else {
                unmap(address, mapping.bytes);
            }
        }
        if matches!(mapping.kind, MappingKind::Device | MappingKind::Page) {
            self.used_bytes[mapping.device] -= mapping.bytes;
        }
        self.mappings.remove(&address);
        Ok(())
    }

    /// Mapped pages survive a reset, as on a GPU.
    pub fn reset(&mut self, device: usize) {
        let addresses: Vec<_> =
            self.mappings.iter().filter(|entry| entry.1.device == device).map(|entry| *entry.0).collect();
        for address in addresses {
            let _ = self.free(address, &[MappingKind::Device, MappingKind::Managed, MappingKind::Pinned]);
        }
    }
}
