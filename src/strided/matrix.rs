//! A transposing copy of any rank, seen as a matrix and cut into tiles.

use super::plan::{Axes, Axis, Plan};

/// A plan whose axes are dealt into two groups. Each group, flattened, is one dimension of the matrix.
///
/// Neighbours in a row are close in the source, and neighbours in a column are close in the target. So a tile can be
/// read row by row and written column by column.
#[derive(Debug)]
pub(crate) struct Matrix {
    /// The axes that lead along a row, innermost first.
    pub across: Axes,
    /// The axes that lead down a column, innermost first.
    pub down: Axes,
}

/// With fewer units, launching takes longer than moving them in any order.
const LEAST_UNITS: usize = 1 << 16;
/// When both groups are shorter than this, the permutation stays within a few cache lines.
const LOCAL_LENGTH: usize = 16;
/// The cache can gather this many streams of reads, such as an image's channels, faster than tiles can.
const FEW_STREAMS: usize = 8;
/// A group of at least this length fills the side of a tile by itself.
const FULL_SIDE: usize = 64;

fn length(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.size).product()
}

impl Matrix {
    /// `None` when the plan is no transposition, or one that tiles would not speed up.
    pub fn new(plan: &Plan) -> Option<Self> {
        if plan.count() < LEAST_UNITS || plan.transposed_axis().is_none() {
            return None;
        }
        let (mut matrix, others) = Self::from_leading_axes(plan);
        let (columns, rows) = (matrix.columns(), matrix.rows());
        let cache_does_better = columns.max(rows) < LOCAL_LENGTH
            || rows <= FEW_STREAMS
            || (columns <= FEW_STREAMS && plan.strip_width().is_some());
        if cache_does_better {
            return None;
        }
        // Tiles are visited down first, so axes that are added across come last. But short rows must stay short:
        // it is the next row that continues them in the source.
        if columns < FULL_SIDE && columns < rows {
            matrix.down.extend(others);
        } else {
            matrix.across.extend(others);
        }
        Some(matrix)
    }

    /// Deals the source's innermost axes across and the target's down, and also returns the axes that are left.
    ///
    /// The shorter group grows first. A group ends where the next axis in its side's order is in the other group.
    fn from_leading_axes(plan: &Plan) -> (Self, Axes) {
        // The plan is in the target's order. Reading gains nothing from an axis along which the source repeats.
        let mut by_source: Vec<usize> = (0..plan.axes.len()).collect();
        by_source.sort_by_key(|at| (plan.axes[*at].source == 0, plan.axes[*at].source));
        let mut left: Vec<Option<Axis>> = plan.axes.iter().copied().map(Some).collect();
        let mut matrix = Self { across: Axes::new(), down: Axes::new() };
        loop {
            let is_left = |at: &usize| left.get(*at).is_some_and(Option::is_some);
            let next_across = by_source.get(matrix.across.len()).copied().filter(is_left);
            let next_down = Some(matrix.down.len()).filter(is_left);
            let (group, at) = match (next_across, next_down) {
                (Some(at), None) => (&mut matrix.across, at),
                (Some(at), Some(_)) if matrix.columns() <= matrix.rows() => (&mut matrix.across, at),
                (_, Some(at)) => (&mut matrix.down, at),
                (None, None) => break,
            };
            group.extend(left[at].take());
        }
        (matrix, left.into_iter().flatten().collect())
    }

    pub fn columns(&self) -> usize {
        length(&self.across)
    }

    pub fn rows(&self) -> usize {
        length(&self.down)
    }

    /// The columns and rows of a tile of at most `side * side` units: a square, unless that would be cut short.
    pub fn tile(&self, side: usize) -> (usize, usize) {
        let shorter = self.columns().min(self.rows());
        let wasted = shorter.next_multiple_of(side) - shorter;
        if wasted <= shorter / 8 {
            return (side, side);
        }
        // The shorter dimension is cut into equal parts of one to two sides, or left whole.
        let short_side = shorter.div_ceil((shorter / side).max(1));
        // Rounded down to an eighth of a side, so that tiles start at the start of a sector.
        let long_side = side * side / short_side / (side / 8) * (side / 8);
        if shorter == self.columns() { (short_side, long_side) } else { (long_side, short_side) }
    }
}
