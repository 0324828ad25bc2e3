//! The frozen offsets. `c_tests/abi/layout.c` pins the same ones from C.

use super::types::*;
use crate::storage::Storage;
use crate::stream::Stream;
use crate::tensor::Tensor;
use std::mem::offset_of;

macro_rules! frozen {
    ($type:ty $([$bytes:literal])?: $($field:ident @ $offset:literal),+) => {
        $(const _: () = assert!(size_of::<$type>() == $bytes);)?
        $(const _: () = assert!(offset_of!($type, $field) == $offset);)+
    };
}

frozen!(Stream: raw @ 0, device @ 8, count @ 12);
frozen!(Storage: data @ 0, size @ 8, count @ 16, flag @ 20, allocator @ 24, allocator_context @ 32, view @ 40, device @ 48, tag @ 56);
frozen!(Tensor: size @ 0, stride @ 8, rank @ 16, storage @ 24, offset @ 32, count @ 40, flag @ 44, tag @ 48);
frozen!(THCState[128]: device_count @ 24, host_allocator @ 40, uva_allocator @ 48, device_allocator @ 56, gc_function @ 96);
frozen!(THStorage[48]: data @ 0, size @ 8, refcount @ 16, flag @ 20, allocator @ 24, allocator_context @ 32, view @ 40);
frozen!(THTensor[48]: size @ 0, stride @ 8, rank @ 16, storage @ 24, offset @ 32, refcount @ 40, flag @ 44);
frozen!(THCDeviceAllocator[48]: malloc @ 0, realloc @ 8, free @ 16, empty_cache @ 24, cache_info @ 32, state @ 40);
frozen!(THAllocator[24]: malloc @ 0, realloc @ 8, free @ 16);
frozen!(THCMemoryStats[72]: struct_size @ 0, figures @ 8);
