"""Which version is found for a project. `check` prints it first, as `run` does."""

from support import Project


class Versions(Project):
    def found(self, files, command="thc-torch check .", **variables):
        self.shell("rm -rf ./* .git")
        for name, text in files.items():
            self.write(name, text)
        return self.shell(command, None, **variables)[0].splitlines()[0].partition(" gets ")[2]

    def test_notes_as_people_write_them(self):
        for name, text, version in (
            ("README.md", "\ufeff# Net\r\n* [PyTorch 0.4.1](http://pytorch.org/)\r\n", "0.4.1"),
            ("readme.txt", "Needs [PyTorch](http://pytorch.org/) >= v1.1", "1.1"),
            ("README.rst", "**PyTorch**: ``1.10``", "1.10"),
            ("README", "PyTorch version 1.4, torchvision 0.5, pytorch-lightning 1.9", "1.4"),
            ("README.md", "For PyTorch 0.4, see the old branch.\nWe use PyTorch 1.2.", "1.2"),
            ("README.md", "It began on PyTorch 0.3.\nPython 3 and PyTorch 1.0 are required.", "1.0"),
            ("requirements/base.txt", "torchvision==0.8.2\ntorch == 1.7.1+cu110", "1.7.1"),
            ("environment.yml", "dependencies:\n  - pytorch=1.3.1=py3.7_cuda10", "1.3.1"),
            ("setup.py", "setup(install_requires=['torch>=1.5'])", "1.5"),
            ("Dockerfile", "FROM pytorch/pytorch:1.6.0-cuda10.1-cudnn7-devel", "1.6.0"),
        ):
            with self.subTest(text):
                self.assertRegex(self.found({name: text}), rf"^the results of PyTorch {version}, as {name}:\d+ says")

    def test_conflicts_name_both(self):
        found = self.found({"README.md": "Requires PyTorch 1.0.", "requirements.txt": "torch==1.4.0"})
        self.assertRegex(found, "PyTorch 1.4.0, as requirements.txt:1 .*, though README.md:1")
        found = self.found({"README.md": "Requires PyTorch 1.0.", "a.py": "import torch\nx.to(torch.bool)"})
        self.assertRegex(found, "PyTorch 1.2.0, as a.py:2 needs it .*, though README.md:1")

    def test_comments_and_guarded_code_need_nothing(self):
        for code in ("import torch  # torch.bool", "import torch\nif torch.__version__ > '1.2': torch.bool"):
            self.assertIn("PyTorch 1.0,", self.found({"README.md": "Requires PyTorch 1.0.", "a.py": code}))

    def test_use_of_thc(self):
        self.assertIn("PyTorch 0.4, as lib/b.py:1 uses", self.found({"lib/b.py": "import torch.utils.ffi"}))
        self.assertIn("PyTorch 1.0, as src/a.cu:1 uses", self.found({"src/a.cu": "#include <THC/THC.h>"}))

    def test_history_goes_by_the_middle_commit(self):
        commit = "git -c user.name=a -c user.email=a@example.org commit -qam change --date"
        history = (
            f"git init -q; git add a.py; for d in 2020-02 2020-03 2026-01; do echo >>a.py; {commit} $d-09T12:00; done"
        )
        found = self.found({"a.py": "import torch"}, f"{history}; thc-torch check .")
        self.assertEqual(found, "the results of PyTorch 1.4, as its commits date from about 2020-03")

    def test_no_evidence_gives_todays(self):
        self.assertIn("today's results", self.found({"README.md": "Uses PyTorch.", "a.py": "import torch"}))

    def test_option_overrides(self):
        files = {"README.md": "Requires PyTorch 1.0.", "a.py": "import torch\ntorch.bool"}
        self.assertIn("PyTorch 0.4, as you asked", self.found(files, "thc-torch check --written-for v0.4 ."))
        self.assertIn("today's results, as you asked", self.found(files, THC_TORCH_WRITTEN_FOR=" Today"))

    def test_bad_version_is_named(self):
        for version in ("1", "1.14", "3.7", "latest"):
            self.assertIn(f"'{version}' is no version", self.shell(f"thc-torch run --written-for {version} true", 2)[1])
        errors = self.shell("python -c 'import torch'", 1, THC_TORCH="1", THC_TORCH_WRITTEN_FOR="old")[1]
        self.assertIn("THC_TORCH_WRITTEN_FOR: 'old' is no version", errors)
