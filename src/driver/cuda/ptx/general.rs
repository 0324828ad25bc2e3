//! The kernel that converts any pair of types between any two shapes, one element to a thread, with 64-bit indices.
//!
//! It does the copies that have no plan, and the conversions that no other loaded kernel can do. Each side has its own
//! steps, which work as those in [`super::walk`].

use super::element::{self, Class, access};
use super::{Launch, Pair, THREADS, switch};
use crate::scalar::Scalar;
use crate::strided::{MAX_DIMS, Plan, Strided};
use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use std::mem::offset_of;

/// A plan may have gained an axis by being cut into strips. The two more leave [`Side`] without padding.
const MAX_STEPS: usize = MAX_DIMS + 3;

/// The size is given as a way to divide a number below 2^63: multiply, keep the high half, and shift it right.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Step {
    stride: u64,
    multiplier: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Side {
    address: u64,
    /// The type's position in [`Scalar::ALL`].
    scalar: u8,
    /// A complex number is only as aligned as its parts, so they move one at a time.
    part_bytes: u8,
    parts: u8,
    step_count: u8,
    /// For each step. They are kept apart because a launch pays for each byte of its arguments.
    shifts: [u8; MAX_STEPS],
    steps: [Step; MAX_STEPS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Arguments {
    count: u64,
    target: Side,
    source: Side,
}

impl Side {
    /// `dims` are sizes and strides in bytes, innermost first.
    fn new(address: usize, scalar: Scalar, dims: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut side = Self {
            address: address as u64,
            scalar: position(scalar),
            part_bytes: scalar.alignment() as u8,
            parts: (scalar.bytes() / scalar.alignment()) as u8,
            ..Zeroable::zeroed()
        };
        // A plan keeps axes apart for the sake of the other side, which would cost this one a division.
        let mut merged = SmallVec::<[(usize, usize); 6]>::new();
        for (size, stride) in dims.filter(|(size, _)| *size > 1) {
            match merged.last_mut() {
                Some((inner_size, inner_stride)) if *inner_size * *inner_stride == stride => *inner_size *= size,
                _ => merged.push((size, stride)),
            }
        }
        let mut inner_extent = 0;
        for (at, &(size, stride)) in merged.iter().enumerate() {
            let shift = (size - 1).ilog2();
            let multiplier = (1u128 << (64 + shift)).div_ceil(size as u128) as u64;
            side.steps[at] = Step { stride: stride.wrapping_sub(inner_extent) as u64, multiplier };
            side.shifts[at] = shift as u8;
            inner_extent = size * stride;
        }
        side.step_count = merged.len() as u8;
        side
    }
}

fn launch(count: usize, mut target: Side, source: Side, clamps: bool) -> Launch<Arguments> {
    if clamps {
        // Only floats are clamped, and this case follows theirs.
        target.scalar = Scalar::ALL.len() as u8;
    }
    Launch::new(count.div_ceil(THREADS), Arguments { count: count as u64, target, source })
}

/// A conversion whose units are single elements.
pub fn planned(plan: &Plan, pair: Pair) -> Launch<Arguments> {
    let target = Side::new(plan.target.address, pair.to, plan.axes.iter().map(|axis| (axis.size, axis.target)));
    let source = Side::new(plan.source.address, pair.from, plan.axes.iter().map(|axis| (axis.size, axis.source)));
    launch(plan.count(), target, source, pair.clamps)
}

/// Any copy, in row-major order.
pub fn unplanned(target: &Strided, source: &Strided, clamps: bool) -> Launch<Arguments> {
    let side = |view: &Strided| {
        let dims = view.dims.iter().rev().map(|dim| (dim.size, dim.stride * view.scalar.bytes()));
        let mut side = Side::new(view.address, view.scalar, dims);
        if target.scalar == source.scalar {
            // Converting this type to itself passes on all four registers untouched, so every bit is kept.
            side.scalar = position(Scalar::ComplexDouble);
        }
        side
    };
    launch(target.count(), side(target), side(source), clamps)
}

fn position(scalar: Scalar) -> u8 {
    Scalar::ALL.iter().position(|known| *known == scalar).expect("ALL is complete") as u8
}

pub fn body() -> String {
    let (target, source) = (offset_of!(Arguments, target), offset_of!(Arguments, source));
    let mut out = String::from(element::REGISTERS);
    load_arguments!(out, u64: count);
    emit!(
        out,
        ".reg .u64 %index, %target, %source, %rest, %stride, %multiplier, %step, %shift_at;
.reg .u32 %block, %thread, %steps_left, %shift, %scalar, %part_bytes, %parts, %first_case;
.reg .pred %done, %is_size, %is_complex;
mov.u32 %block, %ctaid.x;
mov.u32 %thread, %tid.x;
cvt.u64.u32 %index, %thread;
mad.wide.u32 %index, %block, {THREADS}, %index;
setp.ge.u64 %done, %index, %count;
@%done ret;"
    );
    locate(&mut out, "source", source);
    move_parts(&mut out, source, "in", |kind, registers, offset| {
        format!("ld.global.{kind} {registers}, [%source+{offset}]")
    });
    locate(&mut out, "target", target);

    // Every value passes through one of two classes, so the cases grow with the types and not with their pairs.
    let classes = [Class::S64, Class::F64];
    let widenings = Scalar::ALL.map(|from| {
        let mut case = String::new();
        let class = element::widen(&mut case, from);
        let is_integer = element::promote(&mut case, class) == Class::S64;
        emit!(case, "mov.u32 %first_case, {};", if is_integer { 0 } else { Scalar::ALL.len() });
        case
    });
    let mut narrowings = Vec::new();
    for class in classes {
        for to in Scalar::ALL {
            let mut case = String::new();
            element::narrow(&mut case, class, to);
            narrowings.push(case);
        }
    }
    let mut clamped = String::new();
    element::narrow(&mut clamped, Class::F64, Scalar::Byte);
    element::clamp(&mut clamped);
    narrowings.push(clamped);
    emit!(out, "ld.param.u8 %scalar, [args+{}];", source + offset_of!(Side, scalar));
    switch(&mut out, "WIDEN", "%scalar", &widenings);
    emit!(out, "ld.param.u8 %scalar, [args+{}];", target + offset_of!(Side, scalar));
    emit!(out, "add.u32 %scalar, %scalar, %first_case;");
    switch(&mut out, "NARROW", "%scalar", &narrowings);

    move_parts(&mut out, target, "out", |kind, registers, offset| {
        format!("st.global.{kind} [%target+{offset}], {registers}")
    });
    out
}

/// Loads or stores the element of the [`Side`] at `start`, through the registers called `name`.
fn move_parts(out: &mut String, start: usize, name: &str, instruction: impl Fn(&str, &str, usize) -> String) {
    emit!(out, "ld.param.u8 %part_bytes, [args+{}];", start + offset_of!(Side, part_bytes));
    emit!(out, "ld.param.u8 %parts, [args+{}];", start + offset_of!(Side, parts));
    for bytes in [1, 2, 4, 8] {
        let (kind, registers) = access(bytes, name, 0);
        emit!(out, "setp.eq.u32 %is_size, %part_bytes, {bytes};\n@%is_size {};", instruction(kind, &registers, 0));
        if bytes >= 4 {
            let (kind, registers) = access(bytes, name, bytes / 4);
            emit!(out, "setp.eq.and.u32 %is_complex, %parts, 2, %is_size;");
            emit!(out, "@%is_complex {};", instruction(kind, &registers, bytes));
        }
    }
}

/// Leaves the address of element `%index` in `%{side}`, for the [`Side`] at `start`.
fn locate(out: &mut String, side: &str, start: usize) {
    emit!(
        out,
        "ld.param.u64 %{side}, [args+{address}];
ld.param.u8 %steps_left, [args+{step_count}];
mov.u64 %step, args;
mov.u64 %shift_at, args;
mov.u64 %rest, %index;
STEP_{side}:
.pragma \"nounroll\";
ld.param.u64 %stride, [%step+{stride}];
mad.lo.u64 %{side}, %rest, %stride, %{side};
setp.le.u32 %done, %steps_left, 1;
@%done bra.uni LOCATED_{side};
ld.param.u64 %multiplier, [%step+{multiplier}];
ld.param.u8 %shift, [%shift_at+{shifts}];
mul.hi.u64 %rest, %rest, %multiplier;
shr.u64 %rest, %rest, %shift;
add.u64 %step, %step, {step_bytes};
add.u64 %shift_at, %shift_at, 1;
sub.u32 %steps_left, %steps_left, 1;
bra.uni STEP_{side};
LOCATED_{side}:",
        address = start + offset_of!(Side, address),
        step_count = start + offset_of!(Side, step_count),
        shifts = start + offset_of!(Side, shifts),
        stride = start + offset_of!(Side, steps) + offset_of!(Step, stride),
        multiplier = start + offset_of!(Side, steps) + offset_of!(Step, multiplier),
        step_bytes = size_of::<Step>()
    );
}
