//! Runs BLAS routines on the current stream: through the state's cuBLAS handle, or on the host backend.

use super::Resources;
use crate::allocator::operand::Work;
use crate::driver::blas::{BlasReal, Routine, Vector, cublas, host};
use crate::error::Result;
use crate::runtime;
use crate::scalar::Scalar;
use crate::stream::current;

/// What cuBLAS gives a handle by itself, so that a captured routine is computed as any other.
fn workspace_bytes(capability: (i32, i32)) -> usize {
    if capability >= (9, 0) { 32 << 20 } else { 4 << 20 }
}

impl Resources {
    /// Waits. `n` must be above 0, or cuBLAS would not.
    pub fn dot<T: BlasReal>(&self, n: i32, x: Vector, y: Vector) -> Result<T> {
        let (home, entered) = current::entered_home()?;
        Work::waiting(home.stream, entered, |work| {
            let vectors = work.operands([x, y], &[x.address, y.address])?;
            if runtime::get()?.host_backend.is_some() {
                return Ok(host::dot(&work.entered, work.raw(), n, vectors)?);
            }
            let handle = self.blas_handles.current(work.stream.context)?;
            cublas::dot(&work.stream.context.life.enter_beside_captures()?, &handle, work.raw(), n, vectors)
        })
    }

    pub fn queue_routine<T: BlasReal>(&self, routine: Routine<T>) -> Result<()> {
        let (runtime, (home, entered)) = (runtime::get()?, current::entered_home()?);
        let (work, context) = (Work::entered(home.stream, entered)?, home.stream.context);
        if let Some(addresses) = routine.second_addresses() {
            work.operands((), &addresses)?;
        }
        let routine = work.operands(routine, &routine.addresses())?;
        if runtime.host_backend.is_some() {
            host::queue(&work.entered, work.raw(), routine)?;
        } else {
            let (handle, bytes) = (
                self.blas_handles.current(context)?,
                workspace_bytes(runtime.devices[context.device()].info.capability),
            );
            let room = work.is_captured().then(|| work.temporary(Scalar::Byte, bytes)).transpose()?;
            let workspace = room.as_ref().map(|room| work.operand(room.region.block)).transpose()?;
            cublas::queue(&work.entered, &handle, work.raw(), routine, workspace.map(|address| (address, bytes)))?;
        }
        if routine.has_unseen_operands() { work.note_unseen_operands() } else { Ok(()) }
    }
}
