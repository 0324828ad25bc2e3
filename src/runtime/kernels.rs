//! Whether the program may have CUDA kernels. The host backend runs none, so such a program must never fall back to it.

use crate::driver::loaded;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ANY_CODE_WITHOUT_CUDA: AtomicBool = AtomicBool::new(false);
static ANY_CODE_WITH_CUDA: AtomicBool = AtomicBool::new(false);

/// Each part of a program that calls us says whether it was built with CUDA's headers.
#[inline(always)]
pub fn note_caller(has_cuda_headers: bool) {
    let flag = if has_cuda_headers { &ANY_CODE_WITH_CUDA } else { &ANY_CODE_WITHOUT_CUDA };
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

/// A program that has said nothing was built against the original THC.
pub fn may_exist() -> bool {
    ANY_CODE_WITH_CUDA.load(Relaxed) || !ANY_CODE_WITHOUT_CUDA.load(Relaxed) || loaded::has_cuda_kernels()
}
