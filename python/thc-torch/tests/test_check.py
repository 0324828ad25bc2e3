"""`thc-torch check`. Each line of a sample says at its end what is to be found there."""

import re

from support import Project

VERDICTS = {"MENDED": "will be mended", "DIFFERS": "silently differs", "LEFT": "will not be mended"}
SAMPLES = {
    "setup.py": """
        from torch.utils.cpp_extension import include_paths
        flags = ["-std=c++11"]  # MENDED
        flags += ["-arch=sm_61"]  # MENDED
        flags += ["-std=c++17", "-arch=sm_100", "-arch=sm_75", "-I/usr/include"]
        include_paths(cuda=True)  # MENDED
        import pkg_resources  # MENDED
    """,
    "make.sh": """
        nvcc -gencode arch=compute_30,code=sm_30  # MENDED
        # nvcc -arch=sm_30
        pip install --global-option=--cuda_ext .  # MENDED
    """,
    "model.py": """
        '''Once used np.float and
        torch._six.'''
        from collections import OrderedDict, Iterable  # MENDED
        from torch._six import PY3  # MENDED
        a = np.float(1)  # MENDED
        a = np.float32(1)
        version = tuple(map(int, torch.__version__.split(".")))  # MENDED
        major = int(torch.__version__.split(".")[0])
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
        yaml.load(open(name, "r"))  # LEFT
        yaml.load(file,
                  Loader=loader)
        scipy.misc.imread(name)  # LEFT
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
    """,
    "src/new.cu": """
        #include <ATen/ATen.h>
        #include <ATen/Type.h>  // MENDED
        #include <THC/THCDeviceTensor.cuh>  // LEFT
        AT_CHECK(a);  // MENDED
        THCudaBlas_SgemmBatched(state); THFloatBlas_gemv(a);
        THCudaTensor_data(state);  // LEFT
        __shfl_down(a, 1);  // LEFT
    """,
}


class Check(Project):
    def test_each_line_gets_its_verdict(self):
        expected = set()
        for name, text in SAMPLES.items():
            for number, line in enumerate(self.write(name, text).read_text().splitlines(), 1):
                expected |= {(name, str(number), verdict) for mark, verdict in VERDICTS.items() if line.endswith(mark)}
        output = self.shell("thc-torch check .", 1)[0]
        self.assertEqual(set(re.findall(r"(?m)^(\S+):(\d+): ([a-z ]+):", output)), expected)

    def test_only_what_is_not_mended_fails(self):
        (self.folder / "model.py").write_bytes(b"\xef\xbb\xbf# caf\xe9\r\nF.grid_sample(np.float(1), b)\r\n")
        (self.folder / "dangling.py").symlink_to("nowhere")
        self.write("env/pyvenv.cfg", "")
        self.write("env/two.py", "print 1")
        output = self.shell("thc-torch check .")[0]
        self.assertIn("model.py:2: silently differs: grid_sample", output)
        self.assertIn("will be mended: 1, silently differs: 1, will not be mended: 0", output)

    def test_missing_folder_is_an_error(self):
        self.assertIn("nowhere is not a folder", self.shell("thc-torch check nowhere", 2)[1])
