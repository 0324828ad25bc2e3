//! The host backend's memory: anonymous mappings, so that only touched pages cost anything.

use super::placement::Placement;
use crate::driver::{Code, PAGE_BYTES, Status};
use std::collections::{BTreeMap, BTreeSet};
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
    /// Of the memory behind it, which the aliases of a page share.
    pub id: u64,
}

pub struct Memory {
    capacity_bytes: usize,
    used_bytes: Vec<usize>,
    mappings: BTreeMap<usize, Mapping>,
    /// By id: how many more addresses than one a page has.
    aliases: BTreeMap<u64, usize>,
    /// The addresses of aliases that have not been given access yet.
    unfinished_aliases: BTreeSet<usize>,
    last_id: u64,
    pub placement: Placement,
}

fn system_page_bytes() -> usize {
    // SAFETY: sysconf has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn machine_bytes() -> usize {
    // SAFETY: sysconf has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    pages.max(1) as usize * system_page_bytes()
}

const FLAGS: i32 = libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

fn mapped(address: *mut c_void) -> Status<usize> {
    if address == libc::MAP_FAILED { Err(Code::OUT_OF_MEMORY) } else { Ok(address as usize) }
}

/// At `wanted` if that is free, and otherwise where the system chooses.
fn map(wanted: Option<usize>, bytes: usize, protection: i32) -> Status<usize> {
    let map_at = |address: usize, placing: i32| {
        let flags = FLAGS | libc::MAP_PRIVATE | placing;
        // SAFETY: without MAP_FIXED a mapping replaces nothing.
        mapped(unsafe { libc::mmap(address as *mut c_void, bytes, protection, flags, -1, 0) })
    };
    // A mere hint is not enough: some kernels pass it over to align a large mapping.
    wanted.and_then(|address| map_at(address, libc::MAP_FIXED_NOREPLACE).ok()).map_or_else(|| map_at(0, 0), Ok)
}

/// Puts untouched pages in place of what is there.
///
/// # Safety
/// The range lies in one from [`Memory::reserve`], and nobody uses it.
unsafe fn replace(address: usize, bytes: usize, protection: i32, sharing: i32) -> Status<usize> {
    // SAFETY: by the contract above.
    mapped(unsafe { libc::mmap(address as *mut c_void, bytes, protection, FLAGS | sharing | libc::MAP_FIXED, -1, 0) })
}

/// # Safety
/// The range is one of this backend's mappings, and nobody uses it.
unsafe fn unmap(address: usize, bytes: usize) {
    // SAFETY: by the contract above.
    unsafe { libc::munmap(address as *mut c_void, bytes) };
}

impl Memory {
    pub fn new(devices: usize, capacity_bytes: usize) -> Self {
        Self {
            capacity_bytes,
            used_bytes: vec![0; devices],
            mappings: BTreeMap::new(),
            aliases: BTreeMap::new(),
            unfinished_aliases: BTreeSet::new(),
            last_id: 0,
            placement: Placement::default(),
        }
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
        let id = self.next_id();
        let paged_bytes = bytes.checked_next_multiple_of(system_page_bytes()).ok_or(Code::OUT_OF_MEMORY)?;
        let wanted = self.placement.choose(paged_bytes);
        let place = || map(wanted, bytes, libc::PROT_READ | libc::PROT_WRITE);
        let address = self.add(Mapping { bytes, kind, device, id }, place)?;
        self.placement.take(address, paged_bytes);
        Ok(address)
    }

    pub fn reserve(&mut self, bytes: usize) -> Status<usize> {
        let padded_bytes = bytes.checked_add(PAGE_BYTES).ok_or(Code::OUT_OF_MEMORY)?;
        let start = map(self.placement.choose(padded_bytes), padded_bytes, libc::PROT_NONE)?;
        let aligned = start.next_multiple_of(PAGE_BYTES);
        // SAFETY: these are the two ends of the mapping just made.
        unsafe {
            unmap(start, aligned - start);
            unmap(aligned + bytes, start + PAGE_BYTES - aligned);
        }
        self.placement.take(aligned, bytes);
        Ok(aligned)
    }

    /// # Safety
    /// The range is one from [`Self::reserve`], and nobody uses it.
    pub unsafe fn release(&mut self, address: usize, bytes: usize) {
        // SAFETY: by the contract above.
        unsafe { unmap(address, bytes) };
        self.placement.give_back(address);
    }

    fn check_unmapped(&self, address: usize, bytes: usize) -> Status {
        let last = self.mappings.range(..address + bytes).next_back();
        let is_taken = last.is_some_and(|(start, mapping)| start + mapping.bytes > address);
        if is_taken || bytes == 0 || !(address | bytes).is_multiple_of(PAGE_BYTES) {
            Err(Code::INVALID_VALUE)
        } else {
            Ok(())
        }
    }

    /// The page is shared memory, as only that can be mapped at two addresses.
    pub fn map_page(&mut self, address: usize, bytes: usize, device: usize) -> Status {
        self.check_unmapped(address, bytes)?;
        let id = self.next_id();
        // SAFETY: nothing is mapped there. The layers above pass only addresses in a range that they have reserved.
        let place = || unsafe { replace(address, bytes, libc::PROT_NONE, libc::MAP_SHARED) };
        self.add(Mapping { bytes, kind: MappingKind::Page, device, id }, place).map(drop)
    }

    pub fn alias_page(&mut self, address: usize, original: usize, bytes: usize) -> Status {
        self.check_unmapped(address, bytes)?;
        let is_that_page = |page: &&Mapping| page.kind == MappingKind::Page && page.bytes == bytes;
        let page = *self.mappings.get(&original).filter(is_that_page).ok_or(Code::INVALID_VALUE)?;
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: as in `map_page`. With an old size of 0, the original stays.
        mapped(unsafe { libc::mremap(original as *mut c_void, 0, bytes, flags, address as *mut c_void) })
            .map_err(|_| Code::NOT_SUPPORTED)?;
        self.mappings.insert(address, page);
        *self.aliases.entry(page.id).or_default() += 1;
        self.unfinished_aliases.insert(address);
        Ok(())
    }

    pub fn grant_access(&mut self, start: usize, bytes: usize) -> Status {
        let pages = self.mappings.range(start..start + bytes).filter(|(_, page)| page.kind == MappingKind::Page);
        if pages.map(|(_, page)| page.bytes).sum::<usize>() != bytes {
            return Err(Code::INVALID_VALUE);
        }
        self.unfinished_aliases.retain(|address| !(start..start + bytes).contains(address));
        // SAFETY: the books have these pages.
        let failed = unsafe { libc::mprotect(start as *mut c_void, bytes, libc::PROT_READ | libc::PROT_WRITE) } != 0;
        if failed { Err(Code::OUT_OF_MEMORY) } else { Ok(()) }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn starts_mapping(&self, address: usize, kinds: &[MappingKind]) -> bool {
        self.mappings.get(&address).is_some_and(|mapping| kinds.contains(&mapping.kind))
    }

    pub fn free(&mut self, address: usize, kinds: &[MappingKind]) -> Status {
        if !self.starts_mapping(address, kinds) {
            return Err(Code::INVALID_VALUE);
        }
        let mapping = self.mappings[&address];
        self.unfinished_aliases.remove(&address);
        debug_assert!(
            self.unfinished_aliases.iter().all(|alias| self.mappings[alias].id != mapping.id),
            "a page was unmapped in the middle of its move: see Note: moved pages"
        );
        // SAFETY: the books have this mapping. The layers above know that it is out of use.
        unsafe {
            if mapping.kind == MappingKind::Page {
                replace(address, mapping.bytes, libc::PROT_NONE, libc::MAP_PRIVATE)?;
            } else {
                unmap(address, mapping.bytes);
                self.placement.give_back(address);
            }
        }
        if let Some(others) = self.aliases.remove(&mapping.id) {
            if others > 1 {
                self.aliases.insert(mapping.id, others - 1);
            }
        } else if matches!(mapping.kind, MappingKind::Device | MappingKind::Page) {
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
