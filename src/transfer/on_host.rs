//! Copies within host memory.

use super::copiers::{Copiers, LEAST_SHARED_BYTES, Ticket};
use super::host_buffer;
use crate::driver::{Operand, cpu};
use crate::error::Result;
use crate::scalar::Conversion;
use crate::strided::{Plan, Strided};
use crossbeam_utils::Backoff;

/// Converts in row-major order, as if through a temporary. The caller keeps the memory.
pub fn copy_on_host(target: &Strided, source: &Strided) -> Result<()> {
    let Some(plan) = Plan::copy(target, source).filter(|_| !target.may_overlap(source)) else {
        let mut buffer = host_buffer::<u8>(target.count().saturating_mul(target.scalar.bytes()))?;
        let dense = Strided::dense(buffer.as_mut_ptr() as usize, target.scalar, target.count());
        return copy_on_host(&dense, source).and_then(|()| copy_on_host(target, &dense));
    };
    let conversion = Conversion::wrapping(target.scalar, source.scalar);
    let bytes = plan.count().saturating_mul(plan.target.unit.max(plan.source.unit));
    if bytes < LEAST_SHARED_BYTES {
        cpu::copy(Operand::vouched_for(&plan), conversion);
        return Ok(());
    }
    let (copiers, mut ticket, backoff) = (Copiers::for_bytes(bytes, None), Ticket::default(), Backoff::new());
    copiers.give(&plan, conversion, &ticket);
    while !ticket.is_done() {
        copiers.work(&backoff);
    }
    copiers.outcome()
}
