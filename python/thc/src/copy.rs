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
    /// The targets that are PyTorch's.
    versioned: Vec<Bound<'py, PyAny>>,
}

fn runs_backwards(array: &Array) -> bool {
    array.sizes.iter().zip(&array.strides).any(|(size, stride)| *size > 1 && *stride < 0)
}

impl<'py> Job<'py> {
    fn of(targets: &[Bound<'py, PyAny>], sources: &[Bound<'py, PyAny>]) -> PyResult<Self> {
        let mut job = Self::default();
        targets.iter().zip(sources).try_for_each(|(to, source)| job.add(to, source)).map(|()| job)
    }

    fn run(&self, py: Python) -> PyResult<()> {
        if !self.versioned.is_empty() {
            // So that autograd notices if it had saved what they held.
            static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            INCREMENT.import(py, "torch.autograd.graph", "increment_version")?.call1((&self.versioned,))?;
        }
        let Self { pairs, orders, .. } = self;
        Ok(py.detach(|| copy_in_order(pairs, orders))?)
    }

    fn add(&mut self, to: &Bound<'py, PyAny>, from: &Bound<'py, PyAny>) -> PyResult<()> {
        let (mut target, mut source) = (self.describe(to)?, self.describe(from)?);
        if target.is_read_only {
            return Err(PyBufferError::new_err("the target is read-only"));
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

fn copy_in_order(pairs: &[(Array, Array)], orders: &[(i32, Order)]) -> Result<()> {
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

/// libTHC has no negative strides. NumPy and CuPy have, so their own copies stand in for such arrays.
fn copy_through_stand_ins<'py>(
    to: &Bound<'py, PyAny>,
    from: &Bound<'py, PyAny>,
    pair: &(Array, Array),
) -> PyResult<()> {
    let forwards = |object: &Bound<'py, PyAny>, array| {
        if runs_backwards(array) { object.call_method0("copy") } else { Ok(object.clone()) }
    };
    let (source, target) = (forwards(from, &pair.1)?, forwards(to, &pair.0)?);
    Job::of(std::slice::from_ref(&target), &[source])?.run(to.py())?;
    if target.is(to) { Ok(()) } else { to.set_item(to.py().Ellipsis(), target) }
}

fn items<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
    (value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()).then(|| value.extract()).transpose()
}

/// Copies between two DLPack objects, or two lists of them: on the host or a device, in any layout, converting and
/// broadcasting.
///
/// It is ordered with the current stream of each one's library. Host memory can be read or reused as soon as it returns.
#[pyfunction]
pub fn copy<'py>(to: &Bound<'py, PyAny>, source: &Bound<'py, PyAny>) -> PyResult<()> {
    let lists = (items(to)?, items(source)?);
    let (targets, sources) = match &lists {
        (None, None) => (std::slice::from_ref(to), std::slice::from_ref(source)),
        (Some(targets), Some(sources)) if targets.len() == sources.len() => (&targets[..], &sources[..]),
        _ => return Err(PyValueError::new_err("expected two arrays, or two lists of as many arrays")),
    };
    let job = Job::of(targets, sources)?;
    if !job.pairs.iter().any(|(target, source)| runs_backwards(target) || runs_backwards(source)) {
        return job.run(to.py());
    }
    // One at a time, so that the libraries' copies keep their places in the list.
    targets
        .iter()
        .zip(sources)
        .zip(&job.pairs)
        .try_for_each(|((to, from), pair)| copy_through_stand_ins(to, from, pair))
}
