//! The kernel for contiguous runs that are not aligned alike, such as the rows of a crop. It converts nothing.
//!
//! Each run is covered by chunks: the aligned 16-byte vectors of the target that it touches. A thread moves one. Its
//! bytes lie in two aligned vectors of the source, which are loaded whole and shifted into place. So a load may take
//! in neighbours of the run, but nothing past the source's last byte. Stores touch the run alone.

use super::element::access;
use super::walk::{self, Divisor, Steps, add_offset};
use super::{Launch, THREADS};
use crate::strided::{Plan, VECTOR_BYTES};
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Arguments {
    /// Aligned addresses, from which the offsets below count. The source of a fill is 0.
    target: u64,
    source: u64,
    pattern: [u32; 4],
    first_to: u32,
    first_from: u32,
    /// The end of the last vector that lies wholly inside the source.
    source_limit: u32,
    run_bytes: u32,
    chunks_in_run: u32,
    /// The last chunk of all.
    last: u32,
    step_count: u32,
    chunks_multiplier: u32,
    chunks_shift: u32,
    /// Not 0 when the plan [leaves partial sectors](Plan::leaves_partial_sectors).
    fetches_ends: u32,
    steps: Steps,
}

/// A copy, or a fill with `pattern`: the bytes that belong at an aligned address.
pub fn launch(plan: &Plan, pattern: [u32; 4]) -> Launch<Arguments> {
    let (run_units, outer) = plan.runs();
    let run_bytes = run_units * plan.target.unit;
    let first_to = plan.target.address % VECTOR_BYTES;
    let starts_alike = outer.iter().all(|axis| axis.target.is_multiple_of(VECTOR_BYTES));
    let latest_start = if starts_alike { first_to } else { VECTOR_BYTES - 1 };
    // A divisor must be at least 2. Chunks that miss their run do nothing.
    let chunks_in_run = (latest_start + run_bytes).div_ceil(VECTOR_BYTES).max(2);
    let chunks = chunks_in_run * (plan.count() / run_units);
    // A run's first chunk may start before the source does. One vector more keeps its offset positive.
    let is_fill = plan.source.unit == 0;
    let first_from = if is_fill { 0 } else { VECTOR_BYTES + plan.source.address % VECTOR_BYTES };
    let source_limit = (first_from + plan.source_span()) / VECTOR_BYTES * VECTOR_BYTES;
    let Divisor { multiplier, shift } = Divisor::new(chunks_in_run);
    let mut arguments = Arguments {
        target: (plan.target.address - first_to) as u64,
        source: (plan.source.address - first_from) as u64,
        pattern,
        first_to: first_to as u32,
        first_from: first_from as u32,
        source_limit: source_limit as u32,
        run_bytes: run_bytes as u32,
        chunks_in_run: chunks_in_run as u32,
        last: chunks as u32 - 1,
        step_count: outer.len() as u32,
        chunks_multiplier: multiplier,
        chunks_shift: shift,
        fetches_ends: plan.leaves_partial_sectors().into(),
        steps: Zeroable::zeroed(),
    };
    walk::write_steps(&mut arguments.steps, outer);
    Launch::new(chunks.div_ceil(THREADS), arguments)
}

pub fn body() -> String {
    let mut out = String::new();
    load_arguments!(out, u64: target, source);
    emit!(
        out,
        ".reg .b32 %word<8>, %chunk, %wanted, %loaded, %start, %begin, %end, %skew, %aligned, %mask, %byte, %place;
.reg .u64 %read, %write, %at;
.reg .pred %fill, %yes, %no, %low, %high;
setp.eq.u64 %fill, %source, 0;"
    );
    locate(&mut out);
    fetch_ends(&mut out);
    load(&mut out);
    shift(&mut out);
    store(&mut out);
    out
}

/// Finds this thread's chunk: its offsets in `%to0` and `%from0`, and its address in `%write`.
///
/// Its bytes from `%begin` up to `%end` are in the run, and `%wanted` has a bit for each of those.
fn locate(out: &mut String) {
    load_arguments!(out, u32: first_to, first_from, run_bytes, chunks_in_run, last, step_count);
    load_arguments!(out, u32: chunks_multiplier, chunks_shift);
    walk::declare(out, 1);
    walk::deal_indices(out, 1, &THREADS.to_string());
    emit!(
        out,
        "mov.u32 %chunk, %rest0;
mul.hi.u32 %rest0, %rest0, %chunks_multiplier;
shr.u32 %rest0, %rest0, %chunks_shift;
mul.lo.u32 %start, %rest0, %chunks_in_run;
sub.u32 %chunk, %chunk, %start;
mov.u32 %to0, %first_to;
mov.u32 %from0, %first_from;"
    );
    walk::walk(out, 1, offset_of!(Arguments, steps), "0", "%step_count");
    // `%start` is where the chunk starts in its run, which for the first chunk may be before the run.
    emit!(
        out,
        "and.b32 %skew, %to0, 15;
shl.b32 %start, %chunk, 4;
sub.s32 %start, %start, %skew;
add.s32 %to0, %to0, %start;
add.s32 %from0, %from0, %start;
neg.s32 %begin, %start;
max.s32 %begin, %begin, 0;
sub.s32 %end, %run_bytes, %start;
min.s32 %end, %end, 16;
max.s32 %end, %end, 0;
shl.b32 %wanted, -1, %begin;
shl.b32 %mask, -1, %end;
xor.b32 %wanted, %wanted, %mask;"
    );
    add_offset(out, "%write", "%target", "%to0");
}

/// Asks the cache for the target's sectors at both ends of a run. Memory can only be written in whole sectors, and
/// completing them at the time of the store halved the speed of a fill.
fn fetch_ends(out: &mut String) {
    load_arguments!(out, u32: fetches_ends);
    emit!(
        out,
        "sub.s32 %mask, %run_bytes, %start;
setp.le.s32 %yes, %mask, 16;
setp.le.or.s32 %yes, %start, 0, %yes;
setp.ne.and.u32 %yes, %fetches_ends, 0, %yes;
setp.ne.and.u32 %yes, %wanted, 0, %yes;
@%yes prefetch.global.L2 [%write];"
    );
}

/// Loads the eight words around the chunk, or those four of them that hold wanted bytes.
///
/// `%loaded` becomes `%wanted`, or 0 where a whole vector would reach past the source and so nothing is loaded.
fn load(out: &mut String) {
    load_arguments!(out, u32: source_limit);
    emit!(
        out,
        "add.u32 %end, %from0, %end;
setp.le.or.u32 %yes, %end, %source_limit, %fill;
selp.b32 %loaded, %wanted, 0, %yes;
and.b32 %skew, %from0, 15;
shl.b32 %mask, %loaded, %skew;
setp.gt.and.u32 %high, %mask, 0xffff, !%fill;
and.b32 %mask, %mask, 0xffff;
setp.ne.and.u32 %low, %mask, 0, !%fill;
and.b32 %aligned, %from0, -16;"
    );
    add_offset(out, "%read", "%source", "%aligned");
    let [low, high] = [0, 4].map(|first| access(VECTOR_BYTES, "word", first).1);
    emit!(out, "@%low ld.global.nc.v4.u32 {low}, [%read];\n@%high ld.global.nc.v4.u32 {high}, [%read+16];");
}

/// Brings the chunk's bytes into the first four words: by two words, by one, and then by bytes.
fn shift(out: &mut String) {
    for (words, kept) in [(2, 6), (1, 5)] {
        emit!(out, "and.b32 %skew, %from0, {};\nsetp.ne.u32 %yes, %skew, 0;", 4 * words);
        for word in 0..kept {
            emit!(out, "selp.b32 %word{word}, %word{}, %word{word}, %yes;", word + words);
        }
    }
    emit!(out, "shl.b32 %skew, %from0, 3;");
    for word in 0..4 {
        emit!(out, "shf.r.wrap.b32 %word{word}, %word{word}, %word{}, %skew;", word + 1);
        emit!(out, "@%fill ld.param.u32 %word{word}, [args+{}];", offset_of!(Arguments, pattern) + 4 * word);
    }
}

/// Stores a whole vector if it can, else whole words, and copies what is left byte by byte.
fn store(out: &mut String) {
    let vector = access(VECTOR_BYTES, "word", 0).1;
    emit!(out, "setp.eq.u32 %yes, %loaded, 0xffff;\n@%yes st.global.v4.u32 [%write], {vector};\n@%yes ret;");
    for word in 0..4 {
        emit!(
            out,
            "and.b32 %mask, %loaded, {bits};
setp.eq.u32 %yes, %mask, {bits};
@%yes st.global.u32 [%write+{offset}], %word{word};
@%yes xor.b32 %wanted, %wanted, {bits};",
            offset = 4 * word,
            bits = 0b1111 << (4 * word)
        );
    }
    add_offset(out, "%read", "%source", "%from0");
    emit!(
        out,
        "BYTE:
.pragma \"nounroll\";
setp.eq.u32 %no, %wanted, 0;
@%no ret;
bfind.u32 %place, %wanted;
shl.b32 %mask, 1, %place;
xor.b32 %wanted, %wanted, %mask;
mov.u64 %at, args;
mad.wide.u32 %at, %place, 1, %at;
@%fill ld.param.u8 %byte, [%at+{}];
mad.wide.u32 %at, %place, 1, %read;
@!%fill ld.global.nc.u8 %byte, [%at];
mad.wide.u32 %at, %place, 1, %write;
st.global.u8 [%at], %byte;
bra BYTE;",
        offset_of!(Arguments, pattern)
    );
}
