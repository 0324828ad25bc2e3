//! The routines on the host backend, each as a product of two matrices. Plain loops: for tests, and not for speed.

use super::{Batch, BlasReal, Matrix, Routine, Vector};
use crate::driver::{Entered, Operand, RawStream, Status};

/// A matrix by its first element and its two steps, in elements.
#[derive(Clone, Copy)]
struct Grid<T> {
    first: *mut T,
    down: isize,
    across: isize,
}

impl<T> Grid<T> {
    fn of(matrix: Matrix) -> Self {
        let stored = Self { first: matrix.address as *mut T, down: 1, across: matrix.leading as isize };
        if matrix.is_transposed { stored.transposed() } else { stored }
    }

    fn column(vector: Vector, length: i32) -> Self {
        let step = vector.step as isize;
        let start = if step < 0 { (1 - length as isize) * step } else { 0 };
        Self { first: (vector.address as *mut T).wrapping_offset(start), down: step, across: 0 }
    }

    fn transposed(self) -> Self {
        Self { first: self.first, down: self.across, across: self.down }
    }

    fn at(&self, row: i32, column: i32) -> *mut T {
        self.first.wrapping_offset(row as isize * self.down + column as isize * self.across)
    }
}

/// C = alpha A B + beta C. As in every BLAS, what is multiplied by 0 is not read, and so may hold NaN.
///
/// # Safety
/// The matrices are live, and nobody else uses C.
unsafe fn multiply<T: BlasReal>([m, n, k]: [i32; 3], alpha: T, a: Grid<T>, b: Grid<T>, beta: T, c: Grid<T>) {
    let zero = T::default();
    let terms = if alpha == zero { 0 } else { k };
    for column in 0..n {
        for row in 0..m {
            // SAFETY: by the contract above.
            unsafe {
                let product = |inner| a.at(row, inner).read_unaligned() * b.at(inner, column).read_unaligned();
                let sum = (0..terms).map(product).fold(zero, T::add);
                let kept = if beta == zero { zero } else { beta * c.at(row, column).read_unaligned() };
                c.at(row, column).write_unaligned(alpha * sum + kept);
            }
        }
    }
}

/// # Safety
/// As for [`multiply`].
unsafe fn run<T: BlasReal>(routine: Routine<T>) {
    match routine {
        Routine::Gemv { m, n, alpha, a, x, beta, y } => {
            let (rows, columns) = if a.is_transposed { (n, m) } else { (m, n) };
            let (x, y) = (Grid::column(x, columns), Grid::column(y, rows));
            // SAFETY: by the contract above.
            unsafe { multiply([rows, 1, columns], alpha, Grid::of(a), x, beta, y) }
        }
        Routine::Ger { m, n, alpha, x, y, a } => {
            let (x, y) = (Grid::column(x, m), Grid::column(y, n).transposed());
            // SAFETY: by the contract above.
            unsafe { multiply([m, n, 1], alpha, x, y, T::from(1.0), Grid::of(a)) }
        }
        Routine::Gemm { m, n, k, alpha, a, b, beta, c, batch } => {
            let count = match batch {
                Batch::Single => 1,
                Batch::Strided { count, .. } | Batch::Listed { count } => count as isize,
            };
            for index in 0..count {
                let member = |matrix: Matrix, operand: usize| {
                    let address = match batch {
                        Batch::Single => matrix.address,
                        Batch::Strided { steps, .. } => (matrix.address as *const T)
                            .wrapping_offset(index.wrapping_mul(steps[operand] as isize))
                            as usize,
                        // SAFETY: by the contract above.
                        Batch::Listed { .. } => unsafe {
                            (matrix.address as *const usize).offset(index).read_unaligned()
                        },
                    };
                    Grid::of(Matrix { address, ..matrix })
                };
                // SAFETY: by the contract above.
                unsafe { multiply([m, n, k], alpha, member(a, 0), member(b, 1), beta, member(c, 2)) }
            }
        }
    }
}

/// Waits.
pub fn dot<T: BlasReal>(entered: &Entered, stream: RawStream, n: i32, vectors: Operand<[Vector; 2]>) -> Status<T> {
    let [x, y] = *vectors;
    entered.driver().synchronize_stream(stream)?;
    let mut result = T::default();
    let target = Grid { first: &raw mut result, down: 0, across: 0 };
    // SAFETY: the addresses are trusted, and the stream has no work left that uses them.
    unsafe {
        multiply([1, 1, n], T::from(1.0), Grid::column(x, n).transposed(), Grid::column(y, n), T::default(), target)
    };
    Ok(result)
}

pub fn queue<T: BlasReal>(entered: &Entered, stream: RawStream, routine: Operand<Routine<T>>) -> Status {
    let routine = *routine;
    // SAFETY: the addresses are trusted to stay live until the stream has run this.
    entered.driver().add_callback(stream, Box::new(move || unsafe { run(routine) }))
}
