"""Times a step of ResNet-18 as an old project, over the same work with no mends. Run it outside thc-torch."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

VERSION = "1.0"
ROUNDS, STEPS = 30, 10
# One where the host's calls take the time, and one where the kernels do.
BATCHES = ((8, 32), (64, 224))


class Block(nn.Module):
    """The project's own, since torchvision's would get no mends."""

    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.first = nn.Sequential(*convolution(before, after, 3, stride), nn.ReLU(inplace=True))
        self.second = nn.Sequential(*convolution(after, after, 3, 1))
        self.shortcut = nn.Sequential(*(convolution(before, after, 1, stride) if stride > 1 else ()))

    def forward(self, x: Any) -> Any:
        out = self.second(self.first(x))
        out += self.shortcut(x)
        return nn.functional.relu(out, inplace=True)


def convolution(before: int, after: int, size: int, stride: int) -> tuple[Any, Any]:
    return nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after)


def make_step(count: int, size: int) -> Callable[[], None]:
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    blocks = (Block(before, after, after // before) for before, after in zip(widths, widths[1:]))
    stem = (*convolution(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1))
    model = nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, weight_decay=1e-4)
    pictures, labels = torch.randn(count, 3, size, size).cuda(), torch.randint(1000, (count,)).cuda()

    def step() -> None:
        if os.environ.get("THC_TORCH"):
            optimizer.zero_grad()
        else:
            optimizer.zero_grad(set_to_none=False)
        nn.functional.cross_entropy(model(pictures), labels).backward()
        optimizer.step()

    return step


def serve() -> None:
    torch.backends.cudnn.allow_tf32 = False
    steps = [make_step(*batch) for batch in BATCHES]
    for line in sys.stdin:
        start = time.perf_counter()
        for _ in range(STEPS):
            steps[int(line)]()
        torch.cuda.synchronize()
        print((time.perf_counter() - start) / STEPS, flush=True)


def ask(worker: Any, batch: int) -> float:
    print(batch, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    command = [sys.executable, __file__, "serve"]
    # Three of each, as two processes that run the same code can differ by a few percent for their whole lives.
    commands = [["thc-torch", "run", "--written-for", VERSION, *command], command] * 3
    workers = [subprocess.Popen(one, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for one in commands]
    for batch, (count, size) in enumerate(BATCHES):
        rounds = [[ask(worker, batch) for worker in workers] for _ in range(ROUNDS if size < 100 else 5)][1:]
        mended, plain = (statistics.median(one for times in rounds for one in times[at::2]) for at in (0, 1))
        print(f"{count} pictures of {size}: {1e3 * mended:.2f} ms over {1e3 * plain:.2f} ms is {mended / plain:.3f}")
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    serve() if sys.argv[1:] else main()
