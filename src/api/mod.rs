//! The safe interface for Rust programs.

mod callback;
mod device;
mod event;
mod pinned;
mod plain;
mod storage;
mod stream;
mod uses;
mod view;

pub use device::{CurrentDevice, Device};
pub use event::Event;
pub use pinned::{PinnedBuffer, PinnedView, PinnedViewMut};
pub use storage::Storage;
pub use stream::{CurrentStream, Stream};
pub use view::{View, ViewMut};

use crate::error::{Error, Result, require};
use crate::runtime;
use std::ops::{Bound, Range, RangeBounds};

/// `"cuda"`, or `"host"` where ordinary memory stands in for a GPU.
pub fn backend() -> Result<&'static str> {
    runtime::kernels::note_caller(false);
    Ok(runtime::get()?.backend_name().to_str().unwrap_or_default())
}

fn number(device: usize) -> i32 {
    i32::try_from(device).unwrap_or(i32::MAX)
}

fn signed(count: usize) -> Result<isize> {
    isize::try_from(count).map_err(|_| Error::argument(2, format!("invalid size: {count} overflows")))
}

fn within(range: impl RangeBounds<usize>, size: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(first) => *first,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(end) => *end,
        Bound::Unbounded => size,
    };
    require!(start <= end && end <= size, 2, "index out of bounds: {start}..{end} is not a range in 0..{size}");
    Ok(start..end)
}
