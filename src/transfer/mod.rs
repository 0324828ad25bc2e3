//! Fills and copies: which stream they run on, and what they must wait for.

mod cpu;
mod pipeline;

pub use cpu::{Direction, copy_pinned, download, host_buffer, host_room, upload};
pub use pipeline::LEAST_BYTES as PIPELINE_BYTES;

use crate::driver::Entered;
use crate::error::{Error, Result};
use crate::memory::{CurrentLane, Lane};
use crate::runtime::context::Context;
use crate::runtime::thread;
use crate::scalar::{Scalar, Value};
use crate::stream::{ResolvedStream, current};
use crate::strided::Strided;

/// Elements in the memory of a live context.
#[derive(Clone)]
pub struct Region {
    pub context: &'static Context,
    pub view: Strided,
    /// An address in the same block. It is usually the block's start, which the allocator finds quickest.
    pub block: usize,
}

impl Region {
    /// The current stream, with the block kept from reuse until the work on it is done.
    fn stream_for_async_work(&self) -> Result<ResolvedStream> {
        let queue = current::resolve(self.context)?;
        self.context.cache.record_use(self.block, queue.lane);
        Ok(queue)
    }
}

/// Dense device memory for one operation on one stream.
struct Temporary {
    context: &'static Context,
    lane: &'static Lane,
    view: Strided,
}

impl Temporary {
    fn new(queue: ResolvedStream, scalar: Scalar, count: usize) -> Result<Self> {
        let address = queue.allocate(count.saturating_mul(scalar.bytes()))?;
        Ok(Self { context: queue.context, lane: queue.lane, view: Strided::dense(address, scalar, count) })
    }

    /// A dense copy of `source`, converted.
    fn packed(_: &Entered, queue: ResolvedStream, scalar: Scalar, source: &Strided) -> Result<Self> {
        let packed = Self::new(queue, scalar, source.count())?;
        queue.driver().copy_elements(&packed.view, source, queue.raw)?;
        Ok(packed)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.context.cache.free(self.view.address, CurrentLane::User(self.lane), thread::shelf(self.context));
    }
}

/// Does not wait.
pub fn fill(target: &Region, value: Value) -> Result<()> {
    let queue = current::resolve(target.context)?;
    let _entered = queue.context.life.enter()?;
    let is_ours = target.context.cache.record_use(target.block, queue.lane);
    Ok(match &target.view {
        view if !view.is_dense() => queue.driver().fill(&view.in_any_order(), value, queue.raw),
        view if is_ours && view.count() == 1 => queue.driver().store(view, value, queue.raw),
        view => queue.driver().fill(view, value, queue.raw),
    }?)
}

/// Converts in row-major order, as if through a temporary. Does not wait.
pub fn copy(target: &Region, source: &Region) -> Result<()> {
    if target.context.device() != source.context.device() {
        return copy_between_devices(target, source);
    }
    if target.view == source.view {
        return Ok(());
    }
    source.stream_for_async_work()?;
    let queue = target.stream_for_async_work()?;
    let entered = queue.context.life.enter()?;
    if !target.view.may_overlap(&source.view) {
        return Ok(queue.driver().copy_elements(&target.view, &source.view, queue.raw)?);
    }
    let packed = Temporary::packed(&entered, queue, target.view.scalar, &source.view)?;
    Ok(queue.driver().copy_elements(&target.view, &packed.view, queue.raw)?)
}

/// Ordered after both devices' current streams, and before their later work.
fn copy_between_devices(target: &Region, source: &Region) -> Result<()> {
    let (to, from) = (target.stream_for_async_work()?, source.stream_for_async_work()?);
    let (driver, scalar, count) = (to.driver(), target.view.scalar, target.view.count());
    for queue in [to, from] {
        if queue.context.life.enter().and_then(|_entered| driver.is_capturing(queue.raw))? {
            return Err(Error::state("a copy between devices cannot be captured into a graph"));
        }
    }
    // Without peer access the driver goes through the host, so a refusal only costs time.
    from.context.enable_peer(to.context)?;
    let landing = if target.view.is_dense() { None } else { Some(Temporary::new(to, scalar, count)?) };
    let entered = from.context.life.enter()?;
    let must_pack = !source.view.is_dense() || source.view.scalar != scalar;
    let packed = if must_pack { Some(Temporary::packed(&entered, from, scalar, &source.view)?) } else { None };
    let address = |temporary: &Option<Temporary>, region: &Region| {
        temporary.as_ref().map_or(&region.view, |own| &own.view).address
    };
    from.wait_for(to)?;
    let ends = ((address(&landing, target), to.context.life.raw), (address(&packed, source), from.context.life.raw));
    driver.copy_peer(ends.0, ends.1, count * scalar.bytes(), from.raw)?;
    // Unordered, the copy could still be writing when the target's memory is used again.
    to.wait_for(from).or_else(|_| from.synchronize())?;
    if let Some(landing) = &landing {
        let _entered = to.context.life.enter()?;
        driver.copy_elements(&target.view, &landing.view, to.raw)?;
    }
    Ok(())
}
