//! The conversions that the compiler does not turn into vector instructions by itself: those of halves, and of floats
//! to integers. They give the bits that [`convert_with`] does.

use crate::scalar::{Conversion, Scalar, convert_with, f16};
use bytemuck::{Pod, bytes_of, bytes_of_mut, pod_read_unaligned};
use half::slice::HalfFloatSliceExt;

/// Elements that pass through a third type at a time.
const BATCH: usize = 512;

/// Neither side needs to be aligned.
pub fn convert(target: &mut [u8], source: &[u8], conversion: Conversion) {
    use Scalar::*;
    let Conversion { to, from, negatives } = conversion;
    let through = match (to, from) {
        (Float, Half) | (Half, Float) | (Int, Float | Double) => return convert_directly(target, source, conversion),
        (Half, _) | (_, Half) | (Byte | Char | Short | Int, BFloat16) => Float,
        (Byte | Char | Short, Float | Double) if !negatives.clamps(to, from) => Int,
        _ => return convert_with(target, to, source, from, negatives),
    };
    let mut buffer = [0; 4 * BATCH];
    for (target, source) in target.chunks_mut(BATCH * to.bytes()).zip(source.chunks(BATCH * from.bytes())) {
        let between = &mut buffer[..target.len() / to.bytes() * through.bytes()];
        convert(between, source, Conversion { to: through, ..conversion });
        convert(target, between, Conversion { from: through, ..conversion });
    }
}

#[inline(always)]
fn by_vectors<To: Pod, From: Pod>(target: &mut [u8], source: &[u8], convert: impl Fn(From) -> To) {
    let (mut slots, mut vectors) = (target.chunks_exact_mut(size_of::<To>()), source.chunks_exact(size_of::<From>()));
    for (slot, vector) in (&mut slots).zip(&mut vectors) {
        slot.copy_from_slice(bytes_of(&convert(pod_read_unaligned(vector))));
    }
    let (slot, rest, mut padded) = (slots.into_remainder(), vectors.remainder(), From::zeroed());
    bytes_of_mut(&mut padded)[..rest.len()].copy_from_slice(rest);
    slot.copy_from_slice(&bytes_of(&convert(padded))[..slot.len()]);
}

fn convert_directly(target: &mut [u8], source: &[u8], Conversion { to, from, negatives }: Conversion) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx") && is_x86_feature_detected!("f16c") {
        // SAFETY: the processor has the instructions.
        return unsafe { convert_with_avx(target, source, from, to) };
    }
    match (from, to) {
        (Scalar::Half, _) => by_vectors(target, source, |halves: [f16; 32]| {
            let mut floats = [0.0; 32];
            halves.convert_to_f32_slice(&mut floats);
            floats
        }),
        (_, Scalar::Half) => by_vectors(target, source, |floats: [f32; 32]| {
            let mut halves = [f16::ZERO; 32];
            halves.convert_from_f32_slice(&floats);
            halves
        }),
        _ => convert_with(target, to, source, from, negatives),
    }
}

/// `half` has the same instructions, but makes a call for each vector, which takes four times as long.
///
/// The processor truncates whatever is out of range, or NaN, to the least Int.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx,f16c")]
fn convert_with_avx(target: &mut [u8], source: &[u8], from: Scalar, to: Scalar) {
    use std::arch::x86_64::*;
    match (from, to) {
        (Scalar::Half, _) => by_vectors(target, source, |halves| _mm256_cvtph_ps(halves)),
        (_, Scalar::Half) => by_vectors(target, source, |floats| _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats)),
        (Scalar::Float, _) => by_vectors(target, source, |floats| {
            let numbers = _mm256_and_ps(floats, _mm256_cmp_ps::<_CMP_ORD_Q>(floats, floats));
            let too_large = _mm256_cmp_ps::<_CMP_GE_OQ>(floats, _mm256_set1_ps(-(i32::MIN as f32)));
            _mm256_xor_ps(_mm256_castsi256_ps(_mm256_cvttps_epi32(numbers)), too_large)
        }),
        _ => by_vectors(target, source, |doubles| {
            let numbers = _mm256_and_pd(doubles, _mm256_cmp_pd::<_CMP_ORD_Q>(doubles, doubles));
            _mm256_cvttpd_epi32(_mm256_min_pd(numbers, _mm256_set1_pd(i32::MAX.into())))
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::NegativeToByte;

    /// Values at and beside each limit and each tie, as that type. Their number is no multiple of a vector's.
    fn hard_values(scalar: Scalar) -> Vec<u8> {
        let limits =
            [0.0, 0.5, 1.0, 128.0, 256.0, 2049.0, 32768.0, 65520.0, 2f64.powi(31), 2f64.powi(63), f64::INFINITY];
        let beside = |limit: f64| [0.0, 1e-9, 0.75, 1.0, 128.0, 256.0].map(|step| [limit - step, limit + step]);
        let values = limits.into_iter().flat_map(beside).flatten().flat_map(|value| [value, -value]).chain([f64::NAN]);
        let doubles = values.collect::<Vec<_>>().repeat(3);
        let mut bytes = vec![0; doubles.len() * scalar.bytes()];
        convert_with(&mut bytes, scalar, bytemuck::cast_slice(&doubles), Scalar::Double, NegativeToByte::Wraps);
        bytes
    }

    #[test]
    fn every_pair_gives_the_bits_of_the_plain_conversion() {
        for (to, from) in Scalar::ALL.into_iter().flat_map(|to| Scalar::ALL.map(|from| (to, from))) {
            for negatives in [NegativeToByte::Wraps, NegativeToByte::GivesZero].into_iter().filter(|_| to != from) {
                let source = hard_values(from);
                let mut expected = vec![0xaa; source.len() / from.bytes() * to.bytes()];
                let mut target = expected.clone();
                convert_with(&mut expected, to, &source, from, negatives);
                convert(&mut target, &source, Conversion { to, from, negatives });
                assert!(target == expected, "{from:?} to {to:?}");
            }
        }
    }
}
