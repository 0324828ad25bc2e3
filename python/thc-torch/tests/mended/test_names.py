"""Removed names and old-style autograd Functions. Run under `thc-torch run`."""

import collections
import gc
import pickle
import unittest
import weakref

import numpy
import torch
from torch.autograd import Function


class Names(unittest.TestCase):
    def test_names_mean_what_they_did(self):
        from torch._six import container_abcs, string_classes
        from torch.testing import get_all_dtypes

        self.assertEqual([dtype.itemsize for dtype in get_all_dtypes()], [1, 1, 2, 4, 8, 2, 4, 8])
        self.assertIsInstance("", string_classes)
        self.assertIs(container_abcs.Mapping, collections.Mapping)
        self.assertEqual(numpy.zeros(1, numpy.float).dtype, numpy.float64)
        self.assertEqual(torch.arange(5).index((torch.tensor([3, 1]),)).tolist(), [3, 1])

    def test_version_with_a_build_label_is_read_as_numbers(self):
        parts = type(torch.__version__)("2.9.1+cu130").split(".")
        self.assertEqual([int(part) for part in parts], [2, 9, 1])
        self.assertEqual(parts, ["2", "9", "1+cu130"])
        self.assertIs(type(pickle.loads(pickle.dumps(parts))[2]), str)

    def test_other_names_still_fail(self):
        for module in (collections, numpy, torch, torch._six):
            with self.assertRaisesRegex(AttributeError, "nonsense"):
                _ = module.nonsense

    @unittest.skipIf(numpy.__version__ < "2", "NumPy 1")
    def test_a_name_with_a_new_meaning_keeps_it(self):
        self.assertIs(numpy.bool, numpy.bool_)


class Scale(Function):
    def __init__(self, factor):
        self.factor = factor

    def forward(self, a, b):
        self.saw = (a.requires_grad, self.needs_input_grad)
        self.save_for_backward(a)
        self.b = b
        self.output = a * b * self.factor
        return self.output

    def backward(self, gradient):
        assert gradient.is_contiguous()
        (a,) = self.saved_tensors
        wrong_shape = torch.empty(0)
        return gradient * self.b * self.factor, gradient * a * self.factor if self.needs_input_grad[1] else wrong_shape


class SortInPlace(Function):
    def forward(self, values):
        ordered, self.order = values.sort()
        self.mark_dirty(values)
        self.mark_non_differentiable(self.order)
        return values.copy_(ordered), self.order

    def backward(self, gradient, _):
        return gradient[self.order.argsort()]


class Static(Function):
    @staticmethod
    def forward(context, value):
        return value + 1


class OldStyleFunctions(unittest.TestCase):
    def setUp(self):
        self.a, self.b = (torch.rand(3, dtype=torch.float64, requires_grad=True) for _ in range(2))

    def test_gradients(self):
        self.assertTrue(torch.autograd.gradcheck(lambda a, b: Scale(3)(a, b), (self.a, self.b)))

    def test_forward_sees_what_needs_a_gradient(self):
        scale = Scale(2)
        scale(self.a, self.b.detach()).relu_().sum().backward()
        self.assertEqual(scale.saw, (True, (True, False)))
        torch.testing.assert_close(self.a.grad, self.b.detach() * 2)

    def test_one_instance_serves_several_calls(self):
        scale, other = Scale(2), torch.rand(3).double()
        (scale(self.a, self.b) + scale(self.a, other)).sum().backward()
        torch.testing.assert_close(self.a.grad, (self.b.detach() + other) * 2)

    def test_output_kept_on_the_instance_is_freed_without_the_collector(self):
        gc.disable()
        self.addCleanup(gc.enable)
        scale = Scale(2)
        result = scale(self.a, self.b)
        kept = weakref.ref(scale.output)
        del scale, result
        self.assertIsNone(kept())

    def test_marks(self):
        values = torch.tensor([3.0, 1.0, 2.0], requires_grad=True)
        copy = values.clone()
        ordered, order = SortInPlace()(copy)
        self.assertIs(ordered, copy)
        self.assertFalse(order.requires_grad)
        ordered[0].backward()
        self.assertEqual(values.grad.tolist(), [0, 1, 0])

    def test_static_function_works_either_way(self):
        self.assertEqual([Static()(torch.ones(1)).item(), Static.apply(torch.ones(1)).item()], [2, 2])
