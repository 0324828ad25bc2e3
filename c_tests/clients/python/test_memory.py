"""The allocator's figures and controls."""

import unittest

from support import thc

MIB = 1 << 20


class Memory(unittest.TestCase):
    def test_figures_follow_a_tensor(self):
        thc.empty_cache()
        tensor = thc.empty((4, MIB), "int16")
        self.assertEqual((tensor.shape, tensor.dtype, thc.memory_stats().allocated), ((4, MIB), "int16", 8 * MIB))
        del tensor
        stats = thc.memory_stats(0)
        self.assertEqual((stats.allocated, stats.reserved), (0, stats.cached + stats.pending))
        self.assertGreaterEqual(min(stats.reserved, stats.peak_allocated), 8 * MIB)
        thc.empty_cache()
        self.assertEqual(thc.memory_stats().reserved, 0)

    def test_limit_refuses_until_it_is_lifted(self):
        thc.set_limit(32 * MIB)
        with self.assertRaises(thc.Error) as caught:
            thc.empty(64 * MIB, "uint8")
        self.assertEqual(caught.exception.kind, "out of memory")
        thc.set_limit(None)
        self.assertEqual(thc.empty(64 * MIB, "uint8").shape, (64 * MIB,))

    def test_bad_arguments_raise(self):
        for call in (
            lambda: thc.empty(-1),
            lambda: thc.empty((1 << 40, 1 << 40)),
            lambda: thc.empty(1, "float128"),
            lambda: thc.set_target(0.5),
            lambda: thc.set_target(float("nan")),
            lambda: thc.memory_stats(99),
        ):
            with self.assertRaises((thc.Error, TypeError, ValueError)):
                call()


class InstallAlone(unittest.TestCase):
    def test_memory_becomes_expandable(self):
        with self.assertRaises(thc.Error):
            thc.install(target=0.5)
        thc.install()
        thc.install(target=1.5)
        for size in range(21, 30):
            thc.empty(size * 2 * MIB, "uint8")
        self.assertLessEqual(thc.memory_stats().peak_reserved, 64 * MIB)
