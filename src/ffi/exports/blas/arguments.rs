//! Checks the arguments of the BLAS routines, so that both backends refuse the same ones, and by name.

use crate::driver::blas::{Batch, BlasReal, Matrix, Routine, Vector};
use crate::error::{Error, Result};
use crate::ffi::abi::types::THCState;
use crate::ffi::exports::state::ready;
use std::ffi::{c_char, c_long};

/// A matrix as the caller gave it.
#[derive(Clone, Copy)]
pub struct Operand {
    pub address: usize,
    pub leading: c_long,
    pub operation: c_char,
}

/// An address and a step.
type GivenVector = (usize, c_long);

#[cold]
fn refusal(message: String) -> Error {
    Error::invalid(message).naming_the_function()
}

/// The argument's name comes in two parts, such as `ld` and `a`, so that only a failure pays for joining them.
#[inline(always)]
fn at_least(least: i32, prefix: &str, name: &str, value: c_long) -> Result<i32> {
    let fitting = i32::try_from(value).ok().filter(|value| *value >= least);
    fitting.ok_or_else(|| out_of_range(least, prefix, name, value))
}

#[cold]
fn out_of_range(least: i32, prefix: &str, name: &str, value: c_long) -> Error {
    refusal(format!("invalid argument: {prefix}{name} is {value}, which is not in [{least}, {}]", i32::MAX))
}

#[inline(always)]
pub fn length(name: &str, value: c_long) -> Result<i32> {
    at_least(0, "", name, value)
}

#[inline(always)]
fn check_address(name: &str, address: usize, is_used: bool) -> Result<()> {
    if address == 0 && is_used { Err(null_address(name)) } else { Ok(()) }
}

#[cold]
fn null_address(name: &str) -> Error {
    refusal(format!("invalid argument: {name} is NULL"))
}

#[cold]
fn unknown_operation(letter: u8) -> Error {
    refusal(format!("trans must be one of: t, n, c, but is '{}'", letter.escape_ascii()))
}

/// With one element the step is never taken, and callers pass any.
fn vector(name: &str, (address, step): GivenVector, length: i32) -> Result<Vector> {
    check_address(name, address, true)?;
    let step = if length == 1 { 1 } else { at_least(-i32::MAX, "inc", name, step)? };
    Ok(Vector { address, step })
}

/// As [`vector`], for the routines in which cuBLAS takes no step of 0.
fn moving_vector(name: &str, given: GivenVector, length: i32) -> Result<Vector> {
    let vector = vector(name, given, length)?;
    if vector.step == 0 { Err(refusal(format!("invalid argument: inc{name} is 0"))) } else { Ok(vector) }
}

impl Operand {
    pub fn plain(address: usize, leading: c_long) -> Self {
        Self { address, leading, operation: b'n' as c_char }
    }

    #[inline(always)]
    fn is_transposed(self) -> Result<bool> {
        match self.operation.to_ne_bytes()[0].to_ascii_lowercase() {
            b'n' => Ok(false),
            b't' | b'c' => Ok(true),
            other => Err(unknown_operation(other)),
        }
    }

    /// The rows and columns are those in memory.
    #[inline(always)]
    fn stored_as(self, name: &str, rows: i32, columns: i32) -> Result<Matrix> {
        check_address(name, self.address, rows > 0 && columns > 0)?;
        // As in THC: with one column the leading dimension is never used, and tensors have any stride there.
        let is_unused = columns <= 1 || rows == 0;
        let leading = if is_unused { rows.max(1) } else { at_least(rows, "ld", name, self.leading)? };
        Ok(Matrix { address: self.address, leading, is_transposed: self.is_transposed()? })
    }

    /// The rows and columns are those after the operation.
    #[inline(always)]
    fn used_as(self, name: &str, rows: i32, columns: i32) -> Result<Matrix> {
        if self.is_transposed()? { self.stored_as(name, columns, rows) } else { self.stored_as(name, rows, columns) }
    }
}

pub unsafe fn dot<T: BlasReal>(state: *mut THCState, n: c_long, x: GivenVector, y: GivenVector) -> Result<T> {
    let n = length("n", n)?;
    if n == 0 {
        return Ok(T::default());
    }
    ready(state)?.resources()?.dot(n, vector("x", x, n)?, vector("y", y, n)?)
}

pub unsafe fn gemv<T: BlasReal>(
    state: *mut THCState,
    [m, n]: [c_long; 2],
    alpha: T,
    a: Operand,
    x: GivenVector,
    beta: T,
    y: GivenVector,
) -> Result<()> {
    let (m, n) = (length("m", m)?, length("n", n)?);
    let a = a.stored_as("a", m, n)?;
    if m == 0 || n == 0 {
        return Ok(());
    }
    let (x_length, y_length) = if a.is_transposed { (m, n) } else { (n, m) };
    let (x, y) = (moving_vector("x", x, x_length)?, moving_vector("y", y, y_length)?);
    ready(state)?.resources()?.queue_routine(Routine::Gemv { m, n, alpha, a, x, beta, y })
}

pub unsafe fn ger<T: BlasReal>(
    state: *mut THCState,
    [m, n]: [c_long; 2],
    alpha: T,
    x: GivenVector,
    y: GivenVector,
    a: Operand,
) -> Result<()> {
    let (m, n) = (length("m", m)?, length("n", n)?);
    if m == 0 || n == 0 {
        return Ok(());
    }
    let (x, y, a) = (moving_vector("x", x, m)?, moving_vector("y", y, n)?, a.stored_as("a", m, n)?);
    ready(state)?.resources()?.queue_routine(Routine::Ger { m, n, alpha, x, y, a })
}

pub unsafe fn gemm<T: BlasReal>(
    state: *mut THCState,
    [m, n, k]: [c_long; 3],
    alpha: T,
    beta: T,
    [a, b, c]: [Operand; 3],
    batch: Batch,
) -> Result<()> {
    let (m, n, k) = (length("m", m)?, length("n", n)?, length("k", k)?);
    if m == 0 || n == 0 || matches!(batch, Batch::Listed { count: 0 } | Batch::Strided { count: 0, .. }) {
        return Ok(());
    }
    if let Batch::Listed { .. } = batch {
        // The arrays are read even where their matrices are empty.
        check_address("a", a.address, true)?;
        check_address("b", b.address, true)?;
    }
    let (a, b, c) = (a.used_as("a", m, k)?, b.used_as("b", k, n)?, c.used_as("c", m, n)?);
    ready(state)?.resources()?.queue_routine(Routine::Gemm { m, n, k, alpha, a, b, beta, c, batch })
}
