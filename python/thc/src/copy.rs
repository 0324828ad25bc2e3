//! `thc.copy`: learns where any library's elements lie and which stream it is using, and has libTHC copy them.

use crate::error::{Result, not_a};
use crate::ffi::dlpack::{self, Array, Element, Exchange};
use crate::ffi::{memory, streams};
use crate::tensor::{NO_ORDERING, Tensor, ask_for_capsule, current_stream_number, is_pytorchs, refuse_hidden_elements};
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

/// The stream that an array's library is using.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Ours,
    Native(usize),
    /// Ours has been made to wait for it. DLPack has no way back, so the caller must wait for ours.
    Unknown,
}

#[derive(Default)]
struct Job<'py> {
    pairs: Vec<(Array, Array)>,
    /// With its device. The work on each device goes to the first.
    orders: Vec<(i32, Order)>,
    /// What keeps the memory alive.
    held: Vec<Bound<'py, PyAny>>,
    /// Targets that run backwards, each with the array that is filled in its place.
    stand_ins: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    runs_backwards: bool,
    /// The targets that are PyTorch's.
    versioned: Vec<Bound<'py, PyAny>>,
}

fn runs_backwards(array: &Array) -> bool {
    array.sizes.iter().zip(&array.strides).any(|(size, stride)| *size > 1 && *stride < 0)
}

impl<'py> Job<'py> {
    fn add(&mut self, to: &Bound<'py, PyAny>, from: &Bound<'py, PyAny>) -> PyResult<()> {
        let (mut target, mut source) = (self.describe(to)?, self.describe(from)?);
        if target.is_read_only {
            return Err(PyBufferError::new_err("the target is read-only"));
        }
        // Only NumPy and CuPy have negative strides, and libTHC has none.
        self.runs_backwards |= runs_backwards(&source) || runs_backwards(&target);
        if runs_backwards(&source) {
            source = self.describe(&from.call_method0("copy")?)?;
        }
        if runs_backwards(&target) {
            let stand_in = to.call_method0("copy")?;
            target = self.describe(&stand_in)?;
            self.stand_ins.push((to.clone(), stand_in));
        }
        if is_pytorchs(to)? {
            self.versioned.push(to.clone());
        }
        broadcast(&mut source, &target)?;
        agree_on_types(&mut target, &mut source)?;
        self.pairs.push((target, source));
        Ok(())
    }

    fn describe(&mut self, object: &Bound<'py, PyAny>) -> PyResult<Array> {
        let py = object.py();
        refuse_hidden_elements(object)?;
        let (array, order) = if let Ok(tensor) = object.cast::<Tensor>() {
            let array = self.array_in(tensor.get().export()?.into_capsule(py)?)?;
            (Array { device: tensor.get().device_of_memory()?, ..array }, Order::Ours)
        } else if let Some((array, stream)) = Exchange::describe(object)? {
            self.held.push(object.clone());
            (array, Order::Native(stream))
        } else {
            self.ask(object)?
        };
        if let Some(device) = array.device.filter(|device| !self.orders.contains(&(*device, order))) {
            self.orders.push((device, order));
        }
        Ok(array)
    }

    fn array_in(&mut self, capsule: Bound<'py, PyAny>) -> PyResult<Array> {
        dlpack::array_in(&capsule).inspect(|_| self.held.push(capsule))
    }

    /// Through DLPack's Python methods.
    fn ask(&mut self, object: &Bound<'py, PyAny>) -> PyResult<(Array, Order)> {
        let py = object.py();
        let method = object.getattr_opt(intern!(py, "__dlpack_device__"))?;
        let place = method.ok_or_else(|| not_a("an array with __dlpack__", object))?.call0()?;
        let (order, stream) = match dlpack::device_of(place.extract()?)? {
            None => (Order::Ours, None),
            Some(device) if object.get_type().module()? == "cupy" => {
                let stream = py.import("cupy.cuda")?.call_method1("get_current_stream", (device,))?;
                (Order::Native(stream.getattr("ptr")?.extract()?), Some(NO_ORDERING))
            }
            Some(device) => (Order::Unknown, Some(current_stream_number(device)?)),
        };
        let capsule = match ask_for_capsule(object, stream, true) {
            Err(error) if error.is_instance_of::<PyTypeError>(py) => ask_for_capsule(object, stream, false),
            outcome => outcome,
        };
        Ok((self.array_in(capsule?)?, order))
    }
}

fn broadcast(source: &mut Array, target: &Array) -> PyResult<()> {
    let mut from = source.sizes.iter().zip(&source.strides).rev();
    let stride = |size| match from.next() {
        Some((own, stride)) if own == size => Some(*stride),
        Some((1, _)) | None => Some(0),
        Some(_) => None,
    };
    let strides: Option<_> = target.sizes.iter().rev().map(stride).collect();
    let Some(strides) = strides.filter(|_| source.sizes.len() <= target.sizes.len()) else {
        let (from, to) = (&source.sizes, &target.sizes);
        return Err(PyValueError::new_err(format!("a source of shape {from:?} does not fit a target of shape {to:?}")));
    };
    (source.sizes, source.strides) = (target.sizes.clone(), strides);
    source.strides.reverse();
    Ok(())
}

/// A type that THC lacks can still be copied to itself, as integers of its size.
fn agree_on_types(target: &mut Array, source: &mut Array) -> PyResult<()> {
    let integer = Element { code: 0, ..target.element };
    if target.element == source.element && integer.scalar().is_some() {
        (target.element, source.element) = (integer, integer);
    }
    let unknown = [target.element, source.element].into_iter().find(|element| element.scalar().is_none());
    unknown.map_or(Ok(()), |element| Err(element.unknown()))
}

fn run(pairs: &[(Array, Array)], orders: &[(i32, Order)]) -> Result<()> {
    let resolve = |&(device, order): &(i32, Order)| match order {
        Order::Native(native) => streams::Stream::wrap(native, device),
        Order::Ours | Order::Unknown => streams::Stream::current(device),
    };
    let streams = orders.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    let (mut guards, mut others) = (Vec::new(), Vec::new());
    for (stream, (device, _)) in streams.iter().zip(orders) {
        let working = &streams[orders.iter().position(|(other, _)| other == device).expect("it has this one")];
        if std::ptr::eq(stream, working) {
            guards.push(stream.make_current()?);
        } else if stream.native()? != working.native()? {
            working.wait_for(stream)?;
            others.push((stream, working));
        }
    }
    // After a failure too, since some pairs may have been queued.
    let outcome = memory::copy(pairs);
    others.into_iter().try_for_each(|(stream, working)| stream.wait_for(working))?;
    let mut unknown = streams.iter().zip(orders).filter(|(_, (_, order))| *order == Order::Unknown);
    unknown.try_for_each(|(stream, _)| stream.synchronize()).and(outcome)
}

fn items<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    (value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()).then(|| value.extract()).transpose()
}

/// Copies between two DLPack objects, or two lists of them: on the host or a device, in any layout, converting and
/// broadcasting.
///
/// It is ordered with the current stream of each one's library. Host memory can be read or reused as soon as it returns.
#[pyfunction]
pub fn copy(to: &Bound<PyAny>, source: &Bound<PyAny>) -> PyResult<()> {
    let (py, mut job) = (to.py(), Job::default());
    match (items(to)?, items(source)?) {
        (None, None) => job.add(to, source)?,
        (Some(targets), Some(sources)) if targets.len() == sources.len() => {
            targets.iter().zip(&sources).try_for_each(|(to, source)| job.add(to, source))?;
            // Their libraries' copies would come before or after the whole list, and so out of its order.
            if job.runs_backwards {
                return targets.iter().zip(&sources).try_for_each(|(to, source)| copy(to, source));
            }
        }
        _ => return Err(PyValueError::new_err("expected two arrays, or two lists of as many arrays")),
    }
    if !job.versioned.is_empty() {
        // So that autograd notices if it had saved what they held.
        static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        INCREMENT.import(py, "torch.autograd.graph", "increment_version")?.call1((&job.versioned,))?;
    }
    let Job { pairs, orders, .. } = &job;
    py.detach(|| run(pairs, orders))?;
    job.stand_ins.iter().try_for_each(|(target, stand_in)| target.set_item(py.Ellipsis(), stand_in))
}
