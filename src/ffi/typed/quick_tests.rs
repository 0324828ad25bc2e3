//! The quick answers are those of the checked path, whatever a caller has written into a tensor's head.

use super::shared::*;
use crate::allocator::caller::Allocator;
use crate::handle::Owned;
use crate::runtime;
use crate::tensor::Supply;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::atomic::AtomicI64;

#[derive(Clone, Debug)]
struct Fields {
    /// Sizes and strides.
    dims: Vec<(i64, i64)>,
    offset: isize,
    /// `None` for no storage.
    capacity: Option<isize>,
    /// Whether `size` and `stride` point at arrays of the caller's, as after `torch.load`.
    has_own_arrays: bool,
}

fn number() -> impl Strategy<Value = i64> {
    let edges = vec![-1, 0, (1 << 29) - 1, 1 << 29, 1 << 32, 1 << 58, i64::MAX, i64::MIN];
    prop_oneof![6 => 1i64..4, 1 => prop::sample::select(edges)]
}

fn fields() -> impl Strategy<Value = Fields> {
    let dims = (prop::collection::vec((number(), number()), 0..4), any::<bool>()).prop_map(|(mut dims, is_dense)| {
        let mut dense_stride = 1_i64;
        for (size, stride) in dims.iter_mut().rev().filter(|_| is_dense) {
            (*stride, dense_stride) = (dense_stride, dense_stride.wrapping_mul(*size));
        }
        dims
    });
    let capacity = prop::option::weighted(0.9, prop_oneof![0isize..30, Just(1 << 59)]);
    (dims, prop_oneof![Just(0), number()], capacity, any::<bool>()).prop_map(
        |(dims, offset, capacity, has_own_arrays)| Fields { dims, offset: offset as isize, capacity, has_own_arrays },
    )
}

/// A tensor of floats, whose memory is never touched.
struct Written {
    tensor: Owned<Tensor>,
    _arrays: [Vec<AtomicI64>; 2],
}

impl Written {
    fn new(fields: &Fields) -> Self {
        runtime::start(&|name| (name == "THC_BACKEND").then(|| "host".into())).unwrap();
        let storage = fields.capacity.map(|count| Storage::borrowing(Scalar::Float, 4096, count).unwrap());
        let view = View { storage: storage.as_ref().map(Owned::object), ..View::default() };
        let tensor = Tensor::new(view, Supply { scalar: Scalar::Float, allocator: Allocator::CACHE }).unwrap();
        let (sizes, strides): (Vec<_>, Vec<_>) =
            fields.dims.iter().map(|dim| (AtomicI64::new(dim.0), AtomicI64::new(dim.1))).unzip();
        tensor.rank.store(sizes.len() as i32, Relaxed);
        tensor.offset.store(fields.offset, Relaxed);
        for (pointer, slots, values) in
            [(&tensor.size, &tensor.sizes, &sizes), (&tensor.stride, &tensor.strides, &strides)]
        {
            if fields.has_own_arrays {
                pointer.store(values.as_ptr() as usize, Relaxed);
            } else {
                slots.iter().zip(values).for_each(|(slot, value)| slot.store(value.load(Relaxed), Relaxed));
            }
        }
        Self { tensor, _arrays: [sizes, strides] }
    }

    fn handle(&self) -> *mut THCTensor {
        borrowed(self.tensor.object())
    }
}

/// As in THC, a quick answer does not look at fields that it has no use for. So it may come where the check fails.
fn agree<T: PartialEq + std::fmt::Debug>(quick: Option<T>, checked: crate::Result<T>) {
    if let (Some(quick), Ok(checked)) = (quick, checked) {
        assert_eq!(quick, checked);
    }
}

unsafe fn compare_queries(tensor: *mut THCTensor, other: *mut THCTensor) {
    let (head, shape) = (quick::head(tensor), || view(tensor, 1).map(|view| view.shape));
    agree(quick::data(tensor, Scalar::Float), first_element(tensor, Scalar::Float).map(|data| data as usize));
    agree(head.and_then(quick::Head::count), shape().and_then(|shape| Ok(shape.measure()?.count as i64)));
    agree(head.and_then(quick::Head::is_contiguous), shape().map(|shape| shape.is_contiguous()));
    agree(
        head.zip(quick::head(other)).map(|(own, other)| own.has_sizes_of(other)),
        shape().and_then(|shape| Ok(shape.has_sizes_of(&view(other, 2)?.shape))),
    );
    for dialect in [Dialect::Classic, Dialect::PyTorch1x] {
        agree(head.map(quick::Head::rank), shape().map(|shape| shape.seen_by(dialect).dims.len() as c_int));
        for axis in -1..5 {
            let checked = || dim(dialect, tensor, axis);
            let (size, stride) = (head.and_then(|head| head.size(axis)), head.and_then(|head| head.stride(axis)));
            assert!(shape().is_err() || checked().is_ok() || size.or(stride).is_none(), "{axis} is out of range");
            agree(size, checked().map(|dim| dim.size as i64));
            agree(stride, checked().map(|dim| dim.stride as i64));
        }
    }
}

/// Where the quick path returns at once, the checked one succeeds and changes nothing.
unsafe fn compare_resizes(tensor: *mut THCTensor, model: *mut THCTensor, sizes: &[i64], scalar: Scalar) {
    let snapshot = || view(tensor, 1).map(|view| (view.shape, view.storage.map(Storage::bytes))).unwrap();
    let changes_nothing = |resize: &dyn Fn() -> crate::Result<()>| {
        let before = snapshot();
        resize().unwrap();
        assert_eq!(snapshot(), before);
    };
    let has_sizes = quick::has_sizes(tensor, scalar, sizes);
    assert_eq!(quick::has_geometry(tensor, scalar, sizes.len() as isize, sizes.as_ptr(), false), has_sizes);
    for dialect in [Dialect::Classic, Dialect::PyTorch1x].into_iter().filter(|_| has_sizes) {
        changes_nothing(&|| resize_to(null_mut(), Rules { scalar, dialect }, tensor, (sizes, None)));
    }
    if quick::has_sizes_of(tensor, scalar, model) && view(model, 2).is_ok() {
        changes_nothing(&|| resize_as(null_mut(), scalar, tensor, model));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn quick_answers_are_the_checked_ones(own in fields(), other in fields(), is_alike: bool, is_float in 0..8) {
        let other = if is_alike { Fields { dims: own.dims.clone(), ..other } } else { other };
        let sizes: Vec<_> = other.dims.iter().map(|dim| dim.0).collect();
        let scalar = if is_float > 0 { Scalar::Float } else { Scalar::Double };
        let (tensor, model) = (Written::new(&own), Written::new(&other));
        // SAFETY: both handles are live, and their arrays are as long as their ranks.
        unsafe {
            compare_queries(tensor.handle(), model.handle());
            compare_resizes(tensor.handle(), model.handle(), &sizes, scalar);
        }
    }
}
