//! The kernel that transposes bytes whose rows start anywhere, and still moves aligned words on both sides.
//!
//! A warp reads 32 aligned words of a source row, and shifts them into 31 that start at the tile's first column. Four
//! such rows are transposed in registers, into shared memory. Writing part of a sector costs a read, so in each target
//! row the tile writes whole sectors. Those start up to a sector before the tile does, so it holds that many rows more.

use super::tiles::transpose_bytes;
use super::walk::{self, Divisor, Steps, add_offset};
use super::{Launch, THREADS};
use crate::strided::{Plan, SECTOR_BYTES};
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;

/// The source's columns and rows that a tile moves, and the rows that it holds.
const WIDTH: usize = 124;
const HEIGHT: usize = 256;
const HELD: usize = HEIGHT + SECTOR_BYTES;
const WARPS: usize = THREADS / 32;
/// From one column to the next in shared memory, in bytes. An odd number of words puts them in different banks.
const PITCH: usize = HELD + 4;
/// Fewer bytes make too few of these large tiles to keep a GPU busy.
const LEAST_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Arguments {
    /// Aligned addresses, from which the offsets count.
    target: u64,
    source: u64,
    first_to: u32,
    first_from: u32,
    source_end: u32,
    columns: u32,
    rows: u32,
    /// From one column to the next in the target, and from one row to the next in the source.
    target_line: u32,
    source_line: u32,
    step_count: u32,
    /// Each divides by twice its number of tiles, as a divisor must be at least 2.
    down: Divisor,
    across: Divisor,
    tiles_down: u32,
    tiles_across: u32,
    /// Of the other axes.
    steps: Steps,
}

/// `None` unless the plan transposes bytes, in sides that fill two thirds of their tiles.
pub fn launch(plan: &Plan) -> Option<Launch<Arguments>> {
    let mut others = plan.axes.clone();
    let (across, down) = (others.remove(plan.transposed_axis()?), others.remove(0));
    let (tiles_across, tiles_down) = (across.size.div_ceil(WIDTH), (down.size + SECTOR_BYTES - 1).div_ceil(HEIGHT));
    let is_of_bytes = [plan.target.unit, plan.source.unit, down.target, across.source] == [1; 4];
    let is_filled = 3 * across.size * down.size >= 2 * tiles_across * WIDTH * tiles_down * HEIGHT;
    if !is_of_bytes || !is_filled || plan.count() < LEAST_BYTES {
        return None;
    }
    let (first_to, first_from) = (plan.target.address % SECTOR_BYTES, plan.source.address % 4);
    let mut arguments = Arguments {
        target: (plan.target.address - first_to) as u64,
        source: (plan.source.address - first_from) as u64,
        first_to: first_to as u32,
        first_from: first_from as u32,
        source_end: (first_from + plan.source_span()) as u32,
        columns: across.size as u32,
        rows: down.size as u32,
        target_line: across.target as u32,
        source_line: down.source as u32,
        step_count: others.len() as u32,
        down: Divisor::new(2 * tiles_down),
        across: Divisor::new(2 * tiles_across),
        tiles_down: tiles_down as u32,
        tiles_across: tiles_across as u32,
        steps: Zeroable::zeroed(),
    };
    walk::write_steps(&mut arguments.steps, &others);
    let blocks = plan.count() / (across.size * down.size) * tiles_across * tiles_down;
    Some(Launch { shared_bytes: 128 * PITCH, ..Launch::new(blocks, arguments) })
}

pub fn body() -> String {
    let mut out = String::new();
    load_arguments!(out, u64: target, source);
    load_arguments!(out, u32: source_end, columns, rows, target_line, source_line);
    emit!(
        out,
        ".reg .b32 %value<{words}>, %shift_bits<{words}>, %packed<4>, %next, %last_word;
.reg .u32 %thread, %lane, %warp, %slots, %slot, %offset, %limit, %row, %column, %last_row, %place, %skew;
.reg .u64 %address;
.reg .pred %yes, %inside;
mov.u32 %thread, %tid.x;
and.b32 %lane, %thread, 31;
shr.u32 %warp, %thread, 5;
mov.u32 %slots, shared;
sub.u32 %last_row, %rows, 1;",
        words = HELD / WARPS
    );
    locate_tile(&mut out);
    load_last_word(&mut out);
    read(&mut out);
    emit!(out, "bar.sync 0;");
    write_words(&mut out);
    write_ends(&mut out);
    out
}

/// Sets `%first_row`, which may be negative, and `%width`. `%to0` and `%from0` are those of its first column in row 0.
fn locate_tile(out: &mut String) {
    load_arguments!(out, u32: first_to, first_from, step_count, tiles_down, tiles_across);
    walk::declare(out, 1);
    emit!(out, ".reg .u32 %tile_down, %tile_across, %first_row, %width, %divisor<2>;\nmov.u32 %rest0, %ctaid.x;");
    for (way, divisor) in [("down", offset_of!(Arguments, down)), ("across", offset_of!(Arguments, across))] {
        emit!(
            out,
            "ld.param.v2.u32 {{%divisor0, %divisor1}}, [args+{divisor}];
mov.u32 %tile_{way}, %rest0;
shl.b32 %rest0, %rest0, 1;
mul.hi.u32 %rest0, %rest0, %divisor0;
shr.u32 %rest0, %rest0, %divisor1;
mul.lo.u32 %place, %rest0, %tiles_{way};
sub.u32 %tile_{way}, %tile_{way}, %place;"
        );
    }
    emit!(
        out,
        "mad.lo.s32 %first_row, %tile_down, {HEIGHT}, -{SECTOR_BYTES};
mul.lo.u32 %column, %tile_across, {WIDTH};
sub.u32 %width, %columns, %column;
min.u32 %width, %width, {WIDTH};
mad.lo.u32 %to0, %column, %target_line, %first_to;
add.u32 %from0, %column, %first_from;"
    );
    walk::walk(out, 1, offset_of!(Arguments, steps), "0", "%step_count");
}

/// Nothing past the source's last byte is read. `%last_word` stands for the word at `%limit`, in a tile that reaches it.
fn load_last_word(out: &mut String) {
    emit!(
        out,
        "and.b32 %limit, %source_end, -4;
mov.b32 %last_word, 0;
mad.lo.u32 %offset, %last_row, %source_line, %from0;
add.u32 %offset, %offset, 128;
setp.le.u32 %yes, %offset, %limit;
@%yes bra READ;"
    );
    add_offset(out, "%address", "%source", "%limit");
    for byte in 0..3 {
        emit!(
            out,
            "add.u32 %offset, %limit, {byte};
setp.lt.u32 %yes, %offset, %source_end;
@%yes ld.global.nc.u8 %next, [%address+{byte}];
@%yes bfi.b32 %last_word, %next, %last_word, {}, 8;",
            8 * byte
        );
    }
    emit!(out, "READ:");
}

/// Rows outside the matrix repeat its first or last. Column `4 * lane + n` goes to position `32 * n + lane`.
fn read(out: &mut String) {
    emit!(out, "mad.lo.u32 %place, %lane, 4, %from0;");
    for word in 0..HELD / WARPS {
        emit!(
            out,
            "mad.lo.s32 %row, %warp, 4, %first_row;
add.s32 %row, %row, {};
max.s32 %row, %row, 0;
min.s32 %row, %row, %last_row;
mad.lo.u32 %offset, %row, %source_line, %place;
shl.b32 %shift_bits{word}, %offset, 3;
and.b32 %offset, %offset, -4;
setp.lt.u32 %yes, %offset, %limit;
mov.b32 %value{word}, %last_word;",
            word / 4 * 4 * WARPS + word % 4
        );
        add_offset(out, "%address", "%source", "%offset");
        emit!(out, "@%yes ld.global.nc.u32 %value{word}, [%address];");
    }
    emit!(out, "mad.lo.u32 %slot, %lane, {PITCH}, %slots;\nmad.lo.u32 %slot, %warp, 4, %slot;");
    for first in (0..HELD / WARPS).step_by(4) {
        for word in first..first + 4 {
            emit!(out, "shfl.sync.down.b32 %next, %value{word}, 1, 31, -1;");
            emit!(out, "shf.r.wrap.b32 %value{word}, %value{word}, %next, %shift_bits{word};");
        }
        transpose_bytes(out, first);
        for column in 0..4 {
            emit!(out, "st.shared.u32 [%slot+{}], %value{};", 32 * column * PITCH + first * WARPS, first + column);
        }
    }
}

/// Leaves in `%slot` where the column with that number starts in shared memory.
fn locate_column(out: &mut String, column: &str) {
    emit!(
        out,
        "shr.u32 %slot, {column}, 2;
and.b32 %place, {column}, 3;
mad.lo.u32 %slot, %place, 32, %slot;
mad.lo.u32 %slot, %slot, {PITCH}, %slots;"
    );
}

/// A warp writes a column at a time: the aligned words that lie wholly in the matrix.
fn write_words(out: &mut String) {
    locate_column(out, "%warp");
    emit!(out, "mad.lo.u32 %slot, %lane, 4, %slot;\nsub.u32 %limit, %rows, 4;");
    for pass in 0..WIDTH.div_ceil(WARPS) {
        // `%skew` is the first held row that starts a sector of the target.
        emit!(
            out,
            "add.u32 %column, %warp, {};
setp.lt.u32 %inside, %column, %width;
mad.lo.u32 %offset, %column, %target_line, %to0;
and.b32 %skew, %offset, {};
sub.u32 %skew, {SECTOR_BYTES}, %skew;
shl.b32 %shift_bits0, %skew, 3;
and.b32 %place, %skew, -4;
add.u32 %place, %place, %slot;
mad.lo.s32 %row, %lane, 4, %first_row;
add.s32 %row, %row, %skew;
add.u32 %offset, %offset, %row;",
            pass * WARPS,
            SECTOR_BYTES - 1
        );
        add_offset(out, "%address", "%target", "%offset");
        for part in (0..HEIGHT).step_by(128) {
            let from = pass * WARPS / 4 * PITCH + part;
            emit!(
                out,
                "ld.shared.u32 %value0, [%place+{from}];
ld.shared.u32 %next, [%place+{}];
shf.r.wrap.b32 %value0, %value0, %next, %shift_bits0;
setp.le.and.u32 %yes, %row, %limit, %inside;
@%yes st.global.u32 [%address+{part}], %value0;
add.s32 %row, %row, 128;",
                from + 4
            );
        }
    }
}

/// A thread writes the first and last three bytes of a column, if they are held. Some are written twice, alike.
fn write_ends(out: &mut String) {
    locate_column(out, "%thread");
    emit!(out, "setp.lt.u32 %inside, %thread, %width;\nmad.lo.u32 %to0, %thread, %target_line, %to0;");
    for row in (0..3).flat_map(|byte| [format!("mov.u32 %row, {byte};"), format!("sub.u32 %row, %last_row, {byte};")]) {
        emit!(
            out,
            "{row}
sub.u32 %place, %row, %first_row;
setp.lt.and.u32 %yes, %place, {HELD}, %inside;
add.u32 %place, %place, %slot;
add.u32 %offset, %row, %to0;"
        );
        add_offset(out, "%address", "%target", "%offset");
        emit!(out, "@%yes ld.shared.u8 %next, [%place];\n@%yes st.global.u8 [%address], %next;");
    }
}
