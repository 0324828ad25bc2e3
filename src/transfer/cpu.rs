//! Copies between the device and host memory.

use super::pipeline::{self, Piece};
use super::{Direction, copy_on, in_order_of_current_device, other_device_of_legacy_caller};
use crate::allocator::operand::{Region, Work};
use crate::error::{ErrorKind, Result};
use crate::runtime::context::Context;
use crate::runtime::device;
use crate::scalar::NegativeToByte::Wraps;
use crate::stream::current;
use crate::strided::{Plan, Strided};

/// The most device memory that a transfer takes for rearranging its elements there.
const SLAB_BYTES: usize = 32 << 20;
/// From these sizes on, that is quicker than having the CPU reorder short runs, or than sending the wider of two types.
const LEAST_SHUFFLED_BYTES: usize = 256 << 10;
const LEAST_WIDENED_BYTES: usize = 512 << 10;
/// In elements.
const SHORT_RUN: usize = 128;
/// Asking whether less memory is pinned takes longer than staging it.
const LEAST_PINNED_BYTES: usize = 64 << 10;

/// The two ends of a copy, of as many elements, and at least one. The caller keeps the host's until it returns.
pub struct Transfer {
    pub device: Region,
    pub host: Strided,
}

/// Runs a copy between the memory of `context` and the host, which waits.
fn waiting(context: &'static Context, copy: impl FnOnce(&Work) -> Result<()>) -> Result<()> {
    if let Some(callers) = other_device_of_legacy_caller(context) {
        current::resolve(callers)?.follow_null_stream()?;
    }
    in_order_of_current_device(context, || {
        let stream = current::resolve(context)?;
        let entered = device::enter(stream.context)?;
        Work::waiting(stream.follow_null_stream()?, entered, |work| {
            let _beside_captures = stream.context.life.enter_beside_captures()?;
            copy(work)
        })
    })
}

/// Converts in row-major order, and waits. All are on one device.
pub fn transfer(transfers: &[Transfer], direction: Direction) -> Result<()> {
    let Some(first) = transfers.first() else { return Ok(()) };
    waiting(first.device.context, |work| {
        let mut pieces = Vec::with_capacity(transfers.len());
        for transfer in transfers {
            pieces.extend(send_or_plan(work, transfer, direction)?);
        }
        send(work, pieces, direction)
    })
}

/// Copies what needs a kernel now. The rest is returned, to go through the pipeline together.
fn send_or_plan(
    work: &Work,
    Transfer { device: region, host }: &Transfer,
    direction: Direction,
) -> Result<Option<Piece>> {
    if work.driver().is_closed_to_cpu(host.address) {
        return copy_on_device(work, region, host, direction).map(|()| None);
    }
    let device = work.region(region)?.get();
    let Some(plan) = Plan::paired(device, host) else {
        return through_device(work, region, [(device.clone(), host.clone())].into(), direction).map(|()| None);
    };
    let direct = plan.with_dense_target().map(|plan| Piece { plan, device: device.scalar, host: host.scalar });
    let is_quickest = |piece: &Piece| {
        let is_shuffled = piece.plan.runs().0 < SHORT_RUN && !piece.plan.is_in_source_order();
        !(is_shuffled && piece.work_bytes() >= LEAST_SHUFFLED_BYTES
            || host.scalar.bytes() < device.scalar.bytes() && piece.bytes() >= LEAST_WIDENED_BYTES)
    };
    if direct.as_ref().is_some_and(is_quickest) {
        return Ok(direct);
    }
    let (mut slabs, limit) = (Vec::new(), SLAB_BYTES / host.scalar.bytes().min(device.scalar.bytes()));
    plan.in_source_order().for_each_part(limit, &mut |slab| slabs.push(slab.views(device.scalar, host.scalar)));
    match through_device(work, region, slabs, direction) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory && direct.is_some() => Ok(direct),
        outcome => outcome.map(|()| None),
    }
}

/// Each slab is a part of `region` and one of the host's memory. It crosses the link in the narrower type, to or from
/// dense memory on the device, and a kernel does the rest.
fn through_device(work: &Work, region: &Region, slabs: Vec<(Strided, Strided)>, direction: Direction) -> Result<()> {
    let (largest, host) = slabs.iter().max_by_key(|(device, _)| device.count()).expect("there is an element");
    let scalar = if host.scalar.bytes() < largest.scalar.bytes() { host.scalar } else { largest.scalar };
    let temporary = work.temporary(scalar, largest.count())?;
    for (view, host) in slabs {
        let dense =
            Region { view: Strided::dense(temporary.region.block, scalar, view.count()), ..temporary.region.clone() };
        let slab = Region { view, ..region.clone() };
        let (target, source) = direction.order(work.region(&slab)?, work.region(&dense)?);
        let rearrange = || work.driver().copy_elements(target, source, Wraps, work.raw());
        let plan = Plan::copy(&dense.view, &host).expect("a dense view shares a shape with any other");
        if direction == Direction::Download {
            rearrange()?;
        }
        send(work, vec![Piece { plan, device: scalar, host: host.scalar }], direction)?;
        if direction == Direction::Upload {
            rearrange()?;
        }
    }
    Ok(work.driver().synchronize_stream(work.raw())?)
}

/// Waits.
fn send(work: &Work, mut pieces: Vec<Piece>, direction: Direction) -> Result<()> {
    // The driver is at its best with pinned memory that needs no packing, and with little of any other.
    let is_small = pieces.iter().map(Piece::bytes).sum::<usize>() < pipeline::LEAST_BYTES;
    let is_pinned =
        |piece: &Piece| piece.bytes() >= LEAST_PINNED_BYTES && work.driver().is_pinned(piece.plan.source.address);
    let direct: Vec<_> =
        pieces.extract_if(.., |piece| !piece.needs_packing() && (is_small || is_pinned(piece))).collect();
    if !pieces.is_empty() {
        pipeline::run(work.stream, &pieces, direction)?;
    }
    for piece in &direct {
        let (target, source) = direction.order(piece.on_device(), work.operand(piece.plan.source.address)?);
        work.driver().copy_bytes(target, source, piece.bytes(), work.raw())?;
    }
    if direct.is_empty() { Ok(()) } else { Ok(work.driver().synchronize_stream(work.raw())?) }
}

/// Copies to or from managed memory that the CPU must keep off, and waits. Waiting for the device first would not do,
/// as another thread may launch a kernel at any time.
fn copy_on_device(work: &Work, region: &Region, host: &Strided, direction: Direction) -> Result<()> {
    host.check_aligned(2)?;
    let managed = Region { context: region.context, view: host.clone(), block: host.address };
    let (target, source) = direction.order(work.region(region)?, work.region(&managed)?);
    copy_on(work, target, source, Wraps)?;
    Ok(work.driver().synchronize_stream(work.raw())?)
}

/// Queues a plain copy to or from a dense region. Only with pinned memory does it return early.
pub fn copy_pinned(region: &Region, host_address: usize, direction: Direction) -> Result<()> {
    let work = Work::on(current::resolve(region.context)?)?;
    let (target, source) = direction.order(work.region(region)?.start(), work.operand(host_address)?);
    Ok(work.driver().copy_bytes(target, source, region.view.span_bytes(), work.raw())?)
}
