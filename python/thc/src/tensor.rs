//! THC tensors, which share memory with other libraries' arrays.

use crate::error::{Result, as_parameter, not_a, not_copyable};
use crate::event::is_true;
use crate::ffi::dlpack::{self, CPU, CUDA, Export, Offer};
use crate::ffi::tensors::{self, TYPES, Type};
use crate::ffi::{self, CURRENT_DEVICE, streams};
use crate::memory::without_gil;
use crate::stream::Stream;
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// DLPack's numbers for the NULL stream, and for a consumer that orders its own work.
const DEFAULT_STREAM: isize = 1;
pub const NO_ORDERING: isize = -1;

/// A `THCuda<T>Tensor *`, empty until C code resizes it. It belongs to the stream that is current now.
#[pyclass(frozen, subclass, weakref, module = "thc")]
pub struct Tensor {
    /// `None` only while it is dropped.
    inner: Option<tensors::Tensor>,
    stream: Stream,
    is_pinned: bool,
}

impl Drop for Tensor {
    /// libTHC gives memory back after the current stream's work, and Python may collect at any time.
    fn drop(&mut self) {
        without_gil(|| {
            let _own = self.stream.inner.make_current_quietly();
            self.inner = None;
        });
    }
}

/// By its name, or by the type of NumPy or PyTorch that has that name.
fn type_named(dtype: Option<&Bound<PyAny>>) -> PyResult<&'static Type> {
    let named = dtype.map(|dtype| dtype.getattr("__name__").unwrap_or_else(|_| dtype.clone()).to_string());
    let name = named.as_deref().unwrap_or("float32");
    TYPES.iter().find(|kind| kind.name == name.trim_start_matches("torch.")).ok_or_else(|| {
        let names: Vec<_> = TYPES.iter().map(|kind| kind.name).collect();
        PyTypeError::new_err(format!("THC has no type '{name}'; it has {}", names.join(", ")))
    })
}

impl Tensor {
    fn inner(&self) -> &tensors::Tensor {
        self.inner.as_ref().expect("it is alive")
    }

    /// `None` for pinned memory. On the host backend too, the rest is a device's.
    pub fn device_of_memory(&self) -> Result<Option<i32>> {
        (!self.is_pinned).then(|| self.device()).transpose()
    }

    pub fn export(&self) -> Result<Export> {
        let mut export = self.inner().export()?;
        if self.is_pinned {
            export.call_it_host_memory();
        }
        Ok(export)
    }

    fn order_before(&self, native_stream: isize) -> Result<()> {
        let device = self.device()?;
        if !ffi::is_on_gpu()? {
            return streams::synchronize_device(device);
        }
        let current = streams::Stream::current(device)?;
        let mut producers = [&self.stream.inner, &current].into_iter();
        if self.is_pinned {
            return producers.try_for_each(streams::Stream::synchronize);
        }
        let native = if native_stream == DEFAULT_STREAM { 0 } else { native_stream as usize };
        let consumer = streams::Stream::wrap(native, device)?;
        for producer in producers {
            if (producer.device()?, producer.native()?) != (device, native) {
                consumer.wait_for(producer)?;
            }
        }
        consumer.uses(self.inner().address()?)
    }
}

#[pymethods]
impl Tensor {
    #[new]
    #[pyo3(signature = (dtype = None), text_signature = "(dtype='float32')")]
    fn new(dtype: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let inner = Some(tensors::Tensor::blank(type_named(dtype)?)?);
        Ok(Self { inner, stream: Stream::current(CURRENT_DEVICE)?, is_pinned: false })
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.inner().kind.name
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.inner().sizes()?)
    }

    #[getter]
    fn device(&self) -> Result<i32> {
        let device = self.inner().device()?;
        if device < 0 { streams::current_device() } else { Ok(device) }
    }

    /// The `THCuda<T>Tensor *`.
    #[getter]
    fn _cdata(&self) -> usize {
        self.inner().handle()
    }

    #[getter]
    fn _as_parameter_<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        as_parameter(py, self.inner().handle())
    }

    /// The address of the first element.
    fn data_ptr(&self) -> Result<usize> {
        self.inner().address()
    }

    fn __dlpack_device__(&self) -> Result<(i32, i32)> {
        Ok(if self.is_pinned || !ffi::is_on_gpu()? { (CPU, 0) } else { (CUDA, self.device()?) })
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if max_version.is_none_or(|(major, _)| major < 1) {
            return Err(PyBufferError::new_err("only versioned DLPack capsules are exported: pass max_version=(1, 0)"));
        }
        if copy == Some(true) || dl_device.is_some() && dl_device != Some(self.__dlpack_device__()?) {
            let refusal = "a THC tensor is exported only as it is: not as a copy, nor to another device";
            return Err(PyBufferError::new_err(refusal));
        }
        if stream != Some(NO_ORDERING) {
            py.detach(|| self.order_before(stream.unwrap_or(DEFAULT_STREAM)))?;
        }
        self.export()?.into_capsule(py)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let place = self.device_of_memory()?.map_or("pinned".into(), |device| format!("device={device}"));
        Ok(format!("<thc.Tensor shape={} dtype={} {place}>", self.shape(py)?, self.dtype()))
    }

    fn __reduce__(&self) -> PyResult<()> {
        not_copyable("Tensor")
    }
}

/// A tensor with arbitrary contents: on the current device and for the current stream, or in pinned host memory.
#[pyfunction]
#[pyo3(signature = (shape, dtype = None, pinned = false), text_signature = "(shape, dtype='float32', pinned=False)")]
pub fn empty(
    shape: &Bound<PyAny>,
    dtype: Option<&Bound<PyAny>>,
    #[pyo3(from_py_with = is_true)] pinned: bool,
) -> PyResult<Tensor> {
    let sizes = shape.extract::<Vec<i64>>().or_else(|_| shape.extract().map(|size| vec![size]));
    let (sizes, kind) = (sizes.map_err(|_| not_a("a shape of whole numbers", shape))?, type_named(dtype)?);
    let bytes =
        sizes.iter().try_fold(kind.element.bytes(), |bytes, size| bytes.checked_mul(usize::try_from(*size).ok()?));
    let bytes = bytes.ok_or_else(|| PyValueError::new_err(format!("the shape {shape} is negative or too large")))?;
    let make = || {
        if pinned && bytes > 0 {
            tensors::Tensor::pinned(kind, &sizes, bytes)
        } else {
            tensors::Tensor::new(kind, &sizes)
        }
    };
    Ok(Tensor { inner: Some(shape.py().detach(make)?), stream: Stream::current(CURRENT_DEVICE)?, is_pinned: pinned })
}

/// DLPack's number for libTHC's current stream on a device.
pub fn current_stream_number(device: i32) -> Result<isize> {
    Ok(DEFAULT_STREAM.max(streams::Stream::current(device)?.native()? as isize))
}

pub fn ask_for_capsule<'py>(
    array: &Bound<'py, PyAny>,
    stream: Option<isize>,
    versioned: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let options = PyDict::new(array.py());
    options.set_item(intern!(array.py(), "stream"), stream)?;
    if versioned {
        options.set_item(intern!(array.py(), "max_version"), (1, 0))?;
    }
    array.call_method(intern!(array.py(), "__dlpack__"), (), Some(&options))
}

pub fn is_pytorchs(object: &Bound<PyAny>) -> PyResult<bool> {
    object.hasattr(intern!(object.py(), "is_neg"))
}

/// DLPack gives the memory of these tensors, and does not tell that their elements are something else.
pub fn refuse_hidden_elements(object: &Bound<PyAny>) -> PyResult<()> {
    let (py, has) = (object.py(), |flag| object.call_method0(flag)?.is_truthy());
    let refusal = if !is_pytorchs(object)? {
        return Ok(());
    } else if has(intern!(py, "is_neg"))? || has(intern!(py, "is_conj"))? {
        "the tensor is lazily negated or conjugated: use resolve_conj and resolve_neg"
    } else if object.getattr(intern!(py, "_python_dispatch"))?.is_truthy()? {
        "the tensor's class has __torch_dispatch__, so its elements may be elsewhere: pass a plain tensor"
    } else {
        return Ok(());
    };
    Err(PyBufferError::new_err(refusal))
}

/// Shares the memory of an array, or of a versioned capsule. The current stream waits for the array's own work.
#[pyfunction]
pub fn from_dlpack(source: &Bound<PyAny>) -> PyResult<Tensor> {
    refuse_hidden_elements(source)?;
    let mut capsule = source.clone();
    if source.hasattr("__dlpack__")? {
        let device = dlpack::device_of(source.call_method0("__dlpack_device__")?.extract()?)?;
        let stream = if ffi::is_on_gpu()? { device.map(current_stream_number).transpose()? } else { None };
        capsule = ask_for_capsule(source, stream, true)?;
    }
    let offer = Offer::of(&capsule)?;
    let array = offer.array()?;
    let kind = TYPES.iter().find(|kind| kind.element == array.element).ok_or_else(|| array.element.unknown())?;
    let stream = Stream::current(array.device.unwrap_or(0))?;
    let inner = Some(tensors::Tensor::import(kind, offer)?);
    dlpack::mark_used(&capsule);
    Ok(Tensor { inner, stream, is_pinned: false })
}
