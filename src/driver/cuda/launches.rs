//! Chooses the kernels for a copy or a fill. It calls no driver: a [`Launcher`] does that.

use super::ptx::{Kernel, Launch, PIECE_LIMIT, Pair, general, ragged, runs, tiles, units};
use crate::driver::Status;
use crate::scalar::{NegativeToByte, Scalar, Value};
use crate::strided::{Matrix, Plan, SECTOR_BYTES, Strided, VECTOR_BYTES};
use bytemuck::Pod;

/// The bytes read and written from which a job is worth the wait for loading a kernel.
const WORTH_LOADING_BYTES: usize = 16 << 20;
/// The elements from which a conversion is worth separate launches for its unaligned ends.
const WORTH_TRIMMING: usize = 1 << 20;

/// Queues work on one stream.
pub trait Launcher {
    /// Whether `kernel` is loaded, after an attempt to load it if `may_load`.
    fn has(&self, kernel: Kernel, may_load: bool) -> Status<bool>;
    /// The kernel must be loaded.
    fn launch<Arguments: Pod>(&self, kernel: Kernel, launch: &Launch<Arguments>) -> Status;
    fn copy_bytes(&self, target: usize, source: usize, bytes: usize) -> Status;
}

pub fn fill(launcher: &impl Launcher, target: &Strided, value: Value) -> Status {
    if target.count() == 0 {
        return Ok(());
    }
    // The kernels take the bytes that belong at an aligned address, which may be in the middle of a complex number.
    let mut pattern = value.pattern();
    pattern.rotate_right(target.address % value.scalar.bytes() / 4);
    for piece in Plan::fill(target).pieces(PIECE_LIMIT) {
        let wide = piece.in_widest_units();
        // The units kernel writes the same bytes to every unit, so it cannot write half an element.
        if !piece.is_aligned() || prefers_runs(&wide) {
            launcher.launch(Kernel::Runs, &runs::launch(&piece, pattern))?;
        } else {
            launcher.launch(Kernel::Units, &units::unconverted(&wide, pattern))?;
        }
    }
    Ok(())
}

pub fn copy(launcher: &impl Launcher, target: &Strided, source: &Strided, negatives: NegativeToByte) -> Status {
    if target.count() == 0 {
        return Ok(());
    }
    let pair = Pair { to: target.scalar, from: source.scalar, clamps: negatives.clamps(target.scalar, source.scalar) };
    let Some(plan) = Plan::copy(target, source) else {
        return launcher.launch(Kernel::General, &general::unplanned(target, source, pair.clamps));
    };
    if pair.to == pair.from && plan.is_one_run() {
        return launcher.copy_bytes(plan.target.address, plan.source.address, plan.target_span());
    }
    let may_load = plan.count().saturating_mul(pair.to.bytes() + pair.from.bytes()) >= WORTH_LOADING_BYTES;
    for piece in plan.pieces(PIECE_LIMIT) {
        if pair.to == pair.from {
            copy_unconverted(launcher, piece.in_widest_units(), may_load)?;
        } else {
            convert(launcher, piece, pair, may_load)?;
        }
    }
    Ok(())
}

/// Whether the runs are long, and either misalignment has kept the units narrow or the target's runs end raggedly.
fn prefers_runs(plan: &Plan) -> bool {
    let (run_units, _) = plan.runs();
    let is_long = run_units * plan.target.unit >= 4 * VECTOR_BYTES;
    is_long && (plan.target.unit <= 4 || plan.leaves_partial_sectors())
}

fn copy_unconverted(launcher: &impl Launcher, plan: Plan, may_load: bool) -> Status {
    // Only the units kernel can repeat a source unit to fill a wider one.
    if plan.source.unit == plan.target.unit {
        if prefers_runs(&plan) {
            return launcher.launch(Kernel::Runs, &runs::launch(&plan, [0; 4]));
        }
        if try_tiles(launcher, &plan, Pair::unconverted(plan.target.unit), may_load)? {
            return Ok(());
        }
    }
    launcher.launch(Kernel::Units, &units::unconverted(&plan.in_strips(), [0; 4]))
}

fn convert(launcher: &impl Launcher, plan: Plan, pair: Pair, may_load: bool) -> Status {
    if !plan.is_aligned() {
        return convert_with_resident_kernels(launcher, plan, pair);
    }
    if try_tiles(launcher, &plan, pair, may_load)? {
        return Ok(());
    }
    // With a float on one side the resident kernel nearly keeps up, which for a strided copy is not worth a wait.
    let has_float = pair.to == Scalar::Float || pair.from == Scalar::Float;
    let resident_suffices = has_float && !plan.is_one_run() && units::resident_conversion(&plan, pair).is_some();
    if launcher.has(Kernel::ConvertElements(pair), may_load && !resident_suffices)? {
        convert_with_own_kernels(launcher, plan, pair)
    } else {
        convert_with_resident_kernels(launcher, plan, pair)
    }
}

fn convert_with_resident_kernels(launcher: &impl Launcher, plan: Plan, pair: Pair) -> Status {
    let plan = plan.in_strips();
    match units::resident_conversion(&plan, pair) {
        Some(launch) => launcher.launch(Kernel::Units, &launch),
        None => launcher.launch(Kernel::General, &general::planned(&plan, pair)),
    }
}

fn convert_with_own_kernels(launcher: &impl Launcher, plan: Plan, pair: Pair) -> Status {
    let width = pair.vector_width();
    let by_vectors = |plan: &Plan| launcher.launch(Kernel::ConvertVectors(pair), &units::converted(plan, width));
    let by_elements = |plan: &Plan| launcher.launch(Kernel::ConvertElements(pair), &units::converted(plan, 1));
    let (run_units, _) = plan.runs();
    if run_units > 1
        && let Some(wide) = plan.widened(width)
    {
        return by_vectors(&wide);
    }
    if run_units >= WORTH_TRIMMING
        && let Some((middle, ends)) = plan.widened_middle(width)
    {
        for end in ends {
            by_elements(&end)?;
        }
        return by_vectors(&middle);
    }
    by_elements(&plan.in_strips())
}

/// False, with nothing done, when tiles do not suit the plan or their kernel is not loaded.
fn try_tiles(launcher: &impl Launcher, plan: &Plan, pair: Pair, may_load: bool) -> Status<bool> {
    if pair.to == pair.from && try_byte_tiles(launcher, plan, may_load)? {
        return Ok(true);
    }
    try_launch(launcher, Matrix::new(plan).map(|matrix| tiles::launch(plan, &matrix, pair)), may_load)
}

/// Blocks of four by four are quickest if each row of the target starts a sector.
fn try_byte_tiles(launcher: &impl Launcher, plan: &Plan, may_load: bool) -> Status<bool> {
    let blocks = plan.in_byte_blocks();
    let has_sectors =
        blocks.as_ref().is_some_and(|(_, lines)| (plan.target.address | lines.target).is_multiple_of(SECTOR_BYTES));
    if !has_sectors && try_launch(launcher, ragged::launch(plan).map(|launch| (Kernel::RaggedBytes, launch)), may_load)?
    {
        return Ok(true);
    }
    let launch = blocks.and_then(|(plan, lines)| Some(tiles::launch_byte_blocks(&plan, &Matrix::new(&plan)?, lines)));
    try_launch(launcher, launch, may_load)
}

fn try_launch(launcher: &impl Launcher, launch: Option<(Kernel, Launch<impl Pod>)>, may_load: bool) -> Status<bool> {
    match launch {
        Some((kernel, launch)) if launcher.has(kernel, may_load)? => launcher.launch(kernel, &launch).map(|()| true),
        _ => Ok(false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::strided::Dim;
    use Scalar::{Byte, Double, Float, Half};
    use std::cell::RefCell;

    /// Notes what a new context would load and launch. A plain copy is a launch of `None`.
    #[derive(Default)]
    struct Recorder {
        loaded: RefCell<Vec<Kernel>>,
        launched: RefCell<Vec<Option<Kernel>>>,
    }

    impl Launcher for Recorder {
        fn has(&self, kernel: Kernel, may_load: bool) -> Status<bool> {
            let mut loaded = self.loaded.borrow_mut();
            if may_load && !loaded.contains(&kernel) {
                loaded.extend(kernel.family());
            }
            Ok(loaded.contains(&kernel))
        }

        fn launch<Arguments: Pod>(&self, kernel: Kernel, _: &Launch<Arguments>) -> Status {
            assert!(Kernel::RESIDENT.contains(&kernel) || self.loaded.borrow().contains(&kernel));
            self.launched.borrow_mut().push(Some(kernel));
            Ok(())
        }

        fn copy_bytes(&self, _: usize, _: usize, _: usize) -> Status {
            self.launched.borrow_mut().push(None);
            Ok(())
        }
    }

    /// The one launch that copies a square with these strides into a dense one, and whether that loaded a module.
    fn first_copy(to: Scalar, from: Scalar, side: usize, strides: [usize; 2]) -> (Option<Kernel>, bool) {
        let source = Strided::new(1 << 40, from, &strides.map(|stride| Dim { size: side, stride }));
        let recorder = Recorder::default();
        copy(&recorder, &Strided::dense(1 << 30, to, side * side), &source, NegativeToByte::Wraps).unwrap();
        let [kernel] = recorder.launched.take()[..] else { panic!("not one launch") };
        (kernel, !recorder.loaded.take().is_empty())
    }

    #[test]
    fn large_copies_of_rows_load_nothing() {
        assert_eq!(first_copy(Float, Float, 4096, [4096, 1]), (None, false));
        assert_eq!(first_copy(Float, Float, 4096, [8192, 1]), (Some(Kernel::Units), false));
        assert_eq!(first_copy(Byte, Byte, 4096, [4099, 1]), (Some(Kernel::Runs), false));
        assert_eq!(first_copy(Half, Float, 4096, [8192, 1]), (Some(Kernel::Units), false));
    }

    #[test]
    fn small_jobs_load_nothing() {
        assert_eq!(first_copy(Float, Float, 1024, [1, 1024]), (Some(Kernel::Units), false));
        assert_eq!(first_copy(Half, Float, 1024, [1024, 1]), (Some(Kernel::Units), false));
        assert_eq!(first_copy(Double, Float, 1024, [1024, 1]), (Some(Kernel::Units), false));
        assert_eq!(first_copy(Scalar::ComplexFloat, Half, 1024, [1024, 1]), (Some(Kernel::General), false));
    }

    #[test]
    fn large_transposes_and_conversions_load_their_kernels() {
        assert_eq!(first_copy(Byte, Byte, 4096, [1, 4096]), (Some(Kernel::SquareBytes), true));
        assert_eq!(first_copy(Byte, Byte, 4096, [1, 4097]), (Some(Kernel::RaggedBytes), true));
        let pair = Pair::new(Half, Float);
        assert_eq!(first_copy(Half, Float, 4096, [1, 4096]), (Some(Kernel::SquareTiles(pair)), true));
        assert_eq!(first_copy(Half, Float, 4096, [4096, 1]), (Some(Kernel::ConvertVectors(pair)), true));
    }
}
