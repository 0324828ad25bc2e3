"""Old results reach a project's own files wherever they run, and no library."""

from support import Project

HALF = """
    import torch
    def half(_=None):
        return (torch.LongTensor([3]) / 2).item()
"""


class Reach(Project):
    def setUp(self):
        super().setUp()
        self.write("old/README.md", "Requires PyTorch 1.0.")
        self.write("old/own.py", HALF)

    def printed(self, code, command="python a.py", **variables):
        self.write("old/a.py", code)
        return self.shell(f"cd old; thc-torch run {command}", **variables)

    def test_a_subclass_may_be_the_first_optimiser(self):
        code = "import torch; w = torch.ones(1); w.grad = torch.ones(1); Own = type('Own', (torch.optim.SGD,), {})"
        printed = self.printed(f"{code}; Own([w], 1, weight_decay=0.5).step(); print(w.grad.item())")
        self.assertEqual(printed[0], "1.5\n")

    def test_libraries_keep_todays_results_and_objects(self):
        self.write(
            "old/env/site-packages/library.py",
            HALF
            + """
    def work():
        functional = torch.nn.functional
        assert functional.grid_sample is vars(functional)["grid_sample"] and torch.Tensor.add is torch._C.TensorBase.add
        def step(counts):
            return functional.relu(counts.view(-1)[:1].data / 2).clone().float()
        assert torch.compile(step, backend="aot_eager", fullgraph=True)(torch.LongTensor([3])) == 1.5
        model = torch.nn.Sequential(torch.nn.LazyLinear(2), torch.nn.BatchNorm1d(2), torch.nn.ReLU()).double()
        model(torch.ones(2, 2).double()).sum().backward()
        model.zero_grad()
        assert model[0].bias.grad is None and model[1].weight.min() == 1
        assert isinstance(torch.jit.script(model), torch.jit.ScriptModule)
        attend = torch.nn.TransformerEncoderLayer(2, 1, 2).double()
        def whole(given):
            return torch.distributions.Categorical(logits=attend(model(given)), validate_args=False).sample()
        assert torch.compile(whole, backend="eager", fullgraph=True)(torch.ones(2, 2).double()).shape == (2,)
        return half()
""",
        )
        self.write("newer/README.md", "Requires PyTorch 1.0 or later.")
        self.write("newer/checkout.py", HALF + "    FAST = torch.compile\n")
        code = "import own, library, checkout; print(own.half(), library.work(), checkout.half(), own.half())"
        for option in ("", "--written-for 1.1"):
            output = self.printed(code, f"{option} python a.py", PYTHONPATH="env/site-packages:../newer")[0]
            self.assertEqual(output, "1 1.5 1.5 1\n")

    def test_today_can_be_asked_for(self):
        output, errors = self.printed("import own; print(own.half())", "--written-for=today -- python a.py")
        self.assertEqual((output, errors), ("1.5\n", "thc-torch: old gets today's results, as you asked for that\n"))

    def test_workers_of_each_kind_and_a_script_with_async(self):
        self.write("old/feeder.py", "def fill(x): return x.to('cpu', async=True)\nasync def other(): 'async='")
        code = """
            import os, sys, torch, own, feeder
            if __name__ == "__main__":
                assert __spec__ is None and sys.path[0] == os.path.dirname(os.path.abspath(__file__)), sys.path
                assert feeder.other.__doc__ == "async=" and sys.argv == ["a.py", "word"]
                feeder.fill(torch.ones(1)).to("cpu", async=True)
                for kind in ("fork", "spawn"):
                    options = {"collate_fn": own.half, "num_workers": 1, "multiprocessing_context": kind}
                    print(*torch.utils.data.DataLoader([0], **options))
        """
        output, errors = self.printed(code, "python a.py word")
        self.assertEqual(output, "1\n1\n")
        self.assertEqual(errors.count("gets the results of PyTorch 1.0, as README.md:1 says"), 1)
        self.assertIn("SyntaxError", self.shell("cd old; python -c 'import feeder'", 1)[1])

    def test_launched_ranks(self):
        code = """
            import argparse, own, os
            parser = argparse.ArgumentParser()
            parser.add_argument("--local_rank", type=int)
            os.write(1, f"{parser.parse_args().local_rank}:{own.half()} ".encode())
        """
        launch = "python -m torch.distributed.launch --standalone --local_addr=127.0.0.1 --nproc_per_node=2 a.py"
        self.assertEqual(sorted(self.printed(code, launch)[0].split()), ["0:1", "1:1"])

    def test_notebook_that_is_already_running(self):
        cell = "import os, torch; os.environ['THC_TORCH'] = '1'; import thc_torch; print(torch.tensor([3]) / 2)"
        self.assertEqual(self.shell(f'cd old; python -c "{cell}"')[0], "tensor([1])\n")

    def test_installed_project(self):
        self.write("old/setup.py", "import setuptools; setuptools.setup(name='old', py_modules=['own'])")
        self.write("mine/a.py", "import own, torch; print(own.half(), (torch.tensor(3) / 2).item())")
        use = "PYTHONPATH=installed thc-torch run python mine/a.py"
        install = "pip install --quiet --no-build-isolation --upgrade --target installed ./old"
        self.assertEqual(self.shell(f"{install} && {use}")[0], "1 1.5\n")
        self.assertEqual(self.shell(f"thc-torch run {install} && rm -r old && {use}")[0], "1 1.5\n")

    def test_stand_ins_can_be_pickled(self):
        code = """
            import copy, pickle, torch
            sample = copy.deepcopy(pickle.loads(pickle.dumps(torch.nn.functional.affine_grid)))
            print(sample(torch.eye(2, 3)[None], (1, 1, 2, 2)).max().item(), pickle.loads(pickle.dumps(torch)) is torch)
        """
        self.assertEqual(self.printed(code)[0], "1.0 True\n")

    def test_cython_of_python_2(self):
        self.write(
            "old/boxes.pyx",
            """
            # distutils: sources = ../gone/helper.c
            cimport numpy as np
            def middle(np.ndarray[np.int_t] values):
                cdef size_t at = len(values) / 2
                print "middle"
                return values[at]
            def never_called(value):
                cdef bytes text = str(value)
            """,
        )
        self.write(
            "old/setup.py",
            """
            import numpy, setuptools, Cython.Distutils
            boxes = setuptools.Extension("boxes", ["boxes.pyx"], [numpy.get_include()], extra_compile_args=["-O0"])
            commands = {"build_ext": Cython.Distutils.build_ext}
            setuptools.setup(name="old", py_modules=[], ext_modules=[boxes], cmdclass=commands)
            """,
        )
        self.shell("cd old; thc-torch run python setup.py build_ext --inplace")
        self.assertEqual(self.printed("import boxes, numpy; print(boxes.middle(numpy.arange(5)))")[0], "middle\n2\n")
