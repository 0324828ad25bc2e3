"""An old project's own code gets NumPy 1's arithmetic and indexing, and no other code does."""

import sys
import unittest
from pathlib import Path

from support import Project

RECORDED = Path(__file__).with_name("numpy_1")
PROBE = """
    import numpy as np
    def probe():
        single = np.full(1, 0.1, "f4")
        rows = np.eye(2)[[[0, 1], [1, 0]]]
        print((np.uint8(1) + 1).dtype, (single * np.float64(2)).dtype, *(single == np.float64(0.1)), rows.shape)
"""
OLD, NEW = "int64 float32 True (2,)\n", "uint8 float64 False (2, 2, 2)\n"


class NumPy(Project):
    def printed(self, code, version="1.4", **variables):
        self.write("old/README.md", f"Requires PyTorch {version}.")
        self.write("old/a.py", code)
        return self.shell("cd old; thc-torch run python a.py", **variables)[0]

    def test_recorded_answers(self):
        self.maxDiff = None
        # Each with a PyTorch of the time of the NumPy that gave its answers.
        for name, version in {"promotion": "2.2", "indexing": "1.4", "functions": "1.4", "results": "1.4"}.items():
            with self.subTest(name):
                printed = self.printed((RECORDED / f"{name}.py").read_text(), version)
                self.assertEqual(printed, (RECORDED / f"{name}.txt").read_text())

    def test_the_version_decides(self):
        code = PROBE + "    probe(); print(np.eye(2)[[slice(None), 0]])"
        between = "int64 float32 True (2, 2, 2)\n"
        for version, wanted in {"1.11": OLD, "1.12": between, "2.2": between, "2.3": NEW}.items():
            self.assertEqual(self.printed(code, version), wanted + "[1. 0.]\n")

    def test_a_list_that_cannot_be_a_tuple_stays_an_array(self):
        self.assertEqual(self.printed("import numpy; print(numpy.arange(3)[[[2], [0]]].tolist())"), "[[2], [0]]\n")

    def test_libraries_keep_numpy_2(self):
        # Like compiled code, a partial has no frame of its own.
        compiled = "    import functools, operator; grow = functools.partial(operator.add, np.uint8(1))"
        self.write("old/site-packages/library.py", PROBE + compiled)
        calls = """
    import library
    library.probe(); probe(); library.probe()
    print(library.grow(1).dtype)
    print(sum([np.uint8(1)]).dtype)
"""
        self.assertEqual(self.printed(PROBE + calls, PYTHONPATH="site-packages"), NEW + OLD + NEW + "uint8\nint64\n")

    def test_a_ufunc_is_found_however_it_is_named(self):
        code = """
            import numpy as np
            class Layer:
                def __init__(self): self.op, self.ops = np.add, {"plus": np.add}
            def probe(f, layer, x=np.uint8(200)):
                print(f(x, 100, where=True))
                print((lambda: f(x, 100, where=True))())
                print(layer.op(x, 100, where=True))
                print(layer.ops["plus"](x, 100, where=True))
            probe(np.add, Layer())
        """
        self.assertEqual(self.printed(code), "300\n" * 4)

    @unittest.skipIf(sys.version_info >= (3, 14), "the interpreter's calls look like those of compiled code")
    def test_a_ufunc_that_a_call_returns_is_found(self):
        self.assertEqual(self.printed("import numpy as np; print(getattr(np, 'add')(np.uint8(200), 100))"), "300\n")

    def test_looking_for_a_ufunc_keeps_no_variable_alive(self):
        code = """
            import weakref, numpy as np
            def probe(f):
                batch = np.ones(1)
                watched = weakref.ref(batch)
                total = f(np.uint8(200), 100, where=True)
                del batch
                print(total, watched())
            probe(np.add)
        """
        self.assertEqual(self.printed(code), "300 None\n")

    def test_compiled_code_follows_its_owner(self):
        source = (
            "# cython: language_level=3\ndef grow(x): return x + 100\nclass Box:\n    def grow(self, x): return x + 100"
        )
        self.write("old/own.pyx", source)
        self.shell(f"cd old; CFLAGS=-O0 {sys.executable} -m Cython.Build.Cythonize -i own.pyx")
        code = """
            import numpy as np, own
            x, box = np.uint8(200), own.Box()
            print(own.grow(x))
            print(box.grow(x))
        """
        self.assertEqual(self.printed(code), "300\n300\n")
        self.shell("cd old; mkdir site-packages; mv own.*.so site-packages")
        self.assertEqual(self.printed(code, PYTHONPATH="site-packages"), "44\n44\n")

    def test_numpys_functions_follow_their_caller(self):
        probe = (
            "import numpy as np\n"
            "def probe(): print((np.ma.ones(1, 'f4') * 2).dtype, np.fft.fft(np.ones(1, 'f4')).dtype)\n"
        )
        self.write("old/site-packages/library.py", probe)
        printed = self.printed(
            probe + "import library; library.probe(); probe(); library.probe()", PYTHONPATH="site-packages"
        )
        self.assertEqual(printed, "float64 complex64\nfloat32 complex128\nfloat64 complex64\n")

    def test_short_integers_divide_by_the_version(self):
        for version, wanted in {"1.11": "float32\n", "1.12": "float64\n"}.items():
            self.assertEqual(
                self.printed("import numpy as np; print((np.int8(1) / np.int8(3)).dtype)", version), wanted
            )

    def test_operands_are_neither_leaked_nor_freed(self):
        code = """
            import sys, numpy as np
            array, number, index = np.ones((2, 2), "f4"), np.float64(2), [[0], [9]]
            def counts():
                for _ in range(100):
                    array * number, array * np.float32(2), np.uint8(1) + 1, array[[0]]
                    try:
                        array[index] = number
                    except IndexError:
                        pass
                return [sys.getrefcount(one) for one in (array, number, index)]
            print(counts() == counts())
        """
        self.assertEqual(self.printed(code), "True\n")

    def test_an_integer_that_never_fitted_still_raises(self):
        code = "import numpy as np\ntry: np.ones(1, 'u1')[0] = 2**70\nexcept OverflowError: print('refused')"
        self.assertEqual(self.printed(code), "refused\n")

    def test_says_so_when_there_is_no_compiler(self):
        self.write("README.md", "Requires PyTorch 1.4.")
        self.write("a.py", PROBE + "    probe()")
        output, errors = self.shell(f"PATH= THC_TORCH=1 {sys.executable} a.py", CC="none")
        self.assertEqual(output, NEW)
        self.assertIn("will not be mended: there is no C compiler", errors)
