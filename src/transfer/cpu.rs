//! Copies between the device and host memory.

use super::{Region, Temporary, pipeline};
use crate::allocator::host_memory;
use crate::driver::Entered;
use crate::error::{Bytes, Error, Result, require};
use crate::scalar::{Scalar, convert};
use crate::stream::{ResolvedStream, current};
use crate::strided::Strided;
use bytemuck::Pod;

/// Without the pipeline, conversions go through a buffer of this many elements.
const CHUNK_ELEMENTS: usize = 1 << 18;

#[derive(Clone, Copy)]
pub enum Direction {
    Upload,
    Download,
}

impl Direction {
    /// Turns the device's and the host's into the target's and the source's, and back.
    pub fn order<T>(self, device: T, host: T) -> (T, T) {
        match self {
            Self::Upload => (device, host),
            Self::Download => (host, device),
        }
    }
}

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

fn element_buffer(count: usize, scalar: Scalar) -> Result<Vec<u8>> {
    host_buffer(count.saturating_mul(scalar.bytes()))
}

/// Copies to or from managed memory that the CPU must keep off, and waits. Waiting for the device first would not do,
/// as another thread may launch a kernel at any time.
fn copy_on_device(
    entered: &Entered,
    queue: ResolvedStream,
    region: &Region,
    host_address: usize,
    layout: &Strided,
    direction: Direction,
) -> Result<()> {
    // A misaligned access would fault the device for good.
    let aligned = host_address.is_multiple_of(layout.scalar.alignment());
    require!(aligned, 2, "misaligned data: {host_address:#x} cannot hold {:?} elements", layout.scalar);
    let managed = Strided { address: host_address, ..layout.clone() };
    let (target, source) = direction.order(&region.view, &managed);
    region.context.cache.record_use(region.block, queue.lane);
    let packed =
        target.may_overlap(source).then(|| Temporary::packed(entered, queue, target.scalar, source)).transpose()?;
    queue.driver().copy_elements(target, packed.as_ref().map_or(source, |packed| &packed.view), queue.raw)?;
    Ok(queue.driver().synchronize_stream(queue.raw)?)
}

/// Copies the elements that `layout` picks from `span`, and waits.
pub fn upload(target: &Region, span: &[u8], layout: &Strided) -> Result<()> {
    let own = current::resolve(target.context)?;
    let entered = own.context.life.enter()?;
    let queue = own.for_waiting();
    queue.announce_wait();
    if queue.driver().is_closed_to_cpu(span.as_ptr() as usize) {
        return copy_on_device(&entered, queue, target, span.as_ptr() as usize, layout, Direction::Upload);
    }
    let mut gathered = Vec::new();
    if !layout.is_dense() {
        queue.driver().synchronize_stream(queue.raw)?;
        gathered = element_buffer(layout.count(), layout.scalar)?;
        layout.gather(span, &mut gathered);
    }
    let source = if layout.is_dense() { span } else { &gathered };
    if target.view.is_dense() {
        return upload_dense(queue, &target.view, source, layout.scalar);
    }
    let landing = Temporary::new(queue, target.view.scalar, target.view.count())?;
    upload_dense(queue, &landing.view, source, layout.scalar)?;
    target.context.cache.record_use(target.block, queue.lane);
    queue.driver().copy_elements(&target.view, &landing.view, queue.raw)?;
    Ok(queue.driver().synchronize_stream(queue.raw)?)
}

fn upload_dense(queue: ResolvedStream, target: &Strided, source: &[u8], from: Scalar) -> Result<()> {
    let (driver, to) = (queue.driver(), target.scalar);
    if pipeline::pays(queue, target, source, from) && pipeline::upload(queue, target, source, from)? {
        return Ok(());
    }
    if to == from {
        return Ok(driver.upload(target.address, source, queue.raw)?);
    }
    // Earlier work on the stream may still be writing the source.
    driver.synchronize_stream(queue.raw)?;
    let mut buffer = element_buffer(target.count().min(CHUNK_ELEMENTS), to)?;
    for (index, chunk) in source.chunks(CHUNK_ELEMENTS * from.bytes()).enumerate() {
        let converted = &mut buffer[..chunk.len() / from.bytes() * to.bytes()];
        convert(converted, to, chunk, from);
        driver.upload(target.address + index * CHUNK_ELEMENTS * to.bytes(), converted, queue.raw)?;
    }
    Ok(())
}

/// Copies into the elements that `layout` picks from `span`, and waits.
pub fn download(span: &mut [u8], layout: &Strided, source: &Region) -> Result<()> {
    let own = current::resolve(source.context)?;
    let entered = own.context.life.enter()?;
    let queue = own.for_waiting();
    queue.announce_wait();
    if queue.driver().is_closed_to_cpu(span.as_ptr() as usize) {
        return copy_on_device(&entered, queue, source, span.as_mut_ptr() as usize, layout, Direction::Download);
    }
    let pack = || {
        source.context.cache.record_use(source.block, queue.lane);
        Temporary::packed(&entered, queue, layout.scalar, &source.view)
    };
    let packed = (!source.view.is_dense()).then(pack).transpose()?;
    let dense = packed.as_ref().map_or(&source.view, |packed| &packed.view);
    if layout.is_dense() {
        return download_dense(queue, span, layout.scalar, dense);
    }
    let mut buffer = element_buffer(layout.count(), layout.scalar)?;
    download_dense(queue, &mut buffer, layout.scalar, dense)?;
    layout.scatter(span, buffer.chunks_exact(layout.scalar.bytes()));
    Ok(())
}

fn download_dense(queue: ResolvedStream, target: &mut [u8], to: Scalar, source: &Strided) -> Result<()> {
    let (driver, from) = (queue.driver(), source.scalar);
    if pipeline::pays(queue, source, target, to) && pipeline::download(queue, target, to, source)? {
        return Ok(());
    }
    if to == from {
        return Ok(driver.download(target, source.address, queue.raw)?);
    }
    let mut buffer = element_buffer(source.count().min(CHUNK_ELEMENTS), from)?;
    for (index, chunk) in target.chunks_mut(CHUNK_ELEMENTS * to.bytes()).enumerate() {
        let fetched = &mut buffer[..chunk.len() / to.bytes() * from.bytes()];
        driver.download(fetched, source.address + index * CHUNK_ELEMENTS * from.bytes(), queue.raw)?;
        convert(chunk, to, fetched, from);
    }
    Ok(())
}

/// Queues a plain copy to or from a dense region. Only with pinned memory does it return early.
pub fn copy_pinned(region: &Region, host_address: usize, direction: Direction) -> Result<()> {
    let queue = region.stream_for_async_work()?;
    let _entered = queue.context.life.enter()?;
    let (target, source) = direction.order(region.view.address, host_address);
    queue.driver().copy_bytes(target, source, region.view.span_bytes(), queue.raw)?;
    host_memory::record_pinned(host_address, queue)
}
