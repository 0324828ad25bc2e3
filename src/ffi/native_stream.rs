//! The one unsafe function of the Rust interface.

use crate::api::Stream;
use crate::error::Result;

impl Stream {
    /// Someone else's `cudaStream_t` on `device`, which is not destroyed with this.
    ///
    /// # Safety
    /// `native` is a live stream, and stays so until every clone is dropped and no thread has it current. A clone that a
    /// callback drops counts until the next call into this crate has returned.
    pub unsafe fn from_native(device: usize, native: usize) -> Result<Self> {
        Self::wrapping(device, native)
    }
}
