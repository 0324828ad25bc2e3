//! Loads and launches the kernels behind fills and copies.
//!
//! Loading a module waits for all running work. So the kernels that can do every job are loaded
//! with the context, and a specialised one only when a job is large enough to be worth a wait.

use super::Cuda;
use super::entry_points::call;
use super::launches::{self, Launcher};
use super::ptx::{self, Kernel, Launch};
use crate::driver::context_life::RELAXED_CAPTURE_MODE;
use crate::driver::{Code, Driver, RawContext, RawStream, Status};
use crate::scalar::Value;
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
        if !may_load || self.cuda.kernels.refusal.get().is_some() || self.cuda.is_capturing(self.stream)? {
            return Ok(false);
        }
        let mode = self.cuda.exchange_capture_mode(RELAXED_CAPTURE_MODE)?;
        // A failure, such as a lack of memory, costs only speed: the resident kernels give the same result.
        let loaded = self.cuda.load(&kernel.family()).is_ok();
        self.cuda.exchange_capture_mode(mode)?;
        Ok(loaded)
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
        self.cuda.copy_bytes(target, source, bytes, self.stream)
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
            other => other,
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

    pub(super) fn launch_copy(&self, target: &Strided, source: &Strided, stream: RawStream) -> Status {
        launches::copy(&OnStream { cuda: self, stream }, target, source)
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
