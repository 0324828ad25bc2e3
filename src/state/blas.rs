//! Runs BLAS routines on the current stream: through the state's cuBLAS handle, or on the host backend.

use super::Resources;
use crate::driver::blas::{BlasReal, Routine, Vector, cublas, host};
use crate::error::Result;
use crate::runtime;
use crate::stream::current;

impl Resources {
    /// Waits.
    pub fn dot<T: BlasReal>(&self, n: i32, x: Vector, y: Vector) -> Result<T> {
        let (home, entered) = current::entered_home()?;
        home.queue.announce_wait();
        if runtime::get()?.host_backend.is_some() {
            return Ok(host::dot(&entered, home.queue.raw, n, x, y)?);
        }
        let handle = self.blas_handles.current(home.queue.context)?;
        cublas::dot(&entered, &handle, home.queue.raw, n, x, y)
    }

    pub fn queue_routine<T: BlasReal>(&self, routine: Routine<T>) -> Result<()> {
        let (home, entered) = current::entered_home()?;
        // As every call of ours that does not wait, it keeps another stream's blocks from reuse.
        home.queue.context.cache.record_uses(&routine.addresses(), home.queue.lane);
        if runtime::get()?.host_backend.is_some() {
            return Ok(host::queue(&entered, home.queue.raw, routine)?);
        }
        let handle = self.blas_handles.current(home.queue.context)?;
        cublas::queue(&entered, &handle, home.queue.raw, routine)
    }
}
