//! libTHC's failures, as `thc.Error`.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

pub struct Error {
    /// A `THCError`.
    pub code: i32,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<Error> for PyErr {
    fn from(Error { code, message }: Error) -> Self {
        let made =
            |py: Python| Ok(Self::from_value(py.import("thc._library")?.call_method1("error_of", (code, message))?));
        Python::attach(made).unwrap_or_else(|failure: PyErr| failure)
    }
}

pub fn not_a(wanted: &str, value: &Bound<PyAny>) -> PyErr {
    let given = value.get_type().qualname().map(|name| name.to_string()).unwrap_or_default();
    PyTypeError::new_err(format!("expected {wanted}, not {given}"))
}

pub fn not_copyable(name: &str) -> PyResult<()> {
    Err(PyTypeError::new_err(format!("a {name} cannot be copied or pickled")))
}

/// What ctypes passes in place of an object that has it as `_as_parameter_`.
pub fn as_parameter(py: Python<'_>, address: usize) -> PyResult<Bound<'_, PyAny>> {
    py.import("ctypes")?.call_method1("c_void_p", (address,))
}
