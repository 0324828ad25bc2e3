//! The routines, through cuBLAS.

use super::{Batch, BlasReal, Matrix, Routine, Vector};
use crate::driver::math_library::{MathHandle, MathLibrary::Blas};
use crate::driver::{BesideCaptures, Entered, Operand, RawStream};
use crate::error::Result;
use once_cell::sync::OnceCell;
use std::ffi::{CStr, c_int};

/// Calls `cublasS...` or `cublasD...` for `T`, and checks its status. The signature is that of the arguments.
macro_rules! call {
    ($single:literal, $double:literal, $($argument:expr => $type:ty),+) => {{
        static ADDRESSES: [OnceCell<usize>; 2] = [OnceCell::new(), OnceCell::new()];
        let name: &CStr = if T::IS_DOUBLE { $double } else { $single };
        let address = *ADDRESSES[usize::from(T::IS_DOUBLE)].get_or_try_init(|| Blas.find(name))?;
        // SAFETY: each use below spells cuBLAS's signature. The handle is live, and the addresses are operands.
        let status = unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn($($type),+) -> c_int>(address)($($argument),+)
        };
        Blas.check(status, name)
    }};
}

/// A `cublasOperation_t`.
fn operation(matrix: Matrix) -> c_int {
    matrix.is_transposed.into()
}

fn set_stream<T: BlasReal>(handle: &MathHandle, stream: RawStream) -> Result<()> {
    call!(c"cublasSetStream_v2", c"cublasSetStream_v2", handle.raw() => usize, stream.0 => usize)
}

/// Waits.
pub fn dot<T: BlasReal>(
    _entered: &BesideCaptures,
    handle: &MathHandle,
    stream: RawStream,
    n: i32,
    vectors: Operand<[Vector; 2]>,
) -> Result<T> {
    let [x, y] = *vectors;
    let _turn = handle.take_turn();
    set_stream::<T>(handle, stream)?;
    let mut result = T::default();
    call!(
        c"cublasSdot_v2", c"cublasDdot_v2", handle.raw() => usize, n => c_int,
        x.address => usize, x.step => c_int, y.address => usize, y.step => c_int, &mut result => *mut T
    )?;
    Ok(result)
}

/// In a capture, give it a `workspace` and its size. cuBLAS would else allocate in the graph, which could then be neither
/// cloned nor the body of a conditional node.
pub fn queue<T: BlasReal>(
    _entered: &Entered,
    handle: &MathHandle,
    stream: RawStream,
    routine: Operand<Routine<T>>,
    workspace: Option<(Operand<usize>, usize)>,
) -> Result<()> {
    let _turn = handle.take_turn();
    set_stream::<T>(handle, stream)?;
    let Some((address, bytes)) = workspace else { return run(handle, *routine) };
    call!(
        c"cublasSetWorkspace_v2", c"cublasSetWorkspace_v2", handle.raw() => usize, *address => usize, bytes => usize
    )?;
    // Setting the stream gives the handle its own workspace back.
    run(handle, *routine).and(set_stream::<T>(handle, stream))
}

fn run<T: BlasReal>(handle: &MathHandle, routine: Routine<T>) -> Result<()> {
    let raw = handle.raw();
    match routine {
        Routine::Gemv { m, n, alpha, a, x, beta, y } => call!(
            c"cublasSgemv_v2", c"cublasDgemv_v2", raw => usize, operation(a) => c_int, m => c_int, n => c_int,
            &alpha => *const T, a.address => usize, a.leading => c_int, x.address => usize, x.step => c_int,
            &beta => *const T, y.address => usize, y.step => c_int
        ),
        Routine::Ger { m, n, alpha, x, y, a } => call!(
            c"cublasSger_v2", c"cublasDger_v2", raw => usize, m => c_int, n => c_int,
            &alpha => *const T, x.address => usize, x.step => c_int, y.address => usize, y.step => c_int,
            a.address => usize, a.leading => c_int
        ),
        Routine::Gemm { m, n, k, alpha, a, b, beta, c, batch: Batch::Single } => call!(
            c"cublasSgemm_v2", c"cublasDgemm_v2", raw => usize,
            operation(a) => c_int, operation(b) => c_int, m => c_int, n => c_int, k => c_int,
            &alpha => *const T, a.address => usize, a.leading => c_int, b.address => usize, b.leading => c_int,
            &beta => *const T, c.address => usize, c.leading => c_int
        ),
        Routine::Gemm { m, n, k, alpha, a, b, beta, c, batch: Batch::Listed { count } } => call!(
            c"cublasSgemmBatched", c"cublasDgemmBatched", raw => usize,
            operation(a) => c_int, operation(b) => c_int, m => c_int, n => c_int, k => c_int,
            &alpha => *const T, a.address => usize, a.leading => c_int, b.address => usize, b.leading => c_int,
            &beta => *const T, c.address => usize, c.leading => c_int, count => c_int
        ),
        Routine::Gemm { m, n, k, alpha, a, b, beta, c, batch: Batch::Strided { count, steps } } => call!(
            c"cublasSgemmStridedBatched", c"cublasDgemmStridedBatched", raw => usize,
            operation(a) => c_int, operation(b) => c_int, m => c_int, n => c_int, k => c_int,
            &alpha => *const T, a.address => usize, a.leading => c_int, steps[0] => i64,
            b.address => usize, b.leading => c_int, steps[1] => i64,
            &beta => *const T, c.address => usize, c.leading => c_int, steps[2] => i64, count => c_int
        ),
    }
}
