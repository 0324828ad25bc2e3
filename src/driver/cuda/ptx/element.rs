//! The instructions that convert one element, by the rules of `scalar::convert`.
//!
//! An element arrives in the 32-bit registers `%in0..3`, is widened without loss into the registers
//! of its [`Class`], and leaves in `%out0..3`. The high bits of a short result are undefined.

use super::Pair;
use crate::scalar::Scalar;

pub const REGISTERS: &str = "
.reg .b32 %in<4>, %out<4>, %packed<4>, %s32, %re32, %im32, %t32;
.reg .b64 %s64, %re64, %im64, %t64;
.reg .b16 %t16;
.reg .pred %test;
";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// In `%s32`.
    S32,
    /// In `%s64`.
    S64,
    /// In `%re32` and `%im32`.
    F32,
    /// In `%re64` and `%im64`.
    F64,
}

/// Converts the `width` elements that are packed in the registers from `%value{first}` on, and packs the results there.
pub fn convert_in_place(out: &mut String, pair: Pair, width: usize, first: usize) {
    if pair.to == pair.from {
        return;
    }
    for index in 0..width {
        unpack(out, 4 * first + index * pair.from.bytes(), pair.from.bytes());
        let class = widen(out, pair.from);
        narrow(out, class, pair.to);
        if pair.clamps {
            clamp(out);
        }
        pack(out, index * pair.to.bytes(), pair.to.bytes());
    }
    for word in 0..(width * pair.to.bytes()).div_ceil(4) {
        emit!(out, "mov.b32 %value{}, %packed{word};", first + word);
    }
}

/// Moves the element that lies `offset` bytes into the `%value` registers to `%in`.
fn unpack(out: &mut String, offset: usize, bytes: usize) {
    for word in 0..bytes.div_ceil(4) {
        emit!(out, "shr.b32 %in{word}, %value{}, {};", offset / 4 + word, offset % 4 * 8);
    }
}

/// Moves the element in `%out` to its place `offset` bytes into the `%packed` registers.
fn pack(out: &mut String, offset: usize, bytes: usize) {
    let first = offset / 4;
    if offset.is_multiple_of(4) {
        for word in 0..bytes.div_ceil(4) {
            emit!(out, "mov.b32 %packed{}, %out{word};", first + word);
        }
    } else {
        emit!(out, "bfi.b32 %packed{first}, %out0, %packed{first}, {}, {};", offset % 4 * 8, bytes * 8);
    }
}

/// Moves the element in `%in` to the registers of its class.
pub fn widen(out: &mut String, from: Scalar) -> Class {
    let (class, text) = match from {
        Scalar::Byte => (Class::S32, "and.b32 %s32, %in0, 255;"),
        Scalar::Char => (Class::S32, "bfe.s32 %s32, %in0, 0, 8;"),
        Scalar::Short => (Class::S32, "bfe.s32 %s32, %in0, 0, 16;"),
        Scalar::Int => (Class::S32, "mov.b32 %s32, %in0;"),
        Scalar::Bool => (Class::S32, "and.b32 %s32, %in0, 255; min.u32 %s32, %s32, 1;"),
        Scalar::Long => (Class::S64, "mov.b64 %s64, {%in0, %in1};"),
        Scalar::Half => (Class::F32, "cvt.u16.u32 %t16, %in0; cvt.f32.f16 %re32, %t16; mov.b32 %im32, 0;"),
        Scalar::BFloat16 => (Class::F32, "shl.b32 %re32, %in0, 16; mov.b32 %im32, 0;"),
        Scalar::Float => (Class::F32, "mov.b32 %re32, %in0; mov.b32 %im32, 0;"),
        Scalar::ComplexFloat => (Class::F32, "mov.b32 %re32, %in0; mov.b32 %im32, %in1;"),
        Scalar::Double => (Class::F64, "mov.b64 %re64, {%in0, %in1}; mov.b64 %im64, 0;"),
        Scalar::ComplexDouble => (Class::F64, "mov.b64 %re64, {%in0, %in1}; mov.b64 %im64, {%in2, %in3};"),
    };
    emit!(out, "{text}");
    class
}

/// Moves a value to the 64-bit class of its kind, which changes no result.
pub fn promote(out: &mut String, class: Class) -> Class {
    match class {
        Class::S32 => {
            emit!(out, "cvt.s64.s32 %s64, %s32;");
            Class::S64
        }
        Class::F32 => {
            emit!(out, "cvt.f64.f32 %re64, %re32; cvt.f64.f32 %im64, %im32;");
            Class::F64
        }
        Class::S64 | Class::F64 => class,
    }
}

/// Converts the value in the registers of `class`, and leaves it in `%out`.
pub fn narrow(out: &mut String, class: Class, to: Scalar) {
    match to {
        // Only the low bytes are stored, which is how the narrower ones wrap.
        Scalar::Byte | Scalar::Char | Scalar::Short | Scalar::Int => integer(out, class),
        Scalar::Long => long(out, class),
        Scalar::Bool => boolean(out, class),
        Scalar::Float | Scalar::ComplexFloat => single(out, class),
        Scalar::Double | Scalar::ComplexDouble => {
            match class {
                Class::S32 => emit!(out, "cvt.rn.f64.s32 %re64, %s32; mov.b64 %im64, 0;"),
                Class::S64 => emit!(out, "cvt.rn.f64.s64 %re64, %s64; mov.b64 %im64, 0;"),
                Class::F32 | Class::F64 => {
                    promote(out, class);
                }
            }
            emit!(out, "mov.b64 {{%out0, %out1}}, %re64; mov.b64 {{%out2, %out3}}, %im64;");
        }
        Scalar::Half => {
            single(out, class);
            emit!(out, "cvt.rn.f16.f32 %t16, %out0; cvt.u32.u16 %out0, %t16;");
        }
        Scalar::BFloat16 => {
            // Rounded by hand: the instruction needs sm_80.
            single(out, class);
            emit!(out, "setp.nan.f32 %test, %out0, %out0; bfe.u32 %t32, %out0, 16, 1; add.u32 %t32, %t32, 0x7fff;");
            emit!(out, "add.u32 %t32, %t32, %out0; shr.u32 %t32, %t32, 16; selp.b32 %out0, 0x7fc0, %t32, %test;");
        }
    }
}

/// Makes a negative Int in `%out` 0.
pub fn clamp(out: &mut String) {
    emit!(out, "max.s32 %out0, %out0, 0;");
}

fn float_width(class: Class) -> u32 {
    if class == Class::F32 { 32 } else { 64 }
}

fn integer(out: &mut String, class: Class) {
    match class {
        Class::S32 => emit!(out, "mov.b32 %out0, %s32;"),
        Class::S64 => emit!(out, "cvt.u32.u64 %out0, %s64;"),
        Class::F32 | Class::F64 => {
            // The instruction saturates, but gives the lowest integer for some NaNs.
            let bits = float_width(class);
            emit!(out, "cvt.rzi.s32.f{bits} %out0, %re{bits}; setp.nan.f{bits} %test, %re{bits}, %re{bits};");
            emit!(out, "selp.b32 %out0, 0, %out0, %test;");
        }
    }
}

fn long(out: &mut String, class: Class) {
    if matches!(class, Class::F32 | Class::F64) {
        let bits = float_width(class);
        emit!(out, "cvt.rzi.s64.f{bits} %s64, %re{bits}; setp.nan.f{bits} %test, %re{bits}, %re{bits};");
        emit!(out, "selp.b64 %s64, 0, %s64, %test;");
    } else {
        promote(out, class);
    }
    emit!(out, "mov.b64 {{%out0, %out1}}, %s64;");
}

/// Shifting out the sign makes -0.0 false, and a NaN stays true.
fn boolean(out: &mut String, class: Class) {
    let test = match class {
        Class::S32 => "setp.ne.s32 %test, %s32, 0;",
        Class::S64 => "setp.ne.s64 %test, %s64, 0;",
        Class::F32 => "or.b32 %t32, %re32, %im32; shl.b32 %t32, %t32, 1; setp.ne.b32 %test, %t32, 0;",
        Class::F64 => "or.b64 %t64, %re64, %im64; shl.b64 %t64, %t64, 1; setp.ne.b64 %test, %t64, 0;",
    };
    emit!(out, "{test} selp.b32 %out0, 1, 0, %test;");
}

fn single(out: &mut String, class: Class) {
    match class {
        Class::S32 => emit!(out, "cvt.rn.f32.s32 %out0, %s32; mov.b32 %out1, 0;"),
        Class::S64 => emit!(out, "cvt.rn.f32.s64 %out0, %s64; mov.b32 %out1, 0;"),
        Class::F32 => emit!(out, "mov.b32 %out0, %re32; mov.b32 %out1, %im32;"),
        Class::F64 => emit!(out, "cvt.rn.f32.f64 %out0, %re64; cvt.rn.f32.f64 %out1, %im64;"),
    }
}

/// The type and the operand that move `bytes` through the registers from `%{name}{first}` on.
pub fn access(bytes: usize, name: &str, first: usize) -> (&'static str, String) {
    let registers = (first..first + bytes.div_ceil(4)).map(|at| format!("%{name}{at}")).collect::<Vec<_>>().join(", ");
    match bytes {
        1 => ("u8", registers),
        2 => ("u16", registers),
        4 => ("u32", registers),
        8 => ("v2.u32", format!("{{{registers}}}")),
        _ => ("v4.u32", format!("{{{registers}}}")),
    }
}
