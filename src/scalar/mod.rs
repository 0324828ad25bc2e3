//! The twelve element types, as values and as Rust types.

mod convert;

#[cfg(test)]
pub(crate) use convert::convert;
pub(crate) use convert::{Conversion, NegativeToByte, convert_with};
pub use half::{bf16, f16};

use bytemuck::{Pod, Zeroable};

/// An element type, numbered as in PyTorch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
#[allow(missing_docs)]
pub enum Scalar {
    #[default]
    Byte = 0,
    Char = 1,
    Short = 2,
    Int = 3,
    Long = 4,
    Half = 5,
    Float = 6,
    Double = 7,
    ComplexFloat = 9,
    ComplexDouble = 10,
    Bool = 11,
    BFloat16 = 15,
}

impl Scalar {
    /// Every element type.
    pub const ALL: [Self; 12] = [
        Self::Byte,
        Self::Char,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Half,
        Self::Float,
        Self::Double,
        Self::ComplexFloat,
        Self::ComplexDouble,
        Self::Bool,
        Self::BFloat16,
    ];

    /// The size of one element.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::Byte | Self::Char | Self::Bool => 1,
            Self::Short | Self::Half | Self::BFloat16 => 2,
            Self::Int | Self::Float => 4,
            Self::Long | Self::Double | Self::ComplexFloat => 8,
            Self::ComplexDouble => 16,
        }
    }

    /// The alignment C gives an element.
    pub(crate) const fn alignment(self) -> usize {
        match self {
            Self::ComplexFloat | Self::ComplexDouble => self.bytes() / 2,
            _ => self.bytes(),
        }
    }

    pub(crate) fn from_number(number: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| *scalar as i32 == number)
    }
}

/// A complex number, laid out as C's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Complex<T>(pub [T; 2]);

/// A boolean that tolerates any byte, as device memory may hold. Not 0 means true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(pub u8);

/// A Rust type that a storage can hold.
pub trait Element: Pod + sealed::Sealed {
    /// The same type as a value.
    const SCALAR: Scalar;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($scalar:ident: $rust:ty),+) => {$(
        impl sealed::Sealed for $rust {}
        impl Element for $rust {
            const SCALAR: Scalar = Scalar::$scalar;
        }
    )+};
}
elements!(Byte: u8, Char: i8, Short: i16, Int: i32, Long: i64, Half: f16, Float: f32, Double: f64,
    ComplexFloat: Complex<f32>, ComplexDouble: Complex<f64>, Bool: Bool, BFloat16: bf16);

/// One element of any type.
#[derive(Clone, Copy)]
pub(crate) struct Value {
    pub scalar: Scalar,
    bits: [u8; 16],
}

impl Value {
    pub fn zero(scalar: Scalar) -> Self {
        Self { scalar, bits: [0; 16] }
    }

    pub fn new(scalar: Scalar, bytes: &[u8]) -> Self {
        let mut value = Self::zero(scalar);
        value.bytes_mut().copy_from_slice(bytes);
        value
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bits[..self.scalar.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bits[..self.scalar.bytes()]
    }

    /// Sixteen bytes of this value, repeated.
    pub fn pattern(&self) -> [u32; 4] {
        let repeated: [u8; 16] = std::array::from_fn(|at| self.bits[at % self.scalar.bytes()]);
        bytemuck::cast(repeated)
    }
}
