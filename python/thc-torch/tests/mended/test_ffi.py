"""torch.utils.ffi, through a small project that is built by its own make.sh. Run under `thc-torch run`."""

import gc
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
import warnings
import weakref
from pathlib import Path

import numpy
import torch

import thc_torch

host = device = project = None


def setUpModule():
    global host, device, project
    project = Path(tempfile.mkdtemp(), "old project")
    shutil.copytree(Path(__file__).with_name("extension"), project)
    built = subprocess.run(["./make.sh"], cwd=project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert built.returncode == 0, built.stdout
    sys.path.insert(0, str(project))
    host, device = map(importlib.import_module, ("_ext.host", "_ext.device"))


def tearDownModule():
    shutil.rmtree(project.parent)


def storage_of(tensor):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return tensor.storage()


def watched_tensor():
    """A tensor, and a reference that is dead once its memory has been freed."""
    array = numpy.full(4, 3, numpy.float32)
    return torch.from_numpy(array), weakref.ref(array)


class Case(unittest.TestCase):
    def assert_same(self, actual, expected):
        torch.testing.assert_close(actual, expected)

    def check_reductions(self, reduce, place):
        matrix, sums = torch.rand(4, 3, device=place).t(), torch.empty(0, device=place)
        rows, scattered = torch.randint(2, (3, 4), device=place), torch.ones(2, 4, device=place)
        self.assertAlmostEqual(reduce(matrix, sums, rows, scattered), (matrix.sum() + matrix.norm(3)).item(), 4)
        self.assert_same(sums, matrix.sum(0))
        self.assert_same(scattered, torch.ones_like(scattered).scatter_add(0, rows, matrix))

    def check_draws(self, draw, place):
        first, again, other = (
            (torch.zeros(4000, dtype=torch.double, device=place), torch.zeros(4000, dtype=torch.int8, device=place))
            for _ in range(3)
        )
        for tensors, seed in ((first, 1), (again, 1), (other, 2)):
            draw(*tensors, seed)
        self.assert_same(first, again)
        self.assertFalse(torch.equal(first[0], other[0]))
        self.assertAlmostEqual(first[0].mean().item(), 2.5, delta=0.05)
        self.assertAlmostEqual(first[1].sum().item(), 1000, delta=150)


class Host(Case):
    def test_output_is_resized_and_strides_are_honoured(self):
        a, b, result = torch.rand(3, 4).t()[1:], torch.rand(9), torch.empty(0)
        host.add(a, b, result)
        self.assert_same(result, a + b.view(3, 3))

    def test_arithmetic_is_forwarded(self):
        a, b, result = torch.rand(5).double() + 1, torch.rand(5).double(), torch.empty(0).double()
        host.arithmetic(a, b, result)
        self.assert_same(result, ((a * 6 + 2) / 2 - 3) * b / a - 2 * b)
        numbers = torch.tensor([-3, 2**60 + 2])
        host.halve(numbers)
        self.assertEqual(numbers.tolist(), [-1, 2**59 + 1])
        a, b, result = torch.rand(2, 3), torch.rand(3, 4), torch.empty(0)
        host.product(a, b, result)
        self.assert_same(result, a @ b)

    def test_sums_and_random_numbers_are_forwarded(self):
        self.check_reductions(host.reduce, "cpu")
        self.check_draws(host.draw, "cpu")

    def test_resize_keeps_contents_and_views_follow(self):
        vector = torch.tensor([1.0, 2.0])
        view = vector[1:]
        host.append(vector, torch.tensor(3.0))
        view += 5
        self.assertEqual(vector.tolist(), [1, 7, 3])

    def test_arguments_that_share_a_storage_see_it_move(self):
        vector = torch.zeros(2)
        self.assertEqual(host.grow_one_and_read_other(vector, vector[1:]), 5)

    def test_scalars_empty_tensors_and_masks_look_as_they_did(self):
        seen = host._ffi.new("long[2]")
        for tensor, expected in ((torch.tensor(True), [1, 1]), (torch.empty(5, 0).byte(), [0, 0])):
            shape = tensor.shape
            host.describe(tensor, seen)
            self.assertEqual((list(seen), tensor.shape), (expected, shape))

    def test_storage_is_resized(self):
        storage = storage_of(torch.tensor([1, 2], dtype=torch.int32))
        host.grow_storage(storage, 3)
        self.assertEqual(storage.tolist(), [1, 2, 9])

    def test_tensor_takes_another_storage(self):
        matrix, column = torch.zeros(2, 3), torch.empty(0)
        host.become_column(column, matrix)
        column += 1
        self.assertEqual(matrix.tolist(), [[0, 1, 0], [0, 1, 0]])
        host.become_new(column)
        host.append(column, 5)
        self.assertEqual(column.tolist(), [4, 4, 4, 5])

    def test_tensor_is_returned(self):
        self.assert_same(host.make(2), torch.full((2,), 4.0))

    def test_freeing_a_lent_tensor_does_no_harm(self):
        tensor = torch.empty(0)
        host.free_twice(tensor)
        self.assertEqual(tensor.fill_(1).sum(), 7)

    def test_leaked_input_is_freed_and_retained_one_is_not(self):
        for function, stays in ((host.leak, False), (host.keep, True)):
            tensor, memory = watched_tensor()
            function(tensor)
            del tensor
            gc.collect()
            self.assertEqual(memory() is not None, stays)
        self.assertEqual(host.release_kept(), 3)
        self.assertIsNone(memory())

    def test_a_call_sees_nothing_of_the_one_before(self):
        kept = torch.full((2,), 6.0)
        host.keep(kept)
        for shape in ((2, 3, 4), (5,), (), (3, 2), (1, 2, 1, 2, 1, 2, 2), (5,)):
            a, b, result = torch.rand(2, *shape)[1], torch.rand(shape), torch.empty(0)
            host.add(a, b, result)
            self.assert_same(result, torch.atleast_1d(a + b))
        self.assertEqual(host.release_kept(), 6)

    def test_storage_that_was_shrunk_under_a_tensor_grows_again(self):
        vector = torch.ones(1000)
        host.leak(vector)
        storage_of(vector).resize_(0)
        host.leak(vector)
        self.assertEqual(storage_of(vector).size(), 1000)

    def test_errors_are_exceptions_on_every_thread(self):
        messages = []

        def fail():
            for argument in (0, 5) * 2000:
                try:
                    host.resize_and_fail(torch.empty(0), argument)
                except RuntimeError as error:
                    messages.append(str(error).partition(" at ")[0])

        threads = [threading.Thread(target=fail) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(len(messages), 12000)
        self.assertEqual(set(messages), {"invalid argument 2: 0 is not positive", "failed with 5"})

    def test_refusals_name_the_cause(self):
        three = torch.ones(3)
        with self.assertRaisesRegex(RuntimeError, "not resizable"):
            host.append(watched_tensor()[0], 1)
        with self.assertRaisesRegex(RuntimeError, r"sizes do not match: \[3\] and \[2\]"):
            host.add(three, three[1:], torch.empty(0))
        with self.assertRaisesRegex(RuntimeError, "not enough memory.*allocate"):
            host.grow_storage(storage_of(three.int()), 2**55)
        with self.assertRaisesRegex(TypeError, r"argument 2 of add is THFloatTensor \*.*float64 on cpu"):
            host.add(three, three.double(), three)
        with self.assertRaisesRegex(TypeError, r"argument 1 of gpu_append is THCudaTensor \*.*on cpu"):
            device.gpu_append(three, 1)
        with self.assertRaisesRegex(TypeError, "sparse"):
            host.leak(three.to_sparse())
        with self.assertRaisesRegex(TypeError, "THFloatTensor"):
            host.leak(None)
        with self.assertRaisesRegex(TypeError, "add expected 3 arguments, got 1"):
            host.add(three)

    def test_missing_function_fails_the_build_by_name(self):
        from torch.utils.ffi import create_extension

        (project / "lacking.h").write_text("void sort(THFloatTensor *tensor);")
        (project / "lacking.c").write_text("#include <TH.h>\nvoid sort(THFloatTensor *t) { THFloatTensor_sort(t); }")
        relative_to = str(project / "build.py")
        with self.assertRaisesRegex(Exception, "defines THFloatTensor_sort$"):
            create_extension("_ext.lacking", "lacking.h", ["lacking.c"], False, relative_to=relative_to).build()


class HostBackend(unittest.TestCase):
    def test_device_tensors_are_lent(self):
        root, package = Path(torch.__file__).parent, Path(thc_torch.__file__).parent
        library = Path(
            os.environ.get("THC_LIBRARY") or Path(importlib.import_module("thc").__path__[0], "lib/libTHC.so.0")
        )
        command = [
            *("c++", "-Wall", "-Wextra", "-Werror", Path(__file__).with_name("device_loans.cpp"), "-o", "loans"),
            f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
            *(f"-I{package / folder}" for folder in ("ffi/bridge", "ffi/include", "classic/THC")),
            *("-isystem", root / "include", library, f"-L{root}/lib", "-lc10", "-ltorch_cpu"),
            f"-Wl,-rpath,{root}/lib:{library.parent}",
        ]
        subprocess.run(command, cwd=project, check=True)
        result = subprocess.run(project / "loans", env={**os.environ, "THC_BACKEND": "host", "THC_HOST_DEVICES": "2"})
        self.assertEqual(result.returncode, 0)


@unittest.skipUnless(torch.cuda.is_available(), "no GPU")
class Device(Case):
    def setUp(self):
        self.input = torch.rand(300, 200, device="cuda")

    def test_output_is_resized_and_arithmetic_is_forwarded(self):
        result, vector = self.input.new(), self.input.new()
        device.gpu_add(self.input, self.input * 2, result)
        self.assert_same(result, self.input * 3)
        other = torch.rand(200, 7, device="cuda")
        device.gpu_products(self.input, other, result, vector)
        self.assert_same(result, self.input @ other)
        torch.testing.assert_close(vector, result[:, 0], rtol=1e-4, atol=0)

    def test_sums_and_random_numbers_are_forwarded(self):
        def draw(uniform, coins, seed):
            torch.manual_seed(seed)
            device.gpu_draw(uniform, coins)

        with torch.cuda.stream(torch.cuda.Stream()):
            self.check_reductions(device.gpu_reduce, "cuda")
            self.check_draws(draw, "cuda")

    def test_resize_keeps_contents(self):
        vector = torch.tensor([1.0, 2.0], device="cuda")
        device.gpu_append(vector, 3)
        self.assertEqual(vector.tolist(), [1, 2, 3])
        storage = storage_of(vector.int())
        device.gpu_grow_storage(storage, 4)
        self.assertEqual(storage.tolist(), [1, 2, 3, 9])

    def test_host_and_device_in_one_call(self):
        copy = torch.LongTensor()
        device.gpu_download(torch.arange(3, device="cuda"), copy)
        self.assertEqual(copy.tolist(), [0, 1, 2])

    def test_memory_is_pytorchs(self):
        before = torch.cuda.memory_allocated()
        made = device.gpu_make(1024)
        self.assertEqual(torch.cuda.memory_allocated(), before + 4096)
        self.assertEqual(made.sum().item(), 4096)
        del made
        self.assertEqual(torch.cuda.memory_allocated(), before)
        with self.assertRaisesRegex(RuntimeError, "CUDA out of memory"):
            device.gpu_make(2**45)

    def test_busy_streams_are_kept_in_order(self):
        side = torch.cuda.Stream()
        for busy in (side, torch.cuda.default_stream()):
            for on_null_stream in (0, 1):
                late, output = torch.zeros_like(self.input), self.input.new()
                torch.cuda.synchronize()
                with torch.cuda.stream(busy):
                    torch.cuda._sleep(50_000_000)
                with torch.cuda.stream(side):
                    device.gpu_double(late.copy_(self.input).t(), output, on_null_stream)
                    self.assert_same(output.cpu(), self.input.t().cpu() * 2 + 1)

    def test_call_is_captured_in_a_graph(self):
        output, graph = self.input.new(), torch.cuda.CUDAGraph()
        device.gpu_double(self.input, self.input.new(), 0)
        with torch.cuda.graph(graph):
            device.gpu_double(self.input, output, 0)
        self.input.uniform_()
        graph.replay()
        self.assert_same(output, self.input * 2 + 1)

    @unittest.skipUnless(torch.cuda.device_count() > 1, "one GPU")
    def test_call_runs_on_the_device_of_its_arguments(self):
        other = self.input.to("cuda:1")
        output = other.new()
        device.gpu_double(other, output, 0)
        self.assert_same(output, other * 2 + 1)
        self.assertEqual(torch.cuda.current_device(), 0)
