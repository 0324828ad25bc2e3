//! Recognises a strided copy that is a batch of transpositions.

use crate::strided::{Dim, Strided};

/// One dimension of a shape that both sides of a copy share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub size: usize,
    pub target_stride: usize,
    pub source_stride: usize,
}

/// Splits dimensions until both sides have the same sizes, innermost first.
fn shared_axes(target: &[Dim], source: &[Dim]) -> Option<Vec<Axis>> {
    let (mut target, mut source, mut axes) = (target.to_vec(), source.to_vec(), Vec::new());
    while let (Some(to), Some(from)) = (target.pop(), source.pop()) {
        let size = to.size.min(from.size);
        axes.push(Axis { size, target_stride: to.stride, source_stride: from.stride });
        for (dims, dim) in [(&mut target, to), (&mut source, from)] {
            if dim.size % size != 0 {
                return None;
            } else if dim.size > size {
                dims.push(Dim { size: dim.size / size, stride: dim.stride * size });
            }
        }
    }
    Some(axes)
}

/// The axis that is dense in the target, the one that is dense in the source, and a batch axis.
pub fn transposition(target: &Strided, source: &Strided) -> Option<[Axis; 3]> {
    const MIN_SIDE: usize = 8;
    let mut axes = shared_axes(&target.dims, &source.dims).filter(|axes| axes.len() <= 3)?;
    let along_target = axes.remove(axes.iter().position(|axis| axis.target_stride == 1 && axis.size >= MIN_SIDE)?);
    let along_source = axes.remove(axes.iter().position(|axis| axis.source_stride == 1 && axis.size >= MIN_SIDE)?);
    Some([along_target, along_source, axes.pop().unwrap_or(Axis { size: 1, target_stride: 0, source_stride: 0 })])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::Scalar;

    fn view(dims: &[(usize, usize)]) -> Strided {
        let dims: Vec<_> = dims.iter().map(|&(size, stride)| Dim { size, stride }).collect();
        Strided::new(0, Scalar::Float, &dims)
    }

    #[test]
    fn a_transposition_is_found_against_a_merged_dense_side() {
        let [along_target, along_source, batch] =
            transposition(&view(&[(6000, 1)]), &view(&[(3, 2000), (40, 1), (50, 40)])).unwrap();
        assert_eq!(along_target, Axis { size: 50, target_stride: 1, source_stride: 40 });
        assert_eq!(along_source, Axis { size: 40, target_stride: 50, source_stride: 1 });
        assert_eq!(batch, Axis { size: 3, target_stride: 2000, source_stride: 2000 });
        assert!(transposition(&view(&[(40, 64), (50, 1)]), &view(&[(2000, 1)])).is_none());
        assert!(transposition(&view(&[(50, 1), (40, 50)]), &view(&[(40, 1), (50, 40)])).is_none());
    }
}
