//! Events, as `torch.cuda` has them.

use crate::error::{Result, as_parameter, not_a, not_copyable};
use crate::ffi::streams;
use crate::stream::Stream;
use pyo3::prelude::*;

/// A point in a stream. It belongs to the device of its first record. No stream means the current one.
#[pyclass(frozen, subclass, weakref, module = "thc")]
pub struct Event(streams::Event);

impl Event {
    pub fn of<'a>(value: &'a Bound<PyAny>) -> PyResult<&'a streams::Event> {
        Ok(&value.cast::<Self>().map_err(|_| not_a("a thc.Event", value))?.get().0)
    }
}

#[pymethods]
impl Event {
    #[new]
    #[pyo3(signature = (enable_timing = false))]
    pub fn new(#[pyo3(from_py_with = is_true)] enable_timing: bool) -> Result<Self> {
        streams::Event::new(enable_timing).map(Self)
    }

    /// Makes it stand for the work that is now queued on the stream.
    #[pyo3(signature = (stream = None))]
    fn record(&self, stream: Option<&Bound<PyAny>>) -> PyResult<()> {
        Ok(self.0.record(stream.map(Stream::of).transpose()?)?)
    }

    /// Later work on the stream waits for the event. The caller does not.
    #[pyo3(signature = (stream = None))]
    fn wait(&self, stream: Option<&Bound<PyAny>>) -> PyResult<()> {
        Ok(self.0.block(stream.map(Stream::of).transpose()?)?)
    }

    /// Whether its work is complete.
    fn query(&self) -> Result<bool> {
        self.0.query()
    }

    /// Waits for its work.
    fn synchronize(&self, py: Python) -> Result<()> {
        py.detach(|| self.0.synchronize())
    }

    /// In milliseconds.
    fn elapsed_time(&self, end_event: &Bound<PyAny>) -> PyResult<f64> {
        Ok(self.0.elapsed_ms(Self::of(end_event)?)?)
    }

    /// None until recorded.
    #[getter]
    fn device(&self) -> Result<Option<i32>> {
        self.0.device().map(|device| (device >= 0).then_some(device))
    }

    /// The `cudaEvent_t`: 0 until recorded.
    #[getter]
    fn cuda_event(&self) -> Result<usize> {
        self.0.native()
    }

    /// The `THCEvent *`.
    #[getter]
    fn _cdata(&self) -> usize {
        self.0.handle()
    }

    #[getter]
    fn _as_parameter_<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_parameter(py, self.0.handle())
    }

    fn __reduce__(&self) -> PyResult<()> {
        not_copyable("Event")
    }
}

pub fn is_true(value: &Bound<PyAny>) -> PyResult<bool> {
    value.is_truthy()
}
