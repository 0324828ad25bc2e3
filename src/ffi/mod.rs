//! The C interface. An export checks its pointers, makes one call, and raises what went wrong.
//!
//! Every export has the same safety contract: each pointer is NULL or points to what its C type says,
//! and a handle came from this library. The doc comments of exports become the comments of the headers.
#![allow(unsafe_code, non_snake_case, non_camel_case_types, non_upper_case_globals)]
// An export's body would be one `unsafe` block, with that contract as its reason.
#![allow(unsafe_op_in_unsafe_fn)]
// THC fixed these argument lists.
#![allow(clippy::too_many_arguments)]

mod abi;
mod boundary;
mod exports;
mod native_stream;
mod original;
mod typed;
