"""thc.copy on the arrays of NumPy, PyTorch and CuPy."""

import itertools
import os
import random
import threading
import unittest

import support
from support import held, thc


class CopyNumPy(unittest.TestCase):
    def setUp(self):
        self.numpy = support.require_numpy(thc.backend())

    def values(self, shape, dtype="float32"):
        return self.numpy.random.default_rng(1).integers(0, 100, shape).astype(dtype)

    def assert_equal(self, found, expected):
        self.numpy.testing.assert_array_equal(found, expected, strict=True)

    def read(self, tensor):
        array = self.numpy.empty(tensor.shape, tensor.dtype)
        thc.copy(array, tensor)
        return array

    def test_every_pair_of_types_converts_up_down_and_on_the_host(self):
        for to, origin in itertools.product(support.TYPES, repeat=2):
            source, tensor = self.values(301, origin), thc.empty(301, to)
            expected = (source if "complex" in to else source.real).astype(to)
            direct, back = self.numpy.empty(301, to), self.numpy.empty(301, origin)
            thc.copy([tensor, direct, back], [source, source, tensor])
            self.assert_equal(self.read(tensor), expected)
            self.assert_equal(direct, expected)
            self.assert_equal(back, (expected if "complex" in origin else expected.real).astype(origin))

    def test_random_layouts_go_up_and_down(self):
        chance = random.Random(2)
        for _ in range(40):
            shape = [chance.choice([2, 3, 19, 70, 130]) for _ in range(3)]
            cuts = tuple(slice(chance.randrange(2), None, chance.choice([1, 1, 2, -1])) for _ in shape)
            order, whole = chance.sample(range(3), 3), self.values(shape, chance.choice(["uint8", "float64"]))
            source = whole[cuts].transpose(order)
            tensor = thc.empty(source.shape, chance.choice(["uint8", "float16", "float32"]))
            thc.copy(tensor, source)
            found, expected = self.numpy.zeros_like(whole), self.numpy.zeros_like(whole)
            thc.copy(found[cuts].transpose(order), tensor)
            expected[cuts] = whole[cuts]
            self.assert_equal(found, expected)

    def test_a_list_of_large_and_small_arrays(self):
        arrays = [self.values(count) for count in (5, 3_000_001, 0, 70_000, 1, 600_000)]
        tensors, back = [thc.empty(array.shape) for array in arrays], list(map(self.numpy.empty_like, arrays))
        thc.copy(tensors, arrays)
        thc.copy(tuple(back), tuple(tensors))
        for found, expected in zip(back, arrays, strict=True):
            self.assert_equal(found, expected)

    def test_a_list_runs_in_order_whatever_its_strides(self):
        first, second, third = self.values(5), self.numpy.zeros(5, "float32"), self.numpy.zeros(5, "float32")
        thc.copy([second, third], [first, second[::-1]])
        self.assert_equal(third, first[::-1])

    def test_overlap_is_as_if_through_a_temporary(self):
        array = self.values((300, 300))
        expected = array.T.copy()
        thc.copy(array, array.T)
        self.assert_equal(array, expected)

    def test_source_is_broadcast_and_may_be_read_only(self):
        row, tensor = self.values(3), thc.empty((2, 3))
        row.flags.writeable = False
        thc.copy(tensor, row)
        self.assert_equal(self.read(tensor), self.numpy.stack([row, row]))

    def test_type_that_thc_lacks_is_copied_only_to_itself(self):
        source, target = self.numpy.array([2**32 - 1, 7], "uint32"), self.numpy.zeros(2, "uint32")
        thc.copy(target, source)
        self.assert_equal(target, source)
        with self.assertRaises(BufferError):
            thc.copy(thc.empty(2), source)

    def test_pinned_tensor_is_host_memory(self):
        pinned, tensor = thc.empty((2, 3), pinned=True), thc.empty((2, 3))
        self.numpy.from_dlpack(pinned)[:] = self.values((2, 3))
        thc.copy(tensor, pinned)
        self.assert_equal(self.read(tensor), self.values((2, 3)))

    def test_bad_pair_is_refused_before_any_is_copied(self):
        first, ones, frozen = self.numpy.zeros(3), self.numpy.ones(3), self.numpy.broadcast_to(0.0, 3)
        for error, target, source in ((ValueError, ones, ones[:2]), (BufferError, frozen, ones), (TypeError, ones, 1)):
            with self.assertRaises(error):
                thc.copy([first, target], [ones, source])
        for source in ([ones, ones], ones):
            with self.assertRaises(ValueError):
                thc.copy([first], source)
        self.assertFalse(first.any())

    def test_it_waits_for_the_stream_without_the_gil(self):
        with thc.Stream() as stream:
            tensor = support.matrix(1, 1, 1.0)
            with held(stream) as release:
                support.fill(None, tensor, 2.0)
                threading.Timer(0.1, release).start()
                self.assertEqual(self.read(tensor).item(), 2)

    def test_forked_child_copies_without_its_parents_threads(self):
        source, target = self.values(4 << 20), self.numpy.zeros(4 << 20, "float64")
        thc.copy(source.copy(), source)
        if (child := os.fork()) == 0:
            try:
                thc.copy(target, source)
            finally:
                os._exit(int((target != source).any()))
        self.assertEqual(os.waitpid(child, 0)[1], 0)


class CopyPyTorch(unittest.TestCase):
    def setUp(self):
        self.torch = support.require("torch", "cuda")

    def test_it_is_ordered_with_pytorchs_current_stream(self):
        torch, found = self.torch, self.torch.empty(5, 3)
        source, target = torch.zeros(3, 5, device="cuda"), torch.empty(5, 3, dtype=torch.bfloat16, device="cuda")
        torch.cuda.synchronize()
        for step in (1, 2):
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(100_000_000)
                source += 1
                thc.copy(target, source.T)
                thc.copy(found, target * 2)
            self.assertEqual(found.unique().tolist(), [2 * step])

    def test_parameters_are_loaded_and_autograd_notices(self):
        layer = self.torch.nn.Linear(4, 4).cuda()
        loss = layer(self.torch.ones(4, device="cuda", requires_grad=True)).sum()
        thc.copy(list(layer.parameters()), [self.torch.eye(4), self.torch.ones(4)])
        self.assertEqual(layer(self.torch.arange(4.0).cuda()).tolist(), [1, 2, 3, 4])
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace"):
            loss.backward()

    def test_two_libraries_on_two_streams(self):
        torch, cupy = self.torch, support.require("cupy", "cuda")
        for value in (1, 2):
            with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
                array = cupy.zeros(1000, "float64")
                torch.cuda._sleep(100_000_000)
                thc.copy(array[::-1], torch.arange(1000, device="cuda") * value)
                self.assertEqual(array[0].item(), 999 * value)
