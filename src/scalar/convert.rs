//! Conversion between element types on the CPU. The GPU kernels give the same bits.
//!
//! Integers wrap. Floats round to nearest even. Half and BFloat16 are reached through float.
//! A float becomes an Int or a Long by truncating and saturating, and NaN gives 0. A narrower integer is reached
//! through Int, and so wraps. Each of these steps is one `as`.

use super::{Bool, Complex, Scalar, bf16, f16};
use bytemuck::{Pod, Zeroable};

/// What a negative float gives as a Byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NegativeToByte {
    Wraps,
    /// As in cutorch's copies on the device.
    GivesZero,
}

impl NegativeToByte {
    /// Whether this conversion differs from one that wraps.
    pub fn clamps(self, to: Scalar, from: Scalar) -> bool {
        use Scalar::*;
        self == Self::GivesZero && to == Byte && !matches!(from, Byte | Char | Short | Int | Long | Bool)
    }
}

/// What a copy does to each element.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    pub to: Scalar,
    pub from: Scalar,
    pub negatives: NegativeToByte,
}

impl Conversion {
    pub fn wrapping(to: Scalar, from: Scalar) -> Self {
        Self { to, from, negatives: NegativeToByte::Wraps }
    }
}

/// A Byte that a negative float makes 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct ClampedByte(u8);

impl Convertible for ClampedByte {
    fn widen(self) -> Wide {
        self.0.widen()
    }
    #[inline(always)]
    fn narrow(wide: Wide) -> Self {
        Self(i32::narrow(wide).max(0) as u8)
    }
}

/// An element, widened without loss.
#[derive(Clone, Copy)]
enum Wide {
    Integer(i64),
    Single(f32, f32),
    Double(f64, f64),
}

trait Convertible: Pod {
    fn widen(self) -> Wide;
    fn narrow(wide: Wide) -> Self;
}

/// Each row gives a type, the type that a float becomes on its way there, and how a value widens.
macro_rules! primitives {
    ($($rust:ty, through $step:ty: $value:ident => $widened:expr;)+) => {$(
        impl Convertible for $rust {
            #[inline(always)]
            fn widen(self) -> Wide {
                let $value = self;
                $widened
            }
            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Integer(whole) => whole as Self,
                    Wide::Single(real, _) => real as $step as Self,
                    Wide::Double(real, _) => real as $step as Self,
                }
            }
        }
    )+};
}
primitives! {
    u8, through i32: value => Wide::Integer(value.into());
    i8, through i32: value => Wide::Integer(value.into());
    i16, through i32: value => Wide::Integer(value.into());
    i32, through i32: value => Wide::Integer(value.into());
    i64, through i64: value => Wide::Integer(value);
    f32, through f32: value => Wide::Single(value, 0.0);
    f64, through f64: value => Wide::Double(value, 0.0);
}

impl Convertible for f16 {
    fn widen(self) -> Wide {
        Wide::Single(self.to_f32(), 0.0)
    }
    fn narrow(wide: Wide) -> Self {
        Self::from_f32(f32::narrow(wide))
    }
}

/// Without the branches that `half` has, so that a loop over these becomes vector instructions.
impl Convertible for bf16 {
    #[inline(always)]
    fn widen(self) -> Wide {
        Wide::Single(f32::from_bits(u32::from(self.to_bits()) << 16), 0.0)
    }
    #[inline(always)]
    fn narrow(wide: Wide) -> Self {
        let float = f32::narrow(wide);
        let rounded = float.to_bits().wrapping_add(0x7fff + (float.to_bits() >> 16 & 1));
        Self::from_bits(((if float.is_nan() { Self::NAN.to_f32().to_bits() } else { rounded }) as i32 >> 16) as u16)
    }
}

macro_rules! complex_numbers {
    ($($part:ty: $variant:ident),+) => {$(
        impl Convertible for Complex<$part> {
            #[inline(always)]
            fn widen(self) -> Wide {
                Wide::$variant(self.0[0], self.0[1])
            }
            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Integer(whole) => Self([whole as $part, 0.0]),
                    Wide::Single(real, imaginary) => Self([real as $part, imaginary as $part]),
                    Wide::Double(real, imaginary) => Self([real as $part, imaginary as $part]),
                }
            }
        }
    )+};
}
complex_numbers!(f32: Single, f64: Double);

impl Convertible for Bool {
    #[inline(always)]
    fn widen(self) -> Wide {
        Wide::Integer((self.0 != 0).into())
    }
    #[inline(always)]
    fn narrow(wide: Wide) -> Self {
        Self(u8::from(match wide {
            Wide::Integer(whole) => whole != 0,
            Wide::Single(real, imaginary) => real != 0.0 || imaginary != 0.0,
            Wide::Double(real, imaginary) => real != 0.0 || imaginary != 0.0,
        }))
    }
}

/// Evaluates `$body` with `$alias` naming the Rust type of `$scalar`.
macro_rules! with_type {
    ($scalar:expr, $alias:ident => $body:expr) => {
        with_type!($scalar, $alias, $body; Byte: u8, Char: i8, Short: i16, Int: i32, Long: i64, Half: f16,
            Float: f32, Double: f64, ComplexFloat: Complex<f32>, ComplexDouble: Complex<f64>,
            Bool: Bool, BFloat16: bf16)
    };
    ($scalar:expr, $alias:ident, $body:expr; $($name:ident: $rust:ty),+) => {
        match $scalar {
            $(Scalar::$name => {
                type $alias = $rust;
                $body
            })+
        }
    };
}

/// Converts the elements of `source` into `target`. Neither needs to be aligned.
pub(crate) fn convert(target: &mut [u8], to: Scalar, source: &[u8], from: Scalar) {
    assert_eq!(target.len() / to.bytes(), source.len() / from.bytes());
    if to == from {
        return target.copy_from_slice(source);
    }
    with_type!(to, To => with_type!(from, From => convert_typed::<To, From>(target, source)));
}

/// As [`convert`], with a choice for negative floats.
pub(crate) fn convert_with(target: &mut [u8], to: Scalar, source: &[u8], from: Scalar, negatives: NegativeToByte) {
    if negatives.clamps(to, from) {
        return with_type!(from, From => convert_typed::<ClampedByte, From>(target, source));
    }
    convert(target, to, source, from);
}

fn convert_typed<To: Convertible, From: Convertible>(target: &mut [u8], source: &[u8]) {
    let pairs = target.chunks_exact_mut(size_of::<To>()).zip(source.chunks_exact(size_of::<From>()));
    for (slot, element) in pairs {
        let converted = To::narrow(bytemuck::pod_read_unaligned::<From>(element).widen());
        slot.copy_from_slice(bytemuck::bytes_of(&converted));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::Element;

    fn cast<To: Element, From: Element>(value: From) -> To {
        let mut result = To::zeroed();
        convert(bytemuck::bytes_of_mut(&mut result), To::SCALAR, bytemuck::bytes_of(&value), From::SCALAR);
        result
    }

    #[test]
    fn integers_wrap() {
        assert_eq!(cast::<u8, _>(-1i64), 255);
        assert_eq!(cast::<i8, _>(200u8), -56);
    }

    #[test]
    fn floats_saturate_as_int_or_long() {
        assert_eq!(cast::<i32, _>(3e9f32), i32::MAX);
        assert_eq!(cast::<i64, _>(-1e30f64), i64::MIN);
        assert_eq!(cast::<i64, _>(f64::NAN), 0);
    }

    #[test]
    fn floats_wrap_into_narrower_integers() {
        assert_eq!(cast::<u8, _>(300.7f32), 44);
        assert_eq!(cast::<u8, _>(f16::from_f32(-2.0)), 254);
        assert_eq!(cast::<i8, _>(130f64), -126);
        assert_eq!(cast::<i16, _>(-1.9f64), -1);
        assert_eq!(cast::<i16, _>(Complex([40000f32, 1.0])), -25536);
        // The low bits of the Int at which it saturates.
        assert_eq!(cast::<i16, _>(1e10f64), -1);
    }

    #[test]
    fn half_is_reached_through_float() {
        // Just above a midpoint of halves, but float rounds it onto the midpoint first.
        assert_eq!(cast::<f16, _>(2049.0f64 + 1e-9), f16::from_f32(2048.0));
    }

    #[test]
    fn bool_and_complex() {
        assert_eq!(cast::<Bool, _>(256i32), Bool(1));
        assert_eq!(cast::<Bool, _>(Complex([0f32, 2.0])), Bool(1));
        assert_eq!(cast::<i32, _>(Bool(7)), 1);
        assert_eq!(cast::<f32, _>(Complex([3f64, 2.0])), 3.0);
    }
}
