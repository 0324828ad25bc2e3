//! Any plain type as THC's elements. One that is none of the twelve is kept as its bytes, and converts to no other.

use super::signed;
use crate::error::{Error, Result, require};
use crate::scalar::{Bool, Complex, Element, Scalar, bf16, f16};
use crate::storage::byte_count;
use bytemuck::Pod;
use std::any::{TypeId, type_name};

/// The compiler works this out.
#[inline(always)]
fn as_element<T: Pod>() -> Option<Scalar> {
    macro_rules! among {
        ($($rust:ty),+) => { None$(.or((TypeId::of::<T>() == TypeId::of::<$rust>()).then_some(<$rust>::SCALAR)))+ };
    }
    among!(u8, i8, i16, i32, i64, f16, f32, f64, Complex<f32>, Complex<f64>, Bool, bf16)
}

/// What a `T` is made of: one of the twelve types, or else the widest integers that it can be cut into.
#[inline(always)]
pub fn unit<T: Pod>() -> Scalar {
    const { assert!(size_of::<T>() > 0 && align_of::<T>() <= 512, "a storage cannot hold this type") };
    as_element::<T>().unwrap_or(match size_of::<T>().trailing_zeros() {
        0 => Scalar::Byte,
        1 => Scalar::Short,
        2 => Scalar::Int,
        _ => Scalar::Long,
    })
}

/// The units in so many `T`.
#[inline(always)]
pub fn units<T: Pod>(count: usize) -> Result<isize> {
    signed(count.saturating_mul(size_of::<T>() / unit::<T>().bytes()))
}

#[inline(always)]
pub fn bytes<T: Pod>(count: usize) -> Result<usize> {
    byte_count(units::<T>(count)?, unit::<T>())
}

/// The unit of `U`, if that converts to and from `T`.
pub fn unit_beside<U: Pod, T: Pod>() -> Result<Scalar> {
    if TypeId::of::<T>() != TypeId::of::<U>() && as_element::<T>().and(as_element::<U>()).is_none() {
        let (first, second) = (type_name::<T>(), type_name::<U>());
        return Err(Error::argument(2, format!("invalid type: there is no conversion between {first} and {second}")));
    }
    Ok(unit::<U>())
}

/// The layers below would count units in their message.
pub fn check_range(offset: usize, count: usize, size: usize) -> Result<()> {
    let fits = offset <= size && count <= size - offset;
    require!(fits, 3, "index out of bounds: {count} elements from {offset} are not in [0, {size})");
    Ok(())
}
