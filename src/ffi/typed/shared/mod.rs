//! What the generic exports have in common, with the element type as a value.

mod storage;
mod tensor;

pub use storage::*;
pub use tensor::*;

pub use crate::ffi::abi::dlpack::DLManagedTensorVersioned;
pub use crate::ffi::abi::types::*;
pub(super) use crate::ffi::abi::{dlpack, long_storage, th_objects};
pub use crate::ffi::boundary::call::{allocating, call, freeing};
pub use crate::ffi::boundary::pointers::{
    borrowed, given, object, optional, release, retain as add_reference, slice, stream_or_current, view,
};
pub(super) use crate::ffi::boundary::quick;
pub use crate::ffi::exports::state::allocator_of;
pub use crate::handle::Handle;
pub(super) use crate::scalar::NegativeToByte;
pub use crate::scalar::Scalar;
pub use crate::storage::{Storage, byte_count};
pub use crate::tensor::{Dialect, Shape, Tensor, View};
pub use crate::transfer::Direction;
pub use std::ffi::{c_char, c_int, c_long, c_void};
pub use std::ptr::null_mut;
pub use std::sync::atomic::Ordering::Relaxed;

pub type THCStorage = THCAnyStorage;
pub type THCTensor = THCAnyTensor;
pub type THCOtherStorage = THCAnyStorage;
pub type THCOtherTensor = THCAnyTensor;
pub type THOtherStorage = THStorage;
pub type THOtherTensor = THTensor;
