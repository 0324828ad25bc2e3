//! Streams, as `torch.cuda` has them.

use crate::error::{Result, as_parameter, not_a, not_copyable};
use crate::event::Event;
use crate::ffi::CURRENT_DEVICE;
use crate::ffi::streams::{self, CurrentDevice, CurrentStream};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// What owns each wrapped stream, by its handle. Every `Stream` with that handle keeps it alive.
static OWNERS: Mutex<BTreeMap<usize, Weak<Py<PyAny>>>> = Mutex::new(BTreeMap::new());

fn owners() -> MutexGuard<'static, BTreeMap<usize, Weak<Py<PyAny>>>> {
    OWNERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Restores both when it is dropped.
struct Entered {
    _stream: CurrentStream,
    _device: CurrentDevice,
}

thread_local! {
    /// One that is never left is not undone as its thread ends.
    static ENTERED: RefCell<Vec<ManuallyDrop<Entered>>> = const { RefCell::new(Vec::new()) };
}

/// A pool stream of the current device, urgent if `priority` is negative; or the `THCStream *` in `_cdata`, shared.
///
/// Inside `with stream:` it is this thread's current stream, and its device the current device.
#[pyclass(frozen, subclass, weakref, module = "thc")]
pub struct Stream {
    pub inner: streams::Stream,
    /// Dropped after the handle.
    _owner: Option<Arc<Py<PyAny>>>,
}

impl Stream {
    fn sharing(inner: streams::Stream) -> Self {
        let owner = owners().get(&inner.handle()).and_then(Weak::upgrade);
        Self { inner, _owner: owner }
    }

    pub fn of<'a>(value: &'a Bound<PyAny>) -> PyResult<&'a streams::Stream> {
        Ok(&value.cast::<Self>().map_err(|_| not_a("a thc.Stream", value))?.get().inner)
    }

    fn identity(&self) -> Result<(i32, usize)> {
        Ok((self.inner.device()?, self.inner.native()?))
    }
}

fn first_attribute<'py>(object: &Bound<'py, PyAny>, names: [&str; 2]) -> PyResult<Option<Bound<'py, PyAny>>> {
    names.into_iter().find_map(|name| object.getattr_opt(name).transpose()).transpose()
}

#[pymethods]
impl Stream {
    #[new]
    #[pyo3(signature = (priority = 0, _cdata = 0))]
    fn new(priority: i64, _cdata: usize) -> Result<Self> {
        if _cdata != 0 {
            return streams::Stream::share(_cdata).map(Self::sharing);
        }
        Ok(Self { inner: streams::Stream::from_pool(-i32::from(priority < 0), CURRENT_DEVICE)?, _owner: None })
    }

    /// This thread's stream on a device.
    #[staticmethod]
    #[pyo3(signature = (device = CURRENT_DEVICE))]
    pub fn current(device: i32) -> Result<Self> {
        streams::Stream::current(device).map(Self::sharing)
    }

    /// A stream of PyTorch or CuPy, or any with `__cuda_stream__`, which is kept alive; or a `cudaStream_t` as a number,
    /// which the caller keeps.
    #[staticmethod]
    #[pyo3(signature = (stream, device = CURRENT_DEVICE))]
    fn wrap(stream: &Bound<PyAny>, mut device: i32) -> PyResult<Self> {
        let native = match stream.getattr_opt("__cuda_stream__")? {
            Some(protocol) => protocol.call0()?.get_item(1)?,
            None => first_attribute(stream, ["cuda_stream", "ptr"])?.unwrap_or_else(|| stream.clone()),
        };
        let native = native.extract().map_err(|_| not_a("a stream of PyTorch or CuPy, or a number", stream))?;
        if device == CURRENT_DEVICE {
            let named = first_attribute(stream, ["device_index", "device_id"])?.or(stream.getattr_opt("device")?);
            let named = named.map(|device| device.getattr("device_id").unwrap_or(device));
            device = named.and_then(|device| device.extract().ok()).unwrap_or(CURRENT_DEVICE);
        }
        let (inner, owner) = (streams::Stream::wrap(native, device)?, Arc::new(stream.clone().unbind()));
        // libTHC uses its handles again, so there are no more entries than there were wrapped streams at one time.
        owners().insert(inner.handle(), Arc::downgrade(&owner));
        Ok(Self { inner, _owner: Some(owner) })
    }

    #[getter]
    fn device(&self) -> Result<i32> {
        self.inner.device()
    }

    /// The `cudaStream_t`.
    #[getter]
    fn cuda_stream(&self) -> Result<usize> {
        self.inner.native()
    }

    /// Lower is more urgent.
    #[getter]
    fn priority(&self) -> Result<i32> {
        self.inner.priority()
    }

    /// The `THCStream *`.
    #[getter]
    fn _cdata(&self) -> usize {
        self.inner.handle()
    }

    #[getter]
    fn _as_parameter_<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_parameter(py, self.inner.handle())
    }

    /// Whether all queued work is complete.
    fn query(&self) -> Result<bool> {
        self.inner.query()
    }

    /// Waits for all queued work.
    fn synchronize(&self, py: Python) -> Result<()> {
        py.detach(|| self.inner.synchronize())
    }

    /// Later work waits for what is now queued on the other stream. The caller does not.
    fn wait_stream(&self, other: &Bound<PyAny>) -> PyResult<()> {
        Ok(self.inner.wait_for(Self::of(other)?)?)
    }

    /// Later work waits for the event. The caller does not.
    fn wait_event(&self, event: &Bound<PyAny>) -> PyResult<()> {
        Ok(Event::of(event)?.block(Some(&self.inner))?)
    }

    /// Records the event, or else a new one, and returns it.
    #[pyo3(signature = (event = None))]
    fn record_event<'py>(&self, py: Python<'py>, event: Option<Bound<'py, PyAny>>) -> PyResult<Bound<'py, PyAny>> {
        let event = event.map_or_else(|| Bound::new(py, Event::new(false)?).map(Bound::into_any), Ok)?;
        Event::of(&event)?.record(Some(&self.inner))?;
        Ok(event)
    }

    /// The version of the protocol, and the `cudaStream_t`.
    fn __cuda_stream__(&self) -> Result<(i32, usize)> {
        Ok((0, self.inner.native()?))
    }

    fn __enter__(this: Bound<Self>) -> Result<Bound<Self>> {
        let device = CurrentDevice::set(this.get().inner.device()?)?;
        let entered = Entered { _stream: this.get().inner.make_current()?, _device: device };
        ENTERED.with_borrow_mut(|outer| outer.push(ManuallyDrop::new(entered)));
        Ok(this)
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<PyTuple>) -> PyResult<()> {
        let entered = ENTERED.with_borrow_mut(Vec::pop).map(ManuallyDrop::into_inner);
        entered.map(drop).ok_or_else(|| PyRuntimeError::new_err("this thread has not entered the stream"))
    }

    fn __eq__(&self, other: &Self) -> Result<bool> {
        Ok(self.identity()? == other.identity()?)
    }

    fn __hash__(&self) -> Result<usize> {
        self.identity().map(|(device, native)| native ^ device as usize)
    }

    fn __repr__(&self) -> Result<String> {
        self.identity().map(|(device, native)| format!("<thc.Stream device={device} cuda_stream={native:#x}>"))
    }

    fn __reduce__(&self) -> PyResult<()> {
        not_copyable("Stream")
    }
}
