//! Follows a plan on the CPU: for the host's side of a transfer, and for the host backend.

mod lines;
mod planes;
mod uncached;
mod vectors;

use super::Operand;
use crate::scalar::Conversion;
use crate::strided::{Axis, Plan, Side};
use planes::{Plane, SHORT, TILE_BYTES};
use std::mem::MaybeUninit;
pub use uncached::demote;

/// As [`copy`], for a target that this core will not read soon. Writing past the caches is about twice as quick.
pub fn copy_far(plan: Operand<&Plan>, conversion: Conversion) {
    if plan.transposed_axis().is_some() || plan.with_dense_target().is_none() {
        return copy(plan, conversion);
    }
    // SAFETY: as in `copy`. The target is dense, and so is what is read.
    let write = |part: &Plan, from: usize| unsafe {
        let bytes = part.target_span();
        uncached::copy_uncached(lines::bytes_mut(part.target.address, bytes), lines::bytes(from, bytes));
    };
    if conversion.to == conversion.from && plan.is_one_run() {
        return write(&plan, plan.source.address);
    }
    let mut buffer = [MaybeUninit::<u128>::uninit(); TILE_BYTES / 16];
    let target = Side { address: buffer.as_mut_ptr() as usize, ..plan.target };
    plan.for_each_part(TILE_BYTES / target.unit, &mut |part| {
        copy(Operand::vouched_for(&Plan { target, ..part.clone() }), conversion);
        write(&part, target.address);
    });
}

/// The plan's units are elements, and its two sides share none.
pub fn copy(plan: Operand<&Plan>, conversion: Conversion) {
    const SINGLE: Axis = Axis { size: 1, target: 0, source: 0 };
    let mut outer = plan.axes.clone();
    let mut take = |at: usize| if at < outer.len() { outer.remove(at) } else { SINGLE };
    let second = take(plan.transposed_axis().unwrap_or(1));
    let (first, is_transposed) = (take(0), plan.transposed_axis().is_some());
    for index in 0..outer.iter().map(|axis| axis.size).product() {
        let (mut target, mut source, mut rest) = (plan.target.address, plan.source.address, index);
        for axis in &outer {
            (target, source) = (target + rest % axis.size * axis.target, source + rest % axis.size * axis.source);
            rest /= axis.size;
        }
        let plane = Plane { target, source, first, second };
        // SAFETY: an operand's memory is live, and out of other use. These are elements of it.
        unsafe {
            if is_transposed || first.size < SHORT { plane.by_tiles(conversion) } else { plane.by_lines(conversion) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::{Scalar, convert};
    use crate::strided::Strided;
    use crate::strided::tests::any_view;
    use proptest::prelude::*;

    fn any_copy() -> impl Strategy<Value = (Strided, Strided)> {
        let sizes = prop::collection::vec(prop::sample::select(&[1, 2, 3, 17, 70, 300]), 1..4);
        let sizes = sizes.prop_filter("too slow", |sizes| sizes.iter().product::<usize>() < 70_000);
        let scalar = || prop::sample::select(&Scalar::ALL);
        (scalar(), scalar(), any::<bool>(), sizes).prop_flat_map(|(to, from, converts, sizes)| {
            let target = any_view(0, to, sizes.clone());
            let has_no_repeats = |view: &Strided| view.dims.iter().all(|dim| dim.stride > 0);
            (target.prop_filter("repeats", has_no_repeats), any_view(0, if converts { from } else { to }, sizes))
        })
    }

    proptest! {
        #[test]
        fn a_plan_gives_what_a_plain_loop_does((target, source) in any_copy(), limit in 1..20_000usize) {
            let (to, from) = (target.scalar, source.scalar);
            let input: Vec<u8> = (0..source.address + source.span_bytes()).map(|at| (at * 37 % 251) as u8).collect();
            let mut expected = vec![0xaa; target.address + target.span_bytes()];
            let mut output = expected.clone();
            for (slot, element) in target.byte_offsets().zip(source.byte_offsets()) {
                let element = &input[source.address + element..][..from.bytes()];
                convert(&mut expected[target.address + slot..][..to.bytes()], to, element, from);
            }
            let mut plan = Plan::copy(&target, &source).unwrap();
            plan.target.address += output.as_mut_ptr() as usize;
            plan.source.address += input.as_ptr() as usize;
            plan.for_each_part(limit, &mut |part| copy_far(Operand::vouched_for(&part), Conversion::wrapping(to, from)));
            prop_assert!(output == expected);
        }
    }
}
