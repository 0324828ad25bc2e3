//! Error numbers that only the CUDA runtime has. They reach us through callers' `THCudaCheck`, and the
//! driver has no text for them.

pub fn meaning(code: i32) -> Option<&'static str> {
    Some(match code {
        9 => "invalid configuration argument",
        12 => "invalid pitch argument",
        13 => "invalid device symbol",
        16 => "invalid host pointer",
        17 => "invalid device pointer",
        18 => "invalid texture reference",
        19 | 24 => "the texture is not bound",
        20 => "invalid channel descriptor",
        21 => "invalid copy direction for memcpy",
        22 => "invalid address of constant",
        23 => "a texture fetch failed",
        25 => "__syncthreads() was misused",
        26 | 27 => "the texture's filter or read mode does not suit its type",
        28 => "emulated and real device code were mixed",
        31 => "not implemented",
        32 => "a size or pointer needs more than 32 bits",
        35 => "the CUDA driver is missing or too old",
        37 => "invalid surface reference",
        43..=45 => "two variables, textures or surfaces have the same name",
        49 => "incompatible driver context",
        52 => "the kernel launch has no configuration",
        53 => "an earlier kernel launch failed",
        65..=69 => "a launch or synchronise from device code is beyond the device runtime's limits",
        98 => "invalid device function",
        103 => "integrity checks failed",
        127 => "the CUDA runtime did not start",
        _ => return None,
    })
}
