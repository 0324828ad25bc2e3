//! Changing a storage's size.

use super::{FREEMEM, REFCOUNTED, RESIZABLE, Storage};
use crate::allocator::caller::{self, Grant, OldBlock};
use crate::allocator::operand::{Owner, Work};
use crate::error::{Error, Result};
use crate::scalar::{NegativeToByte, Scalar};
use crate::stream::current;
use crate::{allocator, transfer};
use std::sync::atomic::Ordering::Relaxed;

impl Storage {
    /// Keeps the common prefix, on the current device and stream. A failure changes nothing.
    pub fn resize(&self, bytes: usize) -> Result<()> {
        let (allocator, storage) = (self.allocator(), std::ptr::from_ref(self) as usize);
        if !allocator.is_builtin() && caller::was_reallocated(storage, bytes) {
            return Ok(());
        }
        if !self.has(RESIZABLE) {
            return Err(Error::state("Trying to resize storage that is not resizable"));
        }
        if let pins @ 1.. = self.pins.load(Relaxed) {
            return Err(Error::state(format!(
                "Trying to resize storage that is not resizable: {pins} views or exports point into it"
            )));
        }
        let (old_data, old_bytes) = (self.data(), self.bytes());
        let kept_bytes = if old_data == 0 { 0 } else { bytes.min(old_bytes) };
        let old = if kept_bytes == 0 { None } else { Some(self.region(Scalar::Byte, 0, kept_bytes as isize, 2)?) };
        let home = current::home()?;
        let (context, owns) = (home.stream.context, self.has(FREEMEM));
        let without_copy = |may_move| {
            let is_in_cache = kept_bytes > 0 && owns && allocator.is_builtin();
            let address =
                if is_in_cache { context.cache.resize(old_data, bytes, home.requester(), may_move) } else { None };
            address.map(|address| Grant { address, context })
        };
        if !context.cache.shrink_would_pin_segment(old_bytes, bytes)
            && let Some(grant) = without_copy(false)
        {
            self.take_block(grant, bytes);
            return Ok(());
        }
        let old_block = OldBlock { address: old_data, bytes: old_bytes, storage };
        let grant = match allocator::obtain(allocator, bytes, home, Some(old_block)) {
            Ok(grant) => grant,
            // With no room for a copy, its pages may still move.
            Err(error) => return without_copy(true).map(|grant| self.take_block(grant, bytes)).ok_or(error),
        };
        // Frees the new block if the copy fails.
        let new = Self::describing(
            Scalar::Byte,
            grant.address,
            bytes,
            allocator,
            grant.context.device(),
            Some(grant.context),
        );
        new.flag.store(if bytes > 0 { REFCOUNTED | FREEMEM } else { REFCOUNTED }, Relaxed);
        if let Some(old) = old {
            transfer::copy(&new.region(Scalar::Byte, 0, kept_bytes as isize, 2)?, &old, NegativeToByte::Wraps)?;
            if owns && !allocator.is_builtin() {
                let work = Work::on(current::resolve(old.context)?)?;
                work.region(&old)?;
                // Only our own cache knows to keep the old block until the copy is done.
                if work.owner() != Owner::Cache {
                    work.stream.synchronize()?;
                }
            }
        }
        new.flag.store(REFCOUNTED, Relaxed);
        if owns && old_data != 0 {
            self.free_data();
        }
        self.take_block(grant, bytes);
        Ok(())
    }

    /// The old block must have been dealt with.
    pub fn take_block(&self, Grant { address, context }: Grant, bytes: usize) {
        self.point_at(address, bytes, context.device(), Some(context));
        self.count_for_collector();
    }
}
