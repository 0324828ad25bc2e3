"""What reaches a compiler. Scripts that print their arguments stand for the compilers."""

from support import Project

import thc_torch

COMPILER = """
    #!/usr/bin/env bash
    if [[ $1 == --list-gpu-arch ]]; then echo compute_75 compute_80 compute_90 compute_100; else echo "$@"; fi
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
            (live, "10.0", f"{live} {target(100)}"),
        ):
            with self.subTest(given):
                self.assertEqual(self.mended(f"nvcc {given}", TORCH_CUDA_ARCH_LIST=wanted), expected)

    def test_users_own_dead_architecture_is_an_error(self):
        errors = self.shell("thc-torch run tools/nvcc -arch=sm_52", 1, TORCH_CUDA_ARCH_LIST="6.1")[1]
        self.assertIn("nothing older than sm_75", errors)

    def test_headers_come_just_before_pytorchs_and_the_standard_only_rises(self):
        ours = thc_torch.get_include()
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

    def test_classic_headers_are_given_to_code_that_includes_them(self):
        self.write("old.c", '#include "old.h"')
        self.write("old.h", '#include "old.c"\n# include <THC/THC.h>')
        self.assertRegex(self.mended("cc -c old.c"), "-I.*/classic/THC$")
        self.write("own/THC/THC.h", "")
        self.assertEqual(self.mended("cc -Iown -c old.c"), "-Iown -c old.c")

    def test_cache_folder_may_have_a_space(self):
        self.assertEqual(self.mended("nvcc -arch=sm_52", XDG_CACHE_HOME=f"{self.folder}/my cache"), target(75))
