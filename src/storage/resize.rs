//! Changing a storage's size.

use super::{FREEMEM, REFCOUNTED, RESIZABLE, Storage};
use crate::allocator::caller::Grant;
use crate::error::{Error, Result};
use crate::scalar::Scalar;
use crate::stream::current;
use crate::{allocator, transfer};
use std::sync::atomic::Ordering::Relaxed;

impl Storage {
    /// Keeps the common prefix, on the current device and stream. A failure changes nothing.
    pub fn resize(&self, bytes: usize) -> Result<()> {
        if !self.has(RESIZABLE) {
            return Err(Error::state("Trying to resize storage that is not resizable"));
        }
        if let pins @ 1.. = self.pins.load(Relaxed) {
            return Err(Error::state(format!(
                "Trying to resize storage that is not resizable: {pins} views or exports point into it"
            )));
        }
        let (allocator, old_data, old_bytes) = (self.allocator(), self.data(), self.bytes());
        let kept_bytes = if old_data == 0 { 0 } else { bytes.min(old_bytes) };
        let old = if kept_bytes == 0 { None } else { Some(self.region(Scalar::Byte, 0, kept_bytes as isize, 2)?) };
        let home = current::home()?;
        let (context, owns) = (home.queue.context, self.has(FREEMEM));
        let without_copy = || {
            let is_in_cache = kept_bytes > 0 && owns && allocator.builtin;
            let address = if is_in_cache { context.cache.resize(old_data, bytes, home.requester()) } else { None };
            address.map(|address| Grant { address, moved: true })
        };
        let first_try = if context.cache.shrink_would_pin_segment(old_bytes, bytes) { None } else { without_copy() };
        let grant = match first_try
            .map_or_else(|| allocator::obtain(allocator, bytes, home, Some((old_data, old_bytes))), Ok)
        {
            Ok(grant) => grant,
            // Looking for memory in vain may have made room.
            Err(error) => without_copy().ok_or(error)?,
        };
        if !grant.moved {
            // Frees the new block if the copy fails.
            let new = Self::describing(Scalar::Byte, grant.address, bytes, allocator, context.device(), Some(context));
            new.flag.store(if bytes > 0 { REFCOUNTED | FREEMEM } else { REFCOUNTED }, Relaxed);
            if let Some(old) = old {
                transfer::copy(&new.region(Scalar::Byte, 0, kept_bytes as isize, 2)?, &old)?;
                let copier = current::resolve(old.context)?;
                // Only our own cache knows to keep the old block until the copy is done.
                if owns && !allocator.builtin && !old.context.cache.record_use(old.block, copier.lane) {
                    copier.synchronize()?;
                }
            }
            new.flag.store(REFCOUNTED, Relaxed);
            if owns && old_data != 0 {
                self.free_data();
            }
        }
        self.point_at(grant.address, bytes, context.device(), Some(context));
        Ok(())
    }
}
