//! The C interface. An export checks its pointers, makes one call, and raises what went wrong.
//!
//! Every export has the same safety contract: each pointer is NULL or points to what its C type says,
//! and a handle came from this library. The doc comments here become the comments of the headers.
#![allow(unsafe_code, non_snake_case, non_camel_case_types, non_upper_case_globals)]
// An export's body would be one `unsafe` block, with that contract as its reason.
#![allow(unsafe_op_in_unsafe_fn)]
// THC fixed these argument lists.
#![allow(clippy::too_many_arguments)]

mod any_storage;
mod blas;
mod call;
mod check_gpu;
mod collection;
mod collector;
mod device;
mod device_properties;
mod dlpack;
mod errors;
mod event;
mod generators;
// No unit test calls these, and they are most of the time to compile.
#[cfg(not(test))]
mod generic;
mod half;
mod host_allocators;
#[cfg(not(all(shuttle, test)))]
mod layout;
mod long_storage;
mod lookup;
mod math_handles;
mod memory;
mod native_stream;
mod original;
mod pointers;
mod quick;
mod raise;
mod state;
mod state_resources;
mod statistics;
mod stream;
mod th_objects;
mod types;
