//! Host memory that may be refused.

use crate::error::{Bytes, Error, Result};
use bytemuck::Pod;

/// Empty, with room for `count` items. For any size that follows the caller's input, as `vec!` and `collect` abort
/// the process when memory is short.
pub fn host_room<T>(count: usize) -> Result<Vec<T>> {
    let (mut room, bytes) = (Vec::new(), count.saturating_mul(size_of::<T>()));
    room.try_reserve_exact(count)
        .map_err(|_| Error::out_of_memory(format_args!("requested {} of host memory", Bytes(bytes))))?;
    Ok(room)
}

/// As [`host_room`], and filled with zeros.
pub fn host_buffer<T: Pod>(count: usize) -> Result<Vec<T>> {
    let mut buffer = host_room(count)?;
    buffer.resize(count, T::zeroed());
    Ok(buffer)
}
