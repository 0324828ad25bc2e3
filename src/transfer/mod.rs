//! Fills and copies: which stream they run on, and what they must wait for.

mod buffer;
mod copiers;
mod cpu;
mod direction;
mod list;
mod on_host;
mod peer;
mod pipeline;

pub use buffer::{host_buffer, host_room};
pub use cpu::{Transfer, copy_pinned, transfer};
pub use direction::Direction;
pub use list::{Array, copy_each};
use on_host::copy_on_host;
pub use pipeline::LEAST_BYTES as PIPELINE_BYTES;

use crate::allocator::operand::{Owner, Region, Temporary, Work};
use crate::driver::Operand;
use crate::error::Result;
use crate::memory::is_legacy_program;
use crate::runtime::context::Context;
use crate::runtime::guests;
use crate::scalar::{NegativeToByte, Scalar, Value};
use crate::stream::current;
use crate::strided::Strided;

/// The thread's context, if this is a legacy program and that is on another device.
#[inline(always)]
fn other_device_of_legacy_caller(context: &Context) -> Option<&'static Context> {
    let bound = (guests::may_be_several_contexts() && is_legacy_program()).then(current::bound_context).flatten();
    bound.filter(|bound| bound.device() != context.device())
}

/// Runs `operation`, which works on the current stream of `context`, as if on that of the current device. THC did most
/// things there, whichever device had the memory, so its programs rely on that order.
#[inline(always)]
pub fn in_order_of_current_device<T>(context: &'static Context, operation: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(bound) = other_device_of_legacy_caller(context) else { return operation() };
    let (own, callers) = (current::resolve(context)?, current::resolve(bound)?);
    own.wait_for(callers)?;
    let outcome = operation()?;
    callers.wait_for(own).map(|()| outcome)
}

/// A dense copy of `source`, converted.
fn packed(work: &Work, scalar: Scalar, source: Operand<&Strided>, negatives: NegativeToByte) -> Result<Temporary> {
    let packed = work.temporary(scalar, source.count())?;
    work.driver().copy_elements(work.region(&packed.region)?, source, negatives, work.raw())?;
    Ok(packed)
}

/// Does not wait.
pub fn fill(target: &Region, value: Value) -> Result<()> {
    in_order_of_current_device(target.context, || {
        let work = Work::on(current::resolve(target.context)?)?;
        let view = work.region(target)?;
        // A store cannot reach managed memory, and makes a node that the body of a conditional one cannot have.
        let can_store = matches!(work.owner(), Owner::Cache | Owner::Plain) && !work.is_captured();
        Ok(match view.count() {
            _ if !view.is_dense() => work.driver().fill(view.laid_out_as(&view.in_any_order()), value, work.raw()),
            1 if can_store => work.driver().store(view, value, work.raw()),
            _ => work.driver().fill(view, value, work.raw()),
        }?)
    })
}

/// Converts in row-major order, as if through a temporary. Does not wait.
pub fn copy(target: &Region, source: &Region, negatives: NegativeToByte) -> Result<()> {
    if target.context.device() != source.context.device() {
        return peer::copy(target, source, negatives);
    }
    if target.view == source.view {
        return Ok(());
    }
    let work = Work::on(current::resolve(target.context)?)?;
    copy_on(&work, work.region(target)?, work.region(source)?, negatives)
}

fn copy_on(work: &Work, target: Operand<&Strided>, source: Operand<&Strided>, negatives: NegativeToByte) -> Result<()> {
    if !target.may_overlap(&source) {
        return Ok(work.driver().copy_elements(target, source, negatives, work.raw())?);
    }
    let packed = packed(work, target.scalar, source, negatives)?;
    Ok(work.driver().copy_elements(target, work.region(&packed.region)?, negatives, work.raw())?)
}
