//! The BLAS routines of THC, in column-major order.

pub mod cublas;
pub mod host;

use std::ops::{Add, Mul};

/// `f32` or `f64`.
pub trait BlasReal:
    Copy + Default + PartialEq + Add<Output = Self> + Mul<Output = Self> + From<f32> + Send + 'static
{
    const IS_DOUBLE: bool = size_of::<Self>() == 8;
}

impl BlasReal for f32 {}
impl BlasReal for f64 {}

#[derive(Clone, Copy)]
pub struct Vector {
    pub address: usize,
    /// With a negative one, the first element is the one at the highest address.
    pub step: i32,
}

#[derive(Clone, Copy)]
pub struct Matrix {
    pub address: usize,
    /// From one stored column to the next, in elements.
    pub leading: i32,
    pub is_transposed: bool,
}

#[derive(Clone, Copy)]
pub enum Batch {
    Single,
    /// Each matrix lies so many elements after the last one: the steps of A, B and C.
    Strided {
        count: i32,
        steps: [i64; 3],
    },
    /// The matrices' addresses are those of arrays of addresses, in device memory.
    Listed {
        count: i32,
    },
}

/// What only queues work. No result is empty.
#[derive(Clone, Copy)]
pub enum Routine<T> {
    /// y = alpha A x + beta y, where A is stored as m by n.
    Gemv { m: i32, n: i32, alpha: T, a: Matrix, x: Vector, beta: T, y: Vector },
    /// A += alpha x y', where A is m by n.
    Ger { m: i32, n: i32, alpha: T, x: Vector, y: Vector, a: Matrix },
    /// C = alpha A B + beta C, where C is m by n.
    Gemm { m: i32, n: i32, k: i32, alpha: T, a: Matrix, b: Matrix, beta: T, c: Matrix, batch: Batch },
}

impl<T> Routine<T> {
    /// Whether it uses memory whose addresses only the device can read.
    pub fn has_unseen_operands(&self) -> bool {
        matches!(self, Self::Gemm { batch: Batch::Listed { .. }, .. })
    }

    /// Callers make a batch of any two matrices, by giving their distance as the step.
    pub fn second_addresses(&self) -> Option<[usize; 3]> {
        let Self::Gemm { batch: Batch::Strided { count: 2, steps }, .. } = self else { return None };
        let first = self.addresses();
        Some(std::array::from_fn(|index| {
            first[index].wrapping_add((steps[index] as usize).wrapping_mul(size_of::<T>()))
        }))
    }

    pub fn addresses(&self) -> [usize; 3] {
        match self {
            Self::Gemv { a, x, y, .. } | Self::Ger { x, y, a, .. } => [a.address, x.address, y.address],
            Self::Gemm { a, b, c, .. } => [a.address, b.address, c.address],
        }
    }
}
