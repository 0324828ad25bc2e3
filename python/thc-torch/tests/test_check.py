"""`thc-torch check`. Each line of a sample says at its end what is to be found there."""

import re
import shutil
from pathlib import Path

from support import Project

from thc_torch._table import ROWS

VERDICTS = {"MENDED": "will be mended", "DIFFERS": "silently differs", "LEFT": "will not be mended"}
SAMPLES = {
    "setup.py": """
        from torch.utils.cpp_extension import include_paths
        flags = ["-std=c++11"]  # MENDED
        flags += ["-arch=sm_61"]  # MENDED
        flags += ["-std=c++17", "-arch=sm_100", "-arch=sm_75", "-I/usr/include"]
        include_paths(cuda=True)  # MENDED
        import pkg_resources  # MENDED
        setup_requires = ["torch"]  # MENDED
    """,
    "make.sh": """
        nvcc -gencode arch=compute_30,code=sm_30  # MENDED
        # nvcc -arch=sm_30
        python setup.py build develop  # MENDED
        pip install --global-option=--cuda_ext .  # MENDED
    """,
    "CMakeLists.txt": "cmake_minimum_required(VERSION 2.8)  # MENDED",
    "sum.cu": """
        __device__ double atomicAdd(double *place, double value);  // MENDED
        void wait() { cudaThreadSynchronize(); }  // MENDED
        float total(THCudaTensor *t) { return THCudaTensor_sumall(state, t) + THCudaTensor_normall(state, t, 2); }
    """,
    "model.py": """
        '''Once used np.float and
        torch._six.'''
        import numpy as np, scipy.misc, tensorflow as tf, torch, own.misc as misc  # MENDED
        from collections import OrderedDict, Iterable  # MENDED
        import imp  # MENDED
        from torch._six import PY3  # MENDED
        a = np.float(1)  # MENDED
        a = np.float32(1)
        version = tuple(map(int, torch.__version__.split(".")))  # MENDED
        torch.__version__.startswith("1.")  # DIFFERS
        class Old(torch.autograd.Function):  # MENDED
            def forward(self, x):
                return F.grid_sample(  # DIFFERS
                    x, x)
        class New(Function):
            @staticmethod
            def forward(context, x):
                return F.grid_sample(
                    x, x, align_corners=True)
        x.data.resize_(3)  # DIFFERS
        yaml.load(open(name, "r"))  # MENDED
        yaml.load(file,
                  Loader=loader)
        scipy.misc.imread(name)  # MENDED
        misc.imread(name).cuda(async=True)  # MENDED
        tf.summary.FileWriter(name)  # LEFT
        torch.pstrf(x)  # LEFT
        from torch.utils.data.dataloader import _DataLoaderIter  # LEFT
        try:
            import cPickle
            from torch.nn.modules.loss import _assert_no_grad  # DIFFERS
        except ImportError:
            pass
        torch.own_addition = torch.nn.functional.relu
        torch.own_addition(x)
        def scale(yaml):
            import yaml
            return yaml.own_field
    """,
    "own/misc.py": "",
    "lib/json.py": "",
    "lib/user.py": """
        import json
        json.own_name
    """,
    "requirements.txt": """
        torch==1.2.0  # LEFT
        torchvision>=0.4
        NumPy <= 1.15.4  # LEFT
        scipy>=1.0,<1.3  # LEFT
        pillow<99
        tqdm==4.0
        # pandas==0.20
    """,
    "environment.yml": """
        dependencies:
          - pytorch=1.2.0=py3.7  # LEFT
    """,
    "two.py": """
        F.affine_grid(a, b)  # DIFFERS
        print "hello"  # LEFT
    """,
    "src/old.c": """
        #include <THC/THC.h>  // MENDED
        #include <THC/THCTensorRandom.h>  // LEFT
        /* THCudaTensor_sort(state);
         */
        THCudaDoubleTensor_resize2d(state); THFloatTensor_newSelect(a); THCudaTensor_cadd(state);
        THCudaBlas_Sgemm(state); THLongTensor_copyCuda(state); THCState_getCurrentStream(state);
        THCudaTensor_sort(state);  // LEFT
        void THCudaTensor_ownKernel(THCState *state) {}
        THCudaTensor_ownKernel(state);
    """,
    "src/new.cu": """
        #include <ATen/ATen.h>
        #include <ATen/Type.h>  // MENDED
        #include <THC/THCTensorInfo.cuh>  // LEFT
        AT_CHECK(a);  // MENDED
        THCudaBlas_SgemmBatched(state); THFloatBlas_gemv(a);
        THCudaTensor_data(state);  // LEFT
        __shfl_down(a, 1);  // LEFT
    """,
}
# For the rows whose signs are in neither those nor the cases of test_eras.py.
OTHER_SIGNS = {
    "more.py": """
        import cPickle, torch.legacy, torch.utils.ffi
        Extension(include_dirs=["include"]), "-D_GLIBCXX_USE_CXX11_ABI=0", "setuptools", open(name, "rU")
    """,
    "more.pyx": "cdef np.int_t count\nprint count",
    "more.cu": """
        AT_DISPATCH_ALL_TYPES(x.type(), "", [&] { kernel<<<dim3(f(1), 2), 32>>>(at::zeros(at::CUDA(kFloat), {1})); });
        auto mask = at::empty({1}, at::kByte), other = x.type().tensor();
        texture<float> picture;
    """,
}


class Check(Project):
    def test_python_is_read_in_the_encoding_that_it_declares(self):
        (self.folder / "old.py").write_bytes("# coding: latin-1\ngröße = 1\n".encode("latin-1"))
        self.assertIn("will not be mended: 0, not read: 0", self.shell("thc-torch check .")[0])

    def test_each_line_gets_its_verdict(self):
        expected = set()
        for name, text in SAMPLES.items():
            for number, line in enumerate(self.write(name, text).read_text().splitlines(), 1):
                expected |= {(name, str(number), verdict) for mark, verdict in VERDICTS.items() if line.endswith(mark)}
        output = self.shell("thc-torch check --written-for today .", 1)[0]
        self.assertEqual(set(re.findall(r"(?m)^(\S+):(\d+): ([a-z ]+):", output)), expected)

    def test_only_what_is_not_mended_fails(self):
        (self.folder / "model.py").write_bytes(
            b"\xef\xbb\xbfimport numpy as np  # caf\xe9\r\nF.grid_sample(np.float(1), b)\r\n"
        )
        (self.folder / "dangling.py").symlink_to("nowhere")
        self.write("env/pyvenv.cfg", "")
        self.write("env/two.py", "print 1")
        output = self.shell("thc-torch check .")[0]
        self.assertIn(
            "model.py:2: silently differs: for PyTorch 1.3 or earlier, give --written-for, so that `grid_sample`",
            output,
        )
        self.assertIn("will be mended: 1, silently differs: 1, will not be mended: 0", output)

    def test_what_was_not_read_is_said(self):
        self.write("a.py", "import absent.layers, broken, fatal, json\nopen('ran', 'w'); json.gone")
        self.write("a.ipynb", "{}")
        self.write(".packages/broken.py", "raise OSError('no library')")
        self.write(".packages/fatal.py", "import os; os.abort()")
        output = self.shell("thc-torch check . ; test ! -e ran", PYTHONPATH=str(self.folder / ".packages"))[0]
        for what in ("notebooks (1)", "absent, which is not installed", "OSError: no library", "fatal, which crashed"):
            self.assertRegex(output, f"not read: .*{re.escape(what)}")
        self.assertIn("have no json.gone", output)

    def test_each_sign_is_seen(self):
        for name, text in {**SAMPLES, **OTHER_SIGNS}.items():
            self.write(name, text)
        shutil.copytree(Path(__file__).with_name("eras"), self.folder / "eras")
        output = "".join(self.shell(f"thc-torch check --written-for {version} .", 1)[0] for version in ("0.3", "1.4"))
        self.assertEqual([row.says for row in ROWS if row.sign and row.says not in output], [])

    def test_missing_folder_is_an_error(self):
        self.assertIn("nowhere is not a folder", self.shell("thc-torch check nowhere", 2)[1])
