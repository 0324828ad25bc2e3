//! The transposing kernels. A block reads one tile of a [`Matrix`] row by row into shared memory, converting as it
//! goes, and writes it out column by column. So both its reads and its writes are coalesced.
//!
//! An element's offset is that of its column plus that of its row. A block first puts those in two tables, one for
//! each side, with the columns' entries before the rows'. After that the number of axes costs nothing. Where a tile
//! overhangs the matrix, its tables repeat the last column or row, which is then harmlessly moved again.

use super::element::{self, access};
use super::walk::{self, Divisor, Steps, add_offset};
use super::{Kernel, Launch, Pair, THREADS};
use crate::scalar::Scalar;
use crate::strided::{Axis, Matrix, Plan};
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Known when the kernel is written, which saves most of the arithmetic.
    Square,
    /// Given by the arguments.
    Oblong,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Arguments {
    target: u64,
    source: u64,
    last_column: u32,
    last_row: u32,
    /// The steps across come first, and then those down.
    steps_across: u32,
    steps_down: u32,
    /// Blocks are numbered down the matrix first, which is the target's order.
    tiles_down: u32,
    padding: u32,
    /// Divides by twice `tiles_down`, as a divisor must be at least 2.
    down_multiplier: u32,
    down_shift: u32,
    /// The size of a tile, and for each dimension 2^32 divided by it, rounded up.
    width: u32,
    height: u32,
    width_inverse: u32,
    height_inverse: u32,
    /// For blocks of bytes: from one line of a block to the next.
    target_line: u32,
    source_line: u32,
    steps: Steps,
}

/// The side of a square tile.
fn side(pair: Pair) -> usize {
    if pair.to.bytes().max(pair.from.bytes()) <= 4 { 64 } else { 32 }
}

/// The room for an element in shared memory: at least the width of a bank.
fn slot_bytes(pair: Pair) -> usize {
    pair.to.bytes().max(4)
}

/// The slots from one row to the next. An odd number puts the elements of a column in different banks.
fn pitch(width: usize) -> usize {
    width | 1
}

/// The bytes of one table, rounded up so that the slots after the tables are aligned.
fn table_bytes(width: usize, height: usize) -> usize {
    (4 * (width + height)).next_multiple_of(8)
}

pub fn launch(plan: &Plan, matrix: &Matrix, pair: Pair) -> (Kernel, Launch<Arguments>) {
    let (width, height) = matrix.tile(side(pair));
    let (tiles_across, tiles_down) = (matrix.columns().div_ceil(width), matrix.rows().div_ceil(height));
    let Divisor { multiplier, shift } = Divisor::new(2 * tiles_down);
    let inverse = |length: usize| (1usize << 32).div_ceil(length) as u32;
    let mut arguments = Arguments {
        target: plan.target.address as u64,
        source: plan.source.address as u64,
        last_column: matrix.columns() as u32 - 1,
        last_row: matrix.rows() as u32 - 1,
        steps_across: matrix.across.len() as u32,
        steps_down: matrix.down.len() as u32,
        tiles_down: tiles_down as u32,
        down_multiplier: multiplier,
        down_shift: shift,
        width: width as u32,
        height: height as u32,
        width_inverse: inverse(width),
        height_inverse: inverse(height),
        ..Zeroable::zeroed()
    };
    walk::write_steps(&mut arguments.steps, &matrix.across);
    walk::write_steps(&mut arguments.steps[matrix.across.len()..], &matrix.down);
    let is_square = width == side(pair) && height == width;
    let kernel = if is_square { Kernel::SquareTiles(pair) } else { Kernel::OblongTiles(pair) };
    let shared_bytes = 2 * table_bytes(width, height) + height * pitch(width) * slot_bytes(pair);
    (kernel, Launch { shared_bytes, ..Launch::new(tiles_across * tiles_down, arguments) })
}

/// What a block of four by four bytes is in shared memory.
pub const BYTE_BLOCK: Pair = Pair { to: Scalar::ComplexDouble, from: Scalar::ComplexDouble, clamps: false };

/// For a plan of such blocks, whose `lines` are words.
pub fn launch_byte_blocks(plan: &Plan, matrix: &Matrix, lines: Axis) -> (Kernel, Launch<Arguments>) {
    let (kernel, mut launch) = launch(plan, matrix, BYTE_BLOCK);
    (launch.arguments.target_line, launch.arguments.source_line) = (lines.target as u32, lines.source as u32);
    (if kernel == Kernel::SquareTiles(BYTE_BLOCK) { Kernel::SquareBytes } else { Kernel::OblongBytes }, launch)
}

/// The two halves of a block's work.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Read,
    Write,
}

pub fn body(pair: Pair, shape: Shape, of_byte_blocks: bool) -> String {
    let passes = side(pair) * side(pair) / THREADS;
    let mut out = String::from(element::REGISTERS);
    load_arguments!(out, u64: target, source);
    load_arguments!(out, u32: target_line, source_line);
    emit!(
        out,
        ".reg .b32 %value<{}>, %slot<{passes}>;
.reg .u32 %thread, %source_table, %target_table, %slots, %pitch, %volume;
.reg .u32 %place, %column, %row, %entry, %column_offset, %offset;
.reg .u64 %address;
.reg .pred %inside;
mov.u32 %thread, %tid.x;",
        4 * passes
    );
    lay_out_shared_memory(&mut out, pair, shape);
    fill_tables(&mut out);
    emit!(out, "bar.sync 0;");

    for pass in 0..passes {
        locate(&mut out, pair, shape, Phase::Read, pass);
        if of_byte_blocks {
            for_each_line(&mut out, "source", |line| {
                format!("ld.global.nc.u32 %value{}, [%address];", 4 * pass + line)
            });
            continue;
        }
        add_offset(&mut out, "%address", "%source", "%offset");
        let (kind, registers) = access(pair.from.bytes(), "value", 4 * pass);
        emit!(out, "ld.global.nc.{kind} {registers}, [%address];");
    }
    for pass in 0..passes {
        element::convert_in_place(&mut out, pair, 1, 4 * pass);
        if of_byte_blocks {
            transpose_bytes(&mut out, 4 * pass);
        }
        let (kind, registers) = access(slot_bytes(pair), "value", 4 * pass);
        if shape == Shape::Oblong {
            // The threads that repeat the last element must not race for its slot.
            emit!(out, "add.u32 %place, %thread, {};\nsetp.lt.u32 %inside, %place, %volume;", pass * THREADS);
            out += "@%inside ";
        }
        emit!(out, "st.shared.{kind} [%slot{pass}], {registers};");
    }
    emit!(out, "bar.sync 0;");

    for pass in 0..passes {
        locate(&mut out, pair, shape, Phase::Write, pass);
        let (kind, registers) = access(slot_bytes(pair), "value", 0);
        emit!(out, "ld.shared.{kind} {registers}, [%slot{pass}];");
        if of_byte_blocks {
            for_each_line(&mut out, "target", |line| format!("st.global.u32 [%address], %value{line};"));
            continue;
        }
        add_offset(&mut out, "%address", "%target", "%offset");
        let (kind, registers) = access(pair.to.bytes(), "value", 0);
        emit!(out, "st.global.{kind} [%address], {registers};");
    }
    out
}

/// Has `access` use the `%address` of each line of the block at `%offset` on that side.
fn for_each_line(out: &mut String, side: &str, access: impl Fn(usize) -> String) {
    for line in 0..4 {
        add_offset(out, "%address", &format!("%{side}"), "%offset");
        emit!(out, "{}\nadd.u32 %offset, %offset, %{side}_line;", access(line));
    }
}

/// Of the four words from `%value{first}` on. Each digit of a selector picks one of the two words' eight bytes.
pub(super) fn transpose_bytes(out: &mut String, first: usize) {
    for (at, (word, selector)) in [(0, "0x5140"), (0, "0x7362"), (2, "0x5140"), (2, "0x7362")].into_iter().enumerate() {
        emit!(out, "prmt.b32 %packed{at}, %value{}, %value{}, {selector};", first + word, first + word + 1);
    }
    for (at, (word, selector)) in [(0, "0x5410"), (0, "0x7632"), (1, "0x5410"), (1, "0x7632")].into_iter().enumerate() {
        emit!(out, "prmt.b32 %value{}, %packed{word}, %packed{}, {selector};", first + at, word + 2);
    }
}

/// The kernel's side of [`pitch`] and [`table_bytes`]. For a square, the compiler works it all out.
fn lay_out_shared_memory(out: &mut String, pair: Pair, shape: Shape) {
    if shape == Shape::Square {
        emit!(out, ".reg .u32 %width, %height;\nmov.u32 %width, {0};\nmov.u32 %height, {0};", side(pair));
    } else {
        load_arguments!(out, u32: width, height, width_inverse, height_inverse);
    }
    emit!(
        out,
        ".reg .u32 %entries, %table_bytes;
mul.lo.u32 %volume, %width, %height;
or.b32 %pitch, %width, 1;
add.u32 %entries, %width, %height;
mad.lo.u32 %table_bytes, %entries, 4, 7;
and.b32 %table_bytes, %table_bytes, -8;
mov.u32 %source_table, shared;
add.u32 %target_table, %source_table, %table_bytes;
add.u32 %slots, %target_table, %table_bytes;"
    );
}

fn fill_tables(out: &mut String) {
    load_arguments!(out, u32: last_column, last_row, steps_across, steps_down);
    load_arguments!(out, u32: tiles_down, down_multiplier, down_shift);
    walk::declare(out, 1);
    emit!(
        out,
        ".reg .u32 %tile_across, %tile_down, %first_column, %first_row, %first_step, %step_count;
.reg .pred %is_column, %filled;
mov.u32 %tile_down, %ctaid.x;
shl.b32 %tile_across, %tile_down, 1;
mul.hi.u32 %tile_across, %tile_across, %down_multiplier;
shr.u32 %tile_across, %tile_across, %down_shift;
mul.lo.u32 %place, %tile_across, %tiles_down;
sub.u32 %tile_down, %tile_down, %place;
mul.lo.u32 %first_column, %tile_across, %width;
mul.lo.u32 %first_row, %tile_down, %height;
mov.u32 %place, %thread;
ENTRY:
.pragma \"nounroll\";
setp.ge.u32 %filled, %place, %entries;
@%filled bra FILLED;
setp.lt.u32 %is_column, %place, %width;
add.u32 %column, %first_column, %place;
min.u32 %column, %column, %last_column;
add.u32 %row, %first_row, %place;
sub.u32 %row, %row, %width;
min.u32 %row, %row, %last_row;
selp.u32 %rest0, %column, %row, %is_column;
selp.u32 %first_step, 0, %steps_across, %is_column;
selp.u32 %step_count, %steps_across, %steps_down, %is_column;
mov.u32 %to0, 0;
mov.u32 %from0, 0;"
    );
    walk::walk(out, 1, offset_of!(Arguments, steps), "%first_step", "%step_count");
    emit!(
        out,
        "mad.lo.u32 %entry, %place, 4, %source_table;
st.shared.u32 [%entry], %from0;
mad.lo.u32 %entry, %place, 4, %target_table;
st.shared.u32 [%entry], %to0;
add.u32 %place, %place, {THREADS};
bra ENTRY;
FILLED:"
    );
}

/// Finds this thread's element for one pass: its offset in global memory in `%offset`, and its `%slot`.
fn locate(out: &mut String, pair: Pair, shape: Shape, phase: Phase, pass: usize) {
    // Neighbouring threads are neighbours along `fast`.
    let (table, fast, slow, length) = match phase {
        Phase::Read => ("%source_table", "%column", "%row", "%width"),
        Phase::Write => ("%target_table", "%row", "%column", "%height"),
    };
    match shape {
        Shape::Square => {
            let side = side(pair);
            let passes = side * side / THREADS;
            if pass == 0 {
                emit!(out, "and.b32 {fast}, %thread, {};", side - 1);
                emit!(out, "shr.u32 %place, %thread, {};\nmul.lo.u32 %place, %place, {passes};", side.ilog2());
            }
            emit!(out, "add.u32 {slow}, %place, {pass};");
        }
        Shape::Oblong => emit!(
            out,
            "add.u32 %place, %thread, {};
sub.u32 %entry, %volume, 1;
min.u32 %place, %place, %entry;
mul.hi.u32 {slow}, %place, {length}_inverse;
neg.s32 %entry, {length};
mad.lo.u32 {fast}, {slow}, %entry, %place;",
            pass * THREADS
        ),
    }
    emit!(
        out,
        "mad.lo.u32 %entry, %column, 4, {table};
ld.shared.u32 %column_offset, [%entry];
mad.lo.u32 %entry, %width, 4, {table};
mad.lo.u32 %entry, %row, 4, %entry;
ld.shared.u32 %offset, [%entry];
add.u32 %offset, %offset, %column_offset;
mad.lo.u32 %slot{pass}, %row, %pitch, %column;
mad.lo.u32 %slot{pass}, %slot{pass}, {}, %slots;",
        slot_bytes(pair)
    );
}
