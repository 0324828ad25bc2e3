//! Putting pages behind a run of addresses.

use crate::driver::{BesideCaptures, PAGE_BYTES, Status};
use std::ops::Range;

/// Mapping costs by the page, and hardly by its size.
pub const LARGEST_PAGE_BYTES: usize = 32 << 20;
/// A page cannot be given back while any block touches it. So where memory is tight, pages stay small.
const LEAST_PAGES_IN_CAPACITY: usize = 1024;

/// What to put at the next addresses.
#[derive(Clone, PartialEq, Eq)]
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

/// Cuts a multiple of `PAGE_BYTES` into pages. With `shares_end`, the next block will start in the last of them, so
/// that one is kept small.
pub fn fresh_pages(bytes: usize, shares_end: bool, capacity_bytes: usize) -> Vec<Page> {
    let page_bytes =
        (capacity_bytes / LEAST_PAGES_IN_CAPACITY).clamp(PAGE_BYTES, LARGEST_PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES;
    let body_bytes = if shares_end { bytes.saturating_sub(PAGE_BYTES) } else { bytes };
    let sizes =
        std::iter::repeat_n(page_bytes, body_bytes / page_bytes).chain([body_bytes % page_bytes, bytes - body_bytes]);
    sizes.filter(|bytes| *bytes > 0).map(Page::Fresh).collect()
}

/// Maps all the pages from `address` on, for this device and its `peers`, or none. Gives where each lies.
pub fn map(entered: &BesideCaptures, address: usize, pages: &[Page], peers: &[usize]) -> Status<Vec<Range<usize>>> {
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
        [device].iter().chain(peers).try_for_each(|user| driver.grant_access(address, end - address, *user))
    };
    match map_all() {
        Ok(()) => Ok(mapped),
        Err(code) => {
            unmap_all(entered, &mapped);
            Err(code)
        }
    }
}

/// Undoes [`map`], where no work has used the pages.
pub fn unmap_all(entered: &BesideCaptures, pages: &[Range<usize>]) {
    for page in pages {
        let _ = entered.driver().unmap_page(page.start, page.len());
    }
}
