//! Copies within host memory.

use super::helpers::{self, Queue};
use super::host_buffer;
use crate::driver::{Operand, cpu};
use crate::error::Result;
use crate::scalar::Conversion;
use crate::strided::{Plan, Strided};

/// What one thread takes at a time, and what makes another thread worth waking.
const PART_BYTES: usize = 512 << 10;

/// Converts in row-major order, as if through a temporary. The caller keeps the memory.
pub fn copy_on_host(target: &Strided, source: &Strided) -> Result<()> {
    let Some(plan) = Plan::copy(target, source).filter(|_| !target.may_overlap(source)) else {
        let mut buffer = host_buffer::<u8>(target.count().saturating_mul(target.scalar.bytes()))?;
        let dense = Strided::dense(buffer.as_mut_ptr() as usize, target.scalar, target.count());
        return copy_on_host(&dense, source).and_then(|()| copy_on_host(target, &dense));
    };
    let (conversion, mut parts) = (Conversion::wrapping(target.scalar, source.scalar), Vec::new());
    plan.for_each_part(PART_BYTES / plan.target.unit.max(plan.source.unit), &mut |part| parts.push(part));
    let work = move |queue: &Queue<Plan>| {
        while let Some(part) = queue.take() {
            cpu::copy(Operand::vouched_for(part), conversion);
        }
        Ok(())
    };
    helpers::share(parts, usize::MAX, work, work)
}
