//! Copies between the device and host memory.

use super::{copy_on, in_order_of_current_device, other_device_of_legacy_caller, packed, pipeline};
use crate::allocator::operand::{Region, Work};
use crate::driver::Operand;
use crate::error::{Bytes, Error, Result, require};
use crate::runtime::device;
use crate::scalar::NegativeToByte::Wraps;
use crate::scalar::{Scalar, convert};
use crate::stream::current;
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

/// Runs a copy between `region` and the host, which waits.
fn waiting(region: &Region, copy: impl FnOnce(&Work) -> Result<()>) -> Result<()> {
    if let Some(callers) = other_device_of_legacy_caller(region.context) {
        current::resolve(callers)?.follow_null_stream()?;
    }
    in_order_of_current_device(region.context, || {
        let stream = current::resolve(region.context)?;
        let entered = device::enter(stream.context)?;
        Work::waiting(stream.follow_null_stream()?, entered, copy)
    })
}

/// Copies to or from managed memory that the CPU must keep off, and waits. Waiting for the device first would not do,
/// as another thread may launch a kernel at any time.
fn copy_on_device(
    work: &Work,
    region: &Region,
    host_address: usize,
    layout: &Strided,
    direction: Direction,
) -> Result<()> {
    // A misaligned access would fault the device for good.
    let aligned = host_address.is_multiple_of(layout.scalar.alignment());
    require!(aligned, 2, "misaligned data: {host_address:#x} cannot hold {:?} elements", layout.scalar);
    let view = Strided { address: host_address, ..layout.clone() };
    let managed = Region { context: region.context, view, block: host_address };
    let (target, source) = direction.order(work.region(region)?, work.region(&managed)?);
    copy_on(work, target, source, Wraps)?;
    Ok(work.driver().synchronize_stream(work.raw())?)
}

/// Copies the elements that `layout` picks from `span`, and waits.
pub fn upload(target: &Region, span: &[u8], layout: &Strided) -> Result<()> {
    waiting(target, |work| {
        let driver = work.driver();
        if driver.is_closed_to_cpu(span.as_ptr() as usize) {
            return copy_on_device(work, target, span.as_ptr() as usize, layout, Direction::Upload);
        }
        let mut gathered = Vec::new();
        if !layout.is_dense() {
            driver.synchronize_stream(work.raw())?;
            gathered = element_buffer(layout.count(), layout.scalar)?;
            layout.gather(span, &mut gathered);
        }
        let (target, source) = (work.region(target)?, if layout.is_dense() { span } else { &gathered });
        if target.is_dense() {
            return upload_dense(work, target, source, layout.scalar);
        }
        let landing = work.temporary(target.scalar, target.count())?;
        let landed = work.region(&landing.region)?;
        upload_dense(work, landed, source, layout.scalar)?;
        driver.copy_elements(target, landed, Wraps, work.raw())?;
        Ok(driver.synchronize_stream(work.raw())?)
    })
}

fn upload_dense(work: &Work, target: Operand<&Strided>, source: &[u8], from: Scalar) -> Result<()> {
    let (driver, to) = (work.driver(), target.scalar);
    if pipeline::pays(work.stream, &target, source, from) && pipeline::upload(work.stream, target, source, from)? {
        return Ok(());
    }
    if to == from {
        return Ok(driver.upload(target.start(), source, work.raw())?);
    }
    // Earlier work on the stream may still be writing the source.
    driver.synchronize_stream(work.raw())?;
    let mut buffer = element_buffer(target.count().min(CHUNK_ELEMENTS), to)?;
    for (index, chunk) in source.chunks(CHUNK_ELEMENTS * from.bytes()).enumerate() {
        let converted = &mut buffer[..chunk.len() / from.bytes() * to.bytes()];
        convert(converted, to, chunk, from);
        driver.upload(target.start().offset(index * CHUNK_ELEMENTS * to.bytes()), converted, work.raw())?;
    }
    Ok(())
}

/// Copies into the elements that `layout` picks from `span`, and waits.
pub fn download(span: &mut [u8], layout: &Strided, source: &Region) -> Result<()> {
    waiting(source, |work| {
        if work.driver().is_closed_to_cpu(span.as_ptr() as usize) {
            return copy_on_device(work, source, span.as_mut_ptr() as usize, layout, Direction::Download);
        }
        let source = work.region(source)?;
        let packed = (!source.is_dense()).then(|| packed(work, layout.scalar, source, Wraps)).transpose()?;
        let dense = packed.as_ref().map_or(Ok(source), |packed| work.region(&packed.region))?;
        if layout.is_dense() {
            return download_dense(work, span, layout.scalar, dense);
        }
        let mut buffer = element_buffer(layout.count(), layout.scalar)?;
        download_dense(work, &mut buffer, layout.scalar, dense)?;
        layout.scatter(span, buffer.chunks_exact(layout.scalar.bytes()));
        Ok(())
    })
}

fn download_dense(work: &Work, target: &mut [u8], to: Scalar, source: Operand<&Strided>) -> Result<()> {
    let (driver, from) = (work.driver(), source.scalar);
    if pipeline::pays(work.stream, &source, target, to) && pipeline::download(work.stream, target, to, source)? {
        return Ok(());
    }
    if to == from {
        return Ok(driver.download(target, source.start(), work.raw())?);
    }
    let mut buffer = element_buffer(source.count().min(CHUNK_ELEMENTS), from)?;
    for (index, chunk) in target.chunks_mut(CHUNK_ELEMENTS * to.bytes()).enumerate() {
        let fetched = &mut buffer[..chunk.len() / to.bytes() * from.bytes()];
        driver.download(fetched, source.start().offset(index * CHUNK_ELEMENTS * from.bytes()), work.raw())?;
        convert(chunk, to, fetched, from);
    }
    Ok(())
}

/// Queues a plain copy to or from a dense region. Only with pinned memory does it return early.
pub fn copy_pinned(region: &Region, host_address: usize, direction: Direction) -> Result<()> {
    let work = Work::on(current::resolve(region.context)?)?;
    let (target, source) = direction.order(work.region(region)?.start(), work.operand(host_address)?);
    Ok(work.driver().copy_bytes(target, source, region.view.span_bytes(), work.raw())?)
}
