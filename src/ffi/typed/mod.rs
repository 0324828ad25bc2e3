//! The exports that exist once for each element type.
//!
//! The files here are ordinary modules, compiled twelve times. `build.rs` gives cbindgen each one
//! once, and the C preprocessor repeats the result in the same way. `pair.rs` is compiled for
//! every pair of types. `shared` and `tensor_1x.rs` take the type as a value, and are compiled once.
#![allow(clippy::duplicate_mod)]

mod check_gpu;
#[cfg(all(test, not(shuttle)))]
mod quick_tests;
mod shared;
mod tensor_1x;

/// Has `$then` make a module for each type: its name, its infix in device names, and its C type.
macro_rules! for_each_type {
    ($then:ident) => {
        $then!(Byte, "Byte", u8);
        $then!(Char, "Char", i8);
        $then!(Short, "Short", i16);
        $then!(Int, "Int", i32);
        $then!(Long, "Long", i64);
        $then!(Half, "Half", crate::ffi::abi::types::THCHalf);
        $then!(Float, "", f32);
        $then!(Double, "Double", f64);
        $then!(Bool, "Bool", u8);
        $then!(BFloat16, "BFloat16", crate::ffi::abi::types::THCHalf);
        $then!(ComplexFloat, "ComplexFloat", crate::ffi::abi::types::THCComplexFloat);
        $then!(ComplexDouble, "ComplexDouble", crate::ffi::abi::types::THCComplexDouble);
    };
}

macro_rules! pair_module {
    ($other:ident, $infix:literal, $real:ty) => {
        #[path = "."]
        mod $other {
            use super::*;
            const OTHER: Scalar = Scalar::$other;

            macro_rules! Other {
                () => {
                    stringify!($other)
                };
            }

            mod pair;
        }
    };
}

macro_rules! type_module {
    ($name:ident, $infix:literal, $real:ty) => {
        #[path = "."]
        mod $name {
            use super::shared::*;
            type real = $real;
            const SCALAR: Scalar = Scalar::$name;
            const RULES: Rules = Rules { scalar: SCALAR, dialect: Dialect::Classic };

            macro_rules! Real {
                () => {
                    stringify!($name)
                };
            }
            macro_rules! THCStorage_ {
                ($function:ident) => {
                    concat!("THCuda", $infix, "Storage_", stringify!($function))
                };
            }
            macro_rules! THCTensor_ {
                ($function:ident) => {
                    concat!("THCuda", $infix, "Tensor_", stringify!($function))
                };
            }

            mod classic_sizing;
            mod classic_views;
            mod storage;
            mod storage_copy;
            mod tensor;
            mod tensor_data;
            mod tensor_view;
            for_each_type!(pair_module);
        }
    };
}

macro_rules! THStorage_ {
    ($function:ident) => {
        concat!("TH", Real!(), "Storage_", stringify!($function))
    };
}
macro_rules! THTensor_ {
    ($function:ident) => {
        concat!("TH", Real!(), "Tensor_", stringify!($function))
    };
}

// No unit test calls these, and they are most of the time to compile.
#[cfg(not(test))]
for_each_type!(type_module);
