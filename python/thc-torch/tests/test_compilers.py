"""What reaches a compiler. Scripts that print their arguments stand for the compilers."""

import re

from support import Project

import thc_torch

COMPILER = """
    #!/usr/bin/env bash
    case $1 in
      --list-gpu-arch) echo compute_75 compute_80 compute_90 compute_100 ;;
      --version) echo release 12.8, V12.8.93 ;;
      *) echo "$@" ;;
    esac
"""
DRIVER = """
    #include <stdlib.h>
    int cuInit(int flags) { return flags; }
    int cuDeviceGetCount(int *count) { return *count = 1, 0; }
    int cuDriverGetVersion(int *version) { return *version = atoi(getenv("DRIVER")), 0; }
    int cuDeviceGetAttribute(int *value, int major_is_75, int device) {
      return *value = major_is_75 == 75 ? atoi(getenv("GPU")) / 10 : atoi(getenv("GPU")) % 10, device;
    }
"""
FORCED = " ".join(thc_torch.get_compile_args())
STATE = f"-Xlinker {thc_torch.get_link_args()[0]}"


def target(number):
    return f"-gencode=arch=compute_{number},code=[sm_{number},compute_{number}]"


class Compilers(Project):
    def setUp(self):
        super().setUp()
        for name in ("nvcc", "x86_64-linux-gnu-g++-12", "cc", "occ"):
            self.write(f"tools/{name}", COMPILER)
        self.write("torch/ATen/ATen.h", "#error C++17 or later")
        self.write("a.cpp", "")

    def mended(self, command, **variables):
        return self.shell(f"thc-torch run sh -c '{self.folder}/tools/{command}'", **variables)[0].strip()

    def test_what_works_is_left_alone(self):
        for command in ("cc -std=c++11 -Iother -c a.cpp", "nvcc -arch=sm_80 a.cpp", "occ -std=c++11 -Itorch a.cpp"):
            self.assertEqual(self.mended(command), command.partition(" ")[2])
        self.assertEqual(self.mended("nvcc -arch sm_80", TORCH_CUDA_ARCH_LIST="9.0"), "-arch sm_80")
        self.assertEqual(self.mended("nvcc -arch=native", TORCH_CUDA_ARCH_LIST="9.0"), "-arch=native")

    def test_architectures(self):
        live = "-gencode arch=compute_80,code=sm_80"
        for given, wanted, expected in (
            ("-arch=sm_52", "", target(75)),
            ("--gpu-architecture compute_35 -code sm_35,sm_80", "8.0 9.0+PTX", f"{target(80)} {target(90)}"),
            (f"-gencode=arch=compute_70,code=sm_70 {live}", "", live),
            (f"--generate-code arch=compute_61,code=compute_61 {live}", "8.6", live),
            ("-ptx -arch=sm_35", "8.0 9.0", "-ptx -arch=sm_80"),
            ("-arch=sm_100", "9.0", "-arch=sm_100"),
            ("-arch=sm_35", "ampere;Hopper", f"{target(80)} {target(90)}"),
            ("-arch=sm_103", "10.3", target(100)),
            ("-arch=sm_103", "9.0", "-arch=sm_103"),
            (live, "10.0", f"{live} {target(100)}"),
        ):
            with self.subTest(given):
                self.assertEqual(self.mended(f"nvcc {given}", TORCH_CUDA_ARCH_LIST=wanted), expected)

    def test_users_own_dead_architecture_is_an_error(self):
        errors = self.shell("thc-torch run tools/nvcc -arch=sm_52", 1, TORCH_CUDA_ARCH_LIST="6.1")[1]
        self.assertIn("nothing older than sm_75", errors)

    def test_unknown_name_of_an_architecture_is_an_error(self):
        self.assertIn("'amper'", self.shell("thc-torch run tools/nvcc -arch=sm_52", 1, TORCH_CUDA_ARCH_LIST="Amper")[1])

    def test_targets_suit_the_gpu_and_its_driver(self):
        self.write("driver.c", DRIVER)
        self.shell("cc -shared -fPIC driver.c -o libcuda.so.1")
        here = {"LD_LIBRARY_PATH": str(self.folder)}
        for given in ("-c a.cu", "-c a.cu -arch=sm_75", "-c a.cu -gencode=arch=compute_90,code=compute_90"):
            self.assertEqual(self.mended(f"nvcc {given}", GPU="90", DRIVER="12080", **here), given)
            self.assertEqual(self.mended(f"nvcc {given}", GPU="90", DRIVER="12020", **here), f"{given} {target(90)}")
        errors = self.shell("thc-torch run tools/nvcc -c a.cu -arch=sm_35", 1, GPU="70", DRIVER="12080", **here)[1]
        self.assertIn("the GPU is sm_70, and this nvcc has nothing older than sm_75", errors)

    def test_compiler_cache_gets_the_mended_arguments(self):
        self.write("tools/ccache", COMPILER)
        self.assertEqual(self.mended("ccache debug=true tools/nvcc -arch=sm_52"), f"debug=true tools/nvcc {target(75)}")
        self.assertEqual(self.mended("ccache --show-stats"), "--show-stats")

    def test_nvccs_lists_and_the_host_compilers_standard_are_read(self):
        mended = self.mended("nvcc -Iown,torch -Xcompiler -std=c++11,-fPIC --compiler-options=-std=gnu++0x -c a.cpp")
        self.assertIn("-I torch -Xcompiler -std=c++17,-fPIC --compiler-options=-std=gnu++17 -c", mended)

    def test_standard_is_raised_only_as_far_as_thrust_demands(self):
        self.write("a.cpp", '#include "a.h"')
        self.write("a.h", "#include <cub/cub.cuh>")
        self.write("include/cuda_runtime.h", "")
        self.write("include/cccl/thrust/version.h", "")
        self.assertEqual(self.mended("nvcc -std=c++11 -c a.cpp"), "-std=c++11 -c a.cpp")
        self.write("include/cccl/thrust/detail/config/cpp_dialect.h", "#  error Thrust requires at least C++17.")
        self.assertEqual(self.mended("nvcc -std=c++11 -c a.cpp"), "-std=c++17 -c a.cpp")
        self.assertEqual(
            self.mended("cc -std=c++11 -Iinclude a.cpp"), "-std=c++17 -Iinclude a.cpp -isystem include/cccl"
        )

    def test_char_has_the_type_of_the_projects_version(self):
        self.write("old.c", "#include <TH/TH.h>\nTHCharTensor *tensor;")
        self.assertIn("-DTHC_CHAR_TYPE=int8_t", self.mended("cc -c old.c"))
        self.write("requirements.txt", "torch==0.3.1")
        self.assertNotIn("THC_CHAR_TYPE", self.mended("cc -c old.c"))

    def test_headers_come_just_before_pytorchs_and_the_standard_only_rises(self):
        ours = " -isystem ".join(thc_torch.get_include() + folder for folder in ("", "/TH", "/THC"))
        for given, expected in (("gnu++11", "gnu++17"), ("c++98", "c++17"), ("c++1y", "c++17"), ("c++2a", "c++2a")):
            self.assertEqual(
                self.mended(f"x86_64-linux-gnu-g++-12 -std={given} -Iown -isystem torch -c a.cpp"),
                f"-std={expected} -Iown -isystem {ours} -isystem torch -c a.cpp {FORCED}",
            )

    def test_link_of_any_name_to_a_compiler_is_seen(self):
        (self.folder / "tools/compile").symlink_to("cc")
        self.assertIn(FORCED, self.mended("compile -Itorch -c a.cpp"))

    def test_c_file_is_cpp_only_for_a_cpp_compiler(self):
        self.write("a.c", "")
        self.assertIn(FORCED, self.mended("x86_64-linux-gnu-g++-12 -Itorch -c a.c"))
        self.assertEqual(self.mended("cc -Itorch -c a.c"), "-Itorch -c a.c")

    def test_standard_is_added_only_above_the_default(self):
        self.assertNotIn("-std", self.mended("cc -Itorch -c a.cpp"))
        self.write("torch/ATen/ATen.h", "#error C++20 or later")
        self.assertIn("-std=c++20", self.mended("cc -Itorch -c a.cpp"))

    def test_option_file_is_read(self):
        self.write("options", '-I"torch" --std c++14')
        self.assertIn("-Itorch -std=c++17 -c", self.mended("nvcc --options-file options -c a.cpp"))

    def test_state_is_given_to_the_links_that_need_it(self):
        self.write("ours.o", "thc_torch_state")
        self.write("other.o", "state")
        self.assertEqual(self.mended("cc other.o ours.o"), f"other.o ours.o {STATE}")
        self.assertEqual(self.mended(f"cc ours.o {STATE}"), f"ours.o {STATE}")
        self.assertEqual(self.mended("cc other.o"), "other.o")

    def test_state_is_given_to_the_link_of_an_archive(self):
        self.write("ours.a", "thc_torch_state")
        self.assertEqual(self.mended("cc ours.a"), f"ours.a {STATE}")

    def test_kernels_are_linked_with_waits_around_the_null_stream(self):
        import torch

        self.write("kernels.o", "cudaLaunchKernel")
        self.write("host.o", "")
        link = f"-L{torch.__path__[0]}/lib -lc10"
        self.assertRegex(self.mended(f"cc kernels.o {link}"), "null_stream.o -Xlinker --wrap=cudaLaunchKernel ")
        self.assertEqual(self.mended(f"cc host.o {link}"), f"host.o {link}")
        self.assertEqual(self.mended("cc kernels.o"), "kernels.o")

    def test_a_library_is_wrapped_if_its_handle_gets_no_stream(self):
        import torch

        calls = {
            "own": "cublasCreate_v2 cublasSgemm_v2",
            "given": "cublasCreate_v2 cublasSgemm_v2 cublasSetStream_v2",
            "pytorchs": "cublasSgemm_v2",
        }
        for name, functions in calls.items():
            self.write(f"{name}.c", "".join(f"void {one}(void), (*{one}_)(void) = {one};" for one in functions.split()))
            self.shell(f"cc -c {name}.c")
            linked = self.mended(f"cc {name}.o -L{torch.__path__[0]}/lib")
            self.assertEqual(re.findall(r"--wrap=(cublas\w+)", linked), ["cublasSgemm_v2"] if name == "own" else [])

    def test_classic_headers_are_given_to_code_that_includes_them(self):
        self.write("old.c", '#include "old.h"')
        self.write("old.h", '#include "old.c"\n# include <THC/THC.h>')
        self.assertRegex(self.mended("cc -c old.c"), "-I.*/classic/THC$")
        self.write("own/THC.h", "")
        self.assertRegex(self.mended("cc -Iown -c old.c"), "-I.*/classic/THC$")
        self.write("own/THC/THC.h", "")
        self.assertEqual(self.mended("cc -Iown -c old.c"), "-Iown -c old.c")

    def test_cache_folder_may_have_a_space(self):
        self.assertEqual(self.mended("nvcc -arch=sm_52", XDG_CACHE_HOME=f"{self.folder}/my cache"), target(75))
