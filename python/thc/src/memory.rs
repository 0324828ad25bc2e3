//! The allocator's controls, and the blocks that CuPy and Numba get.

use crate::error::Result;
use crate::ffi::{self, CURRENT_DEVICE, memory, streams};
use pyo3::prelude::*;

/// Either "cuda" or "host".
#[pyfunction]
pub fn backend(py: Python) -> Result<&'static str> {
    Ok(if py.detach(ffi::is_on_gpu)? { "cuda" } else { "host" })
}

/// Waits for all work on a device.
#[pyfunction]
#[pyo3(signature = (device = CURRENT_DEVICE))]
pub fn synchronize(py: Python, device: i32) -> Result<()> {
    py.detach(|| streams::synchronize_device(device))
}

#[pyfunction]
pub fn figures(py: Python, device: i32) -> Result<[u64; 8]> {
    py.detach(|| memory::figures(device))
}

/// Limits the reserved bytes of a device, and gives back idle memory above that. None or 0 lifts the limit.
#[pyfunction]
#[pyo3(signature = (bytes, device = CURRENT_DEVICE))]
pub fn set_limit(py: Python, bytes: Option<usize>, device: i32) -> Result<()> {
    py.detach(|| memory::set_limit(device, bytes.unwrap_or(0)))
}

/// Keeps reserved memory near `ratio` times the peak of live memory, by making streams wait for each other. It refuses
/// no request. None or 0 lifts the target.
#[pyfunction]
#[pyo3(signature = (ratio, device = CURRENT_DEVICE))]
pub fn set_target(py: Python, ratio: Option<f64>, device: i32) -> Result<()> {
    py.detach(|| memory::set_target(device, ratio.unwrap_or(0.0)))
}

/// Gives the driver the idle memory of every device. Waits for running work.
#[pyfunction]
pub fn empty_cache(py: Python) -> Result<()> {
    py.detach(memory::empty_cache)
}

#[pyfunction]
pub fn set_defaults(py: Python, expandable: bool, target: f64) -> Result<()> {
    py.detach(|| memory::set_defaults(expandable, target))
}

#[pyfunction]
pub fn route_blocks(table: usize) {
    memory::route_blocks(table);
}

/// Memory of the current device, for a `cudaStream_t`. It is freed with this object.
#[pyclass(frozen, module = "thc._native")]
pub struct Block(Option<memory::Block>);

#[pymethods]
impl Block {
    #[new]
    fn new(py: Python, bytes: usize, stream: usize) -> Result<Self> {
        py.detach(|| memory::Block::new(bytes, stream)).map(Some).map(Self)
    }

    #[getter]
    fn address(&self) -> usize {
        self.0.as_ref().map_or(0, memory::Block::address)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        without_gil(|| drop(self.0.take()));
    }
}

/// For a free, which may wait. Python holds the GIL as it destroys an object.
pub fn without_gil(free: impl FnOnce() + Send) {
    Python::try_attach(|py| py.detach(free));
}
