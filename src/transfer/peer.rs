//! Copies between devices.

use super::packed;
use crate::allocator::operand::{Region, Work};
use crate::error::{Error, Result};
use crate::runtime;
use crate::scalar::NegativeToByte;
use crate::stream::{ResolvedStream, current};

/// The most pinned memory that a copy through the host takes.
const STAGING_BYTES: usize = 32 << 20;

/// Ordered after both devices' current streams, and before their later work.
pub fn copy(target: &Region, source: &Region, negatives: NegativeToByte) -> Result<()> {
    let (to, from) = (current::resolve(target.context)?, current::resolve(source.context)?);
    for stream in [to, from] {
        if stream.context.life.enter()?.driver().is_capturing(stream.raw)? {
            return Err(Error::state("a copy between devices cannot be captured into a graph"));
        }
    }
    let (scalar, count) = (target.view.scalar, target.view.count());
    let landing = {
        let work = Work::on(to)?;
        work.region(target)?;
        (!target.view.is_dense()).then(|| work.temporary(scalar, count)).transpose()?
    };
    let packed = {
        let work = Work::on(from)?;
        let view = work.region(source)?;
        (!view.is_dense() || view.scalar != scalar).then(|| packed(&work, scalar, view, negatives)).transpose()?
    };
    let dense_target = landing.as_ref().map_or(target, |landing| &landing.region);
    let dense_source = packed.as_ref().map_or(source, |packed| &packed.region);
    if runtime::get()?.may_driver_copy(from.context, to.context)? {
        copy_directly((to, dense_target), (from, dense_source))?;
    } else {
        copy_through_host((to, dense_target), (from, dense_source))?;
    }
    if let Some(landing) = &landing {
        let work = Work::on(to)?;
        work.driver().copy_elements(work.region(target)?, work.region(&landing.region)?, negatives, work.raw())?;
    }
    Ok(())
}

/// A stream, and dense memory of its device.
type End<'a> = (ResolvedStream, &'a Region);

fn copy_directly((to, target): End, (from, source): End) -> Result<()> {
    from.wait_for(to)?;
    let work = Work::on(from)?;
    let target_end = (work.region(target)?.start(), to.context.life.raw);
    let source_end = (work.region(source)?.start(), from.context.life.raw);
    work.driver().copy_peer(target_end, source_end, target.view.span_bytes(), from.raw)?;
    // Unordered, the copy could still be writing when the target is next used.
    to.wait_for(from).or_else(|_| from.synchronize())
}

fn copy_through_host((to, target): End, (from, source): End) -> Result<()> {
    let bytes = target.view.span_bytes();
    let staging = runtime::get()?.pinned.lend(from.context.life, bytes.min(STAGING_BYTES))?;
    for offset in (0..bytes).step_by(STAGING_BYTES) {
        let chunk_bytes = STAGING_BYTES.min(bytes - offset);
        from.wait_for(to)?;
        {
            let work = Work::on(from)?;
            let part = work.region(source)?.start().offset(offset);
            work.driver().copy_bytes(work.operand(staging.address())?, part, chunk_bytes, from.raw)?;
        }
        to.wait_for(from)?;
        let work = Work::on(to)?;
        let part = work.region(target)?.start().offset(offset);
        work.driver().copy_bytes(part, work.operand(staging.address())?, chunk_bytes, to.raw)?;
    }
    from.wait_for(to)
}
