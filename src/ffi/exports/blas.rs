//! `THCudaBlas_*`, with cutorch's prototypes.

mod arguments;

use crate::driver::blas::Batch;
use crate::ffi::abi::types::*;
use crate::ffi::boundary::call::call;
use arguments::{Operand, dot, gemm, gemv, ger, length};
use std::ffi::{c_char, c_long};

/// Waits. The routines are column-major, take device memory, and run on the current stream.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Sdot(
    state: *mut THCState,
    n: c_long,
    x: *mut f32,
    incx: c_long,
    y: *mut f32,
    incy: c_long,
) -> f32 {
    call("THCudaBlas_Sdot", state, || dot(state, n, (x as usize, incx), (y as usize, incy)))
}

/// The dot product of x and y. Waits for the current stream.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Ddot(
    state: *mut THCState,
    n: c_long,
    x: *mut f64,
    incx: c_long,
    y: *mut f64,
    incy: c_long,
) -> f64 {
    call("THCudaBlas_Ddot", state, || dot(state, n, (x as usize, incx), (y as usize, incy)))
}

/// y = alpha op(A) x + beta y, where A is m by n. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Sgemv(
    state: *mut THCState,
    trans: c_char,
    m: c_long,
    n: c_long,
    alpha: f32,
    a: *mut f32,
    lda: c_long,
    x: *mut f32,
    incx: c_long,
    beta: f32,
    y: *mut f32,
    incy: c_long,
) {
    call("THCudaBlas_Sgemv", state, || {
        gemv(
            state,
            [m, n],
            alpha,
            Operand { address: a as usize, leading: lda, operation: trans },
            (x as usize, incx),
            beta,
            (y as usize, incy),
        )
    })
}

/// As THCudaBlas_Sgemv. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Dgemv(
    state: *mut THCState,
    trans: c_char,
    m: c_long,
    n: c_long,
    alpha: f64,
    a: *mut f64,
    lda: c_long,
    x: *mut f64,
    incx: c_long,
    beta: f64,
    y: *mut f64,
    incy: c_long,
) {
    call("THCudaBlas_Dgemv", state, || {
        gemv(
            state,
            [m, n],
            alpha,
            Operand { address: a as usize, leading: lda, operation: trans },
            (x as usize, incx),
            beta,
            (y as usize, incy),
        )
    })
}

/// A += alpha x y', where A is m by n. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Sger(
    state: *mut THCState,
    m: c_long,
    n: c_long,
    alpha: f32,
    x: *mut f32,
    incx: c_long,
    y: *mut f32,
    incy: c_long,
    a: *mut f32,
    lda: c_long,
) {
    call("THCudaBlas_Sger", state, || {
        ger(state, [m, n], alpha, (x as usize, incx), (y as usize, incy), Operand::plain(a as usize, lda))
    })
}

/// As THCudaBlas_Sger. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Dger(
    state: *mut THCState,
    m: c_long,
    n: c_long,
    alpha: f64,
    x: *mut f64,
    incx: c_long,
    y: *mut f64,
    incy: c_long,
    a: *mut f64,
    lda: c_long,
) {
    call("THCudaBlas_Dger", state, || {
        ger(state, [m, n], alpha, (x as usize, incx), (y as usize, incy), Operand::plain(a as usize, lda))
    })
}

/// C = alpha op(A) op(B) + beta C, where C is m by n. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Sgemm(
    state: *mut THCState,
    transa: c_char,
    transb: c_char,
    m: c_long,
    n: c_long,
    k: c_long,
    alpha: f32,
    a: *mut f32,
    lda: c_long,
    b: *mut f32,
    ldb: c_long,
    beta: f32,
    c: *mut f32,
    ldc: c_long,
) {
    call("THCudaBlas_Sgemm", state, || {
        gemm(
            state,
            [m, n, k],
            alpha,
            beta,
            [
                Operand { address: a as usize, leading: lda, operation: transa },
                Operand { address: b as usize, leading: ldb, operation: transb },
                Operand::plain(c as usize, ldc),
            ],
            Batch::Single,
        )
    })
}

/// As THCudaBlas_Sgemm. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_Dgemm(
    state: *mut THCState,
    transa: c_char,
    transb: c_char,
    m: c_long,
    n: c_long,
    k: c_long,
    alpha: f64,
    a: *mut f64,
    lda: c_long,
    b: *mut f64,
    ldb: c_long,
    beta: f64,
    c: *mut f64,
    ldc: c_long,
) {
    call("THCudaBlas_Dgemm", state, || {
        gemm(
            state,
            [m, n, k],
            alpha,
            beta,
            [
                Operand { address: a as usize, leading: lda, operation: transa },
                Operand { address: b as usize, leading: ldb, operation: transb },
                Operand::plain(c as usize, ldc),
            ],
            Batch::Single,
        )
    })
}

/// The three arrays are in device memory. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_SgemmBatched(
    state: *mut THCState,
    transa: c_char,
    transb: c_char,
    m: c_long,
    n: c_long,
    k: c_long,
    alpha: f32,
    a: *mut *const f32,
    lda: c_long,
    b: *mut *const f32,
    ldb: c_long,
    beta: f32,
    c: *mut *mut f32,
    ldc: c_long,
    batchCount: c_long,
) {
    call("THCudaBlas_SgemmBatched", state, || {
        let batch = Batch::Listed { count: length("batchCount", batchCount)? };
        gemm(
            state,
            [m, n, k],
            alpha,
            beta,
            [
                Operand { address: a as usize, leading: lda, operation: transa },
                Operand { address: b as usize, leading: ldb, operation: transb },
                Operand::plain(c as usize, ldc),
            ],
            batch,
        )
    })
}

/// As THCudaBlas_SgemmBatched. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_DgemmBatched(
    state: *mut THCState,
    transa: c_char,
    transb: c_char,
    m: c_long,
    n: c_long,
    k: c_long,
    alpha: f64,
    a: *mut *const f64,
    lda: c_long,
    b: *mut *const f64,
    ldb: c_long,
    beta: f64,
    c: *mut *mut f64,
    ldc: c_long,
    batchCount: c_long,
) {
    call("THCudaBlas_DgemmBatched", state, || {
        let batch = Batch::Listed { count: length("batchCount", batchCount)? };
        gemm(
            state,
            [m, n, k],
            alpha,
            beta,
            [
                Operand { address: a as usize, leading: lda, operation: transa },
                Operand { address: b as usize, leading: ldb, operation: transb },
                Operand::plain(c as usize, ldc),
            ],
            batch,
        )
    })
}

/// A product for each of `batchCount` sets of matrices, which lie their strides apart. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_SgemmStridedBatched(
    state: *mut THCState,
    transa: c_char,
    transb: c_char,
    m: c_long,
    n: c_long,
    k: c_long,
    alpha: f32,
    a: *const f32,
    lda: c_long,
    strideA: c_long,
    b: *const f32,
    ldb: c_long,
    strideB: c_long,
    beta: f32,
    c: *mut f32,
    ldc: c_long,
    strideC: c_long,
    batchCount: c_long,
) {
    call("THCudaBlas_SgemmStridedBatched", state, || {
        let batch = Batch::Strided { count: length("batchCount", batchCount)?, steps: [strideA, strideB, strideC] };
        gemm(
            state,
            [m, n, k],
            alpha,
            beta,
            [
                Operand { address: a as usize, leading: lda, operation: transa },
                Operand { address: b as usize, leading: ldb, operation: transb },
                Operand::plain(c as usize, ldc),
            ],
            batch,
        )
    })
}

/// As THCudaBlas_SgemmStridedBatched. Does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn THCudaBlas_DgemmStridedBatched(
    state: *mut THCState,
    transa: c_char,
    transb: c_char,
    m: c_long,
    n: c_long,
    k: c_long,
    alpha: f64,
    a: *const f64,
    lda: c_long,
    strideA: c_long,
    b: *const f64,
    ldb: c_long,
    strideB: c_long,
    beta: f64,
    c: *mut f64,
    ldc: c_long,
    strideC: c_long,
    batchCount: c_long,
) {
    call("THCudaBlas_DgemmStridedBatched", state, || {
        let batch = Batch::Strided { count: length("batchCount", batchCount)?, steps: [strideA, strideB, strideC] };
        gemm(
            state,
            [m, n, k],
            alpha,
            beta,
            [
                Operand { address: a as usize, leading: lda, operation: transa },
                Operand { address: b as usize, leading: ldb, operation: transb },
                Operand::plain(c as usize, ldc),
            ],
            batch,
        )
    })
}
