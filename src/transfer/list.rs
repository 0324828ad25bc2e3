//! Copies between lists of arrays, each on the host or on any device.

use super::{Direction, Transfer, copy, copy_on_host, transfer};
use crate::allocator::operand::Region;
use crate::error::Result;
use crate::scalar::NegativeToByte;
use crate::strided::Strided;

/// At least one element.
pub enum Array {
    Host(Strided),
    Device(Region),
}

/// Each pair is a target and a source. Neighbours that go the same way between the host and one device share a
/// pipeline and a wait.
pub fn copy_each(pairs: Vec<(Array, Array)>) -> Result<()> {
    let (mut batch, mut way) = (Vec::new(), (Direction::Upload, 0));
    let send = |batch: &mut Vec<Transfer>, (direction, _)| transfer(&std::mem::take(batch), direction);
    for pair in pairs {
        let (device, host, direction) = match pair {
            (Array::Device(device), Array::Host(host)) => (device, host, Direction::Upload),
            (Array::Host(host), Array::Device(device)) => (device, host, Direction::Download),
            (Array::Device(target), Array::Device(source)) => {
                send(&mut batch, way)?;
                copy(&target, &source, NegativeToByte::Wraps)?;
                continue;
            }
            (Array::Host(target), Array::Host(source)) => {
                send(&mut batch, way)?;
                copy_on_host(&target, &source)?;
                continue;
            }
        };
        if way != (direction, device.context.device()) {
            send(&mut batch, way)?;
            way = (direction, device.context.device());
        }
        batch.push(Transfer { device, host });
    }
    send(&mut batch, way)
}
