//! Chooses, loads and launches the kernels behind fills and copies.
//!
//! Loading a module waits for all running work. So the kernels that can do every job are loaded
//! with the context, and a specialised one only when a job is large enough to be worth a wait.

use super::Cuda;
use super::entry_points::call;
use super::ptx::{self, Kernel};
use super::transposition::transposition;
use crate::driver::context_life::RELAXED_CAPTURE_MODE;
use crate::driver::{Code, Driver, RawContext, RawStream, Status};
use crate::scalar::Value;
use crate::strided::Strided;
use crate::sync::Lock;
use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::sync::Mutex;

/// The bytes read and written from which a job loads a specialised kernel.
const SPECIALISE_BYTES: usize = 16 << 20;
const MAX_GRID_X: usize = (1 << 31) - 1;
const MAX_GRID_Z: usize = 65535;

/// Loaded functions, by context id.
#[derive(Default)]
pub struct Kernels(Mutex<BTreeMap<(u64, Kernel), usize>>);

impl Cuda {
    pub(super) fn load_resident_kernels(&self) -> Status {
        self.load(&Kernel::RESIDENT)
    }

    fn load(&self, kernels: &[Kernel]) -> Status {
        let context = self.context_id(RawContext::NONE)?;
        let text = CString::new(ptx::module(kernels)).expect("PTX has no NUL");
        let module = call!(self.entry_points, cuModuleLoadData(&mut module, text.as_ptr()) => module)?;
        for kernel in kernels {
            let function = call!(self.entry_points, cuModuleGetFunction(&mut function, module, kernel.name().as_ptr()) => function)?;
            self.kernels.0.hold().insert((context, *kernel), function);
        }
        Ok(())
    }

    fn loaded(&self, kernel: Kernel) -> Status<Option<usize>> {
        let context = self.context_id(RawContext::NONE)?;
        Ok(self.kernels.0.hold().get(&(context, kernel)).copied())
    }

    fn resident(&self, kernel: Kernel) -> Status<usize> {
        self.loaded(kernel)?.ok_or(Code::NO_CONTEXT)
    }

    /// `None` means that the general kernel should do the job.
    fn specialised(&self, kernel: Kernel, job_bytes: usize, stream: RawStream) -> Status<Option<usize>> {
        let function = self.loaded(kernel)?;
        if function.is_some() || job_bytes < SPECIALISE_BYTES || self.is_capturing(stream)? {
            return Ok(function);
        }
        let mode = self.exchange_capture_mode(RELAXED_CAPTURE_MODE)?;
        // Short of memory for the module, the general kernel still gives the result.
        let _ = self.load(&[kernel]);
        self.exchange_capture_mode(mode)?;
        self.loaded(kernel)
    }

    /// Every kernel takes one array of 64-bit words.
    fn launch(
        &self,
        function: usize,
        grid: (usize, usize),
        threads: usize,
        words: &[u64],
        stream: RawStream,
    ) -> Status {
        let mut arguments = [words.as_ptr().cast_mut().cast::<c_void>()];
        let (x, z, extra) = (grid.0 as u32, grid.1 as u32, std::ptr::null_mut());
        call!(
            self.entry_points,
            cuLaunchKernel(function, x, 1, z, threads as u32, 1, 1, 0, stream, arguments.as_mut_ptr(), extra)
        )
    }

    pub(super) fn launch_spin(&self, cycles: u64, stream: RawStream) -> Status {
        self.launch(self.resident(Kernel::Spin)?, (1, 1), 1, &[cycles], stream)
    }

    fn launch_general(&self, target: &Strided, source: ptx::Source<'_>, stream: RawStream) -> Status {
        let blocks = target.count().div_ceil(ptx::THREADS).min(1 << 16);
        let words = ptx::general_arguments(target, source);
        self.launch(self.resident(Kernel::General)?, (blocks, 1), ptx::THREADS, &words, stream)
    }

    pub(super) fn launch_fill(&self, target: &Strided, value: Value, stream: RawStream) -> Status {
        if !target.is_dense() {
            return self.launch_general(target, ptx::Source::Constant(value), stream);
        }
        let (address, bytes, pattern) = (target.address, target.span_bytes(), value.pattern());
        match value.scalar.bytes() {
            1 => call!(self.entry_points, cuMemsetD8Async(address, pattern[0] as u8, bytes, stream)),
            2 => call!(self.entry_points, cuMemsetD16Async(address, pattern[0] as u16, bytes / 2, stream)),
            _ if pattern == [pattern[0]; 4] => {
                call!(self.entry_points, cuMemsetD32Async(address, pattern[0], bytes / 4, stream))
            }
            _ => {
                let (words, blocks) = ptx::fill_arguments(address, bytes, pattern);
                self.launch(self.resident(Kernel::Fill)?, (blocks, 1), ptx::THREADS, &words, stream)
            }
        }
    }

    /// The cheapest way to store one element, where the device and the alignment allow it.
    pub(super) fn write_value(&self, address: usize, bytes: usize, pattern: [u32; 4], stream: RawStream) -> Status {
        let [low, high]: [u64; 2] = bytemuck::cast(pattern);
        match (bytes, address % 8) {
            (4, _) => call!(self.entry_points, cuStreamWriteValue32_v2(stream, address, pattern[0], 0)),
            (8, 0) => call!(self.entry_points, cuStreamWriteValue64_v2(stream, address, low, 0)),
            (16, 0) => call!(self.entry_points, cuStreamWriteValue64_v2(stream, address, low, 0))
                .and_then(|()| call!(self.entry_points, cuStreamWriteValue64_v2(stream, address + 8, high, 0))),
            _ => Err(Code::NOT_SUPPORTED),
        }
    }

    pub(super) fn launch_copy(&self, target: &Strided, source: &Strided, stream: RawStream) -> Status {
        let same_type = target.scalar == source.scalar;
        if target.is_dense() && source.is_dense() {
            if same_type {
                return self.copy_bytes(target.address, source.address, target.span_bytes(), stream);
            }
            return self.launch_conversion(target, source, stream);
        }
        if same_type && self.launch_transpose(target, source, stream)? {
            return Ok(());
        }
        self.launch_general(target, ptx::Source::Memory(source), stream)
    }

    /// Whole tiles go to a vectorised kernel, and the elements before and after to the general one.
    fn launch_conversion(&self, target: &Strided, source: &Strided, stream: RawStream) -> Status {
        let (to, from, count) = (target.scalar, source.scalar, target.count());
        let at = |view: &Strided, index: usize| view.address + index * view.scalar.bytes();
        let general = |start: usize, end: usize| {
            let part = |view: &Strided| Strided::dense(at(view, start), view.scalar, end - start);
            if start == end {
                Ok(())
            } else {
                self.launch_general(&part(target), ptx::Source::Memory(&part(source)), stream)
            }
        };
        let aligned_start = |width: usize| {
            let aligned = |view: &Strided, index| at(view, index).is_multiple_of(width * view.scalar.bytes());
            (0..width).find(|index| aligned(target, *index) && aligned(source, *index)).map(|start| (width, start))
        };
        let Some((width, start)) = aligned_start(ptx::vector_width(to, from)).or_else(|| aligned_start(1)) else {
            return general(0, count);
        };
        let tile = ptx::conversion_tile(width);
        let tiles = (count.saturating_sub(start) / tile).min(MAX_GRID_X);
        let job_bytes = count * (to.bytes() + from.bytes());
        let function = self.specialised(Kernel::Convert { to, from, width }, job_bytes, stream)?;
        let Some(function) = function.filter(|_| tiles > 0) else { return general(0, count) };
        let words = [at(target, start) as u64, at(source, start) as u64];
        self.launch(function, (tiles, 1), ptx::THREADS, &words, stream)?;
        general(0, start)?;
        general(start + tiles * tile, count)
    }

    /// False when the copy is not a transposition, or too small to load a kernel for.
    fn launch_transpose(&self, target: &Strided, source: &Strided, stream: RawStream) -> Status<bool> {
        let bytes = target.scalar.bytes();
        let aligned = target.address.is_multiple_of(bytes) && source.address.is_multiple_of(bytes);
        let Some([along_target, along_source, batch]) = transposition(target, source).filter(|_| aligned) else {
            return Ok(false);
        };
        let side = ptx::transpose_tile_side(bytes);
        let across = along_source.size.div_ceil(side);
        let tiles = across * along_target.size.div_ceil(side);
        if tiles > MAX_GRID_X || batch.size > MAX_GRID_Z {
            return Ok(false);
        }
        let Some(function) = self.specialised(Kernel::Transpose { bytes }, 2 * bytes * target.count(), stream)? else {
            return Ok(false);
        };
        let words = [
            target.address,
            source.address,
            along_source.size,
            along_target.size,
            along_source.target_stride,
            along_target.source_stride,
            batch.target_stride,
            batch.source_stride,
            across,
        ];
        self.launch(function, (tiles, batch.size), ptx::THREADS, &words.map(|word| word as u64), stream).map(|()| true)
    }
}
