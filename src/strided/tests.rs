//! Whatever is done to a plan, it must move the same bytes as a plain loop over the views.

use super::*;
use proptest::prelude::*;
use std::collections::BTreeMap;

/// For each byte that is written, the byte that it comes from.
type Moves = BTreeMap<usize, usize>;

const TARGET: usize = 1 << 20;
const SOURCE: usize = 1 << 30;

fn view(address: usize, scalar: Scalar, dims: &[(usize, usize)]) -> Strided {
    let dims: Dims = dims.iter().map(|&(size, stride)| Dim { size, stride }).collect();
    Strided::new(address, scalar, &dims)
}

fn moves_of_loop(target: &Strided, source: &Strided) -> Moves {
    let mut moves = Moves::new();
    for (to, from) in target.byte_offsets().zip(source.byte_offsets()) {
        moves.extend((0..target.scalar.bytes()).map(|byte| (target.address + to + byte, source.address + from + byte)));
    }
    moves
}

/// Also checks that no byte is written twice.
fn moves_of_plans(plans: impl IntoIterator<Item = Plan>) -> Moves {
    let mut moves = Moves::new();
    for plan in plans {
        assert!(plan.axes.iter().all(|axis| axis.size > 1), "{plan:?}");
        for index in 0..plan.count() {
            let (mut to, mut from, mut rest) = (plan.target.address, plan.source.address, index);
            for axis in &plan.axes {
                to += rest % axis.size * axis.target;
                from += rest % axis.size * axis.source;
                rest /= axis.size;
            }
            for byte in 0..plan.target.unit {
                assert_eq!(moves.insert(to + byte, from + byte % plan.source.unit.max(1)), None);
            }
        }
    }
    moves
}

/// The axes lie in any order, with or without gaps. Some may repeat, with a stride of 0.
pub fn any_view(base: usize, scalar: Scalar, sizes: Vec<usize>) -> impl Strategy<Value = Strided> {
    let in_order: Vec<usize> = (0..sizes.len()).rev().collect();
    let order = prop_oneof![Just(in_order.clone()), Just(in_order).prop_shuffle()];
    let gaps_and_repeats = prop::collection::vec((prop_oneof![3 => Just(0), 1 => 1..5usize], 0..10), sizes.len());
    let offset = prop_oneof![Just(0), 0..17usize];
    (order, gaps_and_repeats, offset).prop_map(move |(order, gaps_and_repeats, offset)| {
        let (mut dims, mut stride) = (vec![(0, 0); sizes.len()], 1);
        for (axis, (gap, repeats)) in order.into_iter().zip(gaps_and_repeats) {
            dims[axis] = (sizes[axis], if repeats == 0 { 0 } else { stride });
            stride = stride * sizes[axis] + gap;
        }
        view(base + offset * scalar.alignment(), scalar, &dims)
    })
}

fn any_copy() -> impl Strategy<Value = (Strided, Strided)> {
    let sizes = prop::collection::vec(prop::sample::select(&[1, 2, 3, 4, 6, 16, 32]), 1..5);
    let small_sizes = sizes.prop_filter("too slow", |sizes| sizes.iter().product::<usize>() < 1000);
    (prop::sample::select(&Scalar::ALL), small_sizes, any::<bool>()).prop_flat_map(|(scalar, sizes, reshapes)| {
        let mut source_sizes = sizes.clone();
        if reshapes {
            source_sizes.reverse();
        }
        (any_view(TARGET, scalar, sizes), any_view(SOURCE, scalar, source_sizes))
    })
}

/// A permutation of a dense tensor that is large enough for tiles.
fn any_large_permutation() -> impl Strategy<Value = Plan> {
    let sizes = prop::collection::vec(prop_oneof![2..5usize, 2..300usize], 2..7);
    let orders = sizes.prop_flat_map(|sizes| (Just((0..sizes.len()).collect::<Vec<_>>()).prop_shuffle(), Just(sizes)));
    orders.prop_map(|(order, sizes)| {
        let dims: Vec<_> = order.iter().map(|&axis| (sizes[axis], sizes[axis + 1..].iter().product())).collect();
        let target = Strided::dense(TARGET, Scalar::Float, sizes.iter().product());
        Plan::copy(&target, &view(SOURCE, Scalar::Float, &dims)).unwrap()
    })
}

proptest! {
    #[test]
    fn every_form_of_a_copy_moves_the_same_bytes((target, source) in any_copy(), limit in 16..2000usize) {
        let Some(plan) = Plan::copy(&target, &source) else {
            prop_assert!(!target.is_dense() && !source.is_dense());
            return Ok(());
        };
        let expected = moves_of_loop(&target, &source);
        prop_assert!(plan.axes.is_sorted_by_key(|axis| axis.target));
        prop_assert_eq!(&moves_of_plans([plan.clone()]), &expected);

        let wide = plan.in_widest_units();
        prop_assert!(wide.is_aligned() && wide.target.unit <= VECTOR_BYTES);
        prop_assert_eq!(&moves_of_plans([wide.clone()]), &expected);
        prop_assert_eq!(&moves_of_plans([wide.in_strips()]), &expected);

        let pieces = plan.pieces(limit);
        prop_assert!(pieces.iter().all(|piece| piece.target_span() <= limit && piece.source_span() <= limit));
        prop_assert_eq!(&moves_of_plans(pieces), &expected);
    }

    #[test]
    fn views_that_share_a_byte_may_overlap((target, source) in any_copy(), offset in 0..40usize) {
        let source = Strided { address: TARGET + offset * source.scalar.bytes(), ..source };
        let (first, second) = (moves_of_loop(&target, &target), moves_of_loop(&source, &source));
        prop_assert!(target.may_overlap(&source) || !first.keys().any(|byte| second.contains_key(byte)));
    }

    #[test]
    fn windows_side_by_side_do_not_overlap(width in 1..50usize, gap in 0..9usize, rows in 2..9usize, images in 1..4usize) {
        let pitch = 2 * width + gap;
        let window = |column| view(TARGET + 4 * column, Scalar::Float, &[(images, 9 * pitch), (rows, pitch), (width, 1)]);
        prop_assert!(!window(0).may_overlap(&window(width)) && !window(width + gap).may_overlap(&window(0)));
    }

    #[test]
    fn blocks_of_bytes_move_what_the_bytes_do(rows in 2..9usize, columns in 2..9usize, gap in 0..6usize) {
        let target = Strided::dense(TARGET, Scalar::Byte, 32 * rows * columns);
        let source = view(SOURCE, Scalar::Byte, &[(2, 4000), (4 * rows, 1), (4 * columns, 4 * rows + gap)]);
        let found = Plan::copy(&target, &source).unwrap().in_byte_blocks();
        prop_assert_eq!(found.is_some(), gap % 4 == 0);
        if let Some((mut plan, lines)) = found {
            (plan.target.unit, plan.source.unit) = (1, 1);
            plan.axes.extend([Axis { source: 1, ..lines }, Axis { target: 1, ..lines }]);
            prop_assert_eq!(moves_of_plans([plan]), moves_of_loop(&target, &source));
        }
    }

    #[test]
    fn a_fill_writes_the_bytes_of_its_view((target, _) in any_copy()) {
        let written = moves_of_plans([Plan::fill(&target).in_widest_units()]);
        prop_assert!(written.keys().eq(moves_of_loop(&target, &target).keys()));
    }

    #[test]
    fn one_run_is_trimmed_to_vectors(offset in 0..16usize, count in 32..100usize) {
        let [target, source] = [TARGET, SOURCE].map(|base| Strided::dense(base + 2 * offset, Scalar::Half, count));
        let plan = Plan::copy(&target, &source).unwrap();
        let (middle, ends) = plan.widened_middle(8).unwrap();
        prop_assert!(middle.target.unit == 16 && middle.is_aligned() && 8 * middle.count() >= count - 14);
        prop_assert_eq!(moves_of_plans(ends.chain([middle])), moves_of_loop(&target, &source));
    }

    #[test]
    fn a_matrix_has_each_axis_once_and_tiles_that_fit(plan in any_large_permutation()) {
        if let Some(matrix) = Matrix::new(&plan) {
            prop_assert_eq!((matrix.across[0].source, matrix.down[0].target), (4, 4));
            let mut axes = [&matrix.across[..], &matrix.down[..]].concat();
            axes.sort_by_key(|axis| axis.target);
            prop_assert_eq!(&axes[..], &plan.axes[..]);
            for side in [32, 64] {
                let (width, height) = matrix.tile(side);
                prop_assert!(width.min(height) >= 2 && (side * side * 3 / 4..=side * side).contains(&(width * height)));
            }
        }
    }
}

fn plan_of_floats(target: &[(usize, usize)], source: &[(usize, usize)]) -> Option<Plan> {
    Plan::copy(&view(TARGET, Scalar::Float, target), &view(SOURCE, Scalar::Float, source))
}

#[test]
fn the_same_permuted_layout_on_both_sides_is_one_run() {
    let channels_last = [(4, 600), (6, 1), (10, 60), (10, 6)];
    let plan = plan_of_floats(&channels_last, &channels_last).unwrap();
    assert!(plan.is_one_run());
    assert_eq!(plan.target_span(), 4 * 2400);
}

#[test]
fn alignment_limits_the_unit() {
    let unit = |columns, stride| {
        let plan = plan_of_floats(&[(10 * columns, 1)], &[(10, stride), (columns, 1)]).unwrap();
        plan.in_widest_units().target.unit
    };
    assert_eq!([unit(8, 12), unit(8, 10), unit(6, 12), unit(8, 9)], [16, 8, 8, 4]);
}

#[test]
fn shapes_that_do_not_divide_each_other_have_no_plan() {
    assert_eq!(plan_of_floats(&[(4, 7), (6, 1)], &[(6, 5), (4, 1)]), None);
}

#[test]
fn a_piece_has_few_units_even_where_they_overlap() {
    let windows = [(100, 1), (100, 1)];
    let pieces = plan_of_floats(&windows, &windows).unwrap().pieces(1000);
    assert!(pieces.iter().all(|piece| piece.count() <= 1000));
    assert_eq!(pieces.iter().map(Plan::count).sum::<usize>(), 100 * 100);
}

#[test]
fn tiles_follow_the_shape_of_images() {
    let tile = |channels: usize| {
        let (pixels, images) = (64 * 64, 32);
        let planar = [(images, channels * pixels), (pixels, 1), (channels, pixels)];
        let plan = plan_of_floats(&[(images * pixels * channels, 1)], &planar).unwrap();
        Matrix::new(&plan).map(|matrix| matrix.tile(64))
    };
    assert_eq!([tile(256), tile(20), tile(3)], [Some((64, 64)), Some((200, 20)), None]);
}
