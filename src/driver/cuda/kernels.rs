//! Loads and launches the kernels behind fills and copies.
//!
//! Loading a module waits for all running work. So the kernels that can do every job are loaded
//! with the context, and a specialised one only when a job is large enough to be worth a wait.
//! A program that sets `CUDA_MODULE_LOADING=EAGER` allows no such wait. It gets the commonest with the context, and
//! no others.

use super::Cuda;
use super::entry_points::call;
use super::launches::{self, Launcher};
use super::ptx::{self, Kernel, Launch, Pair};
use crate::driver::{Code, Driver, RawContext, RawStream, Status};
use crate::scalar::{NegativeToByte, Scalar, Value};
use crate::strided::Strided;
use crate::sync::Lock;
use bytemuck::Pod;
use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::sync::{Mutex, OnceLock};

#[derive(Default)]
pub struct Kernels {
    /// By context id.
    functions: Mutex<BTreeMap<(u64, Kernel), usize>>,
    /// Why the driver compiles no PTX, if it does not. Then every launch fails so, and all else works.
    refusal: OnceLock<Code>,
}

/// A stream of the current context.
struct OnStream<'a> {
    cuda: &'a Cuda,
    stream: RawStream,
}

impl Launcher for OnStream<'_> {
    fn has(&self, kernel: Kernel, may_load: bool) -> Status<bool> {
        if self.cuda.function(kernel)?.is_some() {
            return Ok(true);
        }
        let can_load = || self.cuda.kernels.refusal.get().is_none() && !self.cuda.loads_eagerly();
        if !may_load || !can_load() || self.cuda.is_capturing(self.stream)? {
            return Ok(false);
        }
        // A failure, such as a lack of memory, costs only speed: the resident kernels give the same result.
        Ok(self.cuda.beside_captures(|| self.cuda.load(&kernel.family())).is_ok())
    }

    fn launch<Arguments: Pod>(&self, kernel: Kernel, launch: &Launch<Arguments>) -> Status {
        let why_missing = || self.cuda.kernels.refusal.get().copied().unwrap_or(Code::NO_CONTEXT);
        let function = self.cuda.function(kernel)?.ok_or_else(why_missing)?;
        let blocks = u32::try_from(launch.blocks).map_err(|_| Code::NOT_SUPPORTED)?;
        let (threads, shared) = (launch.threads as u32, launch.shared_bytes as u32);
        let mut parameters = [(&raw const launch.arguments).cast_mut().cast::<c_void>()];
        let (parameters, extra) = (parameters.as_mut_ptr(), std::ptr::null_mut());
        call!(
            self.cuda.entry_points,
            cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared, self.stream, parameters, extra)
        )
    }

    fn copy_bytes(&self, target: usize, source: usize, bytes: usize) -> Status {
        call!(self.cuda.entry_points, cuMemcpyAsync(target, source, bytes, self.stream))
    }
}

impl Cuda {
    pub(super) fn load_resident_kernels(&self) -> Status {
        match self.load(&Kernel::RESIDENT) {
            Err(
                code @ (Code::JIT_COMPILER_NOT_FOUND | Code::UNSUPPORTED_PTX_VERSION | Code::JIT_COMPILATION_DISABLED),
            ) => {
                self.kernels.refusal.get_or_init(|| code);
                Ok(())
            }
            Ok(()) if self.loads_eagerly() => {
                self.load_common_kernels();
                Ok(())
            }
            other => other,
        }
    }

    fn loads_eagerly(&self) -> bool {
        let eager = cudarc::driver::sys::CUmoduleLoadingMode::CU_MODULE_EAGER_LOADING as u32;
        call!(self.entry_points, cuModuleGetLoadingMode(&mut mode) => mode) == Ok(eager)
    }

    /// Transpositions, and conversions between floating types.
    fn load_common_kernels(&self) {
        let tiles = [1, 2, 4, 8].map(|bytes| Kernel::SquareTiles(Pair::unconverted(bytes)));
        let conversions = [Scalar::Half, Scalar::BFloat16, Scalar::Double]
            .into_iter()
            .flat_map(|other| [Pair::new(other, Scalar::Float), Pair::new(Scalar::Float, other)])
            .map(Kernel::ConvertElements);
        for kernel in tiles.into_iter().chain([Kernel::SquareBytes, Kernel::RaggedBytes]).chain(conversions) {
            let _ = self.load(&kernel.family());
        }
    }

    fn load(&self, kernels: &[Kernel]) -> Status {
        let context = self.context_id(RawContext::NONE)?;
        let text = CString::new(ptx::module(kernels)).expect("PTX has no NUL");
        let module = call!(self.entry_points, cuModuleLoadData(&mut module, text.as_ptr()) => module)?;
        for kernel in kernels {
            let name = kernel.name().as_ptr();
            let function = call!(self.entry_points, cuModuleGetFunction(&mut function, module, name) => function)?;
            self.kernels.functions.hold().insert((context, *kernel), function);
        }
        Ok(())
    }

    fn function(&self, kernel: Kernel) -> Status<Option<usize>> {
        let context = self.context_id(RawContext::NONE)?;
        Ok(self.kernels.functions.hold().get(&(context, kernel)).copied())
    }

    pub(super) fn launch_spin(&self, cycles: u64, stream: RawStream) -> Status {
        OnStream { cuda: self, stream }.launch(Kernel::Spin, &ptx::spin(cycles))
    }

    pub(super) fn launch_copy(
        &self,
        target: &Strided,
        source: &Strided,
        negatives: NegativeToByte,
        stream: RawStream,
    ) -> Status {
        launches::copy(&OnStream { cuda: self, stream }, target, source, negatives)
    }

    pub(super) fn launch_fill(&self, target: &Strided, value: Value, stream: RawStream) -> Status {
        let (address, bytes, pattern) = (target.address, target.span_bytes(), value.pattern());
        let repeats_a_word = pattern == [pattern[0]; 4];
        if !target.is_dense() || !repeats_a_word {
            return launches::fill(&OnStream { cuda: self, stream }, target, value);
        }
        match value.scalar.bytes() {
            1 => call!(self.entry_points, cuMemsetD8Async(address, pattern[0] as u8, bytes, stream)),
            2 => call!(self.entry_points, cuMemsetD16Async(address, pattern[0] as u16, bytes / 2, stream)),
            _ => call!(self.entry_points, cuMemsetD32Async(address, pattern[0], bytes / 4, stream)),
        }
    }

    /// The cheapest way to store one element, where the device and the alignment allow it.
    pub(super) fn write_value(&self, address: usize, bytes: usize, pattern: [u32; 4], stream: RawStream) -> Status {
        let [low, high]: [u64; 2] = bytemuck::cast(pattern);
        match (bytes, address % 8) {
            (4, _) => call!(self.entry_points, cuStreamWriteValue32_v2(stream, address, pattern[0], 0)),
            (8, 0) => call!(self.entry_points, cuStreamWriteValue64_v2(stream, address, low, 0)),
            (16, 0) => {
                call!(self.entry_points, cuStreamWriteValue64_v2(stream, address, low, 0))?;
                call!(self.entry_points, cuStreamWriteValue64_v2(stream, address + 8, high, 0))
            }
            _ => Err(Code::NOT_SUPPORTED),
        }
    }
}
