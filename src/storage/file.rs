//! A storage that starts with a file's contents.

use super::{Storage, byte_count};
use crate::allocator::caller::Allocator;
use crate::error::{Error, ErrorKind, Result};
use crate::handle::Owned;
use crate::scalar::Scalar;
use crate::transfer::host_buffer;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const CHUNK_BYTES: usize = 32 << 20;

impl Storage {
    /// The first `count` elements of the file, or with 0, all of it.
    pub fn from_file(scalar: Scalar, path: &Path, count: isize, allocator: Allocator) -> Result<Owned<Self>> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Io, format!("cannot read {}: {cause}", path.display()))
        };
        let wanted_bytes = byte_count(count, scalar)?;
        // Before opening, which would wait for ever on a pipe.
        let metadata = std::fs::metadata(path).map_err(|cause| failure(&cause))?;
        let (file_bytes, element_bytes) = (metadata.len() as usize, scalar.bytes());
        if !metadata.is_file() {
            return Err(failure(&if metadata.is_dir() { "it is a directory" } else { "it is not a regular file" }));
        } else if file_bytes < wanted_bytes {
            return Err(failure(&format_args!(
                "it is too short: {count} elements need {wanted_bytes} bytes, and it has {file_bytes}"
            )));
        } else if count == 0 && file_bytes % element_bytes != 0 {
            return Err(failure(&format_args!(
                "its {file_bytes} bytes are not a whole number of {element_bytes}-byte elements"
            )));
        }
        let bytes = if count == 0 { file_bytes } else { wanted_bytes };
        let mut file = File::open(path).map_err(|cause| failure(&cause))?;
        let storage = Self::new(scalar, (bytes / element_bytes) as isize, allocator)?;
        let mut buffer = host_buffer(bytes.min(CHUNK_BYTES))?;
        for offset in (0..bytes).step_by(CHUNK_BYTES) {
            let chunk = &mut buffer[..CHUNK_BYTES.min(bytes - offset)];
            file.read_exact(chunk).map_err(|cause| failure(&cause))?;
            storage.write(Scalar::Byte, offset as isize, chunk, Scalar::Byte)?;
        }
        Ok(storage)
    }
}
