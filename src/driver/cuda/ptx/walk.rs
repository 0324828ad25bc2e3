//! Turns a flat index into an offset on each side, in 32 bits and with no division.
//!
//! The index along an axis is `rest - size * (rest / size)`, where `rest` is what the inner axes left of the flat
//! index. The second term is folded into the next axis's strides, so no remainder is ever computed. Those strides may
//! be negative; the sums wrap, and come out right.

use crate::strided::{Axis, MAX_DIMS};
use bytemuck::{Pod, Zeroable};

/// The largest count, and the longest span in bytes, that one launch can take. It leaves room below 2^31, where
/// [`Divisor`] ends, for the runs kernel to count two chunks for each unit.
pub const PIECE_LIMIT: usize = 1 << 30;

/// A plan may have gained an axis by halving its units, and another by being cut into strips.
const MAX_STEPS: usize = MAX_DIMS + 2;

/// Divides a number below 2^31: multiply, keep the high word, and shift it right.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Divisor {
    pub multiplier: u32,
    pub shift: u32,
}

impl Divisor {
    /// `divisor` must be at least 2.
    pub fn new(divisor: usize) -> Self {
        let shift = (divisor - 1).ilog2();
        Self { multiplier: (1usize << (32 + shift)).div_ceil(divisor) as u32, shift }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    target_stride: u32,
    source_stride: u32,
    size: Divisor,
}

pub type Steps = [Step; MAX_STEPS];

/// Writes a step for each axis from `steps[0]` on. With no axes it writes nothing, and a walk adds 0.
pub fn write_steps(steps: &mut [Step], axes: &[Axis]) {
    let mut inner = Axis { size: 0, target: 0, source: 0 };
    for (step, axis) in steps[..axes.len()].iter_mut().zip(axes) {
        *step = Step {
            target_stride: axis.target.wrapping_sub(inner.size * inner.target) as u32,
            source_stride: axis.source.wrapping_sub(inner.size * inner.source) as u32,
            size: Divisor::new(axis.size),
        };
        inner = *axis;
    }
}

/// Declares what [`walk`] works on.
pub fn declare(out: &mut String, items: usize) {
    emit!(out, ".reg .u32 %rest<{items}>, %to<{items}>, %from<{items}>;");
}

/// For each item, adds the offsets of the flat index `%rest` to `%to` and `%from`, and leaves `%rest` undefined.
///
/// It takes `count` steps, and at least one, from position `first` in the array that lies `offset` bytes into `args`.
pub fn walk(out: &mut String, items: usize, offset: usize, first: &str, count: &str) {
    emit!(
        out,
        ".reg .u64 %step;
.reg .u32 %steps_left, %target_stride, %source_stride, %multiplier, %shift;
.reg .pred %last_step;
mov.u64 %step, args;
mad.wide.u32 %step, {first}, {bytes}, %step;
mov.u32 %steps_left, {count};
WALK:
.pragma \"nounroll\";
ld.param.v2.u32 {{%target_stride, %source_stride}}, [%step+{offset}];",
        bytes = size_of::<Step>()
    );
    for item in 0..items {
        emit!(out, "mad.lo.u32 %to{item}, %rest{item}, %target_stride, %to{item};");
        emit!(out, "mad.lo.u32 %from{item}, %rest{item}, %source_stride, %from{item};");
    }
    emit!(
        out,
        "setp.le.u32 %last_step, %steps_left, 1;
@%last_step bra WALKED;
ld.param.v2.u32 {{%multiplier, %shift}}, [%step+{}];",
        offset + std::mem::offset_of!(Step, size)
    );
    for item in 0..items {
        emit!(out, "mul.hi.u32 %rest{item}, %rest{item}, %multiplier;\nshr.u32 %rest{item}, %rest{item}, %shift;");
    }
    emit!(
        out,
        "add.u64 %step, %step, {};\nsub.u32 %steps_left, %steps_left, 1;\nbra WALK;\nWALKED:",
        size_of::<Step>()
    );
}

/// Gives each of a thread's items a flat index in `%rest`, so that neighbouring threads have neighbouring ones.
/// A block starts `block_units` after the one before.
///
/// An index past the end becomes `%last`. Moving that unit again is harmless, and cheaper than testing each access.
pub fn deal_indices(out: &mut String, items: usize, block_units: &str) {
    emit!(
        out,
        ".reg .u32 %block, %index;
mov.u32 %block, %ctaid.x;
mov.u32 %index, %tid.x;
mad.lo.u32 %index, %block, {block_units}, %index;"
    );
    for item in 0..items {
        emit!(out, "add.u32 %rest{item}, %index, {};", item * super::THREADS);
        emit!(out, "min.u32 %rest{item}, %rest{item}, %last;");
    }
}

/// Leaves `base` plus the 32-bit `offset` in `address`.
pub fn add_offset(out: &mut String, address: &str, base: &str, offset: &str) {
    emit!(out, "cvt.u64.u32 {address}, {offset};\nadd.u64 {address}, {address}, {base};");
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn divide(number: u32, divisor: Divisor) -> u32 {
        ((u64::from(number) * u64::from(divisor.multiplier)) >> 32) as u32 >> divisor.shift
    }

    proptest! {
        #[test]
        fn multiplying_divides_exactly(bits in 1..31u32, excess in 0..u32::MAX, number in 0..1u32 << 31) {
            for divisor in [1 << bits, (1 << bits) + 1, (1 << bits) + excess % (1 << bits)] {
                // Rounding errors show first just below a large multiple.
                let below_last_multiple = i32::MAX as u32 / divisor * divisor - 1;
                for number in [number, below_last_multiple, below_last_multiple + 1, i32::MAX as u32] {
                    prop_assert_eq!(divide(number, Divisor::new(divisor as usize)), number / divisor);
                }
            }
        }

        #[test]
        fn steps_give_the_offsets_of_the_axes(
            axes in prop::collection::vec((2..50usize, 0..100_000usize, 0..100_000usize), 0..6),
            index in 0..1usize << 30,
        ) {
            let axes: Vec<_> = axes.into_iter().map(|(size, target, source)| Axis { size, target, source }).collect();
            let mut steps = Steps::zeroed();
            write_steps(&mut steps, &axes);
            let mut rest = index % axes.iter().map(|axis| axis.size).product::<usize>();
            let (mut expected, mut walked) = ((0, 0), (0u32, 0u32));
            for (axis, step) in axes.iter().zip(steps) {
                expected.0 += rest % axis.size * axis.target;
                expected.1 += rest % axis.size * axis.source;
                walked.0 = walked.0.wrapping_add(step.target_stride.wrapping_mul(rest as u32));
                walked.1 = walked.1.wrapping_add(step.source_stride.wrapping_mul(rest as u32));
                rest = divide(rest as u32, step.size) as usize;
            }
            prop_assert_eq!((walked.0 as usize, walked.1 as usize), expected);
        }
    }
}
