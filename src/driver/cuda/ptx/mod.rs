//! Writes our kernels as PTX, which the driver compiles. No toolkit is needed to build or run.
//!
//! Each kernel has one parameter, `args`. Its file has the struct that it holds, and the function that fills it in.

/// Appends formatted lines of PTX.
macro_rules! emit {
    ($out:expr, $($text:tt)+) => {{
        use std::fmt::Write;
        writeln!($out, $($text)+).expect("a String takes any text");
    }};
}

/// Declares a register for each of these fields of `Arguments`, with the field's name, and loads it.
macro_rules! load_arguments {
    ($out:expr, $type:ident: $($field:ident),+) => {$(
        let (kind, name) = (stringify!($type), stringify!($field));
        let offset = std::mem::offset_of!(Arguments, $field);
        emit!($out, ".reg .{kind} %{name};\nld.param.{kind} %{name}, [args+{offset}];");
    )+};
}

mod element;
pub mod general;
pub mod ragged;
pub mod runs;
pub mod tiles;
pub mod units;
mod walk;

pub use walk::PIECE_LIMIT;

use crate::scalar::Scalar;
use crate::strided::VECTOR_BYTES;
use std::ffi::CStr;

/// Threads in a block.
const THREADS: usize = 256;

/// Everything about a launch but the function and the stream.
pub struct Launch<Arguments> {
    pub blocks: usize,
    pub threads: usize,
    pub shared_bytes: usize,
    pub arguments: Arguments,
}

impl<Arguments> Launch<Arguments> {
    fn new(blocks: usize, arguments: Arguments) -> Self {
        Self { blocks, threads: THREADS, shared_bytes: 0, arguments }
    }
}

/// The element types of a copy. When they are the same, every bit is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub to: Scalar,
    pub from: Scalar,
    /// A negative float gives the Byte 0.
    pub clamps: bool,
}

impl Pair {
    pub fn new(to: Scalar, from: Scalar) -> Self {
        Self { to, from, clamps: false }
    }

    /// The pair that stands for every copy of units of this size that converts nothing.
    pub fn unconverted(bytes: usize) -> Self {
        let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.bytes() == bytes).expect("the size of an element");
        Self::new(scalar, scalar)
    }

    /// The number of elements that makes a vector of the wider type.
    pub fn vector_width(self) -> usize {
        VECTOR_BYTES / self.to.bytes().max(self.from.bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kernel {
    General,
    Units,
    Runs,
    Spin,
    ConvertElements(Pair),
    ConvertVectors(Pair),
    SquareTiles(Pair),
    OblongTiles(Pair),
    SquareBytes,
    OblongBytes,
    RaggedBytes,
}

impl Kernel {
    /// The kernels that are loaded with a context. Between them they can do every job.
    pub const RESIDENT: [Self; 4] = [Self::General, Self::Units, Self::Runs, Self::Spin];

    /// The kernels that are loaded together with this one, itself included.
    pub fn family(self) -> Vec<Self> {
        match self {
            Self::General | Self::Units | Self::Runs | Self::Spin => Self::RESIDENT.into(),
            Self::ConvertElements(pair) | Self::ConvertVectors(pair) => {
                vec![Self::ConvertElements(pair), Self::ConvertVectors(pair)]
            }
            Self::SquareTiles(pair) | Self::OblongTiles(pair) => vec![Self::SquareTiles(pair), Self::OblongTiles(pair)],
            Self::SquareBytes | Self::OblongBytes => vec![Self::SquareBytes, Self::OblongBytes],
            Self::RaggedBytes => vec![self],
        }
    }

    pub fn name(self) -> &'static CStr {
        match self {
            Self::General => c"thc_general",
            Self::Units => c"thc_units",
            Self::Runs => c"thc_runs",
            Self::Spin => c"thc_spin",
            Self::ConvertElements(_) => c"thc_convert_elements",
            Self::ConvertVectors(_) => c"thc_convert_vectors",
            Self::SquareTiles(_) => c"thc_square_tiles",
            Self::OblongTiles(_) => c"thc_oblong_tiles",
            Self::SquareBytes => c"thc_square_bytes",
            Self::OblongBytes => c"thc_oblong_bytes",
            Self::RaggedBytes => c"thc_ragged_bytes",
        }
    }

    fn argument_bytes(self) -> usize {
        match self {
            Self::General => size_of::<general::Arguments>(),
            Self::Units | Self::ConvertElements(_) | Self::ConvertVectors(_) => size_of::<units::Arguments>(),
            Self::Runs => size_of::<runs::Arguments>(),
            Self::RaggedBytes => size_of::<ragged::Arguments>(),
            Self::Spin => size_of::<u64>(),
            Self::SquareTiles(_) | Self::OblongTiles(_) | Self::SquareBytes | Self::OblongBytes => {
                size_of::<tiles::Arguments>()
            }
        }
    }

    fn body(self) -> String {
        match self {
            Self::General => general::body(),
            Self::Units => units::resident_body(),
            Self::Runs => runs::body(),
            Self::Spin => SPIN.into(),
            Self::ConvertElements(pair) => units::converting_body(pair, 1),
            Self::ConvertVectors(pair) => units::converting_body(pair, pair.vector_width()),
            Self::SquareTiles(pair) => tiles::body(pair, tiles::Shape::Square, false),
            Self::OblongTiles(pair) => tiles::body(pair, tiles::Shape::Oblong, false),
            Self::SquareBytes => tiles::body(tiles::BYTE_BLOCK, tiles::Shape::Square, true),
            Self::OblongBytes => tiles::body(tiles::BYTE_BLOCK, tiles::Shape::Oblong, true),
            Self::RaggedBytes => ragged::body(),
        }
    }
}

/// Keeps one thread busy for a number of clock cycles.
pub fn spin(cycles: u64) -> Launch<u64> {
    Launch { blocks: 1, threads: 1, shared_bytes: 0, arguments: cycles }
}

const SPIN: &str = "
.reg .u64 %cycles, %start, %now;
.reg .pred %early;
ld.param.u64 %cycles, [args];
mov.u64 %start, %clock64;
AGAIN:
mov.u64 %now, %clock64;
sub.u64 %now, %now, %start;
setp.lt.u64 %early, %now, %cycles;
@%early bra AGAIN;
";

/// Runs the case at position `selector`, which every thread must agree on. Equal cases are written once.
fn switch(out: &mut String, label: &str, selector: &str, cases: &[String]) {
    let first_equal = |case: &String| cases.iter().position(|other| other == case).expect("it equals itself");
    let targets: Vec<_> = cases.iter().map(|case| format!("{label}_{}", first_equal(case))).collect();
    emit!(out, "{label}_CASES: .branchtargets {};\nbrx.idx.uni {selector}, {label}_CASES;", targets.join(", "));
    for (position, case) in cases.iter().enumerate() {
        if first_equal(case) == position {
            emit!(out, "{label}_{position}:\n{case}bra.uni {label}_END;");
        }
    }
    emit!(out, "{label}_END:");
}

pub fn module(kernels: &[Kernel]) -> String {
    let mut out = String::from(".version 6.0\n.target sm_50\n.address_size 64\n");
    emit!(out, ".extern .shared .align 16 .b8 shared[];");
    for kernel in kernels {
        let (name, bytes, body) = (kernel.name().to_string_lossy(), kernel.argument_bytes(), kernel.body());
        emit!(out, ".visible .entry {name}(.param .align 8 .b8 args[{bytes}])\n{{\n{body}ret;\n}}");
    }
    out
}

/// Every module that can be loaded, for an assembler to check.
#[cfg(feature = "testing")]
pub fn every_module() -> Vec<String> {
    use crate::scalar::NegativeToByte;
    let mut kernels = vec![Kernel::General, Kernel::SquareBytes, Kernel::RaggedBytes];
    kernels.extend([1, 2, 4, 8, 16].map(|bytes| Kernel::SquareTiles(Pair::unconverted(bytes))));
    for to in Scalar::ALL {
        for from in Scalar::ALL.into_iter().filter(|from| *from != to) {
            let clamps = NegativeToByte::GivesZero.clamps(to, from);
            let mut pairs = vec![Pair::new(to, from), Pair { to, from, clamps }];
            pairs.dedup();
            kernels
                .extend(pairs.into_iter().flat_map(|pair| [Kernel::ConvertElements(pair), Kernel::SquareTiles(pair)]));
        }
    }
    kernels.into_iter().map(|kernel| module(&kernel.family())).collect()
}
