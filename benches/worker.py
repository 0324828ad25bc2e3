"""Runs the benchmark's programs, and takes turns between them."""

import os
import select
import statistics
import subprocess
import time
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)

# Starting may mean importing PyTorch and loading its kernels from a cold disk, beside the compilers.
ANSWER_SECONDS, START_SECONDS = 30, 120
MOST_CRASHES = 2


class Worker:
    """One program, started on first use. A failure is kept in `failures` and costs only the figure that was asked."""

    def __init__(self, name: str, command: list[str], environment: dict[str, str], log: Path) -> None:
        self.name = name
        self.command = command
        self.environment = environment
        self.log = log
        self.failures: list[str] = []
        self.crashes = 0
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, command: str, seconds: int = ANSWER_SECONDS) -> list[float] | None:
        if self.crashes >= MOST_CRASHES:
            return None
        try:
            answer = self.exchange(command, seconds if self.process else START_SECONDS)
        except (OSError, EOFError) as error:
            self.crashes += 1
            status = self.stop()
            last_words = " ".join(self.log.read_text(errors="replace").split())[-300:]
            answer = f"! {error} (status {status}) {last_words}"
        if answer.startswith("="):
            return [float(word) for word in answer.split()[1:]]
        self.failures.append(f"`{command}`: {answer[2:500]}")
        return None

    def exchange(self, command: str, seconds: int) -> str:
        if self.process is None:
            with self.log.open("wb") as log:
                pipe = subprocess.PIPE
                self.process = subprocess.Popen(
                    self.command,
                    bufsize=0,
                    stdin=pipe,
                    stdout=pipe,
                    stderr=log,
                    env=self.environment,
                    cwd=self.log.parent,
                )
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(command.encode() + b"\n")
        deadline, received = time.monotonic() + seconds, b""
        while True:
            if not select.select([self.process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                raise TimeoutError(f"no answer in {seconds} s")
            chunk = os.read(self.process.stdout.fileno(), 1 << 16)
            if not chunk:
                raise EOFError("the program ended")
            received += chunk
            # A peer may print lines of its own.
            for line in received.split(b"\n")[:-1]:
                if line == b"=" or line.startswith((b"= ", b"! ")):
                    return line.decode(errors="replace")

    def stop(self) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        process.kill()
        process.communicate()
        return process.returncode


def take_turns(jobs: Mapping[Key, tuple[Worker, str]], rounds: int = 7, warm_up: bool = True) -> dict[Key, list[float]]:
    """The median of each number that each job answers, after a round to warm up. A job that fails is left out."""
    samples: dict[Key, list[list[float]]] = {key: [] for key in jobs}
    for _ in range(warm_up + rounds):
        for key in list(samples):
            worker, command = jobs[key]
            answer = worker.ask(command)
            if answer is None:
                del samples[key]
            else:
                samples[key].append(answer)
    return {key: list(map(statistics.median, zip(*answers[-rounds:], strict=True))) for key, answers in samples.items()}


def medians(jobs: Mapping[Key, tuple[Worker, str]], rounds: int = 7) -> dict[Key, float]:
    return {key: answer[0] for key, answer in take_turns(jobs, rounds).items()}
