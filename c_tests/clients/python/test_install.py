"""PyTorch, CuPy and Numba after thc.install(). Each class runs in a process of its own."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

import support
from support import thc

MIB = 1 << 20


def installed(module):
    library = support.require(module, "cuda")
    thc.install()
    return library


def block(size):
    torch = sys.modules["torch"]
    return torch.empty(size, dtype=torch.uint8, device="cuda")


class InstallPyTorch(unittest.TestCase):
    def setUp(self):
        self.torch = installed("torch")
        self.cuda = self.torch.cuda
        self.cuda.init()
        self.cuda.empty_cache()

    def test_statistics_are_exact_and_libthcs(self):
        before, ours = self.cuda.memory_allocated(), thc.memory_stats().allocated
        self.cuda.reset_peak_memory_stats()
        kept = block(64 * MIB)
        block(MIB)
        self.assertEqual(thc.memory_stats().allocated - ours, kept.nbytes)
        self.assertEqual(self.cuda.memory_allocated() - before, 64 * MIB)
        self.assertEqual(self.cuda.max_memory_allocated() - before, 65 * MIB)
        self.assertIn("Allocated memory", self.cuda.memory_summary())

    def test_limit_raises_pytorchs_error(self):
        self.cuda.set_per_process_memory_fraction(256 * MIB / self.cuda.mem_get_info()[1])
        self.addCleanup(self.cuda.set_per_process_memory_fraction, 1.0)
        with self.assertRaisesRegex(self.torch.OutOfMemoryError, "Tried to allocate 300"):
            block(300 * MIB)
        self.assertEqual(block(100 * MIB).fill_(1).max().item(), 1)

    def test_a_pool_that_offers_its_memory_serves_at_the_limit(self):
        pool = self.cuda.MemPool(use_on_oom=True)
        with self.cuda.use_mem_pool(pool):
            address = block(200 * MIB).data_ptr()
        self.cuda.set_per_process_memory_fraction(256 * MIB / self.cuda.mem_get_info()[1])
        self.addCleanup(self.cuda.set_per_process_memory_fraction, 1.0)
        self.assertEqual(block(200 * MIB).data_ptr(), address)

    def test_recorded_block_is_not_reused_early(self):
        side = self.cuda.Stream()
        # The first round loads the kernels, which waits.
        for _ in range(2):
            ones = block(MIB).fill_(1)
            side.wait_stream(self.cuda.current_stream())
            with self.cuda.stream(side):
                self.cuda._sleep(200_000_000)
                copy = ones + 0
            ones.record_stream(side)
            del ones
            block(MIB).fill_(7)
            self.cuda.synchronize()
            self.assertEqual(copy.max().item(), 1)

    def test_graph_keeps_its_memory_and_then_gives_it_back(self):
        source, graph = block(32 * MIB).fill_(1), self.cuda.CUDAGraph()
        (source * 2 + 1).max()
        self.cuda.empty_cache()
        before = self.cuda.memory_reserved()
        with self.cuda.graph(graph):
            result = source * 2 + 1
        self.assertGreaterEqual(self.cuda.memory_reserved(), before + 64 * MIB)
        other = block(32 * MIB).fill_(7)
        graph.replay()
        self.assertEqual((result.max().item(), other.min().item()), (3, 7))
        del graph, result, other
        self.cuda.empty_cache()
        self.assertLessEqual(self.cuda.memory_reserved(), before + 2 * MIB)

    def test_forked_child_can_drop_its_tensors(self):
        with self.cuda.use_mem_pool(pool := self.cuda.MemPool()):
            tensors = [block(MIB)]
        if (child := os.fork()) == 0:
            tensors.clear()
            os._exit(0)
        self.assertEqual((os.waitpid(child, 0)[1], len(pool.snapshot())), (0, 1))
        tensors.clear()

    def test_snapshot_has_stacks(self):
        self.cuda.memory._record_memory_history(stacks="python")
        self.addCleanup(self.cuda.memory._record_memory_history, None)
        kept = block(3 * MIB)
        snapshot = self.cuda.memory._snapshot()
        (found,) = (part["blocks"][0] for part in snapshot["segments"] if part["address"] == kept.data_ptr())
        self.assertIn("test_snapshot_has_stacks", [frame["name"] for frame in found["frames"]])
        self.assertIn(kept.data_ptr(), [entry.get("addr") for entry in snapshot["device_traces"][0]])


def add_one_to_each(inbox, outbox):
    """Holds each tensor until the next message."""
    for tensor in iter(inbox.get, None):
        outbox.put(tensor.add_(1).min().item())
        inbox.get()
        del tensor
        outbox.put(None)


def add_one_and_drop_beside_a_capture(tensors):
    """Gives what the graph then computes from a one."""
    torch = sys.modules["torch"]
    torch._foreach_add_(tensors, 1)
    graph, value = torch.cuda.CUDAGraph(), block(1).fill_(1).mul_(1)
    with torch.cuda.graph(graph, capture_error_mode="thread_local"), ThreadPoolExecutor(1) as other:
        other.submit(tensors.clear).result()
        value.mul_(2)
    graph.replay()
    return value.item()


class InstallSharing(unittest.TestCase):
    def setUp(self):
        self.torch = installed("torch")
        self.share = support.require("torch.multiprocessing.reductions", "cuda").reduce_tensor

    def add_one_elsewhere(self, tensor):
        """The receiver does not call install(), and holds the tensor until it exits."""
        program = (
            "import pickle, sys; make, how = pickle.load(sys.stdin.buffer); t = make(*how); t.add_(1).max().item()"
        )
        sent = pickle.dumps(self.share(tensor))
        receiver = subprocess.run([sys.executable, "-c", program], input=sent, capture_output=True, check=False)
        self.assertEqual((receiver.returncode, receiver.stderr.decode()), (0, ""))

    def test_tensor_stays_where_a_graph_and_another_library_see_it(self):
        before, whole, after = (block(size).fill_(1) for size in (3 * MIB, 200 * MIB + 5, 3 * MIB))
        address, lent, graph = whole.data_ptr(), thc.from_dlpack(whole), self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            whole.mul_(3)
        self.add_one_elsewhere(whole[5:])
        graph.replay()
        seen = self.torch.from_dlpack(lent)
        self.assertEqual((whole.data_ptr(), seen[4].item(), seen[5:].unique().tolist()), (address, 3, [6]))
        self.assertEqual((before.max().item(), after.max().item()), (1, 1))

    def test_receiver_that_exits_lets_go(self):
        self.torch.cuda.ipc_collect()
        before = self.torch.cuda.memory_allocated()
        self.add_one_elsewhere(block(MIB))
        self.torch.cuda.ipc_collect()
        self.assertEqual(self.torch.cuda.memory_allocated(), before)

    def test_many_small_tensors_are_dropped_beside_a_capture(self):
        tensors = [block(4096).fill_(1) for _ in range(600)]
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertEqual(pool.apply(add_one_and_drop_beside_a_capture, (tensors,)), 2)
        self.assertEqual(self.torch.cat(tensors).unique().tolist(), [2])

    def test_receiver_follows_the_senders_work_and_its_tensor_lives_until_it_lets_go(self):
        spawn, cuda = multiprocessing.get_context("spawn"), self.torch.cuda
        there, back = spawn.Queue(), spawn.Queue()
        spawn.Process(target=add_one_to_each, args=(there, back), daemon=True).start()
        for size in (512, 64 * MIB, MIB):
            cuda.ipc_collect()
            before, tensor = cuda.memory_allocated(), block(size).zero_()
            cuda._sleep(200_000_000)
            there.put(tensor.fill_(4))
            del tensor
            self.assertEqual(back.get(timeout=60), 5)
            cuda.ipc_collect()
            self.assertEqual(cuda.memory_allocated() - before, size)
            there.put("let go")
            back.get(timeout=60)
            cuda.ipc_collect()
            self.assertEqual(cuda.memory_allocated(), before)


class InstallTooLate(unittest.TestCase):
    def test_it_is_refused_until_the_memory_is_gone(self):
        torch = support.require("torch", "cuda")
        kept = block(1)
        with self.assertRaisesRegex(thc.Error, "torch has already allocated"):
            thc.install()
        del kept
        torch.cuda.empty_cache()
        thc.install()
        self.assertEqual((block(MIB).fill_(1).sum().item(), torch.cuda.get_allocator_backend()), (MIB, "thc"))


class InstallCuPy(unittest.TestCase):
    def test_a_child_forked_after_it_can_use_the_gpu(self):
        support.require("cupy", "cuda")
        code = "import os, cupy, thc; thc.install(); os.wait() if os.fork() else print(cupy.zeros(1).get())"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", code], text=True), "[0.]\n")

    def test_its_arrays_count_and_its_error_is_its_own(self):
        cupy = installed("cupy")
        with cupy.cuda.Stream(non_blocking=True):
            array = cupy.ones(MIB, "float32")
            self.assertEqual(thc.memory_stats().allocated, 4 * MIB)
            self.assertEqual(array.sum().item(), MIB)
        thc.set_limit(64 * MIB)
        with self.assertRaises(cupy.cuda.memory.OutOfMemoryError):
            cupy.empty(128 * MIB, "uint8")


class InstallNumba(unittest.TestCase):
    def test_its_arrays_count_until_they_are_freed(self):
        cuda, numpy = installed("numba.cuda"), support.require("numpy", "cuda")
        array = cuda.to_device(numpy.ones(MIB))
        self.assertEqual((thc.memory_stats().allocated, array.copy_to_host().sum()), (8 * MIB, MIB))
        del array
        cuda.current_context().memory_manager.deallocations.clear()
        self.assertEqual(thc.memory_stats().allocated, 0)
