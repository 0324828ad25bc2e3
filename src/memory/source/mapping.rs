//! Putting pages behind a run of addresses.
//!
//! # Note: moved pages
//!
//! Driver 580 mishandles this order of calls: map a page at a new address, unmap an older address of it, and give the new
//! one access. A later `cuMemMap` of the page gives an unknown error, and the host's heap may be corrupted. So a page that
//! has moved can be given no further access, and its move grants it to every device that may ask later.

use crate::config::MAX_DEVICES;
use crate::driver::{BesideCaptures, Code, ContextLife, PAGE_BYTES, Status};
use std::ops::Range;

/// Mapping costs by the page, and hardly by its size.
const LARGEST_PAGE_BYTES: usize = 32 << 20;
/// A page cannot be given back while any block touches it. So where memory is tight, pages stay small.
const LEAST_PAGES_IN_CAPACITY: usize = 1024;

/// What to put at the next addresses.
#[derive(Clone)]
pub enum Page {
    Fresh(usize),
    /// The memory of the page at these addresses, which is then mapped twice.
    Moved(Range<usize>),
}

impl Page {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Fresh(bytes) => *bytes,
            Self::Moved(from) => from.len(),
        }
    }
}

/// Pages for `needed_bytes`. If the next block will start in the last of them, that one is kept small.
pub fn fresh_pages(needed_bytes: usize, capacity_bytes: usize) -> Vec<Page> {
    let page_bytes =
        (capacity_bytes / LEAST_PAGES_IN_CAPACITY).clamp(PAGE_BYTES, LARGEST_PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES;
    let (bytes, body_bytes) = (needed_bytes.next_multiple_of(PAGE_BYTES), needed_bytes / PAGE_BYTES * PAGE_BYTES);
    let sizes =
        std::iter::repeat_n(page_bytes, body_bytes / page_bytes).chain([body_bytes % page_bytes, bytes - body_bytes]);
    sizes.filter(|bytes| *bytes > 0).map(Page::Fresh).collect()
}

/// A set of devices.
#[derive(Clone, Copy, Default)]
pub struct Devices(u64);

impl Devices {
    /// Those that could have peer access to the context's device.
    pub fn able_to_reach(life: &ContextLife) -> Self {
        let can_reach =
            |peer: &usize| *peer != life.device && life.driver.can_access_peer(*peer, life.device) == Ok(true);
        (0..life.driver.device_count()).filter(can_reach).fold(Self::default(), Self::with)
    }

    pub fn has(self, device: usize) -> bool {
        self.0 >> device & 1 == 1
    }

    pub fn with(self, device: usize) -> Self {
        Self(self.0 | 1 << device)
    }

    pub fn without(self, device: usize) -> Self {
        Self(self.0 & !(1 << device))
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..MAX_DEVICES).filter(move |device| self.has(*device))
    }
}

/// Maps all the pages from `address` on, or none. Gives where each lies, and those of `peers` that were given access.
pub fn map(
    entered: &BesideCaptures,
    address: usize,
    pages: &[Page],
    peers: Devices,
) -> Status<(Vec<Range<usize>>, Devices)> {
    let driver = entered.driver();
    let mapped = match map_for_own_device(entered, address, pages) {
        Err(Code::UNKNOWN)
            if pages.iter().all(|page| matches!(page, Page::Fresh(_))) && driver.make_plainer_pages() =>
        {
            map_for_own_device(entered, address, pages)
        }
        other => other,
    }?;
    let bytes = pages.iter().map(Page::bytes).sum();
    let granted = peers.iter().filter(|peer| driver.grant_access(address, bytes, *peer).is_ok());
    Ok((mapped, granted.fold(Devices::default(), Devices::with)))
}

fn map_for_own_device(entered: &BesideCaptures, address: usize, pages: &[Page]) -> Status<Vec<Range<usize>>> {
    let (driver, device) = (entered.driver(), entered.life.device);
    let mut mapped = Vec::new();
    let mut map_all = || {
        let mut end = address;
        for page in pages {
            match page {
                Page::Fresh(bytes) => driver.map_page(end, *bytes, device)?,
                Page::Moved(from) => driver.alias_page(end, from.start, from.len())?,
            }
            mapped.push(end..end + page.bytes());
            end += page.bytes();
        }
        driver.grant_access(address, end - address, device)
    };
    if let Err(code) = map_all() {
        for page in mapped {
            let _ = driver.unmap_page(page.start, page.len());
        }
        return Err(code);
    }
    Ok(mapped)
}
