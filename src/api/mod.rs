//! The safe interface for Rust programs.

mod callback;
mod device;
mod event;
mod pinned;
mod storage;
mod stream;
mod uses;
mod view;

pub use device::{CurrentDevice, Device};
pub use event::Event;
pub use pinned::PinnedBuffer;
pub use storage::Storage;
pub use stream::{CurrentStream, Stream};
pub use view::{View, ViewMut};

use crate::error::{Error, Result};
use crate::runtime;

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
