//! The kernels that follow a plan unit by unit. A thread issues all its loads before its first store.

use self::Format::{Bits, Element};
use super::element::{self, access};
use super::walk::{self, Steps, add_offset};
use super::{Launch, Pair, THREADS, switch};
use crate::scalar::Scalar;
use crate::strided::{Plan, VECTOR_BYTES};
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;
use std::sync::LazyLock;

/// The resident kernel moves at most this many units in a thread.
const MOST_RESIDENT_ITEMS: usize = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Arguments {
    target: u64,
    source: u64,
    pattern: [u32; 4],
    /// The last flat index.
    last: u32,
    block_units: u32,
    step_count: u32,
    /// Positions in [`FORMATS`], for the resident kernel.
    load: u32,
    store: u32,
    padding: u32,
    steps: Steps,
}

/// What a unit is in memory, for the resident kernel. One kernel serves them all, as each one delays the start.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    /// This many bytes, which are kept as they are. A source of no bytes is the pattern.
    Bits(usize),
    /// An element of the first type, which has the second while it is in a register.
    Element(Scalar, Scalar),
}

/// The type through which a conversion gives the same bits as it does directly. Three serve all real types, so the
/// kernel's cases grow with the types and not with their pairs.
fn between(Pair { to, from, clamps }: Pair) -> Option<Scalar> {
    use Scalar::*;
    match (to, from) {
        _ if clamps || to == from => None,
        (ComplexFloat | ComplexDouble, _) | (_, ComplexFloat | ComplexDouble) => None,
        (Half | BFloat16 | Float, _) | (_, Byte | Char | Short | Bool | Half | BFloat16 | Float) => Some(Float),
        (Double, _) | (_, Double) => Some(Double),
        _ => Some(Long),
    }
}

/// What the resident kernel can load, and what it can store.
static FORMATS: LazyLock<(Vec<Format>, Vec<Format>)> = LazyLock::new(|| {
    let (mut loads, mut stores) = (Vec::from([0, 1, 2, 4, 8, 16].map(Bits)), Vec::from([1, 2, 4, 8, 16].map(Bits)));
    for pair in Scalar::ALL.into_iter().flat_map(|to| Scalar::ALL.map(|from| Pair::new(to, from))) {
        for (known, scalar) in [(&mut loads, pair.from), (&mut stores, pair.to)] {
            let format = between(pair).map(|between| Element(scalar, between));
            known.extend(format.filter(|format| !known.contains(format)));
        }
    }
    (loads, stores)
});

/// The units that a thread of the resident kernel moves. A vector's worth keeps the memory busy, and more was slower.
fn resident_items(unit: usize) -> usize {
    (VECTOR_BYTES / unit).min(MOST_RESIDENT_ITEMS)
}

/// The narrower side's units are small, so a thread needs more of them to keep as many bytes in flight.
fn converted_items(width: usize) -> usize {
    if width == 1 { 8 } else { 4 }
}

/// For the resident kernel: a copy that converts nothing, or a fill with `pattern`.
pub fn unconverted(plan: &Plan, pattern: [u32; 4]) -> Launch<Arguments> {
    let mut launch = resident(plan, Bits(plan.source.unit), Bits(plan.target.unit)).expect("units of known sizes");
    launch.arguments.pattern = pattern;
    launch
}

/// For the resident kernel: a conversion of single elements, if they are real.
pub fn resident_conversion(plan: &Plan, pair: Pair) -> Option<Launch<Arguments>> {
    let between = between(pair)?;
    resident(plan, Element(pair.from, between), Element(pair.to, between))
}

fn resident(plan: &Plan, load: Format, store: Format) -> Option<Launch<Arguments>> {
    let mut launch = launch(plan, resident_items(plan.target.unit));
    launch.arguments.load = FORMATS.0.iter().position(|known| *known == load)? as u32;
    launch.arguments.store = FORMATS.1.iter().position(|known| *known == store)? as u32;
    Some(launch)
}

/// For a pair's own kernel: a conversion whose units hold `width` elements.
pub fn converted(plan: &Plan, width: usize) -> Launch<Arguments> {
    launch(plan, converted_items(width))
}

fn launch(plan: &Plan, items: usize) -> Launch<Arguments> {
    let mut arguments = Arguments {
        target: plan.target.address as u64,
        source: plan.source.address as u64,
        last: plan.count() as u32 - 1,
        block_units: (items * THREADS) as u32,
        step_count: plan.axes.len() as u32,
        ..Zeroable::zeroed()
    };
    walk::write_steps(&mut arguments.steps, &plan.axes);
    Launch::new(plan.count().div_ceil(items * THREADS), arguments)
}

/// Leaves each item's addresses in `%read` and `%write`.
fn locate(items: usize) -> String {
    let mut out = String::from(element::REGISTERS);
    load_arguments!(out, u64: target, source);
    load_arguments!(out, u32: last, block_units, step_count);
    emit!(out, ".reg .u64 %read<{items}>, %write<{items}>;\n.reg .b32 %value<{}>;", 4 * items);
    walk::declare(&mut out, items);
    walk::deal_indices(&mut out, items, "%block_units");
    for item in 0..items {
        emit!(out, "mov.u32 %to{item}, 0;\nmov.u32 %from{item}, 0;");
    }
    walk::walk(&mut out, items, offset_of!(Arguments, steps), "0", "%step_count");
    for item in 0..items {
        add_offset(&mut out, &format!("%read{item}"), "%source", &format!("%from{item}"));
        add_offset(&mut out, &format!("%write{item}"), "%target", &format!("%to{item}"));
    }
    out
}

fn loads(items: usize, bytes: usize) -> String {
    let mut out = String::new();
    for item in 0..items {
        let (kind, registers) = access(bytes, "value", 4 * item);
        emit!(out, "ld.global.nc.{kind} {registers}, [%read{item}];");
    }
    out
}

fn stores(items: usize, bytes: usize) -> String {
    let mut out = String::new();
    for item in 0..items {
        let (kind, registers) = access(bytes, "value", 4 * item);
        emit!(out, "st.global.{kind} [%write{item}], {registers};");
    }
    out
}

/// Loads units of `bytes`, and repeats each to fill the widest unit that its item can be stored as.
fn repeating_loads(bytes: usize) -> String {
    let items = resident_items(bytes);
    let mut out = loads(items, bytes);
    let words = bytes.div_ceil(4);
    for first in (0..4 * items).step_by(4) {
        match bytes {
            1 => emit!(out, "mul.lo.u32 %value{first}, %value{first}, 0x01010101;"),
            2 => emit!(out, "mul.lo.u32 %value{first}, %value{first}, 0x00010001;"),
            _ => {}
        }
        for word in words..4 {
            emit!(out, "mov.b32 %value{}, %value{};", first + word, first + word % words);
        }
    }
    out
}

fn pattern_loads() -> String {
    let mut out = String::new();
    for word in 0..4 * MOST_RESIDENT_ITEMS {
        emit!(out, "ld.param.u32 %value{word}, [args+{}];", offset_of!(Arguments, pattern) + word % 4 * 4);
    }
    out
}

fn conversions(items: usize, width: usize, pair: Pair) -> String {
    let mut out = String::new();
    for item in 0..items {
        element::convert_in_place(&mut out, pair, width, 4 * item);
    }
    out
}

pub fn resident_body() -> String {
    let items = MOST_RESIDENT_ITEMS;
    let load_cases = FORMATS.0.iter().map(|format| match *format {
        Bits(0) => pattern_loads(),
        Bits(bytes) => repeating_loads(bytes),
        Element(from, between) => loads(items, from.bytes()) + &conversions(items, 1, Pair::new(between, from)),
    });
    let store_cases = FORMATS.1.iter().map(|format| match *format {
        Bits(bytes) => stores(resident_items(bytes), bytes),
        Element(to, between) => {
            let items = resident_items(to.bytes());
            conversions(items, 1, Pair::new(to, between)) + &stores(items, to.bytes())
        }
    });
    let mut out = locate(items);
    load_arguments!(out, u32: load, store);
    switch(&mut out, "LOAD", "%load", &load_cases.collect::<Vec<_>>());
    switch(&mut out, "STORE", "%store", &store_cases.collect::<Vec<_>>());
    out
}

pub fn converting_body(pair: Pair, width: usize) -> String {
    let items = converted_items(width);
    let mut out = locate(items);
    out += &loads(items, width * pair.from.bytes());
    out += &conversions(items, width, pair);
    out += &stores(items, width * pair.to.bytes());
    out
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::convert;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn the_type_between_changes_no_bit(bits in any::<i64>(), shift in 0..64u32) {
            let converted = |to: Scalar, element: &[u8], from: Scalar| {
                let mut result = vec![0; to.bytes()];
                convert(&mut result, to, &element[..from.bytes()], from);
                result
            };
            for Pair { to, from, .. } in Scalar::ALL.into_iter().flat_map(|to| Scalar::ALL.map(|from| Pair::new(to, from))) {
                let Some(between) = between(Pair::new(to, from)) else { continue };
                let element = converted(from, &(bits >> shift).to_ne_bytes(), Scalar::Long);
                prop_assert_eq!(converted(to, &converted(between, &element, from), between), converted(to, &element, from));
            }
        }
    }
}
