import os
import subprocess
import sys
import threading
import unittest
import weakref

import support
from support import allocated, held, matrix, padding, thc, values


class RoundTrip(unittest.TestCase):
    def test_memory_is_shared(self):
        first = matrix(3, 3, 1.0)
        second = thc.from_dlpack(first)
        self.assertEqual((second.data_ptr(), second.shape, second.dtype), (first.data_ptr(), (3, 3), "float32"))
        padding.fill_border(second, 1, 5.0)
        self.assertEqual(values(first), [[5, 5, 5], [5, 1, 5], [5, 5, 5]])

    def test_extension_makes_its_own_output(self):
        with thc.Stream():
            self.assertEqual(values(padding.pad(matrix(1, 2, 1.0), 1, 7.0)), [[7] * 4, [7, 1, 1, 7], [7] * 4])

    def test_memory_lives_exactly_as_long_as_its_last_user(self):
        before = allocated(0)
        imported = thc.from_dlpack(matrix(2, 2, 3.0))
        self.assertGreater(allocated(0), before)
        self.assertEqual(values(imported), [[3, 3], [3, 3]])
        del imported
        self.assertEqual(allocated(0), before)

    def test_capsule_outlives_its_tensor_and_serves_once(self):
        capsule = matrix(1, 1, 4.0).__dlpack__(max_version=(1, 0))
        matrix(1, 1, 9.0)
        self.assertEqual(values(thc.from_dlpack(capsule)), [[4]])
        with self.assertRaisesRegex(BufferError, "unused"):
            thc.from_dlpack(capsule)

    def test_abandoned_capsule_does_not_leak(self):
        before = allocated(0)
        tensor = matrix(2, 2, 0.0)
        tensor.__dlpack__(max_version=(1, 0))
        del tensor
        self.assertEqual(allocated(0), before)

    def test_consumer_on_another_stream_waits_for_the_producer(self):
        with thc.Stream() as producer:
            tensor = matrix(1, 1, 1.0)
        with held(producer) as release:
            with producer:
                support.fill(None, tensor, 2.0)
            threading.Timer(0.1, release).start()
            with thc.Stream():
                self.assertEqual(values(thc.from_dlpack(tensor)), [[2]])

    def test_host_memory_is_the_cpus_whichever_device_it_stands_for(self):
        program = "import ctypes as c, support as s; s.thc.bind('THCDevice_set', None, c.c_int)(1)\n"
        program += "print(s.matrix(1, 1, 0.0).__dlpack_device__())"
        settings = {**os.environ, "THC_BACKEND": "host", "THC_HOST_DEVICES": "2"}
        folder = os.path.dirname(support.__file__)
        printed = subprocess.check_output([sys.executable, "-c", program], env=settings, cwd=folder, text=True)
        self.assertEqual(printed.strip(), "(1, 0)")

    def test_every_type_keeps_its_name(self):
        for dtype in [*support.TYPES, "bfloat16"]:
            self.assertEqual(thc.from_dlpack(thc.Tensor(dtype)).dtype, dtype)

    def test_exports_that_cannot_be_made_are_refused(self):
        for request in ({}, {"max_version": (1, 0), "copy": True}, {"max_version": (1, 0), "dl_device": (7, 0)}):
            with self.assertRaises(BufferError):
                matrix(1, 1, 0.0).__dlpack__(**request)

    def test_failure_inside_the_extension_is_an_exception(self):
        with self.assertRaises(thc.Error) as caught:
            padding.fill_border(matrix(2, 2, 0.0), 3, 1.0)
        self.assertEqual(caught.exception.kind, "argument")


class NumPy(unittest.TestCase):
    def setUp(self):
        self.numpy = support.require_numpy("host")

    def test_strided_array_is_padded_as_numpy_pads_it(self):
        image = self.numpy.arange(48, dtype="float32").reshape(6, 8)[1::2, 2:].T
        with thc.Stream():
            padded = padding.pad(image, 2, -1.0)
        array = self.numpy.from_dlpack(padded)
        self.assertEqual(array.tolist(), self.numpy.pad(image, 2, constant_values=-1).tolist())
        self.assertEqual((thc.from_dlpack(image).data_ptr(), array.ctypes.data), (image.ctypes.data, padded.data_ptr()))

    def test_scalars_and_empty_arrays_keep_their_shapes(self):
        for shape in ((), (0, 3), (3, 0)):
            tensor = thc.from_dlpack(self.numpy.ones(shape, "float32"))
            self.assertEqual((tensor.shape, self.numpy.from_dlpack(tensor).shape), (shape, shape))

    def test_types_agree(self):
        for dtype in support.TYPES:
            tensor = thc.from_dlpack(self.numpy.ones(3, dtype))
            self.assertEqual((tensor.dtype, self.numpy.from_dlpack(tensor).dtype.name), (dtype, dtype))

    def test_each_side_keeps_the_other_alive_and_then_lets_go(self):
        array = self.numpy.ones((2, 2), "float32")
        alive, tensor = weakref.ref(array), thc.from_dlpack(array)
        before = allocated(0)
        padded = self.numpy.from_dlpack(padding.pad(tensor, 1, 0.0))
        del array
        self.assertIsNotNone(alive())
        self.assertGreater(allocated(0), before)
        del tensor, padded
        self.assertEqual((alive(), allocated(0)), (None, before))

    def test_refused_array_stays_with_its_owner(self):
        frozen = self.numpy.ones(2, "float32")
        frozen.flags.writeable = False
        for array, message in ((frozen, "read-only"), (self.numpy.ones(2, "uint32"), "no type")):
            references = sys.getrefcount(array)
            with self.assertRaisesRegex((thc.Error, BufferError), message):
                thc.from_dlpack(array)
            self.assertEqual(sys.getrefcount(array), references)

    def test_refusal_by_the_consumer_keeps_its_own_message(self):
        with self.assertRaisesRegex((RuntimeError, BufferError), "dtype"):
            self.numpy.from_dlpack(thc.Tensor("bfloat16"))

    def test_example_runs(self):
        command = [sys.executable, "-B", support.EXAMPLE / "padding.py", os.environ["PADDING_EXTENSION"], "numpy"]
        self.assertIn("[7. 1. 1. 1. 7.]", subprocess.check_output(command, text=True))
