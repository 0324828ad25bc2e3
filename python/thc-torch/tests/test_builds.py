"""Small projects with the faults of real ones, built by each route with the installed PyTorch and nvcc."""

import site
import sysconfig
from pathlib import Path

from support import Project

SOURCE = """
    #include <c10/util/Exception.h>
    #include "THCState.h"
    #include "answer.h"
    extern THCState *state;
    extern "C" int answer() {
      AT_CHECK(state != nullptr);
      return ANSWER + (__cplusplus > 201402L);
    }
"""
KERNEL = """
    #if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800
    #error not the user's list
    #endif
    #ifndef AT_CHECK
    #error nothing was forced in
    #endif
"""
SETUP = """
    import os
    from setuptools import setup
    from torch.utils.cpp_extension import BuildExtension, CppExtension, include_paths
    os.environ["TORCH_CUDA_ARCH_LIST"] = "3.0;6.0"
    flags = {"cxx": ["-std=c++11", "-Iinclude"], "nvcc": ["-std=c++11"]}
    flags["nvcc"].append("-Iresearch")
    extension = CppExtension("old", ["old.cpp", "kernel.cu"], include_dirs=include_paths(cuda=True),
                             extra_compile_args=flags)
    setup(name="old", py_modules=[], ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
"""


class Builds(Project):
    def setUp(self):
        super().setUp()
        self.write("old.cpp", SOURCE)
        self.write("include/answer.h", "#define ANSWER 41")
        self.write("kernel.cu", KERNEL)

    def check_answer(self, pattern):
        (library,) = self.folder.glob(pattern)
        code = f"import ctypes, torch; print(ctypes.CDLL('{library}').answer())"
        self.assertEqual(self.shell(f'python -c "{code}"')[0], "42\n")

    def test_pip_install(self):
        self.write("setup.py", SETUP)
        errors = self.shell("thc-torch run pip install --quiet --target installed .", TORCH_CUDA_ARCH_LIST="8.0")[1]
        self.check_answer("installed/old.*.so")
        for change in (
            "installer hides",
            "include_paths(cuda=True)",
            "'3.0;6.0'",
            "-std=c++11",
            "folder include",
            "headers",
        ):
            self.assertEqual(errors.count(change), 1, errors)

    def test_pip_build_sees_packages_outside_site_packages(self):
        self.write("setup.py", "import torch, extra, setuptools; setuptools.setup(name='old', py_modules=[])")
        self.write("elsewhere/extra.py", "")
        # An environment that has PyTorch from another, through a .pth file.
        self.shell("python -m venv --without-pip layer")
        (layer,) = self.folder.glob("layer/lib/*/site-packages")
        (layer / "base.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
        install = "thc-torch run layer/bin/python -m pip install --target installed ."
        self.shell(install, PYTHONPATH=str(self.folder / "elsewhere"))

    def test_pip_build_imports_pytorch_through_the_projects_package(self):
        self.write("setup.py", "import old.layers, setuptools; setuptools.setup(name='old', py_modules=[])")
        self.write("old/layers/__init__.py", "import torch")
        self.shell("thc-torch run pip install --target installed .")

    def test_pip_passes_global_options_to_setup_py(self):
        self.write(
            "setup.py",
            """
            import sys
            from setuptools import setup
            chosen = [name for name in ("cpp_ext", "cuda_ext") if "--" + name in sys.argv]
            sys.argv = [word for word in sys.argv if not word.endswith("_ext")]
            setup(name="old", py_modules=chosen)
            """,
        )
        self.shell("touch cpp_ext.py cuda_ext.py")
        self.shell(
            "thc-torch run pip install --target installed --global-option=--cpp_ext --global-option --cuda_ext ."
        )
        self.assertEqual({path.name for path in self.folder.glob("installed/*.py")}, {"cpp_ext.py", "cuda_ext.py"})

    def test_setup_py_has_pkg_resources(self):
        self.write(
            "setup.py",
            """
            from pkg_resources import get_distribution, parse_version
            from setuptools import setup
            import torch
            assert get_distribution("setuptools").parsed_version > parse_version("9")
            setup(name="old", version="1", py_modules=[])
            """,
        )
        self.assertEqual(self.shell("thc-torch run python setup.py --name")[0], "old\n")
        self.shell("thc-torch run pip install --target installed .")
        self.assertTrue((self.folder / "installed/old-1.dist-info").is_dir())
        # Other programs keep the fallback that they have for its absence.
        elsewhere = "python -c 'import importlib.util as u; print(u.find_spec(\"pkg_resources\") is None)'"
        self.assertEqual(self.shell(f"thc-torch run {elsewhere}")[0], self.shell(elsewhere)[0])

    def test_dependency_has_pkg_resources(self):
        self.write("setup.py", "import pkg_resources, setuptools; setuptools.setup(name='old', py_modules=[])")
        self.shell("thc-torch run pip install --target installed .")

    def test_each_installer_builds_with_the_installed_pytorch(self):
        setup = "setup(name='old', py_modules=[], setup_requires=['torch==0.4.1'])"
        self.write("setup.py", f"import torch, setuptools; setuptools.{setup}")
        self.shell("thc-torch run uv pip install --no-cache --python $(command -v python) --target installed .")
        self.shell("thc-torch run sh -c 'PYTHONPATH= pip install --target other .'")

    def test_user_install_goes_where_the_environment_looks(self):
        if site.ENABLE_USER_SITE:
            self.skipTest("needs a virtual environment")
        self.write("setup.py", "import setuptools; setuptools.setup(name='old', py_modules=['setup'])")
        self.shell("thc-torch run python setup.py install --user --root root --record files")
        self.assertIn(f"{site.getsitepackages()[0]}/setup.py", self.shell("cat files")[0])

    def test_develop_puts_the_folder_on_the_path(self):
        self.write("old/setup.py", "import setuptools; setuptools.setup(name='old', py_modules=[])")
        self.write("old/undeclared.py", "")
        self.shell("cd old; thc-torch run python setup.py develop --install-dir ../installed", PIP_NO_INDEX="1")
        self.shell("python -c 'import site; site.addsitedir(\"installed\"); import undeclared'")

    def test_kernel_with_thrust_and_its_own_atomic_add(self):
        self.write(
            "old.cu",
            """
            #include <thrust/pair.h>
            __device__ double atomicAdd(double *place, double value) { return *place += value; }
            __global__ void add(double *wide, float *narrow) { atomicAdd(wide, 1), atomicAdd(narrow, 1); }
            void wait() { cudaThreadSynchronize(); }
            """,
        )
        self.shell("thc-torch run nvcc -std=c++11 -arch=sm_35 -c old.cu")

    def test_toolkit_may_be_laid_out_as_condas(self):
        from thc_torch._compiler.toolkit import find_toolkit

        header = self.write("conda/targets/x86_64-linux/include/cuda_runtime.h", "")
        self.assertEqual(find_toolkit([self.folder / "conda/lib"]), header.parents[1])

    def test_loaded_module_can_be_imported(self):
        self.write(
            "seven.cpp",
            """
            #include <Python.h>
            static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "seven"};
            PyMODINIT_FUNC PyInit_seven() { return PyModuleDef_Init(&definition); }
            """,
        )
        load = "from torch.utils.cpp_extension import load; load('seven', ['seven.cpp'], build_directory='out')"
        self.shell(f'mkdir out; thc-torch run python -c "{load}; import seven"')

    def test_load_with_the_variable(self):
        self.write(
            "train.py",
            """
            from torch.utils.cpp_extension import load
            load("old", ["old.cpp"], ["-std=c++14", "-Iinclude"], build_directory="out", is_python_module=False)
            """,
        )
        self.shell("mkdir out; python train.py", THC_TORCH="1")
        self.check_answer("out/old.so")

    def test_cmake_with_a_compiler_named_by_its_path(self):
        import torch

        root = Path(torch.__file__).parent
        self.write(
            "CMakeLists.txt",
            f"""
            cmake_minimum_required(VERSION 3.1)
            project(old CXX)
            set(CMAKE_CXX_STANDARD 14)
            add_library(old SHARED old.cpp)
            target_compile_definitions(old PRIVATE _GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())})
            target_include_directories(old PRIVATE include "{root}/include")
            target_link_libraries(old "{root}/lib/libc10.so")
            """,
        )
        self.shell("CXX=$(command -v g++) thc-torch run cmake -S . -B out -G Ninja")
        self.assertIn("error", self.shell("cmake --build out", 1)[0])
        self.shell("thc-torch run cmake --build out")
        self.check_answer("out/libold.so")

    def test_ffi_package(self):
        self.write("old/__init__.py", "")
        self.write("old/fill.h", "\ufeff#define VALUE 3\r\nvoid fill(THFloatTensor *tensor);\r\n")
        self.write("old/fill.c", "#include <TH/TH.h>\nvoid fill(THFloatTensor *t) { THFloatTensor_fill(t, 3); }")
        self.write(
            "build.py",
            """
            from torch.utils.ffi import create_extension
            ffi = create_extension("old._ext.fill", "old/fill.h", ["old/fill.c"], package=True, relative_to=__file__)
            """,
        )
        self.write(
            "setup.py",
            """
            from setuptools import find_packages, setup
            import build
            setup(name="old", packages=find_packages(), cffi_modules=["build.py:ffi"], setup_requires=["cffi"])
            """,
        )
        self.shell("thc-torch run pip install --quiet --target installed .")
        use = "import torch; from old._ext import fill; t = torch.zeros(2); fill.fill(t); print(t.sum() / fill.VALUE)"
        self.assertEqual(self.shell(f"cd installed; thc-torch run python -c '{use}'")[0], "tensor(2.)\n")
        errors = self.shell(f"cd installed; thc-torch run python -c '{use}'", 1, THC_LIBRARY="/no/libTHC.so")[1]
        self.assertIn("needs libTHC (/no/libTHC.so", errors)
